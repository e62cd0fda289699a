"""Files whose names talkspurt derives, and the record of them.

Such a file may be replaced only if talkspurt wrote it, from the same input, and it is unchanged since. The record is a
file of JSON lines in a hidden folder beside the outputs. A file is entered just before it appears, so the record is
never behind, wherever a kill may fall. Each group of outputs has a record of its own, so processes share none.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from talkspurt.support.errors import RefusedError
from talkspurt.support.files import StrPath, make_folder, protect, state, watching, writing

RECORDS = ".talkspurt"


class Finished(NamedTuple):
    """A `run` that came to its end, the names of its `files`, and what its job wants to remember."""

    run: str
    files: list[str]
    note: Any


def digest(*parts: object) -> str:
    return hashlib.blake2s(ascii(parts).encode(), digest_size=10).hexdigest()


class Outputs:
    """One group of files in `folder`.

    Args:
        key: Tells this group's record from the others in the folder.
        origin: Gives text that is equal for the same input. It is called only when needed.
        inputs: Files that are never replaced.
        overwrite: Whether any other file may be.
    """

    def __init__(
        self, folder: Path, key: str, origin: Callable[[], str], inputs: Sequence[StrPath], overwrite: bool
    ) -> None:
        self.folder, self.written = folder, list[str]()
        self._origin, self._inputs, self._overwrite = origin, inputs, overwrite
        self._record = os.path.join(folder, RECORDS, digest(key))
        self._files: dict[tuple[str, int, int], str] = {}  # the origin of each name, size and time
        self._finished: Finished | None = None
        self._stale = False  # whether the record still tells of an earlier run
        with suppress(OSError), open(self._record, "rb") as record:
            self._stale = True
            for line in record:
                with suppress(ValueError, TypeError, RecursionError):  # a kill may have cut it short
                    self._take(json.loads(line))

    @cached_property
    def origin(self) -> str:
        return self._origin()

    def claim(self, paths: Iterable[Path]) -> None:
        """Refuse if any of these files in the folder must not be replaced."""
        if not (present := [path for path in paths if os.path.lexists(path)]):
            return
        protect(self._inputs, present)
        for path in present:
            if path.is_dir():
                raise RefusedError(f"{path}: cannot be written: it is a folder")
            if not self._overwrite and (origin := self._origin_of(path.name)) != self.origin:
                ours = any(name == path.name for name, *_ in self._files)
                cause = "was made from other input" if origin else "was changed" if ours else "is there already"
                raise RefusedError(f"{path}: {cause}; choose another folder, or replace it with --overwrite")

    def earlier(self) -> list[Path]:
        """The files that earlier runs wrote, changed or not."""
        return [self.folder / name for name in sorted({name for name, *_ in self._files})]

    def finished(self, run: str) -> Finished | None:
        """The same `run`, if it came to its end and its files are there. They may have been corrected since."""
        if self._finished is None or self._finished.run != run:
            return None
        there = self._origin_of if self._overwrite else lambda name: state(os.path.join(self.folder, name))
        return self._finished if all(map(there, self._finished.files)) else None

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Enter each file that is written inside the block."""
        make_folder(self.folder)
        with watching(self._enter):
            yield

    def finish(self, run: str, note: object) -> None:
        self._append([run, self.written, note])

    def remove_stale(self, only: str | None = None) -> None:
        """Delete the unchanged files of earlier runs that this one has not written again, or `only` the one."""
        for path in set(self.earlier()) - {self.folder / name for name in self.written}:
            if only in (None, path.name) and self._origin_of(path.name):
                with suppress(RefusedError), writing(path):
                    protect(self._inputs, [path])
                    path.unlink()

    def _take(self, entry: object) -> None:
        match entry:
            case [str(name), int(size), int(time), str(origin)] if os.path.basename(name) == name:
                self._files[name, size, time] = origin
            case [str(run), list(files), note] if all(isinstance(name, str) for name in files):
                self._finished = Finished(run, files, note)

    def _origin_of(self, name: str) -> str | None:
        """None unless the file is just as talkspurt wrote it."""
        found = state(os.path.join(self.folder, name))
        return found and self._files.get((name, *found))

    def _enter(self, path: StrPath, draft: os.stat_result) -> None:
        self.written.append(os.path.basename(path))
        self._append([self.written[-1], draft.st_size, draft.st_mtime_ns, self.origin])

    def _append(self, entry: list[object]) -> None:
        """The first entry of a run starts the record afresh, with the files that are still as they were written."""
        valid = self._files.items() if self._stale else ()
        kept = [[*file, origin] for file, origin in valid if state(os.path.join(self.folder, file[0])) == file[1:]]
        with writing(self._record):
            if len(self.written) <= 1:
                with suppress(FileExistsError):
                    os.mkdir(os.path.dirname(self._record))
            with open(self._record, "wb" if self._stale else "ab") as record:
                record.write("".join(json.dumps(each) + "\n" for each in (*kept, entry)).encode())
        self._stale = False
