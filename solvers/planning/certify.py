"""Bounds on the error of values, for a process in which not finishing loses.

If no backup raises u, then u is above the optimal values; if none lowers it, it is below. Each
bound here comes from such a pair of vectors, with rounding allowed for.
"""

from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.vectors import ROUNDING, largest
from solvers.planning.methods.policy_iteration import greedy_policy, iterate_policies, proper_policy
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual
from solvers.planning.process.rewrites import from_pair_table, pair_table, shifted
from solvers.planning.settings import NotCertified as NotCertified
from solvers.support.numbers import Floats, Ints


class Payoffs(NamedTuple):
    """What rewards alone tell: for every pair, ceiling × chance of finishing − reward ≥ cost."""

    cost: float = -inf
    ceiling: Any = inf
    even: bool = False
    """Whether every policy that finishes earns the ceiling …"""
    spread: float = 0
    """… to within this."""


def payoffs(process: Process, distance: Ints, must_finish: bool = False) -> Payoffs:
    """Find whether going on always costs, and what finishing can pay at most."""
    if (dearest := process.reward.max()) < 0:
        return Payoffs(float(-dearest), 0)
    if process.stop_probability:
        return Payoffs()
    rows = pair_table(process, process.by_pair(distance == 1))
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
    ceiling = prizes.max() if must_finish else max(prizes.max(), cost * 0)
    if process.exact:
        doubt = allowed = 0
    else:
        doubt = 2 * process.precision * abs(ceiling) + process.reward_error / ending[ends].min()
        allowed = 8 * process.precision * abs(ceiling)
    if cost or not (process.reward_free[far].all() and rows.reward_free[~ends].all()):
        return Payoffs(float(cost), max(ceiling, cost * 0) + doubt)
    spread = ceiling - prizes.min() + doubt
    return Payoffs(0, ceiling, bool(spread <= allowed), float(spread))


def counts_steps(process: Process, known: Payoffs) -> bool:
    """Return whether all steps cost about the same, so that `most_steps` is nearly tight."""
    return 10 * known.cost > largest(process.reward)


def most_steps(process: Process, known: Payoffs, values: Floats, residual: float) -> float:
    """Return the factor that turns a residual into an error, or inf where rewards do not tell it.

    It bounds the expected steps of any policy whose choices are within `residual` of `values`.
    """
    steps = 1 / process.stop_probability if process.stop_probability else inf
    if known.cost > 2 * residual:
        room = max(known.ceiling, values.max()) - values.min()
        steps = min(steps, room / (known.cost - residual))
    return float(steps * (1 + 1e-9))


def bracket(process: Process, values: Floats, policy: Ints, residual: float) -> float:
    """Bound the error by solving again with each step paid a little more, and a little less."""
    bonus = 4 * residual
    above = largest(_tilted(process, values, policy.copy(), bonus) - values)
    if process.most_choices > 1 and not (process.stop_probability or process.has_opponent):
        for gap in 1e3, 1e4, 1e5, 1e6:
            if above > 1e4 * gap * bonus:
                above = min(above, largest(_levelled(process, values, bonus, gap * bonus) - values))
    if above == inf:
        return inf
    return max(above, largest(_tilted(process, values, policy.copy(), -bonus) - values))


def _tilted(process: Process, guess: Floats, policy: Ints, bonus: float) -> Floats:
    """Return values that are proved to be above the truth, or below it if `bonus` is negative."""
    tilted = replace(process, reward=process.reward + bonus)
    bound = iterate_policies(tilted, policy, guess, lambda _: abs(bonus) / 2)
    proved = np.isfinite(bound).all() and bellman_residual(tilted, bound) + tilted.rounding_error(
        bound
    ) <= abs(bonus)
    return bound if proved else np.full(len(bound), inf)


def _levelled(process: Process, values: Floats, bonus: float, gap: float) -> Floats:
    """Return an upper bound where a bonus would pay the agent to dawdle almost for ever.

    That happens on a plateau of values within `gap` of each other. Letting the agent jump about
    it can only help, and then the free moves within it can be left out.
    """
    order = np.flatnonzero(~process.terminal)
    order = order[np.argsort(-values[order], kind="stable")]
    leads = np.diff(values[order], prepend=inf) < -gap
    # The highest plateau can be wider, since jumping there never gains more than once.
    leads[1:] &= values[order[1:]] < values[order[0]] - min(1000 * gap, 1e-7 * largest(values))
    node = np.arange(len(process))
    node[order] = order[leads][np.cumsum(leads) - 1]
    rows = pair_table(process)
    leaves = np.bincount(rows.pair, node[rows.target] != node[rows.owner][rows.pair]) > 0
    rows = pair_table(process, leaves | ~rows.reward_free | (rows.reward != 0))
    merged = from_pair_table(
        process, rows._replace(owner=node[rows.owner], target=node[rows.target])
    )
    guess = np.append(values, 0) * ~merged.terminal
    return _tilted(merged, guess, proper_policy(merged, greedy_policy(merged, guess)), bonus)[node]


def refine(process: Process, values: Floats, policy: Ints, known: Payoffs) -> tuple[Floats, float]:
    """Return values as exact as floats allow, and their error.

    What is left to earn beyond `values` is a process of its own, whose numbers are all small.
    """
    rest, doubt = shifted(process, values)
    policy = np.append(policy, np.int32(-1))  # Each shift adds a terminal state.
    correction, before = process.zeros(), inf
    while True:
        step = iterate_policies(rest, policy, rest.zeros(), lambda _: 0)
        if not (size := largest(step)) < before / 2:
            break
        rest, more = shifted(rest, step)
        policy = np.append(policy, np.int32(-1))
        correction, doubt = correction + step[: len(values)], doubt + more
        # Each pass gains about as many digits as the one before.
        scale = largest(values + correction)
        if not size or size / min(before, scale or size) * size < ROUNDING * scale / 8:
            break
        before = size
    values, zeros = values + correction, rest.zeros()
    # The truth lies between the processes with each reward's rounding added, and taken away.
    sides = {sign: replace(rest, reward=rest.reward + sign * doubt) for sign in (1, -1)}
    residual = (
        max(bellman_residual(side, zeros) for side in sides.values()) * (1 + 1e-9)
        + rest.reward_error
    )
    error = residual * most_steps(process, known, values, residual) if residual else 0
    if error > 1e-12 * largest(values) and (error == inf or not counts_steps(process, known)):
        bonus = 4 * (bellman_residual(rest, zeros) + rest.reward_error) + 1e-20 * largest(values)
        bounds = (_tilted(side, zeros, policy.copy(), sign * bonus) for sign, side in sides.items())
        error = min(error, max(map(largest, bounds)))
    return values, error + ROUNDING * (largest(values) + 64 * largest(correction))
