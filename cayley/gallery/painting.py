"""Shapes for the pictures of states, on axes that run from 0 to 1.

Shapes, and not lines or text, keep their proportions at any size.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#222222"
TILE = "#f0dcb4"


def polygon(ax: "Axes", corners: ArrayLike, colour: str) -> None:
    from matplotlib.patches import Polygon

    ax.add_artist(Polygon(np.asarray(corners), color=colour, linewidth=0, snap=False))


def box(ax: "Axes", x: float, y: float, width: float, height: float, colour: str) -> None:
    """Paint a rectangle about (x, y)."""
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)
    polygon(ax, np.add(corners, (x, y)), colour)


def disc(ax: "Axes", x: float, y: float, radius: float, colour: str) -> None:
    from matplotlib.patches import Circle

    ax.add_artist(Circle((x, y), radius, color=colour, linewidth=0))


def numeral(ax: "Axes", x: float, y: float, size: float, number: int) -> None:
    """Paint a number about (x, y), as the outline of type of this size."""
    from matplotlib.patches import PathPatch
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D

    outline = TextPath((0, 0), str(number), size=1)
    centre = outline.get_extents().get_points().mean(axis=0)
    placing = Affine2D().translate(*-centre).scale(size).translate(x, y)
    ax.add_artist(PathPatch(outline.transformed(placing), color=INK, linewidth=0))
