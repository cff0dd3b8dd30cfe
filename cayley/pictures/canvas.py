"""Making and saving figures, without pyplot."""

from collections.abc import Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from cayley.pictures.text import fitted, literal
from solvers.support.errors import InputError
from solvers.support.files import replacing
from solvers.support.numbers import Floats

Where: TypeAlias = str | PathLike[str] | None

INK, GREY = "#1a1a1a", "#6e6e6e"
UNDATED: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""The formats, and what keeps each the same from run to run."""
PIXELS = 1400
"""About how long a PNG is, so that a small picture too is sharp on a slide."""


class Picture(Figure):
    """A figure that shows itself in a notebook, although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


def new_figure(width: float, height: float, layout: str = "constrained") -> Figure:
    """Return an empty figure, measured in inches."""
    figure = Picture((width, height), facecolor="white", layout=layout)  # type: ignore[arg-type]
    FigureCanvasAgg(figure)
    return figure


def check_axes(ax: object) -> None:
    """Raise unless `ax` is one set of axes, or None."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")


def chart(ax: Axes | None, width: float = 6.4, height: float = 4) -> Axes:
    """Return `ax`, or the axes of a new figure, made ready for a plain chart."""
    check_axes(ax)
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def finish(ax: Axes, title: str | None, path: Where) -> Figure:
    """Give the axes a title, save their figure if there is a path, and return it."""
    if title:
        ax.set_title(
            fitted(title, 120), color=INK, size=ax.title.get_fontsize(), **literal(str(title))
        )
    figure = ax.get_figure(root=True)
    assert figure is not None
    if path is not None:
        save(figure, path)
    return figure


def save(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a figure as PNG, SVG or PDF. If that fails, any file at `path` is left as it was."""
    if not isinstance(path, str | PathLike):
        raise InputError("path must be a file's name. For a stream, call savefig on the figure.")
    kind = Path(path).suffix.lower().removeprefix(".") or "png"
    if kind not in UNDATED:
        raise InputError(f"Cannot write {path}: a picture's name ends in .png, .svg or .pdf.")
    dpi = round(np.clip(PIXELS / max(figure.get_size_inches()), 150, 300))
    with replacing(path) as draft, mpl.rc_context({"svg.hashsalt": "cayley"}):
        figure.savefig(draft, format=kind, dpi=dpi, metadata=UNDATED[kind])


def legend(ax: Axes, handles: list[Any], captions: list[str], **options: Any) -> Any:
    """Add a legend whose captions are plain text, even if they start with an underscore."""
    key = ax.legend(handles, [" "] * len(handles), frameon=False, **options)
    for text, caption in zip(key.get_texts(), captions, strict=True):
        text.set(text=caption, color=INK, **literal(caption))
    return key


class Shades(ScalarMappable):
    """The colours of values. Infinite ones get the ends of the scale, and unknown ones white."""

    def __init__(self, values: Floats, limits: Sequence[float] = (), pale: bool = True) -> None:
        finite = np.array(limits, float) if len(limits) else values[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
        spare = 0 if high - low > 1e-9 * abs(high) else max(0.5, abs(high) / 2)
        # Under dark text and beside bold arrows, the colours must be pale.
        viridis = mpl.colormaps["viridis"](np.linspace(0.08, 1, 256))
        ramp = ListedColormap(0.42 + 0.58 * viridis if pale else viridis)
        colors = ramp.with_extremes(bad="white", under="#3a3a3a", over="#fffbd0")
        super().__init__(Normalize(low - spare, high + spare), colors)
        self.fills = self.to_rgba(values)
        self.fills[np.isinf(values)] = colors(np.sign(values[np.isinf(values)]) * 2.0)


def ink_on(fill: Any) -> str:
    """Return a colour for text that can be read on `fill`."""
    return INK if np.dot(mpl.colors.to_rgb(fill), [0.3, 0.59, 0.11]) > 0.4 else "white"
