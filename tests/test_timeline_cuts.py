"""Clips and shots, worked out from plans without any audio."""

from fractions import Fraction
from itertools import groupby, product

import numpy as np
import pytest

from benchmarks.timeline import measure
from talkspurt import Alignment, TalkspurtError
from talkspurt.editing.plan import Plan, complement
from talkspurt.editing.timeline import rates
from talkspurt.editing.timeline.assembly import picture_lanes, sound_lane
from talkspurt.editing.timeline.cutting import Footage, FrameGrid, unstretched
from talkspurt.editing.timeline.model import Media, Sound
from talkspurt.editing.timeline.shots import best_shots

NTSC = Fraction(30000, 1001)
MONO = Sound(1, (1,), (1,))
HOURS = 3 * 3600


def footage(name, seconds, place=Alignment()):  # noqa: B008
    return Footage(name, Media(f"/{name}", seconds, (1,), 48000), seconds, place)


def random_spans(rng, count):
    return np.sort(rng.uniform(0, HOURS, 2 * count)).reshape(-1, 2)


@pytest.mark.parametrize(("rate", "ppm", "stretches", "cuts"), [(NTSC, 145, 1500, 700), (Fraction(50), -300, 3, 0)])
def test_drift_drops_and_pauses_stay_within_a_frame_for_three_hours(rate, ppm, stretches, cuts):
    rng, fps = np.random.default_rng(ppm % 7), float(rate)
    place = Alignment(12.345, ppm, drops=((1000.1, 0.021), (5000.7, 93.4), (9000.2, -0.04)))
    plan = Plan(kept=complement(random_spans(rng, cuts)).clip(0, np.inf))
    grid = FrameGrid.of(plan, HOURS, rate, Alignment(0.777))
    speech, track = random_spans(rng, stretches), footage("ben", HOURS - 200, place)
    lane = sound_lane(track, MONO, complement(speech), grid)

    # The plan's own account of each frame, which no rounding has touched
    starts, edit = plan.starts(), np.arange(len(grid.times)) / fps
    span = np.searchsorted(starts, edit + 0.5 / fps) - 1
    assert np.abs(grid.times - (plan.kept[span, 0] + edit - starts[span])).max() * fps <= 0.501
    first = (grid.times - 0.777) * fps
    assert np.abs(first - first.round()).max() < 1e-4

    truth = place.track_time(grid.times) * fps
    rounded = [clip._replace(source=round(clip.source * rate) / fps) for clip in unstretched(lane, rate)]
    for clips, within in ((lane.clips, 0.001), (rounded, 0.601)):
        played, heard = np.full(len(truth), np.nan), np.zeros(len(truth), bool)
        for clip in clips:
            played[clip.start : clip.end] = clip.source * fps + np.arange(clip.frames) * clip.speed
            heard[clip.start : clip.end] = clip.enabled
        assert np.nanmax(np.abs(played - truth)) <= within
        assert np.nanmin(played) >= 0 and np.nanmax(played) + 1 <= track.seconds * fps + 0.01
        paused = (grid.times > 5000.7) & (grid.times < 5094)
        recorded = (truth > 0) & (truth < track.seconds * fps - 2) & ~paused
        assert np.isnan(played[paused]).all() and np.isnan(played[recorded]).sum() < 12
        speaking = np.searchsorted(speech.ravel(), grid.times + 0.5 / fps) % 2 == 1
        assert heard[speaking & ~np.isnan(played)].all() and (heard & ~speaking).sum() <= 2 * stretches


def test_a_sentence_is_not_cut_for_drift():
    speech = np.arange(0, HOURS, 20.0)[:, None] + [1, 16]
    grid = FrameGrid.of(Plan(), HOURS, NTSC, Alignment())
    lane = sound_lane(footage("ben", HOURS + 9, Alignment(0, 145)), MONO, complement(speech), grid)
    assert sum(clip.enabled for clip in unstretched(lane, NTSC)) == len(speech)


def shots(speech, *cameras, seconds=40, min_shot=2, plan=Plan()):  # noqa: B008
    """(camera, start) of each shot. A camera is a name, or a name with the seconds at which it starts and stops."""
    spans = [(each, 0, seconds) if isinstance(each, str) else each for each in cameras]
    filmed = [footage(name, end - start, Alignment(start)) for name, start, end in spans]
    talkers = [None if each.name == "wide" else set(each.name.split("+")) for each in filmed]
    speech = {name: np.array(own, float) for name, own in speech.items()}
    lanes = picture_lanes(filmed, talkers, speech, FrameGrid.of(plan, seconds, Fraction(10), Alignment()), min_shot)
    assert not any(clip.enabled for lane in lanes[:-1] for clip in lane.clips)
    return [(name, next(clips).start / 10) for name, clips in groupby(lanes[-1].clips, lambda clip: clip.name)]


