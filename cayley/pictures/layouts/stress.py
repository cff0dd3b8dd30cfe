"""Stress majorisation, which makes distances on the page match those in the graph."""

from collections.abc import Callable

import numpy as np

from cayley.pictures.layouts.geometry import (
    SHORTEST,
    Points,
    as_points,
    comfortable_gap,
    in_unit_disc,
    nearest,
)
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

MOST_STRESSED = 1000
"""A larger graph keeps its first drawing, since each round compares all pairs of vertices."""
EFFORT, FEWEST_ROUNDS, MOST_ROUNDS = 2e7, 20, 300
"""How many pairs of vertices are compared in all. It fixes the time taken."""
PIVOTS, POWERS = 24, 30
"""The first drawing goes by the distances from so many vertices, in so many power iterations."""
NOISE = 1 / 20
"""In edges. It parts the vertices that are equally far from every pivot."""
MOST_SPREAD, PUSHES, LEAST_GAP = 400, 12, 0.7
"""Up to so many vertices are pushed apart, so many times, to this share of a comfortable gap."""


def stress(skeleton: Skeleton) -> Placement:
    """Place any graph, with its longest way across the page."""
    points = as_points(stressed(skeleton, 2))
    # Squaring doubles each angle, so that points on opposite sides of the centre agree.
    principal_axis = np.angle((points**2).sum()) / 2
    return Placement.at(points * np.exp(-1j * principal_axis))


def stressed(skeleton: Skeleton, dimensions: int) -> Floats:
    """Return positions of low stress in the plane or in space."""
    positions = _pivot_scaling(skeleton, dimensions)
    if skeleton.count > MOST_STRESSED:
        return positions
    majorise = majoriser(skeleton.distances)
    for _ in range(int(np.clip(EFFORT / skeleton.count**2, FEWEST_ROUNDS, MOST_ROUNDS))):
        positions = majorise(positions)
    return positions


def spread(points: Points) -> Points:
    """Push apart the vertices that are much closer than the rest. This keeps any symmetry."""
    if len(points) > MOST_SPREAD:
        return points
    points = in_unit_disc(points)
    least = LEAST_GAP * min(comfortable_gap(len(points)), 2 * np.median(nearest(points)))
    for _ in range(PUSHES):
        apart = points[:, None] - points
        distances = abs(apart) + SHORTEST
        points = points + (apart / distances * (least - distances).clip(0)).sum(axis=1) / 2
    return points


def majoriser(distances: Ints) -> Callable[[Floats], Floats]:
    """Return one round of stress majorisation (Gansner, Koren and North, 2004)."""
    count = len(distances)
    closeness = 1 / (distances + np.diag(np.full(count, np.inf)))
    weights = closeness**2
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)

    def majorise(positions: Floats) -> Floats:
        pulls = closeness / (separations(positions) + SHORTEST)
        moved: Floats = inverse @ (pulls.sum(axis=1, keepdims=True) * positions - pulls @ positions)
        return moved

    return majorise


def separations(positions: Floats) -> Floats:
    """Return the distance between each two positions."""
    apart: Floats = np.sqrt(sum((axis[:, None] - axis) ** 2 for axis in positions.T))
    return apart


def _pivot_scaling(skeleton: Skeleton, dimensions: int) -> Floats:
    """Return the axes along which the distances from a few far-flung vertices vary most."""
    rows = [skeleton.depths([0])]
    while len(rows) < min(PIVOTS, skeleton.count):
        rows.append(skeleton.depths([int(np.min(rows, axis=0).argmax())]))
    squares = np.transpose(rows).astype(float) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    # Powers, and not a library's eigenvectors, so that ties fall the same way everywhere.
    noise = np.random.default_rng(0).normal(size=(skeleton.count, dimensions))
    axes = noise
    for _ in range(POWERS):
        axes = np.linalg.qr(squares @ (squares.T @ axes))[0].astype(float)
    positions = axes * np.sqrt(np.linalg.norm(squares.T @ axes, axis=0))
    tails, heads = positions[skeleton.edges.T]
    scaled: Floats = positions / np.linalg.norm(heads - tails, axis=1).mean() + NOISE * noise
    return scaled
