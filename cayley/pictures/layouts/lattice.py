"""Lines, circles and grids: the pictures of paths and of abelian groups of rank up to 3."""

import math
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from cayley.orbits.query import reachable
from cayley.pictures.layouts.geometry import (
    DIGITS,
    Points,
    as_positions,
    clearances,
    nearest,
    polygon,
    wedge,
)
from cayley.pictures.layouts.placement import Geometry, Placement, Wrapping, whole_periods
from cayley.pictures.layouts.skeleton import NOWHERE, Generator, Skeleton, as_maps
from solvers.support.numbers import Ints

LONGEST_ROW = 40
"""A longer path is folded into rows, or its vertices would be too small to read."""
PAGE_SHAPE = 1.6
"""The width of a slide over its height."""
MOST_PAIRED = 6
"""How many generators are tried, two at a time, as the axes of a grid."""
BLOCK_AXES, LARGEST_BLOCK = 3, 216
"""A block of more than 6 × 6 × 6 vertices hides most of them behind others."""
BLOCK_UP = 0.9j
BLOCK_SLANTS = np.add.outer(np.linspace(0.18, 0.54, 5), 1j * np.linspace(0.12, 0.42, 5)).ravel()
"""A block's upward axis on the page, and the candidates for the axis that leads back."""
VERTEX_GAP = 0.6
"""In a block, a gap between vertices counts for this share of one between a vertex and an edge."""
ROW_AND_COLUMN = (-1j, 1)
"""The axes of a table: the first coordinate runs down, and the second to the right."""


def line(skeleton: Skeleton) -> Placement | None:
    """Place a path, or a graph that one kind of arrow runs through, from left to right."""
    order = _tour(skeleton, closed=False)
    return Placement.at(np.argsort(order) + 0j) if order else None


def rows(skeleton: Skeleton) -> Placement | None:
    """Place a path in one row, or if it is long in several that run to and fro."""
    straight = line(skeleton)
    if straight is None or skeleton.count <= LONGEST_ROW:
        return straight
    width = math.ceil(math.sqrt(PAGE_SHAPE * skeleton.count))
    row, column = np.divmod(straight.positions[:, 0], width)
    return Placement.at(np.where(row % 2, width - 1 - column, column) - 1j * row)


def circle(skeleton: Skeleton) -> Placement | None:
    """Place a cycle, or a graph that one kind of arrow runs through, clockwise from the root."""
    order = _tour(skeleton, closed=True) or _tour(skeleton, closed=False)
    if not order:
        return None
    places = np.argsort(order)
    return Placement.at(polygon(skeleton.count)[places - places[skeleton.root]])


def grid(skeleton: Skeleton) -> Placement | None:
    """Place a graph in which two kinds of arrow commute on a grid, which may wrap round."""
    named_first = sorted(skeleton.generators, key=lambda each: each.kind not in skeleton.headings)
    for pair in combinations(named_first[:MOST_PAIRED], 2):
        axes = np.array([skeleton.headings.get(each.kind, 0) for each in pair], complex)
        if abs(wedge(*axes)) != 1:  # Their names do not point along a row and a column.
            axes = np.array([1, 1j])
        found = _coordinates(skeleton, pair)
        if found:
            return _projected(*found, axes)
    return None


def block(skeleton: Skeleton) -> Placement | None:
    """Place a small graph in which three kinds of arrow commute as a block, seen at a slant."""
    if skeleton.count > LARGEST_BLOCK or len(skeleton.generators) != BLOCK_AXES:
        return None
    found = _coordinates(skeleton, skeleton.generators)
    if found is None:
        return None
    coordinates, periods = found
    axes = np.ones((len(BLOCK_SLANTS), BLOCK_AXES), complex)
    _, up, back = np.argsort(-np.ptp(coordinates, axis=0), kind="stable")
    axes[:, up] = BLOCK_UP
    axes[:, back] = BLOCK_SLANTS
    # Take the slant at which vertices stay farthest from other vertices and edges.
    tails, heads = coordinates[skeleton.edges.T]
    short = skeleton.edges[abs(heads - tails).sum(axis=1) == 1]
    gaps = [
        min(clearances(points, short).min(), VERTEX_GAP * nearest(points).min())
        for points in axes @ coordinates.T
    ]
    return _projected(coordinates, periods, axes[np.round(gaps, DIGITS).argmax()])


