"""Evidence on each talker's track in simulated scenes with outbursts, made from labels that have a detector's flaws."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import RATE
from talkspurt.labels.spans import bridged
from talkspurt.speakers.naming import nearest_tracks
from talkspurt.speakers.own_sounds.evidence import Voices, evidence
from talkspurt.speakers.own_sounds.levels import STEP, STEP_SAMPLES, measure, on_steps
from training.corpus import Corpus
from training.rooms.scene import Scene, simulate
from training.rooms.setup import Setup, random_setup
from training.sounds import log_uniform, pick

STEPS = 192  # in an example
UNITS = 31  # per unit, in the 8-bit evidence
_LAYOUTS = {
    "headsets": 0.16,
    "lapels": 0.3,
    "desks": 0.12,
    "huddle": 0.14,
    "table": 0.08,
    "remote": 0.15,
    "copied": 0.05,
}
_TALKERS = {1: 0.03, 2: 0.5, 3: 0.27, 4: 0.15, 6: 0.05}
_SPEECH = 0.15  # weight of speech in the loss; its labels keep it anyway
_OPENING = 1.5  # weight of a step without a sound of the talker's
_LEAK = 3  # and more for the energy that an open track would let through, in multiples of its mean


def examples(corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    """Stretches of each track of one scene."""
    scene = simulate(_setup(rng), corpus, rng)
    homes = np.array(nearest_tracks(scene.distances**-4, len(scene.spans)))
    known = np.array([len(spans) > 0 for spans in scene.spans])
    if known.sum() > 2 and rng.random() < 0.1:  # somebody has no microphone, and is not found
        known[rng.integers(len(known))] = False
    tracks = np.unique(homes[known])
    if not len(tracks):
        return []
    steps = scene.tracks.shape[1] // STEP_SAMPLES

    def by_track(spans: list[np.ndarray]) -> np.ndarray:
        flags = np.stack([on_steps(own, 0, steps) for own in spans])
        return np.stack([flags[homes == track].any(axis=0) for track in tracks])

    labels = [own * found for own, found in zip(_flawed_labels(scene, rng), known, strict=True)]
    levels = measure(scene.tracks[tracks, : steps * STEP_SAMPLES], by_track(labels))
    planes = np.rint(evidence(levels, Voices.of(*levels.voice_sums())) * UNITS).astype(np.int8)

    speech = by_track(scene.spans)
    sounds = speech | by_track([np.reshape([each[:2] for each in own], (-1, 2)) for own in scene.outbursts])
    powers = scene.tracks[tracks, : steps * STEP_SAMPLES].reshape(len(tracks), steps, -1).var(axis=2)
    unwanted = (powers * ~sounds).sum(axis=1, keepdims=True) / ((~sounds).sum(axis=1, keepdims=True) + 1)
    weights = np.select([speech, sounds], [_SPEECH, 1], _OPENING + _LEAK * np.minimum(powers / (unwanted + 1e-20), 5))
    weights[:, 1:] *= np.where(sounds[:, :-1] & ~sounds[:, 1:], 0, 1)  # the step in which a sound dies away
    return [
        {
            "evidence": planes[track, start : start + STEPS].copy(),
            "sounds": sounds[track, start : start + STEPS].astype(np.int8),
            "weights": weights[track, start : start + STEPS].astype(np.float16),
        }
        for track in range(len(tracks))
        for start in range(0, steps - STEPS + 1, STEPS)
    ]


def _setup(rng: Generator) -> Setup:
    """The usual spread of faults, in the layouts that are worth gating, and as long as a window or less."""
    layout = str(rng.choice(list(_LAYOUTS), p=list(_LAYOUTS.values())))
    while (setup := random_setup(rng)).layout != layout:
        pass
    talkers = int(rng.choice(list(_TALKERS), p=list(_TALKERS.values())))
    return replace(
        setup,
        talkers=talkers,
        microphones=max(talkers, 2),
        seconds=pick([2, 3, 4, 4, 4], rng) * STEPS * STEP + 1 / RATE,
        snr_db=max(setup.snr_db, rng.uniform(12, 30)),  # a soft reply must be audible
        least_speech=1,
        voices="own",
        movement=setup.movement or pick([0, 0.05], rng),
        automatic_gain=setup.automatic_gain or pick([0, 0, 0, 1], rng),
        codec=setup.codec / 3,  # which takes longer than all the rest
        unkind=setup.unkind or rng.random() < 0.5,
        outbursts=log_uniform(5, 20, rng),
        echo=0.35,
    )


def _flawed_labels(scene: Scene, rng: Generator) -> list[np.ndarray]:
    """Speech with vague edges and without some short replies. Some outbursts count, a few for the wrong talker."""
    labels = [spans[(np.diff(spans)[:, 0] > 0.6) | (rng.random(len(spans)) < 0.7)].tolist() for spans in scene.spans]
    for talker, own in enumerate(scene.outbursts):
        for start, end, _ in own:
            if rng.random() < 0.3:
                labels[talker if rng.random() < 0.8 else rng.integers(len(labels))].append([start, end])
    spans = [np.reshape(sorted(own), (-1, 2)) for own in labels]
    pause, pad = pick([(0.15, 0), (0.15, 0), (0.15, 0), (0.6, 0.1)], rng)
    return [bridged(own, pause) + rng.normal([-pad, pad], 0.03, (len(bridged(own, pause)), 2)) for own in spans]
