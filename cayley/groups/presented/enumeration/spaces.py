"""The spaces that coset enumeration finds."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.enumeration.cosets import CosetAction
from cayley.groups.presented.spaces.table import SHORT_WORD, TableSpace
from cayley.groups.presented.spaces.words import WordSpace
from cayley.orbits.machines import CosetRanks
from cayley.orbits.packing import Codec, lay_out
from cayley.words.alphabet import Alphabet
from cayley.words.syllables import Word, length
from solvers.support.numbers import Ints

_MOST_TWISTS = 512
"""With more, the table of their products would not stay in the cache."""


class CosetSpace(TableSpace):
    """The pair (c, t) of an action is the state c·order + t. Moves of one letter need no table."""

    def __init__(
        self, alphabet: Alphabet, action: CosetAction, columns: Sequence[int], regular: bool
    ) -> None:
        self.alphabet = alphabet
        self.action = action
        self.columns = columns
        self.regular = regular
        """Whether the states are the group's own elements."""
        self.allow(self.size())

    def __getstate__(self) -> dict[str, Any]:
        # The maps of a cyclic group are a view, which would be written out in full.
        state = super().__getstate__()
        state.pop("_maps", None)
        return state

    @cached_property
    def _maps(self) -> Ints:
        return self.action.twist_maps()

    @cached_property
    def table(self) -> Ints:  # type: ignore[override]
        return self.action.table()

    def size(self) -> int:
        return int(self.action.size())

    def _spelled(self, word: Word) -> list[int]:
        return [self.columns[2 * g + (n < 0)] for g, n in word for _ in range(abs(n))]

    def mover(self, word: Word) -> Callable[[State], State]:
        if length(word) > SHORT_WORD:
            return super().mover(word)
        return partial(self._follow, self._spelled(word))

    def _follow(self, columns: list[int], state: int) -> int:
        targets, twists, order, _ = self.action
        coset, point = divmod(state, order)
        for x in columns:
            point = self._maps.item(twists.item(coset, x), point)
            coset = targets.item(coset, x)
        return int(coset * order + point)

    def effect(self, word: Word) -> Hashable:
        return self.mover(word)(self.origin) if self.regular else super().effect(word)

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        targets, twists, order, _ = self.action
        bits = (max(order, len(self._maps)) - 1).bit_length()
        fits = len(self._maps) <= _MOST_TWISTS and len(targets) << bits <= np.iinfo(np.int32).max
        if not fits or any(length(move) != 1 for move in moves):
            yield from super().packings(moves, roots, depth)
            return
        columns = [self._spelled(move)[0] for move in moves]
        steps = (targets << bits | twists).take(columns, axis=1).astype(np.int32, copy=False)
        point_type = np.int16 if order <= np.iinfo(np.int16).max else np.int32
        fields = lay_out([bits, (len(targets) - 1).bit_length()])
        codec = Codec(fields, partial(_point_and_coset, order), partial(_state_of, order))
        yield codec, CosetRanks(bits, steps, self._maps.astype(point_type, order="C"))


def _point_and_coset(order: int, state: int) -> tuple[int, int]:
    return state % order, state // order


def _state_of(order: int, point_and_coset: Ints) -> int:
    return int(point_and_coset.item(1) * order + point_and_coset.item(0))


class TwistedSpace(WordSpace):
    """A group too large to list, known by the cosets of a cyclic subgroup. A state is (t, c)."""

    origin = (0, 0)

    def __init__(self, alphabet: Alphabet, action: CosetAction, columns: Sequence[int]) -> None:
        self.alphabet = alphabet
        self.action = action
        self.columns = columns

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(self._follow, word)

    def _follow(self, word: Word, state: State) -> tuple[int, int]:
        twist, coset = state
        for generator, exponent in word:
            column = self.columns[2 * generator + (exponent < 0)]
            added, coset = self._repeat(column, abs(exponent), coset)
            twist += added
        if self.action.order:
            twist %= self.action.order
        return twist, coset

    def _repeat(self, column: int, times: int, start: int) -> tuple[int, int]:
        """Follow a column so many times. Return the twist that it adds, and the coset reached."""
        twist = 0
        coset = start
        left = times
        while left:
            twist += self.action.twists.item(coset, column)
            coset = self.action.targets.item(coset, column)
            left -= 1
            if coset == start:  # Every further lap adds the same twist.
                laps, left = divmod(times, times - left)
                twist *= laps
        return twist, coset

    def effect(self, word: Word) -> Hashable:
        return self._follow(word, self.origin)

    def size(self) -> int | float:
        return self.action.size()
