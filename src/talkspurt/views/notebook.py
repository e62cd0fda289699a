"""What a notebook shows for a result."""

from html import escape

from talkspurt.labels.segments import Labels
from talkspurt.labels.spans import bridged
from talkspurt.support.timecode import timecode
from talkspurt.views.style import MAX_LANES, colours

_COLUMNS = 2000


def lanes(labels: Labels) -> str | None:
    """A table with a lane of inline SVG for each speaker."""
    spans, rows = labels.spans(), []
    if len(spans) > MAX_LANES:
        return None  # the notebook then shows the text form
    scale = _COLUMNS / max(labels.duration, 1e-9)
    for speaker, colour in colours(labels).items():
        own = spans[speaker]
        bars = "".join(
            f"M{start:.1f} 0h{max(end - start, 1):.1f}v1H{start:.1f}z" for start, end in bridged(own * scale, 1)
        )
        rows.append(
            f'<tr><td>{escape(speaker)}</td><td style="width:80%"><svg viewBox="0 0 {_COLUMNS} 1" width="100%" '
            f'height="16" preserveAspectRatio="none" style="background:#8882"><path d="{bars}" fill="{colour}"/></svg>'
            f"</td><td>{timecode((own[:, 1] - own[:, 0]).sum())}</td></tr>"
        )
    caption = f"{escape(labels.name)}: {len(labels.segments)} segments in {timecode(labels.duration)}"
    return f'<table style="width:100%"><caption>{caption}</caption>{"".join(rows)}</table>'
