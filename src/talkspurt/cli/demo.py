"""talkspurt demo."""

from pathlib import Path

import talkspurt
from talkspurt.cli import terminal

RECORDINGS = Path(__file__).parent / "recordings"
_RANGE_DB = 30  # from an empty bar to a full one


def demo() -> None:
    """Run the detectors on two bundled recordings of synthetic voices."""
    noisy, conversation = RECORDINGS / "noisy.opus", RECORDINGS / "conversation.opus"
    terminal.say("When does anyone speak? Synthetic voices among machines and music:\n")
    _draw_levels(noisy, ["level"])
    found = talkspurt.detect(noisy)
    terminal.draw_speakers(found)
    errors = talkspurt.score(talkspurt.read(noisy.with_suffix(".rttm")), found).detection_error
    terminal.say(f"\n{len(found.segments)} segments, with a detection error of {errors:.1%}.")

    terminal.say("\nWho speaks when? Three synthetic voices in a simulated room, and every microphone hears all:\n")
    names = ["LJ", "John", "Cori"]
    _draw_levels(conversation, [f"{name}'s mic" for name in names])
    terminal.say()
    found = talkspurt.detect_speakers(conversation, names=names)
    terminal.draw_speakers(found)
    errors = talkspurt.score(talkspurt.read(conversation.with_suffix(".rttm")), found).der
    terminal.say(f"\n{len(found.speakers)} talkers, with a diarization error of {errors:.1%}.")
    terminal.say("\nNow your own:  talkspurt detect interview.mp4\n               talkspurt speakers ana.wav ben.wav")


def _draw_levels(path: Path, labels: list[str]) -> None:
    import numpy as np

    from talkspurt.audio.source import open_source

    with open_source(path, None) as source:
        samples = np.concatenate(list(source.blocks()), axis=1)
    for label, track in zip(labels, samples, strict=True):
        levels = 10 * np.log10([part.var() + 1e-12 for part in np.array_split(track, terminal.timeline_width())])
        terminal.draw(label, np.clip(1 + (levels - levels.max()) / _RANGE_DB, 0, 1))
