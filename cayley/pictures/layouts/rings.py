"""Concentric rings, each an orbit of left multiplication by one element.

The element becomes a rotation of the picture, so only one vertex of each ring, its *seat*, has to
be placed. An involution that inverts the element becomes a mirror, which halves that again.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from cayley.pictures.layouts.geometry import Placement, Points, clutter, room_for, upright
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.support.numbers import Floats, Ints

MOST_VERTICES = 1000
EFFORT = 2.5e7
"""About how many pairs of edges are compared while rings are turned. It fixes the time taken."""
SWEEPS, TRIES = 8, 16
PUSH = 0.1
"""How hard vertices repel each other, against the pull of edges."""
ROTATION, MIRROR = 0.7, 2.0
"""A picture may have order^ROTATION times the clutter, and MIRROR times more if it has one."""


class Wheel:
    """Rings that turn together: vertex v lies at `seats[ring[v]] * spin[v]`.

    Every method takes any number of drawings at once, as rows of seats.
    """

    def __init__(self, orbits: Ints, edges: Ints, mirror: Ints | None, folds: float) -> None:
        self.firsts, self.edges, self.order = orbits[:, 0], edges, orbits.shape[1]
        self.ring, place = np.divmod(np.argsort(orbits.ravel()), self.order)
        self.spin = np.exp(2j * np.pi * place / self.order)
        self.images = None if mirror is None else mirror[self.firsts]
        self.allowance = folds**ROTATION * (1 if mirror is None else MIRROR)
        self.room, self.random = room_for(orbits.size), np.random.default_rng(0)
        # The edges at one vertex of each ring stand for the rest.
        self.touching = [np.flatnonzero((edges == first).any(axis=1)) for first in self.firsts]
        tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
        self.tension = np.zeros((len(orbits), len(orbits)), complex)
        twist = self.spin[heads] / self.spin[tails]
        np.add.at(self.tension, (self.ring[tails], self.ring[heads]), -twist)
        np.add.at(self.tension, (self.ring[tails], self.ring[tails]), 1)
        self.tension /= self.tension.diagonal().real.max()

    def points(self, seats: Points) -> Points:
        """Return the place of each vertex."""
        points: Points = seats[..., self.ring] * self.spin
        return points

    def mirrored(self, seats: Points) -> Points:
        """Return the nearest seats that keep the mirror."""
        if self.images is None:
            return seats
        opposite: Points = seats[..., self.ring[self.images]] * self.spin[self.images]
        return (seats + opposite.conj()) / 2

    def scatter(self, *shape: int) -> Points:
        """Return random points of the unit disc."""
        radii, angles = self.random.random((2, *shape))
        scattered: Points = np.sqrt(radii) * np.exp(2j * np.pi * angles)
        return scattered

    def relaxed(self, count: int) -> Points:
        """Return `count` drawings in which edges are short and vertices spread out."""
        seats, room = self.mirrored(self.scatter(count, len(self.firsts))), self.room
        # Smoothing brings out the shapes in which the edges are shortest for their spread.
        for _ in range(len(self.firsts) * 2):
            seats = seats - seats @ self.tension.T / 2
            seats /= abs(seats).max(axis=1, keepdims=True)
        seats += self.mirrored(self.scatter(*seats.shape)) * room
        for heat in np.geomspace(room, room / 10, 30):
            apart = (seats[..., None] - self.points(seats)[:, None]).astype(np.complex64)
            squares = apart.real**2 + apart.imag**2 + np.float32(room**2 / 50)
            push = (apart * (1 / (squares * np.sqrt(squares)))).sum(axis=-1)
            force = PUSH * room**3 * push - seats @ self.tension.T
            seats = self.mirrored(seats + heat * force / np.maximum(abs(force), room))
            seats /= np.maximum(abs(seats), 1)
        seats /= abs(seats).max(axis=1, keepdims=True)
        return seats

    def scores(self, seats: Points) -> Floats:
        """Return the clutter of each drawing, with an allowance for its symmetry."""
        points = self.points(seats).astype(np.complex64)
        ends = clutter(points, self.edges, self.firsts[:0], np.concatenate(self.touching)) / 2
        total = ends + clutter(points, self.edges, self.firsts, self.firsts[:0])
        scores: Floats = (total * self.order / self.allowance).round(2)
        return scores

    def turned(self, seats: Points, reach: float = 5) -> Points:
        """Turn and stretch one ring at a time to lessen the clutter, by ever smaller moves."""
        rings = np.arange(len(self.firsts))
        partners = rings if self.images is None else self.ring[self.images]
        for length in self.room * np.geomspace(reach, 1 / 8, SWEEPS):
            for ring in rings[partners >= rings]:
                moves = np.zeros((len(seats), TRIES, len(rings)), complex)
                moves[:, 1:, ring] = length * self.scatter(len(seats), TRIES - 1)
                trials = seats[:, None] + self.mirrored(moves) * (1 + (partners[ring] != ring))
                trials /= np.maximum(abs(trials), 1)
                points, own = self.points(trials).astype(np.complex64), self.touching[ring]
                costs = clutter(points, self.edges, self.firsts[[ring]], own, moved=True)
                best = (costs < costs.min(axis=1, keepdims=True) + 1e-2).argmax(axis=1)
                seats = trials[np.arange(len(seats)), best]
        return seats


def rings(skeleton: Skeleton) -> Placement | None:
    """Place a graph with symmetries on rings, so that the picture can be turned onto itself."""
    count, edges = skeleton.count, skeleton.whole_edges
    if count > MOST_VERTICES or len(skeleton.translations) < 2:
        return None
    found = []
    for wheel in islice(_wheels(skeleton), int(np.clip(2000 / count, 2, 16))):
        seats = wheel.relaxed(int(np.clip(400 / count, 1, 8)))
        scores = wheel.scores(seats)
        found.append((scores.min(), wheel, seats[scores.argsort(kind="stable")]))
    if not found:
        return None
    found.sort(key=lambda each: each[0])
    effort = EFFORT
    for _, wheel, seats in list(found):
        cost = SWEEPS * TRIES * len(edges) * sum(map(len, wheel.touching))
        if effort > cost / 2:
            seats = wheel.turned(seats[: max(1, int(EFFORT / 10 / cost))])
            scores, effort = wheel.scores(seats), effort - cost * len(seats)
            found.append((scores.min(), wheel, seats[scores.argsort(kind="stable")]))
    _, wheel, seats = min(found, key=lambda each: each[0])
    # A translation gives the same picture, and one of them has the root on the outer ring.
    points, root = wheel.points(seats[0]), int(skeleton.roots[0])
    outmost = abs(points[skeleton.translations[:, root]]).round(7).argmax()
    points = upright(points[skeleton.translations[outmost]], edges, root)
    return Placement(skeleton.clockwise(points))


def untangled(skeleton: Skeleton, points: Points) -> Placement:
    """Move the vertices of a drawing with no symmetry, as rings of one, out of each other's way."""
    wheel = Wheel(np.arange(skeleton.count)[:, None], skeleton.edges, None, 1)
    centred = points - points.mean()
    return Placement(wheel.turned(centred[None] / abs(centred).max(), reach=1)[0])


