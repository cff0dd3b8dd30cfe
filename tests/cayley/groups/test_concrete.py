"""Permutations, commuting generators and matrices: their arithmetic, sizes and bad input."""

import itertools
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from sympy import Matrix
from sympy.combinatorics import Permutation, PermutationGroup
from sympy.combinatorics.named_groups import AlternatingGroup, DihedralGroup

from cayley import Task, abelian, matrices, permutations
from cayley.groups.abelian import Lattice
from cayley.words import Alphabet
from solvers import InputError, LimitError


def reached(group, word):
    return group.mover(group.alphabet.read(word))(group.origin)


def test_a_word_is_sympys_product():
    a, b = Permutation([1, 2, 3, 0, 4]), Permutation([0, 1, 2, 4, 3])
    group = permutations({"a": a, "b": b})
    product = a * b * a**-2
    assert reached(group, "a b a^-2") == group.state(product) == tuple((~product).array_form)


@pytest.mark.parametrize(
    ("generator", "options"),
    [
        ("(0 1 2)", {}),
        ("(0, 1, 2)(3)", {}),
        ("(1,2,3)", {"base": 1}),
        ([1, 2, 0, 3], {}),
        (np.array([2, 3, 1, 4]), {"base": 1}),
        (Permutation(0, 1, 2), {}),
    ],
)
def test_ways_to_write_a_permutation(generator, options):
    group = permutations({"g": generator}, arrangement="wxyz", **options)
    assert reached(group, "g") == tuple("ywxz")
    assert reached(group, f"g^{3 * 10**14 + 1}") == tuple("ywxz")


def test_a_sympy_group_names_its_generators_without_e():
    group = permutations(PermutationGroup([Permutation(k, k + 1, size=7) for k in range(6)]))
    assert group.alphabet.names == tuple("abcdfg")


def test_orders_agree_with_sympy():
    rng = random.Random(0)
    groups = [AlternatingGroup(9), DihedralGroup(50), DihedralGroup(4) * AlternatingGroup(5)]
    for _ in range(30):
        drawn = (Permutation(rng.sample(range(10), 10)) ** rng.choice([1, 2, 6, 12]) for _ in "ab")
        groups.append(PermutationGroup(*drawn))
    for group in groups:
        assert permutations(group).size() == group.order()


def test_the_number_of_arrangements_of_alike_pieces():
    rng = random.Random(1)
    for _ in range(30):
        drawn = [Permutation(rng.sample(range(8), 8)) ** rng.choice([1, 2, 3, 6]) for _ in "ab"]
        group = permutations(drawn, arrangement=rng.choices("RGB", k=8))
        assert group.size() == len(Task(group).expand(radius=10**6))


def test_the_size_of_a_lattice_is_that_of_its_span():
    rng = random.Random(2)
    for _ in range(30):
        orders = [rng.randint(1, 6) for _ in range(3)]
        vectors = np.array([[rng.randint(-6, 6) for _ in orders] for _ in "ab"])
        sums = np.array(list(itertools.product(range(60), repeat=2))) @ vectors % orders
        lattice = Lattice(Alphabet(("a", "b")), orders, vectors.tolist())
        assert lattice.size() == len(np.unique(sums, axis=0))


@pytest.mark.parametrize(
    "group", [permutations(["(0 1 2 3)", "(0 1)"], "RRGB"), abelian({"a": 3, "b": 4})]
)
def test_random_states_are_uniform(group):
    rng = np.random.default_rng(0)
    counts = Counter(group.random_state(rng) for _ in range(3600))
    assert len(counts) == 12
    assert all(abs(count - 300) < 5 * 300**0.5 for count in counts.values())


def test_matrices_multiply_as_in_sympy():
    a, b = Matrix([[2, 1, 0], [1, 1, 0], [0, 3, -1]]), Matrix([[0, 0, 1], [1, 0, 0], [0, 1, 5]])
    product = a**-40 * b * a**3 * b**-1
    for modulus in (None, 12, 10**20 + 39):
        expected = product % modulus if modulus else product
        assert Matrix(reached(matrices({"a": a, "b": b}, modulus), "a^-40 b a^3 b^-1")) == expected


