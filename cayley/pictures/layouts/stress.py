"""Stress majorisation, for graphs in which no other structure was found."""

import numpy as np

from cayley.pictures.layouts.geometry import Placement
from cayley.pictures.layouts.skeleton import Skeleton

MOST_VERTICES = 1500


def stress(skeleton: Skeleton) -> Placement | None:
    """Make distances on the page match those in the graph (Gansner, Koren and North, 2004)."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import shortest_path

    count = skeleton.count
    if count > MOST_VERTICES:
        return None
    joined = coo_array((np.ones(len(skeleton.edges)), skeleton.edges.T), shape=(count, count))
    distance = shortest_path(joined.tocsr(), directed=False, unweighted=True)
    # Start from classical scaling, found by powers so that ties fall the same way everywhere.
    centred = distance**2 - (distance**2).mean(axis=0)
    centred = centred.mean(axis=1, keepdims=True) - centred
    noise = np.random.default_rng(0).normal(size=(count, 2))
    axes = noise
    for _ in range(30):
        axes = np.linalg.qr(centred @ axes)[0]
    places = axes * np.sqrt(abs(np.diag(axes.T @ centred @ axes)) / 2) + noise / 20
    np.fill_diagonal(distance, np.inf)
    weights = distance**-2
    solve = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    for _ in range(int(np.clip(2e7 / count**2, 15, 200))):
        points = places @ [1, 1j]
        pulls = 1 / (distance * (abs(points[:, None] - points) + 1e-9))
        places = solve @ (pulls.sum(axis=1, keepdims=True) * places - pulls @ places)
    points = places @ [1, 1j]
    return Placement(points * np.exp(-0.5j * np.angle((points**2).sum())))
