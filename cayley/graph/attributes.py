"""The attributes of a graph's vertices, made when they are asked for."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.graph.views import Frozen
from solvers.mdp.model import TERMINAL, TURNS
from solvers.support.numbers import Floats

BLOCK = 4096
"""In a pass over all vertices, this many labels are spelled together."""


class VertexAttributes:
    """Makes the mappings that `graph.nodes` shows."""

    def __init__(self, expansion: Expansion) -> None:
        self.expansion = expansion
        self.vertices = expansion.vertices

    def of(self, vertex: int) -> Frozen:
        """Return the attributes of one vertex."""
        vertex = int(vertex)
        label = self.vertices.label(vertex)
        return self._attributes(
            vertex, label, self.expansion.turn.item(vertex), self._start.item(vertex)
        )

    def of_all(self) -> Iterator[Frozen]:
        """Yield the attributes of every vertex in turn."""
        count = len(self.vertices)
        for begin in range(0, count, BLOCK):
            block = range(begin, min(begin + BLOCK, count))
            labels = self.vertices.labels_at(block)
            turns = self.expansion.turn[begin : block.stop].tolist()
            starts = self._start[begin : block.stop].tolist()
            yield from map(self._attributes, block, labels, turns, starts)

    def _attributes(self, vertex: int, label: str, turn: int, start: float) -> Frozen:
        found = {"label": label, "terminal": turn == TERMINAL, "start": start}
        if turn != TERMINAL:
            found["turn"] = TURNS[turn]
        if self.vertices.reduced:
            found["size"] = self.vertices.size(vertex)
        return Frozen(found)

    @cached_property
    def _start(self) -> Floats:
        expansion = self.expansion
        weights = expansion.start_weights or 1 / max(len(expansion.starts), 1)
        probabilities = np.zeros(len(expansion))
        probabilities[expansion.starts] = weights
        return probabilities
