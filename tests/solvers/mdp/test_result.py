import csv
import pickle
from fractions import Fraction
from math import inf

import networkx as nx
import numpy as np
import pytest

import solvers
from tests.reference import graph_of


def test_a_path_passes_over_a_likeliest_outcome_that_goes_round():
    model = {"a": ("agent", {"try": [("a", 0.9, -1), ("end", 0.1, -1)]}), "end": ("agent", {})}
    assert solvers.solve(graph_of(model)).path("a") == ["try"]
    with pytest.raises(ValueError, match="never finishes from 0"):
        solvers.solve(nx.DiGraph([(0, 0)])).path(0)


def test_a_start_worth_both_infinities_has_no_value():
    solution = solvers.solve(nx.DiGraph([(0, 0, {"reward": 1}), (1, 1, {"reward": -1})]))
    assert solution.values.tolist() == [inf, -inf]
    with pytest.raises(ValueError, match="no value"):
        _ = solution.start_value


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", "1/2", "007", "-a", "@x", "TRUE", "(1)", "Mar 1", "a,b", "(0, 1)", "é"]
    graph = nx.DiGraph((label, "end", {"reward": -0.5, "action": "+"}) for label in labels)
    graph.nodes["end"]["terminal"] = True
    solvers.solve(graph).to_csv(file := tmp_path / "table.csv")
    rows = [*csv.reader(file.read_text("utf-8-sig").splitlines())]
    assert rows[:3] == [["state", "value", "action"], ["'=1+1", "-0.5", "'+"], ["end", "0.0", ""]]
    assert [row[0] for row in rows[3:]] == [f"'{label}" for label in labels[1:8]] + labels[8:]


def test_a_notebook_shows_labels_as_text():
    assert "&lt;b&gt;" in solvers.solve(nx.DiGraph([("<b>", "<b>")]))._repr_html_()


@pytest.mark.parametrize("exact", [False, True])
def test_arrays_of_action_values_and_actions(exact):
    model = {
        "a": ("agent", {"walk": [("b", 1, -1)], "ride": [("end", 1, -5)]}),
        "b": ("agent", {"ride": [("end", 1, Fraction(-1, 2))]}),
        "end": ("agent", {}),
    }
    solution = pickle.loads(pickle.dumps(solvers.solve(graph_of(model), exact=exact)))
    assert (solution.actions, solution.policy.tolist()) == (["walk", "ride"], [0, 1, -1])
    expected = [[-1.5, -5], [np.nan, -0.5], [np.nan, np.nan]]
    np.testing.assert_array_equal(solution.q_values.astype(float), expected)
    assert solvers.regret(graph_of(model), solution.policy) == 0


def test_a_long_table_reads_back(tmp_path):
    labels = [f'cell "{number}";\n=1,' for number in range(100)]
    graph = nx.DiGraph()
    nx.add_path(graph, labels, reward=0.5, action="on")
    graph.nodes[labels[-1]]["terminal"] = True
    solvers.solve(graph).to_csv(tmp_path / "table.csv")
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["state"] for row in rows] == labels
    assert [float(row["value"]) for row in rows] == [steps / 2 for steps in range(99, -1, -1)]
