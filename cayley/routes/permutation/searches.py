"""The compiled searches on one puzzle, in the order in which they are tried, and their tables."""

import math
from collections.abc import Iterator
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np

from cayley.routes.permutation.beam import BeamSearch, Descent, Guide
from cayley.routes.permutation.bounds import Bonds, Travel
from cayley.routes.permutation.deepening import Deepening
from cayley.routes.permutation.finishing import Finisher
from cayley.routes.permutation.guides import (
    distance_guide,
    fitted_guides,
    gap_guide,
    quickly_fitted_guide,
)
from cayley.routes.permutation.keeping import Keeper, kept
from cayley.routes.permutation.membership import Membership
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import Bracket, whole_bounds
from cayley.routes.permutation.words import ShortWords
from solvers.support.numbers import Floats, Ints

__all__ = ["DeepSearch"]

GLANCE_WORK = 4e6
"""The steps spent on a proof before any beam: about a twentieth of a second."""
MOST_GLANCE_WORK = 4e8
"""More would build the largest filters, and leave too little memory for a wide beam."""
PROOF_WORK = 6e9
"""The steps spent on a proof that was asked for: about half a minute on two cores."""
SCOUT_WORK = 3e7
"""The look-ups of a first beam, which waits for no large tables."""
SHALLOW = 0.7
"""A route shorter than this share of a random position's is not worth waiting for tables."""
BEAM_WORK = 6e8
"""The look-ups of the main beam on a puzzle like the cube: under a second on two cores."""
TRIAL_SHARE = 1 / 30
"""The share of the main beam's work that a trial of a guide gets."""
CUBE_SIZE = 400
"""Pieces times depth for such a puzzle. Larger ones get more work in proportion."""
MOST_CUBES = 6
"""The most that they get, as a multiple."""
LEAST_GROWTH = 1.5
"""Short words may multiply more slowly than this, but are then no guide to the depth."""
DETOUR = 40
"""A beam is given up at this many times the depth."""
WIDEST = 1 << 29
"""The most bytes of scores and states in one level of a beam."""
MOST_STATES = 1 << 27
"""The most states in all levels of a beam. Each keeps four bytes to trace its route by."""
NEARLY_OPTIMAL = 1.2
"""A guide whose routes are within this factor of the lower bound leaves nothing to fit."""
NEARLY_OPTIMAL_SHARE = 0.25
"""Such a guide gains little from a wide beam, and gets this share of the work."""
SECOND_TRY = 5
"""A beam that stalls is followed by one this many times as wide."""
ASTRAY = 0.8
"""Unless it leaves this share of the pieces wrong, and stalled in trials too."""
HOPELESS = 1.5
"""A guide's trials end once its routes are this many times as dear as the best guide's."""
TRIALS = 6
"""On how many random positions the guides are tried."""
COST_WEIGHTS = (0.5, 0.1, 1.0)
"""Where moves differ in cost, the weights that are tried for the cost so far."""
PATIENCE = 8
"""A beam may go without progress for this many moves, and twice a piece's longest journey."""
SHAKES = 100
"""Random positions take this many rounds of product replacement, and one for each place."""


class Strategy(NamedTuple):
    """A way to run the main beam, and how it did in trials."""

    guide: Guide
    cost_weight: float
    work: float
    levels: float
    cost: float = math.inf
    """The mean cost of a route, with an estimate for finishing those that stalled."""
    stalls: bool = False


def _cheaper(best: Strategy | None, strategy: Strategy) -> Strategy:
    return strategy if best is None or strategy.cost < best.cost else best


