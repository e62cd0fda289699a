"""What speech recognition toolkits read: Kaldi's segments and NeMo's manifests."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from talkspurt.labels.segments import Labels, Segment
from talkspurt.results.formats import fields
from talkspurt.results.formats.nist import field
from talkspurt.results.result import Result
from talkspurt.support.errors import FormatError

_TIMES = re.compile(r"-\d+-\d+$")


def write_kaldi(labels: Labels) -> str:
    """Each utterance's name starts with its speaker's, as Kaldi wants."""
    fields.check_distinct(labels, field)
    recording = field(labels.name)
    lines = {
        f"{field(speaker)}-{recording}-{round(1000 * start):09}-{round(1000 * end):09} "
        f"{recording} {start:.3f} {end:.3f}\n"
        for start, end, speaker in fields.milliseconds(labels)
        if end > start
    }
    return "".join(sorted(lines))  # code points sort as UTF-8 does in the C locale


def read_kaldi(text: str, path: Path) -> list[Labels]:
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        with fields.located(place, line):
            if len(words := line.split()) not in (4, 5):  # the fifth is a channel
                raise FormatError("expected an utterance, a recording, a start and an end")
            named, ending = _TIMES.sub("", words[0]), f"-{words[1]}"
            speaker = named.removesuffix(ending) if named.endswith(ending) else ""
            recordings[words[1]].append(fields.segment(fields.seconds(words[2]), fields.seconds(words[3]), speaker))
    return fields.recordings(recordings, path)


def manifest_line(audio: str, start: float, end: float, label: str, **more: object) -> str:
    """One entry of a NeMo manifest."""
    times = {"offset": round(start, 6), "duration": round(end - start, 6)}
    return json.dumps({"audio_filepath": audio, **times, "label": label, **more}) + "\n"


def write_nemo(result: Result, folder: Path) -> str:
    """Times are on the first track's clock, so that is the file. Its path is absolute, since a manifest may move."""
    file = next((track.path or track.file for track in result.sources.tracks), None)
    audio = os.path.abspath(file) if file else result.labels.name
    return "".join(manifest_line(audio, *segment) for segment in fields.milliseconds(result.labels))


def read_nemo(text: str, path: Path) -> list[Labels]:
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        with fields.located(place, line):
            try:
                entry = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise FormatError("not valid JSON") from error
            if not isinstance(entry, dict) or not entry.keys() >= {"audio_filepath", "duration"}:
                raise FormatError("expected an object with audio_filepath and duration")
            start, label = fields.seconds(entry.get("offset", 0)), str(entry.get("label") or "")
            segments = recordings[fields.plain(str(entry["audio_filepath"]))]
            if label != "background":  # NeMo's name for no speech
                segments.append(fields.segment(start, start + fields.seconds(entry["duration"]), label))
    stems = {Path(file).stem: segments for file, segments in recordings.items()}
    return fields.recordings(stems if len(stems) == len(recordings) else recordings, path)
