"""The first check of a plan: how it fares in worlds that fit the counts."""

import math
from typing import NamedTuple

import numpy as np

from solvers.learning.counting.plan import Plan
from solvers.learning.readings import Readings
from solvers.learning.stopping import TOLERANCE, share
from solvers.support.numbers import Floats, Ints

BIAS = 0.6 * TOLERANCE
SPREAD = TOLERANCE / 3
"""The mean and the standard deviation that are allowed, each if the other is 0, to the error in
the start's value and to the regret."""
MISPLACED_CHANCE = 1e-3
"""Mistakes about usual outcomes may all lean one way, as they never do in a drawn world. So no
world is drawn until the mean chance that is misplaced is below this."""
MOST_DRAWS = 32
FEWEST_DRAWS = 2
DRAWN_TRANSITIONS = 1_000_000
"""The worlds drawn for one plan have about this many in all. Large worlds differ less."""
FIRST_DRAWS = 1 / 5
"""A plan is not failed on less than this share of them, since one odd world could fail it."""


class Doubt(NamedTuple):
    """How a plan fares in worlds drawn from the posterior."""

    excess: float
    """Its mean square error or regret, over what is allowed. The plan passes at 1 or less."""
    rivals: list[Ints]
    """The best policy of each of those worlds."""


def doubt_about(plan: Plan, readings: Readings, random: np.random.Generator) -> Doubt:
    """Draw worlds until the plan has passed or is sure to fail. `readings` are of its values."""
    counts = plan.counts
    scale = max(abs(readings.start_value), counts.largest_reward)
    if plan.posterior is None:
        return Doubt(_excess(np.zeros((1, 2)), readings.start_sampling_error, scale), [])
    unclear = plan.posterior.misplaced_chance() / MISPLACED_CHANCE
    if unclear > 1:
        return Doubt(1 + unclear, [])
    starts = counts.numbers[readings.world.nodes["cell"][readings.starts.nodes]]
    shares = readings.starts.shares
    draws = min(max(DRAWN_TRANSITIONS // len(counts.count), FEWEST_DRAWS), MOST_DRAWS)
    fewest = max(int(FIRST_DRAWS * draws), FEWEST_DRAWS)
    rivals = []
    shortfalls = []
    for drawn in range(1, draws + 1):
        earned, best = plan.draw(random)
        rivals.append(best.pairs)
        with np.errstate(invalid="ignore"):
            error = shares @ (best.values - plan.policy.values)[starts]
            regret = shares @ (best.values - earned.values)[starts]
        shortfalls.append([error, regret])
        excess = _excess(np.array(shortfalls), readings.start_sampling_error, scale)
        # The fewer the draws, the larger an excess may be by chance.
        if drawn >= fewest and excess > math.sqrt(draws / drawn):
            break
    return Doubt(excess, rivals)


def _excess(shortfalls: Floats, sampling_error: float, scale: float) -> float:
    """Return `Doubt.excess`, from a row of the error and the regret for each world."""
    if not np.isfinite(shortfalls).all():
        return math.inf
    variances = np.array([sampling_error**2, 0])
    if len(shortfalls) > 1:
        variances += shortfalls.var(axis=0, ddof=1)
    squares = (shortfalls.mean(axis=0) / BIAS) ** 2 + variances / SPREAD**2
    return share(squares.max(), scale**2)


def knows_its_opening(readings: Readings) -> bool:
    """Return whether the start's value is known, in a world where the agent has had no turn."""
    typical_reward = math.sqrt(readings.run["opening_squares"] / readings.run["episodes"])
    return readings.start_sampling_error <= SPREAD * typical_reward
