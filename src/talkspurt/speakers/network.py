"""The default method: find the talkers, unmix the bands, and run the talker network."""

import numpy as np

from talkspurt.audio.windows import overlapping
from talkspurt.maths.logistic import sigmoid
from talkspurt.recording.frames import Frames
from talkspurt.speakers.evidence import evidence
from talkspurt.speakers.survey import Survey, blocks
from talkspurt.speakers.talkers import find_talkers
from talkspurt.support.arrays import Floats
from talkspurt.support.networks import run_network

CONTEXT = 104  # frames on each side that one output of the network sees, rounded up to a stride
_WINDOW = 1536  # frames scored at once


def talker_probabilities(frames: Frames, survey: Survey, count: int | None) -> tuple[Floats, Floats]:
    """Each talker's probability of speech per frame, and of each track being their nearest."""
    tracks, length = frames.shape
    if len(survey.tracks) == 1:  # only one person spoke, and the other microphones did not hear them
        alone = [records["speech"][survey.tracks] for _, records in blocks(frames, "Finding who speaks")]
        return np.hstack(alone, dtype=np.float32), np.eye(tracks, dtype=np.float32)[survey.tracks]
    talkers = find_talkers(frames, survey, count)
    if talkers is None:
        return np.zeros((0, length), np.float32), np.zeros((0, tracks), np.float32)
    others = 1 - np.eye(len(talkers), dtype=np.float32)[None]
    parts = [
        sigmoid(run_network("talker", evidence=window[None], others=others)[0][0, :, kept])
        for window, kept in overlapping(evidence(frames, survey, talkers), _WINDOW, CONTEXT)
    ]
    nearest = np.zeros((len(talkers), tracks), np.float32)
    nearest[:, survey.tracks] = talkers.overall.nearest / (talkers.overall.frames[:, None] + np.float32(1e-9))
    return np.concatenate(parts, axis=1)[:, :length], nearest
