"""The second check of a plan: whether it earns its promise in the real world.

Odds that are only somewhat alike can mislead the posterior, so returns alone must prove the value.
"""

import math
from operator import add
from typing import NamedTuple

from solvers.learning.engine.records import Record
from solvers.learning.stopping import TOLERANCE, share

SURPLUS = TOLERANCE / 2
"""How far what a plan earns may be from its promise, or two standard errors if that is more."""
CONFIDENCE = 1.645
"""Standard errors that leave a promise at the edge of the tolerance a chance of 5% to pass."""
LOST_ALLOWED = 0.001
"""The share of episodes in which the plan may run out of advice."""
LEAST_TESTED = 0.03
"""Cut episodes test only a share of the promise. The error is scaled up by no less than this."""


class Stakes(NamedTuple):
    """What a trial is measured against."""

    start_value: float
    largest_reward: float
    has_luck: bool


class TrialTotals(NamedTuple):
    """The totals of some episodes that followed a plan. See `records` for their meanings."""

    tested: int = 0
    surplus: float = 0
    surplus_squares: float = 0
    unfinished: float = 0
    lost: float = 0

    @classmethod
    def of(cls, own: Record) -> "TrialTotals":
        """Return the totals that the learner has kept."""
        return cls(*(own[name] for name in cls._fields))

    def plus(self, other: "TrialTotals") -> "TrialTotals":
        """Return the totals of both."""
        return TrialTotals(*map(add, self, other))

    def refutes(self, stakes: Stakes) -> bool:
        """Return whether the returns are clearly not as promised."""
        gap, noise = self._gap_and_noise(stakes)
        return not gap <= max(SURPLUS, 2 * noise)

    def proves(self, stakes: Stakes) -> bool:
        """Return whether the promise is shown to be within the tolerance."""
        gap, noise = self._gap_and_noise(stakes)
        return gap + CONFIDENCE * noise <= TOLERANCE

    def _gap_and_noise(self, stakes: Stakes) -> tuple[float, float]:
        """Return the size of the mean surplus, and its standard error, relative to the stakes."""
        count = self.tested
        if count == 0 or self.lost > LOST_ALLOWED * count:
            return math.inf, 0
        mean = self.surplus / count
        noise = math.sqrt(max(self.surplus_squares / count - mean**2, 0) / count)
        if mean > 0 and stakes.has_luck:  # Rare failures may just not have come. Allow for one.
            noise = math.hypot(noise, stakes.largest_reward / count)
        share_tested = max(1 - self.unfinished / count, LEAST_TESTED)
        scale = share_tested * max(abs(stakes.start_value), stakes.largest_reward)
        return share(abs(mean), scale), share(noise, scale)
