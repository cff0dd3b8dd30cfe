"""Pattern tables: a number for each way to place two or three chosen pieces.

Pieces that look alike share a table, so a pattern is a tuple of colours. Patterns whose pieces lie
in the same orbits move alike, and are worked on together, as the columns of one array.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, combinations_with_replacement, product

import numpy as np

from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import mixed
from solvers.support.jit.vectors import LANES
from solvers.support.numbers import Ints

__all__ = ["Pattern", "PatternTables", "choose_patterns", "lanes_for"]

Pattern = tuple[int, ...]

ARITY = 3
"""The most pieces in a pattern. Tables of four fit in no cache, and cost more than they tell."""
MOST_CANDIDATES = 50_000
"""How many patterns are ranked. Larger puzzles rank a sample."""
UNREACHED = np.iinfo(np.int16).max // 2
"""A distance that is not known yet. Adding a move's cost to it does not overflow."""
SIGNATURE_STEPS = (6, 60)
"""The least and most steps for which walks are counted, to tell a table's entries apart."""

FIRST, SECOND, THIRD, FIRST_STRIDE, SECOND_STRIDE, OFFSET = range(6)
"""The fields of a look-up. Its entry is OFFSET plus the three pieces' places times their strides."""


def lanes_for(moves: int) -> int:
    """Return the length of a row with a number for each move, padded to whole vectors."""
    return LANES * math.ceil(moves / LANES)


def choose_patterns(
    pieces: Pieces, arity: int, most_lookups: int, most_bytes: int
) -> list[Pattern]:
    """Return the patterns whose pieces are most often moved together, as many as fit."""
    colours, firsts, copies = np.unique(pieces.colours[:-1], return_index=True, return_counts=True)
    arity = min(arity, len(pieces))
    if math.comb(len(colours) + arity - 1, arity) <= MOST_CANDIDATES:
        tuples = np.array(list(combinations_with_replacement(range(len(colours)), arity)))
    else:
        drawn = np.random.default_rng(0).integers(len(colours), size=(MOST_CANDIDATES, arity))
        tuples = np.unique(np.sort(drawn), axis=0)

    affinity = _affinities(pieces, firsts)
    sizes = pieces.orbit_sizes[pieces.orbits[firsts]]
    closeness = np.zeros(len(tuples), dtype=np.int64)
    for one, other in combinations(tuples.T, 2):
        closeness += affinity[one, other]
    shuffle = mixed(np.arange(len(tuples)))

    chosen = []
    lanes = lanes_for(len(pieces.puzzle.moves))
    for row in tuples[np.lexsort((shuffle, -closeness))].tolist():
        lookups = math.prod(math.comb(copies[each], count) for each, count in Counter(row).items())
        size = lanes * math.prod(sizes[row].tolist())
        if 0 < lookups <= most_lookups and size <= most_bytes:
            most_lookups -= lookups
            most_bytes -= size
            chosen.append(tuple(colours[row].tolist()))
    return chosen


def _affinities(pieces: Pieces, firsts: Ints) -> Ints:
    """Return for two colours the percentage, of the moves that disturb either, that disturb both."""
    homes = pieces.homes[0, :-1]
    moved = (pieces.images[:, homes] != homes).astype(np.float64)
    both = (moved.T @ moved).astype(np.int64)
    either = both.diagonal() + both.diagonal()[:, None] - both
    shares = 100 * both // either
    shares = np.maximum.reduceat(np.maximum.reduceat(shares, firsts, axis=0), firsts, axis=1)
    return shares


