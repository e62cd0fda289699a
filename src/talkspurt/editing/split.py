"""`split`: a clip for each segment, or one file without the pauses."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talkspurt.activity import SPEECH, Activity, Segment, Track
from talkspurt.audio.encode import KINDS, Write, audio_file, checked_suffix, lossless_suffix
from talkspurt.audio.source import Audio
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.editing.gains import walk
from talkspurt.labels.rules import SLACK, SPLIT_LONGEST, SPLIT_PAD, SegmentRules
from talkspurt.labels.spans import bridged, limited
from talkspurt.recording.labelled import Labelled, Labels, Subject, home_tracks, open_labelled
from talkspurt.recording.placed import PlacedSource
from talkspurt.results.formats.toolkits import manifest_line
from talkspurt.speech.detect import detect
from talkspurt.speech.network.detector import network_probabilities
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, file_name, make_folder, protect, write_atomically, writing

_PAUSE = 0.5  # seconds; shorter ones stay inside a clip


class Clip(NamedTuple):
    """The source's seconds from `start` to `end`, which lie `offset` seconds into `file`."""

    file: Path
    offset: float
    start: float
    end: float
    speaker: str


class _Cut(NamedTuple):
    """A clip to write, in samples of its reel."""

    start: int
    stop: int
    speaker: str
    track: Track
    file: Path


def split(
    audio: Subject,
    output: StrPath,
    *,
    labels: Labels = None,
    sample_rate: float | None = None,
    join: bool = False,
    suffix: str | None = None,
    threshold: float | None = None,
    min_speech: float | None = None,
    min_silence: float | None = None,
    pad: float = SPLIT_PAD,
    max_speech: float = SPLIT_LONGEST,
    threads: int | None = None,
) -> list[Clip]:
    """Write the speech as clips, with a manifest that says where each came from.

    Args:
        audio: A file or an array; or a result that came from files, which then gives the labels too.
        output: A folder; or the name of an audio file, which implies `join`.
        labels: A label file or a result, to use in place of detection.
        sample_rate: An array's rate in hertz.
        join: Write one file without the pauses. The manifest then maps its times back to the source's.
        suffix: The format, such as ".flac". By default it is lossless.
        threshold, min_speech, min_silence: For detection; see `SegmentRules`.
        pad: Seconds kept on each side of the speech.
        max_speech: The longest clip, in seconds. Longer speech is cut at its deepest pause.
        threads: The most cores to use.
    """
    output = Path(output)
    named = output.suffix.lower() in KINDS and not output.is_dir()
    join = join or named
    SegmentRules(pad=pad, max_speech=math.inf if join else max_speech)
    suffix = checked_suffix(suffix)

    def find(inputs: Sequence[Audio]) -> Activity:
        if len(inputs) > 1:
            raise TalkspurtError("split takes one recording, or a result of `speakers`")
        return detect(
            inputs[0],
            sample_rate=sample_rate,
            threshold=threshold,
            min_speech=min_speech,
            min_silence=_PAUSE if min_silence is None else min_silence,
            threads=threads,
        )

    with open_labelled(audio, labels, sample_rate, find) as labelled:
        source = labelled.reels[0].source
        folder, stem = (output.parent, output.stem) if named else (output, file_name(source.stem))
        if join:
            cuts = _joined(labelled, pad, output if named else folder / f"{stem}-speech", named, suffix)
        else:
            cuts = _separate(labelled, _clip_spans(labelled, pad, max_speech), folder / stem, suffix)
        manifest = folder / f"{stem}{'-speech' * (join and not named)}.manifest.jsonl"
        protect(labelled.files, {manifest, *(cut.file for cut in cuts)})
        make_folder(folder)
        with writing(manifest):
            manifest.unlink(missing_ok=True)  # if this run is cut short, an earlier one's would be wrong
        clips = []
        for reel in labelled.reels:
            own = [cut for cut in cuts if cut.track.name in {track.name for track in reel.tracks}]
            clips += _write_joined(labelled, own) if join and own else _write_separate(reel, own)
        labelled.check_length()
    clips.sort(key=lambda clip: (clip.start, clip.file))
    origin = os.path.abspath(source.file) if source.file else None
    lines = (
        manifest_line(file.name, offset, offset + end - start, who, source=origin, source_start=start, source_end=end)
        for file, offset, start, end, who in clips
    )
    write_atomically(manifest, "".join(lines).encode())
    return clips


