"""What a voice agent needs around a stream: encodings, utterances, and the plug-ins."""

import asyncio
import io
import json
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Stream, TalkspurtError
from talkspurt.audio import playout
from talkspurt.audio.raw import Decoder
from tests.agent_calls import INTERRUPTION, assert_only_the_user
from tests.agent_calls import call as interrupted
from tests.material import RATE

SUBTYPES = {"s16le": "PCM_16", "s32le": "PCM_32", "f32le": "FLOAT", "u8": "PCM_U8", "mulaw": "ULAW", "alaw": "ALAW"}


@pytest.fixture(scope="module")
def call(speech):
    return soxr.resample(speech, RATE, 8000) * np.float32(0.7 / np.abs(speech).max())


def encoded(samples, encoding):
    soundfile.write(content := io.BytesIO(), samples, 8000, SUBTYPES[encoding], format="RAW")
    return content.getvalue()


def as_libsndfile_decodes(samples, encoding):
    content = io.BytesIO(encoded(samples, encoding))
    return soundfile.read(content, dtype="f4", format="RAW", subtype=SUBTYPES[encoding], samplerate=8000, channels=1)[0]


def pieces(sequence, size):
    return (sequence[start : start + size] for start in range(0, len(sequence), size))


def times(stream, chunks):
    return [time for chunk in chunks for _, time in stream.push(chunk)] + [time for _, time in stream.flush()]


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_g711_is_decoded_as_libsndfile_does(encoding):
    codes = bytes(range(256))
    plain = soundfile.read(io.BytesIO(codes), format="RAW", subtype=SUBTYPES[encoding], samplerate=8000, channels=1)[0]
    np.testing.assert_array_equal(Decoder(encoding)(codes), plain)
    np.testing.assert_array_equal(Decoder(encoding)(np.frombuffer(codes, np.uint8)), plain)


@pytest.mark.parametrize("encoding", SUBTYPES)
def test_bytes_in_any_encoding_may_be_cut_anywhere(call, encoding):
    expected = times(Stream(8000), [as_libsndfile_decodes(call, encoding)])
    assert times(Stream(8000, encoding=encoding), pieces(encoded(call, encoding), 333)) == expected
    assert len(expected) > 4


def test_listen_takes_mu_law(call, command, tmp_path):
    (tmp_path / "call.raw").write_bytes(encoded(call, "mulaw"))
    with (tmp_path / "call.raw").open("rb") as raw:
        run = command("listen", "--rate", 8000, "--encoding", "mulaw", stdin=raw)
    found = [json.loads(line)["time"] for line in run.stdout.splitlines()]
    assert found == pytest.approx(times(Stream(8000), [as_libsndfile_decodes(call, "mulaw")]), abs=0.001)
    with pytest.raises(TalkspurtError, match="no encoding 'gsm'"):
        Stream(8000, encoding="gsm")


@pytest.mark.parametrize("longest", [30, 1.5])
def test_utterances_hold_their_speech_and_lead_in_whatever_the_chunks(call, longest):
    whole, *others = (
        list(talkspurt.utterances(pieces(call, size), 8000, max_speech=longest)) for size in (len(call), 160, 999)
    )
    for found in (whole, *others):
        assert [each[:2] for each in found] == [each[:2] for each in whole]
        for start, end, audio in found:
            np.testing.assert_array_equal(audio, call[round(start * 8000) : round(end * 8000)])
            assert 0 < end - start <= longest + 1e-6
    spoken = np.reshape(times(Stream(8000), [call]), (-1, 2))
    held = talkspurt.Activity((start, end, "a") for start, end, _ in whole).anyone()
    assert all(
        any(first <= max(start - 0.3, 0) + 1e-5 and end <= last for first, last in held) for start, end in spoken
    )


def test_utterances_from_an_asynchronous_source(call):
    async def source():
        for chunk in pieces(encoded(call, "alaw"), 160):
            yield chunk

    async def collected():
        return [each[:2] async for each in talkspurt.utterances(source(), sample_rate=8000, encoding="alaw")]

    plain = talkspurt.utterances([encoded(call, "alaw")], sample_rate=8000, encoding="alaw")
    assert asyncio.run(collected()) == [each[:2] for each in plain] != []


