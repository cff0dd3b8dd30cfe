"""What surrounds a picture of a graph: the legend, the colour bar and the margins."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from cayley.pictures.canvas import GREY, INK, Shades, legend
from cayley.pictures.links import FILLED, HOLLOW, NO_HEAD, Links
from cayley.pictures.overlay import CHOSEN, TIED
from cayley.pictures.scene import DASHES, ROUTE, Scene
from cayley.pictures.text import extent, fitted
from cayley.pictures.vertices import Boxes
from solvers.mdp.model import CHANCE, OPPONENT, TERMINAL

MOST_ACTIONS = 24
MARGIN, BAR = 10, 6.2
"""In points, and the width of the colour bar with its numbers in font sizes."""


class Key(NamedTuple):
    """An entry of the legend: a line that may have a head, or the outline of a vertex."""

    caption: str
    color: Any = INK
    width: float = 0
    dashes: Any = "solid"
    head: int = NO_HEAD
    outlines: tuple[tuple[float, float, float], ...] = ()
    """Half the width and the radius of the corners, in font sizes, and the width of the edge."""


class _Painter:
    def legend_artist(self, _: object, key: Key, size: float, box: Any) -> Line2D:
        y, end = box.height / 2, box.width - (0.4 * size if key.head else 0)
        line = Line2D(
            [0, end], [y, y], lw=key.width, ls=key.dashes if key.width else "", color=key.color
        )
        line.set_solid_capstyle("butt")
        box.add_artist(line)
        if key.head:
            fill = "white" if key.head == HOLLOW else key.color
            shape = [(1, 0), (-1, 0.78), (-0.6, 0), (-1, -0.78), (1, 0)]
            style = {"ms": 0.5 * size + 1.5 * key.width, "mfc": fill, "color": key.color}
            box.add_artist(Line2D([end], [y], marker=shape, **style))  # type: ignore[arg-type]
        for half, corner, edge in key.outlines:
            sizes = [box.width - 0.6 * size + 1j * y], [half * size * (1 + 1j)], [corner * size]
            [outline] = Boxes(*map(np.array, sizes)).outlines()
            pen: dict[str, Any] = {"lw": edge, "ls": key.dashes, "fill": False, "color": INK}
            box.add_artist(Polygon(np.column_stack([outline.real, outline.imag]), **pen))
        return line


def keys_for(links: Links) -> list[Key]:
    """Return the legend's entries: the actions, then whatever else the picture uses."""
    diagram, actions = links.diagram, links.keys()
    keys = [Key(caption, color, 1.8, head=head) for caption, color, head in actions]
    if len(keys) > MOST_ACTIONS:
        keys[MOST_ACTIONS - 1 :] = [Key(f"and {len(keys) - MOST_ACTIONS + 1:,} more")]
    levels, turns = {line.emphasis for line in links.lines}, set(np.unique(diagram.turns).tolist())
    slip = getattr(getattr(diagram.graph, "task", None), "slip", 0)
    discount = diagram.graph.graph.get("discount", 1)
    possible = [
        (CHOSEN in levels, Key("best action", INK, 3, head=FILLED)),
        (TIED in levels, Key("equally good", INK, 1.8, DASHES, FILLED)),
        (any(line.on_route for line in links.lines), Key("route", ROUTE, 8)),
        (len(diagram.starts), Key("start", outlines=((0.38, 0.38, 0.9), (0.6, 0.6, 0.9)))),
        (TERMINAL in turns, Key("terminal", outlines=((0.48, 0.08, 0.9),))),
        (OPPONENT in turns, Key("opponent's turn", outlines=((0.48, 0.48, 2.4),))),
        (CHANCE in turns, Key("chance's turn", dashes=DASHES, outlines=((0.52, 0.52, 1),))),
    ]
    links.remarks += [f"slip {slip}"] * bool(slip)
    links.remarks += [f"discount {discount}"] * (discount != 1)
    return keys + [key for used, key in possible if used]


