import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import cayley
from cayley import Task, gallery
from tests.drawn import crossings, keeps, segments


def cosets(graph, moves):
    edges = [(u, v) for u, v, move in graph.edges(data="move") if move in moves]
    return [sorted(part) for part in nx.connected_components(nx.Graph(edges))]


@pytest.mark.parametrize("n", [2, 3, 4, 7])
def test_a_dicyclic_group_is_two_concentric_polygons(n):
    graph = Task(f"<a, x | a^{2 * n}, x^2 = a^{n}, x^-1 a x = a^-1>").expand()
    places = cayley.layout(graph)
    radii = set()
    for coset in cosets(graph, "a"):
        [radius] = {round(math.hypot(*places[vertex]), 6) for vertex in coset}
        sides = [abs(b - a) for a, b in segments(graph.subgraph(coset), places).values()]
        assert np.allclose(sides, 2 * radius * math.sin(math.pi / (2 * n)))
        radii.add(radius)
    assert len(radii) == 2


@pytest.mark.parametrize(
    ("group", "factors"),
    [
        ("<a, b | a^7, b^3, b^-1ab = a^2>", ["a", "b"]),
        ("<a, b | a^5, b^4, b^-1ab = a^2>", ["a", "b"]),
        ("<a, r, s | a^4, r^3, s^2, (rs)^2, [a, r], [a, s]>", ["a", "rs"]),
    ],
)
def test_a_product_has_the_cosets_of_a_factor_apart_and_alike(group, factors):
    graph = Task(group).expand()
    points = np.array(list(cayley.layout(graph).values()))

    def lie_apart(parts):
        centres = [points[part].mean(axis=0) for part in parts]
        radii = [
            np.linalg.norm(points[p] - c, axis=1).max() for p, c in zip(parts, centres, strict=True)
        ]
        gap = min(math.dist(*pair) for pair in combinations(centres, 2))
        return np.allclose(radii, radii[0]) and gap > 2 * radii[0]

    assert any(lie_apart(cosets(graph, set(moves))) for moves in factors)


@pytest.mark.parametrize("discs", [2, 3, 5])
def test_the_towers_of_hanoi_are_sierpinskis_triangle(discs):
    graph = gallery.hanoi(discs).expand()
    places = cayley.layout(graph)
    assert np.allclose([abs(b - a) for a, b in segments(graph, places).values()], 1)
    assert np.ptp([x for x, _ in places.values()]) == pytest.approx(2**discs - 1)
    assert keeps(places, lambda z: z * np.exp(2j * np.pi / 3))


def test_graphs_without_moves_keep_their_symmetry():
    petersen = nx.petersen_graph()
    places = cayley.layout(petersen)
    assert keeps(places, lambda z: z * np.exp(2j * np.pi / 5))
    assert crossings(petersen, places) == 5
    assert keeps(cayley.layout(nx.tutte_graph()), lambda z: z * np.exp(2j * np.pi / 3))
