"""`separate` as a job: its files, its mix and its metadata. test_separation.py tests the signal processing."""

from pathlib import Path

import numpy as np
import pyloudnorm
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.audio.encode import Form, audio_file
from talkspurt.audio.metadata import Metadata, read_metadata
from talkspurt.audio.source import open_source
from tests import material
from tests.material import RATE, listing, samples_of, save


def test_a_file_for_each_talker_at_their_own_rate_and_time_of_day(here, command):
    tracks, truth = material.room("lapels", 2, 2)
    with audio_file(Path("a.wav"), Form(RATE, 1, "s24"), metadata=Metadata(time_reference=3600)) as write:
        write(tracks[:1, 2 * RATE :])
    save("b.flac", np.stack([soxr.resample(tracks[1], RATE, 44100)] * 2), 44100)
    run = command("separate", "a.wav", "b.flac", "--names", "Ana/A,Ben", "-o", "clean", "--loudness", -18)
    assert (run.returncode, "Ben: starts at -" in run.stderr) == (0, True)
    assert listing("clean") == ["Ana_A.wav", "Ben.flac", "mix.wav"]
    about = [soundfile.info(f"clean/{name}") for name in listing("clean")]
    assert [(each.samplerate, each.channels) for each in about] == [(RATE, 1), (44100, 2), (44100, 2)]
    assert [each.duration for each in about] == pytest.approx([45] * 3, abs=0.02)
    with open_source("clean/Ana_A.wav", None) as source:
        assert read_metadata(source).time_reference == pytest.approx(3598, abs=0.02)
    assert pyloudnorm.Meter(44100).integrated_loudness(samples_of("clean/mix.wav").T) == pytest.approx(-18, abs=0.5)
    heard = talkspurt.detect("clean/mix.wav")
    assert talkspurt.score(truth, heard).detection_error < 0.15


def test_talkers_who_share_a_track_and_music_in_the_mix(here):
    tracks, truth = material.room("table", 3, 2, 20)
    music = 0.05 * np.sin(np.arange(20 * 22050) / 10)
    files = [save("a.wav", tracks[0]), save("b.wav", tracks[1]), save("music.wav", music, 22050)]
    labels = Activity((*times, {"ch1": "a", "ch2": "b", "ch3": "a-2"}[who]) for *times, who in truth.segments)
    written = talkspurt.separate(files, "clean", labels=labels, align=False, mix=True)
    assert [file.name for file in written] == ["a.wav", "b.wav", "a-2.wav", "mix.wav"]
    *voices, mix = map(samples_of, written)
    assert np.std(mix - music - soxr.resample(sum(voices), RATE, 22050)) < 1e-3


def test_nothing_to_separate(here, speech):
    with pytest.raises(TalkspurtError, match="single track"):
        talkspurt.separate(save("a.wav", speech), "clean", labels=Activity([(0, 1, "a")]))
    with pytest.raises(TalkspurtError, match="nobody speaks"):
        talkspurt.separate(np.zeros((2, RATE)), "clean", sample_rate=RATE)
    assert listing(here) == ["a.wav"]


def test_folders_and_tiers(here):
    tracks, truth = material.room("lapels", 2, 2)
    save("in/x.wav", tracks[:, : 15 * RATE])
    Path("labels").mkdir()
    Activity([*(each for each in truth.segments if each.end < 15), (0, 15, "host")]).write("labels/x.TextGrid")
    outcome = talkspurt.separate_files("in", "clean", multitrack=True, labels="labels", tiers=["ch1", "ch2"])
    assert (outcome.failed, listing("clean")) == ({}, ["x/ch1.wav", "x/ch2.wav"])
