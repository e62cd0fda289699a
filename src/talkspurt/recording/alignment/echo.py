"""Telling the echo on a remote call from bleed. Both are shared sound, but echo says nothing about the clocks.

In a room, sound goes both ways in much the same short time. So once a track has been lined up with what it heard
late, its own speech lines up on the other track too, however faintly. An echo is not heard that way round, or only
after a further delay. A second recorder or a camera also hears one way only, but has no speech of its own.
"""

from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.maths.sliding import local_sum
from talkspurt.recording.alignment.onsets import CHUNK, padded, power_of, score, shifted_products
from talkspurt.recording.frames import Frames
from talkspurt.support.arrays import Doubles, Flags, Floats, Integers

LONGEST_ECHO = round(2.5 / FRAME_STEP)  # frames; no call takes longer to send a voice back
_LATE = 1.5  # frames from which one track hears a sound later than the other
_ROUND_TRIP = 4  # frames that sound may take through a room and back
_LINGERING = 32  # frames (0.5 s) over which a room may draw a sound out
_OWN = 30.0  # times the power that the shared sound accounts for, from which a frame is a track's own
_OWN_SHARE = 0.2  # of the power of a track's speech; a remark from behind a camera has less
_QUIET = 0.1  # of a track's usual power, below which it is not speaking
_ENOUGH = 30  # frames (0.5 s) of own speech in which to look for bleed
_HEARD = 4.0  # score of all those frames together, which chance does not reach


class _Side(NamedTuple):
    """One of the two tracks. Arrays are (chunks, CHUNK), and line up with the other side's."""

    frames: Frames
    starts: Integers  # (chunks,) in `frames`
    power: Doubles
    speech: Flags


def is_echo(reference: Frames, track: Frames, path: Doubles, in_step: float) -> bool:
    """Whether the sound that matches along `path` is an echo between tracks that are in step, at the lag `in_step`."""
    if np.percentile(np.abs(path[:, 1] - in_step), 90) > LONGEST_ECHO:
        return False
    numbers = np.arange(-(-reference.shape[1] // CHUNK))
    lags = path[np.rint(np.interp(numbers, path[:, 0], np.arange(len(path)))).astype(int), 1]  # of the nearest match
    ours, theirs = _side(reference, numbers * CHUNK), _side(track, numbers * CHUNK + np.rint(lags).astype(int))
    ways = [(theirs, ours, lags - in_step), (ours, theirs, in_step - lags)]
    late = [(hearer, source, delays) for hearer, source, delays in ways if delays.max() > _LATE]
    return bool(late) and all(_speaks_unheard(*way) for way in late)


def _side(frames: Frames, starts: Integers) -> _Side:
    power, speech = np.empty((len(starts), CHUNK)), np.empty((len(starts), CHUNK), bool)
    for row, start in enumerate(starts):
        records = padded(frames, start, start + CHUNK)
        power[row] = power_of(records)
        speech[row] = records["speech"] > 0.5
    return _Side(frames, starts, power, speech)


def _speaks_unheard(hearer: _Side, source: _Side, delays: Doubles) -> bool:
    """Whether `hearer`, which gets the source's sound `delays` late, has speech of its own that the source lacks."""

    def products(row: np.intp, reach: int) -> Floats:
        return shifted_products(hearer.frames, hearer.starts[row], source.frames, source.starts[row], reach)

    late, lingering = delays > _LATE, _lingering(source.power)
    ratios, agreement = hearer.power / lingering, np.array([products(row, 0)[0, 0] for row in np.flatnonzero(late)])
    own = hearer.speech & (ratios > _OWN * _weighted_median(ratios[late], agreement))
    if hearer.power[own].sum() <= _OWN_SHARE * hearer.power[hearer.speech].sum():
        return False
    # Where the source speaks too, the shared sound would be taken for bleed the other way.
    alone = own & (ratios >= np.median(ratios[own])) & (lingering < _QUIET * _weighted_median(lingering, lingering))
    # After lost samples the hearer may be late only while it is silent. Then its speech before them decides.
    chunks = late if alone[late].sum() >= _ENOUGH else delays >= -_LATE
    sums = np.zeros((2 * _ROUND_TRIP + 1, 2))
    for row in np.flatnonzero(chunks & alone.any(axis=1)):
        sums += products(row, _ROUND_TRIP) @ alone[row]
    return bool(score(*sums.T).max() < _HEARD)


def _lingering(power: Doubles) -> Doubles:
    """For each frame, the mean power of the last _LINGERING frames and of the next few."""
    reach = (_LINGERING + _ROUND_TRIP) // 2
    delayed = np.pad(power.ravel(), (reach - _ROUND_TRIP, 0), mode="edge")
    return local_sum(delayed, reach)[: power.size].reshape(power.shape) / (2 * reach + 1)


def _weighted_median(values: Doubles, weights: np.ndarray) -> float:
    """Weights may be negative, and then cancel those that are positive by chance."""
    order = values.argsort(axis=None)
    totals = weights.ravel()[order].cumsum()
    return float(values.ravel()[order[np.argmax(totals >= totals[-1] / 2)]])
