"""What split, gate and redact have in common: samples, formats and inputs."""

import os

import numpy as np
import pytest
import soundfile

import talkspurt
from talkspurt import TalkspurtError
from tests import material
from tests.edits import labels, noise_file, read

FORMS = [
    ("a.wav", "PCM_U8", 1, 8000),
    ("a.wav", "PCM_16", 2, 44100),
    ("a.wav", "PCM_24", 12, 48000),
    ("a.wav", "PCM_32", 1, 22050),
    ("a.wav", "FLOAT", 3, 96000),
    ("a.wav", "DOUBLE", 1, 16000),
    ("a.flac", "PCM_16", 1, 11025),
    ("a.flac", "PCM_24", 6, 48000),
    ("a.aiff", "PCM_24", 2, 44100),
]


@pytest.mark.parametrize(("name", "subtype", "channels", "rate"), FORMS)
def test_samples_come_out_as_they_went_in(tmp_path, name, subtype, channels, rate):
    source, marks = noise_file(tmp_path / name, subtype, channels, rate), labels((1, 2), (4, 5))
    clips = talkspurt.split(tmp_path / name, tmp_path / "clips", labels=marks, pad=0)
    talkspurt.redact(tmp_path / name, redacted := tmp_path / f"b{name[1:]}", labels=marks, pad=0)
    for file in (redacted, *(clip.file for clip in clips)):
        about = soundfile.info(file)
        assert (file.suffix, about.subtype, about.channels, about.samplerate) == (name[1:], subtype, channels, rate)
    np.testing.assert_array_equal(read(clips[1].file), source[4 * rate : 5 * rate])
    after, kept = read(redacted), slice(int(2.02 * rate), int(3.98 * rate))
    assert after.shape == source.shape
    assert not after[rate : 2 * rate].any()
    np.testing.assert_array_equal(after[kept], source[kept])


@pytest.mark.parametrize("suffix", [".mp3", ".m4a", ".opus", ".ogg", ".FLAC", ".aif"])
def test_the_name_picks_the_format(speech, tmp_path, suffix):
    source = material.encode(tmp_path / "in.m4a", np.stack([speech, speech]), codec="aac", rate=44100)
    talkspurt.redact(source, tmp_path / f"out{suffix}", labels=labels())
    material.assert_same_segments(talkspurt.detect(tmp_path / f"out{suffix}"), talkspurt.detect(source), within=0.1)


def test_formats_that_cannot_hold_the_audio(tmp_path):
    noise_file(tmp_path / "a.wav", "FLOAT", 3)
    for name, cause in [("b.flac", "f32 samples"), ("b.mp3", "3 channels"), ("b.txt", "no audio format")]:
        with pytest.raises(TalkspurtError, match=cause):
            talkspurt.redact(tmp_path / "a.wav", tmp_path / name, labels=labels())
    assert os.listdir(tmp_path) == ["a.wav"]


@pytest.mark.parametrize("job", ["split -o clips", "redact -o b.wav", "report -o b.html", "detect --plot a.png"])
def test_jobs_read_standard_input_and_salvage(command, speech, tmp_path, job):
    content = material.save(tmp_path / "a.wav", speech).read_bytes()
    (tmp_path / "a.wav").write_bytes(content[: len(content) // 2])
    with (tmp_path / "a.wav").open("rb") as file:
        run = command(*job.split(), "-", "--salvage", stdin=file)
    assert (run.returncode, run.stderr.count("the sound is missing from 6.00")) == (0, 1)


def test_labels_of_another_recording_are_refused(tmp_path):
    noise_file(tmp_path / "a.wav")
    for edit, name in ((talkspurt.redact, "b.wav"), (talkspurt.split, "b.wav"), (talkspurt.gate, "out")):
        with pytest.raises(TalkspurtError, match=r"ends at 6\.0 s, but a label starts at 60\.0 s"):
            edit(tmp_path / "a.wav", tmp_path / name, labels=labels((1, 2), (60, 61)))
    with pytest.raises(TalkspurtError, match="names no audio files"):
        talkspurt.redact(labels((1, 2)), tmp_path / "b.wav")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.wav"]
