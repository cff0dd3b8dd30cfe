"""Anderson's acceleration (1965): the blend of recent iterates that leaves the least change."""

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats

MEMORY = 5


class Anderson:
    """Removes the few slow modes that hold an iteration back. It keeps its history in float32."""

    def __init__(self, values: Floats) -> None:
        self.before, self.count = values.copy(), 0
        self.change, self.jump = np.zeros((2, len(values)), np.float32)
        self.turns, self.moves = np.zeros((2, MEMORY, len(values)), np.float32)
        """How the change, and the iterate, differed from one step to the next."""
        self.products = np.zeros((MEMORY, MEMORY))

    def mix(self, values: Floats) -> None:
        """Replace `values`, which are one step on from the last that this returned."""
        row, used = (self.count - 1) % MEMORY, min(self.count, MEMORY)
        _record(values, self.before, self.change, self.jump, self.turns[row], self.moves[row])
        self.count += 1
        if used:
            turns = self.turns[:used]
            # Unlike BLAS, einsum adds in one order whatever the threads.
            fresh = np.einsum("ki,i", turns, self.turns[row])
            self.products[row, :used] = self.products[:used, row] = fresh
            sizes = np.sqrt(self.products.diagonal()[:used])
            scaled = self.products[:used, :used] / sizes / sizes[:, None] + 1e-5 * np.eye(used)
            if np.isfinite(scaled).all():
                weights = np.linalg.solve(scaled, np.einsum("ki,i", turns, self.change) / sizes)
                blend = (-weights / sizes).astype(np.float32)
                np.einsum("k,ki", blend, self.moves[:used], out=self.jump)
                values += self.jump
        self.before[:] = values


@adaptive
def _record(
    values: Floats, before: Floats, change: Numbers, jump: Numbers, turn: Numbers, move: Numbers
) -> None:
    for state in range(len(values)):
        step = values[state] - before[state]
        turn[state], move[state] = step - change[state], step + jump[state]
        change[state], jump[state] = step, 0
