"""Whether a stereo stream is one microphone, or two people with a channel each.

Two people's microphones take turns at being much the louder, and each hears its own talker milliseconds before the
other does. The capsules of one microphone are too close together for either, whatever their gains and polarity.
"""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.samples import Channels
from talkspurt.audio.spectra import HOP, RATE, hann
from talkspurt.audio.windows import overlapping
from talkspurt.support.arrays import Floats, Integers
from talkspurt.support.temporary import write_temporary

_STEP = 16 * HOP  # samples (a quarter of a second) that share a level
_BLOCK = 16 * _STEP  # samples that share a scale
_SUSTAINED = 5  # steps, in most of which a channel must lead; a bump is shorter
_OVER_FLOOR = 10  # dB, from which a channel has sound
_RARE = 0.003  # of the steps with speech; what happens in fewer is an accident
_SWING = 10  # dB, the sum of the two channels' leads; a stereo microphone has more only if it is directional
_PLAIN_LEAD = 11  # dB of each channel, which not even a directional one has
_AT_ONCE = RATE // 1000  # samples (1 ms) that sound takes between capsules 34 cm apart
_COHERENT = 0.06  # share of the spectrum that one delay must explain for it to be real
_DIRECT = 0.4  # of the best delay's share; in a capsule that faces away, a reflection can beat the direct sound
_DELAY_STEPS = 24  # of each channel, from which a delay is found
_DELAY_BINS = slice(200 * _STEP // RATE, 3500 * _STEP // RATE)


class _Lead(NamedTuple):
    decibels: float  # over the other channel, each against its own loudest speech
    steps: Integers  # in which the channel leads most


class Stereo:
    """A stereo stream as one channel. Both are kept in `file` as they go by, at 230 MB for an hour."""

    count = 1

    def __init__(self, stream: Channels, file: IO[bytes]) -> None:
        self._stream, self._file = stream, file
        self._scales: list[Floats] = []  # of each block and channel in the file
        self._powers: list[Floats] = [np.empty((2, 0), np.float32)]  # (2, steps), from about 0.3 to 2 kHz

    @property
    def duration(self) -> float:
        return self._stream.duration

    def blocks(self) -> Iterator[Floats]:
        downmix = Downmix()
        for block, _ in overlapping(self._stream.blocks(), _BLOCK, 0):
            self._scales.append(scale := np.abs(block).max(axis=1, keepdims=True) / 32000 + np.float32(1e-30))
            write_temporary(self._file, (block * (1 / scale)).astype(np.int16).tobytes())
            fours = block[:, : block.shape[1] // _STEP * _STEP].reshape(-1, 4) @ np.ones(4, np.float32)
            slopes = np.diff(fours.reshape(2, -1, _STEP // 4))
            self._powers.append(np.einsum("csn,csn->cs", slopes, slopes))
            yield downmix(block)

    def both_channels(self) -> Iterator[Floats]:
        """The (2, samples) blocks again, once `blocks` has been read."""
        return map(self._block, range(len(self._scales)))

    def holds_two_people(self, speech: Floats) -> bool:
        """`speech` is the probability in each frame of `blocks`."""
        levels = 10 * np.log10(np.hstack(self._powers) + 1e-30)
        spoken = speech[: levels.shape[1] * (_STEP // HOP)].reshape(-1, _STEP // HOP).mean(axis=1) > 0.5
        if spoken.sum() < _SUSTAINED:
            return False
        rare = max(round(_RARE * spoken.sum()), 2)
        sounding = spoken & (levels > np.percentile(levels, 5, axis=1, keepdims=True) + _OVER_FLOOR)
        levels -= np.sort(levels[:, spoken])[:, -rare, None]
        left, right = (_lead(levels[own] - levels[1 - own], sounding[own], rare) for own in (0, 1))
        if min(left.decibels, right.decibels) >= _PLAIN_LEAD:
            return True
        return left.decibels + right.decibels >= _SWING and not any(map(self._arrives_at_once, (left, right)))

    def _block(self, number: int) -> Floats:
        self._file.seek(number * _BLOCK * 4)
        return np.frombuffer(self._file.read(_BLOCK * 4), np.int16).reshape(2, -1) * self._scales[number]

    def _arrives_at_once(self, lead: _Lead) -> bool:
        """Whether that talker reaches both channels together, by the phase transform (Knapp and Carter, 1976)."""
        places = (divmod(int(step) * _STEP, _BLOCK) for step in lead.steps)
        steps = [self._block(number)[:, start : start + _STEP] for number, start in places]
        spectra = np.fft.rfft(np.array(steps) * hann(_STEP))  # a sharp edge would be on both channels at once
        cross = np.zeros(_STEP // 2 + 1, complex)
        cross[_DELAY_BINS] = np.exp(1j * np.angle(spectra[:, 1] * spectra[:, 0].conj())).mean(axis=0)[_DELAY_BINS]
        fits = np.abs(np.fft.ifft(cross, _STEP, norm="forward")) / np.count_nonzero(cross)
        return bool(fits[range(-_AT_ONCE, _AT_ONCE + 1)].max() >= max(_COHERENT, _DIRECT * fits.max()))


def _lead(differences: Floats, sounding: np.ndarray, rare: int) -> _Lead:
    """How far a channel leads the other in a sustained way, in all but the `rare` steps where it leads further."""
    own = np.where(sounding, differences, -np.inf)
    sustained = np.median(sliding_window_view(np.pad(own, _SUSTAINED // 2, constant_values=-np.inf), _SUSTAINED), 1)
    order = np.argsort(-np.minimum(own, sustained))
    return _Lead(float(min(own[order[rare - 1]], sustained[order[rare - 1]])), order[: min(4 * rare, _DELAY_STEPS)])
