"""The cnsc method, its baselines, and training on one's own audio."""

import io
import pickle
import shutil
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.audio.windows import scored
from talkspurt.speech import baselines
from talkspurt.speech.cnsc import model as models
from talkspurt.speech.mixtures import noise_gain
from tests import material
from tests.material import RATE
from training import sounds

METHODS = ["cnsc", "cnsc-paper", "sohn", "you"]
STORED = Path(__file__).parent / "stored" / "model-version-1.npz"


@pytest.fixture(scope="module")
def scene():
    """A voice at 0 dB in steady noise, its labels, and another stretch of that noise."""
    samples, labels = material.voice("john")
    noise = sounds.filtered(sounds.white_noise(len(samples) + 4 * RATE, rng := np.random.default_rng(3)), 4, rng)
    noise *= np.float32(noise_gain(samples, noise, 0))
    return samples + noise[: len(samples)], labels, noise[len(samples) :]


def error(labels, audio, **options):
    return talkspurt.score(labels, talkspurt.detect(audio, sample_rate=RATE, **options)).detection_error


@pytest.mark.parametrize(
    ("options", "limit"), [({}, 0.2), ({"viterbi": True}, 0.3), ({"min_speech": 0.5, "min_silence": 0.5}, 0.2)]
)
def test_finds_speech_with_a_sample_and_without(scene, options, limit):
    audio, labels, sample = scene
    assert error(labels, audio, noise=sample, **{"method": "cnsc"} | options) < limit
    assert error(labels, audio, method="cnsc", **options) < limit


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_plain_speech_whatever_the_gain(method):
    samples, labels = material.voice("lj")
    audio = material.with_noise(samples, 20)
    assert error(labels, audio, method=method) < 0.25
    loud, soft = (talkspurt.detect(audio * gain, sample_rate=RATE, method=method) for gain in (30, 3e-3))
    assert np.abs(loud.probabilities - soft.probabilities).mean() < 0.005  # cnsc finds the noise with the 8-bit network


@pytest.mark.parametrize("method", ["cnsc", "sohn", "you"])
def test_steady_noise_is_not_speech(method):
    found = talkspurt.detect(sounds.white_noise(20 * RATE, np.random.default_rng(0)), sample_rate=RATE, method=method)
    assert found.segments == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.filterwarnings("error")
def test_silence_and_scraps(method, speech):
    assert talkspurt.detect(np.zeros(RATE), sample_rate=RATE, method=method).segments == []
    for audio in (speech[:1], speech[:700], np.pad(speech, 40 * RATE), np.stack([speech, 0 * speech])):
        assert np.isfinite(talkspurt.detect(audio, sample_rate=RATE, method=method).probabilities).all()


def test_the_samples_gain_and_form_do_not_matter(scene, tmp_path):
    audio, _, sample = scene
    soundfile.write(tmp_path / "noise.wav", sample / 50, RATE, subtype="FLOAT")
    one, two = (
        talkspurt.detect(audio, sample_rate=RATE, method="cnsc", noise=each)
        for each in (sample, tmp_path / "noise.wav")
    )
    np.testing.assert_allclose(one.probabilities, two.probabilities, atol=0.02)


@pytest.mark.parametrize("method", ["cnsc", "sohn"])
def test_joins_between_blocks_do_not_show(scene, method):
    audio, _, sample = scene
    long, noise = np.tile(audio, 4), sample if method == "cnsc" else None
    whole, late = (talkspurt.detect(long[k * 256 :], sample_rate=RATE, method=method, noise=noise) for k in (0, 304))
    np.testing.assert_allclose(whole.probabilities[:, 304:][:, 400:], late.probabilities[:, 400:], atol=0.03)


def test_the_windows_of_the_you_baseline_do_not_show(scene, monkeypatch):
    long = np.tile(scene[0], 4)
    whole = talkspurt.detect(long, sample_rate=RATE, method="you").probabilities
    monkeypatch.setattr(baselines, "scored", lambda bands, _, *rest: scored(bands, 1024, *rest))
    np.testing.assert_allclose(talkspurt.detect(long, sample_rate=RATE, method="you").probabilities, whole, atol=0.03)


