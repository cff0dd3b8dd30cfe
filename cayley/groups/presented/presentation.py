"""Groups and monoids given by generators and relations, and the choice of method for each."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cayley.groups.base import Group, Space
from cayley.groups.presented.abelianisation import abelianise, visibly_commute
from cayley.groups.presented.enumeration.cosets import Cosets, Spelling, collapse, spell_out
from cayley.groups.presented.enumeration.race import Race
from cayley.groups.presented.enumeration.spaces import Listed, Twisted
from cayley.groups.presented.enumeration.tower import climb
from cayley.groups.presented.rewriting.completion import (
    Problem,
    System,
    free_product,
    generator_orders,
    try_orders,
)
from cayley.groups.presented.rewriting.semigroups import complete_shortlex, list_monoid
from cayley.groups.presented.rewriting.space import Rewriting
from cayley.groups.presented.shortlex import Worded, WordLattice, WordTable
from cayley.words.alphabet import Alphabet, Word, inverse, is_sympy_word, length, product
from cayley.words.grammar import read_presentation, read_word
from cayley.words.tokens import Lexicon
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["Monoid", "Presentation", "monoid", "presentation"]

USUAL_STATES = 10_000_000
"""The limits below hold up to this value of `max_states`, and grow in proportion beyond it."""
MEMORY = 1_200_000_000
SECONDS = 6.0
"""The processor time of each of the two coset enumerations that run side by side."""
QUICK_LOOK, LONG_LOOK = 2.0, 3.0
"""The processor time for finding rewriting rules: before enumeration gives up, and after."""
LETTERS = 10_000_000
"""The most that the relations may have, unless the generators commute."""


def presentation(source: Any, subgroup: Any = ()) -> "Presentation":
    """Return the group with these generators and relations, or the cosets of a subgroup in it.

    `source` is text, or a SymPy `FpGroup` or `FreeGroup`; `subgroup` lists words that generate the
    subgroup. A state's element is its shortlex-least word, as a SymPy free-group element. Two
    words are one state exactly when the relations say so: where that cannot be decided within the
    limits, expanding raises `LimitError`.

    Examples
    --------
    >>> from cayley import Task
    >>> len(Task(presentation("<a, b | a^2, b^3, (ab)^5>", subgroup=["ab"])).expand())
    12
    >>> Task(presentation("⟨a, b | aba = bab⟩")).expand(radius=3).growth()
    [1, 4, 12, 30]
    """
    if isinstance(source, str):
        names, chains = read_presentation(source, invertible=True)
        alphabet, title = Alphabet(names), " ".join(source.split())
        relators = [product([u, inverse(v)]) for u, v in _equations(chains)]
    elif type(source).__name__ in ("FpGroup", "FreeGroup"):
        if not source.generators:
            raise InputError("The group has no generators, so there are no moves to make.")
        alphabet = Alphabet(tuple(map(str, source.generators)))
        relators = [alphabet.read(word, "a relator") for word in source.relators]
        title = f"<{', '.join(alphabet.names)} | {', '.join(map(alphabet.spell, relators))}>"
    else:
        raise InputError(
            "A presentation is text such as '<a, b | a^2, b^3, (ab)^5>', or a SymPy FpGroup or"
            f" FreeGroup, not {shorten(repr(source))}."
        )
    if isinstance(subgroup, str) or is_sympy_word(subgroup) or not isinstance(subgroup, Iterable):
        subgroup = [] if subgroup is None else [subgroup]
    lexicon = Lexicon(alphabet.names, presentation=True)
    generators = [
        read_word(word, alphabet.names, lexicon, True, "subgroup")
        if isinstance(word, str)
        else alphabet.read(word, "subgroup")
        for word in subgroup
    ]
    return Presentation(alphabet, title, relators, generators)


def monoid(source: str) -> "Monoid":
    """Return the monoid with these generators and relations: its moves cannot be undone.

    Elements and guarantees are as for `presentation`. A relation with no "=" equals the identity.

    Examples
    --------
    >>> from cayley import Task
    >>> graph = Task(monoid("<a | a^4 = a^2>")).expand()
    >>> [graph.label(vertex) for vertex in graph]
    ['e', 'a', 'a^2', 'a^3']
    """
    if not isinstance(source, str):
        raise InputError(
            f"A monoid is text such as '<a | a^4 = a^2>', not {shorten(repr(source))}."
        )
    names, chains = read_presentation(source, invertible=False)
    return Monoid(Alphabet(names, False), " ".join(source.split()), list(_equations(chains)))


def _equations(chains: Iterable[list[Word]]) -> Iterator[tuple[Word, Word]]:
    for chain in chains:
        if len(chain) == 1 or () in chain:  # Keep a^2 = b^3 = 1 as two powers, which cost less.
            yield from ((word, ()) for word in chain if word)
        else:
            yield from pairwise(chain)


class _Presented(Group):
    """Finds its space once. The text is in `title`."""

    def __init__(self, alphabet: Alphabet, title: str, problem: Problem) -> None:
        self.alphabet, self.title, self._problem = alphabet, title, problem
        self._space: Worded | None = None

    def __repr__(self) -> str:
        return str(self)

    def space(self, max_states: int, *, partial: bool) -> Space:
        # With a higher limit, a group that was too large to list may no longer be.
        unlisted = isinstance(self._space, Twisted) and self._space.size() <= max_states
        if self._space is None or unlisted:
            self._space = self._find(max_states, max(1, max_states / USUAL_STATES), partial)
        self._space.allow(max_states)
        return self._space

    @abstractmethod
    def _find(self, max_states: int, effort: float, partial: bool) -> Worded: ...

    def _rewrite(self, seconds: float, *, thorough: bool) -> Rewriting | None:
        """Look for complete rules, for about this long. A thorough look follows a quick one."""
        problem = self._problem
        if not problem.short_enough():
            return None
        orders = list(generator_orders(problem.generators))
        system = try_orders(problem, int(200_000 * seconds) if thorough else 100_000, seconds / 2)
        for order in orders[:3] if thorough else orders[:1]:
            system = system or complete_shortlex(problem, order, seconds / (4 if thorough else 2))
        return self._rewriting(system)

    def _rewriting(self, system: System | None) -> Rewriting | None:
        return Rewriting(self.alphabet, self._problem, system) if system else None

    def _check_length(self, words: Iterable[Word], effort: float) -> None:
        if (letters := sum(map(length, words))) > LETTERS * effort:
            raise LimitError(
                f"The relations of {shorten(self)} have {letters:,} letters when written out, over"
                f" the limit of {int(LETTERS * effort):,}. Check the exponents."
            )

    def _undecided(self, max_states: int, partial: bool) -> LimitError:
        if partial:
            return LimitError(
                f"{shorten(self)} did not close and may be infinite, and no rewriting system was"
                " found to tell its elements apart. Check the relations, give the generators"
                " another way (as matrices, say), or raise max_states to try for longer."
            )
        return LimitError(
            f"{shorten(self)} did not close within the time and memory allowed for"
            f" {max(max_states, USUAL_STATES):,} states, and may be infinite. Check the relations,"
            " or set radius or max_states."
        )


class Presentation(_Presented):
    """A group, or the cosets of a subgroup. `relators` are 1, and `subgroup` generates it."""

    def __init__(
        self, alphabet: Alphabet, title: str, relators: Iterable[Word], subgroup: Iterable[Word]
    ) -> None:
        self.relators, self.subgroup = tuple(filter(None, relators)), tuple(filter(None, subgroup))
        relations = [(word, ()) for word in self.relators]
        super().__init__(
            alphabet, title, Problem(len(alphabet.names), True, relations, self.subgroup)
        )

    def __str__(self) -> str:
        words = ", ".join(map(self.alphabet.spell, self.subgroup))
        return f"{self.title} over the subgroup <{words}>" if words else self.title

    def _find(self, max_states: int, effort: float, partial: bool) -> Worded:
        count, words = len(self.alphabet.names), (*self.relators, *self.subgroup)
        orders, vectors = abelianise(count, words)
        if visibly_commute(count, self.relators):
            axes = [axis for axis, order in enumerate(orders) if order != 1] or [0]
            coordinates = [[vector.get(axis, 0) for axis in axes] for vector in vectors]
            return WordLattice(self.alphabet, [orders[axis] for axis in axes], coordinates)
        if space := self._rewriting(free_product(self._problem)):
            return space
        at_least = math.prod(orders) or math.inf
        if at_least > max_states and not partial:
            raise self._too_large(at_least, max_states)
        self._check_length(words, effort)
        if at_least < math.inf:
            found = self._enumerate(max_states, effort, partial)
        else:
            found = self._rewrite(QUICK_LOOK, thorough=False)
        if found or (partial and (found := self._rewrite(LONG_LOOK * effort, thorough=True))):
            return found
        if at_least == math.inf:
            raise LimitError(
                f"{shorten(self)} is infinite, and no rewriting system was found to tell its"
                " elements apart. Check the relations, give the generators another way (as"
                " matrices, say), or raise max_states to try for longer."
            )
        raise self._undecided(max_states, partial)

    def _enumerate(self, max_states: int, effort: float, partial: bool) -> Worded | None:
        spelling = spell_out(len(self.alphabet.names), self.relators, self.subgroup)
        race = Race(spelling, int(MEMORY * effort))
        most = min(max(max_states, USUAL_STATES), 2**31 - 1)
        # Most finite groups close long before rewriting could, so they never wait for it.
        at_first = SECONDS / (20 if partial else 3)
        cosets = climb(spelling, most) or race.run(at_first) or _via_group(spelling, at_first / 4)
        if not cosets and (space := self._rewrite(QUICK_LOOK, thorough=False)):
            return space
        if not (cosets := cosets or race.run(SECONDS * effort)):
            return None
        if cosets.order != 1 and cosets.maps is None and cosets.size() > most:
            return Twisted(self.alphabet, cosets, spelling.columns)
        return Listed(self.alphabet, cosets, spelling.columns, regular=not self.subgroup)

    def _too_large(self, at_least: float, max_states: int) -> LimitError:
        if at_least == math.inf:
            return LimitError(
                f"{shorten(self)} is infinite: it stays so even if its generators are made to"
                " commute. Check the relations, or set radius, terminal or blocked."
            )
        return LimitError(
            f"{shorten(self)} has at least {min(at_least, 10**30):,} states, over the limit of"
            f" {max_states:,}. Check the relations, or set radius or max_states."
        )


def _via_group(spelling: Spelling, seconds: float) -> Cosets | None:
    """Return the cosets of a small subgroup from the whole group, which may be easier to list."""
    if not spelling.subgroup:
        return None
    plain, most = replace(spelling, subgroup=[]), MEMORY // 40 // len(spelling.inverse)
    whole = climb(plain, most) or Race(plain, MEMORY // 6).run(seconds)
    return collapse(whole, spelling) if whole and whole.size() <= most else None


class Monoid(_Presented):
    """A monoid, in which the two words of each of `relations` are equal."""

    def __init__(
        self, alphabet: Alphabet, title: str, relations: Sequence[tuple[Word, Word]]
    ) -> None:
        self.relations = tuple(relations)
        super().__init__(alphabet, title, Problem(len(alphabet.names), False, self.relations))

    def __str__(self) -> str:
        return self.title

    def _find(self, max_states: int, effort: float, partial: bool) -> Worded:
        problem = self._problem
        self._check_length((side for relation in self.relations for side in relation), effort)
        space = (
            self._plain()
            or self._rewriting(try_orders(problem, 100_000, QUICK_LOOK / 20))
            or self._list("hlt", SECONDS / 20, effort)
            or self._rewrite(QUICK_LOOK, thorough=False)
            or self._list("felsch", SECONDS / 2 * effort, effort)
            or self._list("hlt", SECONDS / 2 * effort, effort)
            or self._rewrite(LONG_LOOK * effort, thorough=True)
        )
        if not space:
            raise self._undecided(max_states, partial)
        return space

    def _plain(self) -> Worded | None:
        """Return a grid's quadrant, or the powers of a lone generator, which run into a loop."""
        count, sides = len(self.alphabet.names), {(u, v) for u, v in self.relations if u != v}
        swaps = all(length(u) == 2 and u == v[::-1] for u, v in sides)
        if swaps and len(set(map(frozenset, sides))) == math.comb(count, 2):
            return WordLattice(self.alphabet, [0] * count, np.eye(count, dtype=int).tolist())
        if count > 1:
            return None
        pairs = [(length(u), length(v)) for u, v in sides]
        tail, loop = min(map(min, pairs)), math.gcd(*(m - n for m, n in pairs))
        table = np.arange(1, tail + loop + 1, dtype=np.int32)
        table[-1] = tail
        return WordTable(self.alphabet, table[:, None], [0, -1])

    def _list(self, strategy: str, seconds: float, effort: float) -> Worded | None:
        problem = self._problem
        # Felsch's method looks at every rotation of a relation, and cannot be stopped meanwhile.
        if strategy == "felsch" and not problem.short_enough():
            return None
        table = list_monoid(problem, strategy, seconds, int(MEMORY * effort))
        columns = [column for g in range(problem.generators) for column in (g, -1)]
        return None if table is None else WordTable(self.alphabet, table, columns)
