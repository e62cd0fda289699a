"""The audio behind a result, as one sound to listen to and an envelope for each track."""

from collections.abc import Callable, Sequence

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.spectra import FRAME_STEP, HOP, RATE
from talkspurt.recording.placed import PlacedTrack, in_step
from talkspurt.support.arrays import Floats


def envelopes(tracks: Sequence[PlacedTrack], listener: Callable[[Floats], None] | None = None) -> np.ndarray:
    """(tracks, frames) peaks as bytes, each track against its own loud frames. `listener` gets the mixed sound."""
    downmixes, peaks, rest = [Downmix() for _ in tracks], [], np.empty((len(tracks), 0), np.float32)
    for blocks in in_step(tracks, "Drawing", RATE):
        samples = np.concatenate([downmix(block) for downmix, block in zip(downmixes, blocks, strict=True)])
        if listener:
            listener(samples.sum(axis=0, keepdims=True) / np.float32(np.sqrt(len(tracks))))
        samples = np.hstack([rest, samples])
        whole, rest = np.split(samples, [samples.shape[1] // HOP * HOP], axis=1)
        peaks.append(np.ptp(whole.reshape(len(tracks), whole.shape[1] // HOP, HOP), axis=2))
    peaks += [np.ptp(rest, axis=1, keepdims=True)] if rest.size else []
    joined = np.concatenate(peaks, axis=1)
    loud = np.percentile(joined[:, :: max(round(joined.shape[1] * FRAME_STEP / 600), 1)], 99.8, axis=1, keepdims=True)
    joined *= 255 / np.maximum(loud, 1e-3 * joined.max(axis=1, keepdims=True) + 1e-30)
    return joined.clip(0, 255, out=joined).astype(np.uint8)
