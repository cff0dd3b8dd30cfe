"""Drawing, from an expanded graph to a PNG, beside `networkx.draw` with labels and arrows."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from typing import Any

import networkx as nx
from matplotlib.figure import Figure

import cayley
from benchmarks.harness import Row, best_time

WORK = [
    ("pancake 5", partial(cayley.gallery.pancake, 5), 1 / 3),
    ("LRX 5", partial(cayley.gallery.lrx, 5), 1 / 3),
    ("H3", partial(cayley.Task, "<a, b, c | a^2, b^2, c^2, (ab)^5, (bc)^3, (ac)^2>"), 1 / 3),
    ("LRX 7", partial(cayley.gallery.lrx, 7), 10),
]


def ours(graph: Any) -> int:
    """Draw with cayley, and return how many vertices the picture has."""
    figure = cayley.draw(graph)
    figure.savefig(BytesIO(), format="png", dpi=100)
    shapes = [each for each in figure.axes[0].collections if "vertices" in each.get_gid()]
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
