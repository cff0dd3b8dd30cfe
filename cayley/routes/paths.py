"""Finding the way to a goal, where each action does what it aims at."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.limits import LIMITS
from cayley.orbits.query import TooManyStates
from cayley.routes.distances import Distances
from cayley.routes.moves import Intentions, has_luck, puzzle_solver
from cayley.routes.permutation.solver import PuzzleSolver
from cayley.routes.prices import Prices
from cayley.routes.shortest import Path, a_star, bidirectional
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import number

__all__ = ["TRIAL_SHARE", "NotShortestPath", "Pathfinder", "SearchOptions"]

FREE_SHARE = 1 / 64
"""A free move is searched at this share of the next least cost, or it would be made for ever."""
TRIAL_SHARE = 1 / 10
"""The share of the limit that goes to a search which is only worth a try."""


class SearchOptions(NamedTuple):
    """The keywords of `Task.search`, checked."""

    effort: float
    optimal: bool
    heuristic: Callable[[object], float] | None
    admissible: bool


class NotShortestPath(Exception):
    """The search met luck, or a step that pays, so the best policy need not be a path."""


class Pathfinder:
    """Finds cheap paths. If not `priced`, every action costs 1.

    Unless it `ignores_luck`, it raises `NotShortestPath` on leaving a state where there is any.
    """

    def __init__(
        self, prices: Prices, distances: Distances, *, priced: bool, ignores_luck: bool = False
    ) -> None:
        self.dynamics = prices.dynamics
        self.prices = prices
        self.distances = distances
        self.priced = priced
        self.ignores_luck = ignores_luck
        self.intentions = Intentions(self.dynamics)
        self.costs: dict[Hashable, float] | None = None
        """By action, where those are the same in every state."""
        self.cheapest = 1.0
        if self.dynamics.fixed_menu and not priced:
            self.costs = dict.fromkeys(self.dynamics.fixed_menu.actions, 1.0)
        elif self.dynamics.fixed_menu and prices.same_everywhere:
            costs = {action: -paid for action, (paid,) in prices.by_action().items()}
            free = FREE_SHARE * min((cost for cost in costs.values() if cost), default=1)
            self.costs = {action: cost or free for action, cost in costs.items()}
            self.cheapest = min(self.costs.values())
        elif priced:
            self.cheapest = max(-prices.step.high, 0)

    def find(self, start: State, options: SearchOptions) -> Path | None:
        """Return a path, or None if it is proved that there is none."""
        if self._puzzle:
            path = self._solve_puzzle(start, options)
            if path is None or self._serves(start, path, options):
                return path
        limit = math.ceil(options.effort * LIMITS.python_states)
        try:
            if options.heuristic:
                return self._guided(start, options, limit)
            return self._proved(start, limit)
        except TooManyStates:
            raise LimitError(self._advice(start, options, limit)) from None

    @cached_property
    def _goals(self) -> dict[State, float]:
        """Each listed goal, with what is given up by stopping there and not at the best."""
        goals = sorted(self.dynamics.terminal.states, key=self.dynamics.space.label)
        return {goal: self._shortfall(goal) for goal in goals if not self.dynamics.blocked(goal)}

    def _shortfall(self, state: State) -> float:
        if not (self.priced and self.dynamics.terminal(state)):
            return 0
        return self.prices.prize.high - self.prices.prize_at(state).high

    @cached_property
    def _puzzle(self) -> PuzzleSolver | None:
        """The solver for the best goals, which knows nothing of walls or of the other goals."""
        if self.costs is None:
            return None
        words = list(self.intentions.words.values())
        best = [goal for goal, shortfall in self._goals.items() if not shortfall]
        return puzzle_solver(self.dynamics, words, list(self.costs.values()), best)

    def _solve_puzzle(self, start: State, options: SearchOptions) -> Path | None:
        space = self.dynamics.space
        assert self._puzzle and self.costs and isinstance(space, Permutations)
        lesser_goals = [shortfall for shortfall in self._goals.values() if shortfall]
        found = self._puzzle.solve(
            space.colours(start), effort=options.effort, optimal=options.optimal
        )
        if found is None:
            return Path([], 0) if lesser_goals else None
        actions = list(self.costs)
        least_cost = min([found.lower_bound, *(self.cheapest + each for each in lesser_goals)])
        return Path([actions[move] for move in found.moves], least_cost)

    def _serves(self, start: State, path: Path, options: SearchOptions) -> bool:
        """Return whether the puzzle's path is open, and has any proof that was asked for."""
        *passed, last = self.intentions.replay(start, path.actions)
        if not self.dynamics.terminal(last) or any(map(self.dynamics.terminal, passed)):
            return False
        assert self.costs is not None
        cost = math.fsum(self.costs[action] for action in path.actions)
        return math.isclose(cost, path.least_cost) or not options.optimal

    def _proved(self, start: State, limit: int) -> Path | None:
        """Return a cheapest path, trusting only the group."""
        is_goal = self.dynamics.terminal
        estimate = self._at_least if self._at_least(start) else None
        if self.costs is None or not self.intentions.reversible:
            return a_star(start, self._edges, is_goal, estimate, limit)
        if estimate:
            with suppress(TooManyStates):
                return a_star(start, self._edges, is_goal, estimate, int(TRIAL_SHARE * limit))
        return bidirectional(start, self._goals, self._edges, self._reverse_edges, limit)

    def _guided(self, start: State, options: SearchOptions, limit: int) -> Path | None:
        """Follow the user's heuristic. It proves nothing, unless they vouch for it."""
        estimate = partial(self._users_estimate, options)
        path = a_star(start, self._edges, self.dynamics.terminal, estimate, limit)
        if path is None or options.admissible:
            return path
        if math.isclose(path.least_cost, self._at_least(start)):
            return path
        if options.optimal:
            return self._proved(start, limit)
        with suppress(TooManyStates):
            return self._proved(start, int(TRIAL_SHARE * limit))
        return Path(path.actions, max(self._at_least(start), self.cheapest))

    def _at_least(self, state: State) -> float:
        return self.cheapest * self.distances.by_letters(state)

    def _users_estimate(self, options: SearchOptions, state: State) -> float:
        if self.dynamics.terminal(state):
            return 0
        assert options.heuristic is not None
        estimate = options.heuristic(self.dynamics.space.element(state))
        if type(estimate) not in (int, float) or not 0 <= estimate < math.inf:
            where = f"The heuristic at {shorten(self.dynamics.label(state))}"
            estimate = float(number(estimate, where))
            if estimate < 0:
                raise InputError(f"{where} is {estimate:g}. It is the cost left, so 0 or more.")
        step_cost = -self.prices.step.low
        if not self.priced and 0 < step_cost < math.inf:  # The search counts moves.
            return estimate / step_cost
        return estimate

    def _edges(self, state: State) -> Iterator[tuple[Hashable, State, float]]:
        if self.dynamics.terminal(state):
            return
        menu = self.dynamics.menu(state)
        if not self.ignores_luck and has_luck(menu):
            raise NotShortestPath
        for action, move, after in self.intentions.following(state, menu):
            if self.costs is not None:
                yield action, after, self.costs[action] + self._shortfall(after)
            elif self.priced:
                yield action, after, self._cost(state, action, move, after)
            else:
                yield action, after, 1

    def _cost(self, state: State, action: Hashable, move: int, after: State) -> float:
        dynamics = self.dynamics
        cost = -float(dynamics.reward(state, action, move, after, True))
        if dynamics.terminal(after):
            cost += self.prices.prize.high
        if cost < 0:
            raise NotShortestPath
        return cost

    def _reverse_edges(self, state: State) -> Iterator[tuple[Hashable, State, float]]:
        assert self.costs is not None
        shortfall = self._shortfall(state)
        for action, before in self.intentions.preceding(state):
            yield action, before, self.costs[action] + shortfall

    def _advice(self, start: State, options: SearchOptions, limit: int) -> str:
        label = shorten(self.dynamics.label(start))
        if options.heuristic is None:
            return (
                f"No route from {label} was found among {limit:,} states. Give a heuristic, which"
                " estimates the cost left from an element, or raise effort."
            )
        if options.optimal and not options.admissible:
            return (
                f"No route from {label} was proved best among {limit:,} states. If the heuristic is"
                " never too high, set admissible=True. Otherwise raise effort."
            )
        return (
            f"No route from {label} was found among {limit:,} states. Raise effort, or scale the"
            " heuristic up, which gives a longer route sooner."
        )
