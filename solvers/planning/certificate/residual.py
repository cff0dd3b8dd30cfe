"""Bounds in closed form: the residual, times the steps that the rewards or the discount allow.

Each also bounds the loss of the greedy policy. `TIES` times as much bounds the loss of any policy
whose choices are within twice the residual of the best.
"""

from collections.abc import Iterator
from math import log

import numpy as np

from solvers.numerics.vectors import TINY, Margin, largest
from solvers.planning.certificate.tolerance import negligible_value
from solvers.planning.methods.shape import Shape
from solvers.planning.process.backups import Residual
from solvers.support.numbers import Floats

TIES = 3
ROOM = 1.05
"""Left for the rounding of the backup, between a method's goal and the tolerance."""
SAFETY = 1 + 1e-9
"""Covers the rounding of the bound itself."""
ALIKE = 10
"""Rewards within this factor of each other nearly count the steps."""
VALUE_RANGE = 2
"""A first guess at the ratio of the largest value to the least, where rewards are everywhere."""
HORIZONS = 50
"""A first guess at how many times 1 / (1 − discount) it takes for a prize to become negligible."""
UNKNOWN_STEPS = 1e4
"""A first guess at the length of an episode, where nothing bounds it."""
CLEAR_OF_ROUNDING = 1000
"""A toll or a bonus of this many roundings still shows in a linear solve."""
MOST_GROWTH = 0.1
"""Compounded over all the steps that matter, a relative residual may add up to this."""
SAMPLE = 1000
"""Enough rewards to know their usual size."""


def first_goal(shape: Shape, tolerance: float) -> Margin:
    """Return a residual that is likely to be small enough for `tolerance`."""
    process = shape.process
    share = tolerance / (ROOM * TIES if process.most_choices > 1 else ROOM)
    floor = negligible_value(process)
    step = max(shape.payoffs.cost, process.reward.min())
    usual = float(np.median(np.abs(process.reward[:: 1 + len(process.reward) // SAMPLE])))
    if ALIKE * step > usual > 0:
        ceiling = shape.payoffs.ceiling if shape.payoffs.cost > 0 else 0
        return Margin(process.precision, share * step / (1 + ceiling / step))
    if not process.stop_probability:
        relative = max(tolerance / UNKNOWN_STEPS, CLEAR_OF_ROUNDING * process.precision)
    elif usual and shape.prizes is None:
        relative = share * process.stop_probability / VALUE_RANGE
        floor = usual
    else:
        relative = share * process.stop_probability / HORIZONS
        floor /= TIES
    relative = max(relative, process.precision)
    return Margin(relative, max(relative * floor, TINY))


def error_bounds(
    shape: Shape, values: Floats, residual: Residual, goal: Margin
) -> Iterator[tuple[Margin, Margin]]:
    """Yield the bounds that apply to `values`, each with the residual that it rests on.

    The `residual` must have been measured against `goal`.
    """
    process = shape.process
    most = (residual.largest + process.rounding_error(values)) * SAFETY

    # If each step costs, the steps left are at most (ceiling − value) / cost; if each pays, alike.
    cost = shape.payoffs.cost
    if cost > 2 * TIES * most:
        share = most / (cost - TIES * most)
        yield Margin(share, share * max(shape.payoffs.ceiling, values.max())), Margin(0, most)
    elif (gain := process.reward.min()) > 2 * TIES * most:
        share = most / (gain - TIES * most)
        yield Margin(share, share * -min(values.min(), 0)), Margin(0, most)
    if process.stop_probability:
        yield Margin(0, most / process.stop_probability), Margin(0, most)
        if process.reward.min() >= 0:
            yield from _bound_for_prizes(shape, values, goal.times(residual.excess * SAFETY))


def _bound_for_prizes(
    shape: Shape, values: Floats, residual: Margin
) -> Iterator[tuple[Margin, Margin]]:
    """Yield a relative bound for a discounted process whose rewards are never negative.

    Let w be the value plus a floor, and let the residual be at most βw. Then no choice raises the
    discounted mean of w by more than a factor 1 + β. After t steps that mean is also at most
    discount^t × the largest w, so only the first log(largest / floor) / (1 − discount) steps count.
    """
    process = shape.process
    share = residual.relative + 2 * process.precision
    least = max((residual.absolute + process.reward_error) / share, -values.min(), TINY)
    # No value is below −least, so value + floor ≥ |value| + least.
    floor = 3 * least
    steps = (1 + log(largest(values) + floor) - log(least)) / process.stop_probability
    if share * steps <= MOST_GROWTH:
        compounding = 1 + 2 * MOST_GROWTH  # More than exp(share × steps).
        error = share * steps * compounding
        yield Margin(error, error * floor), Margin(share, share * least)
