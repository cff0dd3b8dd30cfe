"""What a presentation gives once its generators are made to commute."""

import math
from collections import Counter
from collections.abc import Iterable

from cayley.groups.presented.problem import WordProblem
from cayley.words.syllables import Word

Row = tuple[tuple[int, int], ...]
"""The generators whose exponents in a word do not add up to 0, with their sums."""


def is_plainly_infinite(problem: WordProblem) -> bool:
    """Return whether too few relators are left to make the abelian quotient finite."""
    return len(_exponent_sums([*problem.relators, *problem.subgroup])) < problem.generators


def abelian_quotient_size(problem: WordProblem) -> int | float:
    """Return how many states there are once the generators commute. There are no fewer before."""
    if is_plainly_infinite(problem):
        return math.inf
    orders, _ = abelianise(problem.generators, [*problem.relators, *problem.subgroup])
    return math.prod(orders) or math.inf


def abelianise(generators: int, words: Iterable[Word]) -> tuple[list[int], list[list[int]]]:
    """Return Zⁿ modulo `words` as a product of cyclic groups.

    The first list has their orders, where 0 is infinite. The second has each generator's
    coordinates. This is Smith's form, stopped as soon as the matrix is diagonal.

    >>> abelianise(2, [((0, 2), (1, -4)), ((1, 6),)])
    ([2, 6], [[1, -1], [0, 1]])
    """
    rows = _exponent_sums(words)
    coordinates = [[int(g == axis) for axis in range(generators)] for g in range(generators)]
    if any(len(row) > 1 for row in rows):
        rows, coordinates = _diagonalise(rows, coordinates)
    orders = [0] * generators
    for ((axis, order),) in rows:
        orders[axis] = math.gcd(orders[axis], order)
    return orders, coordinates


def _exponent_sums(words: Iterable[Word]) -> list[Row]:
    rows = []
    for word in words:
        sums: Counter[int] = Counter()
        for generator, exponent in word:
            sums[generator] += exponent
        rows.append(tuple(sorted((g, n) for g, n in sums.items() if n)))
    return list(filter(None, dict.fromkeys(rows)))


def _diagonalise(rows: list[Row], identity: list[list[int]]) -> tuple[list[Row], list[list[int]]]:
    """Take Hermite's form by rows and by columns in turn, since FLINT's Smith form has no bases."""
    from flint import fmpz_mat

    axes = range(len(identity))
    matrix = fmpz_mat([[sums.get(axis, 0) for axis in axes] for sums in map(dict, rows)])
    basis = fmpz_mat(identity)
    while True:
        matrix = matrix.hnf()
        rows = _exponent_sums(tuple(enumerate(map(int, row))) for row in matrix.tolist())
        if all(len(row) == 1 for row in rows):
            return rows, [list(map(int, row)) for row in basis.tolist()]
        by_columns, change = matrix.transpose().hnf(transform=True)
        matrix = by_columns.transpose()
        basis *= change.transpose()
