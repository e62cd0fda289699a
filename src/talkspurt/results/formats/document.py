"""JSON, the one format that also keeps the duration, silent speakers and the tracks."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkspurt.activity import Activity, Alignment, Track
from talkspurt.results.formats import fields
from talkspurt.support.errors import FormatError

VERSION = 1
_encode = json.JSONEncoder(ensure_ascii=False).encode
_FASTEST_DRIFT, _FARTHEST = 1e5, 1e6  # ppm, and seconds


def write_json(result: Activity) -> str:
    tracks = [dict(vars(track)) for track in result.tracks]
    for track in tracks:
        track.update(vars(track.pop("alignment")))
    document = {
        "version": VERSION,
        "name": result.name,
        "duration": result.duration,
        "speakers": result.speakers,
        "speaker_tracks": result.speaker_tracks,
        "tracks": tracks,
        "segments": [segment._asdict() for segment in fields.milliseconds(result)],
    }
    return "{\n" + ",\n".join(f'  "{key}": {_laid_out(key, value)}' for key, value in document.items()) + "\n}\n"


def _laid_out(key: str, value: Any) -> str:
    """A line for each track and segment. With `indent`, Python's encoder is also five times as slow."""
    if key in ("tracks", "segments") and value:
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    return _encode(value)


def read_json(text: str, path: Path) -> list[Activity]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"not valid JSON: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("segments"), list):
        raise FormatError("expected an object with a list of segments")
    if (version := document.get("version", VERSION)) not in (VERSION, str(VERSION)):
        raise FormatError(f"format version {version!r} is unknown; this talkspurt reads version {VERSION}")

    segments = []
    for number, item in enumerate(document["segments"], 1):
        with fields.located(f"segment {number}", item):
            if not isinstance(item, dict) or not item.keys() >= {"start", "end"}:
                raise FormatError("expected an object with start, end and speaker")
            speaker = "" if item.get("speaker") is None else str(item["speaker"])
            segments.append(fields.segment(fields.seconds(item["start"]), fields.seconds(item["end"]), speaker))
    if not isinstance(speakers := document.get("speakers") or [], list):
        raise FormatError("speakers must be a list of names")
    with fields.located("duration", document.get("duration")):
        duration = fields.seconds(document.get("duration") or 0)
    try:
        tracks = tuple(map(_track, document.get("tracks") or ()))
        speaker_tracks = {str(who): str(own) for who, own in dict(document.get("speaker_tracks") or {}).items()}
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"the tracks are not as talkspurt writes them ({error!r})") from error
    labels = fields.activity(segments, str(document.get("name") or path.stem), map(str, speakers), duration)
    return [replace(labels, tracks=tracks, speaker_tracks=speaker_tracks)]


def _track(item: dict[str, Any]) -> Track:
    offset, drift_ppm, confidence = (float(item[key]) for key in ("offset", "drift_ppm", "confidence"))
    drops = tuple((float(time), float(lost)) for time, lost in item.get("drops") or ())
    file, stream, channel = item.get("file"), item.get("stream"), item.get("channel")
    times = (offset, *(value for drop in drops for value in drop))
    if not (abs(drift_ppm) <= _FASTEST_DRIFT and all(abs(time) <= _FARTHEST for time in times)):
        raise ValueError("an alignment is out of range")
    if not (isinstance(file, str | None) and isinstance(stream, int | None) and isinstance(channel, int | None)):
        raise TypeError("a file, stream or channel is of the wrong type")
    return Track(str(item["name"]), file, stream, channel, Alignment(offset, drift_ppm, confidence, drops))
