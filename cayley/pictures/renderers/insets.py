"""A task's own pictures, which it paints on matplotlib axes, for the other renderers."""

from io import BytesIO
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from cayley.pictures.canvas import new_figure, root_figure
from cayley.pictures.scene.marks import Caption, Inset
from cayley.pictures.text import POINTS_PER_INCH, fitted
from solvers.support.errors import InputError
from solvers.support.numbers import Floats

PIXELS = 256
"""The side of a picture on a web page, which allows some zooming."""


class Stroke(NamedTuple):
    """A polygon or a line of a task's picture."""

    positions: Floats
    closed: bool
    fill: Any
    outline: Any
    width: float


def rastered(inset: Inset) -> bytes:
    """Return the picture as a PNG."""
    figure = root_figure(_painted(inset))
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=PIXELS / figure.get_figwidth(), transparent=True)
    return buffer.getvalue()


def traced(inset: Inset) -> tuple[list[Stroke], list[Caption]]:
    """Return the picture's patches, lines and text, where the scene has them."""
    ax = _painted(inset)
    has_markers = any(line.get_marker() not in ("", "None", None) for line in ax.lines)
    if (
        ax.images
        or has_markers
        or any(len(np.asarray(c.get_offsets())) > 1 for c in ax.collections)
    ):
        raise InputError(
            "TikZ can show a task's picture only if it is made of patches, lines and text, and "
            "this one has images or markers. Write a .pdf, and include that."
        )
    to_scene = (
        Affine2D().scale(POINTS_PER_INCH / ax.figure.dpi).translate(*inset.centre - inset.half)
    )

    def strokes(path: Path, transform: Transform, *style: Any) -> list[Stroke]:
        parts = map(np.asarray, path.to_polygons(transform, closed_only=False))
        return [Stroke(to_scene.transform(p), np.allclose(p[0], p[-1]), *style) for p in parts]

    layers = []
    for patch in ax.patches:
        style = patch.get_facecolor(), patch.get_edgecolor(), patch.get_linewidth()
        layers.append((patch.zorder, strokes(patch.get_path(), patch.get_transform(), *style)))
    for line in ax.lines:
        style = "none", line.get_color(), line.get_linewidth()
        layers.append((line.zorder, strokes(line.get_path(), line.get_transform(), *style)))
    for group in ax.collections:
        for path, *styles in zip(group.get_paths(), *_styles(group), strict=False):
            layers.append((group.zorder, strokes(path, group.get_transform(), *styles)))
    captions = []
    for text in ax.texts:
        centre = to_scene.transform(text.get_window_extent().get_points().mean(axis=0))
        size = float(text.get_fontsize())
        captions.append(Caption(fitted(text.get_text()), centre, size, text.get_color()))
    layers.sort(key=lambda layer: layer[0])
    return [stroke for _, layer in layers for stroke in layer], captions


def _styles(group: Collection) -> list[Any]:
    """Return endless fills, outlines and widths, as matplotlib repeats them."""
    lists: list[Any] = [group.get_facecolor(), group.get_edgecolor(), group.get_linewidth()]
    return [cycle(each if len(each) else ["none"]) for each in lists]


def _painted(inset: Inset) -> Axes:
    side = 2 * inset.half / POINTS_PER_INCH
    ax = new_figure(side, side, "none").add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 1))
    ax.set_axis_off()
    inset.paint(ax)
    return ax
