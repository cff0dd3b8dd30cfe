"""How a space hands itself to the compiled search: states as keys, and moves as a machine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from cayley.orbits.machines import WORD_BITS, Affine, Fields, Machine
from cayley.orbits.query import State
from cayley.words import Word
from solvers.support.numbers import Ints

MOST_BITS = 62
"""The widest field. The sum of two still fits a signed word."""

Change = tuple[int, int, Mapping[int, int]]
"""A field, and its new value: a constant, and the factor of each field that adds to it."""


def lay_out(bits: Sequence[int]) -> Fields:
    """Return fields of these widths, none of which crosses from one word to the next."""
    words = []
    shifts = []
    word = used = 0
    for width in bits:
        if used + width > WORD_BITS or used == WORD_BITS:
            word += 1
            used = 0
        words.append(word)
        shifts.append(used)
        used += width
    masks = [(1 << width) - 1 for width in bits]
    return Fields(*(np.array(each, dtype=np.int64) for each in (words, shifts, masks)))


def affine(fields: Fields, modulus: Sequence[int], moves: Sequence[Sequence[Change]]) -> Affine:
    """Return the machine that makes these changes. Sums taken to a modulus must not be negative."""
    changes = []
    terms: list[tuple[int, int]] = []
    for move in moves:
        for field, constant, factors in move:
            changes.append((field, constant, len(terms), len(terms) + len(factors)))
            terms += factors.items()
    return Affine(
        fields,
        np.array(modulus, dtype=np.int64),
        any(sum(factors.values()) > 1 for move in moves for _, _, factors in move),
        np.array([0, *accumulate(map(len, moves))], dtype=np.int64),
        np.array(changes, dtype=np.int64).reshape(-1, 4),
        np.array(terms, dtype=np.int64).reshape(-1, 2),
    )


@dataclass(frozen=True)
class Codec:
    """Turns states into keys and back."""

    fields: Fields
    coordinates: Callable[[State], Sequence[int] | Ints | None]
    """A state that the search cannot meet may have none, or ones that do not fit."""
    state: Callable[[Ints], State]
    line: bool = False
    """Whether the keys that the search meets lie close together, like the points of a line."""

    @property
    def width(self) -> int:
        return int(self.fields.word[-1]) + 1

    def pack(self, state: State) -> Ints | None:
        """Return the key of a state, or None if it has none."""
        coordinates = self.coordinates(state)
        if coordinates is None:
            return None
        try:
            values = np.asarray(coordinates, dtype=np.int64)
        except OverflowError:
            return None
        if np.count_nonzero(values & ~self.fields.mask):
            return None
        return np.add.reduceat(values << self.fields.shift, self._first_fields)

    @cached_property
    def _first_fields(self) -> Ints:
        return np.searchsorted(self.fields.word, np.arange(self.width))

    def unpack(self, key: Ints) -> State:
        """Return the state that has this key."""
        return self.state((key[self.fields.word] >> self.fields.shift) & self.fields.mask)


class Packable(ABC):
    """What a space adds so that the compiled search can walk it."""

    @abstractmethod
    def size(self) -> int | float | None:
        """Return how many states the generators reach: `inf` if proved, None if not known."""

    @abstractmethod
    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        """Yield ways to walk `depth` moves from the roots. If one overflows, the next is tried."""

    def bound(self) -> int | float | None:
        """Return a number of states that no orbit exceeds, if one is known."""
        return self.size()
