"""What `gate` and `separate` share: a folder of audio files in step, with their mix and their map of times."""

import logging
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from talkspurt.audio.encode import checked_suffix, lossless_suffix
from talkspurt.audio.metadata import Metadata
from talkspurt.batch.job import Work
from talkspurt.batch.layout import Task, check_folder
from talkspurt.editing.bystanders import hear_the_talk
from talkspurt.editing.loudness import levelling_gains
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered
from talkspurt.editing.tracks import Mix, drafted, time_map
from talkspurt.jobs.arguments import SoundJob
from talkspurt.jobs.tracks import Planner
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import Labelled, unlabelled
from talkspurt.recording.placed import Blocks, PlacedTrack
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, write_atomically
from talkspurt.support.names import made_unique
from talkspurt.support.outputs import Outputs

_TIME_MAP = "times.csv"
_LOUDNESSES = (-60, -5)  # LUFS
_LEVELLED_PEAK = 10 ** (-1.5 / 20)  # which leaves room for the peaks between samples
_log = logging.getLogger("talkspurt")


class Edit(NamedTuple):
    """The first of `tracks` get files, named by `stems`. `gated` turns each down wherever its talker is silent."""

    stems: Sequence[str]
    tracks: Sequence[PlacedTrack]
    blocks: Iterator[Blocks]
    gated: Plan
    metadata: Metadata | None = None


@dataclass(frozen=True)
class TrackFiles(SoundJob):
    planner: Planner
    mix: bool
    loudness: float | None
    suffix: str | None
    by_folder: bool = True
    writes_audio = True

    @classmethod
    def of(cls, *, mix: bool, loudness: float | None, suffix: str | None, **planning: Any) -> Self:
        if loudness is not None and not (isinstance(loudness, Real) and _LOUDNESSES[0] <= loudness <= _LOUDNESSES[1]):
            raise TalkspurtError(f"loudness must be from {_LOUDNESSES[0]} to {_LOUDNESSES[1]} LUFS, not {loudness!r}")
        return cls(Planner.of(**planning), mix or loudness is not None, loudness, checked_suffix(suffix))

    @abstractmethod
    def expected_stems(self, tracks: Sequence[PlacedTrack]) -> Sequence[str]:
        """The files' names, as far as they can be told before detection."""

    @abstractmethod
    def edit(self, labelled: Labelled, plan: Plan, music: Sequence[PlacedTrack], threads: int | None) -> Edit:
        """`music` are the tracks that are nobody's, and yet go into the mix."""

    def into(self, output: StrPath, inputs: Given, overwrite: bool, threads: int | None) -> list[Path]:
        """Do one conversation, and return its files."""
        check_folder(output)
        self._claim_early(inputs, outputs := self.outputs_for(inputs, Path(output), overwrite))
        with outputs.recording():
            return self._write(inputs, outputs, threads)

    def target(self, task: Task, folder: Path) -> Path:
        return folder / task.folder

    def outputs_for(self, inputs: Given, target: Path, overwrite: bool) -> Outputs:
        return Outputs(target, "tracks", inputs.content, inputs.files, overwrite)

    def claim(self, work: Work[Given]) -> None:
        self._claim_early(work.inputs, work.outputs)

    def run(self, work: Work[Given], threads: int) -> None:
        self._write(work.inputs, work.outputs, threads)

    def _claim_early(self, inputs: Given, outputs: Outputs) -> None:
        if outputs.folder.is_dir() and inputs.rereadable:
            with inputs.open() as sources:
                tracks = unlabelled(sources).tracks
                outputs.claim(self._files(outputs.folder, self.expected_stems(tracks), tracks))

    def _files(self, folder: Path, stems: Sequence[str], tracks: Sequence[PlacedTrack]) -> list[Path]:
        """One for each stem; then the mix and the map of times, if they are wanted."""
        endings = [self.suffix or lossless_suffix(each.placed.source.file, each.form) for each in tracks[: len(stems)]]
        names = zip(
            made_unique([*stems, *["mix"] * self.mix], key=str.lower), [*endings, self.suffix or ".wav"], strict=False
        )
        return [folder / (stem + ending) for stem, ending in names] + [folder / _TIME_MAP] * bool(
            self.planner.max_pause
        )

    def _write(self, inputs: Given, outputs: Outputs, threads: int | None) -> list[Path]:
        with self.planner.planned(inputs, threads) as (labelled, plan):
            music = _music(labelled, plan) if self.mix else []
            edit = self.edit(labelled, plan, music, threads)
            outputs.claim(files := self._files(outputs.folder, edit.stems, edit.tracks))
            mix = self._mix(files[len(edit.stems)], edit, music) if self.mix else None
            forms = [track.form for track in edit.tracks]
            with drafted(edit.blocks, files[: len(edit.stems)], forms, mix, edit.metadata):
                labelled.check_length()
            if self.planner.max_pause:
                write_atomically(files[-1], time_map(plan, labelled.duration, labelled.tracks[0].track.alignment))
        outputs.remove_stale(only=_TIME_MAP)
        return files

    def _mix(self, file: Path, edit: Edit, music: Sequence[PlacedTrack]) -> Mix:
        played = {track.name for _, track in music}
        numbers = [k for k, (_, track) in enumerate(edit.tracks) if track.name in {*edit.gated.quiet, *played}]
        if self.loudness is None:
            return Mix(
                file, dict.fromkeys(numbers, 1.0), None if file.suffix.lower() in (".wav", ".aiff", ".aif") else 0.999
            )
        tracks = [edit.tracks[number] for number in numbers]
        talkers = np.array([track.name not in played for _, track in tracks])
        alone = rendered(replace(edit.gated, floor=0), tracks, stage="Measuring the loudness")
        gains = levelling_gains(alone, [track.form for track in tracks], talkers, self.loudness, _LEVELLED_PEAK)
        return Mix(file, dict(zip(numbers, gains.tolist(), strict=True)), _LEVELLED_PEAK)


def _music(labelled: Labelled, plan: Plan) -> list[PlacedTrack]:
    tracks = labelled.tracks
    talkers = np.array([track.name in plan.quiet for _, track in tracks])
    hears = talkers if talkers.all() else hear_the_talk(labelled.outlines, talkers)
    for (_, track), own, heard in zip(tracks, talkers, hears, strict=True):
        if heard and not own:
            _log.warning(
                f"{track.name} hears the talkers, as a room microphone or a mixdown does, so it is not in the mix"
            )
    return [track for track, heard in zip(tracks, hears, strict=True) if not heard]
