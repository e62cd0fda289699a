"""Compare talkspurt with its rivals on your own labelled recordings.

A recording is a file with labels of the same name, as talk.wav with talk.rttm. It may also be a folder with a file for
each microphone, as meeting/ with meeting.rttm; the labels then follow the clock of its first file by name. Labels may
be in any format that talkspurt reads.

`detect` is measured on all recordings, mixed to one channel. `speakers` is measured on those that have several tracks,
and labels that say who speaks.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import talkspurt
from benchmarks import measures
from benchmarks.adapters import RIVALS
from benchmarks.labelled_folder import Recording, leave_out, recordings
from benchmarks.loudness_rule import SETTINGS, loudness_results
from benchmarks.rivals import TITLES, Detector, grid_frames, mask, our_scores, our_segments
from benchmarks.tables import print_table
from talkspurt import Score, TalkspurtError
from talkspurt.audio.spectra import RATE
from talkspurt.cli.options import split_names
from talkspurt.cli.terminal import counted, printable
from talkspurt.labels.segments import SPEECH

NAMES = TITLES | {"earshot": "earshot"}
_LEAST_RESAMPLED = 5  # recordings; an interval from fewer means little


@dataclass
class Entrant:
    """A speech detector, and what it has made of each recording. Without a `segmenter`, scores over 0.5 are speech."""

    title: str
    scorer: Detector
    segmenter: Detector | None = None
    scores: list[np.ndarray] = field(default_factory=list)
    segments: list[np.ndarray] = field(default_factory=list)
    cpu_seconds: float = 0.0

    def hear(self, audio: np.ndarray) -> None:
        started = time.process_time()
        self.scores.append(self.scorer(audio))
        self.cpu_seconds += time.process_time() - started
        self.segments.append(self.segmenter(audio) if self.segmenter else self.scores[-1])


@dataclass
class Conversation:
    """The errors of `detect_speakers` on one recording, and those of the loudness rule at each of its SETTINGS."""

    name: str
    talkers: int
    found: int
    ours: Score
    theirs: list[Score]


def entrants(rivals: Sequence[str]) -> dict[str, Entrant]:
    """Ours, and the rivals that run here. Each hears a second of noise, so that loading it is not timed."""
    noise = 0.01 * np.random.default_rng(0).standard_normal(RATE, np.float32)
    our_scores(noise)
    found = {"talkspurt": Entrant("talkspurt", our_scores, our_segments)}
    for name in rivals:
        try:
            RIVALS[name](noise)
        except ImportError as error:
            leave_out(NAMES[name], f'it is not installed; pip install -e ".[benchmarks]" adds it ({error})')
        except Exception as error:  # their libraries and the hub's client each have errors of their own
            leave_out(NAMES[name], f"it is installed, but does not load ({error})")
        else:
            found[name] = Entrant(NAMES[name], RIVALS[name], RIVALS.get(f"{name}_segments"))
    return found


def conversation(recording: Recording, collar: float, *, with_rival: bool) -> Conversation | None:
    """None if the recording is no case for `detect_speakers`."""
    talkers = {segment.speaker for segment in recording.truth.segments}
    if len(recording.tracks) < 2 or talkers <= {SPEECH}:
        return None
    try:
        found = talkspurt.detect_speakers(recording.files)
    except TalkspurtError as error:
        leave_out(f"{recording.name} for `speakers`, which refuses it", error)
        return None
    theirs = loudness_results(recording.tracks, len(talkers), RIVALS["silero"]) if with_rival else ()
    scores = [talkspurt.score(recording.truth, each, collar=collar) for each in (found, *theirs)]
    return Conversation(recording.name, len(talkers), len(found.speakers), scores[0], scores[1:])


def print_speech(heard: Sequence[Entrant], labels: list[np.ndarray], seconds: float) -> None:
    def cell(measure: Callable, found: list[np.ndarray]) -> str:
        # The labels, or a resample of them, may hold no speech or no silence. The figure is then NaN.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            value, low, high = measures.with_interval(measure, found, labels)
        interval = f" ({low:.1f}-{high:.1f})" if len(labels) >= _LEAST_RESAMPLED else ""
        return "-" if np.isnan(value) else f"{value:.1f}{interval}"

    share = np.concatenate(labels).mean()
    print(f"\nWhen anyone speaks: {counted(len(labels), 'recording')}, {seconds / 60:.1f} min, {share:.0%} speech")
    of_segments = measures.frame_error, measures.missed, measures.marked
    print_table(
        ["Detector", "EER, %", "Frames wrong, %", "Speech missed, %", "Silence marked, %", "Times real time"],
        (
            [
                each.title,
                cell(measures.equal_error_rate, each.scores) if 0 < share < 1 else "-",
                *(cell(measure, each.segments) for measure in of_segments),
                f"{seconds / max(each.cpu_seconds, 1e-6):,.0f}",
            ]
            for each in heard
        ),
    )


def print_speakers(conversations: list[Conversation]) -> None:
    if not conversations:
        print("\nWho speaks when: not measured. That takes several tracks, and labels that say who speaks.")
        return
    totals = [sum(scores, Score()) for scores in zip(*(each.theirs for each in conversations), strict=True)]
    best = [min(range(len(SETTINGS)), key=lambda setting: totals[setting].der)] if totals else []
    rows = [
        [printable(each.name), each.talkers, each.found, each.ours, *(each.theirs[setting] for setting in best)]
        for each in conversations
    ]
    if len(rows) > 1:
        rows.append(["All", "", "", sum((each.ours for each in conversations), Score()), *(totals[at] for at in best)])
    favours = f"the rival is told the number of talkers, and gets the best of its {len(SETTINGS)} settings"
    print("\nWho speaks when:", favours if best else "no rival, since that needs Silero")
    print_table(
        ["Recording", "Talkers", "Found", "talkspurt's DER, %", *["Loudest track with Silero, %"] * len(best)],
        ([*row[:3], *(100 * score.der for score in row[3:])] for row in rows),
    )


def compare(options: argparse.Namespace) -> None:
    heard, labels, conversations, seconds = {}, [], [], 0.0
    for recording in recordings(options.folder, options.labels, split_names(options.tiers)):
        heard = heard or entrants(options.rivals)  # only now, so that a wrong folder is refused at once
        audio = talkspurt.load_audio(recording.tracks, sample_rate=RATE)
        labels.append(mask(recording.truth.segments, grid_frames(audio)))
        seconds += len(audio) / RATE
        for entrant in heard.values():
            entrant.hear(audio)
        if measured := conversation(recording, options.collar, with_rival="silero" in heard):
            conversations.append(measured)
    if not labels:
        raise TalkspurtError(f"{options.folder}: holds no recording with labels, such as talk.wav with talk.rttm")
    print_speech(list(heard.values()), labels, seconds)
    print_speakers(conversations)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.compare", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds the recordings, in it or below it")
    parser.add_argument("--labels", type=Path, help="a folder with the label files, if they are not beside the audio")
    parser.add_argument("--tiers", action="append", help="the tiers or speakers to read, separated by commas")
    parser.add_argument("--rivals", nargs="*", choices=NAMES, default=list(NAMES), help="by default, all")
    parser.add_argument("--collar", type=float, default=0.0, help="seconds around each boundary that DER leaves out")
    try:
        compare(parser.parse_args(arguments))
    except TalkspurtError as error:
        sys.exit(printable(error))


if __name__ == "__main__":
    main()
