"""Direct products of named groups."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations, count, product
from operator import call
from typing import Any

import numpy as np

from cayley.groups.abelian import Exponents, abelian
from cayley.groups.base import Concrete, Group, Relation, Space, State
from cayley.groups.given import default_names
from cayley.groups.named.common import titled
from cayley.orbits.machines import Machine, Tracks
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.orbits.query import reachable
from cayley.words import Alphabet, Word, syllables
from solvers.support.errors import InputError, shorten

LARGEST_LISTED_FACTOR = 500_000
"""Listing a factor in Python takes about a second at this size, and lets the search be compiled."""


def direct_product(factors: Sequence[Group], name: str) -> Group:
    """Return the product, on the generators of all the factors. Those of later ones are renamed."""
    _rename_apart(factors)
    names = [name for factor in factors for name in factor.alphabet.names]
    lattices = [factor for factor in factors if isinstance(factor, Exponents)]
    if len(lattices) < len(factors):
        return titled(DirectProduct(Alphabet(tuple(names)), factors), name, None)
    orders = [order for lattice in lattices for order in lattice.orders]
    return titled(abelian(dict(zip(names, orders, strict=True))), name, None)


def _rename_apart(factors: Sequence[Group]) -> None:
    """Give each generator a name of its own: the next free letter, or s3 after s1 and s2."""
    taken: set[str] = set()
    for factor in factors:
        names = []
        for name in factor.alphabet.names:
            if name in taken:
                stem = name.rstrip("0123456789")
                others = default_names() if stem == name else (f"{stem}{n}" for n in count(1))
                name = next(other for other in others if other not in taken)
            taken.add(name)
            names.append(name)
        factor.alphabet = Alphabet(tuple(names))


def _product_of(orders: list[int | float | None]) -> int | float | None:
    if math.inf in orders:
        return math.inf
    return None if None in orders else math.prod(filter(None, orders))


class DirectProduct(Group):
    """Tuples with an element of each factor. Each generator moves one of them."""

    def __init__(self, alphabet: Alphabet, factors: Sequence[Group]) -> None:
        self.alphabet = alphabet
        self.factors = factors
        self.relations = _relations(factors)

    def __repr__(self) -> str:
        return self.name or " × ".join(map(str, self.factors))

    def space(self, max_states: int, *, partial: bool) -> Space:
        spaces = [factor.space(max_states, partial=partial) for factor in self.factors]
        return ProductSpace(self.alphabet, spaces)

    def order(self) -> int | float | None:
        return _product_of([factor.order() for factor in self.factors])

    def generator_labels(self) -> dict[str, str]:
        return {
            name: label
            for factor in self.factors
            for name, label in factor.generator_labels().items()
        }


def _generator_ranges(alphabets: list[Alphabet]) -> list[range]:
    """Return the numbers that each factor's generators have in the product."""
    stops = accumulate(len(alphabet.names) for alphabet in alphabets)
    return [
        range(stop - len(each.names), stop) for each, stop in zip(alphabets, stops, strict=True)
    ]


def _relations(factors: Sequence[Group]) -> tuple[Relation, ...] | None:
    """Return the factors' own relations, and that generators of different factors commute."""
    ranges = _generator_ranges([factor.alphabet for factor in factors])
    relations: list[Relation] = []
    for factor, numbers in zip(factors, ranges, strict=True):
        if factor.relations is None:
            return None
        for sides in factor.relations:
            left, right = (tuple((numbers[g], n) for g, n in side) for side in sides)
            relations.append((left, right))
    for some, others in combinations(ranges, 2):
        relations += [(((g, 1), (h, 1)), ((h, 1), (g, 1))) for g, h in product(some, others)]
    return tuple(relations)


