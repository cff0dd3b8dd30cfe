"""Commuting generators: grids, tori, cycles and hypercubes, of any size."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import add, sub
from typing import Any

import numpy as np

from cayley.groups.base import Concrete, State
from cayley.groups.given import integer, named
from cayley.groups.permutation.chain import below
from cayley.orbits.machines import Machine
from cayley.orbits.packing import MOST_BITS, Change, Codec, Packable, affine, lay_out
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, shorten

__all__ = ["Lattice", "abelian", "echelon"]

Vector = tuple[int, ...]


def abelian(orders: Mapping[str, int]) -> "Lattice":
    """Return the group of commuting generators with these orders, where 0 is infinite.

    An element is the tuple of its exponents.

    >>> cylinder = abelian({"around": 6, "up": 0})
    >>> cylinder.mover(cylinder.alphabet.read("around^-1 up^-2"))(cylinder.origin)
    (5, -2)
    """
    given = named(orders, "orders", '{"a": 6, "b": 0}')
    checked = [integer(order, f"The order of {name}") for name, order in given.items()]
    for name, order in zip(given, checked, strict=True):
        if order < 0:
            raise InputError(
                f"The order of {name} must be positive, or 0 for infinite, not {order}."
            )
    zeros = (0,) * len(checked)
    units = [(*zeros[:axis], 1, *zeros[axis + 1 :]) for axis in range(len(checked))]
    return _Exponents(Alphabet(tuple(given)), checked, units)


def echelon(rows: Iterable[Sequence[int]], orders: Sequence[int]) -> dict[int, list[int]]:
    """Return a basis of the span of `rows` modulo `orders`, by the column where each row starts.

    A column with a finite order always has a row, whose first entry divides that order.

    >>> echelon([(2, 1)], (4, 0))
    {0: [2, 1], 1: [0, 2]}
    """
    basis = {
        column: [order * (other == column) for other in range(len(orders))]
        for column, order in enumerate(orders)
        if order
    }
    for given in rows:
        row = list(given)
        for column in range(len(orders)):
            if not row[column]:
                continue
            pivot = basis.get(column, [0] * len(orders))
            while row[column]:
                times = pivot[column] // row[column]
                pivot, row = row, [a - times * b for a, b in zip(pivot, row, strict=True)]
            sign, row = (1 if pivot[column] > 0 else -1), list(_reduced(row, orders))
            basis[column] = list(_reduced([sign * entry for entry in pivot], orders))
            basis[column][column] = abs(pivot[column])
    return basis


def _reduced(vector: Iterable[int], orders: Sequence[int]) -> Vector:
    return tuple(x % order if order else x for x, order in zip(vector, orders, strict=True))


def nearest(value: int, order: int) -> int:
    """Return the number nearest 0 that equals `value` modulo `order`; of two, the positive."""
    return order // 2 - (order // 2 - value) % order if order else value


class Lattice(Concrete, Packable):
    """Tuples of integers modulo `orders`, where 0 is infinite. Generator g adds `vectors[g]`."""

    def __init__(
        self, alphabet: Alphabet, orders: Sequence[int], vectors: Sequence[Sequence[int]]
    ) -> None:
        self.alphabet, self.orders = alphabet, tuple(map(int, orders))
        self.vectors = [_reduced(map(int, vector), self.orders) for vector in vectors]
        self.origin = (0,) * len(self.orders)

    def reduced(self, vector: Iterable[int]) -> Vector:
        """Return the state that equals a vector."""
        return _reduced(vector, self.orders)

    def vector(self, word: Word) -> Vector:
        """Return what `word` adds."""
        total = list(self.origin)
        for generator, exponent in word:
            total = [x + exponent * y for x, y in zip(total, self.vectors[generator], strict=True)]
        return self.reduced(total)

    def mover(self, word: Word) -> Callable[[State], State]:
        steps = zip(range(len(self.orders)), self.vector(word), self.orders, strict=True)
        return partial(_add, [(axis, step, order) for axis, step, order in steps if step])

    def state(self, element: Any) -> State:
        rank = len(self.orders)
        if not isinstance(element, tuple | list | np.ndarray) or len(element) != rank:
            raise InputError(
                f"{shorten(repr(element))} is not a state. Write a word, or a tuple of {rank}"
                f" exponent{'s' * (rank != 1)} such as {shorten(self.origin)}."
            )
        return self.reduced(integer(x, f"An exponent in {shorten(element)}") for x in element)

    def effect(self, word: Word) -> Hashable:
        return self.vector(word)

    def order(self) -> int | float:
        return self.size()

    def size(self) -> int | float:
        return self._size

    @cached_property
    def _size(self) -> int | float:
        basis = echelon(self.vectors, self.orders)
        if not all(self.orders[column] for column in basis):
            return math.inf
        return math.prod(self.orders[column] // row[column] for column, row in basis.items())

    def random_state(self, rng: np.random.Generator) -> State:
        """Return a state drawn uniformly from those that the generators reach."""
        if self.size() == math.inf:
            raise InputError(
                "An infinite group has no uniform start. Name the states to start from."
            )
        exponent = math.lcm(*filter(None, self.orders))
        return self.vector(tuple((g, below(exponent, rng)) for g in range(len(self.vectors))))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        steps = [list(map(nearest, self.vector(move), self.orders)) for move in moves]
        lows, moduli, bits = [], [], []
        for axis, order in enumerate(self.orders):
            # Keys need hold only the window that the search can reach, however large the order.
            offsets = [nearest(root[axis] - roots[0][axis], order) for root in roots]
            reach = depth * max(abs(step[axis]) for step in steps)
            span = max(offsets) - min(offsets) + 2 * reach + 1
            wraps = 0 < order <= span
            lows.append(0 if wraps else roots[0][axis] + min(offsets) - reach)
            moduli.append(order if wraps else 0)
            bits.append(((order if wraps else span) - 1).bit_length())
        if not bits or max(bits) > MOST_BITS:
            return
        changes: list[list[Change]] = [
            [
                (axis, x % moduli[axis] if moduli[axis] else x, {axis: 1})
                for axis, x in enumerate(step)
                if x
            ]
            for step in steps
        ]
        codec = Codec(
            lay_out(bits),
            lambda state: self.reduced(map(sub, state, lows)),
            lambda coordinates: self.reduced(map(add, coordinates.tolist(), lows)),
            line=len(bits) == 1 and all(abs(step[0]) <= 16 for step in steps),
        )
        yield codec, affine(codec.fields, moduli, changes)


def _add(steps: list[tuple[int, int, int]], state: Vector) -> Vector:
    after = list(state)
    for axis, step, order in steps:
        after[axis] = (after[axis] + step) % order if order else after[axis] + step
    return tuple(after)


class _Exponents(Lattice):
    """A lattice whose coordinates are the generators' exponents."""

    def label(self, state: State) -> str:
        return self.alphabet.spell(tuple((axis, x) for axis, x in enumerate(state) if x))

    def size(self) -> int | float:
        return math.prod(self.orders) or math.inf

    def random_state(self, rng: np.random.Generator) -> State:
        if not 0 < min(self.orders) <= max(self.orders) < 2**63:
            return super().random_state(rng)
        return tuple(rng.integers(self.orders).tolist())
