"""Choosing among tied actions. The first of them might go round for ever, so this is a search.

A *slack* is how far apart two values can be and still tie: one number, or one for each state.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from solvers.numerics.vectors import Margin, Numbers, largest
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual
from solvers.planning.process.payoffs import payoffs_of
from solvers.planning.process.rewrites import without_rewards
from solvers.planning.process.searches import approach, links, never_finishing
from solvers.support.numbers import Flags, Floats, Ints

CLEAR = 4
"""A value of this many slacks is surely more than nothing."""
STEEP = 1000
"""Where a step changes the value by this many slacks, ties cannot lead astray."""
LARGE = 5000
"""From this many states, ties are searched only where they could lead astray."""


def break_ties(
    process: Process,
    values: Numbers,
    slack: Any,
    infinite: Ints | None = None,
    resting: Ints | None = None,
) -> Ints:
    """Return for each state a choice within `slack` of the best, that leads nearest a finish.

    `infinite` marks the infinite values, and `resting` has the choices that may loop for free.
    """
    ties, policy = tied_pairs(process, values, slack, infinite)
    if np.count_nonzero(ties) == np.count_nonzero(policy >= 0):
        return policy
    is_discounted = process.stop_probability or process.has_discount_state
    if is_discounted and not process.exact:
        _head_for_rewards(process, values > CLEAR * slack, ties, policy)
    reached = process.terminal
    if process.has_discount_state:
        reached = reached | approach(process, ties, np.append(reached[:-1], False), policy)
    reached = approach(process, ties, reached, policy)
    if reached.all():
        return policy
    if resting is None:
        goals = ~reached & (values + slack >= values[~reached].max())
    else:
        goals = ~reached & (resting >= 0)
        policy[goals] = resting[goals]
    approach(process, ties, reached | goals, policy)
    return policy


def tied_pairs(
    process: Process, values: Numbers, slack: Any, infinite: Ints | None
) -> tuple[Flags, Ints]:
    """Return the pairs within `slack` of their state's best, and each state's very best."""
    policy = process.no_policy()
    ties = process.pairs()
    doomed = None
    if infinite is not None and infinite.any():
        doomed = _keep_best_infinities(process, infinite, ties)
    bellman_residual(process, values, policy=policy, ties=ties, slack=slack)
    if doomed is not None:
        ties |= process.by_pair(doomed)
    return ties, policy


def values_show_the_way(process: Process, values: Floats, greedy: Ints, slack: Margin) -> bool:
    """Return whether the `greedy` policy is known to lead nearest a finish, with no search."""
    cost = -process.reward.max()
    if cost > 0 and largest(process.reward) <= cost * (1 + process.precision):
        least_step = cost - process.stop_probability * largest(values)
        return bool(least_step > STEEP * slack.most(values))  # The values count the steps.
    if len(process) < LARGE:
        return False
    if not process.stop_probability:
        return True
    # A tie can lead astray only where the values are too flat to steer by.
    slacks = slack.at(values)
    reward = process.reward[process.graph.first_choice[process.graph.rule] + greedy]
    flat = abs(reward - process.stop_probability * values) <= STEEP * slacks
    flat &= ~process.terminal
    if not process.terminal.any():
        flat &= values + slacks < values.max()  # At the top there is nowhere better to go.
    ties = process.by_pair(flat)
    bellman_residual(process, values, ties=ties, slack=slacks)
    return bool(np.count_nonzero(ties) == np.count_nonzero(flat))


def misses_a_finish(
    process: Process, values: Numbers, policy: Ints, slack: Any, infinite: Ints
) -> bool:
    """Return whether `policy` never finishes from some state where a tied choice could."""
    if not process.terminal.any():
        return False
    payoffs = payoffs_of(process)
    if payoffs.even and payoffs.ceiling:  # Then resting earns 0, and any chance of a finish not.
        return False
    stuck = never_finishing(process, policy)
    ties, _ = tied_pairs(process, values, slack, infinite)
    ties &= process.by_pair(stuck & (infinite == 0))
    tied = links(process, ties)
    return not stuck[tied.neighbours[tied.usable]].all()


def _keep_best_infinities(process: Process, infinite: Ints, ties: Flags) -> Flags:
    """Keep the pairs that shun −inf, and then seek +inf. Return the states that cannot shun it."""
    unpaid = replace(without_rewards(process), width=0)
    risk = unpaid.zeros()
    bellman_residual(unpaid, np.minimum(infinite, 0.0, dtype=float), best=risk, ties=ties)
    bellman_residual(unpaid, np.maximum(infinite, 0.0, dtype=float), ties=ties)
    return risk < 0


def _head_for_rewards(process: Process, clear: Flags, ties: Flags, policy: Ints) -> None:
    """Where a discounted reward is too far off to register, prefer it to a finish worth nothing."""
    if not clear.any() or (clear | process.terminal).all():
        return
    free = ties & process.reward_free[process.choices()]
    heading = approach(process, free, clear, policy) & ~clear
    ties &= process.pairs(policy) | process.by_pair(~heading)
