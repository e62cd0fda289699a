"""Label files, written and read."""

import json
import math
import os
from dataclasses import replace
from pathlib import Path

import pytest
from pyannote.database.util import load_rttm

import talkspurt
from talkspurt import Activity, Alignment, Line, Segment, SegmentRules, TalkspurtError, Track, Word
from talkspurt.results.formats import FORMATS
from talkspurt.results.result import Result
from talkspurt.results.sources import Fingerprint
from tests import material

STORED = Path(__file__).parent / "stored"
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
    stored = STORED / "result-version-1.json"
    back = talkspurt.read(stored)
    for field in ("segments", "speakers", "duration", "name", "tracks", "speaker_tracks"):
        assert getattr(back, field) == getattr(RESULT, field)
    RESULT.write(tmp_path / "a.json")
    old, new = (json.loads(path.read_bytes()) for path in (stored, tmp_path / "a.json"))
    for before, after in zip(old.pop("tracks"), new["tracks"], strict=True):
        assert before.items() <= after.items()
    assert (old | {"version": 2}).items() <= new.items()


def version_2(folder):
    """A result with every field in use."""
    ana, other = RESULT.tracks
    tracks = (
        replace(ana, fingerprint=Fingerprint(4000.0, ((0.512, "0123456789abcde" * 10),)), path=str(folder / "ana.wav")),
        replace(other, fingerprint=Fingerprint(3990.5, ()), path=str(folder.parent / "video" / "b.mkv")),
    )
    lines = [Line(0.5, 1.25, "ana", "Hola, José", (Word(0.5, 0.75, "Hola,"), Word(0.8, 1.25, "José")))]
    labels, sources = replace(RESULT.result.labels, lines=lines), replace(RESULT.result.sources, tracks=tracks)
    return Result(labels, None, sources, "network", SegmentRules(pad=0.2), found_seconds=12.5)


def test_json_of_version_2_is_read_and_written_as_stored(tmp_path):
    stored = STORED / "result-version-2.json"
    back, expected = talkspurt.read(stored).result, version_2(STORED.resolve())
    assert vars(back) == vars(expected)
    assert [track.path for track in back.sources.tracks] == [track.path for track in expected.sources.tracks]
    Activity.of(version_2(tmp_path)).write(tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes()) == json.loads(stored.read_bytes())


def test_endless_rules_come_back(tmp_path):
    rules = SegmentRules(min_silence=math.inf)
    Activity.of(replace(RESULT.result, rules=rules)).write(tmp_path / "a.json")
    assert talkspurt.read(tmp_path / "a.json").rules == rules


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"confidence": 0.9', '"confidence": NaN', "out of range"),
        ('"offset": -1.5', '"offset": 1e999', "out of range"),
        ("[[60.0, 0.25]]", "[60.0, 0.25]", "tracks are not as"),
        ('"stream": 2', '"stream": 0', "count from 1"),
        ('"channel": 1', '"channel": true', "count from 1"),
        ('"path": "ana.wav"', '"path": 0', "not text"),
        ('{"name": "José"', '{"name": "ana"', "same name"),
        ("3990.5", "NaN", "fingerprint is damaged"),
        ("0.512", "4001", "fingerprint is damaged"),
        ("abcde", "abcdx", "fingerprint is damaged"),
        ('"pad": 0.2', '"pad": -1', "rules"),
        ('"pad"', '"pads"', "rules"),
        ('"found_seconds": 12.5', '"found_seconds": "all"', "found_seconds"),
        ('"speakers": ["ana"', '"speakers": [["ana"]', "must be text"),
        ('"text": "Hola, José"', '"text": {}', "spoken line 1: text must be text"),
        ('"end": 0.75', '"end": 0.25', "a word of spoken line 1: the segment ends before"),
        ('"words": [', '"words": [7, ', "a word of spoken line 1: expected an object"),
    ],
)
def test_damaged_json(tmp_path, old, new, cause):
    with pytest.raises(TalkspurtError, match=f"a.json: .*{cause}"):
        read(tmp_path, "a.json", (STORED / "result-version-2.json").read_text("utf-8").replace(old, new, 1))