def test_memory_does_not_grow_with_the_file(speech, tmp_path):
    peaks = []
    for repeats in (25, 75):
        soundfile.write(tmp_path / "a.wav", np.tile(speech, repeats), RATE)
        tracemalloc.start()
        talkspurt.detect(tmp_path / "a.wav", method="cnsc", threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 3e6


@pytest.mark.parametrize(("sample", "cause"), [(np.ones(1000), "too short"), (np.zeros(3 * RATE), "silent")])
def test_a_useless_sample(speech, sample, cause):
    with pytest.raises(TalkspurtError, match=f"noise: the noise sample is {cause}"):
        talkspurt.detect(speech, sample_rate=RATE, method="cnsc", noise=sample)


def test_options_of_another_method(speech, caplog):
    assert talkspurt.detect(speech, sample_rate=RATE, method="sohn", noise=speech).segments
    assert "does not use the sample" in caplog.text
    for options in (
        {"method": "you", "model": STORED},
        {"method": "sohn", "viterbi": True},
        {"method": "cnsc", "faint": True},
    ):
        with pytest.raises(TalkspurtError, match="is for the method"):
            talkspurt.detect(speech, sample_rate=RATE, **options)


@pytest.fixture(scope="module")
def folders(tmp_path_factory, scene):
    root = tmp_path_factory.mktemp("own")
    for name in ("speech/below", "noise", "labelled"):
        (root / name).mkdir(parents=True)
    soundfile.write(root / "noise" / "hum.wav", scene[2], RATE, subtype="FLOAT")
    for name in ("lj", "cori"):
        samples, labels = material.voice(name)
        shutil.copy(material.AUDIO / f"{name}.opus", root / "speech" / "below")
        noise = np.resize(scene[2], len(samples))
        soundfile.write(root / "labelled" / f"{name}.flac", (samples + noise) / 4, RATE)
        labels.write(root / "labelled" / f"{name}.TextGrid")
    return root


@pytest.mark.parametrize("kinds", [["noise"], ["labelled"], ["speech", "noise"]])
def test_a_trained_model_finds_another_voice(folders, scene, tmp_path, kinds):
    model = talkspurt.train(**{kind: folders / kind for kind in kinds})
    model.write(tmp_path / "own.model")
    assert (model.noise is not None) == ("noise" in kinds)
    assert error(scene[1], scene[0], model=tmp_path / "own.model") == error(scene[1], scene[0], model=model) < 0.2


def test_the_command_trains_without_torch_or_scipy(folders, tmp_path, command):
    code = "import sys; sys.modules.update(torch=None, scipy=None); from talkspurt.__main__ import main; main()"
    call = [sys.executable, "-c", code, "train", "--speech", folders / "speech", "--paper", "-o", tmp_path / "m.npz"]
    subprocess.run(call, check=True)
    assert models.read_model(tmp_path / "m.npz").settings == models.PAPER
    run = command(
        "detect", folders / "labelled" / "lj.flac", "--model", "m.npz", "--noise", folders / "noise" / "hum.wav"
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert (
        "will not be overwritten"
        in command("train", "--noise", folders / "noise", "-o", folders / "noise" / "hum.wav").stderr
    )


def test_too_little_to_train_on(folders, tmp_path):
    soundfile.write(tmp_path / "dead.wav", np.zeros(RATE), RATE)
    for given, cause in [
        ({}, "nothing to learn from"),
        ({"speech": tmp_path}, "no speech"),
        ({"noise": tmp_path}, "silent"),
        ({"labelled": tmp_path}, "needs one label file"),
        ({"speech": tmp_path / "absent"}, "cannot be read"),
    ]:
        with pytest.raises(TalkspurtError, match=cause):
            talkspurt.train(**given)


def test_training_salvages_a_damaged_file_when_asked(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 4 * RATE)
    noise[RATE] = np.nan
    soundfile.write(tmp_path / "noise.wav", noise, RATE, "FLOAT")
    with pytest.raises(TalkspurtError, match="--salvage"):
        talkspurt.train(noise=tmp_path)
    assert talkspurt.train(noise=tmp_path, salvage=True).noise is not None


def test_a_model_of_version_1_opens_whole(scene, tmp_path):
    model = models.read_model(STORED)
    model.write(tmp_path / "again.npz")
    with np.load(STORED) as stored, np.load(tmp_path / "again.npz") as again:
        assert sorted(stored) == sorted(again)
        for name in stored:
            np.testing.assert_array_equal(stored[name], again[name])
    assert error(scene[1], scene[0], model=STORED) < 0.2


def archive(**changes):
    content = io.BytesIO()
    np.savez_compressed(content, **{k: v for k, v in (dict(np.load(STORED)) | changes).items() if v is not None})
    return content.getvalue()


def lying_header():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file, file.open("talkspurt_cnsc_version.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (1 << 50,)})
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "not a model"),
        (lambda: pickle.dumps({"speech": 1}), "not a model"),
        (lambda: STORED.read_bytes()[:-300], "damaged"),
        (lambda: STORED.read_bytes()[:9000] + b"????" + STORED.read_bytes()[9004:], "damaged"),
        (lambda: archive(speech=np.array([print], object)), "damaged"),
        (lambda: archive(weights=np.full(80, np.nan)), "damaged"),
        (lambda: archive(rounds=10**9), "damaged"),
        (lambda: archive(transitions=None), "damaged"),
        (lambda: archive(speech=np.zeros(1 << 21)), "damaged"),
        (lambda: archive(talkspurt_cnsc_version=2), "version 2"),
        (lambda: bytes(5 << 20), "limit of 4 MB"),
        (lying_header, "damaged"),
    ],
)
def test_bad_models(speech, tmp_path, content, cause):
    (tmp_path / "bad.npz").write_bytes(content())
    with pytest.raises(TalkspurtError, match=f"bad.npz: .*{cause}"):
        talkspurt.detect(speech, sample_rate=RATE, model=tmp_path / "bad.npz")
