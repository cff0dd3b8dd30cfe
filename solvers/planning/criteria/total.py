"""The pipeline behind every planner: analyse, collapse, iterate, certify and lift."""

from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.searches import UNREACHABLE, distances, strong_components
from solvers.numerics.vectors import Numbers, largest
from solvers.planning.certify import NotCertified, payoffs
from solvers.planning.methods.policy_iteration import proper_policy
from solvers.planning.process import Process
from solvers.planning.process.collapse import Collapse, collapse, refuse_cancelling
from solvers.planning.process.rewrites import from_pair_table, mirrored, pair_table
from solvers.planning.process.searches import links
from solvers.planning.process.ties import break_ties, plainly_nearest, tied_pairs
from solvers.planning.stopping import (
    SMALL,
    Certified,
    Settings,
    allowance,
    solve_acyclic,
    solve_stopping,
)
from solvers.support.errors import InputError
from solvers.support.numbers import Flags, Ints


class Optimum(NamedTuple):
    """The optimal values of a process, and a policy that earns them."""

    values: Numbers
    """0 where the fate is infinite."""
    infinite: Ints
    """int8: 1 or −1 where the value is +inf or −inf, else 0."""
    policy: Ints
    method: str
    error: float
    """The most that a value can be from the truth."""
    loss: float
    """The most that the picks can earn less than the values."""


def optimise(process: Process, settings: Settings) -> Optimum:
    """Return the optimum to within the tolerance, or raise `Uncertain`."""
    ways = links(process) if process.terminal.any() else None
    order = None if ways is None else strong_components(ways, stop_at_cycle=True)
    if order is not None:
        certified = solve_acyclic(process, order)
        if certified.error <= allowance(process, certified.values, settings.tolerance):
            return _lift(process, certified, None, settings)
    elif process.has_opponent and not settings.cyclic_games:
        raise InputError(
            "The graph has a cycle, and games with cycles are solved only at a discount below 1. "
            "Give a discount or a horizon, or make the opponent's turns chance's."
        )
    distance = _from_prizes(process) if ways is None else distances(ways, process.terminal)
    del ways
    if (given := settings.policy) is not None:
        policy = proper_policy(process)
        policy[: len(given)] = np.where(given < 0, policy[: len(given)], given)
        settings = settings._replace(policy=policy)
    if not process.has_opponent:
        return _optimise_cyclic(process, distance, settings)
    # Only the opponent can go round without being discounted, so take its side.
    optimum = _optimise_cyclic(mirrored(process), distance, settings)
    return optimum._replace(values=0 - optimum.values, infinite=-optimum.infinite)


def _from_prizes(process: Process) -> Ints:
    """Return a discounted process's distances to the few states that pay more than is usual.

    Where nothing ends, these stand in for goals in the order of sweeps.
    """
    graph, none = process.graph, np.full(len(process), UNREACHABLE, np.int32)
    if process.exact or not process.stop_probability:
        return none
    sample = np.linspace(0, len(process) - 1, 201).astype(int)
    rewards = process.reward[graph.first_choice[graph.rule[sample]]]
    if np.count_nonzero(rewards == np.median(rewards)) < 20:  # No reward is usual.
        return none
    best = np.maximum.reduceat(process.reward, graph.first_choice[:-1])[graph.rule]
    prizes = best > np.median(best[sample])
    return distances(links(process), prizes) if prizes.mean() < 0.1 else none


def _optimise_cyclic(process: Process, distance: Ints, settings: Settings) -> Optimum:
    known, collapsed, solved = payoffs(process, distance), None, process
    all_finish = distance.max() < UNREACHABLE
    if not process.stop_probability and not (all_finish and (known.cost > 0 or known.even)):
        collapsed = collapse(process, settings.label)
        known = known if collapsed is not None else payoffs(process, distance, must_finish=True)
    if all_finish and known.even:
        values = np.where(process.terminal, process.zeros(), known.ceiling)
        certified = Certified(
            values, "graph search", known.spread, process.rounding_error(values), 0
        )
        return _lift(process, certified, None, settings)
    if collapsed is not None:
        if process.has_opponent and collapsed.infinite.any():
            raise InputError(
                "The opponent or chance can keep the agent from its turn for ever while rewards "
                "add up, and games with such loops are not solved. Give the agent a turn there."
            )
        solved, settings = collapsed.process, settings._replace(policy=None)
        if solved.terminal.all():
            return _lift(process, Certified(solved.zeros(), "graph search"), collapsed, settings)
        distance = distances(links(solved), solved.terminal)
        known = payoffs(solved, distance)
    return _lift(process, solve_stopping(solved, distance, known, settings), collapsed, settings)


