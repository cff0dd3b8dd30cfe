"""The course of each line: parallels fanned out, vertices avoided, loops and stubs."""

from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.geometry import Points
from cayley.pictures.links import Link
from cayley.pictures.vertices import Boxes
from solvers.support.numbers import Floats, Ints

MOST_PAIRS = 600_000
"""Lines bend round vertices while lines × vertices is at most this."""
STUB = 0.62
"""How much of an edge that wraps round a grid is shown at each end."""


class Curves(NamedTuple):
    """Cubic Bézier curves, each shown from `begin` to `end`."""

    link: Ints
    controls: Points
    begin: Floats
    end: Floats

    def at(self, times: Floats) -> Points:
        """Return the point of each curve at its time, or at each of its column of times."""
        one, two, three, four = self.controls
        rest = 1 - times
        early, late = rest * one + 3 * times * two, 3 * rest * three + times * four
        points: Points = rest**2 * early + times**2 * late
        return points

    def leaving(self, boxes: Boxes, margins: Floats, inner: Floats, outer: Floats) -> Floats:
        """Return when each curve is `margins` clear of its box, between two times."""
        for _ in range(12):
            middle = (inner + outer) / 2
            within = boxes.distance(self.at(middle)) < margins
            inner, outer = np.where(within, middle, inner), np.where(within, outer, middle)
        return outer


def route(links: list[Link], boxes: Boxes, margins: Floats, wraps: Points) -> Curves:
    """Return the curves of `links`, which start and stop `margins` short of their vertices."""
    sources, targets = np.array([link[:2] for link in links], int).reshape(-1, 2).T
    start, end = boxes.centres[sources], boxes.centres[targets]
    along, loops = end - start - wraps, sources == targets
    normals = 1j * np.exp(1j * np.angle(along))
    bends = _bends(sources, targets, along, boxes) * normals * 4 / 3
    controls = start + np.array([0 * along, along / 3 + bends, 2 * along / 3 + bends, along])
    if loops.any():
        controls[1:3, loops] += _loops(links, sources, targets, along, boxes)
    # An edge that wraps round is drawn twice: leaving its source, and reaching its target.
    twice = np.flatnonzero(wraps)
    link = np.append(np.arange(len(links)), twice)
    arriving = np.arange(len(link)) >= len(links)
    shift = np.where(arriving, wraps[link], 0)
    curves = Curves(link, controls[:, link] + shift, np.zeros(len(link)), np.ones(len(link)))
    sources, targets, half = sources[link], targets[link], 0.5 * loops[link]
    begin = curves.leaving(boxes[sources], margins[sources], curves.begin, 1 - half)
    stop = curves.leaving(boxes[targets], margins[targets], curves.end, half)
    lengths = abs(along[twice])
    shown = STUB * np.minimum(1, 1.5 * lengths.min(initial=np.inf) / lengths)
    begin[arriving], stop[twice] = 1 - shown, shown
    return curves._replace(begin=begin, end=np.maximum(stop, begin + 1e-3))


def _bends(sources: Ints, targets: Ints, along: Points, boxes: Boxes) -> Floats:
    """Return how far the middle of each line lies to its left."""
    count, sense = len(boxes.centres), np.where(sources < targets, 1, -1)
    keys = np.minimum(sources, targets) * count + np.maximum(sources, targets)
    _, first, pair, parallel = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((sense, pair))
    rank = np.argsort(order) - (parallel.cumsum() - parallel)[pair]
    radii = np.minimum(boxes.halves.imag[sources], boxes.halves.imag[targets])
    gaps = np.minimum(0.6 * radii + 0.08 * abs(along), 0.9 * abs(along) / parallel[pair])
    bends: Floats = (rank - (parallel[pair] - 1) / 2) * gaps * sense
    if len(first) * count <= MOST_PAIRS:
        widths = ((parallel[pair] - 1) / 2 * gaps)[first]
        detours = _detours(sources[first], targets[first], along[first], widths, boxes)
        bends += (detours * sense[first])[pair] * sense
    return bends


