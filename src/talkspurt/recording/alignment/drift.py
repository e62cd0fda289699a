"""Clock drift from phase: the rate at which two tracks' phase differences stay most steady.

Every talker has another delay between the tracks, which would bias a line fitted through the delays.
Steadiness is greatest at the true drift whoever speaks.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, RATE, WINDOW
from talkspurt.recording.alignment.onsets import CHUNK, padded
from talkspurt.recording.frames import PHASE_BINS, PHASORS, Frames

MAX_DRIFT_PPM = 400
_BINS = np.arange(PHASE_BINS.start, PHASE_BINS.start + 40)  # up to 1.4 kHz, which moving heads disturb least
_POOL = 32  # frames summed before any drift is tried
_SPAN = 4  # chunks over which a pattern must stay steady
_DRIFTS = np.arange(-MAX_DRIFT_PPM, MAX_DRIFT_PPM + 1, 2.0)
_CLEAR = 1.5  # times the median steadiness, for a peak to mean something
_STILL = 0.6  # of the peak's height; with as much at zero, the drift is slight


@cache
def _steering() -> np.ndarray:
    """(bins, drifts, pools) turns that undo each drift."""
    seconds = np.arange(_SPAN * CHUNK // _POOL) * _POOL * FRAME_STEP
    turns = (2e-6 * np.pi * _BINS * RATE / WINDOW)[:, None, None] * _DRIFTS[:, None] * seconds
    turns = turns.astype(np.float32)
    return np.asarray(np.cos(turns) + 1j * np.sin(turns), np.complex64)


def phase_drift(reference: Frames, track: Frames, matches: Iterable[tuple[int, int]], together: bool) -> float | None:
    """The track's drift in ppm from the (chunk number, lag) `matches`, or None if phases do not tell.

    Tracks that start `together` may well share a clock, so for them a slight drift counts as none.
    """
    spans: dict[int, np.ndarray] = {}
    for number, lag in matches:
        start = number * CHUNK
        ours, theirs = (padded(reference, start, start + CHUNK), padded(track, start + lag, start + lag + CHUNK))
        cross = PHASORS.take(theirs["phases"][:, : len(_BINS)] - ours["phases"][:, : len(_BINS)])
        sounding = np.minimum(ours["levels"][:, 8], theirs["levels"][:, 8]) > -10_000
        weights = np.maximum(ours["speech"], theirs["speech"], dtype=np.float32) * sounding
        sums = weights.reshape(-1, 1, _POOL) @ cross.view(np.float32).reshape(-1, _POOL, 2 * len(_BINS))
        pooled = sums[:, 0].view(np.complex64).T
        pooled[_BINS * lag % 2 == 1] *= -1  # a lag of one frame turns odd bins by half a turn
        span = spans.setdefault(number // _SPAN, np.zeros((len(_BINS), _SPAN, CHUNK // _POOL), np.complex64))
        span[:, number % _SPAN] = pooled
    sums = _steering() @ np.stack([span.reshape(len(_BINS), -1) for span in spans.values()], axis=2)
    steadiness = (np.abs(sums) ** 2).sum(axis=(0, 2))
    peak, usual = int(steadiness[1:-1].argmax()) + 1, np.median(steadiness)
    slight = steadiness[len(_DRIFTS) // 2] - usual >= _STILL * (steadiness[peak] - usual)
    if slight and together:
        return 0.0
    if steadiness[peak] < _CLEAR * usual:
        return 0.0 if slight else None
    return float(np.interp(peak + vertex(steadiness, peak), np.arange(len(_DRIFTS)), _DRIFTS))


def vertex(values: np.ndarray, peak: int) -> float:
    """How far beyond `peak` a parabola through it and its neighbours has its top."""
    if not 0 < peak < len(values) - 1:
        return 0.0
    before, at, after = map(float, values[peak - 1 : peak + 2])
    return min(max((before - after) / min(2 * (before - 2 * at + after), -1e-9), -0.5), 0.5)
