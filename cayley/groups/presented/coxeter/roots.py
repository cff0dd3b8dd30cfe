"""The minimal roots of a Coxeter group, of which there are finitely many, and their reflections.

See Brink and Howlett, "A finiteness property and an automatic structure for Coxeter groups" (1993).
"""

from collections import defaultdict

import numpy as np

from cayley.groups.presented.diagrams import ArtinDiagram
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

NOT_MINIMAL, NEGATIVE = -1, -2
"""In place of a reflection's number: it is no minimal root, or it is a simple root's negative."""

_MOST_ENTRIES = 30_000_000
"""Roots times generators: the symmetric group on 390 points, and 400 MB."""


def reflection_table(diagram: ArtinDiagram) -> Ints:
    """Return by minimal root and generator the root's reflection. The simple roots come first."""
    form = diagram.form
    gap = diagram.gap
    roots = list(np.eye(len(form)))
    depths = [0] * len(roots)
    alike: dict[tuple[int, bytes], list[int]] = defaultdict(list)

    def number_of(root: np.ndarray, depth: int) -> int:
        candidates = alike[depth, np.packbits(root > gap).tobytes()]
        for candidate in candidates:
            # Two minimal roots that differ have an inner product less than 1.
            if roots[candidate] @ form @ root > 1 - gap:
                return candidate
        candidates.append(len(roots))
        roots.append(root)
        depths.append(depth)
        return len(roots) - 1

    rows = []
    descents = []
    for number, root in enumerate(roots):
        if len(roots) * len(form) > _MOST_ENTRIES:
            raise LimitError(f"A Coxeter group with {len(form):,} generators is too large to use.")
        products = form @ root
        row = np.where(abs(products) < gap, number, NOT_MINIMAL).astype(np.int32)
        for generator in np.flatnonzero((products < -gap) & (products > gap - 1)):
            image = root.copy()
            image[generator] -= 2 * products[generator]
            row[generator] = number_of(image, depths[number] + 1)
            descents.append((row[generator], generator, number))
        rows.append(row)

    table = np.array(rows)
    np.fill_diagonal(table[: len(form)], NEGATIVE)
    for root_number, generator, lower in descents:
        table[root_number, generator] = lower
    return table
