"""Final Cut Pro's FCPXML, in version 1.8, which later programs read too.

It has no tracks. All clips hang on one gap, in numbered lanes: pictures above it and sounds below. Times are
fractions of seconds, and one in a file counts from the file's timecode. Sound starts on a sample, not on a frame.
"""

import re
from fractions import Fraction
from xml.etree.ElementTree import Element

from talkspurt.editing.timeline.cutting import unstretched
from talkspurt.editing.timeline.formats.text import add, document, url
from talkspurt.editing.timeline.model import Clip, Lane, Media, Timeline
from talkspurt.editing.timeline.rates import whole_frames
from talkspurt.results.formats.fields import one_line

_CONFORMED = ("23.98", "24", "25", "29.97", "30", "47.95", "48", "50", "59.94", "60")  # the rates that the DTD names


def write(timeline: Timeline) -> bytes:
    root = Element("fcpxml", version="1.8")
    resources = add(root, "resources")
    screen = _format(resources, *timeline.size, timeline.rate)
    assets = {media: _asset(resources, media) for media in timeline.media}
    name, length = one_line(timeline.name), _time(timeline.frames / timeline.rate)
    project = add(add(add(root, "library"), "event", {"name": name}), "project", {"name": name})
    sequence = add(project, "sequence", {"format": screen, "duration": length, "tcStart": "0s", "tcFormat": "NDF"})
    sequence.attrib |= {"audioLayout": "stereo", "audioRate": "48k"}
    gap = add(add(sequence, "spine"), "gap", {"name": name, "offset": "0s", "start": "0s", "duration": length})
    for number, lane in enumerate(timeline.pictures, 1):
        for clip in unstretched(lane, timeline.rate):
            _picture(_clip(gap, number, clip, timeline.rate), clip, assets[clip.media], timeline.rate)
    for number, lane in enumerate(timeline.sounds, 1):
        for clip in unstretched(lane, timeline.rate):
            _sound(_clip(gap, -number, clip, timeline.rate), clip, assets[clip.media], lane, timeline)
    return document(root)


def _format(resources: Element, width: int, height: int, rate: Fraction) -> str:
    key = f"r{len(resources) + 1}"
    add(resources, "format", {"id": key, "frameDuration": _time(1 / rate), "width": width, "height": height})
    return key


def _asset(resources: Element, media: Media) -> Element:
    picture = media.picture
    form = _format(resources, picture.width, picture.height, picture.rate) if picture else None
    unit = picture.rate if picture else Fraction(media.sample_rate)
    attributes: dict[str, object] = {
        "id": f"r{len(resources) + 1}",
        "name": one_line(media.name),
        "src": url(media),
        "start": _time(media.start),
        "duration": _time(-whole_frames(-media.duration, unit) / unit),  # rounded up
        "hasVideo": 1 if picture else None,
        "format": form,
        "hasAudio": 1,
        "audioSources": len(media.streams),
        "audioChannels": sum(media.streams),
        "audioRate": media.sample_rate,
    }
    return add(resources, "asset", attributes)


def _clip(gap: Element, lane: int, clip: Clip, rate: Fraction) -> Element:
    place = {"lane": lane, "offset": _time(clip.start / rate), "duration": _time(clip.frames / rate)}
    return add(gap, "clip", {"name": one_line(clip.name), **place, "enabled": int(clip.enabled)})


def _picture(element: Element, clip: Clip, asset: Element, rate: Fraction) -> None:
    media = clip.media
    assert media.picture
    element.set("start", _time(media.start + round(clip.source * rate) / rate))
    element.attrib |= {"format": asset.attrib["format"], "tcFormat": "DF" if media.drops_frames else "NDF"}
    if media.picture.rate != rate:  # or Final Cut would play 24 frames a second as 25
        own = f"{float(media.picture.rate):.4g}"
        add(element, "conform-rate", {"scaleEnabled": 0, "srcFrameRate": own if own in _CONFORMED else None})
    add(element, "video", _all_of(asset))


def _sound(element: Element, clip: Clip, asset: Element, lane: Lane, timeline: Timeline) -> None:
    media, hertz = clip.media, clip.media.sample_rate
    assert lane.sound
    latest = int((media.sound - clip.frames / timeline.rate) * hertz)
    element.set("start", _time(media.start + Fraction(max(min(round(clip.source * hertz), latest), 0), hertz)))
    if fade := Fraction(round(timeline.fade_of(clip) * hertz), hertz):
        volume = add(add(element, "adjust-volume", {"amount": "0dB"}), "param", {"name": "amount"})
        for tag in ("fadeIn", "fadeOut"):
            add(volume, tag, {"type": "linear", "duration": _time(fade)})
    role = "dialogue." + re.sub(r"[.?]", "_", one_line(lane.name))  # a role's name may hold neither
    channels = {"srcID": lane.sound.stream, "srcCh": ", ".join(map(str, lane.sound.channels))}
    add(element, "audio", {**_all_of(asset), **channels, "role": role})


def _all_of(asset: Element) -> dict[str, object]:
    """A clip holds its whole file, and shows a part. The rest is there to be pulled out."""
    start = asset.get("start")
    return {"ref": asset.get("id"), "offset": start, "start": start, "duration": asset.get("duration")}


def _time(seconds: Fraction) -> str:
    return f"{seconds}s"
