"""Small tools for the arrays that an expansion is built from."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from solvers.support.numbers import Ints

Entry = TypeVar("Entry")

CHUNK = 1 << 19
"""How many edges are looked at in one go, which bounds the memory on the side."""


def distinct_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of these columns of natural numbers, in sorted order.

    Return the place of one row of each kind, and the number of every row.

    >>> samples, numbers = distinct_rows(np.array([7, 2, 7]), np.array([1, 1, 1]))
    >>> numbers.tolist(), len(samples)
    ([1, 0, 1], 2)
    """
    numbers: Ints = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = numbers * (int(column.max(initial=0)) + 1) + column
        if keys.max(initial=0) <= len(keys):  # Then counting is quicker than sorting.
            numbers = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
        else:
            numbers = np.unique(keys, return_inverse=True)[1]
    return one_of_each(numbers, int(numbers.max(initial=-1)) + 1), numbers


def one_of_each(numbers: Ints, count: int) -> Ints:
    """Return for each of 0 … count − 1 a place where it stands in `numbers`, or −1."""
    places = np.full(count, -1, np.int32)
    places[numbers] = np.arange(len(numbers), dtype=np.int32)
    return places


def rows_as_bytes(entries: Ints, first: Ints) -> Iterator[bytes]:
    """Yield a key for each row `entries[first[i] : first[i + 1]]`, as int32."""
    data = entries.astype(np.int32, copy=False).tobytes()
    bounds = (first * np.dtype(np.int32).itemsize).tolist()
    return map(data.__getitem__, map(slice, bounds, bounds[1:]))


class Gathered(Sequence[Entry]):
    """The sequence `[values[place] for place in places]`, without the memory of a list."""

    def __init__(self, values: Sequence[Entry], places: Ints) -> None:
        self.values = values
        self.places = places

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(Gathered(self.values, self.places[index]))
        return self.values[self.places[index]]

    def __iter__(self) -> Iterator[Entry]:
        return map(self.values.__getitem__, self.places.tolist())
