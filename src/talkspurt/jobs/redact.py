"""`redact` and `redact_files`: recordings with their voices silenced."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from talkspurt.activity import Activity
from talkspurt.audio.encode import KINDS, audio_file, check_suffix, checked_suffix, lossless_suffix
from talkspurt.audio.metadata import read_metadata
from talkspurt.batch.job import Work
from talkspurt.batch.layout import Task
from talkspurt.batch.runner import Outcome
from talkspurt.editing.defaults import REDACT_PAD, REDACT_THRESHOLD
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered, rendered_below
from talkspurt.jobs.arguments import LabelsFrom, Reading, SoundJob, Subject, for_many, given
from talkspurt.labels.rules import SLACK, SegmentRules
from talkspurt.labels.segments import plain_speech
from talkspurt.labels.spans import bridged
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import unlabelled
from talkspurt.recording.placed import PlacedTrack
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.results.sources import Sources
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, check_destination

_FADE = 0.01  # seconds, outside what is removed
_PAUSE = 0.5  # seconds; a shorter one may hide a soft word
_LOWEST_KEPT = 8000  # Hz; words can be followed from what lies below


def redact(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    threshold: float = REDACT_THRESHOLD,
    pad: float = REDACT_PAD,
    keep_above: float | None = None,
    keep_metadata: bool = False,
    salvage: bool = False,
    threads: int | None = None,
) -> Activity:
    """Silence every voice on all channels, faint ones included, and return what was removed.

    No detector finds everything, so this promises no anonymity.

    Args:
        audio: A file or an array; or a result that came from one file, whose segments are then removed as well.
        output: The file to write. Its suffix picks the format.
        labels: A label file or a result. Only its segments are removed, and nothing is detected.
        tiers: The tiers or speakers of a label file to read. By default, those that hold speech.
        sample_rate: An array's rate in hertz.
        threshold: The probability of a voice from which sound is removed.
        pad: Seconds removed on each side of it too.
        keep_above: Silence only what lies below so many hertz, so that bat calls survive.
        keep_metadata: Copy GUANO, BWF, iXML and comments, which may name people and places.
        salvage: Read what is there of a damaged file.
        threads: The most cores to use.
    """
    job = _Redact.of(threshold, pad, keep_above, keep_metadata)
    check_suffix(output := Path(output))
    inputs = given("redact", audio, labels, sample_rate, salvage, tiers)
    check_destination(output, inputs.files)
    return Activity.of(job.write(inputs, lambda _: output, threads))


def redact_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    suffix: str | None = None,
    format: str = "csv",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `redact` on files and folders. Beside each new recording, `NAME.removed.csv` lists what was removed.

    Args:
        suffix: The audio format, such as ".flac". By default it is lossless.
        format: The lists' format.
        inputs, output, jobs, scheduler, overwrite: As for `detect_files`.
        options: Those of `redact`. `labels` is a folder.
    """
    run, settings = for_many(redact, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    reading = Reading.taken_from(settings)
    job = replace(
        _Redact.of(**settings), reading=reading, suffix=checked_suffix(suffix), format=formats.choose("", format)
    )
    return run(job)[0]


@dataclass(frozen=True)
class _Redact(SoundJob):
    detector: SpeechDetector
    keep_above: float | None
    keep_metadata: bool
    suffix: str | None = None
    format: formats.Format = formats.FORMATS["csv"]
    writes_audio = True

    @classmethod
    def of(cls, threshold: float, pad: float, keep_above: float | None, keep_metadata: bool) -> "_Redact":
        if keep_above is not None and not (isinstance(keep_above, Real) and _LOWEST_KEPT <= keep_above < np.inf):
            raise TalkspurtError(f"keep_above must be {_LOWEST_KEPT} Hz or more, or words survive; not {keep_above!r}")
        rules = SegmentRules(threshold=threshold, min_speech=0, min_silence=_PAUSE, pad=pad)
        return cls(SpeechDetector(rules=rules, faint=True), keep_above, keep_metadata)

    def target(self, task: Task, folder: Path) -> Path:
        return folder / f"{task.name}.removed{self.format.suffix}"

    def claim(self, work: Work[Given]) -> None:
        """Only the audio tells which suffix is lossless, so it is opened if a file may be in the way."""
        work.outputs.claim([work.target])
        if any(os.path.lexists(_audio_file(work, suffix)) for suffix in ([self.suffix] if self.suffix else KINDS)):
            with work.inputs.open() as sources:
                work.outputs.claim([self._output(work, unlabelled(sources[:1]).placed[0].whole)])

    def run(self, work: Work[Given], threads: int) -> None:
        removed = self.write(work.inputs, partial(self._output, work), threads, durable=False)
        formats.write(removed.named(work.task.name), work.target, format=self.format.name, durable=False)

    def write(
        self, inputs: Given, output: Callable[[PlacedTrack], Path], threads: int | None, *, durable: bool = True
    ) -> Result:
        """`output` names the new file, once the recording is open."""
        if len(inputs.inputs) > 1:
            raise TalkspurtError("redact takes one recording at a time; `redact_files` takes many")
        with inputs.labelled(lambda sources: self.detector(sources[0], threads), threads=threads) as labelled:
            whole, results = labelled.placed[0].whole, [labelled.result]
            if inputs.carried:  # it was made to find speech, and not to miss no voice
                results.append(self.detector(labelled.sources[0], threads))
            spans = np.concatenate([each.labels.anyone(each.missing_pad(self.detector.rules.pad)) for each in results])
            spans = bridged(spans[spans[:, 0].argsort()], SLACK)
            plan = Plan(quiet={whole.track.name: spans}, fade=_FADE, fades_inside=False)
            spared = self.keep_above is not None and self.keep_above < whole.form.rate / 2
            metadata = read_metadata(labelled.sources[0]) if self.keep_metadata else None
            with audio_file(output(whole), whole.form, durable=durable, metadata=metadata) as write:
                for (block,) in (
                    rendered_below(self.keep_above or 0, plan, whole) if spared else rendered(plan, [whole])
                ):
                    write(block)
                labelled.check_length()
            duration, name = labelled.duration, labelled.sources[0].stem
        removed = plain_speech(spans[spans[:, 0] < duration].round(6).clip(max=duration), duration, name)
        method = None if inputs.labels and not inputs.carried else self.detector.method
        return Result(removed, None, Sources((whole.track,)), method, self.detector.rules)

    def _output(self, work: Work[Given], whole: PlacedTrack) -> Path:
        return _audio_file(work, self.suffix or lossless_suffix(whole.placed.source.file, whole.form))


def _audio_file(work: Work[Given], suffix: str) -> Path:
    """A task's name keeps its suffix where two recordings have the same stem."""
    return work.target.with_name(Path(work.task.name).name.removesuffix(suffix) + suffix)
