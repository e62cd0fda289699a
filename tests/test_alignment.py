"""Separate recorders."""

import io
from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np
import pytest
import soundfile
import soxr

import talkspurt
from talkspurt import Alignment
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment import align
from talkspurt.recording.alignment.matches import Match, Matcher
from talkspurt.recording.frames import PHASORS, analyse
from talkspurt.recording.spool import Aligned, Spool
from talkspurt.results.alignment import full_clock
from tests import calls, material
from tests.material import RATE
from training import sounds
from training.rooms.views import HeldFrames


def recorded(track, offset, ppm=0):
    """The track from a recorder that started at `offset` seconds, with a clock that runs `ppm` fast."""
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(max(round(-offset * RATE), 0), np.float32)
    return soxr.resample(np.r_[hiss, track[max(round(offset * RATE), 0) :]], RATE, RATE * (1 + ppm * 1e-6))


def alignments(tracks, **options):
    return [track.alignment for track in talkspurt.detect_speakers(tracks, sample_rate=RATE, **options).tracks]


def analysed(track):
    return np.concatenate(list(analyse([np.float32(track)[None]], 1)), axis=1)[0]


def joined(*records):
    return HeldFrames(np.concatenate(records)[None])


def placed(*tracks):
    return align([joined(analysed(track)) for track in tracks])


def hiss(seconds):
    return np.resize(analysed(1e-4 * np.random.default_rng(0).standard_normal(10 * RATE)), frame(seconds))


def frame(seconds):
    return round(seconds / FRAME_STEP)


@pytest.fixture(scope="module")
def scene():
    return material.room("lapels", 3, 3, 100)


@pytest.fixture(scope="module")
def records(scene):
    return [analysed(track) for track in scene[0]]


@pytest.fixture(scope="module")
def long_records():
    """Seven minutes of two lapels. Every sentence in them comes several times."""
    return [analysed(track) for track in material.room("lapels", 2, 2, 420)[0]]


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


def test_a_slight_drift(scene, records):
    found = align([joined(records[0]), joined(analysed(recorded(scene[0][1], 5, 8)))])[1]
    assert found.drift_ppm == pytest.approx(8, abs=3)


def test_starts_half_an_hour_apart(records):
    early, late = joined(hiss(1800), records[1]), joined(records[0])
    assert align([early, late])[1].offset == pytest.approx(1800, abs=0.015)
    assert align([late, early])[1].offset == pytest.approx(-1800, abs=0.015)


def test_an_early_start_in_silence_loses_no_speech(scene, caplog):
    alignments([scene[0][0, : 30 * RATE], recorded(scene[0][1, : 30 * RATE], -20)])
    assert not caplog.text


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


def test_a_drop_near_the_end_of_tracks_in_step(long_records):
    first, second = long_records
    ((time, seconds),) = align([joined(first), joined(second[: frame(392)], second[frame(392.304) :])])[1].drops
    assert (time, seconds) == (pytest.approx(392, abs=1.5), pytest.approx(0.304, abs=0.015))


@pytest.mark.parametrize(
    ("pauses", "drops"),
    [
        ([[], [(150, 170)]], [(150, 20)]),
        ([[(150, 170)], []], [(150, -20)]),
        ([[], [(60, 100), (180, 200), (280, 370)]], [(60, 40), (180, 20), (280, 90)]),
        ([[(100, 140)], [(260, 300)]], [(100, -40), (220, 40)]),  # the same lag before and after both
        ([[], [(40, 380)]], [(40, 340)]),  # most of the first track's speech is not on the other
    ],
)
def test_pauses(long_records, pauses, drops):
    tracks = [
        joined(np.delete(own, [index for start, end in spans for index in range(frame(start), frame(end))]))
        for own, spans in zip(long_records, pauses, strict=True)
    ]
    found = align(tracks)[1]
    assert (found.offset, found.drift_ppm, len(found.drops)) == (0, 0, len(drops))
    assert (np.abs(np.subtract(found.drops, drops)) < [1.5, 0.02]).all()
    assert found.confidence > 0.9


@pytest.mark.parametrize("first", [False, True])
def test_a_pause_of_half_an_hour(records, first):
    tracks = [joined(records[0][: frame(50)], hiss(1800), records[0][frame(50) :]), joined(records[1])]
    ((time, seconds),) = align(tracks[::-1] if first else tracks)[1].drops
    assert (time, seconds) == (pytest.approx(50, abs=1.5), pytest.approx(-1800 if first else 1800, abs=0.02))


