"""Iterative refinement: what is left to earn beyond some values is a process of its own.

All its numbers are small, and so is their rounding. Solving it gives more digits, and a bound
even where episodes are so long that the rounding of the values would add up to too much.
"""

from dataclasses import replace
from math import inf

import numpy as np

from solvers.numerics.vectors import ROUNDING, Margin, largest
from solvers.planning.certificate.residual import SAFETY
from solvers.planning.methods.policy_iteration import optimise_policy
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Process
from solvers.planning.process.backups import UNIT_GOAL, residual_of
from solvers.planning.process.rewrites import shifted
from solvers.support.numbers import Floats, Ints

LAST_PLACE = ROUNDING / 8
"""A correction below this share of the values would not change them."""
MOST_CORRECTIONS = 64
"""Each is at most half the one before, and adding it rounds once."""
GOOD_ENOUGH = 1e-12
"""A bound of this share of the largest value is not worth two more solves to improve."""
BONUS = 4
"""The bonus as a multiple of the residual."""
LEAST_BONUS = 1e-20
"""The same as a share of the largest value, where there is no residual at all."""


def refine(shape: Shape, values: Floats, policy: Ints) -> tuple[Floats, Ints, float]:
    """Return values as exact as floats allow, a policy, and a bound on its loss and their error.

    The `policy` to start from must finish.
    """
    count = len(values)
    rest, reward_errors = shifted(shape.process, values)
    policy = np.append(policy, np.int32(-1))  # Each shift adds a terminal state.
    correction = np.zeros(count)
    before = inf
    for _ in range(MOST_CORRECTIONS):
        step = optimise_policy(rest, policy, rest.zeros())
        size = largest(step)
        if not size < before / 2:
            break
        rest, more_errors = shifted(rest, step)
        policy = np.append(policy, np.int32(-1))
        correction += step[:count]
        reward_errors += more_errors
        if _is_last_correction(size, before, largest(values + correction)):
            break
        before = size
    values = values + correction
    error, policy = _bound(shape, values, rest, reward_errors, policy)
    rounding = ROUNDING * (largest(values) + MOST_CORRECTIONS * largest(correction))
    return values, policy[:count], error + rounding


def _is_last_correction(size: float, before: float, scale: float) -> bool:
    """Return whether the next correction would be lost in rounding values of this `scale`."""
    if not size:
        return True
    shrinkage = size / min(before, scale or size)  # Each pass gains about as many digits.
    return shrinkage * size < LAST_PLACE * scale


def _bound(
    shape: Shape, values: Floats, rest: Process, reward_errors: Floats, policy: Ints
) -> tuple[float, Ints]:
    """Bound the values of `rest`, which is what `values` lack, and of a policy for it."""
    # The truth lies between the processes with each reward's rounding added, and taken away.
    above = replace(rest, reward=rest.reward + reward_errors)
    below = replace(rest, reward=rest.reward - reward_errors)
    residuals = [residual_of(side, rest.zeros(), UNIT_GOAL) for side in (above, below)]
    residual = max(each.largest for each in residuals) * SAFETY + rest.reward_error
    error = residual * _most_steps(shape, values, residual) if residual else 0
    safest = _of_both_sides(rest, *(each.policy for each in residuals))
    if error <= GOOD_ENOUGH * largest(values):
        return error, safest

    bonus = residual_of(rest, rest.zeros(), UNIT_GOAL).largest + rest.reward_error
    bonus = BONUS * bonus + LEAST_BONUS * largest(values)
    replies = policy.copy()
    width = max(_width_with_bonus(above, replies, bonus), _width_with_bonus(below, policy, -bonus))
    if width < error:
        return width, _of_both_sides(rest, replies, policy)
    return error, safest


def _of_both_sides(process: Process, above: Ints, below: Ints) -> Ints:
    """Return the minimiser's choices for the upper bound, and the maximiser's for the lower."""
    return np.where(process.sense[process.graph.rule] < 0, above, below)


def _most_steps(shape: Shape, values: Floats, residual: float) -> float:
    """Bound the expected steps of any policy whose choices are within `residual` of `values`."""
    stop_probability = shape.process.stop_probability
    cost = shape.payoffs.cost
    steps = 1 / stop_probability if stop_probability else inf
    if cost > 2 * residual:
        span = max(shape.payoffs.ceiling, values.max()) - values.min()
        steps = min(steps, span / (cost - residual))
    return float(steps * SAFETY)


def _width_with_bonus(process: Process, policy: Ints, bonus: float) -> float:
    """Return the largest value when each step pays `bonus`, if those values are proved a bound.

    `policy` is left holding the choices that prove it.
    """
    paid = replace(process, reward=process.reward + bonus)
    goal = Margin(process.precision, abs(bonus) / 2)
    bound = optimise_policy(paid, policy, process.zeros(), goal)
    residual = residual_of(paid, bound, goal)
    if not residual.largest + paid.rounding_error(bound) <= abs(bonus):
        return inf
    policy[:] = residual.policy
    return largest(bound)
