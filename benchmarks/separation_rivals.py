"""pyroomacoustics' blind separators, with every choice after the separation made in their favour."""

from functools import partial
from itertools import combinations

import numpy as np
import pyroomacoustics as pra

from benchmarks.separation_scenes import Scene
from talkspurt.maths.stft import Stft

ITERATIONS = 30
METHODS = {"AuxIVA": partial(pra.bss.auxiva, model="gauss"), "ILRMA": pra.bss.ilrma}  # Laplace does worse


def sdr(wanted: np.ndarray, found: np.ndarray) -> float:
    """In decibels. No filter, gain or delay is forgiven."""
    return float(10 * np.log10(np.sum(np.square(wanted, dtype=float)) / (np.sum(np.square(wanted - found)) + 1e-20)))


def sources_of(method: str, tracks: np.ndarray, stft: Stft) -> np.ndarray:
    """The (frames, bins, sources) spectra of as many sources as there are tracks."""
    np.random.seed(0)  # noqa: NPY002 (ILRMA starts from the global generator)
    spectra = stft.forward(tracks).transpose(1, 2, 0).astype(complex)
    return METHODS[method](spectra / spectra.std(), n_iter=ITERATIONS, proj_back=False)


def overlap_sdrs(method: str, scene: Scene, stft: Stft) -> np.ndarray:
    """(talkers, tracks) SDR during overlap, of the best source or sum of sources, with or without the room tone."""
    try:
        sources = sources_of(method, scene.tracks, stft)
    except np.linalg.LinAlgError:
        return np.full(scene.images.shape[:2], -np.inf)
    sources, spectra = sources.transpose(1, 0, 2), stft.forward(scene.tracks).transpose(2, 1, 0)
    mixing = np.linalg.pinv(sources) @ spectra
    speaking, count = scene.speaking(), len(scene.tracks)
    sizes = range(1, count - len(speaking) + 2)
    found = np.empty(scene.images.shape[:2])
    for track in range(count):
        images = stft.inverse((sources * mixing[:, None, :, track]).T.astype(np.complex64), speaking.shape[1])
        for talker, own in enumerate(speaking & (speaking.sum(axis=0) > 1)):
            found[talker, track] = max(
                sdr(wanted[own], np.sum(some, axis=0))
                for wanted in (scene.wanted(talker, track), scene.images[talker, track])
                for size in sizes
                for some in combinations(images[:, own], size)
            )
    return found
