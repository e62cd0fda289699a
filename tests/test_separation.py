"""What `separated` cancels and keeps, in rooms where each talker's own sound is known."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
import soxr

from talkspurt import Activity
from talkspurt.recording.labelled import attach
from talkspurt.recording.placed import in_step
from talkspurt.recording.recorders import open_sources
from talkspurt.speakers.separation import separated
from talkspurt.speech.mixtures import span_mask
from tests import material
from tests.material import RATE, save
from training import sounds
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room
from training.rooms.setup import Setup

SECONDS = 28
TURNS = (
    [(0.5, 6), (13, 17), (22.5, 24.5)],
    [(7, 12), (14.5, 21.5), (25.2, 27.5)],
)
OVERLAP, FIRST_ALONE, SECOND_ALONE = (14.5, 17), (0.5, 6), (7.2, 12)


def spoken(name, turns):
    samples, labels = material.voice(name)
    speech = sounds.normalised(np.concatenate([samples[int(a * RATE) : int(b * RATE)] for a, b, _ in labels.segments]))
    dry, mask = np.zeros(SECONDS * RATE, np.float32), span_mask((np.array(turns) * RATE).astype(int), SECONDS * RATE)
    dry[mask] = speech[: mask.sum()]
    return dry


@cache
def room(layout="lapels", microphones=2, movement=0.0):
    """The (talkers, tracks, samples) sound of each talker, and the room tone."""
    rng, setup = np.random.default_rng(3), Setup(layout, 2, microphones, movement=movement)
    geometry = draw_layout(layout, 2, microphones, setup.t60, 0, rng)
    images = [
        in_room(setup, geometry, [spoken(name, turns)], None, rng, lambda p, _, r, k=k: acoustics.responses(p, k, r))
        for k, (name, turns) in enumerate(zip(material.VOICES, TURNS, strict=False))
    ]
    images = 0.03 * np.stack(images) / np.std(images)
    return images, 3e-4 * np.stack([sounds.coloured_noise(SECONDS * RATE, rng) for _ in range(microphones)])


def mixed(images, tone):
    return images.sum(axis=0) + tone


def run(inputs, turns=TURNS, homes=(0, 1), rate=RATE, threads=1):
    """Each voice as (channels, samples)."""
    labels = Activity([(*span, str(who)) for who, own in enumerate(turns) for span in own]).result
    with open_sources(inputs if isinstance(inputs, list) else [inputs], rate, False) as sources:
        labelled = attach(labels, sources, multitrack=True, align=False)
        voices = [(str(who), labelled.tracks[home]) for who, home in enumerate(homes)]
        made = [np.concatenate(each, axis=1) for each in zip(*separated(labelled, voices, threads), strict=True)]
        read = [np.concatenate(each, axis=1) for each in zip(*in_step(labelled.tracks, ""), strict=True)]
    assert [each.shape for each in made] == [read[home].shape for home in homes]
    assert all(np.isfinite(each).all() for each in made)
    return made


def level(samples, span=(0, SECONDS), rate=RATE):
    return 10 * np.log10(
        np.mean(np.square(samples[..., int(span[0] * rate) : int(span[1] * rate)], dtype=float)) + 1e-40
    )


def sdr(wanted, found, span=(0, SECONDS), rate=RATE):
    return level(wanted, span, rate) - level(wanted - found, span, rate)


def gains(made, tracks, wanted, span=(0, SECONDS)):
    return np.array([sdr(w, m, span) - sdr(w, t, span) for m, t, w in zip(made, tracks, wanted, strict=False)])


def own_sound(images, tone, homes=(0, 1)):
    return [images[who, home] + tone[home] for who, home in enumerate(homes)]


@pytest.mark.parametrize(
    ("layout", "microphones", "movement", "least_db"),
    [("lapels", 2, 0, 20), ("lapels", 2, 0.08, 6), ("table", 3, 0, 18)],
)
def test_bleed_is_cancelled_in_overlap_and_gone_elsewhere(layout, microphones, movement, least_db):
    images, tone = room(layout, microphones, movement)
    homes = images.std(axis=2).argmax(axis=1) if layout == "table" else (0, 1)
    tracks, wanted = mixed(images, tone), own_sound(images, tone, homes)
    made = run(tracks, homes=homes)
    assert gains(made, tracks[list(homes)], wanted, OVERLAP).min() > least_db
    assert np.array_equal(made[0][0, : 6 * RATE], tracks[homes[0], : 6 * RATE])
    assert level(made[0], SECOND_ALONE) < level(tracks[homes[0]], SECOND_ALONE) - 25


def test_room_tone_stays_level_with_its_hum():
    images, tone = room(movement=0.08)
    tone = tone + 0.002 * np.sin(2 * np.pi * 50 * np.arange(SECONDS * RATE) / RATE) + 0.01
    made = run(mixed(images, tone))[1][0]
    spans = [(start, start + 0.5) for start in np.arange(0, 6, 0.5)]
    assert [level(np.diff(made), span) - level(np.diff(tone[1]), span) for span in spans] == pytest.approx(
        [0] * 12, abs=2
    )
    assert sdr(tone[1], made, FIRST_ALONE) > 15


def test_an_unlabelled_sound_stays_with_its_talker_and_leaves_the_other():
    images, tone = room()
    tracks, wanted = mixed(images, tone), own_sound(images, tone)
    made = run(tracks, [TURNS[0][::2], TURNS[1][:2]])
    assert gains(made, tracks, wanted, OVERLAP).min() > 12
    assert sdr(wanted[1], made[1], TURNS[1][2]) > 40
    assert level(made[0], TURNS[1][2]) < level(tracks[0], TURNS[1][2]) - 20


def test_a_knock_on_one_microphone_is_not_taken_from_the_other():
    images, tone = room()
    tone = tone.copy()
    tone[0, 9 * RATE : 9 * RATE + 4000] += 0.1 * sounds.coloured_noise(4000, np.random.default_rng(0))
    made, wanted = run(mixed(images, tone)), own_sound(images, tone)
    assert sdr(wanted[0], made[0], (8.8, 9.5)) > 25
    assert sdr(wanted[1], made[1], (8.8, 9.5)) > 45


@pytest.mark.parametrize(
    "turns",
    [
        TURNS[::-1],
        [[(at, at + 2) for at in range(first, SECONDS, 4)] for first in (0, 2)],
        [[(0, SECONDS)], [(0, SECONDS)]],
        [[(0, SECONDS)], [(15, 16)]],
        [[(0.5, 6), (7, 9), (13, 17)], [(9, 12), (14.5, 21.5), (22.5, 27.5)]],
        [[(start + 1.5, end + 1.5) for start, end in own] for own in TURNS],
    ],
    ids=["swapped", "unrelated", "both always", "one always", "some wrong", "late"],
)
def test_wrong_labels_do_no_harm(turns):
    images, tone = room(movement=0.08)
    tracks = mixed(images, tone)
    assert gains(run(tracks, turns), tracks, own_sound(images, tone)).min() > -0.01


def test_a_talker_who_never_speaks_alone_loses_the_other_all_the_same():
    images, tone = room()
    images = images.copy()
    images[0, :, : int(14.8 * RATE)] = images[0, :, 18 * RATE :] = 0
    tracks = mixed(images, tone)
    first, second = gains(run(tracks, [[(14.8, 17)], TURNS[1]]), tracks, own_sound(images, tone), OVERLAP)
    assert (first > 6, second >= 0) == (True, True)


@pytest.mark.parametrize("tone_share", [0, 1])
def test_tracks_without_bleed_stay_exactly_as_they_are(tone_share):
    images, tone = room()
    tracks = np.stack(own_sound(images, tone * tone_share))
    assert np.array_equal(np.concatenate(run(tracks)), tracks)


def test_a_recorder_that_has_stopped_stays_silent():
    images, tone = room("lapels", 3)
    tracks, wanted = mixed(images, tone), own_sound(images, tone)
    made = run([tracks[0], tracks[1, : 22 * RATE], tracks[2, : 13 * RATE]])
    assert level(made[1], (22.5, 24.5)) < level(tone[1]) - 20
    assert gains(made, tracks, wanted, OVERLAP).min() > 12


def test_tracks_that_are_nobodys_do_no_harm():
    images, tone = room()
    tracks, rng = mixed(images, tone), np.random.default_rng(0)
    music = 0.05 * sounds.coloured_noise(SECONDS * RATE, rng) * sounds.wander(SECONDS * RATE, 2, rng)
    others = [tracks[0], tracks.sum(axis=0), 0 * music, music, tracks.mean(axis=0) + 0.2 * music]
    made = run(np.vstack([tracks, *others]))
    assert gains(made, tracks, own_sound(images, tone), OVERLAP).min() > 15


@pytest.mark.parametrize(("tracks", "least_db"), [(3, 15), (1, 0)])
def test_two_talkers_at_one_microphone(tracks, least_db):
    images, tone = room("table", 3)
    heard, wanted = mixed(images, tone), own_sound(images, tone, (0, 0))
    heard[tracks:] = 0
    made = run(heard, homes=(0, 0))
    assert gains(made, heard[[0, 0]], wanted, OVERLAP).min() >= least_db
    assert level(made[0], SECOND_ALONE) < level(heard[0], SECOND_ALONE) - 20
    assert sdr(wanted[1], made[1], SECOND_ALONE) > 30


def test_any_rates_and_a_stereo_microphone_at_full_bandwidth(here):
    images, tone = room("lapels", 3)
    high, rng = 192_000, np.random.default_rng(0)
    first, tracks = soxr.resample(images[:, 0].T, RATE, high).T, mixed(images, tone)
    first += 0.3 * first * np.sin(2 * np.pi * 50_000 * np.arange(first.shape[1]) / high)  # as a bat would speak
    hiss = soxr.resample(tone[0], RATE, high) + 1e-4 * rng.standard_normal(first.shape[1])
    stereo, wanted = (soxr.resample(each.T, RATE, 44_100).T for each in (tracks[1:], images[1, 1:] + tone[1:]))
    made = run([save("a.wav", first.sum(axis=0) + hiss, high), save("b.wav", stereo, 44_100)], rate=None)
    assert sdr(first[0] + hiss, made[0], FIRST_ALONE, high) > 55
    assert level(made[0], SECOND_ALONE, high) == pytest.approx(level(hiss, SECOND_ALONE, high), abs=2)
    for before, own, after in zip(stereo, wanted, made[1], strict=True):
        assert sdr(own, after, OVERLAP, 44_100) > sdr(own, before, OVERLAP, 44_100) + 15


@pytest.mark.parametrize("length", [3, 700, RATE])
@pytest.mark.parametrize("rate", [8000, 44_100])
def test_very_short_input_and_silence_stay_as_they_are(length, rate):
    for tracks in np.zeros((2, length)), np.random.default_rng(0).normal(0, 0.1, (2, length)):
        assert np.array_equal(np.concatenate(run(tracks, [[(0, 0.3)], [(0.2, 0.4)]], rate=rate)), tracks)


def test_gains_of_tracks_and_threads_change_nothing():
    tracks, scales = mixed(*room()), np.array([[2.0**-24], [2.0**30]], np.float32)
    tracks, turns = np.tile(tracks, 3), [[(a + at, b + at) for at in (0, 28, 56) for a, b in own] for own in TURNS]
    plain, scaled = np.concatenate(run(tracks, turns)), np.concatenate(run(tracks * scales, turns, threads=2))
    assert sdr(plain, scaled / scales, (0, 84)) > 60


def test_a_talker_who_is_alone_only_much_later_is_cancelled_from_the_start():
    images, tone = room()
    order = np.r_[13 * RATE : 17 * RATE, np.tile(np.r_[: int(6.8 * RATE)], 7), 7 * RATE : 12 * RATE]
    images, tone = images[..., order], tone[:, order]
    turns = [[(0, 4), *((4.5 + 6.8 * k, 10 + 6.8 * k) for k in range(7))], [(1.5, 4), (51.6, 56.6)]]
    tracks = mixed(images, tone)
    assert gains(run(tracks, turns), tracks, own_sound(images, tone), (1.5, 3.7)).min() > 12


def test_memory_does_not_grow_with_length(here):
    def peak(repeats):
        labels = Activity([(at, at + 1, str(at // 20 % 2)) for at in range(0, SECONDS * repeats, 20)]).result
        with open_sources([save(f"{repeats}.wav", np.tile(mixed(*room()), repeats))], None, False) as sources:
            labelled = attach(labels, sources, multitrack=True)
            tracemalloc.start()
            for _ in separated(labelled, list(zip("01", labelled.tracks, strict=True)), 1):
                pass
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            return most

    assert peak(6) < 1.1 * peak(3)
