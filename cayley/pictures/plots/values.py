"""Values as a table, a surface, a curve or bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cayley.graph.colors import palette
from cayley.pictures.canvas import CHART_WIDTH, chart, check_axes, finish, new_figure, theme_of
from cayley.pictures.colors import ColorScale, checked_limits
from cayley.pictures.files import Where
from cayley.pictures.notation import ROUND_STEPS, numerals
from cayley.pictures.plots import tables
from cayley.pictures.plots.tables import Place, Places
from cayley.pictures.text import SMALLEST_FONT
from solvers.mdp.result import Result
from solvers.support.errors import InputError

__all__ = ["plot_values"]

[BLUE] = palette(1)
BAR_ROOM, WIDEST_CHART = 0.3, 14
"""In inches."""
FEW_BARS, MOST_DOTS = 12, 200
"""Up to so many bars have room for large numbers, and so many states on a curve for a dot."""
SURFACE_SIZE, SURFACE_VIEW = (6, 4.8), (28, -52)
"""In inches; and the elevation and azimuth from which Sutton and Barto show blackjack."""
SURFACE_BOX = {"aspect": (1, 1, 0.55), "zoom": 0.9}
MESH = {"edgecolor": "#00000060", "linewidth": 0.4}
FLOOR_TICKS, HEIGHT_TICKS = 5, 3


def plot_values(
    solution: Result,
    *,
    place: Place | None = None,
    surface: bool = False,
    limits: Sequence[float] | None = None,
    axis_names: Sequence[str] = (),
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot the values as a table, a surface, a curve or bars.

    Parameters
    ----------
    solution
        A planner's or learner's result.
    place
        Takes an element to its (x, y), to x alone for a curve, or to None to leave it out. By
        default an element of one or two numbers is its own place, and other states get a bar each.
    surface
        Whether values at (x, y) are heights, in place of colours in a table.
    limits
        The least and greatest value to show, which puts several plots on one scale.
    axis_names
        The names of x and y.
    path, ax, title
        As for `draw`, but the file is .png, .svg or .pdf.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import cayley, solvers
    >>> solution = solvers.solve(cayley.gallery.gridworld().expand())
    >>> len(plot_values(solution).axes[0].texts) == len(solution.values)
    True
    """
    check_axes(ax)
    places = tables.places_of(solution, place)
    if surface:
        ax = _surface(ax, solution, places, limits)
    elif places.dimensions == 2:
        ax = _table(ax, solution, places, limits)
    else:
        ax = _curve(ax, solution, places) if places.dimensions else _bars(ax, solution, places)
        ax.set_ylabel("value")
        ax.set_ylim(checked_limits(limits))
    tables.name_axes(ax, axis_names)
    return finish(ax, title, path)


def _table(
    ax: Axes | None, solution: Result, places: Places, limits: Sequence[float] | None
) -> Axes:
    values = solution.values[places.indices]
    table = places.table(values.astype(float), np.nan)
    scale = ColorScale.of(table, limits)
    texts = None
    if table.size <= tables.MOST_TEXTS:
        texts = places.table(np.array(numerals(values.tolist())), "")
    ax = tables.table_axes(ax, places)
    tables.draw_table(ax, *places.axes(), scale.colors(table), texts)
    tables.add_color_bar(ax, scale)
    return ax


def _curve(ax: Axes | None, solution: Result, places: Places) -> Axes:
    heights = np.ma.masked_invalid(solution.values[places.indices].astype(float)).filled(np.nan)
    ax = chart(ax)
    ax.plot(places.coordinates[:, 0], heights, color=BLUE, marker="." * (len(heights) < MOST_DOTS))
    return ax


def _bars(ax: Axes | None, solution: Result, places: Places) -> Axes:
    values = solution.values[places.indices]
    ax = chart(ax, np.clip(BAR_ROOM * len(values), CHART_WIDTH, WIDEST_CHART))
    heights = np.ma.masked_invalid(values.astype(float)).filled(0)
    bars = ax.bar(range(len(values)), heights, color=BLUE)
    size = tables.TICK_FONT if len(values) <= FEW_BARS else SMALLEST_FONT
    ax.bar_label(bars, numerals(values.tolist()), padding=2, size=size)
    tables.name_columns(ax, solution.states, places.indices.tolist())
    return ax


def _surface(ax: Any, solution: Result, places: Places, limits: Sequence[float] | None) -> Any:
    if places.dimensions != 2 or (ax is not None and ax.name != "3d"):
        raise InputError("A surface needs an (x, y) for each state, and any ax must be 3D.")
    ax = ax or new_figure(*SURFACE_SIZE).add_subplot(projection="3d")
    table = places.table(solution.values[places.indices].astype(float), np.nan)
    colors = ColorScale.of(table, limits).mappable()
    heights = np.where(np.isinf(table), np.nan, table)
    ax.plot_surface(
        *np.meshgrid(*places.axes()), heights, cmap=colors.cmap, norm=colors.norm, **MESH
    )
    ax.set_zlim(colors.get_clim())
    ax.view_init(*SURFACE_VIEW)
    ax.set_box_aspect(**SURFACE_BOX)
    theme = theme_of(ax)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color(theme.paper)
        axis.line.set_color(theme.ink)
        axis.set_major_locator(MaxNLocator(FLOOR_TICKS, integer=True))
    ax.zaxis.set_major_locator(MaxNLocator(HEIGHT_TICKS, steps=ROUND_STEPS))
    ax.tick_params(pad=0)
    ax.set_zlabel("value", labelpad=-2)
    return ax
