"""Spaces whose elements are words: each state is known by the least word that reaches it.

Words are ordered by length, then letter by letter in the order a, a⁻¹, b, b⁻¹, ….
"""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cayley.groups.abelian import Lattice, nearest
from cayley.groups.base import Space, State
from cayley.groups.presented.table import Table
from cayley.orbits.query import OUTSIDE, Orbit, Query, TooManyStates
from cayley.orbits.search import search
from cayley.words import Alphabet, Word
from solvers.support.errors import LimitError

_PYTHON_STATES = 1_000_000


class Worded(Space):
    """Finds least words by a search from the origin, which goes as far as it is asked about."""

    max_states = 10_000_000
    _radius: int | None = 0
    """How far `_tree` reaches. None is the whole space, which is then searched in one go."""
    _tree: "_Tree | None" = None
    _too_far = math.inf
    """The least radius at which a search has passed `max_states`."""

    def allow(self, max_states: int) -> None:
        """Raise the limit on searches to `max_states`, if it is lower."""
        if max_states > self.max_states:
            self.max_states, self._too_far = max_states, math.inf

    def rough_label(self, state: State) -> str:
        """Return a label for a state that lies too far out for its least word to be found."""
        return str(state)

    def word(self, state: State) -> Word:
        """Return the least word that leads from the origin to `state`."""
        if state == self.origin:
            return ()
        tree = self._tree or self._widen()
        while (vertex := tree.vertex(state)) is None:
            tree = self._widen()
        return tree.word(vertex)

    def element(self, state: State) -> Any:
        return self.alphabet.to_sympy(self.word(state))

    def label(self, state: State) -> str:
        try:
            return self.alphabet.spell(self.word(state))
        except LimitError:
            return self.rough_label(state)

    def state(self, element: Any) -> State:
        return self.mover(self.alphabet.read(element))(self.origin)

    def _widen(self) -> "_Tree":
        """Search about four times as many states, or as many as the limit allows."""
        radius = self._radius
        if radius is not None:
            if radius + 1 >= self._too_far:
                raise LimitError(
                    f"The shortest word for a state over {radius:,} moves from the origin is not"
                    " known: too many states lie nearer. Raise max_states, or stay closer."
                )
            growth = self._tree.growth if self._tree else [1, 2]
            rate = math.log1p(growth[-1] / (sum(growth) - growth[-1]))
            radius += max(1, int(min(1.4 / rate, (self._too_far - radius) / 2)))
        letters: dict[Hashable, Word] = {}
        for letter in self.alphabet.letters():
            letters.setdefault(self.effect(letter), letter)
        moves = list(letters.values())
        query = Query(
            roots=[self.origin],
            moves=moves,
            terminal=frozenset(),
            blocked=frozenset(),
            leave_roots=False,
            radius=radius,
            max_states=self.max_states,
        )
        try:
            orbit = search(self, query) or _walk(self, query)
            self._tree, self._radius = _Tree(orbit, moves), radius
        except TooManyStates:
            self._too_far = radius or 0
        return self._tree or self._widen()


def _walk(space: Space, query: Query) -> Orbit:
    """Search from the origin in plain Python, where `search` will not."""
    movers, most = list(map(space.mover, query.moves)), min(query.max_states, _PYTHON_STATES)
    states, vertex = [space.origin], {space.origin: 0}
    neighbours: list[int] = []
    growth: list[int] = []
    done = 0
    while layer := states[done:]:
        done += len(layer)
        growth.append(len(layer))
        if len(growth) - 1 == query.radius:  # No least word runs on from the rim.
            neighbours += [OUTSIDE] * (len(layer) * len(movers))
            break
        for after in (move(state) for state in layer for move in movers):
            neighbours.append(vertex.setdefault(after, len(states)))
            if neighbours[-1] == len(states):
                states.append(after)
                if len(states) > most:
                    raise TooManyStates(most)
    rows = np.arange(len(states) + 1) * len(movers), np.array(neighbours, dtype=np.int32)
    return Orbit(*rows, np.array(growth), states.__getitem__, vertex.get)


class _Tree:
    """The edges by which a breadth-first search first met each vertex. They spell least words."""

    def __init__(self, orbit: Orbit, letters: Sequence[Word]) -> None:
        self.vertex, self.state, self.growth = orbit.vertex, orbit.state, orbit.growth.tolist()
        self.letters = [letter[0] for letter in letters]
        newest = np.maximum.accumulate(orbit.neighbours)
        edges = np.searchsorted(newest, np.arange(sum(self.growth), dtype=newest.dtype))
        parent, self.letter = (part.astype(np.int32) for part in np.divmod(edges, len(letters)))
        self.letter[0] = -1
        # Jump over each run of one letter, so that a^1000000 takes one step to read.
        self.above, self.run = parent, np.ones(len(parent), dtype=np.int32)
        going = np.arange(1, len(parent))
        while len(going := going[self.letter[parent[going]] == self.letter[going]]):
            self.run[going] += self.run[parent[going]]
            parent[going] = parent[parent[going]]

    def word(self, vertex: int) -> Word:
        syllables = []
        while vertex:
            generator, sign = self.letters[self.letter.item(vertex)]
            syllables.append((generator, sign * self.run.item(vertex)))
            vertex = self.above.item(vertex)
        return tuple(reversed(syllables))


class WordTable(Worded, Table):
    """A presentation that has been listed in full."""

    _radius = None

    def __init__(self, alphabet: Alphabet, table: Any, columns: Sequence[int]) -> None:
        super().__init__(alphabet, table, columns)
        self.allow(len(table))

    def random_state(self, rng: np.random.Generator) -> State:
        # The table's own numbering depends on which enumeration closed first. This one does not.
        return (self._tree or self._widen()).state(int(rng.integers(self.size())))


class WordLattice(Worded, Lattice):
    """A presentation whose generators commute."""

    def word(self, state: State) -> Word:
        if self._axes is None:
            return super().word(state)
        return tuple(
            (g, nearest(x, n)) for g, x, n in zip(self._axes, state, self.orders, strict=True) if x
        )

    @cached_property
    def _axes(self) -> list[int] | None:
        """The generator along each axis, if the coordinates are plain exponents."""
        moving = [g for g, vector in enumerate(self.vectors) if any(vector)]
        plain = len(moving) == len(self.orders) and all(
            self.vectors[g][axis] == 1 == sum(map(bool, self.vectors[g]))
            for axis, g in enumerate(moving)
        )
        return moving if plain else None
