"""Each shape of model gets its method, and the answer of plain policy iteration in SciPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import linalg

import solvers
from tests.solvers.planning.models import ended, improved, policy_values, random_arrays, torus

SIDE = 56
VEERING = 0.75 * np.eye(4, 5) + 0.15 * np.eye(4, 5)[[1, 2, 3, 0]] + [0, 0, 0, 0, 0.1]
SLIP = 0.8 * np.eye(4, 5) + [0.05, 0.05, 0.05, 0.05, 0]


def assert_optimal(model, P, R, discount, method):
    solution = solvers.solve(model)
    truth = improved(P, R, discount, solution.values)
    rounding = 1e-11 * abs(truth).max()
    assert abs(solution.values - truth).max() <= solution.error_bound + rounding
    assert solution.values == pytest.approx(truth, rel=1e-6, abs=rounding)
    earned = policy_values(P, R, discount, solution.policy)
    assert abs(earned - solution.values).max() <= solution.error_bound + rounding
    assert solution.method.startswith(method)


def stages(generator, count, width, retry):
    """Return matrices that lead to the stage before, or with chance `retry` about the same one."""
    states = np.arange(count * width)
    stage = states // width
    P = []
    for _ in range(2):
        onward = np.maximum(stage - 1, 0) * width + generator.integers(width, size=len(states))
        again = stage * width + generator.integers(width, size=len(states))
        chances = np.repeat([1 - retry, retry], len(states))
        places = np.tile(states, 2), np.append(onward, again)
        P.append(sparse.csr_array((chances, places), (len(states),) * 2))
    return P


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("retry", [0.3, 0.9999])
@pytest.mark.parametrize("rewards", [[0, 1, 2], [0, -1], [-1, 0, 1]], ids=str)
def test_strong_components_quick_and_slow(seed, retry, rewards):
    generator = np.random.default_rng(seed)
    R = generator.choice(rewards, (2400, 2)).astype(float)
    model, P, R = ended(stages(generator, 60, 40, retry), R, range(40))
    assert_optimal(model, P, R, 1, "strong components")


@pytest.mark.parametrize("discount", [1, 0.999])
def test_a_deep_grid_with_lopsided_moves(discount):
    model, P, R = ended(torus(SIDE, VEERING), -np.ones((SIDE**2, 4)), [0], discount)
    assert_optimal(model, P, R, discount, "wavefront value iteration")


def test_a_prize_for_ever():
    R = np.zeros((SIDE**2, 4))
    R[0] = 1
    model, P, R = ended(torus(SIDE, SLIP), R, [], 0.999)
    assert_optimal(model, P, R, 0.999, "wavefront value iteration")


@pytest.mark.parametrize("seed", range(2))
def test_reaching_a_goal_past_holes(seed):
    holes = np.random.default_rng(seed).choice(np.arange(1, SIDE**2), SIDE**2 // 20, replace=False)
    P = torus(SIDE, SLIP)
    R = np.column_stack([each[:, [0]].toarray() for each in P])
    model, P, R = ended(P, R, [0, *holes.tolist()])
    assert_optimal(model, P, R, 1, "wavefront value iteration")


def test_a_random_model_with_one_state_that_is_best_never_left():
    P, R = random_arrays(2100)
    P[0] = P[0].tolil()
    P[0][7] = np.arange(2100) == 7
    R[7, 0] = 3
    model, P, R = ended([each.tocsr() for each in P], R, [], 0.999)
    assert_optimal(model, P, R, 0.999, "modified policy iteration")


def test_a_grid_in_three_dimensions_is_never_factorised(monkeypatch):
    """Its factors fill in, so that one would take longer than all the iterations together."""
    monkeypatch.setattr(linalg, "splu", None)
    cells = np.arange(24**3).reshape(24, 24, 24)
    steps = [np.roll(cells, shift, axis).ravel() for shift in (1, -1) for axis in range(3)]
    moves = [sparse.eye_array(cells.size, format="csr")[step] for step in steps]
    P = [(move + sum(moves) / 6) / 2 for move in moves]
    R = np.random.default_rng(0).normal(size=(cells.size, 6))
    solution = solvers.solve(solvers.from_arrays(P, R, discount=0.999))
    assert solution.method.endswith("then policy iteration")
    backed_up = (R.T + 0.999 * np.array([each @ solution.values for each in P])).max(axis=0)
    assert abs(backed_up - solution.values).max() / 0.001 <= 1e-6 * solution.values.max()
