"""What the page's scripts are told, as plain values. Spans are flat: start, end, start, end and so on."""

from base64 import b64encode
from dataclasses import asdict

import numpy as np

from talkspurt.audio.spectra import FRAME_STEP
from talkspurt.labels import turns
from talkspurt.labels.scoring import error_spans, matched_speakers, score
from talkspurt.labels.segments import SPEECH, Labels, plain_speech
from talkspurt.labels.spans import bridged
from talkspurt.results.result import Result
from talkspurt.views.style import MAX_LANES, colours, thinned

_POINTS = 2_000_000  # of all envelopes together, and of all probabilities
_DECIMALS = 3  # of times


def page_data(result: Result, peaks: np.ndarray, truth: Labels | None) -> dict[str, object]:
    labels, tracks = result.labels, result.sources.tracks
    colour, statistics, homes = colours(labels), turns.statistics(labels), result.sources.nearest(labels.spans())
    curves = {}
    if result.probabilities is not None and labels.speakers:
        rows = _curves((result.probabilities.values * 255).astype(np.uint8), result.probabilities.step)
        curves = dict(zip(labels.speakers, rows, strict=True))
    owners = {track.name: colour[speaker] for speaker, track in reversed(homes.items()) if len(tracks) > 1}
    return {
        "duration": labels.duration,
        "tracks": [
            {"name": track.name, "colour": owners.get(track.name), "peaks": curve}
            for track, curve in zip(tracks, _curves(peaks, FRAME_STEP), strict=True)
        ],
        "speakers": [
            {
                "name": speaker,
                "colour": colour[speaker],
                "spans": _flat(spans),
                "probability": curves.get(speaker),
                "median_gap": statistics[speaker].median_gap,
                **asdict(statistics[speaker]),
            }
            for speaker, spans in labels.spans().items()
        ],
        "speech": float(np.diff(labels.anyone()).sum()),
        "lines": _lines(labels),
        "reference": None if truth is None else _comparison(truth, labels),
    }


def _lines(labels: Labels) -> list[tuple[float, float, str, str]]:
    """In order. A line has no speaker if the labels do not tell people apart."""
    return sorted(
        (round(float(start), _DECIMALS), round(float(end), _DECIMALS), "" if who == SPEECH else who, text)
        for start, end, who, text, _ in labels.lines
        if text.strip()
    )


def _comparison(truth: Labels, labels: Labels) -> dict[str, object]:
    """People are told apart only if both sides do that. Otherwise the DER is the detection error."""
    by_speaker = (SPEECH,) not in (labels.speakers, truth.speakers)
    shown = truth
    if not by_speaker:
        truth, labels = (plain_speech(each.anyone(), each.duration) for each in (truth, labels))
        shown = shown if len(shown.spans()) <= MAX_LANES else truth
    colours(shown)  # refuses more speakers than a picture holds
    figures, matches, spans = score(truth, labels), matched_speakers(truth, labels), error_spans(truth, labels)
    seconds = {"missed": figures.speaker_missed, "false alarm": figures.speaker_false_alarm}
    seconds |= {"confused": figures.confusion} if by_speaker else {}
    return {
        "by_speaker": by_speaker,
        "rate": figures.der,
        "speakers": [
            {"name": speaker, "match": matches.get(speaker) if by_speaker else None, "spans": _flat(own)}
            for speaker, own in shown.spans().items()
        ],
        "errors": [{"kind": kind, "seconds": total, "spans": _flat(spans[kind])} for kind, total in seconds.items()],
    }


def _curves(rows: np.ndarray, step: float) -> list[dict[str, object]]:
    shown, group = thinned(rows, _POINTS // len(rows))
    return [{"step": step * group, "bytes": b64encode(row.tobytes()).decode()} for row in shown]


def _flat(spans: np.ndarray) -> list[float]:
    """Without what is left of no length, as where two times differ only by rounding."""
    rounded = bridged(spans, 0).round(_DECIMALS)
    return rounded[rounded[:, 1] > rounded[:, 0]].ravel().tolist()
