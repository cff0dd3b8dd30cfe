"""Iterative solution of the linear system for a policy's values.

Conjugate gradients serve where the system is symmetric, as for a uniform walk on a group, and
BiCGSTAB (van der Vorst, 1992) elsewhere. Their sums are taken in one order, whatever the threads.
The last resort is SciPy's GCROT, which is dearer by the step but cannot diverge.

The choice of method reads depth and drift from the numbering, which is mostly nearest the end
first. Any other numbering only costs time, since each round is judged by its true residual.
"""

from collections.abc import Callable
from functools import partial
from math import inf, isqrt
from typing import Any

import numpy as np

from solvers.numerics.preconditioners import (
    Operator,
    gauss_seidel,
    incomplete_factors,
    scaling_and_shift,
)
from solvers.numerics.system import LinearSystem
from solvers.numerics.vectors import ROUNDING, Margin, largest
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats
from solvers.support.progress import report

DEEP = 60
"""From this depth, incomplete factors save more iterations than they cost."""
DEEPEST = 4000
"""A chain this deep is left to direct methods, unless it has drift."""
THIN = 16
"""So is one whose squared depth is this many times its size: a square grid's is about 1 to 4."""
NARROW = 30
"""With this few states at each depth, factorising is quicker even where there is drift."""
STRONG_DRIFT = 0.5
"""Three moves in four lead towards earlier states."""
ROUND = 60
"""The least iterations between two looks at the true residual. A system of n states gets √n, which
cost about as much as factorising it would if it were a grid."""
PATIENT_ROUND = 2000
"""The same where nothing else is left to try."""
SWEEPS = 1000
SWEEPS_PROGRESS = 4
"""A round of plain sweeps, and what it must gain. At worst, all cost about as much as GCROT."""
PROGRESS = 30
PATIENT_PROGRESS = 2
"""A round must cut the residual by this factor to earn another."""
ROUND_GAIN = 1e-10
"""Past this reduction, the residual that a round keeps parts from the true one."""
PATIENT_GAIN = 1e-7
"""The same for the badly conditioned systems that are left to the last resort."""
KEPT_DIRECTIONS = 30
"""GCROT remembers this many of the slowest modes, at the cost of four vectors each."""
WELL_WITHIN = 1 / 2
"""A round leaves alone this share of the goal, and may add as much again."""
NOISE = 16 * ROUNDING
"""The residual that rounding alone can leave, relative to the terms of a row."""
NEGLIGIBLE = 1e-35
"""A residual that is this much smaller than the largest reward is taken for zero."""
SAMPLED_MOVES = 3000
"""Enough to estimate the drift to within a few per cent."""
SAMPLED_ROWS = 20
"""Enough to see that a chain is not symmetric, as a rule."""
ASYMMETRY = 1e-10
"""What rounding can add, for each state, to the two products that symmetry makes equal."""

Krylov = Callable[[LinearSystem, Operator, Floats, float, int], Floats]
"""Takes a system, a preconditioner, a residual, the size to cut it to and the most iterations."""


def solve_iteratively(system: LinearSystem, values: Floats, goal: Margin, patient: bool) -> bool:
    """Correct `values` until the true residual is within `goal` or stops falling; say which.

    Unless `patient`, give up soon, since a direct method may well be quicker.
    """
    # A state with no moves is solved at once.
    np.divide(system.reward, system.diagonal, out=values, where=np.diff(system.first) == 0)
    depth = _depth(system)
    drift = _drift(system)
    is_thin = depth == DEEPEST or depth**2 > THIN * len(values)
    is_narrow = len(values) <= NARROW * depth
    if is_thin and (is_narrow or drift < STRONG_DRIFT) and not patient:
        return False

    method: Krylov = _gcrot if patient else _bicgstab
    iterations = PATIENT_ROUND if patient else max(ROUND, isqrt(len(values)))
    if not patient and abs(drift) < STRONG_DRIFT and _is_symmetric(system):
        method = _conjugate_gradients
        iterations = 2 * ROUND + isqrt(len(values))  # It cannot stall, and a grid takes this many.
    preconditioners = [partial(incomplete_factors, system, depth)]
    if depth <= DEEP and drift <= STRONG_DRIFT:
        preconditioners.insert(0, partial(scaling_and_shift, system))

    progress = PATIENT_PROGRESS if patient else PROGRESS
    for make in preconditioners:
        correct = partial(method, system, make())
        if _iterate(system, values, goal, correct, iterations, progress):
            return True
    return False


