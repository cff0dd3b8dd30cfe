"""The textbook's iterations, round by round, on the model as it was given.

The planners reorder and collapse a model before they iterate, so their own rounds would mean
little to a reader. A trace is therefore run beside them, and ends on their certified answer.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from math import inf
from typing import Any

import numpy as np

from solvers.mdp.model import AGENT, Model
from solvers.mdp.policy import Policy, follow, from_picks, likeliest_picks
from solvers.mdp.states import Classes
from solvers.numerics.vectors import Numbers, largest
from solvers.planning.criteria.horizon import Stepper
from solvers.planning.solution import ExtendedValues, Solution
from solvers.planning.stopping import Settings
from solvers.planning.turns import plan
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Ints, Number, fraction

MOST_ROUNDS = 1000
MOST_VALUES = 50_000_000


@dataclass(frozen=True, repr=False)
class Shares(Sequence[dict[Hashable, Any]]):
    """A policy as {action: probability} for each state's number, empty where it does not choose."""

    model: Model
    mixtures: Policy
    exact: bool

    def __len__(self) -> int:
        return len(self.model) - self.model.hidden

    def __getitem__(self, index: Any) -> Any:
        policy = self.mixtures
        if self.model.turn[index := range(len(self))[index]] != AGENT:
            return {}
        weights = policy.given if self.exact and policy.given else policy.weight
        entries = range(*policy.first[policy.mixture[index] :][:2])
        kind = fraction if self.exact else float
        return {self.model.action(policy.choice[each]): kind(weights[each]) for each in entries}


@dataclass(frozen=True)
class Round:
    """The values and the policy after one round, both in the graph's node order."""

    values: Numbers
    policy: Shares

    def value(self, state: Any) -> Any:
        """Return the value of `state` in this round."""
        return self.values.item(self.policy.model.states.index(state))

    def actions(self, state: Any) -> dict[Hashable, Any]:
        """Return the probability of each action that this round's policy takes in `state`."""
        states = self.policy.model.states
        shares: dict[Hashable, Any] = self.policy[states.index(state)]
        if isinstance(states, Classes):
            return {states.own_actions(state)[action]: share for action, share in shares.items()}
        return shares


def rounds_to(
    answer: Solution, first: Policy, sweeps: float, settings: Settings, improving: bool
) -> list[Round]:
    """Return the rounds from the policy `first` to `answer`, with so many sweeps in each."""
    model, exact = answer.model, answer.values.dtype == object
    epsilon = answer.epsilon if improving else None
    rounds: list[Round] = []
    most = min(MOST_ROUNDS, MOST_VALUES // len(model))

    def ending(found: Solution) -> Round:
        policy = from_picks(model, found.picks(), answer.epsilon) if improving else first
        return Round(found.values, Shares(model, policy, exact))

    if answer.horizon is not None:
        lefts = [*range(1, min(answer.horizon, most)), answer.horizon]
        return [ending(answer.at(left)) for left in lefts if left]
    target = answer.values.astype(float)
    finite = np.isfinite(target)
    near = settings.tolerance * largest(target[finite]) + answer.error_bound
    for found, policy in islice(_rounds(model, first, sweeps, settings, exact, epsilon), most):
        rounds.append(Round(found.values, Shares(model, policy, exact)))
        if sweeps < inf and (abs(found.values.astype(float) - target)[finite] <= near).all():
            break
    last = ending(answer)
    if rounds and np.allclose(rounds[-1].values.astype(float), target, rtol=0, atol=near):
        picks = [likeliest_picks(model, each.policy.mixtures) for each in (rounds[-1], last)]
        if np.array_equal(picks[0], picks[1]):
            rounds.pop()
    return [*rounds, last]


def _rounds(
    model: Model,
    policy: Policy,
    sweeps: float,
    settings: Settings,
    exact: bool,
    soft: Number | None,
) -> Iterator[tuple[Solution, Policy]]:
    """Alternate evaluation and ε-greedy improvement; with no `soft`, only evaluate."""
    settings = settings._replace(policy=None, sweeps=None)
    if sweeps < inf:
        stepper = Stepper(follow(model, policy), exact, settings)
        values = stepper.process.zeros()
        for rounds in count():
            yield (found := _seen(model, stepper, values)), policy
            # Value iteration is greedy from the first; the others evaluate the policy given.
            if soft is not None and (rounds or sweeps == 1):
                policy = from_picks(model, found.picks(), soft)
                stepper = Stepper(follow(model, policy), exact, settings)
            for _ in range(int(sweeps)):
                values = stepper.step(values)[0]
    while True:
        try:
            found = plan(model, follow(model, policy), settings, exact)
        except (InputError, LimitError):  # A policy with no known total does not stop the planner.
            return
        yield found, policy
        if (better := _improved(found, likeliest_picks(model, policy))) is None:
            return
        policy = from_picks(model, better, soft or 0)


def _seen(model: Model, stepper: Stepper, values: Numbers) -> Solution:
    infinite = np.zeros(len(model), np.int8)
    now, ahead = (
        ExtendedValues(each(values)[0], infinite) for each in (stepper.between, stepper.ahead)
    )
    return Solution(model, "sweeps", inf, now, ahead, 0)


def _improved(found: Solution, picks: Ints) -> Ints | None:
    """Return `picks` switched only where that strictly gains, or None if it does so nowhere."""
    switch = (found.model.turn == AGENT) & ~found.among_best(picks)
    return np.where(switch, found.picks(), picks) if switch.any() else None
