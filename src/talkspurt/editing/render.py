"""A plan, applied to tracks as they go by."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from talkspurt.editing.bands import HighPass
from talkspurt.editing.gains import GainCurve, ramp
from talkspurt.editing.margins import Margins
from talkspurt.editing.plan import Plan, complement
from talkspurt.recording.placed import Blocks, PlacedTrack, in_step


def rendered(
    plan: Plan, tracks: Sequence[PlacedTrack], blocks: Iterable[Blocks] | None = None, *, stage: str = "Writing"
) -> Iterator[Blocks]:
    """The edit of these tracks. `blocks` stands in for their own samples."""
    editors = [_Editor(plan, track.name, placed.rate) for placed, track in tracks]
    for each in in_step(tracks, stage) if blocks is None else blocks:
        yield [edit(block) for edit, block in zip(editors, each, strict=True)]


def rendered_below(hertz: float, plan: Plan, track: PlacedTrack) -> Iterator[Blocks]:
    """The edit of one track, in which whatever lies above `hertz` is never turned down."""
    edit, high_pass = _Editor(plan, track.track.name, track.placed.rate), HighPass(hertz, track.placed.rate)
    margins = Margins(track.form.channels, high_pass.reach)
    for blocks in chain(in_step([track], "Writing"), [None]):
        wide = margins(blocks[0]) if blocks else margins(np.empty((track.form.channels, 0)), last=True)
        yield [edit(wide[:, high_pass.reach : -high_pass.reach], partial(high_pass, wide))]


class _Editor:
    """Takes one track's consecutive blocks."""

    def __init__(self, plan: Plan, name: str, rate: int) -> None:
        self._plan, self._position = plan, 0
        self._cutter = _Cutter(plan.pieces(rate), round(plan.crossfade * rate))
        self._curve = None
        if (quiet := plan.quiet.get(name)) is not None:
            self._curve = GainCurve(complement(quiet) if plan.fades_inside else quiet, plan.fade, rate)

    def __call__(self, block: np.ndarray, spared: Callable[[], np.ndarray] | None = None) -> np.ndarray:
        """`spared` gives a part of the block that stays as loud as it is."""
        start, self._position = self._position, self._position + block.shape[1]
        if self._curve is not None:
            curve = self._curve(start, block.shape[1])
            loss = (1 - self._plan.floor) * (1 - curve if self._plan.fades_inside else curve)
            # Without a spared part the 0 still serves: muted floats would otherwise keep their signs.
            block = block * (1 - loss) + (loss * spared() if spared and loss.any() else 0)
        return self._cutter(block, start)


class _Cutter:
    """Keeps the `pieces`, which are first and last-plus-one samples. Each fades out under the start of the next."""

    def __init__(self, pieces: list[tuple[int, int]], overlap: int) -> None:
        self._pieces, self._rising = deque(pieces), ramp(overlap)
        self._stop: int | None = None  # of the piece before
        self._tail = np.empty(0)  # what follows that piece

    def __call__(self, block: np.ndarray, start: int) -> np.ndarray:
        parts, end = [], start + block.shape[1]
        while self._pieces:
            first, stop = self._pieces[0]
            self._collect_tail(block, start)
            part = block[:, max(first - start, 0) : max(stop - start, 0)]
            parts.append(self._faded_in(part, max(start - first, 0)))
            if stop > end:
                break
            self._stop, self._tail = self._pieces.popleft()[1], np.zeros((len(block), len(self._rising)), block.dtype)
        return parts[0] if len(parts) == 1 else np.concatenate([block[:, :0], *parts], axis=1)

    def _collect_tail(self, block: np.ndarray, start: int) -> None:
        if self._stop is not None and (done := max(start - self._stop, 0)) < len(self._rising):
            more = block[:, max(self._stop - start, 0) :][:, : len(self._rising) - done]
            self._tail[:, done : done + more.shape[1]] = more

    def _faded_in(self, part: np.ndarray, done: int) -> np.ndarray:
        """A part that begins `done` samples into its piece."""
        rising = self._rising[done : done + part.shape[1]]
        if self._stop is None or not len(rising):
            return part
        mixed = part[:, : len(rising)] * rising + self._tail[:, done : done + len(rising)] * (1 - rising)
        return np.hstack([mixed, part[:, len(rising) :]])
