"""Cycles as states and labels, pasted programs, and CayleyPy's definitions."""

import random
from types import SimpleNamespace

import pytest
from sympy.combinatorics import Permutation

import solvers
from cayley import Task, permutations
from solvers import InputError


@pytest.mark.parametrize("base", [0, 1])
def test_cycles_are_states_and_labels_in_the_users_base(base):
    generators = {"a": f"({base} {base + 1})", "b": [base + 1, base + 2, base + 3, base]}
    graph = Task(permutations(generators, base=base, labels="cycles")).expand()
    rng = random.Random(0)
    letters = {"a": Permutation(3)(0, 1), "b": Permutation(0, 1, 2, 3)}
    for _ in range(20):
        word, product = rng.choices("ab", k=7), Permutation(3)
        for letter in word:
            product *= letters[letter]
        cycles = [[str(place + base) for place in cycle] for cycle in product.cyclic_form]
        vertex = graph.vertex("".join(word))
        assert graph.label(vertex) == ("".join(f"({' '.join(c)})" for c in cycles) or "()")
        assert graph.vertex(graph.label(vertex)) == vertex
    assert graph.vertex(f"({base + 1}, {base})") == graph.vertex("a")


def test_a_tuple_of_all_the_pieces_is_an_arrangement_unless_cycles_are_written_so():
    graph = Task(permutations(["(0 1 2)", "(0 1)"])).expand()
    assert graph.element(graph.vertex("(1, 2, 0)")) == (1, 2, 0)
    graph = Task(permutations(["(0,1,2)", "(0,1)"])).expand()
    with pytest.raises(InputError, match="two readings"):
        graph.vertex("(1, 2, 0)")
    graph = Task(permutations(["(1,2,3)", "(1,2)"], base=1)).expand()
    assert graph.vertex("(1,2,3)") == graph.vertex("a")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"terminal": "(1 5)"}, "needs 5 places"),
        ({"terminal": "(0 1)"}, "counts from 1"),
        ({"terminal": "(1 2)(2 3)"}, "twice"),
        ({"actions": ["(1 2)"]}, "A cycle is no word"),
    ],
)
def test_bad_cycles(keywords, message):
    with pytest.raises(InputError, match=message):
        Task("S4", **keywords).expand()


@pytest.mark.parametrize(
    "text",
    [
        "Group((1,2,3,4), (1,2))",
        "G := Group( [ (1,2,3,4), (1,2) ] );;",
        "gap> G := Group((1,2,3,4),\n> (1,2));\nGroup([ (1,2,3,4), (1,2) ])\ngap> Size(G);\n24",
        "a := (1,2,3,4);; b := (1,2);; # S4\nG := Group(a, b); StructureDescription(G);",
        "gens := [(1,2,3,4), PermList([2,1])]; G := GroupWithGenerators(gens);",
        "Size(Group((1,2,3,4),(1,2)));",
        "sage: G = PermutationGroup([[(1,2,3,4)], [(1,2)]])\nsage: G.order()\n24",
        "PermutationGroup(['(1,2,3,4)', '(1,2)'])",
        "PermutationGroup([(1,2,3,4), (1,2)])",
        "PermutationGroup([[2,3,4,1], [2,1,3,4]])",
        "G := PermutationGroup< 4 | (1,2,3,4), (1,2) >;",
        "H := sub<Sym(4) | (1,2,3,4), (1,2)>;",
        "⟨(1 2 3 4), (1 2)⟩",
        r"\langle (1\,2\,3\,4), (1\,2) \rangle",
    ],
)
def test_ways_to_paste_a_permutation_group(text):
    group = Task(text).group
    assert group.generator_labels() == {"a": "(1 2 3 4)", "b": "(1 2)"}
    assert solvers.solve(Task(group, start="e", terminal="(2 3)", step_reward=-1)).start_value == -3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G := Group((1,2)); H := Group((1,3));", "second group"),
        ("gens := [(1,2)]; Add(gens, (1,3)); G := Group(gens);", "No code is run"),
        ("G := Group(a, (1,2));", "Expected cycles"),
        ("G := Group((1,2), (1,2,3)^2);", "Expected cycles"),
    ],
)
def test_programs_that_cannot_be_read(text, message):
    with pytest.raises(InputError, match=message):
        Task(text)


def graph_definition(generators, central_state):
    """Return what CayleyPy's CayleyGraphDef holds."""
    names = [",".join(map(str, generator)) for generator in generators]
    return SimpleNamespace(
        generators_permutations=generators, generator_names=names, central_state=central_state
    )


@pytest.mark.parametrize("extra", [[], [[4, 0, 1, 2, 3]]], ids=["directed", "with inverses"])
def test_cayleypys_moves_replay_in_its_convention(extra):
    definition = graph_definition([[1, 2, 3, 4, 0], [1, 0, 2, 3, 4], *extra], [0, 0, 1, 2, 3])
    moves = dict(zip(definition.generator_names, definition.generators_permutations, strict=True))
    graph = Task(permutations(definition), terminal="e", step_reward=-1).expand()
    best = solvers.solve(graph)
    assert len(graph) == 60
    for state in map(graph.element, graph):
        for _ in range(round(-best.value(state))):
            state = tuple(state[source] for source in moves[best.action(state)])
        assert list(state) == definition.central_state


def test_cayleypys_matrices_are_refused_by_name():
    with pytest.raises(InputError, match=r"cayley\.matrices"):
        permutations(graph_definition([], [1, 0, 0, 1]))


def test_generators_that_are_named_by_cycles_still_make_words():
    graph = Task({"(0,1)": [1, 0, 2], "(1,2)": [0, 2, 1]}).expand()
    assert graph.vertex("(0,1) (1,2)") == graph.vertex("(0 2 1)")
