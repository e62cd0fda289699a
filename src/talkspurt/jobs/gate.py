"""`gate` and `gate_files`: each track turned down wherever its own talker is silent."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from talkspurt.audio.encode import checked_suffix
from talkspurt.batch.layout import Task, check_folder
from talkspurt.batch.runner import Outcome
from talkspurt.editing.bystanders import hearing_the_talk
from talkspurt.editing.defaults import GATE_DEPTH_DB, GATE_FADE, GATE_PAD
from talkspurt.editing.gating import quiet_spans
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered
from talkspurt.editing.tracks import Mix, drafted, track_files
from talkspurt.jobs.arguments import LabelsFrom, Reading, SoundJob, Subject, for_many, given
from talkspurt.jobs.speakers import TalkerFinder
from talkspurt.labels.rules import SegmentRules
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import Labelled, unlabelled
from talkspurt.results.sources import Sources
from talkspurt.speakers import naming
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath
from talkspurt.support.outputs import Outputs

_LONGEST_FADE = 5.0  # seconds
_log = logging.getLogger("talkspurt")


def gate(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    sample_rate: float | None = None,
    depth: float = GATE_DEPTH_DB,
    fade: float = GATE_FADE,
    pad: float = GATE_PAD,
    mix: bool = False,
    suffix: str | None = None,
    speakers: int | None = None,
    names: Sequence[str] | None = None,
    align: bool = True,
    threshold: float | None = None,
    salvage: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
) -> list[Path]:
    """Write each track without the others' voices, aligned and equally long, and return the files.

    They start with the earliest track. A track that is nobody's, such as music, is aligned and otherwise unchanged.

    Args:
        audio: The tracks, as for `detect_speakers`; or its result, which then gives the labels too.
        output: A folder. Each file is named after its input.
        labels: A label file or a result, to use in place of detection. Its speakers have their tracks' names.
        sample_rate: The arrays' rate in hertz.
        depth: Decibels by which a track is turned down; `math.inf` mutes it.
        fade: Seconds that this takes, outside the talker's speech.
        pad: Seconds for which a track stays open around its talker's speech, as far as nobody else speaks.
        mix: Also write the sum of the tracks, without any room microphone or mixdown.
        suffix: The format, such as ".flac". By default it is lossless.
        speakers, names, align, threshold: As for `detect_speakers`. With `labels`, `names` has one per track.
        salvage: Read what is there of damaged files.
        overwrite: Also replace files that talkspurt did not write from the same input, or that have changed since.
        threads: The most cores to use.
    """
    job = _Gate.of(depth, fade, pad, mix, suffix, speakers=speakers, names=names, align=align, threshold=threshold)
    check_folder(output)
    inputs = given("gate", audio, labels, sample_rate, salvage)
    job.claim_tracks(inputs, outputs := job.outputs_for(inputs, Path(output), overwrite))
    with outputs.recording():
        return job.write(inputs, outputs, threads)


def gate_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    multitrack: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `gate` on many conversations, each into a folder of its own.

    The arguments are those of `speakers_files`, with the `options` of `gate`. `labels` is a folder.
    """
    run, settings = for_many(gate, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    reading = Reading.taken_from(settings)
    return run(replace(_Gate.of(**settings, named=False), reading=reading, by_folder=not multitrack))[0]


@dataclass(frozen=True)
class _Gate(SoundJob):
    finder: TalkerFinder
    floor: float
    fade: float
    pad: float
    mix: bool
    suffix: str | None
    by_folder: bool = True
    writes_audio = True

    @classmethod
    def of(cls, depth: float, fade: float, pad: float, mix: bool, suffix: str | None, **finding: Any) -> "_Gate":
        SegmentRules(pad=pad)
        if not (isinstance(depth, Real) and depth >= 0):
            raise TalkspurtError(f"depth must be decibels to turn down by, zero or more, not {depth!r}")
        if not (isinstance(fade, Real) and 0 <= fade <= _LONGEST_FADE):
            raise TalkspurtError(f"fade must be from 0 to {_LONGEST_FADE:g} seconds, not {fade!r}")
        return cls(TalkerFinder.of(**finding), 10 ** (-depth / 20), fade, pad, mix, checked_suffix(suffix))

    def target(self, task: Task, folder: Path) -> Path:
        return folder / task.folder

    def outputs_for(self, inputs: Given, target: Path, overwrite: bool) -> Outputs:
        return Outputs(target, "tracks", inputs.content, inputs.files, overwrite)

    def claim(self, task: Task, target: Path, outputs: Outputs) -> None:
        self.claim_tracks(self.reading.given(task), outputs)

    def claim_tracks(self, inputs: Given, outputs: Outputs) -> None:
        """The files as far as their headers tell. Only the sound tells whether a stereo file holds two tracks."""
        if outputs.folder.is_dir() and inputs.rereadable:
            with inputs.open() as sources:
                outputs.claim(track_files(unlabelled(sources).tracks, outputs.folder, self.suffix, self.mix))

    def run(self, task: Task, target: Path, outputs: Outputs, threads: int) -> None:
        self.write(self.reading.given(task), outputs, threads)

    def write(self, inputs: Given, outputs: Outputs, threads: int | None) -> list[Path]:
        detect, align = partial(self.finder, threads=threads), self.finder.detector.align
        with inputs.labelled(detect, multitrack=True, align=align, threads=threads) as found:
            labelled = (self._renamed(found) if inputs.labels and not inputs.carried else found).on_full_clock()
            tracks, quiet = labelled.tracks, quiet_spans(labelled, self.pad)
            files = track_files(tracks, outputs.folder, self.suffix, self.mix)
            outputs.claim(files)
            left_out = hearing_the_talk(tracks, quiet) if self.mix else []
            for name in (track.name for _, track in tracks if track.name not in quiet):
                why = "; it hears the talkers, so it stays out of the mix" * (name in left_out)
                _log.warning(f"{name} is nobody's nearest track, so it is aligned and otherwise left as it is{why}")
            mixed = [number for number, (_, track) in enumerate(tracks) if track.name not in left_out]
            edit = rendered(Plan(quiet=quiet, floor=self.floor, fade=self.fade), tracks)
            forms = [track.form for track in tracks]
            with drafted(edit, files[: len(tracks)], forms, Mix(files[-1], mixed) if self.mix else None):
                labelled.check_length()
        return files

    def _renamed(self, labelled: Labelled) -> Labelled:
        """With labels, `names` says which speaker has which track."""
        names, tracks = self.finder.detector.names, labelled.result.sources.tracks
        if names is None:
            return labelled
        if len(names) != len(tracks):
            raise TalkspurtError(f"with labels, give one name for each of the {len(tracks)} tracks")
        return replace(labelled, result=replace(labelled.result, sources=Sources(naming.named(tracks, [], names)[0])))
