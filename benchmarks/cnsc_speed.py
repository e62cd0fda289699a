"""The parts of `cnsc` beside other solvers, on one thread: python -m benchmarks.cnsc_speed DATA"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pycrfsuite
import torch
from torchnmf.nmf import NMFD

import talkspurt
from benchmarks import cases
from benchmarks.adapters import RIVALS
from benchmarks.tables import print_table
from benchmarks.timing import fastest
from talkspurt.audio.spectra import BARK_FILTERS, FRAME_STEP, RATE, bands_of
from talkspurt.maths import convolutive, crf
from talkspurt.speech.cnsc import coding
from talkspurt.speech.cnsc.detector import prepared
from talkspurt.speech.cnsc.model import PAPER, RANGE, shipped
from training.corpus import load_corpus

PENALTY = 1.0


def coders(powers: np.ndarray, rounds: int) -> list:
    """NMFD takes so many rounds, and we as many as reach its cost. Both start alike, a block at a time."""
    signal, atoms, sparsity = coding.levelled(powers, PAPER), shipped("cnsc-paper").speech, PAPER.sparsity
    blocks = [signal[:, start : start + coding.BLOCK].copy() for start in range(0, len(powers), coding.BLOCK)]

    def cost(block: np.ndarray, activations: np.ndarray) -> float:
        return convolutive.cost(block, convolutive.reconstruct(atoms, activations), activations, sparsity)

    def theirs(block: np.ndarray) -> np.ndarray:
        first = torch.from_numpy(convolutive.code(block, atoms, sparsity, 0))
        model = NMFD(W=torch.from_numpy(atoms.transpose(1, 2, 0).copy()), H=first[None], trainable_W=False)
        # Its activations end where their atoms do, so it gets the frames after the block as its last frame's copies.
        padded = torch.from_numpy(np.pad(block, ((0, 0), (0, RANGE - 1)), "edge"))[None]
        model.fit(padded, beta=2, tol=-np.inf, max_iter=rounds, alpha=sparsity / 2, l1_ratio=1)
        return model.H.detach().numpy()[0]

    reached = sum(cost(block, theirs(block)) for block in blocks)
    costs = np.sum(
        [[cost(b, a) for a in islice(convolutive.coding(b, atoms, sparsity), rounds + 1)] for b in blocks], 0
    )
    needed = int(np.flatnonzero(costs <= reached)[0])
    their_time = min(fastest(lambda: list(map(theirs, blocks)), 1), fastest(lambda: theirs(signal), 1))
    our_time = fastest(lambda: [convolutive.code(block, atoms, sparsity, needed) for block in blocks], 3)
    return row(f"Coding to the cost of {rounds} rounds (ours: {needed})", "torchnmf's NMFD", our_time, their_time)


def fields(powers: np.ndarray, labels: np.ndarray) -> list:
    """CRFsuite trains to its own end, and we until we match its penalised likelihood."""
    model = shipped("cnsc-paper")
    features = np.hstack(list(coding.coefficients(powers, slice(0, len(powers)), model.speech, None, PAPER)))
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": PENALTY, "feature.possible_transitions": True}, verbose=False)
    trainer.append([{str(k): v for k, v in enumerate(frame)} for frame in features.T.tolist()], list(map(str, labels)))
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        trainer.train(f"{folder}/model")
        their_time = time.perf_counter() - started
    reached, starts = -trainer.logparser.last_iteration["loss"], np.arange(len(labels)) == 0

    def ours() -> None:
        # CRFsuite has a weight for each label, and its penalty makes them opposite: scaling gives the same problem.
        steps = crf.fitting(features * np.float32(np.sqrt(2)), labels, starts, PENALTY)
        next(value for value, _ in steps if value >= reached - 1e-5 * abs(reached))

    return row(f"CRF training on {len(labels):,} frames", "python-crfsuite", fastest(ours, 3), their_time)


def detectors(audio: np.ndarray, noise: np.ndarray, silero: Callable) -> list:
    model = prepared("cnsc", None, noise, RATE)
    ours = fastest(lambda: talkspurt.detect(audio, sample_rate=RATE, model=model, threads=1), 3)
    return row(f"`cnsc` on {len(audio) // RATE} s", "batched Silero", ours, fastest(lambda: silero(audio), 3))


def row(task: str, rival: str, ours: float, theirs: float) -> list:
    return [task, rival, f"{ours:.3f}", f"{theirs:.3f}", theirs / ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, np.random.default_rng(0)
    torch.set_num_threads(1)
    noise = rng.standard_normal(30 * RATE, np.float32)
    audio, labels = cases.in_noise(cases.talk(load_corpus(data, "dev").voices, 330, rng), noise, -5, rng)
    powers = bands_of(audio, BARK_FILTERS)
    labels = labels[((np.arange(len(powers)) + 0.5) * FRAME_STEP * 100).astype(int)]
    rows = [coders(powers[:4096], 40), coders(powers[:4096], 200), fields(powers, labels)]
    rows.append(detectors(audio, noise, RIVALS["silero_segments"]))
    print_table(["Task", "Rival", "Ours, s", "Theirs, s", "Ratio"], rows)
    print(f"\nLearning from a 30 s noise sample: {fastest(lambda: prepared('cnsc', None, noise, RATE), 3):.3f} s")


if __name__ == "__main__":
    main()
