import math
import random
from itertools import combinations

import numpy as np
import pytest

import cayley
from cayley import Task, presentation
from cayley.groups.presented.automatic.search import ShortlexSearch
from cayley.groups.presented.coxeter.roots import reflection_table
from cayley.groups.presented.coxeter.space import coxeter_group
from cayley.groups.presented.diagrams import read_diagram
from cayley.groups.presented.problem import Budget
from cayley.words.syllables import product as reduced
from solvers.support.errors import LimitError
from tests.presented import (
    STATES,
    artin,
    coxeter,
    growth_of,
    letter_graph,
    path,
    plain_ball,
    space_of,
    symmetric,
    table,
)

E8 = {**path(3, 3, 3, 3, 3, 3), (2, 7): 3}


def exchange(source, subgroup=()):
    return coxeter_group(presentation(source, subgroup).problem, Budget(STATES))


@pytest.mark.parametrize(
    ("rank", "labels", "reflections", "order"),
    [
        (8, E8, 120, 696_729_600),
        (4, path(5, 3, 3), 60, 14_400),
        (4, path(3, 4, 3), 24, 1_152),
        (20, path(*[3] * 19), 210, math.factorial(21)),
        (12, path(4, *[3] * 10), 144, 2**12 * math.factorial(12)),
        (2, path(1000), 1000, 2000),
        (3, path(997, 2), 998, 4 * 997),
    ],
)
def test_finite_types(rank, labels, reflections, order):
    group = presentation(coxeter(rank, labels))
    assert len(reflection_table(read_diagram(group.problem))) == reflections
    assert group.order() == order
    sizes = exchange(coxeter(rank, labels)).sphere_sizes(None)
    assert (sum(sizes), len(sizes)) == (order, reflections + 1)


@pytest.mark.parametrize("seed", range(12))
def test_finite_groups_and_their_cosets_agree_with_enumeration(seed):
    rng = random.Random(seed)
    labels = rng.choice([(5, 3, 2), (3, 4, 3), (4, 3, 3), (7, 2, 6), (3, 3, 3)])
    order = rng.sample(range(4), 4)
    source = coxeter(4, {tuple(sorted(order[i : i + 2])): m for i, m in enumerate(labels)})
    subgroup = [f"s{i}" for i in rng.sample(range(4), seed % 3)]
    space = exchange(source, subgroup)
    listed = plain_ball(space_of(source, subgroup), 30)
    ball = plain_ball(space, 30)
    assert list(ball.values()) == list(listed.values())
    assert [space.word(state) for state in ball] == [reduced([word]) for word in ball.values()]
    assert space.sphere_sizes(None) == growth_of(listed)
    assert space.size() == len(listed)


@pytest.mark.parametrize("seed", range(8))
def test_infinite_groups_agree_with_their_integer_reflections(seed):
    rng = random.Random(seed)
    labels = {pair: rng.choice([2, 2, 3, 3, 4, 6, 0]) for pair in combinations(range(4), 2)}
    cartan = 2 * np.eye(4, dtype=int)
    for (i, j), label in labels.items():
        cartan[i, j], cartan[j, i] = {2: (0, 0), 3: (-1, -1), 4: (-1, -2), 6: (-1, -3)}.get(
            label, (-2, -2)
        )
    units = np.eye(4, dtype=int)
    mirrors = cayley.matrices([units - np.outer(units[i], cartan[i]) for i in range(4)])
    group = presentation(coxeter(4, labels))
    expected = letter_graph(mirrors, radius=8)
    assert table(letter_graph(group, radius=8)) == table(expected)
    assert exchange(group.title).sphere_sizes(8) == expected.growth()


@pytest.mark.parametrize("seed", range(8))
def test_right_angled_groups_agree_with_completion(seed):
    rng = random.Random(seed)
    labels = {pair: rng.choice([2, 2, 0]) for pair in combinations(range(5), 2)}
    squares = "".join(f", s{i}^2" for i in rng.sample(range(5), seed % 3))
    source = f"{artin(5, labels)[:-1]}{squares}>"
    completed = ShortlexSearch(presentation(source).problem, Budget(STATES)).run(1)
    space = exchange(source)
    assert list(plain_ball(space, 3)) == list(plain_ball(completed, 3))
    assert space.sphere_sizes(30) == completed.sphere_sizes(30)
    cosets = exchange(source, ["s1", "s3^-1"])
    assert cosets.sphere_sizes(4) == growth_of(plain_ball(cosets, 4))


@pytest.mark.parametrize(
    "source",
    [
        "<x, y, z | x^2, y^2, z^2, (xy)^3, (yz)^3, (xz)^3>",
        "<z, y, x | xyx = yxy, y^-2, z = z^-1, zyz = yzy, x^2, (z^-1 x)^3>",
        "<x, y, z | x^2 = y^2 = z^2, z^2, y (xz)^3 y^-1, (xy)^6, (yx)^9, y^z = z^y>",
        "<x, y, z | x^2, xyx = yxy, yzy = zyz, xzx = zxz>",
        "<x, y, z | x^2, y^2, z^2, (xy)^3, (yz)^3, (xz)^3, (xyx yxy z)^2>",
        "<x, y, z | x^2, y^2, z^2, (xy)^3, (yz)^3, (xz)^3, (xy)^3 (yz)^3>",
    ],
)
def test_spellings_of_the_triangular_tiling(source):
    assert exchange(source).sphere_sizes(50) == [1, *range(3, 151, 3)]


@pytest.mark.parametrize(
    "source",
    [
        "<x, y, z | x^2, y^2, z^2, (xy)^3, (yz)^3, (xz)^3, (xyz)^4>",
        "<x, y, z | x^2, y^2, (xy)^3, (yz)^3>",
        "<x, y, z | x^2, (xy)^2, [y, z]>",
        "<x, y, z | x y x^-1 y, [y, z]>",
        "<x, y, z | x^2, y^2, z^2, xy>",
    ],
)
def test_other_groups_are_not_taken_for_these(source):
    assert exchange(source) is None


def test_a_huge_group_is_walked_near_the_origin():
    n = 21  # The permutations with 0, 1, 2 and 3 inversions.
    counts = [1, n - 1, math.comb(n, 2) - 1, math.comb(n + 1, 3) - n]
    assert Task(symmetric(n)).expand(radius=3).growth() == counts
    with pytest.raises(LimitError, match="696,729,600 states"):
        Task(coxeter(8, E8)).expand()
