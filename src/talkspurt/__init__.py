"""Find when anyone speaks in noisy audio, and who speaks when from several microphones."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Otherwise ONNX Runtime, as it loads, stores a device identifier and starts reporting to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from talkspurt.activity import Activity as Activity
    from talkspurt.batch.runner import Outcome as Outcome
    from talkspurt.editing.clips import Clip as Clip
    from talkspurt.jobs.detect import detect as detect
    from talkspurt.jobs.detect import detect_files as detect_files
    from talkspurt.jobs.gate import gate as gate
    from talkspurt.jobs.gate import gate_files as gate_files
    from talkspurt.jobs.labels import read as read
    from talkspurt.jobs.labels import score as score
    from talkspurt.jobs.labels import statistics as statistics
    from talkspurt.jobs.redact import redact as redact
    from talkspurt.jobs.redact import redact_files as redact_files
    from talkspurt.jobs.report import report as report
    from talkspurt.jobs.report import report_files as report_files
    from talkspurt.jobs.samples import load_audio as load_audio
    from talkspurt.jobs.separate import separate as separate
    from talkspurt.jobs.separate import separate_files as separate_files
    from talkspurt.jobs.speakers import detect_speakers as detect_speakers
    from talkspurt.jobs.speakers import speakers_files as speakers_files
    from talkspurt.jobs.split import split as split
    from talkspurt.jobs.split import split_files as split_files
    from talkspurt.jobs.timeline import timeline as timeline
    from talkspurt.jobs.timeline import timeline_files as timeline_files
    from talkspurt.jobs.transcribe import transcribe as transcribe
    from talkspurt.jobs.transcribe import transcribe_files as transcribe_files
    from talkspurt.jobs.tune import tune as tune
    from talkspurt.labels.rules import SegmentRules as SegmentRules
    from talkspurt.labels.scoring import Score as Score
    from talkspurt.labels.segments import Line as Line
    from talkspurt.labels.segments import Segment as Segment
    from talkspurt.labels.segments import Word as Word
    from talkspurt.labels.turns import Statistics as Statistics
    from talkspurt.results.alignment import Alignment as Alignment
    from talkspurt.results.sources import Track as Track
    from talkspurt.speakers.live.stream import SpeakerEvent as SpeakerEvent
    from talkspurt.speakers.live.stream import SpeakerStream as SpeakerStream
    from talkspurt.speakers.nica import unmix_energies as unmix_energies
    from talkspurt.speech.cnsc.training import train as train
    from talkspurt.speech.live.events import Event as Event
    from talkspurt.speech.live.stream import Stream as Stream
    from talkspurt.speech.live.stream import push_all as push_all
    from talkspurt.speech.live.utterances import Utterance as Utterance
    from talkspurt.speech.live.utterances import utterances as utterances
    from talkspurt.support.errors import TalkspurtError as TalkspurtError
else:
    # Loaded on first use, so that the command can set NumPy up before it loads.
    _NAMES = {
        "activity": "Activity",
        "batch.runner": "Outcome",
        "editing.clips": "Clip",
        "jobs.detect": "detect detect_files",
        "jobs.gate": "gate gate_files",
        "jobs.labels": "read score statistics",
        "jobs.redact": "redact redact_files",
        "jobs.report": "report report_files",
        "jobs.samples": "load_audio",
        "jobs.separate": "separate separate_files",
        "jobs.speakers": "detect_speakers speakers_files",
        "jobs.split": "split split_files",
        "jobs.timeline": "timeline timeline_files",
        "jobs.transcribe": "transcribe transcribe_files",
        "jobs.tune": "tune",
        "labels.rules": "SegmentRules",
        "labels.scoring": "Score",
        "labels.segments": "Line Segment Word",
        "labels.turns": "Statistics",
        "results.alignment": "Alignment",
        "results.sources": "Track",
        "speakers.live.stream": "SpeakerEvent SpeakerStream",
        "speakers.nica": "unmix_energies",
        "speech.cnsc.training": "train",
        "speech.live.events": "Event",
        "speech.live.stream": "Stream push_all",
        "speech.live.utterances": "Utterance utterances",
        "support.errors": "TalkspurtError",
    }
    _MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'talkspurt' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"talkspurt.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
