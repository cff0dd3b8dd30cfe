"""Pattern tables: a number for each way to place up to three chosen pieces.

Pieces that look alike share a table, so a pattern is a tuple of colours. Patterns whose pieces lie
in the same orbits move alike, and are worked on together, as the columns of one array.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations, combinations_with_replacement, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
"""The fields of a look-up. Its entry is OFFSET plus each piece's place times its stride."""


def lanes_for(moves: int) -> int:
    """Return the length of a row with a number for each move, padded to whole vectors."""
    return LANES * math.ceil(moves / LANES)


def choose_patterns(
    pieces: Pieces, arity: int, most_lookups: int, most_bytes: int
) -> list[Pattern]:
    """Return the patterns whose pieces are most often moved together, as many as fit."""
    colours, firsts, copies = np.unique(pieces.colours[:-1], return_index=True, return_counts=True)
    tuples = _candidates(len(colours), min(arity, len(pieces)))
    affinities = _affinities(pieces, firsts)
    closeness = np.zeros(len(tuples), dtype=np.int64)
    for one, other in combinations(tuples.T, 2):
        closeness += affinities[one, other]
    lookups = _lookup_counts(tuples, copies)
    entries = pieces.orbit_sizes[pieces.orbits[firsts]][tuples].prod(axis=1)
    sizes = entries * lanes_for(len(pieces.images))
    order = np.lexsort((mixed(np.arange(len(tuples))), -closeness))
    order = order[((lookups > 0) & (lookups <= most_lookups) & (sizes <= most_bytes))[order]]

    # Each colour's closest pattern comes first, so that none is left out.
    is_needed = np.zeros(len(tuples), dtype=bool)
    is_needed[order[np.unique(tuples[order], return_index=True)[1] // tuples.shape[1]]] = True
    order = order[np.argsort(~is_needed[order], kind="stable")]
    fits = (lookups[order].cumsum() <= most_lookups) & (sizes[order].cumsum() <= most_bytes)
    chosen = order[fits]
    if not fits.all():
        # Patterns that are equally close may be symmetric, and are best taken all or none.
        closer = chosen[is_needed[chosen] | (closeness[chosen] > closeness[order[len(chosen)]])]
        if 2 * len(closer) >= len(chosen):
            chosen = closer
    return [tuple(pattern) for pattern in colours[tuples[chosen]].tolist()]


def _candidates(colours: int, arity: int) -> Ints:
    """Return all sorted tuples of colours, or a sample of them."""
    if math.comb(colours + arity - 1, arity) <= MOST_CANDIDATES:
        return np.array(list(combinations_with_replacement(range(colours), arity)))
    drawn = np.random.default_rng(0).integers(colours, size=(MOST_CANDIDATES, arity))
    return np.unique(np.sort(drawn), axis=0)


def _lookup_counts(tuples: Ints, copies: Ints) -> Ints:
    """Return how many sets of pieces have each tuple of colours."""
    counts = np.ones(len(tuples), dtype=np.int64)
    for column, colours in enumerate(tuples.T):
        taken = (tuples[:, :column] == colours[:, None]).sum(axis=1)
        counts = counts * (copies[colours] - taken) // (taken + 1)
    return counts


def _affinities(pieces: Pieces, firsts: Ints) -> Ints:
    """Return, of the moves that disturb either of two colours, the percentage that disturb both."""
    homes = pieces.homes[0, :-1]
    moved = (pieces.images[:, homes] != homes).astype(np.float64)
    both = (moved.T @ moved).astype(np.int64)
    either = both.diagonal() + both.diagonal()[:, None] - both
    by_colour_and_piece = np.maximum.reduceat(100 * both // either, firsts, axis=0)
    return np.maximum.reduceat(by_colour_and_piece, firsts, axis=1)


class PatternFamily:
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
        homes = self.pieces.homes - self.pieces.orbits
        for column, pattern in enumerate(self.patterns):
            choices = np.ix_(*(self.pieces.colours == colour for colour in pattern))
            solved[*(homes[:, chosen] for chosen in choices), column] = 1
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
            reached = int(np.count_nonzero(walks))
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
        self.families = [PatternFamily(pieces, *family) for family in by_orbits.items()]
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

    def distances(self, costs: Ints) -> Ints:
        """Return the least cost from each entry to a goal."""
        return self._join([family.distances(costs) for family in self.families])

    def signatures(self) -> Ints:
        """Return a number for each entry, which symmetric entries share."""
        return self._join([family.signatures() for family in self.families])

    def _join(self, columns: list[Ints]) -> Ints:
        """Return one array of all entries, given each family's tables as columns."""
        return np.concatenate([tables.T.ravel() for tables in columns])

    def split(self, entries: NDArray[Any]) -> list[NDArray[Any]]:
        """Return each family's tables as rows, given one array of all entries."""
        ends = np.cumsum([family.size * len(family.patterns) for family in self.families])
        parts = zip(self.families, np.split(entries, ends[:-1]), strict=True)
        return [part.reshape(-1, family.size) for family, part in parts]
