"""Coloured digraphs that stand for a task, so that BLISS can find what keeps them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from hashlib import blake2b
from typing import Any

import igraph
import numpy as np

from cayley.groups.permutation.chain import orbit_numbers
from solvers.support.numbers import Ints

FEW = 4_000
"""The most symmetries that are ever listed."""


class Figure:
    """A digraph under construction. A colour is any hashable value."""

    def __init__(self) -> None:
        self.colours: list[int] = []
        self.links: list[tuple[int, int]] = []
        self.palette: dict[Hashable, int] = {}

    def __len__(self) -> int:
        return len(self.colours)

    def add(self, colour: Hashable, to: Iterable[int] = (), of: Iterable[int] = ()) -> int:
        """Return a new vertex, which has links `to` some vertices, and links from those in `of`."""
        vertex = len(self.colours)
        self.colours.append(self.palette.setdefault(colour, len(self.palette)))
        self.links += [(vertex, other) for other in to]
        self.links += [(other, vertex) for other in of]
        return vertex

    def copy(self) -> "Figure":
        """Return a figure to draw on. It shares the palette, so that keys can be compared."""
        copy = Figure()
        copy.colours, copy.links, copy.palette = [*self.colours], [*self.links], self.palette
        return copy

    def tell_apart(self, tags: Iterable[Hashable]) -> "Figure":
        """Return a copy in which the first vertices are alike only if their tags are too."""
        copy = self.copy()
        for vertex, tag in enumerate(tags):
            colour = "tagged", self.colours[vertex], tag
            copy.colours[vertex] = self.palette.setdefault(colour, len(self.palette))
        return copy

    def generators(self, first: int) -> Ints:
        """Return rows that generate the automorphisms, as they move the `first` vertices."""
        rows = [row[:first] for row in self._graph().automorphism_group(color=self.colours)]
        found = np.array(rows, dtype=np.int32).reshape(-1, first)
        return np.asarray(found[(found != np.arange(first)).any(axis=1)])

    def order(self) -> int:
        """Return the number of automorphisms."""
        return int(self._graph().count_automorphisms(color=self.colours))

    def key(self) -> bytes:
        """Return a digest of the canonical form, which isomorphic figures share."""
        graph = self._graph()
        graph.vs["colour"] = self.tell_apart(self._surroundings(graph)).colours
        graph = graph.permute_vertices(graph.canonical_permutation(color=graph.vs["colour"]))
        form = sorted(graph.get_edgelist()), graph.vs["colour"]
        return blake2b(repr(form).encode(), digest_size=20).digest()

    def _surroundings(self, graph: Any) -> list[Hashable]:
        """Return for each vertex the size of its orbit, and its distances among those that move.

        BLISS finds automorphisms quickly, but for a canonical form it may try every order of parts
        that only look alike, such as cycles of different lengths. This tells those apart.
        """
        least = orbit_numbers(self.generators(len(self)))
        sizes = np.bincount(least)
        moving, leaders = np.flatnonzero(sizes[least] > 1), np.flatnonzero(sizes > 1)
        part = graph.induced_subgraph(moving.tolist(), implementation="copy_and_delete")
        rows = part.distances(np.searchsorted(moving, leaders).tolist(), mode="all")
        found = {
            leader: hash((sizes[leader], *sorted(row)))
            for leader, row in zip(leaders.tolist(), rows, strict=True)
        }
        return list(map(found.get, least.tolist()))

    def _graph(self) -> Any:
        return igraph.Graph(len(self.colours), self.links, directed=True)


def closure(
    generators: Sequence[Ints] | Ints, degree: int, key: Callable[[Ints], Hashable]
) -> dict[Hashable, Ints] | None:
    """Return by key the products of permutations, the identity first; None if more than `FEW`."""
    queue: list[Ints] = [np.arange(degree, dtype=np.int32)]
    found = {key(queue[0]): queue[0]}
    distinct = {key(generator): generator for generator in generators}
    for element in queue:
        for generator in distinct.values():
            product = generator[element]
            if found.setdefault(key(product), product) is product:
                queue.append(product)
        if len(queue) > FEW:
            return None
    return found
