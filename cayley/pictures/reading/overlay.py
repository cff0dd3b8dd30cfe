"""Matching a solution, or one round of a planner, to the vertices and arrows of a picture."""

import math
from collections.abc import Hashable
from enum import IntEnum
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from cayley.pictures.reading.diagram import Diagram, TaskDiagram
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.mdp.states import Listed, States
from solvers.planning.tracing import Round
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Number


class Emphasis(IntEnum):
    """What a policy makes of an arrow. It is plain where nobody chooses, or nothing is known."""

    PLAIN = 0
    PASSED = 1
    TIED = 2
    CHOSEN = 3


class Verdict(NamedTuple):
    """The best actions at one vertex, and the one of them that is taken, if one is."""

    chosen: str | None
    best: frozenset[str]


NO_VERDICT = Verdict(None, frozenset())


class Overlay:
    """A result seen from a graph: its own, a copy or part of it, or the same task's reduced one."""

    def __init__(self, diagram: Diagram, solution: Result | Round, like: "Overlay | None" = None):
        """`like` is the overlay of another round of the same trace, which saves the matching."""
        self.diagram = diagram
        self.solution = solution
        self.states: States = states_of(solution)
        self.members: dict[int, Any] = like.members if like else {}
        """How to name a vertex to a reduced solution, whose actions are another member's."""
        self.indices: list[int | None] = like.indices if like else self._indices()
        """By vertex: its number in the solution, or None if a learner never met it."""
        self.values: list[Number] = [
            math.nan if index is None else solution.values.item(index) for index in self.indices
        ]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        """What the policy does at each vertex."""
        return [self._verdict(vertex) for vertex in range(len(self.diagram))]

    @cached_property
    def emphases(self) -> list[Emphasis]:
        """What the policy makes of each arrow."""
        diagram = self.diagram
        unknown = (np.isnan(np.array(self.values, float)) & (diagram.turns == AGENT)).tolist()
        found = []
        for source, usage in zip(diagram.sources.tolist(), diagram.usage.tolist(), strict=True):
            chosen, best = self.verdicts[source]
            meant = diagram.usages[usage].rewards
            if chosen in meant:
                found.append(Emphasis.CHOSEN)
            elif not best.isdisjoint(meant):
                found.append(Emphasis.TIED)
            else:
                found.append(Emphasis.PASSED if best or unknown[source] else Emphasis.PLAIN)
        return found

    def action_values(self, vertex: int) -> dict[Hashable, Any]:
        """Return the value of each action at a vertex, where the solution has them."""
        index = self.indices[vertex]
        if index is None:
            return {}
        if vertex in self.members:
            if isinstance(self.solution, Round):  # It has them for the representative alone.
                return {}
            return self.solution.action_values(self.members[vertex])
        return self.solution.action_values_at(index)

    def route(self, state: Any) -> list[int]:
        """Return the arrows on the policy's way from `state` to a finish."""
        diagram = self.diagram
        if isinstance(self.solution, Round):
            raise InputError(
                "A round's policy need not finish, so route needs the solution itself."
            )
        index = self.states.index(state)
        if index not in self.indices:
            raise InputError(f"The route starts at {state}, which is not in the picture.")
        here = diagram.vertex(state) if self.members else self.indices.index(index)
        arrows = []
        for step in self.solution.steps_at(index):
            leaving = np.flatnonzero(diagram.sources == here).tolist()
            ways = [way for way in leaving if self.indices[diagram.targets[way]] == step.target]
            if not ways:
                break
            arrows.append(max(ways, key=self.emphases.__getitem__))
            here = diagram.targets[arrows[-1]]
        return arrows

    def _indices(self) -> list[int | None]:
        diagram = self.diagram
        if isinstance(diagram, TaskDiagram) and diagram.graph.model.states is self.states:
            return list(range(len(diagram)))
        return [self._index(vertex) for vertex in range(len(diagram))]

    def _index(self, vertex: int) -> int | None:
        node = self.diagram.nodes[vertex]
        label = self.diagram.label(vertex)
        count = len(self.solution.values)
        if isinstance(node, int) and 0 <= node < count and self.states.label(node) == label:
            return node
        index = self._looked_up(vertex)
        if index is not None and index < count:
            return index
        if isinstance(self.solution, Result) and self.solution.model is None:
            return None  # A learner knows only the states that it met.
        raise InputError(f"The solution has no state {label}, so it is not of this graph.")

    def _looked_up(self, vertex: int) -> int | None:
        """Return the solution's number for a vertex that it numbers in some other way."""
        node = self.diagram.nodes[vertex]
        has_elements = isinstance(self.diagram, TaskDiagram)
        if isinstance(self.states, Listed):
            state = node
        else:
            state = self.diagram.element(vertex) if has_elements else self.diagram.label(vertex)
        try:
            index = self.states.index(state)
        except InputError:
            return None
        if self.states.reduced:
            self.members[vertex] = state
        elif has_elements and self.states.element(index) not in (state, node):
            return None
        return index

    def _verdict(self, vertex: int) -> Verdict:
        solution = self.solution
        index = self.indices[vertex]
        # A learner's choice where it has never been is no finding.
        if index is None or math.isnan(self.values[vertex]):
            return NO_VERDICT
        if isinstance(solution, Round):
            return self._verdict_of_round(solution, vertex, index)
        if solution.action_at(index) is None:
            return NO_VERDICT
        if vertex in self.members:
            chosen = solution.action(self.members[vertex])
            best = solution.best_actions(self.members[vertex])
        else:
            chosen = solution.action_at(index)
            best = solution.best_actions_at(index)
        return Verdict(str(chosen), frozenset(map(str, best)))

    def _verdict_of_round(self, solution: Round, vertex: int, index: int) -> Verdict:
        """A round breaks no ties, and one that likes all actions equally knows nothing yet."""
        is_member = vertex in self.members
        shares = solution.actions(self.members[vertex]) if is_member else solution.actions_at(index)
        best = [str(action) for action in shares if shares[action] == max(shares.values())]
        if len(best) == 1:
            return Verdict(best[0], frozenset(best))
        if len(best) == len(solution.model.choices(index)):
            return NO_VERDICT
        return Verdict(None, frozenset(best))


def states_of(solution: Result | Round) -> States:
    """Return the states that a solution or a round numbers its values by."""
    if not isinstance(solution, Round):
        check_result(solution)
    return solution.states


def check_result(solution: object) -> None:
    """Raise unless `solution` came from a planner or a learner."""
    if isinstance(solution, str | PathLike):
        raise InputError(
            "A solution comes from a planner or a learner. To write a file, give"
            f" path={str(solution)!r}."
        )
    if not isinstance(solution, Result):
        raise InputError(
            f"A solution comes from a planner or a learner; this is {shorten(repr(solution))}."
        )
