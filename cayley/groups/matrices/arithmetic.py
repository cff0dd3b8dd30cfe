"""Exact arithmetic on matrices, kept as tuples of rows. A modulus of 0 stands for the integers."""

import math
from typing import Any, TypeAlias

import numpy as np

from cayley.groups.foreign import SympyMatrix
from cayley.groups.given import integer
from solvers.support.errors import InputError, LimitError, shorten

__all__ = ["Columns", "Matrix", "columns", "identity", "inverse", "read_matrix", "times"]

Matrix: TypeAlias = tuple[tuple[int, ...], ...]
Columns: TypeAlias = list[tuple[int, list[tuple[int, int]]]]
"""The columns in which a matrix is not the identity, with the rows and entries that are not 0."""

MOST_DIGITS = 1000
"""Entries may double in length with each squaring, so a slip in an exponent must be stopped."""
_TOO_LARGE = 10**MOST_DIGITS


def read_matrix(given: Any, modulus: int, what: str) -> Matrix:
    """Return a square matrix of whole numbers as a user writes it. `what` begins any error."""
    rows = given
    if not isinstance(given, list | tuple) and isinstance(given, np.ndarray | SympyMatrix):
        rows = given.tolist()
    square = isinstance(rows, list | tuple) and all(
        isinstance(row, list | tuple) and len(row) == len(rows) for row in rows
    )
    if not square or not rows:
        raise InputError(
            f"{what} must be a square matrix, such as [[1, 1], [0, 1]], not {shorten(repr(given))}."
        )
    entry = f"An entry of {what[0].lower()}{what[1:]}"
    return _reduced([[integer(x, entry) for x in row] for row in rows], modulus)


def _reduced(rows: list[list[int]], modulus: int) -> Matrix:
    if modulus:
        rows = [[x % modulus for x in row] for row in rows]
    return tuple(map(tuple, rows))


def identity(size: int) -> Matrix:
    """Return the identity matrix."""
    return tuple(tuple(int(i == j) for j in range(size)) for i in range(size))


def inverse(matrix: Matrix, modulus: int) -> Matrix | None:
    """Return the inverse with whole entries, if there is one: the adjugate over the determinant.

    >>> inverse(((2, 1), (1, 2)), 4)
    ((2, 1), (1, 2))
    """
    from flint import fmpz_mat

    exact = fmpz_mat(matrix)
    determinant = int(exact.det())
    if math.gcd(determinant, modulus) != 1:
        return None
    scale = determinant * pow(determinant, -1, modulus) if modulus else 1
    return _reduced([[int(x * scale) for x in row] for row in exact.inv().tolist()], modulus)


def columns(matrix: Matrix) -> Columns:
    """Return what multiplying by `matrix` on the right does to a row."""
    changed = []
    for j, column in enumerate(zip(*matrix, strict=True)):
        terms = [(i, x) for i, x in enumerate(column) if x]
        if terms != [(j, 1)]:
            changed.append((j, terms))
    return changed


def times(changed: Columns, modulus: int, matrix: Matrix) -> Matrix:
    """Return the rows of `matrix`, each multiplied by the matrix that has these columns."""
    rows = []
    for row in matrix:
        after = list(row)
        for column, terms in changed:
            total = 0
            for i, factor in terms:
                total += row[i] * factor
            if modulus:
                total %= modulus
            elif abs(total) >= _TOO_LARGE:
                raise LimitError(
                    f"A matrix entry has passed {MOST_DIGITS:,} digits."
                    " Set modulus or radius, or use smaller powers."
                )
            after[column] = total
        rows.append(tuple(after))
    return tuple(rows)
