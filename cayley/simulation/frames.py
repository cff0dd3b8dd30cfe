"""The frames that an environment renders as arrays of pixels. All of one have the same size."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from cayley.graph.cayley_graph import CayleyGraph
from cayley.groups.base import State
from cayley.pictures import draw, layout
from cayley.pictures.canvas import new_figure
from cayley.pictures.text import fitted, literal
from cayley.tasks.specification import Specification

MOST_VERTICES = 200
"""On a larger graph, a ring round one vertex would show less than the state's own text."""
RING: dict[str, Any] = {
    "markersize": 44,
    "markeredgewidth": 5,
    "markerfacecolor": "none",
    "markeredgecolor": "#e6194b",
    "clip_on": False,
}
"""Wider than a vertex, and in a colour that no action has."""

INCHES = 4
"""The side of a frame that shows a single state."""
MARGIN = 0.05
"""As a share of that side."""
COLUMNS, ROWS = 40, 20
"""The most text that is still legible in such a frame."""
LARGEST_FONT = 36
"""In points. Longer text is set smaller, so that it stays within the two sizes below."""
FONT_BY_COLUMNS, FONT_BY_ROWS = 400, 200


class Camera(ABC):
    """Draws what changes from state to state over a background that is drawn once."""

    def __init__(self, axes: Axes) -> None:
        self.axes = axes
        self.canvas = cast(Any, axes.figure.canvas)  # Agg's methods have no types.
        axes.set_axis_off()
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(axes.figure.bbox)

    def frame(self, element: Any, state: State, text: str) -> NDArray[np.uint8]:
        """Return the picture of one state, as rows of red, green and blue."""
        self.canvas.restore_region(self.background)
        self._draw(element, state, text)
        return np.array(self.canvas.buffer_rgba())[..., :-1].copy()

    @abstractmethod
    def _draw(self, element: Any, state: State, text: str) -> None: ...


class GraphCamera(Camera):
    """Rings the present vertex in a picture of the graph."""

    def __init__(self, graph: CayleyGraph) -> None:
        figure: Any = draw(graph)
        super().__init__(figure.axes[0])
        self.positions = layout(graph)

    def _draw(self, element: Any, state: int, text: str) -> None:
        [ring] = self.axes.plot(*self.positions[state], "o", scalex=False, scaley=False, **RING)
        self.axes.draw_artist(ring)
        ring.remove()


class StateCamera(Camera):
    """Shows the task's own picture of the state, or else its text."""

    def __init__(self, picture: Callable[[Any, Any], object] | None) -> None:
        side = 1 - 2 * MARGIN
        figure: Any = new_figure(INCHES, INCHES, "none")
        super().__init__(figure.add_axes((MARGIN, MARGIN, side, side)))
        self.picture = picture

    def _draw(self, element: Any, state: State, text: str) -> None:
        self.axes.clear()
        self.axes.set(xlim=(0, 1), ylim=(0, 1))
        self.axes.set_axis_off()
        if self.picture:
            self.picture(element, self.axes)
        else:
            _write(self.axes, text)
        self.axes.draw(self.canvas.get_renderer())


def camera_for(task: Specification, graph: CayleyGraph | None) -> Camera:
    """Return the camera that shows most: a task's own picture or text comes before its graph."""
    if task.picture or task.render:
        return StateCamera(task.picture)
    if graph is None or len(graph) > MOST_VERTICES:
        return StateCamera(None)
    return GraphCamera(graph)


def _write(axes: Axes, text: str) -> None:
    rows = [part for row in text.split("\n") for part in textwrap.wrap(row, COLUMNS) or [""]]
    shown = fitted("\n".join(rows), COLUMNS, ROWS)
    columns = max(1, *map(len, rows))
    size = min(LARGEST_FONT, FONT_BY_COLUMNS / columns, FONT_BY_ROWS / min(len(rows), ROWS))
    font = literal(shown)
    font["fontfamily"].insert(0, "monospace")
    axes.text(1 / 2, 1 / 2, shown, size=size, ha="center", va="center", ma="left", **font)
