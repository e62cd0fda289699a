"""`Activity.plot`: the audio, the probabilities and each speaker's lane, in matplotlib."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from talkspurt.activity import Activity
from talkspurt.audio.source import Audio
from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.labelled import input_files, open_labelled, own_audio
from talkspurt.recording.placed import open_placed
from talkspurt.recording.recorders import as_list
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.extras import needing
from talkspurt.support.files import StrPath, check_destination, write_atomically
from talkspurt.support.timecode import timecode
from talkspurt.views.overview import envelopes
from talkspurt.views.style import colours, thinned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp")
_COLUMNS = 2400
_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 36000)  # seconds between ticks


def check_picture(path: Path) -> None:
    """Refuse now what `plot` could not write."""
    if path.suffix.lower() not in _SUFFIXES:
        raise TalkspurtError(f"{path}: the suffix names no picture format; use one of {', '.join(_SUFFIXES)}")
    with needing("plot", "a plot"):
        import matplotlib  # noqa: F401


def plot(
    activity: Activity, path: StrPath | None, audio: Audio | Sequence[Audio] | None, sample_rate: float | None
) -> "Figure":
    check_picture(Path(path or "figure.png"))
    if path is not None:
        check_destination(Path(path), [*input_files(activity), *([] if audio is None else input_files(audio))])
    figure = _figure(activity, *_tracks(activity, audio, sample_rate))
    if path is not None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about letters that the font lacks
            figure.savefig(content := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=120)
        write_atomically(path, content.getvalue())
    return figure


def _tracks(
    activity: Activity, audio: Audio | Sequence[Audio] | None, sample_rate: float | None
) -> tuple[list[str], np.ndarray | None]:
    if audio is not None:
        with open_labelled(as_list(audio), activity, sample_rate, lambda _: activity) as labelled:
            return [track.name for track in labelled.activity.tracks], envelopes(labelled.reels)
    files = own_audio(activity)
    if files is None or not all(Path(str(file)).is_file() for file in files):
        return [], None
    with open_placed(files, None, activity.tracks) as reels:
        return [track.name for track in activity.tracks], envelopes(reels)


def _figure(activity: Activity, names: list[str], peaks: np.ndarray | None) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator

    colour, spans = colours(activity), activity.spans()
    heights = {"audio": 0.3 + 0.5 * len(names), "probability": 1.0, "lanes": 0.2 + 0.32 * max(len(spans), 1)}
    for key, content in (("audio", peaks), ("probability", activity.probabilities)):
        if content is None:
            del heights[key]
    figure = Figure(figsize=(12, min(0.9 + sum(heights.values()), 24)), layout="constrained")
    axes = figure.subplot_mosaic([[key] for key in heights], height_ratios=list(heights.values()), sharex=True)
    figure.suptitle(activity.name, parse_math=False, x=0.01, ha="left", fontweight="bold")

    if peaks is not None:
        shown, group = thinned(peaks, _COLUMNS)
        times = (np.arange(shown.shape[1]) + 0.5) * group * FRAME_STEP
        for row, half in enumerate(shown * (0.46 / 255)):
            axes["audio"].fill_between(times, row - half, row + half, color="#5f6b7a", linewidth=0.3)
        _label_rows(axes["audio"], names)
    if activity.probabilities is not None and activity.frame_step:
        shown, group = thinned(activity.probabilities, _COLUMNS)
        times = (np.arange(shown.shape[1]) + 0.5) * group * activity.frame_step
        for speaker, values in zip(activity.speakers, shown, strict=True):
            axes["probability"].plot(times, values, color=colour[speaker], linewidth=0.9)
        axes["probability"].axhline(activity.rules.threshold, color="#999999", linewidth=0.6, linestyle="--")
        axes["probability"].set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1], ylabel="probability")
    for row, (speaker, own) in enumerate(spans.items()):
        bars = [(start, end - start) for start, end in own.tolist()]
        axes["lanes"].broken_barh(bars, (row - 0.36, 0.72), color=colour[speaker], linewidth=0)
    _label_rows(axes["lanes"], list(spans))

    length = max(activity.duration, 0.001)
    step = next((step for step in _STEPS if length / step <= 14), length / 10)
    axes["lanes"].set_xlim(0, length)
    axes["lanes"].xaxis.set_major_locator(MultipleLocator(step))
    axes["lanes"].xaxis.set_major_formatter(lambda time, _: timecode(time, int(step < 1)))
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
    return figure


def _label_rows(axes: Any, names: list[str]) -> None:
    labels = ["".join(filter(str.isprintable, name))[:28] for name in names]
    axes.set_yticks(range(len(names)), labels, parse_math=False)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
