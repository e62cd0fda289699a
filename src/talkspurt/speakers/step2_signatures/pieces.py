"""Speech cut into pieces that are short enough to have, mostly, one talker each."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from talkspurt.labels.spans import true_runs
from talkspurt.recording.frames import LEVEL_STEPS, Frames, picked
from talkspurt.speakers.step1_survey.tracks import BLOCK, Survey, each_block
from talkspurt.speakers.step2_signatures.cells import RISE, Cells
from talkspurt.speakers.step2_signatures.sums import Signatures, measure, stacked
from talkspurt.support.arrays import Floats, Integers

_LENGTH = 26  # frames (0.4 s): about one short reply
_SHORTEST = 5  # frames
SECTION = 320  # pieces grouped at once, at most; the work grows with the square of this


class Pieces(NamedTuple):
    """They come block by block, and none crosses a block's edge. Those of different rooms may overlap."""

    spans: Integers  # (pieces, 2) first and last-plus-one frames
    signatures: Signatures


def sections(frames: Frames, survey: Survey) -> Iterator[tuple[Pieces, bool]]:
    """All pieces in runs of at most SECTION, each with whether it is the only run.

    The last two runs are equally long, so that none is tiny.
    """
    held: list[Pieces] = []
    for found in filter(None, each_block(partial(_in_block, survey), frames, "Learning signatures")):
        held.append(found)
        while sum(len(pieces.spans) for pieces in held) > 2 * SECTION:
            section, rest = _split(held, SECTION)
            held = [rest]
            yield section, False
    count = sum(len(pieces.spans) for pieces in held)
    if count > SECTION:
        yield from ((half, False) for half in _split(held, count // 2))
    elif count:
        yield _split(held, count)[0], True


def _in_block(survey: Survey, number: int, records: np.ndarray) -> Pieces | None:
    """Each room's speech is cut and measured apart, so that a voice counts as alone if it is alone in its room."""
    found = [pieces for room in np.unique(survey.rooms) if (pieces := _in_room(survey, room, number, records))]
    return _joined(found) if found else None


def _in_room(survey: Survey, room: int, number: int, records: np.ndarray) -> Pieces | None:
    spans = _cut(records["speech"][survey.tracks[survey.rooms == room]].astype(np.float32).max(axis=0))
    if not len(spans):
        return None
    positions = np.arange(records.shape[1])
    positions = np.flatnonzero(((positions >= spans[:, :1] - RISE) & (positions < spans[:, 1:])).any(axis=0))
    records = picked(records, (slice(None), positions))  # all that the pieces' signatures depend on
    if (elsewhere := survey.rooms != room).any():
        quiet = np.repeat(survey.usual + survey.floors[number], 2, axis=1)[elsewhere, None]
        records["levels"][survey.tracks[elsewhere]] = np.rint(quiet * LEVEL_STEPS)
        records["speech"][survey.tracks[elsewhere]] = 0
    inside = (positions >= spans[:, :1]) & (positions < spans[:, 1:])
    signatures = measure(Cells(records, survey, number), inside.astype(np.float32), positions + number * BLOCK)
    return Pieces(spans + number * BLOCK, signatures)


def _joined(parts: list[Pieces]) -> Pieces:
    return Pieces(np.concatenate([part.spans for part in parts]), stacked([part.signatures for part in parts]))


def _split(held: list[Pieces], count: int) -> tuple[Pieces, Pieces]:
    spans, signatures = _joined(held)
    first, rest = slice(count), slice(count, None)
    return Pieces(spans[first], signatures.rows(first)), Pieces(spans[rest], signatures.rows(rest))


def _cut(speech: Floats) -> Integers:
    runs = true_runs(speech > 0.5)
    spans = [np.empty((0, 2), np.intp)]
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= _SHORTEST]:
        edges = np.linspace(start, stop, max(round((stop - start) / _LENGTH), 1) + 1).astype(np.intp)
        spans.append(np.stack([edges[:-1], edges[1:]], axis=1))
    return np.concatenate(spans)
