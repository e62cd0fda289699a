"""Edits of several tracks: nothing lost, tracks that are nobody's, shorter pauses, and loudness."""

import csv
import logging
from pathlib import Path

import numpy as np
import pyloudnorm
import pytest
import soxr

import talkspurt
from talkspurt import Activity, Alignment, TalkspurtError, Track
from talkspurt.audio.encode import Form
from talkspurt.editing import loudness
from talkspurt.editing.mixing import Mixer
from talkspurt.editing.render import _Cutter
from talkspurt.results.sources import Fingerprint
from tests import material
from tests.material import RATE, samples_of, save
from training import sounds


@pytest.fixture
def show(here):
    """Ana's and Ben's tracks and files, and the true labels."""
    tracks, truth = material.room("lapels", 2, 2)
    labels = Activity((start, end, {"ch1": "ana", "ch2": "ben"}[who]) for start, end, who in truth.segments)
    return tracks, [save("ana.wav", tracks[0]), save("ben.wav", tracks[1])], labels


def tune(seconds, seed=0):
    time, rng = np.arange(int(seconds * RATE)) / RATE, np.random.default_rng(seed)
    hertz = 330 * 2 ** (rng.integers(12, size=int(seconds * 3) + 1)[(time * 3).astype(int)] / 12)
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return (np.sin(phase) + 0.4 * np.sin(2 * phase)) * np.exp(-(time * 3 % 1))


def energy(samples, spans):
    return sum(np.sum(samples[int(start * RATE) : int(end * RATE)] ** 2) for start, end in spans)


@pytest.mark.parametrize("labelled", [False, True])
def test_what_came_before_the_first_track_is_kept(show, caplog, labelled):
    tracks, files, truth = show
    save("ana.wav", tracks[0, 15 * RATE :])
    found = talkspurt.detect_speakers(files)
    assert found.duration == pytest.approx(30, abs=0.02)
    with caplog.at_level(logging.INFO, "talkspurt"):
        ana, ben = map(samples_of, talkspurt.gate(found if labelled else files, "gated"))
    assert "ben: starts at -1" in caplog.text
    assert len(ana) == len(ben) == pytest.approx(45 * RATE, abs=300)
    assert not ana[: 14 * RATE].any()
    early = truth.spans()["ben"].clip(max=15)
    assert energy(ben, early) > 0.995 * energy(tracks[1], early) > 0


def test_what_came_while_the_first_track_was_paused_is_kept(show):
    tracks, files, _ = show
    save("ana.wav", np.delete(tracks[0], slice(10 * RATE, 30 * RATE)))
    found = material.with_sources(
        Activity([(1, 2, "ana"), (12, 13, "ben")], duration=25),
        Track("ana", "ana.wav", fingerprint=Fingerprint(25, ())),
        Track("ben", "ben.wav", alignment=Alignment(drops=((10, -20),)), fingerprint=Fingerprint(45, ())),
    )
    ana, ben = map(samples_of, talkspurt.gate(files, "gated", labels=found, depth=np.inf))
    for start, end in ((10, 30), (32, 33)):
        np.testing.assert_array_equal(ben[start * RATE : end * RATE], samples_of(files[1])[start * RATE : end * RATE])
    assert (len(ana), ana[10 * RATE : 30 * RATE].any(), ben[31 * RATE]) == (45 * RATE, False, 0)


