"""`transcribe` and `transcribe_files`: who said what."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from talkspurt.activity import Activity
from talkspurt.audio.source import Source
from talkspurt.batch.job import Work
from talkspurt.batch.layout import Task
from talkspurt.batch.runner import Outcome
from talkspurt.jobs.arguments import LabelsFrom, Reading, Subject, for_many, given
from talkspurt.jobs.detect import LabelJob
from talkspurt.jobs.names import with_names
from talkspurt.jobs.speakers import TalkerFinder
from talkspurt.labels.rules import SegmentRules
from talkspurt.recording import clocks
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import Labelled, attach
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support.cores import USUAL_THREADS, check_count, usable_cores, using_cores
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath
from talkspurt.transcripts.models import checked_name
from talkspurt.transcripts.transcript import transcribed
from talkspurt.transcripts.whisper import Whisper, load_whisper

_log = logging.getLogger("talkspurt")


def transcribe(
    audio: Subject,
    *,
    model: StrPath = "small",
    language: str | None = None,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    multitrack: bool | None = None,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    threshold: float | None = None,
    device: str = "cpu",
    salvage: bool = False,
    threads: int | None = None,
) -> Activity:
    """Find who said what. The result has `lines` as well as `segments`, both on the first track's clock.

    Args:
        audio: One file or array per microphone, one with all tracks, one mixed track, or a result that came from files.
        model: A Whisper model for faster-whisper: a size, a name on the Hugging Face Hub, or a folder. A size or a
            name is downloaded on first use.
        language: Its code, such as "en". By default it is found, once for the whole recording.
        labels: A label file or a result, to use in place of detection. A mixed track gets its names from there.
        tiers: The tiers or speakers of a label file to read. By default, those that hold speech.
        sample_rate: The arrays' rate in hertz.
        multitrack: Whether a single file's channels are microphones. By default they are if they tell talkers apart.
        speakers, names, align, threshold: As for `gate`.
        device: "cpu", or "cuda" to run Whisper on an NVIDIA card.
        salvage: Read what is there of damaged files.
        threads: The most cores to use. By default, up to four.

    Raises:
        TalkspurtError: For any fault in the audio or the options, and for a model that cannot be had.
    """
    inputs = given("transcribe", audio, labels, sample_rate, salvage, tiers)
    finding = {"speakers": speakers, "names": names, "align": align, "threshold": threshold}
    return Activity.of(_Transcriber.of(model, language, device, multitrack, **finding)(inputs, threads))


def transcribe_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    each: bool = False,
    format: str = "json",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `transcribe` on many conversations. Each folder that holds recordings is one.

    Args:
        each: Each file is a recording of its own. Giving `multitrack` implies that.
        inputs, output, format, jobs, scheduler, overwrite: As for `detect_files`. Each process loads the model once.
        options: Those of `transcribe`. `labels` is a folder.
    """
    run, settings = for_many(transcribe, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    reading, chosen = Reading.taken_from(settings), formats.for_transcript("", format)
    transcriber = _Transcriber.of(**settings, named=False)
    if scheduler is None:  # a fault of the model is told once, and the processes find it downloaded
        transcriber.whisper(run.threads)
    by_folder = not each and transcriber.multitrack is None
    return run(_Transcribe(chosen, reading.salvage, transcriber, reading, by_folder))[0]


@dataclass(frozen=True)
class _Transcriber:
    """The options, checked. It holds only the model's name, so that it can travel to other processes."""

    model: str
    language: str | None
    device: str
    multitrack: bool | None
    finder: TalkerFinder

    @classmethod
    def of(
        cls, model: StrPath, language: str | None, device: str, multitrack: bool | None, **finding: Any
    ) -> "_Transcriber":
        finder = TalkerFinder.of(**finding)
        if device not in ("cpu", "cuda"):
            raise TalkspurtError(f"no device {device!r}; choose from cpu, cuda")
        code = None if language is None else re.split("[-_]", str(language).strip().lower())[0]  # en-GB is en
        return cls(checked_name(model), code, device, multitrack, finder)

    def whisper(self, threads: int | None) -> Whisper:
        check_count(threads)
        whisper = load_whisper(self.model, self.device, usable_cores(threads or USUAL_THREADS))
        if self.language is not None and self.language not in whisper.languages:
            known = ", ".join(sorted(whisper.languages))
            raise TalkspurtError(f"{self.model}: the model has no language {self.language!r}; choose from {known}")
        return whisper

    def __call__(self, inputs: Given, threads: int | None) -> Result:
        with inputs.open() as sources:
            whisper = self.whisper(threads)
            if inputs.labels is None:
                labelled = Labelled(self._detected(sources, threads), sources)
            else:
                labelled = self._attached(inputs.labels, sources, threads)
            if self.finder.detector.align:
                clocks.log_alignment(labelled.result.sources)
            if len(labelled.tracks) == 1 and sources[0].channels > 1 and self.multitrack is None:
                _log.info(f"{sources[0].name}: is heard as one mix; --multitrack takes its channels as microphones")
            with using_cores(1):
                return transcribed(labelled, whisper, self.language, detected=inputs.labels is None)

    def _detected(self, sources: Sequence[Source], threads: int | None) -> Result:
        settings = self.finder.detector
        count = settings.speakers or len(settings.names or ())
        if len(sources) > 1 or self.multitrack or (count > 1 and self.multitrack is None):
            return self.finder(sources, threads)
        if count > 1 or len(settings.names or ()) > 1:
            raise TalkspurtError(f"{sources[0].name}: talkers cannot be told apart in a mixed track without labels")
        if self.multitrack is None and not count and (found := self._told_apart(sources[0], threads)):
            return found
        rules = SegmentRules(threshold=settings.rules.threshold)
        mixed = SpeechDetector(rules=rules)(sources[0], threads)
        return with_names(Labelled(mixed, sources), settings.names).result if settings.names else mixed

    def _told_apart(self, source: Source, threads: int | None) -> Result | None:
        """The talkers, if one file's channels show several. Most often they are only the two sides of a mix."""
        if source.channels == 1:
            return None
        try:
            found = replace(self.finder.detector, speakers=None, names=None)([source], threads)
        except TalkspurtError as error:
            if isinstance(error.__cause__, OSError):  # a full disk says nothing about the channels
                raise
            return None  # they are copies; damage is found again in the mix
        return found if len(found.labels.speakers) > 1 else None

    def _attached(self, labels: Result, sources: Sequence[Source], threads: int | None) -> Labelled:
        settings = self.finder.detector
        multitrack = self.multitrack
        if multitrack is None and len(sources) == 1 and settings.names:
            multitrack = self._told_apart(sources[0], threads) is not None
        found = attach(labels, sources, multitrack=multitrack is not False, align=settings.align, threads=threads)
        found = with_names(found, settings.names) if settings.names else found
        speakers = {segment.speaker for segment in found.result.labels.segments}
        if len(sources) == 1 and self.multitrack is None and speakers - found.result.sources.nearest(speakers).keys():
            return replace(self, multitrack=False)._attached(labels, sources, threads)
        return found


@dataclass(frozen=True)
class _Transcribe(LabelJob):
    transcriber: _Transcriber
    reading: Reading
    by_folder: bool

    def further_inputs(self, task: Task) -> Sequence[StrPath]:
        return [file] if (file := self.reading.label_file(task)) else []

    def run(self, work: Work[None], threads: int) -> None:
        self.save(self.transcriber(self.reading.given(work.task), threads), work)
