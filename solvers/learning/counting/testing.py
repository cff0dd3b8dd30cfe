"""What a test of a plan has shown."""

import math
from typing import NamedTuple

from solvers.learning.engine.records import Record
from solvers.learning.readings import Readings
from solvers.learning.stopping import TOLERANCE, share

ERROR_ALLOWED = 0.8 * TOLERANCE
"""How far a plan's promise may be from what it earns, with two standard errors added."""
DOUBT_ALLOWED = 0.6 * TOLERANCE
"""How much it may expect to gain from other actions."""
SLIGHT_DOUBT = 0.3 * TOLERANCE
"""With no more doubt than this, a plan is good even if it flatters itself. Its regret is at most a
few times its doubt."""
MOST_FLATTERY = 8.0
"""The best of many equally good actions looks better than it is, by up to this many times the
doubt. A promise that is further off has some other fault."""
LOST_ALLOWED = 0.001
"""The share of episodes in which the plan may run out of advice."""
LEAST_TESTED = 0.03
"""Cut episodes test only a share of the promise. The error is scaled up by no less than this."""


class Score(NamedTuple):
    """A plan's test so far. All but `lost` are shares of the scale of its value."""

    surplus: float
    """The mean of returns less promises."""
    noise: float
    """The standard error of that, with that of sampling the starts."""
    doubt: float
    lost: float

    @classmethod
    def of(cls, own: Record, readings: Readings) -> "Score":
        """Return the score from the learner's totals, and readings of the plan that was played."""
        count = int(own["tested"])
        mean = own["surplus"] / count
        variance = max(own["surplus_squares"] / count - mean**2, 0) / count
        tested = max(1 - own["unfinished"] / count, LEAST_TESTED)
        largest_reward = readings.run["largest_reward"]
        # Where failures are rare, their spread is too low. So allow for one more lost prize.
        one_more_failure = 2 * largest_reward / count if own["lucky"] else 0
        noise = math.hypot(
            math.sqrt(variance) / tested, readings.start_sampling_error, one_more_failure
        )
        scale = max(abs(readings.start_value), largest_reward)
        return cls(
            surplus=math.copysign(share(abs(mean) / tested, scale), mean),
            noise=share(noise, scale),
            doubt=share(own["doubt"] / count / tested, scale),
            lost=own["lost"] / count,
        )

    @property
    def flattery(self) -> float:
        """How much too high the plan's values clearly are, for each unit of doubt."""
        if not 0 < self.doubt < math.inf:
            return 0.0
        return min(max((-self.surplus - self.noise) / self.doubt, 0), MOST_FLATTERY)

    @property
    def passes(self) -> bool:
        """Whether the plan has clearly kept its promise."""
        return not self.fails and self._unexplained + 2 * self.noise <= ERROR_ALLOWED

    @property
    def fails(self) -> bool:
        """Whether a longer test would be a waste."""
        return (
            self.lost > LOST_ALLOWED
            or self.doubt > DOUBT_ALLOWED
            or self._unexplained - 2 * self.noise > ERROR_ALLOWED
        )

    @property
    def _unexplained(self) -> float:
        """The size of the surplus, less any flattery that may be taken off the values."""
        if self.doubt > SLIGHT_DOUBT:
            return abs(self.surplus)
        return abs(self.surplus + self.flattery * self.doubt)
