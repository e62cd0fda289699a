"""How far an alignment can be trusted."""

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.matches import NEAR, spread
from talkspurt.recording.alignment.onsets import CHUNK, padded, score, shifted_products
from talkspurt.recording.frames import Frames
from talkspurt.recording.spool import Aligned
from talkspurt.results.alignment import Alignment

_WINDOW = 128  # frames (2 s) in each test of whether the tracks agree
_AGREEING = 3.2  # score of such a window; chance reaches it about once in a hundred
_TESTED_CHUNKS = 48
_ENOUGH_AGREEMENT = 15  # windows, for a match over less than half of the shorter track


def confidence(reference: Frames, track: Frames, alignment: Alignment) -> float:
    """Of the speech that both tracks recorded, the share in which their onsets agree; 0 for a brief overlap."""
    spans = _overlap(reference, track, alignment)
    chunks = [(start, stop) for first, stop in spans for start in range(first, stop, CHUNK)]
    moved, agreeing, spoken = Aligned([(track, alignment)], reference.shape[1]), 0, 0
    for index in spread(range(len(chunks)))[:_TESTED_CHUNKS]:
        start, stop = chunks[index]
        sums = shifted_products(reference, start, moved, start, NEAR)
        scores = score(*sums.reshape(len(sums), 2, -1, _WINDOW).sum(axis=3).swapaxes(0, 1)).max(axis=0)
        speech = np.maximum(*(padded(each, start, start + CHUNK)["speech"] for each in (reference, moved))) > 0.5
        speech[stop - start :] = False
        counted = speech.reshape(-1, _WINDOW).mean(axis=1) > 0.25
        agreeing += int(np.sum(counted & (scores > _AGREEING)))
        spoken += int(counted.sum())
    shared = sum(stop - start for start, stop in spans)
    brief = agreeing < _ENOUGH_AGREEMENT and 2 * shared < min(reference.shape[1], track.shape[1])
    return 0.0 if brief else round(agreeing / max(spoken, 1), 3)


def _overlap(reference: Frames, track: Frames, alignment: Alignment) -> list[tuple[int, int]]:
    """The spans of the reference's frames in which the track was recording."""
    times = np.r_[0, alignment.gaps().ravel(), alignment.end(track.shape[1] * FRAME_STEP)]
    edges = np.rint(times / FRAME_STEP).clip(0, reference.shape[1]).astype(int).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop > start]
