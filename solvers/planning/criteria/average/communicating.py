"""The best gain within each end component, where it is the same from every state.

The proof of an answer does not depend on how it was found. If h + gain · duration is within ε of
max(r + P h) in every state, then the best gain, and that of the greedy policy, are within ε a move
of `gain` (Odoni, 1969).
"""

from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.planning.criteria.average.components import (
    Clock,
    Components,
    RelativeValues,
    expectations,
    without_end,
)
from solvers.planning.criteria.average.renewal import evaluate_unichain
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import bellman_residual, best_of, write_action_values
from solvers.planning.process.rewrites import in_floats, pair_table, shifted
from solvers.planning.process.searches import approach
from solvers.support.jit import adaptive, is_small
from solvers.support.numbers import Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import stretches

DAMPING = 0.85
"""The share of a backup that a sweep applies. Below 1, periodic models converge too."""
FEWEST_SWEEPS = 12
"""Value iteration gives way unless it halves its error in this many sweeps, or on a wide graph in
more. It then needs twenty times as many at most, which is about what policy iteration costs."""
SWEEPS_BY_WIDTH = 3
"""The sweeps allowed for each state across the graph, as wide ones are costly to factorise."""
MOST_SWEEPS = 500
"""On wider graphs still, Krylov methods keep the cost of a solve from growing."""
MOST_PASSES = 8
"""The passes that improve a policy between evaluations, which cost about as much as that many."""
SOLVER_NOISE = 1e-12
"""Relative to the values, a gap that the error of a linear solve can explain."""
MOST_NOISY_ROUNDS = 3
"""Policy iteration stops after this many rounds within that noise, where ties can swap for ever."""
MOST_ROUNDS = 1000
"""Policy iteration takes tens of rounds. Floats that need this many are going round in circles."""


class Accuracy(NamedTuple):
    """The error that is enough for a gain: the greater of these two."""

    relative: float
    absolute: float

    def is_met(self, found: RelativeValues) -> bool:
        """Return whether every component is solved this well."""
        allowed = np.maximum(self.relative * np.abs(found.gain.astype(float)), self.absolute)
        return bool((found.error <= allowed).all())


def best_gains(
    components: Components, accuracy: Accuracy, start: RelativeValues | None = None
) -> RelativeValues:
    """Return the best gain of each component, to `accuracy` or as near as floats can come."""
    process = components.process
    if not len(components):
        return RelativeValues(
            process.zeros(0), process.zeros(), process.no_policy(), np.zeros(0), ""
        )
    if process.exact:
        return start or _policy_iteration(components, Accuracy(0, 0), _float_policy(components))
    found = start
    if found is not None and accuracy.is_met(found):
        return found
    if _suits_value_iteration(components):
        found = _value_iteration(components, accuracy, start)
        if accuracy.is_met(found):
            return found
    first_policy = _towards_best_rewards(components) if start is None else start.policy
    found = _policy_iteration(components, accuracy, first_policy)
    return found if accuracy.is_met(found) else _refine(components, accuracy, found)


def _suits_value_iteration(components: Components) -> bool:
    """Return whether sweeps may beat policy iteration, whose solves are cheap if small or sure."""
    process = components.process
    is_cheap = process.deterministic or is_small(len(process.graph.neighbours))
    return not is_cheap and components.clock.moves_per_step == 1


def _value_iteration(
    components: Components, accuracy: Accuracy, start: RelativeValues | None
) -> RelativeValues:
    """Run relative value iteration (Puterman, 8.5.5) until it is accurate or proves slow."""
    values = components.process.zeros() if start is None else start.values.copy()
    earlier_error = np.inf
    last_halved = 0
    for sweep in count():
        report("Sweeping", sweep)
        increase, policy = _backup(components, values)
        highest = components.greatest(increase)
        lowest = components.least(increase)
        gain = (highest + lowest) / 2
        error = (highest - lowest) / 2 + _rounding(components, gain, values)
        found = RelativeValues(gain, values, policy, error, "relative value iteration")
        if accuracy.is_met(found):
            break
        if error.max() < earlier_error / 2:
            earlier_error = error.max()
            last_halved = sweep
        waited = sweep - last_halved
        if waited > FEWEST_SWEEPS and waited > min(SWEEPS_BY_WIDTH * components.width, MOST_SWEEPS):
            break
        increase -= components.by_state(gain)
        values += DAMPING * increase
    return found


