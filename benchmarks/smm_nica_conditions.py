"""What SMM-NICA's accuracy depends on, in the paper's room: python -m benchmarks.smm_nica_conditions DATA

The paper leaves out its SNR, its labels, its positions and its talkers' levels. The rows vary those, in white noise.
"""

import argparse
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

import talkspurt
from benchmarks.paper_room import Trial, block_energies, draw_trial
from benchmarks.tables import print_table
from training.corpus import Corpus, load_corpus

LOUD_DB = (20, 10)  # tighter labels: the blocks that come this close to the mean energy of their talker's speech


class Condition(NamedTuple):
    """With `by_model`, energies are mixed as in Eq. 3, so that no sound arrives late."""

    title: str
    snr_db: float = 20
    by_model: bool = False
    long_turns: bool = True
    near: float | None = None
    louder_db: float = 0

    def room(self) -> dict:
        """The options of `draw_trial`."""
        return {"long_turns": self.long_turns, "near": self.near, "louder_db": self.louder_db}


CONDITIONS = [
    *(Condition(f"Meeting turns, {snr} dB", snr, long_turns=False) for snr in (3, 10, 20, 40)),
    Condition("The paper's shares"),
    Condition("Microphones at 1 m", near=1),
    Condition("Microphones at 0.3 m", near=0.3),
    Condition("Microphones at 0.3 m, Eq. 3", near=0.3, by_model=True),
    Condition("Microphones at 0.3 m, S2 louder", near=0.3, louder_db=12),
    Condition("Microphones at 0.3 m, S2 louder, Eq. 3", near=0.3, louder_db=12, by_model=True),
]


def energies(trial: Trial, condition: Condition) -> np.ndarray:
    variance = 10 ** (-condition.snr_db / 10)
    if condition.by_model:
        return trial.damping @ block_energies(trial.dry) + variance * block_energies(trial.noises["white"])
    return block_energies(trial.noisy("white", variance).tracks)


def shares(trial: Trial, condition: Condition) -> np.ndarray:
    """(figures, talkers) shares of all blocks: spoken, right, missed, and right by each of the tighter labels."""
    found = trial.in_order(talkspurt.unmix_energies(energies(trial, condition), speakers=2)) > 0
    true, speaking = trial.true_energies(), trial.speaking()
    usual = true.mean(axis=1, where=speaking, keepdims=True)
    tighter = [found == (true > usual * 10 ** (-below / 10)) for below in LOUD_DB]
    return np.mean([speaking, found == speaking, speaking & ~found, *tighter], axis=2)


def rows(corpus: Corpus, trials: int) -> Iterator[list[str]]:
    for room, alike in groupby(CONDITIONS, Condition.room):
        conditions = list(alike)
        drawn = (draw_trial(corpus, number, babble=False, **room) for number in range(trials))
        means = 100 * np.mean([[shares(trial, each) for each in conditions] for trial in drawn], axis=0)
        for condition, figures in zip(conditions, means, strict=True):
            yield [condition.title, *(f"{first:.0f}, {second:.0f}" for first, second in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    header = ["Blocks of S1, S2, %", "Spoken", "Right", "Missed", *(f"Right, {below} dB labels" for below in LOUD_DB)]
    print_table(header, rows(load_corpus(options.data, "dev"), options.trials))


if __name__ == "__main__":
    main()
