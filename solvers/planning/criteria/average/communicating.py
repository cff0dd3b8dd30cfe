"""The best gain within each end component, where it is the same from every state."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.planning.criteria.average.bounds import Accuracy, RelativeValues, backup, certify
from solvers.planning.criteria.average.components import Clock, Components, without_end
from solvers.planning.criteria.average.policy_iteration import policy_iteration
from solvers.planning.criteria.average.value_iteration import value_iteration
from solvers.planning.process.rewrites import in_floats, shifted
from solvers.planning.process.searches import approach
from solvers.support.jit import is_small
from solvers.support.numbers import Ints

REFINING_ROUNDS = 30
"""Refinement starts from a policy that is nearly the best. If it takes more, it is lost."""


class Guess(NamedTuple):
    """By state: a gain and a relative value to start from."""

    gains: Numbers
    values: Numbers


def best_gains(
    components: Components, accuracy: Accuracy, guess: Guess | None = None
) -> RelativeValues:
    """Return the best gain of each component, to `accuracy` or as near as floats can come."""
    process = components.process
    if not len(components):
        return RelativeValues(
            process.zeros(0), process.zeros(), process.no_policy(), np.zeros(0), ""
        )
    if process.exact:
        return policy_iteration(components, Accuracy(0, 0), _float_policy(components))
    found = None
    if guess is not None:
        found = certify(components, components.greatest(guess.gains), guess.values, "")
        if accuracy.is_met(found):
            return found
    if _suits_value_iteration(components):
        # A guess is trusted to have its greatest values where the most is earned.
        return _sweeps_first(components, accuracy, found, may_restart=guess is None)
    return _by_policies(components, accuracy, found)


def _sweeps_first(
    components: Components, accuracy: Accuracy, start: RelativeValues | None, may_restart: bool
) -> RelativeValues:
    """Sweep, and go on with only the components that are left, so that a slow one delays none."""
    found = value_iteration(components, accuracy, start, may_restart)
    is_left = ~(found.error <= accuracy.allowed(found.gain))  # An overflow is left too.
    if not is_left.any():
        return found
    if not components.are_few(is_left):
        return _by_policies(components, accuracy, found)

    left, states = components.only(is_left)
    start = certify(left, found.gain[is_left], found.values[states], found.method)
    rest = _sweeps_first(left, accuracy, start, may_restart)
    found.gain[is_left] = rest.gain
    found.error[is_left] = rest.error
    found.values[states] = rest.values
    found.policy[states] = rest.policy
    return found._replace(method=rest.method)


def _by_policies(
    components: Components, accuracy: Accuracy, found: RelativeValues | None
) -> RelativeValues:
    """Run policy iteration, from the policy `found` if that is any good."""
    if found is not None and found.is_near:
        found = policy_iteration(components, accuracy, found.policy, found.gain)
    else:
        found = policy_iteration(components, accuracy, _towards_best_rewards(components))
    return found if accuracy.is_met(found) else _refine(components, accuracy, found)


def _suits_value_iteration(components: Components) -> bool:
    """Return whether sweeps may beat policy iteration, whose solves are cheap if small or sure."""
    process = components.process
    return not (process.deterministic or is_small(len(process.graph.neighbours)))


def _refine(components: Components, accuracy: Accuracy, found: RelativeValues) -> RelativeValues:
    """Solve again for what the relative values lack, since rounding is in proportion to them.

    Subtracting them as a potential changes no gain. Each new reward has its own rounding error, so
    the rewards rounded up bound the best gain, and those rounded down bound the policy's.
    """
    if not np.isfinite(found.values).all():
        return found
    shaped, errors = shifted(components.process, found.values)
    residual = replace(components, process=without_end(shaped))
    above = residual.with_rewards(shaped.reward + errors)
    upper = policy_iteration(above, accuracy, found.policy, found.gain, REFINING_ROUNDS)

    below = residual.with_rewards(shaped.reward - errors)
    lower = policy_iteration(below, accuracy, upper.policy, upper.gain, REFINING_ROUNDS)

    highest = upper.gain + upper.error
    lowest = lower.gain - lower.error
    error = (highest - lowest) / 2
    is_better = error < found.error
    is_corrected = components.by_state(is_better)
    return found._replace(
        gain=np.where(is_better, lowest + error, found.gain),
        values=np.where(is_corrected, found.values + lower.values, found.values),
        policy=np.where(is_corrected, lower.policy, found.policy),
        error=np.where(is_better, error, found.error),
    )


def _towards_best_rewards(components: Components) -> Ints:
    """Return the policy that heads for the greatest reward of each component."""
    process = components.process
    rewards, policy = backup(components, process.zeros())
    is_best = np.asarray(rewards == components.by_state(components.greatest(rewards)))
    approach(process, process.pairs(), is_best, policy)
    return policy


def _float_policy(components: Components) -> Ints:
    """Return a policy for exact work to start from, which floats find far more cheaply."""
    process = components.process
    if process.most_choices > 1:
        with suppress(OverflowError), np.errstate(all="ignore"):
            clock = Clock(components.clock.duration.astype(float), components.clock.moves_per_step)
            rounded = Components(in_floats(process), components.label, clock)
            return policy_iteration(rounded, Accuracy(0, 0), _towards_best_rewards(rounded)).policy
    return _towards_best_rewards(components)
