"""Users' names as files can hold them, as they come back from there, and made to differ."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

UNDECODED = re.compile("[\ud800-\udfff]")  # stands for a byte of a file name that is not UTF-8
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def writable(text: str) -> str:
    """Text that any file can hold: no control characters but tabs and line breaks, and %E9 for a stray byte."""
    if text.isprintable():
        return text
    text = _CONTROL.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n"))
    return UNDECODED.sub(lambda match: f"%{ord(match[0]) & 0xFF:02X}", text)


def loosely(name: str) -> str:
    """What stays of a name when it comes back from any label format, or from someone who typed it."""
    return "_".join(unicodedata.normalize("NFC", writable(name)).casefold().split())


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
