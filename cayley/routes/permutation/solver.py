"""Routes and bounds for the positions of one permutation puzzle."""

import math
from typing import NamedTuple

import numpy as np

from cayley.routes.permutation.balls import meet_in_the_middle
from cayley.routes.permutation.puzzle import Puzzle, whole_costs
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats, Ints

__all__ = ["Found", "PuzzleSolver"]


class Found(NamedTuple):
    """A route to a goal, and a cost that no route can beat."""

    moves: list[int]
    cost: float
    lower_bound: float


class PuzzleSolver:
    """Routes and bounds for the positions of one permutation puzzle."""

    def __init__(self, moves: Ints, costs: Floats, goals: Ints) -> None:
        self._costs = np.asarray(costs, dtype=np.float64)
        ticks, self._tick = whole_costs(self._costs)
        self._puzzle = Puzzle(np.asarray(moves), ticks, np.asarray(goals))

    def solve(self, arrangement: Ints, *, effort: float = 1, optimal: bool = False) -> Found | None:
        """Return a route, or None if there is none."""
        known = meet_in_the_middle(self._puzzle, np.asarray(arrangement), 5e6 * effort)
        if known.lower == math.inf:
            return None
        if known.route is None or not known.is_closed:
            raise LimitError("No route was found. Raise effort.")
        cost = math.fsum(self._costs[known.route])
        return Found(known.route, cost, cost)

    def prepare(self, effort: float = 1) -> None:
        """Build the tables now. The search from both ends needs none."""

    def lower_bounds(self, arrangements: Ints) -> Floats:
        """Return a proved bound on the cost from each row."""
        solved = np.array([self._puzzle.is_goal(row) for row in arrangements], dtype=bool)
        return np.where(solved, 0.0, self._tick * self._puzzle.cheapest)
