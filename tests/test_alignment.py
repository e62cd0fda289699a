"""Separate recorders."""

import numpy as np
import pytest
import soxr

import talkspurt
from talkspurt import Alignment
from talkspurt.recording.frames import PHASORS, analyse
from talkspurt.recording.spool import Aligned
from tests import material
from tests.material import RATE
from training.rooms.views import HeldFrames


def recorded(track, offset, ppm=0):
    """The track from a recorder that started at `offset` seconds, with a clock that runs `ppm` fast."""
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(max(round(-offset * RATE), 0), np.float32)
    return soxr.resample(np.r_[hiss, track[max(round(offset * RATE), 0) :]], RATE, RATE * (1 + ppm * 1e-6))


def alignments(tracks, **options):
    return [track.alignment for track in talkspurt.detect_speakers(tracks, sample_rate=RATE, **options).tracks]


@pytest.fixture(scope="module")
def scene():
    return material.room("lapels", 3, 3, 100)


@pytest.mark.parametrize("method", ["network", "smm-nica"])
def test_offset_and_drift(scene, method):
    tracks, labels = scene
    moved = [tracks[0], recorded(tracks[1], 0.417, 300), recorded(tracks[2], -25.3, -120)]
    found, aligned = (talkspurt.detect_speakers(each, sample_rate=RATE, method=method) for each in (moved, tracks))
    for track, offset, ppm in zip(found.tracks, (0, 0.417, -25.3), (0, 300, -120), strict=True):
        assert track.alignment.offset == pytest.approx(offset, abs=0.015)
        assert track.alignment.drift_ppm == pytest.approx(ppm, abs=12)
        assert (track.alignment.confidence > 0.8, track.alignment.drops) == (True, ())
    assert talkspurt.score(labels, found).der < talkspurt.score(labels, aligned).der + 0.03


def test_starts_half_an_hour_apart(scene, caplog):
    early, late = recorded(scene[0][1], -1800), scene[0][0]
    assert alignments([early, late])[1].offset == pytest.approx(1800, abs=0.015)
    assert alignments([late, early])[1].offset == pytest.approx(-1800, abs=0.015)
    assert not caplog.text  # nobody spoke in that half hour


def test_speech_before_the_first_track_is_not_lost_in_silence(scene, caplog):
    alignments([recorded(scene[0][0], 20), scene[0][1]])
    assert "s of speech lie where ch1 was not recording" in caplog.text


@pytest.mark.parametrize("lost", [0.08, 1.5])
@pytest.mark.parametrize("first", [False, True])
def test_dropped_samples(scene, lost, first):
    dropped = np.delete(scene[0][1], slice(50 * RATE, round((50 + lost) * RATE)))
    found = alignments([dropped, scene[0][0]] if first else [scene[0][0], dropped])[1]
    ((time, seconds),) = found.drops
    assert (found.offset, seconds) == pytest.approx((0, -lost if first else lost), abs=0.015)
    assert time == pytest.approx(50, abs=1.5)


def test_a_drop_near_the_end_of_tracks_in_step():
    tracks = material.room("lapels", 2, 2, 420)[0]
    ((time, seconds),) = alignments([tracks[0], np.delete(tracks[1], slice(392 * RATE, int(392.3 * RATE)))])[1].drops
    assert (time, seconds) == (pytest.approx(392, abs=1.5), pytest.approx(0.3, abs=0.015))


def test_tracks_in_step_stay_in_step(scene):
    tracks = material.room("walls", 3, 4, 45)[0]
    for each in (list(tracks), list(np.tile(tracks, 3)), [scene[0][0], scene[0][1][:-RATE]]):
        assert {(found.offset, found.drift_ppm, found.drops) for found in alignments(each)} == {(0, 0, ())}


def test_a_shared_phrase_shifts_nothing():
    lj, john, cori = (material.voice(name)[0] for name in material.VOICES)
    phrase = cori[: 6 * RATE]
    assert alignments([np.r_[phrase, lj], np.r_[john, phrase]])[1] == Alignment(confidence=0)


def test_repeated_speech_does_not_mislead(scene):
    tracks = np.hstack([scene[0][:, : 60 * RATE], scene[0][:, 25 * RATE : 65 * RATE]])  # 35 s come twice
    found = alignments([tracks[0], recorded(tracks[1], -36)])[1]
    assert (found.offset, found.drops) == (pytest.approx(-36, abs=0.015), ())


def test_tracks_align_through_a_third(scene):
    tracks = scene[0]
    found = alignments([tracks[0][: 40 * RATE], recorded(tracks[1], 60), recorded(tracks[2], 10)])
    assert [each.offset for each in found] == pytest.approx([0, 60, 10], abs=0.02)


def test_alignment_can_be_turned_off(scene):
    assert alignments([scene[0][0], recorded(scene[0][1], 3)], align=False)[1] == Alignment(confidence=0)


@pytest.mark.parametrize("samples", [37, 256, 1000])
def test_moved_frames_match_those_of_moved_audio(speech, samples):
    def frames(audio):
        return HeldFrames(np.concatenate(list(analyse([audio[None]], 1)), axis=1))

    plain = frames(speech).read(20, 700)
    moved = Aligned([(frames(speech[samples:]), Alignment(offset=samples / RATE))], 750).read(20, 700)
    assert PHASORS[moved["phases"] - plain["phases"]].mean().real > 0.85
    assert np.abs(moved["levels"] - plain["levels"]).mean() < 0.25 * 256
