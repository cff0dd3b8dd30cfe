"""Choosing among tied actions. The first of them might go round for ever, so this is a search."""

from dataclasses import replace
from typing import Any

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.planning.methods.policy_iteration import no_policy
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual
from solvers.planning.process.rewrites import in_floats
from solvers.planning.process.searches import approach
from solvers.support.numbers import Flags, Ints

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

    `fate` marks the infinite values, and `resting` has the picks that may loop for free.
    """
    ties, policy = tied_pairs(process, values, slack, infinite)
    if np.count_nonzero(ties) == np.count_nonzero(policy >= 0):
        return policy
    if (
        (process.stop_probability or process.has_discount_state)
        and not process.exact
        and values.max() > 4 * slack
    ):
        _head_for_rewards(process, values, slack, ties, policy)
    reached = process.terminal
    if process.has_discount_state:
        reached = reached | approach(process, ties, np.append(reached[:-1], False), policy)
    reached = approach(process, ties, reached, policy)
    if reached.all():
        return policy
    if resting is not None:
        goals = ~reached & (resting >= 0)
        policy[goals] = resting[goals]
    else:
        goals = ~reached & (values >= values[~reached].max() - slack)
    approach(process, ties, reached | goals, policy)
    return policy


def tied_pairs(
    process: Process, values: Numbers, slack: Any, infinite: Ints | None
) -> tuple[Flags, Ints]:
    """Return the pairs within `slack` of their state's best, and each state's very best."""
    policy, ties = no_policy(process), process.pairs()
    doomed = (
        None if infinite is None or not infinite.any() else _keep_best_fate(process, infinite, ties)
    )
    bellman_residual(process, values, policy=policy, ties=ties, slack=slack)
    return ties if doomed is None else ties | process.by_pair(doomed), policy


def plainly_nearest(process: Process, values: Numbers, policy: Ints, slack: float) -> bool:
    """Return whether the best `picks` need no search, since the values show the way."""
    cost = -process.reward.max()
    if cost > 0 and largest(process.reward) <= cost * (1 + process.precision):
        return bool(
            cost - process.stop_probability * largest(values) > 1000 * slack
        )  # They count the steps.
    if not process.stop_probability or len(process) < LARGE:
        return False
    # A tie can lead astray only where the values are too flat to steer by.
    reward = process.reward[process.graph.first_choice[process.graph.rule] + policy]
    flat = (abs(reward - process.stop_probability * values) <= 1000 * slack) & ~process.terminal
    if not process.terminal.any():
        flat &= values < values.max() - slack  # At the top there is nowhere better to go.
    ties = process.by_pair(flat)
    bellman_residual(process, values, ties=ties, slack=slack)
    return bool(np.count_nonzero(ties) == np.count_nonzero(flat))


def _keep_best_fate(process: Process, infinite: Ints, ties: Flags) -> Flags:
    """Keep the pairs that shun −inf, and then seek +inf. Return the states that cannot shun it."""
    blank = replace(in_floats(process), reward=np.zeros(len(process.reward)), width=0)
    risk = blank.zeros()
    bellman_residual(blank, np.minimum(infinite, 0.0, dtype=float), best=risk, ties=ties)
    bellman_residual(blank, np.maximum(infinite, 0.0, dtype=float), ties=ties)
    return risk < 0


def _head_for_rewards(
    process: Process, values: Numbers, slack: float, ties: Flags, policy: Ints
) -> None:
    """Where a discounted reward is too far off to register, prefer it to a finish worth nothing."""
    clear = values > 4 * slack
    if (clear | process.terminal).all():
        return
    heading = (
        approach(process, ties & process.reward_free[process.choices()], clear, policy) & ~clear
    )
    ties &= process.pairs(policy) | process.by_pair(~heading)
