"""Each track against each rival: which is the louder, and which hears a sound first."""

from typing import NamedTuple

import numpy as np

from talkspurt.speakers.features import Feature
from talkspurt.speakers.live.running import Range, Smoothed
from talkspurt.speakers.live.tracks import COARSE, PHASE_BINS, STEP, Sound
from talkspurt.support.arrays import Complexes, Floats, Integers

_LEADS = 2 * (PHASE_BINS - 1)  # that are tried, 1/8 ms apart
_NO_LEAD = _LEADS // 2
_EDGES = np.array([2, 5, 9, 14, 21, 31, 46, 72])  # of the groups of leads, on each side
_GROUPS = np.r_[0, _NO_LEAD + 1 - _EDGES[::-1], _NO_LEAD + _EDGES]
_CENTRING = np.resize(np.array([1, -1], np.float32) / STEP, PHASE_BINS)  # moves a lead of 0 to the middle
_SMOOTHING = 0.3  # of each new step: a memory of 0.2 s
_HISTORY = 128  # blocks of shared sound in the ranges: a minute
_CLEAR_PEAK = 4.2  # standard deviations by which the likeliest lead stands out, if two tracks share a sound
_LEAST_HEARD = 0.1  # share of a block's cells that both tracks must hear

# Gains and latencies shift a pair's ratio and lead by an unknown amount. Both are highest when the track's wearer
# speaks and lowest when the rival's does, so their ranges show the shift.
PAIR_FEATURES = (
    Feature("bands", "level over the rival's, from the middle of the ratio's range", 1 / 2.5, width=COARSE),
    Feature("frames", "the same of each frame's loudness", 1 / 2.5, width=STEP),
    Feature("ratio", "level over the rival's, in the bands that both hear", 1 / 2.5),
    Feature("ratio_over_low", "that against the low end of its range", 1 / 2, -1),
    Feature("ratio_over_high", "and against the high end", 1 / 2, 1),
    Feature("ratio_middle", "the middle of that range", 1 / 2.5),
    Feature("peak", "the lasting peak over the rival's", 1 / 2.5),
    Feature("both_hear", "share of the bands that both hear", 3, -1),
    Feature("leads", "the strongest correlation in each group of leads", 18, -0.7, len(_GROUPS)),
    Feature("smooth_leads", "the same, of the smoothed correlation", 26, -0.5, len(_GROUPS)),
    Feature("lead_over_low", "the likeliest lead against the low end of its range"),
    Feature("lead_over_high", "and against the high end"),
    Feature("lead_low", "the low end"),
    Feature("lead_high", "the high end"),
    Feature("shared", "log of the blocks behind the ranges", 1 / 2, -1),
)


class Contrast(NamedTuple):
    """(steps, tracks, rivals, ...) differences between a track and its rival."""

    bands: Floats
    frames: Floats
    phases: Complexes


def rivals_of(tracks: int) -> Integers:
    """(tracks, tracks - 1): the other tracks, starting with the next."""
    return (np.arange(tracks)[:, None] + np.arange(1, tracks)) % tracks


def correlations(phases: Complexes) -> Floats:
    """The correlation at each lead, from -16 to 16 ms."""
    return np.fft.irfft(phases.conj(), _LEADS)  # type: ignore[return-value]


def likeliest_lead(strengths: Floats) -> Floats:
    """In milliseconds."""
    lead: Floats = (strengths.argmax(axis=-1) - _NO_LEAD).astype(np.float32) / 8
    return lead


def squeezed(lead: Floats) -> Floats:
    """Half a millisecond tells much, and ten tell little more."""
    return np.divide(np.arcsinh(2 * lead), 2)


class Pairs:
    """Follows the ranges of each pair's level ratio and lead. They change only in `end_block`."""

    def __init__(self, tracks: int) -> None:
        self._rivals = rivals_of(tracks)
        self._ratios, self._leads = Range(self._rivals.shape, _HISTORY), Range(self._rivals.shape, _HISTORY)
        self._smoothed = Smoothed(_SMOOTHING)
        self._block: list[tuple[Floats, Floats, Floats]] = []
        self._known = self._ranges()

    def compare(self, sound: Sound) -> tuple[Contrast, dict[str, np.ndarray]]:
        """The differences, and the values of PAIR_FEATURES."""
        bands, frames, peak = (
            each[:, :, None] - each[:, self._rivals] for each in (sound.levels, sound.loudness, sound.peak)
        )
        phases = (sound.phasors[:, :, None] * sound.phasors.conj()[:, self._rivals]).sum(axis=3) * _CENTRING
        both = sound.heard[:, :, None] * sound.heard[:, self._rivals]
        weight, weighted = both.sum(axis=3), np.vecdot(both, bands)
        correlation = correlations(phases)
        self._block.append((weight, weighted, correlation))

        middle = self._known["ratio_middle"]
        ratio = (weighted + 0.1 * middle) / (weight + 0.1)
        smooth = np.abs(self._smoothed(correlation))  # a microphone may be wired the other way round
        lead = likeliest_lead(smooth)
        values = {
            "bands": bands - middle[..., None],
            "frames": frames - middle[..., None],
            "ratio": ratio,
            "ratio_over_low": ratio - self._ratios.low,
            "ratio_over_high": ratio - self._ratios.high,
            "peak": peak,
            "both_hear": weight / COARSE,
            "leads": np.maximum.reduceat(np.abs(correlation), _GROUPS, axis=3),
            "smooth_leads": np.maximum.reduceat(smooth, _GROUPS, axis=3),
            "lead_over_low": squeezed(lead - self._leads.low),
            "lead_over_high": squeezed(lead - self._leads.high),
        }
        return Contrast(bands, frames, phases), values | self._known

    def end_block(self) -> None:
        """Add the steps since the last call to the ranges of those pairs that shared a sound."""
        weight, weighted, correlation = (np.concatenate(each).mean(axis=0) for each in zip(*self._block, strict=True))
        self._block.clear()
        strengths = np.abs(correlation)
        shared = (strengths.max(axis=2) > _CLEAR_PEAK * correlation.std(axis=2)) & (weight > _LEAST_HEARD * COARSE)
        if shared.any():
            self._ratios.add(weighted / np.maximum(weight, _LEAST_HEARD), shared)
            self._leads.add(likeliest_lead(strengths), shared)
            self._known = self._ranges()

    def _ranges(self) -> dict[str, Floats]:
        return {
            "ratio_middle": (self._ratios.low + self._ratios.high) / 2,
            "lead_low": squeezed(self._leads.low),
            "lead_high": squeezed(self._leads.high),
            "shared": np.log1p(self._leads.count, dtype=np.float32),
        }
