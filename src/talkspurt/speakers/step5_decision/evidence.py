"""What the talker network sees of each talker, in a form that is the same for any set of microphones.

Levels are natural logs of power, on the talker's best track unless said otherwise. A change to a table needs new
weights.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.spectra import MEL_FILTERS
from talkspurt.recording.frames import LEVEL_STEPS, Frames
from talkspurt.speakers.features import Feature, best_other, fill, total_width
from talkspurt.speakers.step1_survey.tracks import BLOCK, COARSE, DEPTH, Survey, each_block
from talkspurt.speakers.step2_signatures.cells import PHASE_BANDS, Cells
from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.speakers.step3_grouping.talkers import Talkers
from talkspurt.speakers.step4_unmixing import Unmixed, unmix_block
from talkspurt.support.arrays import Complexes, Floats, Integers

# Each is one plane of (talkers, frames, COARSE) values.
IN_BANDS = (
    Feature("level", "level against the talker's usual one", 1 / 3, 1, COARSE),
    Feature("detail", "difference between the two halves of each band, which shows harmonics", width=COARSE),
    Feature("over_floor", "level above the noise floor", 1 / 3, -1, COARSE),
    Feature("over_loudest", "level above that of the loudest other track", 1 / 2.5, width=COARSE),
    Feature("over_emptiest", "`level` less the lowest such value of any other track", 1 / 2.5, width=COARSE),
    Feature("pooled", "level above the floors of all tracks that hear the talker well", 1 / 2, -1.5, COARSE),
    Feature("own_share", "the talker's unmixed share of the power", 3, -1, COARSE),
    Feature("own_level", "their unmixed level against their usual one", 1 / 3, 1, COARSE),
    Feature("diffuse_share", "the diffuse source's share of the power", 3, -1, COARSE),
    Feature("level_misfit", "root of how far the level differences of tracks are from the talker's", 1, -0.5, COARSE),
    Feature("misfit_over_rival", "that less the best other talker's misfit; 0 for a lone talker", 2, width=COARSE),
    Feature("phase_fit", "how well the phase differences of tracks fit the talker's", width=COARSE),
    Feature("fit_over_rival", "that less the best other talker's fit", width=COARSE),
)
# Each is (talkers, frames), or the same for all of either. Together they make the last plane.
WITHOUT_BANDS = (
    Feature("speech", "the speech network's probability", 3, -1.5),
    Feature("speech_anywhere", "its highest on any track", 3, -1.5),
    Feature("speech_everywhere", "its mean over the tracks", 3, -1.5),
    Feature("speech_nearest", "its mean over the tracks that may be the talker's nearest", 3, -1.5),
    Feature("grouped", "the grouping's chance that the talker speaks in this piece", 3, -1),
    Feature("rival_grouped", "the highest such chance of another talker", 3, -1),
    Feature("in_piece", "whether the frame lies in a piece", 2, -1),
    Feature("heard_together", "share of the cells that both tracks of a pair hear", 3, -1),
    Feature("signature_length", "log of the frames behind the talker's signature", 1 / 1.5, -3),
    Feature("phase_steadiness", "how steady the phase differences in that signature are", 5, -1),
    Feature("nearest_certainty", "chance of the track that is likeliest to be the talker's nearest", 3, -2),
    Feature("tracks", "log of the number of tracks", 1, -1.5),
    Feature("talkers", "log of the number of talkers", 1, -1),
    Feature("own_loudness", "unmixed level over all bands, against the talker's usual one", 1 / 2.5, 1),
    Feature("track_loudness", "the same of all sound on the track", 1 / 2.5, 1),
    Feature("floor_loudness", "the same of its noise floor", 1 / 2.5, 1),
    Feature("peak_loudness", "the highest `own_loudness` within 1.5 s", 1 / 2.5, 1),
    Feature("own_fading", "`own_loudness` less that peak: a word ends where it has faded", 1 / 1.5, 7 / 1.5),
    Feature("track_fading", "`track_loudness` less that peak", 1 / 1.5, 7 / 1.5),
    Feature("track_over_floor", "`track_loudness` less `floor_loudness`", 1 / 2, -1),
    Feature("doubt", "root of the mean chance of each piece's second talker, over the recording", 5, -1),
    Feature("doubtful_pieces", "root of the share of pieces with a likely second talker, and so with overlap", 5, -1),
)
PLANES = len(IN_BANDS) + 1
STRIDE = 8  # frames; the network takes a multiple of this

_LIMIT = 4  # on the size of any scaled value
_PEAK_REACH = 12  # strides on each side in which a talker's loudest frame is sought
_PHASE_GROUPS = np.repeat(PHASE_BANDS / (PHASE_BANDS.sum(axis=0) + np.float32(1e-3)), 2, axis=0)
_WIDTHS = (MEL_FILTERS / MEL_FILTERS.max(axis=0)).sum(axis=0).reshape(COARSE, 2).sum(axis=1)  # in bins
assert total_width(WITHOUT_BANDS) <= COARSE


def evidence(frames: Frames, survey: Survey, talkers: Talkers) -> Iterator[Floats]:
    """Consecutive (talkers, frames, PLANES, COARSE) blocks, the last padded to a multiple of STRIDE."""
    doubts = _doubts(talkers.likely)

    def of_block(number: int, records: np.ndarray) -> Floats:
        if extra := -records.shape[1] % STRIDE:
            records = np.pad(records, ((0, 0), (0, extra)), mode="edge")
        cells, signatures = Cells(records, survey, number), talkers.around(number)
        likely = talkers.likely_at(number * BLOCK, number * BLOCK + records.shape[1])
        unmixed, phases = unmix_block(cells, signatures), signatures.phases()
        values = (
            _on_tracks(cells, unmixed)
            | _shares(unmixed)
            | _between_tracks(cells, signatures, phases)
            | _verdicts(cells, signatures, unmixed.best, likely)
            | _trust(cells, signatures, phases)
            | _loudness(cells, survey, unmixed)
            | doubts
        )
        block = fill(np.zeros((*likely.shape, PLANES * COARSE), np.float32), IN_BANDS + WITHOUT_BANDS, values)
        return np.clip(block, -_LIMIT, _LIMIT, out=block).reshape(*likely.shape, PLANES, COARSE)

    return each_block(of_block, frames, "Finding who speaks")


def _on_tracks(cells: Cells, unmixed: Unmixed) -> dict[str, Floats]:
    best, usual = unmixed.best, unmixed.usual
    levels, halves = cells.levels[best], cells.records["levels"][best]
    relative = levels - unmixed.usual_on_best
    loudest, emptiest = np.empty((2, *levels.shape), np.float32)
    for talker, track in enumerate(best):
        others = np.arange(len(cells.levels)) != track
        loudest[talker] = cells.levels[others].max(axis=0)
        emptiest[talker] = (cells.levels[others] - usual[talker, others, None]).min(axis=0)
    hearing = np.exp(np.minimum(usual - cells.floors[:, 0], 9))  # beyond 39 dB, all tracks hear equally well
    hearing /= hearing.sum(axis=1, keepdims=True)
    return {
        "level": relative,
        "detail": np.subtract(halves[..., ::2], halves[..., 1::2], dtype=np.float32)
        * (cells.heard[best] / LEVEL_STEPS),
        "over_floor": levels - cells.floors[best],
        "over_loudest": levels - loudest,
        "over_emptiest": relative - emptiest,
        "pooled": np.log(np.einsum("kmb,mfb->kfb", hearing, np.exp(cells.levels - cells.floors))),
    }


def _shares(unmixed: Unmixed) -> dict[str, Floats]:
    return {
        "own_share": unmixed.own / unmixed.total,
        "own_level": np.log(unmixed.own + np.float32(np.exp(-DEPTH))) - unmixed.usual_on_best,
        "diffuse_share": unmixed.diffuse / unmixed.total,
    }


def _between_tracks(cells: Cells, signatures: Signatures, phases: Complexes) -> dict[str, Floats]:
    expected = signatures.differences / (signatures.both + np.float32(0.1))
    patterns = phases / (np.abs(phases).sum(axis=1, keepdims=True) + np.float32(0.1 * phases.shape[1]))
    misfit, fit = np.empty((2, len(expected), *cells.weights.shape), np.float32)
    for talker, (differences, pattern) in enumerate(zip(expected, patterns.view(np.float32), strict=True)):
        apart = cells.differences - differences[:, None]
        misfit[talker] = np.einsum("pfb,pfb->fb", np.abs(apart, out=apart), cells.both)
        fit[talker] = np.einsum("pfb,pb->fb", cells.cross.view(np.float32), pattern) @ _PHASE_GROUPS
    misfit = np.sqrt(misfit / (cells.both.sum(axis=0) + np.float32(0.3)))
    fit *= 3 + np.log(len(cells.cross))  # a mean over more pairs is smaller, and surer
    return {
        "level_misfit": misfit,
        "misfit_over_rival": misfit + best_other(-misfit, -2) if len(misfit) > 1 else np.zeros_like(misfit),
        "phase_fit": fit,
        "fit_over_rival": fit - best_other(fit, 0),
    }


def _verdicts(cells: Cells, signatures: Signatures, best: Integers, likely: Floats) -> dict[str, np.ndarray]:
    """What the speech and grouping networks made of each frame."""
    rivals = best_other(likely, 0)
    return {
        "speech": cells.speech[best],
        "speech_anywhere": cells.speech.max(axis=0),
        "speech_everywhere": cells.speech.mean(axis=0),
        "speech_nearest": signatures.per_frame(signatures.nearest) @ cells.speech,
        "grouped": likely,
        "rival_grouped": rivals,
        "in_piece": likely + rivals > 0,
    }


def _trust(cells: Cells, signatures: Signatures, phases: Complexes) -> dict[str, np.ndarray]:
    """How much the signatures can tell."""
    return {
        "heard_together": cells.both.mean(axis=(0, 2)),
        "signature_length": np.log(signatures.frames[:, None] + 1),
        "phase_steadiness": np.abs(phases).mean(axis=(1, 2))[:, None],
        "nearest_certainty": signatures.per_frame(signatures.nearest).max(axis=1, keepdims=True),
        "tracks": np.log(len(cells.levels)),
        "talkers": np.log(len(phases)),
    }


def _loudness(cells: Cells, survey: Survey, unmixed: Unmixed) -> dict[str, Floats]:
    best = unmixed.best
    spectrum = np.exp(survey.usual[best] - survey.usual[best].max(axis=1, keepdims=True)) * _WIDTHS

    def over_all_bands(powers: Floats) -> Floats:
        return np.log((powers @ spectrum[..., None])[..., 0] + np.float32(1e-9))

    usual, own = over_all_bands(np.exp(unmixed.usual_on_best)), over_all_bands(unmixed.own)
    track, floor = over_all_bands(np.exp(cells.levels[best])), over_all_bands(np.exp(cells.floors[best]))
    strides = np.pad(own.reshape(len(best), -1, STRIDE).max(axis=2), ((0, 0), (_PEAK_REACH,) * 2), mode="edge")
    peak = np.repeat(sliding_window_view(strides, 2 * _PEAK_REACH + 1, axis=1).max(axis=2), STRIDE, axis=1)
    return {
        "own_loudness": own - usual,
        "track_loudness": track - usual,
        "floor_loudness": floor - usual,
        "peak_loudness": peak - usual,
        "own_fading": own - peak,
        "track_fading": track - peak,
        "track_over_floor": track - floor,
    }


def _doubts(likely: Floats) -> dict[str, np.ndarray]:
    """How often the grouping hesitates between two talkers: in this recording, overlap is that common at most."""
    second = np.sort(np.pad(likely, ((1, 0), (0, 0))), axis=0)[-2]
    return {"doubt": np.sqrt(second.mean()), "doubtful_pieces": np.sqrt((second > 0.4).mean())}
