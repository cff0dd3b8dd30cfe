"""Iterative solution of the linear system for a policy's values.

Conjugate gradients serve where the system is symmetric, as for a uniform walk on a group, and
BiCGSTAB (van der Vorst, 1992) elsewhere. In both, the slowest error is a shift of all values alike,
so each preconditioner is exact for that. Sums are taken in one order, whatever the threads.
"""

from collections.abc import Callable, Iterator
from functools import partial
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.vectors import Numbers, largest
from solvers.support.jit import adaptive
from solvers.support.numbers import Flags, Floats, Ints
from solvers.support.progress import report
from solvers.support.threads import in_blocks

Noise = Callable[[Floats], float]
"""Gives the residual that rounding alone would leave at these values."""
Operator = Callable[[Floats, Floats], Any]
"""Writes its image of the first vector to the second."""
DEEP = 60
"""From this depth, elimination saves more iterations than it costs."""
DEEPEST = 4000
CHUNK = 1024
"""Sums are taken over this many states at a time, wherever the threads' shares end."""


class LinearSystem(NamedTuple):
    """The system (diagonal − moves) · values = reward, with the moves in compressed rows."""

    first: Ints
    target: Ints
    weight: Numbers
    diagonal: Numbers
    reward: Numbers
    even: float = 0.0
    """The weight of every move, where they all have the same. Then `weight` need not be read."""

    @property
    def breadth(self) -> float:
        return len(self.target) / len(self.reward)

    def row(self, state: int) -> Ints:
        return self.target[self.first[state] : self.first[state + 1]]

    def multiply(self, vector: Floats, out: Floats) -> Any:
        """Write the matrix times `vector` to `out`, and return their dot product."""
        sums = np.empty(-(-len(out) // CHUNK))
        in_blocks(partial(_multiply, self, vector, out, sums), 0, len(sums), self.breadth * CHUNK)
        return sums.sum()


def solve_iteratively(
    chain: LinearSystem, values: Floats, goal: float, rounding_error: Noise, patient: bool
) -> bool:
    """Correct `values` until the true residual is small or stops falling; say if it is small.

    Unless `patient`, give up soon on a long graph, where elimination may well be quicker.
    """
    depth, drift = _shape(chain)
    if not patient and drift < 0.5 and depth**2 > min(16 * len(values), DEEPEST**2 - 1):
        return False
    symmetric = not patient and abs(drift) < 0.5 and _is_symmetric(chain)
    method = _conjugate_gradients if symmetric else _bicgstab
    eliminate = partial(_elimination, chain, depth)
    plans = [eliminate] if depth > DEEP or drift > 0.5 else [partial(_averaging, chain), eliminate]
    most = 20_000 if patient else 100 + isqrt(len(values)) if symmetric else 60
    residual = np.empty(len(values))
    for plan in plans:
        precondition, before, budget = plan(), np.inf, iter(range(most))
        while True:
            chain.multiply(values, residual)
            left = largest(np.subtract(chain.reward, residual, out=residual))
            if left <= goal or left <= (floor := rounding_error(values)) / 4:
                return True
            if not left < before / 2:
                break
            before, enough = left, max(goal * 0.9, left * 1e-10, floor / 8)
            residual /= left  # So that squares neither overflow nor vanish.
            correction = left * method(chain, precondition, residual, enough / left, budget)
            if np.isfinite(correction).all():
                values += correction
        if left <= floor:
            return True
    return False


def _shape(chain: LinearSystem) -> tuple[int, float]:
    """Estimate the steps from the last state to the first, and the drift towards earlier ones."""
    state, depth = max(int(np.searchsorted(chain.first, chain.first[-1])) - 1, 0), 0
    while depth < DEEPEST:
        earliest = chain.row(state).min(initial=state)
        if earliest == state:
            break
        state, depth = int(earliest), depth + 1
    sample = np.arange(0, len(chain.target), 1 + len(chain.target) // 3000)
    towards = np.sign(np.searchsorted(chain.first, sample, "right") - 1 - chain.target[sample])
    weight = chain.weight[sample]
    return depth, float((towards * weight).sum() / (weight.sum() or 1))


def _is_symmetric(chain: LinearSystem) -> bool:
    """Look at a few rows and, unless all moves are alike, try two unrelated vectors."""
    for state in range(0, len(chain.reward), 1 + len(chain.reward) // 20):
        for target in chain.row(state).tolist():
            if len(back := chain.row(target)) and state not in back:
                return False
    if chain.even:
        return True
    one = np.random.default_rng(0).random(len(chain.reward)) * (np.diff(chain.first) > 0)
    other, image = one * one, np.empty(len(one))
    chain.multiply(one, image)
    forth = _dot(other, image)
    chain.multiply(other, image)
    return bool(abs(_dot(one, image) - forth) <= 1e-12 * len(one))


def _averaging(chain: LinearSystem) -> Operator:
    """Return a preconditioner for graphs that mix fast: the diagonal, and the best shift."""
    moving, image = np.diff(chain.first) > 0, np.empty(len(chain.reward))
    escape = max(chain.multiply(moving.astype(np.float64), image), 1e-12)
    inverse = (1 / chain.diagonal).astype(np.float32)

    def precondition(given: Floats, out: Floats) -> None:
        _scale(given, inverse, given.sum() / escape, moving, out)

    return precondition


def _elimination(chain: LinearSystem, depth: int) -> Operator:
    """Return a preconditioner for long graphs and strong drift (Gustafsson, 1978).

    It eliminates the farthest states first, and moves what would fill in to the diagonal.
    """
    pivots, onward = np.empty((2, len(chain.reward)))
    _factorise(chain, 1 - min(8 / (depth + 1) ** 2, 0.5) * (depth > 0), pivots, onward)
    return partial(_substitute, chain, pivots)


def _dot(one: Floats, other: Floats) -> Any:
    return np.einsum("i,i", one, other)  # Unlike BLAS, it adds in one order on any machine.


def _conjugate_gradients(
    chain: LinearSystem,
    precondition: Operator,
    residual: Floats,
    enough: float,
    budget: Iterator[int],
) -> Floats:
    solution, direction, image = np.zeros((3, len(residual)))
    agreement = np.inf
    for iteration in budget:
        report("Evaluating a policy", iteration)
        precondition(residual, image)
        before, agreement = agreement, _dot(residual, image)
        _turn(direction, image, agreement / before, 0.0, image)
        step = agreement / chain.multiply(direction, image)
        if not _advance(solution, residual, step, direction, image, enough):
            break
    return solution


def _bicgstab(
    chain: LinearSystem,
    precondition: Operator,
    residual: Floats,
    enough: float,
    budget: Iterator[int],
) -> Floats:
    solution, along, image, second = np.zeros((4, len(residual)))
    # The usual shadow is the first residual, which breaks down where rewards are few.
    shadow, direction = np.random.default_rng(0).random(len(residual)) - 0.5, residual.copy()
    agreement = _dot(shadow, residual)
    for iteration in budget:
        report("Evaluating a policy", iteration)
        precondition(direction, along)
        chain.multiply(along, image)
        step = agreement / _dot(shadow, image)
        if not _advance(solution, residual, step, along, image, enough):
            break
        precondition(residual, along)
        chain.multiply(along, second)
        smoothing = _dot(second, residual) / _dot(second, second)
        if not _advance(solution, residual, smoothing, along, second, enough):
            break
        before, agreement = agreement, _dot(shadow, residual)
        _turn(direction, residual, agreement / before * step / smoothing, smoothing, image)
    return solution


@adaptive
def _multiply(
    chain: LinearSystem, vector: Floats, out: Floats, sums: Floats, low: int, high: int
) -> None:
    for chunk in range(low, high):
        product = 0.0
        for signed in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(out))):
            state, total = np.uint64(signed), 0.0
            entries = range(chain.first[state], chain.first[np.uint64(signed + 1)])
            if chain.even:
                for entry in entries:
                    total += vector[chain.target[np.uint64(entry)]]
                total *= chain.even
            else:
                for entry in entries:
                    total += chain.weight[np.uint64(entry)] * vector[chain.target[np.uint64(entry)]]
            out[state] = total = chain.diagonal[state] * vector[state] - total
            product += total * vector[state]
        sums[chunk] = product


@adaptive
def _factorise(chain: LinearSystem, share: float, pivots: Floats, onward: Floats) -> None:
    """Write the inverse pivots, moving `share` of the fill-in to the diagonal."""
    for state in range(len(pivots) - 1, -1, -1):
        pivot, earlier = chain.diagonal[state], 0.0
        for entry in range(chain.first[state], chain.first[state + 1]):
            if chain.target[entry] > state:
                pivot -= share * chain.weight[entry] * onward[chain.target[entry]]
            else:
                earlier += chain.weight[entry]
        pivots[state] = 1 / (
            pivot if pivot > 1e-9 * chain.diagonal[state] else chain.diagonal[state]
        )
        onward[state] = earlier * pivots[state]


@adaptive
def _substitute(chain: LinearSystem, pivots: Floats, given: Floats, out: Floats) -> None:
    """Solve with both factors. States not yet reached count as 0, which saves a test."""
    for state in range(len(out)):
        out[state] = 0
    for state in range(len(out) - 1, -1, -1):
        total = given[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            total += chain.weight[np.uint64(entry)] * out[chain.target[np.uint64(entry)]]
        out[state] = total * pivots[state]
    for state in range(len(out)):
        total = 0.0
        for entry in range(chain.first[state], chain.first[state + 1]):
            target = chain.target[np.uint64(entry)]
            total += chain.weight[np.uint64(entry)] * (target < state) * out[target]
        out[state] += total * pivots[state]


@adaptive
def _scale(given: Floats, inverse: Numbers, shift: float, moving: Flags, out: Floats) -> None:
    for state in range(len(out)):
        out[state] = given[state] * inverse[state] + shift * moving[state]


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
def _turn(direction: Floats, towards: Floats, keep: float, less: float, image: Floats) -> None:
    for state in range(len(direction)):
        direction[state] = towards[state] + keep * (direction[state] - less * image[state])
