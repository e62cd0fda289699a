"""Who speaks when, by the default method."""

from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.recording.frames import analyse
from talkspurt.speakers.naming import nearest_tracks
from talkspurt.speakers.step1_survey.rooms import survey_rooms
from talkspurt.speakers.step2_signatures import pieces
from talkspurt.speakers.step3_grouping import groups, talkers
from talkspurt.speakers.step3_grouping.verdicts import Verdicts
from talkspurt.speakers.step5_decision import network
from tests import calls, material
from tests.material import RATE, assert_same_segments, encode
from training.rooms.views import HeldFrames


def detect(tracks, **options):
    return talkspurt.detect_speakers(tracks, sample_rate=RATE, **options)


def own_share(labels, found, speaker, called):
    """How much of one talker's speech went to the talker of this name."""
    ours, theirs = (
        talkspurt.Activity([each for each in source.segments if each.speaker == name], (name,), source.duration)
        for source, name in ((labels, speaker), (found, called))
    )
    return 1 - talkspurt.score(ours, theirs).miss_rate


@pytest.fixture(scope="module")
def three():
    tracks, labels = material.room()
    return tracks, labels, detect(tracks)


@pytest.mark.parametrize(
    ("layout", "people", "microphones", "seconds", "limit"),
    [
        ("headsets", 2, 2, 45, 0.04),
        ("lapels", 3, 3, 45, 0.05),
        ("lapels", 2, 3, 45, 0.05),
        ("lapels", 8, 8, 90, 0.06),
        ("desks", 1, 2, 30, 0.04),
        ("table", 3, 5, 45, 0.08),
        ("walls", 3, 32, 30, 0.12),
    ],
)
def test_rooms(layout, people, microphones, seconds, limit):
    tracks, labels = material.room(layout, people, microphones, seconds)
    found = detect(tracks)
    assert len(found.speakers) == people
    assert talkspurt.score(labels, found).der < limit
    if layout in ("headsets", "lapels"):
        assert min(own_share(labels, found, name, name) for name in labels.speakers) > 0.9


def test_overlap_is_found(three):
    _, labels, found = three
    overlap = [talkspurt.score(each, each) for each in (labels, found)]
    true, ours = (each.speaker_time - each.speech for each in overlap)
    assert ours == pytest.approx(true, rel=0.25)
    assert true > 2


def test_gains_and_order_do_not_matter(three):
    tracks, _, found = three
    changed = detect(tracks[[2, 0, 1]] * np.float32([[0.003], [30], [1]]), names=["ch3", "ch1", "ch2"])
    apart = np.abs(changed.probabilities[[1, 2, 0]] - found.probabilities)  # by the networks' rounding to 8 bits
    assert apart.max() < 0.15
    assert apart.mean() < 0.003
    assert changed.speakers == ("ch3", "ch1", "ch2")


@pytest.mark.parametrize("extra", ["silent", "hiss", "copy", "inverted copy", "mix", "room", "music"])
def test_odd_tracks_do_not_upset_it(three, extra):
    tracks, labels, _ = three
    track = {
        "silent": 0 * tracks[0],
        "hiss": 0.01 * np.random.default_rng(0).standard_normal(tracks.shape[1]),
        "copy": tracks[1],
        "inverted copy": -0.3 * tracks[1],
        "mix": tracks.mean(axis=0),
        "room": sum(calls.echo_of(track, 0.005, seed) for seed, track in enumerate(tracks)),
        "music": calls.music(45),
    }[extra]
    found = detect(np.vstack([tracks, track]))
    assert found.speakers == labels.speakers
    assert talkspurt.score(labels, found).der < 0.06


def test_a_remote_call_with_digital_silence():
    dry, labels = material.talk(3, 45, seed=1)
    found = detect(list(dry))
    assert found.speakers == labels.speakers
    assert talkspurt.score(labels, found).der < 0.04
    assert [track.alignment for track in found.tracks[1:]] == [talkspurt.Alignment(confidence=0)] * 2