class Frame:
    """The room that the legend and the colour bar need, and then the parts themselves."""

    def __init__(self, keys: list[Key], remarks: list[str], shades: Shades | None, font: float):
        self.keys, self.remark, self.shades, self.font = keys, ";  ".join(remarks), shades, font
        self.bar = BAR * font if shades else 0

    def columns(self, width: float) -> int:
        """Return how many columns of the legend fit in `width`, with its rows evenly filled."""
        widths = [extent(key.caption).real + 3.7 for key in self.keys]
        for rows in range(1, len(widths) + 1):
            columns = np.array_split(widths, math.ceil(len(widths) / rows))
            if sum(column.max() for column in columns) * self.font <= width:
                return len(columns)
        return 1

    def legend_height(self, width: float) -> float:
        """Return about how high the legend is."""
        rows = math.ceil(len(self.keys) / self.columns(width)) + bool(self.remark)
        return (1.6 * rows + 0.8) * self.font if rows else 0

    def surround(self, scene: Scene, room: complex | None, title: str | None) -> None:
        """Add the parts, and fit all into the `room` of given axes, or the figure to all."""
        ax, (low, high) = scene.ax, scene.bounds()
        size = high - low
        width = room.real if room else max(size.real + self.bar, 30 * self.font)
        key, below = self._legend(ax, width), 0j
        if key:
            box = key.get_window_extent()
            below = complex(box.width, box.height) * 72 / ax.figure.dpi + 0.8j * self.font
        zoom, tall = 1.0, max(size.imag, 9 * self.font if self.shades else 0)
        if room:
            free = room - complex(self.bar, below.imag) - (2 + 2j)
            zoom = max(0.05, min(free.real / size.real, free.imag / size.imag, 1.2))
            tall = size.imag * zoom
        else:
            heading = 1.3 * self.font * extent(fitted(title or "", 120))
            ax.title.set_fontsize(1.3 * self.font)
            across = max(size.real + self.bar, below.real, heading.real)
            room = complex(across, tall + below.imag) + MARGIN * (2 + 2j)
            height = room.imag + (heading.imag + 14 if title else 0)
            ax.figure.set_size_inches(room.real / 72, height / 72)  # type: ignore[union-attr]
            ax.set_position((0, 0, 1, room.imag / height))
        unit = zoom * scene.scale
        middle = (low + high) / 2 / scene.scale + complex(self.bar, -below.imag) / 2 / unit
        ax.set_xlim(middle.real - room.real / 2 / unit, middle.real + room.real / 2 / unit)
        ax.set_ylim(middle.imag - room.imag / 2 / unit, middle.imag + room.imag / 2 / unit)
        ax.set_aspect("equal")
        if key:
            top = 0.5 + (below.imag - tall - 1.6 * self.font) / 2 / room.imag
            key.set_bbox_to_anchor((0.5, top))
        if self.shades:
            left = 0.5 + (zoom * size.real - self.bar + 3.6 * self.font) / 2 / room.real
            length = min(max(0.6 * tall, 7 * self.font), 22 * self.font) / room.imag
            foot = 0.5 + (below.imag - self.font) / 2 / room.imag - length / 2
            self._bar(ax.inset_axes((left, foot, 0.9 * self.font / room.real, length)))

    def _legend(self, ax: Axes, width: float) -> Any:
        if not self.keys and not self.remark:
            return None
        keys = self.keys or [Key("")]
        spacing = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.3, "handletextpad": 0.5}
        key = legend(
            ax,
            keys,
            [key.caption for key in keys],
            handler_map={Key: _Painter()},
            loc="upper center",
            ncols=self.columns(width),
            fontsize=self.font,
            handlelength=1.9,
            title=self.remark or None,
            title_fontsize=self.font,
            **spacing,
        )
        key.get_title().set(color=GREY, parse_math=False, usetex=False)
        key.set_in_layout(False)
        return key

    def _bar(self, ax: Axes) -> None:
        assert self.shades is not None
        bar = ax.figure.colorbar(self.shades, cax=ax, ticks=MaxNLocator(5, steps=[1, 2, 5, 10]))
        bar.outline.set_visible(False)
        ax.tick_params(labelsize=0.9 * self.font, length=2, colors=INK)
        ax.set_title("value", size=self.font, color=INK, loc="left", x=-0.3, pad=self.font)
