"""Twisty puzzles, whose permutations and pictures are worked out from their geometry."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import cayley
from cayley.gallery.painting import INK, polygon
from cayley.gallery.puzzles import shortest
from cayley.task import Task
from solvers.support.numbers import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GRID = 9
"""The coordinates of every sticker's centre are whole multiples of 1 / GRID."""
STICKER_SCALE = 0.86
"""A sticker is painted this much smaller than its place, which leaves a dark rim."""


class Sticker(NamedTuple):
    face: str
    centre: Floats
    """In space."""
    outline: Floats
    """Its corners in the picture, which is a net of the puzzle."""


class Twist(NamedTuple):
    """A clockwise turn, by 1 / `order` of a circle, of what lies between two heights on an axis."""

    axis: Sequence[int]
    order: int
    above: float
    below: float = math.inf


def twisty_puzzle(
    stickers: Sequence[Sticker],
    twists: Mapping[str, Twist],
    colours: Mapping[str, str],
    suffixes: Sequence[str],
    slip: float,
) -> Task:
    """Return the task whose actions are the twists, each with each of the `suffixes`."""
    centres = np.array([sticker.centre for sticker in stickers])
    group = cayley.permutations(
        {name: _images(centres, twist) for name, twist in twists.items()},
        arrangement=[sticker.face for sticker in stickers],
    )
    task = shortest(group, slip, [name + suffix for name in twists for suffix in suffixes])
    outlines = [sticker.outline for sticker in stickers]
    return task.replace(picture=partial(_paint, outlines, colours))


def _images(centres: Floats, twist: Twist) -> list[int]:
    """Return where a twist takes each sticker, by Rodrigues' formula."""
    unit = np.array(twist.axis) / np.linalg.norm(twist.axis)
    angle = 2 * math.pi / twist.order
    along = np.outer(centres @ unit, unit)
    turned = along + (centres - along) * math.cos(angle) + np.cross(centres, unit) * math.sin(angle)
    heights = centres @ twist.axis
    moving = (twist.above < heights) & (heights < twist.below)
    places = {key: place for place, key in enumerate(_keys(centres))}
    return [places[key] for key in _keys(np.where(moving[:, None], turned, centres))]


def _keys(points: Floats) -> list[tuple[int, ...]]:
    return list(map(tuple, np.rint(GRID * points).astype(int).tolist()))


def _paint(
    outlines: Sequence[Floats], colours: Mapping[str, str], faces: Sequence[str], ax: "Axes"
) -> None:
    for outline, face in zip(outlines, faces, strict=True):
        centre = outline.mean(axis=0)
        polygon(ax, centre + (outline - centre) / STICKER_SCALE**0.5, INK)
        polygon(ax, centre + (outline - centre) * STICKER_SCALE, colours[face])
