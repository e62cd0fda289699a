"""Probabilities to segments."""

import numpy as np
import pytest

from talkspurt import Activity, SegmentRules, TalkspurtError
from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import find_spans
from talkspurt.results.probabilities import Probabilities
from talkspurt.results.result import Result

STEP = 0.01


def spans(probabilities, **rules):
    probabilities = np.array(probabilities, np.float32)
    return find_spans(probabilities, STEP, len(probabilities) * STEP, SegmentRules(**rules))


def plain_spans(probabilities, rules):
    found, start = [], None
    for frame, probability in enumerate([*probabilities, 0]):
        if start is None and probability >= rules.threshold:
            start = frame
        elif start is not None and probability < max(rules.threshold - rules.hysteresis, rules.threshold / 2):
            if found and (start - found[-1][1]) * STEP < rules.min_silence:
                start = found.pop()[0]
            found.append((start, frame))
            start = None
    padded = []
    for start, end in found:
        if (end - start) * STEP >= rules.min_speech:
            start, end = (max(start * STEP - rules.pad, 0), min(end * STEP + rules.pad, len(probabilities) * STEP))
            if padded and start <= padded[-1][1]:
                start = padded.pop()[0]
            padded.append((start, end))
    return np.reshape(padded, (-1, 2))


def random_case(seed):
    rng = np.random.default_rng(seed)
    probabilities = np.repeat(rng.random(200), rng.integers(1, 30, 200)).astype(np.float32)
    names = ("threshold", "hysteresis", "min_speech", "min_silence", "pad")
    return probabilities, dict(zip(names, rng.uniform([0.05, 0, 0, 0, 0], [0.95, 0.4, 0.4, 0.5, 0.3]), strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_equals_a_plain_loop(seed):
    probabilities, rules = random_case(seed)
    np.testing.assert_allclose(spans(probabilities, **rules), plain_spans(probabilities, SegmentRules(**rules)))


@pytest.mark.parametrize("seed", range(30))
def test_splitting_keeps_all_speech_and_the_limit(seed):
    probabilities, rules = random_case(seed)
    longest = 2 * rules["pad"] + (0.1, 0.5, 2)[seed % 3]
    whole, split = spans(probabilities, **rules), spans(probabilities, **rules, max_speech=longest)
    assert 0 < np.diff(split).min() <= np.diff(split).max() <= longest + 1e-5
    assert np.diff(split).sum() == pytest.approx(np.diff(whole).sum())
    assert (np.diff(split.ravel()) >= 0).all()


def test_a_split_falls_in_the_deepest_pause():
    probabilities = np.ones(1000)
    probabilities[200:215], probabilities[420:435], probabilities[600] = 0.45, 0.1, 0
    np.testing.assert_allclose(spans(probabilities, max_speech=7), [[0, 4.27], [4.27, 10]], atol=0.011)


def test_speech_without_pauses_is_split_into_few_pieces():
    assert len(spans(np.ones(10_000), max_speech=30)) == 4


def test_lengths_equal_to_a_limit_pass_it():
    assert len(spans([0] * 7 + [1] * 8 + [0] * 20 + [1] * 8, min_speech=0.08, min_silence=0.2)) == 2


def test_resegment_keeps_earlier_rules_and_the_original():
    probabilities = np.array([[0] * 50 + [0.6] * 50 + [0] * 50 + [0.9] * 50], np.float32)
    first = Activity.of(Result(Labels([], ("a",), 1.995), Probabilities(probabilities, STEP))).resegment(pad=0.1)
    assert first.resegment(threshold=0.7).segments == [(1.4, 1.995, "a")]
    assert first.segments == [(0.4, 1.1, "a"), (1.4, 1.995, "a")]


@pytest.mark.parametrize(
    "rules",
    [
        {"threshold": 0},
        {"threshold": 50},
        {"pad": -1},
        {"pad": np.inf},
        {"min_speech": np.nan},
        {"pad": "1"},
        {"max_speech": 1, "pad": 0.5},
    ],
)
def test_bad_rules(rules):
    with pytest.raises(TalkspurtError, match=next(iter(rules))):
        SegmentRules(**rules)
