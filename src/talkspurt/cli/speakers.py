"""talkspurt speakers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import talkspurt
from talkspurt.cli import options, results, terminal
from talkspurt.speech.methods import SPEAKER_METHODS


def speakers(
    audio: Annotated[
        list[Path], Argument(help="One file per microphone, or one file with all tracks.", readable=False)
    ],
    output: options.Output = None,
    format: options.Format = None,
    plot: options.Plot = None,
    method: Annotated[str, Option(help=f"One of {', '.join(SPEAKER_METHODS)}.")] = "network",
    speakers: options.Speakers = None,
    names: options.Names = None,
    align: options.Align = True,
    threshold: options.Threshold = None,
    hysteresis: options.Hysteresis = None,
    min_speech: options.MinSpeech = None,
    min_silence: options.MinSilence = None,
    pad: options.Pad = None,
    max_speech: options.MaxSpeech = None,
    threads: options.Threads = None,
) -> None:
    """Find who speaks when, from several microphones."""
    results.check_destinations(output, format, plot, audio)
    with terminal.progress_bar():
        activity = talkspurt.detect_speakers(
            audio,
            method=method,
            speakers=speakers,
            names=options.split_names(names),
            align=align,
            threshold=threshold,
            hysteresis=hysteresis,
            min_speech=min_speech,
            min_silence=min_silence,
            pad=pad,
            max_speech=max_speech,
            threads=threads,
        )
    if results.deliver(activity, output, format, plot):
        return
    results.print_segments(activity)
    terminal.say()
    terminal.draw_speakers(activity)
    if align and any(track.file != activity.tracks[0].file for track in activity.tracks):
        terminal.say()
        terminal.print_table([(track.name, _describe(track)) for track in activity.tracks], text_columns=[0, 1])


def _describe(track: "talkspurt.Track") -> str:
    place = track.alignment
    if place == talkspurt.Alignment(confidence=0):
        return "shares no sound with the first track; left as it is"
    if place == talkspurt.Alignment(confidence=place.confidence):
        return "in step"
    drops = f", samples lost in {terminal.counted(len(place.drops), 'place')}" if place.drops else ""
    return (
        f"starts at {place.offset:+.3f} s, drifts {place.drift_ppm:+.0f} ppm{drops} (confidence {place.confidence:.2f})"
    )
