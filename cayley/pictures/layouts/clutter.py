"""The measure by which drawings are compared. Its weights were tuned by eye on small groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cayley.pictures.layouts.geometry import (
    SHORTEST,
    Points,
    clearances,
    comfortable_gap,
    crossings,
    gap,
    in_unit_disc,
    isometries,
    lengths,
    nearest,
)
from solvers.support.numbers import Floats, Ints

CROWDING = 20
"""Two vertices in one place are as bad as this many crossings."""
LENGTH = 0.15
"""The cost of an edge for each comfortable gap of its length."""
GRAZING, PIERCING = 7, 20
"""The cost of an edge that passes near a vertex, and the further cost of one right through it."""
CLEARANCE = 0.4
"""An edge should miss a vertex by this share of a comfortable gap."""
SYMMETRY_ALLOWANCE = 0.2
"""A drawing with k isometries may have k to this power times the clutter."""
TOUCHING, CRUSHED = 0.05, 0.1
"""Below these shares of a gap, an edge touches a vertex and two vertices are crushed together."""
ALMOST_HALF = 0.4999
"""Edges that share an end meet half their length from their middles, and do not cross."""


def clutter(points: Points, edges: Ints, own_vertices: Ints, own_edges: Ints) -> Floats:
    """Return the share of some vertices and edges in the clutter of a drawing in the unit disc.

    A crossing counts 1, and is shared by its edges; vertices near edges or each other count
    more. Each row of `points` is one drawing.
    """
    shared, own = _parts(points, edges, own_vertices, own_edges)
    return shared + own


def clutter_of_moving(points: Points, edges: Ints, vertices: Ints, their_edges: Ints) -> Floats:
    """Return all the clutter that depends on where some vertices are, and not only their share."""
    shared, own = _parts(points, edges, vertices, their_edges)
    starts = points[..., None, edges[:, 0]]
    ends = points[..., None, edges[:, 1]]
    passing = gap(points[..., vertices, None], starts, ends)
    clearance = CLEARANCE * comfortable_gap(points.shape[-1])
    return 2 * shared + own + _grazing(passing / clearance)


def score(points: Points, edges: Ints) -> float:
    """Return a drawing's clutter, with an allowance for its symmetry. Less is better."""
    centred = in_unit_disc(points)
    total = clutter(centred, edges, np.arange(len(points)), np.arange(len(edges)))
    return float(total / len(isometries(centred, edges)) ** SYMMETRY_ALLOWANCE)


def roominess(points: Points) -> float:
    """Return the least gap between vertices, as a share of a comfortable one."""
    return float(nearest(in_unit_disc(points)).min() / comfortable_gap(len(points)))


def is_flat(points: Points, edges: Ints) -> bool:
    """Return whether no edge meets another edge or runs through a vertex, and none are crushed."""
    if roominess(points) <= CRUSHED:
        return False
    clear = (clearances(points, edges) > TOUCHING * nearest(points)).all()
    return bool(clear) and not crossings(points, edges)


def _parts(points: Points, edges: Ints, vertices: Ints, own_edges: Ints) -> tuple[Floats, Floats]:
    """Return the clutter that these share with other vertices and edges, and the edges' own."""
    room = comfortable_gap(points.shape[-1])
    start = points[..., edges[own_edges, 0], None]
    along = points[..., edges[own_edges, 1], None] - start + SHORTEST
    # Seen from an edge, which then runs from 0 to 1, crossings and gaps take few operations.
    seen = (points[..., None, :] - start) * (1 / along)
    x = seen.real.copy()
    y = seen.imag.copy()
    x0, y0, x1, y1 = [part.take(ends, axis=-1) for ends in edges.T for part in (x, y)]
    rise = y1 - y0
    crossed = (y0 * y1 < 0) & (abs(x0 * y1 - x1 * y0 - rise / 2) < ALMOST_HALF * abs(rise))

    apart = lengths(points[..., vertices, None] - points[..., None, :])
    crowded = _sum(np.maximum(1 - apart / room, 0) ** 2) - len(vertices)  # Less each with itself.
    beyond = np.maximum(abs(x - 1 / 2) - 1 / 2, 0)
    passing = np.sqrt(beyond**2 + y**2) * (abs(along) / (CLEARANCE * room))
    grazed = _grazing(passing) - 2 * len(own_edges) * (GRAZING + PIERCING)  # Less their own ends.
    return _sum(crossed) / 2 + CROWDING * crowded, grazed + LENGTH * _sum(abs(along)) / room


def _grazing(gaps: Floats) -> Floats:
    """Return the clutter of edges that pass vertices at these shares of the clearance."""
    lack = np.maximum(1 - gaps, 0) ** 2
    return _sum(lack * (GRAZING + PIERCING * lack * lack))


def _sum(pairs: NDArray[Any]) -> Floats:
    total: Floats = pairs.sum(axis=(-1, -2))
    return total
