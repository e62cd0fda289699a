"""Audio out, in blocks, through FFmpeg's encoders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import av
import numpy as np

from talkspurt.audio.interrupts import uninterrupted
from talkspurt.audio.metadata import Metadata
from talkspurt.audio.samples import Depth
from talkspurt.audio.tagging import tagging
from talkspurt.audio.wav_chunks import Body, packed
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import replacing

Write = Callable[[np.ndarray], None]


class Form(NamedTuple):
    rate: int
    channels: int
    depth: Depth


class _Kind(NamedTuple):
    container: str
    codecs: (
        dict[Depth, tuple[str, Depth]] | str
    )  # for each depth that it holds, the codec and its depth; or a lossy one
    most_channels: int = 64
    options: dict[str, str] = {}  # noqa: RUF012


def _pcm(order: str) -> dict[Depth, tuple[str, Depth]]:
    depths: tuple[Depth, ...] = ("s16", "s24", "s32", "f32", "f64")
    codecs = {depth: (f"pcm_{depth}{order}", depth) for depth in depths}
    return codecs | {"lossy": codecs["f32"], "u8": ("pcm_u8", "u8") if order == "le" else codecs["s16"]}


_FLAC: dict[Depth, tuple[str, Depth]] = {
    "u8": ("flac", "s16"), "s16": ("flac", "s16"), "s24": ("flac", "s24"), "lossy": ("flac", "s24"),
}  # fmt: skip
KINDS = {
    ".wav": _Kind("wav", _pcm("le"), options={"rf64": "auto"}),
    ".flac": _Kind("flac", _FLAC, 8),
    ".aiff": _Kind("aiff", _pcm("be")),
    ".aif": _Kind("aiff", _pcm("be")),
    ".mp3": _Kind("mp3", "libmp3lame", 2),
    ".m4a": _Kind("ipod", "aac", 6),
    ".opus": _Kind("opus", "libopus", 2),
    ".ogg": _Kind("ogg", "libopus", 2),
}
_SAMPLES = {  # the type that an encoder takes, FFmpeg's name for it, and the bits that count
    "u8": (np.uint8, "u8", 8), "s16": (np.int16, "s16", 16), "s24": (np.int32, "s32", 24), "s32": (np.int32, "s32", 32),
    "f32": (np.float32, "flt", 0), "f64": (np.float64, "dbl", 0),
}  # fmt: skip
_BUFFER = 1 << 15  # bytes, besides a WAV's chunks: its header must be written in one piece
_LOSSY_BITS = 96_000  # per second and channel, or three a sample if that is fewer


def lossless_suffix(file: str | None, form: Form) -> str:
    """The source's own suffix if that format keeps `form` whole, and otherwise .wav."""
    suffix = Path(file or "").suffix.lower()
    kind = KINDS.get(suffix)
    whole = kind and isinstance(kind.codecs, dict) and form.depth in kind.codecs
    return suffix if whole and kind and form.channels <= kind.most_channels else ".wav"


def checked_suffix(suffix: str | None) -> str | None:
    """A suffix that a user chose, with its dot."""
    if suffix is not None:
        check_suffix("audio" + (suffix := "." + suffix.lstrip(".")))
    return suffix


def check_suffix(path: str | Path) -> None:
    if Path(path).suffix.lower() not in KINDS:
        raise TalkspurtError(f"{path}: the suffix names no audio format; use one of {', '.join(KINDS)}")


@contextmanager
def audio_file(path: Path, form: Form, *, durable: bool = True, metadata: Metadata | None = None) -> Iterator[Write]:
    """A function that appends (channels, samples) floats. The file appears, whole, if the block ends well."""
    with replacing(path, durable=durable) as file, encoder(file, path, form, metadata) as write:
        yield write


