import subprocess
import sys

import pytest

from cayley import Task, monoid, presentation
from solvers.support.errors import LimitError
from solvers.support.progress import listener

TYPO = "<a, b | a^2, b^3, (ab)^7, (ababb)^9>"


@pytest.mark.parametrize(
    ("relations", "message"),
    [
        ("<a, b | a^2, b^3>", "infinitely many"),
        ("<a, b | a^2, [a, b]^3>", "is infinite"),
        ("<a, b | a^2, b^3, (ab)^7>", "infinitely many"),
        ("<a | a^100000000000000>", "100,000,000,000,000 states"),
        ("<a, b | a^100000000000000, b^2, (ab)^2>", "Check the exponents"),
        ("<a, b | a^6000000, b^2, (ab)^2>", "12,000,000 states"),
    ],
)
def test_refusals_say_what_is_proved(relations, message):
    with pytest.raises(LimitError, match=message):
        Task(relations).expand(max_states=10_000)


def test_a_long_relation_is_named_as_the_cause():
    with pytest.raises(LimitError, match="a word of 1,000,000 letters"):
        Task("<a, b | a^1000000>").expand(radius=2)


@pytest.mark.parametrize("radius", [None, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", [presentation, monoid])
def test_undecided_is_not_called_infinite(kind, radius):
    with pytest.raises(LimitError, match="may be infinite"):
        Task(kind(TYPO)).expand(radius=radius, max_states=100)


def work_reported(max_states):
    reports = []
    token = listener.set(lambda *report: reports.append(report))
    with pytest.raises(LimitError, match=f"allowed for {max_states:,} states"):
        Task(TYPO).expand(max_states=max_states)
    listener.reset(token)
    return [report for report in reports if report[0] != "Enumerating cosets"]


@pytest.mark.slow
def test_the_work_follows_max_states_and_not_the_machine(monkeypatch):
    least = work_reported(100)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert work_reported(100) == least
    assert len(work_reported(200_000)) > len(least) > 0


@pytest.mark.parametrize("activity", ["Enumerating cosets", "Looking for rewriting rules"])
def test_long_work_reports_and_can_be_interrupted(activity):
    def interrupt(name, done, total):
        if name == activity:
            raise KeyboardInterrupt

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        Task(TYPO).expand(radius=2)
    listener.reset(token)


def test_a_small_group_loads_no_heavy_machinery():
    program = """
import sys, cayley
graph = cayley.Task("<a, b | a^2, b^3, (ab)^7, [a, b]^4>").expand()
assert len({graph.label(vertex) for vertex in graph}) == 168
for relations in "[a, [a, b]], [b, [a, b]]", "aba = bab", "a^2, b^2, (ab)^0", "a^b = a^2":
    graph = cayley.Task(f"<a, b | {relations}>").expand(radius=3)
    graph.label(len(graph) - 1)
assert not {"numba", "sympy", "flint", "libsemigroups_pybind11"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
