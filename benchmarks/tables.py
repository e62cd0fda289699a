"""Results as Markdown tables, ready for the docs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

FIGURES = Path(__file__).parent.parent / "docs" / "figures"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as it has been computed."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in row) + " |", flush=True)
