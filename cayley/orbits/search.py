"""The compiled breadth-first search, for spaces whose states pack into a few machine words."""

import math
import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cayley.orbits.packing import Packable
from cayley.orbits.query import Folding, Orbit, Query
from solvers.support import jit

if TYPE_CHECKING:
    from cayley.orbits.compiled import Catalogue

__all__ = ["compiled", "fold", "is_tiny", "search", "tiny"]

SMALL_CLASS_MARGIN = 1.1
"""Classes with fewer members than there are symmetries are rare, and add at most about a tenth."""


def compiled(space: object) -> bool:
    """Return whether `search` can walk this space."""
    return isinstance(space, Packable)


def tiny(query: Query) -> Query:
    """Return the query for only as many states as are not worth a compiled search."""
    return replace(query, max_states=min(jit.SMALL_JOB // len(query.moves), query.max_states))


def is_tiny(space: Packable, query: Query) -> bool:
    """Return whether the query is known to reach too few states to be worth a compiled search."""
    moves = len(query.moves)
    ball = math.inf
    if query.radius is not None:  # Past this radius, even one move would not count as small.
        ball = (moves + 1) ** min(query.radius, jit.SMALL_JOB.bit_length())
    states = min(space.bound() or math.inf, ball) * len(query.roots)
    return not moves or jit.is_small(states * moves)


def search(space: object, query: Query) -> Orbit | None:
    """Return the states that the query reaches, or None where Python should walk them instead.

    That is where the space has no compiled form, its numbers outgrow 64 bits, or it is tiny.
    Raises `TooManyStates` past `query.max_states`.
    """
    if not isinstance(space, Packable) or is_tiny(space, query):
        return None
    moves = len(query.moves)
    found = fold(space, query, Folding(np.arange(moves)[None], lambda state: [state]))
    return found[0] if found else None


def fold(space: Packable, query: Query, folding: Folding) -> "tuple[Orbit, Catalogue] | None":
    """Search with one vertex for each class of states. No two roots may be in the same class."""
    from cayley.orbits.compiled import BreadthFirstSearch

    symmetries = len(folding.renamed)
    bound = min(space.bound() or math.inf, sys.maxsize)
    if symmetries > 1:
        bound *= SMALL_CLASS_MARGIN / symmetries
    depth = query.max_states if query.radius is None else min(query.radius, query.max_states)
    roots = [image for root in query.roots for image in folding.images(root)]
    for codec, machine in space.packings(query.moves, roots, depth + 1):
        if found := BreadthFirstSearch(codec, machine, query, folding, bound).run():
            return found
    return None
