"""Drawing, from an expanded graph to a PNG, beside `networkx.draw` with labels and arrows."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import Any

import networkx as nx
from matplotlib.figure import Figure

import cayley
import solvers
from benchmarks.harness import Row, best_time


def whole(group: Any) -> Any:
    return cayley.Task(group).expand()


def maze(side: int) -> Any:
    """Return a maze of long corridors."""
    rows = ["." * side, "#" * (side - 1) + ".", "." * side, "." + "#" * (side - 1)] * (side // 4)
    return cayley.gallery.maze("S" + "\n".join(rows)[1:] + "\n" + "." * (side - 1) + "G").expand()


WORK: list[tuple[str, Callable[[], Any], str | None]] = [
    ("Dic3", partial(whole, "Dic3"), None),
    ("SL(2, 3)", partial(whole, "SL(2,3)"), None),
    ("pancake 4", lambda: cayley.gallery.pancake(4).expand(), None),
    ("C3 × A4", partial(whole, "C3 x A4"), None),
    ("A5", partial(whole, "A5"), None),
    ("A5, solid", partial(whole, "A5"), "solid"),
    ("pancake 5", lambda: cayley.gallery.pancake(5).expand(), None),
    ("LRX 5", lambda: cayley.gallery.lrx(5).expand(), None),
    ("H3", partial(whole, "Coxeter H3"), None),
    ("SL(2, 5)", partial(whole, "<s, t | (st)^2 = s^3 = t^5>"), None),
    ("torus 12 × 10", lambda: whole(cayley.abelian({"x": 12, "y": 10})), None),
    ("Heisenberg, radius 4", lambda: cayley.Task("Heisenberg").expand(4), None),
    ("(2, 3, 7), radius 12", lambda: cayley.Task("triangle(2,3,7)").expand(12), None),
    ("maze", partial(maze, 20), None),
    ("random tree", lambda: nx.random_labeled_tree(80, seed=1).to_directed(), None),
    ("S6", partial(whole, {"turn": "(0 1 2 3 4 5)", "swap": "(0 1)"}), None),
]
LARGE = [
    ("pancake 7, solved", lambda: cayley.gallery.pancake(7).expand(), solvers.solve),
    ("pancake 8, solved", lambda: cayley.gallery.pancake(8).expand(), solvers.solve),
    ("(2, 3, 7), radius 31", lambda: cayley.Task("triangle(2,3,7)").expand(31), lambda _: None),
]
"""Beyond the peer's reach: the most edges that are drawn, a chart by distance and a deep tiling"""


def rendered(graph: Any, solution: Any = None, layout: Any = None) -> Figure:
    figure = cayley.draw(graph, solution, layout=layout)
    figure.savefig(BytesIO(), format="png", dpi=100)
    return figure


def ours(graph: Any, layout: str | None = None) -> int:
    """Draw with cayley, and return how many vertices the picture has."""
    collections = rendered(graph, layout=layout).axes[0].collections
    shapes = [each for each in collections if "vertices" in each.get_gid()]
    return sum(len(each.get_paths()) for each in shapes)


def theirs(graph: Any) -> int:
    """Draw with NetworkX, and return how many vertices the picture has."""
    figure = Figure()
    nx.draw(graph, ax=figure.add_subplot(), with_labels=True, arrows=True)
    figure.savefig(BytesIO(), format="png", dpi=100)
    return len(figure.axes[0].collections[0].get_offsets())


def run(only: str) -> Iterator[Row]:
    """Time each picture. The peer gets an ordinary graph with no parallel edges."""
    small = cayley.gallery.random_walk().expand()
    ours(small), theirs(nx.DiGraph(small))
    for name, make, layout in WORK:
        if only in f"draw {name}":
            graph = make()
            seconds, drawn = best_time(partial(ours, graph, layout))
            peer_seconds, peer_drawn = best_time(partial(theirs, nx.DiGraph(graph)))
            assert drawn == peer_drawn == len(graph)
            work = f"draw {name} ({len(graph):,} vertices)"
            yield Row(work, seconds, "networkx.draw", peer_seconds, target=1)
    for name, make, solve in LARGE:
        if only in f"draw {name}":
            graph = make()
            seconds, _ = best_time(partial(rendered, graph, solve(graph)), repeats=1)
            yield Row(f"draw {name} ({len(graph):,} vertices)", seconds)
