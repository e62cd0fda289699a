"""One track's clock against a reference: a line through their matches, and how far to trust it."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.drift import MAX_DRIFT_PPM, phase_drift
from talkspurt.recording.alignment.matches import NEAR, anchors, chunk_count, follow, spread
from talkspurt.recording.alignment.onsets import CHUNK, Search, onsets, padded, products, score
from talkspurt.recording.frames import Frames
from talkspurt.recording.spool import Aligned
from talkspurt.results.alignment import Alignment
from talkspurt.support.arrays import Doubles

_FLIGHT = 0.035  # seconds that sound may take between two microphones, echoes included
_SWAY = 0.0015  # seconds by which a moving talker can change the delay
_LAG_ERROR = 0.004  # seconds, of one match
_PHASE_ERROR = 1e-6  # of the drift from phases
_WINDOW = 128  # frames (2 s) in each test of whether the tracks agree
_AGREEING = 3.2  # score of such a window; chance reaches it about once in a hundred
_TESTED_CHUNKS = 48
_LEAST_CONFIDENCE = 0.3  # a phrase or jingle that happens to be on both tracks stays below this
_FULL_CONFIDENCE = 0.8  # no other match is worth trying
_ENOUGH_AGREEMENT = 15  # windows, for a match over less than half of the shorter track


def find_clock(reference: Frames, track: Frames, stage: str) -> Alignment | None:
    """Where `track` lies on the clock of `reference`, or None if they share no sound."""
    search, best, merit = Search(track), None, _LEAST_CONFIDENCE
    followed: list[float] = []
    for number, lag in anchors(reference, search):
        if any(abs(lag - other) <= NEAR for other in followed):
            continue
        followed.append(lag)
        alignment = _fit(reference, track, follow(reference, search, number, lag, stage))
        confidence = round(_confidence(reference, track, alignment), 3)
        # Every large drop was a chance to line up another repeated phrase.
        own = confidence - 0.1 * min(sum(abs(lost) > 0.5 for _, lost in alignment.drops), 3)
        if own > merit:
            best, merit = replace(alignment, confidence=confidence), own
        if merit >= _FULL_CONFIDENCE:
            break
    return best


def _fit(reference: Frames, track: Frames, matches: Doubles) -> Alignment:
    """One drift for the whole track, and one offset between every two drops."""
    times, lags = (matches[:, 0] + 0.5) * CHUNK * FRAME_STEP, matches[:, 1] * FRAME_STEP
    ppm = phase_drift(reference, track, np.rint(matches).astype(int).tolist())
    drift, doubt = (0, MAX_DRIFT_PPM * 1e-6) if ppm is None else (ppm * 1e-6, _PHASE_ERROR)
    runs = _runs(lags - drift * times)
    centred, residue = (np.concatenate([v[run] - v[run].mean() for run in runs]) for v in (times, lags - drift * times))
    drift += (centred @ residue) / (centred @ centred + (_LAG_ERROR / doubt) ** 2)
    if _in_step(lags, 0 if ppm is None else drift, np.ptp(times), same_length=reference.shape[1] == track.shape[1]):
        return Alignment()

    # Midway between the talkers' delays, so that a talkative one does not pull the tracks their way
    levels = [float(np.percentile((lags - drift * times)[run], [15, 85]).mean()) for run in runs]

    def line(level: float) -> Alignment:
        return Alignment(round(float(-level / (1 + drift)), 6), round(float(drift) * 1e6, 3))

    drops = []
    for (before, level), (after, later) in pairwise(zip(runs, levels, strict=True)):
        span = int(matches[before[-1], 0]) * CHUNK, int(matches[after[0], 0] + 1) * CHUNK
        time = _switch(reference, track, line(level), line(later), *span)
        drops.append((round(time, 3), round(level - later, 6)))
    return replace(line(levels[0]), drops=tuple(sorted(drops)))


def _in_step(lags: Doubles, drift: float, seconds: float, *, same_length: bool) -> bool:
    """Whether the lags are no more than the sound's own delay. Tracks of one length may come from a hall."""
    flight = _FLIGHT * (2 if same_length else 1)
    steady = abs(drift) < _PHASE_ERROR + _SWAY / (seconds + CHUNK * FRAME_STEP)
    return bool(steady and np.percentile(np.abs(lags), 90) <= flight and np.abs(lags).max() <= flight + 2 * _FLIGHT)


def _runs(lags: Doubles) -> list[np.ndarray]:
    """The indices between drops: places where the lag steps away and stays away."""
    starts = [0]
    for index in range(1, len(lags)):
        usual = np.median(lags[max(starts[-1], index - 6) : index])
        away = (lags[index : index + 3] - usual) * np.sign(lags[index] - usual)
        if (away.min() > _FLIGHT and len(away) > 1) or away[0] > 2 * _FLIGHT:
            starts.append(index)
    return np.split(np.arange(len(lags)), starts[1:])


def _switch(reference: Frames, track: Frames, before: Alignment, after: Alignment, start: int, stop: int) -> float:
    """The time, between two frames, at which one line stops fitting and the other takes over."""
    ours = onsets(reference, start, stop)
    early, late = (
        np.cumsum(products(ours, onsets(Aligned([(track, line)], stop), start, stop))[0]) for line in (before, after)
    )
    gap = min(max(round((after.offset - before.offset) / FRAME_STEP), 0), len(late) - 1)
    return (start + int((early[: len(late) - gap] - late[gap:]).argmax())) * FRAME_STEP


def _confidence(reference: Frames, track: Frames, alignment: Alignment) -> float:
    """The share of the speech on both tracks in which their onsets agree; 0 for a brief overlap."""
    first = max(round(alignment.offset / FRAME_STEP), 0)
    last = min(round(alignment.end(track.shape[1] * FRAME_STEP) / FRAME_STEP), reference.shape[1])
    moved, agreeing, spoken = Aligned([(track, alignment)], last), 0, 0
    for number in spread(chunk_count(last - first))[:_TESTED_CHUNKS]:
        start = first + number * CHUNK
        ours, theirs = (onsets(reference, start, start + CHUNK), onsets(moved, start - NEAR, start + CHUNK + NEAR))
        sums = np.array([products(ours, theirs[:, shift : shift + CHUNK]) for shift in range(2 * NEAR + 1)])
        scores = score(*sums.reshape(len(sums), 2, -1, _WINDOW).sum(axis=3).swapaxes(0, 1)).max(axis=0)
        speech = np.maximum(*(padded(each, start, start + CHUNK)["speech"] for each in (reference, moved))) > 0.5
        speech[max(last - start, 0) :] = False
        counted = speech.reshape(-1, _WINDOW).mean(axis=1) > 0.25
        agreeing += int(np.sum(counted & (scores > _AGREEING)))
        spoken += int(counted.sum())
    brief = agreeing < _ENOUGH_AGREEMENT and 2 * (last - first) < min(reference.shape[1], track.shape[1])
    return 0.0 if brief else float(agreeing / max(spoken, 1))
