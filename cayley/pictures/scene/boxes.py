"""The shapes and sizes of vertices, and the text that they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cayley.pictures.text import LARGEST_FONT, SMALLEST_FONT, extent, stacked
from solvers.support.numbers import Flags, Floats, Ints

SHARE = 0.29
"""The most that a vertex's radius may take of the way to its neighbour."""
LEAST_RADIUS, PADDING, TEXT_HEIGHT = 0.95, 0.2, 0.88
"""A circle's least radius and its margin round text, in font sizes, and how much of its lines'
height text fills."""
WIDE_TEXT, VERY_WIDE_TEXT, PILL_GAIN = 1.7, 2.6, 1.1
"""Text that needs a circle of so many font sizes goes in a pill if that gains so much in size, and
very wide text if it loses nothing."""
PILL_PADDING, PILL_END, PILL_ROWS = 0.3, 0.45, 0.7
"""A pill's margin in font sizes, its ends in half heights, and the share of a gap between rows."""
MOST_PILLS = 400
"""Pills are fitted pair by pair."""
FONT_RANGE = 1.3
"""Short texts may be this much larger than long ones. More would look like emphasis."""
SQUARE_CORNER, CARD_CORNER = 0.15, 0.1
"""The radius of the corners, against half the height."""
CARD_SHARE, WIDEST_CARD_GAP = 0.38, 80
"""A card takes this share of the way to its neighbour, up to so many points."""
CARD_FONT, CARD_TEXT = 0.45, 1.8
"""The largest font of a card's caption, and the caption's width, in half widths of the card."""
USUAL_SPACING, WIDEST_TEXT, ARROW_ROOM = 90, 4, 0.8
"""Vertices want so many points between them, or enough for text of up to this radius and an arrow,
in font sizes."""
MANY, FINE_CORNER, COARSE_CORNER = 500, 12, 4
"""How many points make a rounded corner, among few vertices and among many."""


@dataclass(frozen=True)
class Boxes:
    """Rectangles with rounded corners, which makes circles, pills and squares."""

    centres: Floats
    halves: Floats
    """Half the width, and half the height."""
    corners: Floats
    """The radius of the corners."""

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, which: int | Ints | Flags) -> "Boxes":
        return Boxes(self.centres[which], self.halves[which], self.corners[which])

    @property
    def radii(self) -> Floats:
        """Half the height."""
        return self.halves[..., 1]

    @property
    def cores(self) -> Floats:
        """Half the size of the rectangle between the centres of the corners."""
        return self.halves - self.corners[..., None]

    def scaled(self, factors: Floats) -> "Boxes":
        """Return the boxes, each so many times its size."""
        return Boxes(self.centres, self.halves * factors[:, None], self.corners * factors)

    def grown(self, margins: Floats) -> "Boxes":
        """Return the boxes, each with a margin all round."""
        return Boxes(self.centres, self.halves + margins[:, None], self.corners + margins)

    def distance(self, positions: Floats) -> Floats:
        """Return how far outside its box each position lies; inside, it is not positive."""
        outside = (abs(positions - self.centres) - self.cores).clip(0)
        distance: Floats = np.hypot(outside[..., 0], outside[..., 1]) - self.corners
        return distance

    def outlines(self) -> Floats:
        """Return a row of positions round each box."""
        angles = np.linspace(0, np.pi / 2, FINE_CORNER if len(self) < MANY else COARSE_CORNER)
        arc = np.column_stack([np.cos(angles), np.sin(angles)])
        quarter = self.cores[:, None] + self.corners[:, None, None] * arc
        half = np.hstack([quarter, quarter[:, ::-1] * [-1, 1]])
        outlines: Floats = self.centres[:, None] + np.hstack([half, -half])
        return outlines


class Fitting(NamedTuple):
    """The vertices' boxes, and what each holds."""

    boxes: Boxes
    fonts: Floats
    """The size of the text inside, or 0 where there is none."""
    holds_label: Flags


