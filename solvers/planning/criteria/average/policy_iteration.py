"""Policy iteration for communicating models (Puterman, 9.5.1), in floats or in fractions."""

from itertools import count

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.planning.criteria.average.bounds import Accuracy, RelativeValues, certify, rounding
from solvers.planning.criteria.average.components import Components
from solvers.planning.criteria.average.renewal import evaluate_unichain
from solvers.planning.process import Coefficients, Transitions
from solvers.planning.process.backups import best_of, write_action_values
from solvers.support.jit import adaptive
from solvers.support.numbers import Ints
from solvers.support.progress import report
from solvers.support.threads import stretches

MOST_PASSES = 4
"""The passes that improve a policy between evaluations, which cost about as much as that many."""
SOLVER_NOISE = 1e-12
"""Relative to the values, a gap that the error of a linear solve can explain."""
MOST_NOISY_ROUNDS = 3
"""Policy iteration stops after this many rounds within that noise, where ties can swap for ever."""
MOST_ROUNDS = 1000
"""Policy iteration takes tens of rounds. Floats that need this many are going round in circles."""


def policy_iteration(
    components: Components,
    accuracy: Accuracy,
    policy: Ints,
    guess: Numbers | None = None,
    most_rounds: int = MOST_ROUNDS,
) -> RelativeValues:
    """Improve `policy` until `accuracy` is met or nothing is better. `guess` is of the gain."""
    process = components.process
    policy = policy.copy()
    gain = process.zeros(len(components)) if guess is None else guess
    values = process.zeros()
    noisy_rounds = 0
    seen = set()
    for rounds in count():
        report("Improving the policy", rounds)
        gain, values = evaluate_unichain(components, policy, gain, values)
        found = certify(components, gain, values, "policy iteration")
        if not process.exact:
            noisy_rounds += not found.error.max() > SOLVER_NOISE * largest(values)
            if accuracy.is_met(found) or noisy_rounds > MOST_NOISY_ROUNDS or rounds > most_rounds:
                break
            key = hash(policy.tobytes())
            if key in seen:  # Only rounding can lead back to a policy.
                break
            seen.add(key)
        if not _improve(components, gain, values.copy(), policy):
            break
    return found


def _improve(components: Components, gain: Numbers, values: Numbers, policy: Ints) -> bool:
    """Switch to better choices, and return whether there were any. This overwrites `values`.

    Each improvement is written to the values at once. A pass from the lowest value up then turns
    a whole path round, and a pass back down carries what was gained to the states that lead there.
    """
    process = components.process
    margin = process.zeros()
    if not process.exact:
        margin = components.by_state(rounding(components, gain, values))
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
