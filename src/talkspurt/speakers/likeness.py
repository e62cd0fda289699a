"""What the grouping network sees: each signature track by track, and how alike every two signatures are."""

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP, RATE, WINDOW
from talkspurt.recording.frames import PHASES
from talkspurt.speakers.cells import BAND_OF_BIN
from talkspurt.speakers.signatures import Signatures
from talkspurt.support.arrays import Floats, Integers

TRACK_FEATURES = 66
PAIR_FEATURES = 15

_LAGS = 128  # delays between two tracks, spread over one window
_LAG_MS = np.fft.fftfreq(_LAGS, RATE / WINDOW / 1000).astype(np.float32)
_BLURS = [  # how far apart two delays may be and still count as alike
    np.exp(-(((_LAG_MS[:, None] - _LAG_MS) / milliseconds) ** 2) / 2).astype(np.float32) for milliseconds in (0.6, 2.0)
]
_PHASE_RANGES = (slice(0, 16), slice(16, 48), slice(48, PHASES))  # up to 0.6, 1.6 and 3.1 kHz
_PRIOR = 0.5  # frames of no evidence that each mean starts from
_PLENTY = 400  # frames; a signature of more is no surer
_LONG_AGO = 100  # seconds


def grouping_inputs(signatures: Signatures, pairs: Integers) -> dict[str, Floats]:
    """`tracks` (rows, tracks, TRACK_FEATURES), `pairs` (rows, rows, PAIR_FEATURES) and `weights` (rows,)."""
    coherence = phase_patterns(signatures)
    delays = np.abs(np.fft.ifft(coherence, _LAGS, norm="ortho"))
    strength = delays.max(axis=2) * np.float32(np.sqrt(_LAGS) / PHASES)
    delays = np.square(np.square(delays / (delays.max(axis=2, keepdims=True) + 1e-9)))
    return {
        "tracks": _track_features(signatures, pairs, delays, strength),
        "pairs": np.stack(
            [*_phase_likeness(coherence, delays, strength), *_level_likeness(signatures), *_nearness(signatures)],
            axis=-1,
            dtype=np.float32,
        ),
        "weights": np.sqrt(np.minimum(signatures.frames, _PLENTY) / 25),
    }


def phase_patterns(signatures: Signatures) -> np.ndarray:
    """(rows, pairs, PHASES) mean phase differences; the size of each is how steady it was."""
    weights = signatures.both.take(BAND_OF_BIN, axis=2)
    return np.asarray(signatures.cross.view(np.complex64) / (weights + np.float32(2 * _PRIOR)))


def _pooled(values: Floats, bands: int) -> Floats:
    return np.asarray(values.reshape(*values.shape[:-1], bands, -1).sum(axis=-1))


def _track_features(signatures: Signatures, pairs: Integers, delays: Floats, strength: Floats) -> Floats:
    rows, tracks = signatures.speech.shape
    frames = signatures.frames[:, None] + np.float32(1e-3)

    def mean(sums: Floats, bands: int) -> Floats:
        return _pooled(sums, bands) / (_pooled(signatures.cells, bands)[:, None] + _PRIOR)

    signs = np.zeros((tracks, pairs.shape[1]), np.float32)
    signs[pairs, np.arange(pairs.shape[1])] = [[1], [-1]]
    sides = np.abs(signs)
    both = sides @ _pooled(signatures.both, 8)
    levels, shares = mean(signatures.levels, 16), mean(signatures.shares, 4)
    lag = np.tanh((delays @ _LAG_MS) / (delays.sum(axis=2) + 1e-9) / 4) * strength
    peak = np.tanh(_LAG_MS[delays.argmax(axis=2)] / 4) * strength
    changes = mean(signatures.changes, 4)
    scalars = [
        signatures.speech / frames,
        signatures.floors / frames / 4 + 1,
        2 * (lag @ signs.T) / (strength @ sides.T + 0.05),
        2 * (peak @ signs.T) / (strength @ sides.T + 0.05),
        3 * (strength @ sides.T) / sides.sum(axis=1),
        np.broadcast_to(np.log(np.minimum(frames, _PLENTY) / 25), (rows, tracks)),
    ]
    return np.concatenate(
        [
            (levels - levels.mean(axis=1, keepdims=True)) / 1.5,
            mean(signatures.levels, 8) / 3,
            mean(signatures.heard, 8) * 2 - 1,
            np.log(shares * tracks + 0.05),
            5 * np.sqrt(np.maximum(mean(signatures.spreads, 4) - shares**2, 0) * tracks / 2),
            2 * changes - 1,
            5 * (changes - changes.mean(axis=1, keepdims=True)),
            (signs @ _pooled(signatures.differences, 8)) / (both + _PRIOR) / 1.5,
            np.sqrt(_pooled(both, 4) / (8 * frames * sides.sum(axis=1))[..., None]) * 2,
            np.stack(scalars, axis=-1),
        ],
        axis=-1,
        dtype=np.float32,
    )


