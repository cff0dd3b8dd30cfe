"""Drawings without crossings: Tutte's embedding, relaxed."""

import networkx as nx
import numpy as np

from cayley.pictures.layouts.clutter import roominess
from cayley.pictures.layouts.embedding import (
    MOST_EMBEDDED,
    Embedding,
    Faces,
    embedding,
    faces_as_drawn,
    faces_of,
    is_simple,
    opened,
    with_faces,
)
from cayley.pictures.layouts.geometry import (
    Points,
    as_points,
    as_positions,
    comfortable_gap,
    in_unit_disc,
    isometries,
    laplacian,
    nearest,
    polygon,
    upright,
)
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.relaxation import relaxed
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Ints

MOST_OPENED = 120
"""Up to this many vertices, other embeddings and outer faces are tried too."""
OUTER_FACES = 4
"""How many of the largest faces are tried as the outer one."""
CRAMPED = 0.2
"""With less than this share of a comfortable gap between vertices, another start is tried."""
ROOMY_START = 0.15
"""Tutte's drawing is reweighted until its vertices are this share of a comfortable gap apart."""
REWEIGHTING_EFFORT, MOST_REWEIGHTINGS = 6e8, 40
"""The operations that reweighting may take, and the most rounds."""
SHORTEST_EDGE, LEAST_WEIGHT = 1e-6, 1e-7
"""These keep the reweighted system well conditioned."""
GRID_RELAXATIONS = 3
"""A drawing on a grid starts far from even."""
GRID_AXES = (1, 1.7j)
"""Chrobak and Payne's triangle is twice as wide as high, and this makes it equilateral."""
ROOMINESS_DIGITS = 5
"""Relaxed drawings that agree to so many digits are the same, and the first is taken."""
SHRINKING = 0.8
"""How much of a ball's growth beyond the plane's is met by making its rim smaller."""


def planar(skeleton: Skeleton) -> Placement | None:
    """Place a planar graph inside its largest face, keeping its rotations and mirrors."""
    if not 2 < skeleton.count <= MOST_EMBEDDED:
        return None
    edges = skeleton.whole_edges
    plan = embedding(skeleton.count, edges)
    if plan is None:
        return None
    drafts = _drafts(skeleton, plan)
    drawings = [relaxed(points, edges, faces) for points, faces in drafts]
    if max(map(roominess, drawings)) < CRAMPED:
        # Tutte's drawing shrinks exponentially where cycles nest, but one on a grid cannot.
        drawings += [_from_grid(skeleton.count, edges, faces) for _, faces in drafts]
    best = max(drawings, key=lambda points: round(roominess(points), ROOMINESS_DIGITS))
    return Placement.at(skeleton.clockwise(upright(best, edges, skeleton.root)))


def rounded(skeleton: Skeleton, points: Points) -> Placement:
    """Make the faces of a ball without crossings regular, and smaller towards its rim."""
    edges = skeleton.edges
    depths = skeleton.depths([skeleton.root])
    growth = np.bincount(depths)
    radius = depths.max()
    excess = max(1, growth[-1] / growth[1] / radius)
    sizes = (1 + SHRINKING * (excess - 1)) ** (-depths / radius)
    points = relaxed(points / abs(points).max(), edges, faces_as_drawn(points, edges), sizes)
    return Placement.at(upright(points - points[skeleton.root], edges, skeleton.root), sizes=sizes)


def _drafts(skeleton: Skeleton, plan: Embedding) -> list[tuple[Points, Faces]]:
    """Return the most symmetric of Tutte's drawings, each with its faces."""

    def largest_first(plan: Embedding) -> Faces:
        return sorted(faces_of(plan), key=lambda face: (-len(set(face)), skeleton.root not in face))

    def inside(rim: list[int]) -> Faces:
        return [rim, *(face for face in faces if face is not rim)]

    faces = largest_first(plan)
    biconnected = all(map(is_simple, faces))
    if skeleton.count > MOST_OPENED or len(faces) == 1:
        choices = [faces]
    elif biconnected:
        rims = [face for face in faces[:OUTER_FACES] if len(face) == len(faces[0])]
        choices = list(map(inside, rims))
    else:
        outermost_first = np.argsort(-skeleton.distances.sum(axis=1), kind="stable").tolist()
        choices = [faces, largest_first(opened(skeleton.whole_edges, outermost_first))]
    best = _most_symmetric(skeleton, choices)
    if not biconnected:
        return best
    if skeleton.count <= MOST_OPENED and len(isometries(best[0][0], skeleton.whole_edges)) == 1:
        # The symmetry may be about a smaller face.
        rims = [face for face in faces if len(faces[0]) > len(face) >= len(faces[0]) - 2]
        best = _most_symmetric(skeleton, [choices[0], *map(inside, rims[:OUTER_FACES])])
    return best[:1]


def _most_symmetric(skeleton: Skeleton, choices: list[Faces]) -> list[tuple[Points, Faces]]:
    drafts = [(_tutte(skeleton.count, choice), choice) for choice in choices]
    orders = [len(isometries(points, skeleton.whole_edges)) for points, _ in drafts]
    return [draft for draft, order in zip(drafts, orders, strict=True) if order == max(orders)]


def _from_grid(count: int, edges: Ints, faces: Faces) -> Points:
    """Relax a drawing on a grid of about 2n by n points (Chrobak and Payne, 1995)."""
    places = nx.combinatorial_embedding_to_pos(with_faces(faces))
    points = in_unit_disc(np.array([places[vertex] for vertex in range(count)]) @ GRID_AXES)
    for _ in range(GRID_RELAXATIONS):
        points = relaxed(points, edges, faces_as_drawn(points, edges))
    return points


def _tutte(count: int, faces: Faces) -> Points:
    """Put each vertex at a mean of its neighbours, with the first face outside (Tutte, 1963)."""
    edges, rim = _triangulated(count, faces)
    tails, heads = edges.T
    total = edges.max() + 1
    weights = np.ones(len(edges))
    pinned = np.zeros((total, 2))
    pinned[rim] = as_positions(polygon(len(rim)).conj())
    for _ in range(int(np.clip(REWEIGHTING_EFFORT / int(total) ** 3, 1, MOST_REWEIGHTINGS))):
        system = laplacian(total, edges, weights)
        system[rim] = np.eye(total)[rim]
        points = as_points(np.linalg.solve(system, pinned).astype(float))
        if nearest(points[:count]).min() > ROOMY_START * comfortable_gap(count):
            break
        # Any positive weights keep it flat, so where it is crushed the long edges can pull harder.
        weights *= np.sqrt(abs(points[tails] - points[heads]).clip(SHORTEST_EDGE))
        weights = (weights / weights.max()).clip(LEAST_WEIGHT)
    return points[:count]


def _triangulated(count: int, faces: Faces) -> tuple[Ints, list[int]]:
    """Fill the faces with triangles on new vertices, since Tutte needs a 3-connected graph.

    Return the edges, and the vertices of the outer face.
    """

    def shifted(cycle: list[int]) -> list[int]:
        return cycle[1:] + cycle[:1]

    edges: list[tuple[int, int]] = []
    rim: list[int] = []
    for face in faces:
        edges += zip(face, shifted(face), strict=True)
        lining = face
        if not is_simple(face):
            lining = list(range(count, count + len(face)))
            count += len(face)
            for others in (face, shifted(face), shifted(lining)):
                edges += zip(lining, others, strict=True)
        if rim:
            edges += [(count, vertex) for vertex in lining]
            count += 1
        else:
            rim = lining
    return np.unique(np.sort(edges), axis=0), rim
