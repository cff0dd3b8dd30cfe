"""Plane geometry. Within a layout a point is a complex number, so that a rotation is a product."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Flags, Floats, Ints

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]

SLANT = np.exp(1j)
"""A direction along which neither rows nor columns nor rings of points coincide."""
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
"""Any number of its multiples are spread evenly round the circle."""
DIGITS = 6
"""Numbers are rounded so before they are compared, so that ties fall alike on every machine."""
TOLERANCE = 10.0**-DIGITS
TINY = 1e-30
"""Keeps a division by a squared length of zero finite."""
SHORTEST = 1e-9
"""The same for a length, in single precision too."""
END_OF_SEGMENT = 1e-5
"""Segments that meet within this share of their length from an end only touch."""
PARALLEL = 1e-14
"""Segments that span less area than this are parallel."""


class Isometry(NamedTuple):
    """A rotation or mirror about the origin, which carries vertex v to `image[v]`."""

    image: Ints
    turn: complex
    mirror: bool


def as_positions(points: Points) -> Floats:
    """Return complex numbers as (x, y), along a new last axis."""
    return np.stack([points.real, points.imag], axis=-1).astype(float)


def as_points(positions: Floats) -> Points:
    """Return the (x, y) along the last axis as complex numbers."""
    return positions[..., 0] + 1j * positions[..., 1]


def on_circle(turns: Floats) -> Points:
    """Return the points of the unit circle so many turns anticlockwise from the x axis."""
    points: Points = np.exp(2j * np.pi * turns)
    return points


def wedge(one: Any, other: Any) -> Any:
    """Return the area that two vectors span: positive if `other` is to the left of `one`."""
    return (np.conj(one) * other).imag


def laplacian(count: int, edges: Ints, weights: Floats | float = 1) -> Floats:
    """Return the matrix that takes positions to the pull of their edges."""
    tails, heads = edges.T
    matrix = np.zeros((count, count))
    matrix[tails, heads] = matrix[heads, tails] = -weights
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    return matrix


def polygon(corners: int) -> Points:
    """Return the corners of a regular polygon, clockwise from the top."""
    return 1j * on_circle(-np.arange(corners) / corners)


def in_unit_disc(points: Points) -> Points:
    """Return the points centred on the origin, with the farthest at distance 1."""
    centred = points - points.mean()
    scaled: Points = centred / abs(centred).max()
    return scaled


def lengths(vectors: Points) -> Floats:
    """Return `abs(vectors)`, several times faster since it does not guard against overflow."""
    found: Floats = np.sqrt(vectors.real**2 + vectors.imag**2)
    return found


def foot(point: Points, start: Points, end: Points) -> Floats:
    """Return how far along a segment, from 0 to 1, it comes nearest to `point`."""
    along = end - start
    share: Floats = ((point - start) * (along.conj() / (abs(along) ** 2 + TINY))).real
    return np.minimum(np.maximum(share, 0), 1)


def gap(point: Points, start: Points, end: Points) -> Floats:
    """Return the distance from `point` to a segment."""
    return lengths(point - start - foot(point, start, end) * (end - start))


def cross(start: Points, end: Points, other_start: Points, other_end: Points) -> Flags:
    """Return whether two segments cross, away from the ends of both."""
    along = end - start
    other = other_end - other_start
    offset = other_start - start
    area = wedge(along, other)
    # Over the area, these are how far along each segment the two lines meet.
    here = wedge(offset, other)
    there = wedge(offset, along)
    inside = (1 / 2 - END_OF_SEGMENT) * abs(area) - PARALLEL
    crossed: Flags = (abs(here - area / 2) < inside) & (abs(there - area / 2) < inside)
    return crossed


def crossings(points: Points, edges: Ints) -> int:
    """Return how many pairs of straight edges cross."""
    start, end = points[edges.T]
    return int(cross(start[:, None], end[:, None], start, end).sum()) // 2


def clearances(points: Points, edges: Ints) -> Floats:
    """Return the distance from each vertex to the nearest straight edge that is not its own."""
    gaps = gap(points[:, None], *points[edges.T])
    gaps[edges.T, np.arange(len(edges))] = np.inf
    least: Floats = gaps.min(axis=1)
    return least


def nearest(points: Points) -> Floats:
    """Return the distance from each point to its nearest neighbour, or 1 if it is alone.

    This is a sweep, since importing SciPy's trees would take longer than a small picture does.
    """
    if len(points) == 1:
        return np.ones(1)
    order = np.argsort((points * SLANT).real)
    swept = (points * SLANT)[order]
    least = np.full(len(points), np.inf)
    for lag in range(1, len(points)):
        step = swept[lag:] - swept[:-lag]
        if (step.real >= np.maximum(least[lag:], least[:-lag])).all():
            break
        least[lag:] = np.minimum(least[lag:], abs(step))
        least[:-lag] = np.minimum(least[:-lag], abs(step))
    return least[np.argsort(order)]


def comfortable_gap(count: int) -> float:
    """Return how far apart so many vertices are when they fill the unit disc evenly."""
    return 1.6 / math.sqrt(count + 4)  # A fit to the best packings, less a tenth.


def isometries(points: Points, edges: Ints) -> list[Isometry]:
    """Return the rotations and mirrors about the origin that keep the drawing."""
    count = len(points)
    radii = abs(points)
    farthest = int(radii.argmax())
    tolerance = min(TOLERANCE * radii.max(), nearest(points).min() / 4)
    keys = np.sort(edges @ [count, 1])
    order = np.argsort((points * SLANT).real)
    found = [Isometry(np.arange(count), 1, False)]
    for mirror, source in ((False, points), (True, points.conj())):
        for target in np.flatnonzero(radii > radii[farthest] - tolerance):
            if target == farthest and not mirror:
                continue
            turn = points[target] / source[farthest]
            # Points that coincide come in the same order along any line.
            image = np.empty(count, int)
            image[np.argsort((turn * source * SLANT).real)] = order
            if abs(points[image] - turn * source).max() >= tolerance:
                continue
            if (np.sort(np.sort(image[edges]) @ [count, 1]) == keys).all():
                found.append(Isometry(image, turn, mirror))
    return found


def upright(points: Points, edges: Ints, root: int) -> Points:
    """Turn a drawing so that a mirror, if it has one, is vertical and `root` is near the top."""
    axes = [np.sqrt(complex(each.turn)) for each in isometries(points, edges) if each.mirror]
    ups = [*axes, *(-axis for axis in axes)] or [np.exp(1j * np.angle(points[root]))]
    up = max(ups, key=lambda axis: round((points[root] / axis).real, DIGITS))
    return points * 1j / complex(up)