def _cosines(vectors: np.ndarray) -> Floats:
    flat = np.ascontiguousarray(vectors).reshape(len(vectors), -1).view(np.float32)
    flat = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + np.float32(1e-3))
    return np.asarray(flat @ flat.T)


def _phase_likeness(coherence: np.ndarray, delays: Floats, strength: Floats) -> list[Floats]:
    """Phase patterns tell still talkers apart; delays, ever more blurred, survive movement and splices."""
    likeness = [3 * _cosines(coherence[..., bins]) for bins in _PHASE_RANGES]
    likeness.append(3 * _cosines(coherence - coherence.mean(axis=0)))
    for spread in (delays, *(delays @ blur for blur in _BLURS)):
        scale = strength / (np.linalg.norm(spread, axis=2) + np.float32(1e-9))
        likeness.append(3 * _cosines(spread * scale[..., None]) - 1.5)
    return likeness


def _distances(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The root mean square difference between every two rows where both have weight, and that weight."""
    values, weights = values.reshape(len(values), -1), weights.reshape(len(values), -1)
    weighted = values * weights
    squares, shared = (weighted * values) @ weights.T, weights @ weights.T
    sums = np.maximum(squares + squares.T - 2 * (weighted @ weighted.T), 0)
    return np.sqrt((sums + 0.02) / (shared + 0.02)), shared / values.shape[1]


def _level_likeness(signatures: Signatures) -> list[Floats]:
    """The overall level difference moves with automatic gain; its shape across the bands does not."""
    both, total = signatures.both, signatures.both.sum(axis=2)
    overall = signatures.differences.sum(axis=2) / (total + np.float32(1e-3))
    shape = signatures.differences / (both + np.float32(1e-3)) - overall[..., None]
    trust = both / (both + 3)
    shapes, evidence = _distances(shape, trust)
    spectrum = signatures.mean(signatures.levels).mean(axis=1)
    heard = signatures.cells / (signatures.cells + 3)
    spectrum -= (spectrum * heard).sum(axis=1, keepdims=True) / (heard.sum(axis=1, keepdims=True) + 1e-3)
    usual = (shape * trust).sum(axis=0) / (trust.sum(axis=0) + 1e-3)
    return [
        np.log(_distances(overall, total / (total + 20))[0] + 0.1),
        2 * np.log(shapes + 0.1),
        3 * _cosines((shape - usual) * trust),
        2 * np.sqrt(evidence),
        np.log(1.002 - _cosines(np.sqrt(signatures.shares))) / 2 + 1.5,
        np.log(_distances(spectrum, heard)[0] + 0.1),
    ]


def _nearness(signatures: Signatures) -> list[Floats]:
    seconds = signatures.times / (signatures.frames + np.float32(1e-6)) * np.float32(FRAME_STEP)
    apart = np.minimum(np.abs(seconds[:, None] - seconds), _LONG_AGO)
    return [np.log1p(apart) / 1.5 - 1.5, 3 * np.exp(-2 * apart)]
