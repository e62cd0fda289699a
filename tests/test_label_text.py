"""Text in label files: told from names when it is read, and kept when it is written."""

import csv
import html
import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pympi
import pytest
import webvtt
from praatio import textgrid

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.labels.segments import Line, Word

WITH_TEXT = ["json", "csv", "vtt", "srt", "textgrid", "eaf", "nemo", "audacity"]
HARD_TEXTS = [
    "=SUM(A1:A9)",
    "- Who's there?\n- Me.",
    'She said "a<b and c>d" &amp; <i>left</i> {\\an8} & so on',
    "First.\n\n2\n00:00:01,000 --> 00:00:02,000\n\nNOTE this",
    "12:30.5 is when",
    "1984",
    "1\n10:00 - 11:00",
    "ben: <v cy>not a name",
    "李さん、こんにちは",
]


def transcript(lines):
    activity = Activity([line[:3] for line in lines])
    activity.lines.extend(Line(*line) for line in lines)
    return activity


def again(tmp_path, activity, format):
    activity.write(tmp_path / "a", format=format)
    return talkspurt.read(tmp_path / "a", format=format)


def foreign(tmp_path, format, labels, **options):
    """A file of another tool, with a label for each second."""

    def cue(k, point):
        return " --> ".join(f"00:{k // 60:02}:{k % 60:02}{point}{part}" for part in ("000", "500"))

    with open(tmp_path / "a", "w", newline="", encoding="utf-8") as file:
        if format == "csv":
            csv.writer(file).writerows(
                [("start", "end", "label"), *((k, k + 0.5, each) for k, each in enumerate(labels))]
            )
        elif format == "audacity":
            file.writelines(f"{k}\t{k + 0.5}\t{label}\n" for k, label in enumerate(labels))
        elif format == "srt":
            file.writelines(f"{k + 1}\n{cue(k, ',')}\n{label}\n\n" for k, label in enumerate(labels))
        else:
            file.writelines(["WEBVTT\n\n", *(f"{cue(k, '.')}\n{label}\n\n" for k, label in enumerate(labels))])
    return talkspurt.read(tmp_path / "a", format=format, **options)


@pytest.mark.parametrize("format", ["srt", "vtt", "audacity", "csv"])
@pytest.mark.parametrize(
    "texts",
    [
        [f"This is sentence {k}." for k in range(1300)],
        ["Yes.", "No!"] * 20,
        ["Hello."],
        ["so we went down", "to the old river"],
        ["Hello there", "How are you", "Fine"],
        [f"word{k % 30}" for k in range(100)],
        [f"word{k % 201}" for k in range(1000)],
        ["今天天气非常好啊", "我们一起去公园吧"],
        ["JOHN: Get down!", "Where?", "Over there.", "MARY: No.", "Run!"],
        ["Note: this is all."],
    ],
    ids=lambda texts: f"{len(texts)} {texts[0]}",
)
def test_a_transcript_is_one_speakers_text(tmp_path, format, texts):
    found = foreign(tmp_path, format, texts)
    assert found.speakers == ("speech",)
    assert found.segments == [(k, k + 0.5, "speech") for k in range(len(texts))]
    assert found.lines == [(k, k + 0.5, "speech", text, ()) for k, text in enumerate(texts)]


@pytest.mark.parametrize("format", ["srt", "audacity", "csv"])
@pytest.mark.parametrize(
    "names",
    [
        ["ana"],
        ["Dr. Ana de la Cruz", "Ben B."],
        ["interview with the mayor mic 1", "interview with the mayor mic 2"] * 3,
        [f"spk{k:02}" for k in range(20)],
        [f"spk{k % 40}" for k in range(200)],
        ["山田太郎", "Sil", "SP"],
        ["マイケルジャクソン"],
    ],
    ids=lambda names: names[0],
)
def test_names_are_speakers(tmp_path, format, names):
    found = foreign(tmp_path, format, names)
    assert ([each.speaker for each in found.segments], found.lines) == (names, [])


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "stored").glob("labels-*")), ids=lambda path: path.suffix
)
def test_files_of_the_first_release_keep_their_speakers_and_times(path):
    names = ["ana", "ana-2", "Ben de la Cruz", "left mic", "Cy B.", "phone"]
    found = talkspurt.read(path)
    assert [(start, end, who.replace("_", " ")) for start, end, who in found.segments] == [
        (k + 0.5, k + 1.25, name) for k, name in enumerate(names)
    ]
    assert found.lines == []