def _lift(
    process: Process, certified: Certified, collapsed: Collapse | None, settings: Settings
) -> Optimum:
    """Return the optimum of the process as it was before any collapse, with ties broken."""
    values, error, residual = certified.values, certified.error, certified.residual
    infinite: Ints = np.zeros(len(process), np.int8)
    resting = None
    slack: Any = 2 * residual
    if collapsed is not None:
        values, infinite = values[collapsed.node] + collapsed.potential, collapsed.infinite
        if not process.exact and collapsed.potential.any():
            reward_error = collapsed.process.reward_error
            error += (
                reward_error
                + process.rounding_error(collapsed.potential)
                + process.rounding_error(values)
            )
        slack += 2 * (process.rounding_error(values) + collapsed.process.reward_error)
        doubt = 0 if process.exact else error + slack
        refuse_cancelling(collapsed.level & (values < -doubt), settings.label)
        resting = np.where(values <= doubt, collapsed.resting, np.int32(-1))
    slack = 0 if process.exact else slack
    if process.most_choices <= 1:
        return Optimum(values, infinite, proper_policy(process), certified.method, error, 0)
    best = None if collapsed is not None else certified.policy
    plain = best is not None and plainly_nearest(process, values, best, slack)
    policy = (
        best
        if plain and best is not None
        else break_ties(process, values, slack, infinite, resting)
    )
    if collapsed is not None:
        policy = np.where(infinite > 0, collapsed.gaining, policy)
    optimum = Optimum(values, infinite, policy, certified.method, error, 0)
    if process.exact:
        return optimum

    allowed, scale = allowance(process, values, settings.tolerance), largest(values)
    bounded = collapsed is None and certified.steps < inf
    loss = (residual + slack * (not plain)) * certified.steps if bounded else inf
    if loss > (allowed if len(process) > SMALL else 1e-12 * scale):
        loss = min(loss, _loss(process, optimum, settings))
    # A policy that only can get nearer may still take longer to finish than floats can count.
    fixed = (infinite != 0) | (False if resting is None else resting >= 0)
    for width in slack, max(slack, allowed / 1e5), max(slack, allowed / 1e3):
        enough = allowed if bounded or width > slack else 1e-10 * scale
        if loss > enough and not process.has_opponent:
            quick = optimum._replace(policy=_quickest(process, optimum, width, fixed, settings))
            if (less := _loss(process, quick, settings)) < loss:
                optimum, loss = quick, less
    if not max(error, loss) <= allowed:
        raise NotCertified(max(error, loss) / max(scale, 1e-300))
    return optimum._replace(loss=loss)


def _quickest(
    process: Process, optimum: Optimum, slack: float, fixed: Flags, settings: Settings
) -> Ints:
    """Return the choices within `slack` of the best that take the fewest steps to finish."""
    ties = tied_pairs(process, optimum.values, slack, optimum.infinite)[0] & process.by_pair(~fixed)
    rows = pair_table(process, ties)
    rows = rows._replace(
        reward=np.full_like(rows.reward, -1), reward_free=np.zeros_like(rows.reward_free)
    )
    timer = from_pair_table(replace(process, reward_error=0), rows)
    try:
        found = optimise(timer, Settings(1e-3, settings.label))
    except NotCertified:
        return optimum.policy
    states = np.flatnonzero((found.policy >= 0) & (found.infinite == 0))
    policy, pairs = optimum.policy.copy(), timer.graph.first_pair[states] + found.policy[states]
    policy[states] = np.flatnonzero(ties)[pairs] - process.graph.first_pair[states]
    return policy


def _loss(process: Process, optimum: Optimum, settings: Settings) -> float:
    """Return how far the picks can fall short of the values, by evaluating each side's."""
    loss = 0.0
    for side in (1, -1) if process.has_opponent else (1,):
        own = process.sense[process.graph.rule] == side
        pairs = process.pairs(optimum.policy) | process.by_pair(~own)
        fixed = from_pair_table(process, pair_table(process, pairs))
        try:
            earned = optimise(fixed, Settings(settings.tolerance / 4, settings.label))
        except (InputError, NotCertified):
            return inf
        if (earned.infinite[:-1] != optimum.infinite).any():
            return inf
        loss = max(loss, largest(earned.values[:-1] - optimum.values) + earned.error)
    return loss
