"""The planners on answers that were computed elsewhere."""

import re
from fractions import Fraction
from math import inf

import gymnasium
import networkx as nx
import numpy as np
import pytest

import solvers
from cayley import gallery
from tests.known import cases, floats

BOOK = cases("textbook")
every_planner = pytest.mark.parametrize(
    "planner", [solvers.solve, solvers.policy_iteration, solvers.value_iteration]
)


def close(expected):
    return pytest.approx(expected, rel=1e-13, abs=1e-15)


def graph_of(case):
    graph = nx.MultiDiGraph(discount=case["discount"])
    for state, action, after, probability, reward in case["edges"]:
        graph.add_edge(state, after, action=action, probability=probability, reward=float(reward))
    nx.set_node_attributes(graph, dict.fromkeys(case["terminal"], True), "terminal")
    graph.nodes[case["start"]]["start"] = 1
    return graph


CAUSES = {
    "oscillating_total": "undefined at a, b.*cancel",
    "plus_and_minus_infinity": "undefined at s: both \\+inf and -inf",
    "thirds_as_0_333": re.escape("state a, action go add to 0.999, not 1"),
    "no_actions": "stuck is not terminal, but has no actions",
    "nan_reward": "NaN at state s, action bad",
}


@every_planner
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("case", cases("traps"), ids=lambda case: case["name"])
def test_traps(case, planner, exact):
    graph = graph_of(case)
    if "error" in case["expect"]:
        for each in planner, solvers.policy_evaluation:
            with pytest.raises(ValueError, match=CAUSES[case["name"]]):
                each(graph, exact=exact)
        return
    expected = [float(case["expect"]["values"][str(state)]) for state in graph]
    solution = planner(graph, exact=exact)
    assert solution.values.astype(float) == close(expected)
    assert solvers.policy_evaluation(graph, solution).values == close(expected)
    assert solution.error_bound <= 1e-6 * max(abs(each) for each in expected if abs(each) < inf)


@every_planner
@pytest.mark.parametrize("case", cases("gymnasium"), ids=lambda case: case["id"])
def test_gymnasium(case, planner):
    model = solvers.from_gymnasium(gymnasium.make(case["id"], **case["kwargs"]))
    for discount, value in case["start_value"].items():
        solution = planner(model, discount=discount)
        assert solution.start_value == pytest.approx(value, rel=1e-11)
        earned = solvers.policy_evaluation(model, solution, discount=discount)
        assert earned.values == pytest.approx(solution.values, rel=1e-11)
    if case["time_limit"] and planner is solvers.solve:
        solution = planner(model, horizon=case["time_limit"])
        assert solution.start_value == close(case["value_within_time_limit"])


@every_planner
@pytest.mark.parametrize("discount", ["1", "0.9"])
@pytest.mark.parametrize("name", BOOK["random_walk"])
def test_random_walk(name, discount, planner):
    known = BOOK["random_walk"][name]
    count = len(known["uniform_gamma1"])
    states, task = "ABCDEFGHIJKLMNOPQRS"[:count], gallery.random_walk(count)
    if name.endswith("minus1"):
        task = task.replace(rewards=[*task.rewards, {"value": -1, "move": "a^-1", "leaving": "A"}])
    graph = task.replace(discount=discount).expand()
    best = planner(graph)
    found = {
        "uniform": solvers.policy_evaluation(graph),
        "optimal": best,
        "eps_soft": planner(graph, epsilon=0.1),
    }
    for kind, solution in found.items():
        assert [*map(solution.value, states)] == close(floats(known[f"{kind}_gamma{discount}"]))
    assert {best.action(state) for state in states} == {"right"}
    ties = [{action[0] for action in best.best_actions(state)} for state in states]
    assert ties == [set(each) for each in known[f"greedy_actions_gamma{discount}"]]


def test_exact_soft_walk():
    solution = solvers.solve(gallery.random_walk().expand(), epsilon=0.1, discount=0.9, exact=True)
    known = BOOK["random_walk"]["walk5"]["eps_soft_gamma0.9"]
    assert [str(solution.value(state)) for state in "ABCDE"] == known
    assert solution.error_bound == 0


