"""From labelled audio to its lines."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from talkspurt.labels.segments import Line, Word
from talkspurt.recording.clocks import on_first_clock
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.support import progress
from talkspurt.transcripts.lines import lines_of
from talkspurt.transcripts.owners import owners
from talkspurt.transcripts.reverberation import dereverberated
from talkspurt.transcripts.utterances import voiced
from talkspurt.transcripts.voices import Voice, utterances_of, voices_of
from talkspurt.transcripts.whisper import Whisper
from talkspurt.transcripts.windows import Window, packed

_STAGE = "Transcribing"
_SURE = 15  # seconds of speech, times their probability, by which a language must lead to need no further window
_MOST_VOTES = 5  # windows that are held back to find the language
_log = logging.getLogger("talkspurt")


def transcribed(labelled: Labelled, whisper: Whisper, language: str | None, *, detected: bool) -> Result:
    """The result with its lines, on the first track's clock. Labels that were not `detected` may cover silence."""
    labelled = labelled.on_full_clock()
    voices, stretches = voices_of(labelled)
    utterances = utterances_of(voices, stretches)
    if not detected:
        utterances = ((number, part) for number, utterance in utterances for part in voiced(utterance))
    total = sum(np.diff(voice.spans.clip(max=labelled.duration)).sum() for voice in voices)
    words = _recognised(_unreported(packed(utterances)), whisper, language, total, mixed=len(labelled.tracks) == 1)
    labelled.check_length()
    spoken = [line for number, own in words.items() for line in _attributed(own, voices[number])]
    labels = replace(labelled.result.labels, lines=spoken).ended(labelled.duration)
    result = _in_lines(on_first_clock(replace(labelled.result, labels=labels)))
    # Subtitles without lines would show the segments' names, as if those had been said.
    return result if result.labels.lines else replace(result, labels=replace(result.labels, segments=[]))


def _unreported(windows: Iterator[Window]) -> Iterator[Window]:
    """After the first window, reading goes at Whisper's pace, and its progress would only make the bar flicker."""
    window = next(windows, None)
    while window:
        yield window
        with progress.listening(None):
            window = next(windows, None)


def _recognised(
    windows: Iterator[Window], whisper: Whisper, language: str | None, seconds: float, *, mixed: bool
) -> dict[int, list[Word]]:
    """The words of each voice, all in one language."""
    if language is None:
        language, heard = _language(windows, whisper)
        windows = chain(heard, windows)
    words, done = defaultdict[int, list[Word]](list), 0.0
    for window in windows:
        progress.report(_STAGE, done, seconds)
        samples = window.samples() if mixed else dereverberated(window.samples())
        words[window.voice] += window.on_clock(whisper.words(samples, language))
        done += window.seconds
    return words


def _language(windows: Iterator[Window], whisper: Whisper) -> tuple[str, list[Window]]:
    """The likeliest language of the first windows, and those windows."""
    if len(whisper.languages) == 1:
        return whisper.languages[0], []
    votes, heard = np.zeros(len(whisper.languages)), []
    for window in windows:
        heard.append(window)
        chances = whisper.chances(window.samples())
        votes += [window.seconds * chances.get(code, 0) for code in whisper.languages]
        if len(heard) == _MOST_VOTES or np.ptp(np.sort(votes)[-2:]) >= _SURE:
            break
    language = whisper.languages[votes.argmax()]
    if heard:
        _log.info(f"The language seems to be {language}; --language sets another")
    return language, heard


def _attributed(words: list[Word], voice: Voice) -> list[Line]:
    """Each word as a line of one of the voice's speakers, so that it can move to another clock by itself."""
    names, chosen = list(voice.speakers), owners(words, list(voice.speakers.values()))
    return [Line(start, end, names[owner], text) for (start, end, text), owner in zip(words, chosen, strict=True)]


def _in_lines(result: Result) -> Result:
    """Lines of one word each, joined into real ones. Their times are whole milliseconds, as in most formats."""
    words = defaultdict[str, list[Word]](list)
    for start, end, speaker, text, _ in result.labels.lines:
        words[speaker].append(Word(round(start, 3), round(end, 3), text))
    lines = sorted(line for speaker, own in words.items() for line in lines_of(speaker, own))
    return replace(result, labels=replace(result.labels, lines=lines))
