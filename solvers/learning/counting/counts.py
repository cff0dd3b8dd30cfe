"""The transitions that have been seen, laid out by state and by state-action pair."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.learning.engine.records import NO_CELL, Records
from solvers.support.numbers import Floats, Ints


class Groups:
    """The runs of equal keys in a sorted array."""

    def __init__(self, keys: Ints) -> None:
        self.firsts: Ints = np.flatnonzero(np.diff(keys, prepend=-1))
        self.sizes: Ints = np.diff(self.firsts, append=len(keys))

    def __len__(self) -> int:
        return len(self.firsts)

    def sum(self, by_member: NDArray[Any]) -> NDArray[Any]:
        """Return the total of each group."""
        return np.add.reduceat(by_member, self.firsts)

    def max(self, by_member: NDArray[Any]) -> NDArray[Any]:
        """Return the greatest of each group."""
        return np.maximum.reduceat(by_member, self.firsts)

    def argmax(self, by_member: NDArray[Any]) -> Ints:
        """Return the first of the greatest members of each group."""
        greatest = np.flatnonzero(by_member == self.spread(self.max(by_member)))
        return greatest[np.searchsorted(greatest, self.firsts)]

    def spread(self, by_group: NDArray[Any]) -> NDArray[Any]:
        """Return for each member the entry of its group."""
        return np.repeat(by_group, self.sizes)


class Moves(NamedTuple):
    """The distinct outcomes of each state, whatever the action: each is a target and a reward."""

    of_state: Groups
    of_transition: Ints
    example: Ints
    """By move, one of its transitions."""


class Counts:
    """Only the states where an action has been tried have numbers, and the finish has the last.

    A move to any other state is taken to stay put, which promises nothing that has not been seen.

    Attributes
    ----------
    state_cells, pair_cells
        The learner's cells, in order.
    of_pair, of_state
        The transitions of each pair, and the pairs of each state.
    count, source, target, reward, squares
        By transition.
    tries
        By pair.
    """

    def __init__(self, transitions: Records, cell_count: int) -> None:
        key = transitions["pair"].astype(np.int64) * cell_count + transitions["target"]
        order = np.argsort(key, kind="stable")
        self._of_target = Groups(key[order])
        pairs = transitions["pair"][order]
        sources = transitions["source"][order]
        self.of_pair = Groups(pairs)
        self.pair_cells: Ints = pairs[self.of_pair.firsts]
        owners = sources[self.of_pair.firsts]
        self.of_state = Groups(owners)
        self.state_cells: Ints = owners[self.of_state.firsts]

        self.numbers: Ints = np.full(cell_count, -1, np.int32)
        """By cell, the number of its state."""
        self.numbers[self.state_cells] = np.arange(self.finish)
        self.numbers[NO_CELL] = self.finish
        self.source: Ints = self.numbers[sources]
        targets = self.numbers[transitions["target"][order]]
        self.target: Ints = np.where(targets < 0, self.source, targets)
        self.count: Floats = transitions["count"][order].astype(float)
        self.reward: Floats = transitions["reward"][order]
        self.squares: Floats = transitions["squares"][order]
        self.tries: Floats = self.of_pair.sum(self.count)

    @property
    def finish(self) -> int:
        """The number that stands for any finish, which is also how many other states there are."""
        return len(self.state_cells)

    @cached_property
    def places(self) -> Ints:
        """By pair, the place of its action among those that are open."""
        return self.pair_cells - self.of_state.spread(self.state_cells) - 1  # type: ignore[no-any-return]

    @cached_property
    def largest_reward(self) -> float:
        """The largest for any pair and next state: a root mean square, where the reward varies."""
        squares = self._of_target.sum(self.count * self.reward**2 + self.squares)
        return math.sqrt(np.max(squares / self._of_target.sum(self.count)))

    @cached_property
    def moves(self) -> Moves:
        """The outcomes that the actions of a state may have in common."""
        key = self.source.astype(np.int64) * (self.finish + 1) + self.target
        order = np.lexsort((self.reward, key))
        is_new = np.diff(key[order], prepend=-1) != 0
        is_new[1:] |= np.diff(self.reward[order]) != 0
        of_transition = np.empty(len(order), np.int32)
        of_transition[order] = np.cumsum(is_new) - 1
        example = order[is_new]
        return Moves(Groups(self.source[example]), of_transition, example)
