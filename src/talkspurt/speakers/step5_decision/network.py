"""The talker network, run once for each talker that the earlier steps found."""

import numpy as np

from talkspurt.audio.windows import scored
from talkspurt.maths.logistic import sigmoid
from talkspurt.recording.frames import Frames
from talkspurt.speakers.step1_survey.tracks import Survey, each_block
from talkspurt.speakers.step3_grouping.talkers import find_talkers
from talkspurt.speakers.step5_decision.evidence import evidence
from talkspurt.support.arrays import Floats
from talkspurt.support.networks import run_network

CONTEXT = 104  # frames on each side that one output of the network sees, rounded up to a stride
_WINDOW = 1536  # frames scored at once


def talker_probabilities(frames: Frames, survey: Survey, count: int | None) -> tuple[Floats, Floats]:
    """Each talker's probability of speech per frame, and of each track being their nearest."""
    tracks, length = frames.shape
    if len(survey.tracks) == 1:  # only one person spoke, and the other microphones did not hear them
        alone = each_block(lambda _, records: records["speech"][survey.tracks], frames, "Finding who speaks")
        return np.hstack(list(alone), dtype=np.float32), np.eye(tracks, dtype=np.float32)[survey.tracks]
    talkers = find_talkers(frames, survey, count)
    if talkers is None:
        return np.zeros((0, length), np.float32), np.zeros((0, tracks), np.float32)
    others = 1 - np.eye(len(talkers), dtype=np.float32)[None]

    def score(window: Floats, kept: slice) -> Floats:
        return sigmoid(run_network("talker", evidence=window[None], others=others)[0][0, :, kept])

    nearest = np.zeros((len(talkers), tracks), np.float32)
    nearest[:, survey.tracks] = talkers.overall.per_frame(talkers.overall.nearest)
    return scored(evidence(frames, survey, talkers), _WINDOW, CONTEXT, score)[:, :length], nearest
