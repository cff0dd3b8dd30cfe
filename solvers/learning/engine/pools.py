"""Random rewards, drawn ahead in Python for the compiled loop to hand out."""

from collections.abc import Sequence

import numpy as np

from solvers.learning.engine.records import Record, reserve
from solvers.mdp.rewards import RewardDistribution
from solvers.support.jit import helper
from solvers.support.numbers import Floats

MOST_DRAWS = 1024
"""A pool of this size costs about as much to use up as SciPy takes to refill it."""
FEWEST_DRAWS = 16
ALL_DRAWS = 1 << 22
"""Pools are smaller where there are so many that they would hold more than this in all."""


class RewardPools:
    """Keeps a row of `World.pools` for each distribution. Row 0 is not used."""

    def __init__(self, distributions: Sequence[RewardDistribution], seed: Sequence[int]) -> None:
        size = np.clip(ALL_DRAWS // max(len(distributions), 1), FEWEST_DRAWS, MOST_DRAWS)
        self.table = np.zeros((0, 1 + size))
        self._seed = seed
        self._random: np.random.Generator | None = None
        self._distributions: list[RewardDistribution] = []
        self._numbers: dict[RewardDistribution, int] = {}
        for distribution in distributions:
            self._add(distribution)

    def number(self, distribution: RewardDistribution) -> int:
        """Return the row for a distribution, which is added if it is new."""
        return self._numbers.get(distribution) or self._add(distribution)

    def refill(self, number: int) -> None:
        """Draw a row afresh."""
        if self._random is None:
            self._random = np.random.default_rng(self._seed)
        size = self.table.shape[1] - 1
        self.table[number, 0] = size
        self.table[number, 1:] = self._distributions[number - 1].draw(self._random, size)

    def _add(self, distribution: RewardDistribution) -> int:
        self._distributions.append(distribution)
        number = len(self._distributions)
        self._numbers[distribution] = number
        reserve(self.table, number + 1)
        self.refill(number)
        return number


@helper
def draw_reward(pools: Floats, run: Record, number: int) -> float:
    """Return the next reward of a pool, and if it is the last, pause for a refill."""
    left = int(pools[number, 0])
    pools[number, 0] = left - 1
    if left == 1:
        run.empty_pool = number
        run.work_left = 0
    return pools[number, left]  # type: ignore[no-any-return]
