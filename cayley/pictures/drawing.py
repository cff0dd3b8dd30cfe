"""Drawing a graph, and a solution on it."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cayley.graph.cayley_graph import CayleyGraph
from cayley.pictures.canvas import Picture, Where, check_axes, finish
from cayley.pictures.diagram import Diagram, check_graph
from cayley.pictures.links import Links
from cayley.pictures.overlay import Overlay
from cayley.pictures.overview import overview
from cayley.pictures.page import Page
from cayley.pictures.placing import MOST_PLACED, placement
from solvers.mdp.result import Result
from solvers.support.errors import InputError

__all__ = ["draw", "notebook_png"]

MOST_VERTICES, MOST_ARROWS = 6_000, 120_000
"""Past either, a graph is summed up by distance."""


def draw(
    graph: Any,
    solution: Result | None = None,
    *,
    path: Where = None,
    ax: Axes | None = None,
    layout: str | Mapping[Any, Any] | None = None,
    route: Any = None,
    title: str | None = None,
    labels: bool | None = None,
    policy: bool = True,
) -> Figure:
    """Draw a graph with one arrow for each move, and return the matplotlib figure.

    Labels never overlap, and a user's text is never read as markup. A graph of more than 6,000
    vertices is shown as its layers by distance.

    Parameters
    ----------
    graph
        A `CayleyGraph`, or any NetworkX graph with the same attributes.
    solution
        A planner's or learner's result: its values colour the vertices, and its actions are bold.
    path
        A file to write, ending in .png, .svg or .pdf.
    ax
        Axes to draw into, in place of a new figure.
    layout
        A method of `cayley.layout`, or an (x, y) for each vertex or label.
    route
        A state from which to highlight the solution's path.
    labels
        True for all that have room, False for none. By default, past about 60 vertices, only names.
    policy
        False shows the solution's values alone.

    Examples
    --------
    >>> import cayley, solvers
    >>> graph = cayley.gallery.random_walk().expand()
    >>> figure = draw(graph, solvers.policy_evaluation(graph, exact=True))
    >>> figure.axes[0].texts[graph.vertex("A")].get_text().split()
    ['A', '1/6']
    """
    check_graph(graph)
    check_axes(ax)
    if route is not None and solution is None:
        raise InputError("A route follows a solution's policy, so draw needs a solution too.")
    most = MOST_VERTICES if layout is None else MOST_PLACED
    if len(graph) > most or (layout is None and _arrow_count(graph) > MOST_ARROWS):
        return finish(overview(graph, solution, route, ax), title, path)
    diagram = Diagram(graph)
    overlay = None if solution is None else Overlay(diagram, solution)
    emphases = overlay.emphases() if overlay and policy else None
    on_route = overlay.route(route) if overlay and route is not None else set()
    page = Page(Links(diagram, emphases, on_route), overlay.values if overlay else None, labels)
    return finish(page.put(placement(diagram, layout), ax, title), title, path)


def notebook_png(graph: Any, solution: Result | None = None) -> bytes:
    """Return the picture that a notebook shows for a graph, as the bytes of a PNG.

    >>> import cayley
    >>> notebook_png(cayley.gallery.random_walk().expand())[1:4]
    b'PNG'
    """
    figure = draw(graph, solution)
    assert isinstance(figure, Picture)
    return figure._repr_png_()


def _arrow_count(graph: Any) -> int:
    if isinstance(graph, CayleyGraph):
        return len(graph.model.neighbours)
    return sum(len(row) for row in graph.adj.values())
