"""`Activity.plot`: the audio, the probabilities and each speaker's lane, in matplotlib."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.recording.labelled import Labelled
from talkspurt.results.result import Result
from talkspurt.support.errors import TalkspurtError
from talkspurt.support.extras import needing
from talkspurt.support.files import StrPath, write_atomically
from talkspurt.support.timecode import timecode
from talkspurt.views.overview import envelopes
from talkspurt.views.style import colours, thinned, title_of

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


def plot(result: Result, path: StrPath | None, audio: Labelled | None) -> "Figure":
    """The figure, saved if there is a `path`."""
    names = [track.name for _, track in audio.tracks] if audio else []
    figure = _figure(audio.result if audio else result, names, envelopes(audio.tracks) if audio else None)
    if path is not None:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about letters that the font lacks
            figure.savefig(content := io.BytesIO(), format=Path(path).suffix[1:].lower(), dpi=120)
        write_atomically(path, content.getvalue())
    return figure


def _figure(result: Result, names: list[str], peaks: np.ndarray | None) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator

    labels, probabilities = result.labels, result.probabilities
    colour, spans = colours(labels), labels.spans()
    heights = {"audio": 0.3 + 0.5 * len(names), "probability": 1.0, "lanes": 0.2 + 0.32 * max(len(spans), 1)}
    for key, content in (("audio", peaks), ("probability", probabilities)):
        if content is None:
            del heights[key]
    figure = Figure(figsize=(12, min(0.9 + sum(heights.values()), 24)), layout="constrained")
    axes = figure.subplot_mosaic([[key] for key in heights], height_ratios=list(heights.values()), sharex=True)
    figure.suptitle(_shown(title_of(result)), parse_math=False, x=0.01, ha="left", fontweight="bold")

    if peaks is not None:
        shown, group = thinned(peaks, _COLUMNS)
        times = (np.arange(shown.shape[1]) + 0.5) * group * FRAME_STEP
        for row, half in enumerate(shown * (0.46 / 255)):
            axes["audio"].fill_between(times, row - half, row + half, color="#5f6b7a", linewidth=0.3)
        _label_rows(axes["audio"], names)
    if probabilities is not None and result.rules:
        shown, group = thinned(probabilities.values, _COLUMNS)
        times = (np.arange(shown.shape[1]) + 0.5) * group * probabilities.step
        for speaker, values in zip(labels.speakers, shown, strict=True):
            axes["probability"].plot(times, values, color=colour[speaker], linewidth=0.9)
        axes["probability"].axhline(result.rules.threshold, color="#999999", linewidth=0.6, linestyle="--")
        axes["probability"].set(ylim=(-0.05, 1.05), yticks=[0, 0.5, 1], ylabel="probability")
    for row, (speaker, own) in enumerate(spans.items()):
        bars = [(start, end - start) for start, end in own.tolist()]
        axes["lanes"].broken_barh(bars, (row - 0.36, 0.72), color=colour[speaker], linewidth=0)
    _label_rows(axes["lanes"], list(spans))

    length = max(labels.duration, 0.001)
    step = next((step for step in _STEPS if length / step <= 14), length / 10)
    axes["lanes"].set_xlim(0, length)
    axes["lanes"].xaxis.set_major_locator(MultipleLocator(step))
    axes["lanes"].xaxis.set_major_formatter(lambda time, _: timecode(time, int(step < 1)))
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
    return figure


def _shown(name: str) -> str:
    """Without control characters, and without the bytes of a file name that are not UTF-8."""
    return "".join(filter(str.isprintable, name))


def _label_rows(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [_shown(name)[:28] for name in names], parse_math=False)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
