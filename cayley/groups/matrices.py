"""Groups and monoids of matrices, modulo n or over the integers."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, combinations, islice
from typing import Any

from cayley.groups.base import Concrete, State
from cayley.groups.given import integer, named
from cayley.orbits.machines import Machine
from cayley.orbits.packing import MOST_BITS, Change, Codec, Packable, affine, lay_out
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Ints

__all__ = ["Matrices", "matrices"]

Matrix = tuple[tuple[int, ...], ...]
Columns = list[tuple[int, list[tuple[int, int]]]]
"""The columns in which a matrix is not the identity, with the rows and entries that are not 0."""

_MOST_DIGITS = 1000
_LARGEST = 10**_MOST_DIGITS


def matrices(generators: Mapping[str, Any], modulus: int | None = None) -> "Matrices":
    """Return the group of these square matrices, with entries modulo `modulus` or in the integers.

    Arithmetic is exact. If some generator has no inverse with such entries, they make a monoid.
    An element is a tuple of rows.

    >>> shears = matrices({"a": [[1, 1], [0, 1]], "b": [[1, 0], [1, 1]]}, modulus=5)
    >>> shears.mover(shears.alphabet.read("a^-1 b"))(shears.origin)
    ((0, 4), (1, 1))
    """
    given = named(generators, "matrices", '{"a": [[1, 1], [0, 1]]}')
    if modulus is not None and integer(modulus, "modulus") < 2:
        raise InputError(
            f"modulus must be at least 2, not {modulus}. Leave it out for the integers."
        )
    modulus = int(modulus or 0)
    read = {name: _read(matrix, modulus, f"Generator {name}") for name, matrix in given.items()}
    first, size = next((name, len(matrix)) for name, matrix in read.items())
    for name, matrix in read.items():
        if len(matrix) != size:
            raise InputError(
                f"Generator {name} is {len(matrix)} by {len(matrix)}, but {first} has {size} rows."
            )
    return Matrices(read, modulus)


def _read(given: Any, modulus: int, what: str) -> Matrix:
    rows = given.tolist() if hasattr(given, "tolist") else given
    square = isinstance(rows, list | tuple) and all(
        isinstance(row, list | tuple) and len(row) == len(rows) for row in rows
    )
    if not square or not rows:
        raise InputError(
            f"{what} must be a square matrix, such as [[1, 1], [0, 1]], not {shorten(repr(given))}."
        )
    entry = f"An entry of {what[0].lower()}{what[1:]}"
    whole = [[x if type(x) is int else integer(x, entry) for x in row] for row in rows]
    return tuple(tuple(x % modulus if modulus else x for x in row) for row in whole)


def inverse(matrix: Matrix, modulus: int) -> Matrix | None:
    """Return the inverse with whole entries, if there is one, by elimination over the rationals."""
    size, determinant = len(matrix), Fraction(1)
    rows: list[list[Any]] = [
        [*row, *(int(i == j) for j in range(size))] for i, row in enumerate(matrix)
    ]
    for column in range(size):
        found = next((i for i in range(column, size) if rows[i][column]), None)
        if found is None:
            return None
        pivot, rows[found] = rows[found], rows[column]
        determinant *= (lead := pivot[column])
        rows[column] = pivot = [x and Fraction(x, lead) for x in pivot]
        for i, row in enumerate(rows):
            if i != column and row[column]:
                rows[i] = [x - row[column] * y for x, y in zip(row, pivot, strict=True)]
    whole = int(determinant)  # Up to a sign, which cancels below.
    if math.gcd(whole, modulus) != 1:
        return None
    scale = whole * pow(whole, -1, modulus) if modulus else 1
    return _read([[int(x * scale) for x in row[size:]] for row in rows], modulus, "An inverse")


def columns(matrix: Matrix) -> Columns:
    """Return what multiplying by `matrix` on the right does to a row."""
    listed = ([(i, x) for i, x in enumerate(column) if x] for column in zip(*matrix, strict=True))
    return [(j, terms) for j, terms in enumerate(listed) if terms != [(j, 1)]]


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
            elif abs(total) >= _LARGEST:
                raise LimitError(
                    f"A matrix entry has passed {_MOST_DIGITS:,} digits."
                    " Set modulus or radius, or use smaller powers."
                )
            after[column] = total
        rows.append(tuple(after))
    return tuple(rows)


class Matrices(Concrete, Packable):
    """Products of square matrices, as tuples of rows. A modulus of 0 stands for the integers."""

    def __init__(self, generators: dict[str, Matrix], modulus: int) -> None:
        self.generators, self.modulus = list(generators.values()), modulus
        self.inverses = [it for each in self.generators if (it := inverse(each, modulus))]
        self.alphabet = Alphabet(tuple(generators), len(self.inverses) == len(generators))
        axes = range(len(self.generators[0]))
        self.origin: Matrix = tuple(tuple(int(i == j) for j in axes) for i in axes)

    def matrix(self, word: Word) -> Matrix:
        """Return the product that `word` stands for."""
        product = self.origin
        for generator, exponent in word:
            power = factor = (self.generators if exponent > 0 else self.inverses)[generator]
            for bit in bin(abs(exponent))[3:]:
                power = self.product(power, power)
                if bit == "1":
                    power = self.product(power, factor)
            product = self.product(product, power)
        return product

    def product(self, left: Matrix, right: Matrix) -> Matrix:
        """Return left × right."""
        return times(columns(right), self.modulus, left)

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(times, columns(self.matrix(word)), self.modulus)

    def state(self, element: Any) -> State:
        matrix, size = _read(element, self.modulus, "A state that is not a word"), len(self.origin)
        if len(matrix) != size:
            raise InputError(f"{shorten(matrix)} is not {size} × {size}, as the generators are.")
        return matrix

    def label(self, state: State) -> str:
        return self._blanks % tuple(chain.from_iterable(state))

    @cached_property
    def _blanks(self) -> str:
        return f"[{'; '.join(' '.join(['%d'] * len(row)) for row in self.origin)}]"

    def effect(self, word: Word) -> Hashable:
        return self.matrix(word)

    def size(self) -> float | None:
        return math.inf if self._has_infinite_order else None

    @cached_property
    def _has_infinite_order(self) -> bool:
        """Whether a trace proves it. With finitely many powers, eigenvalues are 0 or roots of 1."""
        if self.modulus:
            return False
        pairs = islice(combinations(self.generators, 2), 20)
        for matrix in [*self.generators, *(self.product(*pair) for pair in pairs)]:
            power = matrix
            for _ in range(6):
                trace = sum(row[i] for i, row in enumerate(power))
                if abs(trace) > len(power) or (trace == len(power) and power != self.origin):
                    return True
                power = self.product(power, matrix)
        return False

    def bound(self) -> int | None:
        return self.modulus ** len(self.origin) ** 2 or None

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        size, changed = len(self.origin), [columns(self.matrix(move)) for move in moves]
        weights = [sum(abs(x) for _, x in terms) for move in changed for _, terms in move]
        # Leave room for the largest sum that a move can make.
        room = MOST_BITS - max([1, *weights]).bit_length()
        if self.modulus:
            widths = [(self.modulus - 1).bit_length()]
        else:
            widths = sorted({max(2, min(room, bits)) for bits in (64 // size**2, 8, 16, 32, room)})
        for bits in (bits for bits in widths if bits <= room):
            low = 0 if self.modulus else -(1 << bits - 1)
            changes: list[list[Change]] = [
                [
                    (row + j, low * (sum(x for _, x in terms) - 1), {row + i: x for i, x in terms})
                    for row in range(0, size * size, size)
                    for j, terms in move
                ]
                for move in changed
            ]
            fields = lay_out([bits] * size**2)
            codec = Codec(fields, partial(_entries, low), partial(_rows, low, size))
            yield codec, affine(fields, [self.modulus] * size**2, changes)


def _entries(low: int, matrix: Matrix) -> list[int]:
    return [x - low for row in matrix for x in row]


def _rows(low: int, size: int, entries: Ints) -> Matrix:
    return tuple(map(tuple, (entries + low).reshape(size, size).tolist()))
