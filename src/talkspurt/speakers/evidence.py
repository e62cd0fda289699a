"""What the talker network sees of each talker, in a form that is the same for any set of microphones.

Arrays are (talkers, frames, COARSE) unless said otherwise. Constants only bring values near the range -2 to 2.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.spectra import MEL_FILTERS
from talkspurt.maths.unmixing import unmix
from talkspurt.recording.frames import LEVEL_STEPS, Frames
from talkspurt.speakers.cells import PHASE_BANDS, Cells
from talkspurt.speakers.likeness import phase_patterns
from talkspurt.speakers.signatures import Signatures
from talkspurt.speakers.survey import BLOCK, COARSE, DEPTH, Survey, blocks
from talkspurt.speakers.talkers import Talkers
from talkspurt.support.arrays import Complexes, Floats, Integers

PLANES = 14  # of COARSE values a frame; the last holds values that have no bands
STRIDE = 8  # frames; the network takes a multiple of this
_ROUNDS = 12  # of unmixing
_NOISE_OVER_FLOOR = 1.5  # in power; the floor is a low percentile of the noise
_LOUD_REACH = 12  # strides on each side in which a talker's loudest frame is sought
_PHASE_GROUPS = np.repeat(PHASE_BANDS / (PHASE_BANDS.sum(axis=0) + np.float32(1e-3)), 2, axis=0)
_WIDTHS = (MEL_FILTERS / MEL_FILTERS.max(axis=0)).sum(axis=0).reshape(COARSE, 2).sum(axis=1)  # in bins


def evidence(frames: Frames, survey: Survey, talkers: Talkers) -> Iterator[Floats]:
    """Consecutive (talkers, frames, PLANES, COARSE) blocks, the last padded to a multiple of STRIDE."""
    # How often the grouping hesitates between two talkers: in this recording, overlap is that common at most.
    runners_up = np.sort(np.pad(talkers.likely, ((1, 0), (0, 0))), axis=0)[-2]
    doubt = 5 * np.sqrt([runners_up.mean(), (runners_up > 0.4).mean()]) - 1
    for number, records in blocks(frames, "Finding who speaks"):
        if extra := -records.shape[1] % STRIDE:
            records = np.pad(records, ((0, 0), (0, extra)), mode="edge")
        cells, signatures = Cells(records, survey, number), talkers.around(number)
        # A band in which a talker was never heard lies far down.
        usual = (signatures.levels - np.float32(0.05 * DEPTH / 2)) / (signatures.cells[:, None] + np.float32(0.05))
        best, phases = _best_tracks(signatures), phase_patterns(signatures)
        own, unmixed = _unmixed(cells, usual, best)
        likely = talkers.likely_at(number * BLOCK, number * BLOCK + records.shape[1])
        banded = [*_on_tracks(cells, usual, best), *unmixed, *_between_tracks(cells, signatures, phases)]
        flat = [
            *_summaries(cells, signatures, phases, best, likely),
            *_loudness(cells, survey, usual, best, own),
            *doubt,
        ]

        block = np.zeros((*likely.shape, PLANES, COARSE), np.float32)
        for index, plane in enumerate(banded):
            block[:, :, index] = plane
        for index, values in enumerate(flat):
            block[:, :, -1, index] = values
        yield np.clip(block, -4, 4, out=block)


def _best_tracks(signatures: Signatures) -> Integers:
    """Each talker's nearest track, unless another hears them much more clearly."""
    frames = signatures.frames[:, None] + np.float32(1e-6)
    clarity = signatures.mean(signatures.heard).mean(axis=2) * signatures.speech / frames
    return (np.sqrt(signatures.nearest / frames + 0.002) * clarity**2).argmax(axis=1)


def _on_tracks(cells: Cells, usual: Floats, best: Integers) -> list[Floats]:
    """The best track in detail, its lead over the other tracks, and all tracks pooled for faint speech."""
    levels, fine = cells.levels[best], cells.records["levels"][best]
    relative = levels - usual[np.arange(len(best)), best, None]
    loudest, emptiest = np.empty((2, *levels.shape), np.float32)
    for talker, track in enumerate(best):
        others = np.arange(len(cells.levels)) != track
        loudest[talker] = cells.levels[others].max(axis=0)
        emptiest[talker] = (cells.levels[others] - usual[talker, others, None]).min(axis=0)
    weights = np.exp(np.minimum(usual - cells.floors[:, 0], 9))
    weights /= weights.sum(axis=1, keepdims=True)
    return [
        relative / 3 + 1,
        np.subtract(fine[..., ::2], fine[..., 1::2], dtype=np.float32) * (cells.heard[best] / LEVEL_STEPS),
        (levels - cells.floors[best]) / 3 - 1,
        (levels - loudest) / 2.5,
        (relative - emptiest) / 2.5,
        np.log(np.einsum("kmb,mfb->kfb", weights, np.exp(cells.levels - cells.floors))) / 2 - 1.5,
    ]


