"""Concentric rings, each an orbit of left multiplication by one element.

The element becomes a rotation of the picture, so only one vertex of each ring, its *seat*, has to
be placed. An involution that inverts the element becomes a mirror, which halves that again.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.automorphisms import (
    displacements,
    equal_orbits,
    involutions_in,
    mirrors_for,
)
from cayley.pictures.layouts.clutter import clutter, clutter_of_moving
from cayley.pictures.layouts.geometry import (
    DIGITS,
    Points,
    comfortable_gap,
    in_unit_disc,
    on_circle,
    upright,
)
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

MOST_ON_RINGS = 1000
"""The distances between all pairs of vertices are needed."""
EFFORT, EFFORT_SHARES = 2.5e7, 10
"""About how many pairs of edges are compared while rings are turned, which fixes the time taken,
and among how many wheels that is shared."""
WHEEL_VERTICES, MOST_WHEELS = 2000, 16
"""How many wheels are tried: enough to place this many vertices in all, and at most so many."""
START_VERTICES, MOST_STARTS = 400, 8
"""Likewise, how many random starts each wheel gets."""
HOPELESS, EDGES_PER_WHEEL = 2, 18
"""A wheel is turned only if it starts within this factor of the best, and a small graph gets one
for so many edges, so that a small picture is quick."""
COOLING_STEPS, COOLING = 30, 10
"""Forces move the seats so many times, by steps that shrink this much in all."""
PUSH, SOFTENING = 0.1, 50
"""How hard vertices repel each other, and how much less than a gap squared they can seem apart."""
SWEEPS, TRIES = 8, 16
"""How often each ring is moved, and among how many places it chooses."""
FIRST_MOVE, LAST_MOVE = 5, 1 / 8
"""How far a seat may move in the first and last sweep, in comfortable gaps."""
NO_GAIN = 1e-2
"""A move must lessen the clutter by this, so that rounding decides nothing."""
ROTATION_ALLOWANCE = 0.7
"""A picture may have the order of its rotation to this power times the clutter …"""
MIRROR_ALLOWANCE = 2.0
"""… and this many times more if it has a mirror."""
MOST_MIRRORS = 2
"""How many are tried with each rotation."""
TWIST = 0.8
"""A rotation that swaps colours or reverses arrows counts as its order to this power."""
LOWEST_ORDER = 2.5
"""Rotations are tried down to the highest order over this."""


class Wheel:
    """Rings that turn together: vertex v lies at `seats[ring[v]] * spin[v]`.

    Each row of `orbits` is a ring, in order round it. `mirror` is an automorphism to show as one,
    and `worth` is the order that the rotation counts as. Every method takes any number of drawings
    at once, as rows of seats.
    """

    def __init__(self, orbits: Ints, edges: Ints, mirror: Ints | None = None, worth: float = 1):
        self.firsts = orbits[:, 0]
        self.order = orbits.shape[1]
        self.edges = edges
        self.ring, place = np.divmod(np.argsort(orbits.ravel()), self.order)
        self.spin = on_circle(place / self.order)
        self.images = None if mirror is None else mirror[self.firsts]
        self.allowance = worth**ROTATION_ALLOWANCE * (1 if mirror is None else MIRROR_ALLOWANCE)
        self.gap = comfortable_gap(orbits.size)
        self.random = np.random.default_rng(0)
        # The edges at one vertex of each ring stand for the rest.
        self.touching = [np.flatnonzero((edges == first).any(axis=1)) for first in self.firsts]

    def points(self, seats: Points) -> Points:
        """Return the place of each vertex."""
        points: Points = seats[..., self.ring] * self.spin
        return points

    def scores(self, seats: Points) -> Floats:
        """Return the clutter of each drawing, with an allowance for its symmetry."""
        points = self.points(seats).astype(np.complex64)
        nothing = self.firsts[:0]
        of_edges = clutter(points, self.edges, nothing, np.concatenate(self.touching)) / 2
        of_vertices = clutter(points, self.edges, self.firsts, nothing)
        scores: Floats = ((of_edges + of_vertices) * self.order / self.allowance).round(2)
        return scores

    def relaxed(self, count: int) -> Points:
        """Return `count` drawings in which edges are short and vertices spread out."""
        laplacian = self._laplacian()
        seats = self._mirrored(self._scatter(count, len(self.firsts)))
        # Smoothing brings out the shapes in which the edges are shortest for their spread.
        for _ in range(len(self.firsts) * 2):
            seats = seats - seats @ laplacian.T / 2
            seats /= abs(seats).max(axis=1, keepdims=True)
        seats += self._mirrored(self._scatter(*seats.shape)) * self.gap
        for heat in np.geomspace(self.gap, self.gap / COOLING, COOLING_STEPS):
            apart = (seats[..., None] - self.points(seats)[:, None]).astype(np.complex64)
            squares = apart.real**2 + apart.imag**2 + np.float32(self.gap**2 / SOFTENING)
            push = (apart * (1 / (squares * np.sqrt(squares)))).sum(axis=-1)
            force = PUSH * self.gap**3 * push - seats @ laplacian.T
            seats = self._mirrored(seats + heat * force / np.maximum(abs(force), self.gap))
            seats /= np.maximum(abs(seats), 1)
        seats /= abs(seats).max(axis=1, keepdims=True)
        return seats

    @property
    def cost_of_turning(self) -> int:
        """How many pairs of edges `turned` compares for each drawing."""
        return SWEEPS * TRIES * len(self.edges) * sum(map(len, self.touching))

    def turned(self, seats: Points, first_move: float = FIRST_MOVE) -> Points:
        """Turn and stretch one ring at a time to lessen the clutter, by ever smaller moves."""
        rings = np.arange(len(self.firsts))
        partners = rings if self.images is None else self.ring[self.images]
        for length in self.gap * np.geomspace(first_move, LAST_MOVE, SWEEPS):
            for ring in rings[partners >= rings]:
                moves = np.zeros((len(seats), TRIES, len(rings)), complex)
                moves[:, 1:, ring] = length * self._scatter(len(seats), TRIES - 1)
                trials = seats[:, None] + self._mirrored(moves) * (1 + (partners[ring] != ring))
                trials /= np.maximum(abs(trials), 1)
                points = self.points(trials).astype(np.complex64)
                moved = self.firsts[[ring]]
                costs = clutter_of_moving(points, self.edges, moved, self.touching[ring])
                best = (costs < costs.min(axis=1, keepdims=True) + NO_GAIN).argmax(axis=1)
                seats = trials[np.arange(len(seats)), best]
        return seats

    def _laplacian(self) -> Points:
        """Return the matrix that takes the seats to the pull of their edges."""
        tails, heads = np.concatenate([self.edges, self.edges[:, ::-1]]).T
        matrix = np.zeros((len(self.firsts), len(self.firsts)), complex)
        twist = self.spin[heads] / self.spin[tails]
        np.add.at(matrix, (self.ring[tails], self.ring[heads]), -twist)
        np.add.at(matrix, (self.ring[tails], self.ring[tails]), 1)
        matrix /= matrix.diagonal().real.max()
        return matrix

    def _mirrored(self, seats: Points) -> Points:
        """Return the nearest seats that keep the mirror."""
        if self.images is None:
            return seats
        opposite: Points = seats[..., self.ring[self.images]] * self.spin[self.images]
        return (seats + opposite.conj()) / 2

    def _scatter(self, *shape: int) -> Points:
        """Return random points of the unit disc."""
        radii, angles = self.random.random((2, *shape))
        scattered: Points = np.sqrt(radii) * on_circle(angles)
        return scattered


class Trial(NamedTuple):
    """Some drawings on one wheel, the best first, and its score."""

    score: float
    wheel: Wheel
    seats: Points

    @classmethod
    def of(cls, wheel: Wheel, seats: Points) -> "Trial":
        """Score and sort the drawings."""
        scores = wheel.scores(seats)
        return cls(scores.min(), wheel, seats[scores.argsort(kind="stable")])


def rings(skeleton: Skeleton) -> Placement | None:
    """Place a graph with symmetries on rings, so that the picture can be turned onto itself."""
    if skeleton.count > MOST_ON_RINGS or len(skeleton.translations) < 2:
        return None
    wheels = islice(_wheels(skeleton), min(WHEEL_VERTICES // skeleton.count, MOST_WHEELS))
    starts = int(np.clip(START_VERTICES // skeleton.count, 1, MOST_STARTS))
    trials = [Trial.of(wheel, wheel.relaxed(starts)) for wheel in wheels]
    if not trials:
        return None
    trials.sort(key=lambda trial: trial.score)
    effort = EFFORT
    hopeful = [trial for trial in trials if trial.score <= HOPELESS * trials[0].score]
    for _, wheel, seats in hopeful[: max(2, len(skeleton.edges) // EDGES_PER_WHEEL)]:
        cost = wheel.cost_of_turning
        if effort > cost / 2:
            best = seats[: max(1, int(EFFORT / EFFORT_SHARES / cost))]
            trials.append(Trial.of(wheel, wheel.turned(best)))
            effort -= cost * len(best)
    _, wheel, seats = min(trials, key=lambda trial: trial.score)
    # A translation gives the same picture, and one of them has the root on the outer ring.
    points = wheel.points(seats[0])
    outermost = abs(points[skeleton.translations[:, skeleton.root]]).round(DIGITS + 1).argmax()
    points = upright(points[skeleton.translations[outermost]], skeleton.whole_edges, skeleton.root)
    return Placement.at(skeleton.clockwise(points))


def untangled(skeleton: Skeleton, points: Points) -> Placement:
    """Move the vertices of a drawing with no symmetry, as rings of one, out of each other's way."""
    wheel = Wheel(np.arange(skeleton.count)[:, None], skeleton.edges)
    return Placement.at(wheel.turned(in_unit_disc(points)[None], first_move=1)[0])


