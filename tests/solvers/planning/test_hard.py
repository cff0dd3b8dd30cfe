"""Large, slow and badly scaled models, against closed forms and plain SciPy."""

import subprocess
import sys
from fractions import Fraction
from math import inf

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy import sparse
from scipy.sparse import linalg

import cayley
import solvers
from cayley import gallery
from tests.reference import graph_of

PLANNERS = [solvers.solve, solvers.policy_iteration, solvers.value_iteration]
every_planner = pytest.mark.parametrize("planner", PLANNERS)


def agent(**actions):
    return "agent", actions


END = {"end": agent()}


def arrays(graph):
    """Return P and R from the graph's edges. A terminal state goes nowhere."""
    actions = {action for _, _, action in graph.edges(data="action")}
    entries, rewards = {action: [] for action in sorted(actions)}, {}
    for source, target, edge in graph.edges(data=True):
        entries[edge["action"]].append((edge["probability"], source, target, edge["reward"]))
    for action, rows in entries.items():
        chance, source, target, reward = map(np.array, zip(*rows, strict=True))
        entries[action] = sparse.csr_array((chance, (source, target)), (len(graph),) * 2)
        rewards[action] = np.bincount(source, chance * reward, len(graph))
    return [*entries.values()], np.transpose([*rewards.values()])


def improved(P, R, discount, values):
    """Return the optimal values, by plain policy iteration from those given."""
    for _ in range(20):
        worth = R.T + discount * np.array([each @ values for each in P])
        picks = worth.argmax(axis=0)
        moves = sum(sparse.diags_array(1.0 * (picks == a)) @ each for a, each in enumerate(P))
        system = (sparse.eye_array(len(R)) - discount * moves).tocsc()
        values, before = linalg.spsolve(system, R[np.arange(len(R)), picks]), values
        if abs(values - before).max() <= 1e-12 * abs(values).max():
            break
    return values


def assert_certified(solution, truth, slack=1e-11):
    scale = abs(truth).max()
    assert abs(solution.values - truth).max() <= solution.error_bound + slack * scale
    assert solution.error_bound <= 1e-6 * scale


PRIZE = {"step_reward": 0, "rewards": [cayley.Reward(1, entering="e")]}
LARGER = {
    "torus": (gallery.torus(50, slip=0.3), 1),
    "torus, discounted": (gallery.torus(50, slip=0.7), 0.9999),
    "one-way torus": (gallery.torus(48, slip=0.3).replace(actions=["x", "y"]), 0.999),
    "prize": (gallery.torus(50, slip=0.2).replace(**PRIZE), 0.99),
    "prize for ever": (gallery.torus(50, slip=0.2).replace(terminal=None, **PRIZE), 0.999),
    "ladder": (gallery.dihedral(1500, slip=0.4), 1),
    "hypercube": (gallery.hypercube(9, slip=0.9), 1),
    "walls": (gallery.gridworld(48, slip=0.1), 1),
}


@pytest.mark.parametrize("name", LARGER)
def test_the_bound_holds_and_the_policy_earns_the_values(name):
    task, discount = LARGER[name]
    graph = task.replace(discount=discount).expand()
    solutions = [planner(graph) for planner in PLANNERS]
    solutions.append(solvers.policy_iteration(graph, "uniform", sweeps=4))
    truth = improved(*arrays(graph), discount, solutions[0].values)
    for solution in solutions:
        assert_certified(solution, truth)
        earned = solvers.policy_evaluation(graph, solution, tolerance=1e-9)
        assert (
            abs(earned.values - solution.values).max() <= solution.error_bound + earned.error_bound
        )


def random_arrays(count, seed=0, most=6):
    random, P = np.random.default_rng(seed), []
    for _ in range(3):
        rows = np.repeat(np.arange(count), random.integers(1, most + 1, count))
        weights = random.random(len(rows))
        places = rows, random.integers(0, count, len(rows))
        P.append(
            sparse.csr_array((weights / np.bincount(rows, weights)[rows], places), (count,) * 2)
        )
    return P, random.normal(size=(count, 3))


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


@pytest.mark.parametrize("length", [1000, 200_000])
def test_a_slow_walk_is_solved_not_waited_for(length):
    graph = cayley.Task(cayley.abelian({"a": length}), terminal="e", step_reward=-1).expand()
    solution = solvers.policy_evaluation(graph)
    for place in 1, 7, length // 2:
        assert abs(solution.value((place,)) + place * (length - place)) <= solution.error_bound
    assert solution.error_bound <= 1e-6 * length**2 / 4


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
    with pytest.raises(RuntimeError, match=r"tolerance of 1e-20.*reached \de-1\d.*exact=True"):
        solvers.solve(gallery.pancake(4, slip=0.2).expand(), tolerance=1e-20)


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


@every_planner
@pytest.mark.parametrize("slip", [0, 0.2])
@pytest.mark.parametrize("rewards", [{}, PRIZE])
def test_far_from_a_discounted_goal_the_action_leads_towards_it(planner, slip, rewards):
    task = cayley.Task(cayley.abelian({"a": 3001}), terminal="e", step_reward=-1, slip=slip)
    solution = planner(task.replace(discount=0.5, **rewards).expand())
    assert [solution.action((place,)) for place in (1, 1400, 1600)] == ["a^-1", "a^-1", "a"]
    assert solution.best_actions((1400,)) == ["a", "a^-1"]
    assert solution.path((1501,)) == ["a"] * 1500


