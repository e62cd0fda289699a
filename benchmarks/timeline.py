"""How much of their speech the talker is on screen for, on the turn-taking of real conversations.

    python -m benchmarks.timeline ../shared/data

Everyone has a camera. The labels are the corpora's own, so errors of detection are not counted.
"""

import sys
from fractions import Fraction
from pathlib import Path

import numpy as np

import talkspurt
from benchmarks.tables import print_table
from talkspurt.editing.plan import Plan
from talkspurt.editing.timeline import MIN_SHOT
from talkspurt.editing.timeline.cutting import FrameGrid
from talkspurt.editing.timeline.shots import Angle, choose_angles
from talkspurt.labels.spans import bridged

RATE = Fraction(30000, 1001)


def measure(path: Path, wide: bool) -> list[int]:
    """Frames of speech, those on the talker's camera, those on the wide one; frames of anyone's speech; all; shots."""
    labels = talkspurt.read(path)
    speech = {talker: bridged(spans, 0) for talker, spans in labels.spans().items()}
    grid = FrameGrid.of(Plan(), labels.duration, RATE, talkspurt.Alignment())
    always = np.ones(len(grid.times), bool)
    angles = [Angle([talker], always) for talker in speech] + [Angle(None, always)] * wide
    chosen = choose_angles(speech, angles, grid, MIN_SHOT)
    speaking = np.array([grid.touching(spans) for spans in speech.values()])
    own, shared = chosen == np.arange(len(speech))[:, None], chosen == len(speech)
    shots = 1 + np.count_nonzero(np.diff(chosen))
    return [
        speaking.sum(),
        (speaking & own).sum(),
        (speaking & shared).sum(),
        speaking.any(0).sum(),
        len(chosen),
        shots,
    ]


def rows(folder: Path):
    for corpus in ("primock", "ifadv", "ami", ""):
        for wide in (False, True):
            counts = np.array([measure(path, wide) for path in sorted(folder.glob(f"{corpus}*.rttm"))])
            speech, own, shared, anyone, frames, shots = counts.sum(axis=0)
            worst = ((counts[:, 1] + counts[:, 2]) / counts[:, 0]).min()
            shares = 100 * (own + shared) / speech, 100 * worst, 100 * own / speech, 100 * anyone / speech
            yield f"{corpus or 'all'} ({len(counts)})", "yes" if wide else "no", *shares, float(frames / RATE / shots)


if __name__ == "__main__":
    header = [
        "Conversations",
        "Wide",
        "On screen, %",
        "In the worst",
        "On their own camera",
        "Limit of that",
        "Mean shot, s",
    ]
    print_table(header, rows(Path(sys.argv[1]) / "turns"))
