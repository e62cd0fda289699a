"""The plan of `gate`: each track turned down wherever its own talker is silent."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from talkspurt.editing.plan import complement
from talkspurt.labels.rules import SLACK
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.results.sources import Track
from talkspurt.support.arrays import Doubles
from talkspurt.support.errors import TalkspurtError


def talkers_tracks(result: Result) -> dict[str, Track]:
    """The track of each speaker who says anything."""
    speakers = sorted({segment.speaker for segment in result.labels.segments})
    nearest = result.sources.nearest(speakers)
    if homeless := [speaker for speaker in speakers if speaker not in nearest]:
        raise TalkspurtError(
            f"the labels' speakers {', '.join(homeless[:8])} are not among the tracks "
            f"{', '.join(track.name for track in result.sources.tracks)}; rename them, or name the tracks with `names`"
        )
    return nearest


def quiet_spans(labelled: Labelled, pad: float, owners: Mapping[str, str] | None = None) -> dict[str, Doubles]:
    """Where to turn down each track that has a talker. Time without labels is left as it is.

    `owners` names each speaker's track, if that is not their nearest.
    """
    labels, found = labelled.result.labels, {}
    owners = owners or {speaker: track.name for speaker, track in talkers_tracks(labelled.result).items()}
    for name in set(owners.values()):
        own = [segment for segment in labels.segments if owners[segment.speaker] == name]
        others = [segment for segment in labels.segments if owners[segment.speaker] != name]
        speaking, crosstalk = (replace(labels, segments=each).anyone() for each in (own, others))
        spans = np.concatenate([_padded(speaking, crosstalk, labelled.result.missing_pad(pad)), labelled.unlabelled])
        found[name] = complement(bridged(spans[spans[:, 0].argsort()], SLACK))
    return found


def _padded(own: Doubles, others: Doubles, pad: float) -> Doubles:
    """Each span grows by `pad`, but only until somebody else speaks."""
    starts, ends = np.r_[-np.inf, others[:, 0], np.inf], np.r_[-np.inf, others[:, 1], np.inf]
    before, after = ends[np.searchsorted(starts, own[:, 0]) - 1], starts[np.searchsorted(ends, own[:, 1], "right")]
    return np.stack([np.clip(before, own[:, 0] - pad, own[:, 0]), np.clip(after, own[:, 1], own[:, 1] + pad)], axis=1)
