"""The simulator, and training from end to end on a tiny data folder. The latter needs torch."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from scipy.signal import fftconvolve

from tests.material import RATE
from training import processing
from training.__main__ import RECIPES
from training.corpus import load_corpus
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import simulate
from training.rooms.setup import random_setup


@pytest.mark.parametrize("seed", range(8))
def test_scenes_are_seeded_and_labelled(data, seed):
    setup = replace(random_setup(np.random.default_rng(seed)), seconds=20)
    one, two = (simulate(setup, load_corpus(data, "train"), np.random.default_rng(seed)) for _ in range(2))
    np.testing.assert_array_equal(one.tracks, two.tracks)
    assert (np.isfinite(one.tracks).all(), one.tracks.shape[1]) == (True, 20 * RATE)
    assert one.distances.shape == (setup.talkers, len(one.tracks))
    assert all((spans[1:, 0] - spans[:-1, 1] >= 0.2).all() for spans in one.spans)


@pytest.mark.parametrize("t60", [0.3, 0.9])
def test_responses_have_their_delay_level_and_decay(t60):
    rng = np.random.default_rng(0)
    layout = draw_layout("lapels", 2, 2, t60, 0, rng)
    near, far = acoustics.responses([layout], 0, rng)[0]
    distance = layout.distances()[0, 0]
    assert np.abs(near).argmax() == pytest.approx(8 + distance / 343 * RATE, abs=1)
    assert near[: np.abs(near).argmax() + 25].sum() == pytest.approx(1 / distance, rel=0.1)
    decay = 10 * np.log10(np.cumsum(far[::-1] ** 2)[::-1] / np.sum(far**2) + 1e-20)
    assert 3 * np.count_nonzero((decay < -10) & (decay > -30)) / RATE == pytest.approx(t60, rel=0.3)


def test_rendering_one_pose_is_convolution():
    rng = np.random.default_rng(0)
    dry, through = rng.standard_normal(50_000, np.float32), rng.standard_normal((1, 2, RATE), np.float32)
    tracks = np.zeros((2, len(dry)), np.float32)
    acoustics.render(dry, through, np.zeros(4, int), tracks)
    np.testing.assert_allclose(tracks, fftconvolve(dry[None], through[0])[:, : len(dry)], atol=1e-2)


@pytest.mark.parametrize("name", ["automatic_gain", "gate", "suppressor", "lossy_codec"])
@pytest.mark.parametrize("seed", range(4))
def test_processing_changes_a_track_without_moving_it(speech, name, seed):
    changed = getattr(processing, name)(speech, np.random.default_rng(seed))
    assert changed.shape == speech.shape
    assert not np.allclose(changed, speech, atol=1e-4)
    assert abs(fftconvolve(changed, speech[::-1]).argmax() - (len(speech) - 1)) <= 1


@pytest.mark.parametrize("name", RECIPES)
def test_training_resumes_exactly_and_exports(data, tmp_path, name):
    torch = pytest.importorskip("torch")
    from training.export import export_all
    from training.loop import train

    def interrupt(network, batch):
        if (tmp_path / "resumed.pt").exists():
            raise KeyboardInterrupt
        return recipe.loss(network, batch)

    recipe = replace(import_module(RECIPES[name]).STAGES[-1], rounds=2, jobs=1, steps=2, batch=1)
    whole = train(recipe, data, tmp_path / "whole.pt", seed=1, workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(replace(recipe, loss=interrupt), data, tmp_path / "resumed.pt", seed=1, workers=1)
    resumed = train(recipe, data, tmp_path / "resumed.pt", seed=1, workers=2)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    export_all(resumed, recipe.inputs, tmp_path)  # which checks itself against the network
    assert b'File "' not in (tmp_path / f"{name}.onnx").read_bytes()
