"""What the grouping network sees: each signature on each track, and how alike every two signatures are.

A row is one signature, and a pair is two neighbouring tracks. A change to a table needs new weights.
"""

from typing import NamedTuple

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, RATE, WINDOW
from talkspurt.recording.frames import PHASES
from talkspurt.speakers.features import Feature, fill, total_width
from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.support.arrays import Complexes, Floats, Integers

# Of one row on one track. A width above 1 is so many bands.
ON_TRACK = (
    Feature("level_lead", "level less the mean of all tracks' levels", 1 / 1.5, width=16),
    Feature("level", "level against the track's usual one", 1 / 3, width=8),
    Feature("heard", "how much of the sound is above the track's noise floor", 2, -1, width=8),
    Feature("share", "log of the track's share of the amplitude, against an even share", width=4),
    Feature("share_spread", "standard deviation of that share, which two talkers at once raise", 5, width=4),
    Feature("change", "change of level from frame to frame, which is sharp on a near microphone", 2, -1, width=4),
    Feature("change_lead", "that change less the mean of all tracks' changes", 5, width=4),
    Feature("neighbour_lead", "level less the neighbours' levels, in cells that both hear", 1 / 1.5, width=8),
    Feature("heard_with_neighbours", "root of the share of such cells", 2, width=4),
    Feature("speech", "the speech network's mean probability"),
    Feature("floor", "the track's noise floor against its usual level", 1 / 4, 1),
    Feature("mean_delay", "whether the sound arrives before or after it does at the neighbours, on average", 2),
    Feature("peak_delay", "the same, by the likeliest delay", 2),
    Feature("delay_strength", "how well one delay explains the phase differences with the neighbours", 3),
    Feature("length", "log of the row's frames, against those of a usual piece"),
)
# Of two rows. Phases tell still talkers apart; delays, ever more blurred, survive movement and splices.
# The overall level difference moves with automatic gain; its shape across the bands does not.
BETWEEN_ROWS = (
    Feature("low_phases", "cosine of their phase differences up to 0.6 kHz", 3),
    Feature("middle_phases", "the same up to 1.6 kHz", 3),
    Feature("high_phases", "the same up to 3.1 kHz", 3),
    Feature("unusual_phases", "cosine of their phase differences, less the mean of all rows", 3),
    Feature("delays", "cosine of their spreads of delays", 3, -1.5),
    Feature("blurred_delays", "the same, blurred by 0.6 ms", 3, -1.5),
    Feature("very_blurred_delays", "the same, blurred by 2 ms", 3, -1.5),
    Feature("overall_distance", "log distance between their level differences over all bands"),
    Feature("shape_distance", "log distance between the shapes of those differences across the bands", 2),
    Feature("unusual_shapes", "cosine of those shapes, less the mean of all rows", 3),
    Feature("shape_evidence", "root of the share of bands and pairs in which the shapes can be compared", 2),
    Feature("share_distance", "log cosine distance between the tracks' shares of the amplitude", 1 / 2, 1.5),
    Feature("spectrum_distance", "log distance between their spectra, averaged over the tracks"),
    Feature("time_apart", "log of one plus the seconds between them", 1 / 1.5, -1.5),
    Feature("adjacent", "1 at the same time, fading within a second", 3),
)
TRACK_FEATURES = total_width(ON_TRACK)
PAIR_FEATURES = total_width(BETWEEN_ROWS)

_LAGS = 128  # delays between two tracks, spread over one window
_LAG_MS = np.fft.fftfreq(_LAGS, RATE / WINDOW / 1000).astype(np.float32)
_BLUR, _WIDE_BLUR = (  # how far apart two delays may be and still count as alike
    np.exp(-(((_LAG_MS[:, None] - _LAG_MS) / milliseconds) ** 2) / 2).astype(np.float32) for milliseconds in (0.6, 2.0)
)
_LONG_DELAY = 4  # milliseconds, beyond which only a delay's sign matters
_PRIOR = 0.5  # frames of no evidence that each mean starts from
_USUAL = 25  # frames in a piece
_PLENTY = 400  # frames; a signature of more is no surer
_LONG_AGO = 100  # seconds


class _Delays(NamedTuple):
    spread: Floats  # (rows, pairs, _LAGS), sharpened, with 1 at the likeliest delay
    strength: Floats  # (rows, pairs), 1 if that delay explains every phase


def grouping_inputs(signatures: Signatures, pairs: Integers) -> dict[str, Floats]:
    """`tracks` (rows, tracks, TRACK_FEATURES), `pairs` (rows, rows, PAIR_FEATURES) and `weights` (rows,)."""
    rows, tracks = signatures.speech.shape
    phases = signatures.phases()
    delays = _delays(phases)
    on_track = _own_sound(signatures) | _against_neighbours(signatures, pairs, delays)
    between_rows = _phase_likeness(phases, delays) | _level_likeness(signatures) | _nearness(signatures)
    return {
        "tracks": fill(np.empty((rows, tracks, TRACK_FEATURES), np.float32), ON_TRACK, on_track),
        "pairs": fill(np.empty((rows, rows, PAIR_FEATURES), np.float32), BETWEEN_ROWS, between_rows),
        "weights": np.sqrt(np.minimum(signatures.frames, _PLENTY) / _USUAL),
    }


def _delays(phases: Complexes) -> _Delays:
    fits = np.abs(np.fft.ifft(phases, _LAGS, norm="ortho"))
    best = fits.max(axis=2)
    return _Delays(np.square(np.square(fits / (best[..., None] + 1e-9))), best * np.float32(np.sqrt(_LAGS) / PHASES))


