"""The guides that a beam search can follow.

Gaps suit puzzles that reverse or shift long runs of pieces; distances of pairs, those that mix
slowly; fitted tables, those in which each move disturbs many pieces.
"""

from collections.abc import Iterator

import numpy as np

from cayley.routes.permutation.beam import Guide
from cayley.routes.permutation.bounds import Bonds
from cayley.routes.permutation.fitting import fit
from cayley.routes.permutation.gaps import GapGuide
from cayley.routes.permutation.patterns import PatternTables, choose_patterns
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.scoring import TableGuide
from solvers.support.numbers import Ints

__all__ = ["distance_guide", "fitted_guides", "gap_guide", "quickly_fitted_guide"]

DISTANCE_LOOKUPS = 1_600
"""The most pairs whose distances are added up: all those of 57 pieces."""
FITTED_LOOKUPS_PER_PIECE = 9
"""More tables tell more, but no more than the wider beam that their time would buy."""
FITTING_WORK = 1.1e9
"""The most look-ups in one fit: under ten seconds."""
QUICK_FITTING_WORK = 6e7
"""The same for a position that may be shallow, and must not be kept waiting."""
TABLE_BYTES = 1 << 27
"""The most memory for one guide's tables."""
COARSEST_COST = 4
"""In tables of distances, costs are rounded to at most this many cheapest moves."""
NEARLY_ALL = 0.8
"""A move that disturbs this share of the places turns the whole puzzle."""
BLENDS = (0.4, 0.1, 1.2)
"""The weights tried for distances beside fitted values. Those alone care for how pieces lie to one
another, and can lead to a puzzle that is whole but faces the wrong way."""


def gap_guide(pieces: Pieces, bonds: Bonds) -> Guide | None:
    """Return the guide that counts gaps, if there are bonds."""
    return GapGuide(pieces, bonds) if bonds.cost_per_gap else None


def distance_guide(pieces: Pieces) -> Guide | None:
    """Return the guide that adds up the distances of pairs of pieces, or else of single ones."""
    tables = _tables(pieces, 2, DISTANCE_LOOKUPS) or _tables(pieces, 1, len(pieces))
    if tables is None:
        return None
    costs = _coarse_costs(pieces)
    # A move that turns the whole puzzle would be charged to every pair, and drown the rest.
    turns_all = (pieces.puzzle.moves != np.arange(pieces.puzzle.size)).mean(axis=1) > NEARLY_ALL
    if not turns_all.all():
        costs[turns_all] = 0
    pairs_per_piece = 2 * len(tables.lookups) / len(pieces)
    return TableGuide(tables, tables.distances(costs), pairs_per_piece)


def quickly_fitted_guide(pieces: Pieces, depth: int) -> Guide | None:
    """Return a guide of fitted tables that is ready in about a second, if any tables fit."""
    return next(_fitted(pieces, 2, depth, QUICK_FITTING_WORK), None)


def fitted_guides(pieces: Pieces, depth: int) -> Iterator[Guide]:
    """Yield guides of fitted tables, for a puzzle whose random positions are about this deep."""
    for arity in (3, 2):
        yield from _fitted(pieces, arity, depth, FITTING_WORK)


def _fitted(pieces: Pieces, arity: int, depth: int, work: float) -> Iterator[Guide]:
    tables = _tables(pieces, arity, FITTED_LOOKUPS_PER_PIECE * len(pieces))
    if tables is None:
        return
    fitted = fit(tables, depth, work)
    distances = tables.distances(_coarse_costs(pieces))
    typical_sum = max(int(distances.sum()), 1) / len(distances) * len(tables.lookups)
    for blend in BLENDS:
        yield TableGuide(tables, fitted + blend / typical_sum * distances, 1 / depth)


def _tables(pieces: Pieces, arity: int, lookups: int) -> PatternTables | None:
    """Return the best tables that fit, unless they leave out some colour."""
    patterns = choose_patterns(pieces, arity, lookups, TABLE_BYTES)
    if not np.isin(pieces.colours[:-1], patterns).all():
        return None
    return PatternTables(pieces, patterns)


def _coarse_costs(pieces: Pieces) -> Ints:
    return np.minimum(pieces.puzzle.costs // pieces.puzzle.cheapest, COARSEST_COST)
