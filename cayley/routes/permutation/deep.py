"""The compiled searches on one puzzle, in the order in which they are tried, and their tables."""

import math

import numpy as np

from cayley.routes.permutation.beam import BeamSearch, Descent, Guide
from cayley.routes.permutation.bounds import Bonds, Travel
from cayley.routes.permutation.deepening import Deepening
from cayley.routes.permutation.guides import DETOUR, Plan, best_plan, fitted_guides, plain_guides
from cayley.routes.permutation.insertions import insert_macros
from cayley.routes.permutation.keeping import Keeper, kept
from cayley.routes.permutation.macros import Macros
from cayley.routes.permutation.membership import Membership
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import Bracket, whole_bounds
from cayley.routes.permutation.transversals import Transversals
from cayley.routes.permutation.words import ShortWords
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

__all__ = ["DeepSearch"]

GLANCE_WORK = 5e6
"""The steps spent on a proof before any beam: about a twentieth of a second."""
PROOF_WORK = 6e9
"""The steps spent on a proof that was asked for: about half a minute on two cores."""
SCOUT_WORK = 3e7
"""The look-ups of a first beam, which needs no fitted tables."""
SHALLOW = 0.7
"""A route shorter than this share of a random position's is not worth waiting for tables."""
BEAM_WORK = 6e8
"""The look-ups of the main beam: under a second on two cores."""
STALLING_FACTOR = 12
"""A puzzle on which narrow beams stall gets this much more work."""
WIDEST = 1 << 28
"""The most bytes of scores and states in one level of a beam."""
NEARLY_OPTIMAL = 1.15
"""A guide whose routes are within this factor of the lower bound leaves nothing to fit."""
TRIALS = 6
"""On how many random positions the guides are tried."""
PATIENCE = 8
"""A beam may go without progress for this many moves, and twice a piece's longest journey."""
HELPERS = 2_000
"""How many macros help to find the words of the stabiliser chain."""


