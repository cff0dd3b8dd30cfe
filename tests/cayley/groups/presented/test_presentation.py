import math
import pickle
import random
import subprocess
import sys
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Matrix, symbols
from sympy.combinatorics.fp_groups import FpGroup
from sympy.combinatorics.free_groups import free_group
from sympy.matrices.normalforms import invariant_factors

import cayley
from cayley import Task, monoid, presentation
from cayley.groups.presented import presentation as limits
from cayley.groups.presented.abelianisation import abelianise
from cayley.groups.presented.enumeration import tower
from cayley.groups.presented.enumeration.cosets import Enumeration, collapse, spell_out
from cayley.groups.presented.enumeration.race import plans
from cayley.orbits.search import compiled
from solvers.support.errors import InputError, LimitError
from solvers.support.progress import listener
from tests.known import cases

SMALL = [case for case in cases("presentations") if case["index"] <= 2_000 and "hard" not in case]


def text(case):
    relations = case.get("relators") or map(" = ".join, case.get("relations", ()))
    return f"<{', '.join(case['generators'])} | {', '.join(relations)}>"


def known(name, slow=lambda case: False):
    return [
        pytest.param(case, id=case["name"], marks=[pytest.mark.slow] * slow(case))
        for case in cases(name)
    ]


def coxeter(rank, labels):
    """`labels` has the order of each product of two generators, where that is not 2."""
    pairs = [f"(s{i} s{j})^{labels.get((i, j), 2)}" for i, j in combinations(range(rank), 2)]
    names = [f"s{i}" for i in range(rank)]
    return f"<{', '.join(names)} | {', '.join([f'{name}^2' for name in names] + pairs)}>"


def symmetric(degree):
    return coxeter(degree - 1, {(i, i + 1): 3 for i in range(degree)})


def table(graph):
    """Breadth-first numbering is canonical, so equal tables are isomorphic rooted graphs."""
    return graph.model.neighbours.reshape(len(graph), -1).tolist()


def letter_graph(group, **options):
    signs = ["", "^-1"] if group.alphabet.invertible else [""]
    letters = [name + sign for name in group.alphabet.names for sign in signs]
    return Task(group, actions=letters).expand(**options)


def follow(rows, word, vertices):
    for generator, exponent in word:
        for _ in range(abs(exponent)):
            vertices = rows[vertices, 2 * generator + (exponent < 0)]
    return vertices


def assert_relators_close(group):
    graph = letter_graph(group)
    rows, everywhere = graph.model.neighbours.reshape(len(graph), -1), np.arange(len(graph))
    undone = [((g, 1), (g, -1)) for g in range(len(group.alphabet.names))]
    assert all(
        (follow(rows, w, everywhere) == everywhere).all() for w in [*group.relators, *undone]
    )
    assert all(follow(rows, word, 0) == 0 for word in group.subgroup)
    return graph


@pytest.fixture
def impatient(monkeypatch):
    for name in "SECONDS", "QUICK_LOOK", "LONG_LOOK":
        monkeypatch.setattr(limits, name, 0.1)


@pytest.mark.parametrize(
    "case", known("presentations", lambda c: c["index"] > 200_000 or "hard" in c)
)
def test_known_presentations(case):
    group = presentation(text(case), case["subgroup"])
    assert len(assert_relators_close(group)) == case["index"]
    assert "growth" not in case or Task(group).expand().growth() == case["growth"]


@pytest.mark.parametrize("case", known("infinite", lambda case: case["spheres"][-1] > 10**6))
def test_known_infinite_groups(case):
    assert Task(text(case)).expand(radius=8).growth() == case["spheres"]


@pytest.mark.parametrize("case", known("monoids", lambda case: case["size"] > 10_000))
def test_known_monoids(case):
    assert Task(monoid(text(case))).expand().growth() == case["growth"]


@pytest.mark.parametrize("case", SMALL, ids=lambda case: case["name"])
def test_every_plan_finds_the_index(case):
    group = presentation(text(case), case["subgroup"])
    spelling = spell_out(len(case["generators"]), group.relators, group.subgroup)
    for plan in plans(spelling):
        assert Enumeration(spelling, *plan, 10**8).run(10**9).size() == case["index"]


