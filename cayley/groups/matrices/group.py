"""Products of square matrices, as states."""

import math
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, combinations, islice
from typing import Any

from cayley.groups.base import Concrete, State
from cayley.groups.matrices.action import VectorAction, vector_action
from cayley.groups.matrices.arithmetic import (
    Columns,
    Matrix,
    columns,
    identity,
    inverse,
    read_matrix,
    times,
)
from cayley.orbits.machines import WORD_BITS, Machine
from cayley.orbits.packing import MOST_BITS, Change, Codec, Packable, affine, lay_out
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints

__all__ = ["Matrices"]

PAIRS_TRIED = 20
"""How many products of two generators are tested for infinite order, besides the generators."""
POWERS_TRIED = 6
"""Up to this power, the traces of a 2 × 2 or 3 × 3 matrix show whether its order is infinite."""
ENTRY_BITS = (8, 16, 32)
"""The widths that are tried in turn for integer entries, whose size cannot be foreseen."""

_LABEL = re.compile(r"\s*\[\s*-?\d+(?:[\s;]+-?\d+)*+\s*\]\s*")


class Matrices(Concrete, Packable):
    """Products of square matrices, as tuples of rows. A modulus of 0 stands for the integers."""

    def __init__(self, generators: dict[str, Matrix], modulus: int) -> None:
        self.generators = list(generators.values())
        self.modulus = modulus
        inverses = [inverse(generator, modulus) for generator in self.generators]
        self.inverses = [matrix for matrix in inverses if matrix]
        self.alphabet = Alphabet(tuple(generators), invertible=None not in inverses)
        self.origin: Matrix = identity(len(self.generators[0]))

    def matrix(self, word: Word) -> Matrix:
        """Return the product that `word` stands for."""
        product = self.origin
        for generator, exponent in word:
            factors = self.generators if exponent > 0 else self.inverses
            product = self.product(product, self._power(factors[generator], abs(exponent)))
        return product

    def product(self, left: Matrix, right: Matrix) -> Matrix:
        """Return left × right."""
        return times(columns(right), self.modulus, left)

    def _power(self, matrix: Matrix, exponent: int) -> Matrix:
        power = matrix
        for bit in f"{exponent:b}"[1:]:
            power = self.product(power, power)
            if bit == "1":
                power = self.product(power, matrix)
        return power

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(times, columns(self.matrix(word)), self.modulus)

    def effect(self, word: Word) -> Hashable:
        return self.matrix(word)

    def state(self, element: Any) -> State:
        matrix = read_matrix(element, self.modulus, "A state that is not a word")
        size = len(self.origin)
        if len(matrix) != size:
            raise InputError(f"{shorten(matrix)} is not {size} × {size}, as the generators are.")
        return matrix

    def parse(self, text: str) -> State | None:
        if not _LABEL.fullmatch(text):
            return None
        rows = text.strip().strip("[]").split(";")
        return self.state([[int(entry) for entry in row.split()] for row in rows])

    def label(self, state: State) -> str:
        return self._label_format % tuple(chain.from_iterable(state))

    @cached_property
    def _label_format(self) -> str:
        row = " ".join(["%d"] * len(self.origin))
        return f"[{'; '.join([row] * len(self.origin))}]"

    def generator_labels(self) -> dict[str, str]:
        return dict(zip(self.alphabet.names, map(self.label, self.generators), strict=True))

    def order(self) -> int | float | None:
        if self.size() is not None:
            return self.size()
        return self.action.chain.order if self.action else None

    @cached_property
    def action(self) -> VectorAction | None:
        """How the matrices permute row vectors, if they make a group and the vectors are few."""
        if not self.alphabet.invertible or self._has_infinite_order:
            return None
        return vector_action(self.generators, self.modulus)

    def size(self) -> int | float | None:
        """Leave a finite order to `order`: listing a small group is quicker than its chain."""
        return math.inf if self._has_infinite_order else self.known_order

    @cached_property
    def _has_infinite_order(self) -> bool:
        if self.modulus:
            return False
        pairs = islice(combinations(self.generators, 2), PAIRS_TRIED)
        products = (self.product(left, right) for left, right in pairs)
        return any(map(self._trace_is_too_large, chain(self.generators, products)))

    def _trace_is_too_large(self, matrix: Matrix) -> bool:
        """With finitely many powers, the eigenvalues are 0 or roots of 1."""
        size = len(matrix)
        power = matrix
        for _ in range(POWERS_TRIED):
            trace = sum(row[i] for i, row in enumerate(power))
            if abs(trace) > size or (trace == size and power != self.origin):
                return True
            power = self.product(power, matrix)
        return False

    def bound(self) -> int | None:
        return self.modulus ** len(self.origin) ** 2 or None

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        size = len(self.origin)
        changed = [columns(self.matrix(move)) for move in moves]
        for bits in self._entry_widths(changed):
            low = 0 if self.modulus else -(1 << bits - 1)
            fields = lay_out([bits] * size**2)
            codec = Codec(fields, partial(_entries, low), partial(_rows, low, size))
            changes = [_changes(move, size, low) for move in changed]
            yield codec, affine(fields, [self.modulus] * size**2, changes)

    def _entry_widths(self, moves: list[Columns]) -> list[int]:
        """Return the bits to try for an entry, leaving room for the largest sum of a move."""
        weights = [sum(abs(x) for _, x in terms) for move in moves for _, terms in move]
        room = MOST_BITS - max([1, *weights]).bit_length()
        if self.modulus:
            widths = {(self.modulus - 1).bit_length()}
        else:
            in_one_word = WORD_BITS // len(self.origin) ** 2
            widths = {max(2, min(room, bits)) for bits in (in_one_word, *ENTRY_BITS, room)}
        return sorted(bits for bits in widths if bits <= room)


def _changes(move: Columns, size: int, low: int) -> list[Change]:
    """Return what a move does to the fields, each of which holds its entry less `low`."""
    changes: list[Change] = []
    for row_start in range(0, size * size, size):
        for column, terms in move:
            constant = low * (sum(x for _, x in terms) - 1)
            changes.append((row_start + column, constant, {row_start + i: x for i, x in terms}))
    return changes


def _entries(low: int, matrix: Matrix) -> list[int]:
    return [x - low for row in matrix for x in row]


def _rows(low: int, size: int, entries: Ints) -> Matrix:
    return tuple(map(tuple, (entries + low).reshape(size, size).tolist()))
