"""An edit as a file for each track, and their mix."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from talkspurt.audio.encode import Form, audio_file, lossless_suffix
from talkspurt.editing.mixing import Mixer
from talkspurt.recording.placed import Blocks, PlacedTrack
from talkspurt.support.files import file_name
from talkspurt.support.names import made_unique


class Mix(NamedTuple):
    """`tracks` are the numbers of those that go into it."""

    file: Path
    tracks: Collection[int]


def track_files(tracks: Sequence[PlacedTrack], folder: Path, suffix: str | None, mix: bool) -> list[Path]:
    """Each is named after its input, and the mix comes last."""
    stems = made_unique([*map(_stem, tracks), *["mix"] * mix], key=str.lower)
    endings = [suffix or lossless_suffix(each.placed.source.file, each.form) for each in tracks]
    return [folder / (stem + ending) for stem, ending in zip(stems, [*endings, suffix or ".wav"], strict=False)]


def _stem(each: PlacedTrack) -> str:
    placed, track = each
    if placed.source.file is None:
        return file_name(track.name)
    return placed.source.stem + (f"-ch{placed.tracks.index(track) + 1}" if len(placed.tracks) > 1 else "")


@contextmanager
def drafted(edit: Iterable[Blocks], files: Sequence[Path], forms: Sequence[Form], mix: Mix | None) -> Iterator[None]:
    """Write the whole edit. The files appear together when the block ends well."""
    with ExitStack() as drafts:
        writers = [drafts.enter_context(audio_file(file, form)) for file, form in zip(files, forms, strict=True)]
        if mix:
            mixer = Mixer([forms[number] for number in mix.tracks])
            write_mix = drafts.enter_context(audio_file(mix.file, mixer.form))
        for blocks in edit:
            for write, block in zip(writers, blocks, strict=True):
                write(block)
            if mix:
                write_mix(mixer.add([blocks[number] for number in mix.tracks]))
        if mix:
            write_mix(mixer.rest())
        yield
