"""Stress majorisation, for graphs in which no other structure was found."""

import numpy as np

from cayley.pictures.layouts.geometry import Placement, Points
from cayley.pictures.layouts.skeleton import Skeleton

MOST_VERTICES = 1000
"""A larger graph keeps its first drawing, since each round compares all pairs of vertices."""
PIVOTS = 24


def stress(skeleton: Skeleton) -> Placement:
    """Make distances on the page match those in the graph (Gansner, Koren and North, 2004)."""
    count, points = skeleton.count, _scaled(skeleton)
    if count <= MOST_VERTICES:
        distance = skeleton.distances + np.diag(np.full(count, np.inf))
        weights = distance**-2
        solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
        for _ in range(int(np.clip(2e7 / count**2, 20, 300))):
            pulls = 1 / (distance * (abs(points[:, None] - points) + 1e-9))
            places = points.view(float).reshape(-1, 2)
            points = solve @ (pulls.sum(axis=1, keepdims=True) * places - pulls @ places) @ [1, 1j]
    return Placement(points * np.exp(-0.5j * np.angle((points**2).sum())))


def _scaled(skeleton: Skeleton) -> Points:
    """Return the plane in which the distances from a few far-flung vertices vary most."""
    rows = [skeleton.depths([0])]
    while len(rows) < min(PIVOTS, skeleton.count):
        rows.append(skeleton.depths([int(np.min(rows, axis=0).argmax())]))
    squares = np.transpose(rows) ** 2.0
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    # Powers, and not a library's eigenvectors, so that ties fall the same way everywhere.
    axes = noise = np.random.default_rng(0).normal(size=(skeleton.count, 2))
    for _ in range(30):
        axes = np.linalg.qr(squares @ (squares.T @ axes))[0]
    points = axes * np.sqrt(np.linalg.norm(squares.T @ axes, axis=0)) @ [1, 1j]
    length = abs(np.diff(points[skeleton.edges])).mean()
    # Noise parts the vertices that are equally far from every pivot.
    scaled: Points = points / length + noise @ [1, 1j] / 20
    return scaled
