"""JSON, the one format that also keeps silent speakers, the method and its rules, and the sources."""

import json
import math
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Labels, Line, Word
from talkspurt.results.alignment import Alignment
from talkspurt.results.formats import fields
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry
from talkspurt.results.formats.links import way_to
from talkspurt.results.result import Result
from talkspurt.results.sources import Fingerprint, Sources, Track
from talkspurt.support.errors import FormatError, TalkspurtError
from talkspurt.support.names import UNDECODED

VERSION = 2  # which only adds fields to version 1
_encode = json.JSONEncoder(ensure_ascii=False, default=float).encode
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
        "found_seconds": result.found_seconds,
        "speakers": labels.speakers,
        "speaker_tracks": result.sources.speaker_tracks,
        "tracks": [_track_fields(track, folder) for track in result.sources.tracks],
        "segments": [
            {"start": start, "end": end, "speaker": who} for start, end, who, _ in fields.milliseconds(labels)
        ],
        "lines": [line._asdict() | {"words": [word._asdict() for word in line.words]} for line in labels.lines],
    }
    text = "{\n" + ",\n".join(f'  "{key}": {_laid_out(key, value)}' for key, value in document.items()) + "\n}\n"
    return UNDECODED.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _track_fields(track: Track, folder: Path) -> dict[str, Any]:
    return {
        "name": track.name,
        "file": track.file,
        "path": track.path and way_to(track.path, folder),
        "stream": track.stream,
        "channel": track.channel,
        **vars(track.alignment),
        "fingerprint": track.fingerprint and track.fingerprint._asdict(),
    }


def _laid_out(key: str, value: Any) -> str:
    """A line for each track, segment and line. With `indent`, Python's encoder is also five times as slow."""
    if key in ("tracks", "segments", "lines") and value:
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    return _encode(value)


def read_json(text: str, path: Path, choice: Choice) -> list[Result]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"not valid JSON: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("segments"), list):
        raise FormatError("expected an object with a list of segments")
    if (version := document.get("version", VERSION)) not in (1, 2, "1", "2"):
        raise FormatError(
            f"format version {repr(version)[:30]} is unknown; this talkspurt reads versions 1 and {VERSION}"
        )

    try:
        folder = os.path.dirname(os.path.realpath(path))
        tracks = tuple(_track(item, folder) for item in document.get("tracks") or ())
        speaker_tracks = {str(who): str(own) for who, own in dict(document.get("speaker_tracks") or {}).items()}
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise FormatError(f"the tracks are not as talkspurt writes them ({repr(error)[:120]})") from error
    if len({track.name for track in tracks}) < len(tracks):
        raise FormatError("two tracks have the same name")
    labels, method = _labels(document, path, choice), fields.text_of(document, "method") or None
    with fields.Place("found_seconds", found := document.get("found_seconds")):
        found = None if found is None else fields.seconds(found)
    return [Result(labels, None, Sources(tracks, speaker_tracks), method, _rules(document.get("rules")), found)]


def _labels(document: dict[str, Any], path: Path, choice: Choice) -> Labels:
    """Ours list their speakers and lines. Other tools, such as Whisper, put text and words in the segments."""
    items = document["segments"]
    entries = [_entry(f"segment {number}", item) for number, item in enumerate(items, 1)]
    spoken = _listed(document, "lines") or [item for item, entry in zip(items, entries, strict=True) if entry[3]]
    lines = [_line(f"spoken line {number}", item) for number, item in enumerate(spoken, 1)]
    with fields.Place("duration", document.get("duration")):
        duration = fields.seconds(document.get("duration") or 0)
    listed = [fields.plain(fields.text_of({"a speaker": each}, "a speaker")) for each in _listed(document, "speakers")]
    known = dict.fromkeys([*filter(None, listed), *(line.speaker for line in lines)])
    speakers = dict.fromkeys(filter(choice.takes, known))
    name = fields.text_of(document, "name") or path.stem
    labels = fields.labels(choice.speech(entries, known), name, speakers, duration)
    return replace(labels, lines=[line for line in lines if line.speaker in speakers])


def _listed(item: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(values := item.get(key) or [], list):
        raise FormatError(f"{key} must be a list")
    return values


def _entry(place: str, item: Any) -> Entry:
    with fields.Place(place, item):
        if not isinstance(item, dict) or not item.keys() >= {"start", "end"}:
            raise FormatError("expected an object with start, end and speaker")
        speaker, text = fields.text_of(item, "speaker", "label"), fields.text_of(item, "text", "word")
        return fields.entry(fields.seconds(item["start"]), fields.seconds(item["end"]), speaker, text)


def _line(place: str, item: Any) -> Line:
    """A word that has no times, as some aligners leave numerals, is only in the text."""
    entry = _entry(place, item)
    timed = (word for word in _listed(item, "words") if not isinstance(word, dict) or word.keys() & {"start", "end"})
    words = (_entry(f"a word of {place}", word) for word in timed)
    return Line(*entry, tuple(Word(start, end, text) for start, end, _, text in words))


def _rules(item: Any) -> SegmentRules | None:
    """JSON has no infinity, so null stands for it."""
    if not item:
        return None
    try:
        return SegmentRules(**{name: math.inf if value is None else value for name, value in dict(item).items()})
    except (TypeError, ValueError, OverflowError, TalkspurtError) as error:
        raise FormatError(f"the rules are not as talkspurt writes them ({str(error)[:120]})") from error


def _track(item: dict[str, Any], folder: str) -> Track:
    offset, drift_ppm, confidence = (float(item[key]) for key in ("offset", "drift_ppm", "confidence"))
    drops = tuple(sorted((float(time), float(lost)) for time, lost in item.get("drops") or ()))
    file, path, stream, channel = map(item.get, ("file", "path", "stream", "channel"))
    times = (offset, confidence, *(value for drop in drops for value in drop))
    if not (abs(drift_ppm) <= _FASTEST_DRIFT and all(abs(time) <= _FARTHEST for time in times)):
        raise ValueError("an alignment is out of range")
    if not (isinstance(file, str | None) and isinstance(path, str | None) and isinstance(item["name"], str)):
        raise TypeError("a name, file or path is not text")
    if not all(each is None or (type(each) is int and each >= 1) for each in (stream, channel)):
        raise ValueError("streams and channels count from 1")
    alignment, fingerprint = Alignment(offset, drift_ppm, confidence, drops), _fingerprint(item.get("fingerprint"))
    return Track(item["name"], file, stream, channel, alignment, fingerprint, _located(file, path, folder))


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
    if not 0 <= found.duration <= _FARTHEST or not all(
        0 <= time <= found.duration and _HEXADECIMAL.fullmatch(text) for time, text in found.excerpts
    ):
        raise ValueError("a fingerprint is damaged")
    return found
