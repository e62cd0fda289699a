"""Each talker's voice as their nearest microphone heard it, without the others. docs/separation.md has the method."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing

import numpy as np

from talkspurt.audio.spectra import RATE
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import Blocks, PlacedTrack, in_step
from talkspurt.speakers.separation.cells import LONG
from talkspurt.speakers.separation.listening import Layout, heard, with_neighbours
from talkspurt.speakers.separation.paths import Solo, added
from talkspurt.speakers.separation.stretches import Stretch, stretches
from talkspurt.speakers.separation.survey import Survey, surveyed, within
from talkspurt.speakers.separation.voices import voices_of
from talkspurt.support.arrays import Doubles
from talkspurt.support.cores import mapped, using_cores
from talkspurt.support.memory import release_freed_memory

_SECONDS = (5, 16)  # the shortest and the longest stretch
_SAMPLES = 2_400_000  # of all channels in a stretch, between those limits; each counts as at least 48 kHz
_MARGIN = 1  # seconds that a long frame and a path's taps reach
_ENOUGH = 6  # seconds of a talker's solo speech to start with


def separated(
    labelled: Labelled,
    voices: Sequence[tuple[str, PlacedTrack]],
    threads: int | None,
    sounds: Mapping[str, Doubles] | None = None,
) -> Iterator[Blocks]:
    """Consecutive stretches of all `voices`, each at the rate and with the channels of its own track.

    `sounds` has, by a track's name, the `own_sounds` of its talker. On a shared track nobody knows whose they are.
    """
    tracks, spans = labelled.tracks, labelled.result.labels.spans()
    homes = [[track for _, track in tracks].index(own.track) for _, own in voices]
    layout = Layout([each.placed.rate for each in tracks], [each.form.channels for each in tracks], homes)
    by_home = {home: (sounds or {}).get(tracks[home].track.name, ()) for home in homes if homes.count(home) == 1}
    own_sounds = [np.reshape(by_home.get(home, ()), (-1, 2)) for home in homes]
    release_freed_memory()  # of the detection
    with using_cores(threads, labelled.duration):
        survey = surveyed(tracks, list(map(layout.rows, homes)), [spans[name] for name, _ in voices], own_sounds)
        earlier = _first_solos(tracks, layout, survey, labelled.duration)
        alone = (heard(each, layout, survey) for each in _stretches(tracks, layout, "Separating"))
        rates = [layout.rates[home] for home in homes]
        yield from mapped(lambda each: voices_of(each, survey, rates), with_neighbours(alone, earlier))


def _seconds(layout: Layout) -> int:
    per_second = sum(max(rate, 3 * RATE) * count for rate, count in zip(layout.rates, layout.counts, strict=True))
    return int(np.clip(_SAMPLES // per_second, *_SECONDS))


def _stretches(tracks: Sequence[PlacedTrack], layout: Layout, stage: str) -> Generator[Stretch]:
    return stretches(in_step(tracks, stage), layout.rates, _seconds(layout), _MARGIN)


def _first_solos(tracks: Sequence[PlacedTrack], layout: Layout, survey: Survey, duration: float) -> list[Solo | None]:
    """Read ahead for the talkers who do not speak alone enough in the first two stretches."""
    times, seconds = np.arange(0, duration, LONG.hop / RATE), _seconds(layout)
    speaking = np.stack([within(talker.labelled, times) for talker in survey.talkers])
    alone = speaking & (speaking.sum(axis=0) == 1)
    wanted = alone & (np.cumsum(alone, axis=1) * LONG.hop / RATE <= _ENOUGH) & (times >= 2 * seconds)
    solos: list[Solo | None] = [None] * len(wanted)
    if not wanted.any():
        return solos
    with closing(_stretches(tracks, layout, "Learning")) as ahead:
        for stretch in ahead:
            if (needy := wanted[:, stretch.holds(times)].any(axis=1)).any():
                found = heard(stretch, layout, survey)
                for who in np.flatnonzero(needy).tolist():
                    solos[who] = added([solos[who], found.solos[who]], found.running)
            if not wanted[:, times >= stretch.stop].any():
                break
    return solos
