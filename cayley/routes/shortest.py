"""Cheapest paths in a graph that is made as it is searched."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeAlias

from cayley.groups.base import State
from cayley.orbits.query import TooManyStates
from solvers.support.progress import report

__all__ = ["Edges", "Front", "Path", "a_star", "bidirectional"]

Edges: TypeAlias = Callable[[State], Iterable[tuple[Hashable, State, float]]]
"""Gives a state's edges: the action, the state at the other end, and a cost of 0 or more."""

Estimate: TypeAlias = Callable[[State], float]

REPORT_EVERY = 1024
"""States settled between two reports of progress."""


class Path(NamedTuple):
    """A way to a goal, and what has been proved of all such ways."""

    actions: list[Hashable]
    least_cost: float


class Front:
    """One best-first search: Dijkstra's or, given an estimate of the cost left, A*."""

    def __init__(
        self, roots: Iterable[State], edges: Edges, estimate: Estimate | None = None
    ) -> None:
        self.edges = edges
        self.estimate = estimate
        self.cost: dict[State, float] = {}
        self.settled = 0
        self._parent: dict[State, tuple[Hashable, State]] = {}
        self._queue: list[tuple[float, float, int, State]] = []
        self._queued = 0
        for root in roots:
            self._reach(root, 0)

    def least(self) -> float:
        """Return the least priority of a state that waits, or infinity if none does."""
        queue = self._queue
        while queue:
            priority, negated_cost, _, state = queue[0]
            if -negated_cost == self.cost[state]:
                return priority
            heapq.heappop(queue)  # It has since been reached more cheaply.
        return math.inf

    def take(self) -> State:
        """Return the next state. `least` must just have shown that there is one."""
        self.settled += 1
        if self.settled % REPORT_EVERY == 0:
            report("Searching", len(self.cost))
        return heapq.heappop(self._queue)[-1]

    def leave(self, state: State) -> list[State]:
        """Follow the edges of a state, and return the states that are now cheaper."""
        here = self.cost[state]
        improved = []
        for action, after, cost in self.edges(state):
            if here + cost < self.cost.get(after, math.inf):
                self._parent[after] = action, state
                self._reach(after, here + cost)
                improved.append(after)
        return improved

    def actions_back_from(self, state: State) -> list[Hashable]:
        """Return the actions between a state and its root, the state's own first."""
        actions = []
        while state in self._parent:
            action, state = self._parent[state]
            actions.append(action)
        return actions

    def _reach(self, state: State, cost: float) -> None:
        self.cost[state] = cost
        priority = cost + self.estimate(state) if self.estimate else cost
        # Among ties the deepest goes first, which crosses a plateau instead of filling it.
        heapq.heappush(self._queue, (priority, -cost, self._queued, state))
        self._queued += 1


def a_star(
    start: State,
    edges: Edges,
    is_goal: Callable[[State], bool],
    estimate: Estimate | None,
    max_states: int,
) -> Path | None:
    """Return a path, or None if there is none (Hart, Nilsson and Raphael, 1968).

    Its `least_cost` holds only if the estimate is never too high.
    """
    front = Front([start], edges, estimate)
    while front.least() < math.inf:
        state = front.take()
        if is_goal(state):
            return Path(front.actions_back_from(state)[::-1], front.cost[state])
        front.leave(state)
        if len(front.cost) > max_states:
            raise TooManyStates(max_states)
    return None


def bidirectional(
    start: State, goals: Iterable[State], edges: Edges, reverse: Edges, max_states: int
) -> Path | None:
    """Return a cheapest path, or None if there is none, by Dijkstra's search from both ends."""
    forward = Front([start], edges)
    backward = Front(goals, reverse)
    best = math.inf
    meeting = start
    while forward.least() + backward.least() < best:
        smaller = min(forward, backward, key=lambda front: len(front.cost))
        for state in smaller.leave(smaller.take()):
            through = forward.cost.get(state, math.inf) + backward.cost.get(state, math.inf)
            if through < best:
                best = through
                meeting = state
        if len(forward.cost) + len(backward.cost) > max_states:
            raise TooManyStates(max_states)
    if best == math.inf:
        return None
    actions = forward.actions_back_from(meeting)[::-1] + backward.actions_back_from(meeting)
    return Path(actions, best)
