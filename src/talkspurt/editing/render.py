"""A plan, applied to tracks as they go by."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from talkspurt.editing.bands import HighPass, with_margins
from talkspurt.editing.gains import GainCurve
from talkspurt.editing.plan import Plan, complement
from talkspurt.recording.placed import Blocks, PlacedTrack, in_step


def rendered(plan: Plan, tracks: Sequence[PlacedTrack], blocks: Iterable[Blocks] | None = None) -> Iterator[Blocks]:
    """The edit of these tracks. `blocks` stands in for their own samples."""
    editors = [_Editor(plan, track.name, placed.rate) for placed, track in tracks]
    for each in in_step(tracks, "Writing") if blocks is None else blocks:
        yield [edit(block) for edit, block in zip(editors, each, strict=True)]


def rendered_below(hertz: float, plan: Plan, track: PlacedTrack) -> Iterator[Blocks]:
    """The edit of one track, in which whatever lies above `hertz` is never turned down."""
    edit, high_pass = _Editor(plan, track.track.name, track.placed.rate), HighPass(hertz, track.placed.rate)
    for wide in with_margins((block for (block,) in in_step([track], "Writing")), high_pass.reach):
        yield [edit(wide[:, high_pass.reach : -high_pass.reach], partial(high_pass, wide))]


class _Editor:
    """Takes one track's consecutive blocks."""

    def __init__(self, plan: Plan, name: str, rate: int) -> None:
        self._plan, self._pieces, self._position = plan, deque(plan.pieces(rate)), 0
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
        return self._kept(block, start)

    def _kept(self, block: np.ndarray, start: int) -> np.ndarray:
        parts = []
        while self._pieces and self._pieces[0][0] < self._position:
            first, stop = self._pieces[0]
            parts.append(block[:, max(first - start, 0) : max(stop - start, 0)])
            if stop > self._position:
                break
            self._pieces.popleft()
        return parts[0] if len(parts) == 1 else np.concatenate([block[:, :0], *parts], axis=1)
