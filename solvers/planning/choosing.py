"""Choosing among tied actions. The first of them might go round for ever, so this is a search."""

from dataclasses import replace
from typing import Any

import numpy as np

from solvers.planning.backups import survey
from solvers.planning.iterate import no_picks
from solvers.planning.process import Numbers, Process, largest
from solvers.planning.rewrites import rounded
from solvers.planning.searches import approach
from solvers.support.numbers import Flags, Ints

LARGE = 5000
"""From this many states, ties are searched only where they could lead astray."""


def choose(
    process: Process,
    values: Numbers,
    slack: Any,
    fate: Ints | None = None,
    resting: Ints | None = None,
) -> Ints:
    """Return for each state a choice within `slack` of the best, that leads nearest a finish.

    `fate` marks the infinite values, and `resting` has the picks that may loop for free.
    """
    ties, picks = tied(process, values, slack, fate)
    if np.count_nonzero(ties) == np.count_nonzero(picks >= 0):
        return picks
    if (process.leak or process.lapses) and not process.exact and values.max() > 4 * slack:
        _head_for_rewards(process, values, slack, ties, picks)
    reached = process.terminal
    if process.lapses:
        reached = reached | approach(process, ties, np.append(reached[:-1], False), picks)
    reached = approach(process, ties, reached, picks)
    if reached.all():
        return picks
    if resting is not None:
        goals = ~reached & (resting >= 0)
        picks[goals] = resting[goals]
    else:
        goals = ~reached & (values >= values[~reached].max() - slack)
    approach(process, ties, reached | goals, picks)
    return picks


def tied(process: Process, values: Numbers, slack: Any, fate: Ints | None) -> tuple[Flags, Ints]:
    """Return the pairs within `slack` of their state's best, and each state's very best."""
    picks, ties = no_picks(process), process.pairs()
    doomed = None if fate is None or not fate.any() else _keep_best_fate(process, fate, ties)
    survey(process, values, picks=picks, ties=ties, slack=slack)
    return ties if doomed is None else ties | process.by_pair(doomed), picks


def plainly_nearest(process: Process, values: Numbers, picks: Ints, slack: float) -> bool:
    """Return whether the best `picks` need no search, since the values show the way."""
    cost = -process.reward.max()
    if cost > 0 and largest(process.reward) <= cost * (1 + process.precision):
        return bool(cost - process.leak * largest(values) > 1000 * slack)  # They count the steps.
    if not process.leak or len(process) < LARGE:
        return False
    # A tie can lead astray only where the values are too flat to steer by.
    reward = process.reward[process.graph.first_choice[process.graph.rule] + picks]
    flat = (abs(reward - process.leak * values) <= 1000 * slack) & ~process.terminal
    if not process.terminal.any():
        flat &= values < values.max() - slack  # At the top there is nowhere better to go.
    ties = process.by_pair(flat)
    survey(process, values, ties=ties, slack=slack)
    return bool(np.count_nonzero(ties) == np.count_nonzero(flat))


def _keep_best_fate(process: Process, fate: Ints, ties: Flags) -> Flags:
    """Keep the pairs that shun −inf, and then seek +inf. Return the states that cannot shun it."""
    blank = replace(rounded(process), reward=np.zeros(len(process.reward)), width=0)
    risk = blank.zeros()
    survey(blank, np.minimum(fate, 0.0, dtype=float), best=risk, ties=ties)
    survey(blank, np.maximum(fate, 0.0, dtype=float), ties=ties)
    return risk < 0


def _head_for_rewards(
    process: Process, values: Numbers, slack: float, ties: Flags, picks: Ints
) -> None:
    """Where a discounted reward is too far off to register, prefer it to a finish worth nothing."""
    clear = values > 4 * slack
    if (clear | process.terminal).all():
        return
    heading = approach(process, ties & process.silent[process.choices()], clear, picks) & ~clear
    ties &= process.pairs(picks) | process.by_pair(~heading)
