"""A puzzle as arrays, and what is known of one position."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from solvers.support.numbers import Floats, Ints

__all__ = [
    "TICKS",
    "Bracket",
    "Puzzle",
    "mixed",
    "random_keys",
    "row_keys",
    "whole_bounds",
    "whole_costs",
]

TICKS = 720_720_000
"""The cheapest move is cut into this many ticks. All small numbers divide it, so ratios such as
1 : 3 stay exact, and others are right to nine digits."""
MOST_TICKS = 1 << 40
"""The dearest move costs no more than this, so that millions of moves add up within 64 bits."""
ROUND_NUMBERS = (720_720, 60, 1)
"""If that leaves the cheapest move fewer ticks, a multiple of these keeps small ratios exact."""
ROUNDING = 1e-12
"""More than the relative error of a few operations on floats."""


@dataclass(frozen=True, eq=False)
class Puzzle:
    """Moves that permute coloured places, and the arrangements to be reached."""

    moves: Ints
    """After move m, place i holds what place moves[m, i] held."""
    costs: Ints
    """Whole numbers, so that equal sums compare equal."""
    goals: Ints
    """Each row gives the colour at every place."""

    @property
    def size(self) -> int:
        """The number of places."""
        return int(self.moves.shape[1])

    @cached_property
    def images(self) -> Ints:
        """Move m carries what is at place i to place images[m, i]."""
        return invert(self.moves)

    @cached_property
    def cheapest(self) -> int:
        """The cost of the cheapest move."""
        return int(min(self.costs, default=1))

    @cached_property
    def colour_count(self) -> int:
        """One more than the highest colour."""
        return int(self.goals.max(initial=0)) + 1

    @cached_property
    def backwards(self) -> "Puzzle":
        """The puzzle whose move m undoes our move m."""
        return Puzzle(self.images, self.costs, self.goals)

    def cost(self, route: list[int]) -> int:
        """Return the cost of these moves."""
        return sum(self.costs[route].tolist())

    def play(self, arrangement: Ints, route: list[int]) -> Ints:
        """Return the arrangement after these moves."""
        for move in route:
            arrangement = arrangement[self.moves[move]]
        return arrangement

    def is_goal(self, arrangement: Ints) -> bool:
        """Return whether the arrangement is one of the goals."""
        return bool((self.goals == arrangement).all(axis=1).any())


class Bracket(NamedTuple):
    """The least cost from a position lies between `lower` and `upper`."""

    lower: float = 0
    """Infinite where it is proved that no goal can be reached."""
    upper: float = math.inf
    route: list[int] | None = None
    """Moves that reach a goal at the cost `upper`."""

    @property
    def is_closed(self) -> bool:
        """Whether the least cost is known."""
        return self.lower >= self.upper

    def activity(self, work: str) -> str:
        """Return the name of some work for reports of progress, with the best length so far."""
        return work if self.route is None else f"{work} (best so far: {len(self.route)} moves)"

    def narrowed(self, other: "Bracket") -> "Bracket":
        """Return the higher of the lower bounds with the cheaper of the routes."""
        cheaper = other if other.upper < self.upper else self
        return cheaper._replace(lower=max(self.lower, other.lower))


def whole_costs(costs: Floats) -> tuple[Ints, float]:
    """Return whole numbers in the proportions of `costs`, and the least that 1 stands for.

    >>> whole_costs(np.array([0.5, 0.75, 1.0]))
    (array([2, 3, 4]), 0.25)
    """
    if not len(costs):
        return np.zeros(0, dtype=np.int64), 1.0
    room = min(TICKS, MOST_TICKS * costs.min() / costs.max())
    cheapest = next((room - room % number for number in ROUND_NUMBERS if number <= room), 1)
    ticks = np.minimum(np.rint(costs / costs.min() * cheapest), MOST_TICKS).astype(np.int64)
    ticks //= np.gcd.reduce(ticks)
    return ticks, float((costs / ticks).min())


def whole_bounds(bounds: Floats) -> Floats:
    """Return lower bounds on whole costs rounded up, but not for a mere rounding error."""
    return np.ceil(bounds * (1 - ROUNDING))


def mixed(numbers: Ints) -> Ints:
    """Return a 64-bit hash of each number: the finaliser of SplitMix64."""
    bits = numbers.astype(np.uint64)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return (bits ^ (bits >> 31)).view(np.int64)


def random_keys(*shape: int) -> Ints:
    """Return random 64-bit numbers to hash with, the same on every call."""
    return mixed(mixed(np.arange(1, math.prod(shape) + 1))).reshape(shape)


def row_keys(rows: Ints) -> list[bytes]:
    """Return the bytes of each row, to serve as keys of a dictionary."""
    rows = np.ascontiguousarray(rows)
    keys: list[bytes] = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return keys
