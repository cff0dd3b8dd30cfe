"""Solving one dense block in fractions. It runs as a script too, and so imports nothing of ours."""

import pickle
import sys
from typing import Any

Entries = list[tuple[int, int, Any]]
"""Rows, columns and fractions. Those that share a place are added."""


def solve_block(entries: Entries, given: list[Any]) -> list[Any]:
    """Return the solution of the square system with these entries and this right-hand side."""
    from flint import fmpq_mat

    size = len(given)
    matrix = fmpq_mat(size, size)
    for row, column, value in entries:
        matrix[row, column] += value
    return list(matrix.solve(fmpq_mat(size, 1, given)).entries())


if __name__ == "__main__":
    sys.path = pickle.load(sys.stdin.buffer)  # So that FLINT is found where the caller found it.
    pickle.dump(solve_block(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
