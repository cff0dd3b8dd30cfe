"""The linear solvers, against dense elimination and closed forms."""

import subprocess

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse

from solvers.numerics import exact
from solvers.numerics.linear import LinearSystem, solve_exactly, solve_matrix
from solvers.support.errors import LimitError


@pytest.mark.parametrize("count", [40, 300])
@pytest.mark.parametrize("moves", [1, 2, 6])
@pytest.mark.parametrize("transposed", [False, True])
def test_random_chains(count, moves, transposed):
    generator = np.random.default_rng([count, moves])
    places = np.repeat(np.arange(count), moves), generator.integers(count, size=count * moves)
    matrix = sparse.csr_array((np.full(count * moves, 0.99 / moves), places), (count, count))
    matrix = matrix.T.tocsr() if transposed else matrix
    given = generator.normal(size=count)
    expected = np.linalg.solve(np.eye(count) - matrix.toarray(), given)
    assert solve_matrix(np.ones(count), matrix, given) == pytest.approx(expected, abs=1e-9)


def fair_walk(count):
    """The steps to leave a path, which are (i + 1)(count − i) from state i."""
    rows = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(count, count), format="csr")
    ones = np.full(count, fmpq(1))
    return LinearSystem(rows.indptr, rows.indices, np.full(rows.nnz, fmpq(1, 2)), ones, ones.copy())


@pytest.mark.parametrize("largest_in_process", [5, 50])
def test_fractions_here_and_in_a_child_process(largest_in_process, monkeypatch):
    monkeypatch.setattr(exact, "LARGEST_BLOCK_IN_PROCESS", largest_in_process)
    assert solve_exactly(fair_walk(20)).tolist() == [(i + 1) * (20 - i) for i in range(20)]


def test_a_child_that_aborts_is_reported(monkeypatch):
    monkeypatch.setattr(exact, "LARGEST_BLOCK_IN_PROCESS", 5)
    monkeypatch.setattr(
        subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, -6)
    )
    with pytest.raises(LimitError, match=r"20 states.*memory"):
        solve_exactly(fair_walk(20))
