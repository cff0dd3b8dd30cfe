"""An interval for the optimal value, by solving a growing neighbourhood of the start.

The neighbourhood is solved twice, with its rim valued too high and too low. It grows where the
two policies leave it, until they agree (compare McMahan, Likhachev and Gordon's bounded real-time
dynamic programming, 2005).
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

import solvers
from cayley.groups.base import State
from cayley.limits import LIMITS
from cayley.routes.distances import GoalBall
from cayley.routes.neighbourhood import Neighbourhood
from cayley.routes.paths import TRIAL_SHARE, Pathfinder, SearchOptions
from cayley.routes.retracing import retracing
from cayley.routes.route import Answer
from solvers.planning.job import TOLERANCE
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report

__all__ = ["LuckySearch"]

SOLVING_TOLERANCE = TOLERANCE / 8
"""The errors of the two solutions widen the interval, so each gets a small share."""
GROWTH = 0.5
"""Each round adds this share of states, so that all rounds cost three times the last."""
FEWEST_ADDED = 32
"""Solving the neighbourhood costs more than expanding fewer would."""
LIKELY_SHARE = 0.75
"""The most of those that are chosen by likelihood. The rest are the oldest on the rim, which
fills in a thin neighbourhood many layers at a time."""
INSISTENCE = 10
"""How many times the usual work is allowed with `optimal=True`."""


class Side(NamedTuple):
    """The solution for one valuation of the rim."""

    value: float
    error: float
    solution: "solvers.Solution"
    flow: Floats


class LuckySearch:
    """One search. `pathfinder` counts moves, and ignores luck."""

    def __init__(self, pathfinder: Pathfinder, start: State, options: SearchOptions) -> None:
        self.pathfinder = pathfinder
        self.prices = pathfinder.prices
        self.dynamics = pathfinder.dynamics
        self.start = start
        self.options = options
        self.near = Neighbourhood(self.prices, start)
        self.ball = GoalBall(pathfinder.distances)
        self.retracing = retracing(pathfinder.intentions)
        self.distance = np.zeros(0)
        """By state, the fewest moves that could lead to a finish."""
        self.route_length = {start: math.inf}
        """By state, the length of a known route."""
        self.oldest = 0

    def run(self) -> Answer:
        """Return the best interval that the effort allows."""
        self._check_bounded_above()
        self._follow_a_route()
        self._check_bounded_below()
        most_edges = self.options.effort * LIMITS.neighbourhood_edges
        if self.options.optimal:
            most_edges *= INSISTENCE
        while True:
            rim = self.near.rim()
            lowest, highest = self._rim_values(rim)
            lower = self._solve(rim, lowest)
            upper = self._solve(rim, highest)
            value = lower.value - lower.error
            bound = upper.value + upper.error
            met = math.isclose(value, bound, rel_tol=TOLERANCE) or not len(rim)
            if met or self.near.edges >= most_edges:
                return Answer(self._actions(lower), value, bound, met)
            report(f"Searching: between {value:.6g} and {bound:.6g}", self.near.edges, most_edges)
            self._grow(rim, (lower.flow + upper.flow)[rim] * (highest - lowest), most_edges)

    def _check_bounded_above(self) -> None:
        step = self.prices.step
        if math.isinf(step.high):
            cause = "a reward is a function, which may pay anything in states not yet seen"
            raise _no_bound(cause, "Give rewards as numbers")
        if step.high > 0 and self.prices.discount == 1:
            raise _no_bound("some steps may pay, and nothing is discounted", "Set a discount")

    def _check_bounded_below(self) -> None:
        steps = self._expected_steps([self.start])
        if np.isfinite(self.prices.least(steps)).all():
            return
        if self.dynamics.task.terminal is None:
            cause = "steps may cost, and no state is terminal"
        elif self.dynamics.fixed_menu is None:
            cause = "the actions are a function, which may offer no way on in states not yet seen"
        else:
            cause = "no policy need finish, as slips cannot be undone faster than they happen"
        raise _no_bound(cause, "Set a discount")

    def _follow_a_route(self) -> None:
        """Begin with the states on a route to a goal, if one can be found."""
        states = [self.start]
        route = self._route_from(self.start)
        if route is not None:
            states = self.pathfinder.intentions.replay(self.start, route)
            self.route_length = {state: len(route) - done for done, state in enumerate(states)}
        for state in states:
            if self.near.is_rim(number := self.near.numbers[state]):
                self._expand(number)

    def _route_from(self, state: State) -> list[Hashable] | None:
        if self.dynamics.task.terminal is None:
            return None
        needed = self.prices.discount == 1 and self.prices.step.low < 0
        effort = max(self.options.effort, 1) if needed else TRIAL_SHARE
        options = self.options._replace(effort=effort, optimal=False)
        try:
            path = self.pathfinder.find(state, options)
        except LimitError:
            if needed:
                raise
            return None
        if path is None and needed and self.pathfinder.intentions.cover_every_move:
            label = shorten(self.dynamics.label(state))
            raise InputError(f"No terminal state can be reached from {label}.")
        return path.actions if path else None

    def _expand(self, number: int) -> None:
        states = self.near.states
        row = self.near.expand(number)
        if self.retracing is None:
            return
        here = self.route_length[states[number]]
        for target, undoing in zip(row, self.retracing.undoing, strict=True):
            known = self.route_length.get(states[target], math.inf)
            self.route_length[states[target]] = min(known, here + undoing)

    def _expected_steps(self, states: list[State]) -> Floats:
        if self.retracing is None:
            return np.full(len(states), math.inf)
        lengths: Floats = np.array([self.route_length[state] for state in states])
        return lengths / self.retracing.drift

    def _rim_values(self, rim: Ints) -> tuple[Floats, Floats]:
        """Return values that are too low, and too high."""
        states = self.near.states
        fresh = self.pathfinder.distances.at_least(states[len(self.distance) :])
        self.distance = np.concatenate([self.distance, fresh])
        self.ball.grow(len(states))
        outer = [states[number] for number in rim.tolist()]
        distance = np.maximum(self.distance[rim], self.ball.at_least(outer))
        return self.prices.least(self._expected_steps(outer)), self.prices.most(distance)

    def _solve(self, rim: Ints, values: Floats) -> Side:
        model = self.near.model(rim, values)
        solution = solvers.solve(model, tolerance=SOLVING_TOLERANCE)
        flow = self.near.flow(model, solution.local_choices())
        return Side(float(solution.values[0]), float(solution.error_bound), solution, flow)

    def _grow(self, rim: Ints, doubt: Floats, most_edges: float) -> None:
        """Expand the states of the rim that add most to the gap, and then the oldest."""
        near = self.near
        added = max(FEWEST_ADDED, int(GROWTH * len(near.inner)))
        wanted = len(near.inner) + added
        likeliest = np.argsort(-doubt, kind="stable")[: int(LIKELY_SHARE * added)]
        for number in rim[likeliest[doubt[likeliest] > 0]].tolist():
            if near.edges < most_edges:
                self._expand(number)
        while len(near.inner) < wanted and near.edges < most_edges:
            if self.oldest == len(near.states):
                return
            if near.is_rim(self.oldest):
                self._expand(self.oldest)
            self.oldest += 1

    def _actions(self, lower: Side) -> list[Hashable]:
        """Follow the cautious policy's likeliest outcomes, and past the rim a known route."""
        near = self.near
        actions: dict[State, Hashable] = {}
        state = self.start
        while near.numbers[state] in near.inner and state not in actions:
            actions[state] = self._best_action(lower, state)
            state = self.pathfinder.intentions.after(state, actions[state])
        beyond = self._route_from(state) if near.is_rim(near.numbers[state]) else None
        return [*actions.values(), *(beyond or ())]

    def _best_action(self, lower: Side, state: State) -> Hashable:
        """Break ties along a known route, since to the planner the rim is a finish too."""
        vertex = self.near.inner[self.near.numbers[state]]
        left = self.route_length.get(state, math.inf)
        for action in lower.solution.best_actions_at(vertex):
            after = self.pathfinder.intentions.after(state, action)
            if self.route_length.get(after, math.inf) < left:
                return action
        return lower.solution.action_at(vertex)


def _no_bound(cause: str, remedy: str) -> LimitError:
    return LimitError(
        f"No bound on the value can be proved without the whole graph: {cause}. {remedy}, or"
        " estimate the value from samples with solvers.learn."
    )
