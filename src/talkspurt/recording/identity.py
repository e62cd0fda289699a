"""Which of a result's tracks some audio is, and where it lies on the result's clock.

It may be the recorder's own file, in any format and with or without its noise. Or it may be what `gate` or
`separate` made of that file, which lies on the `full_clock`. The sound decides.
"""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from talkspurt.audio.fingerprints import likeness
from talkspurt.audio.outline import Outline, summed
from talkspurt.audio.source import Source
from talkspurt.results.alignment import Alignment, full_clock
from talkspurt.results.result import Result
from talkspurt.results.sources import Track

_PADDING = 1.0  # seconds by which codecs and noise removers may change a length
_SLOW_TO_READ = 60  # seconds; a shorter file could even have been rewritten within one tick of the file system's clock


class Match(NamedTuple):
    """`recorder` counts in `Sources.recorders`. Audio that is not the `original` has been brought in step."""

    recorder: int
    track: Track
    alignment: Alignment
    original: bool


def can_recognise(result: Result, source: Source) -> bool:
    """Whether the result says anything about the source: by sound or, without fingerprints, by name."""
    return any(track.fingerprint or _same_name(track, source) for track in result.sources.tracks)


def find_match(result: Result, source: Source) -> Match | None:
    """The best fit, or None for another recording. This reads the source once, unless it has just been read."""
    now = source.track
    for match in _candidates(result):
        unchanged = now.stamp and (match.track.path, match.track.stamp) == (now.path, now.stamp)
        if unchanged and match.track.fingerprint and match.track.fingerprint.duration > _SLOW_TO_READ:
            return match
    outline = Outline(source.channels)
    deque(replace(source, outline=outline).bands(), maxlen=0)
    levels = outline.levels()
    views = [summed(levels), *(levels if len(levels) > 1 else [])]
    best, most = None, -np.inf
    for match in _candidates(result):
        misfit = _length_misfit(result, match, source)
        evidence = _evidence(match, source, views) if misfit <= _PADDING else None
        if evidence is not None and evidence - misfit > most:
            best, most = match, evidence - misfit
    return best


def _candidates(result: Result) -> Iterator[Match]:
    clock = full_clock([track.alignment for track in result.sources.tracks])
    for number, tracks in enumerate(result.sources.recorders()):
        for track in tracks:
            yield Match(number, track, track.alignment, original=True)
            if len(result.sources.tracks) > 1:
                yield Match(number, track, clock, original=False)


def _length_misfit(result: Result, match: Match, source: Source) -> float:
    """Seconds by which the source is longer or shorter than the match would have it."""
    lengths = (source.duration, *(stream.duration for stream in source.streams))
    if match.original and match.track.fingerprint:
        return min(abs(length - match.track.fingerprint.duration) for length in lengths)
    beyond = [match.alignment.end(length) - result.labels.duration for length in lengths]
    if match.original and len(result.sources.recorders()) > 1:  # another recorder may have run on for longer
        return max(beyond[0], 0)
    return min(map(abs, beyond))


def _evidence(match: Match, source: Source, views: list[np.ndarray]) -> float | None:
    """How much speaks for the match, or None if it is ruled out. Where the sound says nothing, the name counts."""
    track, named = match.track, _same_name(match.track, source)
    if track.fingerprint is None:
        return 0.0 if named else None
    times = np.array([time for time, _ in track.fingerprint.excerpts])
    if not match.original:
        times = match.alignment.track_time(track.alignment.clock_time(times))
    patterns = [pattern for _, pattern in track.fingerprint.excerpts]
    scores = [score for view in views if (score := likeness(patterns, times, view)) is not None]
    if not scores:  # so a muted copy passes, but a dead track vouches for nothing
        return 0.0 if named or patterns else None
    return max(scores) if max(scores) > 0 else None


def _same_name(track: Track, source: Source) -> bool:
    return (os.path.splitext(os.path.basename(track.file))[0] if track.file else None) == (source.file and source.stem)
