"""talkspurt demo."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import talkspurt
from talkspurt.cli import terminal

if TYPE_CHECKING:
    from talkspurt import Activity
    from talkspurt.support.arrays import Floats

RECORDINGS = Path(__file__).parent / "recordings"
_NOISY, _CONVERSATION = RECORDINGS / "noisy.opus", RECORDINGS / "conversation.opus"
_NAMES = ["LJ", "John", "Cori"]  # the talkers at the conversation's three microphones
_RANGE_DB = 30  # from an empty bar to a full one
_NEXT = """
Now your own:  talkspurt detect interview.mp4
               talkspurt speakers ana.wav ben.wav
               talkspurt separate ana.wav ben.wav -o clean/"""


def demo() -> None:
    """Find speech, tell talkers apart and separate their voices, in two bundled recordings of synthetic voices."""
    _show_speech()
    _show_separation(_show_talkers())
    terminal.say(_NEXT)


def _show_speech() -> None:
    terminal.say("When does anyone speak? Synthetic voices among machines and music:\n")
    _draw_levels(_samples(_NOISY), ["level"])
    found = talkspurt.detect(_NOISY)
    terminal.draw_speakers(found)
    errors = talkspurt.score(_truth(_NOISY), found).detection_error
    terminal.say(f"\n{len(found.segments)} segments, with a detection error of {errors:.1%}.")


def _show_talkers() -> "Activity":
    terminal.say("\nWho speaks when? Three synthetic voices in a simulated room, and every microphone hears all:\n")
    _draw_levels(_samples(_CONVERSATION), [f"{name}'s mic" for name in _NAMES])
    terminal.say()
    found = talkspurt.detect_speakers(_CONVERSATION, names=_NAMES)
    terminal.draw_speakers(found)
    errors = talkspurt.score(_truth(_CONVERSATION), found).der
    terminal.say(f"\n{len(found.speakers)} talkers, with a diarization error of {errors:.1%}.")
    return found


def _show_separation(found: "Activity") -> None:
    import numpy as np

    terminal.say("\nEach voice on its own. The same microphones, with the other talkers cancelled:\n")
    with TemporaryDirectory() as folder:
        files = {file.stem: file for file in talkspurt.separate(found, folder, suffix=".wav")}
        voices = np.concatenate([_samples(files[name]) for name in _NAMES])
    _draw_levels(voices, [f"{name} alone" for name in _NAMES])
    before, after = _lead_db(_samples(_CONVERSATION)), _lead_db(voices)
    terminal.say(
        f"\nThe others were {before:.0f} dB below each microphone's own talker, and are now {after:.0f} dB below."
    )


def _truth(path: Path) -> "Activity":
    return talkspurt.read(path.with_suffix(".rttm"))


def _samples(path: Path) -> "Floats":
    import numpy as np

    from talkspurt.audio.source import open_source

    with open_source(path, None) as source:
        return np.concatenate(list(source.blocks()), axis=1)


def _lead_db(tracks: "Floats") -> float:
    """How much louder a track is while only its own talker speaks than while only others do; the mean of all."""
    import numpy as np

    from talkspurt.audio.spectra import RATE

    speaking = np.zeros(tracks.shape, bool)
    for start, end, name in _truth(_CONVERSATION).segments:
        speaking[_NAMES.index(name), round(start * RATE) : round(end * RATE)] = True
    talkers = speaking.sum(axis=0)
    ratios = [
        track[own & (talkers == 1)].var() / track[~own & (talkers > 0)].var()
        for track, own in zip(tracks, speaking, strict=True)
    ]
    return float(np.mean(10 * np.log10(ratios)))


def _draw_levels(tracks: "Floats", labels: list[str]) -> None:
    import numpy as np

    for label, track in zip(labels, tracks, strict=True):
        levels = 10 * np.log10([part.var() + 1e-12 for part in np.array_split(track, terminal.timeline_width())])
        terminal.draw(label, np.clip(1 + (levels - levels.max()) / _RANGE_DB, 0, 1))