def _own_sound(signatures: Signatures) -> dict[str, Floats]:
    tracks, frames = signatures.speech.shape[1], signatures.frames[:, None] + np.float32(1e-3)

    def mean(sums: Floats, bands: int) -> Floats:
        return _pooled(sums, bands) / (_pooled(signatures.cells, bands)[:, None] + _PRIOR)

    levels, shares, changes = mean(signatures.levels, 16), mean(signatures.shares, 4), mean(signatures.changes, 4)
    return {
        "level_lead": levels - levels.mean(axis=1, keepdims=True),
        "level": mean(signatures.levels, 8),
        "heard": mean(signatures.heard, 8),
        "share": np.log(shares * tracks + 0.05),
        "share_spread": np.sqrt(np.maximum(mean(signatures.spreads, 4) - shares**2, 0) * tracks / 2),
        "change": changes,
        "change_lead": changes - changes.mean(axis=1, keepdims=True),
        "speech": signatures.speech / frames,
        "floor": signatures.floors / frames,
        "length": np.log(np.minimum(frames, _PLENTY) / _USUAL),
    }


def _against_neighbours(signatures: Signatures, pairs: Integers, delays: _Delays) -> dict[str, Floats]:
    """What was measured for each pair, as a mean over each track's pairs."""
    signs = np.zeros((signatures.speech.shape[1], pairs.shape[1]), np.float32)  # +1 for a pair's first track
    signs[pairs, np.arange(pairs.shape[1])] = [[1], [-1]]
    belongs = np.abs(signs)
    neighbours, frames = belongs.sum(axis=1), signatures.frames[:, None] + np.float32(1e-3)
    both, strength = belongs @ _pooled(signatures.both, 8), delays.strength @ belongs.T

    def lead(milliseconds: Floats) -> Floats:
        return (np.tanh(milliseconds / _LONG_DELAY) * delays.strength) @ signs.T / (strength + 0.05)

    return {
        "neighbour_lead": (signs @ _pooled(signatures.differences, 8)) / (both + _PRIOR),
        "heard_with_neighbours": np.sqrt(_pooled(both, 4) / (8 * frames * neighbours)[..., None]),
        "mean_delay": lead((delays.spread @ _LAG_MS) / (delays.spread.sum(axis=2) + 1e-9)),
        "peak_delay": lead(_LAG_MS[delays.spread.argmax(axis=2)]),
        "delay_strength": strength / neighbours,
    }


def _phase_likeness(phases: Complexes, delays: _Delays) -> dict[str, Floats]:
    def alike(spread: Floats) -> Floats:
        return _cosines(spread * (delays.strength / (np.linalg.norm(spread, axis=2) + np.float32(1e-9)))[..., None])

    return {
        "low_phases": _cosines(phases[..., :16]),
        "middle_phases": _cosines(phases[..., 16:48]),
        "high_phases": _cosines(phases[..., 48:]),
        "unusual_phases": _cosines(phases - phases.mean(axis=0)),
        "delays": alike(delays.spread),
        "blurred_delays": alike(delays.spread @ _BLUR),
        "very_blurred_delays": alike(delays.spread @ _WIDE_BLUR),
    }


def _level_likeness(signatures: Signatures) -> dict[str, Floats]:
    cells, all_cells = signatures.both, signatures.both.sum(axis=2)
    overall = signatures.differences.sum(axis=2) / (all_cells + np.float32(1e-3))
    shape, trust = signatures.differences / (cells + np.float32(1e-3)) - overall[..., None], cells / (cells + 3)
    usual_shape = (shape * trust).sum(axis=0) / (trust.sum(axis=0) + 1e-3)
    shape_distance, shape_evidence = distances(shape, trust)
    spectrum, heard = signatures.mean(signatures.levels).mean(axis=1), signatures.cells / (signatures.cells + 3)
    spectrum -= (spectrum * heard).sum(axis=1, keepdims=True) / (heard.sum(axis=1, keepdims=True) + 1e-3)
    return {
        "overall_distance": np.log(distances(overall, all_cells / (all_cells + 20))[0] + 0.1),
        "shape_distance": np.log(shape_distance + 0.1),
        "unusual_shapes": _cosines((shape - usual_shape) * trust),
        "shape_evidence": np.sqrt(shape_evidence),
        "share_distance": np.log(1.002 - _cosines(np.sqrt(signatures.shares))),
        "spectrum_distance": np.log(distances(spectrum, heard)[0] + 0.1),
    }


def _nearness(signatures: Signatures) -> dict[str, Floats]:
    seconds = signatures.middles() * np.float32(FRAME_STEP)
    apart = np.minimum(np.abs(seconds[:, None] - seconds), _LONG_AGO)
    return {"time_apart": np.log1p(apart), "adjacent": np.exp(-2 * apart)}


def _pooled(values: Floats, bands: int) -> Floats:
    """The sums in so many wider bands."""
    return np.asarray(values.reshape(*values.shape[:-1], bands, -1).sum(axis=-1))


def _cosines(vectors: np.ndarray) -> Floats:
    """The cosine between every two rows, each taken as one real vector."""
    flat = np.ascontiguousarray(vectors).reshape(len(vectors), -1).view(np.float32)
    flat = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + np.float32(1e-3))
    return np.asarray(flat @ flat.T)


def distances(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The root mean square difference between every two rows where both have weight, and that weight."""
    values, weights = values.reshape(len(values), -1), weights.reshape(len(values), -1)
    weighted = values * weights
    squares, shared = (weighted * values) @ weights.T, weights @ weights.T
    sums = np.maximum(squares + squares.T - 2 * (weighted @ weighted.T), 0)
    return np.sqrt((sums + 0.02) / (shared + 0.02)), shared / values.shape[1]
