"""Who speaks, as it happens: `SpeakerStream` and `listen --names`."""

import json
import pickle
from functools import cache

import numpy as np
import pytest
import soxr

from talkspurt import SpeakerStream, TalkspurtError
from talkspurt.audio.live import LiveFrames
from talkspurt.speakers.live.evidence import BLOCK, OF_PAIRS, Evidence
from talkspurt.speakers.live.running import Highest, Range, Smoothed
from talkspurt.speakers.live.tracks import STEP
from talkspurt.speech.mixtures import span_mask
from tests import material
from tests.material import RATE
from training import sounds

SECONDS = 24


@cache
def room(layout="lapels", talkers=2):
    tracks, labels = material.room(layout, talkers, talkers, SECONDS)
    return tracks, list(labels.spans().values())


def events(tracks, size=RATE, rate=RATE, **options):
    stream = SpeakerStream(rate, **options)
    found = [event for at in range(0, tracks.shape[1], size) for event in stream.push(tracks[:, at : at + size])]
    return found + stream.flush()


def marked(spans):
    return span_mask(np.rint(100 * np.reshape(spans, (-1, 2))).astype(int), 100 * SECONDS)


def marks(tracks, rate=RATE):
    """For each track, the 10 ms frames that its events mark."""
    found, names = events(tracks, rate=rate), [f"ch{number + 1}" for number in range(len(tracks))]
    assert all([kind for kind, _, who in found if who == name][::2].count("end") == 0 for name in names)
    return np.array([marked([time for _, time, who in found if who == name]) for name in names])


def errors(found, spans):
    """Missed and false frames of each talker on their own track, as a share of all speech."""
    true = np.array([marked(own) for own in [*spans, *[[]] * (len(found) - len(spans))]])
    return (found != true).sum() / true.sum()


def pcm(tracks):
    return (tracks * 30000).astype("<i2")


@pytest.mark.parametrize(
    ("layout", "talkers", "limit"), [("headsets", 2, 0.1), ("lapels", 3, 0.1), ("huddle", 2, 0.15)]
)
def test_each_talker_gets_their_own_speech(layout, talkers, limit):
    tracks, spans = room(layout, talkers)
    assert errors(marks(tracks), spans) < limit


def test_starts_come_within_a_quarter_of_a_second():
    tracks, spans = room()
    stream, delays = SpeakerStream(RATE, names=["0", "1"]), []
    for at in range(0, tracks.shape[1], 512):
        for kind, time, who in stream.push(tracks[:, at : at + 512]):
            assert (who in stream.speaking) == (kind == "start")
            if kind == "start":
                delays += [stream.time - start for start in spans[int(who)][:, 0] if abs(start - time) < 0.3]
    assert len(delays) > 4
    assert np.median(delays) < 0.25


def test_overlap_is_both_talkers():
    tracks, spans = room()
    both = marked(spans[0]) & marked(spans[1])
    assert both.sum() > 50
    assert marks(tracks).all(axis=0)[both].mean() > 0.7


