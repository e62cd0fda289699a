"""`gate`: each track turned down wherever its own talker is silent."""

import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np

from talkspurt.activity import Activity, Track
from talkspurt.audio.encode import Form, Write, audio_file, checked_suffix, lossless_suffix
from talkspurt.audio.samples import Resampler
from talkspurt.audio.source import Audio
from talkspurt.editing.gains import GainCurve
from talkspurt.labels.rules import GATE_DEPTH_DB, GATE_FADE, GATE_PAD, SLACK, SegmentRules
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labelled, Labels, Subject, home_tracks, open_labelled
from talkspurt.recording.placed import PlacedSource
from talkspurt.recording.recorders import made_unique
from talkspurt.speakers import naming
from talkspurt.speakers.detect import detect_speakers
from talkspurt.support import progress
from talkspurt.support.arrays import Doubles
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, file_name, make_folder, protect

_LONGEST_FADE = 5.0  # seconds
_log = logging.getLogger("talkspurt")


def gate(
    audio: Subject,
    output: StrPath,
    *,
    labels: Labels = None,
    sample_rate: float | None = None,
    depth: float = GATE_DEPTH_DB,
    fade: float = GATE_FADE,
    pad: float = GATE_PAD,
    mix: bool = False,
    suffix: str | None = None,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    threshold: float | None = None,
    threads: int | None = None,
) -> list[Path]:
    """Write each track without the others' voices, aligned and equally long, and return the files.

    Args:
        audio: The tracks, as for `detect_speakers`; or its result, which then gives the labels too.
        output: A folder. Each file is named after its input.
        labels: A label file or a result, to use in place of detection. Its speakers have their tracks' names.
        sample_rate: The arrays' rate in hertz.
        depth: Decibels by which a track is turned down; `math.inf` mutes it.
        fade: Seconds that this takes, outside the talker's speech.
        pad: Seconds for which a track stays open around its talker's speech, as far as nobody else speaks.
        mix: Also write the sum of the gated tracks.
        suffix: The format, such as ".flac". By default it is lossless.
        speakers, names, align, threshold: As for `detect_speakers`. With `labels`, `names` has one per track.
        threads: The most cores to use.
    """
    SegmentRules(pad=pad)
    if not (isinstance(depth, Real) and depth >= 0):
        raise TalkspurtError(f"depth must be decibels to turn down by, zero or more, not {depth!r}")
    if not (isinstance(fade, Real) and 0 <= fade <= _LONGEST_FADE):
        raise TalkspurtError(f"fade must be from 0 to {_LONGEST_FADE:g} seconds, not {fade!r}")
    folder, suffix, names = Path(output), checked_suffix(suffix), naming.check_names(names)

    def find(inputs: Sequence[Audio]) -> Activity:
        return detect_speakers(
            inputs,
            sample_rate=sample_rate,
            speakers=speakers,
            names=names,
            align=align,
            threshold=threshold,
            threads=threads,
        )

    with open_labelled(audio, labels, sample_rate, find, multitrack=True, align=align) as labelled:
        tracks = [(reel, track) for reel in labelled.reels for track in reel.tracks]
        stems = made_unique([_stem(reel, track) for reel, track in tracks] + ["mix"] * mix, key=str.lower)
        endings = [suffix or lossless_suffix(reel.source.file, reel.form(track)) for reel, track in tracks]
        files = [folder / (stem + ending) for stem, ending in zip(stems, [*endings, suffix or ".wav"], strict=False)]
        protect(labelled.files, files)
        spans = _open_spans(labelled.activity, names if labels is not None else None, pad)
        make_folder(folder)
        _write(labelled, files, spans, 10 ** (-depth / 20), fade)
    return files


def _stem(reel: PlacedSource, track: Track) -> str:
    if reel.source.file is None:
        return file_name(track.name)
    return reel.source.stem + (f"-ch{reel.tracks.index(track) + 1}" if len(reel.tracks) > 1 else "")


