"""One split of the data folder, decoded once into a cache that all worker processes map into memory."""

import csv
import os
import zlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import soundfile

from talkspurt.audio.spectra import RATE
from talkspurt.support.arrays import Floats

CACHE = Path(__file__).parent.parent / "build" / "corpus"


@dataclass(frozen=True)
class Clip:
    """A stretch of audio at RATE. `kind` is the speech corpus, the noise category or the room database."""

    name: str
    kind: str
    pcm: np.ndarray

    def samples(self, start: int = 0, stop: int | None = None) -> Floats:
        return self.pcm[start:stop] * np.float32(1 / 32768)


@dataclass(frozen=True)
class Corpus:
    """`voices` holds one list of utterances per talker."""

    folder: Path
    split: str
    voices: list[list[Clip]]
    noises: list[Clip]
    responses: list[Clip]

    @cached_property
    def voices_by_kind(self) -> dict[str, list[list[Clip]]]:
        kinds = defaultdict(list)
        for voice in self.voices:
            kinds[voice[0].kind].append(voice)
        return dict(kinds)

    @cached_property
    def noises_by_kind(self) -> dict[str, list[Clip]]:
        kinds = defaultdict(list)
        for clip in self.noises:
            kinds[clip.kind].append(clip)
        return dict(kinds)

    @cached_property
    def lively(self) -> dict[str, list[list[Clip]]]:
        """Shouts, song, laughter and the like: by kind, one list of clips per voice."""
        kinds, folder = defaultdict(list), self.folder / "voices"
        for voice in _cut(_clips(folder / "voices.csv", "kind", self.split), folder / "clips.csv"):
            kinds[voice[0].kind].append(voice)
        return dict(kinds)

    @cached_property
    def narratives(self) -> list[Clip]:
        """Whole recordings of unscripted talk."""
        return _clips(self.folder / "talk" / "recordings.csv", "language", self.split)


@cache
def load_corpus(folder: Path, split: str) -> Corpus:
    """The `train` or `dev` part of the data folder."""
    voices = _cut(_clips(folder / "speech" / "speakers.csv", "corpus", split), folder / "speech" / "utterances.csv")
    noises = _clips(folder / "noise" / "clips.csv", "category", split)
    return Corpus(folder, split, voices, noises, _clips(folder / "rir" / "rirs.csv", "source", split))


def remembered(name: str, clips: list[Clip], make: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
    """Arrays that are slow to make from `clips`. Delete the cache after changing how they are made."""
    listing = " ".join(f"{clip.name} {len(clip.pcm)}" for clip in clips)
    return _cached(f"{name}-{zlib.crc32(listing.encode()):08x}", make)


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def split_rows(table: Path, split: str) -> list[dict[str, str]]:
    return [row for row in _rows(table) if row["split"] == split]


def _cut(files: list[Clip], table: Path) -> list[list[Clip]]:
    """The parts of each file that `table` lists."""
    extents = defaultdict(list)
    for row in _rows(table):
        extents[row["file"]].append(slice(round(float(row["start"]) * RATE), round(float(row["end"]) * RATE)))
    return [[Clip(clip.name, clip.kind, clip.pcm[extent]) for extent in extents[clip.name]] for clip in files]


def _clips(table: Path, kind: str, split: str) -> list[Clip]:
    def decoded() -> list[np.ndarray]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(_decode, [table.parent / row["file"] for row in rows]))

    rows = split_rows(table, split)
    pieces = _cached(f"{table.parent.name}-{split}-{zlib.crc32(table.read_bytes()):08x}", decoded)
    return [Clip(row["file"], row[kind], pcm) for row, pcm in zip(rows, pieces, strict=True)]


def _cached(key: str, make: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
    samples, ends = (CACHE / f"{key}-{part}.npy" for part in ("samples", "ends"))
    if not ends.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        made = make()
        np.save(samples, np.concatenate(made))
        np.save(ends, np.cumsum([len(each) for each in made]))
    return np.split(np.asarray(np.load(samples, mmap_mode="r")), np.load(ends)[:-1])


def _decode(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32")
    if rate != RATE or samples.ndim != 1:
        raise ValueError(f"{path}: training audio must be mono at {RATE} Hz")
    return as_pcm(samples)


def as_pcm(samples: Floats) -> np.ndarray:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
