import math
import random

import numpy as np
import pytest

import cayley
from cayley import Task, presentation
from cayley.groups.presented.automatic.axioms import AxiomCheck
from cayley.groups.presented.automatic.differences import WordDifferences
from cayley.groups.presented.automatic.search import ShortlexSearch
from cayley.groups.presented.automatic.space import AutomaticSpace
from cayley.groups.presented.automatic.structure import build_structure
from cayley.groups.presented.automatic.transducers import Workshop
from cayley.groups.presented.problem import Budget
from cayley.groups.presented.rewriting.shortlex import ShortlexCompletion
from cayley.words.syllables import length
from cayley.words.syllables import product as reduced
from tests.presented import (
    STATES,
    growth_of,
    known,
    letter_graph,
    plain_ball,
    random_word,
    space_of,
    table,
)

SLOW = {"Fibonacci F(2,10)", "Weeks manifold", "Whitehead link", "tetrahedral [3,5,3]+"}
FIGURE_EIGHT = "<a, b | a^-1 b a b^-1 a b = b a^-1 b a>"


@pytest.mark.parametrize("case", known("automatic", lambda case: case["name"] in SLOW))
def test_known_growth(case):
    group = presentation(case["text"])
    spheres = case["spheres"]
    radius = int(np.searchsorted(np.cumsum(spheres), 30_000)) - 1
    assert Task(group).expand(radius=radius).growth() == spheres[: radius + 1]
    space = group.space(STATES, partial=True)
    assert space.size() == group.order() == math.inf
    assert growth_of(plain_ball(space, 3)) == spheres[:4]
    if case["name"] != "braid B4":
        assert space.sphere_sizes(len(spheres) - 1) == spheres


def test_a_knot_group_multiplies_as_rileys_matrices():
    """The matrices are over Z[w], with w^2 + w + 1 = 0, which acts on Z^2."""
    one, w, zero = np.eye(2, dtype=int), np.array([[0, -1], [1, -1]]), np.zeros((2, 2), dtype=int)
    a = np.block([[one, one], [zero, one]])
    b = np.block([[one, zero], [-w, one]])
    riley = cayley.matrices({"a": a, "b": b})
    group = presentation(FIGURE_EIGHT)
    assert isinstance(group.space(STATES, partial=True), AutomaticSpace)
    assert table(letter_graph(group, radius=7)) == table(letter_graph(riley, radius=7))

    space = group.space(STATES, partial=True)
    word = random_word(space, random.Random(0), 400)
    least = space.word(space.effect(word))
    assert riley.mover(least)(riley.origin) == riley.mover(word)(riley.origin)
    assert length(least) <= length(reduced([word]))


def test_growth_at_any_radius_follows_cannons_series():
    """The genus-2 series has the denominator 1 − 6t − 6t² − 6t³ + t⁴."""
    sizes = space_of("<a, b, c, d | [a, b][c, d]>").sphere_sizes(200)
    assert sizes[:5] == [1, 8, 56, 392, 2736]
    assert all(sizes[n] == 6 * sum(sizes[n - 3 : n]) - sizes[n - 4] for n in range(5, 201))


def test_the_axioms_refuse_a_structure_that_lacks_a_relator():
    problem = presentation("<a, b | a^2, b^3, (ab)^7>").problem
    completion = ShortlexCompletion(problem.equations(), problem.letters())
    while len(completion) < 40:
        completion.advance(10**9)
    inverses = completion.codes.inverses()
    workshop = Workshop(completion.codes.width, 10**8)
    workshop.until = 10**9
    structure = build_structure(WordDifferences(completion.index, inverses), workshop, [])
    check = AxiomCheck(structure.multiplier, inverses, workshop)
    a, b, b_inverse = 1, 3, 4
    assert check.holds([[a, a], [b] * 3, [a, b] * 7])
    assert not check.holds([[a, b, a, b_inverse] * 4])


@pytest.mark.parametrize(("power", "order"), [(4, 168), (5, 1), (6, 1092), (7, 1092)])
def test_a_late_collapse_is_not_mistaken_for_an_infinite_group(power, order):
    """Short rules are those of the triangle group. The orders are Coxeter's, for (2, 3, 7; n)."""
    problem = presentation(f"<a, b | a^2, b^3, (ab)^7, [a, b]^{power}>").problem
    assert ShortlexSearch(problem, Budget(STATES)).run(1).size() == order


