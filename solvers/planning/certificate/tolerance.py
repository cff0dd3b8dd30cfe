"""What error is allowed: at each state, a share of the absolute rewards to expect from there."""

from dataclasses import replace

import numpy as np

from solvers.numerics.linear import FEW_MOVES
from solvers.numerics.vectors import TINY, Margin, Numbers, largest
from solvers.planning.process import Process
from solvers.planning.process.evaluation import evaluate, system_of
from solvers.support.numbers import Floats, Ints

NEGLIGIBLE = 1e-12
"""A value below this share of the least reward need not have its own digits right."""
CANCELLED = 1e-3
"""Where all the values cancel, they are held to this share of the rewards instead."""
STEPS_AHEAD = 8
"""How far to look for the rewards that cancel in a value near zero."""


def allowance(process: Process, values: Numbers, tolerance: float) -> float:
    """Return the most that `tolerance` allows of the largest error."""
    if process.exact:
        return 0
    rewards = max(process.reward_error / process.precision, process.least_reward)
    return tolerance * max(largest(values), CANCELLED * rewards)


def negligible_value(process: Process) -> float:
    """Return the size below which a value is held to an absolute error."""
    return max(NEGLIGIBLE * process.least_reward, TINY)


def excess(
    process: Process, values: Floats, policy: Ints, errors: Margin, tolerance: float
) -> float:
    """Return the greatest ratio of a state's error to what is allowed there."""
    most = errors.most(values)
    if not 0 < most < np.inf:
        return 0 if most == 0 else np.inf
    # The expected total of absolute rewards is at least the value's size, and as a rule no more.
    ratio = _relative_error(process, np.abs(values), errors) / tolerance
    if ratio <= 1:
        return ratio
    totals = _absolute_totals(process, values, policy)
    ratio = _relative_error(process, np.maximum(totals, negligible_value(process)), errors)
    return max(ratio / tolerance, most / (allowance(process, values, tolerance) or TINY))


def _relative_error(process: Process, scale: Floats, errors: Margin) -> float:
    """Return a bound on the errors relative to `scale`, which is overwritten."""
    scale[process.terminal] = np.inf
    return errors.relative + float(np.divide(errors.absolute, scale + TINY, out=scale).max())


def _absolute_totals(process: Process, values: Floats, policy: Ints) -> Floats:
    """Estimate from below the expected total of absolute rewards under `policy`."""
    totals = np.abs(values)
    if not process.has_both_signs:
        return totals
    cancelled = CANCELLED * process.reward_error / process.precision
    absolute = replace(process, reward=np.abs(process.reward) + cancelled * ~process.reward_free)
    if process.outcomes_per_choice <= FEW_MOVES:
        found = evaluate(absolute, policy, totals, CANCELLED * process.least_reward)
        return np.where(np.isfinite(found), np.maximum(totals, found), totals)
    system = system_of(absolute, policy)
    image = np.empty(len(totals))
    for _ in range(STEPS_AHEAD):
        system.multiply(totals, image)
        totals += np.fmax((system.reward - image) / system.diagonal, 0)
    return totals
