"""`timeline` and `timeline_files`: an edit as a project that refers to the original files."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from talkspurt.audio.source import Source, is_standard_input, open_source
from talkspurt.batch.job import Work
from talkspurt.batch.layout import Task
from talkspurt.batch.runner import Outcome
from talkspurt.editing.defaults import GATE_PAD
from talkspurt.editing.timeline import MIN_SHOT, formats
from talkspurt.editing.timeline.assembly import assemble
from talkspurt.editing.timeline.cameras import Camera
from talkspurt.editing.timeline.media import describe
from talkspurt.editing.timeline.rates import checked_rate
from talkspurt.jobs.arguments import LabelsFrom, Reading, SoundJob, Subject, for_many, given
from talkspurt.jobs.tracks import Planner
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import unlabelled
from talkspurt.results.result import Result
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, check_destination, write_atomically

Videos: TypeAlias = StrPath | Sequence[StrPath]  # one camera's file, or the files that it recorded in turn
_Filmed: TypeAlias = Sequence[tuple[str | None, StrPath]]  # each video with its talker, or with None if it is wide


def timeline(
    audio: Subject,
    output: StrPath,
    *,
    cameras: Mapping[str, Videos] | None = None,
    wide: Videos | None = None,
    min_shot: float = MIN_SHOT,
    frame_rate: float | str | Fraction | None = None,
    format: str | None = None,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    pad: float = GATE_PAD,
    max_pause: float | None = None,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    threshold: float | None = None,
    salvage: bool = False,
    threads: int | None = None,
) -> Path:
    """Write a project for an editor, and return its path. It refers to the original files, and nothing is rendered.

    The tracks are in sync. Each is cut into its talker's stretches, with disabled clips in between.

    Args:
        audio: The tracks' files, as for `detect_speakers`; or its result, which then gives the labels too.
        output: The project. Its suffix picks the format: .otio, .xml, .fcpxml or .rpp.
        cameras: Each talker's video. It is synchronised by its sound, and the picture follows the talker.
        wide: A video of everybody, for crosstalk and for those without a camera.
        min_shot: The least length of a shot, in seconds.
        frame_rate: Such as 25, 29.97 or "30000/1001". By default it is that of the videos, or else 30.
        format: "otio", "xml", "fcpxml" or "rpp", whatever the suffix.
        labels, tiers, pad, speakers, names, align, threshold, salvage: As for `gate`.
        max_pause: Shorten longer silences to so many seconds.
        sample_rate: Not used, since a project cannot refer to arrays.
        threads: The most cores to use.
    """
    finding = {"speakers": speakers, "names": names, "align": align, "threshold": threshold}
    job = _Timeline.of(formats.choose(output, format), min_shot, frame_rate, pad=pad, max_pause=max_pause, **finding)
    inputs, filmed = given("timeline", audio, labels, sample_rate, salvage, tiers), _filmed(cameras, wide)
    check_destination(Path(output), [*inputs.files, *(file for _, file in filmed)])
    job.write(inputs, filmed, Path(output), threads)
    return Path(output)


def timeline_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    multitrack: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `timeline` on many conversations, each into a project of its own, without cameras.

    The arguments are those of `speakers_files`, with the `options` of `timeline`. `labels` is a folder, and `format`
    is "otio" by default.
    """
    run, settings = for_many(timeline, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    if _filmed(settings.pop("cameras"), settings.pop("wide")):
        raise TalkspurtError("cameras are for one conversation; give its tracks, and name the project's file")
    reading, format = Reading.taken_from(settings), formats.choose("", settings.pop("format") or "otio")
    job = _Timeline.of(format, **settings, named=False)
    return run(replace(job, reading=reading, by_folder=not multitrack))[0]


@dataclass(frozen=True)
class _Timeline(SoundJob):
    planner: Planner
    format: formats.Format
    min_shot: float
    rate: Fraction | None
    by_folder: bool = True

    @classmethod
    def of(cls, format: formats.Format, min_shot: float, frame_rate: object, **planning: Any) -> "_Timeline":
        if not (isinstance(min_shot, Real) and 0 <= min_shot < math.inf):
            raise TalkspurtError(f"min_shot must be seconds, zero or more, not {min_shot!r}")
        return cls(Planner.of(**planning), format, min_shot, None if frame_rate is None else checked_rate(frame_rate))

    def target(self, task: Task, folder: Path) -> Path:
        return folder / f"{task.name}.{self.format.name}"

    def run(self, work: Work[Given], threads: int) -> None:
        self.write(work.inputs, [], work.target, threads)

    def write(self, inputs: Given, filmed: _Filmed, output: Path, threads: int | None) -> None:
        for each in inputs.inputs:
            _check_on_disk(each)
        with _opened(filmed, inputs.salvage) as cameras:
            self._check(inputs, cameras)
            with self.planner.planned(inputs, threads) as (labelled, plan):
                whole = assemble(output.stem, labelled, plan, cameras, self.rate, self.min_shot)
        write_atomically(output, self.format.write(whole))

    def _check(self, inputs: Given, cameras: Sequence[Camera]) -> None:
        """Refuse before the work whatever the files' headers tell."""
        with inputs.open() as sources:
            if check := self.format.check:
                for source in sources:
                    check(describe(source), True)
                for camera in cameras:
                    check(describe(camera.source), False)
            known = _possible_names(inputs.labels, self.planner.finder.detector.names or (), sources)
        for camera in cameras:
            camera.check_picture()
            # Only detection tells whether there is an ana-2 at ana's microphone.
            camera.meant([*known, *(name for name in camera.names if re.sub(r"-\d+$", "", name) in known)])


def _possible_names(labels: Result | None, names: Sequence[str], sources: Sequence[Source]) -> list[str]:
    """What speakers and tracks can be called. As many `names` as there are tracks take the place of theirs."""
    tracks = (labels if labels and labels.sources.tracks else unlabelled(sources).result).sources.tracks
    own = [] if len(names) == len(tracks) else [track.name for track in tracks]
    return [*(labels.labels.speakers if labels else ()), *names, *own]


def _filmed(cameras: Mapping[str, Videos] | None, wide: Videos | None) -> _Filmed:
    if cameras is not None and not (isinstance(cameras, Mapping) and all(isinstance(name, str) for name in cameras)):
        raise TalkspurtError(f"cameras must be a dictionary from talkers' names to video files, not {cameras!r:.80}")
    named = [*(cameras or {}).items(), *([] if wide is None else [(None, wide)])]
    filmed: list[tuple[str | None, Any]] = [
        (name, file) for name, own in named for file in (own if isinstance(own, list | tuple) else [own])
    ]
    for _, file in filmed:
        _check_on_disk(file)
    return filmed


def _check_on_disk(audio: object) -> None:
    """A file that is not there gets its error when it is opened."""
    if not isinstance(audio, str | os.PathLike):
        raise TalkspurtError("a timeline refers to files by their paths, so it cannot take an array or an open file")
    if is_standard_input(audio) or (os.path.exists(audio) and not (os.path.isfile(audio) or os.path.isdir(audio))):
        raise TalkspurtError(f"{audio}: a timeline refers to files on a disk, so it cannot take a pipe or a device")


@contextmanager
def _opened(filmed: _Filmed, salvage: bool) -> Iterator[list[Camera]]:
    """One camera for each file, which may be on several talkers."""
    users: dict[str, list[tuple[str | None, StrPath]]] = {}
    for name, file in filmed:
        users.setdefault(os.path.realpath(file), []).append((name, file))
    with ExitStack() as cleanup:
        yield [
            Camera(
                cleanup.enter_context(open_source(own[0][1], None, salvage=salvage)),
                tuple(dict.fromkeys(name for name, _ in own if name is not None)),
                any(name is None for name, _ in own),
            )
            for own in users.values()
        ]
