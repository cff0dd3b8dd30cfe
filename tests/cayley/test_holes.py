"""Reaching a goal past holes on a large torus takes no more work than it should."""

from math import log2
from random import Random

import pytest
from scipy.sparse import linalg

import cayley
import solvers
from solvers.planning.methods.shape import Shape

SIDE = 200


@pytest.fixture(scope="module")
def graph():
    random = Random(1)
    goal = SIDE // 2, SIDE // 2
    holes = [(random.randrange(2, SIDE), random.randrange(2, SIDE)) for _ in range(SIDE**2 // 50)]
    torus = cayley.abelian({"x": SIDE, "y": SIDE})
    prize = cayley.Reward(1, entering=goal)
    return cayley.Task(torus, slip=0.2, terminal=[goal, *holes], rewards=[prize]).expand()


def test_a_few_slow_states_do_not_end_the_sweeps(graph):
    assert solvers.solve(graph).method == "wavefront value iteration"


def test_the_factors_of_a_plane_stay_sparse(graph, monkeypatch):
    """Nested dissection of a grid leaves 31/8 n log₂ n entries in each factor (George, 1973)."""
    real = linalg.splu
    entries = []

    def counted(*arguments, **options):
        factors = real(*arguments, **options)
        entries.append(factors.nnz)
        return factors

    monkeypatch.setattr(linalg, "splu", counted)
    monkeypatch.setattr(Shape, "patience", 200)
    solvers.solve(graph)
    assert 0 < max(entries) <= 2 * 31 / 8 * SIDE**2 * log2(SIDE**2)
