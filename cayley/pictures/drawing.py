"""Drawing a graph, and a solution on it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cayley.graph import CayleyGraph
from cayley.pictures.canvas import INK, Picture, Shades, Where, finish, ink_on, new_figure
from cayley.pictures.curves import route as route_curves
from cayley.pictures.diagram import Diagram, check_graph
from cayley.pictures.frame import Frame, keys_for
from cayley.pictures.layouts.geometry import Placement, Points
from cayley.pictures.links import Links
from cayley.pictures.overlay import Overlay
from cayley.pictures.overview import overview
from cayley.pictures.placing import MOST_PLACED, placement
from cayley.pictures.scene import Scene
from cayley.pictures.text import extent, fitted, numerals, stacked
from cayley.pictures.vertices import (
    LARGEST_FONT,
    SHARE,
    SMALLEST_FONT,
    Boxes,
    Lettering,
    arrange,
    radii_for,
    spacing_of,
)
from solvers.errors import InputError
from solvers.model import TERMINAL
from solvers.numbers import Floats
from solvers.result import Result

__all__ = ["draw", "notebook_png"]

MOST_VERTICES, MOST_ARROWS = 6_000, 120_000
"""Past either, a graph is summed up by distance."""
MOST_LABELS, MOST_PICTURES, MOST_TEXTS = 64, 100, 300
SMALLEST_RING = 2.8
"""A vertex of less radius, in points, is a dot."""
PAGE = 880 + 640j
"""The most room, in points, that a graph takes on a figure of its own."""


def draw(
    graph: Any,
    solution: Result | None = None,
    *,
    path: Where = None,
    ax: Axes | None = None,
    layout: str | Mapping[Any, Any] | None = None,
    route: Any = None,
    title: str | None = None,
    labels: bool | None = None,
    policy: bool = True,
) -> Figure:
    """Draw a graph with one arrow for each move, and return the matplotlib figure.

    Labels never overlap, and a user's text is never read as markup. A graph of more than 6,000
    vertices is shown as its layers by distance.

    Parameters
    ----------
    graph
        A `CayleyGraph`, or any NetworkX graph with the same attributes.
    solution
        A planner's or learner's result: its values colour the vertices, and its actions are bold.
    path
        A file to write, ending in .png, .svg or .pdf.
    ax
        Axes to draw into, in place of a new figure.
    layout
        A method of `cayley.layout`, or an (x, y) for each vertex or label.
    route
        A state from which to highlight the solution's path.
    labels
        True for all that have room, False for none. By default, past 64 vertices, only names.
    policy
        False shows the solution's values alone.

    Examples
    --------
    >>> import cayley, solvers
    >>> graph = cayley.gallery.random_walk().expand()
    >>> figure = draw(graph, solvers.policy_evaluation(graph, exact=True))
    >>> figure.axes[0].texts[graph.vertex("A")].get_text().split()
    ['A', '1/6']
    """
    check_graph(graph)
    if route is not None and solution is None:
        raise InputError("A route follows a solution's policy, so draw needs a solution too.")
    most = MOST_VERTICES if layout is None else MOST_PLACED
    if len(graph) > most or (layout is None and _arrow_count(graph) > MOST_ARROWS):
        return finish(overview(graph, solution, route, ax), title, path)
    diagram = Diagram(graph)
    overlay = None if solution is None else Overlay(diagram, solution)
    emphases = overlay.emphases() if overlay and policy else None
    links = Links(
        diagram, emphases, overlay.route(route) if overlay and route is not None else set()
    )
    drawing = _Drawing(diagram, links, overlay, labels)
    return finish(drawing.put(placement(diagram, layout), ax, title), title, path)


def notebook_png(graph: Any, solution: Result | None = None) -> bytes:
    """Return the picture that a notebook shows for a graph, as the bytes of a PNG.

    >>> import cayley
    >>> notebook_png(cayley.gallery.random_walk().expand())[1:4]
    b'PNG'
    """
    figure = draw(graph, solution)
    assert isinstance(figure, Picture)
    return figure._repr_png_()


def _arrow_count(graph: Any) -> int:
    if isinstance(graph, CayleyGraph):
        return len(graph.model.neighbours)
    return sum(len(row) for row in graph.adj.values())


class _Drawing:
    """What is to be shown at each vertex, and the steps that put it on the page."""

    def __init__(
        self, diagram: Diagram, links: Links, overlay: Overlay | None, labels: bool | None
    ):
        self.diagram, self.links = diagram, links
        count = len(diagram)
        self.picture: Callable[[Any, Axes], object] | None = None
        if isinstance(diagram.graph, CayleyGraph) and count <= MOST_PICTURES:
            self.picture = diagram.graph.task.picture
        every = labels or (labels is None and count <= MOST_LABELS and not self.picture)
        shown = range(count) if every else sorted(diagram.named) if labels is None else []
        self.labels, self.values = [""] * count, [""] * count
        for vertex in shown[:MOST_TEXTS]:
            label = diagram.label(vertex)
            own = vertex in diagram.named
            self.labels[vertex] = fitted(label if own else diagram.notation.typeset(label))
        self.shades, self.fills = None, np.ones((count, 4))
        if overlay:
            self.shades = Shades(np.array(overlay.values, float))
            self.fills = self.shades.fills
            self.values = numerals(overlay.values) if count <= MOST_TEXTS else self.values
        self.sizes = [""] * count
        if diagram.sizes and count <= MOST_TEXTS:
            self.sizes = [f"×{n:,}" if n < 1e7 else f"×{n:.2g}" for n in diagram.sizes]
            links.remarks.append("×n: a class of n states")

    def put(self, places: Placement, ax: Axes | None, title: str | None) -> Axes:
        """Draw everything, on `ax` or on a new figure."""
        points = places.points
        sizes = np.ones(len(points)) if places.sizes is None else places.sizes
        spacing = spacing_of(points, sizes)
        span = complex(np.ptp(points.real), np.ptp(points.imag)) + spacing * sizes.min() * (1 + 1j)
        texts = [f"{a}\n{b}".strip() for a, b in zip(self.labels, self.values, strict=True)]
        radius = 2.6 if self.picture else min(radii_for(texts).max(), 4)
        wanted = max(90, LARGEST_FONT * (radius / SHARE + 0.8)) / spacing
        self.links.remarks += [places.remark] * bool(places.remark)
        keys, room, free = keys_for(self.links), None, PAGE
        if ax:
            box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
            room = free = complex(box.width, box.height) * 72 / ax.figure.dpi
        scale = min(wanted * (1.3 if ax else 1), free.real / span.real, free.imag / span.imag)
        across = free.real if ax else scale * max(span.real, span.imag)
        frame = Frame(
            keys, self.links.remarks, self.shades, float(np.clip(across / 40, 8 if ax else 11, 14))
        )
        if room:
            free = room - complex(frame.bar, frame.legend_height(room.real))
            scale = min(scale, max(free.real, 20) / span.real, max(free.imag, 20) / span.imag)
        ax = ax or new_figure(1, 1, "none").add_axes((0, 0, 1, 1))
        ax.set_axis_off()
        scene = Scene(ax, scale)
        self._fill(scene, points * scale, spacing * scale * sizes, places)
        frame.surround(scene, room, title)
        return ax

    def _fill(self, scene: Scene, centres: Points, spacings: Floats, places: Placement) -> None:
        diagram, lines = self.diagram, self.links.lines
        if self.picture:
            apart = (centres[:, None] - centres)[np.triu_indices(len(centres), 1)]
            side = np.maximum(abs(apart.real), abs(apart.imag)).min(initial=spacings.max())
            halves = np.full(len(centres), min(0.4 * side, 30) * (1 + 1j))
            boxes, fonts = Boxes(centres, halves, 0.1 * halves.imag), np.zeros(len(centres))
            inside = [""] * len(centres)
            beside = [stacked(*pair) for pair in zip(self.labels, self.values, strict=True)]
        else:
            square = diagram.turns == TERMINAL
            boxes, fonts, inside, beside = arrange(
                centres, spacings, self.labels, self.values, square
            )
        weights = np.clip(0.27 * np.sqrt(spacings) - 0.2, 0.35, 2.4)
        rings = np.zeros(len(centres))
        rings[diagram.starts] = 1.2 + weights[diagram.starts]
        ends = np.array([line[:2] for line in lines], int).reshape(-1, 2)
        wraps = (
            places.wraps(*ends.T) * scene.scale if places.wraps else np.zeros(len(ends), complex)
        )
        curves = route_curves(lines, boxes, rings + 0.5 * weights, wraps)
        tracks = scene.lines(lines, curves, weights[ends].mean(axis=1))
        if not self.shades:
            self.fills[boxes.halves.imag < SMALLEST_RING, :3] = 0.25
        scene.vertices(boxes, self.fills, diagram.turns, rings, weights)
        for vertex, text in enumerate(inside):
            if text:
                color = ink_on(self.fills[vertex])
                scene.write(text, centres[vertex], 0, fonts[vertex], color, halo=False)
            if self.picture:
                paint = partial(self.picture, diagram.graph.element(vertex))
                scene.inset(centres[vertex], 0.82 * boxes.halves[vertex].imag, paint)

        outer = Boxes(centres, boxes.halves + rings * (1 + 1j), boxes.corners + rings)
        lettering = Lettering(outer, tracks.ravel())
        fonts = np.clip(spacings / 5, SMALLEST_FONT + 1, 13)

        def write(text: str, size: float, find: Callable[[Any], Any], color: Any = INK) -> None:
            for font in (size, SMALLEST_FONT):
                half = extent(text) * font / 2
                if found := find(half):
                    return scene.write(text, found[0], half, font, color, halo=found[1])

        noted = [curve for curve, line in enumerate(lines) if line.note]
        for curve in noted:
            size, line = fonts[ends[curve]].min(), lines[curve]
            write(line.note, size, partial(lettering.by_line, tracks[curve]), line.color)
        for vertex in sorted(range(len(centres)), key=lambda vertex: vertex not in diagram.named):
            if text := stacked(beside[vertex], self.sizes[vertex]):
                size = max(fonts[vertex], 12 if vertex in diagram.named else 0)
                write(text, size, partial(lettering.by_vertex, vertex))
