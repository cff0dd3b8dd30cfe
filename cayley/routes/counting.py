"""How many states a task has, in all and at each distance, without its graph."""

import math
from functools import cached_property

import numpy as np

from cayley.groups.abelian import Lattice
from cayley.groups.base import State
from cayley.groups.permutation.chain import stabiliser_chain
from cayley.groups.permutation.group import Permutations
from cayley.groups.spans import span_size
from cayley.limits import LIMITS
from cayley.orbits.packing import Packable
from cayley.orbits.query import TooManyStates
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from cayley.words import Alphabet, Word
from cayley.words.syllables import inverse
from solvers.support import jit
from solvers.support.errors import LimitError, large_count, shorten
from solvers.support.numbers import Ints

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
        self.roots: list[State] = list(self.dynamics.starts or [self.space.origin])
        self.words: list[Word] = [move.word for move in self.dynamics.moves]

    def size(self) -> int | float:
        """Return how many states there are, counting them only if no theorem tells."""
        return self.known_size or sum(self.growth())

    def growth(self) -> list[int]:
        """Return how many states lie at each distance from the start."""
        if self.radius is None and self.known_size == math.inf:
            raise LimitError(f"{self._subject} has infinitely many states. Set radius.")
        if self._is_open:
            sizes = self._by_formula() or self._by_rank() or self._by_frontier()
            if sizes:
                return sizes
        from cayley.graph.expand import expand

        return expand(self.task, self.radius, self.max_states, checked=False).growth()

    @cached_property
    def known_size(self) -> int | float | None:
        """The number of states, where it follows from the group without a search."""
        if self.task.covers_the_group:
            return self.space.size()
        if not (self._is_open or self._goal_cuts_nothing_off):
            return None
        space = self.space
        if isinstance(space, Permutations):
            moved = self._under_the_moves(space)
            # Each root beyond the first must be shown to add nothing.
            joining = (moved.carrying(moved.origin, root) for root in self.roots[1:])
            connected = all(found is not None and len(found) for found in joining)
            return moved.size() if connected else None
        if isinstance(space, Lattice):
            size = span_size(list(map(space.vector, self.words)), space.orders)
            is_one_coset = len(self.roots) == 1 or size == space.size()
            return size if is_one_coset or size == math.inf else None
        return math.inf if self._moves_cover_an_infinite_group else None

    @property
    def _moves_cover_an_infinite_group(self) -> bool:
        space = self.space
        return (
            space.alphabet.invertible and self._moves_are_the_letters and space.size() == math.inf
        )

    @property
    def _subject(self) -> str:
        return f"The task on {shorten(self.task.group)}"

    @property
    def _is_open(self) -> bool:
        """Whether every move is made from every state."""
        dynamics = self.dynamics
        if self.task.searches_in_python or dynamics.blocked.states:
            return False
        left_anyway = {self.space.origin} if dynamics.starts is None else set()
        return dynamics.terminal.states <= left_anyway

    @property
    def _goal_cuts_nothing_off(self) -> bool:
        """Whether the only obstacle is one terminal state, which no other state lies behind.

        In a finite group, a Cayley graph on two or more moves stays strongly connected without
        any one vertex, by a theorem of Hamidoune. In an infinite lattice, a ray can go round it.
        In any infinite group whose moves can be undone, each part that is left is infinite.
        """
        dynamics = self.dynamics
        if self.task.searches_in_python or dynamics.blocked.states:
            return False
        effects = {self.space.effect(word) for word in self.words} - {self.space.effect(())}
        if len(dynamics.terminal.states) != 1 or len(effects) <= 1:
            return False
        if all(map(dynamics.terminal, self.roots)):
            return False
        if isinstance(self.space, Lattice) or self._arrangements_are_elements:
            return True
        return self._moves_cover_an_infinite_group and not self.task.group.has_cosets

    @cached_property
    def _arrangements_are_elements(self) -> bool:
        """Whether the states are arrangements, and no permutation in the group fixes the start."""
        space = self.space
        if not isinstance(space, Permutations):
            return False
        if space.all_differ:
            return True
        fixing = space.carrying(self.roots[0], self.roots[0])
        return fixing is not None and len(fixing) == 1

    @property
    def _moves_are_the_letters(self) -> bool:
        """Whether the moves do just what the generators and their inverses do."""
        effect = self.space.effect
        return set(map(effect, self.words)) == set(map(effect, self.space.alphabet.letters()))

    def _move_images(self, space: Permutations) -> Ints:
        return np.array([space.images(word) for word in self.words])

    def _under_the_moves(self, space: Permutations) -> Permutations:
        """Return the first root's arrangements, with the task's moves as the generators."""
        names = tuple(f"m{number}" for number in range(len(self.words)))
        return Permutations(Alphabet(names), self._move_images(space), self.roots[0])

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
        if self.roots == [self.space.origin] and self._moves_are_the_letters:
            return self.space.sphere_sizes(self.radius)
        return None

    def _by_rank(self) -> list[int] | None:
        space = self.space
        if not isinstance(space, Permutations) or self._most_states < FEWEST_RANKED:
            return None
        if len(self.roots) > 1 or not self._arrangements_are_elements:
            return None
        moves = self._move_images(space)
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
