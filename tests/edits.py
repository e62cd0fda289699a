"""What the tests of split, gate and redact share."""

import numpy as np
import soundfile

from talkspurt import Activity, Segment
from tests.material import RATE


def labels(*segments):
    made = [Segment(*segment, "speech") if len(segment) == 2 else Segment(*segment) for segment in segments]
    return Activity(made, tuple(dict.fromkeys(each.speaker for each in made)), max([1, *(each.end for each in made)]))


def noise_file(path, subtype="PCM_16", channels=1, rate=RATE, seconds=6):
    soundfile.write(path, np.random.default_rng(0).uniform(-1, 1, (int(seconds * rate), channels)), rate, subtype)
    return soundfile.read(path, always_2d=True)[0]


def read(path):
    return soundfile.read(path, always_2d=True)[0]
