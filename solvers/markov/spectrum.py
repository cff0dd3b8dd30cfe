"""The second largest modulus among the eigenvalues of a Markov chain.

The eigenvalues are those of the strong components' blocks. Where a block is reversible or normal,
they come from a symmetric matrix, and rounding hardly moves them. Otherwise it can move them far,
so they are found twice, with different rounding, and must agree.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from solvers.support.errors import LimitError
from solvers.support.numbers import Flags, Floats

LARGEST_DENSE = 600
"""Up to this many states, finding every eigenvalue takes no more than about a second."""
LARGEST_FALLBACK = 2500
"""Up to this many it is still bearable, where iteration fails."""
LARGEST_EXACT = 300
"""Up to this many states, the characteristic polynomial settles what floats cannot."""
LARGEST_DENOMINATOR = 10**9
"""A probability is then read as the nearest fraction with no greater denominator."""
AGREEMENT = 1e-7
"""Two answers this close show that rounding has not moved the eigenvalue."""
IDENTITY_SLACK = 1e-11
"""How far rounding can take the two sides of a true identity between probabilities apart."""
ACCURACY = 1e-10
"""The relative residual at which ARPACK stops."""
BASIS = 32
"""The vectors that ARPACK keeps. It needs several for each eigenvalue of a cluster."""
MOST_RESTARTS = 500
"""With `BASIS`, this resolves gaps down to about 10⁻⁷ in a symmetric matrix."""
SHIFT = 1 + 1e-11
"""Just above every eigenvalue, so that inverting pulls the largest apart."""


def second_modulus(matrix: Any, is_closed: Flags) -> float:
    """Return the largest modulus but one, for a chain with one closed class, which `is_closed`."""
    _, label = csgraph.connected_components(matrix, connection="strong")
    sizes = np.bincount(label)
    moduli = [matrix.diagonal()[(sizes[label] == 1) & ~is_closed].max(initial=0)]
    order = np.argsort(label, kind="stable")
    ends = np.cumsum(sizes)
    ordered = matrix if len(sizes) == 1 else matrix[order][:, order]
    for number in np.flatnonzero(sizes > 1):
        part = slice(ends[number] - sizes[number], ends[number])
        rank = 2 if is_closed[order[part.start]] else 1
        moduli.append(_modulus(sparse.csr_array(ordered[part, part]), rank))
    return float(min(max(moduli), 1))


def _modulus(block: Any, rank: int) -> float:
    """Return the largest modulus of an irreducible block, or with `rank` 2 the next."""
    symmetric = _symmetrised(block)
    if symmetric is not None:
        return _largest_singular_value(symmetric, rank)
    if _is_normal(block):
        return _largest_singular_value(block, rank)

    size = block.shape[0]
    if size > LARGEST_DENSE:
        found = _if_stable(_by_arnoldi, block, rank)
        if found is not None:
            return found
    if size <= LARGEST_FALLBACK:
        found = _if_stable(_by_qr_algorithm, block, rank)
        if found is not None:
            return found
    if size <= LARGEST_EXACT:
        return _by_characteristic_polynomial(block, rank)
    raise _beyond_floats()


def _symmetrised(block: Any) -> Any:
    """Return the symmetric matrix that a reversible block is similar to, or else None."""
    block.sort_indices()
    backward = block.T.tocsr()
    backward.sort_indices()
    if not (
        np.array_equal(block.indptr, backward.indptr)
        and np.array_equal(block.indices, backward.indices)
    ):
        return None
    drift = np.log(block.data / backward.data)
    if drift.any():
        # Kolmogorov's criterion: the drifts along edges must be the differences of a potential.
        source = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
        potential = _potential(block, source, drift)
        mismatch = drift - (potential[block.indices] - potential[source])
        if abs(mismatch).max() > IDENTITY_SLACK * max(1, abs(potential).max()):
            return None
    entries = np.sqrt(block.data) * np.sqrt(backward.data)
    return sparse.csr_array((entries, block.indices, block.indptr), block.shape)


def _potential(block: Any, source: Any, drift: Floats) -> Floats:
    """Return the total drift from state 0 to each state, along a spanning tree."""
    _, ancestor = csgraph.breadth_first_order(block, 0)
    is_in_tree = ancestor[block.indices] == source
    potential = np.zeros(block.shape[0])
    potential[block.indices[is_in_tree]] = drift[is_in_tree]
    ancestor[0] = 0
    while ancestor.any():
        potential += potential[ancestor]
        ancestor = ancestor[ancestor]
    return potential


def _is_normal(block: Any) -> bool:
    """Return whether the block commutes with its transpose, as on an abelian group."""
    probe = _start_vector(block)
    commutator = block @ (block.T @ probe) - block.T @ (block @ probe)
    return bool(abs(commutator).max() < IDENTITY_SLACK * block.data.min())


def _largest_singular_value(block: Any, rank: int) -> float:
    """Return the largest singular value or the next. A normal matrix has its moduli for those."""
    size = block.shape[0]
    if size <= LARGEST_DENSE:
        return float(np.linalg.svd(block.toarray(), compute_uv=False)[rank - 1])
    options = {"k": rank, "v0": _start_vector(block), "tol": ACCURACY, "return_eigenvectors": False}
    try:
        if _is_thin(block):
            squared = (block @ block.T).tocsc()
            shifted = squared - SHIFT * sparse.eye_array(size, format="csc")
            factors = linalg.splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0)
            inverse = linalg.LinearOperator(block.shape, factors.solve, dtype=float)
            squares = linalg.eigsh(squared, sigma=SHIFT, OPinv=inverse, **options)
        else:
            backward = block.T.tocsr()
            product = linalg.LinearOperator(
                block.shape, lambda x: block @ (backward @ x), dtype=float
            )
            squares = linalg.eigsh(product, which="LA", ncv=BASIS, maxiter=MOST_RESTARTS, **options)
    except linalg.ArpackError:
        raise _beyond_floats() from None
    return float(np.sqrt(max(squares.min(), 0)))


def _is_thin(block: Any) -> bool:
    """Return whether the graph is as deep as a plane grid: slow to mix, but cheap to factorise."""
    depth = csgraph.dijkstra(block, directed=False, indices=0, unweighted=True).max()
    return bool(4 * depth**2 >= block.shape[0])


def _if_stable(method: Callable[[Any, int], float], block: Any, rank: int) -> float | None:
    """Return what `method` finds, if it finds the same for the transpose in another order."""
    order = np.random.default_rng(0).permutation(block.shape[0])
    try:
        found = method(block, rank)
        again = method(block.T.tocsr()[order][:, order], rank)
    except (linalg.ArpackError, np.linalg.LinAlgError):
        return None
    return found if abs(found - again) <= AGREEMENT else None


def _by_arnoldi(block: Any, rank: int) -> float:
    eigenvalues = linalg.eigs(
        block,
        k=rank + 2,  # The eigenvalue may be one of a conjugate pair.
        v0=_start_vector(block),
        ncv=BASIS,
        maxiter=MOST_RESTARTS,
        tol=ACCURACY,
        return_eigenvectors=False,
    )
    return float(np.sort(abs(eigenvalues))[-rank])


def _by_qr_algorithm(block: Any, rank: int) -> float:
    return float(np.sort(abs(np.linalg.eigvals(block.toarray())))[-rank])


def _by_characteristic_polynomial(block: Any, rank: int) -> float:
    from flint import fmpq, fmpq_mat

    size = block.shape[0]
    matrix = fmpq_mat(size, size)
    for (row, column), entry in block.todok().items():
        simplest = Fraction(entry).limit_denominator(LARGEST_DENOMINATOR)
        matrix[int(row), int(column)] = fmpq(simplest.numerator, simplest.denominator)
    roots = matrix.charpoly().numer().complex_roots()
    return sorted(float(abs(root)) for root, times in roots for _ in range(times))[-rank]


def _start_vector(block: Any) -> Floats:
    return np.random.default_rng(0).standard_normal(int(block.shape[0]))


def _beyond_floats() -> LimitError:
    return LimitError(
        "Floats cannot find the spectral gap of this walk: its eigenvalues are too crowded or too "
        "sensitive. mixing_time measures its speed directly."
    )
