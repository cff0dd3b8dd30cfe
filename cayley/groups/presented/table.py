"""A space that has been listed in full, such as the cosets of a subgroup."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from numbers import Integral
from operator import methodcaller
from typing import Any

import numpy as np

from cayley.groups.base import Concrete, State
from cayley.groups.permutation.chain import map_power
from cayley.orbits.machines import Machine, Tracks
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints

__all__ = ["Table"]


class Table(Concrete, Packable):
    """The states 0 … n−1, all reached from 0, with a column of `table` for each generator.

    `columns[2 * g]` is the column of generator g, and `columns[2 * g + 1]` that of its inverse,
    or −1 if the table has none.

    >>> triangle = Table(Alphabet(("a",)), np.array([[1], [2], [0]]), [0, -1])
    >>> triangle.mover(((0, -1),))(0)
    2
    """

    origin = 0

    def __init__(self, alphabet: Alphabet, table: Ints, columns: Sequence[int] | Ints) -> None:
        self.alphabet, self.table, self.columns = alphabet, table, columns

    def images(self, word: Word) -> Ints:
        """Return where `word` takes each state."""
        images = None
        for generator, exponent in word:
            column, power = self._column(generator, exponent)
            then = map_power(column, power)
            images = then if images is None else then[images]
        return np.arange(len(self.table), dtype=np.int32) if images is None else images

    def _column(self, generator: int, exponent: int) -> tuple[Ints, int]:
        backwards = exponent < 0 and bool(self.columns[2 * generator + 1] >= 0)
        column = self.table[:, self.columns[2 * generator + backwards]]
        return column, -exponent if backwards else exponent

    def mover(self, word: Word) -> Callable[[State], State]:
        syllables = [self._column(*syllable) for syllable in word]
        powers = [power for _, power in syllables]
        # Naming one state should not cost a pass over the whole table.
        if powers == [1] or min(powers, default=0) < 0 or sum(powers) > 64:
            return self.images(word).item
        return _Letters([column for column, power in syllables for _ in range(power)])

    def state(self, element: Any) -> State:
        if isinstance(element, Integral) and 0 <= int(element) < len(self.table):
            return int(element)
        raise InputError(f"{shorten(repr(element))} is not an element. Write a state as a word.")

    def effect(self, word: Word) -> Hashable:
        return _Effect(self.images(word))

    def size(self) -> int:
        return len(self.table)

    def random_state(self, rng: np.random.Generator) -> State:
        """Return a state drawn uniformly."""
        return int(rng.integers(len(self.table)))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        fields = lay_out([(len(self.table) - 1).bit_length()])
        images = np.empty((len(self.table), len(moves)), dtype=np.int32)
        for column, move in enumerate(moves):
            images[:, column] = self.images(move)
        codec = Codec(fields, np.atleast_1d, methodcaller("item"))
        yield codec, Tracks(fields, images, np.zeros(1, dtype=np.int64))


class _Letters:
    """Follows some columns in turn."""

    def __init__(self, columns: list[Ints]) -> None:
        self.columns = columns

    def __call__(self, state: int) -> int:
        for column in self.columns:
            state = column.item(state)
        return state


class _Effect:
    """A map of the states, which its first few images nearly always tell from any other."""

    def __init__(self, images: Ints) -> None:
        self.images, self.sample = images, tuple(images[:16].tolist())

    def __hash__(self) -> int:
        return hash(self.sample)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, _Effect)
            and self.sample == other.sample
            and np.array_equal(self.images, other.images)
        )
