"""The planners on answers that were computed elsewhere."""

import re
from math import inf

import gymnasium
import networkx as nx
import pytest

import solvers
from tests.known import cases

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
