"""Convolutive coding and the chain CRF, beside slow and plain versions."""

from itertools import islice, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from talkspurt.maths import convolutive, crf, lbfgs
from talkspurt.maths.reservoir import Reservoir
from talkspurt.maths.sliding import local_mean


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def shifted(matrix, by):
    out = np.zeros_like(matrix)
    for frame in range(matrix.shape[1]):
        if 0 <= frame - by < matrix.shape[1]:
            out[:, frame] = matrix[:, frame - by]
    return out


def plain_estimate(dictionary, activations):
    return sum(atoms @ shifted(activations.astype(float), by) for by, atoms in enumerate(dictionary))


def plain_cost(signal, dictionary, activations, sparsity):
    return np.sum((signal - plain_estimate(dictionary, activations)) ** 2) + sparsity * activations.sum(dtype=float)


def plain_update(signal, dictionary, activations, sparsity):
    wanted, got = (
        sum(atoms.T @ shifted(each, -by) for by, atoms in enumerate(dictionary))
        for each in (signal, plain_estimate(dictionary, activations))
    )
    return activations * wanted / (got + sparsity / 2 + 1e-12)


def problem(rng, length=4, atoms=8, frames=60):
    dictionary = convolutive.unit_atoms(rng.random((length, 12, atoms), np.float32) ** 4)
    activations = rng.exponential(size=(atoms, frames)) * (rng.random((atoms, frames)) < 0.1)
    signal = plain_estimate(dictionary, activations) + 0.02 * rng.random((12, frames))
    return signal.astype(np.float32), dictionary


@pytest.mark.parametrize("frames", [1, 3, 60])
@pytest.mark.parametrize("sparsity", [0, 0.01, 1])
def test_the_cost_never_rises_while_coding(rng, sparsity, frames):
    signal, dictionary = problem(rng, frames=frames)
    steps = list(islice(convolutive.coding(signal, dictionary, sparsity), 120))
    costs = np.array([plain_cost(signal, dictionary, each, sparsity) for each in steps])
    assert (np.diff(costs) <= 1e-5 * costs[1:] + 1e-12).all()
    assert costs[-1] < costs[0]
    assert min(each.min() for each in steps) >= 0


def test_coding_starts_as_the_plain_update_and_then_beats_it(rng):
    signal, dictionary = problem(rng)
    plain, second = islice(convolutive.coding(signal, dictionary, 0.1), 2)
    np.testing.assert_allclose(second, plain_update(signal, dictionary, plain, 0.1), rtol=1e-4, atol=1e-7)
    for _ in range(30):
        plain = plain_update(signal, dictionary, plain, 0.1)
    fast = convolutive.code(signal, dictionary, 0.1, 20)
    assert plain_cost(signal, dictionary, fast, 0.1) < plain_cost(signal, dictionary, plain, 0.1)


def test_range_1_is_plain_nmf(rng):
    signal, dictionary = problem(rng, length=1, atoms=5)
    (basis,), activations = dictionary.astype(float), np.ones((5, 60))
    for _ in range(5000):  # Lee and Seung
        activations *= basis.T @ signal / (basis.T @ basis @ activations)
    np.testing.assert_allclose(convolutive.code(signal, dictionary, 0, 400), activations, atol=5e-3)

    coded = convolutive.code(signal, dictionary, 0, 5).astype(float)
    for _ in range(8):
        basis = basis * (signal @ coded.T) / (basis @ coded @ coded.T)
    learned = convolutive.learn(signal, dictionary, 0, passes=1, rounds=5)
    np.testing.assert_allclose(learned[0], basis / np.linalg.norm(basis, axis=0), atol=1e-4)


def test_online_learning_comes_close_to_batch(rng):
    signal, _ = problem(rng, frames=6000)
    first = convolutive.first_atoms(signal, 16, 4, rng)
    learner = convolutive.OnlineLearner(first, 0.1, 15)
    for piece in np.split(signal, 60, axis=1):
        learner.add(piece)
    batch = convolutive.learn(signal, first, 0.1, passes=25, rounds=15)
    start, online, whole = (
        plain_cost(signal[:, :900], each, convolutive.code(signal[:, :900], each, 0.1, 40), 0.1)
        for each in (first, learner.dictionary, batch)
    )
    assert online < 1.15 * whole
    assert online < 0.8 * start


def all_paths(evidence, transitions):
    paths = np.array(list(product([0, 1], repeat=len(evidence))))
    return paths, paths @ evidence + transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)


