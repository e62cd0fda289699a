"""The two detectors that Teng and Jia compare theirs with."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkspurt.audio.source import Source
from talkspurt.audio.spectra import BARK_FILTERS, FIRST_BIN, WINDOW
from talkspurt.audio.windows import scored
from talkspurt.maths import convolutive, crf
from talkspurt.maths.logistic import sigmoid
from talkspurt.maths.sliding import local_mean
from talkspurt.speech.channels import each_channel
from talkspurt.speech.cnsc.coding import BLOCK, levelled
from talkspurt.speech.cnsc.model import PAPER, shipped
from talkspurt.speech.network.features import FLOOR
from talkspurt.support.arrays import Floats

_BINS = np.eye(WINDOW // 2 + 1, dtype=np.float32)[:, FIRST_BIN:-1]
_HANGOVER = np.array([[0.8, 0.2], [0.1, 0.9]])  # Sohn's a01 and a10
_DIRECTED = np.float32(0.98)  # the weight of the last frame in the prior SNR
_LOWEST_SNR = np.float32(10**-2.5)
_AVERAGED, _TRACKED = 16, 8  # noise is the least mean of 16 frames, among 8 such on each side
_BIAS = 1.75  # the mean of steady noise over that least mean
_SOHN_THRESHOLD = 0.25  # log likelihood ratio; steady noise stays below it
_SHORT, _LONG = 6, 512  # frames on each side of You's averages
_YOU_THRESHOLD = 0.3  # log ratio


def sohn_probabilities(source: Source) -> Floats:
    """Sohn, Kim and Sung (1999), with the noise tracked by its minima."""
    return _run(source, _BINS, _sohn, 1024, 16 * _AVERAGED)


def you_probabilities(source: Source) -> Floats:
    """The outline of You et al. (2012), on the same Bark bands as the `cnsc` method."""
    return _run(source, BARK_FILTERS, _you, 16 * BLOCK, 2 * _LONG)


def _run(source: Source, filters: Floats, log_odds: Callable[[Floats], Floats], size: int, context: int) -> Floats:
    def likeliest(window: Floats, kept: slice) -> Floats:
        return sigmoid(each_channel(window, log_odds)[:, kept].max(axis=0))

    return scored(source.bands(filters), size, context, likeliest)


def _sohn(powers: Floats) -> Floats:
    padded = np.pad(powers, ((0, -len(powers) % _AVERAGED), (0, 0)), "symmetric")
    means = padded.reshape(-1, _AVERAGED, powers.shape[1]).mean(axis=1)
    around = sliding_window_view(np.pad(means, ((_TRACKED,) * 2, (0, 0)), "edge"), 2 * _TRACKED + 1, axis=0)
    noise = _BIAS * around.min(axis=2) + FLOOR * around.mean(axis=(1, 2))[:, None] + np.float32(1e-30)
    posterior = powers / np.repeat(noise, _AVERAGED, axis=0)[: len(powers)]  # gamma
    prior = np.maximum((1 - _DIRECTED) * (posterior - 1), _LOWEST_SNR)  # xi, which the loop completes
    last = np.zeros(powers.shape[1], np.float32)
    for snr, weighted in zip(prior, _DIRECTED * posterior, strict=True):
        snr += last
        last = np.square(snr / (1 + snr)) * weighted
    ratios = (posterior * prior / (1 + prior) - np.log1p(prior)).mean(axis=1)
    smoothed = crf.filtered(ratios, np.log(_HANGOVER)) - np.log(_HANGOVER[0, 1] / _HANGOVER[1, 0])
    return np.arcsinh(smoothed / _SOHN_THRESHOLD * 4 - 4).astype(np.float32)  # keeps the order, and does not saturate


def _you(powers: Floats) -> Floats:
    atoms = convolutive.unit_atoms(shipped("cnsc-paper").speech.sum(axis=0, keepdims=True))
    signal = levelled(powers, PAPER)
    scales = powers.mean(axis=1, dtype=float) / (signal.mean(axis=0) + 1e-30)  # which `levelled` took out
    blocks = (signal[:, start : start + BLOCK] for start in range(0, len(powers), BLOCK))
    spectra = (np.square(convolutive.code(block, atoms, PAPER.sparsity, PAPER.rounds)) for block in blocks)
    short = local_mean(np.concatenate([each.sum(axis=0) for each in spectra]) * scales**2, _SHORT)
    logs = np.log(short + FLOOR**2 * local_mean(short, _LONG) + 1e-100)
    return np.arcsinh((logs - local_mean(logs, _LONG)) / _YOU_THRESHOLD - 1).astype(np.float32)
