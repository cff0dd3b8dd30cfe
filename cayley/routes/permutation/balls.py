"""Dijkstra's search from both ends, in plain Python: exact, and with nothing to compile."""

import heapq
import math
from collections.abc import Iterator

import numpy as np

from cayley.routes.permutation.puzzle import Bracket, Puzzle, row_keys
from solvers.support.numbers import Ints
from solvers.support.progress import report

__all__ = ["Ball", "meet_in_the_middle"]

BATCH = 1 << 20
"""How many colours are moved by one call of NumPy."""
PLACES_PER_STEP = 64
"""Copying and hashing this many places takes about as long as one look-up in a dictionary."""


class Ball:
    """The arrangements near some centres, each with the least cost yet found to reach it."""

    def __init__(self, puzzle: Puzzle, centres: Ints) -> None:
        self.puzzle = puzzle
        self.dtype = np.min_scalar_type(puzzle.colour_count)
        self.costs = dict.fromkeys(self.keys(centres), 0)
        self.steps = 0
        """The work done so far."""
        self._waiting = {0: list(self.costs)}
        self._radii = [0]

    @property
    def radius(self) -> float:
        """All arrangements within this cost are in the ball, and those nearer are expanded."""
        return self._radii[0] if self._radii else math.inf

    @property
    def next_steps(self) -> int:
        """The work that `grow` would do."""
        children = len(self._waiting[self._radii[0]]) * len(self.puzzle.moves)
        return children * (1 + self.puzzle.size // PLACES_PER_STEP)

    def keys(self, arrangements: Ints) -> list[bytes]:
        """Return the key in `costs` of each row."""
        return row_keys(arrangements.astype(self.dtype, copy=False))

    def grow(self) -> list[bytes]:
        """Expand the arrangements at the radius, and return those that got a lower cost."""
        self.steps += self.next_steps
        radius = heapq.heappop(self._radii)
        rim = [key for key in self._waiting.pop(radius) if self.costs[key] == radius]
        improved = []
        for cost, children in self._children(rim):
            cost += radius
            known = self.costs.get
            fresh = [key for key in dict.fromkeys(children) if known(key, math.inf) > cost]
            if not fresh:
                continue
            self.costs.update(dict.fromkeys(fresh, cost))
            if cost not in self._waiting:
                self._waiting[cost] = []
                heapq.heappush(self._radii, cost)
            self._waiting[cost] += fresh
            improved += fresh
        return improved

    def moves_back(self, key: bytes) -> list[int]:
        """Return the moves that led from a centre to this arrangement, the last first."""
        moves = []
        while self.costs[key]:
            parents = self.keys(np.frombuffer(key, self.dtype)[self.puzzle.images])
            through = [
                self.costs.get(parent, math.inf) + cost
                for parent, cost in zip(parents, self.puzzle.costs.tolist(), strict=True)
            ]
            moves.append(through.index(min(through)))
            key = parents[moves[-1]]
        return moves

    def _children(self, parents: list[bytes]) -> Iterator[tuple[int, list[bytes]]]:
        """Yield batches of children, each with the cost of the move that made it."""
        size = self.puzzle.size
        rows = np.frombuffer(b"".join(parents), self.dtype).reshape(-1, size)
        for cost in sorted(set(self.puzzle.costs.tolist())):
            moves = self.puzzle.moves[self.puzzle.costs == cost]
            batch = 1 + BATCH // moves.size
            for first in range(0, len(rows), batch):
                children = rows[first : first + batch].take(moves, axis=1)
                yield cost, self.keys(children.reshape(-1, size))


def meet_in_the_middle(puzzle: Puzzle, start: Ints, most_steps: float) -> Bracket:
    """Grow balls round the start and the goals until the least cost is known or the work is done.

    A route that has not been seen leaves one ball, makes a move, and enters the other.
    """
    ahead = Ball(puzzle, start[None])
    behind = Ball(puzzle.backwards, puzzle.goals)
    improved = list(ahead.costs)
    upper = math.inf
    middle = None
    while True:
        for key in filter(ahead.costs.__contains__, filter(behind.costs.__contains__, improved)):
            if ahead.costs[key] + behind.costs[key] < upper:
                upper = ahead.costs[key] + behind.costs[key]
                middle = key
        lower = min(upper, ahead.radius + behind.radius + puzzle.cheapest)
        if lower == upper:
            break
        smaller = min(ahead, behind, key=lambda ball: ball.next_steps)
        if ahead.steps + behind.steps + smaller.next_steps > most_steps:
            break
        improved = smaller.grow()
        report("Searching from both ends", len(ahead.costs) + len(behind.costs))
    if middle is None:
        return Bracket(lower)
    route = ahead.moves_back(middle)[::-1] + behind.moves_back(middle)
    return Bracket(lower, puzzle.cost(route), route)
