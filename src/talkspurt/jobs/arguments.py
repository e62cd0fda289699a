"""What the public calls do alike with their arguments."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from talkspurt.activity import Activity
from talkspurt.audio.source import Audio
from talkspurt.batch.job import Job, Work
from talkspurt.batch.layout import Task
from talkspurt.batch.runner import Run
from talkspurt.recording.given import Given, gather
from talkspurt.results import formats
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath
from talkspurt.support.outputs import Outputs

Subject: TypeAlias = Audio | Sequence[Audio] | Activity
LabelsFrom: TypeAlias = StrPath | Activity | None


def given(
    call: str,
    audio: Subject,
    labels: LabelsFrom,
    sample_rate: float | None,
    salvage: bool,
    tiers: Sequence[str] | None = None,
) -> Given:
    """The inputs of one recording, for the public function `call`."""
    found = gather(
        audio.result if isinstance(audio, Activity) else audio,
        labels.result if isinstance(labels, Activity) else labels,
        sample_rate,
        salvage,
        tiers,
    )
    for each in found.inputs:
        if isinstance(each, str | os.PathLike) and os.path.isdir(each):
            raise TalkspurtError(f"{each}: is a folder; `{call}_files` runs on folders")
    return found


def for_many(
    call: Callable[..., object],
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    options: dict[str, Any],
    **run: Any,
) -> tuple[Run, dict[str, Any]]:
    """The run that `options` ask for, and the rest of them with the defaults of `call`, which does one recording."""
    parameters = inspect.signature(call).parameters.values()
    defaults = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    if unknown := options.keys() - defaults.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    settings = defaults | options
    settings.pop("overwrite", None)
    return Run(inputs, Path(output), threads=settings.pop("threads"), **run), settings


@dataclass(frozen=True)
class Reading:
    """How a job reads the tasks of a run. `labels` is a folder that is laid out like the results."""

    labels: str | None = None
    salvage: bool = False
    tiers: Sequence[str] | None = None

    @classmethod
    def taken_from(cls, settings: dict[str, Any]) -> "Reading":
        del settings["sample_rate"]  # files give their own
        return cls(label_folder(settings.pop("labels"), "labels"), settings.pop("salvage"), settings.pop("tiers"))

    def label_file(self, task: Task) -> Path | None:
        return formats.label_file(self.labels, task.name) if self.labels else None

    def given(self, task: Task) -> Given:
        return gather(task.paths, self.label_file(task), None, self.salvage, self.tiers)


def label_folder(folder: object, option: str) -> str | None:
    if folder is None:
        return None
    if not (isinstance(folder, str | os.PathLike) and os.path.isdir(folder)):
        raise TalkspurtError(f"{folder}: for many recordings, {option} must be a folder with a label file for each")
    return os.path.abspath(folder)


@dataclass(frozen=True, kw_only=True)
class SoundJob(Job[Given]):
    """A job that may take labels, and whose outputs hold sound.

    They may be all that is left of a recording. So another one at the same path does not count as the same input.
    """

    reading: Reading = field(default_factory=Reading)

    def prepare(self, task: Task, target: Path, overwrite: bool) -> Work[Given]:
        inputs = self.reading.given(task)
        return Work(task, target, inputs, self.outputs_for(inputs, target, overwrite))

    def outputs_for(self, inputs: Given, target: Path, overwrite: bool) -> Outputs:
        return Outputs(target.parent, target.name, inputs.content, inputs.files, overwrite)

    def further_inputs(self, task: Task) -> Sequence[StrPath]:
        return [file] if (file := self.reading.label_file(task)) else []
