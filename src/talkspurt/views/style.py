"""What all pictures share: colours, the title, and curves thinned to what a screen can show."""

from functools import cache
from itertools import product
from pathlib import PurePath

import numpy as np

from talkspurt.labels.segments import UNNAMED, Labels
from talkspurt.results.result import Result
from talkspurt.support.errors import TalkspurtError

# After Okabe and Ito, whose colours stay apart for colour-blind readers
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a6fd1", "#8c8c3a")
_BRIGHTNESS = np.array([0.3, 0.59, 0.11])  # the shares of red, green and blue
_VISIBLE = (95, 175)  # the brightness, of 255, of colours that show on white and on dark grey
_WEIGHTS = np.array([2, 4, 3])  # of red, green and blue in the squared distance of two colours, as the eye has it
_IN_TITLE = 4  # names
MAX_LANES = 100


def colours(labels: Labels) -> dict[str, str]:
    """A different colour for each speaker."""
    speakers = labels.spans()
    if len(speakers) > MAX_LANES:
        raise TalkspurtError(f"{labels.name}: {len(speakers)} speakers are more than the {MAX_LANES} of a picture")
    return dict(zip(speakers, _COLOURS if len(speakers) <= len(_COLOURS) else _all_colours(), strict=False))


@cache
def _all_colours() -> list[str]:
    """Each further colour is the one that lies farthest from all before it."""
    grid = np.array(list(product(range(32, 240, 16), repeat=3)))
    grid = grid[(grid @ _BRIGHTNESS >= _VISIBLE[0]) & (grid @ _BRIGHTNESS <= _VISIBLE[1]) & (np.ptp(grid, axis=1) > 48)]
    chosen, distances = list(_COLOURS), np.full(len(grid), np.inf)
    for number in range(MAX_LANES):
        if number == len(chosen):
            chosen.append("#" + bytes(grid[distances.argmax()].tolist()).hex())
        distances = np.minimum(distances, (grid - list(bytes.fromhex(chosen[number][1:]))) ** 2 @ _WEIGHTS)
    return chosen


def title_of(result: Result) -> str:
    """The recording's name or, where that is only the name of one of its files, the names of all tracks."""
    tracks, name = result.sources.tracks, result.labels.name
    stems = [PurePath(track.file).stem for track in tracks if track.file]
    if name not in (UNNAMED, *stems):
        return name
    if len(result.sources.recorders()) < 2:
        return stems[0] if stems else name
    names = [track.name for track in tracks]
    if len(names) > _IN_TITLE:
        names[_IN_TITLE - 1 :] = [f"{len(names) - _IN_TITLE + 1} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}"


def thinned(values: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """The largest of every so many values along the last axis, leaving at most `most`; and how many that is."""
    group = -(-max(values.shape[-1], 1) // most)
    return np.maximum.reduceat(values, np.arange(0, values.shape[-1], group), axis=-1), group
