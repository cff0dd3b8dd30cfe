"""Backward induction: planning for a fixed number of the agent's steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import isqrt

import numpy as np

from solvers.mdp.model import AGENT, TERMINAL, Model
from solvers.mdp.result import steps_to_finish
from solvers.mdp.states import Step
from solvers.numerics.searches import strong_components
from solvers.numerics.vectors import Numbers, largest
from solvers.planning.certify import NotCertified
from solvers.planning.criteria.total import optimise
from solvers.planning.methods.sweeps import backed_up, sweep
from solvers.planning.process.reading import discounting, has_turns, process_of
from solvers.planning.process.rewrites import (
    from_pair_table,
    pair_table,
    renumbered,
    with_fixed_values,
)
from solvers.planning.process.searches import links
from solvers.planning.solution import ExtendedValues, Solution
from solvers.planning.stopping import Settings, allowance, longest_run
from solvers.support.errors import InputError
from solvers.support.numbers import Ints, whole
from solvers.support.progress import report

MOST_KEPT = 20_000_000
"""How many values are kept for all the steps. Past that, some are worked out again on demand."""


class Stepper:
    """Backs values up over one step, which runs from a turn of the agent to its next."""

    def __init__(self, model: Model, exact: bool, settings: Settings) -> None:
        self.process, self.settings = process_of(model, exact), settings._replace(policy=None)
        self.discount = discounting(model.discount, exact)[0]
        self.agents = model.turn == AGENT if has_turns(model) else None
        if self.agents is not None:
            others = from_pair_table(
                self.process, pair_table(self.process, self.process.by_pair(~self.agents))
            )
            self.rank = strong_components(links(others), stop_at_cycle=True)
            if self.rank is not None:
                self.others = renumbered(others, np.argsort(self.rank))
                self.moves = longest_run(self.others)

    def between(self, values: Numbers) -> tuple[Numbers, float]:
        """Return the agent's `values` with those of the others' turns, and the error that adds."""
        if self.agents is None:
            return values, 0
        if self.rank is not None:
            ordered = self.others.zeros()
            ordered[self.rank[:-1]] = values
            sweep(self.others, ordered)
            return ordered[self.rank[:-1]], self.moves * self.process.rounding_error(ordered)
        found = optimise(with_fixed_values(self.process, self.agents, values), self.settings)
        if found.infinite.any():
            raise InputError(
                "The others can keep the agent from its turn for ever while rewards add up, so no "
                "number of its steps ends the episode. Give the agent a turn on that loop."
            )
        return found.values[:-1], found.error

    def ahead(self, values: Numbers) -> tuple[Numbers, float]:
        """Return what the agent's move leads to, when its next turn is worth `values`."""
        return self.between(values if self.agents is None else values * self.discount)

    def step(self, values: Numbers) -> tuple[Numbers, float]:
        """Return the agent's values with one more step to go, and the error that adds."""
        ahead, error = self.ahead(values)
        best, change = backed_up(self.process, ahead)
        if self.process.exact:
            return best, 0
        return best, error + self.process.rounding_error(
            ahead
        ) + 2 * self.process.precision * change


