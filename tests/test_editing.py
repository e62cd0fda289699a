"""split, gate and redact."""

import io
import json
import os
import resource
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Activity, Alignment, Segment, TalkspurtError
from talkspurt.audio.encode import Form, encoder
from talkspurt.editing.gains import GainCurve
from talkspurt.recording.reader import AlignedReader
from talkspurt.speech.mixtures import span_mask
from tests import interruptions, material
from tests.material import RATE


def labels(*segments):
    made = [Segment(*segment, "speech") if len(segment) == 2 else Segment(*segment) for segment in segments]
    return Activity(made, tuple(dict.fromkeys(each.speaker for each in made)), max([1, *(each.end for each in made)]))


def noise_file(path, subtype="PCM_16", channels=1, rate=RATE, seconds=6):
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (int(seconds * rate), channels)), rate, subtype)
    return soundfile.read(path, always_2d=True)[0]


def read(path):
    return soundfile.read(path, always_2d=True)[0]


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


@pytest.fixture(scope="module")
def podcast(tmp_path_factory):
    """Two lapel microphones; the second recorder starts half a second late, at another rate, in stereo."""
    folder, (tracks, truth) = tmp_path_factory.mktemp("podcast"), material.room("lapels", 2, 2)
    soundfile.write(folder / "ana.wav", tracks[0], RATE, "PCM_24")
    late = soxr.resample(tracks[1, RATE // 2 : -RATE], RATE, 44100)
    soundfile.write(folder / "ben b.flac", np.stack([late, late], axis=1), 44100)
    return [folder / "ana.wav", folder / "ben b.flac"], tracks, truth


def test_gate_removes_bleed_and_keeps_speech(podcast, tmp_path):
    files, tracks, truth = podcast
    written = talkspurt.gate(files, tmp_path, mix=True)
    assert [file.name for file in written] == ["ana.wav", "ben b.flac", "mix.wav"]
    about = list(map(soundfile.info, written))
    assert [(each.samplerate, each.channels, each.subtype) for each in about[:2]] == [
        (RATE, 1, "PCM_24"),
        (44100, 2, "PCM_16"),
    ]
    assert [each.duration for each in about] == [45] * 3
    gated = [soxr.resample(read(file)[:, 0], each.samplerate, RATE) for file, each in zip(written, about, strict=True)]
    for before, after, spans in zip(tracks, gated, truth.spans().values(), strict=False):
        own, near = (
            span_mask(((spans + np.array([-more, more])) * RATE).astype(int), len(before)) for more in (0, 0.1)
        )
        assert np.sum(after[own] ** 2) > 0.995 * np.sum(before[own] ** 2)
        assert np.sum(after[~near] ** 2) < 0.01 * np.sum(before[~near] ** 2)
    assert np.std(gated[2] - gated[0] - gated[1]) < 0.02 * np.std(gated[2])


def test_gate_takes_a_result_or_corrected_labels(podcast, command, tmp_path):
    files, _, _ = podcast
    result = talkspurt.detect_speakers(files)
    result.write(tmp_path / "turns.json")
    result.write(tmp_path / "turns.rttm")
    talkspurt.gate(result, tmp_path / "a")
    assert command("gate", "turns.json", "-o", "b").returncode == 0
    assert command("gate", *files, "--labels", "turns.rttm", "-o", "c").returncode == 0
    for other in "bc":
        np.testing.assert_array_equal(read(tmp_path / other / "ben b.flac"), read(tmp_path / "a" / "ben b.flac"))
    with pytest.raises(TalkspurtError, match="speakers eve are not among the tracks ana, ben b"):
        talkspurt.gate(files, tmp_path / "d", labels=labels((1, 2, "eve")))
    clips = talkspurt.split(result, tmp_path / "e")
    assert {(clip.speaker, soundfile.info(clip.file).samplerate) for clip in clips} == {("ana", RATE), ("ben b", 44100)}


def test_a_result_is_moved_to_the_clock_of_the_file_that_is_edited(podcast, tmp_path):
    files, _, _ = podcast
    result = talkspurt.detect_speakers(files)
    removed = talkspurt.redact(files[1], tmp_path / "b.wav", labels=result, pad=0)
    np.testing.assert_allclose(removed.anyone()[1:-1], result.anyone()[1:-1] - 0.5, atol=0.02)


@pytest.mark.parametrize("depth", [12, np.inf])
def test_gate_has_its_depth_and_no_clicks(tmp_path, depth):
    soundfile.write(tmp_path / "desk.wav", np.full((4 * RATE, 2), 0.5), RATE, "FLOAT")
    marks = labels((1, 2, "Ana"), (2.1, 3, "Ben"))
    files = talkspurt.gate(tmp_path / "desk.wav", tmp_path, labels=marks, names=["Ana", "Ben"], depth=depth)
    assert [file.name for file in files] == ["desk-ch1.wav", "desk-ch2.wav"]
    gain = 2 * read(files[0])[:, 0]
    assert gain[[0, int(0.81 * RATE), int(2.09 * RATE), int(2.13 * RATE)]] == pytest.approx(
        [floor := 10 ** (-depth / 20), 1, 1, floor], abs=1e-6
    )
    assert np.abs(np.diff(gain)).max() < 0.006


@pytest.mark.parametrize("seed", range(12))
def test_a_reader_follows_the_alignment(seed):
    rng = np.random.default_rng(seed)
    drops = ((3.0, rng.uniform(-1, 1)), (6.0, rng.uniform(-1, 1)))
    place = Alignment(rng.uniform(-1, 1), rng.choice([0, -300, 300]), 1, drops)
    wave = np.sin(2 * np.pi * 3 * np.arange(40_000) / 4000)[None]
    reader = AlignedReader(np.array_split(wave, 9, axis=1), 1, 4000, place)
    edges = np.r_[0, np.sort(rng.integers(52_000, size=12)), 52_000]
    got, times = (
        np.hstack([reader.read(*pair) for pair in pairwise(edges)])[0],
        np.arange(52_000) / 4000,
    )
    own = place.track_time(times)
    present = (own >= 0) & (own < 10) & ~np.any([(times >= at) & (times < at + lost) for at, lost in drops], axis=0)
    assert np.mean(np.abs(got - np.sin(2 * np.pi * 3 * own) * present) > 0.01) < 0.002
    assert reader.length / 4000 == pytest.approx(place.end(10), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_gain_curves_in_blocks_are_the_plain_one(seed):
    edges = np.sort(np.random.default_rng(seed).choice(1000, 20, replace=False)).reshape(-1, 2)
    away = np.abs(np.arange(1000)[:, None] - np.flatnonzero(span_mask(edges, 1000))).min(axis=1)
    curve = GainCurve(edges / 1000, 0.03, 1000)
    got = np.concatenate([curve(start, 25) for start in range(0, 1000, 25)])
    np.testing.assert_allclose(got, np.cos(np.pi / 2 * np.minimum(away / 31, 1)) ** 2, atol=1e-6)


def test_redact_removes_speech_in_noise_and_lists_it(command, tmp_path):
    samples, truth = material.voice("cori")
    soundfile.write(tmp_path / "field.wav", material.with_noise(np.pad(samples, (0, 10 * RATE)), 0) / 4, RATE)
    run = command("redact", "field.wav", "-o", "safe.wav", "--removed", "gone.csv")
    assert "no promise of anonymity" in run.stderr
    before, after = read(tmp_path / "field.wav"), read(tmp_path / "safe.wav")
    assert not after[span_mask((truth.anyone() * RATE).astype(int), len(after))].any()
    np.testing.assert_array_equal(after[-8 * RATE :], before[-8 * RATE :])
    assert talkspurt.score(truth, talkspurt.read(tmp_path / "gone.csv")).miss_rate == 0


def test_redact_silences_every_stream_and_channel(speech, tmp_path):
    source = material.encode(tmp_path / "a.mkv", 0.01 + 0 * speech, np.stack([speech, speech]), codec="flac")
    removed = talkspurt.redact(talkspurt.detect(source, stream=2, channel=1), tmp_path / "b.wav")
    after = read(tmp_path / "b.wav")
    assert after.shape == (len(speech), 3)
    assert not after[span_mask((removed.anyone() * RATE).astype(int) + np.array([1, 0]), len(after))].any()


def test_redact_removes_no_less_for_being_given_a_result(here, speech):
    material.save("a.wav", np.pad(speech, (0, 5 * RATE)))
    found = talkspurt.detect("a.wav", threshold=1, min_speech=1.5)
    found.segments.append(Segment(15, 16, "speech"))
    found.write("a.json")
    alone = talkspurt.redact("a.wav", "b.wav", threshold=0.05).anyone()
    np.testing.assert_allclose(talkspurt.redact("a.json", "b.wav", threshold=0.05).anyone(), [*alone, (14.7, 16.3)])
    np.testing.assert_allclose(
        talkspurt.redact("a.wav", "b.wav", labels="a.json").anyone(), found.anyone(0.3), atol=1e-3
    )


def test_redact_can_spare_bat_calls_and_metadata(here, speech):
    rate, voice = 192_000, soxr.resample(speech[: 6 * RATE], RATE, 192_000)
    calls = 0.05 * np.sin(2 * np.pi * 40_000 * np.arange(len(voice)) / rate) * np.hanning(len(voice))
    with soundfile.SoundFile("a.wav", "w", rate, 1, "FLOAT") as file:
        file.comment = "Pipistrellus"
        file.write(np.pad(voice + calls, (0, rate)))
    marks = labels((1, 5))
    talkspurt.redact("a.wav", "b.wav", labels=marks, keep_above=12000, keep_metadata=True, pad=0)
    after = read("b.wav")[:, 0]
    np.testing.assert_allclose(after[rate : 5 * rate], calls[rate : 5 * rate], atol=3e-6)
    np.testing.assert_array_equal(after[int(5.1 * rate) :], read("a.wav")[int(5.1 * rate) :, 0])
    talkspurt.redact("a.wav", "c.wav", labels=marks)
    assert [soundfile.SoundFile(name).comment for name in ("b.wav", "c.wav")] == ["Pipistrellus", ""]
    with pytest.raises(TalkspurtError, match="words survive"):
        talkspurt.redact("a.wav", "b.wav", keep_above=12)


@pytest.mark.parametrize("job", ["split -o clips", "redact -o b.wav", "report -o b.html", "detect --plot a.png"])
def test_jobs_read_standard_input_and_salvage(command, speech, tmp_path, job):
    content = material.save(tmp_path / "a.wav", speech).read_bytes()
    (tmp_path / "a.wav").write_bytes(content[: len(content) // 2])
    with (tmp_path / "a.wav").open("rb") as file:
        run = command(*job.split(), "-", "--salvage", stdin=file)
    assert (run.returncode, run.stderr.count("the sound is missing from 6.00")) == (0, 1)


def test_ctrl_c_is_not_lost_in_an_encoder():
    class Interrupting(io.BytesIO):
        def write(self, data):
            signal.raise_signal(signal.SIGINT)
            return super().write(data)

    with pytest.raises(KeyboardInterrupt), encoder(Interrupting(), Path("a.wav"), Form(RATE, 1, "s16")) as write:
        write(np.zeros((1, 10 * RATE)))


def test_inputs_are_never_overwritten(podcast, tmp_path):
    files, _, _ = podcast
    (tmp_path / "link.wav").symlink_to(files[0])
    os.link(files[0], tmp_path / "hard.wav")
    before = files[0].read_bytes()
    for name in ("link.wav", "hard.wav"):
        for edit in (talkspurt.redact, talkspurt.split):
            with pytest.raises(TalkspurtError, match="is an input"):
                edit(files[0], tmp_path / name)
    with pytest.raises(TalkspurtError, match="is an input"):
        talkspurt.gate(files, files[0].parent)
    assert files[0].read_bytes() == before


def test_labels_of_another_recording_are_refused(tmp_path):
    noise_file(tmp_path / "a.wav")
    for edit, name in ((talkspurt.redact, "b.wav"), (talkspurt.split, "b.wav"), (talkspurt.gate, "out")):
        with pytest.raises(TalkspurtError, match=r"ends at 6\.0 s, but a label starts at 60\.0 s"):
            edit(tmp_path / "a.wav", tmp_path / name, labels=labels((1, 2), (60, 61)))
    with pytest.raises(TalkspurtError, match="names no audio files"):
        talkspurt.redact(labels((1, 2)), tmp_path / "b.wav")
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.wav"]


@pytest.mark.parametrize(
    "arguments", [["redact", "-o", "b.flac"], ["split", "-o", "."], ["gate", "-o", "out"], ["report", "-o", "b.html"]]
)
def test_a_full_disk_is_one_line_and_leaves_nothing(command, tmp_path, arguments):
    noise_file(tmp_path / "a.wav", seconds=20)
    labels((0, 9)).write(tmp_path / "a.csv")

    def small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    run = command(
        *arguments,
        "a.wav",
        "--labels",
        "a.csv",
        preexec_fn=small_files_only,
    )
    assert (run.returncode, run.stderr.count("\n"), "cannot be written" in run.stderr) == (1, 1, True)
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["a.csv", "a.wav"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(tmp_path, name, status):
    noise_file(tmp_path / "a.wav")
    labels((0, 1)).write(tmp_path / "a.csv")
    (tmp_path / "b.opus").write_text("old")
    call = [sys.executable, interruptions.__file__, name, "1", "redact", "a.wav", "--labels", "a.csv", "-o", "b.opus"]
    run = subprocess.run(call, cwd=tmp_path, capture_output=True)
    assert (run.stderr.strip(), run.returncode) == (b"", status)
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "b.opus").read_text()) == (["a.csv", "a.wav", "b.opus"], "old")