def test_cosets_of_a_meridian_are_the_rows_of_rileys_matrices():
    one, w, zero = np.eye(2, dtype=int), np.array([[0, -1], [1, -1]]), np.zeros((2, 2), dtype=int)
    riley = cayley.matrices(
        {"a": np.block([[one, one], [zero, one]]), "b": np.block([[one, zero], [-w, one]])}
    )
    space = space_of(FIGURE_EIGHT, "a")
    assert isinstance(space, AutomaticSpace)

    def coset(word):
        """Powers of a add whole multiples of the last two rows to the first two."""
        top, bottom = np.array(riley.mover(word)(riley.origin)).reshape(2, -1)
        place = np.flatnonzero(bottom)[0]
        return (*bottom, *(top - top[place] // bottom[place] * bottom))

    ball = plain_ball(space, 5)
    words = [word + letter for word in ball.values() for letter in space.alphabet.letters()]
    pairs = {(space.mover(word)(space.origin), coset(word)) for word in words}
    assert len(pairs) == len(dict(pairs)) == len({image for _, image in pairs})
    assert Task(presentation(FIGURE_EIGHT, "a")).expand(radius=6).growth() == space.sphere_sizes(6)
    assert sum(space.sphere_sizes(6)) == len(pairs)


def test_cosets_of_a_parabolic_subgroup_agree_with_the_exchange_condition():
    source = "<a, b, c | a^2, b^2, c^2, (ab)^2, (bc)^3, (ac)^7>"
    by_roots = space_of(source, ["a", "c"])
    by_rules = ShortlexSearch(presentation(source, ["ac", "c"]).problem, Budget(STATES)).run(1)
    assert list(plain_ball(by_rules, 20)) == list(plain_ball(by_roots, 20))
    assert by_rules.sphere_sizes(100) == by_roots.sphere_sizes(100)


@pytest.mark.slow
def test_redundant_generators_agree_with_the_coxeter_group():
    """The rotations have index 2 among the reflections, so each spelling has a model there."""
    rng = random.Random(0)
    decided = 0
    for _ in range(20):
        p, q, r = (rng.randint(3, 6) for _ in range(3))
        extra = rng.choice(["1", "a", "b^-1", "ab", "ab^-1", "[a, b]"])
        group = presentation(f"<a, b, c | a^{p}, b^{q}, (ab)^{r}, c = {extra}>")
        space = ShortlexSearch(group.problem, Budget(STATES)).run(1 / 10)
        if space is None:
            continue
        decided += isinstance(space, AutomaticSpace)
        mirrors = space_of(f"<x, y, z | x^2, y^2, z^2, (xy)^{p}, (yz)^{q}, (xz)^{r}>")
        images = ["xy", "yz", extra.replace("a", "(xy)").replace("b", "(yz)")]
        words = [random_word(space, rng, rng.randint(0, 7)) for _ in range(500)]
        spelled = [" ".join(f"({images[g]})^{n}" for g, n in word) or "1" for word in words]
        pairs = set(zip(map(space.effect, words), map(mirrors.state, spelled), strict=True))
        assert len(pairs) == len(dict(pairs)) == len({image for _, image in pairs})
    assert decided > 5


def test_moves_of_several_letters_agree_in_both_searches():
    options = {"actions": ["ab", "b^-2 a", "a^-1", "bab^-1"]}
    plain = Task(FIGURE_EIGHT, terminal=lambda word: False, **options).expand(radius=5)
    packed = Task(FIGURE_EIGHT, **options).expand(radius=6)
    assert plain.growth() == packed.growth()[:6]
    assert list(map(plain.label, plain)) == list(map(packed.label, range(len(plain))))


@pytest.mark.parametrize("subgroup", ["ab", "a", "b"])
def test_an_involution_is_one_move_among_cosets_too(subgroup):
    cosets = presentation("<a, b | a^2, b^3, (ab)^7>", subgroup)
    assert isinstance(cosets.space(STATES, partial=True), AutomaticSpace)
    graph = Task(cosets).expand(radius=3)
    assert len(graph.model.neighbours) == len(["a", "b", "b^-1"]) * len(graph)
