"""What a report holds: its reference, names, title and sound. test_report_page.py tries it in a browser."""

from pathlib import Path

import numpy as np
import pytest

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.labels.segments import Line
from tests import material
from tests.material import RATE, save
from tests.pages import data_of, sound_of, title_of

TURNS = [(1, 4, "ana"), (5, 8, "ben")]


@pytest.fixture
def noise(here):
    return save("talk.wav", np.random.default_rng(0).normal(0, 0.1, 10 * RATE))


def reported(audio, **options):
    talkspurt.report(audio, "page.html", **{"sound": False, "align": False} | options)
    return data_of("page.html")


def names(items):
    return [each["name"] for each in items]


def test_errors_are_named_for_what_is_compared(noise):
    found = Activity([(1, 3, "x"), (3, 8, "y")])
    compared = reported(noise, labels=found, reference=Activity([*TURNS, (9, 9.5, "cleo")]))["reference"]
    assert [each["match"] for each in compared["speakers"]] == ["x", "y", None]
    spans = {each["kind"]: each["spans"] for each in compared["errors"]}
    assert spans == {"missed": [9, 9.5], "false alarm": [4, 5], "confused": [3, 4]}
    assert (compared["by_speaker"], compared["rate"]) == (True, pytest.approx(2.5 / 6.5))

    plain = Activity([(1, 8, "speech")])
    for labels, reference, rate in ((plain, Activity(TURNS), 1 / 6), (Activity(TURNS), plain, 1 / 7)):
        compared = reported(noise, labels=labels, reference=reference)["reference"]
        assert (compared["by_speaker"], compared["rate"], len(compared["errors"])) == (False, pytest.approx(rate), 2)


@pytest.mark.parametrize(
    ("file", "truth"),
    [
        ("late.rttm", Activity([*TURNS, (60, 61, "ana")])),
        ("overrunning.rttm", Activity([(1, 61, "ana")])),
        ("silent.TextGrid", Activity(TURNS, duration=61)),
    ],
)
def test_a_reference_of_a_longer_recording_is_refused(noise, file, truth):
    truth.write(file)
    with pytest.raises(TalkspurtError, match=rf"{file}: runs until 61\.0 s, but talk\.wav ends at 10\.0 s"):
        reported(noise, labels=Activity(TURNS), reference=file)
    assert not Path("page.html").exists()


def test_labels_may_run_to_the_end_of_the_audio(noise):
    Path("open.segments").write_text("one talk 2 -1\n")
    data = reported(noise, labels="open.segments", reference="open.segments")
    assert data["speakers"][0]["spans"] == data["reference"]["speakers"][0]["spans"] == [2, 10]


def test_a_reference_file_is_picked_from_as_labels_are(noise):
    Activity([(50, 60, "zoe")], name="other").write("other.rttm")
    Activity(TURNS, name="talk").write("talk.rttm")
    Path("all.rttm").write_text(Path("other.rttm").read_text() + Path("talk.rttm").read_text())
    assert names(reported(noise, reference="all.rttm")["reference"]["speakers"]) == ["ana", "ben"]
    assert names(reported(noise, reference="all.rttm", tiers=["ben"])["reference"]["speakers"]) == ["ben"]
    data = reported(noise, labels="all.rttm", tiers=["ben"], reference="all.rttm", reference_tiers=["ana"])
    assert names(data["speakers"] + data["reference"]["speakers"]) == ["ben", "ana"]
    with pytest.raises(TalkspurtError, match="none was given"):
        reported(noise, reference_tiers=["ana"])

    Path("truth").mkdir()
    Path("all.rttm").rename("truth/talk.rttm")
    talkspurt.report_files([noise], "pages", each=True, reference="truth", tiers=["ben"], sound=False, jobs=1)
    assert names(data_of("pages/talk.html")["reference"]["speakers"]) == ["ben"]


def test_a_reference_that_knows_its_audio_moves_to_the_clock_shown(here, speech):
    tracks, _ = material.room("lapels", 2, 2)
    files = [save("ana.wav", tracks[0, : 20 * RATE]), save("ben.wav", tracks[1, 3 * RATE : 20 * RATE])]
    talkspurt.detect_speakers(files).write("true.json")
    data = reported(files[::-1], reference="true.json", align=True)
    assert data["reference"]["rate"] < 0.03
    assert [each["match"] for each in data["reference"]["speakers"]] == ["ana", "ben"]
    with pytest.raises(TalkspurtError, match=r"true\.json: other\.wav: is not the recording"):
        reported(save("other.wav", speech), reference="true.json")


