"""Each family of named groups, against GAP, formulas for its growth, or its own geometry."""

import cmath
import json
import math
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import cayley
from cayley import Task, group
from tests.known import cases

ELEMENT_ORDERS = json.loads(Path(__file__).with_name("element_orders.json").read_text())["groups"]
SPHERES = {case["name"]: case["spheres"] for case in cases("infinite")}


def growth(name, radius=None):
    return Task(name).expand(radius=radius).growth()


def regular_representation(named):
    """Return each generator as a permutation of the elements, found by a search of our own."""
    space = named.space(10**6, partial=False)
    movers = [space.mover(((g, 1),)) for g in range(len(named.alphabet.names))]
    states, numbers, rows = [space.origin], {space.origin: 0}, []
    for state in states:
        for after in (move(state) for move in movers):
            if after not in numbers:
                numbers[after] = len(states)
                states.append(after)
            rows.append(numbers[after])
    return np.reshape(rows, (-1, len(movers))).T.tolist()


def element_orders(generators):
    words = {0: []}
    for element in (queue := [0]):
        for generator in generators:
            if generator[element] not in words:
                words[generator[element]] = [*words[element], generator]
                queue.append(generator[element])
    orders = Counter()
    for element, word in words.items():
        order = 1
        while element:
            for generator in word:
                element = generator[element]
            order += 1
        orders[order] += 1
    return sorted(map(list, orders.items()))


@pytest.mark.parametrize("name", ELEMENT_ORDERS)
def test_elements_have_the_orders_that_gap_finds(name):
    named = group(name)
    assert element_orders(regular_representation(named)) == ELEMENT_ORDERS[name]
    assert named.order() == sum(count for _, count in ELEMENT_ORDERS[name])


@pytest.mark.parametrize(
    ("name", "order"),  # From GAP.
    [
        ("M12", 95_040),
        ("M22", 443_520),
        ("M23", 10_200_960),
        ("M24", 244_823_040),
        ("SL(4,3)", 12_130_560),
        ("PSL(4,3)", 6_065_280),
        ("PSL(3,7)", 1_876_896),
        ("PGL(3,7)", 5_630_688),
        ("GL(3,5)", 1_488_000),
        ("A12", 239_500_800),
        ("A13", 3_113_510_400),
    ],
)
def test_the_generators_of_a_large_group_give_its_stated_order(name, order):
    named = group(name)
    assert named.order() == order
    named = group(name)
    named.known_order = None
    assert named.order() == order


@pytest.mark.parametrize(
    "name", ["S1", "S2", "S3", "S4", "S5", "S6", "A4", "A5", "Heisenberg(4)", "C2 wr C4", "C3 x S3"]
)
def test_the_relations_hold_and_define_the_group(name):
    named = group(name)
    graph = Task(named).expand()
    relators = [named.alphabet.spell(word) for word in named.known_relators()]
    assert {graph.vertex(relator) for relator in relators} == {graph.vertex("e")}
    assert growth(f"<{', '.join(named.alphabet.names)} | {', '.join(relators)}>") == graph.growth()


def poincare(degrees):
    series = np.ones(1, dtype=int)
    for degree in degrees:
        series = np.convolve(series, np.ones(degree, dtype=int))
    return series.tolist()


DEGREES = {
    "A1": [2],
    "A3": [2, 3, 4],
    "B3": [2, 4, 6],
    "C2": [2, 4],
    "C4": [2, 4, 6, 8],
    "D4": [2, 4, 4, 6],
    "D5": [2, 4, 5, 6, 8],
    "F4": [2, 6, 8, 12],
    "G2": [2, 6],
    "E6": [2, 5, 6, 8, 9, 12],
    "E7": [2, 6, 8, 10, 12, 14, 18],
    "E8": [2, 8, 12, 14, 18, 20, 24, 30],
}
NOT_CRYSTALLOGRAPHIC = {
    "H3": [2, 6, 10],
    "H4": [2, 12, 20, 30],
    "I2(7)": [2, 7],
    "[4,3]": [2, 4, 6],
}


def spheres(origin, moves, radius, key=lambda state: state):
    seen, layer, sizes = {key(origin)}, [origin], [1]
    for _ in range(radius):
        found = {key(after): after for state in layer for after in (move(state) for move in moves)}
        layer = [state for name, state in found.items() if name not in seen]
        seen |= found.keys()
        sizes += [len(layer)] if layer else []
    return sizes


def growth_of_reflections(named, radius):
    """Count in Tits's representation, which is faithful, reading the diagram off the relations."""
    rank = len(named.alphabet.names)
    cosines = np.ones((rank, rank)) - 2 * np.eye(rank)
    for relator in named.known_relators():
        if len(relator) > 1:
            (i, _), (j, _) = relator[:2]
            cosines[i, j] = cosines[j, i] = math.cos(2 * math.pi / len(relator))
    moves = [lambda v, i=i: v + 2 * v[i] * cosines[i] for i in range(rank)]
    return spheres(np.ones(rank), moves, radius, lambda v: tuple(v.round(5).tolist()))


@pytest.mark.parametrize(("kind", "degrees"), (DEGREES | NOT_CRYSTALLOGRAPHIC).items())
def test_finite_coxeter_groups_grow_as_their_degrees_say(kind, degrees):
    named = group(f"Coxeter {kind}")
    assert growth_of_reflections(named, 7) == poincare(degrees)[:8]
    assert kind == "[4,3]" or named.order() == math.prod(degrees)
    if math.prod(degrees) < 2000:
        assert growth(named) == poincare(degrees)


