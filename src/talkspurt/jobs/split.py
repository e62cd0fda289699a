"""`split` and `split_files`: speech as clips, with manifests."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from talkspurt.audio.encode import Form, check_suffix, checked_suffix, lossless_suffix
from talkspurt.audio.samples import check_limits
from talkspurt.audio.source import Source
from talkspurt.batch.job import Work, paths_from
from talkspurt.batch.layout import Task, names_a_file
from talkspurt.batch.runner import Outcome
from talkspurt.editing import manifests
from talkspurt.editing.clips import Clip, Conversion, Cut, clip_segments, write_clips, write_joined
from talkspurt.editing.defaults import SPLIT_LONGEST, SPLIT_PAD, SPLIT_PAUSE
from talkspurt.jobs.arguments import LabelsFrom, Reading, SoundJob, Subject, for_many, given
from talkspurt.labels.rules import SegmentRules
from talkspurt.labels.segments import SPEECH, UNNAMED
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.speech.detect import SpeechDetector
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, file_name, protect, write_atomically, writing
from talkspurt.support.outputs import Outputs

_MANIFEST = ".manifest.jsonl"


def split(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    join: bool = False,
    suffix: str | None = None,
    resample: int | None = None,
    mono: bool = False,
    threshold: float | None = None,
    min_speech: float | None = None,
    min_silence: float | None = None,
    pad: float = SPLIT_PAD,
    max_speech: float = SPLIT_LONGEST,
    salvage: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
) -> list[Clip]:
    """Write the speech as clips, with a manifest that says where each came from.

    Args:
        audio: A file or an array; or a result that came from files, which then gives the labels too.
        output: A folder; or the name of an audio file, which implies `join`.
        labels: A label file or a result, to use in place of detection.
        tiers: The tiers or speakers of a label file to read. By default, those that hold speech.
        sample_rate: An array's rate in hertz.
        join: Write one file without the pauses. The manifest then maps its times back to the source's.
        suffix: The format, such as ".flac". By default it is lossless.
        resample: The clips' rate in hertz. By default it is the source's.
        mono: Mix the channels down to one.
        threshold, min_speech, min_silence: For detection; see `SegmentRules`.
        pad: Seconds kept on each side of the speech.
        max_speech: The longest clip, in seconds. Longer speech is cut at its deepest pause.
        salvage: Read what is there of a damaged file.
        overwrite: Also replace files that talkspurt did not write from the same input, or that have changed since.
        threads: The most cores to use.
    """
    inputs = given("split", audio, labels, sample_rate, salvage, tiers)
    if named := names_a_file(output):
        check_suffix(Path(output))
        protect(inputs.files, [Path(output)])
    job = _Split.of(join or named, suffix, resample, mono, threshold, min_speech, min_silence, pad, max_speech)
    if named:  # the user chose to replace it, and its manifest goes with it
        manifest = Path(output).with_suffix(_MANIFEST)
        outputs = Outputs(manifest.parent, manifest.name, lambda: "any", inputs.files, overwrite)
        outputs.claim([manifest])
    else:
        manifest = job.manifest(Path(output), inputs.stem or UNNAMED)
        job.claim_clips(manifest, outputs := job.outputs_for(inputs, manifest, overwrite))
    with outputs.recording():
        return job.write(inputs, manifest, outputs, threads, Path(output) if named else None)[0]


def split_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `split` on files and folders, and list all clips in `manifest.jsonl` for NeMo and `cuts.jsonl` for lhotse.

    The arguments are those of `detect_files`, with the `options` of `split`. `labels` is a folder.
    """
    run, settings = for_many(split, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    job = _Split.of(reading=Reading.taken_from(settings), **settings)
    lists = Outputs(run.folder, "all clips", lambda: paths_from(run.folder, run.given), [], overwrite)
    lists.claim(files := [run.folder / "manifest.jsonl", run.folder / "cuts.jsonl"])
    outcome, notes = run(job)
    entries = [
        entry | {"audio_filepath": (Path(task.name).parent / entry["audio_filepath"]).as_posix()}
        for task, own in notes.items()
        for entry in own
    ]
    with lists.recording():
        for file, lines in zip(files, (entries, manifests.lhotse_cuts(entries, run.folder)), strict=True):
            write_atomically(file, manifests.json_lines(lines))
    return outcome


@dataclass(frozen=True)
class _Split(SoundJob):
    detector: SpeechDetector
    join: bool
    suffix: str | None
    conversion: Conversion
    pad: float
    longest: float
    writes_audio = True

    @classmethod
    def of(
        cls,
        join: bool,
        suffix: str | None,
        resample: int | None,
        mono: bool,
        threshold: float | None,
        min_speech: float | None,
        min_silence: float | None,
        pad: float,
        max_speech: float,
        **more: Reading,
    ) -> "_Split":
        SegmentRules(pad=pad, max_speech=math.inf if join else max_speech)
        if resample is not None:
            if not isinstance(resample, Integral):
                raise TalkspurtError(f"resample must be a whole number of hertz, not {resample!r}")
            check_limits("resample", resample, 1, 0)
        rules = SegmentRules(min_silence=SPLIT_PAUSE)
        detector = SpeechDetector(
            rules=rules.overridden(threshold=threshold, min_speech=min_speech, min_silence=min_silence)
        )
        return cls(detector, join, checked_suffix(suffix), Conversion(resample, mono), pad, max_speech, **more)

    def manifest(self, folder: Path, stem: str) -> Path:
        return folder / (file_name(stem) + "-speech" * self.join + _MANIFEST)

    def target(self, task: Task, folder: Path) -> Path:
        return self.manifest((folder / task.name).parent, Path(task.name).name)

    def claim(self, work: Work[Given]) -> None:
        self.claim_clips(work.target, work.outputs)

    def claim_clips(self, manifest: Path, outputs: Outputs) -> None:
        """All that is known before detection: the manifest, and the files of earlier runs."""
        outputs.claim([manifest, *outputs.earlier()])

    def run(self, work: Work[Given], threads: int) -> list[manifests.Entry]:
        return self.write(work.inputs, work.target, work.outputs, threads, None)[1]

    def write(
        self, inputs: Given, manifest: Path, outputs: Outputs, threads: int | None, named: Path | None
    ) -> tuple[list[Clip], list[manifests.Entry]]:
        def detect(sources: Sequence[Source]) -> Result:
            if len(sources) > 1:
                raise TalkspurtError("split takes one recording, or a result of `speakers`; `split_files` takes many")
            return self.detector(sources[0], threads)

        with inputs.labelled(detect, threads=threads) as labelled:
            base, whole = os.fspath(manifest).removesuffix(_MANIFEST), labelled.placed[0].whole
            if self.join and len(labelled.sources) > 1:
                raise TalkspurtError("only one recording can be joined; `gate` mixes several")
            cuts = [] if self.join else self._cuts(labelled, base)
            joined = named or Path(base + self._ending(labelled.sources[0], whole.form))
            forms = {joined: whole.form} if self.join else {cut.file: cut.track.form for cut in cuts}
            outputs.claim(file for file in forms if file is not named)
            with writing(manifest):
                manifest.unlink(missing_ok=True)  # if this run is cut short, an earlier one's would be wrong
            if self.join:
                clips = write_joined(labelled, self.pad, joined, self.conversion)
            else:
                clips = write_clips(cuts, self.conversion) if cuts else []
            labelled.check_length()
            origin = labelled.result.sources.tracks[0].path
        entries = [manifests.entry(clip, self.conversion.form(forms[clip.file]), origin) for clip in clips]
        write_atomically(manifest, manifests.json_lines(entries), durable=False)
        if not named:
            outputs.remove_stale()
        return clips, entries

    def _cuts(self, labelled: Labelled, base: str) -> list[Cut]:
        """Each clip comes from its speaker's own track, or else from the whole of the first recording."""
        segments, tracks = clip_segments(labelled, self.pad, self.longest), labelled.tracks
        by_name, whole = {each.track.name: each for each in tracks}, tracks[0].placed.whole
        nearest = labelled.result.sources.nearest(labelled.result.labels.spans()) if tracks[1:] else {}
        digits, cuts = max(len(str(len(segments))), 4), []
        for number, segment in enumerate(segments, 1):
            track = by_name[nearest[segment.speaker].name] if segment.speaker in nearest else whole
            who = "" if segment.speaker == SPEECH else "-" + file_name(segment.speaker, 60)
            ending = self._ending(track.placed.source, track.form)
            cuts.append(Cut(segment, track, Path(f"{base}-{number:0{digits}}{who}{ending}")))
        return cuts

    def _ending(self, source: Source, form: Form) -> str:
        return self.suffix or lossless_suffix(source.file, self.conversion.form(form))
