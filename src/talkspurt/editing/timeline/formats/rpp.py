"""Reaper's project: lines of words, in chunks between < and >. Drift is undone by each item's playback rate."""

import os
import re
from collections.abc import Iterable, Iterator

from talkspurt.editing.timeline.model import Clip, Lane, Media, Sound, Timeline
from talkspurt.editing.timeline.rates import timebase
from talkspurt.results.formats.fields import one_line
from talkspurt.support.errors import TalkspurtError

_QUOTES = "\"'`"  # a word may stand between any one of these, and there is no escape
_SOURCES = {
    **dict.fromkeys((".wav", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf"), "WAVE"),
    **{".flac": "FLAC", ".mp3": "MP3", ".ogg": "VORBIS", ".oga": "VORBIS", ".opus": "OPUS", ".wv": "WAVPACK"},
}  # Reaper reads all other files as VIDEO, with a picture or without


def check(media: Media, is_track: bool) -> None:
    if re.search("[\r\n]", media.path) or all(quote in media.path for quote in _QUOTES):
        raise TalkspurtError(
            f"{media.path}: a Reaper project cannot name a path with a line break, or with all of {_QUOTES}; "
            "rename it, or choose another format"
        )
    if is_track and len(media.streams) > 1:
        raise TalkspurtError(
            f"{media.path}: has {len(media.streams)} audio streams, and Reaper plays only the first; "
            "choose another format"
        )


def write(timeline: Timeline) -> bytes:
    slowed = 2 if timeline.rate.denominator > 1 else 0  # Reaper's number for NTSC's rate without dropped frames
    hertz = max(clip.media.sample_rate for lane in timeline.sounds for clip in lane.clips[:1])
    lines = [f"SAMPLERATE {hertz} 0 0", f"TIMEMODE 0 5 -1 {timebase(timeline.rate)} {slowed} 0 -1"]
    if timeline.pictures:
        lines.append("VIDEO_CONFIG {} {} 256".format(*timeline.size))
    for lane in (*reversed(timeline.pictures), *timeline.sounds):  # the first track's picture covers the others
        lines += _chunk("TRACK", _track(lane, timeline))
    return "".join(f"{line}\n" for line in _chunk("REAPER_PROJECT 0.1", lines)).encode(errors="surrogateescape")


def _track(lane: Lane, timeline: Timeline) -> Iterator[str]:
    yield f"NAME {_name(lane.name)}"
    yield f"VOLPAN {1 if lane.sound else 0} 0 -1 -1 1"  # a camera's own sound is not heard
    for clip in lane.clips:
        yield from _chunk("ITEM", _item(clip, lane.sound, timeline))


def _item(clip: Clip, sound: Sound | None, timeline: Timeline) -> Iterator[str]:
    fade = timeline.fade_of(clip) if sound else 0
    yield f"POSITION {float(clip.start / timeline.rate):.10f}"
    yield f"LENGTH {float(clip.frames / timeline.rate):.10f}"
    yield "LOOP 0"
    yield f"FADEIN 0 {float(fade):.10f} 0"
    yield f"FADEOUT 0 {float(fade):.10f} 0"
    yield f"MUTE {int(not clip.enabled)} 0"
    yield f"NAME {_name(clip.name)}"
    yield f"SOFFS {clip.source:.10f}"
    yield f"PLAYRATE {clip.speed:.10f} 0 0 -1 0 0.0025"  # the pitch follows the rate, which is plain resampling
    yield f"CHANMODE {_channel_mode(sound, clip.media)}"
    kind = _SOURCES.get(os.path.splitext(clip.media.path)[1].lower(), "VIDEO")
    yield from _chunk(f"SOURCE {kind}", [f"FILE {_quoted(clip.media.path)}"])


def _channel_mode(sound: Sound | None, media: Media) -> int:
    """0 plays all channels, and from 3 on each number plays one as mono."""
    return 0 if sound is None or len(sound.channels) == media.streams[0] else 2 + sound.channels[0]


def _chunk(head: str, lines: Iterable[str]) -> list[str]:
    return [f"<{head}", *(f"  {line}" for line in lines), ">"]


def _name(name: str) -> str:
    """A name that has all three quotes loses one, as it does in Reaper."""
    text = one_line(name)
    return _quoted(text.replace("`", "'") if all(quote in text for quote in _QUOTES) else text)


def _quoted(text: str) -> str:
    quote = next(quote for quote in _QUOTES if quote not in text)
    return quote + text + quote
