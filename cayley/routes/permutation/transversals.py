"""The fallback that cannot fail: a short word for each coset in a stabiliser chain.

As in Minkwitz's method (An algorithm for solving the factorization problem in permutation groups,
1998), short products are sifted down the chain and the cheapest for each coset is kept. Here a
whole pool is sifted a level at a time. The chain is known, so a full table is recognised.
"""

from itertools import count

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.routes.permutation.membership import Membership
from cayley.routes.permutation.products import Elements, StraightLineProgram
from cayley.routes.permutation.words import ShortWords
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints
from solvers.support.progress import report

__all__ = ["Transversals"]

POOL = 2_000
"""How many of the cheapest elements go on to the next level."""
PARTNERS = 300
"""How many of those are multiplied by each coset's word, to make new elements."""
MIXING = 8
"""The first attempt's random elements: how many, and how often they are multiplied together."""
LONGEST = 20_000_000
"""The most moves that are spelled out, which as a list take a few hundred megabytes."""


class Transversals:
    """For each base point, the cheapest word found that brings each place's sticker to it."""

    def __init__(self, words: ShortWords, membership: Membership, helpers: list[list[int]]) -> None:
        """Take `helpers`, words that move few pieces, to keep the last levels' words short."""
        self._base = membership.places[membership.chain.base].tolist()
        sizes = [len(level.there) for level in membership.chain.levels]
        for attempt in count(1):
            self._program = StraightLineProgram(words)
            self._levels: list[Elements] = []
            pool = self._program.moves + self._program.elements(helpers)
            if self._fill(pool, self._random_elements(attempt), sizes):
                break

    def spell(self, element: Ints) -> list[int]:
        """Return moves whose product is this element of the group."""
        left = invert(element)
        parts = []
        for point, level in zip(self._base, self._levels, strict=True):
            parts.append(level[np.flatnonzero(left[level.effects[:, point]] == point)])
            left = left[parts[-1].effects[0]]
        length = sum(part.lengths[0] for part in parts)
        if length > LONGEST:
            raise LimitError(
                f"A goal can be reached, but the only route found has about {length:.2g} moves."
            )
        return [move for part in parts for move in self._program.spell(int(part.lines[0]))]

    def _random_elements(self, attempt: int) -> Elements:
        """Return long products. Sifted, enough of them generate every stabiliser."""
        rng = np.random.default_rng(attempt)
        letters = self._program.moves + self._program.identity
        size = MIXING * attempt + len(letters)
        elements = letters[np.arange(size) % len(letters)]
        for _ in range(MIXING + 2 * attempt):
            others = elements[rng.permutation(size)]
            spice = letters[rng.integers(len(letters), size=size)]
            elements = self._program.product(elements, others, spice)
        return elements

    def _fill(self, pool: Elements, reserve: Elements, sizes: list[int]) -> bool:
        """Fill the levels from the top, and return whether each got all its cosets."""
        for point, size in zip(self._base, sizes, strict=True):
            report("Finding words for a stabiliser chain", len(self._levels), len(sizes))
            pool = _varied((pool + pool.inverse()).distinct())
            level = self._transversal(pool + reserve, point)
            if len(level) < size:
                return False
            self._levels.append(level)
            pool = self._sifted(pool + self._cheap_products(level, pool, point), level, point)
            reserve = self._sifted(reserve, level, point)
        return True

    def _transversal(self, pool: Elements, point: int) -> Elements:
        """Return the cheapest product of the pool's elements for each image of the point."""
        level = self._program.identity
        costs = np.full(pool.effects.shape[1], np.inf)
        costs[point] = 0
        latest = level
        while len(latest):
            images = pool.effects[:, latest.effects[:, point]].ravel()
            offers = (pool.costs[:, None] + latest.costs).ravel()
            before = costs.copy()
            np.minimum.at(costs, images, offers)
            winners = np.flatnonzero((offers == costs[images]) & (offers < before[images]))
            winners = winners[np.unique(images[winners], return_index=True)[1]]
            firsts, seconds = np.divmod(winners, len(latest))
            latest = self._program.product(pool[firsts], latest[seconds])
            level = level[np.flatnonzero(level.costs == costs[level.effects[:, point]])] + latest
        return level

    def _cheap_products(self, level: Elements, pool: Elements, point: int) -> Elements:
        """Return the products of a coset's word and an element that will be cheapest to sift."""
        partners = pool[:PARTNERS]
        sifting_costs = np.zeros(level.effects.shape[1])
        sifting_costs[level.effects[:, point]] = level.costs
        sources = invert(partners.effects)[:, invert(level.effects)[:, point]]
        costs = partners.costs[:, None] + level.costs + sifting_costs[sources]
        chosen = np.argsort(costs, axis=None, kind="stable")[: 2 * POOL]
        seconds, firsts = np.divmod(chosen, len(level))
        return self._program.product(level[firsts], partners[seconds])

    def _sifted(self, elements: Elements, level: Elements, point: int) -> Elements:
        """Return each element followed by the word that brings the point back."""
        row_of = np.zeros(level.effects.shape[1], dtype=np.int64)
        row_of[level.effects[:, point]] = np.arange(len(level))
        sources = (elements.effects == point).argmax(axis=1)
        return self._program.product(elements, level[row_of[sources]])


def _varied(pool: Elements) -> Elements:
    """Return the first of a sorted pool, and the first that takes each place to each other."""
    count, size = pool.effects.shape
    firsts = np.full(size * size, count)
    pairs = size * np.arange(size) + pool.effects
    np.minimum.at(firsts, pairs.ravel(), np.repeat(np.arange(count), size))
    return pool[np.union1d(firsts[firsts < count], np.arange(min(count, POOL)))]
