"""Open audio together with its labels, whether those were just detected or come from elsewhere."""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from talkspurt.audio.outline import Outline
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import stream_bands
from talkspurt.labels.segments import Labels
from talkspurt.recording import clocks
from talkspurt.recording.analysis import read_recording
from talkspurt.recording.identity import Match, can_recognise, find_match
from talkspurt.recording.placed import PlacedSource, PlacedTrack, in_mono
from talkspurt.recording.recorders import as_recorders
from talkspurt.results.result import Result
from talkspurt.results.sources import Fingerprint, Sources, Track
from talkspurt.support.arrays import Doubles
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import made_unique

_LATE = 0.5  # seconds after the end of the audio at which a label may still start
_log = logging.getLogger("talkspurt")


@dataclass(frozen=True)
class Labelled:
    """`sources` has one for each of the result's recorders. Nothing is known of the `unlabelled` spans."""

    result: Result
    sources: Sequence[Source]
    unlabelled: Doubles = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def placed(self) -> list[PlacedSource]:
        return list(map(PlacedSource, self.sources, self.result.sources.recorders()))

    @property
    def tracks(self) -> list[PlacedTrack]:
        return [PlacedTrack(placed, track) for placed in self.placed for track in placed.tracks]

    @property
    def duration(self) -> float:
        """Seconds of audio on the result's clock; exact once the sources have been read."""
        return max(placed.end for placed in self.placed)

    @cached_property
    def outlines(self) -> np.ndarray:
        """How loud each track is over time, as (tracks, steps, bands) log powers. The first use reads the audio."""
        outline = Outline(len(self.tracks))
        for powers in stream_bands(in_mono(self.tracks, "Listening to the tracks")):
            outline.add(powers)
        return outline.levels()

    def named(self, name: str) -> "Labelled":
        return replace(self, result=self.result.named(name))

    def on_full_clock(self) -> "Labelled":
        result, unlabelled = clocks.on_full_clock(self.result)
        return Labelled(result, self.sources, unlabelled)

    def check_length(self) -> None:
        """Once the audio has been read, refuse labels that must belong to another recording."""
        last = max((segment.start for segment in self.result.labels.segments), default=0)
        if last > self.duration + _LATE:
            raise TalkspurtError(
                f"{self.sources[0].name}: ends at {self.duration:.1f} s, but a label starts at {last:.1f} s"
            )


def attach(
    labels: Result, sources: Sequence[Source], *, multitrack: bool = False, align: bool = True, threads: int | None = 1
) -> Labelled:
    """Labels from elsewhere on this audio. With `multitrack`, the channels of a single file are its tracks.

    Labels that do not know their audio are taken to follow the first source. Those that do are refused for another.
    """
    with using_cores(threads, sum(source.duration for source in sources)):
        labels = _with_ends(labels, sources[0])
        if not can_recognise(labels, sources[0]):
            return Labelled(replace(labels, sources=Sources(_own_tracks(sources, multitrack, align))), sources)
        first, *others = _matches(labels, sources)
        assert first
        if _keeps_its_tracks(labels, sources, [first, *others], multitrack):
            return _on_their_tracks(labels, sources, [first, *filter(None, others)])
        if not first.alignment.in_step:
            _log.info(f"{sources[0].name}: {clocks.describe(first.alignment)} on the labels' clock")
        own = Sources(_own_tracks(sources, multitrack, align), labels.sources.speaker_tracks)
        length = first.track.fingerprint.duration if first.original and first.track.fingerprint else sources[0].duration
        moved = labels.on_clock_of(first.alignment, length, own)
        return Labelled(moved if others else _until(moved, length), sources)


def unlabelled(sources: Sequence[Source]) -> Labelled:
    """The sources' tracks as far as their headers tell, without reading them."""
    return Labelled(Result(Labels([], (), 0), sources=Sources(_own_tracks(sources, True, False))), sources)


def _with_ends(result: Result, source: Source) -> Result:
    """Kaldi's and NeMo's segments can last until the end of the audio, and then end at infinity."""
    labels = result.labels
    if all(each.end < math.inf for each in labels.segments):
        return result
    if (duration := labels.duration) == math.inf:
        deque(source.blocks(), maxlen=0)  # a header's length may be a guess
        duration = source.duration
    return replace(result, labels=labels.ended(duration))


def _matches(labels: Result, sources: Sequence[Source]) -> list[Match | None]:
    """None stands for a further track, which may come once all of the result's own are there."""
    matches = [find_match(labels, source) if can_recognise(labels, source) else None for source in sources]
    complete = len({match.recorder for match in matches if match}) == len(labels.sources.recorders())
    for number, (source, match) in enumerate(zip(sources, matches, strict=True)):
        if match is None and (number == 0 or (can_recognise(labels, source) and not complete)):
            raise TalkspurtError(
                f"{source.name}: is not the recording that the result {labels.labels.name} was made from; "
                "its sound or its length differs"
            )
    return matches


def _keeps_its_tracks(labels: Result, sources: Sequence[Source], matches: list[Match | None], multitrack: bool) -> bool:
    """Whether the result's tracks and clock serve as they are. One of several recorders alone gets its own clock."""
    if len(sources) > 1:
        return None not in matches
    tracks, (match,) = labels.sources.tracks, matches
    whole = len(labels.sources.recorders()) == 1 and match is not None and match.original and _holds(sources[0], tracks)
    return whole and (len(tracks) > 1 or not multitrack)


def _on_their_tracks(labels: Result, sources: Sequence[Source], matches: list[Match]) -> Labelled:
    ordered = sorted(zip(matches, sources, strict=True), key=lambda pair: pair[0].recorder)
    tracks: list[Track] = []
    for match, source in ordered:
        own: Sequence[Track] = labels.sources.recorders()[match.recorder]
        if not (match.original and _holds(source, own)):  # a copy of one track, or a mix
            own = [Track(match.track.name, alignment=match.alignment)]
        now, plain = source.track, Fingerprint(source.duration, ())
        tracks += [
            replace(each, file=now.file, path=now.path, stamp=now.stamp, fingerprint=each.fingerprint or plain)
            for each in own
        ]
    names = made_unique(track.name for track in tracks)
    named = tuple(replace(track, name=name) for track, name in zip(tracks, names, strict=True))
    return Labelled(replace(labels, sources=replace(labels.sources, tracks=named)), [source for _, source in ordered])


def _holds(source: Source, tracks: Sequence[Track]) -> bool:
    """Whether the source has the streams and channels of these tracks."""
    streams = source.recorded
    return all(
        (track.stream or 1) <= len(streams) and (track.channel or 1) <= streams[(track.stream or 1) - 1].count
        for track in tracks
    )


def _until(result: Result, duration: float) -> Result:
    """Without what the others said after this recorder had stopped."""
    segments = [each._replace(end=min(each.end, duration)) for each in result.labels.segments if each.start < duration]
    return replace(result, labels=replace(result.labels, segments=segments))


def _own_tracks(sources: Sequence[Source], multitrack: bool, align: bool) -> tuple[Track, ...]:
    """The sources' tracks, on the first one's clock."""
    if len(sources) == 1 and (not multitrack or sources[0].channels == 1):
        return (sources[0].track,)
    if len(sources) == 1 or not align:
        return tuple(track for recorder in as_recorders(sources) for track in recorder.tracks)
    with read_recording(sources, aligned=True) as recording:
        return clocks.rebased(recording.tracks, recording.tracks[0].alignment)
