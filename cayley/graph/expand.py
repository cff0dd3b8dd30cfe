"""Expanding a task into its graph."""

from cayley.graph.cayley_graph import CayleyGraph
from cayley.graph.listing import Bounds, list_states
from cayley.tasks.specification import Specification
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import whole


def expand(
    task: Specification,
    radius: int | None = None,
    max_states: int | None = None,
    symmetry: bool = False,
    *,
    checked: bool = True,
) -> CayleyGraph:
    """Return the graph that `Task.expand` promises.

    Unless `checked`, a terminal state may be out of reach and a reward may match no edge.
    """
    if symmetry not in (True, False):
        raise InputError(
            f"symmetry must be True or False, not {shorten(repr(symmetry))}. Maps from generators"
            " to words go in the task's symmetries."
        )
    bounds = Bounds(
        radius=None if radius is None else whole(radius, "radius"),
        max_states=None if max_states is None else whole(max_states, "max_states", 1),
        symmetry=symmetry,
    )
    return CayleyGraph.of(list_states(task, bounds, checked), bounds)
