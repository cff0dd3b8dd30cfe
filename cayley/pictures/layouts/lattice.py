"""Lines, circles and grids: the pictures of paths and of abelian groups of rank up to 3."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cayley.pictures.layouts.geometry import Placement, Points, clearances, nearest, polygon
from cayley.pictures.layouts.skeleton import Skeleton, Step, as_maps
from solvers.support.numbers import Ints

LONGEST_ROW = 40
"""A longer path is folded into rows, or its vertices would be too small to read."""
LARGEST_BLOCK = 216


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
    for pair in combinations(steps[:6], 2):
        across, up = (skeleton.headings.get(step.kind, 0) for step in pair)
        if abs((across * up.conjugate()).imag) != 1:
            across, up = 1, 1j
        if found := _cells(skeleton, pair):
            return _projected(*found, np.array([across, up]))
    return None


def block(skeleton: Skeleton) -> Placement | None:
    """Place a small graph in which three kinds of arrow commute as a block, seen at a slant."""
    few = skeleton.count <= LARGEST_BLOCK and len(skeleton.steps) == 3
    if not few or not (found := _cells(skeleton, skeleton.steps)):
        return None
    (cells, rounds), ends = found, skeleton.edges
    slants = np.add.outer(np.linspace(0.18, 0.54, 5), 1j * np.linspace(0.12, 0.42, 5)).ravel()
    axes = np.ones((len(slants), 3), complex)
    _, up, back = np.argsort(-np.ptp(cells, axis=0), kind="stable")
    axes[:, up], axes[:, back] = 0.9j, slants
    # Take the slant at which vertices stay farthest from other vertices and edges.
    ends = ends[abs(cells[ends[:, 0]] - cells[ends[:, 1]]).sum(axis=1) == 1]
    gaps = [min(clearances(z, ends).min(), 0.6 * nearest(z).min()) for z in axes @ cells.T]
    return _projected(cells, rounds, axes[np.round(gaps, 6).argmax()])


def _cells(skeleton: Skeleton, steps: Sequence[Step]) -> tuple[Ints, Ints] | None:
    """Return how many of each step lead to each vertex, and the ways round, if the steps commute.

    Row k of the ways round returns to where it set out after the fewest of step k, or is 0.
    """
    maps = as_maps(steps)
    units = np.kron(np.eye(len(steps), dtype=int), [[1], [-1]])
    # A cell is kept as one number, with a digit for each step in a base that none can reach.
    base, queue = 2 * skeleton.count + 1, [skeleton.origin]
    digits = base ** np.arange(len(steps))
    codes = {queue[0]: skeleton.count * int(digits.sum())}
    ways = list(zip((units @ digits).tolist(), maps.tolist(), strict=True))
    for vertex in queue:
        for unit, after in ways:
            if (other := after[vertex]) >= 0 and other not in codes:
                codes[other] = codes[vertex] + unit
                queue.append(other)
    if len(codes) < skeleton.count:
        return None
    cells = np.array([[codes[vertex]] for vertex in range(skeleton.count)]) // digits % base
    cells -= skeleton.count
    way, tails = np.nonzero(maps >= 0)
    loops = np.unique(cells[tails] + units[way] - cells[maps[way, tails]], axis=0)
    for rounds in _ways_round(loops):
        reduced = cells - _laps(cells, rounds)
        if len(np.unique(reduced @ digits)) == len(cells) and np.ptp(reduced, axis=0).all():
            return reduced, rounds
    return None


def _ways_round(loops: Ints) -> list[Ints]:
    """Return the straight ways round, and on a plane those in which one step comes back aside."""
    periods = np.gcd.reduce(loops)
    found = []
    for axis, other in ((0, 1), (1, 0)) if len(periods) == 2 else ():
        for loop in loops[(loops[:, axis] == periods[axis]) & (periods[axis] > 2)][:1]:
            rounds = np.zeros((2, 2), int)
            width = np.gcd.reduce(loops[:, other] - loops[:, axis] // loop[axis] * loop[other])
            rounds[axis], rounds[other, other] = loop, width
            found += [rounds] if width > 2 else []
    return [np.diag(periods), *sorted(found, key=lambda rounds: np.ptp(rounds.diagonal()))]


def _laps(cells: Ints, rounds: Ints, *, closest: bool = False) -> Ints:
    """Return the whole ways round in `cells`, rounded down or to the nearest."""
    laps = np.zeros_like(cells)
    for axis in np.argsort(-np.count_nonzero(rounds, axis=1), kind="stable"):
        if period := rounds[axis, axis]:
            times = (cells - laps)[:, axis] / period
            whole = np.round(times) if closest else np.floor(times)
            laps += np.outer(whole, rounds[axis]).astype(int)
    return laps


def _projected(cells: Ints, rounds: Ints, axes: Points) -> Placement:
    def wraps(sources: Ints, targets: Ints) -> Points:
        return _laps(cells[targets] - cells[sources], rounds, closest=True) @ axes

    remarks = []
    for axis, other in np.argwhere(rounds - np.diag(rounds.diagonal())):
        shift = int(-rounds[axis, other] * (axes.real + axes.imag).prod())
        side, way = ("top", "to the right") if axes[axis].imag else ("right", "higher")
        remarks.append(f"what leaves at the {side} comes back {shift % rounds[other, other]} {way}")
    return Placement(cells @ axes + 0j, wraps if rounds.any() else None, remarks=tuple(remarks))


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
