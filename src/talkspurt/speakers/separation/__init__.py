"""Each talker's voice as their nearest microphone heard it, without the others."""

from collections.abc import Iterator, Sequence

import numpy as np
import soxr

from talkspurt.audio.spectra import RATE
from talkspurt.maths.stft import Stft, power
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import Blocks, PlacedTrack, in_step
from talkspurt.speakers.separation.stretches import Stretch, stretches
from talkspurt.support.arrays import Doubles
from talkspurt.support.cores import mapped, using_cores

_STFT = Stft(512, 4)
_KEPT, _MARGIN = 30, 5  # seconds


def separated(labelled: Labelled, voices: Sequence[tuple[str, PlacedTrack]], threads: int | None) -> Iterator[Blocks]:
    """Consecutive stretches of all `voices`, each at the rate and with the channels of its own track."""
    spans = labelled.result.labels.spans()
    tracks = [track for _, track in voices]
    rates, own = [track.placed.rate for track in tracks], [spans.get(name, np.empty((0, 2))) for name, _ in voices]
    with using_cores(threads, labelled.duration):
        windows = stretches(in_step(tracks, "Separating"), rates, _KEPT, _MARGIN)
        yield from mapped(lambda stretch: _masked(stretch, rates, own), windows)


def _masked(stretch: Stretch, rates: list[int], spans: list[Doubles]) -> Blocks:
    """Wiener gains, with the strength of the bleed learnt from where each talker speaks alone."""
    narrow = [soxr.resample(block.T, rate, RATE).T for block, rate in zip(stretch.blocks, rates, strict=True)]
    length = min(each.shape[1] for each in narrow)
    spectra = [_STFT.forward(each[:, :length]) for each in narrow]
    powers = np.stack([power(each).mean(axis=0) for each in spectra]) + 1e-20
    times = stretch.start + _STFT.centres(powers.shape[1]) / RATE
    speaking = np.stack([np.searchsorted(own.ravel(), times) % 2 == 1 for own in spans])
    bleed = np.zeros_like(powers)
    for talker, active in enumerate(speaking):
        heard = powers[:, active & (speaking.sum(axis=0) == 1)].sum(axis=1)
        heard /= heard[talker] + 1e-20
        heard[talker] = 0
        bleed += heard[:, None] * (powers[talker] * active[:, None])
    shares = np.minimum(bleed * np.where(speaking, 1, 8)[..., None] / powers, 0.97).astype(np.float32)
    blocks = []
    for block, rate, each, share in zip(stretch.blocks, rates, spectra, shares, strict=True):
        removed = soxr.resample(_STFT.inverse(each * share, length).T, RATE, rate).T[:, : block.shape[1]]
        block = block.copy()
        block[:, : removed.shape[1]] -= removed
        blocks.append(stretch.kept(block, rate))
    return blocks
