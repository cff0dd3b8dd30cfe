"""Solving and certifying a process in which every state can finish, and not finishing loses."""

from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import offsets
from solvers.numerics.searches import UNREACHABLE, in_order
from solvers.numerics.vectors import ROUNDING, Numbers, largest
from solvers.planning.certify import (
    NotCertified,
    Payoffs,
    bracket,
    counts_steps,
    most_steps,
    refine,
)
from solvers.planning.methods.modified_policy_iteration import iterate_modified
from solvers.planning.methods.policy_iteration import (
    Goal,
    depth,
    first_guess,
    greedy_policy,
    iterate_policies,
    iterate_values,
    no_policy,
    proper_policy,
)
from solvers.planning.methods.sweeps import sweep
from solvers.planning.process import Process
from solvers.planning.process.backups import bellman_residual
from solvers.planning.process.evaluation import evaluate
from solvers.planning.process.rewrites import in_floats, pair_table, renumbered
from solvers.planning.settings import Settings
from solvers.support.numbers import Floats, Ints

SMALL = 200
"""Up to this many states, values are always refined to the last place."""
MODEST = 2000
"""Up to this many, iteration goes on to about twelve digits."""


class Certified(NamedTuple):
    """Values, with what is known of their error."""

    values: Numbers
    method: str
    error: float = 0
    residual: Any = 0
    """The most that a backup could change them."""
    steps: float = inf
    """The factor from a residual to an error, as from `most_steps`."""
    policy: Ints | None = None
    """The first best choices, where they were found on the way."""


class _Iterated(NamedTuple):
    values: Floats
    method: str
    policy: Ints | None = None
    """A policy that finishes, and has these values."""
    surveyed: tuple[Ints, float] | None = None
    """The best picks and the residual, where the iteration has found them."""


def allowance(process: Process, values: Numbers, tolerance: float) -> float:
    """Return the error that `tolerance` allows. Where values cancel, the rewards set the scale."""
    if process.exact:
        return 0
    return tolerance * max(
        largest(values), process.reward_error / process.precision / 1000, process.grain
    )


def solve_acyclic(process: Process, label: Ints) -> Certified:
    """Back up each state once, after all those with a lesser `label`."""
    order = np.argsort(label)
    ordered, values = renumbered(process, order), process.zeros()
    sweep(ordered, values)
    values = values[label]
    if process.exact:
        return Certified(values, "one pass")
    rounding_error, most = process.rounding_error(values), longest_run(ordered)
    return Certified(values, "one pass", rounding_error * most, rounding_error, most)


def longest_run(ordered: Process) -> float:
    """Return the most moves to expect, where every move leads to an earlier state."""
    timer = in_floats(ordered)
    steps = timer.zeros()
    sweep(replace(timer, reward=np.ones(len(timer.reward)), sense=abs(timer.sense)), steps)
    return float(steps.max() * (1 + 1e-9))


def solve_stopping(
    process: Process, distance: Ints, known: Payoffs, settings: Settings
) -> Certified:
    """Return the optimal values to within the tolerance, or raise `Uncertain`."""
    if process.exact:
        floats, policy = in_floats(process), proper_policy(process, settings.policy)
        iterate_policies(floats, policy, floats.zeros(), lambda _: 0)
        values = iterate_policies(process, policy, process.zeros(), lambda _: 0)
        return Certified(values, "exact policy iteration" if process.most_choices > 1 else "exact")
    if in_order(distance):
        return _solve_in_order(process, distance, known, settings)
    # Nearest a finish first, so that one sweep carries news far. Short keys sort in linear time.
    short = np.max(distance, where=distance < UNREACHABLE, initial=0) < 2**16 - 2
    order = np.argsort(distance.astype(np.uint16) if short else distance, kind="stable")
    if settings.policy is not None:
        settings = settings._replace(policy=settings.policy[order])
    certified = _solve_in_order(renumbered(process, order), distance[order], known, settings)
    for array in certified.values, certified.policy:
        if array is not None:
            array[order] = array.copy()
    return certified


def _solve_in_order(
    process: Process, distance: Ints, known: Payoffs, settings: Settings
) -> Certified:
    count = len(process)
    aim = min(settings.tolerance, 1e-12) if count <= MODEST else settings.tolerance
    room = 3.1 if process.most_choices > 1 else 1.1  # The policy's ties can lose twice the error.

    def goal(values: Floats) -> float:
        # Unknown steps may be very many.
        steps = most_steps(process, known, values, 0)
        return allowance(process, values, aim) / (room * max(steps, 1) if steps < inf else 1e7)

    iterated = _iterate(process, distance, known, settings, goal)
    try:
        return _certify(process, iterated, known, settings)
    except NotCertified:
        if (
            process.stop_probability
            or known.cost > 0
            or process.most_choices == 1
            or process.has_opponent
        ):
            raise
    return _certify(process, _with_fading_toll(process), known, settings)


def _with_fading_toll(process: Process) -> _Iterated:
    """Iterate policies with a toll on each step, and lower it until it is lost in rounding.

    Without one, improvement can stray to a policy that dawdles too long for floats to evaluate.
    """
    policy, values, toll = proper_policy(process), process.zeros(), largest(process.reward) / 10
    while toll > (least := 2 * process.rounding_error(values)):
        toll = max(toll / 100, least)
        tolled = replace(process, reward=process.reward - toll)
        values = iterate_policies(tolled, policy, values, partial(_constant, toll / 4))
        if toll <= 2 * least or not np.isfinite(values).all():
            break
    return _Iterated(values, "policy iteration", policy)


def _constant(value: float, _: Floats) -> float:
    return value