def _unmixed(cells: Cells, usual: Floats, best: Integers) -> tuple[Floats, list[Floats]]:
    """Each talker's own power on their best track; then its share, its level, and the diffuse sound's share."""
    everyone = np.arange(len(best))
    patterns = np.exp(np.concatenate([usual, np.zeros_like(usual[:1])]))  # the last source is diffuse
    patterns /= patterns.sum(axis=1, keepdims=True)
    noise = _NOISE_OVER_FLOOR * np.exp(cells.floors)
    mixing = np.ascontiguousarray(patterns.T)
    sources = unmix(np.exp(cells.levels.transpose(2, 0, 1), order="C"), mixing, noise.transpose(2, 0, 1), _ROUNDS)
    mixed = np.add((mixing[:, best] @ sources).transpose(1, 2, 0), noise[best], order="C")
    sources = np.ascontiguousarray(sources.transpose(1, 2, 0))
    own = sources[:-1] * patterns[everyone, best, None]
    return own, [
        3 * own / mixed - 1,
        (np.log(own + np.float32(np.exp(-DEPTH))) - usual[everyone, best, None]) / 3 + 1,
        3 * sources[-1] * patterns[-1, best, None] / mixed - 1,
    ]


def _between_tracks(cells: Cells, signatures: Signatures, phases: Complexes) -> list[Floats]:
    """How well level and phase differences fit each talker's, alone and against the best other talker."""
    expected = signatures.differences / (signatures.both + np.float32(0.1))
    patterns = phases / (np.abs(phases).sum(axis=1, keepdims=True) + np.float32(0.1 * phases.shape[1]))
    misfit, fit = np.empty((2, len(expected), *cells.weights.shape), np.float32)
    for talker, (differences, pattern) in enumerate(zip(expected, patterns.view(np.float32), strict=True)):
        apart = cells.differences - differences[:, None]
        misfit[talker] = np.einsum("pfb,pfb->fb", np.abs(apart, out=apart), cells.both)
        fit[talker] = np.einsum("pfb,pb->fb", cells.cross.view(np.float32), pattern) @ _PHASE_GROUPS
    misfit = np.sqrt(misfit / (cells.both.sum(axis=0) + np.float32(0.3)))
    fit *= 3 + np.log(len(cells.cross))
    lead = (_best_other(-misfit, -2) + misfit) * (2 if len(misfit) > 1 else 0)
    return [misfit - 0.5, lead, fit, fit - _best_other(fit, 0)]


def _summaries(
    cells: Cells, signatures: Signatures, phases: Complexes, best: Integers, likely: Floats
) -> list[np.ndarray]:
    """What the speech and grouping networks made of each frame, and how much the signatures can be trusted."""
    frames = signatures.frames[:, None] + np.float32(1e-6)
    nearest, rivals = signatures.nearest / frames, _best_other(likely, 0)
    speech = (cells.speech[best], cells.speech.max(axis=0), cells.speech.mean(axis=0), nearest @ cells.speech)
    return [
        *(3 * each - 1.5 for each in speech),
        3 * likely - 1,
        3 * rivals - 1,
        2 * (likely + rivals > 0) - 1,
        3 * cells.both.mean(axis=(0, 2)) - 1,
        np.log(frames + 1) / 1.5 - 3,
        5 * np.abs(phases).mean(axis=(1, 2))[:, None] - 1,
        3 * nearest.max(axis=1, keepdims=True) - 2,
        np.log([len(cells.levels)]) - 1.5,
        np.log([len(best)]) - 1,
    ]


def _loudness(cells: Cells, survey: Survey, usual: Floats, best: Integers, own: Floats) -> list[Floats]:
    """(talkers, frames) levels over all bands: where a word ends is a matter of how far it has faded."""
    scale = np.exp(survey.usual[best] - survey.usual[best].max(axis=1, keepdims=True)) * _WIDTHS

    def level(powers: Floats) -> Floats:
        return np.log((powers @ scale[..., None])[..., 0] + np.float32(1e-9))

    normal = level(np.exp(usual[np.arange(len(best)), best, None]))
    unmixed, whole, floor = level(own), level(np.exp(cells.levels[best])), level(np.exp(cells.floors[best]))
    peaks = np.pad(unmixed.reshape(len(best), -1, STRIDE).max(axis=2), ((0, 0), (_LOUD_REACH,) * 2), mode="edge")
    loud = np.repeat(sliding_window_view(peaks, 2 * _LOUD_REACH + 1, axis=1).max(axis=2), STRIDE, axis=1)
    return [
        *((each - normal) / 2.5 + 1 for each in (unmixed, whole, floor, loud)),
        *((each - loud + 7) / 1.5 for each in (unmixed, whole)),
        (whole - floor) / 2 - 1,
    ]


def _best_other(values: Floats, alone: float) -> Floats:
    """For each talker, the largest of the other talkers' values."""
    first, second = np.full((2, *values.shape[1:]), alone, np.float32)
    for row in values:
        second = np.maximum(second, np.minimum(first, row))
        first = np.maximum(first, row)
    return np.where(values >= first, second, first)
