"""The guides that a beam search can follow, and a trial on random positions to choose among them.

Gaps suit puzzles that reverse or shift long runs of pieces; distances of pairs, those that mix
slowly; fitted tables, those in which each move disturbs many pieces.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cayley.routes.permutation.beam import BeamSearch, Descent, Guide
from cayley.routes.permutation.bounds import Bonds
from cayley.routes.permutation.fitting import fit
from cayley.routes.permutation.gaps import GapGuide
from cayley.routes.permutation.patterns import PatternTables, choose_patterns
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.scoring import TableGuide
from solvers.support.numbers import Ints
from solvers.support.progress import report

__all__ = ["Plan", "best_plan", "fitted_guides", "plain_guides"]

PAIR_LOOKUPS = 1_600
"""The most pairs in a guide: all those of 57 pieces."""
TRIPLE_LOOKUPS_PER_PIECE = 9
TABLE_BYTES = 1 << 27
"""The most memory for one guide's tables."""
COARSEST_COST = 4
"""In tables of distances, costs are rounded to at most this many cheapest moves."""
HORIZON = 1.0
"""Walks to fit to are this share of a random position's distance."""
TRIAL_WORK = 2e7
"""The look-ups that each trial may take, if the route is as short as counting allows."""
DETOUR = 40
"""A trial is given up at this many times that length."""
MOVES_PER_WRONG_PIECE = 5
"""About what it takes to finish a stalled beam with macros."""
THRIFTS = (0.5, 0.1, 1.0)
"""Where moves differ in cost, the weights that are tried for the cost so far."""


class Plan(NamedTuple):
    """A guide, and how it did in trials."""

    guide: Guide
    thrift: float
    cost: float
    """The mean cost of a route, with an estimate for finishing those that stalled."""
    levels: float
    stalls: bool

    def width(self, work: float, pieces: Pieces) -> int:
        """Return the width of a beam that takes about this many look-ups."""
        return _width(self.guide, pieces, work, self.levels)


def _width(guide: Guide, pieces: Pieces, work: float, levels: float) -> int:
    upkeep = 4 * len(pieces) + len(pieces.images)  # Choosing, hashing and making a state.
    return math.ceil(work / (levels * (guide.work + upkeep)))


def plain_guides(pieces: Pieces, bonds: Bonds) -> Iterator[Guide]:
    """Yield the guides that need no fitting."""
    if bonds.cost_per_gap:
        yield GapGuide(pieces, bonds)
    patterns = choose_patterns(pieces, 2, PAIR_LOOKUPS, TABLE_BYTES)
    if patterns:
        tables = PatternTables(pieces, patterns)
        costs = np.minimum(pieces.puzzle.costs // pieces.puzzle.cheapest, COARSEST_COST)
        # A move that only turns the whole puzzle would be charged to every pair, and drown the rest.
        if bonds.cost_per_gap:
            costs[bonds.keeps_shape] = 0
        distances = tables.join([family.distances(costs) for family in tables.families])
        yield TableGuide(tables, distances, 2 * len(tables.lookups) / len(pieces))


def fitted_guides(pieces: Pieces, depth: float) -> Iterator[Guide]:
    """Yield guides of fitted tables, for a puzzle whose random positions are about this deep."""
    horizon = max(2, round(HORIZON * depth))
    for arity, lookups in ((3, TRIPLE_LOOKUPS_PER_PIECE * len(pieces)), (2, PAIR_LOOKUPS // 4)):
        patterns = choose_patterns(pieces, arity, lookups, TABLE_BYTES)
        if len(patterns) and len(set(np.ravel(patterns))) == len(set(pieces.colours[:-1])):
            tables = PatternTables(pieces, patterns)
            yield TableGuide(tables, fit(tables, horizon), 1 / horizon)


def best_plan(search: BeamSearch, guides: list[Guide], starts: Ints, depth: float) -> Plan:
    """Return the guide that finds the cheapest routes from these starts, for the same work."""
    costs = search.pieces.puzzle.costs
    thrifts = THRIFTS if costs.min() < costs.max() else THRIFTS[:1]
    plans = [_trial(search, guide, thrift, starts, depth) for guide in guides for thrift in thrifts]
    return min(plans, key=lambda plan: plan.cost)


def _trial(search: BeamSearch, guide: Guide, thrift: float, starts: Ints, depth: float) -> Plan:
    width = _width(guide, search.pieces, TRIAL_WORK, depth)
    descents = []
    for start in starts:
        report("Trying guides", len(descents), len(starts))
        descents.append(search.descend(start, guide, width, DETOUR * depth, thrift))
    costs = [estimated_cost(search.pieces, *trial) for trial in zip(starts, descents, strict=True)]
    levels = sum(descent.levels for descent in descents) / len(descents)
    stalls = sum(not descent.arrived for descent in descents) > len(descents) / 2
    return Plan(guide, thrift, sum(costs) / len(costs), max(levels, 1), stalls)


def estimated_cost(pieces: Pieces, start: Ints, descent: Descent) -> float:
    """Return about what a descent will cost once it is finished."""
    puzzle = pieces.puzzle
    end = puzzle.play(start, descent.route)
    wrong = int((puzzle.goals != end)[:, pieces.slots].sum(axis=1).min())
    return puzzle.cost(descent.route) + MOVES_PER_WRONG_PIECE * wrong * float(puzzle.costs.mean())
