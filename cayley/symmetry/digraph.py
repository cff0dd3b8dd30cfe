"""Coloured digraphs that stand for a task, so that BLISS can find their automorphisms."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any

import igraph
import numpy as np

from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.orbits.query import reachable
from cayley.tasks.memo import Numbering
from solvers.support.numbers import Ints

MOST_LISTED = 4_000
"""The most symmetries that are ever listed: beyond it, canonical forms are quicker."""
DIGEST_BYTES = 20
"""With 160 bits, two canonical forms never share a digest in practice."""


class ColouredDigraph:
    """A digraph under construction. A colour is any hashable value."""

    def __init__(self) -> None:
        self.colours: list[int] = []
        self.arcs: list[tuple[int, int]] = []
        self.palette = Numbering[Hashable]()

    def __len__(self) -> int:
        return len(self.colours)

    def add(self, colour: Hashable, to: Iterable[int] = (), of: Iterable[int] = ()) -> int:
        """Return a new vertex, which has arcs `to` some vertices, and arcs from those in `of`."""
        vertex = len(self.colours)
        self.colours.append(self.palette[colour])
        self.arcs += [(vertex, other) for other in to]
        self.arcs += [(other, vertex) for other in of]
        return vertex

    def copy(self) -> "ColouredDigraph":
        """Return a digraph to add to. It shares the palette, so that keys can be compared."""
        copy = ColouredDigraph()
        copy.colours = list(self.colours)
        copy.arcs = list(self.arcs)
        copy.palette = self.palette
        return copy

    def refined(self, tags: Iterable[Hashable]) -> "ColouredDigraph":
        """Return a copy in which the first vertices are alike only if their tags are too."""
        copy = self.copy()
        for vertex, tag in enumerate(tags):
            copy.colours[vertex] = self.palette["tagged", self.colours[vertex], tag]
        return copy

    def generators(self, degree: int) -> Ints:
        """Return rows that generate the automorphisms, as they move the first `degree` vertices."""
        rows = [row[:degree] for row in self._igraph().automorphism_group(color=self.colours)]
        found = np.array(rows, dtype=np.int32).reshape(-1, degree)
        return np.asarray(found[(found != np.arange(degree)).any(axis=1)])

    def order(self) -> int:
        """Return the number of automorphisms."""
        return int(self._igraph().count_automorphisms(color=self.colours))

    def canonical_key(self) -> bytes:
        """Return a digest of the canonical form, which isomorphic digraphs share."""
        graph = self._igraph()
        graph.vs["colour"] = self.refined(self._invariants(graph)).colours
        graph = graph.permute_vertices(graph.canonical_permutation(color=graph.vs["colour"]))
        form = sorted(graph.get_edgelist()), graph.vs["colour"]
        return blake2b(repr(form).encode(), digest_size=DIGEST_BYTES).digest()

    def _invariants(self, graph: Any) -> list[Hashable]:
        """Return for each vertex the size of its orbit, and its distances among those that move.

        BLISS finds automorphisms quickly, but for a canonical form it may try every order of parts
        that only look alike, such as cycles of different lengths. This tells those apart.
        """
        representative = orbit_numbers(self.generators(len(self)))
        sizes = np.bincount(representative)
        moving = np.flatnonzero(sizes[representative] > 1)
        leaders = np.flatnonzero(sizes > 1)
        part = graph.induced_subgraph(moving.tolist(), implementation="copy_and_delete")
        distances = part.distances(np.searchsorted(moving, leaders).tolist(), mode="all")
        invariant = {
            leader: hash((sizes[leader], *sorted(row)))
            for leader, row in zip(leaders.tolist(), distances, strict=True)
        }
        return list(map(invariant.get, representative.tolist()))

    def _igraph(self) -> Any:
        return igraph.Graph(len(self.colours), self.arcs, directed=True)


def closure(
    generators: Sequence[Ints] | Ints, degree: int, key: Callable[[Ints], Hashable]
) -> dict[Hashable, Ints] | None:
    """Return by key the products of permutations, the identity first, unless they are too many."""
    identity: Ints = np.arange(degree, dtype=np.int32)
    found = {key(identity): identity}
    distinct = {key(generator): generator for generator in generators}

    def products(known: Hashable) -> Iterator[Hashable]:
        for generator in distinct.values():
            product = generator[found[known]]
            product_key = key(product)
            found.setdefault(product_key, product)
            yield product_key

    reachable([key(identity)], products, enough=MOST_LISTED + 1)
    return found if len(found) <= MOST_LISTED else None
