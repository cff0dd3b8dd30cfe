"""Groups and monoids given by generators and relations."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

from cayley.groups.base import Group, Relation, Space
from cayley.groups.foreign import SympyPresentation
from cayley.groups.presented.abelian.smith import abelian_quotient_size
from cayley.groups.presented.deciders import decide
from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from cayley.words.alphabet import Alphabet, SympyWord, is_sympy_word
from cayley.words.grammar import read_presentation, read_word
from cayley.words.statements import items
from cayley.words.syllables import Word
from cayley.words.tokens import Lexicon
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["Monoid", "Presentation", "monoid", "presentation"]

_LONGEST_TITLE = 100_000
"""A title is for people to read, and relations may run to megabytes."""


def presentation(
    source: str | SympyPresentation,
    subgroup: str | SympyWord | Iterable[str | SympyWord] | None = (),
) -> "Presentation":
    """Return the group with these generators and relations, or the cosets of a subgroup in it.

    Nothing is computed until a task needs the group. Two words are then one state exactly when
    the relations say so; where that cannot be decided within the limits, `LimitError` is raised.

    Parameters
    ----------
    source
        Text such as ``"<a, b | a^2, b^3, (ab)^5>"``, or a SymPy `FpGroup` or `FreeGroup`.
    subgroup
        Words, in a list or between commas, that generate a subgroup. The states are then its right
        cosets.

    Returns
    -------
    Presentation
        A group for `Task`. A state's element is its shortlex-least word, as a SymPy free-group
        element.

    Examples
    --------
    >>> from cayley import Task
    >>> len(Task(presentation("<a, b | a^2, b^3, (ab)^5>", subgroup=["ab"])).expand())
    12
    >>> Task(presentation("⟨a, b | aba = bab⟩")).expand(radius=3).growth()
    [1, 4, 12, 30]

    References
    ----------
    Holt, Eick and O'Brien, *Handbook of Computational Group Theory* (2005), chapters 5, 12 and 13.
    """
    if isinstance(source, str):
        names, chains = read_presentation(source, invertible=True)
        alphabet = Alphabet(names)
        relations = tuple(_relations(chains))
        title = _one_line(source)
    elif isinstance(source, SympyPresentation):
        if not source.generators:
            raise InputError("The group has no generators, so there are no moves to make.")
        alphabet = Alphabet.of_sympy(source.generators)
        relators = [alphabet.read(word, "a relator") for word in source.relators]
        relations = tuple((word, ()) for word in relators)
        title = f"<{', '.join(alphabet.names)} | {', '.join(map(alphabet.spell, relators))}>"
    else:
        raise InputError(
            "A presentation is text such as '<a, b | a^2, b^3, (ab)^5>', or a SymPy FpGroup or"
            f" FreeGroup, not {shorten(repr(source))}."
        )
    return Presentation(WordProblem(alphabet, relations, _read_subgroup(subgroup, alphabet)), title)


def monoid(source: str) -> "Monoid":
    """Return the monoid with these generators and relations: its moves cannot be undone.

    Parameters
    ----------
    source
        Text such as ``"<a, b | aa = a, ab = ba>"``. A relation with no "=" equals the identity.

    Returns
    -------
    Monoid
        A monoid for `Task`, with elements and guarantees as for `presentation`.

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
    problem = WordProblem(Alphabet(names, False), tuple(_relations(chains)))
    return Monoid(problem, _one_line(source))


def _one_line(text: str) -> str:
    return " ".join(shorten(text, _LONGEST_TITLE).split())


def _relations(chains: Iterable[list[Word]]) -> Iterator[Relation]:
    for chain in chains:
        if len(chain) == 1 or () in chain:  # Keep a^2 = b^3 = 1 as two powers, which cost less.
            yield from ((word, ()) for word in chain if word)
        else:
            yield from pairwise(chain)


def _read_subgroup(given: Any, alphabet: Alphabet) -> tuple[Word, ...]:
    if given is None:
        return ()
    if isinstance(given, str):
        given = items(given)
    elif is_sympy_word(given) or not isinstance(given, Iterable):
        given = [given]
    lexicon = Lexicon(alphabet.names, presentation=True)
    words = []
    for word in given:
        if isinstance(word, str):
            words.append(read_word(word, alphabet.names, lexicon, True, "subgroup"))
        else:
            words.append(alphabet.read(word, "subgroup"))
    return tuple(filter(None, words))


class _Presented(Group):
    """Finds its space once, and keeps it. `title` is the presentation as text."""

    def __init__(self, problem: WordProblem, title: str) -> None:
        self.problem = problem
        self.title = title
        self.alphabet = problem.alphabet
        self.relations = problem.relations
        self.has_cosets = bool(problem.subgroup)
        self._space: WordSpace | None = None
        self._listable = 0

    def __repr__(self) -> str:
        title = self.name or self.title
        words = ", ".join(map(self.alphabet.spell, self.problem.subgroup))
        return f"{title} over the subgroup <{words}>" if words else title

    def space(self, max_states: int, *, partial: bool) -> Space:
        budget = Budget(max_states)
        # With a higher limit, a group that was too large to list may no longer be.
        if self._space is None or self._listable < (self._space.size() or 0) <= budget.listable:
            # A named group is told its order, and a factor of a product is given new names.
            problem = replace(self.problem, alphabet=self.alphabet)
            if not problem.subgroup:
                problem = replace(problem, known_size=self.known_order)
            self._space = decide(problem, budget, shorten(self), whole=not partial)
            self._listable = budget.listable
        self._space.allow(max_states)
        return self._space

    def order(self) -> int | float | None:
        if self.known_order:
            return self.known_order
        if self.problem.subgroup:
            return Presentation(replace(self.problem, subgroup=()), self.title).order()
        if self.alphabet.invertible and abelian_quotient_size(self.problem) == math.inf:
            return math.inf
        with suppress(LimitError):
            return self.space(LIMITS.cheap_python_states, partial=True).size()
        return None


class Presentation(_Presented):
    """A group given by generators and relations, or the cosets of a subgroup in it."""

    @property
    def relators(self) -> tuple[Word, ...]:
        """The words that are equal to 1."""
        return self.problem.relators

    @property
    def subgroup(self) -> tuple[Word, ...]:
        """The words that generate the subgroup."""
        return self.problem.subgroup


class Monoid(_Presented):
    """A monoid given by generators and relations."""
