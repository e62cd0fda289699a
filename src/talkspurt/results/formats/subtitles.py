"""WebVTT and SRT: a cue for each line of text or, if there is none, a cue that shows the name for each segment."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from talkspurt.labels.segments import SPEECH, Labels
from talkspurt.results.formats import captions, fields, wording
from talkspurt.results.formats.choice import Choice
from talkspurt.results.formats.fields import Entry
from talkspurt.support.errors import FormatError

_STAMP = r"\d+(?::\d+){1,2}(?:[.,]\d+)?"
_TIMING = re.compile(r"\s*[-+\d][\d:.,]*\s*-->\s*[-+\d]")
_LIKE_TIMING = re.compile(rf"\s*{_STAMP}\W+{_STAMP}|\s*\d+:\d+:\d+[.,]\d+\W*$|.*-->")
_SKIPPED_BLOCK = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_STYLING = re.compile(  # tags that players know, karaoke times, and positions such as {\an8}; "a<b and c>d" is text
    rf"</?(?:[ibusc](?:\.[^\s<>]*)?|(?:v|font|span|lang|ruby|rt)(?:[ .][^<>]*)?)>|<{_STAMP}>|\{{\\[^{{}}]*\}}", re.I
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_SRT_MARKUP = re.compile(r"[<>{]|&(?=#|[A-Za-z])")  # SRT has no escapes of its own, so only what players would act on
_VTT_MARKUP = re.compile(r"[<>&]|\{(?=\\)")
_ENDS_CUE = re.compile(r"\n(?=[^\S\n]*(?:\n|\d+:\d))")  # a line break before a blank line, or before a time


def write_vtt(labels: Labels) -> str:
    entries = _cues(labels)
    unnamed = all(text and who == SPEECH for _, _, who, text in entries)
    voices = not unnamed or captions.needs_voices(entries, [each[3] for each in entries], names=False)
    parts = ["WEBVTT\n"]
    for start, end, who, text in entries:
        speaker = fields.one_line(who)
        body = _escaped(text or speaker, _VTT_MARKUP)
        if text == speaker:  # which would otherwise be a cue that only shows the name
            body = f"<c>{body}</c>"
        parts.append(f"\n{_timing(start, end, '.')}\n{captions.voice(speaker) if voices else ''}{body}\n")
    return "".join(parts)


def write_srt(labels: Labels) -> str:
    entries = _cues(labels)
    shown = captions.plain_labels(entries)
    if captions.needs_voices(entries, shown):
        bodies = [tag + _escaped(label, _SRT_MARKUP) for tag, label in map(captions.with_voice, entries)]
    else:
        bodies = [_escaped(label, _SRT_MARKUP) for label in shown]
    cues = enumerate(zip(entries, bodies, strict=True), 1)
    return "".join(f"{number}\n{_timing(each[0], each[1], ',')}\n{body}\n\n" for number, (each, body) in cues)


def _cues(labels: Labels) -> list[Entry]:
    fields.check_distinct(labels, fields.one_line)
    return fields.spoken(labels) or [each for each in fields.milliseconds(labels) if each[1] > each[0]]


@lru_cache(256)
def _escaped(text: str, markup: re.Pattern[str]) -> str:
    return _ENDS_CUE.sub("&#10;", markup.sub(lambda mark: "&#123;" if mark[0] == "{" else html.escape(mark[0]), text))


def _timing(start: float, end: float, point: str) -> str:
    return f"{_stamp(start, point)} --> {_stamp(end, point)}"


def _stamp(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"


def read_vtt(text: str, path: Path, choice: Choice) -> list[Labels]:
    if not text.lstrip().startswith("WEBVTT"):
        raise FormatError("line 1: expected WEBVTT")
    return [_read(text, path, choice, srt=False)]


def read_srt(text: str, path: Path, choice: Choice) -> list[Labels]:
    if text.strip() and "-->" not in text:
        raise FormatError("line 1: expected cues, each with a start, --> and an end")
    return [_read(text, path, choice, srt=True)]


def _read(text: str, path: Path, choice: Choice, *, srt: bool) -> Labels:
    """Voice tags name the speakers if there are any. A cue that describes a sound is a line, but not a segment."""
    cues = list(_read_cues(text))
    if any(captions.VOICE.search(body) for *_, body in cues):
        entries = [(start, end, *meaning) for start, end, _, body in cues for meaning in _voices(body, srt)]
        declared = {each[2] for each in entries}
    else:
        plain = [(start, end, "", _unmarked(body)) for start, end, _, body in cues]
        entries, declared = captions.attributed(plain, choice, names=srt), set()
    sounds = {each for each in entries if each[3] and wording.describes_a_sound(each[3])}
    labels = fields.labels(choice.speech([each for each in entries if each not in sounds], declared), path.stem)
    if not sounds:
        return labels
    described = fields.labels((each for each in sounds if choice.takes(each[2])), "", labels.speakers, labels.duration)
    lines = sorted(labels.lines + described.lines)
    return replace(labels, speakers=described.speakers, duration=described.duration, lines=lines)


@lru_cache(256)
def _voices(body: str, srt: bool) -> list[captions.Meaning]:
    """Who says what in one cue. A voice that has only its own name to say is a segment without text."""
    before, *parts = captions.VOICE.split(body)
    said: dict[str, list[str]] = {SPEECH: [_unmarked(before)]} if _unmarked(before).strip("- ") or not parts else {}
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        speaker, text = fields.plain(captions.unescaped(name)) or SPEECH, _unmarked(words)
        if srt:
            text = captions.voiced(speaker, text)[1]
        elif words.strip().removesuffix("</v>") == name:
            text = ""
        said.setdefault(speaker, []).append(text)
    return [(speaker, " ".join(texts).strip()) for speaker, texts in said.items()]


@lru_cache(256)
def _unmarked(body: str) -> str:
    text = _STYLING.sub("", _BREAK.sub("\n", body))
    return captions.unescaped(text).strip()


def _read_cues(text: str) -> Iterator[Entry]:
    """Each cue's times, and its text with the markup."""
    lines = text.split("\n")
    timed = [number for number, line in enumerate(lines) if "-->" in line and _TIMING.match(line)]
    head = _text_lines(lines, 0, timed[0] if timed else len(lines), in_cue=False)
    numbered = bool(head) and lines[head[-1]].strip().isdigit()
    for number, following in pairwise([*timed, len(lines)]):
        with fields.Place(f"line {number + 1}", lines[number]):
            start, rest = lines[number].split("-->", 1)
            start_time, end_time, _, _ = fields.entry(fields.seconds(start), fields.seconds(rest.split()[0]), "")
        own = _text_lines(lines, number + 1, following, in_cue=True)
        if own and following < len(lines):
            last = own[-1]
            apart, touching = not lines[last - 1].strip(), last == following - 1
            if (apart and touching) or (numbered and lines[last].strip().isdigit() and (touching or own[1:])):
                own.pop()  # the next cue's number or name
        yield start_time, end_time, "", "\n".join([lines[each].strip() for each in own])


def _text_lines(lines: list[str], first: int, last: int, *, in_cue: bool) -> list[int]:
    """The lines between two timings, but for blank ones and comments. A spoilt timing among them is an error."""
    found: list[int] = []
    skipping, opens_block = False, not in_cue
    for number in range(first, last):
        if not (line := lines[number].strip()):
            skipping, opens_block = False, True
            continue
        skipping = skipping or (opens_block and bool(_SKIPPED_BLOCK.match(line)))
        if not skipping:
            timing_is_due = opens_block or (found and lines[found[-1]].strip().isdigit())
            if timing_is_due and _LIKE_TIMING.match(line):
                raise FormatError(f"line {number + 1}: expected a start, --> and an end: {line[:120]!r}")
            found.append(number)
        opens_block = False
    return found
