"""What `names` means for labels that were given, and not detected."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from talkspurt.audio.outline import STEP, summed
from talkspurt.maths.assignment import best_matching
from talkspurt.recording.labelled import Labelled
from talkspurt.results.sources import Sources
from talkspurt.speakers import naming
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.names import made_unique

_IN_ORDER = 0.1  # a log power in favour of the order given, which decides between tracks that sound the same


def with_names(labelled: Labelled, names: Sequence[str]) -> Labelled:
    """As in detection, there is one name per track, which its speaker takes too, or else one per speaker."""
    labels, sources = labelled.result.labels, labelled.result.sources
    speakers, tracks = list(labels.spans()), sources.tracks
    if len(names) == len(tracks) > 1:
        tracks = naming.named(tracks, [], names)[0]
        places = _places(labelled, Sources(tracks))
        new = dict(zip(places, made_unique(names[place] for place in places.values()), strict=True))
    elif len(names) == len(speakers):
        places = _numbered(sources, speakers)
        others = sorted(
            (each for each in speakers if each not in names), key=lambda each: places.get(each, len(tracks))
        )
        new = dict(zip(others, (name for name in names if name not in speakers), strict=True))
    else:
        raise TalkspurtError(
            f"{len(names)} names fit neither the {len(tracks)} tracks nor the labels' {len(speakers)} speakers"
        )
    new = {speaker: new.get(speaker, speaker) for speaker in speakers}
    renamed = replace(
        labels,
        speakers=tuple(new[each] for each in labels.speakers),
        segments=[each._replace(speaker=new[each.speaker]) for each in labels.segments],
        lines=[each._replace(speaker=new.get(each.speaker, each.speaker)) for each in labels.lines],
    )
    homes = Sources(tracks, {new[speaker]: tracks[place].name for speaker, place in places.items()})
    return replace(labelled, result=replace(labelled.result, labels=renamed, sources=homes))


def _places(labelled: Labelled, named: Sources) -> dict[str, int]:
    """The number of each speaker's track: the one that is now named after them, or else the one that they had."""
    speakers = sorted(labelled.result.labels.spans())  # so ana comes before ana-2
    by_name, before = _numbered(named, speakers), _numbered(labelled.result.sources, speakers)
    kept = {speaker: place for speaker, place in before.items() if place not in by_name.values()}
    return kept | by_name or _by_loudness(labelled)


def _numbered(sources: Sources, speakers: Sequence[str]) -> dict[str, int]:
    return {speaker: sources.tracks.index(track) for speaker, track in sources.nearest(speakers).items()}


def _by_loudness(labelled: Labelled) -> dict[str, int]:
    """For speakers whose names say nothing: the tracks, one each, on which they are loudest taken together."""
    spans = {speaker: own for speaker, own in labelled.result.labels.spans().items() if len(own)}
    if not 1 < len(spans) <= len(labelled.tracks):
        return {}
    levels = summed(labelled.outlines.transpose(2, 0, 1))
    levels = levels - levels.mean(axis=0)  # each track against the others
    running = np.pad(levels.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
    steps = [(own / STEP).clip(max=levels.shape[1]).astype(int) for own in spans.values()]
    means = np.array([np.diff(running[:, own]).sum(axis=(1, 2)) / max(np.diff(own).sum(), 1) for own in steps])
    means += _IN_ORDER * np.eye(*means.shape) - means.mean(axis=0)  # whatever the tracks' gains
    rows, places = best_matching(means - means.min())
    return {list(spans)[row]: int(place) for row, place in zip(rows, places, strict=True)}
