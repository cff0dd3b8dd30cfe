"""Expanding a task with one vertex for each class of states that it cannot tell apart.

A symmetry is a permutation of the states and of the moves that keeps the whole task. A large task
on permutations, commuting generators or matrices shows its symmetries in its definition, and is
reduced while it is searched. Any other is expanded in full, and its graph is searched for
symmetries or checked against those that it declares.
"""

from dataclasses import replace

from cayley.expansion.explore import explore
from cayley.expansion.tabulate import Tables
from cayley.orbits.query import Orbit, Query, TooManyStates
from cayley.symmetry.classes import quotient
from cayley.symmetry.declared import declared_classes
from cayley.symmetry.definition import Definition
from cayley.symmetry.discovery import discovered_classes
from cayley.symmetry.folding import fold_search
from cayley.tasks.dynamics import Dynamics

__all__ = ["reduce"]

SMALL = 200_000
"""A graph with this many moves in all takes no time to build, and shows every symmetry."""


def reduce(dynamics: Dynamics, query: Query) -> tuple[Orbit, Tables]:
    """Return the classes of states and their model, or raise `TooManyStates`."""
    task = dynamics.task
    definition = None if task.symmetries else Definition.of(dynamics, query)
    room = max(query.max_states, task.state_limit)
    if definition and definition.unhindered:
        room = SMALL // len(query.moves)
    try:
        orbit, tables = explore(dynamics, replace(query, max_states=room))
    except TooManyStates:
        if definition is None:
            raise
        return fold_search(definition)
    least = declared_classes(dynamics, query, orbit, tables) if task.symmetries else None
    if least is None and not orbit.cut_short:  # A ball can have symmetries that the task lacks.
        least = discovered_classes(dynamics, orbit, tables)
    if least is not None:
        orbit, tables = quotient(dynamics, orbit, tables, least)
    elif definition:
        return fold_search(definition)
    if len(tables.model) > query.max_states:
        raise TooManyStates(query.max_states)
    return orbit, tables