class Family:
    """The patterns whose pieces lie in the same orbits, and the graph that their tables share."""

    def __init__(self, pieces: Pieces, orbits: tuple[int, ...], patterns: list[Pattern]) -> None:
        self.pieces = pieces
        self.orbits = orbits
        self.patterns = patterns
        self.shape = tuple(pieces.orbit_sizes[list(orbits)].tolist())
        self.size = math.prod(self.shape)

    def successors(self) -> Ints:
        """Return the entry that each move leads to from each entry."""
        entries = np.zeros((len(self.pieces.images), 1), dtype=np.int32)
        for first, size in zip(self.orbits, self.shape, strict=True):
            images = self.pieces.images[:, first : first + size].astype(np.int32) - first
            entries = (entries[:, :, None] * size + images[:, None, :]).reshape(len(images), -1)
        return entries

    def solved(self) -> Ints:
        """Return a column for each pattern, with 1 at the entries that a goal has."""
        solved = np.zeros((*self.shape, len(self.patterns)), dtype=np.uint32)
        for homes in self.pieces.homes:
            places = homes - self.pieces.orbits
            for column, pattern in enumerate(self.patterns):
                choices = [places[self.pieces.colours == colour] for colour in pattern]
                solved[*np.ix_(*choices), column] = 1
        return solved.reshape(self.size, -1)

    def distances(self, costs: Ints) -> Ints:
        """Return the least cost from each entry to a goal, by Bellman and Ford's method."""
        successors = self.successors()
        distances = np.where(self.solved(), 0, UNREACHED).astype(np.int16)
        while True:
            before = distances.copy()
            for entries, cost in zip(successors, costs.tolist(), strict=True):
                np.minimum(distances, distances.take(entries, axis=0) + cost, out=distances)
            if np.array_equal(before, distances):
                return np.where(distances < UNREACHED, distances, 0)

    def signatures(self) -> Ints:
        """Return a hash of how many walks of each length lead from each entry to a goal.

        Entries that a symmetry of the puzzle exchanges get the same, though none is looked for.
        """
        successors = self.successors()
        cost_keys = mixed(self.pieces.puzzle.costs).astype(np.uint32) | 1
        # Each step adds the walks of one more move to a multiple of the shorter ones.
        multiplier = np.uint32(0x9E3779B1)
        walks = self.solved()
        reached = 0
        least, most = SIGNATURE_STEPS
        for step in range(most):
            longer = walks * multiplier
            for key in np.unique(cost_keys):
                ends = (walks.take(entries, axis=0) for entries in successors[cost_keys == key])
                longer += key * sum(ends)
            walks = longer
            if step >= least and np.count_nonzero(walks) <= reached:
                break
            reached = np.count_nonzero(walks)
        signatures = mixed(walks)
        return signatures + mixed(signatures.sum(axis=0))


class PatternTables:
    """The layout of many tables in one array, and the look-ups that score a state."""

    def __init__(self, pieces: Pieces, patterns: list[Pattern]) -> None:
        anchor = int(pieces.colours[-1])
        orbit_of = dict(zip(pieces.colours.tolist(), pieces.orbits.tolist(), strict=True))
        by_orbits = defaultdict(list)
        for pattern in patterns:
            padded = (anchor,) * (ARITY - len(pattern)) + pattern
            by_orbits[tuple(orbit_of[colour] for colour in padded)].append(padded)
        self.pieces = pieces
        self.families = [Family(pieces, *family) for family in by_orbits.items()]
        self.lookups = np.array(list(self._lookups()), dtype=np.int32)

    def _lookups(self) -> Iterator[tuple[int, ...]]:
        first = 0
        for family in self.families:
            strides = (family.shape[1] * family.shape[2], family.shape[2], 1)
            origin = int(np.dot(strides, family.orbits))
            for pattern in family.patterns:
                choices = [self._choices(*copies) for copies in Counter(pattern).items()]
                for choice in product(*choices):
                    yield (*chain(*choice), *strides[:2], first - origin)
                first += family.size

    def _choices(self, colour: int, count: int) -> list[tuple[int, ...]]:
        """Return the ways to choose so many pieces of a colour. The anchor may be repeated."""
        if colour == self.pieces.colours[-1]:
            return [(len(self.pieces),) * count]
        return list(combinations(np.flatnonzero(self.pieces.colours == colour).tolist(), count))

    def join(self, columns: list[Ints]) -> Ints:
        """Return one array of all entries, given each family's tables as columns."""
        return np.concatenate([tables.T.ravel() for tables in columns])

    def split(self, entries: Ints) -> list[Ints]:
        """Return each family's tables as rows, given one array of all entries."""
        ends = np.cumsum([family.size * len(family.patterns) for family in self.families])
        parts = zip(self.families, np.split(entries, ends[:-1]), strict=True)
        return [part.reshape(-1, family.size) for family, part in parts]
