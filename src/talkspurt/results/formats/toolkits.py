"""What speech recognition toolkits read: Kaldi's segments and NeMo's manifests.

Both can let a segment run to the end of the audio. It then ends at infinity, as do the labels.
"""

import json
import math
import os
import re
from collections import defaultdict
from pathlib import Path

from talkspurt.labels.segments import Labels
from talkspurt.results.formats import fields, wording
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry
from talkspurt.results.formats.links import by_stem
from talkspurt.results.formats.nist import field
from talkspurt.results.result import Result
from talkspurt.support.errors import FormatError

_TIMES = re.compile(r"-\d+-\d+$")
_JOINS = "-+!"  # what may follow the speaker in an utterance's name; each sorts before the one to its left
_MINUS_ONE = re.compile(r"-1([.,]0*)?")
_NO_LABEL, _NO_TEXT = "infer", ("-", "_")  # what NeMo's own manifests have in fields that they do not use


def write_kaldi(labels: Labels) -> str:
    """Kaldi wants utterances to sort as their speakers do, so each name starts with the speaker's."""
    fields.check_distinct(labels, field)
    recording, entries = field(labels.name), [each for each in fields.milliseconds(labels) if each[1] > each[0]]
    names = {speaker: field(speaker) for speaker in {each[2] for each in entries}}
    join = _join(sorted(names.values()), recording)
    lines = {
        f"{names[speaker]}{join}{recording}-{round(1000 * start):09}-{round(1000 * end):09} "
        f"{recording} {start:.3f} {end:.3f}\n"
        for start, end, speaker, _ in entries
    }
    return "".join(sorted(lines))  # code points sort as UTF-8 does in the C locale


def _join(speakers: list[str], recording: str) -> str:
    """The first that keeps the speakers' order: "ana-talk" would come after "ana-2-talk"."""
    for join in _JOINS:
        if (starts := [f"{speaker}{join}{recording}-0" for speaker in speakers]) == sorted(starts):
            return join
    raise FormatError("Kaldi cannot sort a speaker's name that is another's followed by '!'")


def read_kaldi(text: str, path: Path, choice: Choice) -> list[Labels]:
    """Only our own utterances name a speaker, so any such name is one."""
    recordings: dict[str, list[Entry]] = defaultdict(list)
    for place, line in fields.numbered_lines(text):
        with fields.Place(place, line):
            if len(words := line.split()) not in (4, 5):  # the fifth is a channel
                raise FormatError("expected an utterance, a recording, a start and an end")
            named = _TIMES.sub("", words[0])
            joined = named.removesuffix(words[1]) if named.endswith(words[1]) else ""
            speaker = joined[:-1] if joined[-1:] in _JOINS else ""
            end = math.inf if _MINUS_ONE.fullmatch(words[3]) else fields.seconds(words[3])
            recordings[fields.plain(words[1])].append(fields.entry(fields.seconds(words[2]), end, speaker))
    return choice.recordings(recordings, path, {each[2] for own in recordings.values() for each in own})


def write_nemo(result: Result, folder: Path) -> str:
    """Times are on the first track's clock, so that is the file. Its path is absolute, since a manifest may move."""
    file = next((track.path or track.file for track in result.sources.tracks), None)
    audio, lines = os.path.abspath(file) if file else result.labels.name, []
    entries = fields.with_text(result.labels)
    transcribed = any(each[3] for each in entries)
    for start, end, speaker, text in entries:
        line = {"audio_filepath": audio, "offset": start, "duration": round(end - start, 6), "label": speaker}
        if transcribed:
            line["text"] = text
        if speaker == _NO_LABEL or wording.names_a_sound(speaker):
            line["speaker"] = speaker
        lines.append(json.dumps(line) + "\n")
    return "".join(lines)


def read_nemo(text: str, path: Path, choice: Choice) -> list[Labels]:
    """A `label` may name a sound, such as "background", while a `speaker` is always someone."""
    recordings: dict[str, list[Entry]] = defaultdict(list)
    declared = set()
    for place, line in fields.numbered_lines(text):
        with fields.Place(place, line):
            try:
                item = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise FormatError("not valid JSON") from error
            if not isinstance(item, dict) or not item.keys() >= {"audio_filepath", "duration"}:
                raise FormatError("expected an object with audio_filepath and duration")
            start = fields.seconds(item.get("offset") or 0)
            end = math.inf if item["duration"] is None else start + fields.seconds(item["duration"])
            speaker, label, said = (fields.text_of(item, key) for key in ("speaker", "label", "text"))
            declared.add(fields.plain(speaker))
            who = speaker or ("" if label == _NO_LABEL else label)
            entry = fields.entry(start, end, who, "" if said in _NO_TEXT else said)
            recordings[fields.plain(fields.text_of(item, "audio_filepath"))].append(entry)
    return choice.recordings(by_stem(recordings), path, declared)
