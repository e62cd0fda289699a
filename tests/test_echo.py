"""Live detection through an agent's echo."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soxr
from scipy import signal

import talkspurt
from talkspurt import Stream, TalkspurtError
from talkspurt.audio import playout
from talkspurt.audio.live import LiveFrames
from talkspurt.audio.playback import PlaybackFrames
from talkspurt.audio.spectra import WINDOW
from talkspurt.speech.live.echo.bands import BINS, USED_BINS
from talkspurt.speech.live.echo.filter import DENSITY, TAPS, EchoFilter
from talkspurt.speech.live.echo.tracker import EchoTracker
from talkspurt.speech.live.network import STEP
from tests.agent_calls import assert_only_the_user, call
from tests.material import RATE
from tests.test_agents import encoded, pieces
from training import sounds


def times(stream, microphone, playback, size=None):
    cut = (pieces(each, size or len(microphone)) for each in (microphone, playback))
    events = [event for chunk, played in zip(*cut, strict=True) for event in stream.push(chunk, playback=played)]
    return [time for _, time in events + stream.flush()]


def alone(microphone, rate=RATE, **options):
    stream = Stream(rate, **options)
    return [time for _, time in stream.push(microphone) + stream.flush()]


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"echo_db": -15, "delays": (0.0,)},
        {"delays": (0.5,)},
        {"delays": (0.1, 0.42, 0.42)},
        {"echo_db": -200},
        {"music": True, "echo_db": 5},
        {"rate": 8000},
        {"rate": 22050},
        {"rate": 48000},
    ],
    ids=str,
)
def test_only_the_user_is_reported(kind):
    assert_only_the_user(times(Stream(kind.get("rate", RATE)), *call(**kind)))


def test_without_the_playback_its_echo_is_speech():
    assert alone(call()[0])[0] < 2


def test_the_agent_does_not_become_the_near_talker():
    assert_only_the_user(times(Stream(foreground=True), *call()))


@pytest.mark.parametrize("gains", [(1e-4, 3e4), (3e4, 1e-4)])
def test_neither_gain_matters(gains):
    scaled = (each * np.float32(gain) for each, gain in zip(call(), gains, strict=True))
    assert times(Stream(), *scaled) == pytest.approx(times(Stream(), *call()), abs=0.02)


def test_leaps_of_level_and_digital_silence_do_no_lasting_harm():
    rng, stream = np.random.default_rng(0), Stream()
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        for gains in rng.choice([0, 1e-12, 1e-8, 1e-4, 1], (40, 2)) * 3e4:
            chunk, played = rng.standard_normal((2, rng.integers(100, 8000))) * gains[:, None]
            stream.push(chunk, playback=played)
            assert 0 <= stream.probability <= 1
    stream.push(np.zeros(RATE))
    stream.flush()
    begun = stream.time
    assert_only_the_user(np.array(times(stream, *(each * 3e4 for each in call()))) - begun)


@pytest.mark.parametrize("rate", [16000, 22050])
def test_events_do_not_depend_on_the_chunks_nor_on_how_silence_is_given(rate):
    (microphone, playback), stream, found = call(rate=rate), Stream(rate), []
    cuts = np.sort(np.random.default_rng(0).integers(len(playback), size=400))
    for start, stop in pairwise([0, 0, *cuts, len(playback)]):
        played = playback[start:stop]
        found += stream.push(microphone[start:stop], playback=played if played.any() else None)
    assert [time for _, time in found + stream.flush()] == times(Stream(rate), microphone, playback)


@pytest.mark.parametrize("encoding", ["mulaw", "alaw", "s16le"])
def test_bytes_may_be_cut_anywhere_and_silent_playback_changes_nothing(encoding):
    microphone, playback = call(rate=8000)
    heard, played, silent = (encoded(each, encoding) for each in (microphone, playback, 0 * playback))
    assert_only_the_user(times(Stream(8000, encoding=encoding), heard, played, 333))
    assert times(Stream(8000, encoding=encoding), heard, silent, 333) == alone(heard, 8000, encoding=encoding)


def test_playback_may_begin_in_the_middle_of_a_sample():
    (heard, played), stream = (encoded(each, "s16le") for each in call(rate=8000)), Stream(8000)
    stream.push(heard[:101])
    assert times(stream, heard[101:], played[101:]) == times(Stream(8000), heard, played)


def test_soon_after_the_playback_ends_a_stream_is_as_any_other():
    (microphone, playback), streams = call(), (Stream(), Stream())
    streams[0].push(microphone[: 3 * RATE], playback=playback[: 3 * RATE])
    streams[1].push(microphone[: 3 * RATE])
    for stream in streams:
        stream.push(microphone[3 * RATE : 5 * RATE])
    assert streams[0].probability == streams[1].probability


def test_several_channels():
    microphone, playback = call()
    stream = Stream()
    events = stream.push(np.stack([microphone, microphone / 2]), playback=np.stack([0 * playback, playback]))
    assert_only_the_user([time for _, time in events + stream.flush()])


@pytest.mark.parametrize(
    ("playback", "message"),
    [(np.zeros(49), "has 49 samples, and must have the chunk's 50"), (b"", "has 0"), (np.full(50, np.nan), "NaN")],
)
def test_a_refused_playback_changes_nothing(playback, message):
    stream = Stream()
    with pytest.raises(TalkspurtError, match=f"stream: playback: .*{message}"):
        stream.push(bytes(101), playback=playback)
    stream.push(bytes(1))
    assert stream.time == 0


def test_push_all_gives_each_stream_its_own_playback():
    calls = [call(), call(-200), (call()[0], None)]
    streams, found = [Stream() for _ in calls], [[] for _ in calls]
    with pytest.raises(TalkspurtError, match="3 streams need as many playbacks, not 1"):
        talkspurt.push_all(streams, [b""] * 3, playbacks=[None])
    with pytest.raises(TalkspurtError, match="chunk 2: stream: playback"):
        talkspurt.push_all(streams, [bytes(4)] * 3, playbacks=[b"loud", None, b""])
    for at in range(0, 12 * RATE, 2500):
        chunks, playbacks = zip(
            *((a[at : at + 2500], b if b is None else b[at : at + 2500]) for a, b in calls), strict=True
        )
        for own, events in zip(found, talkspurt.push_all(streams, chunks, playbacks=playbacks), strict=True):
            own += events
    expected = [times(Stream(), *calls[0]), times(Stream(), *calls[1]), alone(calls[2][0])]
    assert [[time for _, time in own + each.flush()] for own, each in zip(found, streams, strict=True)] == expected


def test_utterances_take_pairs():
    pairs = zip(*(pieces(encoded(each, "mulaw"), 160) for each in call(rate=8000)), strict=True)
    found = talkspurt.utterances(pairs, 8000, encoding="mulaw", with_playback=True, pad=0)
    assert_only_the_user([each[:2] for each in found])
    with pytest.raises(TalkspurtError, match="pairs, not bytes"):
        list(talkspurt.utterances([bytes(2)], with_playback=True))


def test_memory_does_not_grow():
    stream = Stream()
    times(stream, *call(), 4000)
    tracemalloc.start()
    times(stream, *call(), 4000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000  # the playback alone is twice that


def test_the_filter_agrees_with_a_plain_one():
    rng = np.random.default_rng(0)

    def drawn(*shape):
        return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]

    fast, weights, past = EchoFilter(()), np.zeros((TAPS, BINS), complex), np.zeros((TAPS, BINS))
    for _ in range(30):  # long enough for the history to move back
        played, errors, factors = drawn(STEP * DENSITY, BINS), drawn(STEP, BINS), drawn(1, BINS) / 2
        profile, windows = rng.random(TAPS, np.float32), []
        for frames in np.split(played, STEP):
            windows.append(past := np.concatenate([past, frames])[-TAPS:])
        np.testing.assert_allclose(fast.estimate(played), (weights * windows).sum(axis=1), rtol=1e-3, atol=1e-2)
        fast.adapt(errors, profile, factors)
        weights = factors * (weights + profile[:, None] * (np.conj(windows) * errors[:, None]).sum(axis=0))


def steps(microphone, playback, rate=RATE):
    """The spectra that a stream gives its tracker."""
    frames, played = LiveFrames(rate, STEP), PlaybackFrames(rate, STEP, DENSITY, USED_BINS)
    played.add(playback, 0)
    return [played.spectra(frames.spectra(span), round(frames.seconds * rate)) for span in frames.push(microphone)]


@pytest.mark.parametrize(("rate", "drift"), [(16000, 0), (16000, 3e-4), (11025, 0), (6000, 0)])
def test_a_linear_echo_is_cancelled(rate, drift):
    noise = signal.lfilter([1], [1, -0.5], sounds.white_noise(5 * RATE, np.random.default_rng(0)))
    late = soxr.resample(np.pad(noise, (3000, 0)), RATE, rate * (1 + drift))[: 5 * rate]
    tracker, left = EchoTracker(), []
    for step in steps(late.astype(np.float32), soxr.resample(noise, RATE, rate).astype(np.float32), rate):
        tracker.step(*step)
        left.append((tracker.features[1] - tracker.features[0])[:, :27].mean())
    assert 10 * np.log10(np.exp(np.mean(left[-10:]))) < -15


def test_training_sees_what_a_stream_does():
    from training.echo.examples import tracked

    pairs = [[np.pad(each[RATE : 3 * RATE], (512, 256)) for each in pair] for pair in (call(), call(-200))]
    # Training's frames are centred half a frame later.
    features, clues = tracked(*np.pad(np.stack(pairs, axis=1), [(0, 0), (0, 0), (128, 0)])[..., : 32 * 1024])
    for row, pair in enumerate(pairs):
        tracker = EchoTracker()
        for index, (heard, played) in enumerate(steps(*pair)[:31]):
            tracker.step(heard * WINDOW, played * WINDOW)  # training does not scale its transform
            ours = np.moveaxis(tracker.features, 0, -1)
            np.testing.assert_allclose(ours, features[row, STEP * index : STEP * (index + 1)], atol=0.02)
            np.testing.assert_allclose(tracker.clues, clues[row, index], atol=0.01)


def test_a_greeting_is_kept_until_the_microphone_is_heard(monkeypatch):
    monkeypatch.setattr(playout, "monotonic", lambda: 0.0)
    queue, tone = playout.Playout(), np.sin(np.arange(4800) / 20)
    queue.add((tone * 16384).astype(np.int16).tobytes(), 24000, 1)
    np.testing.assert_allclose(queue.take(800, 8000)[100:], tone[300:2400:3] / 2, atol=0.01)


def test_a_playout_follows_the_microphone_and_skips_what_it_missed(monkeypatch):
    now, queue = 0.0, playout.Playout()
    monkeypatch.setattr(playout, "monotonic", lambda: now)

    def next_sample():
        played = queue.take(800, 8000)
        return None if played is None else round(played[0] * 32768)

    assert next_sample() is None
    queue.add(np.arange(24000, dtype=np.int16).repeat(2).tobytes(), 8000, 2)
    assert [next_sample(), next_sample()] == [0, 800]
    now = 1.1  # no microphone audio has come for a while
    assert next_sample() == pytest.approx(8000, abs=8)
    queue.pause(0.25)
    now = 9.0
    assert next_sample() is None
    queue.resume()
    assert next_sample() == pytest.approx(8800 + 2000, abs=8)
    queue.clear()
    assert next_sample() is None
