"""`split`: clips, joined audio and their manifests."""

import json

import numpy as np
import pytest
import soundfile

import talkspurt
from tests import material
from tests.edits import labels, noise_file, read
from tests.material import RATE


def test_split_writes_clips_and_a_manifest(command, tmp_path):
    voice = material.AUDIO / "lj.opus"
    assert command("split", voice, "-o", "clips", "--max-speech", 2).returncode == 0
    entries = [json.loads(line) for line in (tmp_path / "clips" / "lj.manifest.jsonl").read_text().splitlines()]
    assert len(entries) == len(list(tmp_path.glob("clips/*.wav"))) > len(material.voice("lj")[1].segments)
    for entry in entries:
        assert soundfile.info(tmp_path / "clips" / entry["audio_filepath"]).duration == pytest.approx(
            entry["duration"], abs=1e-5
        )
        assert 0 < entry["duration"] == pytest.approx(entry["source_end"] - entry["source_start"], abs=1e-5)
        assert entry["duration"] <= 2
    covered = labels(*((entry["source_start"], entry["source_end"]) for entry in entries))
    assert talkspurt.score(material.voice("lj")[1], covered).miss_rate < 0.005


def test_long_labels_are_cut_in_a_pause(tmp_path):
    samples, truth = material.voice("lj")
    clips = talkspurt.split(samples, tmp_path, sample_rate=RATE, labels=labels((0, 19)), max_speech=8)
    assert [clip.start for clip in clips[1:]] == pytest.approx([clip.end for clip in clips[:-1]], abs=1e-4)
    assert len(clips) > 2
    assert not any(start < clip.start < end for clip in clips for start, end, _ in truth.segments)


def test_a_label_may_run_past_the_end(tmp_path):
    noise_file(tmp_path / "a.wav")
    (clip,) = talkspurt.split(tmp_path / "a.wav", tmp_path, labels=labels((1, 1e10)))
    assert (clip.start, clip.end) == (0.8, 6)


def test_corrected_labels_stay_separate_clips_with_safe_names(tmp_path):
    noise_file(tmp_path / "a.wav")
    labels((0.1, 1, "../x"), (1.1, 2, "../x"), (1.5, 9, '=<"&>')).write(tmp_path / "a.txt")
    clips = talkspurt.split(tmp_path / "a.wav", tmp_path / "out", labels=tmp_path / "a.txt")
    assert [(clip.start, clip.end) for clip in clips] == [(0, 1.05), (1.05, 2.2), (1.3, 6)]
    assert [clip.file.name for clip in clips] == ["a-0001-_._x.wav", "a-0002-_._x.wav", "a-0003-___&_.wav"]
    assert clips[2].speaker == '=<"&>'


def test_joined_audio_maps_back_to_the_source(tmp_path):
    source = noise_file(tmp_path / "a.wav", channels=2, rate=44100)
    clips = talkspurt.split(tmp_path / "a.wav", tmp_path / "short.flac", labels=labels((1, 2), (2.1, 3), (5, 7)))
    joined = read(tmp_path / "short.flac")
    assert [(clip.offset, clip.start, clip.end) for clip in clips] == [(0, 0.8, 3.2), (2.4, 4.8, 6)]
    np.testing.assert_array_equal(joined, np.r_[source[35280:141120], source[211680:]])
    assert len((tmp_path / "short.manifest.jsonl").read_text().splitlines()) == 2


def test_a_silent_recording_gives_an_empty_manifest(tmp_path):
    assert talkspurt.split(np.zeros(RATE), tmp_path, sample_rate=RATE, join=True) == []
    assert [(path.name, path.stat().st_size) for path in tmp_path.glob("[!.]*")] == [("audio-speech.manifest.jsonl", 0)]
