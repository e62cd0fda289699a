"""A stand-in for Whisper."""

import talkspurt
from talkspurt.labels.spans import bridged, true_runs
from tests.material import RATE


class StandIn:
    """Hears a word in each burst of sound, and French wherever it gets under 5 s."""

    languages = ("en", "fr")

    def __init__(self):
        self.heard = []

    def chances(self, samples):
        return {"fr": 0.9, "en": 0.1} if len(samples) < 5 * RATE else {"fr": 0.2, "en": 0.8}

    def words(self, samples, language):
        self.heard.append((len(samples) / RATE, language))
        levels = samples[: len(samples) // 160 * 160].reshape(-1, 160).std(axis=1)
        bursts = bridged(true_runs(levels > 0.1 * levels.max()), 10) / 100
        return [talkspurt.Word(start, end, " la") for start, end in bursts.tolist()]
