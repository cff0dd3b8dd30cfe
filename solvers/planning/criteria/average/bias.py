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
from solvers.planning.criteria.average.bounds import Accuracy
from solvers.planning.criteria.average.communicating import Guess, best_gains
from solvers.planning.criteria.average.components import (
    Clock,
    Components,
    among_all_choices,
    expectations,
    without_end,
)
from solvers.planning.criteria.average.gain import Gains, optimal_gains, settle
from solvers.planning.process import Process
from solvers.planning.process.quotient import restricted
from solvers.planning.process.rewrites import pair_table
from solvers.planning.process.searches import approach, end_components
from solvers.planning.settings import NotCertified, Settings
from solvers.support.numbers import Flags, Ints

FINE_TOLERANCE = 1e-9
"""An error in the gain is repeated on each step of the bias, so the gain is first refined."""
TIE_WIDTH = 100
"""Relative values are less accurate than the gain. Choices within this many of its errors tie."""


class Biases(NamedTuple):
    """The bias of each state under a policy. Its accuracy is estimated, and not proved."""

    values: Numbers
    policy: Ints
    slack: float
    """How far apart the biases of two equally good choices can seem."""


class _WeighedPairs(NamedTuple):
    """What each state-action pair does for the bias."""

    potential: Numbers
    """By state: h in the components that it is best to stay in, and 0 elsewhere."""
    reward: Numbers
    """The reward less the gain, plus the rise in potential. Inside those, it is at most 0."""
    keeps_gain: Flags
    is_tight: Flags
    """Whether it stays inside one of those, and its reward cannot be told from 0."""
    tie_slack: Any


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
        chain = _chain(process, biases.policy)
        # The biases are their own proof as a rule. Otherwise the chain is solved afresh.
        earned = optimal_gains(chain, clock, settings, Guess(gains.values, biases.values))
        if _loss(gains, earned) > allowed_loss:
            earned = _refined(chain, clock, optimal_gains(chain, clock, settings), settings)
        if _loss(gains, earned) <= allowed_loss:
            return biases
    chain = _chain(process, gains.policy)
    earned = optimal_gains(chain, clock, settings)
    return _greatest(chain, clock, earned, settings)._replace(policy=gains.policy)


def _loss(best: Gains, earned: Gains) -> float:
    return float((best.values - earned.values).max() + earned.error)


def _chain(process: Process, policy: Ints) -> Process:
    return without_end(restricted(process, process.pairs(policy)))


def _refined(process: Process, clock: Clock, gains: Gains, settings: Settings) -> Gains:
    """Return the gains to `FINE_TOLERANCE`, if floats can do that."""
    if process.exact or settings.tolerance <= FINE_TOLERANCE:
        return gains
    guess = Guess(gains.components.by_state(gains.within.gain), gains.within.values)
    try:
        return optimal_gains(process, clock, Settings(FINE_TOLERANCE, settings.label), guess)
    except NotCertified:
        return gains


def _greatest(process: Process, clock: Clock, gains: Gains, settings: Settings) -> Biases:
    gains = _refined(process, clock, gains, settings)
    pairs = _weigh_pairs(process, clock, gains)
    critical, inside = _critical_components(process, clock, pairs.is_tight, pairs.potential)
    accuracy = Accuracy(0, 0 if process.exact else FINE_TOLERANCE * largest(pairs.potential))
    # Play gathers where the potential is greatest, so it gives sweeps their order.
    offset = best_gains(critical, accuracy, Guess(process.zeros(), pairs.potential))
    policy = among_all_choices(process, inside, offset.policy)
    slack = pairs.tie_slack + 2 * offset.error.max(initial=0)

    if gains.inside.all() and len(critical) == len(gains.components):
        # Each component has one critical part, and tight pairs lead there at no cost.
        approach(process, pairs.is_tight, critical.label >= 0, policy)
        worth = process.zeros(len(critical))
        worth[critical.least(gains.components.label)] = offset.gain
        return Biases(pairs.potential + gains.components.by_state(worth), policy, float(slack))

    leaving = pairs.keeps_gain & ~inside
    settlement = settle(
        process,
        critical,
        inside,
        leaving=leaving,
        rewards=pairs.reward[leaving],
        worth=offset.gain,
        staying=policy,
        settings=Settings(settings.tolerance, settings.label),
    )
    slack += 2 * settlement.error
    return Biases(pairs.potential + settlement.values, settlement.policy, float(slack))


def _weigh_pairs(process: Process, clock: Clock, gains: Gains) -> _WeighedPairs:
    components, within = gains.components, gains.within
    rows = pair_table(process)
    owner = rows.owner

    gain_slack = _slack(process, 2 * gains.error, gains.values)
    keeps_gain = np.asarray(expectations(rows, gains.values) >= gains.values[owner] - gain_slack)
    keeps_gain |= process.pairs(gains.policy)
    is_best = np.asarray(within.gain >= components.greatest(gains.values) - gain_slack)
    may_stay = components.by_state(gains.settlement.settles | is_best)

    potential = np.where(may_stay, within.values, process.zeros())
    charge = gains.values * clock.duration
    reward = rows.reward + expectations(rows, potential) - (potential + charge)[owner]
    # What is left of a reward that equals the gain is noise, whose sign must not make a cycle pay.
    reward[abs(reward) <= _slack(process, gains.error, potential)] = process.zeros(1)
    staying = gains.inside & may_stay[owner]
    reward[staying] = _shortfalls(reward[staying], owner[staying])
    tie_slack = _slack(process, TIE_WIDTH * gains.error, potential)
    is_tight = staying & np.asarray(reward >= -tie_slack)
    reward[is_tight] = process.zeros(1)
    return _WeighedPairs(potential, reward, keeps_gain, is_tight, tie_slack)


def _critical_components(
    process: Process, clock: Clock, is_tight: Flags, potential: Numbers
) -> tuple[Components, Flags]:
    """Return the end components of the tight pairs, paying −h a step, and the pairs inside them."""
    label, inside = end_components(process, is_tight)
    staying = without_end(restricted(replace(process, reward_error=0), inside))
    critical = Components.of(staying, label, staying.pairs(), clock)
    return critical.with_rewards(staying.by_pair(-potential * clock.duration)), inside


def _shortfalls(rewards: Numbers, owner: Ints) -> Numbers:
    """Return each reward less the greatest of its owner's. Owners are in order."""
    first = np.flatnonzero(np.diff(owner, prepend=-1))
    counts = np.diff(first, append=len(owner))
    return np.asarray(rewards - np.repeat(np.maximum.reduceat(rewards, first), counts))


def _slack(process: Process, error: float, values: Numbers) -> Any:
    """Return `error` with the rounding of an expectation of `values`. Exact work has neither."""
    return 0 if process.exact else error + 4 * process.precision * largest(values)
