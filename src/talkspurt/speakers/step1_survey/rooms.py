"""Which tracks share a room, and which hear each other only as the echo of a call, or not at all."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from talkspurt.maths.sliding import local_sum
from talkspurt.recording.alignment.echo import LONGEST_ECHO
from talkspurt.recording.alignment.matches import spread
from talkspurt.recording.alignment.onsets import CHUNK, onset_spectra, onsets_of, power_of, score
from talkspurt.recording.frames import Frames, picked
from talkspurt.speakers.step1_survey.echoes import WithoutEchoes, measure_echo
from talkspurt.speakers.step1_survey.tracks import Survey, survey
from talkspurt.support.arrays import Flags, Floats, Integers

_ALIKE = 0.5  # likeness from which two tracks plainly share a room, which spares most recordings the rest
_SAMPLED_CHUNKS = 24
_FLIGHT = 3  # frames (48 ms) within which shared sound is bleed
_BLEED = 6.0  # score of the onsets at such a delay, from which two tracks share a room
_ECHO = 8.0  # score at any longer delay, from which one track has an echo of the other
_LOUD = 0.05  # of the power of a track's loudest frames: 13 dB below them
_SURE_VOICE = 0.9  # probability that most of a person's speech reaches, even in noise
_LOUDER = 2.0  # 3 dB, by which a microphone gets louder at least when its owner speaks
_AUDIBLE = 1e-6  # of a track's highest power; the silence between two pieces of music lies below
_FFT = CHUNK + 256  # with room for the longest echo


def survey_rooms(frames: Frames) -> tuple[Frames, Survey]:
    """The frames without echoes, and a survey of them that knows each track's room."""
    found = survey(frames)
    alike = found.likeness >= _ALIKE
    if not _connected(alike).any():
        return frames, found
    starts = spread(range(0, frames.shape[1], CHUNK))[:_SAMPLED_CHUNKS]
    scores = _delay_scores(frames, found.tracks, starts)
    at_once, later = scores[range(-_FLIGHT, _FLIGHT + 1)].max(axis=0), scores[_FLIGHT + 1 : LONGEST_ECHO]
    echoing = later.max(axis=0) > np.maximum(at_once, _ECHO)  # a phrase that is said twice leaves a lesser peak
    bleeding = (at_once >= _BLEED) & ~echoing
    rooms = np.arange(frames.shape[0]) + len(alike)
    rooms[found.tracks] = _connected(alike | bleeding | bleeding.T)
    delays = _FLIGHT + 1 + later.argmax(axis=0)
    candidates = [
        measure_echo(frames, found.tracks[source], found.tracks[hearer], delays[source, hearer], starts)
        for source, hearer in np.argwhere(echoing)
    ]
    if echoes := list(filter(None, candidates)):
        frames = WithoutEchoes(frames, echoes)
    lone = [track for track in found.tracks.tolist() if np.count_nonzero(rooms == rooms[track]) == 1]
    if (music := _music(frames, lone, starts)) or echoes:
        found = survey(frames, without=music)
    return frames, replace(found, rooms=rooms[found.tracks])


def _delay_scores(frames: Frames, tracks: Integers, starts: list[int]) -> Floats:
    """(_FFT, sources, hearers): how well the onsets of a track's loud sounds agree with another's so much later.

    Negative delays are at the end. Faint sounds are left out, as two tracks may both have the echo of a third.
    """
    powers = np.hstack([power_of(records) for records in _chunks(frames, tracks, starts)])
    loud = _LOUD * np.percentile(powers, 99.5, axis=1, keepdims=True)
    sums = np.zeros((2, _FFT // 2 + 1, len(tracks), len(tracks)), np.complex64)
    for records in _chunks(frames, tracks, starts):
        rises = np.stack([onsets_of(own) for own in records])
        near_loud = local_sum((power_of(records) > loud).T, _FLIGHT).T[:, None, 1:-1] > 0
        sent, heard = (np.stack([onset_spectra(own, _FFT).T for own in each], 1) for each in (rises * near_loud, rises))
        for total, rows in zip(sums, (slice(-1), slice(-1, None)), strict=True):  # the bands, and their energy
            total += sent[..., rows].conj() @ heard[..., rows].swapaxes(1, 2)
    return score(*np.fft.irfft(sums, axis=1, norm="forward"))


def _music(frames: Frames, tracks: list[int], starts: list[int]) -> list[int]:
    """Those of the tracks that are nobody's microphone: no louder where they may have a voice, and never surely one."""
    parts = [(records["speech"], power_of(records)) for records in _chunks(frames, tracks, starts)]
    speech, power = map(np.hstack, zip(*parts, strict=True))

    def is_music(speech: np.ndarray, power: Floats) -> bool:
        voice, rest = speech > 0.5, (speech <= 0.5) & (power > _AUDIBLE * power.max())
        if not (voice.any() and rest.any()):
            return False
        return bool(np.median(speech[voice]) < _SURE_VOICE and power[voice].mean() < _LOUDER * power[rest].mean())

    return [track for track, *own in zip(tracks, speech, power, strict=True) if is_music(*own)]


def _chunks(frames: Frames, tracks: Integers | list[int], starts: list[int]) -> Iterator[np.ndarray]:
    return (picked(frames.read(start, min(start + CHUNK, frames.shape[1])), tracks) for start in starts)


def _connected(links: Flags) -> Integers:
    """For each track, the first of all those that a chain of links leads to."""
    reached = np.linalg.matrix_power(links | np.eye(len(links), dtype=bool), len(links))
    return np.array([row.argmax() for row in reached], np.intp)
