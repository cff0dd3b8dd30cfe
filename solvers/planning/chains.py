"""The values of a fixed policy that finishes: a linear system, solved as its size suggests."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from solvers.errors import LimitError
from solvers.numbers import Floats, Ints
from solvers.planning.process import Graph, Numbers, Process, Terms, largest
from solvers.planning.running import adaptive, helper, stretches
from solvers.planning.searches import Links, components
from solvers.progress import report

DENSE = 96
"""The most states for dense elimination. BLAS uses threads from 100, and its rounding may vary."""
WIDEST_BAND = 4000
"""Sparse elimination takes time like the cube of the bandwidth, and cannot be interrupted."""
LARGEST_EXACT_BLOCK = 4000

Noise = Callable[[Floats], float]
"""Gives the residual that rounding alone would leave at these values."""


class Chain(NamedTuple):
    """The system (diagonal − moves) · values = reward. A row lists its earlier states first."""

    first: Ints
    middle: Ints
    target: Ints
    weight: Numbers
    diagonal: Numbers
    reward: Numbers


def evaluate(process: Process, picks: Ints, guess: Numbers, residual: float) -> Numbers:
    """Return the values of `picks`, so that a backup changes them by about `residual` at most.

    Floats may fall short of that, or give NaN: it is for the certificate to judge the answer.
    """
    chain = _chain(process, picks)
    return _solve_exactly(chain) if process.exact else _solve(chain, guess, residual, process.noise)


def solve_matrix(diagonal: Floats, moves: Any, given: Floats) -> Floats:
    """Solve (diagonal − moves) · x = given, where `moves` is in SciPy's compressed rows."""
    moves.sort_indices()
    first = moves.indptr.astype(np.int64)
    rows = np.repeat(np.arange(len(given)), np.diff(first))
    middle = first[:-1] + np.bincount(rows[moves.indices < rows], minlength=len(given))
    chain = Chain(
        first, middle, moves.indices.astype(np.uint32), moves.data, diagonal, given.copy()
    )
    return _solve(chain, np.zeros(len(given)), 0, lambda values: 1e-14 * largest(values))


def evaluate_partly(process: Process, picks: Ints, values: Floats, sweeps: int) -> None:
    """Move `values` towards those of `picks` by so many sweeps, in place."""
    chain, residual, step = _chain(process, picks), process.zeros(), process.zeros()
    # A state that the policy never leaves has nothing to divide by, and takes a plain backup.
    pivots = 1 / np.where(chain.diagonal > 0, chain.diagonal, 1)
    for _ in range(sweeps):
        if _residual(chain, values, residual) <= process.noise(values):
            break
        _forward(chain, pivots, residual, step)
        values += step


def _chain(process: Process, picks: Ints) -> Chain:
    graph, count = process.graph, len(process)
    room = count * int(np.diff(graph.first_outcome).max(initial=0))
    if room > len(graph.neighbours):
        choice = (graph.first_choice[graph.rule] + picks)[picks >= 0]
        room = int(np.diff(graph.first_outcome)[choice].sum())
    ends = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    numbers = process.zeros(room + 1), process.zeros(), process.zeros()
    chain = Chain(*ends, np.empty(room + 1, np.uint32), *numbers)
    for low, high in stretches(count):
        _extract(graph, process.terms, picks, chain, low, high)
    return chain._replace(target=chain.target[: ends[0][-1]], weight=chain.weight[: ends[0][-1]])


def _solve(chain: Chain, guess: Floats, goal: float, noise: Noise) -> Floats:
    if len(guess) <= DENSE:
        return _solve_densely(chain)
    values, converged = _solve_iteratively(chain, guess.copy(), goal, noise)
    return values if converged else _solve_sparsely(chain, values)