def _detours(sources: Ints, targets: Ints, along: Points, widths: Floats, boxes: Boxes) -> Floats:
    """Return the least bend that takes each line clear of other vertices, or nearest to that."""
    length, way = abs(along)[:, None] + 1e-9, np.exp(1j * np.angle(along))[:, None]
    seen = (boxes.centres - boxes.centres[sources, None]) / way
    core = boxes.halves - boxes.corners * (1 + 1j)
    reach = abs(way.imag) * core.real + abs(way.real) * core.imag + boxes.corners
    reach += 0.25 * boxes.halves.imag + 1.5
    between = (seen.real > 0) & (seen.real < length)
    between[np.arange(len(sources)), targets] = False
    blocked = (between & (abs(seen.imag) < reach + widths[:, None])).any(axis=1)
    line, vertex = np.nonzero(between & blocked[:, None])
    share, height = seen.real[line, vertex] / length[line, 0], seen.imag[line, vertex]
    # Outward first, so that a symmetric picture stays so.
    outward = np.where(seen.imag.mean(axis=1) > 1e-6, -1, 1) * length[:, 0]
    options = np.outer(np.geomspace(0.02, 0.3, 9), [1, -1]).ravel()
    costs = []
    for option in (0, *options):
        bend = option * outward[line]
        slope = 4 * bend * (1 - 2 * share) / length[line, 0]
        arch = 4 * share * (1 - share)
        miss = (abs(height - bend * arch) - widths[line] * arch) / np.hypot(1, slope)
        overlap = (1 - miss / reach[line, vertex]).clip(0) ** 2
        costs.append(np.bincount(line, overlap, len(sources)) + 0.4 * abs(option))
    detours: Floats = np.append(0, options)[np.round(costs, 6).argmin(axis=0)] * outward
    return detours


def _loops(links: list[Link], sources: Ints, targets: Ints, along: Points, boxes: Boxes) -> Points:
    """Return the two inner control points of each loop, which lies where its vertex has room."""
    ways = np.exp(1j * np.angle(along))
    taken: dict[int, list[complex]] = {
        vertex: [] for vertex in sources[sources == targets].tolist()
    }
    courses: dict[str, list[complex]] = {}
    for link, way in zip(links, ways.tolist(), strict=True):
        if link.source != link.target:
            taken.get(link.source, []).append(way)
            taken.get(link.target, []).append(-way)
            courses.setdefault(link.move, []).append(way)
    # On a grid a move has one direction, and where a wall stops it the loop points at the wall.
    headings = {move: h for move, each in courses.items() if abs(h := np.mean(each)) > 0.99}
    headings = {f"{move}^-1": -heading for move, heading in headings.items()} | headings
    around = 1j * np.exp(2j * np.pi * np.arange(48) / 48)
    middle, counts = boxes.centres.mean(), np.bincount(sources[sources == targets])
    controls = []
    for link in (link for link in links if link.source == link.target):
        box, others = boxes[link.source], np.array(taken[link.source], complex)
        room = abs(np.angle(around[:, None] / others)).min(axis=1, initial=np.pi).clip(0, np.pi / 2)
        # Where the vertex is on a side or corner of the picture, point straight out of it.
        outward = (around / np.exp(1j * np.angle(box.centres - middle + 1e-6j))).real
        wish = 0.1 * (around**4 + 3 * around * np.conj(headings.get(link.move, 0))).real
        way = around[(room + 0.05 * outward + wish).round(6).argmax()]
        taken[link.source].append(way)
        core = box.halves - box.corners * (1 + 1j)
        rim = abs(way.real) * core.real + abs(way.imag) * core.imag + box.corners
        opening = min(0.55, 2.4 / (counts[link.source] + 1))
        reach = (rim + 0.75 * box.halves.imag + min(7, box.halves.imag)) * 4 / 3
        controls.append(way * reach * (1 + np.array([1j, -1j]) * np.tan(opening)))
    return np.transpose(controls)
