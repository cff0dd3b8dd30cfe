"""Expanding a task into its graph, and saying why where it is too large."""

import math

from cayley.expansion.explore import explore
from cayley.graph.cayley_graph import CayleyGraph
from cayley.limits import LIMITS
from cayley.orbits.packing import Packable
from cayley.orbits.query import Query, TooManyStates
from cayley.orbits.search import compiled
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.support import numbers
from solvers.support.errors import InputError, LimitError, shorten


def expand(
    task: Specification,
    radius: int | None = None,
    max_states: int | None = None,
    symmetry: bool = False,
) -> CayleyGraph:
    """Return the graph that `Task.expand` promises."""
    if radius is not None:
        radius = numbers.whole(radius, "radius")
    if max_states is not None:
        max_states = numbers.whole(max_states, "max_states", 1)
    if symmetry not in (True, False):
        raise InputError(
            f"symmetry must be True or False, not {shorten(repr(symmetry))}. Maps from generators"
            " to words go in the task's symmetries."
        )
    whole = radius is None and task.covers_the_group
    # With symmetry the limit is on classes, and says nothing against a larger group.
    elements = max(max_states or 0, task.state_limit) if symmetry else max_states
    dynamics = Dynamics.of(task, elements, partial=not whole)
    space = dynamics.space
    query = Query(
        roots=list(dynamics.starts or [space.origin]),
        moves=[move.word for move in dynamics.moves],
        terminal=dynamics.terminal.states,
        blocked=dynamics.blocked.states,
        leave_roots=dynamics.starts is None,
        radius=radius,
        max_states=max_states or (task.state_limit if compiled(space) else LIMITS.python_states),
        by_default=max_states is None,
        expected=(space.size() or 0) if whole else 0,
    )
    if whole and not (symmetry or query.expected) and space.exceeds(query.max_states):
        raise LimitError(
            f"The task on {shorten(task.group)} has more than {query.max_states:,} states, which"
            " is the limit. Set radius or max_states."
        )
    try:
        if symmetry and query.expected < math.inf:
            from cayley.symmetry import reduce

            orbit, tables = reduce(dynamics, query)
        else:
            orbit, tables = explore(dynamics, query)
    except TooManyStates as passed:
        raise _too_large(dynamics, query, passed.limit, symmetry) from None
    cut_at = radius if radius is not None and orbit.cut_short else None
    recipe = task, radius, max_states, symmetry
    return CayleyGraph.served_from(dynamics, orbit, tables, cut_at, recipe)


def _too_large(dynamics: Dynamics, query: Query, limit: int, symmetry: bool) -> LimitError:
    task = f"The task on {shorten(dynamics.task.group)}"
    if query.expected == math.inf:
        return LimitError(
            f"{task} has infinitely many states. Set radius, or bound it with terminal or blocked"
            " states."
        )
    reduced = ", even with the symmetries that were found" if symmetry else ""
    if query.expected:
        return LimitError(
            f"{task} has {_count(int(query.expected))} states, over the limit of {limit:,}"
            f"{reduced}. Set radius or max_states."
        )
    finite = query.radius is not None or (dynamics.space.size() or math.inf) < math.inf
    if isinstance(dynamics.space, Packable):
        finite = finite or (dynamics.space.bound() or math.inf) < math.inf
    return LimitError(
        f"{task} did not close within {limit:,} states"
        f"{'' if finite else ' and may be infinite'}{reduced}. Check its definition, or set"
        " radius or max_states."
    )


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**30 else f"about 10^{math.log10(number):.0f}"
