"""What `gate` and `redact` remove and keep, at their defaults: python -m benchmarks.editing DATA"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import talkspurt
from benchmarks import cases, measures, voices
from benchmarks.cases import Case
from benchmarks.rivals import grid_frames, mask
from benchmarks.scenes import CONDITIONS, scenes
from benchmarks.tables import print_table
from talkspurt.audio.spectra import RATE
from talkspurt.speech.mixtures import noise_gain, span_mask
from training.corpus import Corpus, load_corpus
from training.speech.noises import from_afar

MARGINS = (0, 0.1)  # seconds beside a talker's speech that do not count as bleed: their own echo lies there


def gate_row(corpus: Corpus, condition: str, folder: Path) -> list:
    """Energy on each talker's own track: while they speak, and while only others do."""
    energies = np.zeros((2, 1 + len(MARGINS)))
    for scene in scenes(corpus, condition, 9):
        gated = talkspurt.gate(scene.tracks, folder, sample_rate=RATE, overwrite=True)

        def during(spans: np.ndarray, margin: float = 0, length: int = scene.tracks.shape[1]) -> np.ndarray:
            return span_mask(((spans + np.array([-margin, margin])) * RATE).astype(int), length)

        anyone = during(np.concatenate(scene.spans))
        for spans, track in zip(scene.spans, scene.distances.argmin(axis=1), strict=True):
            parts = [during(spans), *(anyone & ~during(spans, margin) for margin in MARGINS)]
            versions = scene.tracks[track], soundfile.read(gated[track])[0]
            energies += [[np.sum(np.square(samples[part], dtype=float)) for part in parts] for samples in versions]
    kept, *bleed = energies[1] / energies[0]
    return [condition, f"{100 * kept:.2f}", *(-10 * np.log10(bleed))]


def faint_voices(corpus: Corpus, noises: list[np.ndarray]) -> list[Case]:
    """A near talker, and 30 dB below a distant one at the level of the noise. The labels are the distant one's."""
    rng, made = np.random.default_rng(0), []
    for noise in noises:
        near, far = cases.talk(corpus.voices, 20, rng, pauses=(6, 10)), cases.talk(corpus.voices, 20, rng)
        audio, labels = cases.in_noise(Case(from_afar(far.audio, corpus, rng), far.labels), noise, 0, rng)
        made.append(Case(audio + near.audio * np.float32(noise_gain(audio, near.audio, -30)), labels & ~near.labels))
    return made


def redact_row(title: str, found: list[Case], folder: Path) -> list:
    labels, row = [case.labels for case in found], [title]
    for run in (
        lambda audio: talkspurt.redact(audio, folder / "a.wav", sample_rate=RATE),
        lambda audio: talkspurt.detect(audio, sample_rate=RATE),
    ):
        marks = [mask(run(audio).segments, grid_frames(audio)) for audio, _ in found]
        row.append(measures.estimate(measures.recall if any(map(np.any, labels)) else measures.marked, marks, labels))
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    corpus = load_corpus(data, "dev")
    noises = cases.dev_noises(corpus, 12)
    sets = {f"Speech in `dev` noises at {snr:+d} dB": cases.mixtures(corpus.voices, noises, snr) for snr in (-5, 0, 10)}
    sets |= {
        "Speech in NOISEX-92 at +0 dB": cases.mixtures(corpus.voices, list(cases.noisex(data).values()) * 8, 0),
        "A distant voice, 30 dB below a near one": faint_voices(corpus, noises[::3]),
        "Shouts": voices.alone(clip.samples() for clip in voices.clips(corpus, "shout")),
        "Whispers": voices.alone(clip.samples() for clip in voices.clips(corpus, "whisper")),
        "Sung lines over music": voices.songs(corpus),
        "Real speech (`upc`)": cases.labelled(data, "upc"),
        "`dev` noise without speech": cases.speech_free(corpus.noises),
    }
    with TemporaryDirectory() as folder:
        print_table(
            ["Share taken, %", "`redact`", "`detect`"], (redact_row(*each, Path(folder)) for each in sets.items())
        )
        header = ["`gate`", "Own speech kept, %", "Bleed removed, dB", f"Beyond {MARGINS[1]} s of own speech, dB"]
        print_table(header, (gate_row(corpus, condition, Path(folder)) for condition in list(CONDITIONS)[:3]))


if __name__ == "__main__":
    main()
