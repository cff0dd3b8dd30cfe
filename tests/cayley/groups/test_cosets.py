import copy
import random

import networkx as nx
import numpy as np
import pytest
from sympy.combinatorics import Permutation, PermutationGroup

from cayley import Task, matrices, permutations, presentation
from solvers import InputError, LimitError

SHEARS = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
S4 = {"a": "(0 1)", "b": "(0 1 2 3)"}


def test_two_permutations_are_one_state_exactly_when_they_share_a_right_coset():
    rng = random.Random(0)
    whole = list(PermutationGroup(Permutation(4)(0, 1), Permutation(0, 1, 2, 3, 4)).generate())
    for _ in range(8):
        subgroup = PermutationGroup(*(rng.choice(whole) ** rng.choice([1, 2, 3]) for _ in "ab"))
        cosets = permutations(["(0 1)", "(0 1 2 3 4)"], subgroup=subgroup)
        graph = Task(cosets).expand()
        assert len(graph) == cosets.size() == 120 // subgroup.order()
        for g, h in zip(rng.sample(whole, 30), rng.sample(whole, 30), strict=True):
            assert (graph.vertex(g) == graph.vertex(h)) == (g * ~h in subgroup)


@pytest.mark.parametrize("subgroup", [["a"], ["b"], ["ab", "b^2"], ["a", "b"], []])
@pytest.mark.parametrize(
    ("define", "relations"),
    [
        (lambda words: permutations(S4, subgroup=words), "a^2, b^4, (ab)^3"),
        (lambda words: matrices(SHEARS, 3, subgroup=words), "a^3, a b^-1 a = b^-1 a b^-1"),
    ],
    ids=["S4", "SL(2,3)"],
)
def test_the_schreier_graph_is_that_of_the_presentation(define, relations, subgroup):
    groups = copy.deepcopy(define(subgroup)), presentation(f"<a, b | {relations}>", subgroup)
    ours, theirs = (Task(group, actions=["a", "b"]).expand() for group in groups)
    same_moves = nx.isomorphism.categorical_multiedge_match("move", None)
    assert nx.is_isomorphic(ours, theirs, edge_match=same_moves)
    assert ours.growth() == theirs.growth()
    assert [ours.vertex(ours.label(vertex)) for vertex in ours] == list(ours)


@pytest.mark.parametrize(
    "subgroup", ["(0 1 2)", [1, 2, 0, 3], [[1, 2, 0, 3]], Permutation(0, 1, 2), {"(0 2 1)"}]
)
def test_ways_to_give_a_subgroup(subgroup):
    cosets = permutations(S4, subgroup=subgroup)
    assert (cosets.size(), cosets.order(), cosets.origin) == (8, 24, (0, 1, 2, 3))


def test_matrices_as_a_subgroup():
    projective = matrices(SHEARS, 7, subgroup=-np.eye(2, dtype=int))
    assert (
        len(Task(projective).expand()) == Task(projective).size() == projective.order() // 2 == 168
    )
    assert projective.origin == ((1, 0), (0, 1))
    line = matrices(SHEARS, 13, subgroup=["a", [[2, 0], [0, 7]]])
    assert len(Task(line).expand()) == 14
    modular = Task(matrices(SHEARS, subgroup=[[[-1, 0], [0, -1]]])).expand(radius=6)
    assert modular.vertex("(a b^-1 a)^2") == modular.vertex("e") != modular.vertex("a b^-1 a")


@pytest.mark.parametrize(
    ("define", "error", "message"),
    [
        (lambda: permutations(["(0 1 2)"], subgroup="(0 1)"), InputError, "not an element"),
        (lambda: permutations(S4, "RRGB", subgroup="a"), InputError, "all differ"),
        (lambda: permutations(S4, subgroup="c"), InputError, "Unknown generator 'c' in subgroup"),
        (lambda: matrices(SHEARS, 5, subgroup=[[2, 0], [0, 1]]), InputError, "is not in"),
        (lambda: matrices({"a": [[2]]}, 4, subgroup="a"), InputError, "no inverse"),
        (lambda: matrices(SHEARS, subgroup="a"), LimitError, "infinite"),
    ],
)
def test_bad_subgroups(define, error, message):
    with pytest.raises(error, match=message):
        define()


@pytest.mark.parametrize(
    ("cosets", "index"),
    [
        (lambda: presentation("<a, b | a^2, b^4, (ab)^3>", "a, [a, b^2]"), 6),
        (lambda: permutations(S4, subgroup="(0, 1), (2, 3)"), 6),
        (lambda: permutations(S4, subgroup="a, b^2"), 3),
        (lambda: matrices(SHEARS, 5, subgroup="a, (a b^-1 a)^2"), 12),
    ],
)
def test_a_subgroup_may_be_one_text_with_commas(cosets, index):
    assert len(Task(cosets()).expand()) == index