def _policy_iteration(
    components: Components, accuracy: Accuracy, policy: Ints, guess: Numbers | None = None
) -> RelativeValues:
    """Run policy iteration for communicating models (Puterman, 9.5.1). `guess` is at the gain."""
    process = components.process
    policy = policy.copy()
    gain = process.zeros(len(components)) if guess is None else guess
    values = process.zeros()
    noisy_rounds = 0
    for rounds in count():
        report("Improving the policy", rounds)
        gain, values = evaluate_unichain(components, policy, gain, values)
        increase, greedy = _backup(components, values)
        error = _error(components, gain, values, increase)
        found = RelativeValues(gain, values, greedy, error, "policy iteration")
        if not process.exact:
            noisy_rounds += not error.max() > SOLVER_NOISE * largest(values)
            if accuracy.is_met(found) or noisy_rounds > MOST_NOISY_ROUNDS or rounds > MOST_ROUNDS:
                break
        if not _improve(components, gain, values.copy(), policy):
            break
    return found


def _refine(components: Components, accuracy: Accuracy, found: RelativeValues) -> RelativeValues:
    """Solve again for what the relative values lack, since rounding is in proportion to them.

    Subtracting them as a potential changes no gain. Each new reward has its own rounding error, so
    the rewards rounded up bound the best gain, and those rounded down bound the policy's.
    """
    if not np.isfinite(found.values).all():
        return found
    shaped, rounding = shifted(components.process, found.values)
    residual = replace(components, process=without_end(shaped))
    above = residual.with_rewards(shaped.reward + rounding)
    upper = _policy_iteration(above, accuracy, found.policy, found.gain)

    below = residual.with_rewards(shaped.reward - rounding)
    policy = upper.policy.copy()
    gain, values = evaluate_unichain(below, policy, upper.gain, upper.values)
    rows = pair_table(below.process, below.process.pairs(policy))
    increase = below.process.zeros()
    increase[rows.owner] = rows.reward + expectations(rows, values) - values[rows.owner]

    highest = upper.gain + upper.error
    lowest = gain - _error(below, gain, values, increase)
    corrected = found.values + (upper.values + values) / 2
    error = (highest - lowest) / 2
    return RelativeValues(lowest + error, corrected, policy, error, found.method)


def _backup(components: Components, values: Numbers) -> tuple[Numbers, Ints]:
    """Return how much a Bellman backup adds to each value, and the greedy policy."""
    process = components.process
    increase = process.zeros()
    policy = process.no_policy()
    bellman_residual(process, values, best=increase, policy=policy)
    increase -= values
    return increase, policy


def _error(components: Components, gain: Numbers, values: Numbers, increase: Numbers) -> Floats:
    """Return how far `gain` can be from the truth, given what a backup adds to `values`."""
    residual = components.greatest(np.abs(increase - components.charge(gain))).astype(float)
    error = (residual + _rounding(components, gain, values)) * components.clock.moves_per_step
    return np.where(np.isnan(error), np.inf, error)


def _rounding(components: Components, gain: Numbers, values: Numbers) -> Any:
    """Return how far rounding can move a nearly best backup, whose reward is within `scale`."""
    process = components.process
    if process.exact:
        return 0
    scale = np.abs(gain) + 2 * components.greatest(np.abs(values))
    return 2 * process.precision * scale + process.reward_error


def _towards_best_rewards(components: Components) -> Ints:
    """Return the policy that heads for the greatest reward of each component."""
    process = components.process
    rewards, policy = _backup(components, process.zeros())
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
            return _policy_iteration(rounded, Accuracy(0, 0), _towards_best_rewards(rounded)).policy
    return _towards_best_rewards(components)


def _improve(components: Components, gain: Numbers, values: Numbers, policy: Ints) -> bool:
    """Switch to better choices, and return whether there were any. This overwrites `values`.

    Each improvement is written to the values at once. A pass from the lowest value up then turns
    a whole path round, and a pass back down carries what was gained to the states that lead there.
    """
    process = components.process
    margin = process.zeros()
    if not process.exact:
        margin = components.by_state(_rounding(components, gain, values))
    fixed = process.graph, process.terms, process.scratch(), components.charge(gain), margin
    ascending = np.argsort(values, kind="stable")
    orders = ascending, ascending[::-1].copy()
    for passes in range(MOST_PASSES):
        order = orders[passes % 2]
        blocks = (order[low:high] for low, high in stretches(len(order)))
        if not sum(_improve_in_order(*fixed, block, values, policy) for block in blocks):
            return passes > 0
    return True


@adaptive
def _improve_in_order(
    graph: Transitions,
    terms: Coefficients,
    worth: Numbers,
    charge: Numbers,
    margin: Numbers,
    order: Ints,
    values: Numbers,
    policy: Ints,
) -> int:
    """Back up each of `order` in place, switching on a gain above `margin`. Count the switches."""
    switches = 0
    for state in order:
        if policy[state] < 0:
            continue
        best = best_of(worth, write_action_values(graph, terms, worth, values, state), 1)
        if worth[best] - worth[policy[state]] > margin[state]:
            policy[state] = best
            switches += 1
        values[state] = max(values[state], worth[policy[state]] - charge[state])
    return switches
