"""Limited-memory BFGS with a backtracking line search (Nocedal and Wright, 2006, chapter 7)."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from talkspurt.support.arrays import Doubles

_MEMORY = 30  # steps
_HALVINGS = 30


def descend(objective: Callable[[Doubles], tuple[float, Doubles]], point: Doubles) -> Iterator[tuple[float, Doubles]]:
    """Ever lower values of a convex `objective`, which also returns its gradient, each with its point."""
    history: deque[tuple[Doubles, Doubles]] = deque(maxlen=_MEMORY)
    value, gradient = objective(point)
    while True:
        yield value, point
        direction = -_inverse_hessian_times(gradient, history)
        for _ in range(_HALVINGS):
            reached, slope = objective(point + direction)
            if reached < value + 1e-4 * (gradient @ direction):
                break
            direction /= 2
        else:
            return
        if direction @ (slope - gradient) > 0:
            history.append((direction, slope - gradient))
        point, value, gradient = point + direction, reached, slope


def _inverse_hessian_times(vector: Doubles, history: deque[tuple[Doubles, Doubles]]) -> Doubles:
    if not history:
        return vector / max(float(np.linalg.norm(vector)), 1)
    shares = []
    for step, change in reversed(history):
        shares.append(step @ vector / (step @ change))
        vector = vector - shares[-1] * change
    step, change = history[-1]
    vector = vector * (step @ change / (change @ change))
    for (step, change), share in zip(history, reversed(shares), strict=True):
        vector = vector + (share - change @ vector / (step @ change)) * step
    return vector
