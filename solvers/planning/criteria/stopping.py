"""Solving and certifying a process in which every state can finish, and not finishing loses."""

from math import inf
from typing import NamedTuple

import numpy as np

from solvers.numerics.searches import StrongComponents, in_order
from solvers.numerics.vectors import ROUNDING, TINY, Margin, Numbers, largest
from solvers.planning.certificate.inductive import inductive_bounds
from solvers.planning.certificate.refinement import refine
from solvers.planning.certificate.residual import TIES, error_bounds, first_goal
from solvers.planning.certificate.tolerance import allowance, excess
from solvers.planning.methods import choice
from solvers.planning.methods.choice import Method, choose_methods, sweeps_outwards
from solvers.planning.methods.graph_search import guess_from_distances
from solvers.planning.methods.shape import Shape
from solvers.planning.process import Process
from solvers.planning.process.backups import Residual, residual_of
from solvers.planning.process.renumbering import restored, restored_margin
from solvers.planning.process.searches import made_proper
from solvers.planning.settings import NotCertified, Settings
from solvers.support.numbers import Floats, Ints

MODEST = 2000
MODEST_TOLERANCE = 1e-12
"""Up to this many states more digits cost nothing that would be noticed, so these are sought."""
MOST_TIGHTENINGS = 3
"""One is enough as a rule, since a certificate tells by how much it missed."""
BLIND_TIGHTENING = 1000
"""For when there was no bound at all."""
NEARLY = 1000
"""A closed form that misses by less than this is cheaper to meet than a bound by induction."""
ROUNDINGS_IN_A_TIE = 4
"""Two action values, each rounded, from values that are rounded too."""


class Certified(NamedTuple):
    """Values and a policy, with what is proved of them."""

    values: Numbers
    policy: Ints
    errors: Margin
    """How far each value can be from the optimum, and from what the policy earns."""
    slack: Margin
    """How far apart the values of two equally good choices can seem."""
    covers_ties: bool = False
    """Whether any choices within the slack lose at most `TIES` times the errors."""
    method: str = ""


class _Attempt(NamedTuple):
    certified: Certified
    excess: float = inf
    """The greatest ratio of a state's error to what is allowed there."""
    is_acceptable: bool = False
    """Whether the tolerance is met, if only relative to the largest value."""


def solve_stopping(shape: Shape, settings: Settings) -> Certified:
    """Return the optimal values to within the tolerance, or raise `NotCertified`.

    Where floats cannot give each state its own digits, the largest value sets the scale.
    """
    methods = choose_methods(shape)
    if not sweeps_outwards(shape, methods) or in_order(shape.distance):
        return _solve(shape, methods, settings)
    shape, order = shape.nearest_first()
    found = _solve(shape, methods, settings.renumbered(order))
    return found._replace(
        values=restored(found.values, order),
        policy=restored(found.policy, order),
        errors=restored_margin(found.errors, order),
    )


def _solve(shape: Shape, methods: list[Method], settings: Settings) -> Certified:
    """Try `methods` in turn, and refine the values if that is what their certificate lacks."""
    process = shape.process
    if settings.start is not None:
        values = settings.start * ~process.terminal
    elif sweeps_outwards(shape, methods):
        values = guess_from_distances(shape)
    else:
        values = process.zeros()

    goal = first_goal(shape, _aim(process, settings.tolerance))
    tried = []
    reached = inf
    for method in methods:
        attempt = _run(shape, method, values, goal, settings.tolerance)
        # These two mostly give up before doing anything, and are then not worth naming.
        if attempt or method not in (choice.GRAPH_SEARCH, choice.BY_COMPONENTS):
            tried.append(method.name)
        if attempt is None and method is not methods[-1]:
            continue
        attempt = attempt or _unproved(shape, values, goal, settings.tolerance)
        if attempt.excess > 1 and not _is_always_refined(shape):
            attempt = _refined(shape, attempt, settings.tolerance)
        certified = attempt.certified
        if attempt.is_acceptable:
            return certified._replace(method=", then ".join(tried))
        error = certified.errors.most(certified.values)
        reached = min(reached, error / max(largest(certified.values), ROUNDING))
        values = process.zeros()  # A plateau that is too high is nearly a fixed point too.
    raise NotCertified(reached)


def _run(
    shape: Shape, method: Method, values: Floats, goal: Margin, tolerance: float
) -> _Attempt | None:
    """Run `method` to ever tighter goals until its values are certified, or it gives up."""
    best = None
    for _ in range(MOST_TIGHTENINGS + 1):
        residual = method.run(shape, values, goal)
        if residual is None:
            return None
        attempt = _certify(shape, values, residual, goal, tolerance)
        if attempt.excess <= 1 or _is_always_refined(shape):
            return attempt
        if best and not attempt.excess < best.excess / 2:
            return _best_of(best, attempt)
        kept = attempt._replace(certified=attempt.certified._replace(values=values.copy()))
        best = _best_of(kept, best or kept)
        factor = 2 * attempt.excess if attempt.excess < inf else BLIND_TIGHTENING
        relative, absolute = goal.times(min(residual.excess, 1) / factor)
        goal = Margin(max(relative, shape.process.precision), max(absolute, TINY))
    return best


