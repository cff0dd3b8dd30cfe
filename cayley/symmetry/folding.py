"""Searching with one vertex for each class, so that the full graph is never built."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from cayley.expansion.explore import checked_tables, explore, walk
from cayley.expansion.tabulate import Tables
from cayley.groups.base import State
from cayley.groups.permutation.chain import orbit_numbers
from cayley.orbits.packing import Packable
from cayley.orbits.query import Folding, Orbit, Query, TooManyStates, reachable
from cayley.orbits.search import fold
from cayley.symmetry.classes import MOST_MEMBERS, with_classes
from cayley.symmetry.definition import Definition
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints

MAX_CANONICAL_STATES = 100_000
"""The default for `max_states` where each move costs a canonical form."""


def fold_search(definition: Definition) -> tuple[Orbit, Tables]:
    """Return the classes of states and their model, or raise `TooManyStates`."""
    dynamics, query = definition.dynamics, definition.query
    symmetries = definition.listed()
    if symmetries is not None and len(symmetries) == 1:
        return explore(dynamics, query)
    found = None if symmetries is None else _by_least_images(definition, symmetries)
    orbit, sizes = found or _Canonical(definition).search(query.slowed(MAX_CANONICAL_STATES))
    tables = checked_tables(dynamics, query, orbit, None, definition.twins)
    if sizes.max() == 1:
        return orbit, tables

    def members(vertex: int) -> list[State]:
        if sizes[vertex] > MOST_MEMBERS:
            raise LimitError(
                f"The class of {dynamics.label(orbit.state(vertex))} has {sizes[vertex]:,} states,"
                " too many to go through. Give the policy as a mapping, with one state of each."
            )
        images = partial(definition.shape.images, definition.generators)
        return reachable([orbit.state(vertex)], images)

    return orbit, with_classes(dynamics, orbit, tables, sizes, members)


def _check_size(query: Query, symmetries: int) -> None:
    if query.expected > query.max_states * symmetries:
        raise TooManyStates(query.max_states)


def _by_least_images(definition: Definition, symmetries: Ints) -> tuple[Orbit, Ints] | None:
    """Run the compiled search, which carries every image of a state along with it."""
    space, query = definition.dynamics.space, definition.query
    assert isinstance(space, Packable)
    _check_size(query, len(symmetries))
    images = partial(definition.shape.images, symmetries)
    roots: dict[frozenset[State], State] = {}
    for root in query.roots:
        roots.setdefault(frozenset(images(root)), root)
    folding = Folding(definition.renamed(symmetries), images)
    found = fold(space, replace(query, roots=list(roots.values())), folding)
    return found and (found[0], found[1].class_sizes())


class _Canonical:
    """Tells classes apart by canonical forms. Each is known by the first of its states met."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.order = definition, definition.figure.order()
        self.first: dict[Hashable, State] = {}
        plainest = definition.plainest()
        self.key = lru_cache(4096)(lambda state: definition.holding(state, plainest).key())
        self.row = lru_cache(1)(self._row)

    def search(self, query: Query) -> tuple[Orbit, Ints]:
        """Return the classes and their sizes."""
        _check_size(query, self.order)
        dynamics, holding = self.definition.dynamics, self.definition.holding
        roots = list(dict.fromkeys(map(self._settle, query.roots)))
        moves = [
            move._replace(apply=partial(self._after, number))
            for number, move in enumerate(dynamics.moves)
        ]
        orbit, menus = walk(dynamics, replace(query, roots=roots), moves)
        sizes = [self.order // holding(orbit.state(v)).order() for v in range(len(menus))]
        return (
            replace(orbit, vertex=lambda state: orbit.vertex(self.first.get(self.key(state)))),
            np.array(sizes, dtype=np.int64 if sum(sizes) < 2**63 else object),
        )

    def _settle(self, state: State) -> State:
        return self.first.setdefault(self.key(state), state)

    def _after(self, move: int, state: State) -> State:
        return self.row(state)[move]

    def _row(self, state: State) -> list[State]:
        # Moves that are exchanged by a symmetry which fixes the state lead to the same class.
        definition = self.definition
        fixing = definition.holding(state).generators(definition.moves.stop)
        leaders = orbit_numbers(definition.renamed(fixing)).tolist()
        moves = definition.dynamics.moves
        after = {move: self._settle(moves[move].apply(state)) for move in dict.fromkeys(leaders)}
        return [after[leader] for leader in leaders]
