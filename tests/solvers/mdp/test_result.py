import csv
from math import inf

import networkx as nx
import pytest

import solvers
from cayley import gallery
from tests.reference import graph_of


def test_a_path_sorts_the_stack():
    stack = [3, 0, 4, 1, 2]
    for flip in solvers.solve(gallery.pancake(5, slip=0.3).expand()).path(tuple(stack)):
        stack[: int(flip[1:])] = reversed(stack[: int(flip[1:])])
    assert stack == sorted(stack)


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


def test_fractions_do_not_become_dates(tmp_path):
    solvers.policy_evaluation(gallery.random_walk().expand(), exact=True).to_csv(tmp_path / "a.csv")
    assert "C,'1/2,right" in (tmp_path / "a.csv").read_text("utf-8-sig")


def test_a_notebook_shows_labels_as_text():
    assert "&lt;b&gt;" in solvers.solve(nx.DiGraph([("<b>", "<b>")]))._repr_html_()
