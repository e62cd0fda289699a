"""Reading a report without a browser, and making a long one cheaply."""

import io
import json
import re
from base64 import b64decode
from html import unescape
from pathlib import Path

import av
import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.labels.segments import Labels, Line, Segment
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources, Track
from talkspurt.views.report.data import page_data
from talkspurt.views.report.page import assemble
from talkspurt.views.report.sound import mixing

NASTY = '</script><img src=x onerror="window.hacked=1"> $\\frac$ &'
HOURS_2 = 7200  # seconds
PERIOD = 9  # seconds after which the long page's sound repeats: a whole number of MP3 frames
_FRAME = 576  # samples


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(page).read_text("utf-8"))[1])


def title_of(page):
    return unescape(re.search("<h1>(.*)</h1>", Path(page).read_text("utf-8"))[1])


def sound_of(page):
    parts = re.findall(r'class="sound">(.*?)</script>', Path(page).read_text("utf-8"))
    return decoded(b"".join(map(b64decode, parts)))


def decoded(content):
    """The first channel, at the file's own rate."""
    with av.open(io.BytesIO(content)) as file:
        return np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])


def pitch_at(time):
    """The long page's sound is a tone that rises each second, so that a listener can tell where it is."""
    return 500 + 200 * (np.floor(time) % PERIOD)


def write_long_page(path):
    """Two hours with a line every two seconds. Only the first seconds are encoded; their frames are then repeated."""
    lines = [
        Line(at, at + 1.5, "abc"[at % 3], f"This is line {at // 2} of a long talk.") for at in range(0, HOURS_2, 2)
    ]
    labels = Labels([Segment(*line[:3]) for line in lines], tuple("abc"), HOURS_2, "long", lines)
    result, times = Result(labels, sources=Sources((Track("long"),))), np.arange(3 * PERIOD * RATE) / RATE
    tone = np.sin(2 * np.pi * pitch_at(times) * times, dtype=np.float32)[np.newaxis]
    short, long = io.BytesIO(), io.BytesIO()
    with mixing(result, short) as mix:
        mix(tone, np.full((1, 300 * PERIOD), 2, np.float32))
    with av.open(io.BytesIO(short.getvalue())) as source, av.open(long, "w", format="mp3") as target:
        stream, count = target.add_stream_from_template(source.streams.audio[0]), PERIOD * RATE // _FRAME
        frames = [bytes(packet) for packet in source.demux()][count : 2 * count]
        stream.codec_context.bit_rate = 24000
        for number in range(HOURS_2 * RATE // _FRAME):
            packet = av.Packet(frames[number % count])
            packet.stream, packet.pts, packet.dts = stream, number * _FRAME, number * _FRAME
            target.mux_one(packet)
    with path.open("wb") as page:
        assemble(page, "long", page_data(result, np.full((1, 100 * HOURS_2), 200, np.uint8), None), long)
    return path
