"""Stabiliser chains: the order of a permutation group, and a few points that identify an element.

A permutation is the array of its images, and `p` then `q` is `q[p]`. The chain is built from random
elements and then proved (Seress, Permutation Group Algorithms, chapter 4), so chance decides only
how long it takes.
"""

import math
from collections.abc import Iterator
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np

from solvers.support.numbers import Ints

_MEMORY = 1 << 25
"""The most images that a chain may store."""
_EFFORT = 3 * 10**8
"""The most images that proving it may compute."""


def invert(permutations: Ints) -> Ints:
    """Return the inverse of a permutation, or of each row."""
    inverses = np.empty(permutations.shape, dtype=permutations.dtype)
    rows = () if permutations.ndim == 1 else (np.arange(len(permutations))[:, None],)
    inverses[*rows, permutations] = np.arange(permutations.shape[-1])
    return inverses


def map_power(images: Ints, exponent: int) -> Ints:
    """Return a map applied `exponent` times. Only a permutation has negative powers."""
    if exponent < 0:
        images, exponent = invert(images), -exponent
    power = images
    for bit in bin(exponent)[3:]:
        power = power[power]
        if bit == "1":
            power = images[power]
    return power


def orbit_numbers(maps: Ints) -> Ints:
    """Return for each point the least point of its orbit under the rows of `maps`."""
    least = np.arange(maps.shape[1], dtype=maps.dtype)
    rows, sources = np.nonzero(maps != least)
    here, there = least[sources], maps[rows, sources]
    while (apart := here != there).any():
        here, there = here[apart], there[apart]
        np.minimum.at(least, np.maximum(here, there), np.minimum(here, there))
        while not np.array_equal(jumped := least[least], least):
            least = jumped
        here, there = least[here], least[there]
    return least


