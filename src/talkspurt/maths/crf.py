"""A linear-chain conditional random field with two labels (Teng and Jia, 2013, section 4).

Labels h score sum_t transitions[h[t - 1], h[t]] + sum_t h[t] * evidence[t], where `evidence` is `weights` @
`features`. `transitions` is the paper's gamma, and `weights` is beta_1 - beta_0, since only the difference counts.
"""

from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from talkspurt.maths.lbfgs import descend
from talkspurt.support.arrays import Doubles, Flags, Floats

_TOLERANCE = 1e-9  # the gain in log-likelihood per frame at which training stops
_MOST_STEPS = 500
_BLOCK = 4096  # frames
_SUREST = 40.0  # log-odds; more evidence changes no float32 probability


class Crf(NamedTuple):
    weights: Doubles
    transitions: Doubles


def posteriors(evidence: Floats, transitions: Doubles, context: int) -> Doubles:
    """The log-odds of each frame's label, given only the `context` frames on each side of it."""
    odds = np.exp(np.clip(evidence, -_SUREST, _SUREST), dtype=float)
    total = evidence.astype(float)
    for order, gains in ((1, np.exp(transitions)), (-1, np.exp(transitions.T))):
        message = np.ones(len(odds))
        for _ in range(context):
            belief = (message * odds[::order])[:-1]
            message[1:] = (gains[0, 1] + gains[1, 1] * belief) / (gains[0, 0] + gains[1, 0] * belief)
        total += np.log(message[::order])
    return total


def filtered(evidence: Floats, transitions: Doubles) -> Doubles:
    """The log-odds of each frame's label, given the frames up to it."""
    before = _messages(_steps(np.zeros(len(evidence), bool), evidence.clip(-_SUREST, _SUREST), transitions))[0]
    gains = np.exp(transitions).T @ before
    return np.log(gains[1] / gains[0]) + evidence


def viterbi(evidence: Floats, transitions: Doubles) -> Flags:
    """The likeliest labels (Eq. 18)."""
    (stay_off, turn_on), (turn_off, stay_on) = transitions.tolist()

    def ahead(lead: float, more: float) -> float:
        """By how much the best path that ends on leads the best that ends off."""
        return more + max(turn_on, lead + stay_on) - max(stay_off, lead + turn_off)

    leads = np.fromiter(accumulate(map(float, evidence), ahead), float, len(evidence))
    labels = accumulate(
        map(float, leads[-2::-1]),
        lambda on, lead: lead + stay_on > turn_on if on else lead + turn_off > stay_off,
        initial=bool(leads[-1] > 0),
    )
    return np.fromiter(labels, bool, len(leads))[::-1]


def log_likelihood(
    evidence: Floats, transitions: Doubles, labels: Flags, starts: Flags
) -> tuple[float, Doubles, Doubles]:
    """Eq. 17, with its gradients by evidence and by transitions. A new chain begins wherever `starts` is set."""
    steps = _steps(starts, evidence, transitions)
    before, after, log_total = _messages(steps)
    pairs = before[:, None] * steps * after
    pairs /= pairs.sum(axis=(0, 1))
    linked = ~starts
    seen = np.bincount((2 * np.roll(labels, 1) + labels)[linked], minlength=4).reshape(2, 2)
    log_total += np.maximum(evidence, 0).sum(dtype=float) - np.log(2)  # the label before the first is free
    score = (seen * transitions).sum() + evidence[labels].sum(dtype=float)
    return float(score - log_total), labels - pairs[:, 1].sum(axis=0), seen - pairs @ linked.astype(float)


def _steps(starts: Flags, evidence: Floats, transitions: Doubles) -> Doubles:
    """(2, 2, frames) potentials from each label before a frame to its own, over exp(max(evidence, 0))."""
    own = np.exp(np.minimum(np.array([[-1.0], [1.0]]) * evidence, 0))
    steps = np.exp(transitions)[..., None] * own
    steps[..., starts] = own[:, starts]
    return steps


