"""How far a result is from a reference. Conventions follow pyannote.metrics.

Times are exact, with no frames. Overlapping speech is scored. A collar is a total width, half of it on each
side of every reference boundary. Without regions to score, the span from the first label to the last counts.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import bridged, true_runs
from talkspurt.maths.assignment import best_matching
from talkspurt.support.arrays import Doubles, Integers
from talkspurt.support.errors import TalkspurtError

MAX_SPEAKERS = 1000


@dataclass(frozen=True)
class Score:
    """Seconds, which add up over recordings with `+`, and the rates that follow from them."""

    speech: float = 0.0  # anyone speaks in the reference
    silence: float = 0.0
    missed: float = 0.0
    false_alarm: float = 0.0
    speaker_time: float = 0.0  # as `speech`, but counted once for each speaker
    speaker_missed: float = 0.0
    speaker_false_alarm: float = 0.0
    confusion: float = 0.0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def miss_rate(self) -> float:
        """The share of the speech that was missed."""
        return _rate(self.missed, self.speech)

    @property
    def false_alarm_rate(self) -> float:
        """The share of the silence that was taken for speech."""
        return _rate(self.false_alarm, self.silence)

    @property
    def detection_error(self) -> float:
        """Missed speech and false alarms, over the speech."""
        return _rate(self.missed + self.false_alarm, self.speech)

    @property
    def dcf(self) -> float:
        """NIST's detection cost."""
        return 0.75 * self.miss_rate + 0.25 * self.false_alarm_rate

    @property
    def der(self) -> float:
        """The diarization error rate, after the best one-to-one mapping of speakers."""
        return _rate(self.speaker_missed + self.speaker_false_alarm + self.confusion, self.speaker_time)


def _rate(errors: float, total: float) -> float:
    return errors / total if total else float(errors > 0)


def score(
    reference: Labels, result: Labels, *, collar: float = 0.0, uem: Sequence[tuple[float, float]] | None = None
) -> Score:
    """Compare `result` with `reference` in the (start, end) regions of `uem`, less the collars."""
    _, seconds, true, found, right, _ = _compare(reference, result, collar, uem)
    return Score(
        speech=float(seconds @ (true > 0)),
        silence=float(seconds @ (true == 0)),
        missed=float(seconds @ ((true > 0) & (found == 0))),
        false_alarm=float(seconds @ ((true == 0) & (found > 0))),
        speaker_time=float(seconds @ true),
        speaker_missed=float(seconds @ np.maximum(true - found, 0)),
        speaker_false_alarm=float(seconds @ np.maximum(found - true, 0)),
        confusion=float(seconds @ (np.minimum(true, found) - right)),
    )


def error_spans(reference: Labels, result: Labels) -> dict[str, Doubles]:
    """Where the three kinds of error that make up the DER lie."""
    edges, _, true, found, right, _ = _compare(reference, result, 0, None)
    kinds = {"missed": true > found, "false alarm": found > true, "confused": np.minimum(true, found) > right}
    return {kind: edges[true_runs(flags)] for kind, flags in kinds.items()}


def matched_speakers(reference: Labels, result: Labels) -> dict[str, str]:
    """The result's speaker that the DER takes each of the reference's for, of those who ever speak at once."""
    return _compare(reference, result, 0, None)[-1]


def _compare(
    reference: Labels, result: Labels, collar: float, uem: Sequence[tuple[float, float]] | None
) -> tuple[Doubles, Doubles, Integers, Integers, Integers, dict[str, str]]:
    """The edges of all labels; between them the seconds scored, and how many speak, are found, and match; and who."""
    if not 0 <= collar < np.inf:
        raise TalkspurtError(f"collar must be zero or more seconds, not {collar!r}")
    (true_names, truths), (found_names, guesses) = _by_speaker(reference), _by_speaker(result)
    labelled = np.concatenate([np.empty((0, 2)), *truths, *guesses])
    if uem is None:
        uem = [(labelled.min(), labelled.max())] if labelled.size else []
    regions = np.array(uem, float).reshape(-1, 2)
    boundaries = np.array([segment[:2] for segment in reference.segments]).reshape(-1, 1)
    collars = boundaries + np.array([-collar, collar]) / 2
    edges = np.unique(np.concatenate([labelled, regions, collars]))

    def cover(spans: Doubles) -> Integers:
        """How many spans cover each stretch between two edges."""
        opened, closed = (np.bincount(np.searchsorted(edges, side), minlength=len(edges)) for side in spans.T)
        return np.cumsum(opened - closed)[:-1]

    seconds = np.diff(edges) * (cover(regions) > 0) * (cover(collars) == 0)
    true, found = (cover(np.concatenate([np.empty((0, 2)), *each])) for each in (truths, guesses))
    places = [np.searchsorted(edges, spans) for spans in guesses]
    together = np.zeros((len(truths), len(guesses)))
    for row, spans in zip(together, truths, strict=True):
        running = np.concatenate([[0], np.cumsum(seconds * cover(spans))])
        row[:] = [np.diff(running[place]).sum() for place in places]
    right, matches = np.zeros_like(true), {}
    for truth, guess in zip(*best_matching(together), strict=True):
        right += cover(truths[truth]) * cover(guesses[guess])
        if together[truth, guess] > 0:
            matches[true_names[truth]] = found_names[guess]
    return edges, seconds, true, found, right, matches


def _by_speaker(labels: Labels) -> tuple[list[str], list[Doubles]]:
    """Those who speak, and the spans of each; nobody overlaps themselves."""
    spans = {speaker: bridged(own, 0) for speaker, own in labels.spans().items() if len(own)}
    if len(spans) > MAX_SPEAKERS:
        raise TalkspurtError(f"{labels.name}: {len(spans)} speakers are more than the limit of {MAX_SPEAKERS}")
    return list(spans), list(spans.values())