def fit_vertices(
    centres: Floats, spacings: Floats, labels: list[str], values: list[str], square: Flags
) -> Fitting:
    """Size the vertices to hold a label and a value, or else the value, or else nothing."""
    halves = np.repeat(_empty_radii(spacings)[:, None], 2, axis=1)
    fonts = np.zeros(len(centres))
    holds_label = np.zeros(len(centres), bool)
    both = [stacked(*pair) for pair in zip(labels, values, strict=True)]
    choices = [(both, SMALLEST_FONT + any(values)), (values, SMALLEST_FONT)]
    for spacing in np.unique(spacings[SHARE * spacings >= LEAST_RADIUS * SMALLEST_FONT]):
        alike = np.flatnonzero(spacings == spacing)
        for texts, least_font in choices:
            if sum(bool(texts[vertex]) for vertex in alike) < len(alike) / 2:
                continue
            fitted_fonts, fitted_halves = _fit(centres, texts, alike, spacing)
            if fitted_fonts.min() >= least_font:
                halves[alike] = fitted_halves
                fonts[alike] = fitted_fonts
                holds_label[alike] = texts is both
                break
    corners = np.where(square, SQUARE_CORNER, 1) * halves[:, 1]
    return Fitting(Boxes(centres, halves, corners), fonts, holds_label)


def fit_cards(centres: Floats, captions: list[str], spacing: float) -> Fitting:
    """Return boxes that each hold a square picture above a caption."""
    sizes = np.array([extent(caption) for caption in captions])
    widest, tallest = sizes.max(axis=0)
    font = min(CARD_FONT, CARD_TEXT / max(widest, 1))
    shape = np.array([1, 1 + font * tallest / 2])
    apart = (centres[:, None] - centres)[np.triu_indices(len(centres), 1)]
    half = CARD_SHARE * (abs(apart) / shape).max(axis=1).min(initial=min(spacing, WIDEST_CARD_GAP))
    if font * half < SMALLEST_FONT:
        font = 0
        shape = np.ones(2)
    each = np.full(len(centres), half)
    boxes = Boxes(centres, np.outer(each, shape), CARD_CORNER * each)
    return Fitting(boxes, font * each * sizes.any(axis=1), np.zeros(len(centres), bool))


def wanted_spacing(texts: Sequence[str]) -> float:
    """Return the distance between vertices at which they hold `texts` in the largest font."""
    radius = min(_radii_for(list(set(texts))).max(), WIDEST_TEXT)
    return float(max(USUAL_SPACING, LARGEST_FONT * (radius / SHARE + ARROW_ROOM)))


def _empty_radii(spacings: Floats) -> Floats:
    """Return the radii of vertices with no text: dots that nearly touch, up to small circles."""
    return np.minimum(np.minimum(0.42 * spacings, 1.7 + 0.16 * spacings), 10)


def _radii_for(texts: Sequence[str]) -> Floats:
    """Return the radius of a circle that holds each of `texts`, in font sizes."""
    widths, heights = np.transpose([extent(text) for text in texts])
    radii: Floats = np.maximum(LEAST_RADIUS, np.hypot(widths, TEXT_HEIGHT * heights) / 2 + PADDING)
    return radii


def _fit(centres: Floats, texts: list[str], own: Ints, spacing: float) -> tuple[Floats, Floats]:
    """Return the largest fonts at which some vertices can hold their texts, and their half sizes.

    They are equal circles, unless pills of differing widths allow a much larger font.
    """
    radii = _radii_for([texts[vertex] for vertex in own])
    font = min(LARGEST_FONT, SHARE * spacing / radii.max())
    if radii.max() > WIDE_TEXT and len(texts) <= MOST_PILLS:
        pill_font, halves = _fit_pills(centres, texts, own, spacing)
        if pill_font > PILL_GAIN * font or (radii.max() > VERY_WIDE_TEXT and pill_font >= font):
            return np.full(len(own), pill_font), halves
    fonts = np.minimum(font * radii.max() / radii, min(FONT_RANGE * font, LARGEST_FONT))
    return fonts, np.full((len(own), 2), font * radii.max())


def _fit_pills(
    centres: Floats, texts: list[str], own: Ints, spacing: float
) -> tuple[float, Floats]:
    widths, heights = np.transpose([extent(text) for text in texts])
    high = heights.max() / 2 + PILL_PADDING
    wide = np.maximum(widths / 2 + PILL_END * high, high)
    across, upward = abs(centres[own, None] - centres).transpose(2, 0, 1)
    gap = (1 - 2 * SHARE) * spacing
    side_by_side = (across - gap) / (wide[own, None] + wide)
    fonts = np.maximum(side_by_side, (upward - PILL_ROWS * gap) / (2 * high))
    fonts[np.arange(len(own)), own] = LARGEST_FONT
    font = min(float(fonts.min()), SHARE * spacing / high)
    return font, font * np.column_stack([wide[own], np.full(len(own), high)])
