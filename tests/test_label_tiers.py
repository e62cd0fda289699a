"""Which of a label file's tiers and intervals are speech, and whose clock its times are on."""

import json
import logging
import shutil

import pympi
import pytest
from praatio import textgrid
from pyannote.database.util import load_rttm

import talkspurt
from talkspurt import Activity, Alignment, TalkspurtError, Track
from talkspurt.results import formats
from tests import material

SOUNDS = ["non-speech", "Non Speech", "NO_SPEECH", "music", "[Music]", "(upbeat music)", "<noise>", "noEnergy"]
SOUNDS += ["background noise", "noise_2", "SIL", "silent", "{laughter}", "[BLANK_AUDIO]"]
ANA = [(0, 1, "I like music"), (2, 3, "a lot"), (6, 7, "Yes")]
WORDS = [
    (0, 0.2, "I"),
    (0.2, 0.5, "like"),
    (0.5, 1, "music"),
    (1, 2, "sp"),
    (2, 2.5, "a"),
    (2.5, 3, "lot"),
    (6, 7, "Yes"),
]
PHONES = [(0, 0.1, "AY"), (0.1, 1, "M"), (1, 2, "sil"), (2, 3, "L"), (6, 7, "Y")]


def save(path, tiers, **about):
    """The tiers as Praat or ELAN would save them. `about` has ELAN's attributes for some."""
    if path.suffix == ".eaf":
        document = pympi.Eaf()
        for name, intervals in tiers.items():
            document.add_linguistic_type(about.get(name, {}).get("ling", "default-lt"))
            document.add_tier(name, **about.get(name, {}))
            for start, end, text in intervals:
                document.add_annotation(name, round(1000 * start), round(1000 * end), text)
        path.write_text("")
        document.to_file(str(path))
    else:
        grid = textgrid.Textgrid(0, 99)
        for name, intervals in tiers.items():
            grid.addTier(textgrid.IntervalTier(name, intervals, 0, 99))
        grid.save(str(path), "long_textgrid", True)
    return path


@pytest.fixture(params=["a.TextGrid", "a.eaf"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def said(caplog):
    with caplog.at_level(logging.INFO, "talkspurt"):
        yield caplog


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.txt", "", "{0}\t{1}\t{2}\n"),
        ("a.csv", "start,end,speaker\n", "{0},{1},{2}\n"),
        ("a.csv", "labels\tstart\tstop\n", "{2}\t{0}\t{1}\n"),
        ("a.csv", "start,end,speaker,label\n", "{0},{1},speech,{2}\n"),
        ("a.rttm", "", "SPEAKER a 1 {0} 1 <NA> <NA> {3} <NA> <NA>\n"),
        ("a.srt", "", "{1}\n00:00:{0:02},000 --> 00:00:{1:02},000\n{2}\n\n"),
        ("a.vtt", "WEBVTT\n\n", "00:{0:02}.000 --> 00:{1:02}.000\n{2}\n\n"),
        ("a.jsonl", "", '{{"audio_filepath": "a.wav", "offset": {0}, "duration": 1, "label": "{2}"}}\n'),
    ],
)
def test_sounds_are_not_speech(tmp_path, name, head, row):
    rows = (row.format(k, k + 1, label, label.replace(" ", "_")) for k, label in enumerate(["speech", *SOUNDS]))
    (tmp_path / name).write_text(head + "".join(rows))
    found = talkspurt.read(tmp_path / name)
    assert (found.segments, found.speakers) == ([(0, 1, "speech")], ("speech",))


def test_sounds_in_the_json_of_other_tools(tmp_path):
    segments = [{"start": 0, "end": 1, "label": "music"}, {"start": 1, "end": 2, "label": "ana"}]
    (tmp_path / "a.json").write_text(json.dumps({"segments": segments}))
    assert talkspurt.read(tmp_path / "a.json").segments == [(1, 2, "ana")]


def test_sounds_on_a_tier_are_not_speech(path):
    texts = ["sounding", "Music!", "speech over music", "[speech and music]", "<unk>", *SOUNDS, "(0.5)", "<p:>"]
    found = talkspurt.read(save(path, {"ana": [(k, k + 1, text) for k, text in enumerate(texts)]}))
    assert found.segments == [(k, k + 1, "ana") for k in range(5)]
    assert [line.text for line in found.lines] == texts[1:5]


