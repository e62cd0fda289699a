"""`detect_speakers` and `speakers_files`: who speaks when."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from talkspurt.activity import Activity
from talkspurt.audio.source import Audio, Source
from talkspurt.batch.job import Work
from talkspurt.batch.runner import Outcome, Run
from talkspurt.jobs.arguments import SoundJob, for_many
from talkspurt.jobs.detect import LabelJob
from talkspurt.labels.rules import takes_rules
from talkspurt.recording import clocks
from talkspurt.recording.recorders import as_list, open_sources
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.speakers.detect import SpeakerDetector
from talkspurt.speakers.methods import NETWORK_RULES, NICA_METHODS, NICA_RULES
from talkspurt.speakers.naming import check_names
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, make_folder
from talkspurt.views.statistics import Row, check_table, rows_of, write_table


@takes_rules()
def detect_speakers(
    audio: Audio | Sequence[Audio],
    *,
    sample_rate: float | None = None,
    method: str = "network",
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    salvage: bool = False,
    threads: int | None = None,
    **rules: float | None,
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
        salvage: Read what is there of damaged files.
        threads: The most cores to use. By default, up to four.
        rules: See `SegmentRules`. None leaves the method's own default.

    Raises:
        TalkspurtError: For any fault in the audio or the options, and for tracks that cannot be told apart.
    """
    finder = TalkerFinder.of(method=method, speakers=speakers, names=names, align=align, named=True, **rules)
    with open_sources(as_list(audio), sample_rate, salvage) as sources:
        return Activity.of(finder.labels(sources, threads))


def speakers_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    multitrack: bool = False,
    format: str = "json",
    statistics: StrPath | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `detect_speakers` on many conversations. Each folder that holds recordings is one.

    Args:
        multitrack: Each file is a conversation, with a channel for each microphone.
        statistics: Also save the turn statistics of all conversations in this CSV or JSON file.
        inputs, output, format, jobs, scheduler, overwrite: As for `detect_files`.
        options: Those of `detect_speakers`.
    """
    run, settings = for_many(
        detect_speakers, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite
    )
    del settings["sample_rate"]
    salvage = settings.pop("salvage")
    job = _Speakers(formats.choose("", format), salvage, TalkerFinder.of(**settings, named=False), not multitrack)
    return with_statistics(run, job, statistics)


def with_statistics(run: Run, job: LabelJob | SoundJob, table: StrPath | None) -> Outcome:
    """Run a job that returns each conversation's rows, and save them all."""
    if table is not None:
        if Path(table).parent == run.folder:
            make_folder(run.folder)
        check_table(table, run.given)
    outcome, notes = run(job)
    if table is not None:
        write_table([row for rows in notes.values() for row in rows], table)
    return outcome


@dataclass(frozen=True)
class TalkerFinder:
    """The detector of every job on several tracks. Unless the user `named` them, they must belong together."""

    detector: SpeakerDetector
    named: bool

    @classmethod
    def of(
        cls,
        *,
        method: str = "network",
        speakers: int | None,
        names: Sequence[str] | None,
        align: bool = True,
        named: bool = True,
        **rules: float | None,
    ) -> "TalkerFinder":
        own = (NICA_RULES if method in NICA_METHODS else NETWORK_RULES).overridden(**rules)
        return cls(SpeakerDetector(method, own, speakers, check_names(names), align), named)

    def __call__(self, sources: Sequence[Source], threads: int | None) -> Result:
        """The result on the full clock."""
        result = self.detector(sources, threads)
        if self.detector.align and (doubt := clocks.unrelated(result.sources)):
            if not self.named:
                raise TalkspurtError(f"{doubt}; if they are one conversation, and in step, use --no-align")
            logging.getLogger("talkspurt").warning(doubt)
        return result

    def labels(self, sources: Sequence[Source], threads: int | None) -> Result:
        """The result on the first track's clock."""
        result = clocks.on_first_clock(self(sources, threads))
        if self.detector.align:
            clocks.log_alignment(result.sources)
        return result


@dataclass(frozen=True)
class _Speakers(LabelJob):
    finder: TalkerFinder
    by_folder: bool

    def run(self, work: Work[None], threads: int) -> list[Row]:
        with open_sources(work.task.paths, None, self.salvage) as sources:
            return rows_of(self.save(self.finder.labels(sources, threads), work).labels)