def _messages(steps: Doubles) -> tuple[Doubles, Doubles, float]:
    """Forward-backward: (2, frames) messages into and out of each step, and the log of the sum over all paths.

    Neighbouring steps are multiplied in pairs, which halves the chain; so a few array operations serve each level.
    """
    frames = steps.shape[2]
    if frames == 1:
        return np.ones((2, 1)), np.ones((2, 1)), float(np.log(steps.sum()))
    if frames % 2:
        steps = np.concatenate([steps, np.eye(2)[..., None]], axis=2)
    first, second = steps[..., ::2], steps[..., 1::2]
    joined = first[:, :1] * second[0] + first[:, 1:] * second[1]
    scales = joined.sum(axis=(0, 1))
    into, out_of, log_total = _messages(joined / scales)
    before, after = np.empty((2, 2, steps.shape[2]))
    before[:, ::2], after[:, 1::2] = into, out_of
    middle = into[0] * first[0] + into[1] * first[1]
    before[:, 1::2] = middle / (middle[0] + middle[1])
    middle = second[:, 0] * out_of[0] + second[:, 1] * out_of[1]
    after[:, ::2] = middle / (middle[0] + middle[1])
    return before[:, :frames], after[:, :frames], log_total + float(np.log(scales).sum())


def fit(features: Floats, labels: Flags, starts: Flags, penalty: float) -> Crf:
    """The field that maximises the log-likelihood less `penalty` times its squared parameters."""
    steps = fitting(features, labels, starts, penalty)
    reached, crf = next(steps)
    for value, better in islice(steps, _MOST_STEPS):
        gain, reached, crf = value - reached, value, better
        if gain < _TOLERANCE * len(labels):
            break
    return crf


def fitting(features: Floats, labels: Flags, starts: Flags, penalty: float) -> Iterator[tuple[float, Crf]]:
    """The steps of L-BFGS on (features, frames), each with its penalised log-likelihood.

    It runs in coordinates where the curvature is about the same in all directions, and so needs few steps.
    """
    size, frames = features.shape
    linked = np.flatnonzero(~starts)
    seen = np.bincount(2 * labels[linked - 1] + labels[linked], minlength=4).reshape(2, 2) + 0.5
    changes = seen[0, 1] + seen[1, 0]
    # Labels change seldom, so the likelihood curves with the features' sums over a few frames, near each change.
    curvature = np.diag(np.r_[np.zeros(size), np.ones(4)])
    for start in range(0, frames, _BLOCK):
        block = features[:, start : start + _BLOCK]
        sums = np.add.reduceat(block, np.arange(0, block.shape[1], 4), axis=1)
        spread = np.vstack([sums, np.zeros((3, sums.shape[1])), np.full(sums.shape[1], 4)])
        curvature += spread @ spread.T / (frames / 4)
    values, vectors = np.linalg.eigh(changes * curvature + 2 * penalty * np.eye(size + 4))
    basis = vectors / np.sqrt(np.maximum(values, 1e-9 * values[-1]))
    origin = np.r_[np.zeros(size), np.log(seen / seen.sum(axis=1, keepdims=True)).ravel()]

    def objective(point: Doubles) -> tuple[float, Doubles]:
        parameters = origin + basis @ point
        evidence = parameters[:size].astype(np.float32) @ features
        value, by_evidence, by_transitions = log_likelihood(evidence, parameters[size:].reshape(2, 2), labels, starts)
        gradient = np.r_[features @ by_evidence.astype(np.float32), by_transitions.ravel()]
        return penalty * (parameters @ parameters) - value, (2 * penalty * parameters - gradient) @ basis

    for value, point in descend(objective, np.zeros(size + 4)):
        parameters = origin + basis @ point
        yield -value, Crf(parameters[:size], parameters[size:].reshape(2, 2))
