"""A scene on matplotlib axes, whose data coordinates are those of the layout."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from cayley.pictures.canvas import (
    legend,
    new_figure,
    repaint,
    root_figure,
    set_title,
    size_in_points,
    theme_of,
)
from cayley.pictures.layouts.placement import Geometry
from cayley.pictures.reading.links import Head
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.scene import frame as spacing
from cayley.pictures.scene.boxes import Boxes
from cayley.pictures.scene.compose import Scene
from cayley.pictures.scene.marks import (
    DASHES,
    FRACTION_BAR,
    HEAD_RIM,
    HOLLOW_RIM,
    MANY_LINES,
    Areas,
    Caption,
    Inset,
    Key,
    Lines,
    Vertices,
)
from cayley.pictures.scene.page import Page
from cayley.pictures.text import LINE, POINTS_PER_INCH, literal
from solvers.support.numbers import Flags, Floats

GROUND, BEHIND, RAISED, ROUTE, LINES, VERTICES, OVER_ALL, TEXT = range(8)
"""The layers, from the back."""
WEAKEST_FIRST = (Emphasis.PASSED, Emphasis.PLAIN, Emphasis.TIED, Emphasis.CHOSEN)
RING_WIDTH = 0.7
HALO = 0.28
"""The rim of paper round text that lies on a line, in font sizes."""
KEY_HEAD = [(1, 0), (-1, 0.78), (-0.6, 0), (-1, -0.78), (1, 0)]
KEY_NECK, KEY_VERTEX, KEY_HEAD_WIDTHS = 0.4, 0.6, 1.5
"""In the legend: how far from the end of a sample its head and its vertex are, in font sizes, and
how a head grows with its line."""


def page_of(ax: Axes) -> Page:
    """Return the room that some axes give."""
    width, height = size_in_points(ax)
    return Page(width, height, theme_of(ax))


def new_axes(scene: Scene) -> Axes:
    """Return the axes of a new figure that just holds a scene."""
    width = scene.window.width
    height = scene.window.height + scene.frame.title_size[1]
    figure = new_figure(width / POINTS_PER_INCH, height / POINTS_PER_INCH, "none")
    return figure.add_axes((0, 0, 1, scene.window.height / height))


def render(scene: Scene, ax: Axes) -> None:
    """Draw a scene into axes that have its shape."""
    window = scene.window
    ax.set_axis_off()
    ax.set_xlim(window.left / scene.scale, (window.left + window.width) / scene.scale)
    ax.set_ylim(window.bottom / scene.scale, (window.bottom + window.height) / scene.scale)
    ax.set_aspect("equal")
    Painter(ax, scene).paint(scene)
    _add_legend(ax, scene)
    _add_color_bar(ax, scene)
    if scene.frame.title:
        gap = spacing.TITLE_GAP * scene.frame.title_font
        set_title(ax, scene.frame.wrapped_title, size=scene.frame.title_font, pad=gap, y=1)


class Painter(Artist):
    """Adds a scene's marks, and keeps text and lines in proportion if the axes are resized."""

    zorder = -1

    def __init__(self, ax: Axes, scene: Scene) -> None:
        super().__init__()
        self.ax = ax
        self.scale = scene.scale
        self.paper = scene.theme.paper
        self.zoom = 1.0
        self.texts: list[Text] = []
        self.collections: list[Collection] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        """Resize the other parts, which are drawn after this."""
        (left, _), (right, _) = self.ax.transData.transform([(0, 0), (1, 0)])
        zoom = abs(right - left) / renderer.points_to_pixels(1) / self.scale
        change = zoom / self.zoom
        if np.isclose(change, 1):
            return
        self.zoom = zoom
        for text in self.texts:
            text.set_fontsize(float(text.get_fontsize()) * change)
        for collection in self.collections:
            collection.set_linewidth((np.array(collection.get_linewidth()) * change).tolist())

    def paint(self, scene: Scene) -> None:
        """Add all the marks."""
        marks = scene.marks
        for areas in marks.areas:
            self._areas(areas)
        if len(marks.lines) > MANY_LINES and scene.placement.geometry is not Geometry.CELLS:
            # The route would be lost underneath, so it goes on top, with an outline.
            tracks = marks.route.curves.tracks(marks.route.samples)
            style = {"colors": scene.theme.ink, "capstyle": "round", "zorder": OVER_ALL}
            self._add(LineCollection, tracks, marks.route.widths + 2, "outline", **style)
            self._route(marks.route, OVER_ALL)
        else:
            self._route(marks.route, ROUTE)
        self._lines(marks.lines.subset(marks.lines.behind), BEHIND)
        self._lines(marks.lines.subset(~marks.lines.behind), LINES)
        behind = marks.vertices.behind
        are_cells = scene.placement.geometry is Geometry.CELLS
        self._vertices(marks.vertices, behind, BEHIND)
        self._vertices(marks.vertices, ~behind, BEHIND if are_cells else VERTICES)
        for inset in marks.insets:
            self._inset(inset)
        for caption in marks.captions:
            self._caption(caption)

    def _add(self, kind: Any, shapes: Any, widths: Any, name: str, **style: Any) -> None:
        if not len(shapes):
            return
        if isinstance(shapes, list):
            in_data: Any = [shape / self.scale for shape in shapes]
        else:
            in_data = shapes / self.scale
        collection = kind(in_data, linewidths=widths, gid=name, clip_on=False, snap=False, **style)
        self.collections.append(self.ax.add_collection(collection, autolim=False))

    def _areas(self, areas: Areas) -> None:
        style = {"facecolors": areas.fills, "edgecolors": areas.outline, "joinstyle": "miter"}
        layer = RAISED if areas.raised else GROUND
        self._add(PolyCollection, areas.polygons, areas.width, areas.name, zorder=layer, **style)

    def _route(self, route: Lines, layer: int) -> None:
        style = {"colors": route.colors, "capstyle": "round", "zorder": layer}
        self._add(
            LineCollection, route.curves.tracks(route.samples), route.widths, "route", **style
        )

    def _lines(self, lines: Lines, layer: int) -> None:
        for emphasis in WEAKEST_FIRST:
            own = lines.subset(lines.emphases == emphasis)
            if not len(own):
                continue
            shafts, heads = own.shafts_and_heads()
            style = {"colors": own.colors, "linestyles": [_dashes(own.dashed[0])], "zorder": layer}
            tracks = shafts.tracks(lines.samples)
            self._add(LineCollection, tracks, own.widths, f"lines-{emphasis:d}", **style)
            own = own.subset(own.heads != Head.NONE)
            hollow = own.heads == Head.HOLLOW
            fills = np.where(hollow[:, None], to_rgba_array(self.paper), own.colors)
            rims = own.head_lengths * np.where(
                hollow, HOLLOW_RIM, HEAD_RIM * (own.colors[:, -1] == 1)
            )
            style = {"facecolors": fills, "edgecolors": own.colors, "zorder": layer}
            self._add(PolyCollection, heads, rims, f"heads-{emphasis:d}", **style)

    def _vertices(self, vertices: Vertices, shown: Flags, layer: int) -> None:
        for name, dashed in (("vertices-solid", False), ("vertices-dashed", True)):
            own = shown & (vertices.dashed == dashed)
            style = {
                "facecolors": vertices.fills[own],
                "edgecolors": vertices.outlines[own],
                "linestyles": [_dashes(dashed)],
                "zorder": layer,
            }
            self._add(
                PolyCollection, vertices.boxes[own].outlines(), vertices.widths[own], name, **style
            )
        own = shown & (vertices.rings > 0)
        rings = vertices.boxes[own].grown(vertices.rings[own]).outlines()
        widths = np.maximum(vertices.widths[own], RING_WIDTH)
        style = {"facecolors": "none", "edgecolors": vertices.outlines[own], "zorder": layer}
        self._add(PolyCollection, rings, widths, "starts", **style)

    def _caption(self, caption: Caption) -> None:
        width = FRACTION_BAR * caption.size
        self._add(LineCollection, caption.bars(), width, "bar", colors=[caption.color], zorder=TEXT)
        x, y = caption.centre / self.scale
        style = {"size": caption.size, "color": caption.color, **literal(caption.plain)}
        text = self.ax.text(
            x, y, caption.plain, ha="center", va="center", linespacing=LINE, zorder=TEXT, **style
        )
        if caption.halo:
            text.set_path_effects(
                [withStroke(linewidth=HALO * caption.size, foreground=self.paper)]
            )
        text.set_in_layout(False)
        self.texts.append(text)

    def _inset(self, inset: Inset) -> None:
        left, bottom = (inset.centre - inset.half) / self.scale
        side = 2 * inset.half / self.scale
        ax = self.ax.inset_axes(
            (left, bottom, side, side), transform=self.ax.transData, zorder=OVER_ALL
        )
        ax.set(xlim=(0, 1), ylim=(0, 1), in_layout=False)
        ax.set_axis_off()
        inset.paint(ax)


