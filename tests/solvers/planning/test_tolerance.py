"""Each state has its own digits right, whatever happens elsewhere."""

import numpy as np
import pytest
from scipy import sparse

import solvers
from tests.reference import graph_of
from tests.solvers.planning.models import ended, policy_values, swept, torus

SLIP = 0.8 * np.eye(4, 5) + [0.05, 0.05, 0.05, 0.05, 0]
every_planner = pytest.mark.parametrize(
    "planner", [solvers.solve, solvers.policy_iteration, solvers.value_iteration]
)


def relatively(expected, floor=0):
    return pytest.approx(expected, rel=1e-6, abs=floor)


@every_planner
@pytest.mark.parametrize("side", [10, 48])
def test_a_huge_penalty_in_a_far_corner_spoils_nothing(planner, side):
    R = np.full((side * side, 4), -1.0)
    R[side * (side + 1) // 2] = -1e12
    model, P, R = ended(torus(side, SLIP), R, [0], 0.95)
    truth = swept(P, R, 0.95, 1400)
    solution = planner(model)
    assert solution.values == relatively(truth)
    assert policy_values(P, R, 0.95, solution.policy) == relatively(truth)
    assert solution.best_actions(2) == [1]


def test_a_huge_penalty_does_not_tie_the_actions_of_a_horizon():
    R = np.full((400, 4), -1.0)
    R[210] = -1e15
    model, P, R = ended(torus(20, SLIP), R, [0])
    solution = solvers.solve(model, horizon=5)
    assert solution.values == relatively(swept(P, R, 1, 5))
    assert solution.best_actions(2) == [1]


@every_planner
@pytest.mark.parametrize("side", [12, 48])
def test_a_far_prize_has_its_digits(planner, side):
    R = np.zeros((side * side, 4))
    R[1] = 1
    model, P, R = ended(torus(side, SLIP), R, [0], 0.6)
    truth = swept(P, R, 0.6, 200)
    solution = planner(model)
    assert solution.values == relatively(truth, floor=1e-18)
    assert policy_values(P, R, 0.6, solution.policy) == relatively(truth, floor=1e-18)


@pytest.mark.parametrize("length", [30, 3000])
def test_a_gamblers_small_chance_has_its_digits(length):
    odds = 1e11 ** (1 / length)
    up = 1 / (1 + odds)
    P = sparse.diags_array([1 - up, up], offsets=[-1, 1], shape=(length + 1,) * 2, format="csr")
    R = np.zeros((length + 1, 1))
    R[length - 1] = up
    model = solvers.from_arrays([P], R, terminal=[0, length])
    chances = (odds ** np.arange(length) - 1) / (odds**length - 1)
    assert solvers.solve(model).values[:-1] == relatively(chances, floor=1e-18)


@pytest.mark.parametrize("padding", [0, 1000])
def test_a_prize_that_is_sure_but_takes_for_ever(padding):
    """Climbing is safe and takes 2⁸⁰ steps; jumping is quick and can miss."""
    jump = [("end", 0.9, 1), ("end", 0.1, 0)]
    model = {"end": ("agent", {})}
    for rung in range(80):
        above = (rung + 1, 0.5, 0) if rung < 79 else ("end", 0.5, 1)
        model[rung] = "agent", {"jump": jump, "climb": [above, (0, 0.5, 0)]}
    model |= {-other: ("agent", {"jump": jump}) for other in range(1, padding + 1)}
    solution = solvers.solve(graph_of(model))
    assert (solution.value(0), solution.action(0)) == (relatively(1), "climb")


@pytest.mark.parametrize("rungs", [30, 33])
def test_a_long_climb_beside_states_worth_nothing_is_solved(rungs):
    """Floats can prove one bound for all, though not the digits of zero. Fractions are no help."""
    leave = [("end", 1, 0)]
    model = {"end": ("agent", {})}
    for rung in range(rungs):
        pay = int(rung == rungs - 3)  # This rung is reached 2³ times before the top.
        above = rung + 1 if rung < rungs - 1 else "end"
        model[rung] = "agent", {"leave": leave, "climb": [(above, 0.5, pay), (0, 0.5, pay)]}
    for other in range(-800, 0):
        model[other] = "agent", {"idle": [(other, 0.5, 0), ("end", 0.5, 0)], "leave": leave}
    solution = solvers.solve(graph_of(model))
    assert abs(solution.value(0) - 8) <= solution.error_bound <= 8e-6
    assert solution.action(0) == "climb"
