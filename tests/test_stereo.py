"""A stereo file among other files: one microphone, or two people."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt.audio.source import Source, open_source
from talkspurt.recording.analysis import read_recording
from tests import material
from tests.material import RATE
from training.rooms import acoustics
from training.rooms.layout import draw_layout
from training.rooms.scene import in_room
from training.rooms.setup import Setup


def track_count(stereo):
    """Of the stereo array, beside a second input."""
    with (
        open_source(np.float32(stereo), RATE) as first,
        open_source(np.zeros(RATE), RATE) as second,
        read_recording([first, second], aligned=False) as recording,
    ):
        return len(recording.tracks) - 1


def hiss(like, decibels=-50):
    return like.std() * 10 ** (decibels / 20) * np.random.default_rng(0).standard_normal(like.shape)


@pytest.fixture(scope="module")
def dry():
    return material.talk(2, 25, seed=0)[0]


@pytest.mark.parametrize(
    ("gap", "pattern", "degrees"),
    [(0, 0.5, 45), (0, 0.6, 60), (0.17, 0.5, 55), (0.14, 0, 0), (0.5, 0, 0)],
    ids=["XY", "wide XY", "ORTF", "phone", "spaced"],
)
def test_a_stereo_microphone_between_two_people(dry, gap, pattern, degrees):
    rng = np.random.default_rng(0)
    layout = draw_layout("lapels", 2, 2, 0.3, 0, rng)
    across = (layout.mouths[1] - layout.mouths[0]) * [1, 1, 0]
    across /= np.linalg.norm(across)
    ahead, sides, angle = np.cross([0, 0, 1], across), np.array([-across, across]), np.radians(degrees)
    layout = replace(
        layout,
        microphones=layout.mouths.mean(axis=0) - 0.5 * ahead + sides * gap / 2,
        aims=ahead * np.cos(angle) + sides * np.sin(angle),
        patterns=np.full(2, pattern),
        worn=0,
    )
    stereo = in_room(Setup("lapels", 2, 2), layout, list(dry), None, rng, acoustics.responses)
    assert track_count(stereo + hiss(stereo)) == 1


@pytest.mark.parametrize("second", ["same", "opposite", "silent", "hiss", "safety", "fails"])
def test_one_signal_on_two_channels(dry, second):
    mono = dry.sum(axis=0) + hiss(dry[0])
    pair = {
        "same": [mono, mono],
        "opposite": [mono, -mono],
        "silent": [mono, 0 * mono],
        "hiss": [hiss(mono, -20), mono],
        "safety": [mono.clip(-1, 1), mono / 2],
        "fails": [mono, mono * (np.arange(len(mono)) < 12 * RATE)],
    }[second]
    assert track_count(pair) == 1


@pytest.mark.parametrize("kind", ["lapels", "close lapels", "no bleed", "crosstalk", "unequal and opposite"])
def test_two_people(dry, kind):
    lapels = material.room()[0][:2]
    pair = {
        "lapels": lapels,
        "close lapels": dry + 0.4 * np.roll(dry[::-1], 40, axis=1),
        "no bleed": dry,
        "crosstalk": dry + 0.1 * dry[::-1],
        "unequal and opposite": lapels * [[1], [-0.05]],
    }[kind]
    assert track_count(pair) == 2


def test_a_pair_and_a_third_are_decoded_once(tmp_path, monkeypatch):
    tracks, labels = material.room()
    soundfile.write(tmp_path / "pair.wav", tracks[:2].T, RATE)
    soundfile.write(tmp_path / "cy.wav", tracks[2, RATE // 4 :], RATE)
    reads, blocks = [], Source.blocks
    monkeypatch.setattr(Source, "blocks", lambda source: reads.append(source.stem) or blocks(source))
    found = talkspurt.detect_speakers([tmp_path / "pair.wav", tmp_path / "cy.wav"])
    assert found.speakers == ("pair-ch1", "pair-ch2", "cy")
    assert [track.channel for track in found.tracks] == [1, 2, None]
    assert talkspurt.score(labels, found).der < 0.05
    assert reads == ["pair", "cy"]