class KeyHandler:
    """Draws the sample of a `Key` in a matplotlib legend."""

    def __init__(self, paper: str) -> None:
        self.paper = paper

    def legend_artist(self, _: object, key: Key, font: float, box: Any) -> Line2D:
        """Add the sample to its box, and return its line."""
        y = box.height / 2
        end = box.width - KEY_NECK * font * bool(key.head)
        dashes = _dashes(key.dashed) if key.width else ""
        line = Line2D([0, end], [y, y], lw=key.width, ls=dashes, color=key.color)
        line.set_solid_capstyle("butt")
        box.add_artist(line)
        if key.head:
            fill = self.paper if key.head == Head.HOLLOW else key.color
            size = font / 2 + KEY_HEAD_WIDTHS * key.width
            head: dict[str, Any] = {"marker": KEY_HEAD, "ms": size, "mfc": fill, "mec": key.color}
            box.add_artist(Line2D([end], [y], **head))
        centre = np.array([[box.width - KEY_VERTEX * font, y]])
        for half, corner, width in key.outlines:
            [outline] = Boxes(
                centre, np.full((1, 2), half * font), np.array([corner * font])
            ).outlines()
            box.add_artist(
                Polygon(outline, lw=width, ls=_dashes(key.dashed), fc=key.fill, ec=key.color)
            )
        return line