def test_the_full_clock_has_room_for_a_pause_of_the_first_track(scene):
    tracks = scene[0]
    paused = np.delete(tracks[0], slice(35 * RATE, 60 * RATE))
    places = placed(paused, recorded(tracks[1], -3, 200), recorded(tracks[2], 2, -100))
    clock = full_clock(places)
    first, early, late = (place.rebased(clock, 100) for place in places)
    times = np.array([10.0, 30, 50, 70, 95])  # on the second track, which recorded everything
    np.testing.assert_allclose(first.gaps(), [[0, 3], [38, 63]], atol=1.5)
    np.testing.assert_allclose(first.track_time(times[[0, 1, 3, 4]]), [7, 27, 42, 67], atol=0.02)
    np.testing.assert_allclose(early.track_time(times), times * 1.0002, atol=0.02)
    np.testing.assert_allclose(late.track_time(times), (times - 5) * 0.9999, atol=0.02)


@pytest.mark.parametrize(
    "echoes",  # of a track, on a track, so many seconds late and decibels down
    [
        [(0, 1, 0.3, 40)],
        [(1, 0, 0.08, 10)],
        [(0, 1, 1.5, 25)],
        [(0, 1, 0.25, 30), (1, 0, 0.4, 20)],
        [(0, 1, 0.06, 20), (1, 0, 0.06, 20)],
        [(2, 0, 0.2, 25), (2, 1, 0.5, 30)],
    ],
)
def test_echo_moves_nothing(echoes):
    tracks, _ = calls.call(echoes)
    assert all(place.in_step for place in placed(*(track[: -100 * k or None] for k, track in enumerate(tracks))))


def test_the_echo_of_music_moves_nothing():
    dry, _ = material.talk(2, 40, seed=1)
    tune = calls.music(40)
    assert placed(dry[0] + 0.3 * tune, dry[1] + 0.1 * calls.echo_of(tune, 0.4))[1].in_step


@pytest.mark.parametrize("offset", [-0.4, 0.4])
@pytest.mark.parametrize("talkers", [1, 2])
def test_a_lapel_and_a_room_microphone_are_no_echo(talkers, offset):
    tracks, _ = material.room("lapels", talkers, 3, 45)
    assert placed(tracks[0], recorded(tracks[2], offset))[1].offset == pytest.approx(offset, abs=0.025)


def test_a_remark_that_only_the_camera_hears_is_no_echo():
    (dry,), _ = material.talk(1, 45, seed=1)
    camera = calls.echo_of(dry, 0.4)
    camera[: 2 * RATE] += sounds.normalised(material.voice("cori")[0][3 * RATE : 5 * RATE])
    assert placed(dry, camera)[1].offset == pytest.approx(-0.4, abs=0.02)


@pytest.mark.parametrize(("bleed_db", "hiss_db"), [(50, 65), (30, 27)])
@pytest.mark.parametrize("offset", [-0.6, 12.45])
def test_little_bleed(bleed_db, hiss_db, offset):
    """Bleed far below the loudest sounds, or about as faint as the noise."""
    dry, _ = material.talk(2, 60, seed=3)
    bleed = [sounds.gain(-bleed_db) * calls.echo_of(other, 0.003) for other in dry[::-1]]
    hisses = sounds.gain(-hiss_db) * np.random.default_rng(0).standard_normal(dry.shape)
    first, second = dry + bleed + hisses
    found = placed(first, recorded(np.float32(second), offset, 145))[1]
    assert (found.offset, found.drift_ppm) == (pytest.approx(offset, abs=0.015), pytest.approx(145, abs=12))