def _solve_densely(chain: Chain) -> Floats:
    matrix = np.diag(chain.diagonal)
    sources = np.repeat(np.arange(len(matrix)), np.diff(chain.first))
    np.subtract.at(matrix, (sources, chain.target), chain.weight)
    try:
        return np.asarray(np.linalg.solve(matrix, chain.reward), float)
    except np.linalg.LinAlgError:
        return np.full(len(matrix), np.nan)


def _solve_iteratively(
    chain: Chain, values: Floats, goal: float, noise: Noise
) -> tuple[Floats, bool]:
    """Correct `values` until the true residual is small or stops falling; say if it is small."""
    pivots, residual = np.empty((2, len(values)))
    _factorise(chain, pivots, residual)
    before, budget = np.inf, iter(range(100 + int(len(values) ** 0.5)))
    while True:
        left = _residual(chain, values, residual)
        if left <= max(goal, noise(values) / 4) or not left < before / 2:
            return values, left <= max(goal, noise(values))
        before = left
        correction = _bicgstab(chain, pivots, residual, max(goal / left / 2, 1e-10), budget)
        if np.isfinite(correction).all():
            values += correction


def _bicgstab(
    chain: Chain, pivots: Floats, given: Floats, reduction: float, budget: Iterator[int]
) -> Floats:
    """Solve for `given` by BiCGSTAB (van der Vorst, 1992), preconditioned as by Eisenstat (1981)."""
    residual, direction, image, second, solution, back, forth = np.zeros((7, len(given)))
    _forward(chain, pivots, given, residual)
    shadow, enough = given, reduction * largest(residual)
    shadow[:] = direction[:] = residual

    def multiply(vector: Floats, out: Floats) -> None:
        _backward(chain, pivots, vector, back)
        _finish_product(chain, pivots, vector, back, forth, out)

    def dot(one: Floats, other: Floats) -> Any:
        return np.einsum("i,i", one, other)  # Unlike BLAS, it adds in one order on any machine.

    agreement = dot(shadow, residual)
    for iteration in budget:
        report("Evaluating a policy", iteration)
        multiply(direction, image)
        step = agreement / dot(shadow, image)
        if not _advance(solution, residual, step, direction, image) > enough:
            break
        multiply(residual, second)
        smoothing = dot(second, residual) / dot(second, second)
        if not _advance(solution, residual, smoothing, residual, second) > enough:
            break
        before, agreement = agreement, dot(shadow, residual)
        _turn(direction, residual, image, agreement / before * step / smoothing, smoothing)
    _backward(chain, pivots, solution, given)
    return given


def _solve_sparsely(chain: Chain, fallback: Floats) -> Floats:
    from scipy.sparse import csgraph, csr_array, diags_array, linalg

    count = len(fallback)
    moves = csr_array((chain.weight, chain.target.astype(np.int32), chain.first), (count, count))
    # States that very many lead to, such as a start to fall back to, cost little.
    arrivals = np.bincount(chain.target, minlength=count)
    ordinary = np.flatnonzero(arrivals <= count**0.5)
    rest = moves[ordinary][:, ordinary].tocoo()
    place = np.argsort(csgraph.reverse_cuthill_mckee(rest.tocsr())) if rest.nnz else ordinary
    if np.abs(place[rest.row] - place[rest.col]).max(initial=0) > WIDEST_BAND:
        return fallback
    matrix = (diags_array(chain.diagonal) - moves).tocsc()
    try:
        factors = linalg.splu(matrix, diag_pivot_thresh=0)
    except RuntimeError:  # Singular, as far as floats can tell.
        return np.full(count, np.nan)
    values: Floats = factors.solve(chain.reward)
    return values + factors.solve(chain.reward - matrix @ values)


