"""Elements of a puzzle's group in batches, each with a word that is spelled out only on demand."""

from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.routes.permutation.puzzle import random_keys
from cayley.routes.permutation.words import ShortWords
from solvers.support.numbers import Floats, Ints

__all__ = ["Elements", "StraightLineProgram"]


@dataclass(frozen=True)
class Elements:
    """Permutations in the form of moves, and the lines of a program that make them."""

    effects: Ints
    lines: Ints
    """~n stands for the inverse of line n."""
    costs: Floats
    inverse_costs: Floats
    lengths: Floats
    """How many moves each takes to spell. Costs do not tell, where some moves are dear."""
    inverse_lengths: Floats

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Ints | slice) -> "Elements":
        return Elements(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Elements") -> "Elements":
        columns = zip(vars(self).values(), vars(other).values(), strict=True)
        return Elements(*map(np.concatenate, columns))

    def inverse(self) -> "Elements":
        """Return the inverse of each."""
        return Elements(
            invert(self.effects),
            ~self.lines,
            costs=self.inverse_costs,
            inverse_costs=self.costs,
            lengths=self.inverse_lengths,
            inverse_lengths=self.lengths,
        )

    def distinct(self) -> "Elements":
        """Return the cheapest copy of each but the identity, in order of cost."""
        size = self.effects.shape[1]
        order = np.argsort(self.costs, kind="stable")
        hashes = (self.effects - np.arange(size)) @ random_keys(size)
        values, firsts = np.unique(hashes[order], return_index=True)
        return self[order[np.sort(firsts[values != 0])]]


class StraightLineProgram:
    """A straight-line program: the moves, the empty word, then products of two earlier lines."""

    def __init__(self, words: ShortWords) -> None:
        puzzle = words.puzzle
        self._inverses = words.inverses
        self._empty = len(puzzle.moves)
        self._factors = [np.zeros((self._empty + 1, 2), dtype=np.int64)]
        self._length = self._empty + 1
        effects = np.vstack([puzzle.moves, np.arange(puzzle.size)]).astype(words.effects.dtype)
        undoing_costs = [float(puzzle.cost(word) * times) for word, times in self._inverses]
        undoing_lengths = [float(len(word) * times) for word, times in self._inverses]
        letters = Elements(
            effects,
            np.arange(self._length),
            costs=np.append(puzzle.costs, 0.0),
            inverse_costs=np.append(undoing_costs, 0.0),
            lengths=np.append(np.ones(self._empty), 0.0),
            inverse_lengths=np.append(undoing_lengths, 0.0),
        )
        self.moves = letters[:-1]
        self.identity = letters[-1:]

    def product(self, first: Elements, *others: Elements) -> Elements:
        """Return, row by row, the first followed by the others."""
        for second in others:
            self._factors.append(np.column_stack([first.lines, second.lines]))
            self._length += len(first)
            first = Elements(
                np.take_along_axis(first.effects, second.effects, axis=1),
                np.arange(self._length - len(first), self._length),
                first.costs + second.costs,
                first.inverse_costs + second.inverse_costs,
                first.lengths + second.lengths,
                first.inverse_lengths + second.inverse_lengths,
            )
        return first

    def elements(self, words: list[list[int]]) -> Elements:
        """Return the element that each word makes."""
        letters = self.moves + self.identity
        padded = np.array(list(zip_longest(*words, fillvalue=self._empty)), dtype=np.int64)
        empty = letters[np.full(len(words), self._empty)]
        return reduce(self.product, (letters[column] for column in padded), empty)

    def commutator(self, one: Elements, other: Elements) -> Elements:
        """Return the commutator of each pair of rows."""
        return self.product(one, other, one.inverse(), other.inverse())

    def power(self, element: Elements, exponent: int) -> Elements:
        """Return a positive power of each."""
        if exponent == 1:
            return element
        root = self.power(element, exponent // 2)
        return self.product(root, root, *[element] * (exponent % 2))

    def spell(self, line: int) -> list[int]:
        """Return the moves of a line."""
        if len(self._factors) > 1:
            self._factors = [np.vstack(self._factors)]
        factors = self._factors[0]
        moves: list[int] = []
        waiting = [line]
        while waiting:
            line = waiting.pop()
            if line > self._empty:
                waiting += factors[line, ::-1].tolist()
            elif ~line > self._empty:
                waiting += (~factors[~line]).tolist()
            elif 0 <= line < self._empty:
                moves.append(line)
            elif 0 <= ~line < self._empty:
                word, times = self._inverses[~line]
                moves += word * times
        return moves
