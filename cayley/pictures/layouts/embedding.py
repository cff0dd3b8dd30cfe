"""Planar embeddings and their faces."""

from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from cayley.pictures.layouts.geometry import Points, wedge
from solvers.support.numbers import Ints

Faces: TypeAlias = list[list[int]]
"""The vertices round each face. Where it matters, the outer face is first."""

Embedding: TypeAlias = Any
"""A `networkx.PlanarEmbedding`, whose published types lack some of its methods."""

MOST_EMBEDDED = 1000
"""Planar layouts solve dense systems, which take seconds past this many vertices."""


def embedding(count: int, edges: Ints) -> Embedding | None:
    """Return the order of the edges round each vertex in a drawing without crossings, if any."""
    if count > 2 and len(edges) > 3 * count - 6:  # Euler's bound.
        return None
    return nx.check_planarity(nx.from_edgelist(edges.tolist()))[1]


def faces_of(plan: Embedding) -> Faces:
    """Return the faces of an embedding."""
    seen: set[tuple[int, int]] = set()
    return [plan.traverse_face(*edge, seen) for edge in sorted(plan.edges) if edge not in seen]


def faces_as_drawn(points: Points, edges: Ints) -> Faces:
    """Return the faces of a drawing without crossings, the outer one first."""
    plan: Embedding = nx.PlanarEmbedding()
    graph: Any = nx.from_edgelist(edges.tolist())
    for vertex, row in graph.adjacency():
        others = np.array(list(row))
        clockwise = np.argsort(-np.angle(points[others] - points[vertex]))
        plan.set_data({vertex: others[clockwise].tolist()})

    def signed_area(face: list[int]) -> float:
        return float(wedge(points[np.roll(face, -1)], points[face]).sum())

    return sorted(faces_of(plan), key=signed_area)  # Only the outer face runs anticlockwise.


def with_faces(faces: Faces) -> Embedding:
    """Return the embedding that has these faces."""
    following = {(face[k - 1], face[k - 2]): face[k] for face in faces for k in range(len(face))}
    some_neighbour = dict(list(following))
    plan: Embedding = nx.PlanarEmbedding()
    for vertex, first in some_neighbour.items():
        around = [first]
        while following[vertex, around[-1]] != first:
            around.append(following[vertex, around[-1]])
        plan.set_data({vertex: around})
    return plan


def opened(edges: Ints, outermost_first: list[int]) -> Embedding:
    """Return an embedding with many vertices on one face, so that little is nested."""
    graph: Any = nx.from_edgelist(edges.tolist())
    outside = len(outermost_first)
    for vertex in outermost_first:
        graph.add_edge(outside, vertex)
        if not nx.is_planar(graph):
            graph.remove_edge(outside, vertex)
    with_outside: Embedding = nx.check_planarity(graph)[1]
    around = with_outside.get_data()
    plan: Embedding = nx.PlanarEmbedding()
    plan.set_data({v: [w for w in around[v] if w != outside] for v in range(outside)})
    return plan


def is_simple(face: list[int]) -> bool:
    """Return whether the way round a face meets no vertex twice."""
    return len(set(face)) == len(face)