def _dashes(dashed: bool) -> Any:
    return (0, DASHES) if dashed else "solid"


def _in_axes(scene: Scene, position: Floats) -> Floats:
    window = scene.window
    return (position - [window.left, window.bottom]) / [window.width, window.height]


def _add_legend(ax: Axes, scene: Scene) -> None:
    frame = scene.frame
    if not frame.keys and not frame.remark:
        return
    keys = frame.keys or [Key("", scene.theme.ink)]
    key = legend(
        ax,
        keys,
        [key.caption for key in keys],
        handler_map={Key: KeyHandler(scene.theme.paper)},
        loc="upper center",
        bbox_to_anchor=tuple(_in_axes(scene, scene.legend_top)),
        ncols=max(1, len(frame.columns)),
        fontsize=frame.font,
        title=frame.remark or None,
        title_fontsize=frame.font,
        handlelength=spacing.HANDLE,
        handletextpad=spacing.HANDLE_GAP,
        columnspacing=spacing.COLUMN_GAP,
        labelspacing=(spacing.ROW - LINE) * bool(frame.keys),
        borderpad=0,
        borderaxespad=0,
    )
    key.get_title().set(color=scene.theme.grey, ma="center", **literal(frame.remark))
    key.set_in_layout(False)


def _add_color_bar(ax: Axes, scene: Scene) -> None:
    frame = scene.frame
    if frame.scale is None:
        return
    place = frame.bar(scene.picture)
    left, bottom = _in_axes(scene, np.array([place.left, place.bottom]))
    size = place.width / scene.window.width, place.height / scene.window.height
    bar_ax = ax.inset_axes((left, bottom, *size))
    bar = root_figure(ax).colorbar(frame.scale.mappable(), cax=bar_ax)
    bar.set_ticks(list(frame.ticks), labels=list(frame.ticks.values()), **literal(""))
    bar.outline.set_visible(False)
    repaint(bar_ax)
    bar_ax.tick_params(labelsize=frame.tick_font, length=2)
    heading = {"size": frame.font, "color": scene.theme.ink, **literal("")}
    bar_ax.set_title(spacing.BAR_HEADING, loc="left", x=-1 / 2, y=1, pad=frame.font, **heading)
