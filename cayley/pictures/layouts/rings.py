"""Concentric rings, each an orbit of left multiplication by one element."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cayley.pictures.layouts.geometry import Placement, Points, clutter, symmetries, upright
from cayley.pictures.layouts.skeleton import Skeleton
from solvers.numbers import Ints

EFFORT = 6e6
"""How many pairs of edges may be compared while rings are turned. It fixes the time taken."""
OVERHEAD = 6e3
"""What a move costs besides, in the same unit."""
MOST_RINGS = 400
PUSH = 0.1
"""How hard vertices repel each other, against the pull of edges."""


class Wheel:
    """Rings that turn together: vertex v lies at `seats[ring[v]] * spin[v]`."""

    def __init__(self, orbits: Ints, edges: Ints) -> None:
        self.orbits, self.edges = orbits, edges
        self.order = orbits.shape[1]
        self.ring, place = np.divmod(np.argsort(orbits.ravel()), self.order)
        self.spin = np.exp(2j * np.pi * place / self.order)
        # One edge of each orbit of edges stands for the rest.
        self.touching = [np.flatnonzero((edges == first).any(axis=1)) for first in orbits[:, 0]]
        # The lowest eigenvector gives the seats that make the edges shortest for their spread.
        tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
        self.tension = np.zeros((len(orbits), len(orbits)), complex)
        twist = self.spin[heads] / self.spin[tails]
        np.add.at(self.tension, (self.ring[tails], self.ring[heads]), -twist)
        np.add.at(self.tension, (self.ring[tails], self.ring[tails]), 1)
        self.spots = self._spots()

    @cached_property
    def shape(self) -> Points:
        """Seats at which edges are short and vertices spread out, with the outermost at 1."""
        # A faint slope picks one eigenvector where there are several, whatever the rounding.
        slope = np.linspace(1e-5, 1e-4, len(self.orbits))
        seats = np.linalg.eigh(self.tension + np.diag(slope))[1][:, 0]
        seats = seats / seats[abs(seats).round(7).argmax()] + 100 * slope * np.exp(1e6j * slope)
        room = 1.5 / math.sqrt(self.orbits.size)
        for heat in np.geomspace(room, room / 10, int(np.clip(2e5 * room**2 / len(seats), 3, 60))):
            apart = seats[:, None] - self.points(seats)
            push = (apart / (apart.real**2 + apart.imag**2 + room**2 / 50) ** 1.5).sum(axis=1)
            force = PUSH * push * room**3 - self.tension @ seats / self.tension[0, 0]
            seats = seats + heat * force / np.maximum(abs(force), room)
            seats /= np.maximum(abs(seats), 1)
        return seats / seats[abs(seats).round(7).argmax()]

    def _spots(self) -> Points:
        """Return where a ring may sit: a few radii, and angles that allow for mirrors."""
        rings, count = len(self.orbits), self.orbits.size
        levels = rings if rings <= 4 else max(5, round(0.8 * math.sqrt(count)))
        inmost = np.clip(0.3 * self.order / math.sqrt(count), 1 / levels, 1 - 0.55 / levels)
        radii = np.linspace(1, min(inmost, max(0.5, 1 - 5 / self.order)), levels)
        angles = 2 * self.order * math.ceil(2 * math.sqrt(count) / self.order)
        return radii[:, None] * np.exp(2j * np.pi * np.arange(angles) / angles)

    def first_seats(self, attempt: int) -> Points:
        """Seat the rings evenly over the disc: by the eigenvector, or later by chance."""
        shape, rank = self.shape, np.argsort(-abs(self.shape).round(7), kind="stable")
        if attempt:
            rank = np.random.default_rng(attempt).permutation(rank)
        outer, inner = self.spots[[0, -1], 0].real
        power = 1 if len(rank) <= 4 else 2
        radii = np.linspace(outer**power, inner**power, len(rank)) ** (1 / power)
        if len(rank) > 4 and not attempt:
            return shape
        free, seats = self.spots.ravel(), np.zeros(len(rank), complex)
        for ring, radius in zip(rank, radii, strict=True):
            wish = radius * np.exp(1j * np.angle(shape[ring] * shape[rank[0]].conj() + 1e-9))
            seats[ring] = free[abs(free - wish).round(7).argmin()]
            free = free[abs((free / seats[ring]) ** self.order - 1) > 1e-6]
        return seats

    def points(self, seats: Points) -> Points:
        """Return the place of each vertex, for each row of `seats`."""
        return seats[..., self.ring] * self.spin

    def score(self, seats: Points) -> float:
        """Return the clutter of the whole drawing, with an allowance for its symmetry."""
        firsts, points = self.orbits[:, 0], self.points(seats)
        ends = clutter(points, self.edges, firsts[:0], np.concatenate(self.touching)) / 2
        total = self.order * float(ends + clutter(points, self.edges, firsts, firsts[:0]))
        mirrored = np.allclose((seats**self.order).imag / abs(seats) ** self.order, 0)
        folds = len(symmetries(points, self.edges)) if mirrored else self.order
        return round(total / math.pow(folds, 0.45), 6)

    def improve(self, seats: Points, effort: float, *, aligned: bool) -> tuple[Points, float]:
        """Move one ring at a time to its best spot, and return the seats and the effort left.

        Rings that are `aligned` keep to the angles at which the picture may have mirrors.
        """
        cost = len(self.edges) * sum(map(len, self.touching))
        tries = int(np.clip(effort / cost / 3, 10, 60))
        spots = self.spots[:, :: self.spots.shape[1] // (2 * self.order) if aligned else 1].ravel()
        if aligned:
            seats = spots[abs(seats[:, None] - spots).round(7).argmin(axis=1)]
        before = None
        while not np.array_equal(before, seats) and effort > cost * tries:
            before, effort = seats, effort - cost * tries - OVERHEAD * len(seats)
            for ring, own in enumerate(self.touching):
                wish = seats[ring] - self.tension[ring] @ seats / self.tension[ring, ring] / 2
                near = spots[np.argsort(abs(spots - wish).round(7), kind="stable")[:tries]]
                trials = np.tile(seats, (len(near) + 1, 1))
                trials[1:, ring] = near
                points = self.points(trials).astype(np.complex64)
                costs = clutter(points, self.edges, self.orbits[ring, :1], own, moved=True)
                seats = trials[(costs < costs.min() + 1e-2).argmax()]
        return seats, effort - OVERHEAD


def rings(skeleton: Skeleton) -> Placement | None:
    """Place a graph with symmetries on rings, so that the picture can be turned onto itself."""
    found = [(wheel, wheel.first_seats(0)) for wheel in _wheels(skeleton)]
    if not found:
        return None
    found.sort(key=lambda each: each[0].score(each[1]))
    wheels = [wheel for wheel, _ in found[: 6 if skeleton.count <= 64 else 2]]
    for wheel in wheels:
        effort = EFFORT / len(wheels)
        for attempt in range(2 * math.factorial(min(len(wheel.orbits), 3)) + 4):
            seats = wheel.first_seats(attempt // 2)
            seats, effort = wheel.improve(seats, effort, aligned=attempt % 2 == 1)
            found.append((wheel, seats))
            if effort < EFFORT / len(wheels) / 2 and skeleton.count > 64 or effort < 0:
                break
    wheel, seats = min(found, key=lambda each: each[0].score(each[1]))
    # A translation gives the same picture, and one of them has the root on the outer ring.
    points, root = wheel.points(seats), int(skeleton.roots[0])
    outmost = abs(points[skeleton.translations[:, root]]).round(7).argmax()
    points = upright(points[skeleton.translations[outmost]], wheel.edges, root)
    return Placement(skeleton.clockwise(points))


def _wheels(skeleton: Skeleton) -> Iterator[Wheel]:
    """Yield the unlike wheels of the highest orders."""
    turns = skeleton.translations
    orders = _orders(turns)
    if orders.max(initial=0) == 2:
        # A cube's own elements are only half turns, but its generators can be cycled too.
        turns = np.concatenate([turns, skeleton.automorphisms(16, shift=1)])
        orders = _orders(turns)
    least = max(2, orders.max(initial=0) / 3, skeleton.count / MOST_RINGS)
    seen, most = set(), max(2, 4000 // skeleton.count)
    for row in np.argsort(-orders, kind="stable")[: (orders >= least).sum()]:
        powers = [np.arange(skeleton.count)]
        for _ in range(orders[row] - 1):
            powers.append(turns[row][powers[-1]])
        table = np.transpose(powers)
        orbits = table[table.min(axis=1) == table[:, 0]]
        if orbits.size != skeleton.count:
            continue
        # Conjugate elements give the same picture, and so the same eigenvalues.
        wheel = Wheel(orbits, skeleton.whole_edges)
        key = (orders[row], *np.linalg.eigvalsh(wheel.tension)[:4].round(6))
        if key not in seen:
            seen.add(key)
            yield wheel
            if len(seen) == most:
                return


def _orders(turns: Ints) -> Ints:
    """Return the length of vertex 0's cycle under each row."""
    rows, orders = np.arange(len(turns)), np.ones(len(turns), int)
    here = turns[:, 0].copy()
    while here.any():
        orders += here != 0
        here = np.where(here != 0, turns[rows, here], 0)
    return orders
