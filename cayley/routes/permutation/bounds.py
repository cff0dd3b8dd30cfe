"""Lower bounds that need no large table.

*Bonds* are pairs of places that the moves nearly all carry to other such pairs, as flips do with
neighbouring pancakes. A bond is a *gap* if no goal has its two colours on any bond. A goal has no
gaps, and a move closes no more of them than it breaks bonds. That is Helmert's gap bound, and it
holds for any set of pairs, so the search for a good set cannot make it wrong.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.routes.permutation.puzzle import Puzzle
from solvers.support.numbers import Flags, Floats, Ints

__all__ = ["Bonds", "Travel"]

PARTNERS = 12
"""With how many places, those moved most like it, a place is tried as the seed of the bonds."""
FINALISTS = 3
"""How many of the best sets of bonds are mended."""
MENDS = 8
"""The most pairs that are added to one set."""
MOST_IMAGES = 1 << 22
"""The most images of pairs that weighing one set of bonds may take."""


class Bonds:
    """The best bonds that were found. The place numbered `size` is the table, and never moves."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle
        self._moves = np.pad(puzzle.moves, ((0, 0), (0, 1)), constant_values=puzzle.size)
        self._base = puzzle.size + 1
        seeded = sorted(map(self._pruned, self._seeded_sets()), key=self._merit, reverse=True)
        mended = map(self._mended, seeded[:FINALISTS])
        codes = max(mended, key=self._merit, default=np.zeros(0, dtype=np.int64))
        self.pairs = self._pairs(codes)

        self.is_gap = np.ones((puzzle.colour_count + 1,) * 2, dtype=np.int8)
        """By the colours at the two ends. The table has the last colour."""
        ends = self.on_table(puzzle.goals)[:, self.pairs]
        self.is_gap[ends[..., 0], ends[..., 1]] = 0
        self.is_gap[ends[..., 1], ends[..., 0]] = 0
        self.is_gap[-1, -1] = 0

        images = self._images(codes)
        made = [self._pairs(np.setdiff1d(row, codes)) for row in images]
        broken = [self._pairs(np.setdiff1d(codes, row)) for row in images]
        self.counts = np.array([len(pairs) for pairs in made])
        """How many bonds each move breaks. It makes as many."""
        self.changes = np.full((len(made), max(self.counts), 4), puzzle.size, dtype=np.uint32)
        """For each move, rows of two places whose bond it breaks, and two that it joins."""
        for move, count in enumerate(self.counts):
            self.changes[move, :count] = np.hstack([broken[move], made[move]])
        rates = [
            cost / count for cost, count in zip(puzzle.costs, self.counts, strict=True) if count
        ]
        self.cost_per_gap = float(min(rates, default=0))

    def on_table(self, arrangements: Ints) -> Ints:
        """Return the arrangements with the table's colour on the table's place."""
        table = np.full((*arrangements.shape[:-1], 1), self.puzzle.colour_count)
        return np.concatenate([arrangements, table], axis=-1).astype(np.uint32)

    def gaps(self, arrangements: Ints) -> Ints:
        """Return the number of gaps in each arrangement."""
        ends = self.on_table(arrangements)[..., self.pairs]
        return np.asarray(self.is_gap[ends[..., 0], ends[..., 1]].sum(axis=-1, dtype=np.int64))

    def bound(self, arrangements: Ints) -> Floats:
        """Return a cost that no route from each arrangement can beat."""
        return self.gaps(arrangements).astype(np.float64) * self.cost_per_gap

    # A set of pairs is a sorted array of their codes.

    def _codes(self, one: Ints, other: Ints) -> Ints:
        return np.minimum(one, other).astype(np.int64) * self._base + np.maximum(one, other)

    def _pairs(self, codes: Ints) -> Ints:
        return np.stack(np.divmod(codes, self._base), axis=-1)

    def _images(self, codes: Ints) -> Ints:
        """Return, for each move, the pairs whose stickers it brings to these pairs."""
        one, other = np.divmod(codes, self._base)
        return self._codes(self._moves[:, one], self._moves[:, other])

    def _breaks(self, codes: Ints) -> Flags:
        """Return which of the bonds each move breaks."""
        return ~np.isin(self._images(codes), codes)

    def _merit(self, codes: Ints) -> float:
        """Return about the bound that these bonds give on a random arrangement."""
        worst = (self._breaks(codes).sum(axis=1) / self.puzzle.costs).max()
        share_of_gaps = 1 - len(codes) / math.comb(self._base, 2)
        return float(len(codes) * share_of_gaps / worst) if worst else 0.0

    def _seeded_sets(self) -> Iterator[Ints]:
        """Yield the images of likely pairs under each move once, and under one move repeated."""
        moves = self.puzzle.moves
        moved = moves != np.arange(self.puzzle.size)
        by_use = np.argsort(moved.sum(axis=0), kind="stable")
        cycles = [np.bincount(orbit_numbers(move[None])).max() for move in moves]
        longest = moves[np.argmax(cycles)]
        for place in dict.fromkeys([*by_use[-2:], by_use[len(by_use) // 2], longest.argmax()]):
            differences = (moved != moved[:, [place]]).sum(axis=0)
            partners = np.argsort(differences, kind="stable")[:PARTNERS].tolist()
            for partner in sorted({*partners, int(longest[place])} - {place}):
                seed = np.array([place, partner])
                ring = [seed]
                for _ in range(max(cycles) - 1):
                    ring.append(longest[ring[-1]])
                for pairs in (np.vstack([seed, moves[:, seed]]), np.array(ring)):
                    codes = np.unique(self._codes(pairs[:, 0], pairs[:, 1]))
                    if len(codes) * len(moves) <= MOST_IMAGES:
                        yield codes

    def _pruned(self, codes: Ints) -> Ints:
        """Return the bonds less those that most moves break, and the worst move's if it helps."""
        codes = codes.compress(self._breaks(codes).mean(axis=0) <= 1 / 2)
        breaks = self._breaks(codes)
        worst = (breaks.sum(axis=1) / self.puzzle.costs).argmax()
        return max(codes, codes.compress(~breaks[worst]), key=self._merit)

    def _mended(self, codes: Ints) -> Ints:
        """Return the bonds with missing ones added, and one to the table if that comes free."""
        for _ in range(MENDS):
            images = self._images(codes)
            strays, arrivals = np.unique(images[~np.isin(images, codes)], return_counts=True)
            if not len(strays):
                break
            likeliest = strays[np.argsort(-arrivals, kind="stable")[:PARTNERS]]
            mended = min((np.union1d(codes, [code]) for code in likeliest), key=self._breakage)
            if self._breakage(mended) >= self._breakage(codes):
                break
            codes = mended
        uses = (self.puzzle.moves != np.arange(self.puzzle.size)).sum(axis=0)
        fewest_uses = uses[uses > 0].min(initial=len(self.puzzle.moves))
        quietest = np.flatnonzero(uses == fewest_uses)[:PARTNERS]
        footed = [np.union1d(codes, [place * self._base + self.puzzle.size]) for place in quietest]
        return max([codes, *footed], key=self._merit)

    def _breakage(self, codes: Ints) -> int:
        return int(self._breaks(codes).sum())


class Travel:
    """The least cost for each sticker to reach a place where some goal has its colour."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle = puzzle
        costs = np.full((puzzle.size, puzzle.colour_count), math.inf)
        costs[np.arange(puzzle.size), puzzle.goals] = 0
        before = costs[:0]
        while not np.array_equal(before, costs):
            before = costs.copy()
            for image, moved, cost in self._moves():
                costs[moved] = np.minimum(costs[moved], costs[image] + cost)
        self.costs = costs
        """By place and colour."""

    def _moves(self) -> Iterator[tuple[Ints, Ints, int]]:
        for image, cost in zip(self.puzzle.images, self.puzzle.costs.tolist(), strict=True):
            moved = np.flatnonzero(image != np.arange(len(image)))
            yield image[moved], moved, cost

    @cached_property
    def _speed(self) -> float:
        """The most that the sum over all stickers can fall for each unit of cost."""
        costs = np.where(np.isfinite(self.costs), self.costs, 0)
        falls = [
            (costs[moved] - costs[image]).max(axis=1).sum() / cost
            for image, moved, cost in self._moves()
        ]
        return float(max([1.0, *falls]))

    def bound(self, arrangements: Ints) -> Floats:
        """Return a cost that no route from each arrangement can beat."""
        costs = self.costs[np.arange(self.puzzle.size), arrangements]
        return np.asarray(np.maximum(costs.max(axis=-1), costs.sum(axis=-1) / self._speed))
