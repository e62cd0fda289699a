"""When a command runs on many recordings, and what it then prints."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from typer import Exit

from talkspurt import TalkspurtError
from talkspurt.cli import terminal
from talkspurt.results import formats

if TYPE_CHECKING:
    from talkspurt import Outcome


def is_folder(output: Path | None, format: str | None = None) -> bool:
    """Whether `-o` names a folder, where it could also name a file."""
    return output is not None and (os.path.isdir(output) or not (output.suffix or format or output.name == "segments"))


def several_conversations(audio: list[Path], multitrack: bool) -> bool:
    """Whether the inputs of a command on several tracks are more than the tracks of one conversation."""
    return any(map(os.path.isdir, audio)) or (len(audio) > 1 and (multitrack or all(map(formats.is_result, audio))))


def one_conversation(audio: list[Path], multitrack: bool) -> list[Path] | None:
    """Its files, if the inputs are one conversation."""
    if not several_conversations(audio, multitrack):
        return audio
    from talkspurt.batch.layout import find_tasks

    tasks = find_tasks(audio, by_folder=not multitrack)
    return list(map(Path, tasks[0].inputs)) if len(tasks) == 1 else None


def run(call: Callable[..., "Outcome"], audio: list[Path], output: Path | None, noun: str, **settings: Any) -> NoReturn:
    """Run a call on many recordings, list its failures, and exit. Each recording gives one `noun`."""
    if output is None:
        raise TalkspurtError("each recording gets a file of its own; name a folder for the results with -o")
    with terminal.progress_bar():
        outcome = call(audio, output, **settings)
    skipped = f", {len(outcome.skipped)} finished earlier" * bool(outcome.skipped)
    failed = f", {len(outcome.failed)} failed:" * bool(outcome.failed)
    terminal.inform(f"{terminal.counted(len(outcome.written), noun)} written to {output}{skipped}{failed}")
    for message in outcome.failed.values():
        terminal.complain(message)
    raise Exit(int(bool(outcome.failed)))


def refuse(**options: object) -> None:
    """Refuse those of `options` that were given, as they are for one recording."""
    for name, value in options.items():
        if value is not None:
            raise TalkspurtError(f"--{name} is for one recording")
