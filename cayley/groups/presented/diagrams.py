"""Reading a Coxeter or Artin diagram out of relators, however they are ordered and spelled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cayley.groups.base import Space
from cayley.groups.presented.problem import (
    LONGEST_RULE,
    WordProblem,
    cyclically_reduced,
    modulo_squares,
)
from cayley.orbits.query import reachable
from cayley.words.syllables import Word, length
from solvers.support.numbers import Floats, Ints

UNRELATED = 0
"""The label of two generators that have no relation, which is often written ∞."""
LARGEST_LABEL = 1_000
"""Up to here, rounding errors stay far below `ArtinDiagram.gap`."""
_E8_COXETER_NUMBER = 30


class _Bond(NamedTuple):
    """The relation sts… = tst…, with `label` letters on each side."""

    s: int
    t: int
    label: int
    is_opposed: bool = False


@dataclass(frozen=True, eq=False)
class ArtinDiagram:
    """Generators s and t with label m satisfy sts… = tst…, with m letters on each side."""

    labels: Ints
    involutions: frozenset[int]
    opposed: frozenset[frozenset[int]]
    """The pairs whose relation holds, as it stands, between s and the inverse of t."""
    others: tuple[Word, ...]
    """The relators that are of neither kind."""

    def neighbours(self, generator: int) -> frozenset[int]:
        """Return the generators that do not commute with this one."""
        return self._neighbours[generator]

    @cached_property
    def _neighbours(self) -> list[frozenset[int]]:
        joined = (self.labels == UNRELATED) | (self.labels > 2)
        return [frozenset(np.flatnonzero(row).tolist()) for row in joined]

    def components(self, generators: Iterable[int] | None = None) -> list[list[int]]:
        """Return the connected parts of the diagram on some generators, or on all."""
        left = set(range(len(self.labels)) if generators is None else generators)
        parts = []
        while left:
            parts.append(reachable([min(left)], lambda g: sorted(self.neighbours(g) & left)))
            left.difference_update(parts[-1])
        return parts

    def signs(self) -> list[int]:
        """Return powers ±1 of the generators of which no two are opposed, or nothing."""
        signs = [0] * len(self.labels)
        for generator in (g for part in self.components() for g in part):
            wanted = {
                -signs[other] if {generator, other} in self.opposed else signs[other]
                for other in self.neighbours(generator)
            } - {0}
            if len(wanted) > 1:
                return []
            signs[generator] = max(wanted, default=1)
        return signs

    def holds_in(self, space: Space) -> bool:
        """Return whether the other relators follow, given the group of the diagram alone."""
        identity = space.effect(())
        return all(space.effect(relator) == identity for relator in self.others)

    @cached_property
    def form(self) -> Floats:
        """The inner products of the simple roots of the Coxeter group: −cos(π/m)."""
        return np.where(self.labels == UNRELATED, -1, -np.cos(np.pi / np.maximum(self.labels, 1)))

    @cached_property
    def gap(self) -> float:
        """Half the least distance from 0 or ±1 of the numbers that are compared with those.

        They are all cosines of multiples of π/h, where h is the Coxeter number of a finite
        parabolic subgroup. So a comparison to within the gap is exact.
        """
        largest = max(self.labels.max(), 2 * len(self.labels), _E8_COXETER_NUMBER)
        return (1 - math.cos(math.pi / largest)) / 2

    def degrees(self, connected: Iterable[int]) -> list[int] | None:
        """Return the degrees of the Coxeter group of a connected part, or None if it is infinite.

        The form's eigenvalues are 1 − cos(πe/h), for the exponents e, of which the least is 1.
        """
        part = list(connected)
        eigenvalues = np.linalg.eigvalsh(self.form[np.ix_(part, part)])
        if eigenvalues[0] < self.gap:
            return None
        angles = np.arccos(1 - eigenvalues)
        return [round(exponent) + 1 for exponent in (angles / angles[0]).tolist()]


def read_diagram(problem: WordProblem) -> ArtinDiagram | None:
    """Return the diagram of a group's relators, or None if they are plainly of another kind."""
    if max(problem.lengths, default=0) > 2 * LONGEST_RULE:
        return None
    involutions = _involutions(problem)
    labels = np.eye(problem.generators, dtype=np.int64)
    opposed = set()
    others = []
    for relator in filter(None, (_core(word, involutions) for word in problem.relators)):
        if len(relator) == 1:
            return None
        edge = _edge(relator, involutions)
        if edge is None:
            others.append(relator)
            continue
        s, t, label, is_opposed = edge
        if involutions.issuperset((s, t)):
            label = math.gcd(label, labels[s, t])
        elif labels[s, t] != UNRELATED:
            others.append(relator)
            continue
        if not 1 < label <= LARGEST_LABEL:
            return None
        labels[s, t] = labels[t, s] = label
        if is_opposed:
            opposed.add(frozenset((s, t)))
    return ArtinDiagram(labels, involutions, frozenset(opposed), tuple(sorted(others, key=length)))


def read_artin_diagram(problem: WordProblem) -> ArtinDiagram | None:
    """Return the diagram if no generator is an involution, and no subgroup is asked for."""
    if problem.involutions or problem.subgroup:
        return None
    diagram = read_diagram(problem)
    return diagram if diagram and not diagram.involutions and diagram.signs() else None


def _core(word: Word, involutions: frozenset[int]) -> Word:
    """Return a relator cyclically reduced, given that some generators square to 1."""
    while True:
        core = modulo_squares(cyclically_reduced(word), involutions)
        if core == word:
            return core
        word = core


def _involutions(problem: WordProblem) -> frozenset[int]:
    """Return the generators that square to 1, outright or as conjugates of those that do."""
    involutions = problem.involutions
    while len(involutions) < problem.generators:
        found = set(involutions)
        for relator in problem.relators:
            core = _core(relator, involutions)
            if len(core) == 1 and abs(core[0][1]) == 2:
                found.add(core[0][0])
            edge = _edge(cyclically_reduced(relator), frozenset())
            if edge and edge.label % 2 and found & {edge.s, edge.t}:
                found |= {edge.s, edge.t}
        if found == involutions:
            break
        involutions = frozenset(found)
    return involutions


def _edge(relator: Word, involutions: frozenset[int]) -> _Bond | None:
    """Read a cyclically reduced relator as an edge of a diagram, if it is one."""
    pair = {generator for generator, _ in relator}
    if len(pair) != 2 or length(relator) != len(relator):
        return None
    s, t = pair
    label = len(relator) // 2
    if pair <= involutions:
        return _Bond(s, t, label)
    if pair & involutions:
        commutes = label == 2 and sum(n for g, n in relator if g not in involutions) == 0
        return _Bond(s, t, label) if commutes else None
    for is_opposed in (False, True):
        # Read round the relator, one side is all positive and the other all negative.
        signs = "".join("+-"[(n < 0) ^ (is_opposed and g == t)] for g, n in relator)
        if "+" * label + "-" * label in signs * 2:
            return _Bond(s, t, label, is_opposed)
    return None
