"""Stretches as the separation hears them, each with the paths and the room tone learnt around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import soxr

from talkspurt.audio.spectra import RATE
from talkspurt.maths.stft import power
from talkspurt.recording.placed import Blocks
from talkspurt.speakers.separation.cells import LONG, SHORT, SILENCE, short_bands, short_frames, widened
from talkspurt.speakers.separation.paths import Solo, added, faded, solo_sums
from talkspurt.speakers.separation.stretches import Stretch
from talkspurt.speakers.separation.survey import Survey, within
from talkspurt.speakers.separation.tone import quietest_times, room_tone
from talkspurt.support.arrays import Complexes, Flags, Floats

_BEFORE, _AFTER = short_frames(0.128), short_frames(0.23)  # how far a long frame's middle reaches, and the room's echo
_MEMORY = 20 * RATE / LONG.hop  # frames of a talker's solo speech over which earlier ones fade to 1/e
_STEADY = 8  # windows for which a tone must last
_TONE_RISE = np.float32(1.5)  # by which the room tone may grow from one stretch to the next


@dataclass(frozen=True)
class Heard:
    """One stretch. It and `own_tones` have the voices' tracks, and the rest has the survey's channels."""

    stretch: Stretch
    samples: Floats  # at RATE; their long spectra are four times the size, and quickly made again
    bands: Floats  # short frames
    labelled: Flags  # (talkers, short frames)
    evident: Flags
    solos: Sequence[Solo | None]
    running: Flags  # the channels whose recorders run at some time in it
    tone: Floats  # (channels, short bins)
    lines: Floats  # (channels, long bins) of hum
    own_tones: Sequence[Floats]


class Layout(NamedTuple):
    """The `rates` and channel `counts` of all tracks, and the numbers of the `voices`' tracks among them."""

    rates: Sequence[int]
    counts: Sequence[int]
    voices: Sequence[int]

    def rows(self, track: int) -> np.ndarray:
        return sum(self.counts[:track]) + np.arange(self.counts[track])


def heard(stretch: Stretch, layout: Layout, survey: Survey) -> Heard:
    """What a stretch of all tracks holds by itself."""
    samples = _working(stretch.blocks, layout, survey)
    spectra, bands = LONG.forward(samples), short_bands(samples)
    times = stretch.start + SHORT.centres(bands.shape[1]) / RATE
    labelled = np.stack([within(talker.labelled, times) for talker in survey.talkers])
    evident = np.stack([within(talker.evident, times) for talker in survey.talkers])

    quiet = [quietest_times(each) for each in bands]
    tone = np.concatenate([room_tone(each[None], at, RATE) for each, at in zip(samples, quiet, strict=True)])
    own_tones = [
        room_tone(stretch.blocks[track], quiet[talker.reference], layout.rates[track])
        for track, talker in zip(layout.voices, survey.talkers, strict=True)
    ]
    centres = stretch.start + LONG.centres(spectra.shape[1]) / RATE
    alone = long_shares(labelled, len(centres)) > 0
    alone &= ((long_shares(labelled | evident, len(centres)) > 0).sum(axis=0) == 1) & stretch.holds(centres)
    recorded = (centres >= survey.running[:, :1]) & (centres <= survey.running[:, 1:])
    running, lines = recorded.sum(axis=1) > 0, _steadiest(spectra)
    alone &= recorded[running].all(axis=0)
    sums = partial(solo_sums, spectra, long_tone(tone, lines), running)
    solos = list(map(sums, map(np.flatnonzero, alone), survey.talkers))
    voices = stretch._replace(blocks=[stretch.blocks[track] for track in layout.voices])
    return Heard(voices, samples, bands, labelled, evident, solos, running, tone, lines, own_tones)


def with_neighbours(stretches: Iterable[Heard], earlier: Sequence[Solo | None]) -> Iterator[Heard]:
    """Each with the solo speech and the room tone of the next one too, and of all before it, which fade."""
    tones: Sequence[Floats] | None = None
    for now, coming in pairwise(chain(stretches, [None])):
        assert now
        earlier = [
            added([old and faded(old, float(np.exp(-new.frames / _MEMORY))), new], now.running) if new else old
            for old, new in zip(earlier, now.solos, strict=True)
        ]
        solos = [added(both, now.running) for both in zip(earlier, coming.solos, strict=True)] if coming else earlier
        around = [[now.tone, *now.own_tones]]
        around += [[coming.tone, *coming.own_tones]] if coming else []
        around += [[each * _TONE_RISE for each in tones]] if tones else []
        tones = [np.fmin.reduce(each) for each in zip(*around, strict=True)]
        yield replace(now, solos=solos, tone=tones[0], own_tones=tones[1:])


def long_shares(sounding: Flags, frames: int) -> Floats:
    """From (talkers, short frames), the share of each long frame; a little where a sound is only near its middle."""
    step = LONG.hop // SHORT.hop
    padded = np.pad(sounding, ((0, 0), (3 * step, 4 * step)))
    middles = 2 * step + step * np.arange(frames)
    window = np.hanning(4 * step + 1) ** 2
    shares = np.stack([np.convolve(each, window / window.sum(), "same")[middles] for each in padded])
    return np.asarray(widened(padded, _BEFORE, _AFTER)[:, middles] * (shares + 0.01), np.float32)


def long_tone(tone: Floats, lines: Floats) -> Floats:
    """Room tone of short bins at the long ones, with its `lines`, and never nothing."""
    places = np.linspace(0, SHORT.size // 2, LONG.size // 2 + 1)
    smooth = [np.interp(places, np.arange(len(each)), np.fmax(each, SILENCE)) for each in tone]
    return np.maximum(np.array(smooth, np.float32), lines)


def _steadiest(spectra: Complexes) -> Floats:
    """The least power in each bin, which is next to nothing unless the bin holds a steady tone."""
    inner = spectra[:, LONG.overlap : -LONG.overlap : 2]
    return np.asarray(power(inner).min(axis=1) if inner.shape[1] > _STEADY else 0 * power(spectra[:, 0]))


def _working(blocks: Blocks, layout: Layout, survey: Survey) -> Floats:
    """The survey's channels at RATE, scaled alike."""
    rows = [(row, rate) for block, rate in zip(blocks, layout.rates, strict=True) for row in block]
    samples = np.zeros((len(survey.channels), max(round(len(rows[0][0]) * RATE / rows[0][1]), 1)), np.float32)
    for out, channel in zip(samples, survey.channels, strict=True):
        put_resampled(rows[channel][0].astype(np.float32, copy=False), rows[channel][1], out, RATE)
    samples *= survey.scales
    return samples


def put_resampled(samples: Floats, rate: int, out: Floats, wanted: int) -> None:
    """As much as fits."""
    if rate != wanted and len(samples):
        samples = soxr.resample(samples, rate, wanted)
    out[: len(samples)] = samples[: len(out)]
