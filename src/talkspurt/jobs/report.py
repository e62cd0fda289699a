"""`report` and `report_files`: a page to look at and listen to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from talkspurt.activity import Activity
from talkspurt.audio.source import Source
from talkspurt.batch.job import Work
from talkspurt.batch.layout import Task
from talkspurt.batch.runner import Outcome
from talkspurt.jobs.arguments import LabelsFrom, Reading, SoundJob, Subject, for_many, given, label_folder
from talkspurt.jobs.names import with_names
from talkspurt.jobs.speakers import TalkerFinder, with_statistics
from talkspurt.recording.clocks import on_first_clock
from talkspurt.recording.given import Given
from talkspurt.recording.reference import Reference
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, check_destination
from talkspurt.views.report.page import write_page
from talkspurt.views.statistics import Row, rows_of

Tiers: TypeAlias = Sequence[str] | None


def report(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    reference: LabelsFrom = None,
    reference_tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    multitrack: bool = False,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    sound: bool = True,
    salvage: bool = False,
    threads: int | None = None,
) -> Activity:
    """Write a page that works offline, and return the result that it shows.

    Args:
        audio: One recording, or several tracks; or a result that came from files.
        output: The HTML file.
        labels: A label file or a result, to use in place of detection.
        tiers: The tiers or speakers to read from `labels` or, without those, from a `reference` file. By default,
            those that hold speech.
        reference: True labels, against which errors are marked.
        reference_tiers: The tiers or speakers to read from a `reference` file.
        sample_rate: The arrays' rate in hertz.
        multitrack: Take a single file's channels as microphones, and find who speaks when.
        speakers, names, align: As for `detect_speakers`. The first two imply `multitrack`.
        sound: Whether the page holds the audio, so that it can play.
        salvage: Read what is there of damaged files.
        threads: The most cores to use.
    """
    job = _Report(TalkerFinder.of(speakers=speakers, names=names, align=align), multitrack, sound)
    tiers, reference_tiers = _shared_out(tiers, reference_tiers, labels, reference)
    inputs = given("report", audio, labels, sample_rate, salvage, tiers)
    check_destination(output := Path(output), [*inputs.files, None if isinstance(reference, Activity) else reference])
    true = reference.result if isinstance(reference, Activity) else reference
    truth = None if true is None else Reference.of(true, inputs, reference_tiers)
    return Activity.of(job.write(inputs, output, truth, threads))


def report_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    each: bool = False,
    statistics: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `report` on many conversations. Each folder that holds recordings is one, or with `multitrack` each file.

    Args:
        each: Give each file a page of its own, as a recording from one microphone.
        inputs, output, statistics, jobs, scheduler, overwrite: As for `speakers_files`.
        options: Those of `report`. `labels` and `reference` are folders.
    """
    run, settings = for_many(report, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    settings["tiers"], reference_tiers = _shared_out(
        settings["tiers"], settings.pop("reference_tiers"), settings["labels"], settings["reference"]
    )
    reading, references = Reading.taken_from(settings), label_folder(settings.pop("reference"), "reference")
    multitrack, sound = settings.pop("multitrack"), settings.pop("sound")
    finder = TalkerFinder.of(**settings, named=False)
    job = _Report(finder, multitrack, sound, references, reference_tiers, not (each or multitrack), reading=reading)
    return with_statistics(run, job, statistics)


def _shared_out(tiers: Tiers, reference_tiers: Tiers, labels: LabelsFrom, reference: LabelsFrom) -> tuple[Tiers, Tiers]:
    """The tiers of the labels, and those of the reference."""
    from_file = not (reference is None or isinstance(reference, Activity))
    if reference_tiers is not None and not from_file:
        raise TalkspurtError("reference_tiers picks from a reference file, and none was given")
    return (None, tiers) if from_file and labels is None and reference_tiers is None else (tiers, reference_tiers)


@dataclass(frozen=True)
class _Report(SoundJob):
    finder: TalkerFinder
    multitrack: bool
    sound: bool
    references: str | None = None
    reference_tiers: Tiers = None
    by_folder: bool = False

    def target(self, task: Task, folder: Path) -> Path:
        return folder / f"{task.name}.html"

    def further_inputs(self, task: Task) -> Sequence[StrPath]:
        return [*super().further_inputs(task), *filter(None, [self._reference(task)])]

    def run(self, work: Work[Given], threads: int) -> list[Row]:
        file = self._reference(work.task)
        truth = Reference.of(file, work.inputs, self.reference_tiers) if file else None
        return rows_of(self.write(work.inputs, work.target, truth, threads, work.task.name).labels)

    def write(
        self, inputs: Given, output: Path, truth: Reference | None, threads: int | None, name: str = ""
    ) -> Result:
        settings = self.finder.detector
        multitrack = self.multitrack or settings.speakers is not None or settings.names is not None

        def detect(sources: Sequence[Source]) -> Result:
            if len(sources) == 1 and not multitrack:
                return SpeechDetector()(sources[0], threads)
            return on_first_clock(self.finder(sources, threads))

        with inputs.labelled(detect, multitrack=multitrack, align=settings.align, threads=threads) as found:
            labelled = with_names(found, settings.names) if inputs.labels and settings.names else found
            return write_page(labelled, output, truth, sound=self.sound, name=name)

    def _reference(self, task: Task) -> Path | None:
        return formats.label_file(self.references, task.name) if self.references else None
