"""The tracks and the cameras, laid out as a timeline."""

import logging
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from talkspurt.editing.plan import Plan, complement
from talkspurt.editing.timeline.cameras import Camera, synchronise
from talkspurt.editing.timeline.cutting import Footage, FrameGrid
from talkspurt.editing.timeline.media import describe
from talkspurt.editing.timeline.model import Clip, Lane, Media, Picture, Sound, Timeline
from talkspurt.editing.timeline.shots import NO_CAMERA, Angle, choose_angles
from talkspurt.recording.labelled import Labelled
from talkspurt.results.sources import Track
from talkspurt.support.arrays import Doubles
from talkspurt.support.errors import TalkspurtError

_WITHOUT_VIDEO = Picture(1920, 1080, Fraction(30))
_FLASH = 3  # frames; so short a gap between two shots is not left black
_log = logging.getLogger("talkspurt")


def assemble(
    name: str, labelled: Labelled, plan: Plan, cameras: Sequence[Camera], rate: Fraction | None, min_shot: float
) -> Timeline:
    """The timeline of a plan. Without a `rate`, it has that of the videos."""
    talkers = [None if camera.wide else camera.talkers(labelled.result) for camera in cameras]
    _read_through(labelled)
    _warn_of_strays(labelled, plan, talkers)
    filmed = synchronise(cameras, labelled)
    media = [describe(source) for source in labelled.sources]
    screen = _commonest([each.media for each in filmed] or media)
    grid = FrameGrid.of(plan, labelled.duration, rate or screen.rate, labelled.result.sources.tracks[0].alignment)

    sounds = [
        _track_lane(track, own, labelled, plan, grid)
        for placed, own in zip(labelled.placed, media, strict=True)
        for track in placed.tracks
    ]
    if not any(lane.clips for lane in sounds):
        raise TalkspurtError(f"{labelled.sources[0].name}: is shorter than one frame of the timeline")
    pictures = picture_lanes(filmed, talkers, labelled.result.labels.spans(), grid, min_shot)
    return Timeline(name, grid.rate, (screen.width, screen.height), pictures, sounds, plan.fade)


def sound_lane(footage: Footage, sound: Sound, quiet: Doubles | None, grid: FrameGrid) -> Lane:
    """All of a track, in clips that are disabled where it is `quiet`."""
    heard = grid.touching(complement(np.empty((0, 2)) if quiet is None else quiet))
    takes = np.where(heard, 2, 1)  # neither is 0, which would leave a gap
    return Lane(footage.name, footage.clips(grid, takes, enabled=heard), sound)


def picture_lanes(
    filmed: Sequence[Footage],
    talkers: Sequence[set[str] | None],
    speech: Mapping[str, Doubles],
    grid: FrameGrid,
    min_shot: float,
) -> list[Lane]:
    """The shots, and below them each camera in full: disabled, and cut at the same frames.

    `talkers` has those that each camera is on, or None for a wide shot.
    """
    if not filmed:
        return []
    angles = [Angle(own, each.recorded(grid)) for each, own in zip(filmed, talkers, strict=True)]
    chosen = choose_angles(speech, angles, grid, min_shot)
    shots = [clip for number, each in enumerate(filmed) for clip in each.clips(grid, chosen == number)]
    takes = chosen - NO_CAMERA
    spares = [Lane(f"camera {each.name}", each.clips(grid, takes, enabled=False)) for each in filmed]
    return [*(spares if len(spares) > 1 else []), Lane("shots", _without_flashes(shots, grid.rate))]


def _without_flashes(shots: Sequence[Clip], rate: Fraction) -> list[Clip]:
    """The shots in order. Two files of one camera seldom meet on a frame, so the first holds its last one."""
    ordered = sorted(shots, key=lambda clip: clip.start)
    held = [
        clip._replace(start=frame, end=frame + 1, source=clip.source + (clip.frames - 1) * clip.speed / rate)
        for clip, following in pairwise(ordered)
        if following.start - clip.end <= _FLASH
        for frame in range(clip.end, following.start)
    ]
    return sorted([*ordered, *held], key=lambda clip: clip.start)


def _read_through(labelled: Labelled) -> None:
    """Labels can spare the tracks a reading, but only that tells their lengths, and finds damage."""
    for placed in labelled.placed:
        fingerprint = placed.tracks[0].fingerprint
        if fingerprint is None or fingerprint.duration != placed.source.duration:
            deque(placed.source.blocks(), maxlen=0)
    labelled.check_length()


def _warn_of_strays(labelled: Labelled, plan: Plan, talkers: Sequence[set[str] | None]) -> None:
    """Tell of tracks without a talker, and of talkers without a picture."""
    for name in (track.name for _, track in labelled.tracks if track.name not in plan.quiet):
        _log.warning(f"{name} is nobody's nearest track, so it is aligned and plays throughout")
    for speaker in sorted({segment.speaker for segment in labelled.result.labels.segments}):
        if talkers and not any(own is None or speaker in own for own in talkers):
            _log.warning(f"{speaker} has no camera and there is no wide one, so they are never on screen")


def _commonest(media: Sequence[Media]) -> Picture:
    """The rate that most of the videos have, with the size that most of those have."""
    pictures = [each.picture._replace(duration=None) for each in media if each.picture and each.picture.width]
    rates, forms = Counter(each.rate for each in pictures), Counter(pictures)
    return max(pictures, key=lambda each: (rates[each.rate], forms[each]), default=_WITHOUT_VIDEO)


def _track_lane(track: Track, media: Media, labelled: Labelled, plan: Plan, grid: FrameGrid) -> Lane:
    """It is named after its talkers."""
    nearest = labelled.result.sources.nearest(labelled.result.labels.speakers)
    name = ", ".join(speaker for speaker, own in nearest.items() if own == track) or track.name
    stream = track.stream or 1
    channels = (track.channel,) if track.channel else tuple(range(1, media.streams[stream - 1] + 1))
    sound = Sound(stream, channels, tuple(sum(media.streams[: stream - 1]) + channel for channel in channels))
    return sound_lane(Footage(name, media, media.sound, track.alignment), sound, plan.quiet.get(track.name), grid)
