"""The textbook's iterations, on the model as it was given (Sutton and Barto, chapter 4).

Each yields its rounds, and stops when it has converged or would take too long.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import TypeAlias

import numpy as np

from solvers.mdp.induced import follow
from solvers.mdp.mixtures import Policy, deterministic_policy, likeliest_choices
from solvers.mdp.model import AGENT, Model
from solvers.numerics.vectors import Margin, Numbers, largest
from solvers.planning.certificate.tolerance import negligible_value
from solvers.planning.criteria.stepper import StepBackup
from solvers.planning.process import Process
from solvers.planning.settings import Settings
from solvers.planning.solution import ExtendedValues, Solution
from solvers.planning.tracing import Round
from solvers.planning.turns import plan
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Ints, Number
from solvers.support.progress import report

MOST_SWEEPS = 10_000
"""Enough for six digits at a discount of 0.998."""
MOST_EXACT_SWEEPS = 300
"""Fractions grow longer with each."""
SWEEPING_WORK = 5e9
EXACT_SWEEPING_WORK = 2e5
IMPROVING_WORK = 2e7
"""How many edges the rounds may pass over in all: some seconds' worth."""
MOST_IMPROVEMENTS = 1000
LEAST_ROUNDS = 50
"""However large the model."""
RATE_WINDOW = 20
"""The rate of convergence is taken over this many rounds, which evens out a short period."""
SHARE_OF_TOLERANCE = 1 / 8
"""The error is only estimated while iterating, so it is held to this share."""
EVALUATION_TOLERANCE = 1e-9
"""A policy's values must be much more accurate than the gains that they are to show."""

Rounds: TypeAlias = Generator[Round, None, bool]
"""Its result says whether the iteration converged."""


def value_iteration(
    model: Model,
    played: Model,
    settings: Settings,
    exact: bool,
    policy: Policy | None,
    epsilon: Number,
) -> Rounds:
    """Back up all the states at once, from zero (4.4).

    If `played` is `model` following a `policy`, this is iterative policy evaluation (4.1).
    """
    stepper = StepBackup(played, exact, settings)
    progress = _Progress(stepper.process, settings.tolerance)
    values = stepper.process.zeros()
    for number in count():
        report("Sweeping", number)
        yield Round(number, _view(model, stepper, values), policy, epsilon)
        if progress.has_converged(values) or progress.is_too_slow():
            break
        values, change, _ = stepper.step(values)
        if not change:
            return True
        progress.record(float(change))
    return progress.has_converged(values)


def policy_iteration(
    model: Model, policy: Policy, settings: Settings, exact: bool, epsilon: Number
) -> Rounds:
    """Evaluate the policy and make it greedy, until it is stable (4.3)."""
    most = min(MOST_IMPROVEMENTS, max(LEAST_ROUNDS, int(IMPROVING_WORK / len(model.neighbours))))
    for number in range(most):
        report("Improving the policy", number)
        try:
            found = _evaluation(model, policy, settings, exact)
        except (InputError, LimitError):  # Its total is undefined, or beyond floats.
            return False
        yield Round(number, found, policy)
        current = likeliest_choices(model, policy)
        better = _improved(found, current)
        greedy = deterministic_policy(model, better, epsilon)
        # Only the first policy can be a mixture other than the greedy one.
        if np.array_equal(better, current) and (number > 0 or _are_equal(policy, greedy)):
            return True
        policy = greedy
        settings = settings._replace(start=None if exact else found.values_in_play())
    return False


def truncated_policy_iteration(
    model: Model, policy: Policy, sweeps: int, settings: Settings, exact: bool, epsilon: Number
) -> Rounds:
    """Do as `policy_iteration`, but cut each evaluation to so many `sweeps` (4.6)."""
    stepper = StepBackup(follow(model, policy), exact, settings)
    progress = _Progress(stepper.process, settings.tolerance, sweeps)
    values = stepper.process.zeros()
    yield Round(0, _view(model, stepper, values), policy)
    for number in count(1):
        report("Improving the policy", number)
        before = values
        for _ in range(sweeps):
            values = stepper.step(values).values
        progress.record(largest((values - before)[model.turn == AGENT]))
        view = _view(model, stepper, values)
        yield Round(number, view, policy)
        current = likeliest_choices(model, policy)
        better = _improved(view, current)
        if number == 1 or not np.array_equal(better, current):
            policy = deterministic_policy(model, better, epsilon)
            stepper = StepBackup(follow(model, policy), exact, settings)
        elif progress.has_converged(values):
            return True
        if progress.is_too_slow():
            break
    return False


