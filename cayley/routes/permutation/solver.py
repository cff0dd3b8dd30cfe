"""Routes and bounds for the positions of one permutation puzzle.

A position is first searched from both ends, in plain Python. If that does not settle it, a
stabiliser chain decides whether it can be solved at all, and only then is anything compiled.
"""

import math
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.routes.permutation.balls import Ball, meet_in_the_middle
from cayley.routes.permutation.bounds import Bonds, Travel
from cayley.routes.permutation.keeping import Keeper, kept
from cayley.routes.permutation.membership import Membership
from cayley.routes.permutation.pieces import Anatomy, Pieces
from cayley.routes.permutation.puzzle import TICKS, Bracket, Puzzle, whole_bounds, whole_costs
from cayley.routes.permutation.words import ShortWords
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats, Ints

if TYPE_CHECKING:
    from cayley.routes.permutation.searches import DeepSearch

__all__ = ["Found", "PuzzleSolver"]

FIRST_STEPS = 100_000
"""The steps of the first search from both ends: a few hundredths of a second."""
FEW_STATES = 10**8
"""A puzzle with no more states is nearly always settled by a longer search from both ends."""
FEW_STATES_STEPS = 3_000_000
"""The steps of that search: about a second."""
SLOW_GROWTH = 2.5
"""Where words multiply more slowly, many reach the same state, and a proof must remember them."""
MOST_STEPS = 20_000_000
"""The steps of a search from both ends for such a proof. Its states take about 2 GB."""
NEAR_GOAL_STEPS = 300_000
"""The steps spent on exact costs near the goals, for `lower_bounds`."""
TICK_ERROR = 2 / TICKS
"""More than the share by which rounding changes the ratio of two costs of like size."""


class Found(NamedTuple):
    """A route to a goal, and a cost that no route can beat."""

    moves: list[int]
    cost: float
    lower_bound: float


class PuzzleSolver(Keeper):
    """Routes and bounds for the positions of one permutation puzzle.

    Tables are built on first need and kept. The same call gives the same answer on every machine,
    whatever was called before.

    Parameters
    ----------
    moves
        After move m, place i holds what place ``moves[m, i]`` held. Inverses need not be there.
    costs
        The positive cost of each move.
    goals
        A row for each goal, with the colour 0, 1, … at every place. Pieces may look alike.

    Examples
    --------
    >>> flips = np.array([[1, 0, 2], [2, 1, 0]])
    >>> PuzzleSolver(flips, np.ones(2), np.array([[0, 1, 2]])).solve(np.array([1, 2, 0]))
    Found(moves=[0, 1], cost=2.0, lower_bound=2.0)
    """

    def __init__(self, moves: Ints, costs: Floats, goals: Ints) -> None:
        super().__init__()
        self._costs = np.asarray(costs, dtype=np.float64)
        ticks, self._tick = whole_costs(self._costs)
        goals = np.array(goals, dtype=np.int64)
        moves = np.array(moves, dtype=np.int64).reshape(len(ticks), goals.shape[1])
        self._puzzle = Puzzle(moves, ticks, goals)

    def solve(self, arrangement: Ints, *, effort: float = 1, optimal: bool = False) -> Found | None:
        """Return a route to a goal, or None if it is proved that there is none.

        Parameters
        ----------
        arrangement
            The colour at every place.
        effort
            Scales the work. More gives shorter routes and higher bounds.
        optimal
            Whether to search until the route's cost meets the bound. Where costs differ more than
            a thousandfold and not in small ratios, a gap may be left by rounding them.

        Raises
        ------
        LimitError
            If `optimal` is set and the work is done first.
        """
        start = np.asarray(arrangement, dtype=np.int64)
        if start.max(initial=0) >= self._puzzle.colour_count:
            return None
        known = meet_in_the_middle(self._puzzle, start, FIRST_STEPS)
        if not known.is_closed:
            inventory, colours = self._anatomy.recolour(start)
            if inventory not in self._by_inventory:
                return None
            known = self._by_inventory[inventory].narrow(colours, known, effort, optimal)
        if known.lower == math.inf:
            return None
        if known.route is None or (optimal and not known.is_closed):
            raise LimitError(self._unproved(known))
        cost = math.fsum(self._costs[known.route])
        bound = known.lower * self._tick
        # Costs that span very many digits are rounded too coarsely for ticks to prove a route.
        is_proved = known.is_closed and math.isclose(cost, bound, rel_tol=TICK_ERROR)
        return Found(known.route, cost, cost if is_proved else bound)

    def prepare(self, effort: float = 1) -> None:
        """Build now the tables that random positions need. They are the same at any effort."""
        if (self._puzzle.moves != np.arange(self._puzzle.size)).any():
            for subpuzzle in self._by_inventory.values():
                subpuzzle.prepare()

    def lower_bounds(self, arrangements: Ints) -> Floats:
        """Return a cost that no route from each row can beat. Near a goal it is the least cost."""
        arrangements = np.asarray(arrangements, dtype=np.int64).reshape(-1, self._puzzle.size)
        is_foreign = arrangements.max(axis=1) >= self._puzzle.colour_count
        arrangements = np.where(is_foreign[:, None], 0, arrangements)
        ball = self._near_goals
        costs = [ball.costs.get(key, math.inf) for key in ball.keys(arrangements)]
        # All within the radius are in the ball, so the rest cost at least one tick more.
        bounds = np.minimum(costs, ball.radius + 1)
        if ball.radius < math.inf:
            for bound in self._plain_bounds:
                bounds = np.maximum(bounds, whole_bounds(bound.bound(arrangements)))
        return np.where(is_foreign, math.inf, bounds * self._tick)

    def _unproved(self, known: Bracket) -> str:
        best = ""
        if known.route is not None:
            best = f", and the best found costs {math.fsum(self._costs[known.route]):g}"
        return (
            f"No route was proved optimal within the limit of work. None costs less than "
            f"{known.lower * self._tick:g}{best}. Raise effort, or leave out optimal."
        )

    @kept
    def _near_goals(self) -> Ball:
        ball = Ball(self._puzzle.backwards, self._puzzle.goals)
        while ball.radius < math.inf and ball.steps + ball.next_steps <= NEAR_GOAL_STEPS:
            ball.grow()
        return ball

    @kept
    def _plain_bounds(self) -> tuple[Bonds, Travel]:
        return Bonds(self._puzzle), Travel(self._puzzle)

    @kept
    def _anatomy(self) -> Anatomy:
        return Anatomy(self._puzzle.images)

    @kept
    def _by_inventory(self) -> dict[bytes, "Subpuzzle"]:
        """The recoloured puzzle for each set of pieces that some goal has."""
        goals = defaultdict(list)
        for goal in self._puzzle.goals:
            inventory, colours = self._anatomy.recolour(goal)
            goals[inventory].append(colours)
        moves = invert(self._anatomy.images)
        mates = self._anatomy.mates()
        return {
            inventory: Subpuzzle(Puzzle(moves, self._puzzle.costs, np.array(rows)), mates)
            for inventory, rows in goals.items()
        }


