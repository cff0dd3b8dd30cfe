"""Presentations whose generators plainly commute."""

import math
from functools import cached_property

import numpy as np

from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import State
from cayley.groups.presented.abelian.smith import abelianise
from cayley.groups.presented.problem import Budget, WordProblem, cyclically_reduced
from cayley.groups.presented.spaces.words import WordSpace
from cayley.words.syllables import Word, length

_COMMUTATOR_SYLLABLES = 4


def commuting_group(problem: WordProblem, budget: Budget) -> "LatticeSpace | None":
    """Decide a group that has a commutator among its relators for every pair of generators."""
    cores = map(cyclically_reduced, problem.relators)
    commutators = [core for core in cores if _is_commutator(core, problem.involutions)]
    pairs = {frozenset(g for g, _ in commutator) for commutator in commutators}
    if len(pairs) < math.comb(problem.generators, 2):
        return None
    orders, vectors = abelianise(problem.generators, [*problem.relators, *problem.subgroup])
    axes = [axis for axis, order in enumerate(orders) if order != 1] or [0]
    coordinates = [[vector[axis] for axis in axes] for vector in vectors]
    return LatticeSpace(problem.alphabet, [orders[axis] for axis in axes], coordinates)


def _is_commutator(word: Word, involutions: frozenset[int]) -> bool:
    if not len(word) == length(word) == _COMMUTATOR_SYLLABLES:
        return False
    opposite = zip(word[:2], word[2:], strict=True)
    return all(g == h and (m == -n or g in involutions) for (g, m), (h, n) in opposite)


def commuting_monoid(problem: WordProblem, budget: Budget) -> "LatticeSpace | None":
    """Decide a monoid whose relations are just that its generators commute: a grid's quadrant."""
    relations = {(u, v) for u, v in problem.relations if u != v}
    if not all(length(u) == 2 and u == v[::-1] for u, v in relations):
        return None
    if len(set(map(frozenset, relations))) < math.comb(problem.generators, 2):
        return None
    units = np.eye(problem.generators, dtype=int).tolist()
    return LatticeSpace(problem.alphabet, [0] * problem.generators, units)


class LatticeSpace(WordSpace, Lattice):
    """A state is a vector. Least words are plain where it holds the generators' exponents."""

    def word(self, state: State) -> Word:
        if self._axes is None:
            return super().word(state)
        exponents = map(nearest, state, self.orders)
        return tuple((g, n) for g, n in zip(self._axes, exponents, strict=True) if n)

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        return Lattice.sphere_sizes(self, radius) or super().sphere_sizes(radius)

    @cached_property
    def _axes(self) -> list[int] | None:
        """The generator along each axis, if the coordinates are plain exponents."""
        moving = [g for g, vector in enumerate(self.vectors) if any(vector)]
        if len(moving) != len(self.orders):
            return None
        for axis, generator in enumerate(moving):
            vector = self.vectors[generator]
            if vector[axis] != 1 or sum(map(bool, vector)) != 1:
                return None
        return moving
