"""A file whose name talkspurt derives is replaced only if it wrote it, from the same input, and it is unchanged."""

import csv
import json
from pathlib import Path

import pytest

import talkspurt
from talkspurt import Activity, TalkspurtError
from tests import material
from tests.material import RATE, listing, save


def test_a_users_subtitles_stop_the_run_before_any_work(command, speech, tmp_path):
    for name in "ab":
        save(tmp_path / f"day1/{name}.wav", speech)
    (tmp_path / "day1/b.srt").write_text("mine")
    run = command("detect", "day1", "-o", "day1", "--format", "srt")
    assert (run.returncode, run.stderr.count("\n"), "--overwrite" in run.stderr) == (1, 1, True)
    assert (listing(tmp_path / "day1"), (tmp_path / "day1/b.srt").read_text()) == (["a.wav", "b.srt", "b.wav"], "mine")
    assert command("detect", "day1", "-o", "day1", "--format", "srt", "--overwrite").returncode == 0
    assert talkspurt.read(tmp_path / "day1/b.srt").segments


def test_results_of_another_folder_stay(here, speech):
    for day in ("day1", "day2"):
        save(f"{day}/rec.wav", speech)
    talkspurt.detect_files("day1", "out")
    with pytest.raises(TalkspurtError, match="was made from other input"):
        talkspurt.detect_files("day2", "out")


def test_gate_spares_the_masters(here, monkeypatch):
    tracks, _ = material.room("lapels", 2, 2)
    master = save("show/ana.wav", tracks[0]).read_bytes()
    files = [
        material.encode(here / f"show/{name}.m4a", track[: 9 * RATE], codec="aac")
        for name, track in zip(("ana", "ben"), tracks, strict=True)
    ]
    with (
        monkeypatch.context() as patch,
        pytest.raises(TalkspurtError, match=r"ana\.wav: is there already.*--overwrite"),
    ):
        patch.setattr("talkspurt.speakers.detect.read_recording", None)
        talkspurt.gate(files, "show")
    assert Path("show/ana.wav").read_bytes() == master
    for options in ({"overwrite": True, "max_pause": 0.2}, {"depth": 20}):
        talkspurt.gate(files, "show", **options)
    assert listing("show") == ["ana.m4a", "ana.wav", "ben.m4a", "ben.wav"]


@pytest.mark.parametrize("second", ["b/rec.wav", "a/rec.wav"])
def test_clips_of_another_recording_stay(here, speech, second):
    clips = talkspurt.split(save("a/rec.wav", speech), "clips")
    before = [clip.file.read_bytes() for clip in clips]
    with pytest.raises(TalkspurtError, match=r"was made from other input.*--overwrite"):
        talkspurt.split(save(second, speech[::-1]), "clips")
    assert [clip.file.read_bytes() for clip in clips] == before
    talkspurt.split(second, "clips", labels=Activity([(1, 2, "x")]), overwrite=True)
    assert listing("clips") == ["rec-0001-x.wav", "rec.manifest.jsonl"]


def test_a_rerun_leaves_no_stale_clips_and_nothing_else_goes(here, speech):
    save("clips/rec-0099.wav", speech)
    assert len(talkspurt.split(save("rec.wav", speech), "clips", max_speech=1)) > 5
    (clip,) = talkspurt.split("rec.wav", "clips", min_silence=20, suffix="flac")
    assert listing("clips") == ["rec-0001.flac", "rec-0099.wav", "rec.manifest.jsonl"]
    save(clip.file, speech)
    with pytest.raises(TalkspurtError, match=r"rec-0001\.flac: was changed"):
        talkspurt.split("rec.wav", "clips")
    talkspurt.split("rec.wav", "clips", overwrite=True)
    assert clip.file.exists()  # stale by now, but no longer ours


def test_a_users_file_in_a_clips_place_stays(here, speech):
    save("clips/rec-0002.wav", speech)
    with pytest.raises(TalkspurtError, match=r"rec-0002\.wav: is there already"):
        talkspurt.split(save("rec.wav", speech), "clips")
    assert listing("clips") == ["rec-0002.wav"]


def test_a_named_file_is_replaced_with_its_manifest(here, speech):
    Path("short.flac").write_text("mine")
    for name, samples in (("a.wav", speech), ("b.wav", speech[RATE:])):
        talkspurt.split(save(name, samples), "short.flac")
    assert json.loads(Path("short.manifest.jsonl").read_text().splitlines()[0])["source"] == str(here / "b.wav")


def test_a_damaged_record_deletes_nothing_outside_the_folder(here, speech):
    talkspurt.split(save("rec.wav", speech), "clips")
    status = save("mine.wav", speech).stat()
    with next(here.glob("clips/.talkspurt/*")).open("a") as record:
        print(json.dumps(["../mine.wav", status.st_size, status.st_mtime_ns, "x"]), "[1]", sep="\n", file=record)
    talkspurt.split("rec.wav", "clips", overwrite=True)
    assert Path("mine.wav").exists()


@pytest.mark.parametrize(
    ("job", "name"), [("split", "short.mp4"), ("split", "a.json"), ("gate", "a.wav"), ("split_files", "a.flac")]
)
def test_no_folder_is_named_like_a_file(here, speech, job, name):
    with pytest.raises(TalkspurtError, match=r"no audio format|name a folder"):
        getattr(talkspurt, job)(save("rec.wav", speech), name)
    assert not Path(name).exists()


def test_the_suffix_picks_the_format_of_statistics(command, speech, tmp_path):
    save(tmp_path / "a.wav", speech)
    for name in ("t.csv", "t.json", "t.xlsx"):
        run = command("report", "a.wav", "-o", "a.html", "--no-sound", "--statistics", name)
    assert (run.returncode, "use .csv or .json" in run.stderr) == (1, True)
    (row,), (item,) = csv.DictReader((tmp_path / "t.csv").open()), json.loads((tmp_path / "t.json").read_text())
    assert (row["speaker"], float(row["talk_time"])) == (item["name"], item["talk_time"])
