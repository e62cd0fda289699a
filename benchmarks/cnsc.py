"""Section 5 of Teng and Jia (2013), on `dev` voices and NOISEX-92: python -m benchmarks.cnsc DATA"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import talkspurt
from benchmarks import cases, measures
from benchmarks.cases import Case
from benchmarks.rivals import mask, on_grid
from benchmarks.tables import FIGURES, print_table
from talkspurt.audio.spectra import RATE
from training.corpus import load_corpus

SECONDS = 330  # as long as the paper's test utterance, and also about half speech
SAMPLE = 8 * RATE  # of each noise, which the mixture does not use
NOISES = ("factory1", "white", "babble")
SMOOTHED = {"hysteresis": 0, "min_speech": 0.5, "min_silence": 0.5}
_NOT_DRAWN = ("CNSC, no sample", "Network (default)")  # these change with the network's weights
Curve = tuple[np.ndarray, np.ndarray]


def curves(case: Case, sample: np.ndarray) -> Iterator[tuple[str, Curve]]:
    def run(**options) -> talkspurt.Activity:
        return talkspurt.detect(case.audio, sample_rate=RATE, **options)

    def plain(found: talkspurt.Activity) -> Curve:
        scores = on_grid(found.probabilities[0], found.frame_step, len(case.labels))
        return measures.roc([scores], [case.labels])(np.ones(1))

    def smoothed(found: talkspurt.Activity) -> Curve:
        thresholds = np.quantile(found.probabilities, np.linspace(0.995, 0, 200)).clip(1e-9).tolist()
        marks = [mask(found.resegment(threshold=each, **SMOOTHED).segments, len(case.labels)) for each in thresholds]
        return tuple(np.sort([0, *(each[case.labels == kind].mean() for each in marks), 1]) for kind in (False, True))

    for name, method in (("CNSC, paper's settings", "cnsc-paper"), ("CNSC", "cnsc")):
        found = run(method=method, noise=sample)
        yield name, plain(found)
        yield f"{name}, smoothed", smoothed(found)
    yield "CNSC, no sample", plain(run(method="cnsc"))
    for name, method in (("Sohn", "sohn"), ("You", "you"), ("Network (default)", "network")):
        yield name, plain(run(method=method))


def draw(results: dict[str, dict[str, Curve]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for axes, (noise, found) in zip(figure.subplots(1, 3, sharey=True), results.items(), strict=True):
        colour = -1
        for name, (false, hit) in found.items():
            if name not in _NOT_DRAWN:
                colour += "smoothed" not in name
                axes.plot(false, hit, "--" if "smoothed" in name else "-", color=f"C{colour}", label=name)
        axes.set(title=f"{noise}, 0 dB", xlabel="False-alarm probability", xlim=(0, 0.6), ylim=(0.4, 1))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Detection probability")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False, fontsize=9)
    figure.savefig(FIGURES / "cnsc-roc.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    voices = [voice for voice in load_corpus(data, "dev").voices if min(len(clip.pcm) for clip in voice) > 2 * RATE]
    clean, noises = cases.talk(voices, SECONDS, rng, pauses=(0.5, 4)), cases.noisex(data)
    print(f"{SECONDS} s, of which {clean.labels.mean():.0%} is speech")
    results = {
        name: dict(curves(cases.in_noise(clean, noises[name][SAMPLE:], 0, rng), noises[name][:SAMPLE]))
        for name in NOISES
    }
    rows = ([method, *(measures.crossing(*results[name][method]) for name in NOISES)] for method in results[NOISES[0]])
    print_table(["EER at 0 dB, %", *NOISES], rows)
    draw(results)


if __name__ == "__main__":
    main()
