"""Room responses, and speech rendered through responses that change as the talker moves.

A response is the first image sources of a shoebox, with the directivity of mouth and microphone, fading into
decaying noise at the energy that the later images would have. That is a hundred times quicker than all images.
"""

from functools import cache
from itertools import product

import numpy as np
from numpy.random import Generator
from scipy import fft

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats
from training.rooms.layout import Layout
from training.sounds import band_pass, gain

SOUND_SPEED = 343.0  # m/s
LONGEST = RATE  # samples in a response
_EARLY = 2048  # samples that hold the image sources
_OVERSAMPLING = 4  # for delays between samples
_ORDERS = np.array([order for order in product(range(-3, 4), repeat=3) if np.abs(order).sum() <= 4])
_BANDS = ((1, 500), (500, 2500), (2500, 1e5))  # Hz; each has its own decay
_WAVENUMBERS = 2 * np.pi * np.array([250, 1000, 3500]) / SOUND_SPEED
_FFT = 1 << 15
_CROSSFADE = 2048  # samples between poses
_HOP = _FFT - LONGEST - _CROSSFADE


@cache
def _band_noises() -> Floats:
    spectrum = fft.rfft(np.random.default_rng(1).standard_normal(1 << 20, np.float32))
    return np.stack([fft.irfft(spectrum * band_pass(len(spectrum), low, high)) for low, high in _BANDS])


def responses(poses: list[Layout], talker: int, rng: Generator) -> Floats:
    """(poses, microphones, LONGEST) responses from one talker, with amplitude 1 at one metre."""
    home = poses[0]
    volume, area = home.size.prod(), 2 * (home.size * np.roll(home.size, 1)).sum()
    free_time = 4 * volume / area / SOUND_SPEED  # between reflections
    beam = rng.uniform(0, 0.45) if rng.random() < 0.8 else 0  # of the mouth, at high frequencies
    shadows = gain(rng.normal(0, 3, len(home.microphones)))  # bodies and clothes, at high frequencies
    scatter = gain(rng.normal(0, 2, len(_ORDERS)))
    time = np.arange(LONGEST, dtype=np.float32) / RATE
    t60s = home.t60 * np.array([rng.uniform(1, 1.2), 1, rng.uniform(0.6, 1)], np.float32)
    decays = np.exp(-6.91 * time / t60s[:, None]) * np.float32(np.sqrt(4 * np.pi * SOUND_SPEED / volume / RATE))
    decays[1:] *= 1 - 0.8 * beam
    pickup = np.sqrt((1 - home.patterns) ** 2 + home.patterns**2 / 3) * gain(rng.normal(0, 1, len(shadows)))
    onsets = np.clip((time - home.distances()[talker, :, None] / SOUND_SPEED) / (3 * free_time), 0, 1)
    onsets = (np.sqrt(onsets) * pickup[:, None]).astype(np.float32)

    def noise() -> Floats:
        starts = rng.integers(_band_noises().shape[1] - LONGEST, size=len(shadows))
        return np.stack([_band_noises()[:, start : start + LONGEST] for start in starts])

    lasting, made = noise(), []
    for pose in poses:
        tail = lasting * decays
        if shift := np.linalg.norm(pose.mouths[talker] - home.mouths[talker]):
            kept = np.exp(-((_WAVENUMBERS * shift) ** 2) / 6).astype(np.float32)[:, None]
            tail = tail * kept + noise() * (decays * np.sqrt(1 - kept**2))
        response = tail.sum(axis=1) * onsets
        response[:, :_EARLY] += _early(pose, talker, free_time, beam, shadows, scatter)
        made.append(response)
    return np.stack(made)


def _early(layout: Layout, talker: int, free_time: float, beam: float, shadows: Floats, scatter: Floats) -> Floats:
    mirrored = np.where(_ORDERS % 2, -1, 1)
    images = (_ORDERS + _ORDERS % 2) * layout.size + mirrored * layout.mouths[talker]
    paths = layout.microphones[:, None] - images
    lengths = np.maximum(np.linalg.norm(paths, axis=2), 0.025)
    paths /= lengths[..., None]
    bounces = np.abs(_ORDERS).sum(axis=1)
    late = (lengths - lengths[:, bounces == 0]) / SOUND_SPEED / (3 * free_time)
    amplitudes = np.exp(-6.91 * free_time / layout.t60) ** bounces * np.where(bounces, scatter, 1) / lengths
    amplitudes *= np.sqrt(np.clip(1 - late, 0, 1))
    amplitudes *= 1 - layout.patterns[:, None] * (1 + np.einsum("mid,md->mi", paths, layout.aims))
    ahead = np.einsum("mid,id->mi", paths, mirrored * layout.facing[talker])
    treble = (1 - beam * (1 - ahead)) * np.where(bounces, 1, shadows[:, None])

    size, rows = _EARLY * _OVERSAMPLING, len(paths)
    taps = np.minimum(np.rint(lengths / SOUND_SPEED * RATE * _OVERSAMPLING).astype(int), size - 1)
    taps += size * np.arange(rows)[:, None]
    trains = [np.bincount(taps.ravel(), (amplitudes * g).ravel(), rows * size) for g in (1, treble)]
    low, high = fft.rfft(np.array(trains, np.float32).reshape(2, rows, size))[..., : _EARLY // 2 + 1]
    hertz = np.linspace(0, RATE / 2, _EARLY // 2 + 1, dtype=np.float32)
    # A small delay and a soft top keep the ringing of fractional delays from wrapping round.
    shape = np.exp(-2j * np.pi * hertz * 8 / RATE) * np.minimum((RATE / 2 - hertz) / 900, 1)
    return fft.irfft((low + (high - low) * (hertz**2 / (hertz**2 + 1000**2))) * shape.astype(np.complex64))


def render(dry: Floats, through: Floats, pose_at: np.ndarray, into: Floats) -> None:
    """Add `dry` to the (microphones, samples) tracks `into`, through the pose `pose_at[second]` of `through`."""
    spectra: dict[int, np.ndarray] = {}
    ramp = np.linspace(0, 1, _CROSSFADE, dtype=np.float32)
    window = np.concatenate([ramp, np.ones(_HOP - _CROSSFADE, np.float32), 1 - ramp])
    for start in range(-_CROSSFADE, len(dry), _HOP):
        skip, start = max(-start, 0), max(start, 0)
        part = dry[start : start + len(window) - skip]
        if part.any():
            pose = pose_at[start // RATE]
            if pose not in spectra:
                spectra[pose] = fft.rfft(through[pose], _FFT)
            wet = fft.irfft(spectra[pose] * fft.rfft(part * window[skip:][: len(part)], _FFT))
            into[:, start : start + _FFT] += wet[:, : into.shape[1] - start]
