"""`gate` on a podcast, and the reader and the gains below it."""

import os
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Alignment, TalkspurtError
from talkspurt.editing.gains import GainCurve
from talkspurt.recording.reader import AlignedReader
from talkspurt.speech.mixtures import span_mask
from tests import material
from tests.edits import labels, read
from tests.material import RATE


@pytest.fixture(scope="module")
def podcast(tmp_path_factory):
    """Two lapel microphones; the second recorder starts half a second late, at another rate, in stereo."""
    folder, (tracks, truth) = tmp_path_factory.mktemp("podcast"), material.room("lapels", 2, 2)
    soundfile.write(folder / "ana.wav", tracks[0], RATE, "PCM_24")
    late = soxr.resample(tracks[1, RATE // 2 : -RATE], RATE, 44100)
    soundfile.write(folder / "ben b.flac", np.stack([late, late], axis=1), 44100)
    return [folder / "ana.wav", folder / "ben b.flac"], tracks, truth


def test_gate_removes_bleed_and_keeps_speech(podcast, tmp_path):
    files, tracks, truth = podcast
    written = talkspurt.gate(files, tmp_path, mix=True)
    assert [file.name for file in written] == ["ana.wav", "ben b.flac", "mix.wav"]
    about = list(map(soundfile.info, written))
    assert [(each.samplerate, each.channels, each.subtype) for each in about[:2]] == [
        (RATE, 1, "PCM_24"),
        (44100, 2, "PCM_16"),
    ]
    assert [each.duration for each in about] == [45] * 3
    gated = [soxr.resample(read(file)[:, 0], each.samplerate, RATE) for file, each in zip(written, about, strict=True)]
    for before, after, spans in zip(tracks, gated, truth.spans().values(), strict=False):
        own, near = (
            span_mask(((spans + np.array([-more, more])) * RATE).astype(int), len(before)) for more in (0, 0.1)
        )
        assert np.sum(after[own] ** 2) > 0.995 * np.sum(before[own] ** 2)
        assert np.sum(after[~near] ** 2) < 0.01 * np.sum(before[~near] ** 2)
    assert np.std(gated[2] - gated[0] - gated[1]) < 0.02 * np.std(gated[2])


def test_gate_takes_a_result_or_corrected_labels(podcast, command, tmp_path):
    files, _, _ = podcast
    result = talkspurt.detect_speakers(files)
    result.write(tmp_path / "turns.json")
    result.write(tmp_path / "turns.rttm")
    talkspurt.gate(result, tmp_path / "a")
    assert command("gate", "turns.json", "-o", "b").returncode == 0
    assert command("gate", *files, "--labels", "turns.rttm", "-o", "c").returncode == 0
    for other in "bc":
        np.testing.assert_array_equal(read(tmp_path / other / "ben b.flac"), read(tmp_path / "a" / "ben b.flac"))
    with pytest.raises(TalkspurtError, match="speakers eve are not among the tracks ana, ben b"):
        talkspurt.gate(files, tmp_path / "d", labels=labels((1, 2, "eve")))
    clips = talkspurt.split(result, tmp_path / "e")
    assert {(clip.speaker, soundfile.info(clip.file).samplerate) for clip in clips} == {("ana", RATE), ("ben b", 44100)}


def test_a_result_is_moved_to_the_clock_of_the_file_that_is_edited(podcast, tmp_path):
    files, _, _ = podcast
    result = talkspurt.detect_speakers(files)
    removed = talkspurt.redact(files[1], tmp_path / "b.wav", labels=result, pad=0)
    np.testing.assert_allclose(removed.anyone()[1:-1], result.anyone()[1:-1] - 0.5, atol=0.02)


@pytest.mark.parametrize("depth", [12, np.inf])
def test_gate_has_its_depth_and_no_clicks(tmp_path, depth):
    soundfile.write(tmp_path / "desk.wav", np.full((4 * RATE, 2), 0.5), RATE, "FLOAT")
    marks = labels((1, 2, "Ana"), (2.1, 3, "Ben"))
    files = talkspurt.gate(tmp_path / "desk.wav", tmp_path, labels=marks, names=["Ana", "Ben"], depth=depth)
    assert [file.name for file in files] == ["desk-ch1.wav", "desk-ch2.wav"]
    gain = 2 * read(files[0])[:, 0]
    assert gain[[0, int(0.81 * RATE), int(2.09 * RATE), int(2.13 * RATE)]] == pytest.approx(
        [floor := 10 ** (-depth / 20), 1, 1, floor], abs=1e-6
    )
    assert np.abs(np.diff(gain)).max() < 0.006


@pytest.mark.parametrize("seed", range(12))
def test_a_reader_follows_the_alignment(seed):
    rng = np.random.default_rng(seed)
    drops = ((3.0, rng.uniform(-1, 1)), (6.0, rng.uniform(-1, 1)))
    place = Alignment(rng.uniform(-1, 1), rng.choice([0, -300, 300]), 1, drops)
    wave = np.sin(2 * np.pi * 3 * np.arange(40_000) / 4000)[None]
    reader = AlignedReader(np.array_split(wave, 9, axis=1), 1, 4000, place)
    edges = np.r_[0, np.sort(rng.integers(52_000, size=12)), 52_000]
    got, times = (
        np.hstack([reader.read(*pair) for pair in pairwise(edges)])[0],
        np.arange(52_000) / 4000,
    )
    own = place.track_time(times)
    present = (own >= 0) & (own < 10) & ~np.any([(times >= at) & (times < at + lost) for at, lost in drops], axis=0)
    assert np.mean(np.abs(got - np.sin(2 * np.pi * 3 * own) * present) > 0.01) < 0.002
    assert reader.length / 4000 == pytest.approx(place.end(10), abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_gain_curves_in_blocks_are_the_plain_one(seed):
    edges = np.sort(np.random.default_rng(seed).choice(1000, 20, replace=False)).reshape(-1, 2)
    away = np.abs(np.arange(1000)[:, None] - np.flatnonzero(span_mask(edges, 1000))).min(axis=1)
    curve = GainCurve(edges / 1000, 0.03, 1000)
    got = np.concatenate([curve(start, 25) for start in range(0, 1000, 25)])
    np.testing.assert_allclose(got, np.cos(np.pi / 2 * np.minimum(away / 31, 1)) ** 2, atol=1e-6)


def test_inputs_are_never_overwritten(podcast, tmp_path):
    files, _, _ = podcast
    (tmp_path / "link.wav").symlink_to(files[0])
    os.link(files[0], tmp_path / "hard.wav")
    before = files[0].read_bytes()
    for name in ("link.wav", "hard.wav"):
        for edit in (talkspurt.redact, talkspurt.split):
            with pytest.raises(TalkspurtError, match="is an input"):
                edit(files[0], tmp_path / name)
    with pytest.raises(TalkspurtError, match="is an input"):
        talkspurt.gate(files, files[0].parent)
    assert files[0].read_bytes() == before
