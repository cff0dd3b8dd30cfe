"""Searching with one vertex for each class, so that the full graph is never built."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.expansion.explore import Mover, checked_expansion, explore, walk
from cayley.groups.base import State
from cayley.groups.permutation.arithmetic import orbit_numbers
from cayley.orbits.packing import Packable
from cayley.orbits.query import Folding, Orbit, Query, TooManyStates, reachable
from cayley.orbits.search import fold
from cayley.symmetry.classes import VertexClasses, effects_by_dynamics, with_classes
from cayley.symmetry.definition import DefinedSymmetries
from cayley.tasks.memo import Memo
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

MAX_CANONICAL_STATES = 100_000
"""The default for `max_states` where each move costs a canonical form."""
MOST_MEMBERS = 1_000_000
"""The largest class that is gone through in Python, which takes some seconds."""
REMEMBERED_FORMS = 4096
"""A canonical form is often asked for again soon: as a neighbour, and then as a vertex."""


def explore_classes(symmetries: DefinedSymmetries) -> Expansion:
    """Return the classes of states with their rules, or raise `TooManyStates`."""
    dynamics = symmetries.dynamics
    query = symmetries.query
    listed = symmetries.listed()
    if listed is not None and len(listed) == 1:
        return explore(dynamics, query)

    found = None if listed is None else _search_by_least_images(symmetries, listed)
    if found is None:
        found = _CanonicalForms(symmetries).search(query.slowed(MAX_CANONICAL_STATES))
    orbit, sizes = found
    expansion = checked_expansion(dynamics, query, orbit, None, symmetries.reward_orbits())
    if sizes.max() == 1:
        return expansion
    members = partial(_members, symmetries, orbit, sizes)
    effects = partial(effects_by_dynamics, dynamics)
    classes = VertexClasses(dynamics, orbit, sizes, members, effects, symmetries.signature())
    return with_classes(expansion, classes)


def _members(symmetries: DefinedSymmetries, orbit: Orbit, sizes: Ints, vertex: int) -> list[State]:
    representative = orbit.state(vertex)
    if sizes[vertex] > MOST_MEMBERS:
        label = symmetries.dynamics.label(representative)
        raise LimitError(
            f"The class of {label} has {sizes[vertex]:,} states,"
            " too many to go through. Give the policy as a mapping, with one state of each."
        )
    return reachable([representative], partial(symmetries.encoding.images, symmetries.generators))


def _check_size(query: Query, order: int) -> None:
    """Refuse at once if the classes would be too many even with `order` states in each."""
    if query.expected > query.max_states * order:
        raise TooManyStates(query.max_states)


def _search_by_least_images(
    symmetries: DefinedSymmetries, listed: Ints
) -> tuple[Orbit, Ints] | None:
    """Run the compiled search, which carries every image of a state along with it."""
    space = symmetries.dynamics.space
    query = symmetries.query
    assert isinstance(space, Packable)
    _check_size(query, len(listed))
    images = partial(symmetries.encoding.images, listed)
    roots: dict[frozenset[State], State] = {}
    for root in query.roots:
        roots.setdefault(frozenset(images(root)), root)
    folding = Folding(symmetries.move_images(listed), images)
    found = fold(space, replace(query, roots=list(roots.values())), folding)
    if found is None:
        return None
    orbit, catalogue = found
    return orbit, catalogue.class_sizes()


class _CanonicalForms:
    """Tells classes apart by canonical forms. Each is known by the first of its states met."""

    def __init__(self, symmetries: DefinedSymmetries) -> None:
        self.symmetries = symmetries
        self.simplest = symmetries.simplest_digraph()
        self.representatives: dict[Hashable, State] = {}
        self.keys = Memo(self._key, REMEMBERED_FORMS)
        self.rows = Memo(self._row, capacity=1)

    def search(self, query: Query) -> tuple[Orbit, Ints]:
        """Return the classes and their sizes."""
        symmetries = self.symmetries
        order = symmetries.digraph.order()
        _check_size(query, order)
        roots = list(dict.fromkeys(map(self._representative, query.roots)))
        orbit, _ = walk(symmetries.dynamics, replace(query, roots=roots), self._mover)
        states = map(orbit.state, range(orbit.count))
        sizes = [order // symmetries.with_state(state).order() for state in states]
        fits = sum(sizes) <= np.iinfo(np.int64).max

        def vertex(state: State) -> int | None:
            return orbit.vertex(self.representatives.get(self.keys[state]))

        return replace(orbit, vertex=vertex), np.array(sizes, np.int64 if fits else object)

    def _key(self, state: State) -> bytes:
        return self.symmetries.with_state(state, self.simplest).canonical_key()

    def _representative(self, state: State) -> State:
        return self.representatives.setdefault(self.keys[state], state)

    def _mover(self, move: int) -> Mover:
        return lambda state: self.rows[state][move]

    def _row(self, state: State) -> list[State]:
        # Moves that are exchanged by a symmetry which fixes the state lead to the same class.
        symmetries = self.symmetries
        stabiliser = symmetries.with_state(state).generators(symmetries.moves.stop)
        leaders = orbit_numbers(symmetries.move_images(stabiliser)).tolist()
        after = {
            move: self._representative(symmetries.dynamics.moves[move].apply(state))
            for move in dict.fromkeys(leaders)
        }
        return [after[leader] for leader in leaders]