def below(bound: int, rng: np.random.Generator) -> int:
    """Return a random whole number below a bound of any size, uniform to within 2^-64."""
    words = rng.bit_generator.random_raw(bound.bit_length() // 64 + 2)
    return int.from_bytes(words.tobytes()) % bound


def _then(first: Ints, table: Ints, rows: Ints) -> Ints:
    """Return each row of `first` followed by the matching row of `table`."""
    images: Ints = table.ravel()[rows[:, None] * table.shape[1] + first]
    return images


class Level(NamedTuple):
    """The elements that fix all earlier base points, by where they take this one."""

    point: int
    generators: Ints
    row: Ints
    """By point: its row in `there` and `back`, or −1 outside the orbit."""
    there: Ints
    back: Ints

    def strip(self, elements: Ints) -> Ints | None:
        """Return the elements, each brought back to fix the point; None if some cannot be."""
        rows = self.row[elements[:, self.point]]
        return None if (rows < 0).any() else _then(elements, self.back, rows)


class StabiliserChain:
    """A proved stabiliser chain. Every element is one `there` of each level, the last first."""

    def __init__(self, levels: list[Level], degree: int) -> None:
        self.levels, self.identity = levels, np.arange(degree, dtype=np.int32)
        self.base = [level.point for level in levels]
        self.order = math.prod(len(level.there) for level in levels)

    def element(self, images: Ints) -> Ints | None:
        """Return the element that takes the base to `images`, if there is one."""
        element = self.identity
        for depth, level in enumerate(self.levels):
            if (row := level.row[images[depth]]) < 0:
                return None
            element, images = element[level.there[row]], level.back[row][images]
        return element

    def ranks(self, images: Ints) -> Ints:
        """Return the rank of the element that takes the base to each row of `images`.

        Its digits are the element's rows in `there`, the first level's being the highest.
        """
        ranks, images = np.zeros(len(images), dtype=np.int64), images.T
        for level in self.levels:
            rows = level.row[images[0]]
            ranks = ranks * len(level.there) + rows
            images = level.back.ravel()[rows * len(self.identity) + images[1:]]
        return ranks

    def rank(self, element: Ints) -> int | None:
        """Return the rank of a permutation, or None if it is not in the group."""
        rank = 0
        for level in self.levels:
            if (row := level.row.item(element.item(level.point))) < 0:
                return None
            rank, element = rank * len(level.there) + row, level.back[row].take(element)
        return None if (element != self.identity).any() else rank

    def unrank(self, rank: int) -> Ints:
        """Return the element that has this rank."""
        element = self.identity
        for level in reversed(self.levels):
            rank, row = divmod(rank, len(level.there))
            element = level.there[row].take(element)
        return element

    def random(self, rng: np.random.Generator) -> Ints:
        """Return a uniformly random element."""
        return self.unrank(below(self.order, rng))

    def carrying(self, before: Ints, after: Ints) -> Ints | None:
        """Return the elements that take each point's colour `before` to the same colour `after`.

        Return None if too many come close.
        """
        elements: Ints = self.identity[None]  # Each is known only down to the level reached.
        for level in self.levels:
            settled = (level.generators == self.identity).all(axis=0)
            elements = elements[(after[elements[:, settled]] == before[settled]).all(axis=1)]
            images = elements[:, level.there[:, level.point]]
            parents, rows = np.nonzero(after[images] == before[level.point])
            if len(rows) * len(before) > _MEMORY >> 6:
                return None
            elements = _then(level.there[rows], elements, parents)
        return np.asarray(elements[(after[elements] == before).all(axis=1)])


def stabiliser_chain(generators: Ints) -> StabiliserChain | None:
    """Return the chain of the group with these rows as generators, or None if that takes long.

    >>> stabiliser_chain(np.array([[1, 2, 3, 4, 0], [1, 2, 0, 3, 4]], dtype=np.int32)).order
    60
    """
    degree, rng = generators.shape[1], np.random.default_rng(0)
    count, effort = len(generators) + 6, 0
    sizes = np.bincount(orbit_numbers(generators))
    while True:
        levels, room = [], _MEMORY
        for level in _guess(generators, count, rng):
            if level is None or (room := room - level.there.size - 16 * level.generators.size) < 0:
                return None
            levels.append(level)
        chain = StabiliserChain(levels, degree)
        if _is_largest(chain.order, generators, sizes):
            return chain
        if levels:
            levels[0] = levels[0]._replace(generators=generators)
        for depth, level in enumerate(levels):
            effort += level.there.size * len(level.generators) * (len(levels) - depth)
        if effort > _EFFORT:
            return None
        if all(_is_closed(levels[depth:]) for depth in reversed(range(len(levels)))):
            return chain
        count *= 2


def order_exceeds(generators: Ints, limit: int) -> bool:
    """Return whether the first levels of a chain show more than `limit` elements."""
    levels = _guess(generators, len(generators) + 6, np.random.default_rng(0))
    orders = accumulate((len(level.there) for level in levels if level), mul)
    return any(order > limit for order in orders)


def _guess(generators: Ints, count: int, rng: np.random.Generator) -> Iterator[Level | None]:
    """Yield levels with `count` random generators each, which nearly always are enough.

    Each orbit lies within the true one. None says that a level would be too large.
    """
    identity = np.arange(generators.shape[1], dtype=np.int32)
    pool = np.vstack([generators, np.tile(identity, (count - len(generators), 1))])
    if len(identity) * int(np.bincount(orbit_numbers(generators)).max()) > _MEMORY:
        yield None
        return
    _shake(pool, 24, rng)
    while (moved := np.flatnonzero((pool != identity).any(axis=0))).size:
        yield (level := _level(int(moved[0]), pool.copy()))
        _shake(pool, 6, rng)
        pool = _then(pool, level.back, level.row[pool[:, level.point]])


def _shake(pool: Ints, rounds: int, rng: np.random.Generator) -> None:
    """Multiply half of the pool by the other half, again and again. It generates the same group."""
    half = len(pool) // 2
    for order in rng.random((rounds, len(pool))).argsort():
        pool[order[:half]] = _then(pool[order[:half]], pool, order[-half:])


def _level(point: int, generators: Ints) -> Level:
    row = np.full(generators.shape[1], -1)
    row[point], size = 0, 1
    layers: list[Ints] = [np.arange(len(row), dtype=np.int32)[None]]
    while len(last := layers[-1]):
        points, firsts = np.unique(generators[:, last[:, point]], return_index=True)
        new = row[points] < 0
        by, parents = np.divmod(firsts[new], len(last))
        row[points[new]] = np.arange(size, size + len(by))
        size += len(by)
        layers.append(_then(last[parents], generators, by))
    there = np.vstack(layers)
    return Level(point, generators, row, there, invert(there))


def _is_largest(order: int, generators: Ints, sizes: Ints) -> bool:
    """Return whether no group with these orbits, and generators of this parity, is larger."""
    largest = math.prod(math.factorial(size) for size in sizes[sizes > 1].tolist())
    if 2 * order != largest:
        return order == largest
    cycles = (len(np.unique(orbit_numbers(generator[None]))) for generator in generators)
    return all((generators.shape[1] - count) % 2 == 0 for count in cycles)


def _is_closed(levels: list[Level]) -> bool:
    """Return whether the later levels hold every Schreier generator of the first."""
    there = levels[0].there
    for generator in levels[0].generators:
        elements: Ints | None = generator[there]
        for level in levels:
            elements = None if elements is None else level.strip(elements)
        if elements is None or (elements != there[0]).any():
            return False
    return True
