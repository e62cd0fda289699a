"""A network's inputs by name. A table of features fixes their order and scaling, which the weights depend on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from talkspurt.support.arrays import Floats


class Feature(NamedTuple):
    """The network gets `scale * value + shift`, which lies mostly between -2 and 2. `width` counts its values."""

    name: str
    meaning: str
    scale: float = 1
    shift: float = 0
    width: int = 1


def total_width(table: Sequence[Feature]) -> int:
    return sum(feature.width for feature in table)


def fill(inputs: Floats, table: Sequence[Feature], values: Mapping[str, np.ndarray]) -> Floats:
    """Write the scaled values along the last axis of `inputs`, in the table's order. A width of 1 has no axis."""
    assert len(values) == len(table), "every value needs a row in the table"
    first = 0
    for feature in table:
        place = first if feature.width == 1 else slice(first, first + feature.width)
        inputs[..., place] = values[feature.name] * feature.scale + feature.shift
        first += feature.width
    return inputs
