"""The seeded two-minute scenes on which `detect_speakers` is measured."""

import zlib
from collections.abc import Callable, Iterator

import numpy as np
import soxr
from numpy.random import Generator

from talkspurt import Activity, Segment
from talkspurt.audio.spectra import RATE
from training.corpus import Corpus
from training.rooms import acoustics
from training.rooms.layout import Layout
from training.rooms.scene import Responses, Scene, simulate
from training.rooms.setup import Setup


def _usual(layout: str, spare: int = 0, talkers: tuple[int, ...] = (2, 3, 4), **faults) -> Callable:
    def draw(number: int, rng: Generator) -> Setup:
        count = talkers[number % len(talkers)]
        return Setup(layout, count, max(count + spare, 2), t60=rng.uniform(0.3, 0.6), **faults)

    return draw


CONDITIONS: dict[str, Callable[[int, Generator], Setup]] = {
    "Headsets": _usual("headsets"),
    "Lapels": _usual("lapels"),
    "Lapels, moving heads, automatic gain": _usual("lapels", movement=0.08, automatic_gain=1),
    "Phones on a table, two more than talkers": _usual("table", 2),
    "Lapels, 5 to 8 talkers": _usual("lapels", talkers=(5, 6, 7, 8)),
    "One talker, two or three microphones": lambda n, rng: Setup("desks", 1, 2 + n % 2, movement=0.05),
    "Remote call, gated": _usual("remote", gate=1),
    "15 wall microphones, T60 0.8 s, 3 talkers": lambda n, rng: Setup("walls", 3, 15, t60=0.8),
    "Close pair with every fault": _usual(
        "huddle",
        talkers=(2,),
        movement=0.08,
        splice=True,
        automatic_gain=0.7,
        suppressor=0.5,
        hiss=0.5,
        codec=1,
        unkind=True,
    ),
}


def scenes(corpus: Corpus, condition: str, count: int, responses: Responses = acoustics.responses) -> Iterator[Scene]:
    for number in range(count):
        rng = np.random.default_rng([zlib.crc32(condition.encode()), number])
        yield simulate(CONDITIONS[condition](number, rng), corpus, rng, responses)


def truth(scene: Scene) -> Activity:
    segments = sorted(Segment(*span, str(who)) for who, spans in enumerate(scene.spans) for span in spans.tolist())
    return Activity(segments, tuple(map(str, range(len(scene.spans)))), scene.tracks.shape[1] / RATE)


def image_responses(poses: list[Layout], talker: int, rng: Generator) -> np.ndarray:
    """Responses from pyroomacoustics, whose acoustics the networks never saw in training."""
    import pyroomacoustics as pra

    pra.constants.set("num_threads", 1)
    made = np.zeros((len(poses), len(poses[0].microphones), acoustics.LONGEST), np.float32)
    for responses, pose in zip(made, poses, strict=True):
        absorption, order = pra.inverse_sabine(pose.t60, pose.size)
        room = pra.ShoeBox(pose.size, fs=RATE, materials=pra.Material(absorption), max_order=min(order, 45))
        room.add_source(pose.mouths[talker]).add_microphone_array(pose.microphones.T).compute_rir()
        for response, (measured,) in zip(responses, room.rir, strict=True):
            measured = measured[pra.constants.get("frac_delay_length") // 2 - 8 :][: len(response)]
            response[: len(measured)] = measured
    return made


def unaligned(tracks: np.ndarray, rng: Generator) -> list[np.ndarray]:
    """The tracks from separate recorders: all but the first start earlier, drift, and may drop samples."""
    copies = [tracks[0]]
    for track in tracks[1:]:
        quiet = np.percentile(track[: len(track) // 160 * 160].reshape(-1, 160).std(axis=1), 5)
        if rng.random() < 0.3:
            at = int(rng.uniform(0.2, 0.8) * len(track))
            track = np.delete(track, slice(at, at + int(rng.uniform(0.01, 0.3) * RATE)))
        before = quiet * rng.standard_normal(int(rng.uniform(0, 60) * RATE), np.float32)
        copies.append(soxr.resample(np.concatenate([before, track]), RATE, RATE * (1 + rng.uniform(-3e-4, 3e-4))))
    return copies
