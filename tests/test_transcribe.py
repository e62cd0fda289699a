"""`transcribe` as a whole: with a stand-in recogniser, and with Whisper where .ci/run has converted it."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr

import talkspurt
from talkspurt import Activity, TalkspurtError
from talkspurt.support import progress
from tests import material
from tests.material import RATE
from training import sounds

TINY = Path(__file__).parent.parent / "build" / "whisper-tiny"
needs_whisper = pytest.mark.skipif(not (TINY / "model.bin").exists(), reason="no build/whisper-tiny; see .ci/run")
SENTENCES = "yes the ferry leaves at seven so we should pack tonight i found your blue umbrella behind the piano"


@pytest.fixture(scope="module")
def room():
    return material.room("lapels", 2, 2, 30)


def word_times(talk, speaker=None):
    return np.array(sorted(word[:2] for line in talk.lines for word in line.words if speaker in (None, line.speaker)))


def assert_words_follow(talk, truth, names=None, shift=0.0):
    """Each word lies in a turn of its speaker, and each turn has words from near its start to near its end."""
    for name, turns in zip(names or truth.speakers, truth.spans().values(), strict=True):
        times = word_times(talk, name) - shift
        homes = [np.flatnonzero((start > turns[:, 0] - 0.2) & (end < turns[:, 1] + 0.3)) for start, end in times]
        assert all(map(len, homes))
        own = [times[[number in each for each in homes]] for number in range(len(turns))]
        np.testing.assert_allclose([(each.min(), each.max()) for each in own], turns, atol=0.4)


def test_each_talker_gets_their_own_words(whisper, room):
    tracks, truth = room
    stages = []
    with progress.listening(lambda *told: stages.append(told)):
        talk = talkspurt.transcribe(tracks, sample_rate=RATE, names=["ana", "ben"])
    assert_words_follow(talk, truth, ["ana", "ben"])
    assert talk.lines == sorted(talk.lines)
    assert talk.segments == talkspurt.detect_speakers(tracks, sample_rate=RATE, names=["ana", "ben"]).segments
    assert len(whisper.heard) == 2
    assert sum(seconds for seconds, _ in whisper.heard) < 1.3 * sum(end - start for start, end, _ in truth.segments)
    assert stages[-1][0] == "Transcribing"
    assert 0 < stages[-1][1] < stages[-1][2]


@pytest.mark.parametrize("late", [0, 1])
def test_times_follow_the_first_recorder(whisper, room, here, late):
    tracks, truth = room
    quiet = 1e-4 * sounds.coloured_noise(4 * RATE, np.random.default_rng(0))
    own = [track if number == late else np.r_[quiet, track] for number, track in enumerate(tracks)]
    material.save("ana.wav", own[0])
    material.save("ben.flac", soxr.resample(np.stack([own[1], -own[1]], axis=1), RATE, 44100).T, 44100)
    talk = talkspurt.transcribe(["ana.wav", "ben.flac"])
    assert_words_follow(talk, truth, ["ana", "ben"], shift=4 * late)
    talk.write("talk.json")
    talk.write("talk.rttm")
    for again in (talkspurt.transcribe("talk.json"), talkspurt.transcribe(["ana.wav", "ben.flac"], labels="talk.rttm")):
        assert_words_follow(again, truth, ["ana", "ben"], shift=4 * late)
        material.assert_same_segments(again, talk, within=0.002)


def test_a_late_start_and_a_gap_shift_nothing(whisper, speech, here):
    first, second = speech[: 6 * RATE], speech[6 * RATE :]
    material.encode(here / "film.mkv", [(3, first), (20, second)], codec="flac", video=True)
    plain, found = (word_times(talkspurt.transcribe(audio, sample_rate=RATE)) for audio in (speech, "film.mkv"))
    expected = plain + np.where(plain < 6, 3, 14)
    # The stand-in may join two bursts that it parted before, which loses two of the 30 edges and moves none.
    assert np.sort(np.abs(found.ravel()[:, None] - expected.ravel()).min(axis=0))[:-2].mean() < 0.025


def test_a_mixed_track_has_no_names_or_those_of_labels(whisper, room):
    tracks, truth = room
    mix = tracks.sum(axis=0)
    for audio in (mix, np.stack([mix, 0.5 * mix])):
        assert {line.speaker for line in talkspurt.transcribe(audio, sample_rate=RATE).lines} == {"speech"}
    assert {line.speaker for line in talkspurt.transcribe(mix, sample_rate=RATE, names=["ana"]).lines} == {"ana"}
    diarized = Activity((start, end, f"SPEAKER_{who}") for start, end, who in truth.segments)
    anyone = Activity((start, end, "speech") for start, end in truth.anyone())
    for audio in (mix, np.stack([mix, mix])):
        once = word_times(talkspurt.transcribe(audio, sample_rate=RATE, labels=anyone))
        for names in (None, ["ana", "ben"]):
            talk = talkspurt.transcribe(audio, sample_rate=RATE, labels=diarized, names=names)
            assert np.array_equal(word_times(talk), once)
            assert (talk.speakers, talk.duration) == (tuple(names or diarized.speakers), 30)
            for who, turns in talk.spans().items():
                ends = word_times(talk, who)[:, 1:] - 0.1
                assert ((turns[:, 0] - 0.3 < ends) & (ends < turns[:, 1] + 0.3)).any(axis=1).all()
                assert len(ends) > len(once) / 4


def test_a_files_channels_are_microphones_if_they_tell_talkers_apart(whisper, room):
    tracks, truth = room
    for labels in (None, truth):
        assert_words_follow(talkspurt.transcribe(tracks, sample_rate=RATE, labels=labels), truth)
    assert talkspurt.transcribe(tracks, sample_rate=RATE, multitrack=False).speakers == ("speech",)


def test_the_recogniser_never_hears_silence_or_music(whisper, speech, here):
    rng = np.random.default_rng(0)
    for sound in (np.zeros(8 * RATE), 0.01 * sounds.coloured_noise(8 * RATE, rng), 0.1 * sounds.notes(8 * RATE, rng)):
        for labels in (None, Activity([(1, 7, "ana")])):
            talkspurt.transcribe(sound, sample_rate=RATE, labels=labels).write("talk.vtt")
            assert (here / "talk.vtt").read_text() == "WEBVTT\n"
    assert talkspurt.transcribe(np.zeros((2, 8 * RATE)), sample_rate=RATE, multitrack=True).lines == []
    assert whisper.heard == []
    (here / "segments").write_text("all audio 0 -1\n")
    talk = talkspurt.transcribe(np.r_[sound, speech], sample_rate=RATE, labels="segments")
    assert (whisper.heard[0][0] < 13, talk.lines[0].start > 7.4, talk.segments[0].end) == (True, True, 20)


def test_the_language_is_that_of_most_speech_and_stays(whisper, room):
    tracks, truth = room
    labels = Activity([truth.segments[0], *(each for each in truth.segments if each.speaker == "ch2")])
    for language in (None, "FR-ca"):
        talkspurt.transcribe(tracks, sample_rate=RATE, labels=labels, language=language)
    assert min(whisper.heard)[0] < 5
    assert [language for _, language in whisper.heard] == ["en", "en", "fr", "fr"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"language": "english"}, "has no language 'english'; choose from en, fr"),
        ({"speakers": 2}, "single track.*One microphone"),
        ({"names": ["a", "b"], "multitrack": False}, "cannot be told apart"),
        ({"device": "tpu"}, "no device"),
        ({"threads": 0}, "threads must be"),
        ({"labels": Activity([(1, 2, "a"), (50, 51, "a")])}, "a label starts at 50.0 s"),
    ],
)
def test_faults(whisper, speech, options, cause):
    with pytest.raises(TalkspurtError, match=cause):
        talkspurt.transcribe(speech, sample_rate=RATE, **options)


def test_without_the_extra(speech, monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(TalkspurtError, match='needs the extra "transcribe"'):
        talkspurt.transcribe(speech, sample_rate=RATE)


def test_folders(whisper, room, speech, here):
    for name, track in zip(("ana", "ben"), room[0], strict=True):
        material.save(f"in/first/{name}.wav", track[: 15 * RATE])
    material.save("in/second/mix.wav", speech)
    (here / "in/third").mkdir()
    (here / "in/third/bad.wav").write_text("no audio")
    outcome = talkspurt.transcribe_files("in", "out", format="text", jobs=1)
    assert (material.listing("out"), len(outcome.failed)) == (["first.txt", "second.txt"], 1)
    assert {line.speaker for line in talkspurt.read("out/first.txt").lines} == {"ana", "ben"}
    assert len(talkspurt.transcribe_files("in", "out", format="text", jobs=1).skipped) == 2
    assert len(talkspurt.transcribe_files("in", "out", format="text", language="fr", jobs=1).written) == 2

    for name in ("ana", "ben"):
        (here / "labels").mkdir(exist_ok=True)
        Activity([(0, 15, name.upper())]).write(f"labels/{name}.rttm")
    talkspurt.transcribe_files("in/first", "each", each=True, labels="labels", jobs=1)
    assert talkspurt.read("each/ben.json").lines[0].speaker == "BEN"
    Activity([(0, 15, "Ben")]).write("labels/ben.rttm")
    assert talkspurt.transcribe_files("in/first", "each", each=True, labels="labels", jobs=1).written == [
        Path("each/ben.json")
    ]


def test_all_formats_with_text_read_back(whisper, room, here):
    talk = talkspurt.transcribe(room[0], sample_rate=RATE, names=["Ana B.", "bén"])
    for suffix in ("json", "vtt", "srt", "TextGrid", "eaf", "csv", "txt"):
        talk.write(f"talk.{suffix}")
        assert [line[:4] for line in talkspurt.read(f"talk.{suffix}").lines] == [line[:4] for line in talk.lines]
    assert talkspurt.read("talk.json").lines == talk.lines


def said(talk, speaker):
    return re.findall(r"\w+", " ".join(line.text for line in talk.lines if line.speaker == speaker).lower())


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """ana says three sentences, and then ben the last of them. Each microphone hears the other too."""
    ana, ben = (material.voice(name) for name in ("lj", "john"))
    start, end = (round(time * RATE) for time in ben[1].segments[-1][:2])
    dry = np.zeros((2, 16 * RATE), np.float32)
    dry[0, : 9 * RATE], dry[1, 10 * RATE :][: end - start] = ana[0][: 9 * RATE], ben[0][start:end]
    folder = tmp_path_factory.mktemp("pair")
    tracks = [material.with_noise(dry[k] + 0.25 * np.roll(dry[1 - k], 60), 40, k) for k in (0, 1)]
    return [material.save(folder / name, track) for name, track in zip(("ana.wav", "ben.wav"), tracks, strict=True)]


@needs_whisper
def test_whisper_doubles_no_words(pair, caplog):
    caplog.set_level("INFO", "talkspurt")
    talk = talkspurt.transcribe(pair, model=TINY, threads=1)
    ana, ben = said(talk, "ana"), said(talk, "ben")
    assert len(set(ana) & set(SENTENCES.split())) >= 14
    assert (len(ana) <= 21, len(ben) >= 4, len(set(ana) & set(ben)) <= 2) == (True, True, True)
    umbrella = next(word for line in talk.lines for word in line.words if word.text == "umbrella")
    assert 6.8 < umbrella.start < umbrella.end < 8
    assert word_times(talk, "ben").min() > 9.8
    assert "language seems to be en" in caplog.text


@needs_whisper
def test_the_command(command, pair, tmp_path):
    options = ["--model", TINY, "--language", "en", "--threads", "1"]
    run = command("transcribe", *pair, *options)
    assert re.fullmatch(r"(\[0:\d\d\.\d{3} - 0:\d\d\.\d{3}\] (ana|ben): .+\n)+", run.stdout), run.stderr
    run = command("transcribe", pair[0].parent, *options, "-o", "out")
    (written,) = (tmp_path / "out").glob("*.json")
    assert json.loads(written.read_text())["lines"][0]["words"], run.stderr


def test_a_damaged_model(speech, here):
    pytest.importorskip("faster_whisper")
    for name in ("model.bin", "tokenizer.json"):
        (here / name).write_bytes(b"")
    with pytest.raises(TalkspurtError, match=r"the model cannot be loaded \(.*\)$"):
        talkspurt.transcribe(speech, sample_rate=RATE, model=here)
