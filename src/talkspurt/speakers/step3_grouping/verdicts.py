"""What the grouping network says about some rows of signatures."""

from typing import NamedTuple

import numpy as np

from talkspurt.maths.logistic import sigmoid
from talkspurt.speakers.step2_signatures.sums import Signatures
from talkspurt.speakers.step3_grouping.features import grouping_inputs
from talkspurt.support.arrays import Floats, Integers
from talkspurt.support.networks import run_network


class Verdicts(NamedTuple):
    same: Floats  # (rows, rows) chance that the two rows share a talker
    pure: Floats  # (rows,) chance that one talker's signature can be learnt from the row
    nearest: Floats  # (rows, tracks) chance that the track is the row's nearest
    weights: Floats  # (rows,) how much the row counts in a group, by its purity and length


def judge(signatures: Signatures, pairs: Integers) -> Verdicts:
    inputs = {name: values[None] for name, values in grouping_inputs(signatures, pairs).items()}
    same, pure, scores = (output[0] for output in run_network("grouping", **inputs))
    pure = np.maximum(sigmoid(pure), np.float32(1e-3))
    nearest = np.exp(scores - scores.max(axis=1, keepdims=True))
    nearest /= nearest.sum(axis=1, keepdims=True)
    return Verdicts(sigmoid(same), pure, nearest, pure * inputs["weights"][0] + np.float32(1e-6))
