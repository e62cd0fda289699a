"""`detect`: when anyone speaks."""

import os
from typing import TYPE_CHECKING

from talkspurt.activity import SPEECH, Activity, Track
from talkspurt.audio.source import Audio, Source, open_source
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels.rules import SegmentRules
from talkspurt.speech.methods import CNSC_METHODS, chosen_method
from talkspurt.speech.network.detector import network_probabilities
from talkspurt.support.arrays import Floats
from talkspurt.support.cores import using_cores

if TYPE_CHECKING:
    from talkspurt.speech.cnsc.model import Model


def detect(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    method: str | None = None,
    noise: Audio | None = None,
    model: "str | os.PathLike[str] | Model | None" = None,
    viterbi: bool = False,
    faint: bool = False,
    stream: int | None = None,
    channel: int | None = None,
    threshold: float | None = None,
    hysteresis: float | None = None,
    min_speech: float | None = None,
    min_silence: float | None = None,
    pad: float | None = None,
    max_speech: float | None = None,
    threads: int | None = None,
) -> Activity:
    """Find when anyone speaks in `audio`.

    Args:
        audio: A path, an open binary file, or a (samples,) or (channels, samples) array.
        sample_rate: The rate of arrays in hertz. Files give their own.
        method: "network", "cnsc", "cnsc-paper", "sohn" or "you". The default is "network", or "cnsc" if one of
            the next three is given.
        noise: A speech-free sample of the noise, for "cnsc".
        model: What `train` returned or saved, for "cnsc".
        viterbi: Take the likeliest path through the field of "cnsc", so that probabilities are 0 or 1.
        faint: Let "network" count faint and distant voices too.
        stream, channel: Hear only this one, counted from 1. By default, speech on any of them counts.
        threshold, hysteresis, min_speech, min_silence, pad, max_speech: See `SegmentRules`. None leaves the
            method's own default.
        threads: The most cores to use. By default, a long recording gets up to four.

    Raises:
        TalkspurtError: For any fault in the audio or the options.
    """
    method = chosen_method(method, noise, model, viterbi, faint)
    rules = SegmentRules().overridden(
        threshold=threshold,
        hysteresis=hysteresis,
        min_speech=min_speech,
        min_silence=min_silence,
        pad=pad,
        max_speech=max_speech,
    )
    with open_source(audio, sample_rate) as whole, using_cores(threads, whole.duration):
        source = whole.only(stream=stream, channel=channel)
        if method == "network":
            probabilities = network_probabilities(source, faint=faint)
        elif method in CNSC_METHODS:
            from talkspurt.speech.cnsc.detector import cnsc_probabilities, prepared

            probabilities = cnsc_probabilities(source, prepared(method, model, noise, sample_rate), viterbi=viterbi)
        else:
            probabilities = _baseline(method, source)
    track = Track(source.stem, source.file, stream, channel)
    return Activity(
        [], (SPEECH,), source.duration, probabilities[None], FRAME_STEP, source.stem, (track,), rules=rules
    ).resegment()


def _baseline(method: str, source: Source) -> Floats:
    from talkspurt.speech import baselines

    return (baselines.sohn_probabilities if method == "sohn" else baselines.you_probabilities)(source)
