"""The linear system for the total reward of a Markov chain that ends."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from solvers.numerics.searches import NeighbourTable
from solvers.numerics.vectors import Numbers
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats, Ints
from solvers.support.threads import in_blocks

CHUNK = 1024
"""Sums are taken over this many states at a time, wherever the threads' shares end."""


class LinearSystem(NamedTuple):
    """The system (diagonal − moves) · values = reward, with the moves in compressed rows."""

    first: Ints
    target: Ints
    weight: Numbers
    diagonal: Numbers
    reward: Numbers
    ending: Numbers = np.zeros(0)
    """Each row's sum, found without subtracting. Only exact work may leave it out."""
    common_weight: float = 0.0
    """The weight of every move, where they all have the same. Then `weight` need not be read."""

    @property
    def breadth(self) -> float:
        """The moves of an average state."""
        return len(self.target) / len(self.reward)

    def row(self, state: int) -> Ints:
        """Return where the moves of one state lead."""
        return self.target[self.first[state] : self.first[state + 1]]

    def links(self) -> NeighbourTable:
        """Return the moves that have some weight."""
        return NeighbourTable(
            self.first, self.target.astype(np.int32), np.asarray(self.weight != 0)
        )

    def multiply(self, vector: Floats, out: Floats) -> Any:
        """Write the matrix times `vector` to `out`, and return their dot product."""
        sums = np.empty(-(-len(out) // CHUNK))
        in_blocks(partial(_multiply, self, vector, out, sums), 0, len(sums), self.breadth * CHUNK)
        return sums.sum()


@adaptive
def _multiply(
    system: LinearSystem, vector: Floats, out: Floats, sums: Floats, low: int, high: int
) -> None:
    for chunk in range(low, high):
        product = 0.0
        for signed in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(out))):
            state = np.uint64(signed)
            entries = range(system.first[state], system.first[np.uint64(signed + 1)])
            ahead = 0.0
            if system.common_weight:
                for entry in entries:
                    ahead += vector[system.target[np.uint64(entry)]]
                ahead *= system.common_weight
            else:
                for entry in entries:
                    place = np.uint64(entry)
                    ahead += system.weight[place] * vector[system.target[place]]
            out[state] = system.diagonal[state] * vector[state] - ahead
            product += out[state] * vector[state]
        sums[chunk] = product
