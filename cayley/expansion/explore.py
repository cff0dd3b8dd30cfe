"""Running a search, compiled or in plain Python, and checking what it found."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cayley.expansion.expansion import Expansion
from cayley.expansion.footprint import Footprint
from cayley.groups.base import State
from cayley.limits import LIMITS
from cayley.orbits.packing import Packable
from cayley.orbits.query import OUTSIDE, WALL, Orbit, Query, TooManyStates
from cayley.orbits.search import is_tiny, search, tiny
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.memo import Memo
from cayley.tasks.menus import Menu
from solvers.support import jit
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Ints
from solvers.support.progress import report

Mover = Callable[[State], State]

_STATE_BYTES = 1_300
"""The memory set aside for each state that `max_states` allows, or `LIMITS.python_states` if that
is more."""
_REPORT_EVERY = 256
"""The states between two reports of progress: few, since the user's functions may be slow."""


def explore(dynamics: Dynamics, query: Query, checked: bool = True) -> Expansion:
    """Return the states that the query reaches with their rules, or raise `TooManyStates`.

    With `checked`, every terminal state that is listed must be reached, and every reward paid.
    """
    orbit, menus = find_states(dynamics, query)
    if not checked:
        return Expansion.of(dynamics, orbit, menus, complete=False)
    return checked_expansion(dynamics, query, orbit, menus)


def find_states(dynamics: Dynamics, query: Query) -> tuple[Orbit, list[Menu | None] | None]:
    """Run the quickest search that suits the task. The menus are as `Expansion.of` takes them."""
    if query.expected > query.max_states:
        raise TooManyStates(query.max_states)
    # Under a very low limit, loading the compiler would cost more than it saved.
    if not dynamics.task.searches_in_python and query.max_states > tiny(query).max_states:
        for trial in _plain_trials(dynamics, query):
            with suppress(TooManyStates):
                return walk(dynamics, trial)
        if orbit := search(dynamics.space, query):
            return orbit, None
    return walk(dynamics, query.slowed(LIMITS.python_states))


def _plain_trials(dynamics: Dynamics, query: Query) -> Iterator[Query]:
    """Yield the query under low limits, within which Python ends before a compiled search would."""
    if not isinstance(dynamics.space, Packable) or is_tiny(dynamics.space, query):
        return
    if (query.terminal or query.blocked) and not query.expected:
        yield tiny(query)  # Walls may keep a task tiny on a huge group.
    most_states = min(jit.LARGEST_CALL // len(query.moves), query.max_states)
    # Where a reward's function is given every state, the kernels save only a part of the work.
    may_fit = max(query.expected, 1) <= most_states
    if may_fit and dynamics.task.runs_python_by_state:
        yield replace(query, max_states=most_states)


def checked_expansion(
    dynamics: Dynamics,
    query: Query,
    orbit: Orbit,
    menus: list[Menu | None] | None,
    reward_orbits: Ints | None = None,
) -> Expansion:
    """Return the expansion of `orbit`, once what the task names has been found in it."""
    dynamics.reader.settle_ambiguities(lambda text: orbit.vertex(text) is not None)
    complete = query.radius is None or not orbit.cut_short
    if complete:
        _check_terminals(dynamics, orbit)
    return Expansion.of(dynamics, orbit, menus, complete=complete, reward_orbits=reward_orbits)


def walk(
    dynamics: Dynamics, query: Query, mover: Callable[[int], Mover] | None = None
) -> tuple[Orbit, list[Menu | None]]:
    """Search breadth first in plain Python. Return also each vertex's menu, None if terminal.

    `mover` may give another function for each move's number than that which carries out its word.
    """
    if len(query.roots) > query.max_states:
        raise TooManyStates(query.max_states)

    def by_word(move: int) -> Mover:
        return dynamics.space.search_mover(dynamics.moves[move].word)

    plain = _PlainSearch(dynamics, query, Memo(mover or by_word))
    growth: list[int] = []
    while len(plain.menus) < len(plain.states):
        layer = range(len(plain.menus), len(plain.states))
        plain.leave(layer, distance=len(growth))
        growth.append(len(layer))
    orbit = Orbit(
        np.array(plain.first_slot, np.int64),
        np.array(plain.neighbours, np.int32),
        np.array(growth),
        plain.states.__getitem__,
        plain.vertices.get,
    )
    return orbit, plain.menus


class _PlainSearch:
    """The states that `walk` has found, and the rows of those that it has left."""

    def __init__(self, dynamics: Dynamics, query: Query, movers: Memo[int, Mover]) -> None:
        self.dynamics = dynamics
        self.query = query
        self.movers = movers
        self.states = list(query.roots)
        self.vertices = {state: vertex for vertex, state in enumerate(self.states)}
        self.menus: list[Menu | None] = []
        self.first_slot = array("q", [0])
        self.neighbours = array("i")
        self.footprint = Footprint(max(query.max_states, LIMITS.python_states), _STATE_BYTES)

    def leave(self, layer: range, distance: int) -> None:
        """Write the rows of the vertices at one distance from the roots."""
        dynamics = self.dynamics
        is_terminal = dynamics.terminal.contains
        leaves_terminals = self.query.leave_roots and distance == 0
        at_rim = distance == self.query.radius
        for vertex in layer:
            state = self.states[vertex]
            terminal = is_terminal(state)
            menu = dynamics.fixed_menu
            if leaves_terminals or not terminal:
                menu = menu or dynamics.menu(state)
                self._write_row(state, menu, at_rim)
            elif menu:  # Where all states have one menu, all rows have one length.
                self.neighbours.extend([vertex] * len(menu.moves))
            self.menus.append(None if terminal else menu)
            self.first_slot.append(len(self.neighbours))
            if (vertex + 1) % _REPORT_EVERY == 0:
                report("Expanding", len(self.states))

    def _write_row(self, state: State, menu: Menu, at_rim: bool) -> None:
        movers = self.movers
        look_up = self.vertices.get
        append = self.neighbours.append
        for move in menu.moves:
            after = movers[move](state)
            try:
                vertex = look_up(after)
            except TypeError:  # The space says what is wrong with a state that has no hash.
                vertex = look_up(self.dynamics.space.state(after))
            append(self._meet(after, state, at_rim) if vertex is None else vertex)

    def _meet(self, state: State, parent: State, at_rim: bool) -> int:
        """Return what a row holds for a state that has no vertex yet."""
        if self.dynamics.blocked.contains(state):
            return WALL
        if at_rim:
            return OUTSIDE
        vertex = len(self.states)
        if vertex >= self.query.max_states:
            raise TooManyStates(self.query.max_states)
        self.vertices[state] = vertex
        self.states.append(state)
        if vertex >= self.footprint.next_sample:
            self.footprint.sample(vertex, state, parent)
        return vertex


def _check_terminals(dynamics: Dynamics, orbit: Orbit) -> None:
    # Under "any" the search sets out from the origin, and in a monoid no move need lead back.
    origin_is_assumed = dynamics.starts is None and not dynamics.space.alphabet.invertible
    for state, written in dynamics.terminal.written.items():
        vertex = orbit.vertex(state)
        if vertex == 0 and origin_is_assumed:
            is_reached = 0 in orbit.neighbours[orbit.first_slot[1] :]
        else:
            is_reached = vertex is not None
        if not is_reached:
            cause = "it is blocked" if dynamics.blocked(state) else "no moves lead there"
            raise InputError(
                f"The terminal state {shorten(repr(written))} cannot be reached from the start: "
                f"{cause}."
            )
