"""An edit as a file for each track or talker, and their mix."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from talkspurt.audio.encode import Form, Write, audio_file
from talkspurt.audio.metadata import Metadata
from talkspurt.editing.loudness import Limiter
from talkspurt.editing.mixing import Mixer
from talkspurt.editing.plan import Plan
from talkspurt.recording.placed import Blocks
from talkspurt.results.alignment import Alignment


class Mix(NamedTuple):
    """`gains` has the numbers of the tracks that go into it. No sample passes the `ceiling`, if there is one."""

    file: Path
    gains: Mapping[int, float]
    ceiling: float | None


@contextmanager
def drafted(
    edit: Iterable[Blocks], files: Sequence[Path], forms: Sequence[Form], mix: Mix | None, metadata: Metadata | None
) -> Iterator[None]:
    """Write the whole edit. Tracks beyond the `files` are for the mix alone. All appear when the block ends well."""
    with ExitStack() as drafts:

        def opened(file: Path, form: Form) -> Write:
            stamped = metadata if file.suffix.lower() == ".wav" else None
            return drafts.enter_context(audio_file(file, form, metadata=stamped))

        writers = list(map(opened, files, forms))
        if mix:
            mixer = Mixer([forms[number] for number in mix.gains])
            write_mix, limit = opened(mix.file, mixer.form), Limiter(mixer.form, mix.ceiling or np.inf)
        for blocks in edit:
            for write, block in zip(writers, blocks, strict=False):
                write(block)
            if mix:
                write_mix(limit(mixer.add([blocks[number] * gain for number, gain in mix.gains.items()])))
        if mix:
            write_mix(limit(mixer.rest(), last=True))
        yield


def time_map(plan: Plan, duration: float, first: Alignment) -> bytes:
    """A CSV table of the kept stretches: their times in the edit, and on the clock of the `first` track."""
    kept = plan.kept.clip(max=duration)
    rows = np.column_stack([plan.starts(), plan.starts() + np.diff(kept).ravel(), first.held_time(kept)])
    lines = ("start,end,source_start,source_end", *(",".join(f"{time:.6f}" for time in row) for row in rows.tolist()))
    return "".join(line + "\n" for line in lines).encode()