def _wheels(skeleton: Skeleton) -> Iterator[Wheel]:
    """Yield unlike wheels, those of the highest orders first."""
    edges, vertices = skeleton.whole_edges, np.arange(skeleton.count)
    turns, own = skeleton.symmetries, len(skeleton.translations)
    flips = turns[(np.take_along_axis(turns, turns, 1) == vertices).all(axis=1)]
    orders = _orders(turns)
    # A turn that is no translation swaps colours or reverses arrows, and so counts for less.
    folds = np.append(orders[:own], orders[own:] ** 0.8)
    seen = set()

    def reach(automorphism: Ints) -> tuple[int, ...]:
        return tuple(sorted(skeleton.distances[vertices, automorphism].tolist()))

    for row in np.argsort(-folds, kind="stable")[: (folds >= max(2, folds.max() / 2.5)).sum()]:
        turn, powers = turns[row], [vertices]
        for _ in range(orders[row] - 1):
            powers.append(turn[powers[-1]])
        # Conjugate elements give the same picture, and move their vertices equally far.
        key = reach(turn)
        table = np.transpose(powers)
        orbits = table[table.min(axis=1) == table[:, 0]]
        whole = orbits.size == skeleton.count and (turn[powers[-1]] == vertices).all()
        if (orders[row], key) in seen or not whole:
            continue
        seen.add((orders[row], key))
        mirrors = flips[(turn[flips[:, turn]] == flips).all(axis=1)]
        unlike = {reach(each): each for each in mirrors}
        # Edges that cross a mirror cross their own images, so it should move vertices little.
        for mirror in [unlike[key] for key in sorted(unlike, key=sum) if any(key)][:2]:
            yield Wheel(orbits, edges, mirror, folds[row])
        yield Wheel(orbits, edges, None, folds[row])


def _orders(turns: Ints) -> Ints:
    """Return the length of vertex 0's cycle under each row."""
    rows, orders = np.arange(len(turns)), np.ones(len(turns), int)
    here = turns[:, 0].copy()
    while here.any():
        orders += here != 0
        here = np.where(here != 0, turns[rows, here], 0)
    return orders
