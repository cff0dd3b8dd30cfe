"""Whether any product of moves takes an arrangement to a goal, decided on a stabiliser chain.

With distinct pieces this is sifting. With pieces that look alike it is a backtrack search, whose
choices are cut by the goal's own symmetries (Seress, Permutation Group Algorithms, chapter 9).
"""

import numpy as np

from cayley.groups.permutation.arithmetic import invert, orbit_numbers
from cayley.groups.permutation.chain import StabiliserChain, stabiliser_chain
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import random_keys
from solvers.support.numbers import Ints

__all__ = ["Membership"]


class Membership:
    """The group of a puzzle's moves, on places renumbered so that the chain suits the colours."""

    def __init__(self, puzzle_goals: Ints, order: Ints, chain: StabiliserChain) -> None:
        self.chain = chain
        self.places = order
        """The puzzle's place for each of the chain's points."""
        self._goals = puzzle_goals[:, order]
        self._colour_keys, orbit_keys = random_keys(2, len(order))
        orbits = [orbit_numbers(level.generators) for level in chain.levels]
        self._orbit_keys = orbit_keys[np.array([*orbits, np.arange(len(order))])]
        self._symmetries: dict[tuple[int, int], int] = {}

    @classmethod
    def of(cls, pieces: Pieces) -> "Membership | None":
        """Return the test for a puzzle, or None if its group is too large for a chain."""
        puzzle = pieces.puzzle
        copies = np.bincount(puzzle.goals[0])[puzzle.goals[0]]
        # Places that leave no choice come first, and the last two of an orbit are often alike.
        order = np.lexsort((copies, pieces.orbit_of[:-1], copies > 1))
        chain = stabiliser_chain(invert(order)[puzzle.moves[:, order]].astype(np.int32))
        return None if chain is None else cls(puzzle.goals, order, chain)

    def solution(self, arrangement: Ints) -> Ints | None:
        """Return an element of the group that solves the arrangement, as a move; or None."""
        for goal in range(len(self._goals)):
            element = self._carry(arrangement[self.places], goal, 0)
            if element is not None:
                return np.asarray(self.places[element][invert(self.places)])
        return None

    def _carry(self, colours: Ints, goal: int, depth: int) -> Ints | None:
        """Return an element of the stabiliser at this depth that takes the colours to the goal."""
        wanted = self._goals[goal]
        if np.array_equal(colours, wanted):
            return self.chain.identity
        differences = self._colour_keys[colours] - self._colour_keys[wanted]
        if depth == len(self.chain.levels) or differences @ self._orbit_keys[depth]:
            return None  # Some orbit of the stabiliser has the wrong colours.
        choices = self._choices(colours, goal, depth)
        for tried, choice in enumerate(choices, 1):
            rest = self._carry(colours[choice], goal, depth + 1)
            if rest is not None:
                return np.asarray(choice[rest])
            # If any choice works, so do as many as work from the goal itself.
            if tried < len(choices) < tried + self._symmetric_choices(goal, depth):
                break
        return None

    def _choices(self, colours: Ints, goal: int, depth: int) -> Ints:
        """Return the level's elements that bring the right colour to its point."""
        level = self.chain.levels[depth]
        fits = colours[level.there[:, level.point]] == self._goals[goal, level.point]
        return np.asarray(level.there[fits])

    def _symmetric_choices(self, goal: int, depth: int) -> int:
        """Return how many of the level's elements extend to a symmetry of the goal."""
        if (goal, depth) not in self._symmetries:
            colours = self._goals[goal]
            count = 0
            for choice in self._choices(colours, goal, depth):
                count += self._carry(colours[choice], goal, depth + 1) is not None
            self._symmetries[goal, depth] = count
        return self._symmetries[goal, depth]
