"""Errors of `detect` and `Stream` beside their rivals: python -m benchmarks.speech_accuracy DATA [RIVAL ...]"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import cases, measures
from benchmarks.cases import Case
from benchmarks.rivals import TITLES, Detector, live_events, our_scores, our_segments, remembered
from benchmarks.tables import FIGURES, print_table
from training.corpus import load_corpus

SNRS_DB = (-10, -5, 0, 5, 10, 20)
Sets = dict[str, list[Case]]


def compare(title: str, sets: Sets, detectors: dict[str, Detector], *figures: tuple[str, Callable, int]) -> dict:
    """Print a table for each (name, measure, decimals), and return the first one's figures by set and detector."""
    scores = {key: [[each(case.audio) for case in found] for each in detectors.values()] for key, found in sets.items()}
    tables = []
    for name, measure, decimals in figures:
        table = {
            key: [measures.with_interval(measure, own, [case.labels for case in sets[key]]) for own in rows]
            for key, rows in scores.items()
        }
        cell = f"{{:.{decimals}f}} ({{:.{decimals}f}}-{{:.{decimals}f}})".format
        print_table([f"{title}: {name}", *detectors], ([key, *(cell(*c) for c in row)] for key, row in table.items()))
        tables.append(table)
    return tables[0]


def draw(rows: list, names: list[str]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="SNR, dB", ylabel="EER, %", yscale="log", title="Simulated: dev voices and noises")
    for name, (value, low, high) in zip(names, np.transpose(rows, (1, 2, 0)), strict=True):
        axes.plot(SNRS_DB, value, "o-", label=name, linewidth=2.5 if name == names[0] else 1.2, markersize=4)
        axes.fill_between(SNRS_DB, low, high, alpha=0.15)
    axes.set_yticks([2, 3, 5, 10, 20, 30], ["2", "3", "5", "10", "20", "30"], minor=False)
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(FIGURES / "error-by-snr.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rivals", nargs="*", default=list(TITLES))
    options = parser.parse_args()
    data, corpus = options.data, load_corpus(options.data, "dev")
    theirs = {TITLES[name]: remembered(name) for name in options.rivals}
    scorers = {"talkspurt": our_scores, **theirs}
    segmenters = {"talkspurt": our_segments, **theirs, "Silero": remembered("silero_segments")}

    noises = cases.dev_noises(corpus, 12)
    simulated = {f"`dev` noises at {snr:+d} dB": cases.mixtures(corpus.voices, noises, snr) for snr in SNRS_DB}
    real = {f"`{name}`": cases.labelled(data, name) for name in ("upc", "ami", "sarawak")}
    sets = simulated | {
        "NOISEX-92 at +0 dB": cases.mixtures(corpus.voices, list(cases.noisex(data).values()) * 8, 0),
        **{f"{name}, +10 dB": found for name, found in cases.conditions(corpus, noises[::3], 10)},
        **real,
    }
    rates = compare("Scores", sets, scorers, ("EER, %", measures.equal_error_rate, 1))
    draw(list(rates.values())[: len(SNRS_DB)], list(scorers))

    at_zero = {key: found for key, found in simulated.items() if "+0 dB" in key}
    hard = {key: found for key, found in sets.items() if ", " in key}
    held_out = {f"{name}, held-out half": found[1::2] for name, found in real.items()}
    compare("Segments", real | held_out | at_zero | hard, segmenters, ("frame error, %", measures.frame_error, 1))
    kinds = corpus.noises_by_kind
    free = {
        "All `dev` noise": cases.speech_free(corpus.noises),
        "Music": cases.speech_free(kinds["music"]),
        "Animals": cases.speech_free(kinds["animal"]),
        "Sirens, alarms, ring tones": cases.speech_free(kinds["signal"]),
        "Laughs, coughs, cries": cases.speech_free(kinds["human"]),
        "Crowds": cases.speech_free(kinds["babble"]),
    }
    figures = ("marked, %", measures.marked, 2), ("false alarms an hour", measures.alarms_per_hour, 0)
    compare("No speech", free, segmenters, *figures)
    words = {"Under 0.4 s, +10 dB": cases.short_words(corpus, noises, 10)}
    compare("Lone words", words, segmenters, ("found, %", measures.words_found, 1))

    delays: list[float] = []
    live = {"Stream": lambda audio: live_events(audio, delays=delays), "Silero's frames": remembered("silero")}
    compare("Live", real | at_zero, live, ("frame error, %", measures.frame_error, 1))
    compare("Live", {"All `dev` noise": free["All `dev` noise"]}, live, ("marked, %", measures.marked, 2))
    print("\nDelay of start events, ms: median {:.0f}, 95% {:.0f}".format(*1000 * np.percentile(delays, [50, 95])))


if __name__ == "__main__":
    main()
