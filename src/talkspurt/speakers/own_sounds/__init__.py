"""Any sound from a talker's own place that their labels lack, such as a laugh or a soft "mm-hm".

It needs only the tracks and the labels, so a stored result serves as well as a new one.
docs/speakers.md has the method.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from talkspurt.audio.spectra import BANDS
from talkspurt.audio.windows import overlapping
from talkspurt.labels.spans import true_runs
from talkspurt.maths.logistic import sigmoid
from talkspurt.recording.placed import PlacedTrack, in_mono
from talkspurt.speakers.own_sounds.evidence import Voices, evidence
from talkspurt.speakers.own_sounds.levels import STEP, STEP_SAMPLES, Levels, measure, on_steps
from talkspurt.speech.mixtures import span_mask
from talkspurt.support.arrays import Doubles, Floats
from talkspurt.support.cores import mapped
from talkspurt.support.networks import run_network
from talkspurt.support.temporary import temporary_file, write_temporary

CONTEXT = 64  # steps on each side that one output of the network sees, at most
_WINDOW = 640  # steps (20 s) over which heads are taken to stay where they are
_IN_MEMORY = 64 << 20  # bytes of levels; more go to a temporary file, at 69 MB per track and hour
_EDGES = 0.4  # of the threshold: the probability down to which a sound lasts
_SHORTEST = 3  # steps outside the labels; less is only the vague edge of a word


def own_sounds(tracks: Sequence[PlacedTrack], speech: Sequence[Doubles], threshold: float) -> list[Doubles]:
    """For each talker's track, the (spans, 2) seconds outside its `speech` in which its talker makes a sound."""
    if not tracks:
        return []
    return [_spans(*each, threshold) for each in zip(_probabilities(tracks, speech), speech, strict=True)]


def _spans(probabilities: Floats, speech: Doubles, threshold: float) -> Doubles:
    """A sound must reach the `threshold`, and then counts from its first faint step to its last."""
    runs, sure = true_runs(probabilities >= _EDGES * threshold), np.r_[0, np.cumsum(probabilities >= threshold)]
    sounding = span_mask(runs[sure[runs[:, 1]] > sure[runs[:, 0]]], len(probabilities))
    runs = true_runs(sounding & ~on_steps(speech, 0, len(sounding)))
    return np.asarray(runs[runs[:, 1] - runs[:, 0] >= _SHORTEST] * STEP)


def _probabilities(tracks: Sequence[PlacedTrack], speech: Sequence[Doubles]) -> Floats:
    """(tracks, steps). The audio is read once, and its levels wait until each talker's usual one is known."""
    amplitudes, weights = np.zeros((len(tracks), len(tracks), BANDS)), np.zeros(len(tracks))
    with temporary_file(_IN_MEMORY) as file:
        windows = []
        for levels, kept in _measured(tracks, speech):
            sums, weight = levels.voice_sums()
            amplitudes, weights = amplitudes + sums, weights + weight
            write_temporary(file, levels.cells.tobytes())
            windows.append((levels.cells.nbytes, levels.speaking, kept))
        voices = Voices.of(amplitudes, weights)

        def stored() -> Iterator[tuple[Levels, slice]]:
            file.seek(0)
            for size, speaking, kept in windows:
                cells = np.frombuffer(file.read(size), np.float16)
                yield Levels(cells.reshape(-1, *speaking.shape, BANDS), speaking), kept

        def score(window: tuple[Levels, slice]) -> Floats:
            levels, kept = window
            return sigmoid(run_network("own_sounds", evidence=evidence(levels, voices))[0][:, kept])

        return np.hstack([np.empty((len(tracks), 0), np.float32), *mapped(score, stored())])


def _measured(tracks: Sequence[PlacedTrack], speech: Sequence[Doubles]) -> Iterator[tuple[Levels, slice]]:
    """Each window's levels, with the steps that are its own."""

    def of_window(numbered: tuple[int, tuple[Floats, slice]]) -> tuple[Levels, slice]:
        number, (samples, kept) = numbered
        samples = np.pad(samples, ((0, 0), (0, -samples.shape[1] % STEP_SAMPLES)))
        own = slice(kept.start // STEP_SAMPLES, -(-kept.stop // STEP_SAMPLES))
        first, count = number * _WINDOW - own.start, samples.shape[1] // STEP_SAMPLES
        return measure(samples, np.stack([on_steps(spans, first, count) for spans in speech])), own

    blocks = in_mono(tracks, "Listening for laughter")
    return mapped(of_window, enumerate(overlapping(blocks, _WINDOW * STEP_SAMPLES, CONTEXT * STEP_SAMPLES)))
