"""Files and folders: writing whole or not at all, never over an input, and listing."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from talkspurt.support.errors import RefusedError, TalkspurtError

StrPath = str | os.PathLike[str]
AUDIO_SUFFIXES = {
    ".3g2", ".3ga", ".3gp", ".3gpp", ".aac", ".ac3", ".aif", ".aifc", ".aiff", ".amr", ".ape", ".asf", ".au", ".avi",
    ".awb", ".bwf", ".caf", ".eac3", ".f4v", ".flac", ".flv", ".gsm", ".m2t", ".m2ts", ".m4a", ".m4b", ".m4r", ".m4v",
    ".mka", ".mkv", ".mov", ".mp2", ".mp3", ".mp4", ".mpeg", ".mpg", ".mpga", ".mts", ".mxf", ".oga", ".ogg", ".ogv",
    ".opus", ".qta", ".rf64", ".snd", ".sph", ".spx", ".ts", ".tta", ".vob", ".w64", ".wav", ".wave", ".weba", ".webm",
    ".wma", ".wmv", ".wv",
}  # fmt: skip
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]')
Watcher = Callable[[StrPath, os.stat_result], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_DESCRIPTORS = "/proc/self/fd"


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Report the system's errors inside the block as a failure to write `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TalkspurtError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def replacing(path: StrPath, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path`, or of the file that it links to, if the block ends well.

    Permissions stay as they were. A `durable` file survives a power cut too, which costs a wait for the disk.
    """
    target = os.path.realpath(path) if os.path.islink(path) else path
    folder = os.path.dirname(target) or os.curdir
    draft = os.path.join(folder, f".talkspurt-{os.urandom(6).hex()}.part")
    with writing(path):
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        if mode and not stat.S_ISREG(mode):  # a pipe or device must not be replaced
            with open(path, "wb") as file:
                yield file
            return
        try:
            nameless = _nameless(folder)
            with nameless or open(draft, "xb") as file:
                if mode:
                    os.chmod(file.fileno() if nameless else draft, stat.S_IMODE(mode))
                yield file
                file.flush()
                if durable:
                    os.fsync(file.fileno())
                if nameless:  # a `src_dir_fd`, unused as it is, makes Python follow the link
                    os.link(f"{_DESCRIPTORS}/{file.fileno()}", draft, src_dir_fd=file.fileno())
            if watcher := _watcher.get():
                watcher(path, os.stat(draft))
            os.replace(draft, target)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Inside the block, tell `watcher` of each finished draft just before it takes its file's place."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def _nameless(folder: str) -> IO[bytes] | None:
    """Where Linux offers it, a file with no name, which not even a kill can leave behind."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir(_DESCRIPTORS):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def write_atomically(path: StrPath, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(content)


def read_limited(path: StrPath, limit: int, kind: str) -> bytes:
    """The content of a file of some `kind`, which may be up to `limit` bytes."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # a pipe's is 0
            content = b"" if size > limit else file.read((size or limit) + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error
    if max(size, len(content)) > limit:
        raise TalkspurtError(f"{path}: is over the limit of {limit >> 20} MB for {kind}")
    return content


def unreadable(path: StrPath, error: Exception) -> TalkspurtError:
    return TalkspurtError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}")


def file_name(text: str, longest: int = 160) -> str:
    """Someone's text as part of a file name of so many bytes, which no system reads as a path or an option."""
    safe = _UNSAFE.sub("_", text).encode(errors="replace")[:longest].decode(errors="ignore").replace("?", "_")
    return re.sub(r"^[.\-=]|[. ]$", "_", safe) or "_"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TalkspurtError(f"{folder}: cannot be made a folder: {error.strerror}") from error


def check_destination(output: Path, inputs: Iterable[StrPath | None]) -> None:
    """Refuse now what would otherwise fail, or do harm, after all the work."""
    if os.path.isdir(output) or not os.path.isdir(output.parent):
        cause = "it is a folder" if os.path.isdir(output) else "its folder does not exist"
        raise TalkspurtError(f"{output}: cannot be written: {cause}")
    if not os.path.exists(output) and not os.access(output.parent, os.W_OK):
        raise TalkspurtError(f"{output}: cannot be written: its folder is read-only")
    protect(inputs, [output])


def protect(inputs: Iterable[StrPath | None], outputs: Iterable[Path]) -> None:
    """Refuse outputs that are inputs, under whatever name or link."""
    read = {_identity(path) for path in inputs if path is not None}
    for output in outputs:
        if _identity(output) in read:
            raise RefusedError(f"{output}: is an input, and will not be overwritten")


def state(path: StrPath) -> tuple[int, int] | None:
    """What changes when a file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _identity(path: StrPath) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return os.path.abspath(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def visible_files(
    folder: Path, suffixes: Collection[str] | None, *, below: bool = False, without: StrPath | None = None
) -> list[Path]:
    """The files with these suffixes, in any letter case, or else all, in the folder and perhaps `below` it.

    None is hidden, and none lies in a folder `without` further down.
    """
    wanted, avoided = (
        {suffix.lower() for suffix in suffixes or ()},
        {_identity(each) for each in (folder, without) if each},
    )
    found = sorted(map(Path, _walk(os.fspath(folder), wanted, below, avoided)))
    if suffixes and not found:
        raise TalkspurtError(f"{folder}: holds no files that end in {', '.join(sorted(suffixes))}")
    return found


def _walk(folder: str, suffixes: set[str], below: bool, above: set[object]) -> Iterator[str]:
    try:
        with os.scandir(folder) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except OSError as error:
        raise unreadable(folder, error) from error
    for entry in entries:
        if not entry.is_dir():
            if not suffixes or os.path.splitext(entry.name)[1].lower() in suffixes:
                yield entry.path
        elif below and (identity := _identity(entry.path)) not in above:  # links may lead in a circle
            yield from _walk(entry.path, suffixes, below, above | {identity})