def _solve_exactly(chain: Chain) -> Numbers:
    """Solve the strong components one at a time, each after those that it leads to."""
    from flint import fmpq_mat

    usable = np.ones(len(chain.target), bool)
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
def _extract(graph: Graph, terms: Terms, picks: Ints, chain: Chain, low: int, high: int) -> None:
    for state in range(low, high):
        end, row = chain.first[state], graph.first_slot[state]
        # Adding up what leaves is more accurate than taking what stays from 1.
        chain.diagonal[state] = 1 - terms.discount if picks[state] >= 0 else terms.discount * 0 + 1
        chain.middle[state] = end
        if picks[state] >= 0:
            choice, leaving = (
                graph.first_choice[graph.rule[state]] + picks[state],
                chain.diagonal[state],
            )
            for later in range(2):
                chain.middle[state] = end
                for outcome in range(graph.first_outcome[choice], graph.first_outcome[choice + 1]):
                    target = graph.neighbours[row + graph.slot[outcome]]
                    chain.target[end] = target
                    chain.weight[end] = terms.discount * terms.probability[outcome]
                    end += int(target > state if later else target < state)
            for entry in range(chain.first[state], end):
                leaving += chain.weight[entry]
            chain.diagonal[state], chain.reward[state] = leaving, terms.reward[choice]
        chain.first[state + 1] = end


@adaptive
def _residual(chain: Chain, values: Floats, residual: Floats) -> float:
    most = 0.0
    for state in range(len(values)):
        total = chain.reward[state] - chain.diagonal[state] * values[state]
        for entry in range(chain.first[state], chain.first[state + 1]):
            total += chain.weight[np.uint64(entry)] * values[chain.target[np.uint64(entry)]]
        residual[state], most = total, max(most, abs(total))
    return most


@adaptive
def _factorise(chain: Chain, pivots: Floats, onward: Floats) -> None:
    """Write the inverse pivots of an incomplete elimination that keeps the sum of each row.

    Keeping the sums makes it exact for a shift of all values alike, which is the slowest error.
    """
    for state in range(len(pivots)):
        pivot, later = chain.diagonal[state], 0.0
        for entry in range(chain.first[state], chain.middle[state]):
            pivot -= chain.weight[entry] * onward[chain.target[entry]]
        for entry in range(chain.middle[state], chain.first[state + 1]):
            later += chain.weight[entry]
        pivots[state] = 1 / (
            pivot if pivot > 1e-12 * chain.diagonal[state] else chain.diagonal[state]
        )
        onward[state] = later * pivots[state]


@helper
def _gather(chain: Chain, start: int, stop: int, values: Floats) -> float:
    total = 0.0
    for entry in range(start, stop):
        total += chain.weight[np.uint64(entry)] * values[chain.target[np.uint64(entry)]]
    return total


@adaptive
def _forward(chain: Chain, pivots: Floats, given: Floats, out: Floats) -> None:
    for state in range(len(pivots)):
        earlier = _gather(chain, chain.first[state], chain.middle[state], out)
        out[state] = (given[state] + earlier) * pivots[state]


@adaptive
def _backward(chain: Chain, pivots: Floats, given: Floats, out: Floats) -> None:
    for state in range(len(pivots) - 1, -1, -1):
        later = _gather(chain, chain.middle[state], chain.first[state + 1], out)
        out[state] = given[state] + later * pivots[state]


@adaptive
def _finish_product(
    chain: Chain, pivots: Floats, given: Floats, back: Floats, forth: Floats, out: Floats
) -> None:
    for state in range(len(pivots)):
        earlier = _gather(chain, chain.first[state], chain.middle[state], forth)
        own = (chain.diagonal[state] * pivots[state] - 2) * back[state]
        forth[state] = given[state] + own + earlier * pivots[state]
        out[state] = back[state] + forth[state]


@adaptive
def _advance(
    solution: Floats, residual: Floats, step: float, along: Floats, image: Floats
) -> float:
    most = 0.0
    for state in range(len(solution)):
        solution[state] += step * along[state]
        residual[state] -= step * image[state]
        most = max(most, abs(residual[state]))
    return most


@adaptive
def _turn(
    direction: Floats, residual: Floats, image: Floats, keep: float, smoothing: float
) -> None:
    for state in range(len(direction)):
        direction[state] = residual[state] + keep * (direction[state] - smoothing * image[state])
