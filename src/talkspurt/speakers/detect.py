"""Who speaks when in several sources, by any of the methods."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from talkspurt.audio import outline
from talkspurt.audio.fingerprints import fingerprint
from talkspurt.audio.source import Source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import find_spans
from talkspurt.recording.analysis import Recording, read_recording
from talkspurt.recording.energies import BLOCK_STEP
from talkspurt.recording.frames import Frames
from talkspurt.results.probabilities import Probabilities
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources, Track
from talkspurt.speakers import naming, nica
from talkspurt.speakers.methods import NETWORK_RULES, NICA_METHODS, SPEAKER_METHODS
from talkspurt.speakers.step1_survey.rooms import survey_rooms
from talkspurt.speakers.step1_survey.tracks import Survey
from talkspurt.speakers.step3_grouping.talkers import count_talkers
from talkspurt.speakers.step5_decision.network import talker_probabilities
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError

MAX_SPEAKERS = 64
_log = logging.getLogger("talkspurt")


@dataclass(frozen=True)
class SpeakerDetector:
    """A method with its settings, which `talkspurt.detect_speakers` describes. `names` have been checked."""

    method: str = "network"
    rules: SegmentRules = NETWORK_RULES
    speakers: int | None = None
    names: Sequence[str] | None = None
    align: bool = True

    def __post_init__(self) -> None:
        if self.method not in SPEAKER_METHODS:
            raise TalkspurtError(f"no method {self.method!r}; choose from {', '.join(SPEAKER_METHODS)}")
        if self.speakers is not None and not (
            isinstance(self.speakers, Integral) and 1 <= self.speakers <= MAX_SPEAKERS
        ):
            raise TalkspurtError(f"speakers must be a whole number from 1 to {MAX_SPEAKERS}, not {self.speakers!r}")

    def __call__(self, sources: Sequence[Source], threads: int | None) -> Result:
        """The result on the `full_clock`."""
        with (
            using_cores(threads, sum(source.duration * source.channels for source in sources)),
            read_recording(sources, aligned=self.align, with_energies=self.method in NICA_METHODS) as recording,
        ):
            count = self._count(len(recording.tracks))
            if recording.energies is None:
                values, chances = talker_probabilities(*_survey(recording), count)
            else:
                found = count or min(count_talkers(*_survey(recording)), len(recording.tracks))
                values, chances = nica.nica_activity(recording.energies, found, self.method)

        step = FRAME_STEP if recording.energies is None else BLOCK_STEP
        if count is None:  # by the usual rules, so that `resegment` and a new call agree on who is there
            heard = [k for k, row in enumerate(values) if find_spans(row, step, recording.duration, NETWORK_RULES).size]
            values, chances = values[heard], chances[heard]
        nearest = np.array(naming.nearest_tracks(chances, count or len(chances)), int)
        values = np.pad(values, ((0, len(nearest) - len(chances)), (0, 0)))
        tracks = [
            _with_fingerprint(track, levels, values[nearest == index].max(axis=0, initial=0), step)
            for index, (track, levels) in enumerate(zip(recording.tracks, recording.outlines, strict=True))
        ]
        named = Sources(*naming.named(tracks, sorted(nearest), self.names))
        labels = Labels([], tuple(named.speaker_tracks), recording.duration, sources[0].stem)
        probabilities = Probabilities(values[nearest.argsort(kind="stable")], step)
        return Result(labels, probabilities, named, self.method).segmented(self.rules)

    def _count(self, tracks: int) -> int | None:
        """How many people speak, if the settings say so."""
        if self.names is None or len(self.names) == tracks:
            return self.speakers
        if self.speakers not in (None, len(self.names)):
            raise TalkspurtError(
                f"{len(self.names)} names fit neither the {tracks} tracks nor the {self.speakers} speakers"
            )
        return len(self.names)


def _survey(recording: Recording) -> tuple[Frames, Survey]:
    """The frames and their survey, unless they show one and the same microphone throughout."""
    frames, found = survey_rooms(recording.frames)
    if len(found.tracks) == 1 and found.copies.size:
        same = [recording.tracks[index] for index in (*found.tracks, *found.copies)]
        files = ", ".join(dict.fromkeys(track.file or "audio" for track in same))
        raise TalkspurtError(
            f"{files}: the tracks {', '.join(track.name for track in same)} are copies of the same sound, "
            "so talkers cannot be told apart (`detect` finds when anyone speaks)"
        )
    if len(found.tracks) == 1:
        only = recording.tracks[found.tracks[0]].name
        _log.warning(f"{only} is the single track with speech, so all speech on it counts as one talker's")
    return frames, found


def _with_fingerprint(track: Track, levels: np.ndarray, own_speech: Floats, step: float) -> Track:
    """The fingerprint comes from the speech of the track's own talkers, which `gate` and `separate` keep."""
    assert track.fingerprint
    times = track.alignment.clock_time((np.arange(len(levels)) + 0.5) * outline.STEP)
    speech = own_speech.take((times / step).astype(int), mode="clip")
    return replace(track, fingerprint=fingerprint(levels, speech, track.fingerprint.duration))
