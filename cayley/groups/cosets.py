"""The right cosets of a subgroup, in a group whose elements can be compared as they stand."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from cayley.groups.base import Concrete, State
from cayley.words import Word
from cayley.words.alphabet import is_sympy_word
from cayley.words.statements import items
from solvers.support.errors import listing

__all__ = ["RightCosets", "subgroup_generators"]


def subgroup_generators(subgroup: Any, depth: int) -> list[Any]:
    """Return the generators in a list or between a text's commas, or the one that is given.

    A single generator may itself be lists of numbers, nested `depth` deep.
    """
    if isinstance(subgroup, str):
        return items(subgroup)
    if isinstance(subgroup, np.ndarray):
        subgroup = subgroup.tolist()
    if isinstance(subgroup, set | frozenset):
        return sorted(subgroup, key=str)
    is_listed = isinstance(subgroup, list | tuple) and not is_sympy_word(subgroup)
    if not is_listed:
        is_lazy = isinstance(subgroup, Iterable) and iter(subgroup) is subgroup
        return list(subgroup) if is_lazy else [subgroup]
    entry = subgroup
    for _ in range(depth):
        entry = entry[0] if isinstance(entry, list | tuple) and entry else None
    return [subgroup] if isinstance(entry, Number) else list(subgroup)


class RightCosets(Concrete):
    """Each coset is known by its least member, which `least` finds from any other."""

    has_cosets = True

    def __init__(
        self,
        whole: Concrete,
        least: Callable[[State], State],
        subgroup_order: int | None,
        subgroup_labels: Sequence[str],
    ) -> None:
        self.whole = whole
        self.least = least
        self.subgroup_order = subgroup_order
        """None where the subgroup is not known to lie within the group."""
        self.subgroup_labels = subgroup_labels
        self.alphabet = whole.alphabet
        self.relations = whole.relations
        self.origin = least(whole.origin)

    def __repr__(self) -> str:
        return f"{self.whole} over the subgroup <{listing(self.subgroup_labels)}>"

    def mover(self, word: Word) -> Callable[[State], State]:
        move = self.whole.mover(word)
        return lambda state: self.least(move(state))

    def effect(self, word: Word) -> Hashable:
        return self.whole.effect(word)

    def state(self, element: Any) -> State:
        return self.least(self.whole.state(element))

    def parse(self, text: str) -> State | None:
        member = self.whole.parse(text)
        return None if member is None else self.least(member)

    def label(self, state: State) -> str:
        return self.whole.label(state)

    def cycles(self, state: State) -> str | None:
        return self.whole.cycles(state)

    def generator_labels(self) -> dict[str, str]:
        return self.whole.generator_labels()

    def order(self) -> int | float | None:
        return self.whole.order()

    def size(self) -> int | float | None:
        order = self.whole.size()  # Unlike its order, this never costs more than a search would.
        if order is None or self.subgroup_order is None:
            return None
        return order // self.subgroup_order if isinstance(order, int) else order

    @property
    def can_sample(self) -> bool:
        return self.whole.can_sample

    def random_state(self, rng: np.random.Generator) -> State:
        return self.least(self.whole.random_state(rng))
