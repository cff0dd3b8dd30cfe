"""Finding room for the text that goes beside vertices and lines."""

from typing import NamedTuple

import numpy as np

from cayley.pictures.layouts.geometry import DIGITS, as_points, as_positions, on_circle
from cayley.pictures.scene.boxes import Boxes
from solvers.support.numbers import Flags, Floats

VERTEX_GAP, TEXT_GAP, INK_GAP = 0.5, 1, (1.5, 0.5)
"""Text keeps so many points from vertices and other text, and if it can from lines."""
ON_A_LINE, PER_DOT, CROWDING_RANGE = 2, 0.1, 5
"""The cost of covering any line and each sample of one, and how far in points a vertex repels."""
WAYS = as_positions(1j * on_circle(np.arange(24) / 24))
NEAR, FARTHER, RAY_STEPS = 1.5, 4, 64
"""Text is tried at this gap from its vertex and so much farther, on rays of so many steps."""
OUTWARD = 0.1
"""The gain of the side that faces away from the middle of the picture."""
ALONG_A_LINE = np.array([0.5, 0.4, 0.6, 0.3, 0.7])
OFF_CENTRE, ON_THE_BULGE = 3, 0.5
"""The cost of being far from the middle of a line, and the gain of the side to which it bends."""
TIE_BREAK = 1e-3


class Spot(NamedTuple):
    """Where some text may go."""

    centre: Floats
    over_ink: bool


class Lettering:
    """Finds room for text, clear of the vertices, of other text and if it can of the lines.

    Each method takes half the text's width and height, and keeps the room that it returns.
    """

    def __init__(self, boxes: Boxes, ink: Floats, middle: Floats) -> None:
        self.boxes = boxes
        self.ink = ink
        self.middle = middle
        self.centres = np.zeros((0, 2))
        self.halves = np.zeros((0, 2))

    def beside(self, box: Boxes, half: Floats) -> Spot | None:
        """Find room next to a vertex, on the side away from the middle if all else is equal."""
        grown = Boxes(box.centres, box.halves + half, box.corners)
        reach = np.linalg.norm(grown.halves) + 2 * FARTHER
        rays = box.centres + np.linspace(0, reach, RAY_STEPS)[:, None, None] * WAYS
        near = rays[(grown.distance(rays) > NEAR).argmax(axis=0), np.arange(len(WAYS))]
        costs = -OUTWARD * WAYS @ _unit(box.centres - self.middle)
        return self._best(
            half, np.vstack([near, near + FARTHER * WAYS]), np.append(costs, costs + 1)
        )

    def along(self, track: Floats, half: Floats) -> Spot | None:
        """Find room next to the middle of a line, on the side to which it bends."""
        places = (ALONG_A_LINE * (len(track) - 1)).astype(int)
        left = _unit(track[places + 1] - track[places])[:, ::-1] * [-1, 1]
        normals = np.vstack([left, -left])
        bases = np.vstack([track[places], track[places]])
        reach = abs(normals) @ half + FARTHER
        outward = TIE_BREAK * (bases[0] - self.middle + [0, 1])
        bulge = _unit(bases[0] - (track[0] + track[-1]) / 2 + outward)
        costs = OFF_CENTRE * np.tile(abs(ALONG_A_LINE - 1 / 2), 2) - ON_THE_BULGE * normals @ bulge
        spots = np.vstack([bases + reach[:, None] * normals, bases])
        return self._best(half, spots, np.tile(costs, 2))

    def _best(self, half: Floats, spots: Floats, costs: Floats) -> Spot | None:
        middle = spots.mean(axis=0)
        reach = abs(spots - middle).max(axis=0) + half + 2 * CROWDING_RANGE
        near = self.boxes[_within(self.boxes.centres - middle, reach + self.boxes.halves)]
        # The distance from a box to the text is that from a box grown by the text to its centre.
        clear = Boxes(near.centres, near.halves + half, near.corners).distance(spots[:, None])
        free = (clear > VERTEX_GAP).all(axis=1)
        free &= ~_within(spots[:, None] - self.centres, self.halves + half + TEXT_GAP).any(axis=1)
        if not free.any():
            return None
        ink = self.ink[_within(self.ink - middle, reach)]
        covered = _within(spots[:, None] - ink, half + INK_GAP).sum(axis=1)
        crowding = np.exp(-clear.clip(0) / CROWDING_RANGE).sum(axis=1)
        costs = costs + ON_A_LINE * (covered > 0) + PER_DOT * covered + crowding
        best = np.where(free, costs.round(DIGITS), np.inf).argmin()
        self.centres = np.vstack([self.centres, spots[best]])
        self.halves = np.vstack([self.halves, half])
        return Spot(spots[best], bool(covered[best]))


def _unit(vectors: Floats) -> Floats:
    return as_positions(np.exp(1j * np.angle(as_points(vectors))))


def _within(offsets: Floats, halves: Floats) -> Flags:
    return (abs(offsets[..., 0]) < halves[..., 0]) & (abs(offsets[..., 1]) < halves[..., 1])
