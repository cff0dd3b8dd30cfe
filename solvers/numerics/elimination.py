"""State elimination, for chains with few moves to a state.

The strong components are solved one at a time. In depth-first postorder a state depends only on
earlier ones, but for the moves that close a cycle, so rows fill in little where those are few.
Each pivot is the sum of what leaves the state, with no subtraction (Grassmann, Taksar and Heyman,
1985), so the values are accurate however long the chain takes to end.
"""

from typing import NamedTuple

import numpy as np

from solvers.mdp.model import spans
from solvers.numerics.searches import decompose, places_in
from solvers.numerics.system import LinearSystem
from solvers.support.jit import adaptive, helper
from solvers.support.numbers import Floats, Ints

FEW_MOVES = 2.5
"""The moves of an average state, between those of a path and of a grid."""
SAMPLED_ROWS = 501
"""Enough to know a share of the rows to within a few per cent."""
FILL = 4
"""The room for the reduced rows, as a multiple of the system's size."""
WORK = 20
"""The steps allowed, as a multiple of the system's size: about what a Krylov method takes."""
LEAST_WORK = 4_000_000
"""A slow chain takes other methods about this long, however small it is."""


class _Ranking(NamedTuple):
    """The order of elimination."""

    order: Ints
    rank: Ints
    """By state: its place in the order."""
    first: Ints
    """The rank at which each strong component begins."""


class _ReducedRows(NamedTuple):
    """By rank: each state's value as a constant plus a mixture of the values of later states."""

    first: Ints
    later: Ints
    weight: Floats
    constant: Floats
    """Once the later values have been put in, this is the value."""
    ending: Floats


class _Row(NamedTuple):
    """The row that is being reduced."""

    weight: Floats
    """By rank."""
    heap: Ints
    """The ranks that have some weight, least first."""


def has_few_moves(system: LinearSystem) -> bool:
    """Return whether most states move to at most two others. With more, rows soon fill in."""
    sample = np.arange(0, len(system.reward), 1 + len(system.reward) // SAMPLED_ROWS)
    lengths = system.first[sample + 1] - system.first[sample]
    is_move = system.weight[spans(system.first[sample], lengths)] != 0
    moves = np.bincount(np.repeat(np.arange(len(sample)), lengths), is_move)
    return bool(np.count_nonzero(moves > 2) < len(sample) / 2)


def solve_by_elimination(system: LinearSystem) -> Floats | None:
    """Return the solution, or None if the rows fill in too much."""
    count = len(system.reward)
    size = count + len(system.target)
    room = max(FILL * size, min(LEAST_WORK // FILL, count * count))
    components = decompose(system.links())
    ranking = _Ranking(components.order, places_in(components.order), components.first)
    reduced = _ReducedRows(
        first=np.empty(count + 1, np.int64),
        later=np.empty(room, np.int32),
        weight=np.empty(room),
        constant=np.empty(count),
        ending=np.empty(count),
    )
    work = _Row(np.zeros(count), np.empty(count, np.int32))
    if not _eliminate(system, ranking, reduced, work, max(WORK * size, LEAST_WORK)):
        return None
    return reduced.constant[ranking.rank]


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


@helper
def _reduce_row(
    system: LinearSystem, ranking: _Ranking, reduced: _ReducedRows, work: _Row, low: int, rank: int
) -> int:
    """Write the reduced row of `rank`, in the component that begins at `low`.

    Return the steps that it took, or −1 if there is no room.
    """
    row, heap = work
    state = ranking.order[rank]
    reward = system.reward[state]
    ending = system.ending[state]
    length = steps = 0
    for entry in range(system.first[state], system.first[state + 1]):
        column = ranking.rank[system.target[entry]]
        if column >= low:
            length = _add(row, heap, length, column, system.weight[entry])
        elif system.weight[entry]:  # An earlier component is solved, so a move there ends.
            reward += system.weight[entry] * reduced.constant[column]
            ending += system.weight[entry]

    # Replace each earlier state by its reduced row, the earliest first. Drop what returns.
    while length and heap[0] <= rank:
        earlier = heap[0]
        length = _drop_least(heap, length)
        weight = row[earlier]
        row[earlier] = 0
        if earlier < rank:
            reward += weight * reduced.constant[earlier]
            ending += weight * reduced.ending[earlier]
            steps += 1 + reduced.first[earlier + 1] - reduced.first[earlier]
            for entry in range(reduced.first[earlier], reduced.first[earlier + 1]):
                share = weight * reduced.weight[entry]
                length = _add(row, heap, length, reduced.later[entry], share)

    start = reduced.first[rank]
    if start + length > len(reduced.later):
        return -1
    pivot = ending
    for place in range(length):
        pivot += row[heap[place]]
    for place in range(length):
        reduced.later[start + place] = heap[place]
        reduced.weight[start + place] = row[heap[place]] / pivot
        row[heap[place]] = 0
    reduced.first[rank + 1] = start + length
    reduced.constant[rank] = reward / pivot
    reduced.ending[rank] = ending / pivot
    return steps


@adaptive
def _eliminate(
    system: LinearSystem, ranking: _Ranking, reduced: _ReducedRows, work: _Row, budget: int
) -> bool:
    """Solve each strong component in turn, and return whether `budget` and room sufficed."""
    for component in range(len(ranking.first) - 1):
        low = ranking.first[component]
        high = ranking.first[component + 1]
        reduced.first[low] = 0  # The rows of the components before are no longer needed.
        for rank in range(low, high):
            steps = _reduce_row(system, ranking, reduced, work, low, rank)
            budget -= steps
            if steps < 0 or budget < 0:
                return False
        for rank in range(high - 1, low - 1, -1):
            for entry in range(reduced.first[rank], reduced.first[rank + 1]):
                later = reduced.later[entry]
                reduced.constant[rank] += reduced.weight[entry] * reduced.constant[later]
    return True
