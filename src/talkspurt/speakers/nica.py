"""The NICA family on audio: block energies in, and non-zero means speech."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from talkspurt.maths import nica
from talkspurt.recording.recorders import MAX_TRACKS
from talkspurt.speakers.methods import NICA_METHODS
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError

METHODS = dict(zip(NICA_METHODS, (nica.smm_nica, nica.smem_nica, nica.m_nica), strict=True))


def unmix_energies(energies: ArrayLike, *, speakers: int, method: str = "smm-nica") -> Doubles:
    """Separate (microphones, blocks) energies into (speakers, blocks) energies, as in Hamaidi et al. (2017).

    `method` is "smm-nica", "smem-nica" or "m-nica". Each row of the result has norm 1, since a source's
    scale cannot be known, or is all zero if the energies hold fewer sources. A zero means silence.
    """
    if method not in METHODS:
        raise TalkspurtError(f"no method {method!r} for energies; choose from {', '.join(METHODS)}")
    try:
        matrix = np.asarray(energies).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise TalkspurtError(f"energies: not a matrix of real numbers ({error})") from error
    if matrix.ndim != 2 or not 2 <= len(matrix) <= matrix.shape[1]:
        raise TalkspurtError(
            f"energies: shape {matrix.shape} is not (microphones, blocks), with at least two microphones "
            "and at least as many blocks"
        )
    if len(matrix) > 16 * MAX_TRACKS:
        raise TalkspurtError(f"energies: {len(matrix)} microphones are more than the limit of {16 * MAX_TRACKS}")
    if not np.isfinite(matrix).all() or matrix.min() < 0:
        raise TalkspurtError("energies: must be finite and not negative")
    if not isinstance(speakers, Integral) or not 1 <= speakers <= len(matrix):
        raise TalkspurtError(
            f"{method} takes from 1 to {len(matrix)} speakers, one per microphone at most, not {speakers!r}"
        )
    if not matrix.any():
        return np.zeros((speakers, matrix.shape[1]))
    with using_cores(1):
        return METHODS[method](matrix / matrix.max(), int(speakers))


def nica_activity(energies: Floats, speakers: int, method: str) -> tuple[Floats, Floats]:
    """For each speaker: 1 in the blocks where they speak, and their share of each track's response to them."""
    blocks = energies.shape[1]
    if not speakers:
        return np.zeros((0, blocks), np.float32), np.zeros((0, len(energies)), np.float32)
    padded = np.pad(energies, ((0, 0), (0, max(len(energies) - blocks, 0))))
    sources = unmix_energies(padded, speakers=speakers, method=method)[:, :blocks]
    mixing = np.maximum(np.linalg.lstsq(sources.T, energies.T, rcond=None)[0], 1e-30)
    return (sources > 0).astype(np.float32), (mixing / mixing.sum(axis=1, keepdims=True)).astype(np.float32)
