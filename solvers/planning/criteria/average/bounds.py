"""The proof of a gain, which does not depend on how it was found.

If h + gain · duration is within ε of max(r + P h) in every state of a component, then the best
gain, and that of the greedy policy, are within ε a move of `gain` (Odoni, 1969).
"""

from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.planning.criteria.average.components import Components
from solvers.planning.process.backups import bellman_residual
from solvers.support.numbers import Floats, Ints

NEAR = 0.01
"""Further from the gain than this share, a greedy policy has traps that take very long to leave."""


class RelativeValues(NamedTuple):
    """An approximate solution of h + gain · duration = max(r + P h) in each component."""

    gain: Numbers
    """By component."""
    values: Numbers
    """By state: h."""
    policy: Ints
    error: Floats
    """By component: how far the best gain, and that of `policy`, can be from `gain`."""
    method: str

    @property
    def is_near(self) -> bool:
        """Whether the error is small enough for the policy to be nearly right."""
        return bool(self.error.max() < NEAR * largest(self.gain))


class Accuracy(NamedTuple):
    """The error that is enough for a gain: the greater of these two."""

    relative: float
    absolute: float

    def allowed(self, gain: Numbers) -> Floats:
        """Return the error that is enough for each of these gains."""
        return np.asarray(np.maximum(self.relative * np.abs(gain.astype(float)), self.absolute))

    def is_met(self, found: RelativeValues) -> bool:
        """Return whether every component is solved this well."""
        return bool((found.error <= self.allowed(found.gain)).all())


def certify(components: Components, gain: Numbers, values: Numbers, method: str) -> RelativeValues:
    """Return `gain` and `values` with their greedy policy, and the error that one backup proves."""
    backed_up, policy = backup(components, values)
    error = gain_error(components, gain, values, backed_up)
    return RelativeValues(gain, values, policy, error, method)


def backup(components: Components, values: Numbers) -> tuple[Numbers, Ints]:
    """Return max(r + P h), and the greedy policy."""
    process = components.process
    backed_up = process.zeros()
    policy = process.no_policy()
    bellman_residual(process, values, best=backed_up, policy=policy)
    return backed_up, policy


def gain_error(
    components: Components, gain: Numbers, values: Numbers, backed_up: Numbers
) -> Floats:
    """Return how far `gain` can be from the truth, given the backup of `values`."""
    residual = backed_up - values - components.charge(gain)
    worst = components.greatest(np.abs(residual)).astype(float)
    error = (worst + rounding(components, gain, values)) * components.clock.moves_per_step
    return np.where(np.isnan(error), np.inf, error)


def rounding(components: Components, gain: Numbers, values: Numbers) -> Any:
    """Return how far rounding can move a nearly best backup, in each component."""
    process = components.process
    if process.exact:
        return 0
    greatest_reward = np.abs(gain) + 2 * components.greatest(np.abs(values))
    return 2 * process.precision * greatest_reward + process.reward_error
