"""The size of a subgroup of a product of cyclic groups, by Hermite normal form."""

import math
from collections.abc import Sequence

__all__ = ["span_size"]


def span_size(vectors: Sequence[Sequence[int]], orders: Sequence[int]) -> int | float:
    """Return how many sums of `vectors` differ modulo `orders`, where 0 is infinite.

    >>> span_size([(2, 1)], (4, 3))
    6
    """
    from flint import fmpz_mat

    moved = [axis for axis in range(len(orders)) if any(vector[axis] for vector in vectors)]
    if not all(orders[axis] for axis in moved):
        return math.inf
    if not moved:
        return 1
    rows = [[vector[axis] for axis in moved] for vector in vectors]
    rows += [[orders[axis] * (axis == other) for other in moved] for axis in moved]
    hermite = fmpz_mat(rows).hnf()
    return math.prod(orders[axis] // int(hermite[row, row]) for row, axis in enumerate(moved))
