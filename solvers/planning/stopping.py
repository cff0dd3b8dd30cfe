"""Solving and certifying a process in which every state can finish, and not finishing loses."""

from collections.abc import Callable
from dataclasses import replace
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from solvers.numbers import Floats, Ints
from solvers.planning.backups import survey, sweep
from solvers.planning.certify import Payoffs, Uncertain, bracket, most_steps, refine
from solvers.planning.chains import evaluate
from solvers.planning.iterate import (
    Goal,
    finishing,
    first_guess,
    greedy,
    iterate_policies,
    iterate_values,
    no_picks,
)
from solvers.planning.process import ROUNDING, Numbers, Process, largest
from solvers.planning.rewrites import renumbered, rounded
from solvers.planning.searches import FAR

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
    stalling: bool = True
    """Whether a minimiser may be on a cycle. Only one side may be able to stay on one."""


class Estimate(NamedTuple):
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


def allowance(process: Process, values: Numbers, tolerance: float) -> float:
    """Return the error that `tolerance` allows. Where values cancel, the rewards set the scale."""
    if process.exact:
        return 0
    return tolerance * max(largest(values), process.blur / process.precision / 1000, process.grain)


def solve_acyclic(process: Process, label: Ints) -> Estimate:
    """Back up each state once, after all those with a lesser `label`."""
    order = np.argsort(label)
    ordered, values = renumbered(process, order), process.zeros()
    sweep(ordered, values)
    values = values[label]
    if process.exact:
        return Estimate(values, "one pass")
    noise, most = process.noise(values), longest_run(ordered)
    return Estimate(values, "one pass", noise * most, noise, most)


def longest_run(ordered: Process) -> float:
    """Return the most moves to expect, where every move leads to an earlier state."""
    timer = rounded(ordered)
    steps = timer.zeros()
    sweep(replace(timer, reward=np.ones(len(timer.reward)), sense=abs(timer.sense)), steps)
    return float(steps.max() * (1 + 1e-9))


def solve_stopping(process: Process, distance: Ints, known: Payoffs, request: Request) -> Estimate:
    """Return the optimal values to within the tolerance, or raise `Uncertain`."""
    if process.exact:
        floats, picks = rounded(process), finishing(process, request.picks)
        iterate_policies(floats, picks, floats.zeros(), lambda _: 0)
        values = iterate_policies(process, picks, process.zeros(), lambda _: 0)
        return Estimate(values, "exact policy iteration" if process.most_choices > 1 else "exact")
    if (distance[:-1] <= distance[1:]).all():
        return _solve_in_order(process, distance, known, request)
    # Nearest a finish first, so that one sweep carries news far. Short keys sort in linear time.
    short = np.max(distance, where=distance < FAR, initial=0) < 2**16 - 2
    order = np.argsort(distance.astype(np.uint16) if short else distance, kind="stable")
    if request.picks is not None:
        request = request._replace(picks=request.picks[order])
    estimate = _solve_in_order(renumbered(process, order), distance[order], known, request)
    for array in estimate.values, estimate.picks:
        if array is not None:
            array[order] = array.copy()
    return estimate


def _solve_in_order(process: Process, distance: Ints, known: Payoffs, request: Request) -> Estimate:
    count = len(process)
    aim = min(request.tolerance, 1e-12) if count <= MODEST else request.tolerance

    def goal(values: Floats) -> float:
        # A third, to leave room for the policy's ties. Unknown steps may be very many.
        steps = most_steps(process, known, values, 0)
        return allowance(process, values, aim) / (3.1 * max(steps, 1) if steps < inf else 1e7)

    values, picks, method = _iterate(process, distance, known, request, goal)
    best, steps, error = no_picks(process), inf, inf
    residual = survey(process, values, picks=best) + process.noise(values)
    allowed = allowance(process, values, request.tolerance)
    if np.isfinite(values).all():
        steps = most_steps(process, known, values, 3 * residual)
        error = residual * steps if residual else 0
    if count > SMALL and error <= allowed:
        return Estimate(values, method, error, residual, steps, best)
    picks = finishing(process, best) if picks is None else picks
    if not np.isfinite(values).all():
        raise Uncertain(inf)
    if count > SMALL:
        error = min(error, bracket(process, values, picks, residual, known.ceiling))
    if count <= SMALL or error > allowed:
        refined, less = refine(process, values, picks, known)
        if count <= SMALL and less > 1e-6 * allowed:
            error = min(error, bracket(process, values, picks, residual, known.ceiling))
        if (less := min(less, error + largest(refined - values))) <= 2 * error:
            values, error = refined, less
            residual = survey(process, values, picks=best) + process.noise(values)
    if not error <= allowance(process, values, request.tolerance) < inf:
        raise Uncertain(error / max(largest(values), ROUNDING))
    return Estimate(values, method, error, residual, steps, best)


def _iterate(
    process: Process, distance: Ints, known: Payoffs, request: Request, goal: Goal
) -> tuple[Floats, Ints | None, str]:
    count, sweeps = len(process), request.sweeps
    depth = int(np.max(distance, where=distance < FAR, initial=0))
    room = first_guess(process, distance)
    values, picks, method = room[:count], request.picks, ""
    bounded = bool(process.leak or known.cost > 0)
    if sweeps is None:
        sure = len(process.probability) == len(process.reward)
        if sure and known.cost > 0 and survey(process, values) <= process.noise(values):
            return values, None, "graph search"
        # Sweeps are slow on long thin graphs, and for a fixed policy.
        sweeps = 1 if bounded and depth < 8 * sqrt(count) and process.most_choices > 1 else inf
    if sweeps < inf:
        method = "value iteration" if sweeps == 1 else "generalised policy iteration"
        if picks is not None:
            values[:] = _values_of(process, finishing(process, picks), values, goal)
        delay = min(depth // 2, int(sqrt(count)))
        if iterate_values(process, room, goal, int(sweeps), delay) and bounded:
            return values, None, method
        picks, method = greedy(process, values) if process.leak else None, f"{method}, then "
    picks = finishing(process, picks).copy()
    rough = bounded and count > MODEST and process.most_choices > 1
    accuracy = (known.cost if known.cost > 0 else survey(process, values)) / 30 if rough else 0
    found = iterate_policies(process, picks, values, goal, accuracy)
    if not process.leak and process.most_choices > 1 and not _steady(process, found, goal):
        # The first policy can take longer to finish than floats can count. A discount hides that.
        eased = replace(process, discount=1 - 1e-9, leak=1e-9)
        iterate_policies(eased, picks, process.zeros(), lambda _: 0)
        picks = finishing(process, picks)
        found = iterate_policies(process, picks, process.zeros(), goal)
    return (
        found,
        picks,
        method + ("policy iteration" if process.most_choices > 1 else "linear solve"),
    )


def _values_of(process: Process, picks: Ints, guess: Floats, goal: Goal) -> Floats:
    values = evaluate(process, picks, guess, goal(guess))
    return values if np.isfinite(values).all() else guess


def _steady(process: Process, values: Floats, goal: Goal) -> bool:
    """Return whether `values` are a fixed point, and not so large that rewards are lost in them."""
    noise = process.noise(values)
    fixed = np.isfinite(values).all() and survey(process, values) <= 2 * max(goal(values), noise)
    return bool(fixed and noise <= 1e-3 * largest(process.reward))
