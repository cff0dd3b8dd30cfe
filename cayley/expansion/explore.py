"""Running a search, compiled or in plain Python, and checking what it found."""

import gc
import sys
from array import array
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from cayley.expansion.tabulate import Tables, tabulate
from cayley.groups.base import State
from cayley.limits import LIMITS
from cayley.orbits.query import OUTSIDE, WALL, Orbit, Query, TooManyStates
from cayley.orbits.search import search, tiny
from cayley.tasks.actions import Menu, Move
from cayley.tasks.dynamics import Dynamics
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.progress import report

_STATE_BYTES = 1_300
"""The memory that Python's states may take for each that `max_states` allows, and for a million."""
_DEPTH = 4
"""How many levels of the objects inside a state are weighed."""


def explore(dynamics: Dynamics, query: Query) -> tuple[Orbit, Tables]:
    """Return the states that the query reaches and their model, or raise `TooManyStates`."""
    orbit, menus = find_states(dynamics, query)
    return orbit, checked_tables(dynamics, query, orbit, menus)


def find_states(dynamics: Dynamics, query: Query) -> tuple[Orbit, list[Menu | None] | None]:
    """Run the quickest search that suits the task. The menus are as `tabulate` takes them."""
    if query.expected > query.max_states:
        raise TooManyStates(query.max_states)
    # Where a function is given every state, unpacking them all would cost more than was saved.
    if not has_functions(dynamics):
        if (query.terminal or query.blocked) and not query.expected and query.moves:
            # Walls may keep a task tiny on a huge group, and then it should load no compiler.
            with suppress(TooManyStates):
                return walk(dynamics, tiny(query), dynamics.moves)
        if orbit := search(dynamics.space, query):
            return orbit, None
    return walk(dynamics, query.slowed(LIMITS.python_states), dynamics.moves)


def has_functions(dynamics: Dynamics) -> bool:
    """Return whether any part of the task is a function of the user's."""
    payments = dynamics.payments
    in_rewards = payments.computed or payments.leaving.tests or payments.entering.tests
    return bool(in_rewards) or dynamics.task.searches_in_python


def checked_tables(
    dynamics: Dynamics,
    query: Query,
    orbit: Orbit,
    menus: list[Menu | None] | None,
    twins: Sequence[int] = (),
) -> Tables:
    """Return the model of `orbit`, once what the task names has been found in it."""
    dynamics.places.settle_doubts(lambda text: orbit.vertex(text) is not None)
    complete = query.radius is None or not orbit.cut_short
    if complete:
        _check_terminals(dynamics, orbit)
    return tabulate(dynamics, orbit, menus, complete=complete, twins=twins)


def walk(
    dynamics: Dynamics, query: Query, moves: Sequence[Move]
) -> tuple[Orbit, list[Menu | None]]:
    """Search breadth first in plain Python. Return also each vertex's menu, None if terminal."""
    states = list(query.roots)
    vertex = {state: number for number, state in enumerate(states)}
    neighbours, first_slot, growth = array("i"), array("q", [0]), list[int]()
    menus: list[Menu | None] = []
    fixed, blocked = dynamics.fixed_menu, dynamics.blocked
    scales = _Scales(_STATE_BYTES * max(query.max_states, LIMITS.python_states))
    if len(states) > query.max_states:
        raise TooManyStates(query.max_states)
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
                        raise TooManyStates(query.max_states)
                    if there >= 0:
                        vertex[after] = there
                        states.append(after)
                        if there >= scales.next:
                            scales.weigh(there, after, state)
                neighbours.append(there)
            if fixed and not menu:
                neighbours.extend([here] * len(fixed.moves))
            first_slot.append(len(neighbours))
            if here % 256 == 255:
                report("Expanding", len(states))
    rows = np.array(first_slot, np.int64), np.array(neighbours, np.int32)
    return Orbit(*rows, np.array(growth), states.__getitem__, vertex.get), menus


class _Scales:
    """Estimates from samples what the states weigh, since each may be larger than the last."""

    def __init__(self, allowance: int) -> None:
        self.allowance, self.total, self.next = allowance, 0, 0

    def weigh(self, vertex: int, state: State, parent: State) -> None:
        stride = 1 + vertex // 64
        weight = _bytes_beyond(state, parent)
        self.total, self.next = self.total + weight * stride, vertex + stride
        if self.total > self.allowance:
            raise LimitError(
                f"The search stopped at {vertex:,} states, which by then take {weight:,} bytes each"
                f" and fill the {self.allowance / 1e9:.2g} GB set aside for them. Set radius, or"
                f" raise max_states: it allows {_STATE_BYTES:,} bytes for each state."
            )


def _bytes_beyond(state: object, parent: object) -> int:
    """Return roughly the bytes of the objects in `state` that `parent` does not hold already."""
    total, seen = 0, {id(parent)}
    ours, theirs = [state], [parent]
    for _ in range(_DEPTH):
        theirs = gc.get_referents(*(part for part in theirs if not callable(part)))
        seen.update(map(id, theirs))
        fresh = {id(part): part for part in ours if id(part) not in seen and not callable(part)}
        seen.update(fresh)
        total += sum(map(sys.getsizeof, fresh.values()))
        if not (ours := gc.get_referents(*fresh.values())):
            break
    return total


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