@settings(max_examples=40)
@given(st.sampled_from([c for c in SMALL if c["index"] <= 200]), st.randoms(use_true_random=True))
def test_quotients_and_subgroups_match_permutations(case, rng):
    """With a word w added, the index falls by the order of w, or of its normal closure."""
    from sympy.combinatorics import Permutation, PermutationGroup

    group = presentation(text(case))
    if group.space(10**7, partial=True).size() == math.inf:
        return
    rows = np.array(table(letter_graph(group)))
    word = tuple((rng.randrange(rows.shape[1] // 2), rng.choice([-2, -1, 1, 3])) for _ in range(3))
    whole = PermutationGroup([Permutation(column) for column in rows.T.tolist()])
    image = Permutation(follow(rows, word, np.arange(len(rows))).tolist())
    spelled = group.alphabet.spell(word)
    assert len(assert_relators_close(presentation(text(case), spelled))) * image.order() == len(
        rows
    )
    quotient = assert_relators_close(presentation(f"{text(case)[:-1]}, {spelled}>"))
    assert len(quotient) * whole.normal_closure(image).order() == len(rows)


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


def test_other_generators_give_an_isomorphic_graph():
    one = Task("<a, b | a^2, b^3, (ab)^4>", actions=["a", "ab"]).expand()
    other = Task("<x, y | x^4, y^2, (yx)^3>", actions=["y", "x"]).expand()
    assert nx.is_isomorphic(one, other)


def test_cosets_of_a_young_subgroup_are_arrangements():
    cosets = presentation(symmetric(10), ["s0", "s1", "s3", "s5", "s6", "s8"])
    beads = cayley.permutations([f"({i} {i + 1})" for i in range(9)], "aaabbcccdd")
    assert table(letter_graph(cosets)) == table(letter_graph(beads))


@pytest.mark.parametrize(("subgroup", "order"), [(["a"], 2), (["ab"], 7), (["a", "b"], 168)])
def test_cosets_from_the_whole_group(subgroup, order):
    group = presentation("<a, b | a^2, b^3, (ab)^7, [a, b]^4>", subgroup)
    whole = presentation(group.title).space(10**7, partial=False).cosets
    assert collapse(whole, spell_out(2, group.relators, group.subgroup)).size() == 168 // order


@pytest.mark.parametrize("seed", range(25))
def test_a_tower_is_right_or_gives_up(seed):
    """An extra relator often collapses the subgroup, which the tower must notice."""
    rng = random.Random(seed)
    extra = " ".join(f"s{i}" for i in [3, *rng.choices(range(4), k=rng.randint(1, 5))])
    labels = {(0, 1): rng.choice([3, 4]), (1, 2): 3, (2, 3): rng.choice([2, 3])}
    group = presentation(f"{coxeter(4, labels)[:-1]}, ({extra})^{rng.choice([2, 3, 4, 12])}>")
    spelling = spell_out(4, group.relators, [((0, 1),)] * (seed % 2))
    plain = Enumeration(spelling, spelling.subgroup, False, "hlt", 10**8).run(10**9)
    built = tower._from_subgroup(spelling, 10**7)
    assert built is None or built.size() == plain.size()


@pytest.mark.parametrize(
    "group",
    [
        presentation("<a, b | a^2, b^3, (ab)^4>"),
        presentation("<a, b | a^2, b^3, (ab)^5>", "ab"),
        presentation("<a, b | a^6, b^4, [a, b]>"),
        presentation("<a, b, c | [a, b], [a, c], [b, c], c = ab, a^5 = b^-2>"),
        presentation("<a, b | aba = bab>"),
        presentation("<a, b | a^b = a^2>", "b"),
        presentation("<a, b, c | [a, b], [a, c]>"),
        presentation("<a, b | a^4, b^5>"),
        monoid("<a, b | ab = ba>"),
        monoid("<a, b | aba = bab>"),
        monoid("<a, b | ab = e>"),
    ],
    ids=str,
)
def test_elements_are_least_words(group):
    graph = letter_graph(group, radius=4)
    rows, width = table(graph), len(table(graph)[0])
    free, *letters = free_group(symbols(group.alphabet.names))
    if group.alphabet.invertible:
        letters = [letter**sign for letter in letters for sign in (1, -1)]
    least = {}
    for word in (word for size in range(5) for word in product(range(width), repeat=size)):
        vertex = 0
        for letter in word:
            vertex = rows[vertex][letter]
        least.setdefault(vertex, word)
    for vertex, word in least.items():
        element = math.prod([letters[letter] for letter in word], start=free.identity)
        assert graph.element(vertex) == element
        assert graph.vertex(element) == graph.vertex(graph.label(vertex)) == vertex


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


@given(st.lists(st.lists(st.integers(-30, 30), min_size=3, max_size=3), min_size=3, max_size=5))
def test_abelianising_agrees_with_sympy(rows):
    orders, vectors = abelianise(3, [tuple(enumerate(row)) for row in rows])
    assert invariant_factors(Matrix.diag(*orders)) == invariant_factors(Matrix(rows))
    for row, (axis, order) in product(rows, enumerate(orders)):
        total = sum(n * vector.get(axis, 0) for n, vector in zip(row, vectors, strict=True))
        assert (total % order if order else total) == 0


def test_walls_bound_an_infinite_group():
    graph = Task("<a, b | a^2, b^2>", blocked="(ab)^400", terminal="(ba)^300").expand()
    assert len(graph) == 799 + 1 + 600


def test_huge_exponents_in_states_and_moves():
    graph = Task("<a, b | a^2, b^3, (ab)^5>", actions=["a", "b^100000000000000"]).expand()
    assert len(graph) == 60
    assert graph.vertex("b^100000000000001") == graph.vertex("b^-1")
    far = Task("<a | a^100000000000000>", start="a^99999999999999").expand(radius=1)
    assert [far.label(vertex) for vertex in far] == ["a^-1", "e", "a^-2"]


def test_a_higher_limit_lists_a_group_that_was_refused(monkeypatch):
    monkeypatch.setattr(limits, "USUAL_STATES", 1_000)
    task = Task("<r, s | r^600000, s^2, (rs)^2>")
    with pytest.raises(LimitError, match="1,200,000 states"):
        task.expand(max_states=1_000)
    assert compiled(task.expand(max_states=1_200_000).dynamics.space)


def test_monoids_on_one_generator():
    graph = Task(monoid("<a | a^100005 = a^5, a^60007 = a^7>")).expand()
    assert len(graph) == 20_005
    assert graph.vertex("a^20005") == 5


def test_a_presentation_is_lazy_and_pickles():
    higman = presentation("<a, b, c, d | a^b = a^2, b^c = b^2, c^d = c^2, d^a = d^2>")
    assert Task(higman).group.alphabet.names == tuple("abcd")
    for relations in "<a, b | a^2, b^3, (ab)^5>", "<a, b | aba = bab>", "<a | a^6>":
        graph = Task(relations).expand(radius=9 if "=" not in relations else 3)
        graph.element(3)
        assert table(pickle.loads(pickle.dumps(graph))) == table(graph)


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
def test_refusals_say_what_is_proved(relations, message, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.1)
    with pytest.raises(LimitError, match=message):
        Task(relations).expand()


@pytest.mark.parametrize("radius", [None, 2])
@pytest.mark.parametrize("kind", [presentation, monoid])
def test_undecided_is_not_called_infinite(kind, radius, impatient):
    with pytest.raises(LimitError, match="may be infinite"):
        Task(kind("<a, b | a^2, b^3, (ab)^7, (ababb)^9>")).expand(radius=radius)


@pytest.mark.parametrize("terminal", ["ab", lambda word: False], ids=["compiled", "in Python"])
def test_a_search_whose_words_grow_is_stopped(terminal, monkeypatch):
    monkeypatch.setattr("cayley.groups.presented.shortlex.Worded.max_states", 1)
    with pytest.raises(LimitError, match="too long"):
        Task("<a, b | a^2, b^2>", terminal=terminal).expand(max_states=100_000)


def test_a_higher_limit_finds_least_words_that_were_too_far(monkeypatch):
    monkeypatch.setattr("cayley.groups.presented.shortlex.Worded.max_states", 1)
    heisenberg = presentation("<a, b | [a, [a, b]], [b, [a, b]]>")
    space = heisenberg.space(200, partial=True)
    with pytest.raises(LimitError, match="Raise max_states"):
        space.word(space.state("a^7"))
    space = heisenberg.space(100_000, partial=True)
    assert space.word(space.state("a^7")) == ((0, 7),)  # The relators keep each exponent sum.


def test_without_libsemigroups(monkeypatch, impatient):
    monkeypatch.setitem(sys.modules, "libsemigroups_pybind11", None)
    assert Task("<a, b | abab^-1>").expand(radius=3).growth() == [1, 4, 8, 12]
    assert len(Task(monoid("<a, b | aa = a, bb = b, ab = ba>")).expand()) == 4
    with pytest.raises(LimitError):
        Task(monoid("<a, b | a^16 = a, b^16 = b, abb = baa>")).expand()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs libsemigroups")
def test_long_completions():
    n = 21  # The permutations with 0, 1, 2 and 3 inversions.
    counts = [1, n - 1, math.comb(n, 2) - 1, math.comb(n + 1, 3) - n]
    assert Task(symmetric(n)).expand(radius=3).growth() == counts


@pytest.mark.parametrize("activity", ["Enumerating cosets", "Looking for rewriting rules"])
def test_long_work_reports_and_can_be_interrupted(activity, impatient):
    def interrupt(name, done, total):
        if name == activity:
            raise KeyboardInterrupt

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        Task("<a, b | a^2, b^3, (ab)^7>").expand()
    listener.reset(token)


def test_a_small_group_loads_no_heavy_machinery():
    program = """
import sys, cayley
from cayley.groups.presented.enumeration.kernels import compiled
graph = cayley.Task("<a, b | a^2, b^3, (ab)^7, [a, b]^4>").expand()
assert len({graph.label(vertex) for vertex in graph}) == 168
assert not {"sympy", "libsemigroups_pybind11"} & set(sys.modules)
assert not compiled.cache_info().currsize
"""
    subprocess.run([sys.executable, "-c", program], check=True)
