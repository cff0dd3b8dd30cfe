"""Drawings that keep a graph's own symmetry, whether or not it keeps the colours of arrows."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cayley.orbits.query import reachable
from cayley.pictures.layouts.automorphisms import (
    displacements,
    involutions_in,
    mirrors_for,
    powers_of,
)
from cayley.pictures.layouts.clutter import roominess, score
from cayley.pictures.layouts.geometry import TOLERANCE, as_points, nearest, polygon, upright
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.skeleton import Skeleton
from cayley.pictures.layouts.stress import majoriser, spread
from solvers.support.numbers import Floats, Ints

MOST_CORNERS = 6
"""A board with more would not have equal edges."""
MOST_SYMMETRIC = 300
"""Automorphisms are sought in graphs of up to this many vertices."""
GUESSES, MOST_AUTOMORPHISMS = 12, 240
"""How many automorphisms are guessed at, and how many of their products are listed."""
MOST_ROTATIONS = 8
"""How many symmetries are drawn and compared, those of the highest orders first."""
EFFORT, FEWEST_ROUNDS, MOST_ROUNDS = 1e6, 15, 60
"""How many pairs of vertices are compared for each rotation that is tried."""
SMOOTHINGS, NOISE = 4, 0.1
"""A start is random, smoothed so many times, and then roughened by this share of its size."""
LEAST_ROOM = 0.25
"""A drawing whose vertices are closer than this share of a comfortable gap is of no use."""


class Action(NamedTuple):
    """A group of automorphisms, each with the isometry that is to show it."""

    images: Ints
    matrices: Floats

    def symmetrised(self, positions: Floats) -> Floats:
        """Return the nearest positions on which each automorphism acts as its matrix."""
        mean: Floats = (positions[self.images] @ self.matrices).mean(axis=0)
        return mean


def cornered(skeleton: Skeleton) -> Placement | None:
    """Place each vertex by its distances from a few corners, if that makes all edges equal.

    The corners are the vertices of least degree. This is exact for the Sierpiński triangle of the
    towers of Hanoi, and for triangular and rectangular boards.
    """
    degrees = np.array([len(each) for each in skeleton.neighbours])
    corners = np.flatnonzero(degrees == degrees.min()).tolist()
    if not 2 < len(corners) <= MOST_CORNERS:
        return None
    distances = {corner: skeleton.depths([corner]) for corner in corners}
    in_order = []
    here = skeleton.root
    while corners:
        here = min(corners, key=lambda corner: distances[corner][here])
        in_order.append(distances[here])
        corners.remove(here)
    points = -polygon(len(in_order)) @ np.array(in_order)
    if len(in_order) % 2 == 0:  # It stands on a side, not on a corner.
        points *= np.exp(1j * np.pi / len(in_order))
    lengths = abs(np.diff(points[skeleton.edges]))
    # Equal edges cannot cross if no two vertices are closer than an edge is long.
    if lengths.max() > nearest(points).min() * (1 + TOLERANCE) or not lengths.all():
        return None
    return Placement.at((points - points.mean()) / lengths.max())


def symmetric(skeleton: Skeleton) -> Placement | None:
    """Place a graph with low stress, so that some automorphisms are rotations and mirrors."""
    drawings = [spread(as_points(each)) for each in symmetric_drawings(skeleton, 2)]
    drawings = [points for points in drawings if roominess(points) > LEAST_ROOM]
    if not drawings:
        return None
    best = min(drawings, key=lambda points: round(score(points, skeleton.edges), 2))
    return Placement.at(upright(best, skeleton.edges, skeleton.root))


def symmetric_drawings(skeleton: Skeleton, dimensions: int) -> Iterator[Floats]:
    """Yield positions of low stress, each with another rotation about the origin or the z axis."""
    if skeleton.count > MOST_SYMMETRIC:
        return
    actions = list(islice(_actions(skeleton, dimensions), MOST_ROTATIONS))
    if not actions:
        return
    majorise = majoriser(skeleton.distances)
    # Classical scaling's matrix, whose powers bring out the broad shape of the graph.
    centring = np.eye(skeleton.count) - 1 / skeleton.count
    gram = -centring @ skeleton.distances.astype(float) ** 2 @ centring
    gram -= np.linalg.eigvalsh(gram)[0] * centring
    noise = np.random.default_rng(0).normal(size=(skeleton.count, dimensions))
    for action in actions:
        positions = action.symmetrised(noise)
        for _ in range(SMOOTHINGS):
            positions = gram @ positions
            positions /= positions.std(axis=0) + TOLERANCE
        positions = action.symmetrised(positions + NOISE * noise)
        for _ in range(int(np.clip(EFFORT / skeleton.count**2, FEWEST_ROUNDS, MOST_ROUNDS))):
            positions = action.symmetrised(majorise(positions))
        yield positions


def _actions(skeleton: Skeleton, dimensions: int) -> Iterator[Action]:
    """Yield unlike cyclic and dihedral groups of automorphisms, the largest first."""
    group = skeleton.translations if skeleton.is_cayley_graph else _automorphisms(skeleton)
    vertices = np.arange(skeleton.count)
    involutions = involutions_in(group)
    unlike = {displacements(each, skeleton.distances): each for each in group}
    for powers in sorted(map(powers_of, unlike.values()), key=len, reverse=True):
        rotation = powers[1 % len(powers)]
        # What any power fixes lies on the axis, which in the plane has room for one vertex.
        on_axis = (powers[1:] == vertices).any(axis=0)
        if (rotation != vertices)[on_axis].any() or (dimensions == 2 and on_axis.sum() > 1):
            continue
        turns = _rotations(len(powers), dimensions)
        inverting = mirrors_for(rotation, involutions)
        mirrors = [each for each in inverting if not (each == powers).all(axis=1).any()]
        if mirrors:
            mirror = min(mirrors, key=lambda each: skeleton.distances[vertices, each].sum())
            # In space this is half a turn about the x axis, which keeps vertices apart.
            flip = np.diag([1, -1, -1][:dimensions])
            yield Action(np.vstack([powers, powers[:, mirror]]), np.vstack([turns, turns @ flip]))
        if len(powers) > 1:
            yield Action(powers, turns)


def _rotations(order: int, dimensions: int) -> Floats:
    """Return the powers of the rotation of this order in the first two dimensions."""
    matrices = np.tile(np.eye(dimensions), (order, 1, 1))
    for power, matrix in enumerate(matrices):
        angle = 2 * math.pi * power / order
        matrix[:2, :2] = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    return matrices


def _automorphisms(skeleton: Skeleton) -> Ints:
    """Return some automorphisms of the graph without its colours, as rows."""
    random = np.random.default_rng(0)
    guesses = (_guess(skeleton.distances, random) for _ in range(GUESSES))
    found = [guess for guess in guesses if guess is not None]

    def products(element: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [tuple(each.take(element).tolist()) for each in found]

    return np.array(reachable([tuple(range(skeleton.count))], products, MOST_AUTOMORPHISMS))


def _guess(distances: Ints, random: np.random.Generator) -> Ints | None:
    """Return a random automorphism, or None on a wrong guess.

    Vertices are coloured by their distances. While some share a colour, one is matched with a
    random vertex of that colour, and the distances from the two refine the colours.
    """
    count = len(distances)
    profiles = np.unique(np.sort(distances), axis=0, return_inverse=True)[1].ravel()
    colours = np.array([profiles, profiles])
    while (np.sort(colours[0]) == np.sort(colours[1])).all():
        shared = np.flatnonzero(np.bincount(colours[0])[colours[0]] > 1)
        if not len(shared):
            image: Ints = np.argsort(colours[1])[colours[0]]
            return image if (distances[image][:, image] == distances).all() else None
        match = random.choice(np.flatnonzero(colours[1] == colours[0, shared[0]]))
        refined = colours * count + distances[[shared[0], match]]
        colours = np.unique(refined, return_inverse=True)[1].reshape(2, count)
    return None
