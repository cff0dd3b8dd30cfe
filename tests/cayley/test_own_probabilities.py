"""Actions that go astray in their own ways, on graphs large enough for tables of weights."""

from random import Random

import pytest

import cayley
import solvers
from solvers.planning.process.reading import process_of
from solvers.planning.process.weights import NO_WEIGHTS, weights_of
from tests.solvers.planning.models import arrays, assert_certified, improved

COMPASS = ["x", "y", "x^-1", "y^-1"]
SIDE = 90


def lopsided(random, others, count):
    """Return `count` actions, each of which mostly makes one move and may make any of `others`."""
    actions = {}
    for number in range(count):
        move = COMPASS[number % 4]
        chances = {other: random.randint(1, 9) / 100 for other in others if other != move}
        actions[f"a{number}"] = {move: 1 - sum(chances.values())} | chances
    return actions


@pytest.mark.parametrize(
    ("others", "count", "walls", "discount"),
    [
        (COMPASS, 4, False, 0.99),
        ([*COMPASS, "e"], 4, True, 1),
        pytest.param(["x", "e"], 5, False, 0.99, marks=pytest.mark.slow),
        pytest.param(["y"], 3, False, 1, marks=pytest.mark.slow),
    ],
)
def test_against_plain_policy_iteration(others, count, walls, discount):
    task = cayley.Task(
        cayley.abelian({"x": SIDE, "y": SIDE + 31}),
        actions=lopsided(Random(count), others, count),
        blocked=(lambda cell: cell[0] % 9 == 4 and cell[1] % 7 < 3) if walls else None,
        terminal="e",
        step_reward=-1,
        discount=discount,
    )
    graph = task.expand()
    assert weights_of(process_of(graph.model, exact=False)) is not NO_WEIGHTS
    solution = solvers.solve(graph)
    assert solution.method in ("wavefront value iteration", "accelerated value iteration")
    assert_certified(solution, improved(*arrays(graph), discount, solution.values))