def test_matrices_without_inverses_make_a_monoid():
    graph = Task(matrices({"d": [[2]]}, modulus=12)).expand()
    assert [graph.element(vertex) for vertex in graph] == [((x,),) for x in (1, 2, 4, 8)]


@pytest.mark.parametrize(
    "ways",
    [
        [
            "<a, b | a^2, b^2, (ab)^3>",
            permutations({"a": "(0 1)", "b": "(1 2)"}),
            matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}, modulus=2),
        ],
        [
            "<a, b | a^3, b^4, [a, b]>",
            abelian({"a": 3, "b": 4}),
            permutations({"a": "(0 1 2)", "b": "(3 4 5 6)"}),
            matrices({"a": [[3]], "b": [[5]]}, modulus=13),
        ],
    ],
)
def test_one_group_given_several_ways(ways):
    first, *others = (Task(group).expand() for group in ways)
    same_moves = nx.isomorphism.categorical_multiedge_match("move", None)
    assert all(nx.is_isomorphic(first, other, edge_match=same_moves) for other in others)


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: permutations({}), "must map names"),
        (lambda: permutations({"a": [0, 0, 1]}), "0 comes 2 times"),
        (lambda: permutations({"a": [2, 3, 1]}), "base=1"),
        (lambda: permutations({"a": [1, 0], "b": [1, 2, 0]}), "a has 2 places, but b has 3"),
        (lambda: permutations({"a": [0.5, 1]}), "list of images"),
        (lambda: permutations({"a": "(0 1)(1 2)"}), "place 1 twice"),
        (lambda: permutations({"a": "(0 1"}), "from character 1"),
        (lambda: permutations({"a": "(012)"}), "would move nothing"),
        (lambda: permutations({"a": "(1 2)"}, "xyz"), "State base=0 or base=1"),
        (lambda: permutations({"a": "(0 1)"}, base=1), "place 0"),
        (lambda: permutations({"a": "(0 1)"}, base=2), "0 or 1"),
        (lambda: permutations({"a": "(0 5)"}, "xyz"), "the arrangement has 3"),
        (lambda: permutations({"a": "(0 1)"}, [[1], [2]]), "hashable"),
        (lambda: permutations({"a": "(0 1)"}, "xy").state(("x", "x")), "lacks 'y'"),
        (lambda: abelian({"a": -3}), "order of a"),
        (lambda: abelian({"a": 2.5}), "whole number"),
        (lambda: abelian({1: 2}), "must be text"),
        (lambda: abelian({"a": 2, "b": 2}).state((1,)), "2 exponents"),
        (lambda: matrices({"a": [[1, 2]]}), "square"),
        (lambda: matrices({"a": [[0.5]]}), "whole number"),
        (lambda: matrices({"a": [[1]], "b": [[1, 0], [0, 1]]}), "b is 2 by 2"),
        (lambda: matrices({"a": [[1]]}, modulus=1), "at least 2"),
    ],
)
def test_bad_definitions(define, message):
    with pytest.raises(InputError, match=message):
        define()


def test_numbers_too_large_to_work_with_are_refused():
    with pytest.raises(LimitError, match="digits"):
        reached(matrices({"a": [[2, 1], [1, 1]]}), "a^100000000000000")
    with pytest.raises(LimitError, match="too large"):
        permutations({"a": "(0 100000000000)"})


@pytest.mark.parametrize("orders", [[1], [2, 5, 6], [0, 4], [0, 0, 3], [20]])
def test_spheres_and_distances_of_a_grid_are_those_of_a_search(orders):
    grid = abelian(orders)
    graph = Task(grid).expand(radius=6)
    assert grid.sphere_sizes(6) == graph.growth()
    lengths = Counter(grid.length(graph.element(vertex)) for vertex in graph)
    assert [lengths[distance] for distance in range(len(lengths))] == graph.growth()


def test_the_order_of_matrices_is_known_without_listing_them():
    shears = {"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}
    assert matrices(shears, modulus=12).order() == 12**3 * 3 * 8 // (4 * 9)
    assert matrices({"r": [[0, -1], [1, 1]], "s": [[0, 1], [1, 0]]}).order() == 12
    assert matrices(shears).order() == np.inf
