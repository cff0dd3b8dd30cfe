"""What the group alone tells of the states that a task can reach."""

import math
from functools import cached_property

import numpy as np

from cayley.groups.abelian import Lattice
from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.groups.spans import span_size
from cayley.tasks.dynamics import Dynamics
from cayley.words import Alphabet, Word
from solvers.support.numbers import Ints

__all__ = ["Reach"]


class Reach:
    """The states that a task can reach, as far as theorems describe them. None is visited."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.task = dynamics.task
        self.space = dynamics.space
        self.roots: list[State] = list(dynamics.starts or [self.space.origin])
        self.words: list[Word] = [move.word for move in dynamics.moves]

    @cached_property
    def size(self) -> int | float | None:
        """The number of states, where it follows from the group without a search."""
        if self.task.covers_the_group:
            return self.space.size()
        if not (self.is_open or self._goal_cuts_nothing_off):
            return None
        space = self.space
        if isinstance(space, Permutations):
            moved = self._under_the_moves(space)
            # Each root beyond the first must be shown to add nothing.
            joining = (moved.carrying(moved.origin, root) for root in self.roots[1:])
            connected = all(found is not None and len(found) for found in joining)
            return moved.size() if connected else None
        if isinstance(space, Lattice):
            size = span_size(list(map(space.vector, self.words)), space.orders)
            is_one_coset = len(self.roots) == 1 or size == space.size()
            return size if is_one_coset or size == math.inf else None
        return math.inf if self._moves_cover_an_infinite_group else None

    @property
    def _moves_cover_an_infinite_group(self) -> bool:
        space = self.space
        return space.alphabet.invertible and self.moves_are_the_letters and space.size() == math.inf

    @property
    def is_open(self) -> bool:
        """Whether every move is made from every state."""
        dynamics = self.dynamics
        if self.task.searches_in_python or dynamics.blocked.states:
            return False
        left_anyway = {self.space.origin} if dynamics.starts is None else set()
        return dynamics.terminal.states <= left_anyway

    @property
    def _goal_cuts_nothing_off(self) -> bool:
        """Whether the only obstacle is one terminal state, which no other state lies behind.

        In a finite group, a Cayley graph on two or more moves stays strongly connected without
        any one vertex, by a theorem of Hamidoune. In an infinite lattice, a ray can go round it.
        In any infinite group whose moves can be undone, each part that is left is infinite.
        """
        dynamics = self.dynamics
        if self.task.searches_in_python or dynamics.blocked.states:
            return False
        effects = {self.space.effect(word) for word in self.words} - {self.space.effect(())}
        if len(dynamics.terminal.states) != 1 or len(effects) <= 1:
            return False
        if all(map(dynamics.terminal, self.roots)):
            return False
        if isinstance(self.space, Lattice) or self.arrangements_are_elements:
            return True
        return self._moves_cover_an_infinite_group and not self.task.group.has_cosets

    @cached_property
    def arrangements_are_elements(self) -> bool:
        """Whether the states are arrangements, and no permutation in the group fixes the start."""
        space = self.space
        if not isinstance(space, Permutations):
            return False
        if space.all_differ:
            return True
        fixing = space.carrying(self.roots[0], self.roots[0])
        return fixing is not None and len(fixing) == 1

    @property
    def moves_are_the_letters(self) -> bool:
        """Whether the moves do just what the generators and their inverses do."""
        effect = self.space.effect
        return set(map(effect, self.words)) == set(map(effect, self.space.alphabet.letters()))

    def move_images(self, space: Permutations) -> Ints:
        """Return the permutation that each move makes, one to a row."""
        return np.array([space.images(word) for word in self.words])

    def _under_the_moves(self, space: Permutations) -> Permutations:
        """Return the first root's arrangements, with the task's moves as the generators."""
        names = tuple(f"m{number}" for number in range(len(self.words)))
        return Permutations(Alphabet(names), self.move_images(space), self.roots[0])