def _open_spans(activity: Activity, names: Sequence[str] | None, pad: float) -> list[Doubles]:
    """For each track, where it is left as it is."""
    if names is not None:
        if len(names) != len(activity.tracks):
            raise TalkspurtError(f"with labels, give one name for each of the {len(activity.tracks)} tracks")
        activity = replace(activity, tracks=naming.named(activity.tracks, [], names)[0], speaker_tracks={})
    homes, found = home_tracks(activity), []
    if homeless := sorted({segment.speaker for segment in activity.segments} - homes.keys()):
        raise TalkspurtError(
            f"the labels' speakers {', '.join(homeless[:8])} are not among the tracks "
            f"{', '.join(track.name for track in activity.tracks)}; rename them, or name the tracks with `names`"
        )
    for track in activity.tracks:
        own = [segment for segment in activity.segments if homes[segment.speaker] is track]
        if not own:
            _log.warning(f"{track.name} is nobody's nearest track, so it is turned down throughout")
        others = [segment for segment in activity.segments if homes[segment.speaker] is not track]
        speaking, crosstalk = (replace(activity, segments=each).anyone() for each in (own, others))
        found.append(_padded(speaking, crosstalk, pad))
    return found


def _padded(own: Doubles, others: Doubles, pad: float) -> Doubles:
    """Each span grows by `pad`, but only until somebody else speaks."""
    starts, ends = np.r_[-np.inf, others[:, 0], np.inf], np.r_[-np.inf, others[:, 1], np.inf]
    before, after = ends[np.searchsorted(starts, own[:, 0]) - 1], starts[np.searchsorted(ends, own[:, 1], "right")]
    grown = np.clip(before, own[:, 0] - pad, own[:, 0]), np.clip(after, own[:, 1], own[:, 1] + pad)
    return bridged(np.stack(grown, axis=1), SLACK)


def _write(labelled: Labelled, files: list[Path], spans: list[Doubles], floor: float, fade: float) -> None:
    """All tracks a second at a time, side by side, until the last has ended."""
    tapes = [reel.tape() for reel in labelled.reels]
    tracks = [(number, reel, track) for number, reel in enumerate(labelled.reels) for track in reel.tracks]
    forms = [reel.form(track) for _, reel, track in tracks]
    curves = [GainCurve(own, fade, form.rate) for own, form in zip(spans, forms, strict=True)]
    with ExitStack() as drafts:
        writers = [drafts.enter_context(audio_file(file, form)) for file, form in zip(files, forms, strict=False)]
        mixer = drafts.enter_context(_Mixer(files[-1], forms)) if len(files) > len(forms) else None
        second, length = 0, math.inf
        while second < length:
            blocks = [
                tape.read(second * reel.rate, (second + 1) * reel.rate)
                for tape, reel in zip(tapes, labelled.reels, strict=True)
            ]
            if all(tape.ended for tape in tapes):
                length = max(tape.length / reel.rate for tape, reel in zip(tapes, labelled.reels, strict=True))
            gated = []
            for (number, reel, track), curve, write in zip(tracks, curves, writers, strict=True):
                block = blocks[number][reel.rows(track), : round(min(length - second, 1) * reel.rate)]
                gated.append(block * (1 - (1 - floor) * (1 - curve(second * reel.rate, block.shape[1]))))
                write(gated[-1])
            second += 1
            if mixer:
                mixer.add(gated, last=second >= length)
            progress.report("Writing", second, labelled.duration)
        labelled.check_length()


class _Mixer(ExitStack):
    """The sum of tracks at their highest rate, in floats if the format has them, so that it cannot clip."""

    def __init__(self, file: Path, forms: list[Form]) -> None:
        super().__init__()
        self._form = Form(max(form.rate for form in forms), max(form.channels for form in forms), "lossy")
        self._write: Write = self.enter_context(audio_file(file, self._form))
        self._rates = [form.rate for form in forms]
        self._resamplers = {rate: Resampler(rate, self._form.rate) for rate in self._rates}
        self._held = dict.fromkeys(self._rates, np.empty((self._form.channels, 0), np.float32))

    def add(self, blocks: list[np.ndarray], *, last: bool) -> None:
        for rate, resampler in self._resamplers.items():
            alike = [block for block, own in zip(blocks, self._rates, strict=True) if own == rate]
            total = np.zeros((self._form.channels, alike[0].shape[1]), np.float32)
            total += sum(alike)
            self._held[rate] = np.hstack([self._held[rate], resampler(total, last=last)])
        lengths = [held.shape[1] for held in self._held.values()]
        ready = self._held[self._form.rate].shape[1] if last else min(lengths)
        mixed = np.zeros((self._form.channels, ready))
        for rate, held in self._held.items():
            mixed[:, : held.shape[1]] += held[:, :ready]
            self._held[rate] = held[:, ready:]
        self._write(mixed)
