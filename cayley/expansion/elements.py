"""All the states of a graph in one array.

A compiled search leaves its states packed, and unpacking one takes microseconds. Here each comes
instead from its parent in the search, by one move, a whole layer at a time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cayley.expansion.arrays import CHUNK
from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.orbits.query import Orbit
from cayley.tasks.dynamics import Dynamics
from cayley.words.alphabet import Word, is_sympy_word
from solvers.mdp.model import offsets
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints

NARROWEST_LAYER = 8
"""With fewer states than this in an average layer, NumPy's calls cost more than unpacking."""
LARGEST_COORDINATE = 2**62
"""Below this, the sum of two coordinates fits 64 bits."""


@dataclass(frozen=True)
class StateTable:
    """States that are tuples of one length, with a row for each vertex."""

    rows: Ints
    pieces: Sequence[Any] | None = None
    """What the numbers in `rows` stand for, if not for themselves."""

    def states(self, vertices: slice) -> list[State]:
        """Return the states of some vertices."""
        rows: NDArray[Any] = self.rows[vertices]
        if self.pieces is not None:
            rows = np.fromiter(self.pieces, object)[rows]
        return list(zip(*rows.T.tolist(), strict=True))

    def elements(self, vertices: Ints | slice) -> NDArray[Any]:
        """Return the same as a new array."""
        if self.pieces is None:
            return self.rows[vertices].copy()
        return np.asarray(as_array([tuple(self.pieces)])[0][self.rows[vertices]])


def state_table(dynamics: Dynamics, orbit: Orbit) -> StateTable | None:
    """Return the table for a search with a fixed menu, or None where none would help."""
    if orbit.count < NARROWEST_LAYER * len(orbit.growth):
        return None
    space = dynamics.space
    words = [move.word for move in dynamics.moves]
    roots = list(map(orbit.state, range(orbit.growth[0])))
    if isinstance(space, Permutations):
        return _arrangements(space, words, roots, orbit)
    if isinstance(space, Lattice):
        return _vectors(space, words, roots, orbit)
    return None


def as_array(elements: list[Any]) -> NDArray[Any]:
    """Return elements as one array, if they are numbers, text or like tuples of one of those."""
    if is_sympy_word(elements[0]):
        raise _no_array(elements)
    try:
        entries = np.array(elements, object)
    except ValueError:
        raise _no_array(elements) from None
    kinds = set(map(type, entries.flat))
    for kind in (Real | np.bool_, str):
        if all(issubclass(each, kind) for each in kinds):
            return np.array(entries.tolist())
    raise _no_array(elements)


def _no_array(elements: list[Any]) -> InputError:
    return InputError(
        "Elements make an array only where all are tuples of numbers, or of letters, of one"
        f" length. Those here, such as {shorten(repr(elements[-1]))}, are not: take them one at a"
        " time, as graph.element(vertex) does."
    )


def _arrangements(
    space: Permutations, words: list[Word], roots: list[State], orbit: Orbit
) -> StateTable:
    came_from = np.array([np.argsort(space.images(word)) for word in words])

    def moved(rows: Ints, moves: Ints) -> Ints:
        return np.take_along_axis(rows, came_from[moves], axis=1)

    first = np.array(list(map(space.colours, roots)), np.min_scalar_type(len(space.pieces)))
    return StateTable(_grow(first, moved, orbit), space.pieces)


def _vectors(
    space: Lattice, words: list[Word], roots: list[State], orbit: Orbit
) -> StateTable | None:
    steps = [list(map(nearest, space.vector(word), space.orders)) for word in words]
    farthest = _largest(roots) + _largest(steps) * len(orbit.growth)
    if max(farthest, *space.orders) >= LARGEST_COORDINATE:
        return None
    step_table = np.array(steps, np.int64)
    orders = np.array(space.orders, np.int64)

    def moved(rows: Ints, moves: Ints) -> Ints:
        sums: Ints = rows + step_table[moves]
        np.remainder(sums, orders, out=sums, where=orders > 0)
        return sums

    return StateTable(_grow(np.array(roots, np.int64), moved, orbit))


def _largest(vectors: Sequence[Sequence[int]]) -> int:
    return max(abs(entry) for vector in vectors for entry in vector)


def _grow(roots: Ints, moved: Callable[[Ints, Ints], Ints], orbit: Orbit) -> Ints:
    """Return a row for each vertex, given those of the roots, and how moves change rows."""
    rows = np.empty((orbit.count, roots.shape[1]), roots.dtype)
    rows[: len(roots)] = roots
    width = len(orbit.neighbours) // orbit.count
    run = 1 + CHUNK // max(width, roots.shape[1])
    found = len(roots)
    for begin, end in pairwise(offsets(orbit.growth).tolist()):
        for first in range(begin, end, run):
            # Vertices are numbered as they are met, so a new one is greater than all before it.
            targets = orbit.neighbours[first * width : min(first + run, end) * width]
            newest = np.maximum.accumulate(targets)
            new = np.arange(found, newest[-1] + 1, dtype=newest.dtype)
            parents, moves = np.divmod(np.searchsorted(newest, new), width)
            rows[found : found + len(new)] = moved(rows[first + parents], moves)
            found += len(new)
    return rows
