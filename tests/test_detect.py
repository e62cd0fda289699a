"""The default detector."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt.audio.spectra import bands_of
from talkspurt.speech.network import detector
from talkspurt.support import progress
from tests import material
from tests.material import RATE
from training import sounds


@pytest.mark.parametrize("name", material.VOICES)
@pytest.mark.parametrize(("snr_db", "limit"), [(30, 0.07), (0, 0.15)])
def test_finds_speech_in_noise(name, snr_db, limit):
    samples, labels = material.voice(name)
    found = talkspurt.detect(material.with_noise(samples, snr_db), sample_rate=RATE)
    assert talkspurt.score(labels, found).detection_error < limit


@pytest.mark.parametrize("name", material.VOICES)
@pytest.mark.parametrize("quiet", [0.1, 3])
def test_a_short_yes_survives(name, quiet):
    samples, labels = material.voice(name)
    start, end, _ = labels.segments[0]
    word = np.pad(samples[int(start * RATE) : int(end * RATE)], int(quiet * RATE))
    ((found_start, found_end, _),) = talkspurt.detect(material.with_noise(word, 20), sample_rate=RATE).segments
    assert (found_start, found_end) == pytest.approx((quiet, quiet + end - start), abs=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_noise_and_tones_are_not_speech(seed):
    rng = np.random.default_rng(seed)
    tone = np.sin(np.arange(10 * RATE) * rng.uniform(0.03, 0.5))
    for sound in (sounds.coloured_noise(10 * RATE, rng), tone):
        assert talkspurt.detect(sound, sample_rate=RATE).segments == []


def test_the_result(speech):
    found = talkspurt.detect(speech[:100_000], sample_rate=RATE, pad=1)
    assert (found.speakers, found.duration, found.frame_step) == (("speech",), 6.25, 0.016)
    assert (found.probabilities.shape, found.probabilities.dtype) == ((1, 391), np.float32)
    assert found.segments == [(0, 6.25, "speech")]


def test_joins_between_blocks_do_not_show(monkeypatch):
    """In heavy noise the network is in doubt, and leans on all the context that it has."""
    audio = material.with_noise(np.concatenate([material.voice(name)[0] for name in material.VOICES * 2]), -12)
    audio *= sounds.gain(10 * sounds.wander(len(audio), 0.5, np.random.default_rng(0)))
    whole = detector.probabilities(bands_of(audio)[None])
    monkeypatch.setattr(detector, "_WINDOW", 1024)
    np.testing.assert_allclose(talkspurt.detect(audio, sample_rate=RATE).probabilities, whole, atol=1e-5)


def test_nothing_beyond_the_context_matters():
    rng = np.random.default_rng(0)
    bands = bands_of(material.with_noise(material.voice("lj")[0], -12))[None, : 2 * detector.CONTEXT + 80]
    changed, inside = bands * np.exp(rng.normal(8, 3, bands.shape), dtype=np.float32), slice(32, -32)
    changed[:, inside] = bands[:, inside]
    one, other = (
        detector.probabilities(each)[:, inside][:, detector.CONTEXT : -detector.CONTEXT] for each in (bands, changed)
    )
    assert one.size == 16
    np.testing.assert_array_equal(one, other)


def test_memory_does_not_grow_with_the_file(speech, tmp_path):
    peaks = []
    for repeats in (30, 120):
        soundfile.write(tmp_path / "a.wav", np.tile(speech, repeats), RATE)
        tracemalloc.start()
        talkspurt.detect(tmp_path / "a.wav", threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 4e6


def test_progress_reaches_the_end(speech):
    reports = []
    with progress.listening(lambda *report: reports.append(report)):
        talkspurt.detect(speech, sample_rate=RATE)
    assert reports[-1] == ("Reading audio", 12, 12)


@pytest.mark.parametrize("method", ["network", "cnsc"])
def test_threads_change_nothing(speech, tmp_path, method):
    long = np.tile(speech, 24)
    path = material.encode(tmp_path / "a.mkv", long, long[::-1], codec="pcm_s16le")
    one, two = (talkspurt.detect(path, method=method, threads=count) for count in (1, 2))
    np.testing.assert_allclose(one.probabilities, two.probabilities, atol=1e-5)


@pytest.mark.parametrize("options", [{"method": "magic"}, {"threads": 0}, {"channel": 0}, {"threshold": 2}])
def test_bad_options(speech, options):
    with pytest.raises(talkspurt.TalkspurtError, match=next(iter(options))):
        talkspurt.detect(speech, sample_rate=RATE, **options)


def test_nothing_heavy_is_imported():
    code = "import sys, talkspurt.cli; talkspurt.detect(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, material.AUDIO / "lj.opus"], capture_output=True, text=True, check=True
    )
    assert not {"torch", "scipy", "rich"} & set(loaded.stdout.split())


def test_real_clips_with_human_labels(shared):
    total = talkspurt.Score()
    for path in sorted(shared.glob("labelled/upc/*.flac")):
        total += talkspurt.score(talkspurt.read(path.with_suffix(".rttm")), talkspurt.detect(path))
    assert total.speech > 200
    assert total.detection_error < 0.12


def test_a_faint_distant_voice_counts_only_if_asked_for():
    rng = np.random.default_rng(0)
    near, far = (material.voice(name)[0][2 * RATE : 8 * RATE] for name in ("lj", "cori"))
    hall = rng.standard_normal(RATE // 2, np.float32) * np.exp(-np.arange(RATE // 2) / 1200, dtype=np.float32)
    distant = sounds.normalised(sounds.filtered(far, 0, rng, hall)) * sounds.gain(-35)
    audio = np.r_[sounds.normalised(near), distant] + sounds.white_noise(12 * RATE, rng) * sounds.gain(-29)
    usual, faint = (talkspurt.detect(audio, sample_rate=RATE, faint=each) for each in (False, True))
    assert 5 < usual.segments[-1].end < 6.3
    assert np.diff(faint.anyone()).sum() > np.diff(usual.anyone()).sum() + 3


@pytest.mark.parametrize("seed", range(4))
def test_gain_changes_nothing(speech, seed):
    """But for the network's own rounding to 8 bits, which the least change of its input can tip."""
    gain = 10 ** np.random.default_rng(seed).uniform(-4, 4)
    one, other = (talkspurt.detect(speech * each, sample_rate=RATE) for each in (1, gain))
    apart = np.abs(one.probabilities - other.probabilities)
    assert apart.max() < 0.04
    assert apart.mean() < 0.002
