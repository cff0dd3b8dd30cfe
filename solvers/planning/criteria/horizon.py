"""Backward induction: planning for a fixed number of the agent's steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import isqrt

import numpy as np

from solvers.mdp.model import AGENT, TERMINAL, Model
from solvers.mdp.result import steps_to_finish
from solvers.mdp.states import Step
from solvers.numerics.vectors import Margin, Numbers, largest
from solvers.planning.certificate.tolerance import allowance
from solvers.planning.criteria.stepper import StepBackup
from solvers.planning.settings import NotCertified
from solvers.planning.solution import ExtendedValues, Solution
from solvers.support.errors import InputError
from solvers.support.numbers import Ints, whole
from solvers.support.progress import report

MOST_KEPT = 20_000_000
"""How many values are kept for all the steps. Past that, some are worked out again on demand."""
LONGEST_STRIDE = 1000
"""The most steps between two whose values are kept."""
MOST_IN_STAGES = MOST_KEPT // 10
"""How many values are kept in solutions for single steps, which have several arrays each."""


class Induction:
    """The agent's values for each number of steps left."""

    def __init__(self, stepper: StepBackup | Callable[[int], StepBackup], horizon: int) -> None:
        """Take one `stepper` for every step, or a function of the steps left that gives one."""
        self._stepper = stepper
        self._latest: dict[int, StepBackup] = {}
        self.error = 0.0
        self.last = 0
        """The steps that were worked out. More would change nothing, or exceed the horizon."""
        values = self.stepper(horizon).process.zeros()
        fits = horizon * len(values) <= MOST_KEPT
        self.stride = 1 if fits else min(isqrt(horizon), LONGEST_STRIDE)
        self.kept = {0: values}
        """By steps left, for the multiples of `stride`."""
        self.recent: dict[int, Numbers] = {}
        """The same for those in between that were last worked out."""
        self._work_backwards(horizon)

    def _work_backwards(self, horizon: int) -> None:
        values = self.kept[0]
        discount = float(self.stepper(horizon).discount)
        while self.last < horizon:
            report("Planning backwards", self.last, horizon)
            self.last += 1
            before = values
            values, change, added = self.stepper(self.last).step(before)
            self.error = discount * self.error + added
            self.recent = {self.last: values, self.last - 1: before}
            if self.last % self.stride == 0:
                self.kept[self.last] = values
            # Once a step changes nothing, no later one will.
            if not change and isinstance(self._stepper, StepBackup):
                rest = horizon - self.last
                steps_that_count = min(rest, 1 / (1 - discount)) if discount < 1 else rest
                self.error += added * steps_that_count
                break

    def stepper(self, steps_left: int) -> StepBackup:
        if isinstance(self._stepper, StepBackup):
            return self._stepper
        if (found := self._latest.get(steps_left)) is None:
            found = self._stepper(steps_left)
            self._latest = {steps_left: found}
        return found

    def values(self, steps_left: int) -> Numbers:
        left = min(steps_left, self.last)
        if left % self.stride == 0:
            return self.kept[left]
        if left not in self.recent:
            base = left - left % self.stride
            self.recent = {base: self.kept[base]}
            for each in range(base + 1, left + 1):
                self.recent[each] = self.stepper(each).step(self.recent[each - 1]).values
        return self.recent[left]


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
            if len(self._stages) * len(self.model) > MOST_IN_STAGES:
                self._stages.clear()
            now, ahead, _ = _stage(self._induction, left)
            self._stages[left] = replace(
                self, _now=now, _ahead=ahead, _choices=None, _replies=None, horizon=left, _stages={}
            )
        return self._stages[left]

    def local_choices(self) -> Ints:
        policy = super().local_choices()
        return policy if self.horizon else np.where(self.model.turn == AGENT, np.int32(-1), policy)

    def steps_at(self, start: int) -> list[Step]:
        model = self.model
        count = len(model)

        # The search is over states and steps left, both in one number.
        def likeliest_first(place: int) -> Iterator[Step]:
            left, index = divmod(place, count)
            after = left - int(model.turn[index] == AGENT)
            # All at once, or else each step of the path would keep its whole stage alive.
            steps = self.at(left)._likeliest_first(model, index)
            return iter([Step(place, each.action, after * count + each.target) for each in steps])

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
    stepper = induction.stepper(horizon)
    if error > allowance(stepper.process, now.finite, tolerance) and now.finite.any():
        raise NotCertified(error / largest(now.finite))
    errors = _errors(stepper, induction.last, error)
    return Schedule(
        model,
        "backward induction",
        error,
        now,
        ahead,
        errors,
        horizon=horizon,
        _induction=induction,
    )


def _errors(stepper: StepBackup, steps: int, error: float) -> Margin:
    """Return each state's share of `error`, so that one huge reward does not tie all actions.

    Rounding is relative to the total of absolute rewards. That exceeds the size of the value only
    by twice what cancels, which is the lesser of all the gains and all the losses.
    """
    process = stepper.process
    if process.exact or stepper.has_turns:
        return Margin(0, error)
    cancelling = steps * min(process.reward.max(initial=0), -process.reward.min(initial=0))
    relative = 2 * steps * process.precision
    absolute = 2 * relative * cancelling + steps * process.reward_error
    return Margin(relative, absolute) if absolute < error else Margin(0, error)


def _stage(induction: Induction, left: int) -> tuple[ExtendedValues, ExtendedValues, float]:
    """Return the values with `left` steps to go, what a move leads to, and the error of that."""
    stepper = induction.stepper(left)
    now, error = stepper.between(induction.values(left))
    ahead, _ = stepper.ahead(induction.values(max(left - 1, 0)))
    return ExtendedValues.of(now), ExtendedValues.of(ahead), error
