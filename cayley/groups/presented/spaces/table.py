"""A space that has been listed in full."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from operator import methodcaller

import numpy as np

from cayley.groups.base import State
from cayley.groups.permutation.arithmetic import map_power
from cayley.groups.presented.spaces.words import WordSpace
from cayley.orbits.machines import Machine, Tracks
from cayley.orbits.packing import Codec, Packable, lay_out
from cayley.words import Alphabet, Word
from solvers.support.numbers import Ints

NO_COLUMN = -1
SHORT_WORD = 64
"""A word that takes more look-ups than this is worked out for every state at once."""
_SAMPLE = 16
"""How many images nearly always tell one map of the states from any other."""


class TableSpace(WordSpace, Packable):
    """The states 0 … n−1, all reached from 0, with a column of `table` for each generator.

    `columns[2 * g]` is the column of generator g, and `columns[2 * g + 1]` that of its inverse,
    or `NO_COLUMN`.

    >>> triangle = TableSpace(Alphabet(("a",)), np.array([[1], [2], [0]]), [0, NO_COLUMN])
    >>> triangle.mover(((0, -1),))(0)
    2
    """

    origin = 0
    _radius = None

    def __init__(self, alphabet: Alphabet, table: Ints, columns: Sequence[int]) -> None:
        self.alphabet = alphabet
        self.table = table
        self.columns = columns
        self.allow(len(table))

    def images(self, word: Word) -> Ints:
        """Return where `word` takes each state."""
        maps = (map_power(*self._column(*syllable)) for syllable in word)
        images = next(maps, None)
        if images is None:
            return np.arange(self.size(), dtype=np.int32)
        for then in maps:
            images = then[images]
        return images

    def _column(self, generator: int, exponent: int) -> tuple[Ints, int]:
        """Return a column, and the power of it that is this power of the generator."""
        backwards = self.columns[2 * generator + 1]
        if exponent < 0 and backwards != NO_COLUMN:
            return self.table[:, backwards], -exponent
        return self.table[:, self.columns[2 * generator]], exponent

    def mover(self, word: Word) -> Callable[[State], State]:
        # Naming one state should not cost a pass over the whole table.
        lookups = sum(exponent.bit_count() for _, exponent in word)
        if lookups > SHORT_WORD or any(abs(exponent) > self.size() for _, exponent in word):
            return self.images(word).item
        return _ColumnsInTurn([column for syllable in word for column in self._factors(*syllable)])

    def _factors(self, generator: int, exponent: int) -> list[Ints]:
        """Return maps whose product is a power of a generator: one for each bit of the exponent."""
        sign = 1 if exponent > 0 else -1
        if (generator, sign) not in self._squarings:
            self._squarings[generator, sign] = [map_power(*self._column(generator, sign))]
        squarings = self._squarings[generator, sign]
        while len(squarings) < exponent.bit_length():
            squarings.append(squarings[-1][squarings[-1]])
        return [column for bit, column in enumerate(squarings) if abs(exponent) >> bit & 1]

    @cached_property
    def _squarings(self) -> dict[tuple[int, int], list[Ints]]:
        """By generator and sign: the maps of its powers 1, 2, 4, …, as far as they are needed."""
        return {}

    def effect(self, word: Word) -> Hashable:
        return _StateMap(self.images(word))

    def size(self) -> int:
        return len(self.table)

    def random_state(self, rng: np.random.Generator) -> State:
        """Return a state drawn uniformly."""
        # The table's own numbering depends on which enumeration closed first. This one does not.
        return (self._tree or self._widen()).state(int(rng.integers(self.size())))

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Machine]]:
        fields = lay_out([(self.size() - 1).bit_length()])
        images = np.empty((self.size(), len(moves)), dtype=np.int32)
        for column, move in enumerate(moves):
            images[:, column] = self.images(move)
        codec = Codec(fields, np.atleast_1d, methodcaller("item"))
        yield codec, Tracks(fields, images, np.zeros(1, dtype=np.int64))


class _ColumnsInTurn:
    """Follows some columns, one after another."""

    def __init__(self, columns: list[Ints]) -> None:
        self.columns = columns

    def __call__(self, state: int) -> int:
        for column in self.columns:
            state = column.item(state)
        return state


class _StateMap:
    """A map of the states that is quick to hash."""

    def __init__(self, images: Ints) -> None:
        self.images = images
        self.sample = tuple(images[:_SAMPLE].tolist())

    def __hash__(self) -> int:
        return hash(self.sample)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _StateMap) or self.sample != other.sample:
            return False
        return np.array_equal(self.images, other.images)
