"""Finding room for the text that goes beside vertices and lines. Lengths are in points."""

import numpy as np

from cayley.pictures.layouts.geometry import Points
from cayley.pictures.vertices import Boxes
from solvers.support.numbers import Flags, Floats


class Lettering:
    """Finds room for text, clear of the vertices, of other text and if it can of the lines."""

    def __init__(self, boxes: Boxes, ink: Points) -> None:
        self.boxes, self.ink = boxes, ink
        self.centres, self.halves = boxes.centres[:0], boxes.halves[:0]

    def find(self, half: Points, spots: Points, costs: Floats) -> tuple[complex, bool] | None:
        """Take the best free one of `spots`. Return it, and whether a line runs under it."""
        # The distance from a box to the text is that from a box grown by the text to its centre.
        grown = Boxes(self.boxes.centres, self.boxes.halves + half, self.boxes.corners)
        clear = grown.distance(spots[:, None])
        free = (clear > 0.5).all(axis=1)
        free &= ~_within(spots[:, None] - self.centres, self.halves + half + 1).any(axis=1)
        if not free.any():
            return None
        reach = abs(spots - spots.mean()).max() + abs(half) + 2
        near = self.ink[abs(self.ink - spots.mean()) < reach]
        covered = _within(spots[:, None] - near, half + 1.5 + 0.5j).sum(axis=1)
        crowding = np.exp(-clear.clip(0) / 5).sum(axis=1)
        costs = costs + 2 * (covered > 0) + 0.1 * covered + crowding
        best = np.where(free, costs.round(6), np.inf).argmin()
        self.centres = np.append(self.centres, spots[best])
        self.halves = np.append(self.halves, half)
        return complex(spots[best]), bool(covered[best])

    def by_vertex(self, vertex: int, half: Points) -> tuple[complex, bool] | None:
        """Find room next to a vertex, on the side away from the middle if all else is equal."""
        box, ways = self.boxes[vertex], 1j * np.exp(2j * np.pi * np.arange(24) / 24)
        grown = Boxes(box.centres, box.halves + half, box.corners)
        reach = np.linspace(0, abs(grown.halves) + 8, 64)[:, None] * ways + box.centres
        spots = reach[(grown.distance(reach) > 1.5).argmax(axis=0), np.arange(len(ways))]
        outward = np.exp(1j * np.angle(box.centres - self.boxes.centres.mean()))
        costs = -0.1 * (ways / outward).real
        return self.find(half, np.append(spots, spots + 4 * ways), np.append(costs, costs + 1))

    def by_line(self, curve: Points, half: Points) -> tuple[complex, bool] | None:
        """Find room next to the middle of a line, on the side to which it bends."""
        shares = np.array([0.5, 0.4, 0.6, 0.3, 0.7])
        places = (shares * (len(curve) - 1)).astype(int)
        normals = 1j * np.exp(1j * np.angle(curve[places + 1] - curve[places]))
        normals, bases = np.append(normals, -normals), np.tile(curve[places], 2)
        reach = abs(normals.real) * half.real + abs(normals.imag) * half.imag + 4
        outward = 1e-3 * (bases[0] - self.boxes.centres.mean()) + 1e-3j
        bulge = np.exp(1j * np.angle(bases[0] - (curve[0] + curve[-1]) / 2 + outward))
        costs = np.tile(abs(shares - 0.5), 2) * 3 - 0.5 * (normals / bulge).real
        return self.find(half, np.append(bases + reach * normals, bases), np.append(costs, costs))


def _within(offsets: Points, halves: Points) -> Flags:
    return (abs(offsets.real) < halves.real) & (abs(offsets.imag) < halves.imag)
