"""The NICA family against the paper's literal version."""

import numpy as np
import pytest

import talkspurt
from talkspurt.maths import nica, sparse_svd
from talkspurt.recording.energies import EnergyMeter
from talkspurt.speakers.nica import METHODS
from tests import material, plain_nica


@pytest.mark.parametrize("seed", range(8))
def test_one_sort_finds_the_threshold_of_the_search(seed):
    Y, _ = plain_nica.energies(5, 2, 200, seed)
    Y[:, 50:60] = Y[:, 40:50]  # equal candidates
    u = np.linalg.svd(Y)[0][:, seed % 2]
    assert sparse_svd.bic_threshold(u @ Y, np.sum(Y**2), 5) == pytest.approx(plain_nica.bic_threshold(Y, u))


@pytest.mark.parametrize("seed", range(3))
def test_sparse_svd_equals_the_literal_one(seed):
    Y, _ = plain_nica.energies(6, 3, 200, seed)
    np.testing.assert_allclose(abs(sparse_svd.sparse_svd(Y, 3)), abs(plain_nica.sparse_vectors(Y, 3)), atol=1e-7)


@pytest.mark.parametrize(("ours", "theirs"), [(nica.mean, np.mean), (nica.median, np.median)])
@pytest.mark.parametrize("zeros", [0, 0.5, 0.7])
def test_one_round_equals_the_literal_one(ours, theirs, zeros):
    rng = np.random.default_rng(0)
    S = rng.random((3, 100)) * (rng.random((3, 100)) >= zeros)
    np.testing.assert_allclose(nica.decorrelate(S, ours(S))[0], plain_nica.update(S, theirs), atol=1e-12)


@pytest.mark.parametrize("method", ["m-nica", "smem-nica"])
def test_methods_equal_the_literal_ones(method):
    Y, _ = plain_nica.energies(5, 2, 200, 0)
    ours = talkspurt.unmix_energies(Y, speakers=2, method=method)
    np.testing.assert_allclose(ours, plain_nica.unmix(Y, 2, method), atol=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_smm_nica_ends_where_endless_literal_rounds_do(seed):
    Y, _ = plain_nica.energies(5, 2, 200, seed)
    ours, endless = talkspurt.unmix_energies(Y, speakers=2), plain_nica.unmix(Y, 2, "smm-nica", 20_000, 0)
    np.testing.assert_allclose(ours, endless, atol=1e-2)
    assert np.mean((ours > 0) == (endless > 0)) > 0.99
    np.testing.assert_allclose(plain_nica.update(ours, np.median), ours, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_sources_come_back_at_any_scale_and_order(method, seed):
    Y, S = plain_nica.energies(8, 2, 2000, seed)
    found = talkspurt.unmix_energies(Y, speakers=2, method=method)
    assert found.min() >= 0
    assert np.corrcoef(found, S)[:2, 2:].max(axis=0).min() > 0.75
    for changed in (Y * 1e-20, Y[::-1] * 1e20):
        np.testing.assert_allclose(talkspurt.unmix_energies(changed, speakers=2, method=method), found, atol=1e-6)


def test_smm_nica_does_not_collapse_in_loud_noise():
    Y, S = plain_nica.energies(20, 2, 1000, 0)
    Y += np.random.default_rng(0).gamma(200, 1 / 200, Y.shape)
    assert np.median(abs(sparse_svd.sparse_svd(Y, 2)), axis=1).any()
    assert np.corrcoef(talkspurt.unmix_energies(Y, speakers=2), S)[:2, 2:].max(axis=0).min() > 0.5


@pytest.mark.parametrize("method", METHODS)
def test_fewer_sources_than_asked_for(method):
    one = np.outer([1, 0.5, 0.2], np.arange(50) % 7)
    assert talkspurt.unmix_energies(one, speakers=2, method=method).any(axis=1).tolist() == [True, False]
    assert not talkspurt.unmix_energies(0 * one, speakers=2, method=method).any()


@pytest.mark.parametrize(
    ("energies", "options", "cause"),
    [
        (np.ones((50, 3)), {}, "microphones, blocks"),
        (np.ones(50), {}, "microphones, blocks"),
        (-np.ones((3, 50)), {}, "not negative"),
        (np.full((3, 50), np.nan), {}, "finite"),
        ("text", {}, "real numbers"),
        (np.ones((3, 50)), {"speakers": 4}, "from 1 to 3"),
        (np.ones((3, 50)), {"method": "ica"}, "no method"),
    ],
)
def test_bad_energies(energies, options, cause):
    with pytest.raises(talkspurt.TalkspurtError, match=cause):
        talkspurt.unmix_energies(energies, **{"speakers": 2, **options})


def test_block_energies_do_not_depend_on_the_reading():
    audio, meter = np.random.default_rng(0).standard_normal((2, 5000), np.float32), EnergyMeter(2)
    for block in np.split(audio + 3, [7, 7, 100, 3000], axis=1):
        meter(block)
    plain = [[np.var(track[start : start + 480]) for start in range(0, 5000, 480)] for track in audio]
    np.testing.assert_allclose(meter.energies(), plain, rtol=1e-4)


def test_the_only_live_track_has_one_talker(speech):
    found = talkspurt.detect_speakers(np.stack([0 * speech, speech]), sample_rate=16000, method="smm-nica")
    assert {segment.speaker for segment in found.segments} == {"ch2"}


@pytest.mark.parametrize("speakers", [2, None])
def test_smm_nica_on_audio(speakers):
    tracks, labels = material.room("headsets", 2, 2)
    found = talkspurt.detect_speakers(tracks, sample_rate=16000, method="smm-nica", speakers=speakers)
    assert (found.speakers, found.frame_step, found.probabilities.shape) == (("ch1", "ch2"), 0.03, (2, 1500))
    assert talkspurt.score(labels, found).der < 0.4