def test_a_far_prize_is_preferred_to_a_near_end_with_none():
    solution = solvers.solve(gallery.random_walk(2500).expand(), discount=0.5)
    assert {solution.action_at(index) for index in range(2501)} == {"right", None}


def test_a_far_goal_that_only_absorbs():
    count = 60_000
    places = np.arange(count)
    back, on = np.maximum(places - 1, 0), np.minimum(places + 1, count - 1)
    back[-1] = count - 1
    P = [sparse.csr_array((np.ones(count), (places, to)), (count, count)) for to in (back, on)]
    R = np.where(places == count - 1, 0.0, -1.0)[:, None].repeat(2, axis=1)
    assert (solvers.solve(solvers.from_arrays(P, R), discount=0.9).local_choices()[:-1] == 1).all()


@every_planner
def test_a_long_soft_walk(planner):
    solution = planner(gallery.random_walk(999).expand(), epsilon=0.1)
    assert solution.value("a^-499") == pytest.approx(18 / 19, abs=solution.error_bound + 1e-15)
    assert solution.action("e") == "right"


@pytest.mark.parametrize(("size", "frozen"), [(12, 0.9), (30, 0.9), (50, 0.9)])
def test_the_chance_of_crossing_a_large_lake(size, frozen):
    lake = gymnasium.make("FrozenLake-v1", desc=generate_random_map(size, frozen, seed=1))
    model = solvers.from_gymnasium(lake)
    solution = solvers.solve(model)
    earned = solvers.policy_evaluation(model, solution)
    assert abs(earned.values - solution.values).max() <= solution.error_bound + earned.error_bound
    # Each discount gives a lower bound.
    assert (solvers.solve(model, discount=0.999999).values <= solution.values + 2e-6).all()


@every_planner
def test_infinities_and_free_loops_on_a_large_graph(planner):
    task = gallery.torus(60, slip=0.1)
    assert set(planner(task.replace(step_reward=1, slip=0).expand()).values) == {0, inf}
    assert set(planner(task.replace(terminal=None).expand()).values) == {-inf}
    toll = task.replace(step_reward=0, slip=0, rewards=[cayley.Reward(-1, entering="e")])
    assert set(planner(toll.expand()).values) == {0}


@every_planner
def test_where_dawdling_is_nearly_free(planner):
    task = gallery.torus(40, slip=0.2).replace(step_reward=0)
    loss = planner(task.replace(rewards=[cayley.Reward(-1, entering="e")]).expand())
    assert loss.values[1:] == pytest.approx(-1)  # Slips bring every policy home in the end.
    rewards = [cayley.Reward(1, entering="e"), cayley.Reward(-1, entering="x")]
    graph = task.replace(rewards=rewards).expand()
    solution, P, R = planner(graph), *arrays(graph)
    backed = (R.T + [each @ solution.values for each in P]).max(axis=0)
    assert backed == pytest.approx(solution.values, abs=solution.error_bound * 2)
    assert solvers.regret(graph, solution) <= 2e-6


def test_a_long_fair_walk_in_which_every_action_ties():
    solution = solvers.solve(gallery.random_walk(40_001).replace(slip=1).expand())
    assert abs(solution.start_value - 1 / 2) <= solution.error_bound <= 1e-6


def test_shaping_by_a_potential_shifts_the_values():
    def height(cell):
        return -(min(cell[0], 30 - cell[0]) + min(cell[1], 30 - cell[1])) / 10

    shaping = cayley.Reward(lambda before, _, after: round(height(after) - height(before), 9))
    task = gallery.torus(30).replace(step_reward=0, rewards=[shaping])
    solution = solvers.solve(task.expand())
    assert solution.value((15, 14)) == pytest.approx(2.9)
    assert len(solution.path((15, 14))) == 29


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_rewards_does_not_matter(scale):
    task = gallery.pancake(7, slip=0.7)
    for planner in solvers.solve, solvers.policy_evaluation:
        scaled = planner(task.replace(step_reward=-scale).expand()).values / scale
        assert scaled == pytest.approx(planner(task.expand()).values, rel=2e-6)


def test_threads_do_not_change_the_result(monkeypatch):
    graph = gallery.hypercube(17, slip=0.6).expand()
    irregular = solvers.from_arrays(*random_arrays(80_000), discount=0.9)
    found = []
    for threads in "1", "3":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results = solvers.solve(graph), solvers.policy_evaluation(graph), solvers.solve(irregular)
        found.append([(each.values.tobytes(), each.local_choices().tobytes()) for each in results])
    assert found[0] == found[1]


def test_a_tiny_model_needs_no_compiler():
    code = (
        "import sys, solvers\n"
        "model = solvers.from_arrays([[[0.5, 0.5], [0, 1]]], [[1], [0]], terminal=[1])\n"
        "assert solvers.solve(model).value(0) == 2 and 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
