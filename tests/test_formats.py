"""Label files, written and read."""

import json
import os
from pathlib import Path

import pytest
from pyannote.database.util import load_rttm

import talkspurt
from talkspurt import Activity, Alignment, Segment, TalkspurtError, Track
from talkspurt.results.formats import FORMATS
from tests import material

SEGMENTS = [Segment(0.5, 1.25, "ana"), Segment(1.0, 3661.001, "José")]
RESULT = material.with_sources(
    Activity(SEGMENTS, ("ana", "José", "silent"), 4000.0, name="my talk"),
    Track("ana", "ana.wav"),
    Track("José", "b.mkv", 2, 1, Alignment(-1.5, 42.0, 0.9, ((60.0, 0.25),))),
    **{"ana": "ana", "José": "José", "silent": "ana"},
)


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return talkspurt.read(tmp_path / name)


@pytest.mark.parametrize("suffix", [known.suffix for known in FORMATS.values()] + [".RTTM"])
@pytest.mark.parametrize("result", [RESULT, Activity([], (), 1.0)], ids=["some", "none"])
def test_round_trip(tmp_path, suffix, result):
    result.write(tmp_path / f"a{suffix}")
    back = talkspurt.read(tmp_path / f"a{suffix}")
    assert (back.segments, back.probabilities) == (result.segments, None)
    assert os.listdir(tmp_path) == [f"a{suffix}"]


def test_json_of_version_1_opens_whole(tmp_path):
    stored = Path(__file__).parent / "stored" / "result-version-1.json"
    back = talkspurt.read(stored)
    for field in ("segments", "speakers", "duration", "name", "tracks", "speaker_tracks"):
        assert getattr(back, field) == getattr(RESULT, field)
    RESULT.write(tmp_path / "a.json")
    old, new = (json.loads(path.read_bytes()) for path in (stored, tmp_path / "a.json"))
    for before, after in zip(old.pop("tracks"), new["tracks"], strict=True):
        assert before.items() <= after.items()
    assert (old | {"version": 2}).items() <= new.items()


def test_pyannote_reads_our_rttm(tmp_path):
    RESULT.write(tmp_path / "a.rttm")
    turns = load_rttm(tmp_path / "a.rttm")["my_talk"].itertracks(yield_label=True)
    assert [(turn.start, round(turn.end, 6), label) for turn, _, label in turns] == SEGMENTS


def test_written_segments_stay_inside_the_recording(tmp_path):
    Activity([Segment(0, 0.9996, "a")], ("a",), 0.9996).write(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["segments"][0]["end"] == 0.999


@pytest.mark.parametrize("name", ["=1+1", "'=1", "@a", "-a", 'a,"b"', "a\nb", "'tis"])
def test_names_stay_text_in_a_spreadsheet(tmp_path, name):
    Activity([Segment(0, 1, name)], (name,), 1).write(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[1][len("0.000,1.000,")] not in "=+-@"
    assert talkspurt.read(tmp_path / "a.csv").speakers == (name,)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeffStart;End;Speaker\r\n0,5;1,25;ana\r\n;;\r\n"),
        ("a.csv", 'sep=,\nInterview 1\n\nspeaker, end (s), start (s), notes\n"ana", 1.25, 0.5, loud\n'),
        ("a.csv", "start\tend\tspeaker\r0:00:00.5\t00:01.25\tana"),
        (
            "a.rttm",
            ";; note\nSPKR-INFO f 1 <NA> <NA> <NA> unknown ana <NA>\nSPEAKER\tf\t1\t.5\t0.75\t<NA>\t<NA>\tana\t<NA>",
        ),
        ("a.txt", "0,500000\t1,250000\tana\r\n\\\t100.0\t2000.0\r\n7.0\t7.0\ta point\r\n"),
        ("a.txt", '"0.5"\t"1.25"\t"ana"'),
        ("a.json", '\ufeff{"segments": [{"start": "0.5", "end": 1.25, "speaker": "ana"}]}'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    assert read(tmp_path, name, text).segments == SEGMENTS[:1]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "start,end\n\n2,1\n", "line 3: the segment ends before it starts"),
        ("a.csv", "start,end,speaker\n0,5,1,25,ana\n", "line 2: more cells"),
        ("a.csv", "start,end,who\n0,1,ana\n", "no column speaker"),
        ("a.csv", "0,1,ana\n", "no header row"),
        ("a.csv", 'start,end,speaker\n0,1,"ana\n2,3,ben\n', "not valid CSV"),
        ("a.txt", "nan\t1\tana", "line 1: 'nan' is not a time"),
        ("a.txt", "1 200,5\t1 300,5\tana", "'1 200,5' is not a time"),
        ("a.txt", "-1\t1\tana", "negative"),
        ("a.rttm", "SPEAKER f 1 0 1", "line 1: expected SPEAKER"),
        ("a.rttm", "SPEAKER f 1 0 1 <NA> <NA> ana b <NA>", "cannot hold spaces"),
        ("a.rttm", "SPEAKER f 1 0 1 <NA> <NA> a\nSPEAKER g 1 0 1 <NA> <NA> a", r"recordings \(f, g\)"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", '{"version": 3, "segments": []}', "version 3"),
        ("a.json", '{"segments": [{"start": 1}]}', "segment 1"),
        ("a.json", '{"segments": [], "tracks": [1]}', "tracks"),
        ("a.docx", "", "names no label format"),
    ],
)
def test_bad_files(tmp_path, name, text, cause):
    with pytest.raises(TalkspurtError, match=f"{name}: .*{cause}"):
        read(tmp_path, name, text)


def test_accents_spelled_two_ways_are_one_speaker(tmp_path):
    assert read(tmp_path, "a.txt", "0\t1\tJos\u00e9\n2\t3\tJose\u0301").speakers == ("Jos\u00e9",)


def test_other_encodings_are_named(tmp_path):
    (tmp_path / "a.csv").write_text("start,end,speaker\n0,1,José\n", encoding="cp1252")
    with pytest.raises(TalkspurtError, match=r"line 2: .* save the file as UTF-8"):
        talkspurt.read(tmp_path / "a.csv")


def test_labels_cannot_be_resegmented(tmp_path):
    with pytest.raises(TalkspurtError, match="no probabilities"):
        read(tmp_path, "a.txt", "0\t1\ta").resegment(pad=1)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TalkspurtError, match=r"a\.csv: cannot be written: No space"):
        RESULT.write(tmp_path / "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_writing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("a.csv")
    RESULT.write(tmp_path / "link.csv")
    assert talkspurt.read(tmp_path / "a.csv").segments == SEGMENTS
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600
