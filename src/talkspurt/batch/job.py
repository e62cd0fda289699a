"""What a job must say about itself to run on many recordings."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from talkspurt.batch.layout import Task
from talkspurt.support.files import StrPath
from talkspurt.support.outputs import Outputs


class Job(ABC):
    """It travels to other processes by pickle, and a rerun skips a task only if that pickle is the same."""

    by_folder = False  # whether the files of a folder are the tracks of one recording
    writes_audio = False

    @abstractmethod
    def target(self, task: Task, folder: Path) -> Path:
        """The file or folder that stands for the task's outputs."""

    @abstractmethod
    def run(self, task: Task, target: Path, outputs: Outputs, threads: int) -> Any:
        """Do the task. What it returns is kept, as JSON, so that a rerun has it too."""

    def outputs(self, task: Task, target: Path, overwrite: bool) -> Outputs:
        """By default, one file that follows whatever lies at its inputs' paths."""
        return Outputs(target.parent, target.name, lambda: paths_from(target.parent, task.paths), task.paths, overwrite)

    def claim(self, task: Task, target: Path, outputs: Outputs) -> None:
        """Claim the files that can be known before the work."""
        outputs.claim([target])

    def further_inputs(self, task: Task) -> Sequence[StrPath]:
        """Other files on which the outputs depend."""
        return ()


def paths_from(folder: Path, paths: Sequence[StrPath]) -> str:
    """The paths as text that stays the same if they move together with `folder`."""
    try:
        return "\n".join(os.path.relpath(path, folder) for path in paths)
    except ValueError:  # another drive
        return "\n".join(map(os.path.abspath, paths))
