"""Matching a solution to the vertices and arrows of a picture."""

import math
from typing import Any

import numpy as np

from cayley.graph.cayley_graph import CayleyGraph
from cayley.pictures.diagram import Diagram
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.mdp.states import Classes, Listed
from solvers.support.errors import InputError

PLAIN, PASSED, TIED, CHOSEN = range(4)
"""What a policy makes of an arrow. It is plain where nobody chooses."""


class Overlay:
    """A result seen from a graph: its own, a copy or part of it, or the same task's reduced one."""

    def __init__(self, diagram: Diagram, solution: Result) -> None:
        check_result(solution)
        self.diagram, self.solution = diagram, solution
        self.states: dict[int, Any] = {}
        """How to name a vertex to a reduced solution, whose actions are another member's."""
        self.indices = [self._index(vertex) for vertex in range(len(diagram))]
        self.values = [math.nan if i is None else solution.values.item(i) for i in self.indices]

    def _index(self, vertex: int) -> int | None:
        graph, states = self.diagram.graph, self.solution.states
        served = isinstance(graph, CayleyGraph)
        if served and graph.model.states is states:
            return vertex
        node, label = self.diagram.nodes[vertex], self.diagram.label(vertex)
        numbered = isinstance(node, int) and 0 <= node < len(self.solution.values)
        if numbered and states.label(node) == label:  # type: ignore[arg-type]
            return node  # type: ignore[return-value]
        state = node if isinstance(states, Listed) else graph.element(vertex) if served else label
        try:
            index = states.index(state)
        except InputError:
            index = None
        if index is not None and isinstance(states, Classes):
            self.states[vertex] = state
        elif served and index is not None and states.element(index) not in (state, node):
            index = None
        if index is not None and index < len(self.solution.values):
            return index
        if self.solution.model is None:  # A learner knows only the states that it met.
            return None
        raise InputError(f"The solution has no state {label}, so it is not of this graph.")

    def _best(self, vertex: int) -> tuple[str | None, set[str]]:
        solution, index = self.solution, self.indices[vertex]
        if index is None or (action := solution.action_at(index)) is None:
            return None, set()
        if vertex in self.states:
            state = self.states[vertex]
            return str(solution.action(state)), set(map(str, solution.best_actions(state)))
        return str(action), set(map(str, solution.best_actions_at(index)))

    def emphases(self) -> list[int]:
        """Return what the policy makes of each arrow."""
        diagram = self.diagram
        best = [self._best(vertex) for vertex in range(len(diagram))]
        found = []
        for source, use in zip(diagram.sources.tolist(), diagram.use.tolist(), strict=True):
            (action, ties), meant = best[source], diagram.uses[use].rewards
            passed = PASSED if ties.isdisjoint(meant) else TIED
            emphasis = PLAIN if action is None else CHOSEN if action in meant else passed
            # A learner's choice where it has never been is no finding.
            unknown = math.isnan(self.values[source]) and diagram.turns[source] == AGENT
            found.append(PASSED if unknown else emphasis)
        return found

    def route(self, state: Any) -> set[int]:
        """Return the arrows on the policy's way from `state` to a finish."""
        diagram, solution = self.diagram, self.solution
        index = solution.states.index(state)
        if index not in self.indices:
            raise InputError(f"The route starts at {state}, which is not in the picture.")
        whole = self.states and diagram.sizes is None and isinstance(diagram.graph, CayleyGraph)
        here = diagram.graph.vertex(state) if whole else self.indices.index(index)
        emphases, arrows = self.emphases(), set()
        for step in solution.steps_at(index):
            ways = np.flatnonzero(diagram.sources == here).tolist()
            ways = [way for way in ways if self.indices[diagram.targets[way]] == step.target]
            if not ways:
                break
            arrows.add(way := max(ways, key=emphases.__getitem__))
            here = diagram.targets[way]
        return arrows


def check_result(solution: object) -> None:
    """Raise unless `solution` came from a planner or a learner."""
    if not isinstance(solution, Result):
        raise InputError(
            f"A solution comes from a planner or a learner; this is a {type(solution).__name__}."
        )
