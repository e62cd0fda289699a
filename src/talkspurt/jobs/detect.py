"""`detect` and `detect_files`: when anyone speaks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talkspurt.activity import Activity
from talkspurt.audio.source import Audio, open_source
from talkspurt.batch.job import Job, Work, paths_from
from talkspurt.batch.layout import Task
from talkspurt.labels.rules import SegmentRules, takes_rules
from talkspurt.results import formats
from talkspurt.results.result import Result
from talkspurt.speech.calibration import noise_odds
from talkspurt.speech.detect import SpeechDetector
from talkspurt.speech.methods import CNSC_METHODS, chosen_method
from talkspurt.support.cores import using_cores
from talkspurt.support.files import StrPath
from talkspurt.support.outputs import Outputs

if TYPE_CHECKING:
    from talkspurt.batch.runner import Outcome
    from talkspurt.speech.cnsc.model import Model


@takes_rules()
def detect(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    method: str | None = None,
    noise: Audio | None = None,
    model: "StrPath | Model | None" = None,
    viterbi: bool = False,
    faint: bool = False,
    foreground: bool = False,
    stream: int | None = None,
    channel: int | None = None,
    salvage: bool = False,
    threads: int | None = None,
    **rules: float | None,
) -> Activity:
    """Find when anyone speaks in `audio`.

    Args:
        audio: A path, an open binary file, or a (samples,) or (channels, samples) array.
        sample_rate: The rate of arrays in hertz. Files give their own.
        method: "network", "cnsc", "cnsc-paper", "sohn" or "you". The default is "network", or "cnsc" if `model` or
            `viterbi` is given.
        noise: A speech-free sample of the noise. "cnsc" learns it, and "network" gets stricter if it is fooled by it.
        model: What `train` returned or saved, for "cnsc".
        viterbi: Take the likeliest path through the field of "cnsc", so that probabilities are 0 or 1.
        faint: Let "network" count faint and distant voices too.
        foreground: Let "network" count only the near talker. Once they have spoken, far quieter voices are left out.
        stream, channel: Hear only this one, counted from 1. By default, speech on any of them counts.
        salvage: Read what is there of a damaged file.
        threads: The most cores to use. By default, a long recording gets up to four.
        rules: See `SegmentRules`. None leaves the method's own default.

    Raises:
        TalkspurtError: For any fault in the audio or the options.
    """
    detector = _detector(sample_rate, method, noise, model, viterbi, faint, foreground, stream, channel, **rules)
    with open_source(audio, sample_rate, salvage=salvage) as source:
        return Activity.of(detector(source, threads))


def detect_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    format: str = "json",
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> "Outcome":
    """Run `detect` on files and folders, and mirror their layout in the `output` folder.

    A bad file does not stop the others. A result is skipped if it is finished, and neither its input nor the
    options have changed since.

    Args:
        inputs: Files, and folders with audio in or below them.
        output: The folder for the results.
        format: Their format.
        jobs: The most processes to use. By default, one for each core.
        scheduler: The address of a Dask scheduler. It and its workers have talkspurt, and see the same files.
        overwrite: Also replace files that talkspurt did not write from the same input, or that have changed since.
        options: Those of `detect`.
    """
    from talkspurt.jobs.arguments import for_many

    run, settings = for_many(detect, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    salvage = settings.pop("salvage")
    return run(_Detect(formats.choose("", format), salvage, _detector(**settings)))[0]


def _detector(
    sample_rate: float | None,
    method: str | None,
    noise: Audio | None,
    model: "StrPath | Model | None",
    viterbi: bool,
    faint: bool,
    foreground: bool,
    stream: int | None,
    channel: int | None,
    **rules: float | None,
) -> SpeechDetector:
    """The options checked, and the model and the noise sample read."""
    method = chosen_method(method, noise, model, viterbi, faint, foreground)
    detector = SpeechDetector(
        method, SegmentRules().overridden(**rules), faint, None, viterbi, stream, channel, foreground
    )
    if method == "network" and noise is not None:
        with using_cores(1), open_source(noise, sample_rate, unnamed="noise") as sample:
            return replace(detector, noise_odds=noise_odds(sample, faint=faint))
    if method not in CNSC_METHODS:
        return detector
    from talkspurt.speech.cnsc.detector import prepared

    with using_cores(1):
        return replace(detector, model=prepared(method, model, noise, sample_rate))


@dataclass(frozen=True)
class LabelJob(Job[None]):
    """A job that writes one label file for each recording."""

    format: formats.Format
    salvage: bool

    def target(self, task: Task, folder: Path) -> Path:
        return folder / (task.name + self.format.suffix)

    def prepare(self, task: Task, target: Path, overwrite: bool) -> Work[None]:
        """The file follows whatever lies at its inputs' paths."""
        inputs = [*task.paths, *self.further_inputs(task)]
        outputs = Outputs(target.parent, target.name, lambda: paths_from(target.parent, task.paths), inputs, overwrite)
        return Work(task, target, None, outputs)

    def save(self, result: Result, work: Work[None]) -> Result:
        """Under the task's name, and with the files as the user gave them."""
        as_given = dict[str | None, str](zip(work.task.paths, work.task.inputs, strict=True))
        tracks = tuple(replace(track, file=as_given.get(track.file, track.file)) for track in result.sources.tracks)
        result = replace(result, sources=replace(result.sources, tracks=tracks)).named(work.task.name)
        formats.write(result, work.target, format=self.format.name, durable=False)
        return result


@dataclass(frozen=True)
class _Detect(LabelJob):
    detector: SpeechDetector

    def run(self, work: Work[None], threads: int) -> None:
        with open_source(work.task.paths[0], None, salvage=self.salvage) as source:
            self.save(self.detector(source, threads), work)
