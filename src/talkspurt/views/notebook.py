"""What a notebook shows for a result."""

from html import escape

from talkspurt.labels.spans import bridged
from talkspurt.results.result import Result
from talkspurt.support.timecode import timecode
from talkspurt.views.style import MAX_LANES, colours, title_of

_COLUMNS = 2000
_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or MathJax, in version 2 or 3, would typeset a name between dollar signs


def lanes(result: Result) -> str | None:
    """A table with a lane of inline SVG for each speaker."""
    labels = result.labels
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
    caption = f"{escape(title_of(result))}: {len(labels.segments)} segments in {timecode(labels.duration)}"
    return f'<table class="{_NO_MATHS}" style="width:100%"><caption>{caption}</caption>{"".join(rows)}</table>'
