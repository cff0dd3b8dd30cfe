"""Lines, circles and grids: the pictures of paths and of abelian groups of rank 1 and 2."""

import math
from itertools import combinations

import numpy as np

from cayley.pictures.layouts.geometry import Placement, polygon
from cayley.pictures.layouts.skeleton import Skeleton, Step

LONGEST_ROW = 40
"""A longer path is folded into rows, or its vertices would be too small to read."""


def line(skeleton: Skeleton) -> Placement | None:
    """Place a path, or a graph that one kind of arrow runs through, from left to right."""
    order = _tour(skeleton, closed=False)
    return Placement(np.argsort(order) + 0j) if order else None


def rows(skeleton: Skeleton) -> Placement | None:
    """Place a path in one row, or if it is long in several that run to and fro."""
    straight = line(skeleton)
    if straight is None or skeleton.count <= LONGEST_ROW:
        return straight
    width = math.ceil(math.sqrt(1.6 * skeleton.count))
    row, column = np.divmod(straight.points.real, width)
    return Placement(np.where(row % 2, width - 1 - column, column) - 1j * row)


def circle(skeleton: Skeleton) -> Placement | None:
    """Place a cycle, or a graph that one kind of arrow runs through, clockwise from the root."""
    order = _tour(skeleton, closed=True) or _tour(skeleton, closed=False)
    if not order:
        return None
    places = np.argsort(order)
    return Placement(polygon(skeleton.count)[places - places[skeleton.roots[0]]])


def grid(skeleton: Skeleton) -> Placement | None:
    """Place a graph in which two kinds of arrow commute on a grid, which may wrap round."""
    steps = sorted(skeleton.steps, key=lambda step: step.kind not in skeleton.headings)
    for across, up in combinations(steps[:6], 2):
        first, second = (skeleton.headings.get(step.kind, 0) for step in (across, up))
        if abs((first * second.conjugate()).imag) != 1:
            first, second = 1, 1j
        if found := _grid(skeleton, {first: across, second: up}):
            return found
    return None


def _grid(skeleton: Skeleton, steps: dict[complex, Step]) -> Placement | None:
    ways = [(way, step.forward.tolist()) for way, step in steps.items()]
    ways += [(-way, step.backward.tolist()) for way, step in steps.items()]
    queue = [int(skeleton.roots[0])]
    places, width, height = {queue[0]: 0j}, 0, 0
    slips = set()
    for vertex in queue:
        for way, after in ways:
            if (other := after[vertex]) in places:
                slips.add(places[vertex] + way - places[other])
            elif other >= 0:
                places[other] = places[vertex] + way
                queue.append(other)
    if len(places) < skeleton.count:
        return None
    for slip in slips:
        width, height = math.gcd(width, int(slip.real)), math.gcd(height, int(slip.imag))
    points = np.array([places[vertex] for vertex in range(skeleton.count)])
    x, y = points.real, points.imag
    points = (x % width if width else x) + 1j * (y % height if height else y)
    if len(np.unique(points)) < skeleton.count or not (np.ptp(x) and np.ptp(y)):
        return None
    return Placement(points, complex(width, height))


def _tour(skeleton: Skeleton, *, closed: bool) -> list[int]:
    """Return all the vertices in order along one kind of arrow or the only path, or none."""
    for step in skeleton.steps:
        ends = np.flatnonzero(step.backward[:-1] < 0)
        if len(ends) == (0 if closed else 1):
            order, after = [0 if closed else int(ends[0])], step.forward.tolist()
            while after[order[-1]] not in (-1, order[0]):
                order.append(after[order[-1]])
            if len(order) == skeleton.count:
                return order[::-1] if skeleton.headings.get(step.kind) == -1 else order
    degrees = [len(each) for each in skeleton.neighbours]
    if max(degrees) > 2 or closed != (min(degrees) == 2):
        return []
    order = list(skeleton.search([degrees.index(min(degrees))]))
    return [order[0], *order[1::2], *reversed(order[2::2])] if closed else order
