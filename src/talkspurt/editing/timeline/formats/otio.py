"""OpenTimelineIO's own format, written by its library. A time in a file counts from the file's timecode."""

from fractions import Fraction
from types import ModuleType
from typing import Any

from talkspurt.editing.timeline.cutting import unstretched
from talkspurt.editing.timeline.formats.text import url
from talkspurt.editing.timeline.model import Lane, Media, Timeline
from talkspurt.editing.timeline.rates import whole_frames
from talkspurt.results.formats.fields import one_line
from talkspurt.support.extras import needing
from talkspurt.support.names import made_unique


def library() -> ModuleType:
    with needing("timeline", "writing .otio"):
        import opentimelineio
    return opentimelineio


def write(timeline: Timeline) -> bytes:
    otio, media = library(), timeline.media
    names = dict(zip(media, made_unique(one_line(each.name) for each in media), strict=True))
    tracks = [_track(lane, names, timeline.rate) for lane in (*timeline.pictures, *timeline.sounds)]
    start = otio.opentime.RationalTime(0, float(timeline.rate))
    whole = otio.schema.Timeline(one_line(timeline.name), tracks, global_start_time=start)
    return str(otio.core.serialize_json_to_string(whole, indent=1)).encode()


def _track(lane: Lane, names: dict[Media, str], rate: Fraction) -> Any:
    """The format has no word for channels, so they are told as DaVinci Resolve tells them."""
    schema, items, position = library().schema, [], 0
    of_track, of_clip = {}, {}
    if lane.sound:
        of_track = {"Resolve_OTIO": {"Audio Type": "Mono" if len(lane.sound.rows) == 1 else "Stereo"}}
        channels = [{"Source Channel ID": row - 1, "Source Track ID": lane.sound.stream - 1} for row in lane.sound.rows]
        of_clip = {"Resolve_OTIO": {"Channels": channels}}
    for clip in unstretched(lane, rate):
        if clip.start > position:
            items.append(schema.Gap(source_range=_range(0, clip.start - position, rate)))
        media, zero = clip.media, clip.media.start * rate
        reference = schema.ExternalReference(url(media), _range(zero, whole_frames(media.duration, rate), rate))
        reference.name = names[media]
        item = schema.Clip(one_line(clip.name), reference, _range(zero + round(clip.source * rate), clip.frames, rate))
        item.enabled, position = clip.enabled, clip.end
        item.metadata.update(of_clip)
        items.append(item)
    kind = schema.TrackKind.Audio if lane.sound else schema.TrackKind.Video
    return schema.Track(one_line(lane.name), items, kind=kind, metadata=of_track)


def _range(start: Fraction | int, frames: int, rate: Fraction) -> Any:
    times = library().opentime
    return times.TimeRange(times.RationalTime(float(start), float(rate)), times.RationalTime(frames, float(rate)))
