"""Names that must differ."""

from collections import Counter
from collections.abc import Callable, Iterable


def made_unique(names: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """The names, with -2, -3 and so on after those whose `key` would repeat."""
    names, unique = list(names), []
    given, uses = set(map(key, names)), Counter[str]()
    for name in names:
        own = key(name)
        uses[own] += 1
        while uses[own] > 1 and f"{own}-{uses[own]}" in given:
            uses[own] += 1
        unique.append(name if uses[own] == 1 else f"{name}-{uses[own]}")
    return unique
