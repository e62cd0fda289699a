"""What a job must say about itself to run on many recordings."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from talkspurt.batch.layout import Task
from talkspurt.support.files import StrPath
from talkspurt.support.outputs import Outputs

Inputs = TypeVar("Inputs")


class Work(NamedTuple, Generic[Inputs]):
    """A task that is ready to be done. `inputs` is what its job had to read to know the `outputs`."""

    task: Task
    target: Path
    inputs: Inputs
    outputs: Outputs


class Job(ABC, Generic[Inputs]):
    """It travels to other processes by pickle, and a rerun skips a task only if that pickle is the same.

    For each task the runner calls `target`, `prepare`, `claim` and `run`, in this order.
    """

    by_folder = False  # whether the files of a folder are the tracks of one recording
    writes_audio = False

    @abstractmethod
    def target(self, task: Task, folder: Path) -> Path:
        """The file or folder that stands for the task's outputs."""

    @abstractmethod
    def prepare(self, task: Task, target: Path, overwrite: bool) -> Work[Inputs]:
        """Read the task's labels, if it has any, and the record of its outputs."""

    def claim(self, work: Work[Inputs]) -> None:
        """Claim the files that can be known before the work."""
        work.outputs.claim([work.target])

    @abstractmethod
    def run(self, work: Work[Inputs], threads: int) -> Any:
        """Do the task. What it returns is kept, as JSON, so that a rerun has it too."""

    def further_inputs(self, task: Task) -> Sequence[StrPath]:
        """Other files on which the outputs depend."""
        return ()


def paths_from(folder: Path, paths: Sequence[StrPath]) -> str:
    """The paths as text that stays the same if they move together with `folder`."""
    try:
        return "\n".join(os.path.relpath(path, folder) for path in paths)
    except ValueError:  # another drive
        return "\n".join(map(os.path.abspath, paths))
