"""Drawing a graph, and a solution on it."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cayley.graph.cayley_graph import CayleyGraph
from cayley.pictures.canvas import Picture, check_axes, checked_title, finish, root_figure, save
from cayley.pictures.files import FIGURE_FORMATS, Where, format_of
from cayley.pictures.layouts.choose import is_maze
from cayley.pictures.layouts.placement import Placement
from cayley.pictures.layouts.tiling import tiled
from cayley.pictures.placing import LayoutChoice, check_size, placement
from cayley.pictures.plots.overview import overview
from cayley.pictures.plots.strip import strip
from cayley.pictures.reading.content import Choices, Labels, VertexColors, contents
from cayley.pictures.reading.diagram import Diagram, Drawable, check_graph, diagram_of, is_cell
from cayley.pictures.renderers.figure import new_axes, page_of, render
from cayley.pictures.renderers.html import WebPage, to_web_page
from cayley.pictures.renderers.tikz import to_tikz
from cayley.pictures.scene.compose import Scene, compose
from cayley.pictures.scene.page import Page
from cayley.pictures.text import POINTS_PER_INCH
from cayley.routes.route import Route
from solvers.mdp.result import Result
from solvers.planning.tracing import Round
from solvers.support.errors import InputError
from solvers.support.files import replacing
from solvers.support.numbers import number

__all__ = ["draw", "interactive", "notebook_png"]

MOST_VERTICES, MOST_ARROWS = 6_000, 120_000
"""Past either, most graphs are a tangle, and are summed up by distance."""
MOST_REGULAR = 50_000
"""Tilings and mazes stay clear at any size, and are drawn up to this."""
NARROWEST, WIDEST = 1, 100
"""In inches: from a margin note to a poster."""


def draw(
    graph: Drawable | Route,
    solution: Result | Round | None = None,
    *,
    path: Where = None,
    ax: Axes | None = None,
    layout: LayoutChoice = None,
    route: Any = None,
    title: str | None = None,
    labels: Labels | None = None,
    policy: bool = True,
    cosets: Iterable[Any] | None = None,
    vertex_colors: VertexColors | None = None,
    limits: Sequence[float] | None = None,
    width: float | None = None,
) -> Figure:
    """Draw a graph with one arrow for each move, or a route as a strip of its states.

    Labels never overlap, and names are never read as markup. A graph of more than 6,000 vertices is
    shown as its layers by distance, unless it is a tiling or a maze or is given a layout.

    Parameters
    ----------
    graph
        A `CayleyGraph`, any other NetworkX graph, or a route from `Task.search`.
    solution
        A planner's or learner's result, or one round of a trace. Its values colour the vertices,
        and its actions are bold.
    path
        A file to write: .png, .svg, .pdf, .tex (TikZ) or .html (as `interactive` makes it).
    ax
        Axes to draw into, in place of a new figure.
    layout
        A method of `cayley.layout`, such as "solid", "disc" or "cells", or an (x, y) or (x, y, z)
        for each vertex or label.
    route
        A state from which to highlight the solution's path.
    title
        Text, in which mathematics stands between dollar signs, as in matplotlib.
    labels
        True for all that have room, False for none, "cycles" for permutations as cycles, or your
        own: {state: text} or a function of the element. By default, past about 60 vertices, only
        the states that the task names.
    policy
        False shows the solution's values alone.
    cosets
        Words. The cosets gH of the subgroup H that they generate each get a colour.
    vertex_colors
        {state: colour} or a function of the element. Numbers are shown on a colour scale.
    limits
        The values at the two ends of the colour scale.
    width
        The printed width in inches. No text is then smaller than 7 points.

    Returns
    -------
    matplotlib.figure.Figure
        The picture. The data coordinates of its first axes are those of `cayley.layout`.

    Examples
    --------
    >>> import cayley, solvers
    >>> graph = cayley.gallery.random_walk().expand()
    >>> figure = draw(graph, solvers.policy_evaluation(graph, exact=True))
    >>> figure.axes[0].texts[graph.vertex("A")].get_text().split()
    ['A', '1/6']
    >>> football = cayley.Task("<a, b | a^5, b^2, (ab)^3>").expand()
    >>> draw(football, layout="solid", cosets=["a"], width=4).get_figwidth()
    np.float64(4.0)
    """
    kind = "png" if path is None else format_of(path)
    heading = checked_title(title)
    page = _page(ax, width, kind)
    choices = Choices(labels, policy, route, cosets, vertex_colors, limits)
    if isinstance(graph, Route):
        unused = vars(choices) | {"solution": solution, "layout": layout}
        if policy is True:
            del unused["policy"]
        _refuse(unused, "A route is drawn as a strip of its states")
        return finish(strip(graph, ax, width), title, path)
    check_graph(graph)
    choices.check(solution is not None)
    placed = _placed(graph, layout, insist=kind not in FIGURE_FORMATS)
    if placed is None:
        unused = {"cosets": cosets, "vertex_colors": vertex_colors}
        if labels:
            unused["labels"] = labels
        _refuse(
            unused, f"With no layout, a graph of {len(graph):,} vertices is charted by distance"
        )
        return finish(overview(graph, solution, choices, ax, width), title, path)

    scene = _scene(*placed, solution, choices, page, heading)
    ax = ax or new_axes(scene)
    render(scene, ax)
    if path is not None:
        _write(scene, root_figure(ax), path, page)
    return root_figure(ax)


def interactive(
    graph: Drawable,
    solution: Result | Round | None = None,
    *,
    layout: LayoutChoice = None,
    route: Any = None,
    title: str | None = None,
    labels: Labels | None = None,
    policy: bool = True,
    cosets: Iterable[Any] | None = None,
    vertex_colors: VertexColors | None = None,
    limits: Sequence[float] | None = None,
) -> WebPage:
    """Return the picture of `draw` as a web page that works offline, and shows in a notebook.

    The reader can pan and zoom, turn a solid, point at a state for its label and action values, and
    click it for its best route, or with no solution for a shortest way there.

    Parameters
    ----------
    graph, solution, layout, route, title, labels, policy, cosets, vertex_colors, limits
        As for `draw`.

    Returns
    -------
    WebPage
        Its `html` is the text of the page, and `save(path)` writes that to a file.

    Examples
    --------
    >>> import cayley
    >>> interactive(cayley.Task("A4").expand(), layout="solid").html[:15]
    '<!DOCTYPE html>'
    """
    check_graph(graph)
    choices = Choices(labels, policy, route, cosets, vertex_colors, limits)
    choices.check(solution is not None)
    heading = checked_title(title)
    check_size(graph)
    diagram = diagram_of(graph)
    page = Page(interactive=True)
    return to_web_page(
        _scene(diagram, placement(diagram, layout), solution, choices, page, heading)
    )


def notebook_png(graph: Drawable, solution: Result | None = None) -> bytes:
    """Return the picture that a notebook shows for a graph, as the bytes of a PNG.

    >>> import cayley
    >>> notebook_png(cayley.gallery.random_walk().expand())[1:4]
    b'PNG'
    """
    figure = draw(graph, solution)
    assert isinstance(figure, Picture)
    return figure._repr_png_()


def width_in_points(width: float | None) -> float | None:
    """Return the user's printed width, checked."""
    if width is None:
        return None
    inches = float(number(width, "width"))
    if not NARROWEST <= inches <= WIDEST:
        raise InputError(f"width is in inches, from {NARROWEST} to {WIDEST}, and not {width}.")
    return inches * POINTS_PER_INCH


