"""Separate recorders brought onto the first one's clock."""

from collections.abc import Sequence
from dataclasses import replace

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.alignment.fit import find_clock
from talkspurt.recording.frames import Frames
from talkspurt.recording.spool import Aligned
from talkspurt.results.alignment import Alignment

_REFERENCES = 4  # tried for each recorder, at most


def align(recorders: Sequence[Frames]) -> list[Alignment]:
    """Each recorder's place on the first one's clock.

    A recorder that shares no sound with the first is tried against others. If it shares none with them
    either, it stays as it is, with confidence 0, and can still serve as the reference of later ones.
    """
    placed = {0: Alignment()}
    waiting = list(range(1, len(recorders)))
    references = [0]
    for _ in range(_REFERENCES):
        if not waiting:
            break
        if not references:
            references.append(waiting.pop(0))
            placed[references[0]] = Alignment(confidence=0.0)
        place, frames = placed[references[0]], recorders[references.pop(0)]
        reference = Aligned([(frames, place)], max(round(place.end(frames.shape[1] * FRAME_STEP) / FRAME_STEP), 1))
        for index in waiting[:]:
            if found := find_clock(reference, recorders[index], f"Aligning track {index + 1}"):
                placed[index] = replace(found, confidence=min(found.confidence, place.confidence))
                waiting.remove(index)
                references.append(index)
    return [placed.get(index, Alignment(confidence=0.0)) for index in range(len(recorders))]
