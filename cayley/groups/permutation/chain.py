"""Stabiliser chains: the order of a permutation group, and a few points that identify an element.

The chain is built from random elements and then proved (Seress, Permutation Group Algorithms,
chapter 4), so chance decides only how long it takes. Its order is never too large, so the proof is
that it meets an upper bound, or else that it holds every Schreier generator.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import (
    below,
    compose_rows,
    invert,
    is_odd,
    orbit_numbers,
    transversal,
)
from cayley.groups.permutation.wreath import WreathBound
from solvers.support.numbers import Ints

__all__ = ["Level", "StabiliserChain", "giant_order", "order_exceeds", "stabiliser_chain"]

MOST_STORED = 1 << 25
"""The most images that a chain may store: with their inverses, a quarter of a gigabyte."""
MOST_CANDIDATES = 1 << 19
"""The most images that `carrying` holds. It is a help to its callers, and must be quick."""
MOST_PROOF_WORK = 10**9
"""The most images that sifting Schreier generators may compute: a few seconds."""
CHEAP_PROOF_WORK = 10**6
"""Up to this many images, sifting is quicker than working out an upper bound."""
FEW_LEVELS = 3
"""So it is for a chain this short, since the bound itself sifts the first level."""
SPARE_GENERATORS = 6
"""With this many more random elements than generators, a level is nearly always complete."""
MOST_GENERATORS = 64
"""More generators than this are nearly always redundant, so random products stand in for them."""
FIRST_SHAKES = 24
"""The rounds of product replacement that make the generators look random."""
LATER_SHAKES = 6
"""The rounds between levels, where the elements are already well mixed."""
GIANT_DEGREES = range(8, 1501)
"""Jordan's test needs 8 points. Past 1,500, n! has more digits than Python will print."""
GIANT_ROUNDS = 60
"""One element in ten passes Jordan's test, so a giant is hardly ever missed in so many rounds."""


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
        if (rows < 0).any():
            return None
        return compose_rows(elements, self.back, rows)


class StabiliserChain:
    """A proved stabiliser chain. Every element is one `there` of each level, the last first.

    Each base point is the least point that its level moves.
    """

    def __init__(self, levels: list[Level], degree: int) -> None:
        self.levels = levels
        self.identity = np.arange(degree, dtype=np.int32)
        self.base = [level.point for level in levels]
        self.order = math.prod(len(level.there) for level in levels)

    def element(self, images: Ints) -> Ints | None:
        """Return the element that takes the base to `images`, if there is one."""
        element = self.identity
        for depth, level in enumerate(self.levels):
            row = level.row[images[depth]]
            if row < 0:
                return None
            element = element[level.there[row]]
            images = level.back[row][images]
        return element

    def ranks(self, images: Ints) -> Ints:
        """Return the rank of the element that takes the base to each row of `images`.

        Its digits are the element's rows in `there`, the first level's being the highest.
        """
        ranks = np.zeros(len(images), dtype=np.int64)
        by_point = images.T
        for level in self.levels:
            rows = level.row[by_point[0]]
            ranks = ranks * len(level.there) + rows
            by_point = level.back.ravel()[rows * len(self.identity) + by_point[1:]]
        return ranks

    def rank(self, element: Ints) -> int | None:
        """Return the rank of a permutation, or None if it is not in the group."""
        rank = 0
        for level in self.levels:
            row = level.row.item(element.item(level.point))
            if row < 0:
                return None
            rank = rank * len(level.there) + row
            element = level.back[row].take(element)
        return rank if np.array_equal(element, self.identity) else None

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

    def least_image(self, keys: Ints) -> Ints:
        """Return the least of the arrays `keys[g]` for g in the group. The keys must all differ.

        For a permutation, that is the least element of its right coset.
        """
        for level in self.levels:
            row = keys[level.there[:, level.point]].argmin()
            keys = keys[level.there[row]]
        return keys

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
            if len(rows) * len(before) > MOST_CANDIDATES:
                return None
            elements = compose_rows(level.there[rows], elements, parents)
        return np.asarray(elements[(after[elements] == before).all(axis=1)])


def stabiliser_chain(generators: Ints) -> StabiliserChain | None:
    """Return the chain of the group with these rows as generators, or None if that takes long.

    >>> stabiliser_chain(np.array([[1, 2, 3, 4, 0], [1, 2, 0, 3, 4]], dtype=np.int32)).order
    60
    """
    if not _first_level_fits(generators):
        return None
    rng = np.random.default_rng(0)
    count = _pool_size(generators)
    largest = _largest_order(generators)
    bound = cache(lambda: WreathBound(generators).order)
    best = 0
    while True:
        levels = _stored(_random_levels(generators, count, rng))
        if levels is None:
            return None
        chain = StabiliserChain(levels, generators.shape[1])
        if chain.order == largest:
            return chain
        if levels:
            levels[0] = levels[0]._replace(generators=generators)
        work = _proof_work(levels)
        if work > CHEAP_PROOF_WORK and len(levels) > FEW_LEVELS and chain.order == bound():
            return chain
        if work <= MOST_PROOF_WORK:
            if _is_complete(chain, generators):
                return chain
        elif chain.order <= best:  # It is most likely complete, but cannot be proved so.
            return None
        best = chain.order
        count *= 2


