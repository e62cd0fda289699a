"""talkspurt split, gate and redact."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import options, results, terminal
from talkspurt.labels import rules
from talkspurt.support.timecode import timecode

Recording = Annotated[Path, Argument(help="An audio or video file, or a JSON result.", readable=False)]


def split(
    audio: Recording,
    output: Annotated[Path, Option("--output", "-o", help="A folder; or an audio file's name, which implies --join.")],
    labels: options.Labels = None,
    join: Annotated[bool, Option("--join", help="Write one file with the pauses removed.")] = False,
    suffix: options.Suffix = None,
    threshold: options.Threshold = None,
    min_speech: options.MinSpeech = None,
    min_silence: Annotated[float | None, Option(help="Shorter pauses stay inside a clip. By default 0.5 s.")] = None,
    pad: Annotated[float, Option(help="Seconds kept on each side of the speech.")] = rules.SPLIT_PAD,
    max_speech: Annotated[float, Option(help="The longest clip, in seconds.")] = rules.SPLIT_LONGEST,
    threads: options.Threads = None,
) -> None:
    """Cut the speech into clips, or remove the pauses."""
    with terminal.progress_bar():
        clips = talkspurt.split(
            audio,
            output,
            labels=labels,
            join=join,
            suffix=suffix,
            threshold=threshold,
            min_speech=min_speech,
            min_silence=min_silence,
            pad=pad,
            max_speech=max_speech,
            threads=threads,
        )
    files, seconds = len({clip.file for clip in clips}), sum(clip.end - clip.start for clip in clips)
    written = (
        f"{timecode(seconds)} of speech in {terminal.counted(files, 'file')}, with a manifest, written to {output}"
    )
    terminal.inform(written if clips else "No speech was found, so the manifest is empty and there is no audio")


def gate(
    audio: Annotated[
        list[Path], Argument(help="One file per microphone, one with all tracks, or a JSON result.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the gated tracks.")],
    labels: options.Labels = None,
    depth: Annotated[float, Option(help="Decibels to turn down by; inf mutes.")] = rules.GATE_DEPTH_DB,
    fade: Annotated[float, Option(help="Seconds that a track takes to open or close.")] = rules.GATE_FADE,
    pad: Annotated[float, Option(help="Seconds left open around speech, while nobody else speaks.")] = rules.GATE_PAD,
    mix: Annotated[bool, Option("--mix", help="Also write the sum of the gated tracks.")] = False,
    suffix: options.Suffix = None,
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    threshold: options.Threshold = None,
    threads: options.Threads = None,
) -> None:
    """Turn each track down wherever its own talker is silent."""
    with terminal.progress_bar():
        files = talkspurt.gate(
            audio,
            output,
            labels=labels,
            depth=depth,
            fade=fade,
            pad=pad,
            mix=mix,
            suffix=suffix,
            speakers=speakers,
            names=options.split_names(names),
            align=align,
            threshold=threshold,
            threads=threads,
        )
    terminal.inform(f"{', '.join(file.name for file in files)} written to {output}")


def redact(
    audio: Recording,
    output: Annotated[Path, Option("--output", "-o", help="The audio file to write; the suffix picks the format.")],
    labels: options.Labels = None,
    removed: Annotated[Path | None, Option(help="Save the list of what was removed as this label file.")] = None,
    format: Annotated[
        str | None, Option(help="The list's format. Without --removed it goes to standard output.")
    ] = None,
    threshold: Annotated[float, Option(help="Remove from this probability of a voice.")] = rules.REDACT_THRESHOLD,
    pad: Annotated[float, Option(help="Seconds removed on each side too.")] = rules.REDACT_PAD,
    threads: options.Threads = None,
) -> None:
    """Silence every voice, faint ones included. This promises no anonymity."""
    results.check_destinations(removed, format, None, [audio, labels, output])
    with terminal.progress_bar():
        activity = talkspurt.redact(audio, output, labels=labels, threshold=threshold, pad=pad, threads=threads)
    if not results.deliver(activity, removed, format):
        results.print_segments(activity, rows=len(activity.segments))
    terminal.inform(
        f"Written to {output}. A voice may have been missed, so this is no promise of anonymity: listen to it."
    )
