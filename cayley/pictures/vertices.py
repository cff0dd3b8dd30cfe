"""The sizes of vertices, and the text that they hold. Lengths are in points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cayley.pictures.layouts.geometry import Points, nearest
from cayley.pictures.text import extent, stacked
from solvers.support.numbers import Flags, Floats, Ints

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

    def scaled(self, factors: Floats) -> "Boxes":
        """Return the boxes, each so many times its size."""
        return Boxes(self.centres, self.halves * factors, self.corners * factors)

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
        outlines: Points = self.centres[:, None] + np.hstack([half, -half])
        return outlines


def radii_for(texts: Sequence[str]) -> Floats:
    """Return the radius of a circle that holds each of `texts`, in font sizes."""
    sizes = np.array([extent(text) for text in texts])
    radii: Floats = np.maximum(0.95, np.hypot(sizes.real, 0.88 * sizes.imag) / 2 + 0.2)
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
        halves[alike] = min(max(0.42 * spacing, 1.2), 1.7 + 0.16 * spacing, 10) * (1 + 1j)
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


def cards(centres: Points, captions: list[str], spacing: float) -> tuple[Boxes, Floats]:
    """Return boxes that each hold a square picture above a caption, and the captions' fonts."""
    sizes = np.array([extent(caption) for caption in captions])
    font = min(0.45, 1.8 / max(sizes.real.max(), 1))  # Against half the width of a box.
    tall = 1 + font * sizes.imag.max() / 2
    apart = (centres[:, None] - centres)[np.triu_indices(len(centres), 1)]
    half = 0.43 * np.maximum(abs(apart.real), abs(apart.imag) / tall).min(initial=min(spacing, 70))
    if font * half < SMALLEST_FONT - 1:
        font, tall = 0, 1
    each = np.full(len(centres), half)
    return Boxes(centres, each * (1 + 1j * tall), 0.1 * each), font * each * (sizes != 0)


def spacing_of(points: Points, sizes: Floats) -> float:
    """Return the distance between neighbouring vertices of full size."""
    gaps = nearest(points) / sizes
    gaps = gaps[gaps > 0] if gaps.any() else np.ones(1)
    # Among thousands, a few may touch.
    return float(np.quantile(gaps, 0.3) if len(points) > 400 else gaps.min())


def spacing_for(texts: list[str]) -> float:
    """Return the distance between vertices at which they hold `texts` in the largest font."""
    return max(90, LARGEST_FONT * (min(radii_for(texts).max(), 4) / SHARE + 0.8))
