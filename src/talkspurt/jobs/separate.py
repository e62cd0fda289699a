"""`separate` and `separate_files`: a file for each talker, with the other voices cancelled."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from talkspurt.audio.metadata import Metadata, read_metadata
from talkspurt.batch.runner import Outcome
from talkspurt.editing.gating import quiet_spans, talkers_tracks
from talkspurt.editing.plan import Plan
from talkspurt.editing.render import rendered
from talkspurt.jobs.arguments import LabelsFrom, Reading, Subject, for_many, given
from talkspurt.jobs.track_files import Edit, TrackFiles
from talkspurt.recording.labelled import Labelled
from talkspurt.recording.placed import Blocks, PlacedTrack
from talkspurt.speakers.separation import separated
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.files import StrPath, file_name
from talkspurt.support.names import made_unique

_DAY = 86_400  # seconds


def separate(
    audio: Subject,
    output: StrPath,
    *,
    labels: LabelsFrom = None,
    tiers: Sequence[str] | None = None,
    sample_rate: float | None = None,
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
    """Write each talker's voice as their nearest microphone heard it, without the others, and return the files.

    The files are named after the talkers. They are aligned and equally long, and start with the earliest track.
    The arguments are those of `gate`.
    """
    finding = {"speakers": speakers, "names": names, "align": align, "threshold": threshold}
    job = _Separate.of(max_pause=max_pause, mix=mix, loudness=loudness, suffix=suffix, **finding)
    return job.into(output, given("separate", audio, labels, sample_rate, salvage, tiers), overwrite, threads)


def separate_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    multitrack: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Outcome:
    """Run `separate` on many conversations, each into a folder of its own. The arguments are those of `gate_files`."""
    run, settings = for_many(separate, inputs, output, options, jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    reading = Reading.taken_from(settings)
    return run(replace(_Separate.of(**settings, named=False), reading=reading, by_folder=not multitrack))[0]


class _Separate(TrackFiles):
    def expected_stems(self, tracks: Sequence[PlacedTrack]) -> list[str]:
        """Most often each track has one talker."""
        names = self.planner.finder.detector.names or [track.name for _, track in tracks]
        return [file_name(name) for name in names[: len(tracks)]]

    def edit(self, labelled: Labelled, plan: Plan, music: Sequence[PlacedTrack], threads: int | None) -> Edit:
        if len(labelled.tracks) == 1:
            raise TalkspurtError(
                f"{labelled.sources[0].name}: is a single track; separating takes two microphones or more"
            )
        nearest, by_name = talkers_tracks(labelled.result), {each.track.name: each for each in labelled.tracks}
        voices = [(who, by_name[nearest[who].name]) for who in labelled.result.labels.spans() if who in nearest]
        if not voices:
            raise TalkspurtError(f"{labelled.sources[0].name}: nobody speaks, so there are no voices to separate")
        # Talkers may share a microphone, so each gets it under a name of their own.
        names = made_unique([track.name for _, track in music] + [who for who, _ in voices])[len(music) :]
        tracks = [
            own._replace(track=replace(own.track, name=name)) for name, (_, own) in zip(names, voices, strict=True)
        ]
        quiet = quiet_spans(
            labelled, self.planner.pad, {}, {who: name for name, (who, _) in zip(names, voices, strict=True)}
        )
        blocks = _beside(separated(labelled, voices, threads, plan.sounds), tracks, music)
        edit = rendered(replace(plan, quiet={}), [*tracks, *music], blocks)
        stems = [file_name(who) for who, _ in voices]
        return Edit(stems, [*tracks, *music], edit, replace(plan, quiet=quiet), _time_reference(labelled, plan))


def _beside(voices: Iterable[Blocks], tracks: Sequence[PlacedTrack], music: Sequence[PlacedTrack]) -> Iterator[Blocks]:
    """The voices' blocks, each followed by the same stretch of the music."""
    readers, done = [placed.reader() for placed, _ in music], dict[int, int]()
    for blocks in voices:
        ends = {
            placed.rate: done.get(placed.rate, 0) + block.shape[1]
            for (placed, _), block in zip(tracks, blocks, strict=True)
        }
        seconds = ends[tracks[0].placed.rate] / tracks[0].placed.rate
        ends = {placed.rate: round(seconds * placed.rate) for placed, _ in music} | ends
        yield blocks + [
            reader.read(done.get(placed.rate, 0), ends[placed.rate])[placed.rows(track)]
            for reader, (placed, track) in zip(readers, music, strict=True)
        ]
        done = ends


def _time_reference(labelled: Labelled, plan: Plan) -> Metadata | None:
    """When the files start, by the first recorder that noted the time of day."""
    for placed in labelled.placed:
        if (start := read_metadata(placed.source).time_reference) is not None:
            return Metadata(time_reference=(start - placed.tracks[0].alignment.offset + plan.kept[0, 0]) % _DAY)
    return None
