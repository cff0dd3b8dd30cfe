"""Plane geometry on complex numbers, and the measure by which layouts are compared."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Flags, Floats, Ints

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]

SLANT = np.exp(1j)
"""A direction along which neither rows nor columns nor rings of points coincide."""


class Placement(NamedTuple):
    """Where the vertices go."""

    points: Points
    wraps: Callable[[Ints, Ints], Points] | None = None
    """On a grid that wraps round: what to take off each arrow, so that it goes the short way."""
    sizes: Floats | None = None
    """Each vertex's share of the full size, where they differ."""
    remarks: tuple[str, ...] = ()
    """What a reader must be told to make sense of the places."""


class Symmetry(NamedTuple):
    """A rotation or mirror about the origin, which carries vertex v to `image[v]`."""

    image: Ints
    turn: complex
    mirror: bool


def polygon(corners: int) -> Points:
    """Return the corners of a regular polygon, clockwise from the top."""
    return 1j * np.exp(-2j * np.pi * np.arange(corners) / corners)


def foot(point: Points, start: Points, end: Points) -> Floats:
    """Return how far along a segment, from 0 to 1, it comes nearest to `point`."""
    along = end - start
    share: Floats = ((point - start) * (along.conj() / (abs(along) ** 2 + 1e-30))).real
    return share.clip(0, 1)


def gap(point: Points, start: Points, end: Points) -> Floats:
    """Return the distance from `point` to a segment."""
    return np.abs(point - start - foot(point, start, end) * (end - start))


def cross(start: Points, end: Points, other_start: Points, other_end: Points) -> Flags:
    """Return whether two segments cross, away from the ends of both."""
    along, other, offset = end - start, other_end - other_start, other_start - start
    area = (along.conj() * other).imag
    here, there = (offset.conj() * other).imag, (offset.conj() * along).imag
    inside = (0.5 - 1e-5) * abs(area) - 1e-14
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
    """Return the distance from each point to its nearest neighbour, or 1 if it is alone."""
    if len(points) == 1:
        return np.ones(1)
    order = np.argsort((points * SLANT).real)
    swept, least = (points * SLANT)[order], np.full(len(points), np.inf)
    for lag in range(1, len(points)):
        step = swept[lag:] - swept[:-lag]
        if (step.real >= np.maximum(least[lag:], least[:-lag])).all():
            break
        least[lag:] = np.minimum(least[lag:], abs(step))
        least[:-lag] = np.minimum(least[:-lag], abs(step))
    return least[np.argsort(order)]


def symmetries(points: Points, edges: Ints) -> list[Symmetry]:
    """Return the rotations and mirrors about the origin that keep the drawing."""
    count, radii = len(points), abs(points)
    far, small = int(radii.argmax()), min(1e-6 * radii.max(), nearest(points).min() / 4)
    found = [Symmetry(np.arange(count), 1, False)]
    keys, order = np.sort(edges @ [count, 1]), np.argsort((points * SLANT).real)
    rim = np.flatnonzero(radii > radii[far] - small)
    for mirror, source in ((False, points), (True, points.conj())):
        for target in rim if mirror else rim[rim != far]:
            turn = points[target] / source[far]
            # Points that coincide come in the same order along any line.
            image = np.empty(count, int)
            image[np.argsort((turn * source * SLANT).real)] = order
            moved = np.sort(np.sort(image[edges]) @ [count, 1])
            if abs(points[image] - turn * source).max() < small and (moved == keys).all():
                found.append(Symmetry(image, turn, mirror))
    return found


def upright(points: Points, edges: Ints, root: int) -> Points:
    """Turn a drawing so that a mirror, if it has one, is vertical and `root` is near the top."""
    axes = [np.sqrt(complex(each.turn)) for each in symmetries(points, edges) if each.mirror]
    ups = [*axes, *(-axis for axis in axes)] or [np.exp(1j * np.angle(points[root]))]
    up = max(ups, key=lambda axis: round((points[root] / axis).real, 6))
    return points * 1j / complex(up)


def room_for(count: int) -> float:
    """Return how far apart so many vertices can comfortably be in the unit disc."""
    return 1.6 / math.sqrt(count + 4)


def clutter(
    points: Points, edges: Ints, own_vertices: Ints, own_edges: Ints, moved: bool = False
) -> Floats:
    """Return how much some of the vertices and edges clutter a drawing in the unit disc.

    A crossing counts 1, and is shared by its edges; vertices near edges or each other count
    more. Each row of `points` is one drawing. With `moved`, count all that depends on where the
    vertices are, and not only their share.
    """
    room = room_for(points.shape[-1])
    start, end = points[..., edges[:, 0]], points[..., edges[:, 1]]
    own_start, along = start[..., own_edges, None], (end - start)[..., own_edges, None] + 1e-9
    # Seen from an edge, which then runs from 0 to 1, crossings and gaps take few operations.
    seen = (points[..., None, :] - own_start) * (1 / along)
    x, y = seen.real.copy(), seen.imag.copy()
    x0, y0, x1, y1 = (part.take(ends, axis=-1) for ends in edges.T for part in (x, y))
    crossed = (y0 * y1 < 0) & (abs(x0 * y1 - x1 * y0 - (y1 - y0) / 2) < 0.4999 * abs(y1 - y0))
    near = np.sqrt((x - x.clip(0, 1)) ** 2 + y**2) * (abs(along) / (0.4 * room))
    crowded = (1 - abs(points[..., own_vertices, None] - points[..., None, :]) / room).clip(0) ** 2
    pairs = 0.5 * _sum(crossed) + 20 * (_sum(crowded) - len(own_vertices))
    total = pairs + _grazing(near) - 2 * len(own_edges) * _grazing(np.zeros((1, 1)))
    total += 0.15 * _sum(abs(along)) / room
    if moved:
        passing = gap(points[..., own_vertices, None], start[..., None, :], end[..., None, :])
        total += pairs + _grazing(passing / (0.4 * room))
    return total


def score(points: Points, edges: Ints) -> float:
    """Return a drawing's clutter, with an allowance for its symmetry. Less is better."""
    centred = points - points.mean()
    centred /= abs(centred).max()
    total = clutter(centred, edges, np.arange(len(points)), np.arange(len(edges)))
    return float(total / len(symmetries(centred, edges)) ** 0.2)


def _grazing(gaps: Floats) -> Floats:
    """Return the clutter of edges that pass vertices at these shares of a comfortable gap."""
    lack = np.maximum(1 - gaps, 0) ** 2
    return _sum(lack * (7 + 20 * lack * lack))


def _sum(pairs: NDArray[Any]) -> Floats:
    total: Floats = pairs.sum(axis=(-1, -2))
    return total
