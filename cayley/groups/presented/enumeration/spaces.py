"""The spaces that coset enumeration finds."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from cayley.groups.base import State
from cayley.groups.presented.enumeration.cosets import Cosets
from cayley.groups.presented.shortlex import Worded, WordTable
from cayley.orbits import machines
from cayley.orbits.packing import Codec, lay_out
from cayley.words.alphabet import Alphabet, Word, length
from solvers.support.numbers import Ints

_MOST_TWISTS = 512


class Listed(WordTable):
    """The pair (c, t) of `Cosets` is the state c·order + t. Moves of one letter need no table."""

    def __init__(
        self, alphabet: Alphabet, cosets: Cosets, columns: Sequence[int], regular: bool
    ) -> None:
        self.alphabet, self.cosets, self.columns, self.regular = alphabet, cosets, columns, regular
        self._maps = cosets.twist_maps()
        self.allow(self.size())

    @cached_property
    def table(self) -> Ints:  # type: ignore[override]
        return self.cosets.table()

    def size(self) -> int:
        return int(self.cosets.size())

    def _spelled(self, word: Word) -> list[int]:
        return [self.columns[2 * g + (n < 0)] for g, n in word for _ in range(abs(n))]

    def mover(self, word: Word) -> Callable[[State], State]:
        if length(word) > 64:
            return super().mover(word)
        return partial(self._follow, self._spelled(word))

    def _follow(self, columns: list[int], state: int) -> int:
        targets, twists, order, _ = self.cosets
        coset, point = divmod(state, order)
        for x in columns:
            coset, point = targets.item(coset, x), self._maps.item(twists.item(coset, x), point)
        return int(coset * order + point)

    def effect(self, word: Word) -> Hashable:
        return self.mover(word)(self.origin) if self.regular else super().effect(word)

    def packings(
        self, moves: Sequence[Word], roots: Sequence[State], depth: int
    ) -> Iterator[tuple[Codec, Any]]:
        targets, twists, order, _ = self.cosets
        bits = (max(order, len(self._maps)) - 1).bit_length()
        long_moves = any(length(move) != 1 for move in moves)
        if long_moves or len(self._maps) > _MOST_TWISTS or len(targets) << bits >= 2**31:
            yield from super().packings(moves, roots, depth)
            return
        columns = [self._spelled(move)[0] for move in moves]
        steps = (targets << bits | twists).take(columns, axis=1).astype(np.int32, copy=False)
        maps: Any = self._maps.astype(np.int16 if order < 2**15 else np.int32, order="C")
        codec = Codec(
            lay_out([bits, (len(targets) - 1).bit_length()]),
            lambda state: divmod(state, order)[::-1],
            lambda pair: pair.item(1) * order + pair.item(0),
        )
        yield codec, machines.CosetRanks(bits, steps, maps)


class Twisted(Worded):
    """A group too large to list, known by the cosets of a cyclic subgroup. See `Cosets`."""

    origin = (0, 0)

    def __init__(self, alphabet: Alphabet, cosets: Cosets, columns: Sequence[int]) -> None:
        self.alphabet, self.cosets, self.columns = alphabet, cosets, columns

    def mover(self, word: Word) -> Callable[[State], State]:
        return partial(self._follow, word)

    def _follow(self, word: Word, state: State) -> tuple[int, int]:
        (twist, coset), (targets, twists, order, _) = state, self.cosets
        for generator, exponent in word:
            column, left = self.columns[2 * generator + (exponent < 0)], abs(exponent)
            first, before = coset, twist
            while left:
                twist, coset = twist + twists.item(coset, column), targets.item(coset, column)
                left -= 1
                if coset == first:  # Every further lap adds the same twist.
                    laps, left = divmod(left, abs(exponent) - left)
                    twist += laps * (twist - before)
        return twist % order if order else twist, coset

    def effect(self, word: Word) -> Hashable:
        return self._follow(word, self.origin)

    def size(self) -> int | float:
        return self.cosets.size()
