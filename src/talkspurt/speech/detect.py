"""When anyone speaks in one source, by any of the methods."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from talkspurt.audio import outline
from talkspurt.audio.fingerprints import fingerprint
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import SPEECH, Labels
from talkspurt.results.probabilities import Probabilities
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources
from talkspurt.speech.calibration import discounted
from talkspurt.speech.network.detector import network_probabilities
from talkspurt.speech.network.foreground import foreground_probabilities
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import using_cores

if TYPE_CHECKING:
    from talkspurt.speech.cnsc.model import Model


@dataclass(frozen=True)
class SpeechDetector:
    """A method with its settings, which `talkspurt.detect` describes. The `cnsc` methods come with their `model`."""

    method: str = "network"
    rules: SegmentRules = field(default_factory=SegmentRules)
    faint: bool = False
    model: "Model | None" = None
    viterbi: bool = False
    stream: int | None = None
    channel: int | None = None
    foreground: bool = False
    noise_odds: float = 1.0

    def __call__(self, whole: Source, threads: int | None) -> Result:
        chosen = whole.only(stream=self.stream, channel=self.channel)
        source = replace(chosen, outline=(heard := outline.Outline(chosen.channels)))
        with using_cores(threads, whole.duration):
            probabilities = self._probabilities(source)
            levels = heard.levels()
            speech = probabilities[outline.FRAMES // 2 :: outline.FRAMES][: levels.shape[1]]
            identity = fingerprint(outline.summed(levels), speech, source.duration)
        track = replace(source.track, stream=self.stream, channel=self.channel, fingerprint=identity)
        labels = Labels([], (SPEECH,), source.duration, source.stem)
        found = Probabilities(probabilities[np.newaxis], FRAME_STEP)
        return Result(labels, found, Sources((track,)), self.method).segmented(self.rules)

    def _probabilities(self, source: Source) -> Floats:
        if self.foreground:
            return discounted(foreground_probabilities(source), self.noise_odds)
        if self.method == "network":
            return discounted(network_probabilities(source, faint=self.faint), self.noise_odds)
        if self.model is not None:
            from talkspurt.speech.cnsc.detector import cnsc_probabilities

            return cnsc_probabilities(source, self.model, viterbi=self.viterbi)
        from talkspurt.speech import baselines

        return (baselines.sohn_probabilities if self.method == "sohn" else baselines.you_probabilities)(source)
