"""Making videos, and reading editors' projects back with other libraries."""

import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import av
import numpy as np
import opentimelineio as otio
import rpp
import soundfile

from tests.material import RATE

NTSC = Fraction(30000, 1001)
SUFFIXES = [".otio", ".xml", ".fcpxml", ".rpp"]


def film(path, sound, *, rate=NTSC, number=0, picture_start=0, options=None):
    """A video. The four quarters of each frame show the camera's `number` and three digits of the frame's."""
    with av.open(str(path), "w") as file:
        file.metadata.update(options or {})
        video = file.add_stream("ffv1" if path.suffix == ".mkv" else "mjpeg", rate, width=32, height=32)
        video.pix_fmt, packets = "yuv420p" if path.suffix == ".mkv" else "yuvj420p", []
        audio = None if sound is None else file.add_stream("pcm_s16le", RATE, layout="mono")
        for count in range(int((len(sound) / RATE - picture_start if audio else 1) * rate)):
            digits = np.reshape([number, count // 100, count // 10 % 10, count % 10], (2, 2))
            frame = av.VideoFrame.from_ndarray(np.kron(digits * 25 + 15, np.ones((16, 16))).astype(np.uint8), "gray")
            frame.pts, frame.time_base = count + int(picture_start * rate), 1 / Fraction(rate)
            packets += video.encode(frame)
        for first in range(0, len(sound) if audio else 0, 800):
            frame = av.AudioFrame.from_ndarray(np.float32(sound[None, first : first + 800]), "flt", "mono")
            frame.sample_rate, frame.pts = RATE, first
            packets += audio.encode(frame)
        file.mux(sorted(packets + video.encode(None), key=lambda packet: packet.dts * packet.time_base))
    return path


class Item(NamedTuple):
    """A clip as it is read back. Times are seconds, and `source` counts from the file's start at `zero`."""

    name: str
    file: Path
    start: float
    end: float
    source: float
    enabled: bool
    channels: list
    zero: float = 0


def path_of(url):
    assert re.fullmatch(r"file://[!-~]+", url)
    return Path(unquote(urlparse(url).path, errors="surrogateescape"))


def read_back(path):
    """The lanes of pictures from the bottom up, and the lanes of sound."""
    return {".rpp": read_rpp, ".fcpxml": read_fcpxml}.get(path.suffix, read_otio)(path)


def read_otio(path):
    def item(clip):
        place, zero = clip.range_in_parent(), clip.media_reference.available_range.start_time
        assert clip.media_reference.available_range.extended_by(clip.source_range).duration.almost_equal(
            clip.media_reference.available_range.duration, 1e-3
        )
        if fcp := clip.metadata.get("fcp_xml"):
            enabled, channels = fcp["enabled"] == "TRUE", [int(fcp.get("sourcetrack", {}).get("trackindex", 0))]
            channels += [channels[0] + 1] * (fcp.get("@premiereChannelType") == "stereo")
        else:
            told = clip.metadata.get("Resolve_OTIO", {}).get("Channels", [])
            enabled, channels = clip.enabled, [each["Source Channel ID"] + 1 for each in told]
        times = place.start_time, place.end_time_exclusive(), clip.source_range.start_time - zero
        file = path_of(clip.media_reference.target_url)
        return Item(clip.name, file, *(time.to_seconds() for time in times), enabled, channels, zero.to_seconds())

    whole = otio.adapters.read_from_file(str(path))
    return [
        [list(map(item, own.find_clips())) for own in kind] for kind in (whole.video_tracks(), whole.audio_tracks())
    ]


def read_fcpxml(path):
    """By the format's rules, since its adapter takes 30000/1001 for 29 and knows no disabled clips."""
    root, lanes = ElementTree.parse(path), {}
    for clip in root.iterfind(".//spine/gap/clip"):
        asset = root.find(f"resources/asset[@id='{clip[-1].get('ref')}']")
        offset, start, length = (Fraction(clip.get(key)[:-1]) for key in ("offset", "start", "duration"))
        zero, whole = (Fraction(asset.get(key)[:-1]) for key in ("start", "duration"))
        frame = Fraction(root.find("resources/format").get("frameDuration")[:-1])
        assert zero <= start <= zero + whole - length and offset % frame == length % frame == 0
        assert clip[-1].get("offset") == clip[-1].get("start") and start.denominator < 2**32
        earlier = int(clip[-1].get("srcID", 1)) - 1  # the streams of these tests are mono
        channels = [int(each) + earlier for each in clip[-1].get("srcCh", "0").split(",")]
        times, enabled = map(float, (offset, offset + length, start - zero)), clip.get("enabled") == "1"
        item = Item(clip.get("name"), path_of(asset.get("src")), *times, enabled, channels, float(zero))
        lanes.setdefault(int(clip.get("lane")), []).append(item)
    return [[lanes[key] for key in sorted(lanes, key=abs) if key * sign > 0] for sign in (1, -1)]


def read_rpp(path):
    def item(chunk):
        start, length, source, muted, mode = (
            float(chunk.find(key)[1]) for key in ("POSITION", "LENGTH", "SOFFS", "MUTE", "CHANMODE")
        )
        file = Path(chunk.find("SOURCE").find("FILE")[1])
        channels = [mode - 2] if mode else list(range(1, 1 + (file.suffix == ".wav" and soundfile.info(file).channels)))
        return Item(chunk.find("NAME")[1], file, start, start + length, source, not muted, channels)

    tracks = rpp.loads(path.read_text("utf-8", "surrogateescape")).findall("TRACK")
    lanes = [(track.find("VOLPAN")[1], list(map(item, track.findall("ITEM")))) for track in tracks]
    return [[own for gain, own in lanes[::-1] if gain == "0"], [own for gain, own in lanes if gain == "1"]]


def at(lane, time):
    return next(item for item in lane if item.start <= time < item.end)
