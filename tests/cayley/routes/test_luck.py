import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cayley
from cayley import Reward, Task, gallery
from solvers import LimitError

PLANE = cayley.abelian({"x": 0, "y": 0})
REACH = 40


def plane_value(start, slip, discount=1, step=-1, prize=0, trap=0):
    """Return the optimum on a torus so large that it is the plane, by plain value iteration."""
    entering = np.zeros((2 * REACH, 2 * REACH))
    entering[0, 0] = prize
    entering[1, 0] = trap
    values = np.zeros_like(entering)
    while True:
        worth = step + entering + discount * values
        moved = np.array([np.roll(worth, sign, axis) for sign in (1, -1) for axis in (0, 1)])
        better = (1 - slip) * moved.max(axis=0) + slip * moved.mean(axis=0)
        better[0, 0] = 0
        if abs(better - values).max() < 1e-13:
            return values[start]
        values = better


@settings(max_examples=5)
@given(
    st.tuples(st.integers(2, 6), st.integers(-4, 4)),
    st.sampled_from([0.1, 0.3, 0.5]),
    st.sampled_from([(1, -1), (0.9, -1), (0.8, 0), (0.7, 0.25)]),
    st.sampled_from([0, 3, -2]),
    st.sampled_from([0, -4, 0.5]),
    st.sampled_from([1e-4, 1]),
)
def test_the_interval_holds_the_optimum(start, slip, terms, prize, trap, effort):
    discount, step = terms
    rewards = [Reward(prize, entering="e"), Reward(trap, entering="x")]
    task = Task(
        PLANE, terminal="e", step_reward=step, rewards=rewards, slip=slip, discount=discount
    )
    route = task.search(start, effort=effort / 50)
    expected = plane_value(start, slip, discount, step, prize, trap)
    assert route.value - 1e-10 <= expected <= route.bound + 1e-10


@pytest.mark.parametrize("start", [(1, 0), (5, 5), (12, -7)])
def test_the_plane_to_the_planners_tolerance(start):
    route = Task(PLANE, terminal="e", step_reward=-1, slip=0.2).search(start, optimal=True)
    assert route.value == pytest.approx(plane_value(start, 0.2), rel=1e-6)
    assert len(route.actions) == abs(start[0]) + abs(start[1])
    assert route.states[-1] == (0, 0)


def test_the_free_group():
    route = Task("<a, b | >", terminal="e", step_reward=-1, slip=0.2).search("ababa", effort=0.1)
    # The distance falls with probability 0.85 and otherwise rises.
    assert route.value <= -5 / 0.7 <= route.bound
    assert route.bound - route.value < 0.01 * 5 / 0.7
    assert route.action == "a^-1"


def test_the_cube():
    route = gallery.rubiks_cube(slip=0.1).search("R U F", effort=0.3)
    assert route.actions == ["F'", "U'", "R'"]
    assert route.bound - route.value < 0.01 * -route.bound
    # Walking back after each slip gains at least this much a step, and no policy gains over 1.
    assert -3 / (0.8 + 0.2 / 18) <= route.value < route.bound <= -3


def test_a_small_task_is_solved_whole():
    route = gallery.random_walk().replace(slip=1).search("C")
    assert route.optimal
    assert route.value == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"slip": 0.9}, "slips cannot be undone"),
        ({"step_reward": 1}, "nothing is discounted"),
        ({"rewards": [Reward(lambda here, action, after: -1)]}, "function"),
    ],
)
def test_no_bound_is_made_up(keywords, cause):
    task = Task("<a, b | >", terminal="e", step_reward=-1, slip=0.2).replace(**keywords)
    with pytest.raises(LimitError, match=cause):
        task.search("ab")


def test_insisting_on_a_proof_that_is_out_of_reach():
    task = Task("<a, b | >", terminal="e", step_reward=-1, slip=0.4)
    with pytest.raises(LimitError, match="between"):
        task.search("ababab", optimal=True, effort=0.001)


def test_where_all_actions_tie_the_route_heads_for_the_goal():
    task = Task(PLANE, terminal="e", slip=0.1, rewards=[Reward(1, entering="e")])
    assert task.search("x^3").actions == ["x^-1"] * 3
