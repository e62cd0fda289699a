"""What `separate` removes and keeps, beside AuxIVA and ILRMA: python -m benchmarks.separation DATA

Labels come from `detect_speakers`. Each figure is a mean over talkers, in decibels.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import talkspurt
from benchmarks import separation_rivals as rivals
from benchmarks.separation_rivals import sdr
from benchmarks.separation_scenes import CONDITIONS, Scene, remixed, simulated
from benchmarks.tables import print_table
from talkspurt.audio.spectra import RATE, bands_of
from talkspurt.editing.gating import unlabelled_sounds
from talkspurt.maths.stft import Stft, power
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.reader import AlignedReader
from talkspurt.recording.recorders import open_sources
from talkspurt.speakers.separation import separated
from talkspurt.speech.mixtures import span_mask
from training.corpus import load_corpus

REMIX = "A real dialogue, remixed"
TALKERS = (2, 3, 2)  # in each condition's scenes
WINDOWS = {  # powers of two around the best for the rivals, in samples
    "Lapels": (16384, 32768, 65536),
    "Lapels, moving heads": (8192, 16384),
    "Phones on a table": (16384, 32768),
    "Lapels, pyroomacoustics": (32768,),
    "Phones on a table, pyroomacoustics": (32768,),
    "Lapels, automatic gain": (8192,),
    "Lapels, suppressors": (16384,),
    REMIX: (8192,),
}


def voices(scene: Scene) -> Iterator[tuple[int, int, np.ndarray, np.ndarray, np.ndarray]]:
    """For each talker: their number and track, and that track as it was, as it should be and as it comes out."""
    recorded = [scene.recorded(samples, track) for track, samples in enumerate(scene.tracks)]
    inputs = [scene.tracks] if scene.drifts is None else recorded
    found, speaking = talkspurt.detect_speakers(inputs, sample_rate=RATE), scene.speaking()
    marked = {name: span_mask((spans * RATE).astype(int), speaking.shape[1]) for name, spans in found.spans().items()}
    with open_sources(inputs, RATE, False) as sources:
        labelled = Labelled(found.result, sources)
        nearest = {name: [each.name for each in found.tracks].index(found.speaker_tracks[name]) for name in marked}
        named = [(name, labelled.tracks[track]) for name, track in nearest.items()]
        stretches = separated(labelled, named, 1, unlabelled_sounds(labelled))
        made = dict(zip(marked, np.concatenate([np.concatenate(each) for each in stretches], axis=1), strict=True))
    for talker, own in enumerate(speaking):
        name = max(marked, key=lambda name: np.sum(marked[name] & own) / np.sum(marked[name] | own))
        track = nearest[name]
        both = np.stack([recorded[track], scene.recorded(scene.wanted(talker, track), track)])
        before, wanted = AlignedReader([both], 2, RATE, found.tracks[track].alignment).read(0, len(own))
        yield talker, track, before, wanted, np.pad(made[name], (0, RATE))[: len(own)]


def bleed_down(before: np.ndarray, wanted: np.ndarray, after: np.ndarray) -> float:
    """The bleed's energy over what is left above the room tone, band by band. At most 50 dB."""
    bleed, tone, left = (bands_of(each).sum(axis=0, dtype=float) for each in (before - wanted, wanted, after))
    return float(-10 * np.log10(np.maximum(left - tone, 0).sum() / bleed.sum() + 1e-5))


def best_mask(scene: Scene, talker: int, track: int) -> np.ndarray:
    """The track after Wiener gains from the true powers, which no real method knows."""
    stft, wanted = Stft(512, 4), scene.wanted(talker, track)
    own, others = power(stft.forward(wanted)), power(stft.forward(scene.tracks[track] - wanted))
    return stft.inverse(stft.forward(scene.tracks[track]) * (own / (own + others + 1e-20)), len(wanted))


def rival_sdrs(condition: str, number: int, scene: Scene, cache: Path) -> np.ndarray:
    """(methods, windows, talkers, tracks). Drifting recorders reach the rivals perfectly aligned."""
    condition = condition.removesuffix(", drifting recorders")

    def cached(method: str, window: int) -> np.ndarray:
        if not (file := cache / f"{condition} {number} {method} {window}.npy").exists():
            np.save(file, rivals.overlap_sdrs(method, scene, Stft(window // 4, 4)))
        return np.load(file)

    return np.array([[cached(method, window) for window in WINDOWS[condition]] for method in rivals.METHODS])


def scenes(condition: str, data: Path, laughs: bool = False) -> Iterator[Scene]:
    for number, talkers in enumerate(TALKERS):
        if condition == REMIX:
            yield remixed(data / "two-mics" / "utep_21d.flac", number)
        else:
            yield simulated(load_corpus(data, "dev"), replace(CONDITIONS[condition], laughs=laughs), talkers, number)


def condition_row(condition: str, options: argparse.Namespace) -> list:
    ours, theirs = [], []
    for number, scene in enumerate(scenes(condition, options.data)):
        others, speaking = rival_sdrs(condition, number, scene, options.cache), scene.speaking()
        count = speaking.sum(axis=0)
        for talker, track, before, wanted, after in voices(scene):
            own = speaking[talker]
            overlap, alone, silent = own & (count > 1), own & (count == 1), ~own & (count > 0)
            versions = before, after
            ours.append(
                [sdr(wanted[part], each[part]) for part in (overlap, alone, slice(None)) for each in versions]
                + [bleed_down(before[silent], wanted[silent], after[silent])]
                + [sdr(scene.wanted(talker, track)[overlap], best_mask(scene, talker, track)[overlap])]
            )
            theirs.append(others[:, :, talker, track])
    figures, by_window = np.array(ours), np.mean(theirs, axis=0)
    before, after, _, alone, _, _, bleed, mask = np.minimum(figures, 60).mean(axis=0)
    windows = WINDOWS[condition.removesuffix(", drifting recorders")]
    best = [f"{row.max():.1f} ({windows[row.argmax()] / RATE:.2g} s)" for row in by_window]
    least_gain = float(np.min(figures[:, 5] - figures[:, 4]))
    return [condition, before, *best, after, f"{after - by_window.max():+.1f}", mask, alone, bleed, least_gain]


def laughs_row(condition: str, data: Path) -> list:
    """Unlabelled sounds from a talker's place while someone else speaks."""
    found = []
    for scene in scenes(condition, data, laughs=True):
        anyone = scene.speaking().any(axis=0)
        for talker, _, before, wanted, after in voices(scene):
            parts = [slice(*span) for span in scene.laughs[talker] * RATE if anyone[slice(*span)].mean() > 0.3]
            found += [[sdr(wanted[part], each[part]) for each in (before, after)] for part in parts]
    before, after = np.transpose(found)
    return [condition, len(found), np.median(before), np.median(after), np.sum(after < 3), np.sum(after < before)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", type=int, help="only these conditions, counted from 1")
    parser.add_argument("--cache", type=Path, default=Path("build/separation"), help="for the rivals' results")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    chosen = [name for number, name in enumerate([*CONDITIONS, REMIX], 1) if number in (options.rows or [number])]
    print_table(
        ["Overlap SDR", "Input", *rivals.METHODS, "talkspurt", "Lead", "True mask", "Alone", "Bleed", "Least gain"],
        (condition_row(condition, options) for condition in chosen),
    )
    if not options.rows:
        print_table(
            ["Laughs", "Count", "Median SDR of the input", "Of talkspurt", "Under 3 dB", "Worse than the input"],
            (laughs_row(condition, options.data) for condition in list(CONDITIONS)[:3]),
        )


if __name__ == "__main__":
    main()
