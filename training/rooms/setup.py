"""The conditions of a simulated recording, and the spread of them that training draws from."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from training.rooms.layout import WORN
from training.rooms.outbursts import KINDS, Kind
from training.sounds import log_uniform, pick

DIRECT = ("remote", "copied")  # layouts with no shared room: no bleed, or bleed as a plain delayed copy
_LAYOUTS = {
    "headsets": 0.09, "lapels": 0.15, "desks": 0.08, "huddle": 0.19, "table": 0.22,
    "walls": 0.11, "scattered": 0.07, "remote": 0.05, "copied": 0.04,
}  # fmt: skip
_TALKERS = {1: 0.08, 2: 0.28, 3: 0.19, 4: 0.2, 5: 0.07, 6: 0.06, 7: 0.04, 8: 0.06, 10: 0.02}


@dataclass(frozen=True)
class Setup:
    """The defaults are kind: still heads, a quiet room and untouched tracks."""

    layout: str
    talkers: int
    microphones: int
    seconds: float = 120
    t60: float = 0.45  # seconds
    snr_db: float = 35
    least_speech: float = 3  # seconds of turns for the quietest talker
    overlap: bool = True
    voices: str = "own"  # or "same" for all talkers, or "any" for each utterance
    movement: float = 0  # metres between a talker's poses
    splice: bool = False
    narrow: bool = False  # recorded at 8 kHz
    directional: float = 0  # chance of directional microphones
    # Chances for each track:
    automatic_gain: float = 0
    gate: float = 0
    suppressor: float = 0
    codec: float = 0
    hiss: float = 0
    unkind: bool = False  # breathing, bumps, laughter, events, latency, dropouts and odd tracks
    outbursts: float = 0  # laughs, soft replies, whispers, shouts and coughs of each talker in a minute
    outburst_kinds: dict[str, Kind] = field(default_factory=KINDS.copy, hash=False)
    echo: float = 0  # chance that a track of a remote call has the others' voices, late

    @property
    def worn(self) -> bool:
        """Whether the first microphones belong to the talkers, in order."""
        return self.layout in WORN or self.layout in DIRECT


def random_setup(rng: Generator) -> Setup:
    """Conditions for training, from studio-clean to far worse than anyone would record in."""
    layout = str(rng.choice(list(_LAYOUTS), p=list(_LAYOUTS.values())))
    talkers = int(rng.choice(list(_TALKERS), p=list(_TALKERS.values())))
    if layout == "huddle":
        talkers = pick([1, 2, 2, 2, 2, 2, 2, 3, 3, 4], rng)
    elif layout in DIRECT:
        talkers = max(talkers, 2)
    microphones = talkers
    if layout in ("walls", "scattered"):
        microphones = pick([4, 6, 8, 8, 10, 12, 15, 15, 20, 20, 32], rng)
    elif layout == "table":
        microphones += pick([-1, 0, 0, 1, 2, 2, 2, 4], rng)
    elif layout in WORN:
        microphones += pick([0, 0, 0, 0, 0, 0, 0, 1, 1, 2], rng)

    harsh = pick([0, 0.5, 1, 1], rng) if layout != "huddle" else pick([0.5, 1, 1.5, 1.5], rng)

    def chance(usual: float) -> float:
        return pick([0.3, 0.5, 1], rng) if rng.random() < usual * harsh else 0

    t60 = rng.uniform(0.5, 1) if layout == "walls" else log_uniform(0.28 if layout == "huddle" else 0.18, 1, rng)
    return Setup(
        layout,
        talkers,
        max(microphones, 2),
        seconds=pick([40, 60] if microphones > 12 else [40, 60, 90, 120], rng),
        t60=t60,
        snr_db=float(np.clip(rng.normal(16 if layout == "scattered" else 30, 11), 2, 60)),
        least_speech=pick([0.5, 1.5, 3, 3], rng),
        overlap=rng.random() < 0.8,
        voices=pick(["own", "own", "own", "own", "same", "any"], rng),
        movement=log_uniform(0.015, 0.2, rng) if rng.random() < 0.35 + 0.45 * harsh else 0,
        splice=rng.random() < 0.3 * harsh,
        narrow=rng.random() < 0.07,
        directional=0.6 if layout == "desks" else 0.25,
        automatic_gain=chance(0.5),
        gate=chance(0.9 if layout == "remote" else 0.15),
        suppressor=chance(0.45),
        codec=chance(0.25) * 4 / max(microphones, 4),
        hiss=chance(0.5),
        unkind=harsh > 0 or rng.random() < 0.4,
    )


def ordinary_setup(rng: Generator) -> Setup:
    """A recording as people hope to make it: a good room, and no processing."""
    layout = pick(
        ["headsets", "headsets", "headsets", "lapels", "lapels", "table", "scattered", "scattered", "remote"], rng
    )
    talkers = pick([2, 2, 3, 4], rng)
    spare = {"table": 2, "scattered": pick([2, 6, 14], rng)}.get(layout, 0)
    return Setup(
        layout,
        talkers,
        talkers + spare,
        seconds=40 if spare > 2 else 70,
        t60=rng.uniform(0.2, 0.6),
        snr_db=rng.uniform(5, 25) if layout == "scattered" else rng.uniform(25, 60),
        movement=pick([0, 0, 0.04], rng),
    )