class Subpuzzle(Keeper):
    """A recoloured puzzle with the goals that have one set of pieces."""

    def __init__(self, puzzle: Puzzle, mates: Ints) -> None:
        super().__init__()
        self.puzzle = puzzle
        self.mates = mates

    def narrow(self, start: Ints, known: Bracket, effort: float, optimal: bool) -> Bracket:
        """Return what is known of a position after the searches that suit the puzzle."""
        if self._is_unsolvable(start):
            return Bracket(math.inf)
        if self.log_states <= math.log(FEW_STATES):
            steps = min(FEW_STATES_STEPS * effort, MOST_STEPS)
            known = known.narrowed(meet_in_the_middle(self.puzzle, start, steps))
        if optimal and not known.is_closed and self.words.growth < SLOW_GROWTH:
            steps = MOST_STEPS * min(effort, 1)
            known = known.narrowed(meet_in_the_middle(self.puzzle, start, steps))
        if known.is_closed:
            return known
        if optimal:
            return self.deep.shortest_route(start, known, effort)
        return self.deep.short_route(start, known, effort)

    def _is_unsolvable(self, start: Ints) -> bool:
        if self.membership is None:
            return self.pieces.has_wrong_parities(start)
        return self.membership.solution(start) is None

    def prepare(self) -> None:
        """Build the tables that a random position needs."""
        if self.log_states > math.log(FEW_STATES):
            _ = self.deep.strategy

    @kept
    def pieces(self) -> Pieces:
        return Pieces(self.puzzle, self.mates)

    @kept
    def words(self) -> ShortWords:
        return ShortWords(self.puzzle)

    @kept
    def membership(self) -> Membership | None:
        return Membership.of(self.pieces)

    @kept
    def log_states(self) -> float:
        """At least the logarithm of the number of arrangements that can reach a given goal."""
        if self.membership is None:
            return self.pieces.log_arrangements
        return min(self.pieces.log_arrangements, math.log(self.membership.chain.order))

    @kept
    def deep(self) -> "DeepSearch":
        from cayley.routes.permutation.searches import DeepSearch  # This loads the compiler.

        return DeepSearch(self.pieces, self.words, self.membership, self.log_states)