def solve_by_sweeps(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    """The same by Gauss-Seidel. On long, nearly sure paths, Krylov methods gain nothing on it."""
    correct = partial(_sweeps, system, gauss_seidel(system))
    return _iterate(system, values, goal, correct, SWEEPS, SWEEPS_PROGRESS)


def _iterate(
    system: LinearSystem,
    values: Floats,
    goal: Margin,
    correct: Callable[[Floats, float, int], Floats],
    iterations: int,
    progress: float,
) -> bool:
    """Add corrections to `values` while each cuts the residual by a factor of `progress`."""
    goal = goal.plus(Margin(NOISE / 2, NEGLIGIBLE * largest(system.reward)))
    residual, allowed = _unsettled(system, values, goal)
    size = largest(residual)
    while size:
        least_allowed = allowed.min(where=residual != 0, initial=inf)
        wanted = max(least_allowed / size, ROUND_GAIN)
        enough = min(wanted, 1 / progress) / 2
        # Scaled, so that squares neither overflow nor vanish.
        corrected = values + size * correct(residual / size, enough, iterations)
        residual, allowed = _unsettled(system, corrected, goal)
        before = size
        size = largest(residual)
        if size < before:
            values[:] = corrected
        if not size < before / progress:
            return _is_only_rounding(system, values, goal)
    return True


def _unsettled(system: LinearSystem, values: Floats, goal: Margin) -> tuple[Floats, Floats]:
    """Return the residual, or all zeros if it is within `goal`, and what that allows.

    Entries well within it are zeroed, or the rounding of large values would drown the residual of
    small ones. Those barely within it are not, since any correction might push them out.
    """
    residual = np.empty(len(values))
    system.multiply(values, residual)
    np.subtract(system.reward, residual, out=residual)
    allowed = goal.at(values)
    sizes = np.abs(residual)
    share = 1 if (sizes <= allowed).all() else WELL_WITHIN
    residual[sizes <= share * allowed] = 0
    return residual, allowed


def _is_only_rounding(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    """Return whether the residual is within `goal` but for the rounding of terms that cancel."""
    sizes = np.abs(values)
    image = np.empty(len(values))
    system.multiply(sizes, image)
    terms = 2 * system.diagonal * sizes - image + np.abs(system.reward)
    residual, _ = _unsettled(system, values, goal.plus(Margin(0, NOISE * terms)))
    return not residual.any()


def _depth(system: LinearSystem) -> int:
    """Estimate the steps from the last state that moves to the first, up to `DEEPEST`."""
    last_moving = int(np.searchsorted(system.first, system.first[-1])) - 1
    return _steps_down(system, max(last_moving, 0))


@adaptive
def _steps_down(system: LinearSystem, state: int) -> int:
    for depth in range(DEEPEST):
        earliest = state
        for entry in range(system.first[state], system.first[state + 1]):
            earliest = min(earliest, int(system.target[entry]))
        if earliest == state:
            return depth
        state = earliest
    return DEEPEST


def _drift(system: LinearSystem) -> float:
    """Estimate the probability of moving to an earlier state, less that of a later one."""
    sample = np.arange(0, len(system.target), 1 + len(system.target) // SAMPLED_MOVES)
    sources = np.searchsorted(system.first, sample, "right") - 1
    towards = np.sign(sources - system.target[sample])
    weight = system.weight[sample]
    return float((towards * weight).sum() / (weight.sum() or 1))


def _is_symmetric(system: LinearSystem) -> bool:
    """Guess from a few rows and, unless all moves are alike, from two unrelated vectors."""
    count = len(system.reward)
    for state in range(0, count, 1 + count // SAMPLED_ROWS):
        for target in system.row(state).tolist():
            back = system.row(target)
            if len(back) and state not in back:
                return False
    if system.common_weight:
        return True
    one = np.random.default_rng(0).random(count) * (np.diff(system.first) > 0)
    other = one * one
    image = np.empty(count)
    system.multiply(one, image)
    forth = _dot(other, image)
    system.multiply(other, image)
    return bool(abs(_dot(one, image) - forth) <= ASYMMETRY * count)


def _dot(one: Floats, other: Floats) -> Any:
    return np.einsum("i,i", one, other)  # Unlike BLAS, it adds in one order on any machine.


def _sweeps(
    system: LinearSystem, precondition: Operator, residual: Floats, enough: float, iterations: int
) -> Floats:
    solution, along, image = np.zeros((3, len(residual)))
    for iteration in range(iterations):
        report("Evaluating a policy", iteration)
        precondition(residual, along)
        system.multiply(along, image)
        if not _advance(solution, residual, 1.0, along, image, enough):
            break
    return solution


def _conjugate_gradients(
    system: LinearSystem, precondition: Operator, residual: Floats, enough: float, iterations: int
) -> Floats:
    solution, direction, image = np.zeros((3, len(residual)))
    rho = inf
    for iteration in range(iterations):
        report("Evaluating a policy", iteration)
        precondition(residual, image)
        last_rho = rho
        rho = _dot(residual, image)
        _turn(direction, image, rho / last_rho, 0.0, image)
        alpha = rho / system.multiply(direction, image)
        if not _advance(solution, residual, alpha, direction, image, enough):
            break
    return solution


def _bicgstab(
    system: LinearSystem, precondition: Operator, residual: Floats, enough: float, iterations: int
) -> Floats:
    solution, along, image, second = np.zeros((4, len(residual)))
    # The usual shadow is the first residual, which breaks down where rewards are few.
    shadow = np.random.default_rng(0).uniform(-1, 1, len(residual))
    direction = residual.copy()
    rho = _dot(shadow, residual)
    for iteration in range(iterations):
        report("Evaluating a policy", iteration)
        precondition(direction, along)
        system.multiply(along, image)
        alpha = rho / _dot(shadow, image)
        if not _advance(solution, residual, alpha, along, image, enough):
            break
        precondition(residual, along)
        system.multiply(along, second)
        omega = _dot(second, residual) / _dot(second, second)
        if not _advance(solution, residual, omega, along, second, enough):
            break
        last_rho = rho
        rho = _dot(shadow, residual)
        _turn(direction, residual, rho / last_rho * alpha / omega, omega, image)
    return solution


def _gcrot(
    system: LinearSystem, precondition: Operator, residual: Floats, enough: float, iterations: int
) -> Floats:
    from scipy.sparse import linalg

    def as_matrix(operator: Operator) -> Any:
        def image(vector: Floats) -> Floats:
            out = np.empty(len(vector))
            operator(np.ascontiguousarray(vector), out)
            return out

        return linalg.LinearOperator((len(residual), len(residual)), image, dtype=float)

    report("Evaluating a policy", 0)
    solution: Floats = linalg.gcrotmk(
        as_matrix(system.multiply),
        residual,
        M=as_matrix(precondition),
        rtol=PATIENT_GAIN,
        atol=enough,
        m=KEPT_DIRECTIONS,
        maxiter=iterations // KEPT_DIRECTIONS,
    )[0]
    return solution


@adaptive
def _advance(
    solution: Floats, residual: Floats, step: float, along: Floats, image: Floats, enough: float
) -> int:
    """Take a step, and count the states whose residual is still more than `enough`."""
    unsettled = 0
    for state in range(len(solution)):
        solution[state] += step * along[state]
        residual[state] -= step * image[state]
        unsettled += abs(residual[state]) > enough
    return unsettled


@adaptive
def _turn(direction: Floats, residual: Floats, beta: float, omega: float, image: Floats) -> None:
    """Write the next direction of search: p = r + β (p − ω v)."""
    for state in range(len(direction)):
        direction[state] = residual[state] + beta * (direction[state] - omega * image[state])