def _wheels(skeleton: Skeleton) -> Iterator[Wheel]:
    """Yield unlike wheels, those of the highest orders first."""
    automorphisms = skeleton.automorphisms
    involutions = involutions_in(automorphisms)
    orders = _orders(automorphisms)
    worths = orders.astype(float)
    worths[len(skeleton.translations) :] **= TWIST

    seen = set()
    for row in np.argsort(-worths, kind="stable"):
        if worths[row] < max(2, worths.max() / LOWEST_ORDER):
            return
        rotation = automorphisms[row]
        key = orders[row], displacements(rotation, skeleton.distances)
        orbits = None if key in seen else equal_orbits(rotation)
        if orbits is None:
            continue
        seen.add(key)
        mirrors = mirrors_for(rotation, involutions)
        unlike = {displacements(mirror, skeleton.distances): mirror for mirror in mirrors}
        # Edges that cross a mirror cross their own images, so it should move vertices little.
        for moved in sorted(unlike, key=sum)[:MOST_MIRRORS]:
            yield Wheel(orbits, skeleton.whole_edges, unlike[moved], worths[row])
        yield Wheel(orbits, skeleton.whole_edges, None, worths[row])


def _orders(permutations: Ints) -> Ints:
    """Return the length of vertex 0's cycle under each row."""
    rows = np.arange(len(permutations))
    orders = np.ones(len(permutations), int)
    here = permutations[:, 0].copy()
    while here.any():
        orders += here != 0
        here = np.where(here != 0, permutations[rows, here], 0)
    return orders
