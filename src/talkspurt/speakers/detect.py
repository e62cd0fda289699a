"""`detect_speakers`: who speaks when."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from talkspurt.activity import Activity
from talkspurt.audio.source import Audio
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.spans import find_spans
from talkspurt.recording.analysis import read_recording
from talkspurt.recording.recorders import open_recorders
from talkspurt.speakers import naming, nica
from talkspurt.speakers.network import talker_probabilities
from talkspurt.speakers.talkers import count_talkers
from talkspurt.speech.methods import SPEAKER_METHODS
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError

MAX_SPEAKERS = 64
RULES = SegmentRules(hysteresis=0, min_silence=0.15)  # the talker network's output is smooth already


def detect_speakers(
    audio: Audio | Sequence[Audio],
    *,
    sample_rate: float | None = None,
    method: str = "network",
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    threshold: float | None = None,
    hysteresis: float | None = None,
    min_speech: float | None = None,
    min_silence: float | None = None,
    pad: float | None = None,
    max_speech: float | None = None,
    threads: int | None = None,
) -> Activity:
    """Find who speaks when, from microphones that may all hear everyone.

    Args:
        audio: A list of paths, open binary files or arrays, one per recorder; or one file or
            (tracks, samples) array that holds all tracks. Times follow the first track's clock.
        sample_rate: The arrays' rate in hertz. Files give their own.
        method: "network", or one of the paper's "smm-nica", "smem-nica" and "m-nica".
        speakers: How many people speak. By default it is found.
        names: One name per track, or else one per speaker in the order of their nearest tracks.
        align: Whether to search for the offset and drift between separate recorders.
        threshold, hysteresis, min_speech, min_silence, pad, max_speech: See `SegmentRules`. None leaves the
            method's own default.
        threads: The most cores to use. By default, up to four.

    Raises:
        TalkspurtError: For any fault in the audio or the options, and for tracks that cannot be told apart.
    """
    if method not in SPEAKER_METHODS:
        raise TalkspurtError(f"no method {method!r}; choose from {', '.join(SPEAKER_METHODS)}")
    if speakers is not None and not (isinstance(speakers, Integral) and 1 <= speakers <= MAX_SPEAKERS):
        raise TalkspurtError(f"speakers must be a whole number from 1 to {MAX_SPEAKERS}, not {speakers!r}")
    names = naming.check_names(names)
    rules = (nica.RULES if method in nica.METHODS else RULES).overridden(
        threshold=threshold,
        hysteresis=hysteresis,
        min_speech=min_speech,
        min_silence=min_silence,
        pad=pad,
        max_speech=max_speech,
    )
    with using_cores(threads), open_recorders(audio, sample_rate) as recorders:
        tracks = sum(len(recorder.tracks) for recorder in recorders)
        if names is not None and len(names) != tracks:
            speakers = speakers or len(names)
            if len(names) != speakers:
                raise TalkspurtError(f"{len(names)} names fit neither the {tracks} tracks nor the {speakers} speakers")
        with read_recording(recorders, aligned=align, with_energies=method in nica.METHODS) as recording:
            if recording.energies is None:
                probabilities, chances = talker_probabilities(recording.frames, recording.survey(), speakers)
            else:
                count = speakers or min(count_talkers(recording.frames, recording.survey()), tracks)
                probabilities, chances = nica.nica_activity(recording.energies, count, method)

    step = nica.BLOCK_STEP if method in nica.METHODS else FRAME_STEP
    if speakers is None:  # by the usual rules, so that `resegment` and a new call agree on who is there
        heard = [k for k, row in enumerate(probabilities) if find_spans(row, step, recording.duration, RULES).size]
        probabilities, chances = probabilities[heard], chances[heard]
    nearest = naming.nearest_tracks(chances, speakers or len(chances))
    probabilities = np.pad(probabilities, ((0, len(nearest) - len(chances)), (0, 0)))
    named_tracks, speaker_tracks = naming.named(recording.tracks, sorted(nearest), names)
    return Activity(
        segments=[],
        speakers=tuple(speaker_tracks),
        duration=recording.duration,
        probabilities=probabilities[sorted(range(len(nearest)), key=nearest.__getitem__)],
        frame_step=step,
        name=recorders[0].source.stem,
        tracks=named_tracks,
        speaker_tracks=speaker_tracks,
        rules=rules,
    ).resegment()
