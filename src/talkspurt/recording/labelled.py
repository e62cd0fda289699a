"""Audio together with its labels: detected, read from a corrected file, or carried by an earlier result."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from talkspurt.activity import Activity, Track
from talkspurt.audio.source import Audio, open_source
from talkspurt.recording.placed import PlacedSource, open_placed, recorders_of
from talkspurt.recording.recorders import as_list, open_recorders
from talkspurt.results import formats
from talkspurt.results.formats.nist import field
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath

Subject: TypeAlias = Audio | Sequence[Audio] | Activity
Labels: TypeAlias = StrPath | Activity | None
_LATE = 0.5  # seconds after the end of the audio at which a label may still start


@dataclass(frozen=True)
class Labelled:
    """`activity` has the tracks of `reels`. `files` are the inputs that no output may replace."""

    activity: Activity
    reels: list[PlacedSource]
    files: list[StrPath]

    @property
    def duration(self) -> float:
        """Seconds of audio on the result's clock; exact once the reels have been read."""
        return max(reel.tracks[0].alignment.end(reel.source.duration) for reel in self.reels)

    def check_length(self) -> None:
        """Once the audio has been read, refuse labels that must belong to another recording."""
        last = max((segment.start for segment in self.activity.segments), default=0)
        if last > self.duration + _LATE:
            raise TalkspurtError(
                f"{self.reels[0].source.name}: ends at {self.duration:.1f} s, but a label starts at {last:.1f} s"
            )


def input_files(audio: Subject, *more: object) -> list[StrPath]:
    """The paths among the inputs, and those that a result names."""
    given = [track.file for track in audio.tracks] if isinstance(audio, Activity) else as_list(audio)
    named = (each if isinstance(each, str | os.PathLike) else getattr(each, "name", None) for each in (*given, *more))
    return [each for each in named if isinstance(each, str | os.PathLike)]


def own_audio(result: Activity) -> list[Audio] | None:
    """The files that a result came from, if it came from files."""
    files = [group[0].file for group in recorders_of(result.tracks)]
    return [file for file in files if file] if files and all(files) else None


@contextmanager
def open_labelled(
    audio: Subject,
    labels: Labels,
    sample_rate: float | None,
    detect: Callable[[Sequence[Audio]], Activity],
    *,
    multitrack: bool = False,
    align: bool = True,
) -> Iterator[Labelled]:
    """`detect` runs only if there are no labels. With `multitrack`, the channels of a single file are its tracks."""
    files, result = input_files(audio, labels), audio if isinstance(audio, Activity) else None
    inputs = [] if isinstance(audio, Activity) else as_list(audio)
    if len(inputs) == 1 and isinstance(inputs[0], str | os.PathLike) and Path(inputs[0]).suffix.lower() == ".json":
        result = formats.read(inputs[0])
    if result is not None:
        if (own := own_audio(result)) is None:
            raise TalkspurtError(f"{result.name}: the result names no audio files; give the audio, and it as labels")
        inputs, files = own, files + input_files(own)
    if not inputs:
        raise TalkspurtError("no audio was given")

    if labels is None:
        activity = result or detect(inputs)
    else:
        activity = labels if isinstance(labels, Activity) else _read_for(labels, inputs[0])
        if result is not None:
            activity = replace(activity, tracks=result.tracks, speaker_tracks=result.speaker_tracks)
        elif not _came_from(activity, inputs, multitrack):
            activity = _on_clock_of(inputs[0], activity)
            activity = replace(activity, tracks=_tracks(inputs, sample_rate, multitrack, align))
    with open_placed(inputs, sample_rate, activity.tracks) as reels:
        yield Labelled(activity, reels, files)


def _stem(audio: object) -> str | None:
    return Path(audio).stem if isinstance(audio, str | os.PathLike) else None


def _read_for(labels: StrPath, audio: Audio) -> Activity:
    """The labels in a file; of several recordings, the one with the audio's name."""
    found = formats.read_recordings(labels, formats.choose(labels, None).read)
    fitting = found if len(found) == 1 else [each for each in found if field(each.name) == field(_stem(audio) or "")]
    if len(fitting) != 1:
        raise TalkspurtError(f"{labels}: holds several recordings, and none is named {_stem(audio)}")
    return fitting[0]


def _came_from(labels: Activity, inputs: Sequence[Audio], multitrack: bool) -> bool:
    """Whether the labels' own tracks, and so their alignment, are those of these inputs."""
    stems = [_stem(group[0].file) for group in recorders_of(labels.tracks)]
    return stems == list(map(_stem, inputs)) and not (multitrack and len(labels.tracks) == 1)


def _on_clock_of(audio: Audio, labels: Activity) -> Activity:
    """Labels of several recorders follow the first one's clock, which is not that of `audio` if it was another."""
    named = [
        group[0] for group in recorders_of(labels.tracks) if group[0].file and _stem(group[0].file) == _stem(audio)
    ]
    if not named or named[0] is labels.tracks[0]:
        return labels
    times = named[0].alignment.track_time(np.array([segment[:2] for segment in labels.segments]).reshape(-1, 2))
    moved = (
        each._replace(start=max(start, 0), end=end)
        for each, (start, end) in zip(labels.segments, times.tolist(), strict=True)
    )
    return replace(labels, segments=[each for each in moved if each.end > each.start], probabilities=None)


def _tracks(inputs: Sequence[Audio], sample_rate: float | None, multitrack: bool, align: bool) -> tuple[Track, ...]:
    if len(inputs) == 1:
        with open_source(inputs[0], sample_rate) as source:
            if not multitrack or source.channels == 1:
                return (Track(source.stem, source.file),)
    with using_cores(1), open_recorders(inputs, sample_rate) as recorders:
        if len(recorders) == 1 or not align:
            return tuple(track for recorder in recorders for track in recorder.tracks)
        from talkspurt.recording.analysis import read_recording

        with read_recording(recorders, aligned=True, with_energies=False) as recording:
            return recording.tracks


def home_tracks(activity: Activity) -> dict[str, Track]:
    """The track of each speaker who has one: as the result says, or else the one with the speaker's name."""
    if len(activity.tracks) == 1:
        return dict.fromkeys(activity.spans(), activity.tracks[0])
    exact = {track.name: track for track in activity.tracks}
    loose = {field(name).casefold(): track for name, track in exact.items()}
    found = {}
    for speaker in activity.spans():
        name = activity.speaker_tracks.get(speaker, speaker)
        key = field(name).casefold()
        shared = key.rpartition("-")[0] if key.rpartition("-")[2].isdigit() else ""  # ana-2 sits at ana's microphone
        if track := exact.get(name) or loose.get(key) or loose.get(shared):
            found[speaker] = track
    return found