def cells(skeleton: Skeleton) -> Placement | None:
    """Place each state in a square, by its row and column or else by two commuting moves."""
    if skeleton.coordinates is None:
        found = grid(skeleton) or line(skeleton)
        return Placement(found.positions, Geometry.CELLS) if found else None
    coordinates = skeleton.coordinates
    steps = coordinates[skeleton.targets] - coordinates[skeleton.sources]
    headings = np.array([skeleton.headings.get(kind, 0) for kind in skeleton.kinds.tolist()])

    def agreement(axes: tuple[complex, complex]) -> float:
        return float(np.vdot(headings, np.sign(steps) @ axes).real)

    # Actions that are named for the compass may show that the pairs are (x, y), for example.
    candidates = [ROW_AND_COLUMN, *product((-1j, 1j), (1, -1)), *product((1, -1), (1j, -1j))]
    return Placement.at(coordinates @ max(candidates, key=agreement), geometry=Geometry.CELLS)


def _coordinates(skeleton: Skeleton, axes: Sequence[Generator]) -> tuple[Ints, Ints] | None:
    """Return how many steps along each axis lead to each vertex, and the periods of `Wrapping`.

    Return None unless the generators commute and reach every vertex.
    """
    maps = as_maps(axes)
    units = np.kron(np.eye(len(axes), dtype=int), [[1], [-1]])
    unrolled = _unrolled(maps, units, skeleton.origin)
    if unrolled is None:
        return None
    ways, tails = np.nonzero(maps != NOWHERE)
    cycles = np.unique(unrolled[tails] + units[ways] - unrolled[maps[ways, tails]], axis=0)
    for periods in _candidate_periods(cycles):
        reduced = unrolled - whole_periods(unrolled, periods, np.floor)
        if np.ptp(reduced, axis=0).all() and len(np.unique(reduced, axis=0)) == skeleton.count:
            return reduced, periods
    return None


def _unrolled(maps: Ints, units: Ints, origin: int) -> Ints | None:
    """Return the sum of `units` along a shortest way to each vertex, if all can be reached."""
    table = maps.T.tolist()
    count = len(table) - 1
    sums = {origin: 0 * units[0], NOWHERE: 0 * units[0]}
    for vertex in reachable([origin], table.__getitem__):
        for way, other in enumerate(table[vertex]):
            if other not in sums:
                sums[other] = sums[vertex] + units[way]
    return np.array([sums[vertex] for vertex in range(count)]) if len(sums) > count else None


def _candidate_periods(cycles: Ints) -> list[Ints]:
    """Return the straight periods, and on a plane those in which one axis comes back aside."""
    lengths = np.gcd.reduce(cycles)
    if len(lengths) != 2:
        return [np.diag(lengths)]
    twisted = []
    for axis, other in ((0, 1), (1, 0)):
        shortest = cycles[cycles[:, axis] == lengths[axis]]
        if lengths[axis] <= 2 or not len(shortest):
            continue
        cycle = shortest[0]
        periods = np.zeros((2, 2), int)
        periods[axis] = cycle
        aside = cycles[:, other] - cycles[:, axis] // cycle[axis] * cycle[other]
        periods[other, other] = np.gcd.reduce(aside)
        if periods[other, other] > 2:
            twisted.append(periods)
    return [np.diag(lengths), *sorted(twisted, key=lambda periods: np.ptp(periods.diagonal()))]


def _projected(coordinates: Ints, periods: Ints, axes: Points) -> Placement:
    remarks = []
    for axis, other in np.argwhere(periods - np.diag(periods.diagonal())):
        sense = (axes.real + axes.imag).prod()
        shift = int(-periods[axis, other] * sense) % periods[other, other]
        if axes[axis].imag:
            remarks.append(f"what leaves at the top comes back {shift} to the right")
        else:
            remarks.append(f"what leaves at the right comes back {shift} higher")
    wrapping = Wrapping(coordinates, periods, as_positions(axes)) if periods.any() else None
    return Placement.at(coordinates @ axes, wrapping=wrapping, remarks=tuple(remarks))


def _tour(skeleton: Skeleton, *, closed: bool) -> list[int]:
    """Return all the vertices in order along one kind of arrow or the only path, or none."""
    for generator in skeleton.generators:
        firsts = np.flatnonzero(generator.backward[:-1] == NOWHERE).tolist()
        if len(firsts) != (0 if closed else 1):
            continue
        after = generator.forward[:, None].tolist()
        order = [each for each in reachable(firsts or [0], after.__getitem__) if each != NOWHERE]
        if len(order) == skeleton.count:
            points_left = skeleton.headings.get(generator.kind) == -1
            return order[::-1] if points_left else order
    degrees = [len(each) for each in skeleton.neighbours]
    if max(degrees) > 2 or closed != (min(degrees) == 2):
        return []
    order = skeleton.nearest_first([degrees.index(min(degrees))])
    if len(order) < skeleton.count:
        return []
    if closed:  # The search went round both ways at once.
        return [order[0], *order[1::2], *reversed(order[2::2])]
    return order