@pytest.mark.parametrize(("kind", "degrees"), DEGREES.items())
def test_affine_coxeter_groups_grow_as_botts_formula_says(kind, degrees):
    series = poincare(degrees) + [0] * 8
    for degree in degrees:
        for power in range(degree - 1, len(series)):
            series[power] += series[power - degree + 1]
    assert growth_of_reflections(group(f"Coxeter ~{kind}"), 7) == series[:8]


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("Z", "Z"),
        ("Z x Z", "Z^2"),
        ("F2", "free group of rank 2"),
        ("PSL(2,Z)", "modular group PSL(2,Z)"),
        ("Heisenberg", "Heisenberg (2 generators)"),
        ("BS(1,2)", "BS(1,2)"),
        ("triangle(2,3,7)", "triangle (2,3,7)"),
        ("surface(2)", "genus-2 surface"),
        ("B3", "braid group B3"),
        ("Ã2", "affine A2~"),
    ],
)
def test_growth_of_infinite_groups(name, case):
    assert growth(name, 5) == SPHERES[case][:6]
    assert group(name).order() == math.inf


def test_the_lamplighter_walks_and_switches():
    moves = [
        lambda s: (s[0] + 1, s[1]),
        lambda s: (s[0] - 1, s[1]),
        lambda s: (s[0], s[1] ^ {s[0]}),
    ]
    assert growth("lamplighter", 9) == spheres((0, frozenset()), moves, 9)


def turn(centre, order):
    return lambda z, sign: centre + (z - centre) * cmath.exp(sign * 2j * math.pi / order)


def shift(step):
    return lambda z, sign: z + sign * step


def mirror(through, degrees, glide=0):
    along = cmath.exp(1j * math.radians(degrees))
    return lambda z, sign: through + (((z - through) / along).conjugate() + sign * glide) * along


ISOMETRIES = {
    "p1": [shift(1), shift(1j)],
    "p2": [turn(0, 2), turn(1, 2), turn(1j, 2)],
    "pm": [mirror(0, 90), mirror(1, 90), shift(1j)],
    "pg": [mirror(0, 90, 1), mirror(1, 90, 1)],
    "cm": [mirror(0, 90, 1), mirror(1, 90)],
    "pmm": [mirror(0, 90), mirror(0, 0), mirror(1, 90), mirror(1j, 0)],
    "pmg": [turn(0, 2), turn(1j, 2), mirror(1, 90)],
    "pgg": [mirror(0, 0, 1), mirror(0, 90, 1)],
    "cmm": [mirror(0, 90), mirror(0, 0), turn(1 + 1j, 2)],
    "p4": [turn(0, 4), turn(1, 2)],
    "p4m": [mirror(0, 0), mirror(0, 45), mirror(1, 90)],
    "p4g": [turn(0, 4), mirror(1, 90)],
    "p3": [turn(0, 3), turn(1, 3)],
    "p3m1": [mirror(0, 0), mirror(0, 60), mirror(1, 120)],
    "p31m": [turn(0, 3), mirror(1, 90)],
    "p6": [turn(0, 3), turn(1, 2)],
    "p6m": [mirror(0, 0), mirror(0, 30), mirror(1, 90)],
}


@pytest.mark.parametrize(
    "name",
    [
        n if n in ("pg", "cmm", "p31m") else pytest.param(n, marks=pytest.mark.slow)
        for n in ISOMETRIES
    ],
)
def test_wallpaper_groups_are_their_isometries_of_the_plane(name):
    isometries, point = ISOMETRIES[name], 0.1234567 + 0.0456789j
    for relator in group(name).known_relators():
        image = point
        for generator, exponent in relator:
            for _ in range(abs(exponent)):
                image = isometries[generator](image, np.sign(exponent))
        assert image == pytest.approx(point)
    moves = [lambda z, f=f, sign=sign: f(z, sign) for f in isometries for sign in (1, -1)]
    expected = spheres(point, moves, 10, lambda z: (round(z.real, 5), round(z.imag, 5)))
    assert growth(name, 10) == expected


@pytest.mark.parametrize(
    "name", ["S4", "PSL(2,5)", "SL(2,3) x C2", "D3 x A4", "C2 wr C3", "Z x S3"]
)
def test_labels_and_elements_read_back_even_after_pickling(name):
    graph = pickle.loads(pickle.dumps(Task(name).expand(radius=5)))
    assert len(graph) > 20
    assert [graph.vertex(graph.label(vertex)) for vertex in graph] == list(graph)
    assert [graph.vertex(graph.element(vertex)) for vertex in graph] == list(graph)


def test_a_large_product_grows_as_its_factors_do():
    expected = np.convolve(np.convolve(growth("S5"), growth("SL(2,5)")), growth("D7"))
    assert growth("S5 x SL(2,5) x D7") == expected.tolist()


def test_factors_get_generators_of_their_own():
    assert group("C2 x S3").generator_labels() == {"b": "(1 2)", "c": "(1 2 3)"}
    assert group("Coxeter A2 x B3").alphabet.names == ("s1", "s2", "s3", "s4")
    graph = Task("D3 x D3").expand()
    assert graph.label(graph.vertex("b r")) == "(r, b)"


@pytest.mark.parametrize(
    ("name", "subgroup", "index"),
    [("S5", ["(1 2)", "(3 4 5)"], 20), ("SL(2,5)", "a", 24), ("D6", "s", 6), ("C12", "a^4", 4)],
)
def test_cosets_of_a_named_group(name, subgroup, index):
    assert len(Task(cayley.group(name, subgroup)).expand()) == index