class DeepSearch(Keeper):
    """Searches on a puzzle whose goals all have the same pieces. None depends on an earlier one."""

    def __init__(
        self, pieces: Pieces, words: ShortWords, membership: Membership | None, log_states: float
    ) -> None:
        super().__init__()
        self.pieces = pieces
        self.puzzle = pieces.puzzle
        self.membership = membership
        self.words = words
        self.bonds = Bonds(self.puzzle)
        self.travel = Travel(self.puzzle)
        self.depth = math.ceil(log_states / math.log(max(self.words.growth, 1.5)))
        """About the fewest moves whose words could reach every state."""

    def short_route(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        """Return what is known after looking for a short route, and a little for a proof."""
        known = self._glance(start, known, effort)
        if known.is_closed:
            return known
        known = known.narrowed(self._scout(start, effort))
        if known.route is not None and len(known.route) <= SHALLOW * self.depth:
            return known
        return known.narrowed(self._descend(start, self.plan, effort))

    def shortest_route(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        """Return what is known after looking for a proof of the least cost."""
        known = self._glance(start, known, effort)
        if known.is_closed:
            return known
        known = known.narrowed(self._scout(start, effort))
        return self.deepening.narrow(start, known, PROOF_WORK * effort)

    def prepare(self) -> None:
        """Build the tables that a random position needs."""
        if self.plan is None or self.plan.stalls:
            _ = self.macros

    def _bound(self, arrangements: Ints) -> Ints:
        bounds = np.maximum(self.bonds.bound(arrangements), self.travel.bound(arrangements))
        return whole_bounds(bounds)

    def _glance(self, start: Ints, known: Bracket, effort: float) -> Bracket:
        known = known.narrowed(Bracket(float(self._bound(start))))
        return self.deepening.narrow(start, known, GLANCE_WORK * effort)

    def _scout(self, start: Ints, effort: float) -> Bracket:
        """Return the best route that narrow beams find with the guides that need no fitting."""
        known = Bracket()
        for guide in self.plain_guides:
            plan = Plan(guide, 1.0, math.inf, self.depth, stalls=False)
            width = self._width(plan, SCOUT_WORK * effort)
            descent = self.beam.descend(start, guide, width, 3 * self.depth, plan.thrift)
            if descent.arrived:
                known = known.narrowed(self._finish(start, descent))
        return known

    def _descend(self, start: Ints, plan: Plan | None, effort: float) -> Bracket:
        if plan is None:
            return self._finish(start, Descent([], False, 0))
        work = BEAM_WORK * effort * (STALLING_FACTOR if plan.stalls else 1)
        most_levels = DETOUR * max(self.depth, plan.levels)
        descent = self.beam.descend(
            start, plan.guide, self._width(plan, work), most_levels, plan.thrift
        )
        return self._finish(start, descent)

    def _width(self, plan: Plan, work: float) -> int:
        state_bytes = 4 * self.beam.stepper.lanes + self.pieces.homes[0].nbytes
        return min(plan.width(work, self.pieces), WIDEST // state_bytes)

    def _finish(self, start: Ints, descent: Descent) -> Bracket:
        """Return a route that begins as the descent does, and is sure to end at a goal."""
        puzzle = self.puzzle
        route = descent.route
        if not puzzle.is_goal(puzzle.play(start, route)):
            route = insert_macros(self.macros, start, route)
        end = puzzle.play(start, route)
        if not puzzle.is_goal(end):
            element = None if self.membership is None else self.membership.solution(end)
            if element is None:
                raise LimitError(
                    f"No route was found, and the moves' group on {puzzle.size:,} places "
                    "is too large to decide whether there is one."
                )
            route = route + self.transversals.spell(element)
        route = self.words.shorten(route)
        return Bracket(0, puzzle.cost(route), route)

    @kept
    def deepening(self) -> Deepening:
        return Deepening(self.puzzle, self.pieces.slots, self.words, self.bonds)

    @kept
    def beam(self) -> BeamSearch:
        journeys = self.travel.costs[np.isfinite(self.travel.costs)] / self.puzzle.cheapest
        return BeamSearch(self.pieces, PATIENCE + 2 * int(min(journeys.max(), self.puzzle.size)))

    @kept
    def plain_guides(self) -> list[Guide]:
        return list(plain_guides(self.pieces, self.bonds))

    @kept
    def plan(self) -> Plan | None:
        """The best guide for random positions, if the puzzle is small enough to have any."""
        starts = self._random_positions()
        plans = []
        if self.plain_guides:
            plans.append(best_plan(self.beam, self.plain_guides, starts, self.depth))
            if plans[0].cost <= NEARLY_OPTIMAL * self._bound(starts).mean():
                return plans[0]
        fitted = list(fitted_guides(self.pieces, self.depth))
        if fitted:
            plans.append(best_plan(self.beam, fitted, starts, self.depth))
        return min(plans, key=lambda plan: plan.cost, default=None)

    @kept
    def macros(self) -> Macros:
        return Macros(self.pieces, self.words)

    @kept
    def transversals(self) -> Transversals:
        assert self.membership is not None
        chosen = range(0, len(self.macros), 1 + len(self.macros) // HELPERS)
        return Transversals(self.words, self.membership, [self.macros.spell(n) for n in chosen])

    def _random_positions(self) -> Ints:
        """Return scrambled goals, by product replacement, which mixes far faster than a walk."""
        rng = np.random.default_rng(0)
        moves = self.puzzle.moves
        pool = moves[np.arange(len(moves) + TRIALS) % len(moves)]
        for _ in range(self.puzzle.size + 100):
            order = rng.permutation(len(pool))
            changed, others = order[: len(pool) // 2], order[-(len(pool) // 2) :]
            pool[changed] = np.take_along_axis(pool[changed], pool[others], axis=1)
        goals = self.puzzle.goals[rng.integers(len(self.puzzle.goals), size=TRIALS)]
        return np.take_along_axis(goals, pool[:TRIALS], axis=1)