def test_noise_that_repeats_does_not_outweigh_the_speech(scene):
    """A machine's cycle reaches the two microphones out of step, long after the talk has ended."""
    rng = np.random.default_rng(0)
    cycle = sounds.coloured_noise(23 * RATE, rng) * np.repeat(rng.random(230) ** 4, RATE // 10)
    tracks = np.pad(scene[0][:2, : 30 * RATE], ((0, 0), (0, 110 * RATE)))
    noise = np.resize(cycle, tracks.shape[1]) * tracks.std() / 5
    found = placed(tracks[0] + noise, recorded(np.float32(tracks[1] + np.roll(noise, 9 * RATE)), 2.5))[1]
    assert (found.offset, found.drops) == (pytest.approx(2.5, abs=0.02), ())


def test_a_real_dialogue_with_little_bleed(shared):
    first, second = soundfile.read(shared / "two-mics" / "utep_21d.flac", dtype="float32")[0].T
    for offset, ppm in ((12.45, 145), (16.27, 248), (0.5, -60), (-0.5, 0)):
        found = placed(first, recorded(second, offset, ppm))[1]
        assert (found.offset, found.drift_ppm) == (pytest.approx(offset, abs=0.02), pytest.approx(ppm, abs=5))


def test_tracks_in_step_stay_in_step(scene):
    tracks = material.room("walls", 3, 4, 45)[0]
    for each in (list(tracks), list(np.tile(tracks, 3)), [scene[0][0], scene[0][1][:-RATE]]):
        assert {(found.offset, found.drift_ppm, found.drops) for found in alignments(each)} == {(0, 0, ())}


def test_a_shared_phrase_shifts_nothing():
    lj, john, cori = (material.voice(name)[0] for name in material.VOICES)
    phrase = cori[: 6 * RATE]
    assert alignments([np.r_[phrase, lj], np.r_[john, phrase]])[1] == Alignment(confidence=0)
    early = np.r_[john[: 4 * RATE], phrase, john[4 * RATE :]]  # lined up, these would overlap nearly throughout
    assert placed(np.r_[phrase, lj], early)[1] == Alignment(confidence=0)


def test_weak_matches_that_agree_make_an_anchor(records, monkeypatch):
    matcher = Matcher(joined(records[0]), joined(records[1]))
    monkeypatch.setattr(matcher, "matches", lambda number, *_: [Match(number, 700, 5), Match(number, 90 * number, 6)])
    assert [anchor.lag for anchor in matcher.anchors(range(4), 0, 1000)] == [700]


def test_repeated_speech_does_not_mislead(scene):
    tracks = np.hstack([scene[0][:, : 60 * RATE], scene[0][:, 25 * RATE : 65 * RATE]])  # 35 s come twice
    found = alignments([tracks[0], recorded(tracks[1], -36)])[1]
    assert (found.offset, found.drops) == (pytest.approx(-36, abs=0.015), ())


def test_tracks_align_through_a_third(scene):
    tracks = scene[0]
    found = alignments([tracks[0][: 40 * RATE], recorded(tracks[1], 60), recorded(tracks[2], 10)])
    assert [each.offset for each in found] == pytest.approx([0, 60, 10], abs=0.02)


def test_a_track_that_ended_before_the_first_began(records):
    found = align([joined(records[0][frame(60) :]), joined(records[1]), joined(records[2][frame(8) : frame(48)])])
    assert [each.offset for each in found] == pytest.approx([0, -60, -52], abs=0.02)


def test_a_recorder_whose_first_input_is_unused(scene):
    first, second, third = scene[0][:, : 40 * RATE]
    recorder = np.stack([0 * second, second, third])[:, 3 * RATE :]
    assert alignments([first, recorder])[1].offset == pytest.approx(3, abs=0.015)


def test_alignment_can_be_turned_off(scene):
    assert alignments([scene[0][0], recorded(scene[0][1], 3)], align=False)[1] == Alignment(confidence=0)


def test_threads_can_share_a_spool(records):
    class SlowFile(io.BytesIO):
        def read(self, size):
            sleep(0.002)  # so that another thread has time to seek
            return super().read(size)

    spool = Spool([records[0][None]], 1, SlowFile())
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda start: spool.read(start, start + 10)[0], range(0, 200, 10)))
    np.testing.assert_array_equal(np.concatenate(parts), records[0][:200])


@pytest.mark.parametrize("samples", [37, 256, 1000])
def test_moved_frames_match_those_of_moved_audio(speech, samples):
    plain = joined(analysed(speech)).read(20, 700)
    moved = Aligned([(joined(analysed(speech[samples:])), Alignment(offset=samples / RATE))], 750).read(20, 700)
    assert PHASORS[moved["phases"] - plain["phases"]].mean().real > 0.85
    assert np.abs(moved["levels"] - plain["levels"]).mean() < 0.25 * 256
