"""The audio behind a result, as one sound to listen to and an envelope for each track."""

from collections.abc import Callable, Sequence

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, HOP, RATE
from talkspurt.recording.placed import PlacedSource
from talkspurt.support import progress
from talkspurt.support.arrays import Floats

_BLOCK = 256 * HOP  # samples
_OPPOSED = 0.1  # share of their power below which channels have cancelled in a sum


def envelopes(reels: Sequence[PlacedSource], listener: Callable[[Floats], None] | None = None) -> np.ndarray:
    """(tracks, frames) peaks as bytes, each track against its own loud frames. `listener` gets the mixed sound."""
    tapes, peaks, start = [reel.tape(RATE) for reel in reels], [], 0
    rows = [[reel.rows(track) for track in reel.tracks] for reel in reels]
    while not all(tape.ended and start >= tape.length for tape in tapes):
        blocks = [tape.read(start, start + _BLOCK) for tape in tapes]
        tracks = np.stack([_mono(block[own]) for block, each in zip(blocks, rows, strict=True) for own in each])
        left = max(tape.length for tape in tapes) - start if all(tape.ended for tape in tapes) else _BLOCK
        peaks.append(np.ptp(tracks.reshape(len(tracks), -1, HOP), axis=2)[:, : -(-left // HOP)])
        if listener:
            listener(tracks[:, :left].sum(axis=0, keepdims=True) / np.float32(np.sqrt(len(tracks))))
        start += _BLOCK
        progress.report("Drawing", start / RATE, max(reel.source.duration for reel in reels))
    joined = np.concatenate(peaks, axis=1)
    loud = np.percentile(joined[:, :: max(round(joined.shape[1] * FRAME_STEP / 600), 1)], 99.8, axis=1, keepdims=True)
    joined *= 255 / np.maximum(loud, 1e-3 * joined.max(axis=1, keepdims=True) + 1e-30)
    return joined.clip(0, 255, out=joined).astype(np.uint8)


def _mono(channels: Floats) -> Floats:
    """The channels' mean, or the loudest of them where they would cancel."""
    if len(channels) == 1:
        return channels[0]
    mean, powers = channels.mean(axis=0), channels.var(axis=1)
    return mean if mean.var() >= _OPPOSED * powers.mean() else channels[powers.argmax()]
