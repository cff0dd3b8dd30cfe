"""Where the vertices of a graph go: by a layout, or at the user's own positions."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from cayley.pictures.layouts.choose import FlatLayout, LayoutName, place
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.solid import DIMENSIONS, as_solid
from cayley.pictures.reading.diagram import Diagram, Drawable, check_graph, diagram_of
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["layout"]

LayoutChoice: TypeAlias = LayoutName | Mapping[Any, Iterable[float]] | None

MOST_PLACED = 200_000
DECIMALS = 12
"""Positions are rounded so, that 0 and 1 are exact."""


@overload
def layout(
    graph: Drawable, method: FlatLayout | None = None
) -> dict[Hashable, tuple[float, float]]: ...
@overload
def layout(
    graph: Drawable, method: Literal["solid"]
) -> dict[Hashable, tuple[float, float, float]]: ...
def layout(graph: Drawable, method: LayoutName | None = None) -> dict[Hashable, Any]:
    """Return the position of each vertex, the same on every run.

    Parameters
    ----------
    graph
        A `CayleyGraph`, or any other NetworkX graph.
    method
        "line", "circle", "grid", "cells", "planar", "cosets", "rings", "symmetric", "tiling",
        "disc", "solid", "layers", "radial", "shells" or "stress". By default one is chosen from the
        graph's structure.

    Returns
    -------
    dict
        {vertex: (x, y)}, or for "solid" (x, y, z) in the unit ball, with z towards the eye.

    Examples
    --------
    >>> import cayley
    >>> graph = cayley.gallery.random_walk().expand()
    >>> layout(graph)[graph.vertex("C")]
    (0.0, 1.0)

    References
    ----------
    W. T. Tutte, "How to draw a graph", 1963 ("planar").

    K. Sugiyama, S. Tagawa and M. Toda, "Methods for visual understanding of hierarchical system
    structures", 1981 ("layers").

    E. Gansner, Y. Koren and S. North, "Graph drawing by stress majorization", 2004 ("stress").
    """
    check_graph(graph)
    if method is not None and not isinstance(method, str):
        raise InputError(f"method must be a layout's name, not {shorten(repr(method))}.")
    check_size(graph)
    diagram = diagram_of(graph)
    positions = place(diagram.skeleton, method).positions.round(DECIMALS) + 0.0  # No −0.0.
    return dict(zip(diagram.nodes, map(tuple, positions.tolist()), strict=True))


def check_size(graph: Drawable) -> None:
    """Raise if a graph has too many vertices to place."""
    if len(graph) > MOST_PLACED:
        raise LimitError(
            f"A layout takes up to {MOST_PLACED:,} vertices, and this graph has {len(graph):,}. "
            "Expand it with a radius, or see it by distance: draw it with no layout, as a figure "
            "and not as a web page or TikZ."
        )


def placement(diagram: Diagram, choice: LayoutChoice) -> Placement:
    """Return the positions by the layout that is named, or those given by vertex or by label."""
    if choice is None or isinstance(choice, str):
        return place(diagram.skeleton, choice)
    if not isinstance(choice, Mapping):
        raise InputError("layout must be a layout's name, or a mapping from vertices to (x, y).")
    rows = [_given_position(diagram, choice, vertex) for vertex in range(len(diagram))]
    if len(set(map(len, rows))) > 1:
        raise InputError("layout must give every vertex an (x, y), or every vertex an (x, y, z).")
    positions = np.array(rows)
    if positions.shape[1] == DIMENSIONS:
        return as_solid(diagram.skeleton, positions)
    return Placement(positions)


def _given_position(diagram: Diagram, choice: Mapping[Any, Any], vertex: int) -> list[float]:
    node = diagram.nodes[vertex]
    given: Any = choice[node] if node in choice else choice.get(diagram.label(vertex))
    try:
        position = [float(coordinate) for coordinate in given]
    except (TypeError, ValueError):
        position = []
    if len(position) not in (2, DIMENSIONS) or not np.isfinite(position).all():
        raise InputError(
            f"layout must give each vertex an (x, y), but for vertex {node!r} "
            f"({diagram.label(vertex)}) it has {'none' if given is None else repr(given)}."
        )
    return position
