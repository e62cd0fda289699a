"""What `gate` and `redact` remove and keep, at their defaults: python -m benchmarks.editing DATA"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import replace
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
from training.rooms.outbursts import KINDS
from training.rooms.scene import Scene, simulate
from training.speech.noises import from_afar

MARGINS = (0, 0.1)  # seconds beside a talker's speech that do not count as bleed: their own echo lies there
STEPS = 500  # in a second, at which energies are compared
OUTBURSTS = {  # by kind, and whether only the part under another's speech counts
    ("laugh", False): "Laughs",
    ("laugh", True): "Under speech",
    ("backchannel", False): "Backchannels at -18 dB",
    ("backchannel", True): "Under speech",
    ("whisper", False): "Whispers",
    ("shout", False): "Shouts",
    ("cough", False): "Coughs, cries",
}
_KINDS = KINDS | {"backchannel": KINDS["backchannel"]._replace(level_db=(-18, -18))}


def gated(scene: Scene, folder: Path, **options) -> Iterator[np.ndarray]:
    """For each talker, the (2, steps) energies of their track before and after `gate`."""
    files = talkspurt.gate(scene.tracks, folder, sample_rate=RATE, overwrite=True, **options)
    for track in scene.distances.argmin(axis=1):
        both = np.stack([scene.tracks[track], soundfile.read(files[track])[0]])
        yield np.square(both).reshape(2, -1, RATE // STEPS).sum(axis=2)


def during(scene: Scene, spans: np.ndarray | list, margin: float = 0) -> np.ndarray:
    edges = (np.reshape(spans, (-1, 2)) + np.array([-margin, margin])) * STEPS
    return span_mask(edges.astype(int), scene.tracks.shape[1] * STEPS // RATE)


def gate_row(corpus: Corpus, condition: str, folder: Path) -> list:
    """Energy on each talker's own track: while they speak, and while only others do."""
    energies = np.zeros((2, 1 + len(MARGINS)))
    for scene in scenes(corpus, condition, 9):
        anyone = during(scene, np.concatenate(scene.spans))
        for spans, both in zip(scene.spans, gated(scene, folder), strict=True):
            parts = [during(scene, spans), *(anyone & ~during(scene, spans, margin) for margin in MARGINS)]
            energies += both @ np.transpose(parts)
    kept, *bleed = energies[1] / energies[0]
    return [condition, f"{100 * kept:.2f}", *(-10 * np.log10(bleed))]


def outburst_rows(corpus: Corpus, condition: str, folder: Path) -> Iterator[list]:
    """The share of each kind's time for which its talker's track is open, and the bleed beyond their own sounds."""
    counts, bleed = np.zeros((2, 2, len(OUTBURSTS))), np.zeros((2, 2))
    for number in range(6):
        rng = np.random.default_rng([zlib.crc32(condition.encode()), number])
        scene = simulate(replace(CONDITIONS[condition](number, rng), outbursts=6, outburst_kinds=_KINDS), corpus, rng)
        anyone = during(scene, np.concatenate(scene.spans))
        found = talkspurt.detect_speakers(scene.tracks, sample_rate=RATE)
        for way, options in enumerate([{}, {"labels": found}]):
            for spans, own, both in zip(scene.spans, scene.outbursts, gated(scene, folder, **options), strict=True):
                parts = np.array([during(scene, [each[:2] for each in own if each.kind == k]) for k, _ in OUTBURSTS])
                parts[[overlapped for _, overlapped in OUTBURSTS]] &= anyone
                counts[way] += parts.sum(axis=1), (parts & (both[1] > both[0] / 2)).sum(axis=1)
                bleed[way] += both @ (anyone & ~during(scene, [*spans, *(each[:2] for each in own)], MARGINS[1]))
    for title, (whole, kept), (before, after) in zip(
        [condition, "The same, by speech alone"], counts, bleed, strict=True
    ):
        yield [title, *(100 * kept / whole), 10 * np.log10(before / after)]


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
        print_table(
            ["Kept by `gate`, %", *OUTBURSTS.values(), "Bleed removed, dB"],
            (row for condition in list(CONDITIONS)[:3] for row in outburst_rows(corpus, condition, Path(folder))),
        )


if __name__ == "__main__":
    main()
