"""The formats of other tools, read back with those tools' own libraries."""

import html
import json
import re

import numpy as np
import pympi
import pytest
import webvtt
from praatio import textgrid

import talkspurt
from talkspurt import Activity, Segment, TalkspurtError, Track
from talkspurt.results.formats import FORMATS
from tests import material

NAME = '=Ana "A" <b> & Co'
SEGMENTS = [Segment(0.0, 1.25, NAME), Segment(1.0, 2.0, "José"), Segment(3600.5, 3661.001, NAME)]
RESULT = material.with_sources(
    Activity(SEGMENTS, (NAME, "José"), 4000.0, name="my talk"), Track("a", "/a b/my talk.wav")
)


def written(tmp_path, name):
    RESULT.write(tmp_path / name)
    return str(tmp_path / name)


def test_praatio_reads_a_textgrid_that_tiles(tmp_path):
    grid = textgrid.openTextgrid(written(tmp_path, "a.TextGrid"), includeEmptyIntervals=True, reportingMode="error")
    assert grid.tierNames == RESULT.speakers
    assert list(map(tuple, grid.getTier("José").entries)) == [(0, 1, ""), (1, 2, "José"), (2, 4000, "")]
    assert grid.getTier(NAME).entries[0].label == NAME


def test_pympi_reads_eaf(tmp_path):
    document = pympi.Eaf(written(tmp_path, "a.eaf"))
    assert document.get_annotation_data_for_tier(NAME) == [(0, 1250, NAME), (3600500, 3661001, NAME)]
    assert document.media_descriptors[0]["MEDIA_URL"] == "file:///a b/my talk.wav"


@pytest.mark.parametrize(("name", "reader"), [("a.vtt", webvtt.read), ("a.srt", webvtt.from_srt)])
def test_webvtt_reads_subtitles(tmp_path, name, reader):
    cues = reader(written(tmp_path, name))
    assert [html.unescape(cue.text) for cue in cues] == [segment.speaker for segment in SEGMENTS]
    assert (cues[2].start, cues[2].end) == ("01:00:00.500", "01:01:01.001")
    assert cues[1].voice == ("José" if name == "a.vtt" else None)


def test_kaldi_and_nemo(tmp_path):
    written(tmp_path, "segments")
    lines = (tmp_path / "segments").read_bytes().splitlines()
    assert lines == sorted(lines)
    assert lines[2].decode().split() == ["José-my_talk-000001000-000002000", "my_talk", "1.000", "2.000"]
    written(tmp_path, "a.jsonl")
    entry = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[2])
    assert entry == {"audio_filepath": "/a b/my talk.wav", "offset": 3600.5, "duration": 60.501, "label": NAME}


@pytest.mark.parametrize("other", ["ana-2", "ana-z", "ana+1", "ana(2)", "ana_2"])
def test_kaldi_utterances_sort_as_their_speakers(tmp_path, other):
    written = Activity([(0, 1, other), (1, 2, "ana"), (2, 3, "ben")], name="talk")
    written.write(tmp_path / "segments")
    lines = (tmp_path / "segments").read_text().splitlines()
    assert lines == sorted(lines)
    assert [line.partition("talk")[0][:-1] for line in lines] == ["ana", other, "ben"]
    assert talkspurt.read(tmp_path / "segments").segments == written.segments


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_textgrids_as_praat_saves_them(tmp_path, form, encoding):
    grid = textgrid.Textgrid(0, 9)
    grid.addTier(textgrid.IntervalTier("José", [(0, 1, "silent"), (1, 2, 'item [2] "1" !'), (3, 9, "sounding")], 0, 9))
    grid.addTier(textgrid.PointTier("tones", [(1.5, "H*")], 0, 9))
    grid.save(str(path := tmp_path / "a.TextGrid"), form, True)
    path.write_bytes(path.read_text().rstrip().replace("\n", "\r\n\r\n").encode(encoding))
    found = talkspurt.read(path)
    assert (found.segments, found.duration) == ([(1, 2, "José"), (3, 9, "José")], 9)


