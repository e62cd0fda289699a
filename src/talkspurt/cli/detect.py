"""talkspurt detect."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import talkspurt
from talkspurt import TalkspurtError
from talkspurt.cli import options, results, terminal
from talkspurt.results import formats
from talkspurt.speech.methods import SPEECH_METHODS


def detect(
    audio: Annotated[list[Path], Argument(help="Audio or video files, or folders of them.", readable=False)],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A file, whose suffix picks the format; for many inputs, a folder.")
    ] = None,
    format: options.Format = None,
    plot: options.Plot = None,
    method: Annotated[str | None, Option(help=f"One of {', '.join(SPEECH_METHODS)}; the first by default.")] = None,
    noise: Annotated[
        Path | None, Option(help="A speech-free sample of the noise. Selects cnsc.", readable=False)
    ] = None,
    model: Annotated[Path | None, Option(help="A model from `talkspurt train`. Selects cnsc.", readable=False)] = None,
    viterbi: Annotated[
        bool, Option("--viterbi", help="Take the likeliest path, not posteriors. Selects cnsc.")
    ] = False,
    faint: Annotated[bool, Option("--faint", help="Count faint and distant voices too.")] = False,
    stream: Annotated[int | None, Option(help="Hear only this audio stream, counted from 1.")] = None,
    channel: Annotated[int | None, Option(help="Hear only this channel, counted from 1.")] = None,
    threshold: options.Threshold = None,
    hysteresis: options.Hysteresis = None,
    min_speech: options.MinSpeech = None,
    min_silence: options.MinSilence = None,
    pad: options.Pad = None,
    max_speech: options.MaxSpeech = None,
    threads: options.Threads = None,
    jobs: Annotated[int | None, Option(help="Processes for many files. By default, one for each core.")] = None,
    scheduler: Annotated[str | None, Option(help="Run on the Dask cluster at this address.")] = None,
) -> None:
    """Find when anyone speaks."""
    settings: dict[str, Any] = {
        "method": method,
        "noise": noise,
        "model": model,
        "viterbi": viterbi,
        "faint": faint,
        "stream": stream,
        "channel": channel,
        "threshold": threshold,
        "hysteresis": hysteresis,
        "min_speech": min_speech,
        "min_silence": min_silence,
        "pad": pad,
        "max_speech": max_speech,
        "threads": threads,
    }
    into_folder = output is not None and (
        os.path.isdir(output) or not (output.suffix or format or output.name == "segments")
    )
    if len(audio) > 1 or os.path.isdir(audio[0]) or into_folder or scheduler is not None:
        _detect_many(audio, output, plot, format=format or "json", jobs=jobs, scheduler=scheduler, **settings)
        return
    results.check_destinations(output, format, plot, [audio[0], noise, model])
    with terminal.progress_bar():
        activity = talkspurt.detect(audio[0], **settings)
    if not results.deliver(activity, output, format, plot):
        results.print_segments(activity)


def _detect_many(audio: list[Path], output: Path | None, plot: Path | None, **settings: Any) -> None:
    if output is None or (output.suffix.lower() in formats.SUFFIXES and not os.path.isdir(output)):
        raise TalkspurtError("each input gets a file of its own; name a folder for the results with -o")
    if plot is not None:
        raise TalkspurtError("--plot is for one recording")
    with terminal.progress_bar():
        outcome = talkspurt.detect_files(audio, output, **settings)
    skipped = f", {len(outcome.skipped)} finished earlier" * bool(outcome.skipped)
    failed = f", {len(outcome.failed)} failed:" * bool(outcome.failed)
    terminal.inform(f"{terminal.counted(len(outcome.written), 'result')} written to {output}{skipped}{failed}")
    for message in outcome.failed.values():
        terminal.complain(message)
    raise Exit(int(bool(outcome.failed)))
