"""What a rerun may skip.

Before any work, the ledger records for each result what it will be made from, and what file stands in its place as
yet. Results appear whole or not at all; so one is finished once that file has changed, wherever a kill may fall.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from talkspurt.batch.layout import Task
from talkspurt.support.files import StrPath, write_atomically

NAME = ".talkspurt-ledger"


def state(path: StrPath) -> list[int] | None:
    """What changes when a file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]


def unfinished(tasks: Sequence[Task], folder: Path, suffix: str, settings: str) -> list[Task]:
    """The tasks to do, which the ledger then records as begun."""
    entries: dict[str, object] = {}
    with suppress(OSError, ValueError, TypeError, RecursionError):  # without a ledger, all is done again
        entries |= json.loads((folder / NAME).read_bytes())
    left = []
    for task in tasks:
        result = task.name + suffix
        origin, present = [os.path.abspath(task.audio), state(task.audio), settings], state(f"{folder}/{result}")
        match entries.get(result):
            case [recorded, replaced] if recorded == origin and present not in (None, replaced):
                continue
        entries[result] = [origin, present]
        left.append(task)
    if left:
        write_atomically(folder / NAME, json.dumps(entries).encode())
    return left
