"""Lists of clips for speech recognition toolkits."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from talkspurt.audio.encode import Form
from talkspurt.editing.clips import Clip
from talkspurt.labels.segments import SPEECH

Entry = dict[str, Any]


def entry(clip: Clip, form: Form, source: str | None) -> Entry:
    """A line of a NeMo manifest that lies beside the clip. NeMo's loaders want a `text`, if only an empty one."""
    return {
        "audio_filepath": clip.file.name,
        "offset": clip.offset,
        "duration": round(clip.end - clip.start, 6),
        "label": clip.speaker,
        "text": "",
        "sampling_rate": form.rate,
        "channels": form.channels,
        "source": source,
        "source_start": clip.start,
        "source_end": clip.end,
    }


def lhotse_cuts(entries: list[Entry], folder: Path) -> Iterable[Entry]:
    """The entries of a manifest in `folder` as lhotse's cuts, whose paths count from the current folder."""
    lengths = {each["audio_filepath"]: round(each["offset"] + each["duration"], 6) for each in entries}
    for number, each in enumerate(entries):
        file, rate, channels = each["audio_filepath"], each["sampling_rate"], list(range(each["channels"]))
        name, channel = os.path.splitext(file)[0], channels if channels[1:] else 0
        about = {"id": f"{name}-{number}" if each["offset"] else name, "duration": each["duration"], "channel": channel}
        speaker = {} if each["label"] == SPEECH else {"speaker": each["label"]}
        yield about | {
            "start": each["offset"],
            "supervisions": [about | {"recording_id": name, "start": 0.0} | speaker],
            "recording": {
                "id": name,
                "sources": [{"type": "file", "channels": channels, "source": os.path.abspath(folder / file)}],
                "sampling_rate": rate,
                "num_samples": round(lengths[file] * rate),
                "duration": lengths[file],
                "channel_ids": channels,
            },
            "custom": {"origin": each["source"], "origin_start": each["source_start"]},
            "type": "MultiCut" if channels[1:] else "MonoCut",
        }


def json_lines(entries: Iterable[Entry]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in entries).encode()
