"""The course of each line: parallels fanned out, vertices avoided, loops, stubs and geodesics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.geometry import (
    DIGITS,
    TOLERANCE,
    Points,
    as_points,
    as_positions,
    on_circle,
)
from cayley.pictures.reading.links import Link
from cayley.pictures.scene.boxes import Boxes
from solvers.support.numbers import Flags, Floats, Ints

BISECTIONS = 12
SHORTEST = 1e-3
"""The least share of a curve that is shown."""
MIDDLE_OF_HANDLES = 3 / 4
"""The middle of a cubic curve lies this share of the way from its chord to its handles."""
STUB, LONGEST_STUB = 0.62, 1.5
"""How much of an edge that wraps round is shown at each end, up to so many of the shortest."""
FAN_RADIUS, FAN_LENGTH, WIDEST_FAN = 0.6, 0.08, 0.9
"""Parallel lines part by these shares of a radius and of their length, and at most so wide."""
MOST_PAIRS = 600_000
"""Lines bend round vertices while lines × vertices is at most this."""
CLEARANCE, LEAST_CLEARANCE = 0.25, 1.5
"""A line should miss a vertex by this share of its radius, and so many points more."""
BENDS, BEND_COST = np.append(0, np.outer(np.geomspace(0.02, 0.3, 9), [1, -1])), 0.4
"""The bends to try, as shares of a line's length, and their cost against that of a collision."""
LOOP_WAYS = 1j * on_circle(np.arange(48) / 48)
OUTWARD, SQUARELY, AT_THE_WALL = 0.05, 0.1, 0.3
"""Besides room, a loop likes to point outward, along an axis, and the way of its move."""
STRAIGHT = 0.99
"""A move has one direction if the mean of its unit steps is this long."""
WIDEST_LOOP, ALL_LOOPS = 0.55, 2.4
"""Half the angle that a loop opens by, and that all the loops of a vertex do."""
LOOP_RADIUS, LOOP_POINTS = 0.75, 7
"""A loop stands out by this share of its vertex's radius, and up to so many points more."""


class Curves(NamedTuple):
    """Cubic Bézier curves, each shown from time `begin` to `end`."""

    controls: Floats
    """By curve: its four control positions."""
    begin: Floats
    end: Floats

    def subset(self, which: Ints | Flags) -> "Curves":
        """Return some of the curves."""
        return Curves(self.controls[which], self.begin[which], self.end[which])

    def at(self, times: Floats) -> Floats:
        """Return the position of each curve at its time, or at each of its column of times."""
        one, two, three, four = self.controls.swapaxes(0, 1)
        done = times[..., None]
        rest = 1 - done
        early = rest * one + 3 * done * two
        late = 3 * rest * three + done * four
        positions: Floats = rest**2 * early + done**2 * late
        return positions

    def tracks(self, samples: int) -> Floats:
        """Return a row of positions along the shown part of each curve."""
        shares = np.linspace(0, 1, samples)[:, None]
        return self.at(self.begin + (self.end - self.begin) * shares).swapaxes(0, 1)

    def leaving(self, boxes: Boxes, margins: Floats, inner: Floats, outer: Floats) -> Floats:
        """Return when each curve is `margins` clear of its box, between two times."""
        for _ in range(BISECTIONS):
            middle = (inner + outer) / 2
            within = boxes.distance(self.at(middle)) < margins
            inner = np.where(within, middle, inner)
            outer = np.where(within, outer, middle)
        return outer


class Courses(NamedTuple):
    """The curves of some links. A link that wraps round a grid has two."""

    curves: Curves
    link: Ints
    """By curve: the number of its link."""
    attached: Flags
    """By curve: whether it reaches its source, and whether it reaches its target."""


def straight(starts: Floats, ends: Floats) -> Curves:
    """Return the whole straight lines between positions."""
    thirds = np.linspace(0, 1, 4)[:, None]
    controls = starts[:, None] + thirds * (ends - starts)[:, None]
    return Curves(controls, np.zeros(len(starts)), np.ones(len(starts)))


