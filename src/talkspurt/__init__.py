"""Find when anyone speaks in noisy audio, and who speaks when from several microphones."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Otherwise ONNX Runtime, as it loads, stores a device identifier and starts reporting to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from talkspurt.activity import Activity as Activity
    from talkspurt.activity import Alignment as Alignment
    from talkspurt.activity import Segment as Segment
    from talkspurt.activity import Track as Track
    from talkspurt.batch.runner import Outcome as Outcome
    from talkspurt.batch.runner import detect_files as detect_files
    from talkspurt.editing.gate import gate as gate
    from talkspurt.editing.redact import redact as redact
    from talkspurt.editing.split import Clip as Clip
    from talkspurt.editing.split import split as split
    from talkspurt.labels.rules import SegmentRules as SegmentRules
    from talkspurt.labels.scoring import Score as Score
    from talkspurt.labels.scoring import score as score
    from talkspurt.labels.turns import Statistics as Statistics
    from talkspurt.results.formats import read as read
    from talkspurt.speakers.detect import detect_speakers as detect_speakers
    from talkspurt.speakers.nica import unmix_energies as unmix_energies
    from talkspurt.speech.cnsc.training import train as train
    from talkspurt.speech.detect import detect as detect
    from talkspurt.speech.live.events import Event as Event
    from talkspurt.speech.live.stream import Stream as Stream
    from talkspurt.support.errors import TalkspurtError as TalkspurtError
    from talkspurt.views.report.page import report as report
else:
    # Loaded on first use, so that the command can set NumPy up before it loads.
    _MODULES = {
        "Activity": "activity",
        "Alignment": "activity",
        "Segment": "activity",
        "Track": "activity",
        "Outcome": "batch.runner",
        "detect_files": "batch.runner",
        "gate": "editing.gate",
        "redact": "editing.redact",
        "Clip": "editing.split",
        "split": "editing.split",
        "report": "views.report.page",
        "Statistics": "labels.turns",
        "TalkspurtError": "support.errors",
        "read": "results.formats",
        "Score": "labels.scoring",
        "score": "labels.scoring",
        "SegmentRules": "labels.rules",
        "detect_speakers": "speakers.detect",
        "unmix_energies": "speakers.nica",
        "train": "speech.cnsc.training",
        "detect": "speech.detect",
        "Event": "speech.live.events",
        "Stream": "speech.live.stream",
    }
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'talkspurt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"talkspurt.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
