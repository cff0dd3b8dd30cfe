import math
import pickle
from copy import deepcopy

import pytest
from sympy.combinatorics.fp_groups import FpGroup
from sympy.combinatorics.free_groups import free_group

import cayley
from cayley import Task, presentation
from solvers.support.errors import InputError
from tests.presented import (
    letter_graph,
    symmetric,
    table,
)


@pytest.mark.parametrize(
    ("relations", "concrete", "radius"),
    [
        (
            "<a, b | a^2, b^3, (ab)^5>",
            cayley.permutations({"a": "(0 1)(2 3)", "b": "(0 2 4)"}),
            None,
        ),
        (symmetric(8), cayley.permutations([f"({i} {i + 1})" for i in range(7)]), None),
        (symmetric(14), cayley.permutations([f"({i} {i + 1})" for i in range(13)]), 4),
        ("<a, b | a^40, b^0, ab = ba>", cayley.abelian({"a": 40, "b": 0}), 30),
        ("<a, b | a^6, b^9, aab = baa, aaab = baaa>", cayley.abelian({"a": 6, "b": 9}), None),
        (
            "<a, b | a^4, a^2 = b^3>",
            cayley.matrices({"a": [[0, -1], [1, 0]], "b": [[0, -1], [1, 1]]}),
            9,
        ),
        (
            "<a, b | [a, b, a], [a, b, b]>",
            cayley.matrices(
                {"a": [[1, 1, 0], [0, 1, 0], [0, 0, 1]], "b": [[1, 0, 0], [0, 1, 1], [0, 0, 1]]}
            ),
            10,
        ),
        (
            "<a, b | a^1009, b^1008, a^b = a^11>",
            cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [0, 11]]}, 1009),
            7,
        ),
        (
            "<a, b | a^6000000, b^2, (ab)^2>",
            cayley.matrices({"a": [[1, 1], [0, 1]], "b": [[-1, 0], [0, 1]]}, 6_000_000),
            20,
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_group_given_two_ways(relations, concrete, radius):
    graphs = [letter_graph(group, radius=radius) for group in (presentation(relations), concrete)]
    assert table(graphs[0]) == table(graphs[1])


def test_sympy_groups_and_words():
    free, x, y = free_group("x, y")
    group = FpGroup(free, [x**2, y**3, (x * y) ** 3])
    assert len(Task(group).expand()) == 12
    assert len(Task(presentation(group, subgroup=y)).expand()) == 4
    assert len(Task(presentation(free, [x**2, y, x * y * x])).expand()) == 2
    assert Task(free).expand(radius=2).growth() == [1, 4, 12]
    with pytest.raises(InputError, match="Unknown generator 'z' in subgroup"):
        presentation(group, ["xz"])
    with pytest.raises(InputError, match="A presentation is text"):
        presentation(60)


def test_a_presentation_is_lazy():
    higman = presentation("<a, b, c, d | a^b = a^2, b^c = b^2, c^d = c^2, d^a = d^2>")
    assert Task(higman).group.alphabet.names == tuple("abcd")


@pytest.mark.parametrize(
    "source",
    [
        "<a, b | a^2, b^3, (ab)^5>",
        "<a | a^6>",
        "<a, b | aba = bab>",
        "<a, b | a^2, b^3, (ab)^7>",
        "<a, b | [a, [a, b]], [b, [a, b]]>",
        "<a, b, c | [a, b], [b, c]>",
    ],
)
def test_graphs_and_spaces_pickle(source):
    graph = Task(source).expand(radius=6)
    elements = list(map(graph.element, range(5)))
    for copy in pickle.loads(pickle.dumps(graph)), deepcopy(graph):
        assert table(copy) == table(graph)
        assert list(map(copy.element, range(5))) == elements
    space = graph.dynamics.space
    assert pickle.loads(pickle.dumps(space)).state("a^3") == space.state("a^3")


@pytest.mark.parametrize(
    ("source", "subgroup", "order"),
    [
        ("<a, b | a^2, b^3, (ab)^5>", "ab", 60),
        ("<a, b | a^2, b^3, (ab)^7>", (), math.inf),
        ("<a, b | a^b = a^2>", "b", math.inf),
        ("<a, b | a^100000000, b^100000000, [a, b]>", (), 10**16),
        (symmetric(30), "s0", math.factorial(30)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_orders_without_listing(source, subgroup, order):
    assert presentation(source, subgroup).order() == order