@pytest.mark.parametrize("format", formats.FORMATS)
@pytest.mark.parametrize("names", [["music"], ["ana", "noise", "notes", "words", "sil", "infer", "speaker"]])
def test_speakers_that_we_wrote_stay_whatever_their_names(tmp_path, format, names):
    written = Activity([(k, k + 1, name) for k in (0, 2, 4) for name in names])
    written.write(tmp_path / "a", format=format)
    back = talkspurt.read(tmp_path / "a", format=format)
    assert (back.segments, back.lines) == (written.segments, [])


def test_pyannote_reads_a_declared_speaker(tmp_path):
    Activity([(0, 1, "music")]).write(tmp_path / "a.rttm")
    assert load_rttm(tmp_path / "a.rttm")["audio"].labels() == ["music"]


def test_notes_and_sounds_are_no_speakers(path, said):
    others = {name: [(4, 5, "a door")] for name in ("Notes", "ana_comments", "freeTranslation", "music")}
    found = talkspurt.read(save(path, {"ana": ANA, "ben": [], **others}))
    assert (found.speakers, found.lines) == (("ana", "ben"), [(*each[:2], "ana", each[2], ()) for each in ANA])
    assert f"{path}: read the tiers 'ana', 'ben'; left out " in said.text
    assert "'Notes' (notes or codes)" in said.text
    assert "'music' (not speech); --tiers" in said.text


def test_notes_that_are_added_to_our_file_are_no_speaker(tmp_path):
    Activity([(1, 2, "ana")]).write(tmp_path / "a.eaf")
    document = pympi.Eaf(str(tmp_path / "a.eaf"))
    document.add_tier("notes")
    document.add_annotation("notes", 3000, 4000, "a door")
    document.to_file(str(tmp_path / "b.eaf"))
    assert talkspurt.read(tmp_path / "b.eaf").speakers == ("ana",)


def test_two_people_may_once_speak_at_the_same_time(path):
    assert talkspurt.read(save(path, {"ana": [(0, 1, "Yes")], "ben": [(0, 1, "No")]})).speakers == ("ana", "ben")


def test_notes_alone_are_ambiguous(path):
    with pytest.raises(TalkspurtError, match=r"looks like notes or codes, in 'events'.* --tiers"):
        talkspurt.read(save(path, {"events": ANA}))
    assert len(talkspurt.read(path, tiers=["events"]).segments) == 3


