"""Putting vertices, lines and text on the axes. Lengths are in points until they are added."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from cayley.pictures.canvas import INK
from cayley.pictures.curves import Curves
from cayley.pictures.layouts.geometry import Points
from cayley.pictures.links import HOLLOW, NO_HEAD, Link
from cayley.pictures.overlay import CHOSEN, PASSED, TIED
from cayley.pictures.text import LINE, OVER, extent, literal
from cayley.pictures.vertices import Boxes
from solvers.mdp.model import CHANCE, OPPONENT
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints

WIDTHS = np.array([1, 0.8, 1.15, 1.9])
HEADS = np.array([1, 0.8, 1.1, 1.4])
"""By emphasis: the width of a line and the length of its head, against a plain one's."""
DASHES = (0, (2.2, 1.3))
ROUTE = "#ffe066"
PALE = 0.62
"""How far towards white an arrow is taken when the policy passes it over."""
SMALLEST_RING = 3
"""A vertex of less radius is a dot, with no outline."""
INKED = 0.2
"""The share of the page that lines may cover."""


class Scene(Artist):
    """Adds the parts of a picture, and keeps text and lines in proportion if it is resized."""

    zorder = -1

    def __init__(self, ax: Axes, scale: float) -> None:
        super().__init__()
        self.ax, self.scale = ax, scale
        self.covered: list[Points] = []
        self.barbs: Points = np.zeros(0, complex)
        self.texts: list[tuple[Text, float]] = []
        self.strokes: list[tuple[Collection, Floats]] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        """Resize the other parts, which are drawn after this."""
        (left, _), (right, _) = self.ax.transData.transform([(0, 0), (1, 0)])
        zoom = abs(right - left) / renderer.points_to_pixels(1) / self.scale
        for text, size in self.texts:
            text.set_fontsize(size * zoom)
        for collection, widths in self.strokes:
            collection.set_linewidth((widths * zoom).tolist())

    def bounds(self) -> tuple[complex, complex]:
        """Return the lower left and upper right corners of all that has been added."""
        points = np.concatenate(self.covered)
        x, y = points.real, points.imag
        return complex(x.min(), y.min()), complex(x.max(), y.max())

    def _add(self, kind: Any, shapes: Points, widths: Floats, name: str, **style: Any) -> None:
        if len(shapes):
            self.covered.append(shapes.ravel())
            xy = np.stack([shapes.real, shapes.imag], axis=-1) / self.scale
            collection = kind(xy, linewidths=widths, gid=name, clip_on=False, snap=False, **style)
            self.strokes.append((self.ax.add_collection(collection, autolim=False), widths))

    def write(self, text: str, at: complex, half: Any, size: float, color: Any, halo: bool) -> None:
        """Add text, centred `at` a point, and with a white `halo` if lines run under it."""
        self.covered.append(np.array([at - half, at + half]))
        rows, text = text.split("\n"), text.replace(OVER, "")
        for place in (place for place, row in enumerate(rows) if row.endswith(OVER)):
            reach = extent("\n".join(rows[place : place + 2])).real / 2
            height = LINE * (len(rows) / 2 - place - 0.94)
            bar = at + size * (np.array([[-reach, reach]]) + 1j * height)
            self._add(LineCollection, bar, np.array([size / 15]), "bar", colors=color, zorder=6)
        placing: dict[str, Any] = {"ha": "center", "va": "center", "linespacing": LINE, "zorder": 6}
        x, y = at.real / self.scale, at.imag / self.scale
        artist = self.ax.text(x, y, text, size=size, color=color, **placing, **literal(text))
        if halo:
            artist.set_path_effects([withStroke(linewidth=size / 3.5, foreground="white")])
        artist.set_in_layout(False)
        self.texts.append((artist, size))

    def lines(self, links: list[Link], curves: Curves, weights: Floats) -> Points:
        """Add the lines and their heads, and return a row of points along each curve."""
        if not links:
            return np.zeros((0, 2), complex)
        drawn = [links[link] for link in curves.link.tolist()]
        emphasis = np.array([link.emphasis for link in drawn], int)
        head = np.array([link.head for link in drawn], int)
        colors = _rgba([link.color for link in drawn])
        colors[emphasis == PASSED, :3] += PALE * (1 - colors[emphasis == PASSED, :3])
        widths = weights[curves.link] * WIDTHS[emphasis]
        tips, span = curves.at(curves.end), curves.end - curves.begin
        crowded = len(drawn) > 3000
        times = np.linspace(0, 1, 5 if crowded else 25)[:, None]
        tracks = curves.at(curves.begin + span * times).T
        length = abs(np.diff(tracks)).sum(axis=1)
        # Where there is too much ink for the page, each line gets the same: long ones are faint.
        area = max(np.ptp(tracks.real), np.ptp(tracks.imag)) ** 2
        wanted = np.where(emphasis == CHOSEN, widths[emphasis == CHOSEN].sum(), widths.sum())
        if crowded or (len(drawn) > 100 and length @ widths > INKED * area):
            share = INKED / 2 if crowded else INKED
            colors[:, 3] *= np.clip(share * area / wanted / (length + 1e-9), 0.02, 1)
        size = np.minimum((2.2 + 4.2 * weights[curves.link]) * HEADS[emphasis], 0.6 * length)
        headed = (head != NO_HEAD) & ((emphasis == CHOSEN) | (not crowded))
        point = Boxes(tips, 0 * tips, 0 * size)
        necks = curves.leaving(point, 0.8 * size * headed, curves.end, curves.begin)
        back = size * np.exp(1j * np.angle(curves.at(necks) - tips))
        heads = tips[:, None] + back[:, None] * np.array([0.08, 1 + 0.36j, 0.82, 1 - 0.36j])
        self.barbs = np.hstack([heads, (heads + heads[:, :1]) / 2])[headed].ravel()
        shafts = curves.at(curves.begin + (necks - curves.begin) * times).T

        routed = np.array([link.on_route for link in drawn], bool)
        glow, wide = tracks[routed], 3 + 3.2 * widths[routed]
        style: dict[str, Any] = {"colors": ROUTE, "capstyle": "round", "zorder": 1}
        if crowded:  # The route would be lost underneath, so it goes on top, with an outline.
            style |= {"zorder": 5}
            self._add(LineCollection, glow, wide + 2, "outline", **style | {"colors": INK})
        self._add(LineCollection, glow, wide, "route", **style)
        for level in (PASSED, *(level for level in range(4) if level != PASSED)):
            own, dashes = emphasis == level, DASHES if level == TIED else "solid"
            style = {"colors": colors[own], "linestyles": [dashes], "zorder": 2}
            self._add(LineCollection, shafts[own], widths[own], f"lines-{level}", **style)
            own &= headed
            hollow = head[own] == HOLLOW
            fills = np.where(hollow[:, None], 1, colors[own])
            style = {"facecolors": fills, "edgecolors": colors[own], "zorder": 2}
            rims = weights[curves.link][own] * np.where(hollow, 0.8, 0.4)
            self._add(PolyCollection, heads[own], rims, f"heads-{level}", **style)
        return tracks

    def vertices(
        self, boxes: Boxes, fills: Any, turns: Ints, rings: Floats, weights: Floats
    ) -> None:
        """Add the vertices. Those with a positive entry in `rings` get a ring so far out."""
        widths = weights * np.where(turns == OPPONENT, 1.9, 0.7)
        dots = boxes.halves.imag < SMALLEST_RING
        fills = np.where((dots & (fills == 1).all())[:, None], [0.2, 0.2, 0.2, 1], fills)
        widths[dots & (fills < 1).any(axis=1)] = 0
        dashed = (turns == CHANCE) & ~dots
        for own, dashes in ((~dashed, "solid"), (dashed, DASHES)):
            style = {"facecolors": fills[own], "edgecolors": INK, "linestyles": [dashes]}
            name = f"vertices-{'solid' if dashes == 'solid' else 'dashed'}"
            self._add(PolyCollection, boxes[own].outlines(), widths[own], name, zorder=3, **style)
        own = rings > 0
        style = {"facecolors": "none", "edgecolors": INK, "zorder": 4}
        ringed = boxes[own].outlines(rings[own])
        self._add(PolyCollection, ringed, np.maximum(0.7 * weights[own], 0.7), "starts", **style)

    def inset(self, centre: complex, half: float, paint: Callable[[Axes], object]) -> None:
        """Add square axes that run from 0 to 1, and let `paint` fill them."""
        corner, side = (centre - half * (1 + 1j)) / self.scale, 2 * half / self.scale
        area = (corner.real, corner.imag, side, side)
        ax = self.ax.inset_axes(area, transform=self.ax.transData, xlim=(0, 1), ylim=(0, 1))
        ax.set_axis_off()
        ax.set_in_layout(False)
        paint(ax)


def _rgba(colors: list[Any]) -> Floats:
    known = {str(color): color for color in colors}
    numbers = {name: number for number, name in enumerate(known)}
    try:
        table = to_rgba_array(list(known.values()))
    except ValueError as error:
        raise InputError(f"An action's colour cannot be drawn: {error}") from None
    return table.take([numbers[str(color)] for color in colors], axis=0)
