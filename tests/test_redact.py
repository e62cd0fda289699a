"""`redact`: what it removes, and what it spares."""

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Segment, TalkspurtError
from talkspurt.speech.mixtures import span_mask
from tests import material
from tests.edits import labels, read
from tests.material import RATE


def test_redact_removes_speech_in_noise_and_lists_it(command, tmp_path):
    samples, truth = material.voice("cori")
    soundfile.write(tmp_path / "field.wav", material.with_noise(np.pad(samples, (0, 10 * RATE)), 0) / 4, RATE)
    run = command("redact", "field.wav", "-o", "safe.wav", "--removed", "gone.csv")
    assert "no promise of anonymity" in run.stderr
    before, after = read(tmp_path / "field.wav"), read(tmp_path / "safe.wav")
    assert not after[span_mask((truth.anyone() * RATE).astype(int), len(after))].any()
    np.testing.assert_array_equal(after[-8 * RATE :], before[-8 * RATE :])
    assert talkspurt.score(truth, talkspurt.read(tmp_path / "gone.csv")).miss_rate == 0


def test_redact_silences_every_stream_and_channel(speech, tmp_path):
    source = material.encode(tmp_path / "a.mkv", 0.01 + 0 * speech, np.stack([speech, speech]), codec="flac")
    removed = talkspurt.redact(talkspurt.detect(source, stream=2, channel=1), tmp_path / "b.wav")
    after = read(tmp_path / "b.wav")
    assert after.shape == (len(speech), 3)
    assert not after[span_mask((removed.anyone() * RATE).astype(int) + np.array([1, 0]), len(after))].any()


def test_redact_removes_no_less_for_being_given_a_result(here, speech):
    material.save("a.wav", np.pad(speech, (0, 5 * RATE)))
    found = talkspurt.detect("a.wav", threshold=1, min_speech=1.5)
    found.segments.append(Segment(15, 16, "speech"))
    found.write("a.json")
    alone = talkspurt.redact("a.wav", "b.wav", threshold=0.05).anyone()
    np.testing.assert_allclose(talkspurt.redact("a.json", "b.wav", threshold=0.05).anyone(), [*alone, (14.7, 16.3)])
    np.testing.assert_allclose(
        talkspurt.redact("a.wav", "b.wav", labels="a.json").anyone(), found.anyone(0.3), atol=1e-3
    )


def test_redact_can_spare_bat_calls_and_metadata(here, speech):
    rate, voice = 192_000, soxr.resample(speech[: 6 * RATE], RATE, 192_000)
    calls = 0.05 * np.sin(2 * np.pi * 40_000 * np.arange(len(voice)) / rate) * np.hanning(len(voice))
    with soundfile.SoundFile("a.wav", "w", rate, 1, "FLOAT") as file:
        file.comment = "Pipistrellus"
        file.write(np.pad(voice + calls, (0, rate)))
    marks = labels((1, 5))
    talkspurt.redact("a.wav", "b.wav", labels=marks, keep_above=12000, keep_metadata=True, pad=0)
    after = read("b.wav")[:, 0]
    np.testing.assert_allclose(after[rate : 5 * rate], calls[rate : 5 * rate], atol=3e-6)
    np.testing.assert_array_equal(after[int(5.1 * rate) :], read("a.wav")[int(5.1 * rate) :, 0])
    talkspurt.redact("a.wav", "c.wav", labels=marks)
    assert [soundfile.SoundFile(name).comment for name in ("b.wav", "c.wav")] == ["Pipistrellus", ""]
    with pytest.raises(TalkspurtError, match="words survive"):
        talkspurt.redact("a.wav", "b.wav", keep_above=12)
