"""`tune`: segment rules fitted to the user's own labels."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from talkspurt.batch.layout import find_tasks
from talkspurt.jobs.arguments import label_folder
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.tuning import Example, Tuning, tuned
from talkspurt.recording.given import gather
from talkspurt.results import formats
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support import progress
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath

_LEAST_SPEECH = 5.0  # seconds


def tune(
    inputs: StrPath | Sequence[StrPath],
    *,
    labels: StrPath | None = None,
    tiers: Sequence[str] | None = None,
    faint: bool = False,
    salvage: bool = False,
    threads: int | None = None,
) -> SegmentRules:
    """The rules with which `detect` comes closest to your corrected labels. Use them as `**vars(rules)`.

    They are the defaults unless others do better on audio that they were not fitted to.

    Args:
        inputs: Recordings, and folders with recordings in or below them. Each has a label file of the same stem.
        labels: A folder that holds the label files, laid out like the recordings, if they do not lie beside them.
        tiers: The tiers or speakers of the label files to read. By default, those that hold speech.
        faint: Fit the rules for `detect(faint=True)`.
        salvage: Read what is there of damaged files.
        threads: The most cores to use.
    """
    return fit_rules(inputs, labels=labels, tiers=tiers, faint=faint, salvage=salvage, threads=threads).rules


def fit_rules(
    inputs: StrPath | Sequence[StrPath],
    *,
    labels: StrPath | None,
    tiers: Sequence[str] | None,
    faint: bool,
    salvage: bool,
    threads: int | None,
) -> Tuning:
    """What `tune` returns, with the errors before and after."""
    folder, tasks, examples = label_folder(labels, "labels"), find_tasks(inputs, by_folder=False), list[Example]()
    places = [(folder, task.name) if folder else (os.path.dirname(task.title), Path(task.title).stem) for task in tasks]
    files = [formats.label_file(*place) for place in places]
    detector = SpeechDetector(faint=faint)
    for task, file in zip(tasks, files, strict=True):
        progress.report("Reading the recordings", len(examples), len(tasks))
        given = gather(task.paths, file, salvage=salvage, tiers=tiers)
        with progress.listening(None), given.labelled(logged=False) as labelled:
            found = detector(labelled.sources[0], threads)
            labelled.check_length()
        examples.append(Example(*found.likeliest(), found.labels.duration, labelled.result.labels.anyone()))
    spoken = sum(float(np.diff(each.truth.clip(max=each.duration)).sum()) for each in examples)
    if spoken < _LEAST_SPEECH:
        raise TalkspurtError(f"the labels hold {spoken:.1f} s of speech, and fitting takes {_LEAST_SPEECH:g} s or more")
    return tuned(examples, detector.rules)
