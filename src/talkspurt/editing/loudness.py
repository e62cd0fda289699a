"""Loudness by ITU-R BS.1770, and a limiter that keeps a louder mix from clipping."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.encode import Form
from talkspurt.editing.margins import Margins
from talkspurt.maths.sliding import local_mean
from talkspurt.recording.placed import Blocks
from talkspurt.support.arrays import Doubles, Flags

_K_WEIGHTING = (  # the standard's two filters at 48 kHz, as numerator and denominator
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_OFFSET, _ABSOLUTE_GATE, _RELATIVE_GATE = -0.691, -70, -10  # LUFS, LUFS and LU
_STEPS = 10  # in a second; a gating block is four of them
_ROUNDS = 4  # of making up for what the limiter takes
_PARTS = 5  # of a step, each about as long as the limiter acts
_LIMITER_STEP, _LIMITER_REACH = 0.001, 8  # seconds in which the gain is set once, and steps over which it glides


class Meter:
    """The K-weighted power of each tenth of a second, summed over the channels.

    The weighting is applied to each step's spectrum, since NumPy has no recursive filter.
    """

    def __init__(self, form: Form) -> None:
        self._size = size = _PARTS * round(form.rate / _STEPS / _PARTS)
        delay = np.exp(-2j * np.pi * np.minimum(np.fft.rfftfreq(size, 1 / form.rate), 24_000) / 48_000)
        gains = np.prod(
            [np.polyval(top[::-1], delay) / np.polyval(below[::-1], delay) for top, below in _K_WEIGHTING], 0
        )
        self._weights = 2 * np.abs(gains) ** 2 / size
        self._held, self._powers = np.empty((form.channels, 0), np.float32), [np.empty(0)]
        self._peaks = [np.empty((0, _PARTS))]

    def add(self, block: np.ndarray) -> None:
        samples = np.hstack([self._held, block])
        steps = samples.shape[1] // self._size
        whole = samples[:, : steps * self._size].reshape(len(samples), steps, self._size)
        self._powers.append((np.abs(np.fft.rfft(whole, norm="ortho")) ** 2).sum(axis=0) @ self._weights)
        self._peaks.append(np.abs(whole).max(axis=0).reshape(steps, _PARTS, self._size // _PARTS).max(axis=2))
        self._held = samples[:, steps * self._size :]

    def powers(self) -> Doubles:
        return np.concatenate(self._powers)

    def peaks(self) -> Doubles:
        """(steps, parts of a step)."""
        return np.concatenate(self._peaks)


def integrated(powers: Doubles) -> float | None:
    """The gated loudness in LUFS, or None for silence."""
    blocks = np.convolve(powers, np.full(4, 0.25), "valid") if len(powers) else powers
    blocks = blocks[blocks > 10 ** ((_ABSOLUTE_GATE - _OFFSET) / 10)]
    if not len(blocks):
        return None
    return float(_OFFSET + 10 * np.log10(blocks[blocks > blocks.mean() * 10 ** (_RELATIVE_GATE / 10)].mean()))


def levelling_gains(
    edit: Iterable[Blocks], forms: Sequence[Form], talkers: Flags, target: float, ceiling: float
) -> Doubles:
    """The gains that make all talkers equally loud, and their mix `target` LUFS behind a limiter at `ceiling`.

    Music keeps its balance with the talkers.
    """
    meters = [Meter(form) for form in forms]
    for blocks in edit:
        for meter, block in zip(meters, blocks, strict=True):
            meter.add(block)
    steps, channels = min(len(meter.powers()) for meter in meters), max(form.channels for form in forms)
    copies = np.array([[channels / form.channels] for form in forms])  # in the mix, a mono track sounds on all
    powers = np.array([meter.powers()[:steps] for meter in meters]) * copies
    own = {k: level for k in np.flatnonzero(talkers).tolist() if (level := integrated(powers[k])) is not None}
    if not own:
        return np.ones(len(forms))
    gains = 10 ** ((target - np.array([own.get(k, sum(own.values()) / len(own)) for k in range(len(forms))])) / 20)
    mixed = gains**2 @ powers
    squares = sum((gain * meter.peaks()[:steps]) ** 2 for gain, meter in zip(gains, meters, strict=True))
    common = 1.0  # on the power
    for _ in range(_ROUNDS):
        passed = np.minimum(common * squares, ceiling**2).sum(axis=1) / (np.sum(squares, axis=1) + 1e-30)
        common *= 10 ** ((target - (integrated(mixed * passed) or target)) / 10)
    return gains * np.sqrt(common)


class Limiter:
    """Turns consecutive blocks down smoothly, and only around samples that would pass `ceiling`."""

    def __init__(self, form: Form, ceiling: float) -> None:
        self._step, self._ceiling = round(_LIMITER_STEP * form.rate), ceiling
        self._margins = Margins(form.channels, (2 * _LIMITER_REACH + 3) * self._step)
        self._position = -self._margins.reach  # of the next wide block

    def __call__(self, block: np.ndarray, *, last: bool = False) -> np.ndarray:
        wide, reach, step = self._margins(block, last=last), self._margins.reach, self._step
        early, self._position = self._position % step, self._position + wide.shape[1] - 2 * reach
        peaks = np.abs(wide).max(axis=0)
        if peaks.max() <= self._ceiling:
            return wide[:, reach:-reach]
        peaks = np.pad(peaks, (early, -(early + len(peaks)) % step)).reshape(-1, step).max(axis=1)
        around = sliding_window_view(np.pad(peaks, _LIMITER_REACH + 1), 2 * _LIMITER_REACH + 3).max(axis=1)
        gains = local_mean(self._ceiling / np.maximum(around, self._ceiling), _LIMITER_REACH)
        places = (np.arange(reach, wide.shape[1] - reach) + early) / step - 0.5
        return wide[:, reach:-reach] * np.interp(places, np.arange(len(gains)), gains)
