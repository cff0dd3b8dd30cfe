"""Circles by distance from the root: for trees, for balls, and as bands for large graphs."""

from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.embedding import MOST_EMBEDDED, embedding
from cayley.pictures.layouts.geometry import DIGITS, Points, nearest, on_circle
from cayley.pictures.layouts.layers import grouped
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.skeleton import NOWHERE, Skeleton
from solvers.support.numbers import Floats, Ints

LAST_STEP = 0.55
"""The gap between the two outermost circles, against that round the centre."""
FULL_SIZES = 4.5
"""So many vertices of full size fit between the centre and the rim, however small the ball."""
LEAST_BAND_GAP, BAND_GAPS = 1.5, 0.42
"""Bands are at least so far apart, and their gaps add up to this share of the root of the size."""


class Fan(NamedTuple):
    """A tree of shortest ways, spread round its root."""

    depths: Ints
    circles: list[Ints]
    """The vertices at each depth, in order round the root."""
    turns: Floats
    """By vertex: its angle, as a share of a whole turn."""


def radial(skeleton: Skeleton) -> Placement:
    """Place the vertices on circles by their distance from the root, ever closer outward."""
    depths, circles, turns = _fan(skeleton)
    for circle in circles[1:]:
        turns[circle] = (turns[circle] + _evenly_spaced(turns[circle])) / 2
    return _on_circles(depths, circles, turns)


def radial_like(skeleton: Skeleton, points: Points) -> Placement:
    """Place the vertices as `radial` does, in the order round the root that a drawing has."""
    depths = skeleton.depths([skeleton.root])
    turns = (np.angle(points - points[skeleton.root]) / (2 * np.pi)).round(DIGITS)
    circles = _circles(depths, turns)
    for circle in circles[1:]:
        turns[circle] = _evenly_spaced(turns[circle])
    return _on_circles(depths, circles, turns)


def _circles(depths: Ints, turns: Floats) -> list[Ints]:
    circles = grouped(depths, depths.max() + 1)
    return [circle[np.argsort(turns[circle], kind="stable")] for circle in circles]


def _on_circles(depths: Ints, circles: list[Ints], turns: Floats) -> Placement:
    radii = np.cumsum([0, *np.geomspace(1, LAST_STEP, len(circles) - 1)])
    points = radii[depths] * on_circle(turns)
    gaps = nearest(points)
    least = np.minimum.accumulate([gaps[circle].min() for circle in circles])
    full = min(1, radii[-1] / FULL_SIZES)
    return Placement.at(points, sizes=np.minimum(least / full, 1)[depths])


def shells(skeleton: Skeleton) -> Placement:
    """Place the vertices in bands by their distance from the root, each as thick as it needs."""
    _, circles, turns = _fan(skeleton)
    gap = max(LEAST_BAND_GAP, BAND_GAPS * np.sqrt(skeleton.count) / len(circles))
    points = np.zeros(skeleton.count, complex)
    inner = gap
    for circle in circles[1:]:
        lanes = int(np.ceil(len(circle) / (2 * np.pi * inner)))
        radii = inner + np.arange(len(circle)) % lanes
        points[circle] = radii * on_circle(_evenly_spaced(turns[circle]))
        inner += lanes - 1 + gap
    return Placement.at(points, remarks=("a band for each distance from the centre",))


def _evenly_spaced(turns: Floats) -> Floats:
    """Return the evenly spaced angles that are nearest to some ascending ones."""
    even = np.arange(len(turns)) / len(turns)
    shifted: Floats = even + (turns - even).mean()
    return shifted


def _fan(skeleton: Skeleton) -> Fan:
    """Give each branch of a tree of shortest ways an angle in proportion to its leaves."""
    root = skeleton.root
    parents = skeleton.parents([root])
    depths = skeleton.depths([root])
    # A leaf short of the rim needs half the room. The spare entry takes the root's share.
    least = np.where(depths == depths.max(), 1, 1 / 2).tolist()
    leaves = np.zeros(skeleton.count + 1)
    for vertex, parent in reversed(parents.items()):
        leaves[vertex] = max(leaves[vertex], least[vertex])
        leaves[parent] += leaves[vertex]

    around = _rotation_system(skeleton, depths)
    begins = np.zeros(skeleton.count)
    for vertex, parent in parents.items():
        first = 0 if parent == NOWHERE else around[vertex].index(parent)
        ahead = around[vertex][first:] + around[vertex][:first]
        children = [other for other in ahead if parents.get(other) == vertex]
        begins[children] = begins[vertex] + leaves[children].cumsum() - leaves[children]
    turns = (begins + leaves[:-1] / 2) / leaves[root]
    turns -= turns[next(other for other in around[root] if parents.get(other) == root)]
    return Fan(depths, _circles(depths, turns), turns)


def _rotation_system(skeleton: Skeleton, depths: Ints) -> list[list[int]]:
    """Return each vertex's neighbours in order round it: without crossings, if that can be."""
    if not skeleton.is_tree and skeleton.count <= MOST_EMBEDDED:
        # A vertex at infinity, joined to the rim, keeps the rim outside.
        rim = np.flatnonzero(depths == depths.max())
        spokes = np.column_stack([rim, np.full(len(rim), skeleton.count)])
        plan = embedding(skeleton.count + 1, np.concatenate([skeleton.edges, spokes]))
        if plan:
            return [list(plan.neighbors_cw_order(vertex)) for vertex in range(skeleton.count)]
    # Otherwise the generators and then their inverses, so that each faces its own inverse.
    maps = [each.forward for each in skeleton.generators]
    maps += [each.backward for each in skeleton.generators]
    known = np.reshape(maps, (-1, skeleton.count + 1)).T.tolist()
    return [
        list(dict.fromkeys([*known[vertex], *others]))
        for vertex, others in enumerate(skeleton.neighbours)
    ]
