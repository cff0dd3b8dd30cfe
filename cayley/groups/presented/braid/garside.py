"""Artin groups whose Coxeter group is finite, by Garside's normal form.

A *simple* element is a reduced word of the Coxeter group, and the longest is Δ. Every element is in
just one way Δᵏ times simple elements, none of which can take a letter from the next and stay
simple (Brieskorn and Saito, 1972; Epstein and others, Word Processing in Groups, chapter 9).
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.coxeter.roots import NEGATIVE, reflection_table
from cayley.groups.presented.diagrams import ArtinDiagram, read_artin_diagram
from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.forms import too_long
from cayley.groups.presented.spaces.words import WordSpace
from cayley.limits import LIMITS
from cayley.words import Alphabet
from cayley.words.syllables import Word, length, power, product

Simple = bytes
"""A permutation of the roots, so that `b.translate(a)` is the product ab. Root r has the negative
r + 128, and the simple roots come first."""

_MOST_POSITIVE_ROOTS = 128
"""As many as bytes can number with their negatives. E8 has 120."""
_IDENTITY = bytes(range(2 * _MOST_POSITIVE_ROOTS))
_REMEMBERED_PAIRS = 1 << 16
"""A search meets few pairs of simple elements, and meets them often. These take some 50 MB."""


def finite_type_artin_group(problem: WordProblem, budget: Budget) -> "GarsideSpace | None":
    """Decide such a group on three generators or more. On two, it is shortlex automatic."""
    diagram = read_artin_diagram(problem)
    if diagram is None or problem.generators <= 2:
        return None
    degrees = [degree for part in diagram.components() for degree in diagram.degrees(part) or [0]]
    if not all(degrees) or sum(degrees) - len(degrees) > _MOST_POSITIVE_ROOTS:
        return None
    space = GarsideSpace(problem.alphabet, diagram)
    return space if diagram.holds_in(space) else None


class GarsideSpace(WordSpace):
    """A state is the power of Δ and the tuple of simple elements."""

    origin = (0, ())

    def __init__(self, alphabet: Alphabet, diagram: ArtinDiagram) -> None:
        self.alphabet = alphabet
        self._signs = diagram.signs()
        self._reflections = _reflections(diagram)
        self._delta = _IDENTITY
        while ascents := [s for s in range(len(self._signs)) if not _ends_with(self._delta, s)]:
            self._delta = self._reflections[ascents[0]].translate(self._delta)

    def mover(self, word: Word) -> Callable[[State], State]:
        if length(word) > LIMITS.move_letters:
            raise too_long()
        return partial(self._multiply, word)

    def effect(self, word: Word) -> State:
        return self.mover(word)(self.origin)

    def size(self) -> float:
        return math.inf

    def _multiply(self, word: Word, state: State) -> State:
        deltas, factors = state
        for generator, exponent in word:
            reflection = self._reflections[generator]
            for _ in range(abs(exponent)):
                if exponent * self._signs[generator] > 0:
                    factors = self._normalised([*factors, reflection])
                else:  # xs⁻¹ is Δ⁻¹ times the conjugate of x by Δ times the simple Δs⁻¹.
                    deltas -= 1
                    turned = [_conjugate(factor, self._delta) for factor in factors]
                    factors = self._normalised([*turned, reflection.translate(self._delta)])
                if factors and factors[0] == self._delta:
                    deltas += 1
                    factors = factors[1:]
        return deltas, factors

    def _normalised(self, factors: list[Simple]) -> tuple[Simple, ...]:
        """Move letters leftwards, given that only the last factor is new."""
        for place in range(len(factors) - 1, 0, -1):
            left, right = _left_weighted(factors[place - 1], factors[place], self._reflections)
            if right == factors[place]:
                break
            factors[place - 1] = left
            factors[place] = right
        if factors[-1] == _IDENTITY:
            factors.pop()
        return tuple(factors)

    def any_word(self, state: State) -> Word:
        deltas, factors = state
        return product([power(self._spelled(self._delta), deltas), *map(self._spelled, factors)])

    def _spelled(self, simple: Simple) -> Word:
        letters = []
        while simple != _IDENTITY:
            last = next(s for s in range(len(self._signs)) if _ends_with(simple, s))
            letters.append((last, self._signs[last]))
            simple = self._reflections[last].translate(simple)
        return tuple(reversed(letters))


def _reflections(diagram: ArtinDiagram) -> tuple[Simple, ...]:
    reflections = []
    for generator, column in enumerate(reflection_table(diagram).T):
        images = np.arange(_MOST_POSITIVE_ROOTS)
        images[: len(column)] = np.where(column == NEGATIVE, generator + len(images), column)
        reflections.append(bytes([*images, *images ^ _MOST_POSITIVE_ROOTS]))
    return tuple(reflections)


def _ends_with(simple: Simple, generator: int) -> bool:
    return simple[generator] >= _MOST_POSITIVE_ROOTS


def _starts_with(simple: Simple, generator: int) -> bool:
    return simple.index(generator) >= _MOST_POSITIVE_ROOTS


@lru_cache(_REMEMBERED_PAIRS)
def _conjugate(simple: Simple, delta: Simple) -> Simple:
    return delta.translate(simple).translate(delta)


@lru_cache(_REMEMBERED_PAIRS)
def _left_weighted(
    left: Simple, right: Simple, reflections: tuple[Simple, ...]
) -> tuple[Simple, Simple]:
    """Return the same product with as many letters as can be in its first factor."""
    has_moved = True
    while has_moved:
        has_moved = False
        for generator, reflection in enumerate(reflections):
            if _starts_with(right, generator) and not _ends_with(left, generator):
                left = reflection.translate(left)
                right = right.translate(reflection)
                has_moved = True
    return left, right