@pytest.mark.parametrize("format", FORMATS)
def test_file_names_that_are_not_utf_8(tmp_path, format):
    one, other = os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8")
    written = material.with_sources(Activity([(0, 1, one), (1, 2, other)], name=one), Track(one, f"/{one}/{one}.wav"))
    written.write(tmp_path / "a", format=format)
    (tmp_path / "a").read_text("utf-8")
    names = (one, other) if format in ("json", "nemo") else ("caf%E9", "caf%E8")
    assert talkspurt.read(tmp_path / "a", format=format).speakers == names


@pytest.mark.parametrize("format", ["rttm", "audacity", "textgrid", "eaf", "vtt", "srt", "kaldi"])
def test_two_speakers_are_never_written_as_one(tmp_path, format):
    with pytest.raises(TalkspurtError, match="differ only in spaces"):
        Activity([(0, 1, "a b"), (1, 2, "a\nb")]).write(tmp_path / "a", format=format)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.segments", "one a 0.5 1\ntwo a 2 -1\n"),
        (
            "a.jsonl",
            '{"audio_filepath": "a.wav", "offset": 0.5, "duration": 0.5}\n'
            '{"audio_filepath": "a.wav", "offset": 2, "duration": null, "label": "infer", "text": "-"}\n',
        ),
    ],
)
def test_a_segment_may_run_to_the_end_of_the_audio(tmp_path, name, text):
    found = read(tmp_path, name, text)
    assert (found.segments, found.lines) == ([(0.5, 1, "speech"), (2, math.inf, "speech")], [])
    with pytest.raises(TalkspurtError, match=r"a: a segment lasts until the end of the audio.* cannot be written"):
        found.write(tmp_path / "b.rttm")


def test_a_table_of_several_recordings(tmp_path):
    (tmp_path / "a.csv").write_text("file,start,end,speaker\nin/f.wav,0,1,ana\nin\\g.wav,2,3,ben\n")
    assert talkspurt.read(tmp_path / "a.csv", recording="g").segments == [(2, 3, "ben")]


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
        ("a.csv", "start,stop,speaker\n0.5,1.25,ana\nstart,stop,speaker"),
        ("a.csv", "From,the archive\nstart,end,speaker,text\n0.5,1.25,ana,\n2,3,ana,[music]"),
        ("a.csv", "Onset,Offset,Talker\n0.5,1.25,ana"),
        ("a.csv", "offset,duration,label,confidence\n0.5,0.75,ana,0.9"),
        ("a.csv", "Speaker ID,Begin Time (ms),end_ms,duration\nana,500,1250,750"),
        ("a.csv", "name,startTime,endTime\nana,0.5,1.25"),
        ("a.rttm", "SPEAKER f 1 0.5 0.75 <NA> <NA> ana 1e-05 <NA>"),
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
        ("a.csv", "start (min),end (min)\n0,1\n", "not in min"),
        ("a.csv", "start,end,End\n0,1,2\n", "repeated"),
        ("a.eaf", "<html/>", "not an ELAN file"),
        ("a.csv", "0,1,ana\n", "no header row"),
        ("a.csv", 'start,end,speaker\n0,1,"ana\n2,3,ben\n', "not valid CSV"),
        ("a.txt", "nan\t1\tana", "line 1: 'nan' is not a time"),
        ("a.txt", "1 200,5\t1 300,5\tana", "'1 200,5' is not a time"),
        ("a.txt", "\t1\t2", "'' is not a time"),
        ("a.txt", "-1\t1\tana", "negative"),
        ("a.rttm", "SPEAKER f 1 0 1", "line 1: expected SPEAKER"),
        ("a.rttm", "SPEAKER f 1 0 1 <NA> <NA> ana b <NA>", "cannot hold spaces"),
        ("a.rttm", "SPEAKER f 1 0 1 <NA> <NA> a\nSPEAKER g 1 0 1 <NA> <NA> a", r"recordings \(f, g\)"),
        ("a.json", '{"segments": 1}', "a list of segments"),
        ("a.txt", "1", "expected a start, an end"),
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


@pytest.mark.parametrize("time", ["1,200.5", "1.200,5", "1\xa0200,5", "20:00.5", "1.2005e3"])
def test_times_as_spreadsheets_show_them(tmp_path, time):
    assert read(tmp_path, "a.csv", f"start;end\n1,250;{time}").segments == [(1.25, 1200.5, "speech")]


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
