"""How loud each track is over time, for the decisions that labels cannot make."""

from collections.abc import Sequence

import numpy as np

from talkspurt.audio.downmix import Downmix
from talkspurt.audio.outline import Outline
from talkspurt.audio.spectra import RATE, stream_bands
from talkspurt.recording.placed import PlacedTrack, in_step


def outlines(tracks: Sequence[PlacedTrack]) -> np.ndarray:
    """(tracks, steps, bands) log powers on the tracks' common clock. This reads them once."""
    outline, downmixes = Outline(len(tracks)), [Downmix() for _ in tracks]
    blocks = (
        np.concatenate([downmix(block) for downmix, block in zip(downmixes, each, strict=True)])
        for each in in_step(tracks, "Listening to the tracks", RATE)
    )
    for powers in stream_bands(blocks):
        outline.add(powers)
    return outline.levels()
