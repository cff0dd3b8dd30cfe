import sys

import pytest

from cayley import Task, monoid
from solvers.support.errors import LimitError
from tests.presented import known, text


@pytest.mark.parametrize("case", known("monoids", lambda case: case["size"] > 10_000))
def test_known_monoids(case):
    assert Task(monoid(text(case))).expand().growth() == case["growth"]


def test_monoids_on_one_generator():
    graph = Task(monoid("<a | a^100005 = a^5, a^60007 = a^7>")).expand()
    assert len(graph) == 20_005
    assert graph.vertex("a^20005") == 5


def test_without_libsemigroups(monkeypatch):
    monkeypatch.setitem(sys.modules, "libsemigroups_pybind11", None)
    assert len(Task(monoid("<a, b | aa = a, bb = b, ab = ba>")).expand()) == 4
    with pytest.raises(LimitError, match="needs the package libsemigroups"):
        Task(monoid("<a, b | a^2, b^3, (ab)^7, (ababb)^9>")).expand(max_states=100)
