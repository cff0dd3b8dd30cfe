"""The best gain from each state: that of the end components which it is best to settle in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.criteria.average.bounds import Accuracy, RelativeValues
from solvers.planning.criteria.average.communicating import Guess, best_gains
from solvers.planning.criteria.average.components import (
    Clock,
    Components,
    among_all_choices,
)
from solvers.planning.criteria.total import optimise
from solvers.planning.process import Process
from solvers.planning.process.rewrites import from_pair_table, pair_table, with_exits
from solvers.planning.process.searches import approach, end_components
from solvers.planning.settings import NotCertified, Settings
from solvers.support.numbers import Flags, Ints

ZERO_GAIN_ERROR = 1e-13
"""Relative to the smallest reward, an error that is enough even for a gain of zero."""


@dataclass(frozen=True)
class Settlement:
    """The best way to choose among components, for what each is worth."""

    values: Numbers
    settles: Flags
    """By component: whether the policy stays in it."""
    error: float
    """How far the values can be from the truth, and from what the policy earns."""
    find_policy: Callable[[], Ints]
    """This takes a search of the graph, which a caller who wants only the values is spared."""

    @cached_property
    def policy(self) -> Ints:
        return self.find_policy()


class Gains(NamedTuple):
    """The best gain of each state, a policy that earns it, and how they were found."""

    settlement: Settlement
    error: float
    components: Components
    inside: Flags
    """By pair: whether it stays in its component."""
    within: RelativeValues

    @property
    def values(self) -> Numbers:
        return self.settlement.values

    @property
    def policy(self) -> Ints:
        return self.settlement.policy


def optimal_gains(
    process: Process, clock: Clock, settings: Settings, guess: Guess | None = None
) -> Gains:
    """Return the best gains to within the tolerance, or raise `NotCertified`."""
    label, inside = end_components(process, process.pairs())
    components = Components.of(process, label, inside, clock)
    tolerance = settings.tolerance / 2  # Half for each of the two parts.
    least_reward = 0 if process.exact else process.least_reward
    accuracy = Accuracy(tolerance, min(ZERO_GAIN_ERROR, tolerance) * least_reward)
    within = best_gains(components, accuracy, guess)
    if not process.exact:
        within = _checked(within, Accuracy(tolerance, tolerance * least_reward))

    staying = among_all_choices(process, inside, within.policy)
    endings = np.append(within.gain, process.zeros(int(process.terminal.any())))
    if (endings == endings[0]).all():
        settlement = _settle_anywhere(process, components, staying, endings[0])
    else:
        settlement = settle(
            process,
            components,
            inside,
            leaving=~inside,
            rewards=process.zeros(int((~inside).sum())),
            worth=within.gain,
            staying=staying,
            settings=Settings(tolerance, settings.label),
        )
    error = _error_of_staying(components, within, settlement) + settlement.error
    return Gains(settlement, error, components, inside, within)


def settle(
    process: Process,
    components: Components,
    inside: Flags,
    *,
    leaving: Flags,
    rewards: Numbers,
    worth: Numbers,
    staying: Ints,
    settings: Settings,
) -> Settlement:
    """Maximise the `rewards` of the `leaving` pairs, plus the `worth` of the component settled in.

    Moves `inside` a component are free, so it acts as one state, with all of its exits and one
    more choice: to stop, and follow the policy `staying` from then on. That is a problem of total
    reward.
    """
    states = np.arange(len(process))
    heads = components.least(states)  # Each stands for its whole component.
    node = np.where(components.label < 0, states, np.append(heads, 0)[components.label])
    rows = pair_table(process, leaving)
    merged = rows._replace(
        owner=node[rows.owner],
        target=node[rows.target],
        reward=rewards,
        reward_free=np.asarray(rewards == 0),
    )
    merged = with_exits(process, merged, heads, worth)
    quotient = from_pair_table(replace(process, reward_error=0), merged)
    optimum = optimise(quotient, settings)
    if optimum.infinite.any():  # Only rounding can have made a cycle pay.
        raise NotCertified(1)

    # The quotient's pairs are the rows in order of owner, and the stops are the last rows.
    chosen_pairs = np.flatnonzero(quotient.pairs(optimum.policy))
    chosen_rows = np.argsort(merged.owner, kind="stable")[chosen_pairs]
    exits = chosen_rows[chosen_rows < len(rows.owner)]
    settles = np.zeros(len(components), bool)
    settles[chosen_rows[chosen_rows >= len(rows.owner)] - len(rows.owner)] = True

    policy = staying.copy()
    leavers = rows.owner[exits]
    policy[leavers] = np.flatnonzero(leaving)[exits] - process.graph.first_pair[leavers]
    is_leaver = np.zeros(len(process), bool)
    is_leaver[leavers] = True
    find_policy = partial(_heading_for, process, inside, is_leaver, policy)
    return Settlement(optimum.values[node], settles, max(optimum.error, optimum.loss), find_policy)


def _error_of_staying(
    components: Components, within: RelativeValues, settlement: Settlement
) -> float:
    """Return the greatest error of a component's gain, less what it surely loses to leaving."""
    forgone = (components.greatest(settlement.values) - within.gain).astype(float)
    surely_forgone = np.maximum(forgone - settlement.error, 0) * ~settlement.settles
    return float((within.error - surely_forgone).max(initial=0))


def _settle_anywhere(
    process: Process, components: Components, staying: Ints, gain: object
) -> Settlement:
    """Return the settlement where every ending has the same gain, and any way there will do."""
    is_ending = process.terminal | (components.label >= 0)
    find_policy = partial(_heading_for, process, process.pairs(), is_ending, staying)
    return Settlement(process.zeros() + gain, np.ones(len(components), bool), 0.0, find_policy)


def _heading_for(process: Process, allowed: Flags, goals: Flags, policy: Ints) -> Ints:
    """Return `policy`, changed so that the states which can reach `goals` do."""
    policy = policy.copy()
    if goals.any() and not goals.all():
        approach(process, allowed, goals, policy)
    return policy


def _checked(found: RelativeValues, accuracy: Accuracy) -> RelativeValues:
    """Raise unless `accuracy` is met. Show a gain that cannot be told from 0 as 0."""
    if not accuracy.is_met(found):
        scale = np.maximum(np.abs(found.gain), accuracy.absolute / accuracy.relative)
        raise NotCertified(float(np.nan_to_num(found.error / scale, nan=1).max()))
    noise = np.where(np.abs(found.gain) <= found.error, found.gain, 0)
    return found._replace(gain=found.gain - noise, error=found.error + np.abs(noise))