def test_the_user_decides_what_is_ambiguous(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "talkspurt"):
        assert foreign(tmp_path, "srt", ["eins", "zwei", "drei"]).speakers == ("eins", "zwei", "drei")
    assert "may be names or a text" in caplog.text
    assert "--tiers speech" in caplog.text
    assert [line.text for line in foreign(tmp_path, "srt", ["eins", "zwei"], tiers=["speech"]).lines] == [
        "eins",
        "zwei",
    ]
    assert foreign(tmp_path, "srt", ["Who?", "Me!"], tiers=["Me!"]).segments == [(1, 1.5, "Me!")]


@pytest.mark.parametrize("format", ["srt", "vtt", "audacity"])
def test_a_transcript_that_names_its_speakers(tmp_path, format):
    found = foreign(tmp_path, format, ["Ana Ruiz: Hi: all.", "[SPEAKER_01]: Hello."])
    assert [line[2:4] for line in found.lines] == [("Ana Ruiz", "Hi: all."), ("SPEAKER_01", "Hello.")]


def test_subtitles_lose_their_styling_and_keep_their_text(tmp_path):
    cues = ["{\\an8}<i>Tom &amp; Jerry</i>", '<font color="red">if a<b and c>d</font>', "Two\nlines<br>or three"]
    cues += [
        "12:30.5 is when",
        "00:10:00,000 - 00:11:00,000",
        "Go\nleft --> right",
        "1984",
        "R&notes",
        "NOTE the door",
        "One.\n\nTwo.",
    ]
    texts = ["Tom & Jerry", "if a<b and c>d", "Two\nlines\nor three", *cues[3:-1], "One.\nTwo."]
    for format in ("srt", "vtt"):
        assert [line.text for line in foreign(tmp_path, format, cues).lines] == texts


def test_a_described_sound_is_a_line_but_not_speech(tmp_path):
    cues = ["[door slams]", "(sighs) Come in.", "♪ ♪", "[speaks French]", "- [thunder]\n- (GASPS)", "Silence!"]
    found = foreign(tmp_path, "srt", cues)
    assert ([each.start for each in found.segments], [line.text for line in found.lines]) == ([1, 3, 5], cues)


def test_the_parts_of_a_webvtt_file(tmp_path):
    (tmp_path / "a.vtt").write_text(
        "WEBVTT - talk\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 align:start\n\n"
        "NOTE a comment\n00:09.000 00:10.000\n\nsecond\n00:03.000 --> 00:04.000\n"
        "<v.loud Ana>Hi <00:03.500><c>there</c></v>\n<v Ben &amp; Co>Yes\n\nNOTE the end\n"
    )
    found = talkspurt.read(tmp_path / "a.vtt")
    assert found.segments == [(1, 2, "speech"), (3, 4, "Ana"), (3, 4, "Ben & Co")]
    assert [line[2:4] for line in found.lines] == [("Ana", "Hi there"), ("Ben & Co", "Yes")]


@pytest.mark.parametrize("format", WITH_TEXT)
@pytest.mark.parametrize("speakers", [["speech"], ["ana", "Ben: B"], ["ana", "ben", "speech"], ["music", "notes"]])
def test_text_survives(tmp_path, format, speakers):
    texts = [" ".join(text.split()) for text in HARD_TEXTS] if format == "audacity" else HARD_TEXTS
    written = transcript([(k, k + 0.75, speakers[k % len(speakers)], text) for k, text in enumerate(texts)])
    back = again(tmp_path, written, format)
    assert (back.lines, back.segments) == (written.lines, written.segments)


@pytest.mark.parametrize("format", ["srt", "vtt", "audacity", "csv", "nemo"])
@pytest.mark.parametrize("seed", range(3))
def test_names_and_texts_are_never_taken_for_each_other(tmp_path, format, seed):
    rng = np.random.default_rng(seed)
    pieces = ["ana", "ben", "Yes.", "How are you?", "ana: hi", "ana:", "Note: a", '"x"', "<v ana>", "7", "a b c d"]
    for _ in range(25):
        names = rng.choice([*pieces, "speech", "music", "[door]"], rng.integers(1, 4)).tolist()
        lines = [(k, k + 1, str(rng.choice(names)), str(rng.choice(pieces))) for k in range(rng.integers(1, 5))]
        for written in (transcript(lines), Activity([line[:3] for line in lines])):
            back = again(tmp_path, written, format)
            assert (back.lines, back.segments) == (written.lines, written.segments)


