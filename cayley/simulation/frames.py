"""The frames that an environment renders as arrays of pixels."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

import cayley
from cayley.pictures.canvas import new_figure
from cayley.pictures.text import fitted, literal
from cayley.tasks.specification import Specification

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

Pixels = NDArray[np.uint8]

MOST_VERTICES = 200
"""On a larger graph, a ring round one vertex would show less than the state's own text."""


class Camera:
    """Shows the task's own picture of a state, or else its place on a small graph, or its text.

    All of its frames have one size, as a video needs.
    """

    def __init__(self, task: Specification, graph: "CayleyGraph | None") -> None:
        self.picture = task.picture
        self.on_graph = not (
            task.picture or task.render or graph is None or len(graph) > MOST_VERTICES
        )
        figure: Any = cayley.draw(graph) if self.on_graph else new_figure(4, 4, "none")
        self.ax = figure.axes[0] if self.on_graph else figure.add_axes((0.05, 0.05, 0.9, 0.9))
        self.spots = cayley.layout(graph) if self.on_graph else {}
        self.canvas: Any = figure.canvas
        self.ax.set_axis_off()
        self.canvas.draw()
        self.background = self.canvas.copy_from_bbox(figure.bbox)

    def frame(self, element: Any, vertex: Any, text: str) -> Pixels:
        """Return the picture of one state, as rows of red, green and blue."""
        self.canvas.restore_region(self.background)
        ax = self.ax
        if self.on_graph:
            ring: Any = {"ms": 44, "mew": 5, "mfc": "none", "mec": "#e6194b", "clip_on": False}
            [mark] = ax.plot(*self.spots[vertex], "o", scalex=False, scaley=False, **ring)
            ax.draw_artist(mark)
            mark.remove()
        else:
            ax.clear()
            ax.set(xlim=(0, 1), ylim=(0, 1))
            ax.set_axis_off()
            if self.picture:
                self.picture(element, ax)
            else:
                _write(ax, text)
            ax.draw(self.canvas.get_renderer())
        return np.array(self.canvas.buffer_rgba())[..., :3].copy()


def _write(ax: Axes, text: str) -> None:
    rows = [part for row in text.split("\n") for part in textwrap.wrap(row, 40) or [""]]
    shown = fitted("\n".join(rows), 40, 20)
    size = min(36, 400 / max(map(len, [*rows, " "])), 200 / min(len(rows), 20))
    font = literal(shown)
    font["fontfamily"].insert(0, "monospace")
    ax.text(0.5, 0.5, shown, size=size, ha="center", va="center", ma="left", **font)
