"""The bias: how much more than the gain a step is earned in all, from each state.

Among the policies with the best gain, the greatest bias is a best total of reward less gain. Such
a policy ends in a *critical* component, one of the end components of the choices that attain the
maximum for the relative values h. There its bias is h less the long-run average of h, so it makes
that average least: a second problem of gain (Denardo, 1970).
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.planning.criteria.average.communicating import Accuracy, best_gains
from solvers.planning.criteria.average.components import (
    Clock,
    Components,
    among_all_choices,
    expectations,
    with_pairs,
)
from solvers.planning.criteria.average.gain import Gains, optimal_gains, settle
from solvers.planning.process import Process
from solvers.planning.process.rewrites import pair_table
from solvers.planning.process.searches import end_components
from solvers.planning.settings import NotCertified, Settings
from solvers.support.numbers import Flags, Ints

FINE_TOLERANCE = 1e-11
"""An error in the gain is repeated on each step of the bias, so the gain is first refined."""
TIE_WIDTH = 100
"""Relative values are less accurate than the gain. Choices within this many of its errors tie."""


class Biases(NamedTuple):
    """The bias of each state under a policy. Its accuracy is estimated, and not proved."""

    values: Numbers
    policy: Ints
    slack: float
    """How far apart the biases of two equally good choices can seem."""


def optimal_biases(
    process: Process, clock: Clock, gains: Gains, settings: Settings, allowed_loss: float
) -> Biases:
    """Return the greatest bias of a policy with the best gain.

    Floats may take a near tie for a true one. If the policy found is not proved to earn `gains`
    to within `allowed_loss`, return that of `gains` and its bias instead.
    """
    with suppress(NotCertified):
        biases = _greatest(process, clock, gains, settings)
        if process.exact or np.array_equal(biases.policy, gains.policy):
            return biases
        _, earned = _follow(process, clock, biases.policy, settings)
        if (gains.values - earned.values).max() + earned.error <= allowed_loss:
            return biases
    chain, earned = _follow(process, clock, gains.policy, settings)
    return _greatest(chain, clock, earned, settings)._replace(policy=gains.policy)


def _follow(
    process: Process, clock: Clock, policy: Ints, settings: Settings
) -> tuple[Process, Gains]:
    """Return the chain of `policy`, and its gains."""
    chain = with_pairs(process, pair_table(process, process.pairs(policy)))
    return chain, _refined(chain, clock, optimal_gains(chain, clock, settings), settings)


def _refined(process: Process, clock: Clock, gains: Gains, settings: Settings) -> Gains:
    if process.exact or settings.tolerance <= FINE_TOLERANCE:
        return gains
    try:
        return optimal_gains(process, clock, Settings(FINE_TOLERANCE, settings.label), gains)
    except NotCertified:
        return gains


def _greatest(process: Process, clock: Clock, gains: Gains, settings: Settings) -> Biases:
    gains = _refined(process, clock, gains, settings)
    components, within = gains.components, gains.within
    rows = pair_table(process)
    owner = rows.owner

    gain_slack = _slack(process, 2 * gains.error, gains.values)
    keeps_gain = np.asarray(expectations(rows, gains.values) >= gains.values[owner] - gain_slack)
    keeps_gain |= process.pairs(gains.policy)
    is_best = np.asarray(within.gain >= components.greatest(gains.values) - gain_slack)
    may_stay = components.by_state(gains.settles | is_best)

    # With h as a potential, choices in the components that may be stayed in pay at most nothing.
    potential = np.where(may_stay, within.values, process.zeros())
    charge = gains.values * clock.duration
    rewards = rows.reward + expectations(rows, potential) - (potential + charge)[owner]
    staying = gains.inside & may_stay[owner]
    rewards[staying] = _shortfalls(rewards[staying], owner[staying])
    tie_slack = _slack(process, TIE_WIDTH * gains.error, potential)
    is_tight = staying & np.asarray(rewards >= -tie_slack)
    rewards[is_tight] = process.zeros(np.count_nonzero(is_tight))

    critical, inside = _critical_components(process, clock, is_tight, potential)
    accuracy = Accuracy(0, 0 if process.exact else FINE_TOLERANCE * largest(potential))
    offset = best_gains(critical, accuracy)
    leaving = keeps_gain & ~inside
    settlement = settle(
        process,
        critical,
        inside,
        leaving=leaving,
        rewards=rewards[leaving],
        worth=offset.gain,
        staying=among_all_choices(process, inside, offset.policy),
        settings=Settings(settings.tolerance, settings.label),
    )
    slack = tie_slack + 2 * (settlement.error + offset.error.max(initial=0))
    return Biases(potential + settlement.values, settlement.policy, float(slack))


def _critical_components(
    process: Process, clock: Clock, is_tight: Flags, potential: Numbers
) -> tuple[Components, Flags]:
    """Return the end components of the tight pairs, paying −h a step, and the pairs inside them."""
    label, inside = end_components(process, is_tight)
    rows = pair_table(process, inside)
    rewards = -(potential * clock.duration)[rows.owner]
    paid = rows._replace(reward=rewards, reward_free=np.asarray(rewards == 0))
    restricted = with_pairs(replace(process, reward_error=0), paid)
    return Components.of(restricted, label, restricted.pairs(), clock), inside


def _shortfalls(rewards: Numbers, owner: Ints) -> Numbers:
    """Return each reward less the greatest of its owner's. Owners are in order."""
    _, first, counts = np.unique(owner, return_index=True, return_counts=True)
    return np.asarray(rewards - np.repeat(np.maximum.reduceat(rewards, first), counts))


def _slack(process: Process, error: float, values: Numbers) -> Any:
    """Return `error` with the rounding of an expectation of `values`. Exact work has neither."""
    return 0 if process.exact else error + 4 * process.precision * largest(values)
