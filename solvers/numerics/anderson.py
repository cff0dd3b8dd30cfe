"""Anderson's acceleration (1965): the blend of recent iterates that leaves the least change."""

import numpy as np

from solvers.numerics.vectors import Numbers
from solvers.support.jit import adaptive
from solvers.support.numbers import Floats

MEMORY = 5
"""How many steps are blended. Each costs a pass over the values, and more gained nothing."""
RIDGE = 1e-5
"""Keeps the least squares well posed when steps are parallel to within float32's rounding."""


class Anderson:
    """Removes the few slow modes that hold an iteration back. It keeps its history in float32.

    `before` is the iterate that the last step began from, `change` is what that step did to it,
    and `jump` is what mixing then added.
    """

    def __init__(self, values: Floats) -> None:
        self.before = values.copy()
        self.count = 0
        self.change, self.jump = np.zeros((2, len(values)), np.float32)
        self.change_differences, self.value_differences = np.zeros(
            (2, MEMORY, len(values)), np.float32
        )
        self.products = np.zeros((MEMORY, MEMORY))

    def mix(self, values: Floats) -> None:
        """Replace `values`, which are one step on from the last that this returned."""
        row = (self.count - 1) % MEMORY
        used = min(self.count, MEMORY)
        newest = self.change_differences[row], self.value_differences[row]
        _record(values, self.before, self.change, self.jump, *newest)
        self.count += 1
        if used:
            weights = self._weights(row, used)
            if np.isfinite(weights).all():
                np.einsum("k,ki", -weights, self.value_differences[:used], out=self.jump)
                values += self.jump
        self.before[:] = values

    def _weights(self, newest: int, used: int) -> Numbers:
        """Return the mixture of past differences that is nearest to the latest change."""
        differences = self.change_differences[:used]
        # Unlike BLAS, einsum adds in one order whatever the threads.
        products = np.einsum("ki,i", differences, differences[newest])
        self.products[newest, :used] = self.products[:used, newest] = products
        sizes = np.sqrt(self.products.diagonal()[:used])
        scaled = self.products[:used, :used] / np.outer(sizes, sizes) + RIDGE * np.eye(used)
        if not np.isfinite(scaled).all():
            return np.full(used, np.nan)
        weights = np.linalg.solve(scaled, np.einsum("ki,i", differences, self.change) / sizes)
        return np.asarray(weights / sizes, np.float32)


@adaptive
def _record(
    values: Floats,
    before: Floats,
    change: Numbers,
    jump: Numbers,
    change_difference: Numbers,
    value_difference: Numbers,
) -> None:
    """Write how the change and the values differ from the step before, and clear `jump`."""
    for state in range(len(values)):
        step = values[state] - before[state]
        change_difference[state] = step - change[state]
        value_difference[state] = step + jump[state]
        change[state] = step
        jump[state] = 0
