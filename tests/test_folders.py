"""Every job on folders."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Activity, TalkspurtError
from tests import material
from tests.material import RATE, listing, samples_of, save


@pytest.fixture
def corpus(here, speech):
    save("in/a.flac", speech)
    save("in/deep/b.wav", np.stack([wide := soxr.resample(speech, RATE, 44100), -wide]), 44100)
    Path("in/broken.wav").write_text("?")


@pytest.fixture
def interviews(here):
    """Two conversations, in the second of which Ben starts late."""
    tracks = material.room("lapels", 2, 2)[0][:, : 24 * RATE]
    for folder, late in (("one", 0), ("2024/two.b", RATE)):
        save(f"in/{folder}/ana.wav", tracks[0])
        save(f"in/{folder}/ben.wav", tracks[1, late:])
    return tracks


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_split_lists_all_clips_also_after_resuming(corpus, speech):
    outcome = talkspurt.split_files("in", "in/clips", resample=8000, mono=True)
    assert (outcome.written, list(outcome.failed)) == (
        [Path("in/clips/a.manifest.jsonl"), Path("in/clips/deep/b.manifest.jsonl")],
        [Path("in/broken.wav")],
    )
    save("in/c.wav", speech)
    outcome = talkspurt.split_files("in", "in/clips", resample=8000, mono=True)
    assert (len(outcome.written), len(outcome.skipped)) == (1, 2)
    entries = lines("in/clips/manifest.jsonl")
    assert sorted(entry["audio_filepath"] for entry in entries) == [
        name for name in listing("in/clips") if "-0" in name
    ]
    for entry in entries:
        samples, rate = soundfile.read(Path("in/clips", entry["audio_filepath"]))
        assert (rate, samples.shape) == (entry["sampling_rate"], (round(8000 * entry["duration"]),))
        source = soxr.resample(speech, RATE, 8000)[round(8000 * entry["source_start"]) :][: len(samples)]
        assert np.abs(samples - source).max() < 2e-3


@pytest.mark.parametrize("join", [False, True])
def test_lhotse_loads_the_clips(corpus, monkeypatch, join):
    lhotse = pytest.importorskip("lhotse")
    talkspurt.split_files("in", "clips", join=join)
    monkeypatch.chdir("in")
    cuts, entries = lhotse.CutSet.from_file("../clips/cuts.jsonl").to_eager(), lines("../clips/manifest.jsonl")
    lhotse.validate(cuts, read_data=True)
    assert [cut.load_audio().shape for cut in cuts] == [
        (entry["channels"], round(entry["duration"] * entry["sampling_rate"])) for entry in entries
    ]
    assert len(cuts) > 4


def test_a_folder_of_labels_or_results(corpus):
    Path("in/broken.wav").unlink()
    talkspurt.detect_files("in", "results", min_silence=20)
    assert len(talkspurt.split_files("results", "whole").written) == len(lines("whole/manifest.jsonl")) == 2
    Path("labels").mkdir()
    Activity([(1, 2, "x")]).write("labels/a.TextGrid")
    outcome = talkspurt.split_files("in", "clips", labels="labels")
    assert "needs one label file" in outcome.failed[Path("in/deep/b.wav")]
    Activity([(1, 2, "y"), (4, 5, "y")]).write("labels/a.TextGrid")
    talkspurt.split_files("in", "clips", labels="labels")
    assert [entry["audio_filepath"] for entry in lines("clips/manifest.jsonl")] == ["a-0001-y.flac", "a-0002-y.flac"]


def test_redact_writes_each_recording_and_its_list(corpus, command):
    run = command("redact", "in", "-o", "public")
    assert (run.returncode, "2 recordings written to public, 1 failed" in run.stderr) == (1, True)
    assert listing("public") == ["a.flac", "a.removed.csv", "deep/b.removed.csv", "deep/b.wav"]
    start, end, _ = talkspurt.read("public/a.removed.csv").segments[0]
    assert not samples_of("public/a.flac")[int(start * RATE) + 16 : int(end * RATE) - 16].any()
    with pytest.raises(TalkspurtError, match="choose another folder"):
        talkspurt.redact_files("in", "in")


def test_each_folder_is_a_conversation(interviews, command, speech):
    save("in/mixed/a.wav", speech)
    save("in/mixed/b.wav", material.voice("john")[0][: 25 * RATE])
    Path("in/one/notes.xyz").touch()
    run = command("speakers", "in", "-o", "results", "--statistics", "results/turns.csv", "--jobs", 2)
    assert listing("results") == ["2024/two.b.json", "one.json", "turns.csv"]
    for said in ("2024/two.b: ben: starts at +", "one: ben: in step", "in/mixed/a.wav", "probably unrelated", ".xyz"):
        assert said in run.stderr
    rows = list(csv.DictReader(Path("results/turns.csv").read_text().splitlines()))
    assert [(row["recording"], row["speaker"]) for row in rows] == [
        (name, who) for name in ("2024/two.b", "one") for who in ("ana", "ben")
    ]
    alone = list(csv.DictReader(command("statistics", "results").stdout.splitlines()))
    assert [float(row["talk_time"]) for row in alone] == pytest.approx(
        [float(row["talk_time"]) for row in rows], abs=0.01
    )
    assert command("speakers", "in/one", "-o", "one.rttm").returncode == 0
    assert talkspurt.read("one.rttm").speakers == ("ana", "ben")


def test_gate_and_report_on_conversations(interviews):
    assert talkspurt.gate_files("in", "gated", mix=True).written == [Path("gated/2024/two.b"), Path("gated/one")]
    assert listing("gated/one") == listing("gated/2024/two.b") == ["ana.wav", "ben.wav", "mix.wav"]
    assert len(talkspurt.gate_files("in", "gated", mix=True).skipped) == 2
    talkspurt.report_files("in", "pages", sound=False, statistics="turns.json")
    assert (listing("pages"), len(json.loads(Path("turns.json").read_text()))) == (["2024/two.b.html", "one.html"], 4)
    talkspurt.report_files("in/one", "each", sound=False, each=True)
    assert listing("each") == ["ana.html", "ben.html"]


def test_a_short_jingle_does_not_make_a_folder_unrelated(interviews):
    save("in/one/a-jingle.wav", 0.2 * np.sin(np.arange(4 * RATE) / 5))
    assert talkspurt.gate_files("in/one", "gated").failed == {}
    assert listing("gated") == ["a-jingle.wav", "ana.wav", "ben.wav"]


def test_with_multitrack_each_file_is_a_conversation(interviews, command):
    os.link(save("desk/a.wav", interviews), "desk/b.wav")
    assert command("gate", "desk/a.wav", "desk/b.wav", "--multitrack", "-o", "gated").returncode == 0
    assert listing("gated") == ["a/a-ch1.wav", "a/a-ch2.wav", "b/b-ch1.wav", "b/b-ch2.wav"]
    assert len(talkspurt.speakers_files("desk", "results", multitrack=True, format="rttm").written) == 2


def test_statistics_from_label_files_alone(here):
    Path("labels/deep").mkdir(parents=True)
    Activity([(0, 2, "=a"), (3, 4, "b")]).write("labels/deep/x.TextGrid")
    line = "SPEAKER {} 1 0 5 <NA> <NA> a <NA> <NA>\n".format
    Path("labels/all.rttm").write_text(line("y") + line("z"))
    for _ in range(2):  # the table itself is no label file
        talkspurt.statistics("labels", "labels/table.csv")
    assert Path("labels/table.csv").read_text().splitlines() == [
        "recording,speaker,duration,talk_time,turns,overlaps,overlap_time,median_gap",
        "y,a,5.0,5.0,1,0,0.0,",
        "z,a,5.0,5.0,1,0,0.0,",
        "deep/x,'=a,4.0,2.0,1,0,0.0,",
        "deep/x,b,4.0,1.0,1,0,0.0,1.0",
    ]


def test_a_call_for_one_recording_names_the_one_for_folders(corpus):
    with pytest.raises(TalkspurtError, match="`split_files` runs on folders"):
        talkspurt.split("in", "clips")