def test_silence_is_not_kept():
    quiet = (np.zeros(8000, np.float32) for _ in range(100))
    found = talkspurt.utterances(quiet, 8000)
    tracemalloc.start()
    assert list(found) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_livekit_gets_each_turn_with_its_audio(speech):
    from livekit import rtc
    from livekit.agents import vad

    from talkspurt.livekit import TalkspurtVAD

    samples = (soxr.resample(np.pad(speech, (0, RATE)), RATE, 24000) * 20000 / np.abs(speech).max()).astype(np.int16)

    async def heard():
        detector, metrics = TalkspurtVAD(), []
        detector.on("metrics_collected", metrics.append)
        stream = detector.stream()
        for part in pieces(samples, 240):
            stream.push_frame(rtc.AudioFrame(part.tobytes(), 24000, 1, len(part)))
        stream.end_input()
        events = [event async for event in stream]
        await stream.aclose()
        return events, metrics

    events, metrics = asyncio.run(heard())
    starts, reports, ends = ([event for event in events if event.type == kind] for kind in vad.VADEventType)
    # LiveKit finds the times of a turn by these subtractions.
    found = [
        (a.timestamp - a.speech_duration, b.timestamp - b.silence_duration) for a, b in zip(starts, ends, strict=True)
    ]
    np.testing.assert_allclose(np.ravel(found), times(Stream(24000, min_silence=0.55), [samples]), atol=1e-6)
    for end, utterance in zip(ends, talkspurt.utterances([samples], 24000, min_silence=0.55), strict=True):
        np.testing.assert_array_equal(np.asarray(rtc.combine_audio_frames(end.frames).data), utterance.audio * 32768)
    assert len(reports) == pytest.approx(13 / 0.064, abs=2)
    assert (max(each.probability for each in reports) > 0.9, reports[-1].raw_accumulated_silence > 0.5) == (True, True)
    assert metrics[0].metadata.model_provider == "talkspurt"


def test_after_a_flush_in_mid_speech_no_event_goes_back_in_time(speech):
    stream, (start, end, *_) = Stream(RATE), times(Stream(RATE), [speech[2 * RATE :]])
    cut = round((2 + (start + end) / 2) * RATE)
    found = times(stream, [speech[:cut]]) + times(stream, [np.zeros(RATE)])
    assert found == sorted(found)
    assert all(first < last for first, last in np.reshape(found, (-1, 2)))


@pytest.fixture
def duplex(monkeypatch):
    """20 ms chunks of a microphone at 16 kHz and of the playback at 24 kHz. The wall clock stands still."""
    monkeypatch.setattr(playout, "monotonic", lambda: 0.0)
    both = ((interrupted()[0], 320), (interrupted(rate=24000)[1], 480))
    return [list(pieces((audio * 32768).astype(np.int16).tobytes(), 2 * size)) for audio, size in both]


def test_livekit_passes_the_agents_audio_on_and_ignores_its_echo(duplex):
    from livekit import rtc
    from livekit.agents import vad
    from livekit.agents.voice import io

    from talkspurt.livekit import TalkspurtVAD

    done = []

    class Loudspeaker(io.AudioOutput):
        async def capture_frame(self, frame):
            await super().capture_frame(frame)
            done.append(bytes(frame.data))

        def flush(self):
            super().flush()
            self.on_playback_finished(playback_position=1, interrupted=False)

        def clear_buffer(self):
            done.append("cleared")

    async def heard(microphone, playback):
        detector = TalkspurtVAD(min_silence=0.2)
        output = detector.playback(Loudspeaker(label="", capabilities=io.AudioOutputCapabilities(pause=True)))
        stream = detector.stream()
        await output.capture_frame(rtc.AudioFrame(b"".join(playback[100:200]), 24000, 1, 48000))
        output.clear_buffer()  # so that is never played
        for chunk in playback:  # far ahead of its time, as from a synthesiser
            await output.capture_frame(rtc.AudioFrame(chunk, 24000, 1, 480))
        output.flush()
        assert (await output.wait_for_playout()).playback_position == 1
        for chunk in microphone:
            stream.push_frame(rtc.AudioFrame(chunk, RATE, 1, 320))
        stream.end_input()
        events = [event async for event in stream]
        await stream.aclose()
        return events

    events = asyncio.run(heard(*duplex))
    starts, _, ends = ([event for event in events if event.type == kind] for kind in vad.VADEventType)
    turns = zip(starts, ends, strict=True)
    assert_only_the_user([(a.timestamp - a.speech_duration, b.timestamp - b.silence_duration) for a, b in turns])
    assert done[1:] == ["cleared", *duplex[1]]


def test_pipecat_passes_the_agents_audio_on_and_ignores_its_echo(duplex):
    from pipecat.audio.vad.vad_analyzer import VADParams
    from pipecat.frames.frames import TTSAudioRawFrame
    from pipecat.tests.utils import run_test

    from talkspurt.pipecat import TalkspurtVADAnalyzer

    async def states(microphone, playback):
        analyzer = TalkspurtVADAnalyzer(params=VADParams(min_volume=0))
        analyzer.set_sample_rate(RATE)
        frames = [TTSAudioRawFrame(b"".join(second), 24000, 1) for second in pieces(playback, 50)]
        await run_test(analyzer.playback(), frames_to_send=frames, expected_down_frames=[type(each) for each in frames])
        return [(await analyzer.analyze_audio(b"".join(part))).name for part in pieces(microphone, 8)]

    speaking = 0.16 * (1 + np.flatnonzero(np.array(asyncio.run(states(*duplex))) == "SPEAKING"))
    assert INTERRUPTION[0] < speaking[0] < INTERRUPTION[0] + 0.8
    assert INTERRUPTION[1] - 0.8 < speaking[-1] < INTERRUPTION[1] + 0.5