@pytest.mark.parametrize("start", [0, SECONDS // 2])
def test_gains_need_not_match_or_stay(start):
    tracks, spans = room()
    gains = np.ones(tracks.shape, np.float32)
    gains[0, start * RATE :] = 0.1
    assert errors(marks(tracks * gains), spans) < 0.12


def test_a_common_gain_an_offset_and_the_order_of_tracks_change_nothing():
    tracks = room("lapels", 3)[0][:, : 10 * RATE]
    assert (marks(tracks) != marks((tracks[::-1] + 0.01) * np.float32(1e-3))[::-1]).mean() < 0.002


def test_a_lone_talker_on_the_quieter_track():
    tracks, labels = material.room("lapels", 1, 2, SECONDS)
    found = marks(tracks * np.float32([[0.05], [1]]))
    assert errors(found, list(labels.spans().values())) < 0.1
    assert found[1].mean() < 0.02


def test_noises_at_a_microphone_are_nobodys():
    rng = np.random.default_rng(0)
    puffs = np.hstack([sounds.coloured_noise(RATE, rng) * np.hanning(RATE) ** 4 for _ in range(8)])
    assert marks(np.stack([puffs, np.roll(puffs, 50) / 5]) + rng.normal(0, 1e-3, (2, len(puffs)))).sum() < 40


def test_tracks_without_bleed():
    dry, labels = material.talk(2, SECONDS, 0)
    assert errors(marks(0.05 * dry), list(labels.spans().values())) < 0.1


def test_dead_and_silent_tracks_are_nobodys_up_to_sixteen():
    tracks, spans = room()
    hiss = np.random.default_rng(0).normal(0, 0.01, (7, 8 * RATE))
    found = marks(np.vstack([tracks[:, : 8 * RATE], hiss, np.zeros_like(hiss)]))
    assert not found[2:].any()
    assert errors(found, [own.clip(max=8) for own in spans]) < 0.12


def test_a_muted_track_is_silent_and_then_works_again():
    tracks, spans = room()
    tracks = tracks.copy()
    tracks[0, 6 * RATE : 14 * RATE] = 0
    found = marks(tracks)
    assert not found[0, 620:1390].any()
    found[:, :1400] = False
    assert errors(found, [own.clip(14) for own in spans]) < 0.12


@pytest.mark.parametrize("rate", [8000, 44100])
def test_other_rates(rate):
    tracks, spans = room()
    assert errors(marks(soxr.resample(tracks.T, RATE, rate).T, rate), spans) < 0.1


def test_events_depend_on_neither_the_chunks_nor_another_stream():
    tracks = pcm(room()[0][:, : 8 * RATE])
    expected, data = events(tracks, size=8 * RATE), tracks.T.tobytes()
    assert {event.speaker for event in expected} == {"ch1", "ch2"}
    assert events(tracks, size=331) == expected
    stream, other, found = SpeakerStream(RATE, channels=2), SpeakerStream(RATE), []
    for at in range(0, len(data), 4097):
        found += stream.push(data[at : at + 4097])
        other.push(tracks[::-1, at // 5 : at // 5 + 1100])
    assert found + stream.flush() == expected


def test_flush_closes_what_is_open_and_the_stream_goes_on():
    tracks, spans = room()
    stream, middle = SpeakerStream(RATE, names=[" ana", "ben"]), round(spans[0][0].mean() * RATE)
    assert (stream.names, stream.probabilities, stream.flush()) == (("ana", "ben"), {"ana": 0, "ben": 0}, [])
    stream.push(tracks[:, :middle])
    assert stream.probabilities["ana"] > 0.5 > stream.probabilities["ben"]
    assert stream.flush() == [("end", middle / RATE, "ana")]
    assert (stream.speaking, stream.flush()) == ((), [])
    assert stream.push(tracks[:, middle : middle + RATE])[0] == ("start", middle / RATE, "ana")


def test_the_segment_rules_apply():
    tracks = room()[0][:, : 10 * RATE]
    assert len(events(tracks)) > len(events(tracks, min_silence=60)) == 4
    assert events(tracks, min_speech=60) == []


def test_what_is_remembered_does_not_grow():
    evidence, sizes = Evidence(2), []
    for block in spectra_of(room()[0][:, : 9 * RATE])[: 16 * BLOCK].reshape(16, BLOCK, 2, STEP, -1):
        evidence.of(block)
        evidence.learn(np.full((BLOCK, 2), 0.5, np.float32))
        sizes.append(len(pickle.dumps(evidence)))
    assert max(sizes) < 1.01 * sizes[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"names": ["ana"]}, "2 to 16 tracks, not 1"),
        ({"channels": 17}, "2 to 16 tracks, not 17"),
        ({"channels": 2.5}, "2 to 16 tracks, not 2.5"),
        ({"names": "ana,ben"}, "a list of names"),
        ({"names": ["ana", "ana"]}, "must differ"),
        ({"names": ["ana", "ben"], "channels": 3}, "3 channels need a name each"),
        ({"sample_rate": 6000}, "8000 Hz or more"),
        ({"encoding": "mp3"}, "no encoding"),
        ({"threshold": 2}, "threshold"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(TalkspurtError, match=cause):
        SpeakerStream(**options)


@pytest.mark.parametrize(
    ("names", "chunk", "cause"),
    [
        (None, bytes(64), "give names or channels"),
        (None, np.zeros(512), "takes one track"),
        (None, np.zeros((1, 512)), "2 to 16 tracks, not 1"),
        (None, np.zeros((17, 512)), "2 to 16 tracks, not 17"),
        (None, np.zeros((512, 2)), "transpose"),
        (None, np.full((3, 512), np.nan), "NaN"),
        (["ana", "ben"], np.zeros((8, 2)), "transpose"),
        (["ana", "ben"], np.zeros((3, 512)), r"not \(2 tracks"),
        (["ana", "ben"], np.full((2, 512), np.inf), "infinite"),
        (["ana", "ben"], [[0.0], [0.0, 0.0]], "not an array"),
    ],
)
def test_a_bad_chunk_is_refused_and_changes_nothing(names, chunk, cause):
    stream = SpeakerStream(RATE, names=names)
    with pytest.raises(TalkspurtError, match=cause):
        stream.push(chunk)
    assert stream.push([]) == stream.push(np.zeros((2, 4000))) == []
    assert stream.time == 0.25


def test_listen_prints_who_speaks(command, tmp_path):
    tracks = pcm(room()[0][:, : 8 * RATE])
    tracks.T.tofile(tmp_path / "show.raw")
    with open(tmp_path / "show.raw", "rb") as raw:
        run = command("listen", "--names", "ana,ben", stdin=raw)
    assert (run.returncode, run.stderr) == (0, "")
    expected = [event._asdict() for event in events(tracks, names=["ana", "ben"])]
    assert [json.loads(line) for line in run.stdout.splitlines()] == expected != []
    run = command("listen", "--names", "ana,ben", "--foreground", input="")
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)


def spectra_of(tracks):
    frames = LiveFrames(RATE, STEP)
    return np.array([frames.spectra(span) for span in frames.push(tracks)])


def test_training_sees_in_blocks_what_a_stream_sees_in_steps():
    spectra = spectra_of(room("lapels", 3)[0][:, : 7 * RATE])[: 12 * BLOCK]
    guesses = np.random.default_rng(0).random(spectra.shape[:2], np.float32)

    def evidence_in(size):
        evidence, found = Evidence(3), []
        for at in range(0, len(spectra), size):
            found.append(evidence.of(spectra[at : at + size]))
            evidence.learn(guesses[at : at + size])
        return [np.concatenate(each) for each in zip(*found, strict=True)]

    for steps, blocks in zip(evidence_in(1), evidence_in(BLOCK), strict=True):
        assert np.isclose(steps, blocks, atol=1e-3).mean() > 0.9999


def test_a_delayed_fainter_copy_gives_its_lead_and_ratio(speech):
    spectra, evidence = spectra_of(np.stack([speech, np.roll(speech, 40) / 2])), Evidence(2)
    for step in spectra:
        _, pairs = evidence.of(step[None])
        evidence.learn(np.zeros((1, 2), np.float32))
    values = np.split(pairs[0, :, 0], np.cumsum([feature.width for feature in OF_PAIRS])[:-1], axis=1)
    found = {row.name: (value[:, 0] - row.shift) / row.scale for row, value in zip(OF_PAIRS, values, strict=True)}
    np.testing.assert_allclose(np.sinh(2 * found["lead_high"]) / 2, [2.5, -2.5], atol=0.01)
    np.testing.assert_allclose(found["ratio_middle"], [np.log(4), -np.log(4)], atol=0.05)


def test_running_statistics_match_their_definitions():
    values = np.random.default_rng(0).normal(size=(100, 3)).astype(np.float32)
    ages = [np.arange(count)[::-1, None] for count in range(1, 101)]
    for running, plain in [
        (Highest(0.1), [(values[: len(age)] - 0.1 * age).max(axis=0) for age in ages]),
        (Smoothed(0.3), [(values[: len(age)] * 0.3 * 0.7**age).sum(axis=0) for age in ages]),
    ]:
        np.testing.assert_allclose(np.vstack([running(part) for part in np.split(values, [1, 30])]), plain, atol=1e-5)
    spread = Range((3,), 64)
    for number, row in enumerate(values):
        spread.add(row, np.array([True, number < 5, False]))
    np.testing.assert_array_equal(spread.low, [np.sort(values[-64:, 0])[2], values[:5, 1].min(), 0])
    np.testing.assert_array_equal(spread.high, [np.sort(values[-64:, 0])[-3], values[:5, 1].max(), 0])
