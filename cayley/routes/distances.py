"""Proved lower bounds on the number of moves to a terminal state."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.routes.moves import puzzle_solver
from cayley.routes.permutation.solver import PuzzleSolver
from cayley.routes.shortest import Front
from cayley.tasks.dynamics import Dynamics
from cayley.words.syllables import inverse, length
from solvers.support.numbers import Floats

__all__ = ["Distances", "GoalBall"]

MOST_GOALS_COMPARED = 64
"""With more goals than this, measuring the way to each costs more than it saves."""


class Distances:
    """What the group itself can tell. Walls are ignored, and luck may bring about any move."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.words = [move.word for move in dynamics.moves] if dynamics.fixed_menu else []
        self.goals = list(dynamics.terminal.states) if self.words else []
        self._longest = max(map(length, self.words), default=0)

    def by_letters(self, state: State) -> float:
        """Return a bound from the letters that part a state from the nearest goal."""
        if not (self._longest and 0 < len(self.goals) <= MOST_GOALS_COMPARED):
            return 0
        letters = min(self.dynamics.space.separation(state, goal) for goal in self.goals)
        return math.ceil(letters / self._longest)

    def at_least(self, states: Sequence[State]) -> Floats:
        """Return a bound for each of these states, of which none is terminal."""
        space = self.dynamics.space
        if self.dynamics.task.terminal is None:
            return np.full(len(states), math.inf)
        if isinstance(space, Permutations) and self._puzzle and states:
            bounds = self._puzzle.lower_bounds(np.array([space.colours(each) for each in states]))
        else:
            bounds = np.array([self.by_letters(state) for state in states], float)
        return np.maximum(bounds, 1)

    @cached_property
    def _puzzle(self) -> PuzzleSolver | None:
        return puzzle_solver(self.dynamics, self.words, [1] * len(self.words), self.goals)


class GoalBall:
    """The true distances of the states nearest the goals, and so a bound on all the others."""

    def __init__(self, distances: Distances) -> None:
        space = distances.dynamics.space
        self._usable = bool(distances.goals) and space.alphabet.invertible
        words = distances.words if self._usable else []
        self._undoing = [space.mover(inverse(word)) for word in words]
        self._front = Front(distances.goals, self._preceding)

    def grow(self, count: int) -> None:
        """Finish one layer after another, until the next could pass `count` states."""
        front = self._front
        while (layer := front.least()) < math.inf:
            waiting = len(front.cost) - front.settled
            if len(front.cost) + waiting * len(self._undoing) > count:
                return
            while front.least() == layer:
                front.leave(front.take())

    def at_least(self, states: Sequence[State]) -> Floats:
        """Return a bound for each of these states."""
        if not self._usable:
            return np.zeros(len(states))
        beyond = self._front.least() + 1
        return np.array([self._front.cost.get(state, beyond) for state in states], float)

    def _preceding(self, state: State) -> Iterator[tuple[Hashable, State, float]]:
        return ((None, undo(state), 1) for undo in self._undoing)
