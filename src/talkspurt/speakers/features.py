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
        inputs[..., first if feature.width == 1 else slice(first, first + feature.width)] = values[feature.name]
        first += feature.width
    scaling = np.zeros((2, inputs.shape[-1]), np.float32)
    scaling[:, :first] = np.repeat([(each.scale, each.shift) for each in table], [each.width for each in table], 0).T
    inputs *= scaling[0]
    inputs += scaling[1]
    return inputs


def best_other(values: Floats, alone: float) -> Floats:
    """For each talker, the largest of the other talkers' values."""
    first, second = np.full((2, *values.shape[1:]), alone, np.float32)
    for row in values:
        second = np.maximum(second, np.minimum(first, row))
        first = np.maximum(first, row)
    return np.where(values >= first, second, first)
