"""Bounds on the error of values, for a process in which not finishing loses.

If no backup raises u, then u is above the optimal values; if none lowers it, it is below. Each
bound here comes from such a pair of vectors, with rounding allowed for.
"""

from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.model import offsets
from solvers.numbers import Floats, Ints
from solvers.planning.backups import survey
from solvers.planning.iterate import iterate_policies
from solvers.planning.process import ROUNDING, Process, largest
from solvers.planning.rewrites import listed, settled, shifted


class Uncertain(Exception):
    """Floats cannot settle the answer. The argument is the relative error that they reached."""


class Payoffs(NamedTuple):
    """What the rewards alone tell: ceiling × chance of finishing − reward ≥ cost, for every pair."""

    cost: float = -inf
    ceiling: Any = inf
    even: bool = False
    """Whether every policy that finishes earns the ceiling …"""
    spread: float = 0
    """… to within this."""


def payoffs(process: Process, distance: Ints) -> Payoffs:
    """Find whether going on always costs, and what finishing can pay at most."""
    if (dearest := process.reward.max()) < 0:
        return Payoffs(float(-dearest), 0)
    if process.leak:
        return Payoffs()
    rows = listed(process, process.by_pair(distance == 1))
    ending = rows.probability * process.terminal[rows.target].astype(rows.probability.dtype)
    ending = np.add.reduceat(ending, offsets(np.bincount(rows.pair))[:-1])
    ends = ending > 0
    far = np.zeros(len(process.sense), bool)
    far[process.graph.rule[distance > 1]] = True
    far = np.repeat(far, np.diff(process.graph.first_choice))
    going_on = np.append(process.reward[far], rows.reward[~ends])
    cost = -going_on.max() if len(going_on) else abs(rows.reward).max()
    if cost < 0 or not ends.any():
        return Payoffs()
    prizes = (rows.reward[ends] + cost) / ending[ends]
    ceiling = max(prizes.max(), cost * 0)
    if process.exact:
        doubt = allowed = 0
    else:
        doubt = 2 * process.precision * ceiling + process.blur / ending[ends].min()
        allowed = 8 * process.precision * ceiling
    if cost or not (process.silent[far].all() and rows.silent[~ends].all()):
        return Payoffs(float(cost), ceiling + doubt)
    spread = ceiling - prizes.min() + doubt
    return Payoffs(0, ceiling, bool(spread <= allowed), float(spread))


def most_steps(process: Process, known: Payoffs, values: Floats, residual: float) -> float:
    """Return the factor that turns a residual into an error, or inf where rewards do not tell it.

    It bounds the expected steps of any policy whose choices are within `residual` of `values`.
    """
    steps = 1 / process.leak if process.leak else inf
    if known.cost > 2 * residual:
        room = max(known.ceiling, values.max()) - values.min()
        steps = min(steps, room / (known.cost - residual))
    return float(steps * (1 + 1e-9))


def bracket(
    process: Process, values: Floats, picks: Ints, residual: float, ceiling: float
) -> float:
    """Bound the error by solving again with each step paid a little more, and a little less."""
    bonus, error = 4 * residual, 0.0
    for sign in (1, -1):
        tilted, own, start = (
            replace(process, reward=process.reward + sign * bonus),
            picks.copy(),
            values,
        )
        # Where all is as good as won, a bonus would pay the agent to dawdle almost for ever.
        won = (values >= ceiling - 1000 * bonus) & ~process.terminal
        if sign > 0 and won.any() and process.most_choices > 1:
            tilted = settled(tilted, won, np.full(len(won), ceiling + bonus))
            own, start = np.append(np.where(won, 0, own), -1).astype(np.int32), np.append(values, 0)
        bound = iterate_policies(tilted, own, start, lambda _: bonus / 2)
        if not np.isfinite(bound).all() or survey(tilted, bound) + tilted.noise(bound) > bonus:
            return inf
        error = max(error, largest(bound[: len(values)] - values))
    return error


def refine(process: Process, values: Floats, picks: Ints, known: Payoffs) -> tuple[Floats, float]:
    """Return values as exact as floats allow, and their error.

    What is left to earn beyond `values` is a process of its own, whose numbers are all small.
    """
    (rest, doubt), correction, before = shifted(process, values), process.zeros(), inf
    picks = np.append(picks, np.int32(-1))
    while True:
        step = iterate_policies(rest, picks, rest.zeros(), lambda _: 0)
        if not (size := largest(step)) < before / 2:
            break
        (rest, more), picks, before = shifted(rest, step), np.append(picks, np.int32(-1)), size
        correction, doubt = correction + step[: len(values)], doubt + more
        if size < 1e-8 * largest(values):
            break
    values, zeros = values + correction, rest.zeros()
    # The rounding of a choice that is far worse than the best does not matter.
    hopeless = abs(rest.reward) > 1e7 * doubt + 1e-8 * largest(values)
    rest = replace(rest, blur=rest.blur + doubt[~hopeless].max(initial=0))
    residual = survey(rest, zeros) * (1 + 1e-6) + rest.blur
    steps = most_steps(process, known, values, residual)
    if steps < inf:
        error = residual * steps
    elif 4 * (error := bracket(rest, zeros, picks, residual, inf)) > abs(rest.reward[hopeless]).min(
        initial=inf
    ):
        error = bracket(rest, zeros, picks, residual + doubt.max(), inf)
    return values, error + ROUNDING * (largest(values) + 64 * largest(correction))
