"""`redact`: a recording with its speech silenced."""

from collections.abc import Sequence
from pathlib import Path

from talkspurt.activity import SPEECH, Activity, Segment
from talkspurt.audio.encode import audio_file, check_suffix
from talkspurt.audio.source import Audio
from talkspurt.editing.gains import GainCurve, walk
from talkspurt.labels.rules import REDACT_PAD, REDACT_THRESHOLD, SegmentRules
from talkspurt.recording.labelled import Labels, Subject, input_files, open_labelled
from talkspurt.speech.detect import detect
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, check_destination

_FADE = 0.01  # seconds, outside what is removed
_PAUSE = 0.5  # seconds; a shorter one may hide a soft word


def redact(
    audio: Subject,
    output: StrPath,
    *,
    labels: Labels = None,
    sample_rate: float | None = None,
    threshold: float = REDACT_THRESHOLD,
    pad: float = REDACT_PAD,
    threads: int | None = None,
) -> Activity:
    """Silence every voice on all channels, faint ones included, and return what was removed.

    No detector finds everything, so this promises no anonymity.

    Args:
        audio: A file or an array; or a result that came from one file, which then gives the labels too.
        output: The file to write. Its suffix picks the format.
        labels: A label file or a result, to use in place of detection.
        sample_rate: An array's rate in hertz.
        threshold: The probability of a voice from which sound is removed.
        pad: Seconds removed on each side of it too.
        threads: The most cores to use.
    """
    SegmentRules(threshold=threshold, pad=pad)
    check_suffix(output := Path(output))
    check_destination(output, input_files(audio, labels))

    def voices(inputs: Sequence[Audio]) -> Activity:
        return detect(
            inputs[0],
            sample_rate=sample_rate,
            faint=True,
            threshold=threshold,
            min_speech=0,
            min_silence=_PAUSE,
            threads=threads,
        )

    with open_labelled(audio, labels, sample_rate, voices) as labelled:
        if len(labelled.reels) > 1:
            raise TalkspurtError("redact takes one recording at a time")
        check_destination(output, labelled.files)
        (reel,) = labelled.reels
        spans = labelled.activity.anyone(pad)
        removed = GainCurve(spans, _FADE, reel.rate)
        with audio_file(output, reel.form(reel.whole)) as write:
            for start, block in walk(reel, reel.tape()):
                write(block * (1 - removed(start, block.shape[1])) + 0)  # + 0, or floats would keep their signs
            labelled.check_length()
        duration = labelled.duration
    segments = [
        Segment(start, min(end, duration), SPEECH) for start, end in spans.round(6).tolist() if start < duration
    ]
    return Activity(segments, (SPEECH,), duration, name=reel.source.stem, tracks=(reel.whole,))
