"""The linear solvers, against dense elimination and closed forms."""

import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from flint import fmpq
from scipy import sparse
from scipy.sparse import linalg

from solvers.numerics import exact, exact_block, linear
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


def test_a_child_that_aborts_is_reported(monkeypatch, tmp_path):
    (tmp_path / "aborts.py").write_text("import os; os._exit(134)")
    monkeypatch.setattr(exact_block, "__file__", str(tmp_path / "aborts.py"))
    with pytest.raises(LimitError, match=r"300 states.*memory"):
        solve_exactly(fair_walk(300))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Other systems may not enforce the limit.")
def test_running_out_of_memory_is_an_error_that_can_be_caught():
    script = (
        "import resource, solvers\n"
        "from tests.solvers.numerics.test_linear import fair_walk, solve_exactly\n"
        "solve_exactly(fair_walk(4))\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 50_000_000,) * 2)\n"
        "try:\n"
        "    solve_exactly(fair_walk(4000))\n"
        "except solvers.LimitError as error:\n"
        "    print(error, solve_exactly(fair_walk(3)).tolist())\n"
    )
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, text=True, env=one_thread, timeout=120)
    assert "lack of memory" in printed
    assert printed.endswith("[3, 4, 3]\n")


def test_clusters_that_seldom_meet():
    """BiCGSTAB wanders on these, and they are too tangled to factorise."""
    generator = np.random.default_rng(0)
    count, size, leak = 12_000, 600, 1e-6
    states = np.arange(count)
    near = (states // size * size)[:, None] + generator.integers(size, size=(count, 3))
    targets = np.column_stack([near, generator.integers(count, size=count)])
    chances = np.tile([(1 - 2 * leak) / 3] * 3 + [leak], count)
    moves = sparse.csr_array((chances, (np.repeat(states, 4), targets.ravel())), (count, count))
    expected = generator.random(count) + generator.random(count // size).repeat(size) / leak
    found = solve_matrix(np.ones(count), moves, expected - moves @ expected)
    assert found == pytest.approx(expected, rel=1e-6)


def test_long_paths_that_are_nearly_sure_are_swept(monkeypatch):
    """Their eigenvalues ring the circle, where no Krylov method beats plain iteration."""
    monkeypatch.setattr(linalg, "gcrotmk", None)
    generator, count = np.random.default_rng(0), 12_000
    others = generator.integers(count, size=(count, 2))
    targets = np.column_stack([generator.permutation(count), others])
    chances = np.tile([0.997, 0.0005, 0.0005], count)
    places = np.repeat(np.arange(count), 3), targets.ravel()
    moves = sparse.csr_array((chances, places), (count, count))
    expected = generator.random(count)
    found = solve_matrix(np.ones(count), moves, expected - moves @ expected)
    assert found == pytest.approx(expected, abs=1e-8)


def test_a_small_cube_that_resists_iteration_is_factorised(monkeypatch):
    """GCROT would take ten times as long."""
    monkeypatch.setattr(linalg, "gcrotmk", None)
    generator, side = np.random.default_rng(0), 16
    count = side**3
    steps = generator.choice([1, -1, side, -side, side**2, -(side**2)], (count, 3))
    targets = (np.arange(count)[:, None] + steps) % count
    chances = np.tile([0.9, 0.1 - 2e-6, 1e-6], count)
    places = np.repeat(np.arange(count), 3), targets.ravel()
    moves = sparse.csr_array((chances, places), (count, count))
    expected = generator.random(count)
    found = solve_matrix(np.ones(count), moves, expected - moves @ expected)
    assert found == pytest.approx(expected, abs=1e-8)


def walk_on_a_line(count, reach):
    offsets = [step for step in range(-reach, reach + 1) if step]
    chances = [0.9999 / len(offsets)] * len(offsets)
    return sparse.diags_array(chances, offsets=offsets, shape=(count, count), format="csr")


def orderings_used(moves, monkeypatch):
    """Solve where quick iteration fails, check the answer, and return how SuperLU was asked."""
    factorise, iterate = linalg.splu, linear.solve_iteratively
    orderings = []

    def recorded(matrix, ordering, **options):
        orderings.append(ordering)
        return factorise(matrix, ordering, **options)

    def only_patiently(*arguments, patient):
        return patient and iterate(*arguments, patient=True)

    monkeypatch.setattr(linalg, "splu", recorded)
    monkeypatch.setattr(linear, "solve_iteratively", only_patiently)
    expected = np.random.default_rng(0).random(moves.shape[0])
    found = solve_matrix(np.ones(len(expected)), moves, expected - moves @ expected)
    assert found == pytest.approx(expected, abs=1e-8)
    return orderings


def test_a_line_is_ordered_by_minimum_degree(monkeypatch):
    assert orderings_used(walk_on_a_line(5000, 3), monkeypatch) == ["MMD_AT_PLUS_A"]


def test_a_restart_is_kept_from_minimum_degree(monkeypatch):
    """It would take quadratic time."""
    count = 5000
    places = np.arange(count), np.full(count, count // 3)
    restart = sparse.csr_array((np.full(count, 1e-5), places), (count, count))
    assert orderings_used(walk_on_a_line(count, 3) + restart, monkeypatch) == ["COLAMD"]


def test_hubs_along_a_band_are_factorised(monkeypatch):
    assert orderings_used(walk_on_a_line(3000, 40), monkeypatch) == ["COLAMD"]


def test_hubs_with_no_band_are_not_factorised(monkeypatch):
    """The factors would be dense."""
    generator, count, degree = np.random.default_rng(0), 3000, 100
    places = np.repeat(np.arange(count), degree), generator.integers(count, size=count * degree)
    moves = sparse.csr_array((np.full(count * degree, 0.9 / degree), places), (count, count))
    assert orderings_used(moves, monkeypatch) == []


def test_a_child_stops_when_its_caller_is_gone():
    class Endless:
        def __reduce__(self):
            return itertools.repeat, ((0, 0, 1),)

    job = pickle.dumps(sys.path) + pickle.dumps((Endless(), [1]))
    # This closes the child's input, and returns once no process holds its output.
    command = [sys.executable, "-P", exact_block.__file__]
    finished = subprocess.run(command, input=job, capture_output=True, timeout=120)
    assert (finished.returncode, finished.stdout, finished.stderr) == (1, b"", b"")


def test_fractions_in_a_daemonic_worker_of_a_script_with_no_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import multiprocessing, solvers\n"
        "import numpy as np\n"
        "def steps(count):\n"
        "    walk = (np.eye(count, k=1) + np.eye(count, k=-1)) / 2\n"
        "    walk[0, 0] = walk[-1, -1] = 0.5\n"
        "    model = solvers.from_arrays([walk], np.ones((count, 1)), terminal=[0, count - 1])\n"
        "    return solvers.solve(model, discount=1, exact=True).values[1]\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    print(steps(300), pool.apply(steps, [301]))\n"
    )
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert printed == "298 299\n"
