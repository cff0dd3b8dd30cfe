"""From a definition to the finished graph, beside CayleyPy's search with edges."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import cayley
from benchmarks.harness import Row, best_time
from cayley import Task, gallery
from cayley.groups.matrices import Matrices


def beads(pieces: str) -> Task:
    return Task(cayley.permutations(gallery.lrx(len(pieces)).group.generators.tolist(), pieces))


def shears(size: int, modulus: int, pairs: list[tuple[int, int]]) -> Task:
    unit = np.eye(size, dtype=int)
    return Task(cayley.matrices([unit + np.outer(unit[i], unit[j]) for i, j in pairs], modulus))


def cycles(*generators: str) -> Task:
    return Task(cayley.permutations(generators, base=1))


TASKS: dict[str, Callable[[], Task]] = {
    "pancake 10": partial(gallery.pancake, 10),
    "LRX 10": partial(gallery.lrx, 10),
    "pocket cube": gallery.pocket_cube,
    "pocket cube, quarter turns": partial(gallery.pocket_cube, metric="quarter"),
    "pancake 8": partial(gallery.pancake, 8),
    "burnt pancake 7": partial(gallery.burnt_pancake, 7),
    "adjacent swaps 10": partial(cycles, *(f"({i} {i + 1})" for i in range(1, 10))),
    "all swaps 9": partial(gallery.random_swaps, 9),
    "Mathieu group M22": partial(
        cycles,
        "(1 2 3 4 5 6 7 8 9 10 11)(12 13 14 15 16 17 18 19 20 21 22)",
        "(1 4 5 9 3)(2 8 10 7 6)(12 15 16 20 14)(13 19 21 18 17)",
        "(1 21)(2 10 8 6)(3 13 4 17)(5 19 9 18)(11 22)(12 14 16 20)",
    ),
    "LRX, 12 + 12 beads": partial(beads, "RG" * 12),
    "LRX, 5 + 5 + 5 beads": partial(beads, "RGB" * 5),
    "LRX, 4 beads among 40": partial(beads, "RGBW" + "." * 36),
    "SL(2, 101)": partial(shears, 2, 101, [(0, 1), (1, 0)]),
    "SL(3, 5)": partial(shears, 3, 5, [(0, 1), (1, 2), (2, 0)]),
    "Heisenberg modulo 101": partial(shears, 3, 101, [(0, 1), (1, 2)]),
}


def peer_search(task: Task) -> Callable[[], list[int]]:
    """Return CayleyPy's search of the same graph."""
    from cayleypy import CayleyGraph, CayleyGraphDef, MatrixGenerator

    group: Any = task.group
    words = [move.word for move in task.dynamics().moves]

    def search() -> list[int]:
        if isinstance(group, Matrices):
            moves = [
                MatrixGenerator.create([*map(list, group.matrix(w))], group.modulus) for w in words
            ]
            definition = CayleyGraphDef.for_matrix_group(generators=moves)
        else:  # It lists where each piece comes from.
            moves = [np.argsort(group.images(word)).tolist() for word in words]
            origin = group.colours(group.origin).tolist()
            definition = CayleyGraphDef.create(moves, central_state=origin)
        found = CayleyGraph(definition, device="cpu").bfs(return_all_edges=True)
        return list(found.layer_sizes)

    return search


def run(only: str) -> Iterator[Row]:
    peer_search(gallery.pancake(6))()
    for name, define in TASKS.items():
        if only in name:
            define().expand()  # Compiles.
            seconds, graph = best_time(lambda define=define: define().expand())
            growth = graph.growth()
            del graph
            peer_seconds, peer_growth = best_time(peer_search(define()), budget=2)
            assert growth == peer_growth, name
            yield Row(f"{name} ({sum(growth):,} states)", seconds, "CayleyPy", peer_seconds, 3)
