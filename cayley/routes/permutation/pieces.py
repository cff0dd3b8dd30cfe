"""Pieces, found from the moves alone.

Where the moves that bring one place home always bring another home too, the stickers on the two
travel together, as those of a cube's corner do. One of them then tells where the whole piece is.
"""

import math
from collections import Counter
from functools import cached_property

import numpy as np

from cayley.groups.permutation.arithmetic import is_odd, orbit_numbers
from cayley.groups.permutation.wreath import piece_orbits
from cayley.orbits.query import reachable
from cayley.routes.permutation.puzzle import Puzzle
from solvers.support.numbers import Ints

__all__ = ["Anatomy", "Pieces"]

PARITY_BITS = 12
"""Orbits beyond this many share bits, so that all combinations of them can be listed."""


class Anatomy:
    """The fewest orbits of places that tell all, and the stickers that ride with each place."""

    def __init__(self, images: Ints) -> None:
        self.fixed = np.flatnonzero((images == np.arange(images.shape[1])).all(axis=0))
        self.riders = [
            np.column_stack([orbit.places.ravel(), np.vstack(list(orbit.companions))])
            for orbit in piece_orbits(images)
        ]
        """For each orbit kept, a row for each place: itself, and the places that ride with it."""
        kept = np.concatenate([riders[:, 0] for riders in self.riders])
        self._number = np.full(images.shape[1], -1)
        self._number[kept] = np.arange(len(kept))
        self.images = self._number[images[:, kept]]
        """The moves on the places kept, which are numbered orbit by orbit."""

    def recolour(self, arrangement: Ints) -> tuple[bytes, Ints]:
        """Return the inventory of pieces, which no move changes, and colours for the places kept.

        Two places get the same colour if all that rides with them looks the same.
        """
        inventory = [arrangement[self.fixed]]
        colours = []
        first = 0
        for riders in self.riders:
            looks, numbers, counts = np.unique(
                arrangement[riders], axis=0, return_inverse=True, return_counts=True
            )
            inventory += [np.array([len(looks)]), looks.ravel(), counts]
            colours.append(first + numbers.ravel())
            first += len(looks)
        return np.concatenate(inventory).astype(np.int64).tobytes(), np.concatenate(colours)

    def mates(self) -> Ints:
        """Return for each place kept the kept places of its piece, padded with itself."""
        blocks = [self._number[riders[:, 1:]] for riders in self.riders]
        blocks = [block[:, block[0] >= 0] for block in blocks]
        mates = np.empty((self.images.shape[1], max(block.shape[1] for block in blocks)), np.int64)
        mates[:] = np.arange(len(mates))[:, None]
        for riders, block in zip(self.riders, blocks, strict=True):
            mates[self._number[riders[:, 0]], : block.shape[1]] = block
        return mates


class Pieces:
    """A recoloured puzzle's states as the place of one sticker on each piece.

    A last piece, the anchor, stays on an extra place. It pads tuples of pieces to one length.
    """

    def __init__(self, puzzle: Puzzle, mates: Ints) -> None:
        self.puzzle = puzzle
        self.mates = mates
        self.slot_of = mates.min(axis=1)
        """For each place, the least place that always holds the same piece."""
        self.slots = np.flatnonzero(self.slot_of == np.arange(puzzle.size))
        self.orbit_of = np.append(orbit_numbers(puzzle.images), puzzle.size)
        """For each place, the first place of its orbit."""
        self.orbit_sizes = np.bincount(self.orbit_of)
        self.images = _with_anchor(puzzle.images)
        self.preimages = _with_anchor(puzzle.moves)

        goal = puzzle.goals[0]
        copies = np.bincount(goal)[goal]
        # What is left over tells where the pieces of a colour that fills most of an orbit are.
        is_background = 2 * copies > self.orbit_sizes[self.orbit_of[:-1]]
        is_least = goal == goal[mates].min(axis=1)
        self._followed = np.flatnonzero(np.isin(np.sort(goal), goal[is_least & ~is_background]))
        self.homes = np.array([self.locate(goal) for goal in puzzle.goals])
        """The state of each goal."""
        self.colours = np.append(goal, puzzle.colour_count)[self.homes[0]]
        self.orbits = self.orbit_of[self.homes[0]]

    def __len__(self) -> int:
        return len(self._followed)

    def locate(self, arrangement: Ints) -> Ints:
        """Return the state of an arrangement."""
        places = np.argsort(arrangement, kind="stable")[self._followed]
        return np.append(places, self.puzzle.size).astype(self.images.dtype)

    @cached_property
    def log_arrangements(self) -> float:
        """The logarithm of the number of ways to place the pieces: at least that of the states."""
        total = 0.0
        for orbit in set(self.orbits[:-1].tolist()):
            slots = int((self.orbit_of[self.slots] == orbit).sum())
            twists = self.orbit_sizes[orbit] / slots
            copies = Counter(self.colours[self.orbits == orbit].tolist()).values()
            placed = min(sum(copies), slots)
            total += math.log(math.perm(slots, placed)) + placed * math.log(twists)
            total -= sum(math.lgamma(1 + min(count, slots)) for count in copies)
        return max(total, 1.0)

    def parities(self, arrangement: Ints) -> int:
        """Return a bit for each orbit of distinct pieces: whether their permutation is odd."""
        names = arrangement[self.mates[self.slots]].min(axis=1)
        orbits = self.orbit_of[self.slots]
        bits = 0
        for bit, orbit in enumerate(np.unique(orbits).tolist()):
            own = names[orbits == orbit]
            if len(np.unique(own)) == len(own):
                bits ^= is_odd(np.argsort(own)) << (bit % PARITY_BITS)
        return bits

    @cached_property
    def goal_parities(self) -> Ints:
        """The `parities` that some goal has."""
        return np.unique([self.parities(goal) for goal in self.puzzle.goals])

    def has_wrong_parities(self, arrangement: Ints) -> bool:
        """Return whether no moves can give the arrangement the parities of a goal."""
        flips = set(self.move_parities.tolist())
        within_reach = reachable(
            [self.parities(arrangement)], lambda bits: [bits ^ flip for flip in flips]
        )
        return not any(bits in within_reach for bits in self.goal_parities.tolist())

    def cost_parity(self, arrangement: Ints) -> int | None:
        """Return whether all routes have an odd cost, if some orbit's parity follows the cost."""
        differences = self.goal_parities ^ self.parities(arrangement)
        for bit in range(PARITY_BITS):
            follows_cost = ((self.move_parities >> bit) % 2 == self.puzzle.costs % 2).all()
            flips = (differences >> bit) % 2
            if follows_cost and flips.min() == flips.max():
                return int(flips[0])
        return None

    @cached_property
    def move_parities(self) -> Ints:
        """The bits of `parities` that each move flips."""
        goal = self.puzzle.goals[0]
        after = np.array([self.parities(goal[move]) for move in self.puzzle.moves])
        return np.asarray(after ^ self.parities(goal))


def _with_anchor(maps: Ints) -> Ints:
    size = maps.shape[1]
    dtype = np.promote_types(np.uint16, np.min_scalar_type(size))
    padded = np.pad(maps, ((0, 0), (0, 1)), constant_values=size)
    return np.ascontiguousarray(padded, dtype=dtype)
