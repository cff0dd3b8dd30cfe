"""Graphs too large to draw edge by edge: their layers by distance, and the values in each."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.colors import palette
from cayley.pictures.canvas import GREY, INK, chart, legend
from cayley.pictures.diagram import Diagram
from cayley.pictures.overlay import Overlay, check_result
from solvers.mdp.result import Result
from solvers.support.numbers import Floats, Ints

MOST_BARS = 200
"""More layers than this are shown in groups."""
BLUE, RED = palette(2)


def overview(graph: Any, solution: Result | None, route: Any, ax: Axes | None) -> Axes:
    """Chart how many states lie at each distance, and the spread of their values."""
    diagram = cache(partial(Diagram, graph))  # Slow, and not needed for a task's own solution.
    growth, order = _layers(graph, diagram)
    first = np.append(0, np.cumsum(growth))
    group = -(-len(growth) // MOST_BARS)
    begins = np.arange(0, len(growth), group)
    cuts = np.append(begins, len(growth))
    middles, counts = (cuts[1:] + cuts[:-1] - 1) / 2, np.diff(first[cuts]) / np.diff(cuts)

    ax = chart(ax, 8.5, 4.8)
    anywhere = isinstance(graph, CayleyGraph) and graph.dynamics.starts is None
    what = "classes of states" if "size" in graph.nodes[next(iter(graph))] else "states"
    total = f"{len(graph):,} {what}"
    if apart := len(graph) - first[-1]:
        total += f", of which {apart:,} cannot be reached"
    ax.set_xlabel(f"moves from the {'origin' if anywhere else 'start'}  ({total})")
    ax.xaxis.set_major_locator(MaxNLocator(16, integer=True, steps=[1, 2, 5, 10]))
    bars = ax if solution is None else ax.twinx()
    few = len(counts) <= 24
    widths = np.diff(cuts) * (0.8 if few else 1)
    color = BLUE if solution is None else "#e2e2e2"
    log = few and counts.max() > 300 * counts.min()
    drawn = bars.bar(middles, counts, widths, color=color, log=log)
    bars.set_ylabel(f"{what} at that distance", color=INK if solution is None else GREY)
    if bars.get_yscale() == "log":
        bars.set_ylim(bottom=0.5)
    if few and solution is None:
        bars.bar_label(drawn, [f"{count:,}" for count in growth], size=9 if len(growth) < 14 else 6)
    if solution is None:
        return ax

    check_result(solution)
    bars.spines["top"].set_visible(False)
    bars.tick_params(axis="y", which="both", colors=GREY)
    ax.set(zorder=bars.get_zorder() + 1, facecolor="none", ylabel="value")
    own = isinstance(graph, CayleyGraph) and solution.states is graph.model.states
    overlay = None if own else Overlay(diagram(), solution)
    values = np.asarray(overlay.values if overlay else solution.values, float)[order]
    low, lower, median, upper, high = np.transpose(
        [_spread(layer) for layer in np.split(values, first[begins[1:]])]
    )
    handles = [
        ax.fill_between(middles, low, high, color=BLUE, alpha=0.22, lw=0),
        ax.fill_between(middles, lower, upper, color=BLUE, alpha=0.5, lw=0),
        *ax.plot(middles, median, color=INK, marker="o" if few else "", ms=4),
        drawn,
    ]
    captions = ["least to greatest", "middle half", "median", what]
    if left_out := int((~np.isfinite(values)).sum()):
        captions[-1] += f" ({left_out:,} with no finite value)"
    if route is not None:
        places = np.array(_route(solution, route, overlay))
        if not isinstance(order, slice):
            rank = dict(zip(order.tolist(), range(len(order)), strict=True))
            places = np.array([rank[vertex] for vertex in places if vertex in rank], int)
        handles += ax.plot(np.searchsorted(first, places, "right") - 1, values[places], ".-", c=RED)
        captions.append("route")
    legend(ax, handles, captions, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=5)
    return ax


def _layers(graph: Any, diagram: Callable[[], Diagram]) -> tuple[Ints, Any]:
    """Return the size of each layer, and the index that lists the layers' vertices in turn."""
    if isinstance(graph, CayleyGraph):
        return graph.orbit.growth, slice(None)
    skeleton = diagram().skeleton
    depths = skeleton.depths(skeleton.roots.tolist())
    reached = np.union1d(skeleton.roots, np.flatnonzero(depths))  # The others have depth 0 too.
    return np.bincount(depths[reached]), reached[np.argsort(depths[reached], kind="stable")]


def _spread(values: Floats) -> Floats:
    finite = values[np.isfinite(values)]
    return np.quantile(finite, [0, 0.25, 0.5, 0.75, 1]) if len(finite) else np.full(5, np.nan)


def _route(solution: Result, state: Any, overlay: Overlay | None) -> list[int]:
    """Return the vertices on the policy's way from `state` to a finish."""
    start = solution.states.index(state)
    way = [start, *(step.target for step in solution.steps_at(start))]
    vertices = {index: vertex for vertex, index in enumerate(overlay.indices)} if overlay else None
    return [vertices[index] for index in way if index in vertices] if vertices else way
