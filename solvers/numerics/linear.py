"""Linear systems of a Markov chain that ends, each solved as its shape suggests."""

from typing import Any

import numpy as np

from solvers.numerics.krylov import LinearSystem, Noise, solve_iteratively
from solvers.numerics.searches import Links, strong_components
from solvers.numerics.vectors import Numbers, largest
from solvers.support.errors import LimitError
from solvers.support.numbers import Floats

DENSE = 96
"""The most states for dense elimination. BLAS uses threads from 100, and its rounding may vary."""
WIDEST_BAND = 2500
"""Sparse elimination takes time like the cube of the bandwidth, and cannot be interrupted."""
LARGEST_EXACT_BLOCK = 4000


def solve_matrix(diagonal: Floats, moves: Any, given: Floats) -> Floats:
    """Solve (diagonal − moves) · x = given, where `moves` is in SciPy's compressed rows."""
    rows = moves.indptr.astype(np.int64), moves.indices.astype(np.uint32), moves.data
    chain = LinearSystem(*rows, diagonal, given.copy())
    with np.errstate(all="ignore"):
        return solve_system(chain, np.zeros(len(given)), 0, lambda values: 1e-14 * largest(values))


def solve_system(chain: LinearSystem, guess: Floats, goal: float, rounding_error: Noise) -> Floats:
    if len(guess) <= DENSE:
        return _solve_densely(chain)
    if chain.breadth <= 1 and np.diff(chain.first).max() <= 1:
        return _solve_by_doubling(chain)
    values = guess * (np.diff(chain.first) > 0) if chain.even else guess.copy()
    if solve_iteratively(chain, values, goal, rounding_error, patient=False):
        return values
    if (eliminated := _solve_sparsely(chain)) is None:
        solve_iteratively(chain, values, goal, rounding_error, patient=True)
    return values if eliminated is None else eliminated


def _solve_by_doubling(chain: LinearSystem) -> Floats:
    """Where each state has one successor, add up 1, 2, 4, … steps at a time."""
    count, moves = len(chain.reward), np.diff(chain.first) > 0
    after, share = np.arange(count), np.zeros(count)
    after[moves], share[moves] = chain.target, chain.weight / chain.diagonal[moves]
    values = chain.reward / chain.diagonal
    for _ in range(64):
        values += share * values[after]
        share, after = share * share[after], after[after]
        if not share.any():
            return values
    return values * np.nan


def _solve_densely(chain: LinearSystem) -> Floats:
    matrix = np.diag(chain.diagonal)
    sources = np.repeat(np.arange(len(matrix)), np.diff(chain.first))
    np.subtract.at(matrix, (sources, chain.target), chain.weight)
    try:
        return np.asarray(np.linalg.solve(matrix, chain.reward), float)
    except np.linalg.LinAlgError:
        return np.full(len(matrix), np.nan)


def _solve_sparsely(chain: LinearSystem) -> Floats | None:
    """Solve by sparse elimination, unless the factors would be too large."""
    from scipy.sparse import csgraph, csr_array, diags_array, linalg

    count = len(chain.reward)
    moves = csr_array(
        (chain.weight, chain.target.astype(np.int32), chain.first), (count, count), copy=True
    )
    moves.eliminate_zeros()
    # States that very many lead to, such as a start to fall back to, cost little.
    arrivals = np.bincount(chain.target, minlength=count)
    ordinary = np.flatnonzero(arrivals <= count**0.5)
    rest = moves[ordinary][:, ordinary].tocoo()
    place = np.argsort(csgraph.reverse_cuthill_mckee(rest.tocsr())) if rest.nnz else ordinary
    if np.abs(place[rest.row] - place[rest.col]).max(initial=0) > WIDEST_BAND:
        return None
    matrix = (diags_array(chain.diagonal) - moves).tocsc()
    try:
        factors = linalg.splu(
            matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
    except RuntimeError:  # Singular, as far as floats can tell.
        return np.full(count, np.nan)
    values: Floats = factors.solve(chain.reward)
    values += factors.solve(chain.reward - matrix @ values)
    return values


def solve_exactly(chain: LinearSystem) -> Numbers:
    """Solve the strong components one at a time, each after those that it leads to."""
    from flint import fmpq_mat

    usable = np.asarray(chain.weight != 0)
    label = strong_components(Links(chain.first, chain.target.astype(np.int32), usable))
    assert label is not None
    sizes = np.bincount(label)
    if sizes.max() > LARGEST_EXACT_BLOCK:
        raise LimitError(
            f"Exact arithmetic takes up to {LARGEST_EXACT_BLOCK:,} states that all lead to each "
            f"other, and here are {sizes.max():,}. Leave out exact=True, or reduce by symmetry."
        )
    values = chain.reward.copy()
    first, targets = chain.first.tolist(), chain.target.tolist()
    for block in np.split(np.argsort(label, kind="stable"), np.cumsum(sizes)[:-1]):
        places = {state: place for place, state in enumerate(block.tolist())}
        matrix = fmpq_mat(len(block), len(block))
        for state, row in places.items():
            matrix[row, row] = chain.diagonal[state]
            for entry in range(first[state], first[state + 1]):
                if targets[entry] in places:
                    matrix[row, places[targets[entry]]] -= chain.weight[entry]
                else:
                    values[state] += chain.weight[entry] * values[targets[entry]]
        values[block] = matrix.solve(fmpq_mat(len(block), 1, list(values[block]))).entries()
    return values
