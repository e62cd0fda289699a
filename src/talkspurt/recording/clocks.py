"""A result's two clocks. Labels follow the first track; edited audio follows the `full_clock`, which loses nothing."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from talkspurt.results.alignment import Alignment, full_clock
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources, Track
from talkspurt.support.arrays import Doubles

_UNRELATED = 1.25  # times as long as another track; recorders of one call stop at much the same time
_log = logging.getLogger("talkspurt")


def rebased(tracks: Sequence[Track], clock: Alignment) -> tuple[Track, ...]:
    """The tracks on the time of `clock`."""
    return tuple(replace(track, alignment=track.alignment.rebased(clock, _duration(track))) for track in tracks)


def on_first_clock(result: Result) -> Result:
    """Speech that the first track did not record is left out."""
    clock = result.sources.tracks[0].alignment
    moved = _on_clock(result, clock)
    if (lost := _spoken(result) - _spoken(moved)) > 1:
        _log.warning(
            f"{lost:.0f} s of speech lie where {result.sources.tracks[0].name} was not recording, so the labels leave "
            "them out; put first the track that holds the most"
        )
    return moved


def on_full_clock(result: Result) -> tuple[Result, Doubles]:
    """The result, and the (spans, 2) that are new to its clock, and so have no labels."""
    clock = full_clock([track.alignment for track in result.sources.tracks])
    return _on_clock(result, clock), Alignment().rebased(clock, math.inf).gaps()


def describe(place: Alignment) -> str:
    """What was done to a track."""
    if place.in_step:
        return "in step" if place.confidence else "shares no sound with the first track, or only an echo; left as it is"
    drops = f", samples lost in {len(place.drops)} place{'s' * (len(place.drops) > 1)}" if place.drops else ""
    moved = f"starts at {place.offset:+z.3f} s, drifts {place.drift_ppm:+z.0f} ppm"
    return f"{moved}{drops} (confidence {place.confidence:.2f})"


def log_alignment(sources: Sources) -> None:
    """Say where each recorder lies against the first."""
    if sources.tracks:
        first, *others = (group[0] for group in sources.recorders())
        for track in rebased(others, replace(first.alignment, drift_ppm=0)):
            _log.info(f"{track.name}: {describe(track.alignment)}")


def unrelated(sources: Sources) -> str | None:
    """A message if the tracks are probably not of one conversation. One without a talker, such as a jingle, may be."""
    spoken = set(sources.speaker_tracks.values())
    tracks = [group[0] for group in sources.recorders() if any(track.name in spoken for track in group)]
    for first, track in product(tracks[:1], tracks[1:]):
        shorter, longer = sorted((_duration(first), _duration(track)))
        if not track.alignment.confidence and _UNRELATED * shorter < longer < math.inf:
            return (
                f"{first.file or first.name} ({_duration(first):.0f} s) and {track.file or track.name} "
                f"({_duration(track):.0f} s) share no sound and differ much in length, so they are probably unrelated"
            )
    return None


def _on_clock(result: Result, clock: Alignment) -> Result:
    if clock.in_step:
        return result
    tracks = rebased(result.sources.tracks, clock)
    duration = max(track.alignment.end(_duration(track)) for track in tracks)
    return result.on_clock_of(clock, duration, replace(result.sources, tracks=tracks))


def _duration(track: Track) -> float:
    return track.fingerprint.duration if track.fingerprint else math.inf


def _spoken(result: Result) -> float:
    spans = result.labels.anyone()
    return float((spans[:, 1] - spans[:, 0]).sum())
