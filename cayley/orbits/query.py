"""What a search is asked, and what it finds."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from cayley.words import Word
from solvers.support.numbers import Ints

State: TypeAlias = Any
"""A space's own cheap, hashable form of an element. Equal elements have equal states."""

OUTSIDE = -1
"""In a row: the move leads beyond the radius."""
WALL = -2
"""In a row: the move ends on a blocked state."""


@dataclass(frozen=True)
class Query:
    """A breadth-first search in which every state has the same moves."""

    roots: Sequence[State]
    """Distinct states at distance 0. They become vertices 0, 1, … in this order."""
    moves: Sequence[Word]
    terminal: frozenset[State]
    """States that are reached but not left. Their rows hold the vertex itself."""
    blocked: frozenset[State]
    leave_roots: bool
    """Whether a root is left even if it is terminal."""
    radius: int | None
    max_states: int
    by_default: bool = False
    """Whether the user left `max_states` alone, so that a slower search may lower it."""
    expected: int | float = 0
    """How many states there will be, or 0 where only the search can tell."""

    def slowed(self, most: int) -> "Query":
        """Return the query for a search that by default stops at `most` states."""
        return replace(self, max_states=min(most, self.max_states)) if self.by_default else self


@dataclass(frozen=True)
class Folding:
    """A whole group of symmetries, the identity first, under which a search identifies states."""

    renamed: Ints
    """By symmetry and move: the move that it becomes."""
    images: Callable[[State], Sequence[State]]


@dataclass(frozen=True)
class Orbit:
    """The states found, numbered in the order that a plain breadth-first search meets them."""

    first_slot: Ints
    """int64: the row of vertex v is neighbours[first_slot[v] : first_slot[v + 1]]."""
    neighbours: Ints
    """int32: for each move in turn a vertex, `OUTSIDE` or `WALL`."""
    growth: Ints
    """How many vertices lie at each distance."""
    state: Callable[[int], State]
    vertex: Callable[[State], int | None]

    @property
    def count(self) -> int:
        """How many vertices there are."""
        return len(self.first_slot) - 1

    @property
    def cut_short(self) -> bool:
        """Whether some move leads beyond the radius."""
        return OUTSIDE in self.neighbours


class TooManyStates(Exception):
    """The search passed `max_states`. The expander words the error for the user."""

    def __init__(self, limit: int = 0) -> None:
        self.limit = limit


def reachable(
    roots: Iterable[State], following: Callable[[State], Iterable[State]], enough: float = math.inf
) -> list[State]:
    """Return the roots and what follows from them, nearest first, for those who need no rows.

    No further state is left once `enough` have been found.

    >>> reachable([1], lambda n: [2 * n % 7])
    [1, 2, 4]
    >>> reachable([0], lambda n: [n + 1, n - 1], enough=4)
    [0, 1, -1, 2]
    """
    queue = list(dict.fromkeys(roots))
    seen = set(queue)
    for state in queue:
        if len(queue) >= enough:
            break
        for after in following(state):
            if after not in seen:
                seen.add(after)
                queue.append(after)
    return queue
