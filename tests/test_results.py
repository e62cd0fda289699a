"""A result away from where it was made: its rules, its audio, and its clocks."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soxr

import talkspurt
from talkspurt import Activity, Alignment, TalkspurtError
from talkspurt.audio.downmix import Downmix
from talkspurt.audio.outline import Outline
from talkspurt.results.alignment import full_clock
from tests import material
from tests.material import RATE, samples_of, save
from training import processing


def times(clips):
    return np.array([(clip.start, clip.end) for clip in clips])


def test_a_padded_result_is_not_padded_again(here, speech):
    save("a.wav", speech)
    found = talkspurt.detect("a.wav", pad=0.2)
    found.write("a.json")
    back = talkspurt.read("a.json")
    assert (back.method, back.rules, back.tracks) == ("network", found.rules, found.tracks)
    np.testing.assert_allclose(times(talkspurt.split("a.json", "clips")), found.anyone(), atol=2e-3)
    np.testing.assert_allclose(talkspurt.redact("a.wav", "b.wav", labels="a.json", pad=0.2).anyone(), back.anyone())
    assert back.clip_timestamps()[0] == back.segments[0].start


def test_gate_does_not_pad_a_padded_result_again(here):
    tracks = material.room("lapels", 1, 2, 15)[0]
    plain, padded = (talkspurt.detect_speakers(tracks, sample_rate=RATE, pad=pad) for pad in (0, 0.2))
    gated = [talkspurt.gate(tracks, "gated", sample_rate=RATE, labels=each)[0].read_bytes() for each in (plain, padded)]
    assert gated[0] == gated[1]


def test_a_stored_fingerprint_still_knows_its_recording(tmp_path):
    stored = Path(__file__).parent / "stored" / "fingerprint-version-2.json"
    assert talkspurt.redact(material.AUDIO / "lj.opus", tmp_path / "a.wav", labels=stored).segments
    with pytest.raises(TalkspurtError, match="is not the recording"):
        talkspurt.redact(material.voice("lj")[0][::-1], tmp_path / "a.wav", sample_rate=RATE, labels=stored)


@pytest.mark.parametrize("moves", [[], [("project", "moved")], [("project/audio/a.wav", "project/results/a.wav")]])
def test_a_result_finds_its_audio_from_anywhere(here, speech, monkeypatch, moves):
    save("project/audio/a.wav", speech)
    monkeypatch.chdir("project")
    talkspurt.detect_files("audio", "results")
    save(here / "elsewhere/audio/b.wav", speech)
    monkeypatch.chdir(here / "elsewhere")
    for source, destination in moves:
        shutil.move(here / source, here / destination)
    (result,) = here.glob("*/results/a.json")
    assert len(talkspurt.split(result, "clips")) == len(talkspurt.read(result).segments) > 1
    next(here.rglob("a.wav")).unlink()
    with pytest.raises(TalkspurtError, match=r"a\.wav: the result's audio is not there"):
        talkspurt.split(result, "more")


def other_recordings(voice):
    yield "another voice", material.voice("john")[0][: len(voice)]
    yield "the same voice", material.voice("lj")[0][-len(voice) :]
    yield "shifted", np.roll(voice, RATE // 3)
    yield "with a cut", np.delete(voice, slice(len(voice) // 2, len(voice) // 2 + RATE // 2))
    yield "its first half", voice[: len(voice) // 2]


def test_another_recording_of_the_same_name_is_refused(here):
    voice = material.voice("lj")[0][: 20 * RATE]
    talkspurt.detect(save("rec.wav", material.with_noise(voice, 20))).write("rec.json")
    for _, other in other_recordings(voice):
        save("rec.wav", material.with_noise(other, 20))
        for audio, labels in (("rec.json", None), ("rec.wav", "rec.json")):
            with pytest.raises(TalkspurtError, match="is not the recording that the result rec was made from"):
                talkspurt.redact(audio, "out.wav", labels=labels)
    assert material.listing(here) == ["rec.json", "rec.wav"]


@pytest.mark.parametrize("method", ["network", "sohn"])
def test_a_converted_or_denoised_copy_is_accepted(here, method):
    clean = material.voice("cori")[0][: 15 * RATE]
    noisy = material.with_noise(clean, 3)
    found = talkspurt.detect(save("rec.wav", noisy / 4), method=method)
    copies = [
        save("clean.flac", clean / 50),
        save("suppressed.wav", processing.suppressor(noisy, np.random.default_rng(0)) / 4),
        save("phone.wav", np.stack([narrow := soxr.resample(noisy / 4, RATE, 8000), -narrow]), 8000),
        material.encode(here / "late.aac", noisy / 4, codec="aac", rate=44100, bit_rate=32000),
    ]
    for copy in copies:
        removed = talkspurt.redact(copy, "out.wav", labels=found, pad=0)
        np.testing.assert_allclose(removed.anyone(), found.anyone(), atol=1e-3)


def test_a_long_file_that_was_just_read_is_recognised_without_reading(here, speech, monkeypatch):
    found = talkspurt.detect(save("rec.wav", np.tile(speech, 6)))
    with monkeypatch.context() as patch:
        patch.setattr("talkspurt.recording.identity.Outline", None)
        assert talkspurt.split(found, "clips")
    save("rec.wav", np.tile(speech[::-1], 6))
    with pytest.raises(TalkspurtError, match="is not the recording"):
        talkspurt.split(found, "more")


def as_version_1(path):
    document = json.loads(path.read_text())
    for track in document["tracks"]:
        del track["path"], track["fingerprint"]
    del document["method"], document["rules"], document["lines"]
    path.write_text(json.dumps(document | {"version": 1}))


def test_without_a_fingerprint_the_length_must_fit(here, speech):
    talkspurt.detect(save("rec.wav", speech)).write("rec.json")
    as_version_1(here / "rec.json")
    assert talkspurt.split("rec.json", "clips")
    save("rec.wav", np.tile(speech, 2))
    with pytest.raises(TalkspurtError, match="is not the recording"):
        talkspurt.split("rec.json", "more")


@pytest.mark.parametrize(("late", "version"), [("ben", 2), ("ana", 2), ("ben", 1)])
def test_a_gated_track_is_not_moved_again(here, late, version):
    tracks, truth = material.room("lapels", 2, 2)
    files = [
        save(f"{name}.wav", track[3 * RATE * (name == late) :])
        for name, track in zip(("ana", "ben"), tracks, strict=True)
    ]
    talkspurt.detect_speakers(files).write("t.json")
    if version == 1:
        as_version_1(here / "t.json")
    talkspurt.gate("t.json", "gated", mix=True)
    spoken = truth.spans()["ch2"]
    for number, (file, start) in enumerate(
        [("gated/ben.wav", 0), ("gated/mix.wav", 0), ("ben.wav", 3 * (late == "ben"))]
    ):
        clips = talkspurt.split(file, f"clips{number}", labels="t.json")
        found = Activity((clip.start + start, clip.end + start, "ben") for clip in clips if clip.speaker == "ben")
        expected = Activity((first, last, "ben") for first, last in spoken.clip(3).tolist())
        assert talkspurt.score(expected, found).miss_rate < 0.01
    again = talkspurt.gate(["gated/ben.wav", "ana.wav"], "again", labels="t.json", depth=0)
    np.testing.assert_allclose(samples_of(again[1]), samples_of("gated/ben.wav"), atol=1e-4)


def test_one_wrong_track_among_several_is_refused(here):
    tracks, _ = material.room("lapels", 2, 2)
    found = talkspurt.detect_speakers([save("ana.wav", tracks[0]), save("ben.wav", tracks[1])])
    save("ben.wav", material.room("lapels", 2, 2, seed=1)[0][1])
    with pytest.raises(TalkspurtError, match=r"ben\.wav: is not the recording"):
        talkspurt.gate(found, "gated")


def test_a_name_that_is_not_utf_8(command, tmp_path, speech):
    name = os.fsdecode(b"caf\xe9.wav")
    save(tmp_path / "a.wav", speech).rename(tmp_path / name)
    for arguments in (["detect", name, "-o", "a.json", "--plot", "a.png"], ["split", "a.json", "-o", "clips"]):
        assert command(*arguments).returncode == 0
    assert talkspurt.read(tmp_path / "a.json").tracks[0].file == name


def test_a_late_start_stays_in_the_samples_for_a_recogniser(speech, tmp_path):
    video = material.encode(tmp_path / "a.mkv", [(3, speech)], codec="flac", video=True)
    samples = talkspurt.load_audio(video)
    assert (samples.dtype, samples.shape) == (np.float32, (len(speech) + 3 * RATE,))
    material.assert_same_segments(talkspurt.detect(samples, sample_rate=RATE), talkspurt.detect(video), within=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_the_full_clock_holds_every_track_and_leads_back(seed):
    rng = np.random.default_rng(seed)
    pause = rng.uniform(0.1, 60)  # of the first track, which both others notice
    places = [Alignment()] + [
        Alignment(
            rng.uniform(-50, 50),
            drift,
            1,
            ((100.0, -pause * (1 + drift * 1e-6)), (200.0 + 50 * k, rng.uniform(0.1, 20))),
        )
        for k, drift in enumerate(rng.uniform(-300, 300, 2))
    ]
    clock, moments = full_clock(places), np.array([60.0, 150, 400])
    full = [place.rebased(clock, 500) for place in places]
    assert min(place.offset for place in full) == 0
    for before, after in zip(places, full, strict=True):
        assert all(lost > 0 for _, lost in after.drops)
        np.testing.assert_allclose(after.track_time(clock.track_time(moments)), before.track_time(moments), atol=1e-4)
        np.testing.assert_allclose(before.clock_time(before.track_time(moments)), moments, atol=1e-6)
        np.testing.assert_allclose(
            after.rebased(full[0], 500).track_time(moments), before.track_time(moments), atol=1e-4
        )


def test_an_outline_in_chunks_is_the_plain_one():
    powers, outline = np.random.default_rng(0).random((2, 9003, 64), np.float32), Outline(2)
    for chunk in np.array_split(powers, 37, axis=1):
        outline.add(chunk)
    plain = powers[:, :9000, 4:44].reshape(2, -1, 4, 10, 4).sum(axis=(2, 4))
    np.testing.assert_allclose(outline.levels(), np.log(plain), atol=2e-3)


def test_opposite_phases_do_not_cancel(speech):
    np.testing.assert_allclose(Downmix()(np.stack([speech, -speech, speech]))[0], speech, atol=1e-6)
    np.testing.assert_allclose(Downmix()(np.stack([speech, speech[::-1]]))[0], (speech + speech[::-1]) / 2, atol=1e-6)
