"""Expanding a task into its graph: choose a search, run it, and check the result."""

import math
from array import array
from typing import TYPE_CHECKING

import numpy as np

from cayley.actions import Menu, read_actions
from cayley.dynamics import Dynamics
from cayley.graph import CayleyGraph
from cayley.orbit import OUTSIDE, WALL, Orbit, Query, TooManyStates
from cayley.places import is_word
from cayley.search import compiled, search
from cayley.tabulate import tabulate
from cayley.task import MAX_PYTHON_STATES
from solvers.errors import InputError, LimitError, shorten
from solvers.progress import report

if TYPE_CHECKING:
    from cayley.task import Task


def expand(task: "Task", radius: int | None, max_states: int | None, symmetry: bool) -> CayleyGraph:
    """Return the graph that `Task.expand` promises."""
    whole = radius is None and covers_the_group(task)
    dynamics = task.dynamics(max_states, partial=not whole)
    space = dynamics.space
    limit = max_states or (task.state_limit if compiled(space) else MAX_PYTHON_STATES)
    if whole and (size := space.size()) and size > limit:
        many = "infinitely many states" if size == math.inf else f"{_count(int(size))} states"
        remedy = "Set radius, or bound it with terminal or blocked states."
        if size != math.inf:
            many, remedy = f"{many}, over the limit of {limit:,}", "Set radius or max_states."
        raise LimitError(f"The task on {shorten(task.group)} has {many}. {remedy}")
    query = Query(
        roots=list(dynamics.starts or [space.origin]),
        moves=[move.word for move in dynamics.moves],
        terminal=dynamics.terminal.states,
        blocked=dynamics.blocked.states,
        leave_roots=dynamics.starts is None,
        radius=radius,
        max_states=limit,
    )
    try:
        orbit, menus = None if task.searches_in_python else search(space, query), None
        if orbit is None:
            orbit, menus = walk(dynamics, query)
    except TooManyStates:
        doubt = "" if (space.size() or math.inf) < math.inf else " and may be infinite"
        raise LimitError(
            f"The task on {shorten(task.group)} did not close within {limit:,} states"
            f"{doubt if radius is None else ''}. Check its definition, or set radius or max_states."
        ) from None
    dynamics.places.settle_doubts(lambda text: orbit.vertex(text) is not None)
    cut_short = radius is not None and bool((orbit.neighbours == OUTSIDE).any())
    if not cut_short:
        _check_terminals(dynamics, orbit)
    tables = tabulate(dynamics, orbit, menus, complete=not cut_short)
    recipe = task, radius, max_states, symmetry
    return CayleyGraph.served_from(dynamics, orbit, tables, radius if cut_short else None, recipe)


def walk(dynamics: Dynamics, query: Query) -> tuple[Orbit, list[Menu | None]]:
    """Search breadth first in plain Python. Return also each vertex's menu, None if terminal."""
    states = list(query.roots)
    vertex = {state: number for number, state in enumerate(states)}
    neighbours, first_slot, growth = array("i"), array("q", [0]), list[int]()
    menus: list[Menu | None] = []
    fixed, moves, blocked = dynamics.fixed_menu, dynamics.moves, dynamics.blocked
    if len(states) > query.max_states:
        raise TooManyStates
    while len(menus) < len(states):
        rim, leaving = len(growth) == query.radius, query.leave_roots and not growth
        growth.append(len(states) - len(menus))
        for here in range(len(menus), len(states)):
            state = states[here]
            terminal = dynamics.terminal(state)
            menu = None if terminal and not leaving else fixed or dynamics.menu(state)
            menus.append(None if terminal else menu)
            for move in menu.moves if menu else ():
                after = moves[move].apply(state)
                try:
                    there = vertex.get(after)
                except TypeError:
                    there = vertex.get(dynamics.space.state(after))
                if there is None:
                    there = WALL if blocked(after) else OUTSIDE if rim else len(states)
                    if there >= query.max_states:
                        raise TooManyStates
                    if there >= 0:
                        vertex[after] = there
                        states.append(after)
                neighbours.append(there)
            if fixed and not menu:
                neighbours.extend([here] * len(fixed.moves))
            first_slot.append(len(neighbours))
            if here % 20_000 == 19_999:
                report("Expanding", len(states))
    rows = np.array(first_slot, np.int64), np.array(neighbours, np.int32)
    return Orbit(*rows, np.array(growth), states.__getitem__, vertex.get), menus


def covers_the_group(task: "Task") -> bool:
    """Return whether the definition alone shows that the task reaches every element."""
    alphabet = task.group.alphabet

    def is_origin(written: object) -> bool:
        written = task.names.get(written, written) if isinstance(written, str) else written
        try:
            return is_word(written) and not alphabet.read(written)
        except InputError:
            return False

    if task.searches_in_python or task.blocked is not None:
        return False
    from_origin = task.start is None or (isinstance(task.start, str) and task.start == "any")
    if task.terminal is None:
        from_origin = from_origin or is_origin(task.start)
    if not from_origin or not (task.terminal is None or is_origin(task.terminal)):
        return False
    if task.actions is None:
        return True
    actions = read_actions(task.actions, alphabet.read, alphabet)
    words = {word for outcomes in actions.values() for word in outcomes}
    return all(words & {((g, 1),), ((g, -1),)} for g in range(len(alphabet.names)))


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**30 else f"about 10^{math.log10(number):.0f}"


def _check_terminals(dynamics: Dynamics, orbit: Orbit) -> None:
    for state, written in dynamics.terminal.written.items():
        vertex = orbit.vertex(state)
        if vertex == 0 and dynamics.starts is None and not dynamics.space.alphabet.invertible:
            # The search set out from here, which does not show that any move leads back.
            vertex = vertex if 0 in orbit.neighbours[orbit.first_slot[1] :] else None
        if vertex is None:
            cause = "it is blocked" if dynamics.blocked(state) else "no moves lead there"
            raise InputError(
                f"The terminal state {shorten(repr(written))} cannot be reached from the start: "
                f"{cause}."
            )