@pytest.mark.parametrize(
    "echoes",
    [[(0, 1, 0.3, 30)], [(0, 1, 0.15, 15), (1, 0, 0.6, 25)], [(2, 0, 0.4, 20), (2, 1, 0.4, 20), (0, 1, 0.4, 20)]],
)
def test_an_echo_is_not_speech(echoes):
    tracks, labels = calls.call(echoes)
    found = detect(tracks)
    assert found.speakers == labels.speakers
    assert talkspurt.score(labels, found).der < 0.04


@pytest.mark.parametrize(("long", "short"), list(permutations(material.VOICES, 2)))
def test_someone_who_speaks_only_while_another_does(long, short):
    def longest_sentence(name):
        samples, labels = material.voice(name)
        start, end, _ = max(labels.segments, key=lambda each: each.end - each.start)
        return samples[int(start * RATE) : int(end * RATE)]

    first, second = longest_sentence(long), longest_sentence(short)
    found = detect(np.stack([first, np.pad(second[:RATE], (RATE // 2, len(first) - 3 * RATE // 2))]))
    assert found.speakers == ("ch1", "ch2")
    np.testing.assert_allclose(found.spans()["ch2"], [[0.5, 1.5]], atol=0.1)


@pytest.mark.parametrize(("loudness", "chance", "people"), [(1, 0.7, 3), (1, 0.99, 4), (5, 0.7, 4)])
def test_music_that_passes_for_a_voice_is_no_talker(three, loudness, chance, people):
    """It would be one if the speech network were sure, or if the track got louder as a microphone does."""
    tune = calls.music(45)
    tune[10 * RATE : 20 * RATE] *= loudness
    records = np.concatenate(list(analyse([np.vstack([three[0], tune])], 4)), axis=1)
    records["speech"][3] = 0
    records["speech"][3, 625:1250] = chance
    assert survey_rooms(HeldFrames(records))[1].rooms.tolist() == [0, 0, 0, 3][:people]


@pytest.mark.parametrize("bleed", [0, 0.1])
def test_someone_who_only_says_yes(bleed):
    dry, _ = material.talk(2, 40, seed=2)
    samples, labels = material.voice("cori")
    word = samples[int(labels.segments[0].start * RATE) : int(labels.segments[0].end * RATE)]
    dry = np.pad(dry, ((0, 1), (0, 2 * RATE)))
    dry[2, 41 * RATE :][: len(word)] = word / word.std()
    found = detect(np.array([material.with_noise(t, 45, k) for k, t in enumerate(dry + bleed * dry.sum(axis=0))]))
    assert found.speakers == ("ch1", "ch2", "ch3")
    assert [round(each.start) for each in found.segments if each.speaker == "ch3"] == [41]


def test_one_word_in_a_long_recording():
    dry, _ = material.talk(2, 60, seed=2)
    samples, labels = material.voice("cori")
    word = samples[int(labels.segments[0].start * RATE) : int(labels.segments[0].end * RATE)]
    dry = np.pad(np.tile(dry, 10), ((0, 1), (0, 2 * RATE)))
    dry[2, 601 * RATE :][: len(word)] = word / word.std()
    found = detect(dry + 0.05 * dry.sum(axis=0) + 0.003 * np.random.default_rng(0).standard_normal(dry.shape, "f"))
    assert [round(each.start) for each in found.segments if each.speaker == "ch3"] == [601]


def test_only_one_track_has_speech(speech, caplog):
    found = detect(np.stack([0 * speech, speech]))
    assert found.speakers == ("ch2",)
    assert "ch2 is the single track with speech" in caplog.text
    assert_same_segments(found, talkspurt.detect(speech, sample_rate=RATE), within=0.1)


@pytest.mark.parametrize("method", ["network", "smm-nica"])
@pytest.mark.parametrize("samples", [3, 5 * RATE])
def test_nobody_speaks(method, samples):
    found = detect(np.zeros((2, samples)), method=method)
    assert (found.speakers, found.segments, len(found.probabilities)) == ((), [], 0)
    assert detect(np.zeros((2, samples)), method=method, speakers=2).speakers == ("ch1", "ch2")


def test_the_count_can_be_fixed(three):
    tracks, labels, _ = three
    assert len(detect(tracks, speakers=2).speakers) == 2
    found = detect(np.vstack([tracks, 0 * tracks[0]]), speakers=4)  # the fourth never speaks
    assert found.speakers == ("ch1", "ch2", "ch3", "ch4")
    assert talkspurt.score(labels, found).der < 0.05


def group_by(same, homes, monkeypatch, **options):
    """The talker of each of 20 pieces in a row, if the network said this of them."""
    frames = np.full(20, 25, np.float32)
    verdicts = Verdicts(np.float32(same), np.ones(20, np.float32), np.eye(2, dtype=np.float32)[homes], frames / 25)
    monkeypatch.setattr(groups, "judge", lambda *_: verdicts)
    signatures = SimpleNamespace(frames=frames, middles=lambda: frames.cumsum())
    return groups.group(signatures, None, least=10, **options).likely.argmax(axis=0)


@pytest.mark.parametrize(
    ("kinds", "homes", "people"),
    [([0] * 12 + [1] * 8, [0] * 20, 1), ([0, 1] * 10, [0] * 20, 2), ([0] * 12 + [1] * 8, [0] * 12 + [1] * 8, 2)],
)
def test_signatures_that_succeed_each_other_on_a_track_are_an_edit(kinds, homes, people, monkeypatch):
    assert len(set(group_by(np.where(np.equal.outer(kinds, kinds), 1, 0.2), homes, monkeypatch))) == people


@pytest.mark.parametrize(("alike", "count", "people"), [(0.6, None, 1), (0.6, 2, 2), (0.95, 2, 1)])
def test_a_count_splits_only_what_is_in_doubt(alike, count, people, monkeypatch):
    kinds = [0, 1] * 10
    same = np.where(np.equal.outer(kinds, kinds), 1, alike)
    assert len(set(group_by(same, kinds, monkeypatch, count=count))) == people


def test_names(three):
    tracks = np.vstack([0 * three[0][0], three[0]])
    assert detect(tracks, names=["none", "a", "b", "c"]).speaker_tracks == {"a": "a", "b": "b", "c": "c"}
    assert detect(tracks, names=["a", "b", "c"]).speaker_tracks == {"a": "ch2", "b": "ch3", "c": "ch4"}


def test_talkers_share_a_track_only_when_it_is_plain():
    assert nearest_tracks(np.array([[0.7, 0.3], [0.9, 0.1]]), 2) == [1, 0]
    assert nearest_tracks(np.array([[0.99, 0.01], [0.98, 0.02]]), 3) == [0, 0, 1]


def test_long_recordings_are_linked_section_by_section(monkeypatch):
    tracks, labels = material.room("lapels", 3, 3, 150)
    monkeypatch.setattr(pieces, "SECTION", 24)
    monkeypatch.setattr(talkers, "SECTION", 24)  # so few that the linking needs two levels
    found = detect(tracks)
    assert found.speakers == labels.speakers
    assert talkspurt.score(labels, found).der < 0.06


def test_joins_between_blocks_do_not_show(three, monkeypatch):
    monkeypatch.setattr(network, "_WINDOW", 256)
    np.testing.assert_allclose(detect(three[0]).probabilities, three[2].probabilities, atol=1e-4)


def test_the_number_of_threads_changes_nothing(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 4)
    monkeypatch.setattr(pieces, "SECTION", 40)
    monkeypatch.setattr("talkspurt.speech.network.detector.window_size", lambda _: 1024)
    tracks = material.room()[0]
    one, four = (detect([tracks[0], tracks[1, RATE:], tracks[2]], threads=threads) for threads in (1, 4))
    np.testing.assert_array_equal(one.probabilities, four.probabilities)
    assert one.tracks == four.tracks


def test_files_of_mixed_formats_rates_and_lengths(three, tmp_path):
    tracks, labels, _ = three
    soundfile.write(tmp_path / "ana.wav", soxr.resample(tracks[0], RATE, 48000), 48000)
    encode(tmp_path / "ben.mp3", np.stack([tracks[1], -tracks[1]]), codec="libmp3lame", rate=44100)
    (tmp_path / "other").mkdir()
    soundfile.write(
        tmp_path / "other" / "ana.flac", np.pad(np.stack([0 * tracks[2], tracks[2]]).T, ((0, RATE), (0, 0))), RATE
    )
    found = talkspurt.detect_speakers([tmp_path / "ana.wav", tmp_path / "ben.mp3", tmp_path / "other" / "ana.flac"])
    assert (found.speakers, found.duration) == (("ana", "ben", "ana-2"), 46)
    assert talkspurt.score(labels, found).der < 0.05


def test_channels_or_streams_of_one_file(three, tmp_path):
    tracks, _, expected = three
    soundfile.write(tmp_path / "a.wav", tracks.T, RATE, subtype="FLOAT")
    encode(tmp_path / "a.mkv", tracks[0], np.stack([tracks[1]] * 2), tracks[2], codec="pcm_f32le")
    for audio in (tmp_path / "a.wav", [tmp_path / "a.wav"], tmp_path / "a.mkv"):
        assert talkspurt.detect_speakers(audio).segments == expected.segments
    assert [(t.stream, t.channel) for t in talkspurt.detect_speakers(tmp_path / "a.mkv").tracks] == [
        (1, None),
        (2, None),
        (3, None),
    ]


def test_tracks_that_cannot_be_told_apart(speech, tmp_path):
    twins = encode(tmp_path / "mono.m4a", np.stack([speech, 0.5 * speech]), codec="aac")
    coded = encode(tmp_path / "copy.mp3", speech, codec="libmp3lame", rate=44100)
    for audio in (np.stack([speech, speech]), [speech, -0.1 * speech[1234:]], twins, [speech, coded]):
        with pytest.raises(TalkspurtError, match="cannot be told apart"):
            detect(audio)
    for audio in (speech, [speech], coded):
        with pytest.raises(TalkspurtError, match="single track"):
            detect(audio)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"speakers": 0}, "speakers must be"),
        ({"method": "magic"}, "no method"),
        ({"names": ["a", "a"]}, "differ"),
        ({"names": "ab"}, "list of names"),
        ({"names": ["a"], "speakers": 2}, "1 names fit neither"),
        ({"method": "m-nica", "speakers": 3}, "from 1 to 2"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(TalkspurtError, match=cause):
        detect(np.ones((2, 1000)), **options)


def test_bad_lists(speech):
    for audio, cause in (
        ([], "no tracks"),
        ([speech] * 65, "limit of 64"),
        ([speech, speech * np.nan], "track 2: holds NaN"),
    ):
        with pytest.raises(TalkspurtError, match=cause):
            detect(audio)


def test_heavy_bleed(shared):
    labels = talkspurt.read(shared / "two-mics" / "heavy-bleed.rttm")
    found = talkspurt.detect_speakers(shared / "two-mics" / "heavy-bleed.m4a")
    assert talkspurt.score(labels, found).der < 0.15
    for own, other in (("ch1", "ch2"), ("ch2", "ch1")):
        assert own_share(labels, found, own, own) > 0.9
        assert own_share(labels, found, own, other) < 0.1


def test_a_real_dialogue(shared):
    found = talkspurt.detect_speakers(shared / "two-mics" / "utep_21d.flac")
    both = talkspurt.score(found, found)
    assert found.speakers == ("ch1", "ch2")
    assert both.speaker_time < 1.1 * both.speech
