"""talkspurt listen."""

import json
import math
import shutil
import signal
import sys
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.audio.encodings import Encoding
from talkspurt.cli import options, terminal
from talkspurt.labels.rules import LIVE_RULES
from talkspurt.speakers.live.rules import LIVE_SPEAKER_RULES
from talkspurt.speech.methods import LIVE_DEFAULTS
from talkspurt.support.extras import needing
from talkspurt.support.timecode import timecode

if TYPE_CHECKING:
    import numpy as np

_CHUNK = 0.032  # seconds from a microphone at a time
_METER_DB, _METER_WIDTH = 60, 30
_ERASE = "\r\x1b[K"


@options.rule_options(LIVE_DEFAULTS, *LIVE_RULES, **{"--names": LIVE_SPEAKER_RULES})
def listen(
    sample_rate: Annotated[
        int | None, Option("--sample-rate", "--rate", help="In hertz. By default 16000, or the microphone's own.")
    ] = None,
    channels: Annotated[
        int | None, Option(min=1, max=64, help="Interleaved channels. By default 1, or one for each name.")
    ] = None,
    names: Annotated[
        list[str] | None, Option(help="Say who speaks: the person at each channel's microphone, separated by commas.")
    ] = None,
    encoding: Annotated[Encoding, Option(help="The samples on standard input.")] = "s16le",
    foreground: Annotated[
        bool, Option("--foreground", help="Count only the near talker, not voices across the room.")
    ] = False,
    microphone: Annotated[
        bool, Option("--microphone", help="Listen to a microphone; the default if nothing is piped in.")
    ] = False,
    device: Annotated[str | None, Option(help="The microphone's number, or part of its name.")] = None,
    **rules: Any,
) -> None:
    """Print a JSON line whenever speech starts or ends in live audio, or with --names, whenever someone's does."""
    names = options.split_names(names)
    if names and foreground:
        raise TalkspurtError("--foreground is for one microphone; with --names, give each talker their own")
    channels = channels or (len(names) if names else 1)
    if microphone or device is not None or sys.stdin.isatty():
        sample_rate, chunks = _microphone(device, sample_rate, channels)
    else:
        sample_rate, chunks = 16000 if sample_rate is None else sample_rate, _standard_input(encoding, channels)
    stream: talkspurt.Stream | talkspurt.SpeakerStream
    if names:
        stream = talkspurt.SpeakerStream(sample_rate, names=names, channels=channels, **rules)
    else:
        stream = talkspurt.Stream(sample_rate, foreground=foreground, **rules)
    metered = sys.stderr.isatty()
    stopped = busy = False

    def stop(*_: object) -> None:
        """Interrupt only the wait for audio, so that no event is lost or printed by half."""
        nonlocal stopped
        stopped = True
        if not busy:
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        with closing(chunks):
            for chunk in chunks:
                busy = True
                _print(stream.push(chunk), metered)
                if metered:
                    _show_level(chunk, stream.time, stream.speaking)
                if stopped:
                    break
                busy = False
    except KeyboardInterrupt:
        pass
    finally:
        busy = True
        _print(stream.flush(), metered)


def _print(events: "list[talkspurt.Event] | list[talkspurt.SpeakerEvent]", metered: bool) -> None:
    if metered:
        print(_ERASE, end="", file=sys.stderr, flush=bool(events))
    for event in events:
        print(json.dumps(event._asdict() | {"time": round(event.time, 3)}), flush=True)


def _show_level(chunk: "np.ndarray", time: float, speaking: bool | tuple[str, ...]) -> None:
    """The line is cut to the terminal's width, since one that wrapped could not be erased."""
    from talkspurt.audio.samples import as_floats

    level = 10 * math.log10(as_floats(chunk).var() + 1e-10)
    bar = "#" * round(_METER_WIDTH * min(max(1 + level / _METER_DB, 0), 1))
    who = ", ".join(speaking) if isinstance(speaking, tuple) else "speech" * speaking
    line = f"{timecode(time)} [{bar:{_METER_WIDTH}}] {level:4.0f} dB {who}"
    print(line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)


def _standard_input(encoding: Encoding, channels: int) -> Generator["np.ndarray", None, None]:
    """The samples of whatever has arrived."""
    from talkspurt.audio.raw import Decoder

    decode, first = Decoder(encoding, channels), True
    while data := sys.stdin.buffer.read1(1 << 16):  # type: ignore[union-attr]
        if first and (data[:4] in (b"RIFF", b"RF64", b"fLaC", b"OggS") or data[4:8] == b"ftyp" or data[:3] == b"ID3"):
            raise TalkspurtError("standard input: holds an audio file, not raw samples; `detect` reads files")
        first = False
        if (samples := decode(data)).size:
            yield samples


def _microphone(device: str | None, rate: int | None, channels: int) -> tuple[int, Generator["np.ndarray", None, None]]:
    with needing("microphone", "a microphone"):
        import sounddevice

    chosen = int(device) if device and device.isdecimal() else device
    try:
        rate = rate or round(sounddevice.query_devices(chosen, "input")["default_samplerate"])
    except (sounddevice.PortAudioError, ValueError) as error:
        raise TalkspurtError(f"no microphone was found ({error}); pipe raw samples in instead") from error

    def chunks() -> Generator["np.ndarray", None, None]:
        try:
            with sounddevice.InputStream(rate, device=chosen, channels=channels, latency="low") as recorder:
                while True:
                    samples, overflowed = recorder.read(round(_CHUNK * rate))
                    if overflowed:
                        terminal.complain("the microphone lost samples, so later times are early")
                    yield samples.T
        except sounddevice.PortAudioError as error:
            raise TalkspurtError(f"the microphone cannot be read: {error}") from error

    return rate, chunks()
