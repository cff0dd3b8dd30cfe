"""Listing a task's states, and saying what to do instead where they are too many."""

import math
from typing import NamedTuple

from cayley.expansion.expansion import Expansion
from cayley.expansion.explore import explore
from cayley.graph.reach import Reach
from cayley.groups.permutation.group import Permutations
from cayley.limits import LIMITS
from cayley.orbits.packing import Packable
from cayley.orbits.query import Query, TooManyStates
from cayley.orbits.search import compiled
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.support.errors import LimitError, large_count, shorten

LARGEST_GRAPH = 200_000_000
"""A graph of more states needs tens of gigabytes, so a higher `max_states` is poor advice."""


class Bounds(NamedTuple):
    """The arguments of `Task.expand`."""

    radius: int | None = None
    max_states: int | None = None
    symmetry: bool = False


def list_states(
    task: Specification, bounds: Bounds, checked: bool = True, dynamics: Dynamics | None = None
) -> Expansion:
    """Return the task's states with their rules, or raise `LimitError`.

    `dynamics` saves binding the task again, where the caller has done so under the same limit.
    """
    covers_the_group = bounds.radius is None and task.covers_the_group
    elements = bounds.max_states
    if bounds.symmetry:  # Then the limit is on classes, and says nothing against a larger group.
        elements = max(bounds.max_states or 0, task.state_limit)
    if dynamics is None or covers_the_group or bounds.symmetry:  # These ask more of the group.
        dynamics = Dynamics.of(task, elements, partial=not covers_the_group)
    query = _query(dynamics, bounds, covers_the_group)

    size_is_unknown = covers_the_group and not query.expected
    if size_is_unknown and not bounds.symmetry and dynamics.space.exceeds(query.max_states):
        raise LimitError(
            f"The task on {shorten(task.group)} has more than {query.max_states:,} states, which"
            f" is the limit. {_advice(dynamics, bounds, size=None)}"
        )
    try:
        if bounds.symmetry and query.expected < math.inf:
            from cayley.symmetry.reduction import reduce  # Loads igraph.

            return reduce(dynamics, query)
        return explore(dynamics, query, checked)
    except TooManyStates as passed:
        size = query.expected or _known_size(dynamics, bounds)
        raise _too_large(dynamics, bounds, size, passed.limit) from None
    except LimitError:  # Words or memory ran out first, and more of them may be no help.
        if _known_size(dynamics, bounds) == math.inf:
            raise _too_large(dynamics, bounds, math.inf, query.max_states) from None
        raise


def _known_size(dynamics: Dynamics, bounds: Bounds) -> float:
    """Return how many states a search would have found, or 0 if no theorem tells."""
    if bounds.radius is not None:
        return 0
    return Reach(dynamics).size or 0


def is_finite(dynamics: Dynamics) -> bool:
    """Return whether the generators are known to reach only finitely many states."""
    space = dynamics.space
    most = space.bound() if isinstance(space, Packable) else space.size()
    return most is not None and most < math.inf


def _query(dynamics: Dynamics, bounds: Bounds, covers_the_group: bool) -> Query:
    space = dynamics.space
    default_limit = dynamics.task.state_limit if compiled(space) else LIMITS.python_states
    size = space.size() if covers_the_group else None
    return Query(
        roots=list(dynamics.starts or [space.origin]),
        moves=[move.word for move in dynamics.moves],
        terminal=dynamics.terminal.states,
        blocked=dynamics.blocked.states,
        leave_roots=dynamics.starts is None,
        radius=bounds.radius,
        max_states=bounds.max_states or default_limit,
        by_default=bounds.max_states is None,
        expected=size or 0,
    )


def _too_large(dynamics: Dynamics, bounds: Bounds, size: float, limit: int) -> LimitError:
    """Return the error for a search that passed `limit`. `size` is 0 where it is not known."""
    reduced = ", even with the symmetries that were found" if bounds.symmetry else ""
    if size == math.inf:
        cause = "has infinitely many states"
    elif size:
        cause = f"has {large_count(int(size))} states, over the limit of {limit:,}{reduced}"
    elif bounds.radius is not None or is_finite(dynamics):
        cause = f"did not close within {limit:,} states{reduced}"
    else:
        cause = f"did not close within {limit:,} states and may be infinite{reduced}"
    advice = _advice(dynamics, bounds, size or None)
    return LimitError(f"The task on {shorten(dynamics.task.group)} {cause}. {advice}")


def _advice(dynamics: Dynamics, bounds: Bounds, size: float | None) -> str:
    """Return what will work for a task that is too large to expand, and nothing that will not."""
    radius = "Set radius" if bounds.radius is None else "Lower radius"
    if size == math.inf:
        sentence = f"{radius} to draw a part, or bound the task with terminal or blocked states."
    elif size is not None and size > LARGEST_GRAPH:
        sentence = f"{radius} to draw a part."
    else:
        sentence = f"{radius} to draw a part, or raise max_states."

    ways = _ways_without_a_graph(dynamics, size)
    if not ways:
        return sentence
    return f"{sentence} With no graph, {'; '.join(ways)}."


def _ways_without_a_graph(dynamics: Dynamics, size: float | None) -> list[str]:
    task = dynamics.task
    has_goal = task.terminal is not None
    has_rewards = bool(task.step_reward or task.rewards)
    if task.discount < 1:
        totals_are_finite = has_goal or has_rewards
    else:
        totals_are_finite = has_goal and task.step_reward <= 0

    ways = []
    if totals_are_finite and task.turn is None:
        ways.append("task.search(state) finds a route")
        if has_rewards:
            ways.append("solvers.learn(task) learns, if start is set a few moves from the goal")
    if size is not None and not task.searches_in_python:
        radius_argument = "" if size <= most_counted(Reach(dynamics)) else "radius=…"
        ways.append(f"task.growth({radius_argument}) counts states by distance")
    return ways


def most_counted(reach: Reach) -> int:
    """Return how many states `Task.growth` is sure to count with no radius and no graph."""
    if not reach.is_open:
        return 0
    space = reach.space
    if isinstance(space, Permutations) and space.all_differ and len(reach.roots) == 1:
        return LIMITS.counted_states
    return LIMITS.frontier_states if isinstance(space, Packable) else 0
