"""Errors of `detect_speakers` beside Silero with a loudness rule: python -m benchmarks.speakers_accuracy DATA

DER has no collar and includes overlap. talkspurt finds the number of talkers itself; the rival is told it,
and gets the best of its settings for each row.
"""

import argparse
from pathlib import Path

import numpy as np

import talkspurt
from benchmarks.adapters import RIVALS
from benchmarks.loudness_rule import SETTINGS, loudness_results
from benchmarks.rivals import GRID, mask
from benchmarks.scenes import CONDITIONS, image_responses, scenes, truth, unaligned
from benchmarks.tables import print_table
from talkspurt import Score
from talkspurt.audio.spectra import RATE
from training.corpus import load_corpus
from training.rooms import acoustics


def condition_row(condition: str, options: argparse.Namespace) -> list:
    responses = image_responses if options.pyroomacoustics else acoustics.responses
    ours, separate, theirs, counted = Score(), Score(), [Score()] * len(SETTINGS), 0
    rng, silero = np.random.default_rng(0), RIVALS["silero"]
    for scene in scenes(load_corpus(options.data, "dev"), condition, options.scenes, responses):
        labels = truth(scene)
        found = talkspurt.detect_speakers(scene.tracks, sample_rate=RATE)
        ours += talkspurt.score(labels, found)
        counted += len(found.speakers) == len(labels.speakers)
        if not condition.startswith("Remote"):  # tracks that share no sound cannot be aligned
            found = talkspurt.detect_speakers(unaligned(scene.tracks, rng), sample_rate=RATE)
            separate += talkspurt.score(labels, found)
        results = loudness_results(scene.tracks, len(labels.speakers), silero)
        theirs = [total + talkspurt.score(labels, each) for total, each in zip(theirs, results, strict=True)]
    best = min(total.der for total in theirs)
    moved = 100 * separate.der if separate.speech else "-"
    return [condition, 100 * ours.der, 100 * best, f"{ours.der / best:.2f}", moved, f"{counted}/{options.scenes}"]


def heavy_bleed(folder: Path) -> list:
    labels = talkspurt.read(folder / "heavy-bleed.rttm")
    found = talkspurt.detect_speakers(folder / "heavy-bleed.m4a")

    def speaking(activity: talkspurt.Activity, speaker: str) -> np.ndarray:
        return mask([each for each in activity.segments if each.speaker == speaker], int(found.duration / GRID))

    row = ["heavy-bleed.m4a", len(found.speakers), 100 * talkspurt.score(labels, found).der]
    for own, other in (("ch1", "ch2"), ("ch2", "ch1")):
        row += [100 * speaking(found, who)[speaking(labels, own)].mean() for who in (own, other)]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", type=int, help="only these conditions, counted from 1")
    parser.add_argument("--scenes", type=int, default=24)
    parser.add_argument("--pyroomacoustics", action="store_true", help="its acoustics, not those of training")
    options = parser.parse_args()
    chosen = [name for number, name in enumerate(CONDITIONS, 1) if number in (options.rows or [number])]
    print_table(
        ["DER, %", "talkspurt", "Rival", "Ratio", "talkspurt, unaligned", "Count right"],
        (condition_row(condition, options) for condition in chosen),
    )
    print_table(
        ["File", "Talkers", "DER, %", "ch1 kept, %", "ch1 given to ch2, %", "ch2 kept, %", "ch2 given to ch1, %"],
        [heavy_bleed(options.data / "two-mics")],
    )


if __name__ == "__main__":
    main()