@pytest.fixture
def microphones(here):
    """Each is loud while its talker of TURNS speaks. Ben's has less gain than there is bleed on Ana's."""
    times, sound = np.arange(10 * RATE) / RATE, np.random.default_rng(0).normal(0, 0.1, 10 * RATE)
    ana, ben = (sound * ((start < times) & (times < end)) for start, end, _ in TURNS)
    return [save("ana.wav", ana + 0.2 * ben), save("ben.wav", 0.05 * (ben + 0.2 * ana))]


@pytest.mark.parametrize(
    ("speakers", "given", "expected"),
    [
        ("ana ben", "Anna Bernd", "Anna Bernd"),  # new names for those at the tracks
        ("ben ana", "Anna Bernd", "Bernd Anna"),
        ("MOT chi", "MOT CHI", "MOT CHI"),  # who has which track
        ("S0 S1", "Anna Bernd", "Anna Bernd"),  # the sound tells that
        ("S1 S0", "Anna Bernd", "Anna Bernd"),
    ],
)
def test_names_apply_to_labels(microphones, speakers, given, expected):
    labels = Activity([(*turn[:2], name) for turn, name in zip(TURNS, speakers.split(), strict=True)])
    labels.lines.extend(Line(*segment, "Hello") for segment in labels.segments)
    data = reported(microphones, labels=labels, names=given.split())
    assert names(data["tracks"]) == given.split()
    assert names(data["speakers"]) == [line[2] for line in data["lines"]] == expected.split()
    assert {(each["name"], each["colour"]) for each in data["tracks"]} == {
        (each["name"], each["colour"]) for each in data["speakers"]
    }


def test_names_follow_the_tracks_and_not_the_order_of_speaking(microphones):
    labels = Activity([(1, 4, "S0"), (5, 8, "S1")])
    assert names(reported(microphones[::-1], labels=labels, names=["Bernd", "Anna"])["speakers"]) == ["Anna", "Bernd"]


def test_one_track_takes_a_name_for_each_speaker(noise):
    assert names(reported(noise, labels=Activity(TURNS), names=["A", "B"])["speakers"]) == ["A", "B"]
    assert names(reported(noise, labels=Activity(TURNS), names=["ben", "A"])["speakers"]) == ["A", "ben"]
    with pytest.raises(TalkspurtError, match="3 names fit neither"):
        reported(noise, labels=Activity(TURNS), names=["A", "B", "C"])


@pytest.mark.parametrize(("count", "title"), [(1, "a"), (3, "a, b and c"), (6, "a, b, c and 3 more")])
def test_the_title_names_all_tracks(here, count, title):
    reported([save(f"{name}.wav", np.zeros(RATE)) for name in "abcdef"[:count]], labels=Activity([]))
    assert title_of("page.html") == title


def decibels(sound, start, end):
    return 20 * np.log10(sound[int(start * RATE) : int(end * RATE)].std() + 1e-12)


@pytest.mark.parametrize("speakers", [("ana", "ben"), ("S0", "S1")], ids=["at their tracks", "at none"])
def test_a_quiet_microphone_is_as_loud_as_the_others_and_a_dead_one_is_not(here, speech, speakers):
    said, tracks = speech[RATE : 6 * RATE], np.random.default_rng(0).normal(0, 1e-5, (3, 30 * RATE))
    tracks[0, : 5 * RATE] += said
    tracks[1, 22 * RATE : 27 * RATE] += 0.01 * said
    tracks[1] += 0.02  # a DC offset, far above the voice
    files = [
        save(f"{name}.wav", track, subtype="FLOAT") for name, track in zip(("ana", "ben", "off"), tracks, strict=True)
    ]
    data = reported(files, labels=Activity([(0, 5, speakers[0]), (22, 27, speakers[1])]), sound=True)
    sound = sound_of("page.html")
    assert len(sound) == 30 * RATE
    assert -30 < decibels(sound, 0, 5) == pytest.approx(decibels(sound, 22, 27), abs=2)
    assert decibels(sound, 6, 21) < decibels(sound, 0, 5) - 30
    assert np.abs(sound).max() < 1
    assert set(data["tracks"][2]["peaks"]["bytes"]) == {"A"}  # drawn flat


def test_silence_stays_silent(here):
    data = reported(save("a.wav", np.random.default_rng(0).normal(0, 1e-4, 2 * RATE)), sound=True)
    assert data["speech"] == 0
    assert decibels(sound_of("page.html"), 0, 2) < -70
