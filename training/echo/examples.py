"""Calls as the network takes them: what the package's own tracker makes of them, with targets and costs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import maximum_filter1d

from talkspurt.audio.spectra import HANN, HOP, WINDOW
from talkspurt.speech.live.echo.bands import USED_BINS, banded
from talkspurt.speech.live.echo.filter import DENSITY
from talkspurt.speech.live.echo.tracker import EchoTracker
from talkspurt.speech.live.network import STEP
from talkspurt.support.arrays import Complexes, Floats
from training.corpus import Corpus
from training.echo.calls import Call, calls
from training.sounds import pick
from training.speech.sources import sources_of

_CALLS, _TOGETHER = 16, 8  # in a job, and in one batch of the tracker, which then stays in the cache
_LENGTHS = (112, 240, 240)  # steps; short calls are mostly first sentences
_LINGERING = 30  # frames after an echo, for which the ordinary network may still be swayed by it
_NEAR_USER = 10  # frames
_FALSE_ALARM, _UNHEARD_ECHO, _WITHOUT_ECHO = 8, 3, 0.3  # costs, against that of missing the user over an echo


def examples(corpus: Corpus, rng: Generator) -> list[dict[str, np.ndarray]]:
    made = list(calls(sources_of(corpus), _CALLS, pick(_LENGTHS, rng) * STEP * HOP, rng))
    found = []
    for first in range(0, _CALLS, _TOGETHER):
        group = made[first : first + _TOGETHER]
        features, clues = tracked(np.stack([c.microphone for c in group]), np.stack([c.playback for c in group]))
        found += [{"features": features[i], "clues": clues[i], **_targets(call)} for i, call in enumerate(group)]
    return [{name: values.astype(np.float16) for name, values in example.items()} for example in found]


def tracked(microphones: Floats, playbacks: Floats) -> tuple[Floats, Floats]:
    """(calls, frames, BANDS, CHANNELS) features and (calls, steps, CLUES), from (calls, samples)."""
    heard, played = _spectra(microphones, HOP), _spectra(playbacks, HOP // DENSITY)
    tracker, steps, features, clues = EchoTracker((len(heard),)), heard.shape[1] // STEP, [], []
    for step in zip(np.split(heard, steps, axis=1), np.split(played, steps, axis=1), strict=True):
        tracker.step(*step)
        features.append(np.moveaxis(tracker.features, 0, -1).copy())
        clues.append(tracker.clues.copy())
    return np.concatenate(features, axis=1), np.stack(clues, axis=1)


def _spectra(audio: Floats, hop: int) -> Complexes:
    """Frames of HOP are centred on those of the labels, and each of them ends where one of a smaller `hop` does."""
    after = (WINDOW - HOP) // 2
    padded = np.pad(audio, [(0, 0)] * (audio.ndim - 1) + [(WINDOW - hop - after, after)])
    return fft.rfft(sliding_window_view(padded, WINDOW, axis=-1)[..., ::hop, :] * HANN)[..., USED_BINS].copy()


def _targets(call: Call) -> dict[str, Floats]:
    """Where no echo can be heard, the ordinary network decides, so errors about the user count for little."""
    echo, noise = (banded(np.square(np.abs(_spectra(part, HOP)))) for part in (call.echo, call.noise))
    heard = (echo / (echo + noise + 1e-5 * echo.mean() + 1e-4)).mean(axis=1) > 0.1
    audible = maximum_filter1d(heard, _LINGERING + 1, origin=_LINGERING // 2)
    spoken = call.user.spoken
    far_from_user = maximum_filter1d(spoken, 2 * _NEAR_USER + 1) == 0
    costs = np.where(audible, np.where(far_from_user, _FALSE_ALARM, 1), _WITHOUT_ECHO) * (1 - 0.75 * call.user.unsure)
    audible_costs = np.where(heard & far_from_user, _UNHEARD_ECHO, np.where(audible & ~heard, 0.3, 1))
    return {"spoken": spoken, "costs": costs, "audible": audible, "audible_costs": audible_costs}
