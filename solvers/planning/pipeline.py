"""The pipeline behind every planner: analyse, collapse, iterate, certify and lift."""

from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.planning.certify import Uncertain, payoffs
from solvers.planning.choosing import choose, plainly_nearest, tied
from solvers.planning.endless import Collapse, collapse, refuse_cancelling
from solvers.planning.iterate import finishing
from solvers.planning.process import Numbers, Process, largest
from solvers.planning.rewrites import built, listed, mirrored
from solvers.planning.searches import FAR, components, distances, links
from solvers.planning.stopping import (
    SMALL,
    Certified,
    Request,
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
    fate: Ints
    """int8: 1 or −1 where the value is +inf or −inf, else 0."""
    picks: Ints
    method: str
    error: float
    """The most that a value can be from the truth."""
    loss: float
    """The most that the picks can earn less than the values."""


def optimise(process: Process, request: Request) -> Optimum:
    """Return the optimum to within the tolerance, or raise `Uncertain`."""
    ways = links(process) if process.terminal.any() else None
    order = None if ways is None else components(ways, stop_at_cycle=True)
    if order is not None:
        certified = solve_acyclic(process, order)
        if certified.error <= allowance(process, certified.values, request.tolerance):
            return _lift(process, certified, None, request)
    elif process.contested and not request.cyclic_games:
        raise InputError(
            "The graph has a cycle, and games with cycles are solved only at a discount below 1. "
            "Give a discount or a horizon, or make the opponent's turns chance's."
        )
    distance = _from_prizes(process) if ways is None else distances(ways, process.terminal)
    del ways
    if (given := request.picks) is not None:
        picks = finishing(process)
        picks[: len(given)] = np.where(given < 0, picks[: len(given)], given)
        request = request._replace(picks=picks)
    if not process.contested:
        return _optimise_cyclic(process, distance, request)
    # Only the opponent can go round without being discounted, so take its side.
    optimum = _optimise_cyclic(mirrored(process), distance, request)
    return optimum._replace(values=0 - optimum.values, fate=-optimum.fate)


def _from_prizes(process: Process) -> Ints:
    """Return a discounted process's distances to the few states that pay more than is usual.

    Where nothing ends, these stand in for goals in the order of sweeps.
    """
    graph, none = process.graph, np.full(len(process), FAR, np.int32)
    if process.exact or not process.leak:
        return none
    sample = np.linspace(0, len(process) - 1, 201).astype(int)
    rewards = process.reward[graph.first_choice[graph.rule[sample]]]
    if np.count_nonzero(rewards == np.median(rewards)) < 20:  # No reward is usual.
        return none
    best = np.maximum.reduceat(process.reward, graph.first_choice[:-1])[graph.rule]
    prizes = best > np.median(best[sample])
    return distances(links(process), prizes) if prizes.mean() < 0.1 else none


def _optimise_cyclic(process: Process, distance: Ints, request: Request) -> Optimum:
    known, collapsed, solved = payoffs(process, distance), None, process
    all_finish = distance.max() < FAR
    if not process.leak and not (all_finish and (known.cost > 0 or known.even)):
        collapsed = collapse(process, request.label)
        known = known if collapsed is not None else payoffs(process, distance, must_finish=True)
    if all_finish and known.even:
        values = np.where(process.terminal, process.zeros(), known.ceiling)
        certified = Certified(values, "graph search", known.spread, process.noise(values), 0)
        return _lift(process, certified, None, request)
    if collapsed is not None:
        if process.contested and collapsed.fate.any():
            raise InputError(
                "The opponent or chance can keep the agent from its turn for ever while rewards "
                "add up, and games with such loops are not solved. Give the agent a turn there."
            )
        solved, request = collapsed.process, request._replace(picks=None)
        if solved.terminal.all():
            return _lift(process, Certified(solved.zeros(), "graph search"), collapsed, request)
        distance = distances(links(solved), solved.terminal)
        known = payoffs(solved, distance)
    return _lift(process, solve_stopping(solved, distance, known, request), collapsed, request)


def _lift(
    process: Process, certified: Certified, collapsed: Collapse | None, request: Request
) -> Optimum:
    """Return the optimum of the process as it was before any collapse, with ties broken."""
    values, error, residual = certified.values, certified.error, certified.residual
    fate: Ints = np.zeros(len(process), np.int8)
    resting = None
    slack: Any = 2 * residual
    if collapsed is not None:
        values, fate = values[collapsed.node] + collapsed.potential, collapsed.fate
        if not process.exact and collapsed.potential.any():
            blur = collapsed.process.blur
            error += blur + process.noise(collapsed.potential) + process.noise(values)
        slack += 2 * (process.noise(values) + collapsed.process.blur)
        doubt = 0 if process.exact else error + slack
        refuse_cancelling(collapsed.level & (values < -doubt), request.label)
        resting = np.where(values <= doubt, collapsed.resting, np.int32(-1))
    slack = 0 if process.exact else slack
    if process.most_choices <= 1:
        return Optimum(values, fate, finishing(process), certified.method, error, 0)
    best = None if collapsed is not None else certified.picks
    plain = best is not None and plainly_nearest(process, values, best, slack)
    picks = best if plain and best is not None else choose(process, values, slack, fate, resting)
    if collapsed is not None:
        picks = np.where(fate > 0, collapsed.gaining, picks)
    optimum = Optimum(values, fate, picks, certified.method, error, 0)
    if process.exact:
        return optimum

    allowed, scale = allowance(process, values, request.tolerance), largest(values)
    bounded = collapsed is None and certified.steps < inf
    loss = (residual + slack * (not plain)) * certified.steps if bounded else inf
    if loss > (allowed if len(process) > SMALL else 1e-12 * scale):
        loss = min(loss, _loss(process, optimum, request))
    # A policy that only can get nearer may still take longer to finish than floats can count.
    fixed = (fate != 0) | (False if resting is None else resting >= 0)
    for width in slack, max(slack, allowed / 1e5), max(slack, allowed / 1e3):
        enough = allowed if bounded or width > slack else 1e-10 * scale
        if loss > enough and not process.contested:
            quick = optimum._replace(picks=_quickest(process, optimum, width, fixed, request))
            if (less := _loss(process, quick, request)) < loss:
                optimum, loss = quick, less
    if not max(error, loss) <= allowed:
        raise Uncertain(max(error, loss) / max(scale, 1e-300))
    return optimum._replace(loss=loss)


def _quickest(
    process: Process, optimum: Optimum, slack: float, fixed: Flags, request: Request
) -> Ints:
    """Return the choices within `slack` of the best that take the fewest steps to finish."""
    ties = tied(process, optimum.values, slack, optimum.fate)[0] & process.by_pair(~fixed)
    rows = listed(process, ties)
    rows = rows._replace(reward=np.full_like(rows.reward, -1), silent=np.zeros_like(rows.silent))
    timer = built(replace(process, blur=0), rows)
    try:
        found = optimise(timer, Request(1e-3, request.label))
    except Uncertain:
        return optimum.picks
    states = np.flatnonzero((found.picks >= 0) & (found.fate == 0))
    picks, pairs = optimum.picks.copy(), timer.graph.first_pair[states] + found.picks[states]
    picks[states] = np.flatnonzero(ties)[pairs] - process.graph.first_pair[states]
    return picks


def _loss(process: Process, optimum: Optimum, request: Request) -> float:
    """Return how far the picks can fall short of the values, by evaluating each side's."""
    loss = 0.0
    for side in (1, -1) if process.contested else (1,):
        own = process.sense[process.graph.rule] == side
        pairs = process.pairs(optimum.picks) | process.by_pair(~own)
        fixed = built(process, listed(process, pairs))
        try:
            earned = optimise(fixed, Request(request.tolerance / 4, request.label))
        except (InputError, Uncertain):
            return inf
        if (earned.fate[:-1] != optimum.fate).any():
            return inf
        loss = max(loss, largest(earned.values[:-1] - optimum.values) + earned.error)
    return loss
