"""The transform and the Wiener filter, beside plain versions."""

import numpy as np
import pytest

from talkspurt.maths.stft import Stft, power
from talkspurt.maths.wiener import wiener_step
from talkspurt.speakers.separation.cells import widened


@pytest.mark.parametrize("stft", [Stft(6, 2), Stft(16, 4)])
@pytest.mark.parametrize("length", [1, 48, 101])
def test_the_transform_is_undone_exactly_also_frame_by_frame(stft, length):
    samples = np.random.default_rng(0).standard_normal((2, length))
    assert stft.inverse(stft.forward(samples), length) == pytest.approx(samples, abs=1e-5)
    halves = [np.arange(first, stft.frames(length), 2) for first in (0, 1)]
    parts = [stft.inverse(stft.forward(samples, frames), length, frames) for frames in halves]
    assert sum(parts) == pytest.approx(samples, abs=1e-5)


@pytest.mark.parametrize("stft", [Stft(64, 2), Stft(64, 4)])
def test_powers_and_times_are_those_of_the_samples(stft):
    rng, length = np.random.default_rng(0), 64_000
    noise = stft.inverse(stft.noise(np.full((stft.frames(length), stft.size // 2 + 1), 9, np.float32), rng), length)
    assert (noise.var(), power(stft.forward(noise)).mean()) == pytest.approx((9, 9), rel=0.04)
    click = power(stft.forward(np.arange(1000) == 320)).sum(axis=1)
    assert stft.centres(len(click))[click.argmax()] == 320


def complex_noise(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(np.complex64)


@pytest.mark.parametrize(("channels", "sources"), [(1, 2), (2, 2), (3, 2), (5, 3)])
def test_a_wiener_step_equals_the_plain_formulas(channels, sources):
    rng, frames, bins = np.random.default_rng(channels), 3, 4
    spectra, roots = complex_noise(rng, channels, frames, bins), complex_noise(rng, sources, channels, channels, bins)
    covariances = np.einsum("kaif,kbif->kabf", roots, roots.conj())
    variances, noise = rng.random((sources, frames, bins), np.float32), rng.random((channels, bins), np.float32)
    images, factors = wiener_step(spectra, covariances, variances, noise)
    for source, t, f in np.ndindex(sources, frames, bins):
        inverse = np.linalg.inv(np.tensordot(variances[:, t, f], covariances[..., f], 1) + np.diag(noise[:, f]))
        own, whitened = covariances[source, ..., f], inverse @ spectra[:, t, f]
        assert images[source, :, t, f] == pytest.approx(variances[source, t, f] * own @ whitened, abs=2e-3)
        likelier = (whitened.conj() @ own @ whitened / np.trace(inverse @ own)).real
        assert factors[source, t, f] == pytest.approx(likelier, rel=5e-3)


def test_widening_equals_a_loop():
    flags = np.random.default_rng(0).random((2, 60)) < 0.08
    plain = [[row[max(at - 3, 0) : at + 2].any() for at in range(60)] for row in flags]
    assert widened(flags, 1, 3).tolist() == plain