@pytest.mark.parametrize(
    ("tiers", "speaker"),
    [
        ({"phones": PHONES, "words": WORDS}, "speech"),
        ({"ORT-MAU": WORDS, "KAN-MAU": WORDS, "MAU": PHONES}, "speech"),
        ({"ana - words": WORDS, "ana - phones": PHONES[:2]}, "ana"),
        ({"words": WORDS[:3], "phones": PHONES[:2], "ana": ANA}, "ana"),
        ({"ana": ANA, "tier 2": WORDS, "English": ANA}, "ana"),
        ({"phone": ANA}, "phone"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, dict) else "",
)
def test_the_same_speech_on_several_tiers_is_one_speaker(path, tiers, speaker):
    found = talkspurt.read(save(path, tiers))
    assert found.speakers == (speaker,)
    assert found.segments == [(start, end, speaker) for start, end, _ in ANA]
    assert [line.text for line in found.lines] == [text for _, _, text in ANA]


def test_each_speakers_words_keep_their_times(path):
    found = talkspurt.read(save(path, {"ana - words": WORDS, "ben - words": [(8, 9, "No")], "cy - phones": PHONES}))
    assert found.speakers == ("ana", "ben", "cy")
    assert (found.lines[0].words, {line.speaker for line in found.lines}) == (tuple(WORDS[:3]), {"ana", "ben"})


def test_tiers_that_only_mark_speech_have_no_text(path):
    spans = [each[:2] for each in ANA]
    tiers = {name: [(*span, name) for span in spans] for name in ("ana", "notes")}
    tiers |= {"ben": [(8, 9, "speaker 1"), (10, 11, "speaker 1")], "silence": [(0, 1, "silent"), (1, 2, "sounding")]}
    found = talkspurt.read(save(path, tiers))
    assert (found.speakers, len(found.segments), found.lines) == (("ana", "notes", "ben", "silence"), 9, [])


def test_a_name_with_its_accent_spelled_apart_is_no_text(path):
    assert talkspurt.read(save(path, {"Jos\u00e9": [(0, 1, "Jose\u0301")]})).lines == []


def test_a_tier_of_speakers_names(path):
    found = talkspurt.read(save(path, {"Speaker": [(0, 1, "ana"), (1, 2, "ben"), (2, 3, "noise")]}))
    assert (found.segments, found.speakers) == ([(0, 1, "ana"), (1, 2, "ben")], ("ana", "ben"))


def test_elans_participants_and_types_tell_people_from_notes(tmp_path):
    tiers = {"MOT": ANA, "CHI": ANA, "FAT": [(8, 9, "")], "seen": [(4, 5, "waves")], "hands": [(4, 5, "up")]}
    people = {name: {"part": name.lower(), "ling": "talk"} for name in ("MOT", "CHI")} | {"FAT": {"ling": "talk"}}
    save(tmp_path / "a.eaf", tiers, **people, seen={"ling": "free"}, hands={"part": "chi", "ling": "gesture"})
    assert talkspurt.read(tmp_path / "a.eaf").speakers == ("MOT", "CHI", "FAT")


def test_tiers_are_picked_by_name(path, said):
    save(path, {"MOT": ANA, "CHI": [(4, 5, "da")], "notes": [(8, 9, "x")], "music": [(10, 11, "music")]})
    found = talkspurt.read(path, tiers=["CHI", "notes", "music"])
    assert found.segments == [(4, 5, "CHI"), (8, 9, "notes"), (10, 11, "music")]
    assert "'MOT' (not chosen)" in said.text
    assert talkspurt.read(path, tiers="MOT").speakers == ("MOT",)
    with pytest.raises(TalkspurtError, match=r"has no tier 'FAT'; its tiers are .*'MOT', 'CHI', 'notes', 'music'"):
        talkspurt.read(path, tiers=["MOT", "FAT"])
    with pytest.raises(TalkspurtError, match="names nothing"):
        talkspurt.read(path, tiers=[])


def test_a_dependent_tier_can_be_picked(tmp_path):
    document = pympi.Eaf()
    document.add_linguistic_type("same", "Symbolic_Association", False)
    document.add_tier("ref")
    document.add_tier("tx", "same", parent="ref")
    document.add_annotation("ref", 500, 1250, "001")
    document.add_ref_annotation("tx", "ref", 600, "hello")
    document.to_file(str(tmp_path / "a.eaf"))
    assert talkspurt.read(tmp_path / "a.eaf", tiers=["tx"]).lines == [(0.5, 1.25, "tx", "hello", ())]


@pytest.mark.parametrize("format", formats.FORMATS)
def test_speakers_are_picked_in_any_format(tmp_path, format):
    written = Activity([(0, 1, "ana"), (1, 2, "ben"), (2, 3, "cy")])
    written.lines.extend(talkspurt.Line(*segment, "Hi.") for segment in written.segments)
    written.write(tmp_path / "a", format=format)
    found = talkspurt.read(tmp_path / "a", format=format, tiers=["cy", "ana"])
    assert (found.segments, found.speakers) == ([(0, 1, "ana"), (2, 3, "cy")], ("ana", "cy"))
    assert found.lines == ([] if format in ("rttm", "kaldi") else written.lines[::2])
    with pytest.raises(TalkspurtError, match=r"has no \w+ 'di'; its \w+ are 'ana', 'ben', 'cy'"):
        talkspurt.read(tmp_path / "a", format=format, tiers=["di"])


def test_a_speaker_need_not_be_in_every_recording(tmp_path):
    (tmp_path / "a.rttm").write_text("SPEAKER f 1 0 1 <NA> <NA> ana\nSPEAKER g 1 0 1 <NA> <NA> music\n")
    assert talkspurt.read(tmp_path / "a.rttm", recording="g", tiers=["ana", "music"]).speakers == ("music",)


def test_score_and_statistics_take_tiers(tmp_path, command):
    save(tmp_path / "a.eaf", {"MOT": ANA, "CHI": [(4, 5, "da")]})
    Activity([(4, 5, "child"), (8, 9, "other")]).write(tmp_path / "b.csv")
    run = command("score", "a.eaf", "b.csv", "--tiers", "CHI", "--result-tiers", "child", "--format", "json")
    assert json.loads(run.stdout)["total"]["der"] == 0
    assert "a.eaf: read the tiers 'CHI'" in run.stderr
    assert [row.split(",")[1] for row in command("statistics", "a.eaf", "--tiers", "CHI").stdout.split()[1:]] == ["CHI"]


def times_for(path, audio):
    return formats.read_recordings(path, formats.FORMATS["eaf"].read, audio=audio)[0].labels.segments


def test_time_origin_is_added(tmp_path):
    document = pympi.Eaf()
    document.add_linked_file("file:///C:/gone/film.mp4", mimetype="video/mp4", time_origin=2000)
    document.add_linked_file("file:///C:/gone/my talk.wav", mimetype="audio/x-wav", time_origin=-600)
    document.add_annotation("default", 500, 1250)
    document.to_file(str(tmp_path / "a.eaf"))
    assert (
        talkspurt.read(tmp_path / "a.eaf").segments
        == times_for(tmp_path / "a.eaf", "b.wav")
        == [(2.5, 3.25, "default")]
    )
    assert times_for(tmp_path / "a.eaf", "here/my talk.wav") == [(0, 0.65, "default")]


def test_elan_can_follow_our_links_after_a_move(tmp_path):
    for file in ("old/labels/é 50%.wav", "old/audio/ben #2.wav", "old/audio/late.wav"):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()
    offsets = {"labels/é 50%.wav": 0, "audio/ben #2.wav": -1.5, "audio/late.wav": 1}
    tracks = [
        Track(file, str(tmp_path / "old" / file), alignment=Alignment(offset)) for file, offset in offsets.items()
    ]
    material.with_sources(Activity([(1, 2, "ana")]), *tracks).write(tmp_path / "old/labels/a.eaf")
    shutil.move(tmp_path / "old", tmp_path / "new")
    path = tmp_path / "new/labels/a.eaf"
    links = pympi.Eaf(str(path)).media_descriptors
    assert [link["MEDIA_URL"] for link in links] == [f"file://{track.file}" for track in tracks[:2]]
    assert [link["RELATIVE_MEDIA_URL"] for link in links] == ["./é 50%.wav", "../audio/ben #2.wav"]
    assert [link.get("TIME_ORIGIN") for link in links] == [None, "1500"]
    assert times_for(path, tmp_path / "new/audio/ben #2.wav") == [(2.5, 3.5, "ana")]
    assert times_for(path, tmp_path / "gated/ben #2.wav") == talkspurt.read(path).segments == [(1, 2, "ana")]


def test_an_origin_that_is_added_to_our_file_counts(tmp_path):
    Activity([(1, 2, "ana")]).write(path := tmp_path / "a.eaf")
    link = '<MEDIA_DESCRIPTOR MEDIA_URL="file:///a.wav" MIME_TYPE="audio/x-wav" TIME_ORIGIN="250"/>'
    path.write_text(path.read_text().replace("<PROPERTY", link + "<PROPERTY", 1))
    assert talkspurt.read(path).segments == [(1.25, 2.25, "ana")]


@pytest.mark.parametrize("files", [(None, "ben.wav"), ("ana.wav", None)])
def test_times_stay_when_a_track_has_no_file(tmp_path, files):
    tracks = Track("ana", files[0]), Track("ben", files[1], alignment=Alignment(-1.5))
    material.with_sources(Activity([(1, 2, "ana")]), *tracks).write(tmp_path / "a.eaf")
    assert talkspurt.read(tmp_path / "a.eaf").segments == [(1, 2, "ana")]
