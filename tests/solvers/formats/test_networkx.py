from fractions import Fraction
from math import nan

import networkx as nx
import numpy as np
import pytest

import solvers


def path(edge=None, end=None, **settings):
    """One step from a to b, which pays 2, and then a loop that pays 1."""
    graph = nx.DiGraph(**{"discount": 0.5} | settings)
    graph.add_edge("a", "b", **({"reward": 2} if edge is None else edge))
    graph.add_edge("b", "b", **({"reward": 1} if edge is None else {}))
    graph.nodes["b"].update(end or {})
    return graph


def test_a_plain_digraph_names_its_actions_after_their_targets():
    graph = nx.DiGraph([("a", "b", {"reward": "1/3"}), ("a", "c"), ("b", "c", {"reward": 1})])
    graph.nodes["c"]["terminal"] = True
    solution = solvers.solve(graph, exact=True)
    assert (solution.path("a"), solution.start_value) == (["b", "c"], Fraction(7, 6))


@pytest.mark.parametrize("name", ["weight", "probability"])
def test_a_markov_chain_is_walked_by_its_probabilities(name):
    moves = np.array([[0.9, 0.1], [0, 1]])
    chain = nx.from_numpy_array(moves, create_using=nx.DiGraph, edge_attr=name)
    assert solvers.hitting_times(chain, target=1, exact=True).value(0) == 10


def test_other_weights_must_be_explained():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([(0, 0, 3), (0, 1, 1)])
    graph.nodes[1]["terminal"] = True
    with pytest.raises(solvers.InputError, match="Say what it means"):
        solvers.hitting_times(graph)
    models = {
        each: solvers.from_networkx(graph, {"weight": each}) for each in ("weight", "cost", None)
    }
    assert solvers.hitting_times(models["weight"], exact=True).value(0) == 4
    assert solvers.hitting_times(models[None], exact=True).value(0) == 2
    assert solvers.solve(models["cost"]).value(0) == -1


@pytest.mark.parametrize(
    ("flag", "value"),
    [(each, 3) for each in ("False", "false ", "0", "", None, nan, np.False_, 0.0)]
    + [(each, 2) for each in ("True", "TRUE", "yes", "1", 1, np.True_)],
)
def test_flags_as_text_or_blank(flag, value):
    assert solvers.solve(path(end={"terminal": flag}), exact=True).value("a") == value


def test_blank_and_written_attributes():
    graph = path(end={"turn": " Agent", "start": "True", "label": nan})
    graph.nodes["a"].update(turn="", start=nan)
    graph.edges["a", "b"]["action"] = nan
    solution = solvers.solve(graph, exact=True)
    assert (solution.start_value, solution.action("a")) == (2, "b")
    assert [row["state"] for row in solution.rows()] == ["a", "b"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.path_graph(2), "must be directed"),
        (nx.DiGraph(), "no states"),
        (nx.DiGraph([(0, 0, {"probability": None})]), "probability of state 0"),
        ([1, 2], "this is a list"),
        (path({"Reward": 1}), "one has 'Reward'"),
        (path({"cost": 1}), "'cost': 'cost'"),
        (path({"prob": 1}), "one has 'prob'"),
        (path({}, {"reward": 1}), "a node has it"),
        (path(end={"is_terminal": True}), "one has 'is_terminal'"),
        (path(end={"terminal": "maybe"}), "true or false"),
        (path(start="a"), "the graph has it"),
        (nx.DiGraph([(0, 0)], gamma=0.9), "one has 'gamma'"),
    ],
    ids=range(12),
)
def test_what_is_no_model(graph, message):
    with pytest.raises(solvers.InputError, match=message):
        solvers.solve(graph)


def test_a_label_that_two_states_share_names_neither():
    graph = path(end={"label": "same"})
    graph.nodes["a"]["label"] = "same"
    with pytest.raises(solvers.InputError, match="Several states"):
        solvers.solve(graph).value("same")


def test_a_random_reward_is_planned_by_its_mean_and_kept_for_learners():
    model = solvers.from_networkx(path({"reward": {10: 0.25, 0: 0.75}}))
    assert solvers.solve(model, exact=True).value("a") == Fraction(5, 2)
    assert model.reward_distribution(0).table == {0: Fraction(3, 4), 10: Fraction(1, 4)}
    assert model.reward_distribution(1) is None


def test_a_sure_move_of_a_chain_is_a_step_too():
    chain = nx.DiGraph([(0, 0, {"probability": 0.5}), (0, 1, {"probability": 0.5}), (1, 0)])
    assert solvers.from_networkx(chain).actions == ["step"]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"kms": "cost"}, "Unknown attribute 'kms'"),
        ({"km": "cost", "toll": "cost"}, "both give the reward"),
        (["km"], "must map names"),
    ],
)
def test_meanings_that_would_be_lost_are_refused(attributes, cause):
    with pytest.raises(solvers.InputError, match=cause):
        solvers.from_networkx(path({"km": 2, "toll": 3}), attributes)


def test_the_advice_for_a_road_map_leads_to_its_shortest_way():
    roads = nx.DiGraph()
    roads.add_weighted_edges_from([(0, 1, 2), (1, 2, 3), (0, 2, 9)])
    with pytest.raises(solvers.InputError, match="give its node terminal=True"):
        solvers.from_networkx(roads, {"weight": "cost"})
    roads.nodes[2]["terminal"] = True
    assert solvers.solve(solvers.from_networkx(roads, {"weight": "cost"})).value(0) == -5