def enumerated_log_odds(evidence, transitions, frame):
    paths, scores = all_paths(evidence, transitions)
    return logsumexp(scores[paths[:, frame] == 1]) - logsumexp(scores[paths[:, frame] == 0])


@pytest.mark.parametrize("frames", [1, 2, 7, 10])
def test_decoding_agrees_with_enumeration(rng, frames):
    evidence, transitions = 2 * rng.standard_normal(frames, np.float32), rng.normal(0, 1.5, (2, 2))
    paths, scores = all_paths(evidence, transitions)
    np.testing.assert_array_equal(crf.viterbi(evidence, transitions), paths[scores.argmax()])
    for context in (0, 2, 8, 20):
        windows = [(max(frame - context, 0), frame) for frame in range(frames)]
        expected = [enumerated_log_odds(evidence[a : t + context + 1], transitions, t - a) for a, t in windows]
        np.testing.assert_allclose(crf.posteriors(evidence, transitions, context), expected, atol=1e-5)


def test_filtering_is_sohns_recursion(rng):
    evidence, chances = rng.standard_normal(37, np.float32), np.array([[0.8, 0.2], [0.1, 0.9]])
    odds = [1.0]
    for value in evidence:
        odds.append(np.exp(value) * (0.2 + 0.9 * odds[-1]) / (0.8 + 0.1 * odds[-1]))
    np.testing.assert_allclose(crf.filtered(evidence, np.log(chances)), np.log(odds[1:]), atol=1e-5)


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_likelihood_and_its_gradient(rng, scale):
    evidence, transitions, labels = scale * rng.standard_normal(13), rng.normal(0, 1, (2, 2)), rng.random(13) < 0.5
    starts, expected = np.isin(np.arange(13), [0, 5, 6]), 0
    for chain in (slice(0, 5), slice(5, 6), slice(6, 13)):
        paths, scores = all_paths(evidence[chain], transitions)
        expected += scores[(paths == labels[chain]).all(axis=1)].item() - logsumexp(scores)
    value, by_evidence, by_transitions = crf.log_likelihood(evidence, transitions, labels, starts)
    assert value == pytest.approx(expected)

    def at(point):
        return crf.log_likelihood(point[:13], point[13:].reshape(2, 2), labels, starts)[0]

    point = np.r_[evidence, transitions.ravel()]
    differences = [(at(point + step) - at(point - step)) / 2e-5 for step in 1e-5 * np.eye(17)]
    np.testing.assert_allclose(np.r_[by_evidence, by_transitions.ravel()], differences, atol=1e-5)


def test_fitting_reaches_scipys_optimum(rng):
    labels, starts = np.repeat(rng.random(100) < 0.5, 20), np.arange(2000) % 500 == 0
    features = (rng.exponential(size=(6, 2000)) * (1 + labels * rng.random((6, 1)))).astype(np.float32)

    def loss(point):
        return point @ point - crf.log_likelihood(point[:6] @ features, point[6:].reshape(2, 2), labels, starts)[0]

    weights, transitions = crf.fit(features, labels, starts, 1.0)
    assert loss(np.r_[weights, transitions.ravel()]) == pytest.approx(minimize(loss, np.zeros(10)).fun, abs=0.01)


def test_lbfgs_solves_a_quadratic(rng):
    root, target = rng.standard_normal((30, 8)), rng.standard_normal(30)
    *_, (_, point) = lbfgs.descend(
        lambda x: (np.sum((root @ x - target) ** 2), 2 * (root @ x - target) @ root), root[0]
    )
    np.testing.assert_allclose(point, np.linalg.lstsq(root, target)[0], atol=1e-6)


@pytest.mark.parametrize(("length", "reach"), [(1, 3), (7, 3), (50, 0), (50, 4), (50, 80)])
def test_local_means_survive_a_loud_passage(rng, length, reach):
    values = rng.random(length) * np.where(np.arange(length) < 10, 1e20, 1e-10)
    expected = [values[max(k - reach, 0) : k + reach + 1].mean() for k in range(length)]
    np.testing.assert_allclose(local_mean(values, reach), expected, rtol=1e-9)


def test_a_reservoir_is_bounded_and_even():
    reservoir = Reservoir(400)
    for number in range(20_000):
        reservoir.offer(number)
    assert len(set(reservoir.items)) == 400
    assert np.mean(reservoir.items) == pytest.approx(10_000, rel=0.1)
