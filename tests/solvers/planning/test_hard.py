"""Large, slow and badly scaled models, against closed forms and plain SciPy."""

import subprocess
import sys
from fractions import Fraction

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse

import solvers
from tests.reference import graph_of
from tests.solvers.planning.models import assert_certified, improved, random_arrays

PLANNERS = [solvers.solve, solvers.policy_iteration, solvers.value_iteration]
every_planner = pytest.mark.parametrize("planner", PLANNERS)


def agent(**actions):
    return "agent", actions


END = {"end": agent()}


@pytest.mark.parametrize(("most", "discount"), [(6, 0.99), (6, 0.999999), (1, 0.9999)])
def test_irregular_models(most, discount):
    P, R = random_arrays(2100, most=most)
    model = solvers.from_arrays(P, R, discount=discount)
    truth = improved(P, R, discount, solvers.solve(model).values)
    for planner in PLANNERS:
        assert_certified(planner(model), truth, slack=1e-9)


def test_weighted_sure_moves_agree_with_dijkstra():
    graph = nx.MultiDiGraph(nx.grid_2d_graph(50, 50))
    graph.add_edges_from(list(graph.edges())[::7])
    costs = iter(np.random.default_rng(0).exponential(size=graph.number_of_edges()) ** 3)
    for _, _, edge in graph.edges(data=True):
        edge["cost"] = 0.01 + next(costs)
        edge["reward"] = -edge["cost"]
    graph.nodes[0, 0]["terminal"] = True
    lengths = nx.shortest_path_length(graph, target=(0, 0), weight="cost")
    solution = solvers.solve(graph)
    assert solution.method == "graph search"
    assert -solution.values == pytest.approx([lengths[node] for node in graph], rel=1e-13)


def falling_back(length):
    """Haddad and Monmege's chain: the value is 0.7, and it takes 2^length steps to show."""
    model = {0: agent(go=[(-1, 0.7, 0), (1, 0.3, 0)])} | END
    for side in -1, 1:
        for place in range(1, length + 1):
            onward = side * (place + 1) if place < length else "end"
            paid = side < 0 and place == length
            model[side * place] = agent(go=[(onward, 0.5, int(paid)), (0, 0.5, 0)])
    return graph_of(model)


@pytest.mark.parametrize("length", [30, 60, 200])
def test_a_chain_beyond_floats_is_still_right(length):
    for planner in *PLANNERS, solvers.policy_evaluation:
        solution = planner(falling_back(length))
        assert abs(solution.value(0) - 0.7) <= solution.error_bound + 1e-16 < 1e-6


def test_what_cannot_be_certified_is_refused():
    with pytest.raises(RuntimeError, match=r"cannot certify.*exact=True"):
        solvers.solve(falling_back(500))
    assert solvers.solve(falling_back(500), exact=True).value(0) == Fraction(7, 10)
    model = solvers.from_arrays(*random_arrays(20), discount=0.9)
    with pytest.raises(RuntimeError, match=r"tolerance of 1e-20.*reached \de-1\d.*exact=True"):
        solvers.solve(model, tolerance=1e-20)


@every_planner
@pytest.mark.parametrize("digits", [6, 9, 12, 15])
def test_discounts_near_one(planner, digits):
    discount = 1 - Fraction(1, 10**digits)
    model = {
        "a": agent(turn=[("b", 1, 1)], cash=[("end", 1, 1000)]),
        "b": agent(turn=[("a", 1, 0)]),
    }
    solution = planner(graph_of(model | END, discount))
    assert solution.value("a") == pytest.approx(float(1 / (1 - discount**2)), rel=1e-15)
    assert solution.action("a") == "turn"


def test_a_far_goal_that_only_absorbs():
    count = 60_000
    places = np.arange(count)
    back, on = np.maximum(places - 1, 0), np.minimum(places + 1, count - 1)
    back[-1] = count - 1
    P = [sparse.csr_array((np.ones(count), (places, to)), (count, count)) for to in (back, on)]
    R = np.where(places == count - 1, 0.0, -1.0)[:, None].repeat(2, axis=1)
    assert (solvers.solve(solvers.from_arrays(P, R), discount=0.9).local_choices()[:-1] == 1).all()


@pytest.mark.parametrize(("size", "frozen"), [(12, 0.9), (30, 0.9), (50, 0.9)])
def test_the_chance_of_crossing_a_large_lake(size, frozen):
    lake = gymnasium.make("FrozenLake-v1", desc=generate_random_map(size, frozen, seed=1))
    model = solvers.from_gymnasium(lake)
    solution = solvers.solve(model)
    earned = solvers.policy_evaluation(model, solution)
    assert abs(earned.values - solution.values).max() <= solution.error_bound + earned.error_bound
    # Each discount gives a lower bound.
    assert (solvers.solve(model, discount=0.999999).values <= solution.values + 2e-6).all()


def test_a_tiny_model_needs_no_compiler():
    code = (
        "import sys, solvers\n"
        "model = solvers.from_arrays([[[0.5, 0.5], [0, 1]]], [[1], [0]], terminal=[1])\n"
        "assert solvers.solve(model).value(0) == 2 and 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("count", [6000, 20_000])
def test_long_plateaus_between_tolls(count):
    """Between two tolls the agent can dawdle for free, and almost for ever."""
    places = np.arange(count)
    tolls = [100, 200, 300, count - 1000]
    back, on = (sparse.eye_array(count, format="csr")[(places + way) % count] for way in (-1, 1))
    P = [0.95 * back + 0.05 * on, 0.05 * back + 0.95 * on]
    paid = 5.0 * (places == 0) - np.isin(places, tolls)
    solution = solvers.solve(
        solvers.from_arrays(P, np.transpose([p @ paid for p in P]), terminal=0)
    )
    # A walk with this drift comes back to a toll one time in ten.
    assert abs(solution.values[400 : count - 1100] - (5 - 1 / 0.9)).max() <= solution.error_bound
    assert solution.error_bound <= 5e-6