class ProductSpace(Concrete, Packable):
    """Tuples with a state of each factor."""

    def __init__(self, alphabet: Alphabet, factors: Sequence[Space]) -> None:
        self.alphabet = alphabet
        self.factors = factors
        self.origin = tuple(factor.origin for factor in factors)
        self._ranges = _generator_ranges([factor.alphabet for factor in factors])

    def _parts(self, word: Word) -> Iterator[tuple[Space, Word]]:
        """Yield each factor with its own letters of `word`."""
        for factor, numbers in zip(self.factors, self._ranges, strict=True):
            own = tuple((g - numbers.start, n) for g, n in word if g in numbers)
            yield factor, syllables.product([own])

    def _paired(self, state: Sequence[Any]) -> Iterator[tuple[Space, Any]]:
        return zip(self.factors, state, strict=True)

    def mover(self, word: Word) -> Callable[[State], State]:
        movers = [factor.mover(part) for factor, part in self._parts(word)]
        return lambda state: tuple(map(call, movers, state))

    def effect(self, word: Word) -> Hashable:
        return tuple(factor.effect(part) for factor, part in self._parts(word))

    def state(self, element: Any) -> State:
        if not isinstance(element, tuple | list) or len(element) != len(self.factors):
            raise InputError(
                f"{shorten(repr(element))} is not a state. Write a word, or a tuple with a state of"
                f" each factor, such as {self.label(self.origin)}."
            )
        return tuple(_read(factor, part) for factor, part in self._paired(element))

    def parse(self, text: str) -> State | None:
        inside = re.fullmatch(r"\s*\((.*)\)\s*", text)
        parts = re.split(r",(?![^()\[\]]*[)\]])", inside[1]) if inside else []
        try:
            return self.state(parts)
        except InputError:
            return None

    def element(self, state: State) -> Any:
        return tuple(factor.element(part) for factor, part in self._paired(state))

    def label(self, state: State) -> str:
        return f"({', '.join(factor.label(part) for factor, part in self._paired(state))})"

    def size(self) -> int | float | None:
        return _product_of([factor.size() for factor in self.factors])

    def separation(self, state: State, other: State) -> int:
        triples = zip(self.factors, state, other, strict=True)
        return sum(factor.separation(part, target) for factor, part, target in triples)

    @property
    def can_sample(self) -> bool:
        return all(factor.can_sample for factor in self.factors)

    def random_state(self, rng: np.random.Generator) -> State:
        return tuple(factor.random_state(rng) for factor in self.factors)

    @cached_property
    def _listed(self) -> list[list[State]]:
        """The states of each factor."""
        return [_all_states(factor) for factor in self.factors]

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        """Take the states of all the factors as points, and follow one point of each factor."""
        sizes = [factor.size() or math.inf for factor in self.factors]
        if max(sizes) > min(depth, LARGEST_LISTED_FACTOR):
            return
        points = [(i, state) for i, states in enumerate(self._listed) for state in states]
        numbers = {point: number for number, point in enumerate(points)}
        images = np.empty((len(points), len(moves)), dtype=np.int32)
        for column, move in enumerate(moves):
            movers = [factor.mover(part) for factor, part in self._parts(move)]
            images[:, column] = [numbers[i, movers[i](state)] for i, state in points]

        def coordinates(state: State) -> list[int] | None:
            found = [numbers.get(point, -1) for point in enumerate(state)]
            return None if -1 in found else found

        if None in map(coordinates, roots):
            return
        fields = lay_out([(len(points) - 1).bit_length()] * len(self.factors))
        codec = Codec(fields, coordinates, lambda key: tuple(points[n][1] for n in key.tolist()))
        yield codec, Tracks(fields, images, np.arange(len(self.factors)))


def _all_states(space: Space) -> list[State]:
    movers = [space.mover(((g, 1),)) for g in range(len(space.alphabet.names))]
    return reachable([space.origin], lambda state: [move(state) for move in movers])


def _read(factor: Space, written: Any) -> State:
    """Return the state of a factor for its element, its label or a word in its generators."""
    if not isinstance(written, str):
        return factor.state(written)
    state = factor.parse(written)
    if state is None:
        return factor.mover(factor.alphabet.read(written))(factor.origin)
    return state
