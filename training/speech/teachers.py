"""Real talk that is too noisy to label by its level, with soft labels from three other detectors.

Silero, FireRedVAD and pyannote's segmentation 3.0 allow this use. The licences of TEN and of LiveKit's models do not.
"""

from typing import NamedTuple

import numpy as np

from training.corpus import Clip, Corpus, remembered

TEACHERS = ("silero", "omnivad", "pyannote")
SCORE_HOP = 160  # samples


class Taught(NamedTuple):
    clip: Clip
    scores: np.ndarray  # (frames, teachers) probabilities


def taught(corpus: Corpus) -> list[Taught]:
    """The narratives, the dialogues and the radio speech."""
    voices = [voice for kind in ("spontaneous", "radio") for voice in corpus.lively.get(kind, [])]
    clips = corpus.narratives + [clip for voice in voices for clip in voice]

    def scores() -> list[np.ndarray]:
        from benchmarks.adapters import RIVALS  # only here, since `benchmarks` limits thread pools when it loads

        teachers = [RIVALS[name] for name in TEACHERS]
        return [np.stack([teacher(clip.samples()) for teacher in teachers], axis=1) for clip in clips]

    return [Taught(*each) for each in zip(clips, remembered("teachers", clips, scores), strict=True)]
