"""State elimination, for chains with few moves to a state.

In depth-first postorder a state depends only on earlier ones, but for the moves that close a
cycle. So elimination fills in nothing where there are no cycles, and little where there are few.
Each pivot is the sum of what leaves the state, with no subtraction (Grassmann, Taksar and Heyman,
1985), so the values are accurate however long the chain takes to end.
"""

from typing import NamedTuple

import numpy as np

from solvers.numerics.searches import decompose
from solvers.numerics.system import LinearSystem
from solvers.support.jit import adaptive, helper
from solvers.support.numbers import Floats, Ints

FEW_MOVES = 2.5
"""Between those of a path and of a grid."""
FILL = 4
"""The room for the reduced rows, as a multiple of the system's size."""
WORK = 20
"""The steps allowed, as a multiple of the system's size: about what a Krylov method takes."""
LEAST_WORK = 4_000_000
"""A slow chain takes other methods about this long, however small it is."""


class _ReducedRows(NamedTuple):
    """By rank: each state's value as a reward plus a mixture of the values of later states."""

    first: Ints
    later: Ints
    weight: Floats
    reward: Floats
    ending: Floats


def has_few_moves(system: LinearSystem) -> bool:
    """Return whether most states have at most two moves. With more, rows soon fill in."""
    lengths = np.diff(system.first)
    return bool(np.count_nonzero(lengths > FEW_MOVES) < len(lengths) / 2)


def solve_by_elimination(system: LinearSystem) -> Floats | None:
    """Return the solution, or None if the rows fill in too much."""
    count = len(system.reward)
    size = count + len(system.target)
    room = max(FILL * size, min(LEAST_WORK // FILL, count * count))
    order = decompose(system.links()).order
    rank = np.empty(count, np.int32)
    rank[order] = np.arange(count, dtype=np.int32)
    reduced = _ReducedRows(
        first=np.zeros(count + 1, np.int64),
        later=np.empty(room, np.int32),
        weight=np.empty(room),
        reward=np.empty(count),
        ending=np.empty(count),
    )
    row = np.zeros(count)
    heap = np.empty(count, np.int32)
    if not _eliminate(system, order, rank, reduced, row, heap, max(WORK * size, LEAST_WORK)):
        return None
    return reduced.reward[rank]


@helper
def _add(row: Floats, heap: Ints, length: int, column: int, weight: float) -> int:
    """Add to a dense `row`, whose non-zero columns are the heap's; return the heap's length."""
    if weight and not row[column]:
        place = length
        while place and heap[(place - 1) // 2] > column:
            heap[place] = heap[(place - 1) // 2]
            place = (place - 1) // 2
        heap[place] = column
        length += 1
    row[column] += weight
    return length


@helper
def _drop_least(heap: Ints, length: int) -> int:
    """Remove the heap's first entry, and return its length."""
    length -= 1
    place = 0
    while 2 * place + 1 < length:
        child = 2 * place + 1
        if child + 1 < length and heap[child + 1] < heap[child]:
            child += 1
        if heap[length] <= heap[child]:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = heap[length]
    return length


@adaptive
def _eliminate(
    system: LinearSystem,
    order: Ints,
    rank: Ints,
    reduced: _ReducedRows,
    row: Floats,
    heap: Ints,
    budget: int,
) -> bool:
    """Leave the solution in `reduced.reward`, and return whether `budget` and room sufficed."""
    for current in range(len(order)):
        state = order[current]
        reward = system.reward[state]
        ending = system.ending[state]
        length = 0
        for entry in range(system.first[state], system.first[state + 1]):
            length = _add(row, heap, length, rank[system.target[entry]], system.weight[entry])

        # Replace each earlier state by its reduced row, the earliest first. Drop what returns.
        while length and heap[0] <= current:
            earlier = heap[0]
            length = _drop_least(heap, length)
            weight = row[earlier]
            row[earlier] = 0
            if earlier < current:
                reward += weight * reduced.reward[earlier]
                ending += weight * reduced.ending[earlier]
                budget -= 1 + reduced.first[earlier + 1] - reduced.first[earlier]
                for entry in range(reduced.first[earlier], reduced.first[earlier + 1]):
                    share = weight * reduced.weight[entry]
                    length = _add(row, heap, length, reduced.later[entry], share)

        start = reduced.first[current]
        if budget < 0 or start + length > len(reduced.later):
            return False
        pivot = ending
        for place in range(length):
            pivot += row[heap[place]]
        for place in range(length):
            reduced.later[start + place] = heap[place]
            reduced.weight[start + place] = row[heap[place]] / pivot
            row[heap[place]] = 0
        reduced.first[current + 1] = start + length
        reduced.reward[current] = reward / pivot
        reduced.ending[current] = ending / pivot

    for current in range(len(order) - 1, -1, -1):
        for entry in range(reduced.first[current], reduced.first[current + 1]):
            reduced.reward[current] += reduced.weight[entry] * reduced.reward[reduced.later[entry]]
    return True
