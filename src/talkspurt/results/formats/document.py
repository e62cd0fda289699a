"""JSON, the one format that also keeps silent speakers, the method and its rules, and the sources."""

import json
import math
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Line, Segment, Word
from talkspurt.results.alignment import Alignment
from talkspurt.results.formats import fields
from talkspurt.results.result import Result
from talkspurt.results.sources import Fingerprint, Sources, Track
from talkspurt.support.errors import FormatError, TalkspurtError

VERSION = 2  # which only adds fields to version 1
_encode = json.JSONEncoder(ensure_ascii=False).encode
_UNDECODED = re.compile("[\ud800-\udfff]")  # stands for a byte of a file name that is not UTF-8
_HEXADECIMAL = re.compile("[0-9a-f]*")
_FASTEST_DRIFT, _FARTHEST = 1e5, 1e6  # ppm, and seconds


def write_json(result: Result, folder: Path) -> str:
    labels, rules = result.labels, result.rules
    document = {
        "version": VERSION,
        "name": labels.name,
        "duration": labels.duration,
        "method": result.method,
        "rules": rules and {name: float(value) if value < math.inf else None for name, value in vars(rules).items()},
        "speakers": labels.speakers,
        "speaker_tracks": result.sources.speaker_tracks,
        "tracks": [_track_fields(track, folder) for track in result.sources.tracks],
        "segments": [segment._asdict() for segment in fields.milliseconds(labels)],
        "lines": [line._asdict() | {"words": [word._asdict() for word in line.words]} for line in labels.lines],
    }
    text = "{\n" + ",\n".join(f'  "{key}": {_laid_out(key, value)}' for key, value in document.items()) + "\n}\n"
    return _UNDECODED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _track_fields(track: Track, folder: Path) -> dict[str, Any]:
    return {
        "name": track.name,
        "file": track.file,
        "path": track.path and _relative(track.path, folder),
        "stream": track.stream,
        "channel": track.channel,
        **vars(track.alignment),
        "fingerprint": track.fingerprint and track.fingerprint._asdict(),
    }


def _relative(path: str, folder: Path) -> str:
    """The way from `folder` to a file. Links among the folders are followed, as ".." would follow them."""
    place = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    try:
        return os.path.relpath(place, os.path.realpath(folder)).replace(os.sep, "/")
    except ValueError:  # it lies on another drive
        return place


def _laid_out(key: str, value: Any) -> str:
    """A line for each track, segment and line. With `indent`, Python's encoder is also five times as slow."""
    if key in ("tracks", "segments", "lines") and value:
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    return _encode(value)


def read_json(text: str, path: Path) -> list[Result]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"not valid JSON: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("segments"), list):
        raise FormatError("expected an object with a list of segments")
    if (version := document.get("version", VERSION)) not in (1, 2, "1", "2"):
        raise FormatError(f"format version {version!r} is unknown; this talkspurt reads versions 1 and {VERSION}")

    segments = [_segment(f"segment {number}", item) for number, item in enumerate(document["segments"], 1)]
    lines = [_line(f"spoken line {number}", item) for number, item in enumerate(_listed(document, "lines"), 1)]
    with fields.located("duration", document.get("duration")):
        duration = fields.seconds(document.get("duration") or 0)
    try:
        folder = os.path.dirname(os.path.realpath(path))
        tracks = tuple(_track(item, folder) for item in document.get("tracks") or ())
        speaker_tracks = {str(who): str(own) for who, own in dict(document.get("speaker_tracks") or {}).items()}
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"the tracks are not as talkspurt writes them ({error!r})") from error
    name, speakers = str(document.get("name") or path.stem), map(str, _listed(document, "speakers"))
    labels = replace(fields.labels(segments, name, speakers, duration), lines=lines)
    method = str(document["method"]) if document.get("method") else None
    return [Result(labels, None, Sources(tracks, speaker_tracks), method, _rules(document.get("rules")))]


def _listed(item: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values := item.get(key) or [], list):
        raise FormatError(f"{key} must be a list")
    return values


def _segment(place: str, item: Any) -> Segment:
    with fields.located(place, item):
        if not isinstance(item, dict) or not item.keys() >= {"start", "end"}:
            raise FormatError("expected an object with start, end and speaker")
        speaker = "" if item.get("speaker") is None else str(item["speaker"])
        return fields.segment(fields.seconds(item["start"]), fields.seconds(item["end"]), speaker)


def _line(place: str, item: Any) -> Line:
    segment = _segment(place, item)
    words = (
        Word(*_segment(f"a word of {place}", word)[:2], str(word.get("text", ""))) for word in _listed(item, "words")
    )
    return Line(*segment, str(item.get("text", "")), tuple(words))


def _rules(item: Any) -> SegmentRules | None:
    try:
        return SegmentRules().overridden(**item) if item else None
    except (TypeError, OverflowError, TalkspurtError) as error:
        raise FormatError(f"the rules are not as talkspurt writes them ({error})") from error


def _track(item: dict[str, Any], folder: str) -> Track:
    offset, drift_ppm, confidence = (float(item[key]) for key in ("offset", "drift_ppm", "confidence"))
    drops = tuple((float(time), float(lost)) for time, lost in item.get("drops") or ())
    file, path, stream, channel = map(item.get, ("file", "path", "stream", "channel"))
    times = (offset, *(value for drop in drops for value in drop))
    if not (abs(drift_ppm) <= _FASTEST_DRIFT and all(abs(time) <= _FARTHEST for time in times)):
        raise ValueError("an alignment is out of range")
    if not (isinstance(file, str | None) and isinstance(stream, int | None) and isinstance(channel, int | None)):
        raise TypeError("a file, stream or channel is of the wrong type")
    alignment, fingerprint = Alignment(offset, drift_ppm, confidence, drops), _fingerprint(item.get("fingerprint"))
    return Track(str(item["name"]), file, stream, channel, alignment, fingerprint, _located(file, path, folder))


def _located(file: str | None, path: str | None, folder: str) -> str | None:
    """Where the audio is: where it was from the result's folder, as it was named, or else close to the result."""
    places = [os.path.normpath(os.path.join(folder, path))] if path else []
    if file:
        nearby = (file, os.path.join(os.pardir, file), re.split(r"[/\\]", file)[-1])
        places += [os.path.abspath(file), *(os.path.normpath(os.path.join(folder, each)) for each in nearby)]
    return next(filter(os.path.isfile, places), places[0] if places else None)


def _fingerprint(item: dict[str, Any] | None) -> Fingerprint | None:
    if not item:
        return None
    found = Fingerprint(float(item["duration"]), tuple((float(time), pattern) for time, pattern in item["excerpts"]))
    if not all(
        0 <= time <= found.duration <= _FARTHEST and _HEXADECIMAL.fullmatch(text) for time, text in found.excerpts
    ):
        raise ValueError("a fingerprint is damaged")
    return found
