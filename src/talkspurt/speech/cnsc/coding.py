"""From Bark band powers to the speech coefficients that the field sees (Eq. 8)."""

from collections.abc import Iterator

import numpy as np

from talkspurt.maths import convolutive
from talkspurt.maths.sliding import local_mean
from talkspurt.speech.cnsc.model import SPEECH_ATOMS, Noise, Settings
from talkspurt.speech.network.features import SILENCE
from talkspurt.support.arrays import Floats

BLOCK = 512  # frames coded at once, so that the work stays in the cache
MARGIN = 16  # frames on each side of a block; further ones hardly change its coefficients
_DELAY = 1  # frames; a coefficient describes its own frame and the three after it


def levelled(powers: Floats, settings: Settings, weights: Floats | float = 1.0) -> Floats:
    """(frames, bands) powers as a (bands, frames) signal with a local mean of 1, whatever the gain."""
    signal = np.ascontiguousarray(powers.T) ** np.float32(settings.exponent) * weights
    level = local_mean(signal.mean(axis=0), settings.reach)
    return signal / (level + SILENCE**settings.exponent * np.mean(weights)).astype(np.float32)


def coefficients(
    powers: Floats, kept: slice, speech: Floats, noise: Noise | None, settings: Settings
) -> Iterator[Floats]:
    """Consecutive (features, frames) blocks of the `kept` frames, coded on speech and noise together."""
    signal = levelled(powers, settings, noise.weights if noise else 1.0)
    atoms = np.concatenate([convolutive.unit_atoms(speech * noise.weights), noise.atoms], axis=2) if noise else speech
    for start in range(kept.start, kept.stop, BLOCK):
        stop, first = min(start + BLOCK, kept.stop), max(start - MARGIN, 0)
        coded = convolutive.code(signal[:, first : stop + MARGIN], atoms, settings.sparsity, settings.rounds)
        coded = coded[:SPEECH_ATOMS].take(np.arange(start, stop) - first - _DELAY, axis=1, mode="clip")
        features = np.log1p(settings.compression * coded) if settings.compression else coded
        if settings.adaptive and noise:
            unsteadiness = np.full((1, stop - start), noise.unsteadiness, np.float32)
            features = np.vstack([features, unsteadiness * features, unsteadiness])
        yield features
