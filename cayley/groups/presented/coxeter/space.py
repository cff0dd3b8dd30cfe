"""Coxeter groups, right-angled Artin groups and mixtures of the two, as least words.

Multiplying a least word by a letter inserts or deletes just one letter (du Cloux, "A transducer
approach to Coxeter groups", 1999). To find where, the new letter is carried leftwards through the
word as a root, which each letter reflects. In a right-angled Artin group the same holds with a
letter's root fixed by the letters that commute with it, and stopped by the others.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cayley.groups.presented.coxeter.roots import NEGATIVE, NOT_MINIMAL, reflection_table
from cayley.groups.presented.diagrams import UNRELATED, ArtinDiagram, read_diagram
from cayley.groups.presented.problem import Budget, WordProblem, modulo_squares
from cayley.groups.presented.spaces.forms import NormalFormSpace
from cayley.groups.presented.spaces.stepping import FormWorkspace, stepper
from cayley.orbits.machines import STEPS, at
from cayley.words.syllables import length
from solvers.support.jit import helper
from solvers.support.numbers import Ints

_STOP, _DELETE, _ABSORB = 0, -1, -2
"""In place of a root: nothing further left matters; this letter goes; the subgroup takes it."""


def coxeter_group(problem: WordProblem, budget: Budget) -> "ExchangeSpace | None":
    """Decide such a group, or its cosets by a subgroup that some of the generators generate."""
    diagram = read_diagram(problem)
    if diagram is None:
        return None
    of_infinite_order = sorted(set(range(problem.generators)) - diagram.involutions)
    if not np.isin(diagram.labels[of_infinite_order], (UNRELATED, 1, 2)).all():
        return None
    subgroup = [modulo_squares(word, diagram.involutions) for word in problem.subgroup]
    if any(length(word) > 1 for word in subgroup):
        return None
    space = ExchangeSpace(problem, diagram, frozenset(g for word in subgroup for g, _ in word))
    return space if diagram.holds_in(space) else None


def unlistable_coxeter_group(problem: WordProblem, budget: Budget) -> "ExchangeSpace | None":
    """Do the same unless the group is small enough for a table, which is quicker to walk."""
    space = coxeter_group(problem, budget)
    return space if space and space.size() > budget.listable else None


class ExchangeSpace(NormalFormSpace):
    """The group of a diagram in which the generators that are not involutions have label 2 or ∞."""

    def __init__(
        self, problem: WordProblem, diagram: ArtinDiagram, subgroup: frozenset[int]
    ) -> None:
        self.diagram = diagram
        self.subgroup = subgroup
        self._involutions = {2 * g + 1: 2 * g for g in diagram.involutions}
        letters = problem.letters().translate(self._involutions)
        super().__init__(problem, "".join(dict.fromkeys(letters)))

    def extend(self, form: str, letters: str) -> tuple[str, int]:
        table = self._table.data
        steps = 0
        for code in self.codes.encode(letters.translate(self._involutions)):
            place, change, stopped = _exchange(table, self.codes.view(form), len(form), code)
            steps += len(form) - stopped
            if change == _DELETE:
                form = form[:place] + form[place + 1 :]
            elif change != _ABSORB:
                form = form[:place] + self.codes.letters[change - 1] + form[place:]
        return form, steps

    def machine(self, workspace: Callable[[Ints], FormWorkspace]) -> "ExchangeMachine":
        reads_nothing = np.zeros((1, self.codes.width), dtype=np.int32)
        return ExchangeMachine(workspace(reads_nothing), self._table)

    def size(self) -> int | float:
        return self._size

    @cached_property
    def _size(self) -> int | float:
        # In an infinite connected part, fewer generators always give an infinite index.
        size = 1
        for part in self.diagram.components():
            if self.subgroup.issuperset(part):
                continue
            order = self._order(part)
            if not order:
                return math.inf
            size *= order // self._order(self.subgroup.intersection(part))
        return size

    def _order(self, generators: Iterable[int]) -> int:
        """Return the order of the group that some generators generate, or 0 if it is infinite."""
        if not self.diagram.involutions.issuperset(generators):
            return 0
        parts = self.diagram.components(generators)
        return math.prod(math.prod(self.diagram.degrees(part) or [0]) for part in parts)

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        from cayley.groups.presented.coxeter.series import coset_sphere_sizes

        if radius is None and self.size() == math.inf:
            return None
        return coset_sphere_sizes(self.diagram, self.subgroup, radius)

    @cached_property
    def _table(self) -> Ints:
        """By root and letter, the root's reflection. Each letter's own root has its code."""
        reflections = reflection_table(self.diagram)
        rank = len(self.diagram.labels)
        letters = self.codes.letters.removesuffix(self.origin)
        generators = np.array([ord(letter) // 2 for letter in letters])
        codes = np.arange(1, len(letters) + 1)
        width = self.codes.width

        renumbered = np.zeros(len(reflections) + 2, dtype=np.int32)
        renumbered[generators] = codes
        renumbered[rank:-2] = np.arange(width, width + len(reflections) - rank)
        renumbered[[NOT_MINIMAL, NEGATIVE]] = _STOP, _DELETE
        images = renumbered[reflections[:, generators]]
        table = np.full((width + len(reflections) - rank, width), _STOP, dtype=np.int32)
        table[np.ix_(codes, codes)] = images[generators]
        table[width:, codes] = images[rank:]

        for code, generator in zip(codes, generators, strict=True):
            if generator not in self.diagram.involutions:
                table[code, table[code] > 0] = code
                table[code, code] = code
            if generator in self.subgroup:
                table[code, -1] = _ABSORB
        return table


class ExchangeMachine(NamedTuple):
    """A table of reflections for the compiled search."""

    forms: FormWorkspace
    table: Ints


@helper
def _exchange(
    table: Any, form: Sequence[int] | Ints, size: int, letter: int
) -> tuple[int, int, int]:
    """Find how `form[:size]` changes when it is multiplied by a letter.

    Return a place; the letter to insert there, or `_DELETE` or `_ABSORB`; and where the scan ended.
    """
    best_place = place = size
    best_letter = root = letter
    while place:
        place -= 1
        root = table[root, form[place]]
        if root == _STOP:
            break
        if root < 0:
            return place, root, place
        # Only a letter's own root has so low a number. Inserting it here makes a lesser word.
        if root < form[place]:
            best_place = place
            best_letter = root
    return best_place, best_letter, place


@helper
def _append(machine: ExchangeMachine, size: int, letter: int) -> tuple[int, int, int]:
    letters = machine.forms.letters
    place, change, stopped = _exchange(machine.table, letters, size, letter)
    steps = size - stopped
    if change == _ABSORB:
        return size, size, steps
    if change == _DELETE:
        for i in range(place, size - 1):
            letters[at(i)] = letters[at(i + 1)]
        return size - 1, place, steps
    for i in range(size, place, -1):
        letters[at(i)] = letters[at(i - 1)]
    letters[at(place)] = change
    return size + 1, place, steps


STEPS[ExchangeMachine] = stepper(_append)
