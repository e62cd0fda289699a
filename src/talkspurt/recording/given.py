"""What a caller gives a job: audio, perhaps with labels, or a result that stands for both."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np

from talkspurt.audio.source import Audio, Source, is_file, is_standard_input
from talkspurt.recording import clocks
from talkspurt.recording.labelled import Labelled, attach
from talkspurt.recording.recorders import as_list, open_sources
from talkspurt.results import formats
from talkspurt.results.formats.nist import field
from talkspurt.results.result import Result
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath

Detect = Callable[[Sequence[Source]], Result]
_SAMPLES, _SAMPLE_BYTES = 32, 2048  # of each input, that tell it from others


@dataclass(frozen=True)
class Given:
    """`labels` are `carried` if they came in place of the audio. No output may replace the `files`."""

    inputs: Sequence[Audio]
    labels: Result | None
    carried: bool
    files: list[StrPath]
    sample_rate: float | None = None
    salvage: bool = False

    @property
    def stem(self) -> str | None:
        """That of the first input, if it is a file with a name."""
        return next((os.path.splitext(os.path.basename(path))[0] for path in _paths(self.inputs[:1])), None)

    @property
    def rereadable(self) -> bool:
        """Whether all inputs are files on a disk, which can be opened more than once."""
        return all(isinstance(each, str | os.PathLike) and os.path.isfile(each) for each in self.inputs)

    def open(self) -> AbstractContextManager[list[Source]]:
        return open_sources(self.inputs, self.sample_rate, self.salvage)

    @contextmanager
    def labelled(self, detect: Detect | None = None, *, logged: bool = True, **placing: Any) -> Iterator[Labelled]:
        """The open audio with its labels. `detect` runs only if there are none, and `placing` goes to `attach`."""
        with self.open() as sources:
            if self.labels is not None:
                labelled = attach(self.labels, sources, **placing)
            else:
                assert detect
                labelled = Labelled(detect(sources), sources)
            if logged and placing.get("align", True):
                clocks.log_alignment(labelled.result.sources)
            yield labelled

    def content(self) -> str:
        """Text that is the same for the same inputs, wherever they lie and in whichever order."""
        return "-".join(sorted(map(_sampled, self.inputs)))


def gather(
    audio: Audio | Sequence[Audio] | Result,
    labels: StrPath | Result | None,
    sample_rate: float | None = None,
    salvage: bool = False,
    tiers: Sequence[str] | None = None,
) -> Given:
    """Read the label files among a job's arguments, and find a result's audio."""
    inputs = [] if isinstance(audio, Result) else as_list(audio)
    files = _paths([*inputs, labels])
    result = audio if isinstance(audio, Result) else None
    if len(inputs) == 1 and formats.is_result(inputs[0]):
        result = formats.read(files[0], tiers=tiers if labels is None else None)
    if result is not None:
        inputs = _own_audio(result)
    if not inputs:
        raise TalkspurtError("no audio was given")
    given = Given(inputs, result, result is not None, files + _paths(inputs), sample_rate, salvage)
    if tiers is not None and (isinstance(audio if labels is None else labels, Result) or not (labels or result)):
        raise TalkspurtError("tiers picks from a label file, and none was given")
    if labels is None:
        return given
    chosen = labels if isinstance(labels, Result) else read_for(labels, given, tiers)
    if result is not None and not chosen.sources.tracks:  # corrected labels keep the result's alignment
        chosen = replace(chosen, sources=result.sources, labels=replace(chosen.labels, duration=result.labels.duration))
    return replace(given, labels=chosen, carried=False)


def _paths(items: Sequence[object]) -> list[StrPath]:
    named = (
        each if isinstance(each, str | os.PathLike) else getattr(each, "name", None)
        for each in items
        if not is_standard_input(each)
    )
    return [each for each in named if isinstance(each, str | os.PathLike)]


def _own_audio(result: Result) -> list[Audio]:
    """The result's files, under the names that they were given by wherever those still lead to them."""
    tracks = [group[0] for group in result.sources.recorders()]
    if not tracks or not all(track.file for track in tracks):
        raise TalkspurtError(f"{result.labels.name}: the result names no audio files; give the audio, and it as labels")
    found: list[Audio] = []
    for file, path in ((str(track.file), str(track.path or track.file)) for track in tracks):
        if not os.path.isfile(path):
            raise TalkspurtError(f"{path}: the result's audio is not there; give the audio, and the result as labels")
        found.append(file if os.path.abspath(file) == path else path)
    return found


def read_for(labels: StrPath, given: Given, tiers: Sequence[str] | None) -> Result:
    """The labels in a file, under the audio's name. Of several recordings, the one that has this name."""
    stem, audio = given.stem, next(iter(_paths(given.inputs[:1])), None)
    found = formats.read_recordings(labels, formats.choose(labels, None).read, tiers, audio)
    fitting = found if len(found) == 1 else [each for each in found if field(each.labels.name) == field(stem or "")]
    if len(fitting) != 1:
        raise TalkspurtError(f"{labels}: holds several recordings, and none is named {stem}")
    return fitting[0] if fitting[0].sources.tracks or stem is None else fitting[0].named(stem)


def _sampled(audio: Audio) -> str:
    """A digest of the size, and of pieces from all over. What cannot be read twice is like nothing else."""
    content = os.urandom(8)
    with suppress(OSError, ValueError, TypeError, AttributeError):
        if not is_file(audio):
            samples = np.asarray(audio)
            content = samples.flat[:: samples.size // (_SAMPLES * _SAMPLE_BYTES) + 1].tobytes() + b"%d" % samples.size
        elif not isinstance(audio, str | os.PathLike):
            content = _pieces(audio)  # type: ignore[arg-type]
        elif os.path.isfile(audio):
            with open(audio, "rb", buffering=0) as file:
                content = _pieces(file)
    return hashlib.sha256(content).hexdigest()[:16]


def _pieces(file: IO[bytes]) -> bytes:
    size, pieces = file.seek(0, os.SEEK_END), []
    for start in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
        file.seek(start)
        pieces.append(file.read(_SAMPLE_BYTES))
    return b"".join(pieces) + b"%d" % size
