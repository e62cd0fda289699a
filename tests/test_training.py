"""The simulator, and training from end to end on a tiny data folder. The latter needs torch."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from scipy.signal import fftconvolve

from talkspurt.audio.spectra import HOP, bands_of, stream_spectra
from tests.material import RATE
from training import processing
from training.__main__ import RECIPES
from training.corpus import load_corpus
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import simulate
from training.rooms.setup import random_setup
from training.speech import vocoder
from training.speech.mixtures import Mixer
from training.speech.sources import sources_of
from training.speech.targets import FOREGROUND, SPEECH, VOICE, Costs, targets_and_costs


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


def test_the_vocoder_changes_pitch_and_pace(speech):
    calm, rng = vocoder.analysed(speech[int(1.6 * RATE) : 5 * RATE]), np.random.default_rng(0)
    whisper, shout, song = (
        vocoder.analysed(style(calm, rng)) for style in (vocoder.whispered, vocoder.shouted, vocoder.sung)
    )
    assert np.mean(whisper.voicing > 0.6) < np.mean(calm.voicing > 0.6) / 3
    assert np.median(shout.pitch) > 1.25 * np.median(calm.pitch)
    assert len(song.pitch) > 1.3 * len(calm.pitch)


@pytest.mark.parametrize(
    ("scene", "outputs"),
    [
        ("no_speech", []),
        ("on_hold", []),
        ("cafe", []),
        ("imitation", []),
        ("song", [VOICE]),
        ("plain", [SPEECH, VOICE, FOREGROUND]),
        ("whisper", [SPEECH, VOICE, FOREGROUND]),
    ],
)
def test_each_scene_counts_for_the_right_outputs(data, scene, outputs):
    mixer = Mixer(sources_of(load_corpus(data, "train")), 512 * HOP, np.random.default_rng(0))
    targets, costs = targets_and_costs(getattr(mixer, scene)(), Costs((4,) * 4, (2,) * 4, 4, 6))
    assert [row for row in (SPEECH, VOICE, FOREGROUND) if targets[row].max() > 0.5] == outputs
    assert targets.shape == costs.shape == (4, 512)


def test_the_live_network_gives_the_same_step_by_step_and_its_features_are_the_plain_ones(speech):
    torch = pytest.importorskip("torch")
    from training.speech.live import LiveNetwork, features, log_bands

    audio = np.r_[np.zeros(RATE), speech[: 4 * RATE], np.zeros(RATE), speech[: 2 * RATE] / 30].astype("f4")
    magnitudes = torch.from_numpy(np.abs(np.concatenate(list(stream_spectra([audio]))))[None])
    logs, network = log_bands(torch.from_numpy(bands_of(audio)[None])), LiveNetwork().requires_grad_(False)
    state = fresh = [torch.full((1, 1, 64), 100.0), torch.full((1, 1, 1), 1e-12), *torch.zeros(2, 1, 1, 128)]
    heard, means = 0, np.full(64, 100.0)
    for step, own, expected in zip(
        magnitudes.split(4, 1), logs.split(4, 1), network.over_time(logs, *fresh)[0][0], strict=True
    ):
        if own.min() > -70:
            heard = min(heard + 1, 32)
            means += (own[0].numpy().mean(axis=0) - means) / heard
        plain = np.vstack([own[0].numpy() - means, means - means.mean()]).clip(-12)
        np.testing.assert_allclose(features(own, *state[:2])[0][0], plain, atol=1e-3)
        scores, _, *state = network(step, *state)
        np.testing.assert_allclose(scores[0, 0], expected, atol=1e-3)


def test_a_distant_voice_is_speech_only_if_it_clears_the_noise(data):
    mixer = Mixer(sources_of(load_corpus(data, "train")), 512 * HOP, np.random.default_rng(0))
    mixtures = sorted((mixer.overheard() for _ in range(12)), key=lambda each: each.snr_db)
    assert (mixtures[0].followed, mixtures[-1].followed) == (0, 1)
    assert all(each.in_front < 0.2 for each in mixtures if each.near)


@pytest.mark.parametrize(("stage", "learners"), [(0, {"speech"}), (4, {"speech", "live"}), (-1, {"live"})])
def test_a_stage_teaches_its_own_networks_and_no_other(data, stage, learners):
    torch = pytest.importorskip("torch")
    from training.gradients import Gradients
    from training.speech.recipe import STAGES

    torch.manual_seed(0)
    recipe, made = STAGES[stage], STAGES[stage].examples(load_corpus(data, "train"), np.random.default_rng(0))
    batch = {name: torch.from_numpy(np.stack([each[name] for each in made[:2]])).float() for name in made[0]}
    network = recipe.network()
    batch = recipe.teacher(network, batch) if recipe.teacher else batch
    optimiser, gradients = recipe.optimiser(network, 0), Gradients(recipe.loss, network.eval())
    untrained, first = {name: each.clone() for name, each in network.state_dict().items()}, gradients(batch)
    for _ in range(4):
        optimiser.step()
        last = gradients(batch)
    assert last < first
    assert {
        name.split(".")[0] for name, each in network.state_dict().items() if not each.equal(untrained[name])
    } == learners


def test_muon_makes_matrices_nearly_orthogonal():
    torch = pytest.importorskip("torch")
    from training.muon import orthogonal

    matrices = torch.randn(3, 90, 20, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, 20)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonal(matrices) - left @ right, 2).max() < 0.4


def briefly(name, rounds):
    return replace(import_module(RECIPES[name]).STAGES[-1], rounds=rounds, jobs=1, steps=2, batch=1)


def test_training_resumes_exactly(data, tmp_path):
    torch = pytest.importorskip("torch")
    from training.loop import train

    def interrupt(network, batch):
        if (tmp_path / "resumed.pt").exists():
            raise KeyboardInterrupt
        return recipe.loss(network, batch)

    recipe = briefly("speech", 2)
    whole = train(recipe, data, tmp_path / "whole.pt", seed=1, workers=1)
    with pytest.raises(KeyboardInterrupt):
        train(replace(recipe, loss=interrupt), data, tmp_path / "resumed.pt", seed=1, workers=1)
    resumed = train(recipe, data, tmp_path / "resumed.pt", seed=1, workers=2)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("name", RECIPES)
def test_each_recipe_trains_and_exports(data, tmp_path, name):
    pytest.importorskip("torch")
    from training.export import export_all
    from training.loop import train

    recipe = briefly(name, 1)
    network = train(recipe, data, tmp_path / "checkpoint.pt", seed=1, workers=1)
    export_all(network, recipe.inputs, tmp_path)  # which checks itself against the network
    assert b'File "' not in (tmp_path / f"{name}.onnx").read_bytes()