def _evaluation(model: Model, policy: Policy, settings: Settings, exact: bool) -> Solution:
    """Return the values of `policy`, to more digits than were asked for if floats allow."""
    played = follow(model, policy)
    finer = min(settings.tolerance, EVALUATION_TOLERANCE)
    try:
        return plan(model, played, settings._replace(tolerance=finer), exact)
    except LimitError:
        if exact:
            raise
    return plan(model, played, settings, exact)


def _improved(found: Solution, choices: Ints) -> Ints:
    """Return the first best choice of each state of the agent, unless its own is as good."""
    first, is_best = found.first_best_choices(choices)
    return np.where(is_best | (found.model.turn != AGENT), choices, first)


def _are_equal(one: Policy, other: Policy) -> bool:
    """Return whether two policies with the same likeliest choices are as sure of them."""

    def greatest_weights(policy: Policy) -> Numbers:
        padded = np.append(policy.weight, 0)
        greatest = np.maximum.reduceat(padded, policy.first[:-1]) * (np.diff(policy.first) > 0)
        return np.asarray(greatest[policy.mixture])

    return bool(np.array_equal(greatest_weights(one), greatest_weights(other)))


def _view(model: Model, stepper: StepBackup, values: Numbers) -> Solution:
    """Return `values`, with no claim about their error, as a solution to look ahead from."""
    now = ahead = ExtendedValues.of(stepper.between(values)[0])
    if stepper.has_turns:
        ahead = ExtendedValues.of(stepper.ahead(values)[0])
    return Solution(model, "sweeps", inf, now, ahead, Margin())


@dataclass
class _Progress:
    """Judges from the largest change in each round whether to go on."""

    process: Process
    tolerance: float
    sweeps_in_round: int = 1
    changes: list[float] = field(default_factory=list)
    greatest: float = 0

    def record(self, change: float) -> None:
        self.changes.append(change)
        self.greatest = max(self.greatest, change)

    def has_converged(self, values: Numbers) -> bool:
        """Return whether the changes still to come, at the present rate, are within tolerance."""
        if not self.changes:
            return False
        if self.changes[-1] == 0:
            return True
        rate = self._rate()
        remaining = self.changes[-1] / (1 - rate) if rate < 1 else inf
        allowed = SHARE_OF_TOLERANCE * self.tolerance
        # No value has moved further than all the changes together, and that is quicker to find.
        if remaining > allowed * len(self.changes) * self.greatest:
            return False
        return remaining <= allowed * self._least_scale(values)

    def is_too_slow(self) -> bool:
        """Return whether the rounds allowed are used up, or would be at the present rate."""
        left = self._most_sweeps() / self.sweeps_in_round - len(self.changes)
        if left <= 0:
            return True
        # News can take a round for each state to get about, and until then the rate means little.
        if len(self.changes) < len(self.process) + LEAST_ROUNDS:
            return False
        last_change: float = self.changes[-1] * min(self._rate(), 1) ** left
        return last_change > self.tolerance * self.greatest

    def _most_sweeps(self) -> float:
        edges = max(len(self.process.graph.neighbours), 1)
        if self.process.exact:
            return min(MOST_EXACT_SWEEPS, max(LEAST_ROUNDS, EXACT_SWEEPING_WORK / edges))
        return min(MOST_SWEEPS, max(LEAST_ROUNDS, SWEEPING_WORK / edges))

    def _rate(self) -> float:
        """Return by what factor a round has lately cut the change."""
        window = min(RATE_WINDOW, len(self.changes) // 2)
        if not window or not self.changes[-1 - window]:
            return 1
        return float((self.changes[-1] / self.changes[-1 - window]) ** (1 / window))

    def _least_scale(self, values: Numbers) -> float:
        """Return the least size of a value that is not negligible."""
        sizes = np.abs(values.astype(float, copy=False))
        return float(sizes.min(where=sizes > negligible_value(self.process), initial=sizes.max()))
