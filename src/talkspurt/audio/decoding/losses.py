"""The list of what one reading of a stream found to be missing."""

import numpy as np

from talkspurt.audio.decoding.media import MediaFile
from talkspurt.audio.samples import LOUDEST, Span
from talkspurt.support.arrays import Floats
from talkspurt.support.errors import TalkspurtError

_APART = 0.1  # seconds; bad samples that are closer together are one loss


class Losses:
    def __init__(self, media: MediaFile) -> None:
        self._media = media
        self.spans: list[Span] = []

    def add(self, start: float, end: float) -> None:
        if end > start:
            self.spans.append((round(start, 9), round(end, 9)))

    def finite(self, block: Floats, start: float, rate: float) -> Floats:
        """The block, with silence in place of each stretch of samples that are no numbers."""
        if not block.size or max(block.max(), -block.min()) < LOUDEST:
            return block
        if not self._media.salvage:
            raise TalkspurtError(f"{self._media.name}: holds NaN or infinite samples; --salvage silences them")
        bad, block = np.flatnonzero(~(np.abs(block) < LOUDEST).all(axis=0)), block.copy()
        for stretch in np.split(bad, np.flatnonzero(np.diff(bad) > _APART * rate) + 1):
            first, end = int(stretch[0]), int(stretch[-1]) + 1
            block[:, first:end] = 0
            self.add(start + first / rate, start + end / rate)
        return block
