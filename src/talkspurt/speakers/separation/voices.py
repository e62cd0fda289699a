"""One stretch of every voice, from what was heard in it and around it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator

from talkspurt.audio.spectra import BARK_FILTERS, RATE
from talkspurt.recording.placed import Blocks
from talkspurt.speakers.separation.cancelling import Canceller
from talkspurt.speakers.separation.cells import LONG, SHORT, SILENCE, short_bands, short_frames, smoothed, widened
from talkspurt.speakers.separation.listening import Heard, long_shares, long_tone, put_resampled
from talkspurt.speakers.separation.paths import Path, learnt_path
from talkspurt.speakers.separation.presence import Remainder, expected_bleed, unlabelled
from talkspurt.speakers.separation.restraint import restrain
from talkspurt.speakers.separation.survey import Survey
from talkspurt.speakers.separation.tone import settle
from talkspurt.support.arrays import Complexes, Flags, Floats

_REACH = short_frames(0.1), short_frames(0.45)  # before and after a talker's sound, beyond which it is not cancelled
_RAMP = np.arange(SHORT.hop, dtype=np.float32) / SHORT.hop


def voices_of(heard: Heard, survey: Survey, rates: Sequence[int]) -> Blocks:
    """The stretch's own part of each voice's track, at these `rates`, without the others."""
    talkers, rng = survey.talkers, np.random.default_rng(heard.stretch.first)
    canceller, sounding, shares = _prepared(heard, survey)
    bleeds, remainders = _cancelled(heard, canceller, sounding, _restrained(canceller, shares, rng))

    blocks = []
    for who, (block, rate, talker) in enumerate(zip(heard.stretch.blocks, rates, talkers, strict=True)):
        bleed = np.zeros(block.shape, np.float32)
        for row, out in zip(bleeds[who] / survey.scales[talker.own], bleed, strict=True):
            if row.any():
                put_resampled(row, RATE, out, rate)
        voice = block - bleed
        settle(voice, rate, np.nan_to_num(heard.own_tones[who]), remainders[who].depths(), rng)
        blocks.append(heard.stretch.kept(voice, rate))
    return blocks


def _prepared(heard: Heard, survey: Survey) -> tuple[Canceller, Flags, Floats]:
    """Also the labels with the sounds that they lack, in short frames, and the shares of long frames to cancel."""

    @cache
    def path(who: int, sounds: bool) -> Path:
        return learnt_path(heard.solos[who] if sounds else None, survey.talkers[who], len(heard.samples))

    def paths(sounding: Flags) -> list[Path]:
        return [path(who, bool(own.any())) for who, own in enumerate(sounding)]

    spectra, sounding = LONG.forward(heard.samples), heard.labelled | heard.evident
    canceller = Canceller(spectra, long_tone(heard.tone, heard.lines), survey.talkers, paths(sounding))
    frames = spectra.shape[1]
    roughly = canceller.bleed(long_shares(sounding, frames), unmixed=False)
    sounding |= unlabelled(_cancelled(heard, canceller, sounding, roughly)[1], sounding)
    canceller, shares = replace(canceller, paths=paths(sounding)), long_shares(sounding, frames)
    for who, doubtful in enumerate((shares > 0) & (long_shares(heard.labelled, frames) == 0)):
        shares[who, doubtful & ~canceller.travels(who, roughly[who], doubtful)] = 0
    return canceller, sounding, shares


def _restrained(canceller: Canceller, shares: Floats, rng: Generator) -> list[Complexes]:
    bleeds = canceller.bleed(shares, unmixed=True)
    for own, talker in zip(bleeds, canceller.talkers, strict=True):
        for row, channel in zip(own, talker.own, strict=True):
            restrain(row, canceller.spectra[channel], canceller.tone[channel], rng)
    return bleeds


def _cancelled(
    heard: Heard, canceller: Canceller, sounding: Flags, spectra: list[Complexes]
) -> tuple[list[Floats], list[Remainder]]:
    """From the `spectra` of the bleed on each talker's channels: its samples, and what it leaves of their reference."""
    talkers, length = canceller.talkers, heard.samples.shape[1]
    near = widened(sounding, *_REACH)
    others = near.sum(axis=0) > near
    bleeds = [LONG.inverse(each, length) * _fades(when)[:length] for each, when in zip(spectra, others, strict=True)]

    references = [talker.reference for talker in talkers]
    taken = np.concatenate([bleed[who.own == who.reference] for bleed, who in zip(bleeds, talkers, strict=True)])
    before = heard.bands[references]
    after = np.minimum(short_bands(heard.samples[references] - taken), before)
    tone = np.fmax(heard.tone[references], SILENCE) @ BARK_FILTERS
    expected = expected_bleed(after, sounding, talkers, canceller.paths)
    return bleeds, list(map(Remainder, before, after, expected, tone, heard.labelled | heard.evident))


def _fades(flags: Flags) -> Floats:
    """Short frames as a gain for each sample."""
    gains = smoothed(flags.astype(np.float32), 0)
    return np.asarray(gains[:-1, None] + np.diff(gains)[:, None] * _RAMP, np.float32).ravel()
