"""Drawing, from an expanded graph to a PNG, beside `networkx.draw` with labels and arrows."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any

import networkx as nx
from matplotlib.figure import Figure

import cayley
import solvers
from benchmarks.harness import Row, best_time

WORK = [
    ("pancake 5", partial(cayley.gallery.pancake, 5), 1 / 3),
    ("LRX 5", partial(cayley.gallery.lrx, 5), 1 / 3),
    ("H3", partial(cayley.Task, "<a, b, c | a^2, b^2, c^2, (ab)^5, (bc)^3, (ac)^2>"), 1 / 3),
    ("SL(2, 5)", partial(cayley.Task, "<s, t | (st)^2 = s^3 = t^5>"), 1 / 3),
    ("torus 12 × 10", lambda: cayley.Task(cayley.abelian({"x": 12, "y": 10})), 1 / 3),
    ("S7", partial(cayley.Task, {"turn": "(0 1 2 3 4 5 6)", "swap": "(0 1)"}), 10),
]
LARGE = [(f"pancake {n}", partial(cayley.gallery.pancake, n)) for n in (7, 8)]


def rendered(graph: Any, solution: Any = None) -> Figure:
    figure = cayley.draw(graph, solution)
    figure.savefig(BytesIO(), format="png", dpi=100)
    return figure


def ours(graph: Any) -> int:
    """Draw with cayley, and return how many vertices the picture has."""
    shapes = [each for each in rendered(graph).axes[0].collections if "vertices" in each.get_gid()]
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
    for name, task, target in WORK:
        if only in f"draw {name}":
            graph = task().expand()
            seconds, drawn = best_time(partial(ours, graph))
            peer_seconds, peer_drawn = best_time(partial(theirs, nx.DiGraph(graph)))
            assert drawn == peer_drawn == len(graph)
            work = f"draw {name} ({len(graph):,} vertices)"
            yield Row(work, seconds, "networkx.draw", peer_seconds, target)
    # Beyond the peer's reach: the most edges that are drawn, and ten times the size, by distance.
    for name, task in LARGE:
        if only in f"draw {name}":
            graph = task().expand()
            seconds, _ = best_time(partial(rendered, graph, solvers.solve(graph)))
            yield Row(f"draw {name}, solved ({len(graph):,} vertices)", seconds)
