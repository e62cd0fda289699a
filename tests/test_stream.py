"""Live detection: `Stream`, `listen` and the pipecat analyzer."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
import tracemalloc
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr

import talkspurt
from talkspurt import Activity, Segment, SegmentRules, Stream, TalkspurtError
from talkspurt.audio.live import LiveFrames
from talkspurt.cli import listen
from talkspurt.labels.spans import find_spans
from talkspurt.speech.live.events import Events
from talkspurt.speech.mixtures import span_mask
from tests import material
from tests.material import RATE

LISTEN = [sys.executable, "-m", "talkspurt", "listen"]


def events(audio, size=512, rate=RATE):
    stream = Stream(sample_rate=rate)
    found = [event for at in range(0, audio.shape[-1], size) for event in stream.push(audio[..., at : at + size])]
    return found + stream.flush()


def as_activity(found):
    assert [event.kind for event in found] == ["start", "end"] * (len(found) // 2)
    times = np.reshape([event.time for event in found], (-1, 2))
    return Activity([Segment(start, end, "speech") for start, end in times], ("speech",), 100)


def cut(audio, start, stop):
    return audio[start:stop] if isinstance(audio, bytes) else audio[..., start:stop]


def pcm(audio):
    return (audio / np.abs(audio).max() * 20000).astype("<i2")


@pytest.mark.parametrize("name", material.VOICES)
@pytest.mark.parametrize(("snr_db", "limit"), [(30, 0.1), (0, 0.2)])
def test_finds_speech_promptly(name, snr_db, limit):
    samples, labels = material.voice(name)
    audio, stream, found, delays = material.with_noise(samples, snr_db), Stream(RATE), [], []
    for at in range(0, len(audio), 512):
        new = stream.push(audio[at : at + 512])
        delays += [stream.time - time for kind, time in new if kind == "start"]
        found += new
    assert talkspurt.score(labels, as_activity(found + stream.flush())).detection_error < limit
    assert 0 < np.median(delays) < 0.15


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_neither_chunks_nor_rates_matter(speech, rate):
    audio = soxr.resample(speech, RATE, rate)
    whole = events(audio, len(audio), rate)
    for size in (37, 480, 4001):
        assert events(audio, size, rate) == whole
    difference = talkspurt.score(as_activity(events(speech)), as_activity(whole)).detection_error
    assert difference < (0.1 if rate < RATE else 0.01)  # 8 kHz has no room for an "s"


def test_sample_types_gains_and_channels(speech):
    whole, expected = pcm(speech), as_activity(events(speech))
    for audio in (
        whole,
        whole.astype(np.int64),
        whole.astype(np.int32) << 16,
        speech * 1e-4 + 1e-5,
        np.stack([speech, -speech]).astype(float),
    ):
        material.assert_same_segments(as_activity(events(audio)), expected)
    stream, data = Stream(RATE), whole.tobytes()
    found = [event for at in range(0, len(data), 333) for event in stream.push(data[at : at + 333])]
    assert found + stream.flush() == events(whole)


def test_streams_share_nothing_across_threads():
    voices = [material.with_noise(material.voice(name)[0], 10) for name in material.VOICES] * 2
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(events, voices)) == list(map(events, voices))


def test_memory_is_constant(speech):
    stream, held = Stream(RATE), []
    tracemalloc.start()
    for _ in range(8):
        stream.push(speech)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[2] < 5000


def test_the_probability_and_flush(speech):
    stream = Stream(RATE)
    assert (stream.push([]), stream.push(np.zeros(RATE)), stream.flush(), stream.probability) == ([], [], [], 0)
    stream.push(speech[: 3 * RATE])
    assert stream.speaking
    assert stream.probability > 0.8
    assert (stream.flush(), stream.flush()) == ([("end", 4.0)], [])
    assert stream.push(speech[3 * RATE : 4 * RATE]) == [("start", 4.0)]
    assert [kind for kind, _ in stream.push(np.zeros(RATE))] == ["end"]
    assert stream.probability == 0


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        (np.full(9, np.nan), "NaN"),
        (np.zeros((512, 1)), "transpose"),
        (np.zeros((2, 9)), "1 channels"),
        ("a", "real numbers"),
    ],
)
def test_a_bad_chunk_is_refused_and_harms_nothing(speech, chunk, cause):
    stream = Stream(RATE)
    found = stream.push(speech[:40_001])
    with pytest.raises(TalkspurtError, match=cause):
        stream.push(chunk)
    assert found + stream.push(speech[40_001:]) + stream.flush() == events(speech)


@pytest.mark.parametrize("seed", range(20))
def test_events_follow_the_segment_rules(seed):
    rng = np.random.default_rng(seed)
    log_odds = np.r_[-9, np.convolve(rng.standard_normal(600), np.ones(rng.integers(1, 12))), [-9] * 40]
    rules = SegmentRules(rng.uniform(0.2, 0.8), rng.uniform(0, 0.3), *rng.choice([0, 0.048, 0.1, 0.25], 2))
    found = []
    follower = Events(rules, 0)
    for step in np.array_split(log_odds, 170):
        follower.add(step.tolist(), found)
    spans = find_spans(1 / (1 + np.exp(-log_odds)), 0.016, 100, rules)
    np.testing.assert_allclose([event.time + 0.008 for event in found], spans.ravel(), atol=1e-6)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_live_spectra_are_the_plain_ones_at_each_step_and_between(rate):
    rng, frames, at = np.random.default_rng(0), LiveFrames(rate, 4), 0
    audio, size, hop = rng.standard_normal((2, rate), np.float32), round(0.032 * rate), round(0.016 * rate)
    padded, steps = np.pad(audio, ((0, 0), (rate, 0)), "edge"), []

    def plain(end):
        windows = [padded[:, rate + end - back * hop - size :][:, :size] for back in (3, 2, 1, 0)]
        return np.fft.rfft(np.stack(windows, axis=1) * np.hanning(size + 1)[:-1])[..., :257] / size

    for length in rng.integers(1, rate // 10, 10):
        steps += [frames.spectra(span) for span in frames.push(audio[:, at : at + length])]
        at += length
        np.testing.assert_allclose(frames.spectra(frames.newest()), plain(at), atol=1e-6)
    expected = [plain(int(step * 1024 * rate / RATE)) for step in range(1, int(at / rate / 0.064) + 1)]
    np.testing.assert_allclose(steps, expected, atol=1e-6)


def test_the_probability_is_of_the_newest_audio_and_asking_changes_nothing(speech):
    stream, found, probabilities = Stream(RATE), [], []
    for at in range(0, len(speech), 256):
        found += stream.push(speech[at : at + 256])
        probabilities.append(stream.probability)
    assert found + stream.flush() == events(speech)
    assert np.mean(np.diff(probabilities) != 0) > 0.95
    marked = span_mask(np.reshape([round(time / 0.016) for _, time in events(speech)], (-1, 2)), len(probabilities))
    assert np.mean((np.array(probabilities) > 0.5) == marked) > 0.9


def test_push_all_gives_each_stream_its_own_events():
    rng, calls = np.random.default_rng(0), []
    for number in range(70):
        rate, audio = (8000, 16000, 16000, 44100)[number % 4], material.voice(material.VOICES[number % 3])[0]
        audio = soxr.resample(np.roll(audio, number * 999)[: 4 * RATE], RATE, rate) * 0.8**number
        forms = [audio, np.stack([audio, audio / 2]), pcm(audio).tobytes()]
        calls.append((rate, number % 5 == 0, forms[number % 7 % 3 if number < 20 else 0]))
    alone, together = ([Stream(rate, foreground=near) for rate, near, _ in calls] for _ in range(2))
    found, done = [[] for _ in calls], np.zeros(len(calls), int)
    for _ in range(60):
        ends = done + rng.integers(0, 3000, len(calls))
        chunks = [cut(audio, *part) for (*_, audio), *part in zip(calls, done, ends, strict=True)]
        found, done = list(map(list.__add__, found, talkspurt.push_all(together, chunks))), ends
    assert found == [each.push(cut(audio, 0, end)) for each, (*_, audio), end in zip(alone, calls, done, strict=True)]
    assert sum(map(len, found)) > len(calls)
    assert [each.probability for each in together] == pytest.approx([each.probability for each in alone], abs=1e-5)


def test_push_all_takes_no_chunk_if_one_is_refused(speech):
    streams, data = [Stream(RATE), Stream(RATE)], pcm(speech).tobytes()
    for given, chunks, cause in [
        (streams, [data[:9999], np.full(9, np.nan)], "chunk 1.*NaN"),
        (streams, [data], "2 streams need as many chunks"),
        (streams[:1] * 2, [data, data], "twice"),
    ]:
        with pytest.raises(TalkspurtError, match=cause):
            talkspurt.push_all(given, chunks)
    assert talkspurt.push_all([], []) == []
    assert talkspurt.push_all(streams, [data, data]) == [Stream(RATE).push(data)] * 2


def test_ten_minutes_of_silence_neither_speaks_nor_deafens(speech):
    stream, call = Stream(8000), soxr.resample(speech, RATE, 8000)
    before = stream.push(call)
    stream.flush()
    assert [event for _ in range(10) for event in stream.push(np.zeros(60 * 8000, np.int16))] == []
    assert len(stream.push(call)) >= len(before) > 4


def test_listen_prints_what_a_stream_finds(speech):
    stereo = np.stack([speech, speech / 2], axis=1).astype("<f4")
    run = subprocess.run(
        [*LISTEN, "--channels", "2", "--encoding", "f32le"], input=stereo.tobytes(), capture_output=True
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert [json.loads(line) for line in run.stdout.splitlines()] == [each._asdict() for each in events(stereo.T)]
    assert b"not raw samples" in subprocess.run(LISTEN, input=b"RIFF" + bytes(99), capture_output=True).stderr


def test_listen_reports_at_once_shows_a_meter_and_closes_on_ctrl_c(speech):
    screen, terminal = pty.openpty()
    with subprocess.Popen(LISTEN, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal) as process:
        process.stdin.write(pcm(speech)[int(1.6 * RATE) : 3 * RATE].tobytes())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["kind"] == "start"
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.readline())["kind"] == "end"
        assert process.wait() == 0
    os.write(terminal, b"\0")
    shown = ""
    while not shown.endswith("\0"):  # a terminal passes its text on in parts
        shown += os.read(screen, 9999).decode()
    assert "###" in shown
    assert "Traceback" not in shown


def test_listen_to_a_microphone(speech, monkeypatch, capsys):
    class Recorder:
        def __init__(self, rate, **_):
            self.left = soxr.resample(speech[: 3 * RATE], RATE, rate)[:, None]

        def __enter__(self):
            return self

        def __exit__(self, *_):
            closed.append(True)

        def read(self, frames):
            if not len(self.left):
                raise KeyboardInterrupt
            chunk, self.left = np.split(self.left, [frames])
            return chunk, False

    closed = []
    fake = types.SimpleNamespace(
        InputStream=Recorder, PortAudioError=OSError, query_devices=lambda *_: {"default_samplerate": 48000.0}
    )
    monkeypatch.setitem(sys.modules, "sounddevice", fake)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    listen.listen(microphone=True)
    assert json.loads(capsys.readouterr().out.splitlines()[-1]) == {"kind": "end", "time": 3.0}
    assert closed
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    with pytest.raises(TalkspurtError, match='extra "microphone"'):
        listen.listen(microphone=True)


@pytest.mark.parametrize("rate", [8000, 16000, 24000])
def test_pipecat_hears_a_sentence_start_and_stop(speech, rate):
    from talkspurt.pipecat import TalkspurtVADAnalyzer

    async def states():
        analyzer, data = TalkspurtVADAnalyzer(), pcm(soxr.resample(speech, RATE, rate)).tobytes()
        analyzer.set_sample_rate(rate)
        size = 2 * rate // 50
        return [(await analyzer.analyze_audio(data[at : at + size])).name for at in range(0, len(data), size)]

    found = asyncio.run(states())
    assert [found[int(50 * second)] for second in (0.4, 3, 6, 7)] == ["QUIET", "SPEAKING", "QUIET", "SPEAKING"]
