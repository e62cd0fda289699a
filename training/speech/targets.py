"""What each output should say about each frame of a mixture, and what an error there costs."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter1d, uniform_filter1d

from talkspurt.audio.spectra import FRAME_STEP, HOP
from talkspurt.labels.spans import true_runs
from talkspurt.support.arrays import Floats
from training.speech.mixtures import Mixture

SPEECH, VOICE, FOREGROUND, LIVE, LEVEL = range(5)  # rows of the targets and costs
# A pause in talk is not speech, but outranks other silence, so that a low threshold gives whole utterances.
_PAUSE_SECONDS, _PAUSE_TARGETS = (0.2, 0.5, 1, 2, 3), (0.3, 0.22, 0.16, 0.06, 0)
_EDGE_TARGET, _EDGE_SECONDS = 0.15, 0.25  # and so do the moments before and after talk
_FAINT_TARGET, _SONG_TARGET = 0.03, 0.15
_DROWNED_DB = (0, 10)  # over the noise; talk is drowned up to the first, and clear from the second
_NEAR_VOICE, _AROUND_WORD = 25, 70  # frames
_LEVEL_FRAMES = 125  # a voice's level is its mean power over these
_LEVEL_LIMITS = (-4, 8)  # natural logs, against a frame's own power


class Costs(NamedTuple):
    """Against an error in or beside talk. False alarms have a cost for each row of the targets."""

    without_speech: tuple[float, ...]  # a false alarm in a mixture that holds no speech
    between_talk: tuple[float, ...]  # and one far from any voice, in a mixture that does
    outburst: float  # a live false alarm on a cough or the like
    lone_word: float  # missing one, at most; otherwise its few frames would count for nothing
    faint: float = 1  # taking a voice that is too faint to follow for speech
    background: float = 1  # taking a voice that is plain, but far quieter, for the foreground
    drowned: float = 1  # missing talk that is no louder than the noise; a guess at it is a false alarm elsewhere
    rare: float = 1  # missing a shout or a whisper
    cry: float = np.inf  # the most that a false alarm on a wordless cry costs, as it is so like a shouted word


def targets_and_costs(mixture: Mixture, costs: Costs) -> tuple[Floats, Floats]:
    """Each is (4, frames), for the rows before LEVEL."""
    nothing = np.zeros(len(mixture.audio) // HOP, np.float32)
    near, other = (nothing if part is None else part.spoken for part in (mixture.near, mixture.other))
    behind = other * (1 - near)
    sung = mixture.other is not None and mixture.other.style == "song"
    speech, voice = near + behind * mixture.followed, near + behind
    ranked = np.maximum.reduce([speech, _pauses(speech > 0.5), behind * (_SONG_TARGET if sung else _FAINT_TARGET)])
    targets = np.stack([ranked, voice, near + behind * mixture.in_front, ranked])

    far_from_voice = maximum_filter1d(voice, 2 * _NEAR_VOICE + 1) == 0
    alarms, misses = _alarm_costs(mixture, speech, costs), _miss_costs(mixture, speech, costs)
    weights = np.where(far_from_voice, alarms[:, None], 1 + speech * (misses - 1))
    for part in (mixture.near, mixture.other):
        weights *= 1 if part is None else 1 - 0.75 * part.unsure
    weights[[SPEECH, LIVE]] *= 1 - behind * (0.6 if sung else 3 * mixture.followed * (1 - mixture.followed))
    if not mixture.followed and not sung:
        weights[[SPEECH, FOREGROUND, LIVE]] *= 1 + behind * (costs.faint - 1)
    weights[VOICE] *= 1 if mixture.noise.voiceless else voice
    weights[VOICE] *= 1 - behind * (mixture.snr_db < -7)  # where it drowns, nobody can tell
    if mixture.followed:  # nothing is in the background until the near talker has spoken
        weights[FOREGROUND] *= 1 - behind * (np.cumsum(near) < 10)
        weights[FOREGROUND] *= 1 + behind * (costs.background - 1) * (mixture.in_front == 0)
    return targets, weights


def levels_and_costs(mixture: Mixture, powers: Floats) -> tuple[Floats, Floats]:
    """The LEVEL row: the log of how loud the voice in each frame usually is, over that frame's own power."""
    nothing = np.zeros(len(powers), np.float32)
    near, other = (nothing if part is None else part.spoken for part in (mixture.near, mixture.other))
    behind = other * (maximum_filter1d(near, _NEAR_VOICE) == 0)  # clear of the near talker's reverberation

    def usual(spoken: Floats) -> np.ndarray:
        window = np.ones(_LEVEL_FRAMES)
        return np.convolve(spoken * powers, window, "same") / (np.convolve(spoken, window, "same") + 1e-6)

    levels = np.log(np.where(near > 0, usual(near), usual(behind)) + 1e-20) - np.log(powers + 1e-20)
    return levels.clip(*_LEVEL_LIMITS), near + behind * mixture.followed


def _alarm_costs(mixture: Mixture, speech: Floats, costs: Costs) -> np.ndarray:
    if speech.any():
        return np.array(costs.between_talk)
    alarms = np.array(costs.without_speech)
    if not mixture.noise.human:
        return alarms
    alarms[LIVE] = costs.outburst
    return alarms if mixture.noise.voiceless else np.minimum(alarms, costs.cry)


def _miss_costs(mixture: Mixture, speech: Floats, costs: Costs) -> np.ndarray:
    share = uniform_filter1d(speech, 2 * _AROUND_WORD + 1)
    misses = np.tile(np.clip((0.4 / np.maximum(share, 0.01)) ** 1.5, 1, costs.lone_word), (4, 1))
    misses[[SPEECH, FOREGROUND, LIVE]] *= np.interp(mixture.snr_db, _DROWNED_DB, (costs.drowned, 1))
    for part in (mixture.near, mixture.other):
        if part is not None and part.style in ("shout", "whisper"):
            misses *= 1 + part.spoken * (costs.rare - 1)
    return misses


def _pauses(spoken: np.ndarray) -> Floats:
    if not spoken.any():
        return np.zeros(len(spoken), np.float32)
    targets = _EDGE_TARGET * np.exp(-distance_transform_edt(~spoken) * FRAME_STEP / _EDGE_SECONDS)
    for start, stop in true_runs(spoken).ravel()[1:-1].reshape(-1, 2):
        floor = np.interp((stop - start) * FRAME_STEP, _PAUSE_SECONDS, _PAUSE_TARGETS)
        targets[start:stop] = np.maximum(targets[start:stop], floor)
    return targets
