"""One HTML page that holds a result, its statistics and the sound."""

import json
from base64 import b64encode
from dataclasses import asdict, replace
from html import escape
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from talkspurt.audio.encode import Form, encoder
from talkspurt.audio.spectra import FRAME_STEP, RATE
from talkspurt.labels import turns
from talkspurt.labels.scoring import error_spans, score
from talkspurt.labels.segments import SPEECH, Labels, plain_speech
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.support.files import replacing, writing
from talkspurt.views.overview import envelopes
from talkspurt.views.style import colours, thinned

_ASSETS = Path(__file__).parent
_POINTS = 2_000_000  # of all envelopes together, and of all probabilities
_CHUNK = 3 << 18  # bytes of sound in one element
_SOUND = Path("sound.mp3")  # which every browser plays, and at a constant bit rate seeks in exactly
_SOUND_OPTIONS = {"b": "24000", "compression_level": "9"}


def write_page(labelled: Labelled, output: Path, truth: Labels | None, *, sound: bool) -> Result:
    """Write the page, and return the result that it shows. Errors are marked against `truth`."""
    colours(labelled.result.labels)  # refuses too many speakers before the work
    with writing(output), TemporaryFile() as packed:
        if sound:
            with encoder(packed, _SOUND, Form(RATE, 1, "f32"), **_SOUND_OPTIONS) as write:
                peaks = envelopes(labelled.tracks, write)
        else:
            peaks = envelopes(labelled.tracks)
        labelled.check_length()
        result = replace(labelled.result, labels=replace(labelled.result.labels, duration=labelled.duration))
        with replacing(output) as page:
            _write(page, result.labels.name, _data(result, peaks, truth), packed)
    return result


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


def _data(result: Result, peaks: np.ndarray, truth: Labels | None) -> dict[str, object]:
    labels, tracks = result.labels, result.sources.tracks
    colour, statistics, homes = colours(labels), turns.statistics(labels), result.sources.nearest(labels.spans())
    curves = {}
    if result.probabilities is not None and labels.speakers:
        rows = _curves((result.probabilities.values * 255).astype(np.uint8), result.probabilities.step)
        curves = dict(zip(labels.speakers, rows, strict=True))
    owners = {track.name: colour[speaker] for speaker, track in reversed(homes.items()) if len(tracks) > 1}
    return {
        "duration": labels.duration,
        "tracks": [
            {"name": track.name, "colour": owners.get(track.name), "peaks": curve}
            for track, curve in zip(tracks, _curves(peaks, FRAME_STEP), strict=True)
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
            for speaker, spans in labels.spans().items()
        ],
        "speech": float(np.diff(labels.anyone()).sum()),
        "reference": None if truth is None else _comparison(truth, labels),
    }


def _comparison(truth: Labels, labels: Labels) -> dict[str, object]:
    if labels.speakers == (SPEECH,):  # `detect` does not tell people apart, so neither may the reference
        truth = plain_speech(truth.anyone(), truth.duration)
    colours(truth)
    figures = score(truth, labels)
    return {
        "speakers": [{"name": speaker, "spans": _flat(spans)} for speaker, spans in truth.spans().items()],
        "errors": {kind: _flat(spans) for kind, spans in error_spans(truth, labels).items()},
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
