"""The cost and the delay of live detection: python -m benchmarks.live_speed DATA [--calls N]"""

import argparse
import asyncio
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

import talkspurt
from benchmarks import media
from benchmarks.tables import print_table
from benchmarks.timing import fastest
from talkspurt.audio.spectra import RATE
from training.corpus import as_pcm

CHUNK, STREAMS = 0.032, 64  # seconds, and streams in one `push_all`
PACKET, CALL_RATE, CALL_SECONDS = 0.02, 8000, 20  # a telephone call's packets, in seconds; hertz; and the trial
_CHUNKS = 40  # for each stream
_ROOM_FRAME, _ROOM_SECONDS = 0.05, 60  # seconds: of the frames that LiveKit Agents takes from a room, and of the trial


def silero_seconds(audio: np.ndarray) -> float:
    """For one chunk, on its streaming ONNX model."""
    import torch
    from silero_vad import load_silero_vad

    model = load_silero_vad(onnx=True)
    chunks = list(torch.from_numpy(audio[: 1000 * round(CHUNK * RATE)].reshape(1000, -1)))
    return fastest(lambda: [model(chunk, RATE) for chunk in chunks], 7) / len(chunks)


def our_seconds(audio: np.ndarray, rate: int, *, as_bytes: bool = False, **options: bool) -> tuple[float, float]:
    """For one chunk: through `push`, and through `push_all`."""
    samples = soxr.resample(audio, RATE, rate)[: STREAMS * _CHUNKS * round(CHUNK * rate)].reshape(STREAMS, _CHUNKS, -1)
    calls = [[as_pcm(chunk).tobytes() if as_bytes else chunk for chunk in call] for call in samples]
    in_turn, side_by_side = [chunk for call in calls for chunk in call], list(zip(*calls, strict=True))
    stream, *streams = (talkspurt.Stream(rate, **options) for _ in range(STREAMS + 1))
    alone = fastest(lambda: list(map(stream.push, in_turn)), 7)
    together = fastest(lambda: [talkspurt.push_all(streams, chunks) for chunks in side_by_side], 7)
    return alone / len(in_turn), together / len(in_turn)


def in_livekit(audio: np.ndarray, rate: int) -> list:
    """CPU time of each detector's stream in LiveKit Agents, from a room's frames to its events."""
    from livekit import rtc
    from livekit.agents import inference, vad

    from talkspurt.livekit import TalkspurtVAD

    size = round(_ROOM_FRAME * rate)
    pcm = as_pcm(soxr.resample(audio[: _ROOM_SECONDS * RATE], RATE, rate)).reshape(-1, size)
    frames = [rtc.AudioFrame(each.tobytes(), rate, 1, size) for each in pcm]

    async def seconds(detector: vad.VAD) -> float:
        stream, started = detector.stream(), time.process_time()
        for frame in frames:
            stream.push_frame(frame)
        stream.end_input()
        assert any([event.type == vad.VADEventType.START_OF_SPEECH async for event in stream])
        return (time.process_time() - started) * CHUNK / _ROOM_SECONDS

    ours, theirs = (min(asyncio.run(seconds(make())) for _ in range(5)) for make in (TalkspurtVAD, inference.VAD))
    return [f"{rate // 1000} kHz", 1e6 * ours, 1e6 * theirs, theirs / ours]


def many_calls(audio: np.ndarray, count: int) -> list:
    """A server that takes whatever packets have come, at the pace of real calls that all began at other moments."""
    rng, size = np.random.default_rng(0), round(PACKET * CALL_RATE)
    packets = [packet.tobytes() for packet in as_pcm(soxr.resample(audio, RATE, CALL_RATE)).reshape(-1, size)]
    firsts = rng.integers(len(packets) - round(CALL_SECONDS / PACKET), size=count).tolist()
    began, streams = rng.uniform(0, 1, count), [talkspurt.Stream(CALL_RATE) for _ in range(count)]
    taken, waits, delays = np.zeros(count, int), [], []
    zero, busy = time.perf_counter(), time.process_time()
    while (now := time.perf_counter() - zero) < CALL_SECONDS:
        due = np.flatnonzero(began + (taken + 1) * PACKET <= now)
        chunks = [packets[firsts[call] + number] for call, number in zip(due, taken[due].tolist(), strict=True)]
        found = talkspurt.push_all([streams[call] for call in due], chunks)
        taken[due] += 1
        done = time.perf_counter() - zero
        for call, events in zip(due, found, strict=True):
            waits += [done - began[call] - taken[call] * PACKET for _ in events]
            delays += [done - began[call] - when for kind, when in events if kind == "start"]
        time.sleep(max(now + PACKET / 4 - done, 0))
    share = (time.process_time() - busy) / CALL_SECONDS
    return [
        count,
        round(100 * share),
        *(round(1000 * np.percentile(each, at)) for each in (waits, delays) for at in (50, 99)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--calls", type=int, default=500)
    options = parser.parse_args()
    audio = soundfile.read(media.recording(options.data, media.BASE), dtype="float32")[0]
    theirs = silero_seconds(audio)
    ours = {
        "16 kHz, floats": our_seconds(audio, RATE),
        "16 kHz, 16-bit bytes": our_seconds(audio, RATE, as_bytes=True),
        "16 kHz, `foreground`": our_seconds(audio, RATE, foreground=True),
        "8 kHz": our_seconds(audio, 8000),
        "48 kHz": our_seconds(audio, 48000),
    }
    print_table(
        [
            "Microseconds for 32 ms",
            "`push`",
            "Times Silero's speed",
            f"`push_all` of {STREAMS}",
            "Times Silero's speed",
        ],
        [["Silero, 16 kHz", 1e6 * theirs, "", "", ""]]
        + [[name, 1e6 * alone, theirs / alone, 1e6 * batch, theirs / batch] for name, (alone, batch) in ours.items()],
    )
    print_table(
        ["In LiveKit Agents, microseconds for 32 ms", "`TalkspurtVAD`", "LiveKit's own", "Times its speed"],
        [in_livekit(audio, rate) for rate in (RATE, 24000, 48000)],
    )
    print_table(
        ["Calls", "Core in use, %", "Wait, ms: median", "99%", "Start event, ms: median", "99%"],
        [many_calls(audio, options.calls)],
    )


if __name__ == "__main__":
    main()
