"""The look-up between an expanded task's vertices and its states."""

from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from cayley.expansion.elements import StateTable, as_array, state_table
from cayley.groups.base import State
from cayley.orbits.query import Orbit
from cayley.tasks.actions import spelled
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.pickling import CloudPickled
from solvers.mdp.states import States
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import Ints

MANY_STATES = 256
"""A request for this many states in a row is taken as the start of a pass over all."""


class VertexStates(States, CloudPickled):
    """The states of an expanded task."""

    def __init__(self, dynamics: Dynamics, orbit: Orbit, *, follows_moves: bool) -> None:
        """With `follows_moves`, slot i of every row leads to just the state that move i does."""
        self.dynamics = dynamics
        self.orbit = orbit
        self._follows_moves = follows_moves

    def __len__(self) -> int:
        return self.orbit.count

    def index(self, state: object) -> int:
        reader = self.dynamics.reader
        found = reader.one(state)
        reader.settle_ambiguities(lambda text: self.orbit.vertex(text) is not None)
        vertex = self.orbit.vertex(found)
        if vertex is not None:
            return vertex
        if isinstance(state, str) and found is state:
            raise unknown("state", state, map(self.label, range(len(self))))
        raise InputError(f"The state {reader.label(found)} is not in the graph.")

    def element(self, index: int) -> object:
        return self.dynamics.space.element(self.orbit.state(index))

    def label(self, index: int) -> str:
        return self.dynamics.reader.label(self.orbit.state(index))

    def labels_at(self, indices: range) -> list[str]:
        reader = self.dynamics.reader
        spell = reader.label if reader.named else reader.space.label
        return list(map(spell, self.states_at(indices)))

    def action(self, written: object) -> object:
        return spelled(written, self.dynamics.space)

    @cached_property
    def transitive(self) -> bool:  # type: ignore[override]
        """Whether this is the Cayley graph of a whole group, with nothing in the way."""
        dynamics = self.dynamics
        is_uniform = (
            dynamics.fixed_menu and dynamics.terminal.is_empty and dynamics.blocked.is_empty
        )
        if not is_uniform or not dynamics.space.alphabet.invertible:
            return False
        # An orbit with as many states as the group has elements is a copy of the group.
        return bool(self.orbit.growth[0] == 1) and len(self) == dynamics.task.group.order()

    def states_at(self, indices: range) -> list[State]:
        """Return the states of consecutive vertices."""
        if len(indices) >= MANY_STATES and self.table is not None:
            return self.table.states(slice(indices.start, indices.stop))
        return list(map(self.orbit.state, indices))

    def elements(self, vertices: Ints | slice = slice(None)) -> NDArray[Any]:
        """Return the elements of these vertices as a new array, or raise `InputError`."""
        origin = self.dynamics.space.origin
        if self.table is not None and self.dynamics.space.element(origin) is origin:
            return self.table.elements(vertices)
        return self._listed_elements[vertices].copy()

    @cached_property
    def table(self) -> StateTable | None:
        """All the states in an array, where that is quicker than unpacking each."""
        return state_table(self.dynamics, self.orbit) if self._follows_moves else None

    @cached_property
    def _listed_elements(self) -> NDArray[Any]:
        states = self.states_at(range(len(self)))
        return as_array(list(map(self.dynamics.space.element, states)))
