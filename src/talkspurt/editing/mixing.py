"""The sum of tracks that may differ in rate and channels."""

from collections.abc import Sequence

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.encode import Form
from talkspurt.audio.samples import Resampler
from talkspurt.recording.placed import Blocks


class Mixer:
    """The mix has the tracks' highest rate, and is stored in floats if its format has them, so that it cannot clip."""

    def __init__(self, forms: Sequence[Form]) -> None:
        self.form = Form(max(form.rate for form in forms), max(form.channels for form in forms), "lossy")
        self._rates = [form.rate for form in forms]
        self._downmixes = [Downmix() for _ in forms]
        self._resamplers = {rate: Resampler(rate, self.form.rate) for rate in self._rates}
        self._held = dict.fromkeys(self._rates, np.empty((self.form.channels, 0), np.float32))

    def add(self, blocks: Blocks) -> np.ndarray:
        """The next samples of the mix. Resampling holds some back."""
        totals: dict[int, np.ndarray] = {}
        for block, rate, downmix in zip(blocks, self._rates, self._downmixes, strict=True):
            total = totals.setdefault(rate, np.zeros((self.form.channels, block.shape[1]), np.float32))
            total += block if len(block) == len(total) else downmix(block)
        for rate, total in totals.items():
            self._held[rate] = np.hstack([self._held[rate], self._resamplers[rate](total)])
        return self._taken(min(held.shape[1] for held in self._held.values()))

    def rest(self) -> np.ndarray:
        for rate, held in self._held.items():
            self._held[rate] = np.hstack([held, self._resamplers[rate](held[:, :0], last=True)])
        return self._taken(self._held[self.form.rate].shape[1])

    def _taken(self, count: int) -> np.ndarray:
        mixed = np.zeros((self.form.channels, count))
        for rate, held in self._held.items():
            mixed[:, : held.shape[1]] += held[:, :count]
            self._held[rate] = held[:, count:]
        return mixed