def _certify(
    process: Process, iterated: _Iterated, known: Payoffs, settings: Settings
) -> Certified:
    """Bound the error of `iterated`, refining its values where needed, or raise `Uncertain`."""
    values, method, policy, surveyed = iterated
    count = len(process)
    best, residual = surveyed or _surveyed(process, values)
    residual, steps, error = residual + process.rounding_error(values), inf, inf
    allowed = allowance(process, values, settings.tolerance)
    if np.isfinite(values).all():
        steps = most_steps(process, known, values, 3 * residual)
        error = residual * steps if residual else 0
    if count > SMALL and error <= allowed:
        return Certified(values, method, error, residual, steps, best)
    policy = proper_policy(process, best) if policy is None else policy
    if not np.isfinite(values).all():
        raise NotCertified(inf)
    if count > SMALL and not counts_steps(process, known):
        error = min(error, bracket(process, values, policy, residual))
    if count <= SMALL or error > allowed:
        refined, refined_error = refine(process, values, policy, known)
        if count <= SMALL and refined_error > 1e-6 * allowed:
            error = min(error, bracket(process, values, policy, residual))
        refined_error = min(refined_error, error + largest(refined - values))
        if refined_error <= 2 * error:
            values, error = refined, refined_error
            residual = bellman_residual(process, values, policy=best) + process.rounding_error(
                values
            )
    if not error <= allowance(process, values, settings.tolerance) < inf:
        raise NotCertified(error / max(largest(values), ROUNDING))
    return Certified(values, method, error, residual, steps, best)


def _surveyed(process: Process, values: Floats) -> tuple[Ints, float]:
    policy = no_policy(process)
    return policy, bellman_residual(process, values, policy=policy)


def _iterate(
    process: Process, distance: Ints, known: Payoffs, settings: Settings, goal: Goal
) -> _Iterated:
    """Run the method asked for or the fastest, and finish by policy iteration if that is slow."""
    sweeps, policy, chooses = settings.sweeps, settings.policy, process.most_choices > 1
    values, method = first_guess(process, distance), ""
    bounded, large = bool(process.stop_probability or known.cost > 0), len(process) > MODEST
    if sweeps is None:
        if process.deterministic and known.cost > 0:
            surveyed: tuple[Ints, float] | None = _surveyed(process, values)
            if surveyed and surveyed[1] <= process.rounding_error(values):
                return _Iterated(values, "graph search", None, surveyed)
            if not process.stop_probability and large and chooses:
                return _Iterated(_cheapest_paths(process), "graph search")
        # Sweeps are slow for a fixed policy, on long thin graphs, and with no goal to start from.
        thin = distance[0] == UNREACHABLE or depth(distance) ** 2 > 64 * len(process)
        sweeps = 1 if bounded and chooses and not thin else inf
    if sweeps < inf:
        method = "value iteration" if sweeps == 1 else "generalised policy iteration"
        if policy is not None:
            values[:] = _values_of(process, proper_policy(process, policy), values, goal)
        if iterate_values(process, values, distance, goal, int(sweeps)) and bounded:
            return _Iterated(values, method)
        values = values if np.isfinite(values).all() else first_guess(process, distance)
        policy, method = None, f"{method}, then "
    endless = large and chooses and distance[0] == UNREACHABLE and settings.sweeps != inf
    if endless and (surveyed := iterate_modified(process, values, goal)):
        return _Iterated(values, f"{method}modified policy iteration", None, surveyed)
    if policy is None and (method or distance[0] == UNREACHABLE) and bounded:
        policy = greedy_policy(process, values)
    policy = proper_policy(process, policy).copy()
    rough = bounded and large and chooses
    accuracy = (
        (known.cost if known.cost > 0 else bellman_residual(process, values)) / 30 if rough else 0
    )
    found = iterate_policies(process, policy, values, goal, accuracy)
    if not process.stop_probability and chooses and not _steady(process, found, goal):
        # The first policy can take longer to finish than floats can count. A discount hides that.
        eased = replace(process, discount=1 - 1e-9, stop_probability=1e-9)
        iterate_policies(eased, policy, process.zeros(), lambda _: 0)
        policy = proper_policy(process, policy)
        found = iterate_policies(process, policy, process.zeros(), goal)
    return _Iterated(found, method + ("policy iteration" if chooses else "linear solve"), policy)


def _cheapest_paths(process: Process) -> Floats:
    """Return the values of sure moves that all cost, by Dijkstra's search."""
    from scipy.sparse import csgraph, csr_array

    rows, count = pair_table(process), len(process)
    order = np.argsort(rows.target, kind="stable")
    first = offsets(np.bincount(rows.target, minlength=count)).astype(np.int32)
    # A move that ends may also pay, so all of those are made dearer alike.
    prize = max(rows.reward.max(), 0)
    costs = prize * process.terminal[rows.target] - rows.reward
    back = csr_array((costs[order], rows.owner[order].astype(np.int32), first), (count, count))
    paid = csgraph.dijkstra(back, indices=np.flatnonzero(process.terminal), min_only=True)
    return np.where(process.terminal, 0, prize - paid)


def _values_of(process: Process, policy: Ints, guess: Floats, goal: Goal) -> Floats:
    values = evaluate(process, policy, guess, goal(guess))
    return values if np.isfinite(values).all() else guess


def _steady(process: Process, values: Floats, goal: Goal) -> bool:
    """Return whether `values` are a fixed point, and not so large that rewards are lost in them."""
    rounding_error = process.rounding_error(values)
    fixed = np.isfinite(values).all() and bellman_residual(process, values) <= 2 * max(
        goal(values), rounding_error
    )
    return bool(fixed and rounding_error <= 1e-3 * largest(process.reward))