class DeepSearch(Keeper):
    """Searches on a puzzle whose goals all have the same pieces. None depends on an earlier one."""

    def __init__(
        self, pieces: Pieces, words: ShortWords, membership: Membership | None, log_states: float
    ) -> None:
        super().__init__()
        self.pieces = pieces
        self.puzzle = pieces.puzzle
        self.words = words
        self.finisher = Finisher(pieces, words, membership)
        self.bonds = Bonds(self.puzzle)
        self.travel = Travel(self.puzzle)
        self.depth = max(2, round(log_states / math.log(max(words.growth, LEAST_GROWTH))))
        """About the fewest moves whose words could reach every state."""

    def short_route(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        """Return what is known after looking for a short route, and a little for a proof."""
        known = self._glance(start, known, effort)
        known = self._scout(start, known, effort, SHALLOW * self.depth)
        if known.is_closed or (known.route and len(known.route) <= SHALLOW * self.depth):
            return known
        if self.strategy is None:
            return known.narrowed(self.finisher.finish(start, []))
        for widening in (1, SECOND_TRY):
            activity = known.activity("Beam search")
            descent = self._descend(start, self.strategy, widening * effort, activity)
            known = known.narrowed(self.finisher.finish(start, descent.route))
            wrong = self.finisher.wrong_pieces(start, descent.route)
            if not wrong or (self.strategy.stalls and wrong > ASTRAY * len(self.pieces.slots)):
                break
        return known

    def shortest_route(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        """Return what is known after looking for a proof of the least cost."""
        known = self._glance(start, known, effort)
        known = self._scout(start, known, effort, 2 * self.depth)
        return self._deepen(start, known, PROOF_WORK * effort)

    def _bound(self, arrangements: Ints) -> Floats:
        bounds = np.maximum(self.bonds.bound(arrangements), self.travel.bound(arrangements))
        return whole_bounds(bounds)

    def _glance(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        known = known.narrowed(Bracket(float(self._bound(start))))
        return self._deepen(start, known, min(GLANCE_WORK * effort, MOST_GLANCE_WORK))

    def _deepen(self, start: Ints, known: Bracket, work: float) -> Bracket:
        return self.deepening.narrow(start, known, work, self.pieces.cost_parity(start))

    def _scout(self, start: Ints, known: Bracket, effort: float, levels: float) -> Bracket:
        """Try narrow beams, with the guides that are quick to make, for so many moves."""
        if known.is_closed or known.lower > levels * self.puzzle.costs.max():
            return known
        for guide in self._quick_guides():
            width = self._width(guide, SCOUT_WORK * effort, self.depth)
            activity = known.activity("Looking for a short route")
            descent = self.beam.descend(start, guide, width, levels, COST_WEIGHTS[0], activity)
            if descent.arrived:
                known = known.narrowed(self.finisher.finish(start, descent.route))
            if known.upper <= NEARLY_OPTIMAL * known.lower:
                break
        return known

    def _descend(self, start: Ints, strategy: Strategy, effort: float, activity: str) -> Descent:
        width = self._width(strategy.guide, strategy.work * effort, strategy.levels)
        most_levels = DETOUR * self.depth
        return self.beam.descend(
            start, strategy.guide, width, most_levels, strategy.cost_weight, activity
        )

    def _width(self, guide: Guide, work: float, levels: float) -> int:
        """Return the width of a beam that takes about this many look-ups."""
        state_bytes = 4 * self.beam.maker.lanes + self.pieces.homes[0].nbytes
        upkeep = state_bytes  # Choosing, hashing and making a state take about a look-up a byte.
        states = min(work / (guide.work + upkeep), MOST_STATES)
        return min(math.ceil(states / levels), WIDEST // state_bytes)

    def _quick_guides(self) -> Iterator[Guide]:
        if self.gap_guide is not None:
            yield self.gap_guide
        if self.distance_guide is not None:
            yield self.distance_guide
        if self.quickly_fitted_guide is not None:
            yield self.quickly_fitted_guide

    @kept
    def deepening(self) -> Deepening:
        return Deepening(self.puzzle, self.words, self.bonds)

    @kept
    def beam(self) -> BeamSearch:
        journeys = self.travel.costs[np.isfinite(self.travel.costs)] / self.puzzle.cheapest
        return BeamSearch(self.pieces, PATIENCE + 2 * int(min(journeys.max(), self.puzzle.size)))

    @kept
    def gap_guide(self) -> Guide | None:
        return gap_guide(self.pieces, self.bonds)

    @kept
    def distance_guide(self) -> Guide | None:
        return distance_guide(self.pieces)

    @kept
    def quickly_fitted_guide(self) -> Guide | None:
        return quickly_fitted_guide(self.pieces, self.depth)

    @kept
    def strategy(self) -> Strategy | None:
        """The strategy that finds the cheapest routes from random positions, for the same work."""
        starts = self._random_positions()
        good_enough = NEARLY_OPTIMAL * self._bound(starts).mean()
        best = None
        for guide in self._quick_guides():
            strategy = self._best_strategy(guide, starts, best)
            if strategy.cost <= good_enough:
                return strategy._replace(work=strategy.work * NEARLY_OPTIMAL_SHARE)
            best = _cheaper(best, strategy)
            is_hopeless = strategy.cost > HOPELESS * best.cost and not best.stalls
            if is_hopeless and guide is self.quickly_fitted_guide:
                return best  # A longer fit would not catch up.
        for guide in fitted_guides(self.pieces, self.depth):
            best = _cheaper(best, self._best_strategy(guide, starts, best))
        return best

    def _best_strategy(self, guide: Guide, starts: Ints, rival: Strategy | None) -> Strategy:
        """Return the strategy with this guide that does best from these starts."""
        work = BEAM_WORK * min(max(len(self.pieces) * self.depth / CUBE_SIZE, 1), MOST_CUBES)
        is_even = self.puzzle.costs.max() == self.puzzle.cheapest
        weights = COST_WEIGHTS[:1] if is_even else COST_WEIGHTS
        rival_cost = math.inf if rival is None else rival.cost
        strategies = (Strategy(guide, cost_weight, work, self.depth) for cost_weight in weights)
        return min(
            (self._tried(strategy, starts, rival_cost) for strategy in strategies),
            key=attrgetter("cost"),
        )

    def _tried(self, strategy: Strategy, starts: Ints, rival_cost: float) -> Strategy:
        """Return the strategy with the cost and levels of narrow beams from these starts."""
        costs: list[float] = []
        descents = []
        for start in starts:
            descent = self._descend(start, strategy, TRIAL_SHARE, "Trying guides")
            costs.append(self.finisher.estimate(start, descent.route))
            descents.append(descent)
            if len(costs) > 1 and min(costs) > HOPELESS * rival_cost:
                break
        levels = fmean(max(descent.levels, 1) for descent in descents)
        stalls = not all(descent.arrived for descent in descents)
        return strategy._replace(levels=levels, cost=fmean(costs), stalls=stalls)

    def _random_positions(self) -> Ints:
        """Return scrambled goals, by product replacement, which mixes far faster than a walk."""
        rng = np.random.default_rng(0)
        moves = self.puzzle.moves
        pool = moves[np.arange(len(moves) + TRIALS) % len(moves)]
        half = len(pool) // 2
        for _ in range(SHAKES + self.puzzle.size):
            order = rng.permutation(len(pool))
            pool[order[:half]] = np.take_along_axis(pool[order[:half]], pool[order[-half:]], axis=1)
        goals = self.puzzle.goals[rng.integers(len(self.puzzle.goals), size=TRIALS)]
        return np.take_along_axis(goals, pool[:TRIALS], axis=1)
