"""One track's clock against a reference: a line through the path of their matches."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.drift import MAX_DRIFT_PPM, phase_drift
from talkspurt.recording.alignment.onsets import CHUNK, shifted_products
from talkspurt.recording.frames import Frames
from talkspurt.recording.spool import Aligned
from talkspurt.results.alignment import Alignment
from talkspurt.support.arrays import Doubles

_FLIGHT = 0.035  # seconds that sound may take between two microphones, echoes included
_SWAY = 0.0015  # seconds by which a moving talker can change the delay
_LAG_ERROR = 0.004  # seconds, of one match
_PHASE_ERROR = 1e-6  # of the drift from phases


def fit(reference: Frames, track: Frames, path: Doubles) -> Alignment:
    """One drift for the whole track, and one offset between every two drops."""
    times, lags = (path[:, 0] + 0.5) * CHUNK * FRAME_STEP, path[:, 1] * FRAME_STEP
    ppm = phase_drift(reference, track, np.rint(path).astype(int).tolist(), together=np.abs(lags).min() <= 2 * _FLIGHT)
    drift, doubt = (0, MAX_DRIFT_PPM * 1e-6) if ppm is None else (ppm * 1e-6, _PHASE_ERROR)
    runs = _runs(lags - drift * times)
    centred, residue = (np.concatenate([v[run] - v[run].mean() for run in runs]) for v in (times, lags - drift * times))
    drift += (centred @ residue) / (centred @ centred + (_LAG_ERROR / doubt) ** 2)
    if _in_step(lags, 0 if ppm is None else drift, np.ptp(times), same_length=reference.shape[1] == track.shape[1]):
        return Alignment()

    # Midway between the talkers' delays, so that a talkative one does not pull the tracks their way
    levels = [float(np.percentile((lags - drift * times)[run], [15, 85]).mean()) for run in runs]

    first = runs[0]
    if len(runs) > 1 and _in_step(lags[first], drift, np.ptp(times), same_length=False):  # until the first drop
        levels[0] = drift = 0.0

    def line(level: float) -> Alignment:
        return Alignment(round(float(-level / (1 + drift)), 6) + 0.0, round(float(drift) * 1e6, 3))

    drops = []
    for (before, level), (after, later) in pairwise(zip(runs, levels, strict=True)):
        span = int(path[before[-1], 0]) * CHUNK, int(path[after[0], 0] + 1) * CHUNK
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

    def agreement_so_far(line: Alignment) -> Doubles:
        moved = Aligned([(track, line)], stop)
        chunks = (shifted_products(reference, first, moved, first, 0)[0, 0] for first in range(start, stop, CHUNK))
        return np.concatenate(list(chunks)).cumsum(dtype=float)

    early, late = agreement_so_far(before), agreement_so_far(after)
    gap = min(max(round((after.offset - before.offset) / FRAME_STEP), 0), len(late) - 1)
    return (start + int((early[: len(late) - gap] - late[gap:]).argmax())) * FRAME_STEP
