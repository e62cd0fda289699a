"""Adapting to the user's own audio: fitted segment rules, and a sample of the noise."""

import numpy as np
import pytest

import talkspurt
from talkspurt import Activity, SegmentRules, TalkspurtError
from talkspurt.labels import tuning
from talkspurt.labels.spans import find_spans
from tests import material
from tests.material import RATE, save
from training import sounds


def corrected(**rules):
    """Recordings whose labels follow other rules than the defaults."""
    for name in material.VOICES:
        file = save(f"corrected/{name}.wav", material.with_noise(material.voice(name)[0], 10) / 4)
        talkspurt.detect(file, **rules).write(file.with_suffix(".TextGrid"))


def test_rules_are_fitted_to_the_labels(here, command):
    corrected(min_silence=0.7, pad=0.15)
    run = command("tune", "corrected")
    before, after = (float(line.split()[-1].rstrip("%")) for line in run.stdout.splitlines()[:2])
    assert (before > 8, after < 1.5, "--pad 0.15" in run.stdout) == (True, True, True)
    fitted = talkspurt.detect("corrected/lj.wav", **vars(talkspurt.tune("corrected/lj.wav")))
    assert talkspurt.score(talkspurt.read("corrected/lj.TextGrid"), fitted).detection_error < 0.01


def test_the_defaults_stay_if_nothing_beats_them(here):
    corrected()
    assert talkspurt.tune("corrected") == SegmentRules()


def test_too_little_to_fit(here, speech):
    save("a.wav", speech)
    with pytest.raises(TalkspurtError, match="needs one label file"):
        talkspurt.tune(".")
    Activity([]).write("a.rttm")
    with pytest.raises(TalkspurtError, match=r"hold 0\.0 s of speech"):
        talkspurt.tune(".")


@pytest.mark.parametrize("count", [1, 7])
def test_errors_on_the_common_timeline_are_the_plain_ones(count):
    rng, rules = np.random.default_rng(count), SegmentRules(min_silence=0.2, pad=0.3)
    examples = [
        tuning.Example(
            np.repeat(rng.random(20, np.float32) ** 3, 50), 0.01, 10, np.sort(rng.uniform(0, 10, 8)).reshape(-1, 2)
        )
        for _ in range(count)
    ]
    found, timeline = [find_spans(*example[:3], rules) for example in examples], tuning._Timeline(examples)
    scores = [
        talkspurt.score(*(Activity((start, end, "a") for start, end in spans) for spans in (example.truth, own)))
        for example, own in zip(examples, found, strict=True)
    ]
    wrong, got = (
        np.array([score.missed + score.false_alarm for score in scores]),
        timeline.wrong(timeline.joined(found)),
    )
    assert got.sum() == pytest.approx(wrong.sum())
    assert count == 1 or got == pytest.approx(np.bincount(np.arange(count) % 5, wrong))


def test_a_sample_changes_nothing_unless_its_noise_fools_the_network(speech, caplog):
    plain = talkspurt.detect(speech, sample_rate=RATE)
    for sample in (sounds.coloured_noise(3 * RATE, np.random.default_rng(0)), speech):
        found = talkspurt.detect(speech, sample_rate=RATE, noise=sample)
        assert (found.method, found.segments) == ("network", plain.segments)
    assert "seems to hold speech" in caplog.text


def test_a_noise_that_fools_the_network_is_discounted(speech, monkeypatch):
    plain = talkspurt.detect(speech, sample_rate=RATE).probabilities
    monkeypatch.setattr("talkspurt.speech.calibration.network_probabilities", lambda *_, **__: np.full(99, 0.8))
    found = talkspurt.detect(speech, sample_rate=RATE, noise=speech).probabilities
    np.testing.assert_array_equal(found > 0.5, plain > 0.8)
