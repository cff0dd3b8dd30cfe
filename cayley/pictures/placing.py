"""Where the vertices of a graph go: by a layout, or at the user's own positions."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from cayley.pictures.diagram import Diagram, check_graph
from cayley.pictures.layouts.choose import place
from cayley.pictures.layouts.geometry import Placement
from solvers.support.errors import InputError, LimitError

__all__ = ["layout"]

MOST_PLACED = 200_000


def layout(graph: Any, method: str | None = None) -> dict[Hashable, tuple[float, float]]:
    """Return the (x, y) of each vertex, the same on every run.

    `method` is "line", "circle", "grid", "planar", "rings", "layers", "radial", "shells" or
    "stress". By default it is chosen from the graph's structure.

    Examples
    --------
    >>> import cayley
    >>> graph = cayley.gallery.random_walk().expand()
    >>> layout(graph)[graph.vertex("C")]
    (0.0, 1.0)
    """
    check_graph(graph)
    if len(graph) > MOST_PLACED:
        raise LimitError(
            f"A layout takes up to {MOST_PLACED:,} vertices, and this graph has {len(graph):,}. "
            "Expand it with a radius, or draw it with no layout to see it by distance."
        )
    diagram = Diagram(graph)
    points = place(diagram.skeleton, method).points.round(12) + 0
    return {node: (z.real, z.imag) for node, z in zip(diagram.nodes, points.tolist(), strict=True)}


def placement(diagram: Diagram, choice: str | Mapping[Any, Any] | None) -> Placement:
    """Return the places by the layout that is named, or those given by vertex or by label."""
    if choice is None or isinstance(choice, str):
        return place(diagram.skeleton, choice)
    if not isinstance(choice, Mapping):
        raise InputError("layout must be a layout's name, or a mapping from vertices to (x, y).")
    points = np.zeros(len(diagram), complex)
    for vertex, node in enumerate(diagram.nodes):
        given = choice.get(node, choice.get(diagram.label(vertex)))
        try:
            x, y = map(float, given)
        except (TypeError, ValueError):
            x = y = np.nan
        if not np.isfinite([x, y]).all():
            raise InputError(
                f"layout must give each vertex an (x, y), but for vertex {node!r} "
                f"({diagram.label(vertex)}) it has {'none' if given is None else repr(given)}."
            )
        points[vertex] = complex(x, y)
    return Placement(points)
