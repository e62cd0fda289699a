"""What `gate`, `separate` and `timeline` share: the tracks of a conversation, and one plan for their edit."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from talkspurt.editing.defaults import GATE_DEPTH_DB, GATE_FADE, GATE_PAD
from talkspurt.editing.gating import quiet_spans, unlabelled_sounds
from talkspurt.editing.pauses import without_long_pauses
from talkspurt.editing.plan import CROSSFADE, Plan
from talkspurt.jobs.names import with_names
from talkspurt.jobs.speakers import TalkerFinder
from talkspurt.labels.rules import SLACK, SegmentRules
from talkspurt.labels.spans import bridged
from talkspurt.recording.given import Given
from talkspurt.recording.labelled import Labelled
from talkspurt.support.cores import using_cores
from talkspurt.support.errors import TalkspurtError

_LONGEST_FADE = 5.0  # seconds
_SHORTEST_PAUSE = 0.1  # seconds; a cut's crossfade must not reach the speech
_log = logging.getLogger("talkspurt")


@dataclass(frozen=True)
class Planner:
    """The options that decide an edit, which `talkspurt.gate` describes."""

    finder: TalkerFinder
    floor: float
    fade: float
    pad: float
    max_pause: float | None

    @classmethod
    def of(
        cls,
        *,
        depth: float = GATE_DEPTH_DB,
        fade: float = GATE_FADE,
        pad: float = GATE_PAD,
        max_pause: float | None = None,
        **finding: Any,
    ) -> "Planner":
        """`finding` goes to `TalkerFinder.of`."""
        SegmentRules(pad=pad)
        if not (isinstance(depth, Real) and depth >= 0):
            raise TalkspurtError(f"depth must be decibels to turn down by, zero or more, not {depth!r}")
        if not (isinstance(fade, Real) and 0 <= fade <= _LONGEST_FADE):
            raise TalkspurtError(f"fade must be from 0 to {_LONGEST_FADE:g} seconds, not {fade!r}")
        if max_pause is not None and not (isinstance(max_pause, Real) and max_pause >= _SHORTEST_PAUSE):
            raise TalkspurtError(f"max_pause must be {_SHORTEST_PAUSE:g} seconds or more, not {max_pause!r}")
        return cls(
            TalkerFinder.of(**finding), 10 ** (-depth / 20), fade, pad, None if max_pause == np.inf else max_pause
        )

    @contextmanager
    def planned(self, inputs: Given, threads: int | None) -> Iterator[tuple[Labelled, Plan]]:
        """The open tracks on the full clock, and their plan. Inside the block, work may use `threads` cores."""
        detect, settings = partial(self.finder, threads=threads), self.finder.detector
        with inputs.labelled(detect, multitrack=True, align=settings.align, threads=threads) as found:
            renamed = with_names(found, settings.names) if inputs.labels and settings.names else found
            labelled = renamed.on_full_clock()
            with using_cores(threads, labelled.duration):
                sounds = {} if _chosen(inputs) else unlabelled_sounds(labelled)
                plan = Plan(
                    quiet=quiet_spans(labelled, self.pad, sounds), floor=self.floor, fade=self.fade, sounds=sounds
                )
                yield labelled, plan if self.max_pause is None else _shortened(labelled, plan, self.max_pause)


def _chosen(inputs: Given) -> bool:
    """Whether the user gave labels, or took some out of a result. What they left out must then stay out."""
    return inputs.labels is not None and not (inputs.carried and inputs.labels.complete)


def _shortened(labelled: Labelled, plan: Plan, longest: float) -> Plan:
    levels, talkers = labelled.outlines, np.array([track.name in plan.quiet for _, track in labelled.tracks])
    labelled.check_length()
    speech = np.concatenate([labelled.result.labels.anyone(), *plan.sounds.values(), labelled.unlabelled])
    speech = bridged(speech[speech[:, 0].argsort()], SLACK).clip(max=labelled.duration)
    kept = without_long_pauses(levels, talkers, speech, labelled.duration, longest)
    saved = labelled.duration - np.diff(kept.clip(max=labelled.duration)).sum()
    _log.info(f"Shorter pauses save {saved:.1f} s of {labelled.duration:.1f} s")
    return replace(plan, kept=kept, crossfade=CROSSFADE)