def _clip_spans(labelled: Labelled, pad: float, longest: float) -> list[Segment]:
    """Each segment padded, but not beyond the middle of a pause, and cut to length."""
    activity, found = labelled.activity, []
    pad = max(pad - activity.rules.pad, 0)
    if activity.probabilities is None and any(end - start + 2 * pad > longest for start, end, _ in activity.segments):
        with using_cores(1):  # labels do not say where the pauses are
            likely = network_probabilities(labelled.reels[0].source, faint=True), FRAME_STEP
        labelled.check_length()
        last = labelled.duration + _PAUSE  # the length is known by now, and a label may run on for years
    else:
        likely, last = activity.likeliest(), np.inf
    for speaker, own in activity.spans().items():
        spans = bridged(own, -SLACK).clip(max=last)
        bounds = np.r_[0, (spans[1:, 0] + spans[:-1, 1]) / 2, np.inf][:, None]
        padded = (spans + np.array([-pad, pad])).clip(bounds[:-1], bounds[1:])
        found += [Segment(start, end, speaker) for start, end in limited(spans, padded, longest, *likely).tolist()]
    return sorted(found)


def _separate(labelled: Labelled, segments: list[Segment], base: Path, suffix: str | None) -> list[_Cut]:
    """Each clip comes from its speaker's own track, or else from the whole of the first recording."""
    homes, cuts = home_tracks(labelled.activity), []
    reels = {track.name: reel for reel in labelled.reels for track in reel.tracks}
    for number, (start, end, speaker) in enumerate(segments, 1):
        track = homes[speaker] if speaker in homes and len(reels) > 1 else labelled.reels[0].whole
        reel, who = reels[track.name], "" if speaker == SPEECH else "-" + file_name(speaker, 60)
        ending = suffix or lossless_suffix(reel.source.file, reel.form(track))
        file = base.with_name(f"{base.name}-{number:0{max(len(str(len(segments))), 4)}}{who}{ending}")
        cuts.append(_Cut(math.ceil(start * reel.rate - 1e-3), math.floor(end * reel.rate + 1e-3), speaker, track, file))
    return cuts


def _joined(labelled: Labelled, pad: float, base: Path, named: bool, suffix: str | None) -> list[_Cut]:
    if len(labelled.reels) > 1:
        raise TalkspurtError("only one recording can be joined; `gate` mixes several")
    (reel,), pad = labelled.reels, max(pad - labelled.activity.rules.pad, 0)
    ending = "" if named else suffix or lossless_suffix(reel.source.file, reel.form(reel.whole))
    edges = np.rint(labelled.activity.anyone(pad) * reel.rate).astype(np.int64).tolist()
    return [_Cut(start, stop, SPEECH, reel.whole, base.with_name(base.name + ending)) for start, stop in edges]


def _pieces(reel: PlacedSource, cuts: list[_Cut]) -> Iterator[tuple[_Cut, np.ndarray, int | None]]:
    """The cuts' samples as the reel goes by. A cut's last piece comes with the sample at which it stops."""
    waiting, running, tape = deque(cuts), list[_Cut](), reel.tape()
    for start, block in walk(reel, tape):
        stop = start + block.shape[1]
        while waiting and waiting[0].start < stop:
            running.append(waiting.popleft())
        for cut in running:
            last = cut.stop <= stop or (tape.ended and stop >= tape.length)
            piece = block[reel.rows(cut.track), max(cut.start - start, 0) : cut.stop - start]
            yield cut, piece, min(cut.stop, stop) if last else None
        running = [cut for cut in running if cut.stop > stop]


def _clip(cut: _Cut, offset: int, stop: int, rate: int) -> Clip:
    return Clip(cut.file, round(offset / rate, 6), round(cut.start / rate, 6), round(stop / rate, 6), cut.speaker)


def _write_separate(reel: PlacedSource, cuts: list[_Cut]) -> list[Clip]:
    clips = []
    opened: dict[Path, tuple[ExitStack, Write]] = {}
    try:
        for cut, piece, stop in _pieces(reel, cuts):
            if cut.file not in opened:
                stack = ExitStack()
                opened[cut.file] = stack, stack.enter_context(audio_file(cut.file, reel.form(cut.track), durable=False))
            opened[cut.file][1](piece)
            if stop is not None:
                opened.pop(cut.file)[0].close()
                clips.append(_clip(cut, 0, stop, reel.rate))
    except BaseException:
        with ExitStack() as unfinished:
            for stack, _ in opened.values():
                unfinished.push(stack)
            raise
    return clips


def _write_joined(labelled: Labelled, cuts: list[_Cut]) -> list[Clip]:
    (reel,), clips, written = labelled.reels, [], 0
    with audio_file(cuts[0].file, reel.form(reel.whole)) as write:
        for cut, piece, stop in _pieces(reel, cuts):
            write(piece)
            if stop is not None:
                clips.append(_clip(cut, written, stop, reel.rate))
                written += stop - cut.start
        labelled.check_length()
    return clips
