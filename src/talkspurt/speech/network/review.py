"""A second look at each stretch that the network takes for speech, over more time than the network sees.

Real speech has moments of near certainty in it or near it, and is not far fainter than the talk around it. A stretch
that fails either test is held under one half, in such a way that a lower threshold still finds it.
"""

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.support.arrays import Floats

CONTEXT = 1280  # frames on each side that a verdict depends on
_CANDIDATE, _HELD = 0.35, 0.49  # probabilities; those from the first up to 1 are pressed in below the second
_PAUSE = 12  # frames that do not end a stretch
_WORD, _PHRASE = 25, 60  # frames; a lone word need not be sure at all, a lone phrase must be
_SURE, _CERTAIN = 0.96, 0.998  # probabilities
_AROUND, _NEARBY = 1000, 200  # frames in which the loudest talk is sought, and the noise floor
_FAINT, _FAINT_IF_CERTAIN = 10**2.5, 10**3.0  # times less power than the loudest talk
_CLEAR = 100  # times the noise floor; a voice this clear is only quiet, not distant
_VOICE_BANDS = np.float32(1) * ((np.arange(BANDS) >= 6) & (np.arange(BANDS) < 48))  # 200 Hz to 4 kHz


def voice_powers(bands: Floats) -> Floats:
    """Each frame's power where voices have theirs."""
    return bands @ _VOICE_BANDS


def reviewed(probabilities: Floats, powers: Floats) -> Floats:
    """One channel's probabilities, with doubtful and faint stretches held down."""
    spans = bridged(true_runs(probabilities > _CANDIDATE), _PAUSE)
    if not len(spans):
        return probabilities
    edges = spans.ravel()[: spans.size - (spans[-1, 1] == len(powers))]
    peaks = np.maximum.reduceat(probabilities, edges)[::2]
    lengths = spans[:, 1] - spans[:, 0]
    levels = (np.add.reduceat(np.sqrt(powers), edges)[::2] / lengths) ** 2  # so that one bump does not set it
    talk = np.where(peaks > _SURE, levels, 0)
    doubtful = peaks < np.interp(lengths, (_WORD, _PHRASE), (0.5, _SURE))
    drowned_by = levels * np.where(peaks > _CERTAIN, _FAINT_IF_CERTAIN, _FAINT)
    result = probabilities.copy()
    for index in np.flatnonzero(doubtful | (drowned_by < talk.max())):
        start, stop = spans[index]
        loudest = talk[
            np.searchsorted(spans[:, 1], start - _AROUND) : np.searchsorted(spans[:, 0], stop + _AROUND)
        ].max()
        faint = drowned_by[index] < loudest
        if faint:
            faint = levels[index] < _CLEAR * np.percentile(powers[max(start - _NEARBY, 0) : stop + _NEARBY], 10)
        if faint or (doubtful[index] and not loudest):
            part = result[start:stop]
            np.minimum(part, _CANDIDATE + (part - _CANDIDATE) * ((_HELD - _CANDIDATE) / (1 - _CANDIDATE)), out=part)
    return result
