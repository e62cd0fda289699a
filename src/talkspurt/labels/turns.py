"""Who holds the floor: talk time, turns, overlaps and gaps.

A turn begins when someone other than the holder of the floor speaks on beyond the holder's speech. Speech that ends
sooner, such as an "mm-hm", is overlap and takes no turn. Pauses do not end a turn.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median

import numpy as np

from talkspurt.labels.rules import SLACK
from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import bridged, true_runs


@dataclass(frozen=True)
class Statistics:
    """One speaker's part in a conversation. Times are in seconds.

    `overlaps` counts the stretches in which they speak along with someone else. `gaps` has a value for each turn
    taken from someone else: the time since that person stopped, which is negative for an early start.
    """

    talk_time: float
    turns: int
    overlaps: int
    overlap_time: float
    gaps: tuple[float, ...]

    @property
    def median_gap(self) -> float | None:
        return round(median(self.gaps), 6) if self.gaps else None


def statistics(labels: Labels) -> dict[str, Statistics]:
    spans = {speaker: bridged(own, SLACK) for speaker, own in labels.spans().items()}
    turns: dict[str, int] = defaultdict(int)
    gaps: dict[str, list[float]] = defaultdict(list)
    holder, held_until = None, -np.inf
    ordered = sorted((start, -end, speaker) for speaker, own in spans.items() for start, end in own.tolist())
    for start, end, speaker in ((start, -end, speaker) for start, end, speaker in ordered):
        if end > held_until:
            if speaker != holder:
                turns[speaker] += 1
                gaps[speaker] += [round(start - held_until, 6)] * (holder is not None)
            holder, held_until = speaker, end

    everyone = np.concatenate([np.empty((0, 2)), *spans.values()])
    edges = np.unique(everyone)
    opened, closed = (np.searchsorted(np.sort(side), edges[:-1], "right") for side in everyone.T)
    crowded = opened - closed > 1
    seconds = np.r_[0, np.cumsum(np.diff(edges) * crowded)]
    found = {}
    for speaker, own in spans.items():
        places = np.searchsorted(edges, own)
        overlaps = sum(len(true_runs(crowded[first:last])) for first, last in places)
        talk_time, overlap_time = (round(float(np.diff(each).sum()), 6) for each in (own, seconds[places]))
        found[speaker] = Statistics(talk_time, turns[speaker], overlaps, overlap_time, tuple(gaps[speaker]))
    return found
