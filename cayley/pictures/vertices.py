"""The sizes of vertices, and where each piece of text goes. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cayley.pictures.layouts.geometry import Points, nearest
from cayley.pictures.text import extent, stacked
from solvers.numbers import Flags, Floats, Ints

LARGEST_FONT, SMALLEST_FONT = 14.0, 7.0
SHARE = 0.29
"""The most that a vertex's radius may take of the way to its neighbour."""


@dataclass
class Boxes:
    """Vertices as rectangles with rounded corners, which makes circles, pills and squares."""

    centres: Points
    halves: Points
    """Half the width, and half the height."""
    corners: Floats

    def __getitem__(self, which: object) -> "Boxes":
        return Boxes(self.centres[which], self.halves[which], self.corners[which])  # type: ignore[call-overload]

    def distance(self, points: Points) -> Floats:
        """Return how far outside its box each point lies; inside, it is not positive."""
        offset = points - self.centres
        x = abs(offset.real) - self.halves.real + self.corners
        y = abs(offset.imag) - self.halves.imag + self.corners
        beyond: Floats = np.hypot(x.clip(0), y.clip(0)) - self.corners
        return beyond

    def outlines(self, margin: Floats | float = 0) -> Points:
        """Return a row of points round each box."""
        arc = np.exp(0.5j * np.pi * np.linspace(0, 1, 12 if len(self.centres) < 500 else 4))
        core = (self.halves - self.corners * (1 + 1j))[:, None]
        quarter = core + (self.corners + margin)[:, None] * arc
        half = np.hstack([quarter, -quarter[:, ::-1].conj()])
        return self.centres[:, None] + np.hstack([half, -half])


def radii_for(texts: Sequence[str]) -> Floats:
    """Return the radius of a circle that holds each of `texts`, in font sizes."""
    sizes = np.array([extent(text) for text in texts])
    radii: Floats = np.maximum(0.95, np.hypot(sizes.real, 0.8 * sizes.imag) / 2 + 0.2)
    return radii


def fit(centres: Points, texts: list[str], own: Ints, spacing: float) -> tuple[Floats, Points]:
    """Return the largest fonts at which some vertices can hold their texts, and their half sizes.

    They are equal circles, unless pills of differing widths allow a much larger font.
    """
    radii = radii_for([texts[vertex] for vertex in own])
    font = min(LARGEST_FONT, SHARE * spacing / radii.max())
    if radii.max() > 1.7 and len(texts) <= 400:
        sizes = np.array([extent(text) for text in texts])
        high = max(0.9, sizes.imag.max() / 2 + 0.3)
        wide = np.maximum(sizes.real / 2 + 0.45 * high, high)
        apart, free = centres[own, None] - centres, (1 - 2 * SHARE) * spacing
        across = (abs(apart.real) - free) / (wide[own, None] + wide)
        fonts = np.maximum(across, (abs(apart.imag) - 0.7 * free) / (2 * high))
        fonts[np.arange(len(own)), own] = LARGEST_FONT
        pill_font = min(float(fonts.min()), SHARE * spacing / high)
        if pill_font > 1.1 * font or (radii.max() > 2.6 and pill_font >= font):
            return np.full(len(own), pill_font), pill_font * (wide[own] + 1j * high)
    # Short texts need not be as small as the longest, but much larger would look like emphasis.
    fonts = np.minimum(font * radii.max() / radii, min(1.3 * font, LARGEST_FONT))
    return fonts, np.full(len(own), font * radii.max() * (1 + 1j))


def arrange(
    centres: Points, spacings: Floats, labels: list[str], values: list[str], square: Flags
) -> tuple[Boxes, Floats, list[str], list[str]]:
    """Size the vertices. Return their boxes and fonts, the text inside, and that left beside."""
    count = len(centres)
    halves, fonts = np.zeros(count, complex), np.zeros(count)
    inside, beside = [""] * count, list(labels)
    both = [stacked(*pair) for pair in zip(labels, values, strict=True)]
    for spacing in np.unique(spacings):
        alike = np.flatnonzero(spacings == spacing)
        halves[alike] = min(0.33 * spacing, 1.5 + 0.17 * spacing, 10) * (1 + 1j)
        for texts, least in ((both, SMALLEST_FONT + any(values)), (values, SMALLEST_FONT - 0.5)):
            if sum(bool(texts[vertex]) for vertex in alike) < len(alike) / 2:
                continue
            fitting, sizes = fit(centres, texts, alike, spacing)
            if fitting.min() >= least:
                halves[alike], fonts[alike] = sizes, fitting
                for vertex in alike:
                    inside[vertex] = texts[vertex]
                    beside[vertex] = "" if texts is both else labels[vertex]
                break
    corners = np.where(square, 0.15, 1) * halves.imag
    return Boxes(centres, halves, corners), fonts, inside, beside


def spacing_of(points: Points, sizes: Floats) -> float:
    """Return the distance between neighbouring vertices of full size."""
    gaps = nearest(points) / sizes
    gaps = gaps[gaps > 0] if gaps.any() else np.ones(1)
    # Among thousands, a few may touch.
    return float(np.quantile(gaps, 0.3) if len(points) > 400 else gaps.min())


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
        near = self.ink[abs(self.ink - spots.mean()) < abs(spots - spots.mean()).max() + abs(half)]
        covered = _within(spots[:, None] - near, half + 0.5 + 0.5j).sum(axis=1)
        crowding = np.exp(-clear.clip(0) / 5).sum(axis=1)
        costs = costs + 2 * (covered > 0) + 0.1 * covered + crowding
        best = np.where(free, costs.round(6), np.inf).argmin()
        self.centres, self.halves = (
            np.append(self.centres, spots[best]),
            np.append(self.halves, half),
        )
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