class Induction:
    """The agent's values for each number of steps left."""

    def __init__(self, stepper: Stepper | Callable[[int], Stepper], horizon: int) -> None:
        """Take one `stepper` for every step, or a function of the steps left that gives one."""
        self._stepper, stationary = stepper, isinstance(stepper, Stepper)
        self._latest: dict[int, Stepper] = {}
        first = self.stepper(horizon)
        values, discount = first.process.zeros(), float(first.discount)
        self.error, self.last = 0.0, 0
        self.stride = 1 if horizon * len(values) <= MOST_KEPT else min(isqrt(horizon), 1000)
        self.kept, self.recent = {0: values}, dict[int, Numbers]()
        while self.last < horizon:
            report("Planning backwards", self.last, horizon)
            self.last, before = self.last + 1, values
            values, added = self.stepper(self.last).step(values)
            self.error = discount * self.error + added
            if self.last % self.stride == 0:
                self.kept[self.last] = values
            # Once a step changes nothing, no later one will.
            if stationary and values[-1] == before[-1] and (values == before).all():
                rest = horizon - self.last
                self.error += added * (min(rest, 1 / (1 - discount)) if discount < 1 else rest)
                break
        self.recent = {self.last: values, self.last - 1: before} if horizon else {}

    def stepper(self, steps_left: int) -> Stepper:
        if isinstance(self._stepper, Stepper):
            return self._stepper
        if (found := self._latest.get(steps_left)) is None:
            found = self._stepper(steps_left)
            self._latest = {steps_left: found}
        return found

    def values(self, steps_left: int) -> Numbers:
        left = min(steps_left, self.last)
        if left % self.stride and left not in self.recent:
            base = left - left % self.stride
            self.recent = {base: self.kept[base]}
            for each in range(base + 1, left + 1):
                self.recent[each] = self.stepper(each).step(self.recent[each - 1])[0]
        return (self.recent if left % self.stride else self.kept)[left]


@dataclass(eq=False, repr=False)
class Schedule(Solution):
    """A solution whose values and actions depend on the steps that are left."""

    _induction: Induction | None = None
    _stages: dict[int, "Schedule"] = field(default_factory=dict)

    def at(self, steps_left: int | None) -> Solution:
        assert self._induction is not None and self.horizon is not None
        left = self.horizon if steps_left is None else whole(steps_left, "steps_left")
        if left > self.horizon:
            raise InputError(f"steps_left is {left}, but the horizon is {self.horizon}.")
        if left == self.horizon:
            return self
        if left not in self._stages:
            if len(self._stages) * len(self.model) > MOST_KEPT / 10:
                self._stages.clear()
            now, ahead, _ = _stage(self._induction, left)
            self._stages[left] = replace(
                self, _now=now, _ahead=ahead, _picks=None, _replies=None, horizon=left, _stages={}
            )
        return self._stages[left]

    def picks(self) -> Ints:
        policy = super().picks()
        return policy if self.horizon else np.where(self.model.turn == AGENT, np.int32(-1), policy)

    def steps_at(self, start: int) -> list[Step]:
        model, count = self.model, len(self.model)

        # The search is over states and steps left, both in one number.
        def likeliest_first(place: int) -> Iterator[Step]:
            left, index = divmod(place, count)
            after = left - int(model.turn[index] == AGENT)
            for step in self.at(left)._likeliest_first(model, index):
                yield Step(place, step.action, after * count + step.target)

        first = (self.horizon or 0) * count + start
        steps = steps_to_finish(
            first, lambda at: model.turn[at % count] == TERMINAL, likeliest_first
        )
        if steps is None:
            label = self.states.label(start)
            raise InputError(f"The policy does not finish from {label} within the horizon.")
        return [Step(step.source % count, step.action, step.target % count) for step in steps]


def induct(model: Model, induction: Induction, horizon: int, tolerance: float) -> Schedule:
    """Return the solution that `induction` has found, if it is within `tolerance`."""
    now, ahead, added = _stage(induction, horizon)
    error = induction.error + added
    allowed = allowance(induction.stepper(horizon).process, now.finite, tolerance)
    if error > allowed and now.finite.any():
        raise NotCertified(error / largest(now.finite))
    return Schedule(
        model, "backward induction", error, now, ahead, error, horizon=horizon, _induction=induction
    )


def _stage(induction: Induction, left: int) -> tuple[ExtendedValues, ExtendedValues, float]:
    stepper = induction.stepper(left)
    now, error = stepper.between(induction.values(left))
    ahead = stepper.ahead(induction.values(max(left - 1, 0)))[0]
    infinite = np.zeros(len(now), np.int8)
    return ExtendedValues(now, infinite), ExtendedValues(ahead, infinite), error
