"""Graphs too large to draw edge by edge: their layers by distance, and the values in each."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.container import BarContainer
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.colors import palette
from cayley.pictures.canvas import chart, legend, root_figure, size_in_points, theme_of
from cayley.pictures.colors import checked_limits
from cayley.pictures.notation import ROUND_STEPS
from cayley.pictures.reading.content import Choices
from cayley.pictures.reading.diagram import diagram_of
from cayley.pictures.reading.overlay import Overlay, states_of
from cayley.pictures.text import SMALLEST_FONT
from solvers.mdp.result import Result
from solvers.planning.tracing import Round
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints

WIDTH, LEAST_HEIGHT, SHAPE = 8.5, 3.2, 0.565
"""In inches, and the height against the width."""
MOST_BARS, FEW_BARS, MOST_NUMBERED = 200, 24, 14
"""More layers than the most are grouped. A few stand apart, and fewer have large numbers."""
BAR_WIDTH, BAR_FONT = 0.8, 9
LOGARITHMIC = 300
"""Bars are on a logarithmic scale if the tallest is this many times the shortest."""
QUARTILES = np.linspace(0, 1, 5)
RANGE_OPACITY, MIDDLE_OPACITY, BACKGROUND_INK = 0.22, 0.5, 0.13
BELOW_THE_AXES, ONE_ROW = 32, 430
"""In points: how far down the legend is, and the width of axes under which it fits in one row."""
DISTANCE_TICKS = 16
BLUE, RED = palette(2)


class Layers(NamedTuple):
    """A graph's vertices by their distance."""

    growth: Ints
    order: Ints | slice
    """The index that lists the layers' vertices in turn."""

    @property
    def firsts(self) -> Ints:
        """Where each layer begins in that list, and where the last ends."""
        return np.append(0, np.cumsum(self.growth))

    @property
    def cuts(self) -> Ints:
        """The first layer of each bar, and the number of layers."""
        group = math.ceil(len(self.growth) / MOST_BARS)
        return np.append(np.arange(0, len(self.growth), group), len(self.growth))

    @property
    def middles(self) -> Floats:
        """The mean distance of each bar."""
        return (self.cuts[1:] + self.cuts[:-1] - 1) / 2


def overview(
    graph: Any,
    solution: Result | Round | None,
    choices: Choices,
    ax: Axes | None,
    width: float | None,
) -> Axes:
    """Chart how many states lie at each distance, and the spread of their values."""
    limits = checked_limits(choices.limits)
    if limits and solution is None:
        raise InputError("limits are those of the values, so draw needs a solution too.")
    layers = _layers(graph)
    ax = chart(ax, width or WIDTH, max(SHAPE * (width or WIDTH), LEAST_HEIGHT))
    what = "classes of states" if "size" in graph.nodes[next(iter(graph))] else "states"
    _name_distances(ax, graph, what, len(graph) - layers.firsts[-1])
    if solution is None:
        bars = _bars(ax, layers, what, BLUE)
        if len(bars) <= FEW_BARS:
            size = BAR_FONT if len(bars) < MOST_NUMBERED else SMALLEST_FONT
            ax.bar_label(bars, [f"{count:,}" for count in layers.growth], size=size)
        return ax

    behind = ax.twinx()
    behind.spines["top"].set_visible(False)
    bars = _bars(behind, layers, what, theme_of(ax).tint(BACKGROUND_INK))
    ax.set(zorder=behind.get_zorder() + 1, facecolor="none", ylabel="value")
    # Matching vertices to a solution is slow, and needless where it is the graph's own.
    is_own = isinstance(graph, CayleyGraph) and states_of(solution) is graph.model.states
    overlay = None if is_own else Overlay(diagram_of(graph), solution)
    values = np.asarray(overlay.values if overlay else solution.values, float)[layers.order]
    keys = _spread(ax, layers, values)
    left_out = int((~np.isfinite(values)).sum())
    keys[f"{what} ({left_out:,} with no finite value)" if left_out else what] = bars
    if choices.route is not None:
        places = _route(solution, choices.route, overlay, layers)
        distances = np.searchsorted(layers.firsts, places, "right") - 1
        [keys["route"]] = ax.plot(distances, values[places], ".-", color=RED)
    ax.set_ylim(limits)
    _add_legend(ax, keys)
    return ax


