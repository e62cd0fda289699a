"""The plan of `gate`: each track turned down wherever its own talker is silent."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from talkspurt.editing.plan import complement
from talkspurt.labels.rules import SLACK, SegmentRules
from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import bridged
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.results.sources import Track
from talkspurt.speakers.own_sounds import own_sounds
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


def unlabelled_sounds(labelled: Labelled) -> dict[str, Doubles]:
    """For each track that has a talker: the laughs, soft replies and other sounds of theirs that the labels lack."""
    result, owners = labelled.result, _nearest_names(labelled.result)
    tracks = [each for each in labelled.tracks if each.track.name in owners.values()]
    names = [each.track.name for each in tracks]
    speech = [_own_and_others(result.labels, owners, name)[0] for name in names]
    return dict(zip(names, own_sounds(tracks, speech, (result.rules or SegmentRules()).threshold), strict=True))


def quiet_spans(
    labelled: Labelled, pad: float, sounds: Mapping[str, Doubles], owners: Mapping[str, str] | None = None
) -> dict[str, Doubles]:
    """Where to turn down each track that has a talker. Its `sounds`, and time without labels, are left as they are.

    `owners` names each speaker's track, if that is not their nearest.
    """
    result, found = labelled.result, {}
    owners = owners or _nearest_names(result)
    for name in set(owners.values()):
        speaking, crosstalk = _own_and_others(result.labels, owners, name)
        spans = np.concatenate(
            [
                _padded(speaking, crosstalk, result.missing_pad(pad)),
                _padded(sounds.get(name, np.empty((0, 2))), crosstalk, pad),
                labelled.unlabelled,
            ]
        )
        found[name] = complement(bridged(spans[spans[:, 0].argsort()], SLACK))
    return found


def _nearest_names(result: Result) -> dict[str, str]:
    return {speaker: track.name for speaker, track in talkers_tracks(result).items()}


def _own_and_others(labels: Labels, owners: Mapping[str, str], track: str) -> tuple[Doubles, Doubles]:
    """When the talkers of a track speak, and when the rest do."""
    own = [segment for segment in labels.segments if owners[segment.speaker] == track]
    others = [segment for segment in labels.segments if owners[segment.speaker] != track]
    return replace(labels, segments=own).anyone(), replace(labels, segments=others).anyone()


def _padded(own: Doubles, others: Doubles, pad: float) -> Doubles:
    """Each span grows by `pad`, but only until somebody else speaks."""
    starts, ends = np.r_[-np.inf, others[:, 0], np.inf], np.r_[-np.inf, others[:, 1], np.inf]
    before, after = ends[np.searchsorted(starts, own[:, 0]) - 1], starts[np.searchsorted(ends, own[:, 1], "right")]
    return np.stack([np.clip(before, own[:, 0] - pad, own[:, 0]), np.clip(after, own[:, 1], own[:, 1] + pad)], axis=1)
