"""The audio behind a result, as an envelope for each track."""

from collections.abc import Callable, Sequence

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, HOP
from talkspurt.recording.placed import PlacedTrack, in_mono
from talkspurt.support.arrays import Floats

STEADY = 3.0  # a track whose loud frames are at most so many times its faint ones holds only hiss or hum
_SAMPLED = 600  # seconds' worth of frames, from all over, by which a track's levels are judged


def envelopes(tracks: Sequence[PlacedTrack], listener: Callable[[Floats, Floats], None] | None = None) -> np.ndarray:
    """(tracks, frames) peaks as bytes, each track against its own loud frames, or a steady one against the loudest's.

    `listener` gets each block's (tracks, samples), and their (tracks, frames) heights from trough to peak.
    """
    heights = []
    for samples in in_mono(tracks, "Drawing"):  # whole seconds, and so whole frames
        frames = np.arange(0, samples.shape[1], HOP)
        heights.append(np.maximum.reduceat(samples, frames, axis=1) - np.minimum.reduceat(samples, frames, axis=1))
        if listener and samples.size:
            listener(samples, heights[-1])
    joined = np.concatenate(heights, axis=1)
    sampled = joined[:, :: max(round(joined.shape[1] * FRAME_STEP / _SAMPLED), 1)]
    faint, loud = np.percentile(sampled, (10, 99.8), axis=1, keepdims=True)
    full = np.where(loud > STEADY * faint, loud, loud.max())
    joined *= 255 / np.maximum(full, 1e-3 * joined.max(axis=1, keepdims=True) + 1e-30)
    return joined.clip(0, 255, out=joined).astype(np.uint8)