def courses(
    links: Sequence[Link],
    boxes: Boxes,
    margins: Floats,
    *,
    shifts: Floats | None = None,
    disc: float | None = None,
    widest_bend: float = np.inf,
) -> Courses:
    """Return the curves of `links`, which start and stop `margins` short of their vertices.

    `shifts` are those of a `Wrapping`. In a `disc` of this radius lines are geodesics. They bend
    round other vertices, by up to `widest_bend`.
    """
    sources, targets = np.array([link[:2] for link in links], int).reshape(-1, 2).T
    shifts = np.zeros((len(links), 2)) if shifts is None else shifts
    controls = straight(boxes.centres[sources], boxes.centres[targets] - shifts).controls
    along = as_points(controls[:, -1] - controls[:, 0])
    if disc:
        controls = _geodesics(as_points(controls[:, 0]) / disc, along / disc) * disc
    left = 1j * np.exp(1j * np.angle(along))
    bends = _bends(sources, targets, along, boxes, widest_bend) * left / MIDDLE_OF_HANDLES
    controls[:, 1:-1] += as_positions(bends)[:, None]
    is_loop = sources == targets
    if is_loop.any():
        controls[is_loop, 1:-1] += _loops(links, along, boxes)

    # An edge that wraps round is drawn twice: leaving its source, and reaching its target.
    wraps = np.flatnonzero(shifts.any(axis=1))
    link = np.append(np.arange(len(links)), wraps)
    controls = np.concatenate([controls, controls[wraps] + shifts[wraps, None]])
    whole = Curves(controls, np.zeros(len(link)), np.ones(len(link)))
    turning = is_loop[link] / 2
    begin = whole.leaving(boxes[sources[link]], margins[sources[link]], whole.begin, 1 - turning)
    end = whole.leaving(boxes[targets[link]], margins[targets[link]], whole.end, turning)
    lengths = abs(along[wraps])
    shown = STUB * np.minimum(1, LONGEST_STUB * lengths.min(initial=np.inf) / lengths)
    end[wraps] = shown
    begin[len(links) :] = 1 - shown
    attached = np.ones((len(link), 2), bool)
    attached[wraps, 1] = attached[len(links) :, 0] = False
    return Courses(Curves(controls, begin, np.maximum(end, begin + SHORTEST)), link, attached)


def _geodesics(starts: Points, along: Points) -> Floats:
    """Return the controls of arcs of circles that meet the unit circle at right angles."""
    ends = starts + along
    # The isometry that takes the start to 0 makes the geodesic straight, and turns nothing there.
    turn = -np.angle(1 - starts.conj() * ends)
    handles = along / (3 * np.cos(turn / 2) ** 2)
    controls = [
        starts,
        starts + handles * np.exp(1j * turn),
        ends - handles / np.exp(1j * turn),
        ends,
    ]
    return as_positions(np.transpose(controls))


def _bends(sources: Ints, targets: Ints, along: Points, boxes: Boxes, widest: float) -> Floats:
    """Return how far the middle of each line lies to its left."""
    sense = np.where(sources < targets, 1, -1)
    keys = np.minimum(sources, targets) * len(boxes) + np.maximum(sources, targets)
    _, first, pair, parallel = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    rank = np.argsort(np.lexsort((sense, pair))) - (parallel.cumsum() - parallel)[pair]
    radii = np.minimum(boxes.radii[sources], boxes.radii[targets])
    gaps = FAN_RADIUS * radii + FAN_LENGTH * abs(along)
    gaps = np.minimum(gaps, WIDEST_FAN * abs(along) / parallel[pair])
    spread = (parallel[pair] - 1) / 2 * gaps
    bends: Floats = (rank * gaps - spread) * sense
    if widest and len(first) * len(boxes) <= MOST_PAIRS:
        detours = _detours(
            sources[first], targets[first], along[first], spread[first], boxes, widest
        )
        bends += (detours * sense[first])[pair] * sense
    return bends


