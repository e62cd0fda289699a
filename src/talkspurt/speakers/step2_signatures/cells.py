"""One block of the recording, as the time-frequency evidence that says where each sound came from."""

import numpy as np

from talkspurt.audio.spectra import MEL_FILTERS
from talkspurt.recording.frames import PHASE_BINS, PHASES, PHASORS, picked
from talkspurt.speakers.step1_survey.tracks import COARSE, DEPTH, Survey, coarse_levels
from talkspurt.support.arrays import Floats

# (PHASES, COARSE) weights of each phase bin in each band, and the band that each bin mostly belongs to
PHASE_BANDS: Floats = MEL_FILTERS[PHASE_BINS].reshape(-1, COARSE, 2).mean(axis=2)
BAND_OF_BIN = PHASE_BANDS.argmax(axis=1)
RISE = 2  # frames over which a rise in level is measured
_AUDIBLE = 1.0  # a cell starts to count 4 dB above the floor, and counts fully at twice that


class Cells:
    """Arrays are (tracks or pairs, frames, COARSE), except `cross`, which has PHASES bins."""

    def __init__(self, records: np.ndarray, survey: Survey, block: int) -> None:
        self.records = picked(records, survey.tracks)
        self.speech = self.records["speech"].astype(np.float32)
        self.levels = np.maximum(coarse_levels(self.records) - survey.usual[:, None], np.float32(-DEPTH))
        self.floors = survey.floors[block][:, None]
        self.heard = np.clip((self.levels - self.floors) / _AUDIBLE - 1, 0, 1)

        # Rising sound is direct sound: it says where the talker is, and a fading echo does not.
        loudest = self.levels.max(axis=0)
        rise = loudest - np.pad(loudest, ((RISE, 0), (0, 0)), mode="edge")[:-RISE]
        self.weights = self.heard.max(axis=0) * np.clip(0.6 + 0.5 * rise, 0.1, 1)

        # Only cells that both tracks hear compare them fairly: a high floor would pass for a near talker.
        first, second = survey.pairs
        self.both = self.heard[first] * self.heard[second]
        self.differences = self.levels[first] - self.levels[second]
        phases = self.records["phases"]
        if self.both.any():
            self.cross = PHASORS.take(phases[first] - phases[second])
            self.cross *= (self.both * self.weights).take(BAND_OF_BIN, axis=2)
        else:  # as in much of a call
            self.cross = np.zeros((*self.both.shape[:2], PHASES), np.complex64)
