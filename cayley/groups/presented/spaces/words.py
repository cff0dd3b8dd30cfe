"""Spaces whose elements are words: each state is known by the least word that reaches it.

Words are ordered by length, then letter by letter in the order a, a⁻¹, b, b⁻¹, ….
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cayley.groups.base import Space, State
from cayley.limits import LIMITS
from cayley.orbits.query import OUTSIDE, Orbit, Query, TooManyStates, reachable
from cayley.orbits.search import search
from cayley.words import Word
from solvers.support.errors import LimitError

_WIDENING = 4
"""Each search for least words aims at this many times the states of the one before."""
_SAMPLE_STATES = 5_000
"""A ball this large shows how fast the space grows."""
_STATES_FOR_A_TWIN = 10_000_000
"""Counting this many states takes about as long as looking for a twin in vain."""
_QUICK_RADIUS = 50
"""Farther out, normal forms may be so long that even a small ball is slow to count."""


class WordSpace(Space):
    """Finds least words by a search from the origin, which goes as far as it is asked about."""

    max_states = LIMITS.states
    find_twin: "Callable[[], WordSpace | None] | None" = None
    """Looks for the same space in a form that knows its least words without a search."""
    _radius: int | None = 0
    """How far `_tree` reaches. None is the whole space, which is then searched in one go."""
    _tree: "_SearchTree | None" = None
    _too_far = math.inf
    """The least radius at which a search has passed `max_states`."""

    def __getstate__(self) -> dict[str, Any]:
        # The tree is large, holds compiled code, and is found again when it is needed.
        searched = ("_tree", "_radius", "_too_far")
        return {name: value for name, value in vars(self).items() if name not in searched}

    def allow(self, max_states: int) -> None:
        """Raise the limit on searches to `max_states`, if it is lower."""
        if max_states > self.max_states:
            self.max_states = max_states
            self._too_far = math.inf

    def any_word(self, state: State) -> Word | None:
        """Return some word that leads to `state`, where that takes no search."""
        return None

    def word(self, state: State) -> Word:
        """Return the least word that leads from the origin to `state`."""
        if state == self.origin:
            return ()
        tree = self._tree or self._widen()
        while (vertex := tree.vertex(state)) is None:
            if self._is_at_limit or sum(tree.growth) > LIMITS.python_states:
                word = self.any_word(state)
                if word is not None and self._twin:
                    return self._twin.word(self._twin.mover(word)(self._twin.origin))
            tree = self._widen()
        return tree.word(vertex)

    def element(self, state: State) -> Any:
        return self.alphabet.to_sympy(self.word(state))

    def label(self, state: State) -> str:
        word = self.label_word(state)
        return str(state) if word is None else self.alphabet.spell(word)

    def label_word(self, state: State) -> Word | None:
        try:
            return self.word(state)
        except LimitError:
            return self.any_word(state)

    def state(self, element: Any) -> State:
        return self.mover(self.alphabet.read(element))(self.origin)

    def sphere_sizes(self, radius: int | None) -> list[int] | None:
        if radius is not None and self._is_quick_to_count(radius):
            return None
        return self._twin.sphere_sizes(radius) if self._twin else None

    def _is_quick_to_count(self, radius: int) -> bool:
        """Return whether a ball stays small even if it keeps growing as fast as at first."""
        if (self.size() or math.inf) <= _STATES_FOR_A_TWIN:
            return True
        if radius > _QUICK_RADIUS:
            return False
        tree = self._tree or self._widen()
        while True:
            states = sum(tree.growth)
            layers_left = radius + 1 - len(tree.growth)
            if layers_left <= math.log(_STATES_FOR_A_TWIN / states) / tree.growth_rate:
                return True
            if states >= _SAMPLE_STATES or self._is_at_limit:
                return False
            tree = self._widen()

    @cached_property
    def _twin(self) -> "WordSpace | None":
        return self.find_twin() if self.find_twin else None

    def _widen(self) -> "_SearchTree":
        """Search farther than before, or raise `LimitError` if the limit does not allow it."""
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
            radius=self._next_radius(),
            max_states=self.max_states,
        )
        try:
            orbit = search(self, query) or _search_in_python(self, query)
        except TooManyStates:
            self._too_far = query.radius or 0
            return self._tree or self._widen()
        self._tree = _SearchTree(orbit, moves)
        self._radius = query.radius
        return self._tree

    @property
    def _is_at_limit(self) -> bool:
        return self._radius is not None and self._radius + 1 >= self._too_far

    def _next_radius(self) -> int | None:
        if self._radius is None:
            return None
        if self._is_at_limit:
            raise LimitError(
                f"The shortest word for a state over {self._radius:,} moves from the origin is not"
                " known: too many states lie nearer. Raise max_states, or stay closer."
            )
        if not self._tree:
            return 1
        widening_step = math.log(_WIDENING) / self._tree.growth_rate
        step = min(widening_step, (self._too_far - self._radius) / 2)
        return self._radius + max(1, int(step))


def _search_in_python(space: Space, query: Query) -> Orbit:
    """Search from the origin in plain Python, where `search` will not."""
    movers = [space.search_mover(move) for move in query.moves]
    most = min(query.max_states, LIMITS.python_states)
    distance = {space.origin: 0}
    met: list[State] = []

    def following(state: State) -> list[State]:
        if distance[state] == query.radius:  # No least word runs on from the rim.
            return []
        images = [move(state) for move in movers]
        for image in images:
            distance.setdefault(image, distance[state] + 1)
        met.extend(images)
        return images

    states = reachable([space.origin], following, enough=most + 1)
    if len(states) > most:
        raise TooManyStates(most)
    vertex = {state: number for number, state in enumerate(states)}
    neighbours = np.full(len(states) * len(movers), OUTSIDE, dtype=np.int32)
    neighbours[: len(met)] = [vertex[state] for state in met]
    first_slot = np.arange(len(states) + 1) * len(movers)
    growth = np.bincount(list(distance.values()))
    return Orbit(first_slot, neighbours, growth, states.__getitem__, vertex.get)


class _SearchTree:
    """The edges by which a breadth-first search first met each vertex. They spell least words."""

    def __init__(self, orbit: Orbit, letters: Sequence[Word]) -> None:
        self.vertex = orbit.vertex
        self.state = orbit.state
        self.growth: list[int] = orbit.growth.tolist()
        self.letters = [letter[0] for letter in letters]

        newest = np.maximum.accumulate(orbit.neighbours)
        edges = np.searchsorted(newest, np.arange(orbit.count, dtype=newest.dtype))
        self.above = (edges // len(letters)).astype(np.int32)
        self.letter = (edges % len(letters)).astype(np.int32)
        self.letter[0] = -1
        self.run = np.ones(orbit.count, dtype=np.int32)
        self._jump_over_runs()

    @property
    def growth_rate(self) -> float:
        """The logarithm of the factor by which the last layer enlarged the ball."""
        *inside, rim = self.growth
        return math.log1p(rim / sum(inside))

    def _jump_over_runs(self) -> None:
        """Point each vertex past its run of one letter, so that a^1000000 is read in one step."""
        going = np.arange(1, len(self.above))
        while len(going):
            going = going[self.letter[self.above[going]] == self.letter[going]]
            self.run[going] += self.run[self.above[going]]
            self.above[going] = self.above[self.above[going]]

    def word(self, vertex: int) -> Word:
        syllables = []
        while vertex:
            generator, sign = self.letters[self.letter.item(vertex)]
            syllables.append((generator, sign * self.run.item(vertex)))
            vertex = self.above.item(vertex)
        return tuple(reversed(syllables))
