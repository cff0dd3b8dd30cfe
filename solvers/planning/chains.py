"""The values of a fixed policy that finishes: a linear system, solved as its size suggests."""

from functools import partial
from typing import Any

import numpy as np

from solvers.mdp.model import offsets
from solvers.planning.krylov import Chain, Noise, solve_iteratively
from solvers.planning.process import Graph, Numbers, Process, Terms, largest
from solvers.planning.searches import Links, components
from solvers.support.errors import LimitError
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.threads import in_blocks

DENSE = 96
"""The most states for dense elimination. BLAS uses threads from 100, and its rounding may vary."""
WIDEST_BAND = 2500
"""Sparse elimination takes time like the cube of the bandwidth, and cannot be interrupted."""
LARGEST_EXACT_BLOCK = 4000


def evaluate(process: Process, picks: Ints, guess: Numbers, residual: float) -> Numbers:
    """Return the values of `picks`, so that a backup changes them by about `residual` at most.

    Floats may fall short of that, or give NaN: it is for the certificate to judge the answer.
    """
    chain = _chain(process, picks)
    return _solve_exactly(chain) if process.exact else _solve(chain, guess, residual, process.noise)


def solve_matrix(diagonal: Floats, moves: Any, given: Floats) -> Floats:
    """Solve (diagonal − moves) · x = given, where `moves` is in SciPy's compressed rows."""
    rows = moves.indptr.astype(np.int64), moves.indices.astype(np.uint32), moves.data
    chain = Chain(*rows, diagonal, given.copy())
    with np.errstate(all="ignore"):
        return _solve(chain, np.zeros(len(given)), 0, lambda values: 1e-14 * largest(values))


def evaluate_partly(process: Process, picks: Ints, values: Floats, sweeps: int) -> None:
    """Move `values` towards those of `picks` by so many sweeps, in place."""
    chain = _chain(process, picks)
    for _ in range(sweeps):
        if _relax(chain, values) <= process.noise(values):
            break


def _chain(process: Process, picks: Ints) -> Chain:
    graph = process.graph
    choice = np.where(picks < 0, -1, graph.first_choice[graph.rule] + picks)
    first = offsets(np.append(np.diff(graph.first_outcome), 0)[choice])
    numbers = np.empty(first[-1], process.reward.dtype), process.zeros() + 1, process.zeros()
    chain = Chain(first, np.empty(first[-1], np.uint32), *numbers)
    extract = partial(_extract, graph, process.terms, process.leak, choice, chain)
    loops = any(in_blocks(extract, 0, len(process), 0 if process.exact else chain.breadth + 4))
    chances = process.probability
    if process.exact or loops or len(chances) > 10_000 or len(set(chances.tolist())) != 1:
        return chain
    return chain._replace(even=float(process.discount * chances[0]))


def _solve(chain: Chain, guess: Floats, goal: float, noise: Noise) -> Floats:
    if len(guess) <= DENSE:
        return _solve_densely(chain)
    if chain.breadth <= 1 and np.diff(chain.first).max() <= 1:
        return _solve_by_doubling(chain)
    values = guess * (np.diff(chain.first) > 0) if chain.even else guess.copy()
    if solve_iteratively(chain, values, goal, noise, patient=False):
        return values
    if (eliminated := _solve_sparsely(chain)) is None:
        solve_iteratively(chain, values, goal, noise, patient=True)
    return values if eliminated is None else eliminated


def _solve_by_doubling(chain: Chain) -> Floats:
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


def _solve_densely(chain: Chain) -> Floats:
    matrix = np.diag(chain.diagonal)
    sources = np.repeat(np.arange(len(matrix)), np.diff(chain.first))
    np.subtract.at(matrix, (sources, chain.target), chain.weight)
    try:
        return np.asarray(np.linalg.solve(matrix, chain.reward), float)
    except np.linalg.LinAlgError:
        return np.full(len(matrix), np.nan)


def _solve_sparsely(chain: Chain) -> Floats | None:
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


def _solve_exactly(chain: Chain) -> Numbers:
    """Solve the strong components one at a time, each after those that it leads to."""
    from flint import fmpq_mat

    usable = np.asarray(chain.weight != 0)
    label = components(Links(chain.first, chain.target.astype(np.int32), usable))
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


@adaptive
def _extract(
    graph: Graph, terms: Terms, leak: Any, choices: Ints, chain: Chain, low: int, high: int
) -> bool:
    """Write the rows of the states' `choices`, and say if a move stays put.

    Such a move gets no weight, and nor does one that ends.
    """
    loops = False
    for state in range(low, high):
        choice, row, leaving = choices[state], graph.first_slot[state], leak
        if choice < 0:
            continue
        shift = graph.first_outcome[choice] - chain.first[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            outcome = np.uint64(entry + shift)
            target = graph.neighbours[np.uint64(row + graph.slot[outcome])]
            weight = terms.discount * terms.probability[outcome] if target != state else leak * 0
            # Adding up what leaves is more accurate than taking what stays from 1.
            leaving, loops = leaving + weight, loops | (target == state)
            chain.target[np.uint64(entry)] = target
            chain.weight[np.uint64(entry)] = (
                leak * 0 if terms.terminal[np.uint32(target)] else weight
            )
        chain.diagonal[state], chain.reward[state] = leaving, terms.reward[choice]
    return loops


@adaptive
def _relax(chain: Chain, values: Floats) -> float:
    change = 0.0
    for state in range(len(values)):
        total = chain.reward[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            total += chain.weight[entry] * values[chain.target[entry]]
        # A state that the policy never leaves has nothing to divide by, and takes a plain backup.
        total = total / chain.diagonal[state] if chain.diagonal[state] else total + values[state]
        change, values[state] = max(change, abs(total - values[state])), total
    return change
