"""Solving the linear system of a Markov chain that ends, by the first method that suits it."""

from collections.abc import Callable
from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from solvers.numerics.elimination import FEW_MOVES, has_few_moves, solve_by_elimination
from solvers.numerics.exact import solve_exactly
from solvers.numerics.krylov import solve_by_sweeps, solve_iteratively
from solvers.numerics.system import LinearSystem
from solvers.numerics.vectors import Margin
from solvers.support.numbers import Flags, Floats

__all__ = [
    "FEW_MOVES",
    "LinearSolver",
    "LinearSystem",
    "solve_exactly",
    "solve_matrix",
    "solve_system",
]

DENSE = 96
"""The most states for dense elimination. BLAS uses threads from 100, and its rounding may vary."""
WIDEST_BAND = 2500
"""Sparse factorisation takes time like the cube of the bandwidth, and cannot be interrupted."""
FLAT = 16
"""A graph whose squared bandwidth is within this multiple of its size is like a plane (a torus has
4), and is quick to factorise. In more dimensions, iteration is quicker."""
CUBED_BAND_PER_STATE = 60_000
"""Up to this ratio, factorising is quicker than GCROT on a system that BiCGSTAB has failed on.
That takes in cubes of about 15,000 states."""
SIDE_PER_COLUMN = 150
"""A plane's factors have few columns alike, so SuperLU takes one more at a time for so many states
along a side."""


class LinearSolver:
    """Solves systems that are much alike, starting each time from the method that last worked.

    A method improves some values in place, and says whether it has finished.
    """

    def __init__(self) -> None:
        self.methods: list[Callable[[LinearSystem, Floats, Margin], bool]] = [
            _eliminate,
            _factorise_few_moves,
            partial(solve_iteratively, patient=False),
            _factorise_if_narrow,
            solve_by_sweeps,
            partial(solve_iteratively, patient=True),
            _factorise_if_possible,
        ]

    def solve(self, system: LinearSystem, guess: Floats, goal: Margin) -> Floats:
        """Return values whose residual is within `goal`, or as small as rounding allows.

        Floats may fall short of that, or give NaN: it is for the caller to judge the answer.
        """
        if len(guess) <= DENSE:
            return _solve_densely(system)
        values = guess.copy()
        for method in self.methods.copy():
            if method(system, values, goal):
                del self.methods[: self.methods.index(method)]
                break
        return values


def solve_system(system: LinearSystem, guess: Floats, goal: Margin) -> Floats:
    """Solve one system, as `LinearSolver` does."""
    return LinearSolver().solve(system, guess, goal)


def solve_matrix(diagonal: Floats, moves: Any, given: Floats) -> Floats:
    """Solve (diagonal − moves) · x = given, where `moves` is in SciPy's compressed rows."""
    system = LinearSystem(
        first=moves.indptr.astype(np.int64),
        target=moves.indices.astype(np.uint32),
        weight=moves.data,
        diagonal=diagonal,
        reward=given.copy(),
        ending=diagonal - moves @ np.ones(len(given)),
    )
    with np.errstate(all="ignore"):
        return solve_system(system, np.zeros(len(given)), Margin())


def _eliminate(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    found = solve_by_elimination(system) if has_few_moves(system) else None
    if found is None:
        return False
    values[:] = found
    return True


def _factorise_few_moves(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    """With few moves, paths are long: iteration is slow, and a good ordering fills in little."""
    return has_few_moves(system) and _factorise(system, values, (FLAT * len(values)) ** (1 / 2))


def _factorise_if_narrow(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    return _factorise(system, values, (CUBED_BAND_PER_STATE * len(values)) ** (1 / 3))


def _factorise_if_possible(system: LinearSystem, values: Floats, goal: Margin) -> bool:
    return _factorise(system, values, WIDEST_BAND)


def _solve_densely(system: LinearSystem) -> Floats:
    matrix = np.diag(system.diagonal)
    sources = np.repeat(np.arange(len(matrix)), np.diff(system.first))
    np.subtract.at(matrix, (sources, system.target), system.weight)
    try:
        # The transpose has a dominant diagonal in each column, so no rows are swapped, and a
        # large value is never subtracted to find a small one.
        inverse = np.linalg.inv(matrix.T).T
    except np.linalg.LinAlgError:
        return np.full(len(matrix), np.nan)
    values: Floats = inverse @ system.reward
    values += inverse @ (system.reward - matrix @ values)
    return values


def _factorise(system: LinearSystem, values: Floats, widest: float) -> bool:
    """Solve by SuperLU, unless the system is large and its band is wider than `widest`."""
    from scipy.sparse import csr_array, diags_array, linalg

    count = len(system.reward)
    rows = system.weight, system.target.astype(np.int32), system.first
    moves = csr_array(rows, (count, count), copy=True)
    moves.eliminate_zeros()
    # A hub is a state that very many lead to, such as a start to fall back to.
    is_hub = np.bincount(moves.indices, minlength=count) > isqrt(count)
    bandwidth = _bandwidth_with_hubs(moves, is_hub) if count > WIDEST_BAND else 0
    if bandwidth > min(widest, WIDEST_BAND):
        return False
    matrix = (diags_array(system.diagonal) - moves).tocsc()
    is_flat = bandwidth**2 <= FLAT * count
    panel = 1 + isqrt(count) // SIDE_PER_COLUMN if is_flat else None
    # Minimum degree fills in half as much, but one hub makes it take quadratic time.
    ordering = "COLAMD" if is_hub.any() else "MMD_AT_PLUS_A"
    try:
        factors = linalg.splu(
            matrix,
            ordering,
            diag_pivot_thresh=0,
            relax=1,  # Merging unlike columns can multiply the fill, by how states are numbered.
            panel_size=panel,
            options={"SymmetricMode": True},
        )
    except RuntimeError:  # Singular, as far as floats can tell.
        values[:] = np.nan
        return True
    values[:] = factors.solve(system.reward)
    values += factors.solve(system.reward - matrix @ values)
    return True


def _bandwidth_with_hubs(moves: Any, is_hub: Flags) -> int:
    """Return the bandwidth when hubs come last. Each then costs as much as one more diagonal."""
    hubs = int(is_hub.sum())
    if not hubs:
        return _bandwidth(moves)
    ordinary = np.flatnonzero(~is_hub)
    bordered = _bandwidth(moves[ordinary][:, ordinary]) + hubs
    if hubs <= isqrt(len(is_hub)):
        return bordered
    return min(bordered, _bandwidth(moves))  # So many may themselves lie along a wide band.


def _bandwidth(moves: Any) -> int:
    """Return how far from the diagonal the moves lie, in the order of Cuthill and McKee."""
    from scipy.sparse import csgraph

    if not moves.nnz:
        return 0
    place = np.argsort(csgraph.reverse_cuthill_mckee(moves))
    entries = moves.tocoo()
    return int(np.abs(place[entries.row] - place[entries.col]).max())