@contextmanager
def encoder(
    file: IO[bytes], path: Path, form: Form, metadata: Metadata | None = None, /, **options: str
) -> Iterator[Write]:
    """The same on an open file, in the format that `path` names. `options` are the codec's."""
    check_suffix(path)
    kind = KINDS[path.suffix.lower()]
    if form.channels > kind.most_channels or (isinstance(kind.codecs, dict) and form.depth not in kind.codecs):
        what = f"{form.channels} channels" if form.channels > kind.most_channels else f"{form.depth} samples unchanged"
        raise TalkspurtError(f"{path}: this format cannot hold {what}; use .wav")
    codec, depth = (kind.codecs, "f32") if isinstance(kind.codecs, str) else kind.codecs[form.depth]
    layout = {1: "mono", 2: "stereo"}.get(form.channels, f"{form.channels} channels")
    if codec == "aac":
        layout = f"{form.channels}c"  # it needs to know where the loudspeakers stand
    rates = sorted(av.Codec(codec, "w").audio_rates or [form.rate])
    rate = next((each for each in rates if each >= form.rate), rates[-1])
    tags, muxing, chunks = tagging(metadata, path, kind.container, rate)
    sink = _Sink(file, chunks)

    def encode(frame: av.AudioFrame | None) -> None:
        try:
            with uninterrupted():
                container.start_encoding()  # a file without samples needs its header too
                container.mux(stream.encode(frame))
        except av.FFmpegError as error:
            raise TalkspurtError(f"{path}: cannot be encoded: {error.strerror}") from error
        sink.check()

    def write(block: np.ndarray) -> None:
        if block.size:
            frame = av.AudioFrame.from_ndarray(_interleaved(block, depth), format=_SAMPLES[depth][1], layout=layout)
            frame.sample_rate = form.rate
            encode(frame)

    muxing |= kind.options | {"fflags": "+bitexact"}
    container = av.open(sink, "w", format=kind.container, options=muxing, buffer_size=_BUFFER + len(packed(chunks)))
    try:
        container.metadata.update(tags)
        stream: Any = container.add_stream(codec, rate, options, layout=layout)
        if isinstance(kind.codecs, str):
            stream.bit_rate = min(_LOSSY_BITS, 3 * rate) * form.channels
        else:
            stream.format = _SAMPLES[depth][1]
        yield write
        encode(None)
    finally:
        with uninterrupted(), suppress(av.FFmpegError):
            container.close()
    sink.finish()


def _interleaved(block: np.ndarray, depth: str) -> np.ndarray:
    """Floats as one row of interleaved samples."""
    kind, _, bits = _SAMPLES[depth]
    if bits:
        full = 2.0 ** (bits - 1)
        block = np.rint(block * full)
        block.clip(-full, full - 1, out=block)
        block = block * 256 if bits == 24 else block + 128 if bits == 8 else block
    return block.T.astype(kind, order="C").reshape(1, -1)


class _Sink:
    """Keeps a write's error for `check`: PyAV prints those that are raised in its callbacks.

    `chunks` are written in place of the LIST chunk, of their size, that FFmpeg puts in a WAV's header.
    """

    def __init__(self, file: IO[bytes], chunks: Sequence[Body]) -> None:
        self._file, self._chunks = file, chunks
        self._place, self._rf64 = 0, False
        self._error: OSError | None = None
        self.seekable, self.tell = file.seekable, file.tell

    def write(self, data: bytes) -> int:
        self._rf64 = self._rf64 or data.startswith(b"RF64\xff\xff\xff\xff")
        if self._chunks and not self._place:
            self._place, chunks = data.index(b"LIST"), packed(self._chunks)
            data = data[: self._place] + chunks + data[self._place + len(chunks) :]
        return self._guarded(self._file.write, data) or len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._guarded(self._file.seek, offset, whence)

    def _guarded(self, call: Callable[..., int], *arguments: object) -> int:
        try:
            return 0 if self._error else call(*arguments)
        except OSError as error:
            self._error = error
            return 0

    def finish(self) -> None:
        """libsndfile cannot open an RF64 file that has a chunk of odd size, so there the pad bytes are counted in."""
        if self._rf64 and self._chunks:
            self.seek(self._place)
            self.write(packed((name, body + bytes(len(body) % 2)) for name, body in self._chunks))
        self.check()

    def check(self) -> None:
        if self._error:
            raise self._error
