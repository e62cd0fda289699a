"""The experiment of Hamaidi, Muma and Zoubir (2017): python -m benchmarks.smm_nica DATA

Prints Table 1 as the mean over several draws of the room, and draws Figures 2 and 3 for the first.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import talkspurt
from benchmarks.paper_room import VARIANCES, Trial, block_energies, draw_trial
from benchmarks.scenes import truth
from benchmarks.tables import FIGURES, print_table
from talkspurt.audio.spectra import RATE
from talkspurt.recording.energies import BLOCK_STEP
from tests import plain_nica
from training.corpus import load_corpus

METHODS = ("m-nica", "smem-nica", "smm-nica")
CASES = list(product(("white", "babble"), VARIANCES))


def separated(trial: Trial, noise: str, variance: float, method: str) -> np.ndarray:
    energies = block_energies(trial.noisy(noise, variance).tracks)
    return trial.in_order(talkspurt.unmix_energies(energies, speakers=2, method=method))


def measures(trial: Trial, sources: np.ndarray) -> Iterator[list[float]]:
    """For each talker: NRMSE (at the best scale), RMSE, correlation, l1, l2 and the share of blocks right."""
    for found, true, speaking in zip(sources, trial.true_energies(), trial.speaking(), strict=True):
        yield [
            np.sqrt(np.mean((true - (found @ true) * found) ** 2)),
            np.sqrt(np.mean((true - found) ** 2)),
            np.corrcoef(found, true)[0, 1] if found.any() else 0,
            np.abs(true - found).sum(),
            np.linalg.norm(true - found),
            100 * np.mean((found > 0) == speaking),
        ]


def table_one(drawn: list[Trial]) -> Iterator[list]:
    for noise, variance in CASES:
        means = {
            method: np.mean([list(measures(t, separated(t, noise, variance, method))) for t in drawn], axis=0)
            for method in METHODS
        }
        for talker, method in product(range(2), METHODS):
            figures = zip(means[method][talker], (2, 3, 2, 0, 1, 1), strict=True)
            yield [noise, str(variance), f"S{talker + 1}", method, *(f"{v:.{digits}f}" for v, digits in figures)]


def frames_right(drawn: list[Trial], noise: str, variance: float, method: str) -> float:
    """With `detect_speakers` and its default segment settings, as a share of both talkers' time."""
    total = talkspurt.Score()
    for scene in (trial.noisy(noise, variance) for trial in drawn):
        found = talkspurt.detect_speakers(scene.tracks, sample_rate=RATE, speakers=2, method=method)
        total += talkspurt.score(truth(scene), found, uem=[(0, found.duration)])
    wrong = total.speaker_missed + total.speaker_false_alarm + 2 * total.confusion
    return 100 * (1 - wrong / (2 * (total.speech + total.silence)))


def draw_figures(trial: Trial, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    true = trial.true_energies()
    figure = Figure((6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.hist(true[0], 60, log=True, color="0.6")
    axes.axvline(true[0].mean(), color="tab:red", label="mean")
    axes.axvline(np.median(true[0]), color="tab:green", linestyle="--", label="median")
    axes.set(xlabel="True energy of S1", ylabel="Blocks")
    axes.legend()
    figure.savefig(folder / "smm-nica-figure-2.png", dpi=100)

    figure = Figure((9, 5.5), layout="constrained")
    rows = {"Truth": true, **{m.upper(): separated(trial, "white", 0.5, m) for m in ("m-nica", "smm-nica")}}
    letters = iter("abcdef")
    for row, (title, energies) in zip(figure.subplots(3, 2, sharex=True), rows.items(), strict=True):
        for talker, axes in enumerate(row):
            axes.plot(energies[talker], linewidth=0.7, color=f"C{talker}")
            axes.set_title(f"({next(letters)}) {title}, S{talker + 1}", fontsize=10)
    figure.supxlabel("Block k (30 ms)", fontsize=10)
    figure.supylabel("Energy", fontsize=10)
    figure.savefig(folder / "smm-nica-figure-3.png", dpi=100)


def timings(drawn: list[Trial], literal: bool) -> Iterator[list]:
    """On the trials' first four microphones, end to end: 20 trials make ten minutes."""
    energies = np.hstack([block_energies(trial.noisy("white", 0.1).tracks[:4]) for trial in drawn]).astype(float)
    for method in METHODS[1:]:
        row = [method, f"{energies.shape[1] * BLOCK_STEP / 60:g}"]
        for repeats in (1, 6):
            started = time.perf_counter()
            talkspurt.unmix_energies(np.tile(energies, repeats), speakers=2, method=method)
            row.append(f"{time.perf_counter() - started:.3f}")
        if literal:
            started = time.perf_counter()
            plain_nica.unmix(energies, 2, method)
            row.append(f"{time.perf_counter() - started:.0f}")
        yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--figures", type=Path, default=FIGURES)
    parser.add_argument("--literal", action="store_true", help="also time the tests' literal version (minutes)")
    options = parser.parse_args()
    drawn = [draw_trial(load_corpus(options.data, "dev"), number) for number in range(options.trials)]
    header = ["Noise", "Variance", "Source", "Method", "NRMSE", "RMSE", "Correlation", "l1", "l2", "VAD, %"]
    print_table(header, table_one(drawn))
    print_table(
        ["Frames right with default segments, %", *METHODS, "network"],
        ([f"{n}, {v}", *(frames_right(drawn, n, v, m) for m in (*METHODS, "network"))] for n, v in CASES),
    )
    draw_figures(drawn[0], options.figures)
    header = ["Method", "Minutes", "Seconds", "Six times as long", *["Literal"] * options.literal]
    print_table(header, timings(drawn, options.literal))


if __name__ == "__main__":
    main()