def _certify(
    shape: Shape, values: Floats, residual: Residual, goal: Margin, tolerance: float
) -> _Attempt:
    """Bound the errors of `values` in the cheapest way that will do."""
    process = shape.process
    if not residual.largest < inf:
        raise NotCertified(inf)
    reached = goal.times(min(residual.excess, 1))
    attempt = _in_closed_form(shape, values, residual, goal, tolerance)
    if _is_always_refined(shape):
        attempt = _refined(shape, attempt, tolerance)
        values = attempt.certified.values
    elif attempt.excess < _gain_from_tightening(process, values, residual):
        return attempt
    if attempt.excess <= 1:
        return attempt

    proved = inductive_bounds(
        shape, _components_to_prove(shape), values, goal, residual.excess, _aim(process, tolerance)
    )
    if proved is None:
        return attempt
    errors, policy = proved
    slack = reached.plus(process.rounding_margin(values)).times(2)
    inductive = Certified(values, policy, Margin(0, errors), slack)
    if not _is_always_refined(shape):
        return _best_of(_judged(shape, inductive, tolerance), attempt)
    return _better(shape, attempt.certified, inductive, tolerance)


def _gain_from_tightening(process: Process, values: Floats, residual: Residual) -> float:
    """Return by what factor a tighter goal can cheaply cut a bound, before rounding takes over."""
    return min(NEARLY, residual.largest / (2 * process.rounding_error(values) + TINY))


def _in_closed_form(
    shape: Shape, values: Floats, residual: Residual, goal: Margin, tolerance: float
) -> _Attempt:
    """Return the first bound in closed form that will do, or else the best."""
    best = _unbounded(values, residual)
    for errors, reached in error_bounds(shape, values, residual, goal):
        certified = Certified(values, residual.policy, errors, reached.times(2), covers_ties=True)
        best = _best_of(best, _judged(shape, certified, tolerance))
        if best.excess <= 1:
            break
    return best


def _unbounded(values: Floats, residual: Residual) -> _Attempt:
    return _Attempt(Certified(values, residual.policy, Margin(0, inf), Margin()))


def _unproved(shape: Shape, values: Floats, goal: Margin, tolerance: float) -> _Attempt:
    """Return the values that every method gave up on, with no bound."""
    residual = residual_of(shape.process, values, goal)
    if not residual.largest < inf:
        raise NotCertified(inf)
    attempt = _unbounded(values, residual)
    return _refined(shape, attempt, tolerance) if _is_always_refined(shape) else attempt


def _refined(shape: Shape, attempt: _Attempt, tolerance: float) -> _Attempt:
    """Return the attempt after iterative refinement, unless that proves less."""
    process = shape.process
    before = attempt.certified
    values, policy, error = refine(shape, before.values, made_proper(process, before.policy))
    if not error <= 2 * before.errors.most(before.values) or error == inf:
        return attempt
    slack = process.rounding_margin(values).times(ROUNDINGS_IN_A_TIE)
    refined = Certified(values, policy, Margin(0, error), slack)
    moved = before.errors.at(before.values) + np.abs(values - before.values)
    earlier = Certified(values, before.policy, Margin(0, moved), slack)
    return _better(shape, refined, earlier, tolerance)


def _better(shape: Shape, one: Certified, other: Certified, tolerance: float) -> _Attempt:
    """Return the better of two certificates for the same values, or both if the policies agree."""
    candidates = [one, other]
    if np.array_equal(one.policy, other.policy):
        least = np.minimum(one.errors.at(one.values), other.errors.at(one.values))
        candidates = [one._replace(errors=Margin(0, least))]
    return _best_of(*(_judged(shape, each, tolerance) for each in candidates))


def _judged(shape: Shape, certified: Certified, tolerance: float) -> _Attempt:
    """Measure a certificate against the tolerance."""
    process = shape.process
    values = certified.values
    ties = TIES if certified.covers_ties and process.most_choices > 1 else 1
    ratio = excess(process, values, certified.policy, certified.errors.times(ties), tolerance)
    if ratio <= 1:
        return _Attempt(certified, ratio, True)
    allowed = allowance(process, values, tolerance)
    return _Attempt(certified, ratio, certified.errors.most(values) <= allowed)


def _best_of(*attempts: _Attempt) -> _Attempt:
    """Return the first within each state's tolerance, or else the nearest that is acceptable."""
    return min(attempts, key=lambda attempt: (not attempt.is_acceptable, max(attempt.excess, 1)))


def _aim(process: Process, tolerance: float) -> float:
    """Return the relative error to try for."""
    return min(tolerance, MODEST_TOLERANCE) if len(process) <= MODEST else tolerance


def _is_always_refined(shape: Shape) -> bool:
    """Return whether the values are always refined, which on few states costs little."""
    return shape.is_small and not shape.is_acyclic


def _components_to_prove(shape: Shape) -> StrongComponents:
    """Return the strong components where they help, and otherwise all the states as one."""
    count = len(shape.process)
    if shape.is_acyclic or (not shape.process.shares_rules and shape.decomposes):
        return shape.components
    states = np.arange(count, dtype=np.int32)
    return StrongComponents(np.zeros_like(states), states, np.array([0, count], np.int32))