def test_the_picture_is_just_ahead_of_the_talker():
    speech = {"ana": [[3, 10], [25, 39]], "ben": [[14, 25.5]]}
    assert shots(speech, "ana", "ben", "wide") == [("ana", 0), ("ben", 13.8), ("ana", 25.5)]


def test_an_mm_hm_causes_no_cut_even_in_a_pause():
    speech = {"ana": [[1, 10], [20, 39]], "ben": [[4, 4.6], [12, 12.9], [15, 15.5], [17, 17.5], [30, 31.2]]}
    assert shots(speech, "ana", "ben", "wide") == [("ana", 0)]


def test_the_wide_shot_covers_crosstalk_and_those_without_a_camera():
    speech = {"ana": [[0, 14]], "ben": [[10, 20]], "cy": [[20, 30]]}
    assert shots(speech, "ana", "ben", "wide") == [("ana", 0), ("wide", 10), ("ben", 14), ("wide", 20)]
    assert shots(speech, "ana", "ben") == [("ana", 0), ("ben", 14)]
    assert shots(speech, "ana+ben", "wide") == [("ana+ben", 0), ("wide", 20)]


def test_a_camera_is_used_only_while_it_records():
    speech = {"ana": [[0, 40]]}
    assert shots(speech, ("ana", 5, 30), "ben", "wide") == [("wide", 0), ("ana", 5), ("wide", 30)]
    assert shots(speech, ("ana", 0, 20), ("ben", 0, 21)) == [("ana", 0), ("ben", 19)]
    assert shots(speech, ("ana", 0.3, 39.9), "ben") == [("ana", 0.3)]
    assert shots(speech, ("ana", 12, 30)) == [("ana", 12)]


def test_no_black_frame_flashes_between_a_cameras_files():
    filmed = [footage("first", 10), footage("second", 10, Alignment(10.01)), footage("third", 10, Alignment(21))]
    *_, lane = picture_lanes(filmed, [None] * 3, {}, FrameGrid.of(Plan(), 31, Fraction(10), Alignment()), 2)
    found = [(clip.name, clip.start, clip.end, round(clip.source * 10)) for clip in lane.clips]
    assert found == [("first", 0, 100, 0), ("first", 100, 101, 99), ("second", 101, 200, 1), ("third", 210, 310, 0)]


@pytest.mark.parametrize("least", [0.5, 2, 7.3])
def test_no_shot_is_too_short_once_the_pauses_are_cut(least):
    turns = np.sort(np.random.default_rng(0).uniform(0, 400, 200)).reshape(-1, 2)
    plan = Plan(kept=np.arange(0, 400, 10.0)[:, None] + [0, 7])
    found = shots({"ana": turns[::2], "ben": turns[1::2]}, "ana", "ben", seconds=400, min_shot=least, plan=plan)
    assert len(found) > 10
    assert np.diff([*(start for _, start in found), 280]).min() >= least - 1e-9


@pytest.mark.parametrize("seed", range(8))
def test_the_best_shots_are_those_of_a_full_search(seed):
    points = np.repeat(np.random.default_rng(seed).integers(0, 9, (2, 4)), [2, 4, 1, 4], axis=1)

    def total(chosen):
        lengths = [len(list(run)) for _, run in groupby(chosen)]
        return points[chosen, range(11)].sum() - 3 * len(lengths) if min(lengths) >= 3 else -np.inf

    assert total(best_shots(points, 3, 3)) == max(total(list(each)) for each in product((0, 1), repeat=11))


def test_the_talker_is_on_screen_in_real_conversations(shared):
    for name in ("ami-IB4002", "ifadv-DVA13U", "primock-day1-01"):
        speech, own, wide, *_ = measure(shared / "turns" / f"{name}.rttm", True)
        assert own + wide >= 0.85 * speech and own > 0.5 * speech


def test_rates_stay_rational():
    assert [rates.checked_rate(each) for each in (29.97, "30000/1001", 30000 / 1001, NTSC)] == [NTSC] * 4
    assert [rates.checked_rate(each) for each in (23.98, "24", 25.0)] == [Fraction(24000, 1001), 24, 25]
    assert rates.nominal_rate([Fraction(2991, 100), Fraction(600)]) == 30  # a phone
    for bad in (0, -25, 27.3, "1/0", "fast", float("nan"), 1e9, True):
        with pytest.raises(TalkspurtError, match="frame_rate must be"):
            rates.checked_rate(bad)


@pytest.mark.parametrize(("text", "rate"), [("01:00:00;00", NTSC), ("13:21:07;11", 2 * NTSC), ("10:59:58:23", NTSC)])
def test_timecodes_agree_with_another_library(text, rate):
    frames = pytest.importorskip("opentimelineio").opentime.from_timecode(text, float(rate)).value
    assert rates.timecode_seconds(text, rate) * rate == frames
    assert ";" in text or rates.timecode_text(int(frames), rate) == text
