"""`report`: one HTML page that holds the result, its statistics and the sound."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict, replace
from html import escape
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from talkspurt.activity import SPEECH, Activity, Segment
from talkspurt.audio.encode import Form, encoder
from talkspurt.audio.source import Audio
from talkspurt.audio.spectra import FRAME_STEP, RATE
from talkspurt.labels.scoring import error_spans, score
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labels, Subject, home_tracks, input_files, open_labelled
from talkspurt.results import formats
from talkspurt.speech.detect import detect
from talkspurt.support.files import StrPath, check_destination, replacing, writing
from talkspurt.views.overview import envelopes
from talkspurt.views.style import colours, thinned

_ASSETS = Path(__file__).parent
_POINTS = 2_000_000  # of all envelopes together, and of all probabilities
_CHUNK = 3 << 18  # bytes of sound in one element
_SOUND = Path("sound.mp3")  # which every browser plays, and at a constant bit rate seeks in exactly
_SOUND_OPTIONS = {"b": "24000", "compression_level": "9"}


def report(
    audio: Subject,
    output: StrPath,
    *,
    labels: Labels = None,
    reference: Labels = None,
    sample_rate: float | None = None,
    multitrack: bool = False,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    sound: bool = True,
    threads: int | None = None,
) -> Activity:
    """Write a page that works offline, and return the result that it shows.

    Args:
        audio: One recording, or several tracks; or a result that came from files.
        output: The HTML file.
        labels: A label file or a result, to use in place of detection.
        reference: True labels, against which errors are marked.
        sample_rate: The arrays' rate in hertz.
        multitrack: Take a single file's channels as microphones, and find who speaks when.
        speakers, names: As for `detect_speakers`. Either implies `multitrack`.
        sound: Whether the page holds the audio, so that it can play.
        threads: The most cores to use.
    """
    check_destination(output := Path(output), input_files(audio, labels, reference))
    truth = reference if isinstance(reference, Activity | None) else formats.read(reference)
    multitrack = multitrack or speakers is not None or names is not None

    def find(inputs: Sequence[Audio]) -> Activity:
        if len(inputs) == 1 and not multitrack:
            return detect(inputs[0], sample_rate=sample_rate, threads=threads)
        from talkspurt.speakers.detect import detect_speakers

        return detect_speakers(inputs, sample_rate=sample_rate, speakers=speakers, names=names, threads=threads)

    with (
        open_labelled(audio, labels, sample_rate, find, multitrack=multitrack) as labelled,
        writing(output),
        TemporaryFile() as packed,
    ):
        check_destination(output, labelled.files)
        colours(labelled.activity)  # refuses too many speakers before the work
        if sound:
            with encoder(packed, _SOUND, Form(RATE, 1, "f32"), **_SOUND_OPTIONS) as write:
                peaks = envelopes(labelled.reels, write)
        else:
            peaks = envelopes(labelled.reels)
        labelled.check_length()
        activity = replace(labelled.activity, duration=labelled.duration)
        if labels is not None and not isinstance(labels, Activity):
            activity = replace(activity, name=labelled.reels[0].source.stem)
        with replacing(output) as page:
            _write(page, activity.name, _data(activity, peaks, truth), packed)
    return activity


def _write(page: IO[bytes], title: str, data: dict[str, object], sound: IO[bytes]) -> None:
    head, tail = (_ASSETS / "page.html").read_text("utf-8").split("<!-- data -->")
    style, script = ((_ASSETS / name).read_text("utf-8") for name in ("page.css", "page.js"))
    page.write(head.replace("/* style */", style).replace("<!-- title -->", escape(title)).encode(errors="replace"))
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page.write(f'<script type="application/json" id="data">{text}</script>\n'.encode())
    sound.seek(0)
    while chunk := sound.read(_CHUNK):
        page.write(b'<script type="text/plain" class="sound">' + b64encode(chunk) + b"</script>\n")
    page.write(tail.replace("/* script */", script).encode())


def _data(activity: Activity, peaks: np.ndarray, truth: Activity | None) -> dict[str, object]:
    colour, statistics, homes = colours(activity), activity.statistics(), home_tracks(activity)
    curves = {}
    if activity.probabilities is not None and activity.frame_step and activity.speakers:
        rows = _curves((activity.probabilities * 255).astype(np.uint8), activity.frame_step)
        curves = dict(zip(activity.speakers, rows, strict=True))
    owners = {track.name: colour[speaker] for speaker, track in reversed(homes.items()) if len(activity.tracks) > 1}
    return {
        "duration": activity.duration,
        "tracks": [
            {"name": track.name, "colour": owners.get(track.name), "peaks": curve}
            for track, curve in zip(activity.tracks, _curves(peaks, FRAME_STEP), strict=True)
        ],
        "speakers": [
            {
                "name": speaker,
                "colour": colour[speaker],
                "spans": _flat(spans),
                "probability": curves.get(speaker),
                "median_gap": statistics[speaker].median_gap,
                **asdict(statistics[speaker]),
            }
            for speaker, spans in activity.spans().items()
        ],
        "speech": float(np.diff(activity.anyone()).sum()),
        "reference": None if truth is None else _comparison(truth, activity),
    }


def _comparison(truth: Activity, activity: Activity) -> dict[str, object]:
    if activity.speakers == (SPEECH,):  # `detect` does not tell people apart, so neither may the reference
        truth = Activity(
            [Segment(start, end, SPEECH) for start, end in truth.anyone().tolist()], (SPEECH,), truth.duration
        )
    colours(truth)
    figures = score(truth, activity)
    return {
        "speakers": [{"name": speaker, "spans": _flat(spans)} for speaker, spans in truth.spans().items()],
        "errors": {kind: _flat(spans) for kind, spans in error_spans(truth, activity).items()},
        "seconds": {
            "missed": figures.speaker_missed,
            "false alarm": figures.speaker_false_alarm,
            "confused": figures.confusion,
        },
        "rate": figures.der,
    }


def _curves(rows: np.ndarray, step: float) -> list[dict[str, object]]:
    shown, group = thinned(rows, _POINTS // len(rows))
    return [{"step": step * group, "bytes": b64encode(row.tobytes()).decode()} for row in shown]


def _flat(spans: np.ndarray) -> list[float]:
    return bridged(spans, 0).round(3).ravel().tolist()
