"""Separate recorders brought onto the first one's clock.

`onsets` compares two tracks, `matches` finds where chunks of one lie in the other, and `path` strings those together.
`fit` makes an alignment of a path, with `drift`. `confidence` and `echo` say whether to believe it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.confidence import confidence
from talkspurt.recording.alignment.echo import is_echo
from talkspurt.recording.alignment.fit import fit
from talkspurt.recording.alignment.matches import FAR, NEAR, NEARBY, Match, Matcher, spread
from talkspurt.recording.alignment.path import doubtful_runs, follow
from talkspurt.recording.frames import Frames
from talkspurt.recording.spool import Aligned
from talkspurt.results.alignment import Alignment
from talkspurt.support import progress
from talkspurt.support.cores import mapped

_REFERENCES = 4  # tried for each recorder, at most
_SEARCHES = ((NEARBY, 12), (FAR, 48))  # frames searched each way, and chunks tried: the cheap way first
_LEAST_CONFIDENCE = 0.3  # a phrase or jingle that happens to be on both tracks stays below this
_FULL_CONFIDENCE = 0.8  # no other match is worth trying
_DOUBT = 0.1  # of confidence, for each of up to three runs that may be a repeated phrase


def align(recorders: Sequence[Frames]) -> list[Alignment]:
    """Each recorder's place on the first one's clock, by its first track.

    A recorder that shares no sound with the first is tried against others. If it shares none with them
    either, it stays as it is, with confidence 0, and can still serve as the reference of later ones.
    """
    placed = {0: Alignment()}
    waiting = list(range(1, len(recorders)))
    references = [0]
    for _ in range(_REFERENCES):
        if not waiting:
            break
        if not references:
            references.append(waiting.pop(0))
            placed[references[0]] = Alignment(confidence=0.0)
        place, frames = placed[references[0]], recorders[references.pop(0)]
        early = max(-place.offset, 0)  # what it recorded before the first recorder started can be matched too
        later = _delayed(place, early)
        reference = Aligned([(frames, later)], max(round(later.end(frames.shape[1] * FRAME_STEP) / FRAME_STEP), 1))
        progress.report("Aligning tracks", len(placed), len(recorders))
        clock_of = partial(_clock_of, recorders, reference, -early / FRAME_STEP)
        for index, found in zip(waiting[:], list(mapped(clock_of, waiting)), strict=True):
            if found:
                placed[index] = replace(_delayed(found, -early), confidence=min(found.confidence, place.confidence))
                waiting.remove(index)
                references.append(index)
    return [placed.get(index, Alignment(confidence=0.0)) for index in range(len(recorders))]


def find_clock(reference: Frames, track: Frames, stage: str, *, in_step: float | None = None) -> Alignment | None:
    """Where `track` lies on the clock of `reference`, or None if they share no sound.

    For a track that may be in step already, `in_step` is the lag that it would then have, and an echo does not count.
    """
    matcher, best, merit = Matcher(reference, track), None, _LEAST_CONFIDENCE
    followed: list[tuple[int, float]] = []
    for anchor in _anchors(matcher):
        if any(number == anchor.number and abs(lag - anchor.lag) <= NEAR for number, lag in followed):
            continue
        path = follow(matcher, anchor, stage)
        followed += [(anchor.number, anchor.lag), *path.tolist()]
        alignment = fit(reference, track, path)
        alignment = replace(alignment, confidence=confidence(reference, track, alignment))
        if (own := alignment.confidence - _DOUBT * min(doubtful_runs(path), 3)) > merit:
            best, merit = (alignment, path), own
        if merit >= _FULL_CONFIDENCE:
            break
    if best is None:
        return None
    alignment, path = best
    echo = in_step is not None and not alignment.in_step and is_echo(reference, track, path, in_step)
    return None if echo else alignment


def _clock_of(recorders: Sequence[Frames], reference: Frames, in_step: float, index: int) -> Alignment | None:
    return find_clock(reference, recorders[index], f"Aligning track {index + 1}", in_step=in_step)


def _anchors(matcher: Matcher) -> Iterator[Match]:
    for reach, probes in _SEARCHES:
        yield from matcher.anchors(spread(range(matcher.chunks))[:probes], 0, reach)


def _delayed(place: Alignment, seconds: float) -> Alignment:
    """The same place on a clock that started so many seconds earlier."""
    drops = tuple((round(time + seconds, 6), lost) for time, lost in place.drops)
    return replace(place, offset=round(place.offset + seconds, 6), drops=drops)