def _add_legend(ax: Axes, keys: dict[str, Any]) -> None:
    """Put the legend under the name of the x axis: in one row, or if the page is narrow in two."""
    width, _ = size_in_points(ax)
    columns = len(keys) if width > ONE_ROW else 2
    lowered = offset_copy(ax.transAxes, root_figure(ax), y=-BELOW_THE_AXES, units="points")
    place = {"loc": "upper center", "bbox_to_anchor": (1 / 2, 0), "bbox_transform": lowered}
    legend(ax, list(keys.values()), list(keys), ncols=columns, **place)


def _layers(graph: Any) -> Layers:
    if isinstance(graph, CayleyGraph):
        return Layers(graph.orbit.growth, slice(None))
    skeleton = diagram_of(graph).skeleton
    depths = skeleton.depths(skeleton.roots.tolist())
    reached = np.union1d(skeleton.roots, np.flatnonzero(depths))  # The others have depth 0 too.
    return Layers(np.bincount(depths[reached]), reached[np.argsort(depths[reached], kind="stable")])


def _name_distances(ax: Axes, graph: Any, what: str, unreached: int) -> None:
    starts_anywhere = isinstance(graph, CayleyGraph) and graph.dynamics.starts is None
    total = f"{len(graph):,} {what}"
    if unreached:
        total += f", of which {unreached:,} cannot be reached"
    ax.set_xlabel(f"moves from the {'origin' if starts_anywhere else 'start'}  ({total})")
    ax.xaxis.set_major_locator(MaxNLocator(DISTANCE_TICKS, integer=True, steps=ROUND_STEPS))


def _bars(ax: Axes, layers: Layers, what: str, color: str) -> BarContainer:
    widths = np.diff(layers.cuts)
    counts = np.diff(layers.firsts[layers.cuts]) / widths
    few = len(counts) <= FEW_BARS
    log = bool(few and counts.max() > LOGARITHMIC * counts.min())
    bars = ax.bar(layers.middles, counts, widths * (BAR_WIDTH if few else 1), color=color, log=log)
    ax.set_ylabel(f"{what} at that distance")
    if log:
        ax.set_ylim(bottom=1 / 2)
    return bars


def _spread(ax: Axes, layers: Layers, values: Floats) -> dict[str, Any]:
    """Draw the quartiles of each bar's values, and return the legend's entries."""
    quartiles = []
    for group in np.split(values, layers.firsts[layers.cuts[1:-1]]):
        finite = group[np.isfinite(group)]
        quartiles.append(np.quantile(finite, QUARTILES) if len(finite) else QUARTILES * np.nan)
    low, lower, median, upper, high = np.transpose(quartiles)
    x = layers.middles
    marker = "." if len(x) <= FEW_BARS else ""
    return {
        "least to greatest": ax.fill_between(x, low, high, color=BLUE, alpha=RANGE_OPACITY, lw=0),
        "middle half": ax.fill_between(x, lower, upper, color=BLUE, alpha=MIDDLE_OPACITY, lw=0),
        "median": ax.plot(x, median, color=theme_of(ax).ink, marker=marker)[0],
    }


def _route(solution: Result | Round, state: Any, overlay: Overlay | None, layers: Layers) -> Ints:
    """Return where the vertices on the policy's way from `state` stand in the list of layers."""
    if isinstance(solution, Round):
        raise InputError("A round's policy need not finish, so route needs the solution itself.")
    start = solution.states.index(state)
    way = [start, *(step.target for step in solution.steps_at(start))]
    if overlay is None:
        return np.array(way)
    in_order = np.array(overlay.indices, object)[layers.order]
    places = {index: place for place, index in enumerate(in_order)}
    return np.array([places[index] for index in way if index in places], int)
