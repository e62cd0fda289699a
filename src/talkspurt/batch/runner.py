"""`detect_files`: one result for each of many recordings."""

import hashlib
import inspect
import os
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from talkspurt import __version__
from talkspurt.batch import layout, ledger, pools
from talkspurt.batch.layout import Task
from talkspurt.labels.rules import RULE_NAMES, SegmentRules
from talkspurt.results import formats
from talkspurt.speech.methods import CNSC_METHODS, chosen_method
from talkspurt.support import progress
from talkspurt.support.cores import USUAL_THREADS, check_count, usable_cores
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, make_folder, protect, write_atomically

_BATCH_BYTES = 8 << 20  # of input; a tenth of a second's work if it is not compressed
_BATCH_FILES = 64
_SMALL = 2 << 20  # bytes of input that are done before other processes would have started


@dataclass(frozen=True)
class Outcome:
    """The results that were `written`, those `skipped` as finished, and why each input that `failed` did."""

    written: list[Path]
    skipped: list[Path]
    failed: dict[Path, str]


def detect_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    format: str = "json",
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Outcome:
    """Run `detect` on files and folders, and mirror their layout in the `output` folder.

    A bad file does not stop the others. A result is skipped if it is finished, and neither its input nor the
    options have changed since.

    Args:
        inputs: Files, and folders with audio in or below them.
        output: The folder for the results.
        format: Their format.
        jobs: The most processes to use. By default, one for each core.
        scheduler: The address of a Dask scheduler whose workers have talkspurt, and see the same files.
        options: Those of `detect`.
    """
    chosen, folder = formats.choose("", format), Path(output)
    check_count(jobs, "jobs")
    jobs, threads = usable_cores(jobs), options.pop("threads", None)
    options = _prepared(options, threads)
    tasks = layout.tasks([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    results = {task: folder / (task.name + chosen.suffix) for task in tasks}
    protect((task.audio for task in tasks), results.values())
    for each in {folder, *(result.parent for result in results.values())}:
        make_folder(each)
    settings = hashlib.sha256(pickle.dumps((__version__, chosen.name, sorted(options.items())))).hexdigest()[:16]
    left = ledger.unfinished(tasks, folder, chosen.suffix, settings)

    sizes = {task: (ledger.state(task.audio) or [0])[0] for task in left}
    alone = scheduler is None and (jobs == 1 or len(left) < 2 or sum(sizes.values()) < _SMALL)
    options["threads"] = threads or (min(jobs, USUAL_THREADS) if alone else 1)
    work = partial(_work, os.getcwd() if scheduler else "", folder, chosen, options)
    if alone:
        done: Iterator[tuple[list[Task], list[str | None] | None]] = (([task], work([task])) for task in left)
    else:
        pool = partial(pools.cluster_pool, scheduler) if scheduler else partial(pools.local_pool, min(jobs, len(left)))
        done = pools.run_batches(pool, work, _batches(sizes, _BATCH_FILES if scheduler else jobs))

    errors: dict[Task, str | None] = {}
    try:
        for batch, messages in done:
            errors |= zip(batch, messages or [f"{batch[0].audio}: the process that read it died"], strict=True)
            progress.report(f"{len(errors)} of {len(left)} files", len(errors), len(left))
    except (CancelledError, ImportError, OSError) as error:
        raise TalkspurtError(f"{scheduler or 'the workers'}: the job broke off; run it again ({error!r})") from error
    return Outcome(
        written=[results[task] for task in left if errors[task] is None],
        skipped=[results[task] for task in tasks if task not in errors],
        failed={Path(task.audio): message for task in left if (message := errors[task])},
    )


def _prepared(options: dict[str, Any], threads: int | None) -> dict[str, Any]:
    """The options, checked once, and with the model and the noise sample read once."""
    from talkspurt.speech.detect import detect

    check_count(threads)
    call = inspect.signature(detect).bind(None, **options)
    call.apply_defaults()
    options = {name: value for name, value in call.arguments.items() if name not in ("audio", "threads")}
    SegmentRules().overridden(**{name: options[name] for name in RULE_NAMES})
    noise, model = options.pop("noise"), options.pop("model")
    options["method"] = chosen_method(options["method"], noise, model, options["viterbi"], options["faint"])
    if options["method"] in CNSC_METHODS:
        from talkspurt.speech.cnsc.detector import prepared

        options["model"] = prepared(options["method"], model, noise, options["sample_rate"])
    return options


def _batches(sizes: dict[Task, int], workers: int) -> list[list[Task]]:
    """Large files first, so that none is left for the end; small ones in groups, which spreads a call's cost."""
    most = min(max(len(sizes) // (4 * workers), 1), _BATCH_FILES)
    batches: list[list[Task]] = []
    filled = _BATCH_BYTES
    for task in sorted(sizes, key=lambda task: -sizes[task]):
        if filled + sizes[task] >= _BATCH_BYTES or len(batches[-1]) == most:
            batches.append([])
            filled = 0
        batches[-1].append(task)
        filled += sizes[task]
    return batches


def _work(
    base: str, folder: Path, format: formats.Format, options: dict[str, Any], batch: list[Task]
) -> list[str | None]:
    """For each task, None or what went wrong. Paths count from `base`."""
    from talkspurt.speech.detect import detect

    messages: list[str | None] = []
    for audio, name in batch:
        try:
            with progress.listening(None):
                found = detect(os.path.join(base, audio), **options)
            found = replace(found, name=name, tracks=(replace(found.tracks[0], file=audio),))
            write_atomically(os.path.join(base, folder, name + format.suffix), format.render(found), durable=False)
            messages.append(None)
        except Exception as error:
            messages.append(str(error) if isinstance(error, TalkspurtError) else f"{audio}: {error!r}")
    return messages
