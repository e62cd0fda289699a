"""Final Cut Pro 7's XML, which Premiere reads.

A track holds one channel, so stereo takes two that are linked. Premiere and Resolve count `in` and `out` from the
file's start, in frames of the sequence, whatever the file's own rate.
"""

from fractions import Fraction
from itertools import count, islice
from xml.etree.ElementTree import Element

from talkspurt.editing.timeline.cutting import unstretched
from talkspurt.editing.timeline.formats.text import add, document, url
from talkspurt.editing.timeline.model import Clip, Lane, Media, Timeline
from talkspurt.editing.timeline.rates import timebase, timecode_text, whole_frames
from talkspurt.results.formats.fields import one_line

_SAMPLE_RATE = 48_000  # hertz, of the sequence


def write(timeline: Timeline) -> bytes:
    root = Element("xmeml", version="4")
    attributes: dict[str, object] = {"id": "sequence-1", "explodedTracks": "true"}
    sequence = add(root, "sequence", attributes, name=one_line(timeline.name), duration=timeline.frames)
    _rate(sequence, timeline.rate)
    _timecode(sequence, 0, timeline.rate)
    media, writer = add(sequence, "media"), _Tracks(timeline)
    video, audio = add(media, "video"), add(media, "audio", numOutputChannels=2)
    _picture(add(video, "format"), *timeline.size, timeline.rate)
    add(add(audio, "format"), "samplecharacteristics", depth=16, samplerate=_SAMPLE_RATE)
    for lane in timeline.pictures:
        writer.add_picture(video, lane)
    for lane in timeline.sounds:
        writer.add_sound(audio, lane)
    return document(root)


class _Tracks:
    """Writes tracks in their order. A file is described where it first appears, and only named after that."""

    def __init__(self, timeline: Timeline) -> None:
        self._rate, self._files, self._items = timeline.rate, dict[Media, str](), 0
        self._stereo = {  # the files of which a lane plays more than one channel
            clip.media for lane in timeline.sounds if lane.sound and lane.sound.rows[1:] for clip in lane.clips[:1]
        }

    def add_picture(self, video: Element, lane: Lane) -> None:
        track = add(video, "track", {"MZ.TrackName": one_line(lane.name)}, name=one_line(lane.name))
        for clip in unstretched(lane, self._rate):
            self._item(track, clip)

    def add_sound(self, audio: Element, lane: Lane) -> None:
        assert lane.sound
        rows, clips, before = lane.sound.rows, list(unstretched(lane, self._rate)), len(audio.findall("track"))
        kind = "stereo" if len(rows) == 2 else "mono"
        channels = []
        for number, row in enumerate(rows):
            attributes: dict[str, object] = {
                "MZ.TrackName": one_line(lane.name),
                "premiereTrackType": "Stereo",  # Premiere's standard track, which takes mono too
                "currentExplodedTrackIndex": number if kind == "stereo" else 0,
                "totalExplodedTrackCount": 2 if kind == "stereo" else 1,
            }
            track = add(audio, "track", attributes, name=one_line(lane.name))
            channels.append([self._item(track, clip) for clip in clips])
            for item in channels[-1]:
                item.set("premiereChannelType", kind)
                add(item, "sourcetrack", mediatype="audio", trackindex=row)
        if len(channels) > 1:
            _link(channels, before)

    def _item(self, track: Element, clip: Clip) -> Element:
        self._items += 1
        first = round(clip.source * self._rate)
        item = add(
            track,
            "clipitem",
            {"id": f"clipitem-{self._items}"},
            name=one_line(clip.name),
            enabled=_truth(clip.enabled),
            duration=whole_frames(clip.media.duration, self._rate),
            start=clip.start,
            end=clip.end,
            **{"in": first, "out": first + clip.frames},
        )
        _rate(item, self._rate)
        if clip.media in self._files:
            add(item, "file", {"id": self._files[clip.media]})
        else:
            self._files[clip.media] = f"file-{len(self._files) + 1}"
            self._describe(item, clip.media)
        return item

    def _describe(self, item: Element, media: Media) -> None:
        rate = media.picture.rate if media.picture else self._rate
        about = {"name": one_line(media.name), "pathurl": url(media), "duration": whole_frames(media.duration, rate)}
        file = add(item, "file", {"id": self._files[media]}, **about)
        _rate(file, rate)
        _timecode(file, int(media.start * rate), rate, media)
        streams = add(file, "media")
        if media.picture:
            _picture(add(streams, "video"), media.picture.width, media.picture.height, rate)
        # A file whose channels are tracks of their own is described as so many mono streams.
        rows = count(1)
        for channels in media.streams if media in self._stereo else [1] * sum(media.streams):
            audio = add(streams, "audio", channelcount=channels)
            add(audio, "samplecharacteristics", depth=16, samplerate=media.sample_rate)
            for row in islice(rows, channels):
                add(audio, "audiochannel", sourcechannel=row)


def _link(channels: list[list[Element]], tracks_before: int) -> None:
    """Make the channels of each clip move together."""
    for index, items in enumerate(zip(*channels, strict=True), 1):
        for item in items:
            for track, other in enumerate(items, tracks_before + 1):
                place = {"trackindex": track, "clipindex": index, "groupindex": 1}
                add(item, "link", linkclipref=other.get("id"), mediatype="audio", **place)


def _rate(parent: Element, rate: Fraction) -> None:
    add(parent, "rate", timebase=timebase(rate), ntsc=_truth(rate.denominator > 1))


def _timecode(parent: Element, frame: int, rate: Fraction, media: Media | None = None) -> None:
    text, counting = media and media.timecode, "DF" if media and media.drops_frames else "NDF"
    _rate(add(parent, "timecode", string=text or timecode_text(frame, rate), frame=frame, displayformat=counting), rate)


def _picture(parent: Element, width: int, height: int, rate: Fraction) -> None:
    _rate(add(parent, "samplecharacteristics", width=width, height=height, pixelaspectratio="square"), rate)


def _truth(value: bool) -> str:
    return "TRUE" if value else "FALSE"
