"""Preconditioners for Krylov methods.

The slowest error of a chain is a shift of all values alike, so each is nearly exact for that.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from solvers.numerics.system import LinearSystem
from solvers.numerics.vectors import Numbers
from solvers.support.jit import adaptive
from solvers.support.numbers import Flags, Floats

Operator = Callable[[Floats, Floats], Any]
"""Writes its image of the first vector to the second."""

LEAST_PIVOT = 1e-9
"""A pivot or a chance of ending that is smaller than this is mostly rounding."""
DAMPING = 8
"""A share DAMPING / depth² of the fill-in is dropped, which keeps the factors stable."""


def scaling_and_shift(system: LinearSystem) -> Operator:
    """Return a preconditioner for graphs that mix fast: the diagonal, and the best shift."""
    moving = np.diff(system.first) > 0
    ending = max(float(system.ending.sum(where=moving)), LEAST_PIVOT)
    inverse = (1 / system.diagonal).astype(np.float32)

    def precondition(given: Floats, out: Floats) -> None:
        _scale_and_shift(given, inverse, given.sum() / ending, moving, out)

    return precondition


def incomplete_factors(system: LinearSystem, depth: int) -> Operator:
    """Return a preconditioner for long graphs and strong drift (Gustafsson, 1978).

    It eliminates the last states first, and moves what would fill in to the diagonal.
    """
    left_out = min(DAMPING / (depth + 1) ** 2, 1 / 2)
    pivots, onward = np.empty((2, len(system.reward)))
    _factorise(system, 1 - left_out, pivots, onward)
    return partial(_substitute, system, pivots)


def gauss_seidel(system: LinearSystem) -> Operator:
    """Return a sweep each way. Repeated on its own it converges, as fast as episodes end."""
    return partial(_substitute, system, 1 / system.diagonal)


@adaptive
def _scale_and_shift(
    given: Floats, inverse: Numbers, shift: float, moving: Flags, out: Floats
) -> None:
    for state in range(len(out)):
        out[state] = given[state] * inverse[state] + shift * moving[state]


@adaptive
def _factorise(system: LinearSystem, share: float, pivots: Floats, onward: Floats) -> None:
    """Write the inverse pivots, moving `share` of the fill-in to the diagonal."""
    for state in range(len(pivots) - 1, -1, -1):
        pivot = system.diagonal[state]
        earlier = 0.0
        for entry in range(system.first[state], system.first[state + 1]):
            if system.target[entry] > state:
                pivot -= share * system.weight[entry] * onward[system.target[entry]]
            else:
                earlier += system.weight[entry]
        if not pivot > LEAST_PIVOT * system.diagonal[state]:
            pivot = system.diagonal[state]
        pivots[state] = 1 / pivot
        onward[state] = earlier * pivots[state]


@adaptive
def _substitute(system: LinearSystem, pivots: Floats, given: Floats, out: Floats) -> None:
    """Solve with both factors. States not yet reached count as 0, which saves a test."""
    for state in range(len(out)):
        out[state] = 0
    for state in range(len(out) - 1, -1, -1):
        total = given[state]
        for entry in range(system.first[state], system.first[state + 1]):
            total += system.weight[np.uint64(entry)] * out[system.target[np.uint64(entry)]]
        out[state] = total * pivots[state]
    for state in range(len(out)):
        total = 0.0
        for entry in range(system.first[state], system.first[state + 1]):
            target = system.target[np.uint64(entry)]
            total += system.weight[np.uint64(entry)] * (target < state) * out[target]
        out[state] += total * pivots[state]
