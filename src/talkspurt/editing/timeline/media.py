"""What a project must say about each file that it refers to."""

import os
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import av
from av.container import InputContainer

from talkspurt.audio.decoding.container import demuxer, logged_errors
from talkspurt.audio.decoding.frames import TIMELINES
from talkspurt.audio.decoding.media import UnknownFormat
from talkspurt.audio.metadata import read_metadata
from talkspurt.audio.source import Source
from talkspurt.editing.timeline.model import Media, Picture
from talkspurt.editing.timeline.rates import nominal_rate, timecode_seconds
from talkspurt.results.formats.fields import seconds
from talkspurt.support.errors import FormatError


def describe(source: Source) -> Media:
    """An open file. Its length is exact once it has been read."""
    assert source.file and source.media
    rate = round(source.recorded[0].rate)
    media = Media(
        os.path.abspath(source.file),
        source.duration,
        tuple(stream.count for stream in source.recorded),
        rate,
        start=Fraction(round((read_metadata(source).time_reference or 0) * rate), rate),
    )
    if source.media.layout:  # WAV and its like hold nothing but samples
        return media
    with suppress(UnknownFormat), logged_errors(), demuxer(source.media.content) as container:
        for video in container.streams.video:
            if not video.disposition & video.disposition.attached_pic:
                return _with_picture(media, container, video)
    return media


def _with_picture(media: Media, container: InputContainer, video: av.VideoStream) -> Media:
    rate, lead = nominal_rate([video.average_rate, video.guessed_rate]), _lead(container, video)
    picture = Picture(*_size(container, video), rate, _duration(video))
    media = replace(media, picture=picture, lead=lead, sound=media.sound - lead)
    for tags in (video.metadata, *(each.metadata for each in container.streams.data), container.metadata):
        for text in (value for key, value in tags.items() if key.lower() == "timecode"):
            if (start := timecode_seconds(text, rate)) is not None:
                return replace(media, start=start, timecode=text)
    return media


def _lead(container: InputContainer, video: av.VideoStream) -> float:
    """Editors count from the first frame, and talkspurt from the file's time zero or its earliest stream."""
    zero = 0 if container.format.name.startswith(TIMELINES) else (container.start_time or 0) / av.time_base
    return 0 if video.start_time is None else max(_seconds(video, video.start_time) - zero, 0)


def _size(container: InputContainer, video: av.VideoStream) -> tuple[int, int]:
    """Width and height on the screen. A phone that was held upright tells so only in its frames."""
    if video.codec_context is None:  # a codec that only the editor knows
        return 0, 0
    width, height = round(video.width * (video.sample_aspect_ratio or 1)), video.height
    with suppress(av.FFmpegError, StopIteration):
        if next(container.decode(video)).rotation % 180:
            return height, width
    return width, height


def _duration(video: av.VideoStream) -> float | None:
    if video.duration:
        return _seconds(video, video.duration)
    with suppress(FormatError):  # Matroska tells in a tag when a stream ends
        return seconds(video.metadata.get("DURATION")) - _seconds(video, video.start_time or 0)
    return None


def _seconds(video: av.VideoStream, ticks: int) -> float:
    return float(ticks * (video.time_base or 0))
