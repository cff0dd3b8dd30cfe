"""All the short words in a puzzle's moves: which are wasteful, and what to use instead."""

import math
from functools import cache, cached_property

import numpy as np

from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.routes.permutation.puzzle import Puzzle, row_keys
from solvers.support.numbers import Ints

__all__ = ["ShortWords"]

MOST_WORDS = 100_000
"""How many words are tried: about a twentieth of a second's work."""
MOST_IMAGES = 1 << 24
"""The same for puzzles of many places, counted in entries of permutations."""
LONGEST_WORD = 64
"""Words that hardly multiply, such as the powers of one move, are listed no further."""
LONGEST_SHORTENED = 100_000
"""A longer route is left as it is, since shortening it would take minutes and gigabytes."""
WINDOW_BEYOND = 8
"""A stretch of a route that a short word can replace is seldom more than this much longer."""


class ShortWords:
    """The words up to some length, numbered in shortlex order, less the wasteful ones.

    A word is wasteful if an earlier one does the same at no more cost; with `keep_ties`, at less
    cost. Of the cheapest routes the first in shortlex order has no wasteful part, so a search may
    skip all that have one. `follow` recognises them, as in Aho and Corasick's string matching.
    """

    def __init__(self, puzzle: Puzzle, *, keep_ties: bool = False) -> None:
        self.puzzle = puzzle
        self._moves = puzzle.moves.astype(np.min_scalar_type(puzzle.size))
        self._margin = int(keep_ties)
        self.effects = np.arange(puzzle.size, dtype=self._moves.dtype)[None]
        """What each word does, in the form of a move."""
        self.costs = [0]
        self._parents = [0]
        self._last_moves = [-1]
        self._cheapest = {self.effects.tobytes(): 0}
        self.follow = np.zeros((0, len(self._moves)), dtype=np.int32)
        """The automaton's state after each move, or −1 if that ends a wasteful word."""
        self.counts = [1]
        """How many words there are of each length."""

        suffixes = np.zeros(1, dtype=np.int32)
        room = min(MOST_WORDS, MOST_IMAGES // puzzle.size)
        for _ in range(LONGEST_WORD):
            suffixes = np.append(suffixes, self._lengthen(suffixes[len(self.follow) :]))
            room -= self.counts[-1] * len(self._moves)
            if room < 0 or not self.counts[-1]:
                break
        # The longest words have no rows, and act as their suffixes do.
        suffixes[: len(self.follow)] = np.arange(len(self.follow))
        self.follow = np.where(self.follow < 0, -1, suffixes[self.follow]).astype(np.int32)

    def _lengthen(self, suffixes: Ints) -> Ints:
        """Add a move to each longest word. Takes and returns the longest proper suffixes."""
        first = len(self.follow)
        follow = self.follow[suffixes] if first else np.zeros((1, len(self._moves)), np.int32)
        rows, moves = np.nonzero(follow >= 0)
        effects = np.take_along_axis(self.effects[first + rows], self._moves[moves], axis=1)
        costs = np.array(self.costs[first:])[rows] + self.puzzle.costs[moves]
        numbers = np.full(len(rows), -1)
        for place, (key, cost) in enumerate(zip(row_keys(effects), costs.tolist(), strict=True)):
            rival = self._cheapest.get(key)
            if rival is None or cost < self.costs[rival] + self._margin:
                numbers[place] = self._cheapest[key] = len(self.costs)
                self.costs.append(cost)
        kept = numbers >= 0
        new_suffixes: Ints = follow[rows[kept], moves[kept]]
        follow[rows, moves] = numbers
        self.follow = np.vstack([self.follow, follow])
        self.effects = np.vstack([self.effects, effects[kept]])
        self._parents += (first + rows[kept]).tolist()
        self._last_moves += moves[kept].tolist()
        self.counts.append(len(new_suffixes))
        return new_suffixes

    @property
    def growth(self) -> float:
        """About how many times as many words there are for each further move."""
        return max(self.counts[-1] / self.counts[-2], 1.0)

    def spell(self, number: int) -> list[int]:
        """Return the moves of a word."""
        moves = []
        while number:
            moves.append(self._last_moves[number])
            number = self._parents[number]
        return moves[::-1]

    @cached_property
    def inverses(self) -> list[tuple[list[int], int]]:
        """For each move, a word and how often to repeat it to undo the move."""
        inverses = []
        for move, image in enumerate(self.puzzle.images):
            number = self._cheapest.get(image.astype(self._moves.dtype).tobytes())
            if number is None:
                cycle_lengths = np.bincount(orbit_numbers(image[None]))
                order = math.lcm(*cycle_lengths[cycle_lengths > 0].tolist())
                inverses.append(([move], order - 1))
            else:
                inverses.append((self.spell(number), 1))
        return inverses

    def shorten(self, route: list[int]) -> list[int]:
        """Return the route with stretches replaced by cheaper words, until none can be."""
        if len(route) > LONGEST_SHORTENED:
            return route
        while True:
            shorter = self._cheapest_rewriting(self._gathered(route))
            if self.puzzle.cost(shorter) >= self.puzzle.cost(route):
                return route
            route = shorter

    def _gathered(self, route: list[int]) -> list[int]:
        """Return the route with moves merged into earlier ones, across those they commute with."""

        @cache
        def commute(one: int, other: int) -> bool:
            return self._effect(one, other) == self._effect(other, one)

        @cache
        def merged(one: int, other: int) -> list[int] | None:
            number = self._cheapest.get(self._effect(one, other))
            if number is None or self.costs[number] >= self.puzzle.cost([one, other]):
                return None
            return self.spell(number)

        gathered: list[int] = []
        for move in route:
            word = None
            for place in reversed(range(len(gathered))):
                word = merged(gathered[place], move)
                if word is not None or not commute(gathered[place], move):
                    break
                if gathered[place] == move:  # That copy has already looked further back.
                    break
            if word is None:
                gathered.append(move)
            else:
                gathered[place : place + 1] = word
        return gathered

    def _effect(self, first: int, second: int) -> bytes:
        return bytes(self._moves[first].take(self._moves[second]).data)

    def _cheapest_rewriting(self, route: list[int]) -> list[int]:
        moves = self._moves[route]
        # For each end of a stretch: its start, and the word that does the same.
        stretches: list[list[tuple[int, int]]] = [[] for _ in range(len(route) + 1)]
        effects = moves
        for length in range(1, min(len(route), len(self.counts) + WINDOW_BEYOND) + 1):
            for start, number in enumerate(map(self._cheapest.get, row_keys(effects))):
                if number is not None:
                    stretches[start + length].append((start, number))
            effects = np.take_along_axis(effects[:-1], moves[length:], axis=1)

        costs = [0]
        choices = [(0, 0)]
        for ending in stretches[1:]:
            start, number = min(ending, key=lambda way: costs[way[0]] + self.costs[way[1]])
            costs.append(costs[start] + self.costs[number])
            choices.append((start, number))
        backwards: list[int] = []
        end = len(route)
        while end:
            end, number = choices[end]
            backwards += self.spell(number)[::-1]
        return backwards[::-1]
