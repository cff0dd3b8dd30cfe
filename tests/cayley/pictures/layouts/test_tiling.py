import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import cayley
from cayley import Task
from tests.drawn import crossings, segments, shapes


def hyperbolic_distance(z, w):
    return 2 * math.atanh(abs((z - w) / (1 - z.conjugate() * w)))


def edge_lengths(graph, places):
    return [hyperbolic_distance(*ends) for ends in segments(graph, places).values()]


# In the tiling {p, q}, cosh(l/2) = cos(π/p) / sin(π/q).
@pytest.mark.parametrize(
    ("presentation", "radius", "p", "q"),
    [
        ("<a, b, c | a^2, b^2, c^2, (ab)^4, (bc)^4, (ac)^4>", 6, 8, 3),
        ("<a, b | a^4, b^4, (ab)^2>", 3, 4, 4),
        ("<a, b | a^6, b^6, (ab)^3>", 4, 6, 4),
        ("<a, b, c, d | [a, b][c, d]>", 2, 8, 8),
        ("<a, b, c | a^2 b^2 c^2>", 3, 6, 6),
    ],
)
def test_regular_tilings_have_the_edges_of_the_formula(presentation, radius, p, q):
    graph = Task(presentation).expand(radius)
    places = cayley.layout(graph)
    half = math.cos(math.pi / p) / math.sin(math.pi / q)
    if math.isclose(half, 1):
        assert np.allclose([abs(b - a) for a, b in segments(graph, places).values()], 1)
    else:
        assert np.allclose(edge_lengths(graph, places), 2 * math.acosh(half))


@pytest.mark.parametrize(
    ("group", "radius"),
    [
        ("<a, b | a^2, b^3, (ab)^7>", 12),
        ("<a, b | >", 4),
        ("<a, b | a^2, b^3>", 9),
        ("PSL(2,Z)", 6),
    ],
)
def test_hyperbolic_balls_go_in_the_disc_with_equal_edges(group, radius):
    graph = Task(group).expand(radius)
    places = cayley.layout(graph)
    assert places == cayley.layout(graph, "disc")
    assert max(np.hypot(*place) for place in places.values()) < 1
    lengths = edge_lengths(graph, places)
    assert np.allclose(lengths, lengths[0])
    # Geodesics are straight in Klein's model.
    klein = {v: np.multiply(place, 2 / (1 + np.dot(place, place))) for v, place in places.items()}
    assert crossings(graph, klein) == 0


def test_a_face_is_regular_before_the_ball_closes_it():
    task = Task("<a, b | a^2, b^3, (ab)^7>")
    small, large = (task.expand(radius) for radius in (3, 9))
    near, far = map(cayley.layout, (small, large))
    assert np.allclose(list(near.values()), [far[large.vertex(small.label(v))] for v in small])


@pytest.mark.parametrize("name", ["p2", "pg", "cmm", "p4g", "p3", "p31m", "p6", "p6m"])
def test_wallpaper_groups_tile_the_plane(name):
    graph = Task(name).expand(5)
    places = cayley.layout(graph)
    assert np.allclose([abs(b - a) for a, b in segments(graph, places).values()], 1)
    assert min(math.dist(*pair) for pair in combinations(places.values(), 2)) > 0.999


def test_edges_are_geodesics_and_marks_shrink_outward():
    graph = Task("<a, b | >").expand(3)
    ax = cayley.draw(graph, labels=False).axes[0]
    for line, _ in shapes(ax, "lines"):
        start, middle, end = line[[0, len(line) // 2, -1]]
        detour = hyperbolic_distance(start, middle) + hyperbolic_distance(middle, end)
        assert detour == pytest.approx(hyperbolic_distance(start, end), rel=1e-3)
    widths = [np.ptp(outline.real) for outline, _ in shapes(ax, "vertices")]
    assert widths[0] > 3 * widths[-1]


def test_any_tree_may_be_put_in_the_disc():
    graph = nx.random_labeled_tree(30, seed=3)
    lengths = edge_lengths(graph, cayley.layout(graph, "disc"))
    assert np.allclose(lengths, lengths[0], rtol=1e-3)


@pytest.mark.parametrize(("group", "radius"), [("Z^2", 3), ("Heisenberg", 5), ("A5", None)])
def test_what_is_not_hyperbolic_is_refused(group, radius):
    with pytest.raises(ValueError, match="hyperbolic"):
        cayley.layout(Task(group).expand(radius), "disc")


@pytest.mark.slow
def test_twenty_thousand_vertices_are_all_drawn():
    graph = Task("<a, b | a^2, b^3, (ab)^7>").expand(31)
    assert len(shapes(cayley.draw(graph).axes[0], "vertices")) == len(graph) > 20_000
