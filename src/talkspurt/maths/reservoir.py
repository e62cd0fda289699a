"""An even sample of a stream of unknown length (Vitter's algorithm R)."""

import random
from typing import Generic, TypeVar

T = TypeVar("T")


class Reservoir(Generic[T]):
    """At most `size` of the items offered, each with the same chance. The same offers give the same choice."""

    def __init__(self, size: int) -> None:
        self.items: list[T] = []
        self._size, self._offered, self._random = size, 0, random.Random(0)

    def offer(self, item: T) -> None:
        self._offered += 1
        if len(self.items) < self._size:
            self.items.append(item)
        elif (place := self._random.randrange(self._offered)) < self._size:
            self.items[place] = item
