"""Commuting generators: grids, tori, cycles and hypercubes, of any size."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import combinations, compress
from operator import add, sub
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from cayley.groups.base import Concrete, Relation, State
from cayley.groups.given import integer, named
from cayley.groups.permutation.arithmetic import below
from cayley.groups.spans import span_size
from cayley.orbits.machines import Machine
from cayley.orbits.packing import MOST_BITS, Change, Codec, Packable, affine, lay_out
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, shorten, unknown

__all__ = ["Exponents", "Lattice", "abelian", "nearest"]

Vector: TypeAlias = tuple[int, ...]

SHORT_STEP = 16
"""With steps up to this long, the keys that a search meets on a line lie close together."""
MOST_SPHERES = 10_000_000
"""The longest list of sphere sizes that is worth its memory."""
LARGEST_DRAW = 2**63 - 1
"""The largest bound under which NumPy draws whole numbers."""


def abelian(
    orders: Mapping[str, int] | Sequence[int], *, labels: Literal["words", "tuples"] = "words"
) -> "Exponents":
    """Return the group of commuting generators with these orders.

    Parameters
    ----------
    orders
        {name: order}, where 0 is infinite. The generators of a list are named a, b, c, d, f, ….
    labels
        Whether a state is shown as a word, "r^2c^3", or as its element, "(2, 3)".

    Returns
    -------
    Exponents
        A group whose elements are the tuples of the generators' exponents.

    Examples
    --------
    >>> import cayley
    >>> graph = cayley.Task(abelian({"around": 6, "up": 0})).expand(radius=3)
    >>> graph.element(graph.vertex("around^-1 up^-2"))
    (5, -2)
    """
    if labels not in ("words", "tuples"):
        raise unknown("value", labels, ["words", "tuples"], "labels")
    given = named(orders, "orders", '{"a": 6, "b": 0}')
    checked = [integer(order, f"The order of {name}") for name, order in given.items()]
    for name, order in zip(given, checked, strict=True):
        if order < 0:
            raise InputError(
                f"The order of {name} must be positive, or 0 for infinite, not {order}."
            )
    return Exponents(Alphabet(tuple(given)), checked, word_labels=labels == "words")


def nearest(value: int, order: int) -> int:
    """Return the number nearest 0 that equals `value` modulo `order`; of two, the positive."""
    if not order:
        return value
    half = order // 2
    return half - (half - value) % order


class _Window(NamedTuple):
    """The values of one coordinate that a search can reach."""

    low: int
    width: int
    modulus: int
    """The order, if the search can go all the way round, and otherwise 0."""


class Lattice(Concrete, Packable):
    """Tuples of integers modulo `orders`, where 0 is infinite. Generator g adds `vectors[g]`."""

    def __init__(
        self, alphabet: Alphabet, orders: Sequence[int], vectors: Sequence[Sequence[int]]
    ) -> None:
        self.alphabet = alphabet
        self.orders = tuple(map(int, orders))
        self.vectors = [self.reduced(map(int, vector)) for vector in vectors]
        self.origin = (0,) * len(self.orders)

    def reduced(self, vector: Iterable[int]) -> Vector:
        """Return the state that equals a vector."""
        pairs = zip(vector, self.orders, strict=True)
        return tuple(x % order if order else x for x, order in pairs)

    def vector(self, word: Word) -> Vector:
        """Return what `word` adds."""
        total = list(self.origin)
        for generator, exponent in word:
            total = [x + exponent * y for x, y in zip(total, self.vectors[generator], strict=True)]
        return self.reduced(total)

    def mover(self, word: Word) -> Callable[[State], State]:
        steps = enumerate(self.vector(word))
        return partial(_add, [(axis, step, self.orders[axis]) for axis, step in steps if step])

    def effect(self, word: Word) -> Hashable:
        return self.vector(word)

    def state(self, element: Any) -> State:
        rank = len(self.orders)
        if not isinstance(element, tuple | list | np.ndarray) or len(element) != rank:
            raise InputError(
                f"{shorten(repr(element))} is not a state. Write a word, or a tuple of {rank}"
                f" exponent{'s' * (rank != 1)} such as {shorten(self.origin)}."
            )
        if not all(type(x) is int for x in element):
            element = [integer(x, f"An exponent in {shorten(element)}") for x in element]
        return self.reduced(element)

    def order(self) -> int | float:
        return self.size()

    def size(self) -> int | float:
        return self._size

    @cached_property
    def _size(self) -> int | float:
        if not self._is_grid:
            return span_size(self.vectors, self.orders)
        return math.prod(self.orders) or math.inf

    @cached_property
    def _is_grid(self) -> bool:
        """Whether the generators are unit steps along the axes, and leave none of them out."""
        stepped = {axis for axis, order in enumerate(self.orders) if order == 1}
        for vector in self.vectors:
            axes = [axis for axis, x in enumerate(vector) if x]
            if sum(abs(nearest(vector[axis], self.orders[axis])) for axis in axes) > 1:
                return False
            stepped.update(axes)
        return len(stepped) == len(self.orders)

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        """Multiply the growth series of the cyclic factors."""
        from flint import fmpz_poly

        if not (self._is_grid and self.alphabet.invertible):
            return None
        diameter = sum(order // 2 if order else math.inf for order in self.orders)
        last = diameter if radius is None else min(diameter, radius)
        if last >= MOST_SPHERES:
            return None
        terms = int(last) + 1
        series = fmpz_poly([1])
        for order in self.orders:
            series = (series * fmpz_poly(_cyclic_spheres(order, terms))).truncate(terms)
        return [int(count) for count in series.coeffs()]

    def length(self, state: State) -> int:
        return self.separation(self.origin, state)

    def separation(self, state: State, other: State) -> int:
        return -(-self._norm(map(sub, state, other)) // self._longest_step)

    def _norm(self, vector: Iterable[int]) -> int:
        return sum(map(abs, map(nearest, vector, self.orders)))

    @cached_property
    def _longest_step(self) -> int:
        return max(1, *map(self._norm, self.vectors))

    def random_state(self, rng: np.random.Generator) -> State:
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
        windows = [self._window(axis, steps, roots, depth) for axis in range(len(self.orders))]
        bits = [(window.width - 1).bit_length() for window in windows]
        if not bits or max(bits) > MOST_BITS:
            return
        lows = [window.low for window in windows]
        moduli = [window.modulus for window in windows]
        codec = Codec(
            lay_out(bits),
            lambda state: self.reduced(map(sub, state, lows)),
            lambda coordinates: self.reduced(map(add, coordinates.tolist(), lows)),
            line=len(bits) == 1 and all(abs(step[0]) <= SHORT_STEP for step in steps),
        )
        yield codec, affine(codec.fields, moduli, [_changes(step, moduli) for step in steps])

    def _window(
        self, axis: int, steps: list[list[int]], roots: Sequence[State], depth: int
    ) -> _Window:
        """Keys need hold only what the search can reach, however large the order."""
        order = self.orders[axis]
        centre = roots[0][axis]
        offsets = [nearest(root[axis] - centre, order) for root in roots]
        reach = depth * max(abs(step[axis]) for step in steps)
        width = max(offsets) - min(offsets) + 2 * reach + 1
        if 0 < order <= width:
            return _Window(0, order, order)
        return _Window(centre + min(offsets) - reach, width, 0)


def _add(steps: list[tuple[int, int, int]], state: Vector) -> Vector:
    after = list(state)
    for axis, step, order in steps:
        after[axis] += step
        if order:
            after[axis] %= order
    return tuple(after)


def _changes(step: list[int], moduli: list[int]) -> list[Change]:
    constants = [x % modulus if modulus else x for x, modulus in zip(step, moduli, strict=True)]
    return [(axis, constants[axis], {axis: 1}) for axis, x in enumerate(step) if x]


def _cyclic_spheres(order: int, terms: int) -> list[int]:
    """Return up to `terms` sphere sizes of a cyclic group."""
    if not order or order // 2 >= terms:
        return [1] + [2] * (terms - 1)
    antipode = [1] if order % 2 == 0 else []
    return [1] + [2] * ((order - 1) // 2) + antipode


class Exponents(Lattice):
    """A lattice whose coordinates are the generators' exponents."""

    def __init__(self, alphabet: Alphabet, orders: Sequence[int], *, word_labels: bool) -> None:
        zeros = (0,) * len(orders)
        units = [(*zeros[:axis], 1, *zeros[axis + 1 :]) for axis in range(len(orders))]
        super().__init__(alphabet, orders, units)
        self.word_labels = word_labels

    @cached_property
    def relations(self) -> tuple[Relation, ...]:  # type: ignore[override]
        """Made on demand, as there is one for each pair of generators."""
        powers = [(((axis, order),), ()) for axis, order in enumerate(self.orders) if order]
        letters = [(axis, 1) for axis in range(len(self.orders))]
        return (*powers, *(((a, b), (b, a)) for a, b in combinations(letters, 2)))

    def label(self, state: State) -> str:
        word = self.label_word(state)
        return str(state) if word is None else self.alphabet.spell(word)

    def label_word(self, state: State) -> Word | None:
        if not self.word_labels:
            return None
        return tuple(compress(enumerate(state), state))

    def random_state(self, rng: np.random.Generator) -> State:
        if not all(0 < order <= LARGEST_DRAW for order in self.orders):
            return super().random_state(rng)
        return tuple(rng.integers(self.orders).tolist())
