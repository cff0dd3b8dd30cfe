"""How many states a task has, in all and at each distance, without its graph."""

import math

import numpy as np

from cayley.graph.reach import Reach
from cayley.groups.permutation.chain import stabiliser_chain
from cayley.groups.permutation.group import Permutations
from cayley.limits import LIMITS
from cayley.orbits.packing import Packable
from cayley.orbits.query import TooManyStates
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from cayley.words.syllables import inverse
from solvers.support import jit
from solvers.support.errors import LimitError, large_count, shorten

__all__ = ["Census"]

FEWEST_RANKED = 100_000
"""A smaller group is hashed in less time than its ranks take to set up."""
RANKED_SHARE = 1 / 100
"""Ranking pays for the whole group, so it is for balls that may hold this share of it."""


class Census:
    """Counts the states that a task can reach. `max_states` replaces the limit of each method."""

    def __init__(self, task: Specification, radius: int | None, max_states: int | None) -> None:
        self.task = task
        self.radius = radius
        self.max_states = max_states
        self.dynamics = Dynamics.of(task, max_states)
        self.space = self.dynamics.space
        self.reach = Reach(self.dynamics)
        self.roots = self.reach.roots
        self.words = self.reach.words

    def size(self) -> int | float:
        """Return how many states there are, counting them only if no theorem tells."""
        return self.known_size or sum(self.growth())

    def growth(self) -> list[int]:
        """Return how many states lie at each distance from the start."""
        if self.radius is None and self.known_size == math.inf:
            raise LimitError(f"{self._subject} has infinitely many states. Set radius.")
        if self.reach.is_open:
            sizes = self._by_formula() or self._by_rank() or self._by_frontier()
            if sizes:
                return sizes
        from cayley.graph.expand import expand

        return expand(self.task, self.radius, self.max_states, checked=False).growth()

    @property
    def known_size(self) -> int | float | None:
        """The number of states, where it follows from the group without a search."""
        return self.reach.size

    @property
    def _subject(self) -> str:
        return f"The task on {shorten(self.task.group)}"

    @property
    def _most_states(self) -> float:
        """A number of states that the count cannot pass."""
        most = self.known_size or math.inf
        if isinstance(self.space, Packable):
            most = min(most, len(self.roots) * (self.space.bound() or math.inf))
        if self.radius is not None and self.radius < LIMITS.counted_states.bit_length():
            most = min(most, len(self.roots) * (len(self.words) + 1) ** self.radius)
        return most

    def _check_limit(self, default: int) -> int:
        """Return the limit of a method, having refused a count that is known to pass it."""
        limit = self.max_states or default
        if self.radius is not None:
            return limit
        if self.known_size is None:
            if self.task.covers_the_group and self.space.exceeds(limit):
                raise LimitError(
                    f"{self._subject} has more than {limit:,} states, which is the limit for"
                    " counting them one by one. task.growth(radius=…) counts the nearest."
                )
        elif self.known_size > limit:
            raise LimitError(
                f"{self._subject} has {large_count(int(self.known_size))} states, over the"
                f" limit of {limit:,} for counting them by distance. Set radius or max_states."
            )
        return limit

    def _by_formula(self) -> list[int] | None:
        if self.roots == [self.space.origin] and self.reach.moves_are_the_letters:
            return self.space.sphere_sizes(self.radius)
        return None

    def _by_rank(self) -> list[int] | None:
        space = self.space
        if not isinstance(space, Permutations) or self._most_states < FEWEST_RANKED:
            return None
        if len(self.roots) > 1 or not self.reach.arrangements_are_elements:
            return None
        moves = self.reach.move_images(space)
        limit = self._check_limit(LIMITS.counted_states)
        chain = stabiliser_chain(moves)
        if chain is None or not FEWEST_RANKED <= chain.order <= limit:
            return None
        if self._most_states < RANKED_SHARE * chain.order:
            return None
        from cayley.routes import ranked

        split = ranked.best_split(chain, len(moves))
        return None if split is None else ranked.count_layers(chain, split, moves, self.radius)

    def _by_frontier(self) -> list[int] | None:
        space = self.space
        edges = self._most_states * len(self.words)
        if not isinstance(space, Packable) or jit.is_small(edges):
            return None
        from cayley.orbits.frontier import count_layers

        ends = self.radius is not None or self._most_states < math.inf
        limit = self._check_limit(LIMITS.frontier_states if ends else LIMITS.states)
        effects = set(map(space.effect, self.words))
        reversible = space.alphabet.invertible and all(
            space.effect(inverse(word)) in effects for word in self.words
        )
        depth = limit if self.radius is None else min(self.radius, limit)
        for codec, machine in space.packings(self.words, self.roots, depth + 1):
            keys = [codec.pack(root) for root in self.roots]
            if any(key is None for key in keys):
                continue
            try:
                sizes = count_layers(
                    machine,
                    np.array(keys),
                    moves=len(self.words),
                    fields=len(codec.fields.word),
                    radius=self.radius,
                    reversible=reversible,
                    endless=(self.known_size or 0) > LIMITS.counted_states,
                    max_states=limit,
                    max_bytes=LIMITS.frontier_bytes,
                )
            except TooManyStates:
                raise LimitError(
                    f"{self._subject} did not close within {limit:,} states. Set a radius within"
                    " that, or raise max_states."
                ) from None
            if sizes is not None:
                return sizes
        return None
