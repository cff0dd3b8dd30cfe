"""Making and saving matplotlib figures, without pyplot and whatever its style."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from cayley.pictures.colors import Theme
from cayley.pictures.files import FIGURE_FORMATS, Where, format_of
from cayley.pictures.text import POINTS_PER_INCH, fonts_for, in_usual_font, literal, title_extent
from solvers.support.errors import InputError, shorten
from solvers.support.files import replacing
from solvers.support.numbers import Floats

UNDATED: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
"""What keeps each format the same from run to run."""
PIXELS, LEAST_DPI, MOST_DPI = 1400, 150, 300
"""About how long a PNG is, so that a small picture too is sharp on a slide."""
NOTEBOOK_DPI = 100
CHART_WIDTH, CHART_HEIGHT = 6.4, 4

LayoutEngine: TypeAlias = Literal["constrained", "none"]


class Picture(Figure):
    """A figure that stays white, and shows itself in a notebook without pyplot."""

    def savefig(self, fname: Any, **options: Any) -> None:
        if not options.get("transparent"):
            options.setdefault("facecolor", self.get_facecolor())
        super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=NOTEBOOK_DPI)
        return buffer.getvalue()


def new_figure(width: float, height: float, layout: LayoutEngine = "constrained") -> Picture:
    """Return an empty figure, measured in inches."""
    figure = Picture((width, height), facecolor="white")
    figure.set_layout_engine(layout)
    FigureCanvasAgg(figure)
    return figure


def root_figure(ax: Axes) -> Figure:
    """Return the whole figure that some axes are in."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def size_in_points(ax: Axes) -> Floats:
    """Return the width and height of the room that some axes were given."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    size: Floats = np.array([box.width, box.height]) * (POINTS_PER_INCH / ax.figure.dpi)
    return size


def theme_of(ax: Axes | None) -> Theme:
    """Return the colours that suit the figure that `ax` is in, or a new one."""
    if ax is None:
        return Theme()
    *color, opacity = mpl.colors.to_rgba(root_figure(ax).get_facecolor())
    return Theme(to_hex((color[0], color[1], color[2]))) if opacity else Theme()


def check_axes(ax: object) -> None:
    """Raise unless `ax` is one set of axes, or None."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")


def checked_title(title: object) -> str:
    """Return a title whose mathematics can be read, or "" for none."""
    if title is None:
        return ""
    if not isinstance(title, str):
        raise InputError(f"title must be text, not {shorten(repr(title))}.")
    printable = "".join(sign if sign.isprintable() or sign == "\n" else " " for sign in title)
    title_extent(printable)
    return printable


def set_title(ax: Axes, title: str, **style: Any) -> None:
    """Give the axes a title, in which mathematics stands between dollar signs."""
    color = theme_of(ax).ink
    ax.set_title(
        title, color=color, family=fonts_for(title), parse_math=True, usetex=False, **style
    )


def chart(ax: Axes | None, width: float = CHART_WIDTH, height: float = CHART_HEIGHT) -> Axes:
    """Return `ax`, or the axes of a new figure, made ready for a plain chart."""
    check_axes(ax)
    ax = ax or new_figure(width, height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def finish(ax: Axes, title: str | None, path: Where) -> Figure:
    """Give a chart its title, save its figure if there is a path, and return that."""
    figure = root_figure(ax)
    if isinstance(figure, Picture):
        for each in figure.axes:
            repaint(each)
    if title is not None:
        set_title(ax, checked_title(title), size=ax.title.get_fontsize())
    if path is not None:
        save(figure, path)
    return figure


def repaint(ax: Axes) -> None:
    """Give axes the colours that suit their figure, whatever matplotlib's style would give them."""
    theme = theme_of(ax)
    ax.set_facecolor("none")
    ax.tick_params(which="both", colors=theme.ink, grid_color=theme.tint(1 / 8))
    ax.spines[:].set_edgecolor(theme.ink)
    for axis in ax.findobj(Axis):
        axis.label.set_color(theme.ink)
        axis.get_offset_text().set_color(theme.ink)
    for text in ax.texts:
        if text.get_color() == mpl.rcParams["text.color"]:
            text.set_color(theme.ink)


def save(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a figure as PNG, SVG or PDF. If that fails, any file at `path` is left as it was."""
    kind = format_of(path, FIGURE_FORMATS)
    dpi = round(np.clip(PIXELS / max(figure.get_size_inches()), LEAST_DPI, MOST_DPI))
    settings: dict[Any, Any] = {"svg.hashsalt": "cayley"}
    if isinstance(figure, Picture):
        settings["savefig.bbox"] = "standard"  # Cropping would change the printed width.
    with replacing(Path(path)) as draft, warnings.catch_warnings():
        if kind == "svg" and not all(in_usual_font(t.get_text()) for t in figure.findobj(Text)):
            # Leave the text as text, for the fonts of whoever looks at it.
            settings["svg.fonttype"] = "none"
            warnings.filterwarnings("ignore", "Glyph .* missing")
        with mpl.rc_context(settings):
            figure.savefig(draft, format=kind, dpi=dpi, metadata=UNDATED[kind])


def legend(ax: Axes, handles: Sequence[Any], captions: Sequence[str], **options: Any) -> Legend:
    """Add a legend whose captions are plain text, even if they start with an underscore."""
    key = ax.legend(handles, [" "] * len(handles), frameon=False, **options)
    for text, caption in zip(key.get_texts(), captions, strict=True):
        text.set(text=caption, color=theme_of(ax).ink, **literal(caption))
    return key
