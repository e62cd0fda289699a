"""One stretch of every voice, from what was heard in it and around it."""

from collections.abc import Sequence

import numpy as np

from talkspurt.audio.spectra import BARK_FILTERS, RATE
from talkspurt.recording.placed import Blocks
from talkspurt.speakers.separation.cancelling import Canceller
from talkspurt.speakers.separation.cells import LONG, SHORT, SILENCE, short_bands, short_frames, smoothed, widened
from talkspurt.speakers.separation.listening import Heard, long_shares, long_tone, put_resampled
from talkspurt.speakers.separation.paths import learnt_path
from talkspurt.speakers.separation.presence import Remainder, expected_bleed, unlabelled
from talkspurt.speakers.separation.survey import Survey
from talkspurt.speakers.separation.tone import settle
from talkspurt.support.arrays import Flags, Floats

_REACH = short_frames(0.1), short_frames(0.45)  # before and after a talker's sound, beyond which it is not cancelled
_RAMP = np.arange(SHORT.hop, dtype=np.float32) / SHORT.hop


def voices_of(heard: Heard, survey: Survey, rates: Sequence[int]) -> Blocks:
    """The stretch's own part of each voice's track, at these `rates`, without the others."""
    talkers, rng = survey.talkers, np.random.default_rng(heard.stretch.first)
    paths = [learnt_path(solo, who, len(heard.spectra)) for solo, who in zip(heard.solos, talkers, strict=True)]
    canceller = Canceller(heard.spectra, long_tone(heard.tone), talkers, paths, rng)
    sounding = heard.labelled | heard.loudest
    _, roughly = _cancelled(heard, canceller, sounding, unmixed=False)
    bleeds, remainders = _cancelled(heard, canceller, sounding | unlabelled(roughly, sounding), unmixed=True)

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


def _cancelled(
    heard: Heard, canceller: Canceller, sounding: Flags, *, unmixed: bool
) -> tuple[list[Floats], list[Remainder]]:
    """The bleed on each talker's own channels at RATE, and what it leaves of their reference."""
    talkers, length = canceller.talkers, heard.samples.shape[1]
    spectra = canceller.bleed(long_shares(sounding, heard.spectra.shape[1]), unmixed=unmixed)
    near = widened(sounding, *_REACH)
    others = near.sum(axis=0) > near
    bleeds = [LONG.inverse(each, length) * _fades(when)[:length] for each, when in zip(spectra, others, strict=True)]

    references = [talker.reference for talker in talkers]
    taken = np.concatenate([bleed[who.own == who.reference] for bleed, who in zip(bleeds, talkers, strict=True)])
    before = heard.bands[references]
    after = np.minimum(short_bands(heard.samples[references] - taken), before)
    tone = np.fmax(heard.tone[references], SILENCE) @ BARK_FILTERS
    expected = expected_bleed(after, sounding, talkers, canceller.paths)
    return bleeds, list(map(Remainder, before, after, expected, tone, heard.labelled | heard.loudest))


def _fades(flags: Flags) -> Floats:
    """Short frames as a gain for each sample."""
    gains = smoothed(flags.astype(np.float32), 0)
    return np.asarray(gains[:-1, None] + np.diff(gains)[:, None] * _RAMP, np.float32).ravel()
