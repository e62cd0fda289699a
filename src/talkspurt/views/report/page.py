"""One HTML page that holds a result, its statistics and the sound."""

import json
from base64 import b64encode
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import IO

from talkspurt.recording.labelled import Labelled
from talkspurt.recording.reference import Reference
from talkspurt.results.result import Result
from talkspurt.support.files import replacing, writing
from talkspurt.support.temporary import TEMPORARY, temporary_file
from talkspurt.views.overview import envelopes
from talkspurt.views.report.data import page_data
from talkspurt.views.report.sound import mixing
from talkspurt.views.style import colours, title_of

_ASSETS = Path(__file__).parent
# They become one script, in this order.
_SCRIPTS = ("text", "spans", "view", "player", "steps", "canvas", "lanes", "details", "pointer", "transcript", "search",
            "summary", "controls", "start")  # fmt: skip
_CHUNK = 3 << 18  # bytes of sound in one element
_IN_MEMORY = 4 << 20  # bytes of sound, which last for 20 minutes; more go to a temporary file


def write_page(labelled: Labelled, output: Path, reference: Reference | None, *, sound: bool, name: str = "") -> Result:
    """Write the page, and return the result that it shows. Errors are marked against the `reference`."""
    labelled = labelled.named(name) if name else labelled
    colours(labelled.result.labels)  # refuses too many speakers before the work
    reference = reference.on(labelled) if reference else None
    with temporary_file(_IN_MEMORY) as packed:
        if sound:
            with writing(TEMPORARY), mixing(labelled.result, packed) as mix:
                peaks = envelopes(labelled.tracks, mix)
        else:
            peaks = envelopes(labelled.tracks)
        labelled.check_length()
        truth = reference.labels_for(labelled) if reference else None
        result = replace(labelled.result, labels=labelled.result.labels.ended(labelled.duration))
        with replacing(output) as page:
            assemble(page, name or title_of(result), page_data(result, peaks, truth), packed)
    return result


def assemble(page: IO[bytes], title: str, data: dict[str, object], sound: IO[bytes]) -> None:
    """Write the page around its `data`, and the MP3 file `sound`, which may be empty."""
    head, tail = (_ASSETS / "page.html").read_text("utf-8").split("<!-- data -->")
    style = (_ASSETS / "page.css").read_text("utf-8")
    script = "\n".join((_ASSETS / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    page.write(head.replace("/* style */", style).replace("<!-- title -->", escape(title)).encode(errors="replace"))
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    page.write(f'<script type="application/json" id="data">{text}</script>\n'.encode())
    sound.seek(0)
    while chunk := sound.read(_CHUNK):
        page.write(b'<script type="text/plain" class="sound">' + b64encode(chunk) + b"</script>\n")
    page.write(tail.replace("/* script */", script).encode())
