"""Positions in space: a finite planar group's polyhedron, and other graphs symmetrically."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from cayley.pictures.layouts.embedding import MOST_EMBEDDED, embedding, faces_of
from cayley.pictures.layouts.geometry import (
    DIGITS,
    GOLDEN_ANGLE,
    TOLERANCE,
    as_points,
    clearances,
    laplacian,
    nearest,
)
from cayley.pictures.layouts.placement import Geometry, Placement
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.layouts.stress import MOST_STRESSED, separations, stressed
from cayley.pictures.layouts.symmetric import symmetric_drawings
from cayley.pictures.layouts.tiling import SPHERICAL, tiling
from solvers.support.numbers import Flags, Floats, Ints

DIMENSIONS = 3
CAMERA = 5.0
"""How far the eye is from the centre of the unit ball, along the z axis."""
CROWDED = 0.25
"""Eigenvectors are passed over if they put two vertices within this share of an edge."""
WARPED = 0.05
"""A face is flat if its vertices are within this of a plane, in the unit ball."""
VIEWS, VIEW_EFFORT = 60, 1e6
"""How many views are tried: at most so many, and so many pairs of a vertex and an edge in all."""
ROOT_IN_VIEW = 0.6
"""The cosine of the widest angle between the root and the eye."""
ABOVE_THE_TABLE = (0.3, 0.7)
"""The sines of the lowest and highest angles from which a shape with an axis is seen."""
EDGE_CLEARANCE = 2
"""A vertex needs this many times more room from another vertex than from an edge."""


def solid(skeleton: Skeleton) -> Placement:
    """Place a graph in the unit ball, turned so that the root is in front and little is hidden."""
    unturned = as_solid(skeleton, _in_space(skeleton))
    positions = unturned.positions
    faces = unturned.faces
    normals = np.reshape(
        [outward_normal(positions[list(face)]) for face in faces], (-1, DIMENSIONS)
    )
    heights = (normals * positions[[face[0] for face in faces]]).sum(axis=1)

    def clarity(frame: Floats) -> float:
        seen = _on_faces(skeleton.count, faces, CAMERA * normals @ frame[-1] > heights)
        return round(_clarity(positions @ frame.T, skeleton.edges, seen), DIGITS)

    frames = _frames(skeleton, positions)
    best = max(frames, key=clarity) if len(frames) > 1 else frames[0]
    return replace(unturned, positions=positions @ best.T)


def as_solid(skeleton: Skeleton, positions: Floats) -> Placement:
    """Return any positions in space, brought into the unit ball and given their faces."""
    centred = positions - positions.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1).max() or 1
    return Placement(centred, Geometry.SPACE, faces=_flat_faces(skeleton, centred))


def magnification(positions: Floats) -> Floats:
    """Return how much larger than at the centre things look at these positions."""
    return CAMERA / (CAMERA - positions[..., 2])


def in_perspective(positions: Floats) -> Floats:
    """Return where on the page positions in space are seen."""
    return positions[..., :2] * magnification(positions)[..., None]


def outward_normal(corners: Floats) -> Floats:
    """Return the unit normal of a face of a convex solid that holds the origin."""
    centre = corners.mean(axis=0)
    normal: Floats = np.cross(corners - centre, np.roll(corners, -1, axis=0) - centre).sum(axis=0)
    normal /= np.linalg.norm(normal) or 1
    return -normal if normal @ centre < 0 else normal


def faces_the_eye(corners: Floats) -> bool:
    """Return whether the outside of a face is seen."""
    return bool(outward_normal(corners) @ ([0, 0, CAMERA] - corners.mean(axis=0)) > 0)


def in_sight(positions: Floats, faces: tuple[tuple[int, ...], ...]) -> Flags:
    """Flag the vertices that no face hides."""
    return _on_faces(len(positions), faces, [faces_the_eye(positions[[*each]]) for each in faces])


def _on_faces(count: int, faces: tuple[tuple[int, ...], ...], shown: Iterable[bool]) -> Flags:
    seen = np.full(count, not faces)
    seen[list(chain.from_iterable(compress(faces, shown)))] = True
    return seen


def _in_space(skeleton: Skeleton) -> Floats:
    if skeleton.count <= 2:
        return np.outer(np.arange(skeleton.count), [1.0, 0, 0])
    found = tiling(skeleton)
    if found and found.curvature == SPHERICAL:
        return found.positions
    spectral = _spectral(skeleton)
    if spectral is not None and _spacing(spectral, skeleton.edges) > CROWDED:
        return spectral
    drawings = list(symmetric_drawings(skeleton, DIMENSIONS))
    drawings = [each for each in drawings if _spacing(each, skeleton.edges) > CROWDED]
    if not drawings:
        return stressed(skeleton, DIMENSIONS)
    return max(drawings, key=lambda each: round(_spacing(each, skeleton.edges), 2))


def _spectral(skeleton: Skeleton) -> Floats | None:
    """Return the Laplacian's lowest three eigenvectors, if they make up whole eigenspaces.

    Every automorphism of the graph is then an isometry of the drawing (Hall, 1970).
    """
    if not DIMENSIONS < skeleton.count <= MOST_STRESSED:
        return None
    values, vectors = np.linalg.eigh(laplacian(skeleton.count, skeleton.whole_edges))
    if np.append(values, np.inf)[DIMENSIONS + 1] - values[DIMENSIONS] < TOLERANCE:
        return None
    lowest = slice(1, DIMENSIONS + 1)
    positions = vectors[:, lowest] / np.sqrt(values[lowest])
    # The library may return any basis of an eigenspace, so take axes that the graph decides.
    probes = np.random.default_rng(0).normal(size=positions.shape)
    axes, triangle = np.linalg.qr(positions.T @ probes)
    fixed: Floats = positions @ (axes * np.sign(triangle.diagonal()))
    return fixed


def _spacing(positions: Floats, edges: Ints) -> float:
    """Return the least distance between two vertices, against the mean length of an edge."""
    apart = separations(positions)
    np.fill_diagonal(apart, np.inf)
    return float(apart.min() / apart[edges[:, 0], edges[:, 1]].mean())


def _flat_faces(skeleton: Skeleton, positions: Floats) -> tuple[tuple[int, ...], ...]:
    """Return the faces if the positions make a convex polyhedron of them, and otherwise none."""
    if not DIMENSIONS < skeleton.count <= MOST_EMBEDDED:
        return ()
    plan = embedding(skeleton.count, skeleton.whole_edges)
    faces = faces_of(plan) if plan else []
    for face in faces:
        heights = positions @ outward_normal(positions[face])
        if heights.max() - heights[face].min() > WARPED or heights.max() < TOLERANCE:
            return ()
    return tuple(map(tuple, faces))


def _frames(skeleton: Skeleton, positions: Floats) -> list[Floats]:
    """Return the rotations to try, each of which brings the root to the front."""
    count = int(np.clip(VIEW_EFFORT / skeleton.count / (len(skeleton.edges) + 1), 1, VIEWS))
    shares = (np.arange(count) + 1 / 2) / count
    angles = GOLDEN_ANGLE * np.arange(count)
    root = positions[skeleton.root]
    axis = _axis(positions)
    if axis is None:  # A sunflower of directions, which covers a cap round the root evenly.
        pole = _unit(root, np.ones(DIMENSIONS))
        heights = 1 - (1 - ROOT_IN_VIEW) * shares
    else:  # It stands on a table, and is seen from a little above.
        pole = axis if axis @ root >= 0 else -axis
        heights = np.interp(shares, [0, 1], ABOVE_THE_TABLE)
        angles = (angles % np.pi - np.pi / 2) / 2
    helper = np.eye(DIMENSIONS)[abs(pole).round(DIGITS).argmin()]
    front = _unit(root - (root @ pole) * pole, np.cross(pole, helper))
    frames = []
    for height, angle in zip(heights, angles, strict=True):
        away = np.cos(angle) * front + np.sin(angle) * np.cross(pole, front)
        eye = height * pole + np.sqrt(1 - height**2) * away
        up = np.sqrt(1 - height**2) * pole - height * away
        frames.append(np.array([np.cross(up, eye), up, eye]))
    return frames


def _axis(positions: Floats) -> Floats | None:
    """Return the axis of a shape such as a prism, which spreads equally in just two directions."""
    spreads, directions = np.linalg.eigh(positions.T @ positions)
    lower, upper = np.diff(spreads) < TOLERANCE * spreads[-1]
    if lower == upper:
        return None
    axis: Floats = directions[:, -1 if lower else 0]
    return axis


def _unit(vector: Floats, otherwise: Floats) -> Floats:
    chosen = vector if vector.round(DIGITS).any() else otherwise
    return chosen / np.linalg.norm(chosen)


def _clarity(positions: Floats, edges: Ints, seen: Flags) -> float:
    """Return the room of the most crowded vertex in sight, times the edges in sight."""
    points = as_points(in_perspective(positions))
    near_edges = edges[seen[edges].all(axis=1)]
    if not len(near_edges):
        return 0
    clear = EDGE_CLEARANCE * clearances(points, near_edges)[seen].min()
    # A vertex on the far side is faint, and needs no more room than an edge.
    room = min(nearest(points[seen]).min(), clear, EDGE_CLEARANCE * nearest(points).min())
    return float(room * len(near_edges))
