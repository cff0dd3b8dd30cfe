"""Scores for a beam search from pattern tables: the sum of a state's entries in all of them.

Each entry is stored as the row of the entries that the moves lead to. One look-up and one vector
addition then serve all the children of a state, none of which has to be made.
"""

import numpy as np

from cayley.routes.permutation.patterns import (
    FIRST,
    FIRST_STRIDE,
    OFFSET,
    SECOND,
    SECOND_STRIDE,
    THIRD,
    PatternTables,
    lanes_for,
)
from solvers.support.jit import kernel
from solvers.support.jit.vectors import LANES, add_bytes
from solvers.support.numbers import Floats, Ints

__all__ = ["TableGuide"]

GROUP = 4
"""How many tables are read together: few enough to stay in the processor's second cache."""
CHUNK = 16_384
"""How many states pass through a group of tables before the next, so that entries are reused."""
TOP = 255
"""The largest entry, since entries are bytes."""


class TableGuide:
    """Scores that are sums of table entries."""

    def __init__(self, tables: PatternTables, values: Floats | Ints, move_value: float) -> None:
        """Take a value for each entry, and about how much their sum falls with a cheapest move."""
        parts = [part - part.min(axis=1, keepdims=True) for part in tables.split(values)]
        highest = max(float(part.max()) for part in parts)
        scale = TOP / highest if highest else 1.0
        if values.dtype.kind == "i":  # Rounding would break ties between equal sums.
            scale = min(scale, 1.0)
        self.move_score = scale * move_value
        self.tables = tables
        self.entries = [np.rint(part * scale).astype(np.uint8) for part in parts]
        self.lanes = lanes_for(len(tables.pieces.images))
        self.work = len(tables.lookups) * self.lanes // LANES
        self._rows: Ints | None = None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_rows": None}  # They are large, and quick to make again.

    def _rows_of_children(self) -> Ints:
        """Return all entries' rows, and a last row of zeros."""
        rows = np.zeros((1 + sum(part.size for part in self.entries), self.lanes), dtype=np.uint8)
        first = 0
        for family, part in zip(self.tables.families, self.entries, strict=True):
            successors = np.ascontiguousarray(family.successors().T, dtype=np.intp)
            for table in part:
                rows[first : first + family.size, : successors.shape[1]] = table.take(successors)
                first += family.size
        return rows

    def add_scores(self, states: Ints, scores: Ints) -> None:
        """Add to scores[i, m] the score of state i after move m."""
        if self._rows is None:
            self._rows = self._rows_of_children()
        for first in range(0, len(states), CHUNK):
            chunk = states[first : first + CHUNK]
            places = np.empty(chunk.shape[::-1], dtype=chunk.dtype)
            entries = np.empty((GROUP, len(chunk)), dtype=np.int32)
            sums = scores[first : first + CHUNK]
            _add_entries(chunk, self.tables.lookups, self._rows, places, entries, sums)


@kernel
def _add_entries(
    states: Ints, lookups: Ints, rows: Ints, places: Ints, entries: Ints, sums: Ints
) -> None:
    """Add each state's rows to its `sums`. Overwrites `places` and `entries`."""
    count, lanes = sums.shape
    for state in range(count):
        for piece in range(states.shape[1]):
            places[piece, state] = states[state, piece]
    for first in range(0, len(lookups), GROUP):
        for member in range(GROUP):
            if first + member < len(lookups):
                _find_rows(places, lookups[first + member], lanes, entries[member])
            else:
                entries[member] = rows.size - lanes
        for lane in range(0, lanes, LANES):
            for state in range(count):
                starts = (
                    lane + entries[0, state],
                    lane + entries[1, state],
                    lane + entries[2, state],
                    lane + entries[3, state],
                )
                add_bytes(sums, state * lanes + lane, rows, starts)


@kernel
def _find_rows(places: Ints, lookup: Ints, lanes: int, starts: Ints) -> None:
    """Write where each state's row for one look-up starts."""
    first = places[lookup[FIRST]]
    second = places[lookup[SECOND]]
    third = places[lookup[THIRD]]
    first_stride = lookup[FIRST_STRIDE]
    second_stride = lookup[SECOND_STRIDE]
    offset = lookup[OFFSET]
    for state in range(len(starts)):
        entry = first[state] * first_stride + second[state] * second_stride + third[state] + offset
        starts[state] = entry * lanes
