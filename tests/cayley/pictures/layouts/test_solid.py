import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import cayley
from cayley import Task
from tests.drawn import shapes


def solid(graph):
    places = cayley.layout(graph, "solid")
    return np.array([places[node] for node in graph])


def lengths(graph, points):
    number = {node: place for place, node in enumerate(graph)}
    return [math.dist(points[number[u]], points[number[v]]) for u, v in graph.edges()]


# The circumradius of each uniform polyhedron, in edges (Coxeter, Regular Polytopes; MathWorld).
@pytest.mark.parametrize(
    ("group", "circumradius"),
    [
        ("<a, b | a^5, b^2, (ab)^3>", math.sqrt(58 + 18 * math.sqrt(5)) / 4),
        ("<a, b | a^3, b^2, (ab)^3>", math.sqrt(22) / 4),
        ("Coxeter A3", math.sqrt(10) / 2),
        ("Coxeter H3", math.sqrt(31 + 12 * math.sqrt(5)) / 2),
        ("<a, b, c | a^2, b^3, c^4, abc>", 1.3437133737),
        ("C2^3", math.sqrt(3) / 2),
        ("D6", math.sqrt(5) / 2),
    ],
)
def test_a_planar_group_is_its_uniform_polyhedron(group, circumradius):
    graph = Task(group, terminal="e").expand()
    points = solid(graph)
    assert np.allclose(np.linalg.norm(points, axis=1), 1)
    assert np.allclose(lengths(graph, points), 1 / circumradius)


def test_the_football_has_shaded_faces_and_a_faint_far_side():
    ax = cayley.draw(Task("A5").expand(), layout="solid").axes[0]
    [faces] = [each for each in ax.collections if each.get_gid() == "faces"]
    sides = Counter(len(path.vertices) - 1 for path in faces.get_paths())
    assert set(sides) == {5, 6}
    assert 10 <= sides.total() < 16  # In perspective, less than half of the 32 are seen.
    assert len(np.unique(faces.get_facecolor(), axis=0)) > 5
    far = [each for each in ax.collections if each.get_zorder() < faces.get_zorder()]
    assert {each.get_gid() for each in far} == {"lines-0", "vertices-solid"}
    assert len(shapes(ax, "lines")) == 90


def test_the_dodecahedron_needs_no_group():
    graph = nx.dodecahedral_graph()
    assert np.allclose(lengths(graph, solid(graph)), 4 / (math.sqrt(3) * (1 + math.sqrt(5))))


@pytest.mark.parametrize("group", ["Q8", "SL(2,3)", "F21", "C4 x C5"])
def test_other_groups_are_symmetric_in_space(group):
    points = solid(Task(group).expand())
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    assert np.sort(apart)[:, 1].min() > 0.1
    assert np.linalg.matrix_rank(points, tol=0.05) == 3
    # A symmetry takes each vertex to others that see the same distances.
    alike = np.isclose(np.sort(apart)[:, None], np.sort(apart), atol=1e-6).all(axis=2)
    assert alike.sum(axis=1).min() >= 2


def test_positions_in_space_may_be_given():
    graph = Task("A4").expand()
    ax = cayley.draw(graph, layout=cayley.layout(graph, "solid")).axes[0]
    assert any(each.get_gid() == "faces" for each in ax.collections)


def test_a_graph_that_covers_a_polyhedron_is_not_folded_onto_it():
    points = solid(cayley.gallery.hanoi(3).expand())
    assert len(np.unique(points.round(3), axis=0)) == 27
