"""Who is in the recording: talkers found section by section and linked, with signatures that follow them."""

from dataclasses import dataclass

import numpy as np

from talkspurt.recording.frames import Frames
from talkspurt.speakers.step1_survey.tracks import BLOCK, Survey
from talkspurt.speakers.step2_signatures.pieces import SECTION, Pieces, sections
from talkspurt.speakers.step2_signatures.sums import Signatures, stacked
from talkspurt.speakers.step3_grouping.groups import group
from talkspurt.support.arrays import Floats, Integers
from talkspurt.support.cores import mapped

_LEAST_EVIDENCE = 10  # frames that make a talker of a group
_FADING = 0.3  # a block's weight in the signatures of the next one
_REACH = 6  # blocks on each side, beyond which that weight is too small to matter
_LASTING = 60  # frames' weight of a talker's overall signature in every block's


@dataclass(frozen=True)
class Talkers:
    """The talkers' signatures, over the whole recording and block by block, and the pieces in which they speak."""

    overall: Signatures  # one row per talker
    local: Signatures  # one row for each talker and block in which they were heard alone
    local_blocks: Integers  # (rows,) in rising order
    local_owners: Floats  # (talkers, rows) weights
    spans: Integers  # (pieces, 2) frames
    likely: Floats  # (talkers, pieces) chance that the talker speaks in the piece

    def __len__(self) -> int:
        return len(self.likely)

    def around(self, block: int) -> Signatures:
        """Each talker's signature at about this time: heads move, gains ride, and edits change both."""
        near = slice(*np.searchsorted(self.local_blocks, [block - _REACH, block + _REACH + 1]))
        fading = self.local_owners[:, near] * _FADING ** np.abs(self.local_blocks[near] - block)
        lasting = np.diag(np.minimum(_LASTING / (self.overall.frames + 1e-6), 0.3))
        return stacked([self.local.rows(near), self.overall]).mixed(np.hstack([fading, lasting]))

    def likely_at(self, start: int, stop: int) -> Floats:
        """(talkers, frames) chances from the grouping, and 0 outside the pieces."""
        likely = np.zeros((len(self), stop - start), np.float32)
        for piece in np.flatnonzero((self.spans[:, 0] < stop) & (self.spans[:, 1] > start)):
            within = likely[:, slice(*np.maximum(self.spans[piece] - start, 0))]
            np.maximum(within, self.likely[:, piece, None], out=within)
        return likely


def find_talkers(frames: Frames, survey: Survey, count: int | None) -> Talkers | None:
    """The talkers, `count` of them if so many can be told apart; None if nobody speaks."""
    if len(survey.tracks) < 2:
        return None

    def in_section(section: tuple[Pieces, bool]) -> Talkers:
        pieces, alone = section
        if alone:
            return _in_section(pieces, survey.pairs, _LEAST_EVIDENCE, count)
        return _in_section(pieces, survey.pairs, _LEAST_EVIDENCE / 2, None)  # the linking judges again

    found = list(mapped(in_section, sections(frames, survey)))
    if len(found) <= 1:
        return found[0] if found else None
    candidates = stacked([section.overall for section in found])
    members, belongs = _linked(candidates, survey.pairs, count)
    ends = np.cumsum([len(section) for section in found])[:-1]
    parts = list(zip(found, np.split(members, ends, axis=1), np.split(belongs, ends, axis=1), strict=True))
    return Talkers(
        overall=candidates.mixed(members),
        local=stacked([section.local for section in found]),
        local_blocks=np.concatenate([section.local_blocks for section in found]),
        local_owners=np.hstack([weights @ section.local_owners for section, weights, _ in parts]),
        spans=np.concatenate([section.spans for section in found]),
        likely=np.minimum(np.hstack([shares @ section.likely for section, _, shares in parts]), 1),
    )


def count_talkers(frames: Frames, survey: Survey) -> int:
    """How many people speak. All speech on the only live track counts as one person's."""
    return 1 if len(survey.tracks) == 1 else len(find_talkers(frames, survey, None) or ())


def _in_section(pieces: Pieces, pairs: Integers, least: float, count: int | None) -> Talkers:
    groups = group(pieces.signatures, pairs, least=least, count=count)
    signatures = pieces.signatures._replace(nearest=groups.nearest * pieces.signatures.frames[:, None])
    blocks = pieces.spans[:, 0] // BLOCK
    owners, rows = np.nonzero(groups.members)
    local_blocks, local_talkers = np.unique(np.stack([blocks[rows], owners]), axis=1)
    return Talkers(
        overall=signatures.mixed(groups.members),
        local=signatures.mixed(groups.members[local_talkers] * (blocks == local_blocks[:, None])),
        local_blocks=local_blocks,
        local_owners=np.eye(len(groups.members), dtype=np.float32)[:, local_talkers],
        spans=pieces.spans,
        likely=groups.likely,
    )


def _linked(candidates: Signatures, pairs: Integers, count: int | None) -> tuple[Floats, Floats]:
    """The (talkers, candidates) weights in each talker's signature, and whose speech each candidate's is."""
    total = len(candidates.frames)
    if total <= SECTION:
        groups = group(candidates, pairs, least=_LEAST_EVIDENCE, count=count)
        return groups.members, (groups.likely == groups.likely.max(axis=0)) * np.minimum(2 * groups.likely, 1)
    members, belongs = [], []
    for part in np.array_split(np.arange(total), -(-total // SECTION)):
        around = ((0, 0), (part[0], total - 1 - part[-1]))
        inner = _linked(candidates.rows(part), pairs, None)
        members.append(np.pad(inner[0][: SECTION // 4], around))
        belongs.append(np.pad(inner[1][: SECTION // 4], around))
    outer = _linked(candidates.mixed(np.vstack(members)), pairs, count)
    return outer[0] @ np.vstack(members), outer[1] @ np.vstack(belongs)
