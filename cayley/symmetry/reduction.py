"""Choosing how to find a task's symmetries."""

from dataclasses import replace

from cayley.expansion.expansion import Expansion
from cayley.expansion.explore import explore
from cayley.orbits.query import Query, TooManyStates
from cayley.symmetry.classes import quotient
from cayley.symmetry.declared import declared_classes
from cayley.symmetry.definition import DefinedSymmetries
from cayley.symmetry.discovery import discovered_classes
from cayley.symmetry.folding import explore_classes
from cayley.tasks.dynamics import Dynamics
from solvers.support.numbers import Ints

__all__ = ["reduce"]

SMALL_GRAPH = 200_000
"""A graph with this many moves in all takes no time to build, and shows every symmetry."""


def reduce(dynamics: Dynamics, query: Query) -> Expansion:
    """Return the classes of states with their rules, or raise `TooManyStates`."""
    task = dynamics.task
    defined = None if task.symmetries else DefinedSymmetries.of(dynamics, query)
    if defined and defined.likely_all:
        full_limit = SMALL_GRAPH // len(query.moves)
    else:
        full_limit = max(query.max_states, task.state_limit)
    try:
        expansion = explore(dynamics, replace(query, max_states=full_limit))
    except TooManyStates:
        if defined is None:
            raise
        return explore_classes(defined)

    representatives = _representatives(expansion, query)
    if representatives is not None:
        expansion = quotient(expansion, representatives)
    elif defined:
        return explore_classes(defined)
    if len(expansion) > query.max_states:
        raise TooManyStates(query.max_states)
    return expansion


def _representatives(full: Expansion, query: Query) -> Ints | None:
    """Return the least vertex of each vertex's class, or None where the graph cannot tell."""
    if full.dynamics.task.symmetries:
        declared = declared_classes(full, query)
        if declared is not None:
            return declared
    if full.orbit.cut_short:  # A ball can have symmetries that the task lacks.
        return None
    return discovered_classes(full)
