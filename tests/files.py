"""Helpers for the tests that compare what is read from a file with the samples that went into it."""

import io
from fractions import Fraction

import av
import numpy as np
import soundfile
import soxr
from scipy import signal

from talkspurt.audio.source import open_source
from tests.material import RATE


def heard(content, **options):
    """The first channel at 16 kHz, and what is missing."""
    with open_source(
        io.BytesIO(content) if isinstance(content, bytes | bytearray) else content, None, **options
    ) as source:
        return np.hstack(list(source.blocks()))[0], source.missing


def from_libsndfile(samples, format="WAV", subtype=None, endian=None, rate=RATE):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, endian, format)
    return file.getvalue()


class _Pipe:
    def __init__(self, file):
        self.write = file.write


def from_ffmpeg(samples, format, codec, *, rate=RATE, video=None, piped=False, **options):
    with av.open(_Pipe(file := io.BytesIO()) if piped else (file := io.BytesIO()), "w", format, options) as output:
        picture = video and output.add_stream(video, 25, width=32, height=32)
        sound = output.add_stream(codec, rate, layout="mono")
        sound.bit_rate, packets = 64_000, []
        for _ in range(5 if picture else 0):
            packets += picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8)))
        packets += picture.encode(None) if picture else []
        samples = soxr.resample(samples, RATE, rate).astype(np.float32)
        for first in range(0, len(samples), 1920):
            frame = av.AudioFrame.from_ndarray(samples[None, first : first + 1920], format="flt", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), first
            packets += sound.encode(frame)
        output.mux(sorted(packets + sound.encode(None), key=lambda packet: (packet.dts or 0) * packet.time_base))
    return file.getvalue()


def lateness(found, original, start, end):
    """Seconds by which that stretch of the original comes late in what was found."""
    part = original[round(start * RATE) : round(end * RATE)]
    match = signal.correlate(found, part, "valid")
    at = int(match.argmax())
    assert match[at] > 0.7 * np.linalg.norm(part) * np.linalg.norm(found[at : at + len(part)]), "it is not there"
    return at / RATE - start
