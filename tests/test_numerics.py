"""Each fast numerical routine beside a slow, plain one."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from talkspurt.audio import spectra
from talkspurt.audio.windows import overlapping
from talkspurt.maths.assignment import best_matching
from talkspurt.maths.linkage import average_linkage, clusters_after
from talkspurt.maths.unmixing import unmix
from talkspurt.recording.alignment import onsets
from talkspurt.recording.frames import analyse
from talkspurt.speakers.step1_survey.tracks import survey
from talkspurt.speakers.step2_signatures.cells import Cells
from talkspurt.speakers.step2_signatures.sums import measure
from talkspurt.speakers.step3_grouping.features import distances
from talkspurt.speech.mixtures import noise_gain, speech_spans
from talkspurt.speech.network.features import speech_features
from tests import material
from training.rooms.views import HeldFrames


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def frames():
    return HeldFrames(np.concatenate(list(analyse([material.room()[0]], 3)), axis=1))


@pytest.mark.parametrize("samples", [1, 255, 256, 257, 384, 385, 70_001])
def test_spectra_in_any_blocks(rng, samples):
    audio = rng.standard_normal((2, samples), np.float32)
    padded = np.pad(audio.astype(float), ((0, 0), (128, 512)), mode="edge")
    window = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(512) / 512)
    plain = [np.fft.rfft(padded[:, start : start + 512] * window) / 512**0.5 for start in range(0, samples, 256)]
    blocks = np.split(audio, np.sort(rng.integers(samples + 1, size=6)), axis=1)
    found = np.concatenate(list(spectra.stream_spectra(blocks)), axis=1)
    np.testing.assert_allclose(found, np.stack(plain, axis=1), atol=1e-4)
    np.testing.assert_allclose(spectra.band_powers(found), abs(found) ** 2 @ spectra.MEL_FILTERS, rtol=1e-4)


def test_speech_features(rng):
    bands = np.exp(rng.normal(-8, 4, (400, 64))).astype(np.float32)

    def around(values, frame):
        return values[max(frame // 8 * 8 - 88, 0) : frame // 8 * 8 + 96]

    levels = np.array([np.log(bands[frame] + 3e-7 * around(bands, frame).mean()) for frame in range(400)])
    means = np.array([around(levels, frame).sum(axis=0) / len(around(levels, frame)) for frame in range(400)])
    powers = np.array([around(bands, frame).mean() for frame in range(400)])
    wider = np.log([0.02 * around(powers, frame).mean() for frame in range(400)])
    plain = [levels - means, levels - (0.75 * levels.mean(axis=1) + 0.25 * wider)[:, None]]
    for gain in (1, 1e-6, 1e9):
        np.testing.assert_allclose(speech_features(bands * np.float32(gain)), plain, atol=1e-4)


@pytest.mark.parametrize("length", [1, 50, 60, 61, 110, 333])
def test_overlapping_windows_tile_the_stream(rng, length):
    stream = np.arange(length)[None]
    windows = list(overlapping(np.split(stream, np.sort(rng.integers(length, size=9)), axis=1), 50, 10))
    np.testing.assert_array_equal(np.hstack([window[:, kept] for window, kept in windows]), stream)
    for window, kept in windows:
        first, last = window[0, kept][[0, -1]]
        np.testing.assert_array_equal(window[0], np.arange(max(first - 10, 0), min(last + 11, length)))


def test_unmixing(rng):
    signatures, true = rng.random((4, 5, 3), np.float32), rng.exponential(size=(4, 3, 30)).astype(np.float32)
    noise = np.full((4, 5, 1), 0.01, np.float32)
    powers = signatures @ true + noise
    for band, frame in np.ndindex(4, 30):
        mixing, heard = signatures[band].astype(float), powers[band, :, frame]
        sources = mixing.T @ heard / mixing.sum(axis=0) / 3
        for _ in range(12):
            sources *= mixing.T @ (heard / (mixing @ sources + 0.01)) / mixing.sum(axis=0)
        np.testing.assert_allclose(unmix(powers, signatures, noise, 12)[band, :, frame], sources, rtol=1e-3)
    fits = [signatures @ unmix(powers, signatures, noise, rounds) + noise for rounds in range(0, 40, 4)]
    assert (np.diff([np.sum(powers * np.log(powers / fit) - powers + fit) for fit in fits]) < 0).all()


def test_average_linkage(rng):
    likeness, weights = rng.random((14, 14), np.float32), rng.random(14, np.float32) + 0.1
    likeness += likeness.T
    merges, heights = average_linkage(likeness, weights)
    clusters = [[item] for item in range(14)]

    def between(pair):
        return np.average(likeness[np.ix_(*pair)], weights=np.outer(weights[pair[0]], weights[pair[1]]))

    for step in range(13):
        pair = max(combinations(clusters, 2), key=between)
        assert heights[step] == pytest.approx(between(pair), rel=1e-5)
        clusters = sorted([each for each in clusters if each not in pair] + [sorted(pair[0] + pair[1])])
        labels = clusters_after(merges[: step + 1], 14)
        assert [np.flatnonzero(labels == label).tolist() for label in range(len(clusters))] == clusters


def test_best_matching(rng):
    for _ in range(200):
        gains = rng.exponential(size=rng.integers(0, 9, 2)).round(rng.integers(3))  # with zeros and ties
        assert gains[best_matching(gains)].sum() == pytest.approx(
            gains[linear_sum_assignment(gains, maximize=True)].sum()
        )


def test_weighted_distances(rng):
    values, weights = rng.random((2, 6, 20), np.float32)
    for first, second in np.ndindex(6, 6):
        both = weights[first] * weights[second]
        plain = np.sqrt((both @ (values[first] - values[second]) ** 2 + 0.02) / (both.sum() + 0.02))
        assert distances(values, weights)[0][first, second] == pytest.approx(plain, abs=1e-3)


def test_signatures_are_sums_over_frames(frames, rng):
    cells, weights = Cells(frames.read(0, 512), survey(frames), 0), rng.random((3, 512), np.float32)
    found = measure(cells, weights, np.arange(512))
    plain = sum(weights[1, t] * cells.weights[t] * cells.both[:, t] * cells.differences[:, t] for t in range(512))
    np.testing.assert_allclose(found.differences[1], plain, rtol=1e-3, atol=1e-3)
    joined = found.mixed(np.ones((1, 3)))
    for ours, theirs in zip(joined, measure(cells, weights.sum(axis=0)[None], np.arange(512)), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-2)


def test_onset_search(frames):
    chunk = onsets.onsets(frames, 300, 300 + onsets.CHUNK)
    first, scores = onsets.Search(frames).scores(chunk, 100, 1500)
    track = onsets.onsets(frames, 0, 4 * onsets.CHUNK)
    for start in (100, 300, 777, 1500):
        part = track[:, start : start + onsets.CHUNK]
        plain = onsets.score((chunk * part).sum(), (chunk**2).sum(axis=0) @ (part**2).sum(axis=0))
        assert scores[start - first] == pytest.approx(plain, abs=1e-2)
    assert first + scores.argmax() == 300


def test_labels_from_level(rng):
    sound = 1e-4 * rng.standard_normal(4 * 16000, np.float32)
    for start, end, level in [
        (0.2, 0.4, 0.03),
        (0.8, 1.2, 1),
        (1.35, 1.6, 1),
        (1.66, 1.7, 0.03),
        (2.5, 3, 1),
        (3.5, 3.51, 1),
    ]:
        sound[int(start * 16000) : int(end * 16000)] *= level / 1e-4
    np.testing.assert_allclose(speech_spans(sound) / 16000, [[0.8, 1.7], [2.5, 3]], atol=0.021)
    assert not len(speech_spans(0 * sound))


def test_silence_does_not_dilute_a_noise(rng):
    noise = rng.standard_normal(16000, np.float32)
    assert noise_gain(noise, np.r_[2 * noise, np.zeros(48000, np.float32)], 20) == pytest.approx(0.05, rel=0.01)