def test_other_tools_read_our_text(tmp_path):
    written = transcript([(0, 1, "ana", '=1 "a" <b>\n& c'), (1, 2, "ben", "Yes.")])
    for suffix in ("vtt", "srt", "TextGrid", "eaf", "csv", "jsonl"):
        written.write(tmp_path / f"a.{suffix}")
    text, path = written.lines[0].text, str(tmp_path / "a.")
    assert [(cue.voice, html.unescape(cue.text)) for cue in webvtt.read(path + "vtt")] == [
        ("ana", text),
        ("ben", "Yes."),
    ]
    assert [html.unescape(cue.text) for cue in webvtt.from_srt(path + "srt")] == [f"ana: {text}", "ben: Yes."]
    assert textgrid.openTextgrid(path + "TextGrid", False).getTier("ana").entries[0].label == text
    assert pympi.Eaf(path + "eaf").get_annotation_data_for_tier("ana") == [(0, 1000, text)]
    assert json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])["text"] == text
    with open(path + "csv", newline="") as file:
        assert next(csv.DictReader(file)) == {"start": "0.000", "end": "1.000", "speaker": "ana", "text": "'" + text}


def test_subtitles_without_names_show_only_the_text(tmp_path):
    transcript([(0, 1, "speech", "Hello.")]).write(tmp_path / "a.srt")
    talkspurt.read(tmp_path / "a.srt").write(tmp_path / "a.vtt")
    assert (tmp_path / "a.srt").read_text() == "1\n00:00:00,000 --> 00:00:01,000\nHello.\n\n"
    assert (tmp_path / "a.vtt").read_text() == "WEBVTT\n\n00:00:00.000 --> 00:00:01.000\nHello.\n"


def test_a_voice_tag_keeps_a_colon_from_making_a_speaker(tmp_path):
    transcript([(0, 1, "speech", "Note: one."), (1, 2, "speech", "Note: two.")]).write(tmp_path / "a.srt")
    assert (tmp_path / "a.srt").read_text().splitlines()[2] == "<v speech>Note: one."


def test_empty_cues_are_speech(tmp_path):
    for format in ("srt", "vtt"):
        found = foreign(tmp_path, format, ["", "Hello."])
        assert (len(found.segments), [line.text for line in found.lines]) == (2, ["Hello."])


@pytest.mark.parametrize("format", ["csv", "textgrid", "eaf", "nemo", "audacity"])
def test_speech_without_text_is_kept_beside_lines(tmp_path, format):
    written = Activity([(0, 2, "ana"), (1, 2, "ben"), (2, 3, "ana")])
    written.lines.append(Line(0.5, 2, "ana", "Hello."))
    back = again(tmp_path, written, format)
    assert (back.segments, back.lines) == ([(0.5, 2, "ana"), (1, 2, "ben"), (2, 3, "ana")], written.lines)


@pytest.mark.parametrize("format", ["textgrid", "eaf"])
def test_a_tier_takes_lines_that_overlap_or_have_no_length(tmp_path, format):
    written = transcript([(0, 2, "ana", "One"), (1, 3, "ana", "two\x00three"), (4, 4, "ana", "four")])
    assert [line[:4] for line in again(tmp_path, written, format).lines] == [
        (0, 3, "ana", "One two three"),
        (4, 4.001, "ana", "four"),
    ]


def test_json_keeps_words(tmp_path):
    written = Activity([(0, 2, "ana")])
    written.lines.append(Line(np.float32(0.5), 1.5, "ben", "Hi there", (Word(0.5, 1, "Hi"), Word(1, 1.5, "there"))))
    back = again(tmp_path, written, "json")
    assert back.result.labels == replace(written.result.labels, speakers=("ana", "ben"))


def test_whispers_json_and_tables(tmp_path):
    words = [{"word": " Hi", "start": 0.5, "end": 1}, {"word": "2"}]
    (tmp_path / "a.json").write_text(
        json.dumps({"segments": [{"start": 0.5, "end": 2, "text": " Hi 2", "words": words}]})
    )
    assert talkspurt.read(tmp_path / "a.json").lines == [(0.5, 2, "speech", "Hi 2", ((0.5, 1, "Hi"),))]
    for heading, times in (("", "500\t2000"), (" (ms)", "500\t2000"), ("", "0.5\t2")):
        (tmp_path / "a.csv").write_text(f"start{heading}\tend{heading}\ttext\n{times}\tHi\n")
        assert talkspurt.read(tmp_path / "a.csv").lines == [(0.5, 2, "speech", "Hi", ())]
    (tmp_path / "a.csv").write_text("start,end,text\n0,300,Hi\n")
    with pytest.raises(TalkspurtError, match="may be seconds or milliseconds"):
        talkspurt.read(tmp_path / "a.csv")


@pytest.mark.parametrize("suffix", [".vtt", ".txt"])
def test_a_number_too_large_for_an_entity_is_part_of_the_name(tmp_path, suffix):
    name = "&#" + "9" * 5000 + ";"
    head = "WEBVTT\n\n00:01.000 --> 00:02.000\n" if suffix == ".vtt" else "1\t2\t"
    (path := tmp_path / f"a{suffix}").write_text(f"{head}<v {name}>Hello.\n")
    assert talkspurt.read(path).speakers == (name,)
