"""Any job on many recordings: on all cores or on a cluster, past failures, and resumed after an interruption."""

import hashlib
import os
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from talkspurt import __version__
from talkspurt.batch import messages, pools
from talkspurt.batch.job import Job, Work
from talkspurt.batch.layout import Task, check_folder, find_tasks
from talkspurt.support import progress
from talkspurt.support.cores import USUAL_THREADS, check_count, usable_cores
from talkspurt.support.errors import RefusedError, TalkspurtError, keeping_ctrl_c
from talkspurt.support.files import StrPath, check_destination, make_folder, state
from talkspurt.support.outputs import Finished, digest

_BATCH_BYTES = 8 << 20  # of input; a tenth of a second's work if it is not compressed
_BATCH_TASKS = 64
_SMALL = 2 << 20  # bytes of input that are done before other processes would have started


@dataclass(frozen=True)
class Outcome:
    """The results that were `written`, those `skipped` as finished, and why each input that `failed` did."""

    written: list[Path]
    skipped: list[Path]
    failed: dict[Path, str]


class _Report(NamedTuple):
    """What came of one task."""

    note: Any = None
    error: str | None = None
    messages: Sequence[tuple[int, str]] = ()


@dataclass(frozen=True)
class Run:
    """The options of every call on many recordings; `talkspurt.detect_files` describes them."""

    inputs: StrPath | Sequence[StrPath]
    folder: Path
    jobs: int | None = None
    scheduler: str | None = None
    overwrite: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        check_count(self.jobs, "jobs")
        check_count(self.threads)
        check_folder(self.folder)

    @property
    def given(self) -> Sequence[StrPath]:
        return [self.inputs] if isinstance(self.inputs, str | os.PathLike) else self.inputs

    def __call__(self, job: Job[Any]) -> tuple[Outcome, dict[Task, Any]]:
        """Also what the job returned for each task that is done, in this run or an earlier one."""
        if job.writes_audio and os.path.realpath(self.folder) in map(os.path.realpath, self.given):
            raise TalkspurtError(f"{self.folder}: the new audio would count as input next time; choose another folder")
        tasks = find_tasks(self.inputs, by_folder=job.by_folder, output=self.folder)
        settings = hashlib.sha256(pickle.dumps((__version__, job))).hexdigest()
        worker = _Worker(job, self.folder, settings, self.overwrite, 1, messages.level())
        used = os.path.lexists(self.folder)
        finished = {task: earlier for task in tasks if used and (earlier := worker.checked(task))}
        left = [task for task in tasks if task not in finished]
        make_folder(self.folder)
        if left:
            check_destination(self.folder / ".any", [])

        reports = self._reports(worker, left)
        notes = {task: finished[task].note if task in finished else reports[task].note for task in tasks}
        failed = {task: error for task in left if (error := reports[task].error)}
        return Outcome(
            written=[job.target(task, self.folder) for task in left if task not in failed],
            skipped=[job.target(task, self.folder) for task in finished],
            failed={Path(task.title): error for task, error in failed.items()},
        ), {task: note for task, note in notes.items() if task not in failed}

    def _reports(self, worker: "_Worker", tasks: list[Task]) -> dict[Task, _Report]:
        reports: dict[Task, _Report] = {}
        try:
            for batch, own in self._batches_done(worker, tasks):
                died = [_Report(error=f"{batch[0].title}: the process that read it died")]
                for task, report in zip(batch, own or died, strict=True):
                    reports[task._replace(base="")] = report
                    messages.repeat(task.name, report.messages)
                progress.report(f"{len(reports)} of {len(tasks)} recordings", len(reports), len(tasks))
        except (CancelledError, ImportError, OSError) as error:
            where = self.scheduler or "the workers"
            raise TalkspurtError(f"{where}: the job broke off; run it again ({error!r})") from error
        return reports

    def _batches_done(self, worker: "_Worker", tasks: list[Task]) -> Iterator[tuple[list[Task], list[_Report] | None]]:
        sizes = {task: sum((state(path) or (0, 0))[0] for path in task.inputs) for task in tasks}
        cores = usable_cores(self.jobs) if tasks else 1
        if self.scheduler:
            sizes = {task._replace(base=os.getcwd()): size for task, size in sizes.items()}
            worker = worker._replace(folder=self.folder.absolute())
            pool, workers = partial(pools.cluster_pool, self.scheduler), _BATCH_TASKS
        elif cores > 1 and len(tasks) > 1 and sum(sizes.values()) >= _SMALL:
            pool, workers = partial(pools.local_pool, min(cores, len(tasks))), cores
        else:
            worker = worker._replace(threads=self.threads or min(cores, USUAL_THREADS))
            return (([task], worker.do_batch([task])) for task in tasks)
        work = worker._replace(threads=self.threads or 1).do_batch
        return pools.run_batches(pool, work, _batches(sizes, workers))


class _Worker(NamedTuple):
    """All that another process needs for a batch of tasks."""

    job: Job[Any]
    folder: Path
    settings: str
    overwrite: bool
    threads: int
    log_level: int

    def do_batch(self, batch: list[Task]) -> list[_Report]:
        reports = []
        for task in batch:
            with messages.collected(self.log_level) as said, progress.listening(None):
                try:
                    with keeping_ctrl_c():
                        reports.append(_Report(self._do(task), None, said))
                except Exception as error:
                    cause = str(error) if isinstance(error, TalkspurtError) else repr(error)
                    named = cause.startswith((task.title, task.paths[0]))
                    reports.append(_Report(None, cause if named else f"{task.title}: {cause}", said))
        return reports

    def checked(self, task: Task) -> Finished | None:
        """The task's earlier run, if that will do. Otherwise refuse what it must not replace."""
        try:
            with messages.collected(self.log_level):  # the task says it all again in its turn
                work = self._prepared(task)
                if not (earlier := work.outputs.finished(self._stamp(task))):
                    self.job.claim(work)
        except RefusedError:
            raise
        except TalkspurtError:  # it fails again in its turn, and is listed then
            return None
        return earlier

    def _do(self, task: Task) -> Any:
        stamp, work = self._stamp(task), self._prepared(task)
        self.job.claim(work)
        with work.outputs.recording():
            note = self.job.run(work, self.threads)
        work.outputs.finish(stamp, note)
        return note

    def _prepared(self, task: Task) -> Work[Any]:
        return self.job.prepare(task, self.job.target(task, self.folder), self.overwrite)

    def _stamp(self, task: Task) -> str:
        """What changes when the task must be done again."""
        return digest(
            self.settings,
            [(os.path.abspath(path), state(path)) for path in (*task.paths, *self.job.further_inputs(task))],
        )


def _batches(sizes: dict[Task, int], workers: int) -> list[list[Task]]:
    """Large tasks first, so that none is left for the end; small ones in groups, which spreads a call's cost.

    The groups shrink towards the end, so that all workers finish together.
    """
    batches: list[list[Task]] = []
    filled = _BATCH_BYTES
    for done, task in enumerate(sorted(sizes, key=lambda task: -sizes[task])):
        most = min((len(sizes) - done) // (4 * workers), _BATCH_TASKS)
        if filled + sizes[task] >= _BATCH_BYTES or len(batches[-1]) >= most:
            batches.append([])
            filled = 0
        batches[-1].append(task)
        filled += sizes[task]
    return batches
