"""Evening out a drawing without crossings, by steps that keep its faces and its symmetry."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.embedding import Faces
from cayley.pictures.layouts.geometry import Points, cross, foot, isometries, lengths
from solvers.support.numbers import Floats, Ints

EFFORT, FEWEST_STEPS, MOST_STEPS = 12_000_000, 10, 300
"""How many gaps between a vertex and an edge may be measured. It fixes the time taken."""
SPRING, STRUT, CORNER = 0.1, 1.5, 3.0
"""The penalties for long edges, short ones and irregular faces."""
PRESSURE = 4.0
"""The penalty for a wide rim, which keeps a drawing round."""
REPULSION, FREE_REPULSION = 0.2, 0.05
"""The penalty for a vertex near an edge. With no pressure, even lengths matter more."""
UNIT = 1.5
"""The natural length of an edge, times the root of the number of vertices."""
MEMORY, HALVINGS = 8, 12
"""How many steps L-BFGS remembers, and how often it halves one that does not go down."""
FIRST_STEP, DAMPING = 3, 20
"""A first step takes a vertex at most a third of the way to an edge, and all are damped so."""
SETTLED = 1e-9
"""The descent stops when a step gains less than this share of the energy."""


class Slope(NamedTuple):
    """The energy of a drawing, and which way it rises."""

    energy: float
    gradient: Points
    room: Floats
    """How far each vertex is from the nearest edge."""


def relaxed(points: Points, edges: Ints, faces: Faces, sizes: Floats | None = None) -> Points:
    """Lower a drawing's energy. With `sizes` it is a ball, whose rim is free to spread."""
    kept = isometries(points, edges)
    images = np.array([each.image for each in kept])
    turns = np.array([[each.turn] for each in kept])
    mirrors = [[each.mirror] for each in kept]

    def symmetrised(motion: Points) -> Points:
        moved = motion[images] / turns
        mean: Points = np.where(mirrors, moved.conj(), moved).mean(axis=0)
        return mean

    steps = np.clip(EFFORT // sum(len(face) ** 2 for face in faces), FEWEST_STEPS, MOST_STEPS)
    return _descend(points, Energy(len(points), edges, faces, sizes), symmetrised, steps)


class Energy:
    """Low for even edges and regular faces, and infinite for a drawing that has crossed itself."""

    def __init__(self, count: int, edges: Ints, faces: Faces, sizes: Floats | None) -> None:
        pressed = sizes is None
        sizes = np.ones(count) if sizes is None else sizes
        self.edges = edges
        self.units = UNIT * sizes / np.linalg.norm(sizes)
        self.natural = self.units[edges].mean(axis=1)
        self.corner = np.concatenate(faces)
        self.before = np.concatenate([np.roll(face, 1) for face in faces])
        self.after = np.concatenate([np.roll(face, -1) for face in faces])
        self.rim = np.unique(faces[0])
        round_rim = pressed and len(self.rim) == len(faces[0])
        self.angles = _wanted_angles(count, faces, round_rim)
        self.pressure = PRESSURE * count / len(self.rim) * round_rim
        self.repulsion = REPULSION if pressed else FREE_REPULSION

        # In a drawing without crossings, only a side of one of its own faces can be near a vertex.
        face = np.repeat(np.arange(len(faces)), [len(each) for each in faces])
        one, other = np.nonzero(face[:, None] == face)
        apart = (self.corner[one] != self.corner[other]) & (self.corner[one] != self.after[other])
        self.vertex = self.corner[one[apart]]
        self.onward = self.after[one[apart]]
        self.tail = self.corner[other[apart]]
        self.head = self.after[other[apart]]

    def __call__(self, points: Points) -> Slope:
        gradient = np.zeros(len(points), complex)
        room = self.units.copy()
        energy = self._corners(points, gradient)
        if energy < np.inf:
            energy += self._gaps(points, gradient, room)
        if energy < np.inf:
            energy += self._edges(points, gradient) + self._rim(points, gradient)
        return Slope(energy, gradient, room)

    # Each term returns its energy, and adds its part to the gradient.

    def _corners(self, points: Points, gradient: Points) -> float:
        back = points[self.before] - points[self.corner]
        forth = points[self.after] - points[self.corner]
        angles = np.angle(forth * back.conj()) % (2 * np.pi)
        angles[self.before == self.after] = 2 * np.pi
        if angles.sum() > 2 * np.pi * len(points) + 1:  # Some vertex has its edges out of order.
            return np.inf
        error = angles - self.angles
        opening = 2j * CORNER * error / forth.conj()
        closing = -2j * CORNER * error / back.conj()
        np.add.at(gradient, self.before, closing)
        np.add.at(gradient, self.after, opening)
        np.add.at(gradient, self.corner, -opening - closing)
        return float(CORNER * error @ error)

    def _gaps(self, points: Points, gradient: Points, room: Floats) -> float:
        here = points[self.vertex]
        start = points[self.tail]
        end = points[self.head]
        share = foot(here, start, end)
        offset = here - start - share * (end - start)
        distance = lengths(offset)
        if not distance.all() or cross(here, points[self.onward], start, end).any():
            return np.inf
        energy = self.repulsion * (self.units[self.vertex] / distance) ** 2
        push = -2 * energy * offset / distance**2
        for vertices, part in ((self.vertex, 1), (self.tail, share - 1), (self.head, -share)):
            np.add.at(gradient, vertices, part * push)
            np.minimum.at(room, vertices, distance)
        return float(energy.sum())

    def _edges(self, points: Points, gradient: Points) -> float:
        tails, heads = self.edges.T
        along = points[tails] - points[heads]
        square = abs(along / self.natural) ** 2
        pull = 2 * (SPRING - 2 * STRUT / square**3) * along / self.natural**2
        np.add.at(gradient, tails, pull)
        np.add.at(gradient, heads, -pull)
        return float((SPRING * square + STRUT / square**2).sum())

    def _rim(self, points: Points, gradient: Points) -> float:
        gradient[self.rim] += 2 * self.pressure * points[self.rim]
        return float(self.pressure * (abs(points[self.rim]) ** 2).sum())


def _wanted_angles(count: int, faces: Faces, round_rim: bool) -> Floats:
    """Return the angle of each corner of each face, were the faces regular."""
    sides = np.array([len(face) for face in faces])
    angles = np.repeat(np.pi - 2 * np.pi / sides, sides)
    outer = sides[0]
    if round_rim:
        angles[:outer] = 2 * np.pi - angles[0]
    else:  # A ragged rim has what the inner faces leave over.
        taken = np.bincount(np.concatenate(faces)[outer:], angles[outer:], count)
        angles[:outer] = (2 * np.pi - taken[faces[0]]).clip(1) / np.bincount(faces[0])[faces[0]]
    return angles


def _descend(
    points: Points, energy: Energy, symmetrised: Callable[[Points], Points], steps: int
) -> Points:
    """Lower the energy by L-BFGS (Nocedal, 1980), with steps short enough that it stays finite."""
    here = energy(points)
    history: deque[tuple[Points, Points, float]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        motion = _direction(here, history, symmetrised)
        for _ in range(HALVINGS):
            there = energy(points + motion)
            if there.energy < here.energy:
                break
            motion = motion / 2
        else:
            if not history:
                break
            history.clear()
            continue
        points = points + motion
        change = symmetrised(there.gradient - here.gradient)
        curvature = float(np.vdot(motion, change).real)
        if curvature > 0:
            history.append((motion, change, curvature))
        if here.energy - there.energy < SETTLED * here.energy:
            break
        here = there
    return points


def _direction(
    here: Slope,
    history: deque[tuple[Points, Points, float]],
    symmetrised: Callable[[Points], Points],
) -> Points:
    """Return the next step, by the two-loop recursion. A vertex with little room moves little."""
    motion = -here.gradient
    weights = []
    for step, change, curvature in reversed(history):
        weights.append(np.vdot(step, motion).real / curvature)
        motion = motion - weights[-1] * change
    motion = symmetrised(motion * here.room**4 / here.room.max() ** 2 / DAMPING)
    for step, change, curvature in history:
        motion = motion + (weights.pop() - np.vdot(change, motion).real / curvature) * step
    if not history:
        motion /= np.maximum(1, FIRST_STEP * abs(motion) / here.room)
    return motion
