"""Solving and certifying a process in which every state can finish, and not finishing loses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.planning.backups import survey
from solvers.planning.certify import Payoffs, Uncertain, bracket, counts_steps, most_steps, refine
from solvers.planning.chains import evaluate
from solvers.planning.iterate import (
    Goal,
    depth,
    finishing,
    first_guess,
    greedy,
    iterate_policies,
    iterate_values,
    no_picks,
)
from solvers.planning.modified import iterate_modified
from solvers.planning.process import ROUNDING, Numbers, Process, largest
from solvers.planning.rewrites import listed, renumbered, rounded
from solvers.planning.searches import FAR, in_order
from solvers.planning.sweeps import sweep
from solvers.support.numbers import Floats, Ints

SMALL = 200
"""Up to this many states, values are always refined to the last place."""
MODEST = 2000
"""Up to this many, iteration goes on to about twelve digits."""


class Request(NamedTuple):
    """How a planner was asked to work."""

    tolerance: float
    label: Callable[[int], str]
    sweeps: float | None = None
    """Sweeps for each improvement: 1 is value iteration, inf policy iteration, None the fastest."""
    picks: Ints | None = None
    """The policy to start from, with −1 where it is open."""
    cyclic_games: bool = True
    """Whether a game may have cycles, which is safe if only one side can stay on one for ever."""


class Certified(NamedTuple):
    """Values, with what is known of their error."""

    values: Numbers
    method: str
    error: float = 0
    residual: Any = 0
    """The most that a backup could change them."""
    steps: float = inf
    """The factor from a residual to an error, as from `most_steps`."""
    picks: Ints | None = None
    """The first best choices, where they were found on the way."""


class _Iterated(NamedTuple):
    values: Floats
    method: str
    picks: Ints | None = None
    """A policy that finishes, and has these values."""
    surveyed: tuple[Ints, float] | None = None
    """The best picks and the residual, where the iteration has found them."""


def allowance(process: Process, values: Numbers, tolerance: float) -> float:
    """Return the error that `tolerance` allows. Where values cancel, the rewards set the scale."""
    if process.exact:
        return 0
    return tolerance * max(largest(values), process.blur / process.precision / 1000, process.grain)


def solve_acyclic(process: Process, label: Ints) -> Certified:
    """Back up each state once, after all those with a lesser `label`."""
    order = np.argsort(label)
    ordered, values = renumbered(process, order), process.zeros()
    sweep(ordered, values)
    values = values[label]
    if process.exact:
        return Certified(values, "one pass")
    noise, most = process.noise(values), longest_run(ordered)
    return Certified(values, "one pass", noise * most, noise, most)


def longest_run(ordered: Process) -> float:
    """Return the most moves to expect, where every move leads to an earlier state."""
    timer = rounded(ordered)
    steps = timer.zeros()
    sweep(replace(timer, reward=np.ones(len(timer.reward)), sense=abs(timer.sense)), steps)
    return float(steps.max() * (1 + 1e-9))


def solve_stopping(process: Process, distance: Ints, known: Payoffs, request: Request) -> Certified:
    """Return the optimal values to within the tolerance, or raise `Uncertain`."""
    if process.exact:
        floats, picks = rounded(process), finishing(process, request.picks)
        iterate_policies(floats, picks, floats.zeros(), lambda _: 0)
        values = iterate_policies(process, picks, process.zeros(), lambda _: 0)
        return Certified(values, "exact policy iteration" if process.most_choices > 1 else "exact")
    if in_order(distance):
        return _solve_in_order(process, distance, known, request)
    # Nearest a finish first, so that one sweep carries news far. Short keys sort in linear time.
    short = np.max(distance, where=distance < FAR, initial=0) < 2**16 - 2
    order = np.argsort(distance.astype(np.uint16) if short else distance, kind="stable")
    if request.picks is not None:
        request = request._replace(picks=request.picks[order])
    certified = _solve_in_order(renumbered(process, order), distance[order], known, request)
    for array in certified.values, certified.picks:
        if array is not None:
            array[order] = array.copy()
    return certified


def _solve_in_order(
    process: Process, distance: Ints, known: Payoffs, request: Request
) -> Certified:
    count = len(process)
    aim = min(request.tolerance, 1e-12) if count <= MODEST else request.tolerance
    room = 3.1 if process.most_choices > 1 else 1.1  # The policy's ties can lose twice the error.

    def goal(values: Floats) -> float:
        # Unknown steps may be very many.
        steps = most_steps(process, known, values, 0)
        return allowance(process, values, aim) / (room * max(steps, 1) if steps < inf else 1e7)

    iterated = _iterate(process, distance, known, request, goal)
    try:
        return _certify(process, iterated, known, request)
    except Uncertain:
        if process.leak or known.cost > 0 or process.most_choices == 1 or process.contested:
            raise
    return _certify(process, _with_fading_toll(process), known, request)


def _with_fading_toll(process: Process) -> _Iterated:
    """Iterate policies with a toll on each step, and lower it until it is lost in rounding.

    Without one, improvement can stray to a policy that dawdles too long for floats to evaluate.
    """
    picks, values, toll = finishing(process), process.zeros(), largest(process.reward) / 10
    while toll > (least := 2 * process.noise(values)):
        toll = max(toll / 100, least)
        tolled = replace(process, reward=process.reward - toll)
        values = iterate_policies(tolled, picks, values, partial(_constant, toll / 4))
        if toll <= 2 * least or not np.isfinite(values).all():
            break
    return _Iterated(values, "policy iteration", picks)


def _constant(value: float, _: Floats) -> float:
    return value


def _certify(process: Process, iterated: _Iterated, known: Payoffs, request: Request) -> Certified:
    """Bound the error of `iterated`, refining its values where needed, or raise `Uncertain`."""
    values, method, picks, surveyed = iterated
    count = len(process)
    best, residual = surveyed or _surveyed(process, values)
    residual, steps, error = residual + process.noise(values), inf, inf
    allowed = allowance(process, values, request.tolerance)
    if np.isfinite(values).all():
        steps = most_steps(process, known, values, 3 * residual)
        error = residual * steps if residual else 0
    if count > SMALL and error <= allowed:
        return Certified(values, method, error, residual, steps, best)
    picks = finishing(process, best) if picks is None else picks
    if not np.isfinite(values).all():
        raise Uncertain(inf)
    if count > SMALL and not counts_steps(process, known):
        error = min(error, bracket(process, values, picks, residual))
    if count <= SMALL or error > allowed:
        refined, refined_error = refine(process, values, picks, known)
        if count <= SMALL and refined_error > 1e-6 * allowed:
            error = min(error, bracket(process, values, picks, residual))
        refined_error = min(refined_error, error + largest(refined - values))
        if refined_error <= 2 * error:
            values, error = refined, refined_error
            residual = survey(process, values, picks=best) + process.noise(values)
    if not error <= allowance(process, values, request.tolerance) < inf:
        raise Uncertain(error / max(largest(values), ROUNDING))
    return Certified(values, method, error, residual, steps, best)


def _surveyed(process: Process, values: Floats) -> tuple[Ints, float]:
    picks = no_picks(process)
    return picks, survey(process, values, picks=picks)


def _iterate(
    process: Process, distance: Ints, known: Payoffs, request: Request, goal: Goal
) -> _Iterated:
    """Run the method asked for or the fastest, and finish by policy iteration if that is slow."""
    sweeps, picks, chooses = request.sweeps, request.picks, process.most_choices > 1
    values, method = first_guess(process, distance), ""
    bounded, large = bool(process.leak or known.cost > 0), len(process) > MODEST
    if sweeps is None:
        if process.sure and known.cost > 0:
            surveyed: tuple[Ints, float] | None = _surveyed(process, values)
            if surveyed and surveyed[1] <= process.noise(values):
                return _Iterated(values, "graph search", None, surveyed)
            if not process.leak and large and chooses:
                return _Iterated(_cheapest_paths(process), "graph search")
        # Sweeps are slow for a fixed policy, on long thin graphs, and with no goal to start from.
        thin = distance[0] == FAR or depth(distance) ** 2 > 64 * len(process)
        sweeps = 1 if bounded and chooses and not thin else inf
    if sweeps < inf:
        method = "value iteration" if sweeps == 1 else "generalised policy iteration"
        if picks is not None:
            values[:] = _values_of(process, finishing(process, picks), values, goal)
        if iterate_values(process, values, distance, goal, int(sweeps)) and bounded:
            return _Iterated(values, method)
        values = values if np.isfinite(values).all() else first_guess(process, distance)
        picks, method = None, f"{method}, then "
    endless = large and chooses and distance[0] == FAR and request.sweeps != inf
    if endless and (surveyed := iterate_modified(process, values, goal)):
        return _Iterated(values, f"{method}modified policy iteration", None, surveyed)
    if picks is None and (method or distance[0] == FAR) and bounded:
        picks = greedy(process, values)
    picks = finishing(process, picks).copy()
    rough = bounded and large and chooses
    accuracy = (known.cost if known.cost > 0 else survey(process, values)) / 30 if rough else 0
    found = iterate_policies(process, picks, values, goal, accuracy)
    if not process.leak and chooses and not _steady(process, found, goal):
        # The first policy can take longer to finish than floats can count. A discount hides that.
        eased = replace(process, discount=1 - 1e-9, leak=1e-9)
        iterate_policies(eased, picks, process.zeros(), lambda _: 0)
        picks = finishing(process, picks)
        found = iterate_policies(process, picks, process.zeros(), goal)
    return _Iterated(found, method + ("policy iteration" if chooses else "linear solve"), picks)


def _cheapest_paths(process: Process) -> Floats:
    """Return the values of sure moves that all cost, by Dijkstra's search."""
    from scipy.sparse import csgraph, csr_array

    rows, count = listed(process), len(process)
    order = np.argsort(rows.target, kind="stable")
    first = offsets(np.bincount(rows.target, minlength=count)).astype(np.int32)
    # A move that ends may also pay, so all of those are made dearer alike.
    prize = max(rows.reward.max(), 0)
    costs = prize * process.terminal[rows.target] - rows.reward
    back = csr_array((costs[order], rows.owner[order].astype(np.int32), first), (count, count))
    paid = csgraph.dijkstra(back, indices=np.flatnonzero(process.terminal), min_only=True)
    return np.where(process.terminal, 0, prize - paid)


def _values_of(process: Process, picks: Ints, guess: Floats, goal: Goal) -> Floats:
    values = evaluate(process, picks, guess, goal(guess))
    return values if np.isfinite(values).all() else guess


def _steady(process: Process, values: Floats, goal: Goal) -> bool:
    """Return whether `values` are a fixed point, and not so large that rewards are lost in them."""
    noise = process.noise(values)
    fixed = np.isfinite(values).all() and survey(process, values) <= 2 * max(goal(values), noise)
    return bool(fixed and noise <= 1e-3 * largest(process.reward))