def order_exceeds(generators: Ints, limit: int) -> bool:
    """Return whether the first levels of a chain show more than `limit` elements."""
    if not _first_level_fits(generators):
        return False
    order = 1
    for level in _random_levels(generators, _pool_size(generators), np.random.default_rng(0)):
        order *= len(level.there)
        if order > limit:
            return True
    return False


def giant_order(generators: Ints) -> int | None:
    """Return the order of a group that is shown to be symmetric or alternating, with no chain.

    A transitive group on n points is one of those if some element has a cycle whose length is a
    prime between n/2 and n − 2 (Jordan's theorem; Seress, section 10.2).
    """
    from flint import fmpz

    degree = generators.shape[1]
    if degree not in GIANT_DEGREES or orbit_numbers(generators).any():
        return None
    rng = np.random.default_rng(0)
    pool = _pool(generators, _pool_size(generators), rng)
    for _ in range(GIANT_ROUNDS):
        _shake(pool, LATER_SHAKES, rng)
        for element in pool[:SPARE_GENERATORS]:
            longest = int(np.bincount(orbit_numbers(element[None])).max())
            if degree / 2 < longest < degree - 2 and fmpz(longest).is_prime():
                return _largest_order(generators)
    return None


def _largest_order(generators: Ints) -> int:
    """Return the order of the largest group with these orbits and generators of this parity."""
    sizes = np.bincount(orbit_numbers(generators))
    order = math.prod(math.factorial(size) for size in sizes[sizes > 1].tolist())
    if order == 1 or any(map(is_odd, generators)):
        return order
    return order // 2


def _first_level_fits(generators: Ints) -> bool:
    largest_orbit = int(np.bincount(orbit_numbers(generators)).max())
    return len(generators[0]) * largest_orbit <= MOST_STORED


def _pool_size(generators: Ints) -> int:
    return min(len(generators), MOST_GENERATORS) + SPARE_GENERATORS


def _pool(generators: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Return `count` elements: the generators if there is room, or else random subproducts."""
    pool = np.tile(np.arange(generators.shape[1], dtype=np.int32), (count, 1))
    if len(generators) <= count:
        pool[: len(generators)] = generators
        return pool
    for generator in generators:
        chosen = rng.integers(2, size=count, dtype=bool)
        pool[chosen] = generator[pool[chosen]]
    return pool


def _shake(pool: Ints, rounds: int, rng: np.random.Generator) -> None:
    """Multiply half of the pool by the other half, again and again. It generates the same group."""
    half = len(pool) // 2
    for order in rng.random((rounds, len(pool))).argsort():
        pool[order[:half]] = compose_rows(pool[order[:half]], pool, order[-half:])


def _random_levels(generators: Ints, count: int, rng: np.random.Generator) -> Iterator[Level]:
    """Yield levels with `count` random generators each. Each orbit lies within the true one."""
    identity = np.arange(generators.shape[1])
    pool = _pool(generators, count, rng)
    _shake(pool, FIRST_SHAKES, rng)
    while (pool != identity).any():
        point = int((pool != identity).any(axis=0).argmax())
        row, there = transversal(point, pool)
        level = Level(point, pool.copy(), row, there, invert(there))
        yield level
        _shake(pool, LATER_SHAKES, rng)
        pool = compose_rows(pool, level.back, row[pool[:, point]])


def _stored(levels: Iterator[Level]) -> list[Level] | None:
    """Return the levels, or None as soon as they take too much room."""
    kept = []
    images = 0
    for level in levels:
        images += level.there.size + level.generators.size
        if images > MOST_STORED:
            return None
        kept.append(level)
    return kept


def _proof_work(levels: list[Level]) -> int:
    """Return how many images `_is_complete` computes."""
    return sum(
        level.there.size * len(level.generators) * (len(levels) - depth)
        for depth, level in enumerate(levels)
    )


def _is_complete(chain: StabiliserChain, generators: Ints) -> bool:
    """Return whether the levels below each one hold all its Schreier generators."""
    if not chain.levels:
        return bool((generators == chain.identity).all())
    for depth, level in reversed(list(enumerate(chain.levels))):
        for generator in level.generators:
            if not _all_sift(generator[level.there], chain.levels[depth:], chain.identity):
                return False
    return True


def _all_sift(elements: Ints, levels: list[Level], identity: Ints) -> bool:
    for level in levels:
        stripped = level.strip(elements)
        if stripped is None:
            return False
        elements = stripped
    return bool((elements == identity).all())