@pytest.mark.parametrize("kind", ["music", "room", "mixdown"])
def test_a_track_that_is_nobodys_passes_through(show, caplog, kind):
    tracks, files, labels = show
    rng = np.random.default_rng(0)
    hall = rng.standard_normal(RATE // 2, np.float32) * np.exp(-np.arange(RATE // 2) / 1800, dtype=np.float32)
    extra = {
        "music": tune(45),
        "room": material.with_noise(sounds.filtered(tracks.sum(axis=0), 3, rng, hall), 10),
        "mixdown": tracks.sum(axis=0) + 0.02 * tune(45),
    }[kind]
    extra = samples_of(save("extra.wav", 0.3 * extra / np.abs(extra).max()))
    written = talkspurt.gate([*files, "extra.wav"], "gated", labels=labels, mix=True, align=False)
    ana, ben, passed, mix = map(samples_of, written)
    np.testing.assert_array_equal(passed, extra)
    np.testing.assert_allclose(mix, ana + ben + extra * (kind == "music"), atol=1e-4)
    assert ("not in the mix" in caplog.text) == (kind != "music")


def with_pauses(show, *lengths):
    """The first sentences, with so many seconds of room tone after each."""
    tracks, _, labels = show
    rng, parts, segments, at = np.random.default_rng(0), [], [], 0.0
    for (start, end, who), pause in zip(labels.segments[:2] * 2, lengths, strict=False):
        parts += [tracks[:, int(start * RATE) : int(end * RATE)], np.zeros((2, pause * RATE))]
        segments.append((at, at + parts[-2].shape[1] / RATE, who))
        at = segments[-1][1] + pause
    spaced = np.hstack(parts)
    return spaced + 3e-4 * rng.standard_normal(spaced.shape), Activity(segments)


def time_map(folder):
    return np.array(list(csv.reader(Path(folder, "times.csv").open()))[1:], float)


def test_long_pauses_are_shortened_on_all_tracks_in_step(show):
    tracks, labels = with_pauses(show, 5, 1, 3, 4)
    tracks += 0.02 * np.sin(2 * np.pi * 50 * np.arange(tracks.shape[1]) / RATE)  # hum, in which a bare cut would click
    files = [save("ana.wav", tracks[0], subtype="FLOAT"), save("ben.wav", soxr.resample(tracks[1], RATE, 44100), 44100)]
    written = talkspurt.gate(files, "short", labels=labels, max_pause=1.5, depth=0, mix=True, align=False)
    ana, ben, mix = map(samples_of, written[:3])
    assert len(ana) / RATE == pytest.approx(tracks.shape[1] / RATE - 3.5 - 1.5 - 2.5, abs=0.2)
    assert len(ben) == len(mix) == pytest.approx(len(ana) / RATE * 44100, abs=2)
    rows = time_map("short")
    assert (len(rows), rows[-1, 1]) == (3, pytest.approx(len(ana) / RATE, abs=1e-3))
    for start, end, source_start, _ in rows:
        first, count, skipped = round(start * RATE), int((end - start) * RATE) - 1, RATE // 50
        source = samples_of(files[0])[round(source_start * RATE) :]
        np.testing.assert_array_equal(ana[first + skipped : first + count], source[skipped:count])
        assert not start or np.abs(np.diff(ana[first - 100 : first + skipped])).max() < 2.5e-3


@pytest.mark.parametrize("kind", ["laugh", "music in the room", "music track"])
def test_no_cut_falls_in_laughter_or_music(show, kind):
    tracks, labels = with_pauses(show, 12, 1)
    start, level = labels.segments[0].end + 4, tracks[0, :RATE].std()
    place = slice(int(start * RATE), int(start * RATE) + 4 * RATE)
    bursts = sounds.hum(tracks[1, : 5 * RATE], np.random.default_rng(0))[: RATE // 8]
    sound = np.tile(np.pad(bursts, (0, RATE // 8)), 16) * 0.3 if kind == "laugh" else tune(4) * 0.1
    tracks = np.vstack([tracks, np.zeros(tracks.shape[1])])
    tracks[2 if kind == "music track" else 1, place] += sound * level
    talkspurt.gate(save("all.wav", tracks), "short", labels=labels, names=["ana", "ben", "music"], max_pause=1)
    _, kept, _ = time_map("short")[:, 2:]
    assert kept == pytest.approx([start - 0.5, start + 4.5], abs=0.25)


@pytest.mark.parametrize("seed", range(5))
def test_cuts_in_blocks_are_the_plain_ones(seed):
    rng = np.random.default_rng(seed)
    samples, edges = rng.random((2, 1000)), np.cumsum(rng.integers(20, 90, 10)).reshape(-1, 2)
    rising, plain = (
        np.sin(np.pi / 2 * np.arange(1, 16) / 16) ** 2,
        [samples[:, slice(*piece)].copy() for piece in edges],
    )
    for part, stop in zip(plain[1:], edges[:, 1], strict=False):
        part[:, :15] = part[:, :15] * rising + samples[:, stop : stop + 15] * (1 - rising)
    cutter, size = _Cutter(list(map(tuple, edges)), 15), (7, 100)[seed % 2]
    got = [cutter(samples[:, start : start + size], start) for start in range(0, 1000, size)]
    np.testing.assert_allclose(np.hstack(got), np.hstack(plain), atol=1e-6)


def test_a_mix_of_two_rates_is_whole():
    wave, mixer = (
        np.sin(np.arange(8000, dtype=np.float32) / 30)[None],
        Mixer([Form(8000, 1, "f32"), Form(RATE, 1, "f32")]),
    )
    mixed = np.hstack([mixer.add([wave, np.zeros((1, RATE))]), mixer.rest()])
    np.testing.assert_allclose(mixed[0], soxr.resample(wave[0], 8000, RATE), atol=1e-4)


@pytest.mark.parametrize("rate", [16000, 44100, 48000])
def test_loudness_is_that_of_pyloudnorm(speech, rate):
    samples = soxr.resample(np.stack([speech, 0.3 * speech[::-1]], axis=1), RATE, rate)
    meter = loudness.Meter(Form(rate, 2, "f32"))
    for block in np.array_split(samples.T, 7, axis=1):
        meter.add(block)
    assert loudness.integrated(meter.powers()) == pytest.approx(
        pyloudnorm.Meter(rate).integrated_loudness(samples), abs=0.15
    )


@pytest.mark.parametrize("target", [-23, -16, -14])
def test_the_mix_levels_the_talkers_without_clipping(show, target):
    tracks, files, labels = show
    save("ben.wav", tracks[1] / 8)
    mix = samples_of(talkspurt.gate(files, "gated", labels=labels, loudness=target, align=False)[-1])
    measure = pyloudnorm.Meter(RATE).integrated_loudness
    assert measure(mix) == pytest.approx(target, abs=0.3)
    assert np.abs(mix).max() < 0.85
    own = [np.concatenate([mix[int(a * RATE) : int(b * RATE)] for a, b in spans]) for spans in labels.spans().values()]
    assert measure(own[0]) == pytest.approx(measure(own[1]), abs=1)


@pytest.mark.parametrize("size", [100, 1111, 16000])
def test_the_limiter_touches_only_the_peaks(size):
    samples = 0.5 * np.sin(np.arange(RATE) / 9)[None]
    samples[:, 8000:8200] *= 4
    limit = loudness.Limiter(Form(RATE, 1, "f32"), 0.8)
    got = np.hstack([limit(samples[:, at : at + size], last=at + size >= RATE) for at in range(0, RATE, size)])
    assert np.abs(got).max() == pytest.approx(0.8, abs=1e-3)
    np.testing.assert_allclose(np.delete(got, slice(7600, 8600)), np.delete(samples, slice(7600, 8600)))
    assert np.abs(np.diff(got[0, 1:] / samples[0, 1:])).max() < 0.005


@pytest.mark.parametrize("options", [{"max_pause": 0}, {"max_pause": "1"}, {"loudness": 16}])
def test_bad_options(show, options):
    with pytest.raises(TalkspurtError, match=next(iter(options))):
        talkspurt.gate(show[1], "gated", **options)