def test_eaf_as_elan_saves_it(tmp_path):
    document = pympi.Eaf()
    document.add_linguistic_type("gloss", "Symbolic_Association", False)
    document.add_tier("José")
    document.add_tier("translation", "gloss", parent="José")
    document.add_annotation("José", 500, 1250)
    document.add_ref_annotation("translation", "José", 600, "hello")
    document.to_file(str(tmp_path / "a.eaf"))
    found = talkspurt.read(tmp_path / "a.eaf")
    assert (found.segments, found.speakers) == ([(0.5, 1.25, "José")], ("José",))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.TextGrid", r"xmax = 1\.250000", "xmax = 1.2.5", "line 17: '1.2.5' is not a time"),
        ("a.TextGrid", r"(?s)intervals \[3\].*", "", "line 22: the file ends too soon"),
        ("a.TextGrid", "size = 2", "size = 1", "line 32: more follows"),
        ("a.TextGrid", "ooTextFile", "ooBinary", "line 1: not a TextGrid"),
        ("a.eaf", "</TIME_ORDER>", "", "not an ELAN file: .*line"),
        ("a.eaf", ' TIME_VALUE="1250"', "", "annotation a1: it is not aligned"),
        ("a.eaf", r"\?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', "entities"),
        ("a.vtt", "WEBVTT", "", "line 1: expected WEBVTT"),
        ("a.srt", "01,000 -->", "01,000 ->", "line 6: expected a start"),
        ("a.srt", "00:00:02,000", "00:00:00,500", "line 6: the segment ends before"),
        ("a.segments", r" 2\.000", " -2", "line 3: the time -2 is negative"),
        ("a.jsonl", '"duration": 1.0,', "", "line 2: expected an object"),
    ],
)
def test_faults_name_their_place(tmp_path, name, old, new, cause):
    written(tmp_path, name)
    (tmp_path / name).write_text(re.sub(old, new, (tmp_path / name).read_text(), count=1))
    with pytest.raises(TalkspurtError, match=f"{name}: .*{cause}"):
        talkspurt.read(tmp_path / name)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(10))
def test_any_result_is_read_as_it_was_written(tmp_path, format, seed):
    rng = np.random.default_rng(seed)
    letters = [*"ab=<>&\"';,#!{é李/\\-1", "-->", "&amp;", *[" x"] * (format not in ("rttm", "kaldi"))]
    names = [f"{''.join(rng.choice(letters, 4)).strip()}{number}" for number in range(rng.integers(1, 4))]
    edges = [np.sort(rng.choice(10**7, 2 * rng.integers(1, 9), replace=False)).reshape(-1, 2) / 1000 for _ in names]
    segments = sorted(Segment(*span, name) for name, own in zip(names, edges, strict=True) for span in own.tolist())
    Activity(segments, tuple(names), 10**4).write(tmp_path / "a", format=format)
    content = (tmp_path / "a").read_text()
    for encoding, ending in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")):
        saved = content.replace('"UTF-8"', f'"{encoding[:6].strip("-")}"').replace("\n", ending) + ending
        (tmp_path / "a").write_bytes(saved.encode(encoding))
        assert talkspurt.read(tmp_path / "a", format=format).segments == segments


@pytest.mark.parametrize("format", FORMATS)
def test_mangled_files_give_labels_or_a_clear_error(tmp_path, format):
    rng, content, refused = np.random.default_rng(0), FORMATS[format].render(RESULT.result, "."), 0
    junk = [b"", b'"', b"\n", b"\0", b"-", b"1e999", b"9" * 5000, b"\xff", b"[", b"null", b"-->", b" "]
    for _ in range(300):
        at = rng.integers(len(content))
        (tmp_path / "a").write_bytes(content[:at] + junk[rng.integers(len(junk))] + content[at + rng.integers(9) :])
        try:
            found = talkspurt.read(tmp_path / "a", format=format)
        except TalkspurtError:
            refused += 1
        else:
            assert all(0 <= start < end <= found.duration for start, end, _ in found.segments)
    assert 0 < refused < 300


def test_clip_timestamps_for_faster_whisper():
    assert RESULT.clip_timestamps()[:4] == [0, 2.2, 3600.3, pytest.approx(3630.3, abs=0.05)]
    clips = RESULT.clip_timestamps(batched=True, pad=0)
    assert (clips[0], clips[-1]["end"]) == ({"start": 0, "end": 2}, 3661.001)
    assert all(0 < int(clip["end"] * 16000) - int(clip["start"] * 16000) <= 480_000 for clip in clips)
    silent = Activity([], (), 4000)  # to faster-whisper, an empty list is the whole recording
    assert (silent.clip_timestamps(), silent.clip_timestamps(batched=True)) == ([0, 0], [{"start": 0, "end": 0}])