@every_planner
def test_gridworld(planner):
    known, graph = BOOK["gridworld_4x4"], gallery.gridworld().expand()
    uniform, best = solvers.policy_evaluation(graph, exact=True), planner(graph)
    for row, column in np.ndindex(4, 4):
        assert uniform.value((row, column)) == Fraction(known["uniform"][row][column])
        assert best.value((row, column)) == float(known["optimal"][row][column])
        ties = {action[0].upper() for action in best.best_actions((row, column))}
        assert ties == set(known["optimal_actions"][row][column])


@every_planner
def test_gambler(planner):
    known, solution = BOOK["gambler"], planner(gallery.gambler().expand())
    assert [*map(solution.value, known["optimal"])] == close(floats(known["optimal"].values()))
    for capital, stakes in known["all_optimal_stakes"].items():
        assert [*map(int, solution.best_actions(capital))] == stakes


@every_planner
def test_cliff(planner):
    known, graph = BOOK["cliff"], gallery.cliff().expand()
    best, soft = planner(graph), planner(graph, epsilon=0.1)
    assert best.path("start") == ["up", *["right"] * 11, "down"]
    assert soft.start_value == close(known["best_eps_soft_start"])
    assert planner(graph, discount=0.9).start_value == close(known["optimal_start_gamma0.9"])
    assert solvers.policy_evaluation(graph).start_value == close(known["uniform_start"])
    for row, column in [*np.ndindex(3, 12), (3, 0)]:
        assert best.value((row, column)) == float(known["optimal"][row][column])
        assert soft.action((row, column))[0].upper() == known["best_eps_soft_actions"][row][column]
    split = {
        cell: dict.fromkeys(ties, Fraction(1, len(ties)))
        for cell in map(graph.element, graph)
        if (ties := best.best_actions(cell))
    }
    explored = solvers.policy_evaluation(graph, split, epsilon=0.1).start_value
    assert explored == close(known["eps_greedy_on_Qstar_ties_split_start"])


@pytest.mark.parametrize("exact", [False, True])
def test_blackjack(exact):
    known, graph = BOOK["blackjack"], gallery.blackjack().expand()
    best = solvers.solve(graph, exact=exact)
    timid = solvers.policy_evaluation(
        graph, lambda hand: "stick" if hand[0] >= 20 else "hit", exact=exact
    )
    for key, row in known["states"].items():
        total, shown, usable = map(int, key.split(","))
        hand = total, shown, bool(usable)
        worth = best.action_values(hand)
        found = [timid.value(hand), best.value(hand), worth["hit"], worth["stick"]]
        assert found == close(floats(row[k] for k in ("v_stick20", "v_opt", "q_hit", "q_stick")))
        assert best.best_actions(hand) == [row["action"]]
    soft = solvers.solve(graph, epsilon=0.1, exact=exact)
    found = [timid.start_value, best.start_value, soft.start_value]
    assert found == close(list(known["deal"]["sab"].values()))


def test_tic_tac_toe():
    known = BOOK["tic_tac_toe"]
    for first, key in (True, "first_vs_random"), (False, "second_vs_random"):
        graph = gallery.tic_tac_toe(first=first).expand()
        assert solvers.solve(graph, exact=True).start_value == Fraction(known[key])
        assert solvers.value_iteration(graph).start_value == close(float(Fraction(known[key])))
    perfect = gallery.tic_tac_toe(opponent="perfect").expand()
    for discount in 1, 0.9:
        assert solvers.policy_iteration(perfect, discount=discount).start_value == known["minimax"]


@every_planner
@pytest.mark.parametrize("n", ["4", "5", "6", "8"])
def test_slippery_pancakes(n, planner):
    known, graph = BOOK["slippery_pancakes"][n], gallery.pancake(int(n), slip=0.2).expand()
    solution = planner(graph)
    bound = solution.error_bound + 1e-10
    assert -solution.values.mean() == pytest.approx(known["slippery_mean"], abs=bound)
    assert -solution.values.min() == pytest.approx(known["slippery_max"], abs=bound)
    sure = planner(gallery.pancake(int(n)).expand())
    assert -sure.values.mean() == close(known["mean_distance"])
    assert -sure.values.min() == known["diameter"]