def _detours(
    sources: Ints, targets: Ints, along: Points, widths: Floats, boxes: Boxes, widest: float
) -> Floats:
    """Return the least bend that takes each line clear of other vertices, or nearest to that."""
    lengths = abs(along) + TOLERANCE
    ways = np.exp(1j * np.angle(along))[:, None]
    centres = as_points(boxes.centres)
    seen = (centres - centres[sources, None]) / ways  # Each line runs along the x axis.
    reach = abs(ways.imag) * boxes.cores[:, 0] + abs(ways.real) * boxes.cores[:, 1]
    reach += boxes.corners + CLEARANCE * boxes.radii + LEAST_CLEARANCE
    between = (seen.real > 0) & (seen.real < lengths[:, None])
    between[np.arange(len(sources)), targets] = False
    blocked = (between & (abs(seen.imag) < reach + widths[:, None])).any(axis=1)
    line, vertex = np.nonzero(between & blocked[:, None])
    share = seen.real[line, vertex] / lengths[line]
    height = seen.imag[line, vertex]
    arch = 4 * share * (1 - share)
    rise = 4 * (1 - 2 * share) / lengths[line]
    # Outward first, so that a symmetric picture stays so.
    outward = np.where(seen.imag.mean(axis=1) > TOLERANCE, -lengths, lengths)
    costs = []
    for option in BENDS:
        bend = option * outward[line]
        miss = (abs(height - bend * arch) - widths[line] * arch) / np.hypot(1, bend * rise)
        overlap = (1 - miss / reach[line, vertex]).clip(0) ** 2
        cost = np.bincount(line, overlap, len(sources)) + BEND_COST * abs(option)
        costs.append(np.where(abs(option) * lengths > widest, np.inf, cost))
    detours: Floats = BENDS[np.round(costs, DIGITS).argmin(axis=0)] * outward
    return detours


def _loops(links: Sequence[Link], along: Points, boxes: Boxes) -> Floats:
    """Return the two handles of each loop, which lies where its vertex has room."""
    loops = [link for link in links if link.source == link.target]
    taken: dict[int, list[complex]] = {link.source: [] for link in loops}
    steps: dict[str, list[complex]] = {}
    for link, way in zip(links, np.exp(1j * np.angle(along)).tolist(), strict=True):
        if link.source != link.target:
            taken.get(link.source, []).append(way)
            taken.get(link.target, []).append(-way)
            steps.setdefault(link.move, []).append(way)
    # On a grid a move has one direction, and where a wall stops it the loop points at the wall.
    means = {move: complex(np.mean(ways)) for move, ways in steps.items()}
    headings = {move: mean for move, mean in means.items() if abs(mean) > STRAIGHT}
    counts = np.bincount([link.source for link in loops])
    centres = as_points(boxes.centres - boxes.centres.mean(axis=0))
    handles = []
    for link in loops:
        vertex = link.source
        way = _loop_way(taken[vertex], centres[vertex], headings.get(link.move, 0))
        taken[vertex].append(way)
        box = boxes[vertex]
        rim = np.abs([way.real, way.imag]) @ box.cores + box.corners
        reach = rim + LOOP_RADIUS * box.radii + min(LOOP_POINTS, float(box.radii))
        opening = np.tan(min(WIDEST_LOOP, ALL_LOOPS / (counts[vertex] + 1)))
        handles.append(way * reach / MIDDLE_OF_HANDLES * (1 + np.array([1j, -1j]) * opening))
    return as_positions(np.array(handles))


def _loop_way(taken: list[complex], centre: complex, heading: complex) -> complex:
    angles = abs(np.angle(LOOP_WAYS[:, None] / np.array(taken, complex)))
    room = angles.min(axis=1, initial=np.pi / 2)
    outward = LOOP_WAYS / np.exp(1j * np.angle(centre + TOLERANCE * 1j))
    wishes = (
        OUTWARD * outward + SQUARELY * LOOP_WAYS**4 + AT_THE_WALL * LOOP_WAYS * np.conj(heading)
    )
    return complex(LOOP_WAYS[(room + wishes.real).round(DIGITS).argmax()])