def _page(ax: Axes | None, width: float | None, kind: str) -> Page:
    check_axes(ax)
    if ax is None:
        return Page(width_in_points(width), interactive=kind == "html")
    if width is not None:
        raise InputError("ax has its own width. Give ax or width, and not both.")
    if kind not in FIGURE_FORMATS:
        raise InputError(f"A .{kind} file cannot hold a matplotlib figure. Leave out ax.")
    if ax.name != "rectilinear":
        raise InputError(f"draw needs ordinary axes, even for a solid, and these are {ax.name}.")
    return page_of(ax)


def _refuse(arguments: dict[str, object], reason: str) -> None:
    for name, given in arguments.items():
        if given is not None:
            raise InputError(f"{reason}, which cannot show {name}.")


def _placed(
    graph: Drawable, layout: LayoutChoice, insist: bool
) -> tuple[Diagram, Placement] | None:
    """Return a graph's diagram and positions, or None if it is better summed up by distance."""
    if layout is not None or insist or _is_small(graph):
        check_size(graph)
        diagram = diagram_of(graph)
        return diagram, placement(diagram, layout)
    if not isinstance(graph, CayleyGraph) or len(graph) > MOST_REGULAR:
        return None
    if not (graph.cut_short or is_cell(graph.element(0))):
        return None
    diagram = diagram_of(graph)
    if is_maze(diagram.skeleton):
        return diagram, placement(diagram, "cells")
    tiling = tiled(diagram.skeleton) if graph.cut_short else None
    return (diagram, tiling) if tiling else None


def _is_small(graph: Any) -> bool:
    if len(graph) > MOST_VERTICES:
        return False
    if isinstance(graph, CayleyGraph):
        return len(graph.model.neighbours) <= MOST_ARROWS
    return sum(map(len, graph.adj.values())) <= MOST_ARROWS


def _scene(
    diagram: Diagram,
    positions: Placement,
    solution: Result | Round | None,
    choices: Choices,
    page: Page,
    title: str,
) -> Scene:
    solutions = [] if solution is None else [solution]
    return compose(contents(diagram, solutions, choices), positions, page, [title])[0]


def _write(scene: Scene, figure: Figure, path: str | PathLike[str], page: Page) -> None:
    kind = format_of(path)
    if kind == "html":
        to_web_page(scene, page.width).save(path)
    elif kind == "tex":
        with replacing(path) as draft:
            draft.write_text(to_tikz(scene), encoding="utf-8")
    else:
        save(figure, path)
