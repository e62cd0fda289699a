"""`gate` and `gate_files`: each track turned down wherever its own talker is silent."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkspurt.batch.runner import Outcome
from talkspurt.editing.defaults import GATE_DEPTH_DB, GATE_FADE, GATE_PAD
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered
from talkspurt.jobs.arguments import LabelsFrom, Reading, Subject, for_many, given
from talkspurt.jobs.track_files import Edit, TrackFiles
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import PlacedTrack
from talkspurt.support.files import StrPath, file_name

_log = logging.getLogger("talkspurt")


def gate(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
    depth: float = GATE_DEPTH_DB,
    fade: float = GATE_FADE,
    pad: float = GATE_PAD,
    max_pause: float | None = None,
    mix: bool = False,
    loudness: float | None = None,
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

    A track stays open for its talker's speech, and for their laughs, soft replies and other sounds. The files start
    with the earliest track. A track that is nobody's, such as music, is aligned and otherwise unchanged.

    Args:
        audio: The tracks, as for `detect_speakers`; or its result, which then gives the labels too.
        output: A folder. Each file is named after its input.
        labels: A label file or a result, to use in place of detection. Its speakers have their tracks' names.
            A track then stays open only for what is labelled.
        tiers: The tiers or speakers of a label file to read. By default, those that hold speech.
        sample_rate: The arrays' rate in hertz.
        depth: Decibels by which a track is turned down; `math.inf` mutes it.
        fade: Seconds that this takes, outside the talker's speech.
        pad: Seconds for which a track stays open around its talker's speech, as far as nobody else speaks.
        max_pause: Shorten longer silences to so many seconds, and map the new times back in `times.csv`.
        mix: Also write the sum of the tracks, without any room microphone or mixdown.
        loudness: Level the talkers in the mix, and the mix, to so many LUFS. It implies `mix`.
        suffix: The format, such as ".flac". By default it is lossless.
        speakers, names, align, threshold: As for `detect_speakers`. With `labels`, `names` has one per track.
        salvage: Read what is there of damaged files.
        overwrite: Also replace files that talkspurt did not write from the same input, or that have changed since.
        threads: The most cores to use.
    """
    finding = {"speakers": speakers, "names": names, "align": align, "threshold": threshold}
    job = _Gate.of(
        depth=depth, fade=fade, pad=pad, max_pause=max_pause, mix=mix, loudness=loudness, suffix=suffix, **finding
    )
    return job.into(output, given("gate", audio, labels, sample_rate, salvage, tiers), overwrite, threads)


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


class _Gate(TrackFiles):
    def expected_stems(self, tracks: Sequence[PlacedTrack]) -> list[str]:
        """Only the sound tells whether a stereo file holds two tracks."""
        return [_stem(track) for track in tracks]

    def edit(self, labelled: Labelled, plan: Plan, music: Sequence[PlacedTrack], threads: int | None) -> Edit:
        tracks = labelled.tracks
        for name in (track.name for _, track in tracks if track.name not in plan.quiet):
            _log.warning(f"{name} is nobody's nearest track, so it is aligned and not turned down")
        return Edit(self.expected_stems(tracks), tracks, rendered(plan, tracks), plan)


def _stem(each: PlacedTrack) -> str:
    placed, track = each
    if placed.source.file is None:
        return file_name(track.name)
    return placed.source.stem + (f"-ch{placed.tracks.index(track) + 1}" if len(placed.tracks) > 1 else "")
