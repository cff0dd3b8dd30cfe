"""A task as a simulator, so that it can be played without its graph."""

import math
from collections.abc import Callable, Hashable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from cayley.graph.expand import expand
from cayley.groups.base import State
from cayley.tasks import actions
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.learning.simulator import FINISHED, Menu, Simulator
from solvers.mdp.model import AGENT, CHANCE
from solvers.support.errors import LimitError

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

__all__ = ["simulator"]

Step = Callable[[State, int], tuple[State, float]]

MOST_LISTED = 50_000
"""Among more states than this, a uniform start is drawn afresh for each episode."""


def simulator(task: Specification) -> "TaskSimulator":
    """Return a simulator that works out each move when it is asked, and stores no states."""
    return TaskSimulator(task)


class TaskSimulator(Simulator):
    """Plays a task by its dynamics, which `graph` has already worked out if it is given."""

    def __init__(self, task: Specification, graph: "CayleyGraph | None" = None) -> None:
        self.task, self.discount = task, float(task.discount)
        self.dynamics = dynamics = Dynamics.of(task) if graph is None else graph.dynamics
        self.random = np.random.default_rng(0)
        if dynamics.starts is None:
            shares, start = self._any_start(graph)
        else:
            shares, start = [*map(float, dynamics.starts.values())], [*dynamics.starts].__getitem__
        self.start = Menu(CHANCE, ["start"], [[*enumerate(shares)]], lambda _, i: (start(i), 0.0))
        converted, menu_of = cache(self._converted), dynamics.menu
        finishes, fixed = dynamics.terminal.states, dynamics.fixed_menu
        if fixed and not dynamics.terminal.predicate:
            usual = converted(fixed)
            self.menu = lambda state: FINISHED if state in finishes else usual
        else:
            is_finish = dynamics.terminal.predicate or finishes.__contains__
            self.menu = lambda state: FINISHED if is_finish(state) else converted(menu_of(state))

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskSimulator, (self.task,), {"discount": self.discount}

    def resolve(self, written: Any) -> State:
        return self.dynamics.resolve(written)

    def element(self, state: State) -> Any:
        return self.dynamics.space.element(state)

    def label(self, state: State) -> str:
        return self.dynamics.label(state)

    def action(self, written: Any) -> Any:
        return actions.spelled(written, self.task.group)

    def seed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def cost(self) -> float:
        dynamics, payments = self.dynamics, self.dynamics.payments
        anywhere, menu = payments.leaving.free & payments.entering.free, dynamics.fixed_menu
        if menu is None:
            return max(0.0, -float(self.task.step_reward))
        rewards = [
            payments.constant(anywhere & payments.for_move(AGENT, action, dynamics.moves[move]))
            for action, chances in zip(menu.actions, menu.chances, strict=True)
            for move in (menu.moves[slot] for slot, _ in chances)
        ]
        return max(0.0, -float(min(rewards)))

    def _any_start(self, graph: "CayleyGraph | None") -> tuple[list[float], Callable[[int], State]]:
        """Return the chances of the start's slots, and the function from a slot to its state."""
        space: Any = self.dynamics.space
        drawable = graph is None and space.can_sample and self.task.covers_the_group
        if drawable and (space.size() or math.inf) > MOST_LISTED:
            self.draws_starts = True
            return [1.0], self._drawn
        try:
            graph = expand(self.task) if graph is None else graph
        except LimitError as error:
            raise LimitError(
                f'The start "any" needs the states to be listed, so name the starts. {error}'
            ) from None
        starts, state = graph.model.starts, graph.orbit.state
        if len(starts) <= MOST_LISTED:
            return [1 / len(starts)] * len(starts), lambda slot: state(starts.item(slot))
        self.draws_starts = True
        return [1.0], lambda _: state(starts.item(int(self.random.random() * len(starts))))

    def _drawn(self, slot: int) -> State:
        space: Any = self.dynamics.space
        while self.dynamics.terminal(state := space.random_state(self.random)):
            pass
        return state

    def _converted(self, menu: actions.Menu) -> Menu:
        """Return the learners' form of a menu, in which the slot decides the reward too."""
        dynamics, payments = self.dynamics, self.dynamics.payments
        slots: dict[Hashable, int] = {}
        edges: list[tuple[Hashable, actions.Move, int]] = []
        chances: list[list[tuple[int, float]]] = []
        for action, row in zip(menu.actions, menu.chances, strict=True):
            chances.append([])
            for slot, chance in row:
                move = dynamics.moves[menu.moves[slot]]
                mask = payments.for_move(menu.turn, action, move)
                key = slot, mask, action if mask & payments.computed else None
                if slots.setdefault(key, len(edges)) == len(edges):
                    edges.append((action, move, mask))
                chances[-1].append((slots[key], float(chance)))
        return Menu(menu.turn, menu.actions, chances, self._stepper(edges))

    def _stepper(self, edges: list[tuple[Hashable, actions.Move, int]]) -> Step:
        """Return the quickest function that does all that these edges need."""
        payments, blocked = self.dynamics.payments, self.dynamics.blocked
        leaving, entering, computed = payments.leaving, payments.entering, payments.computed
        applies, masks = [move.apply for _, move, _ in edges], [mask for _, _, mask in edges]
        amount = cache(lambda mask: float(payments.constant(mask)))
        usual = [amount(mask & leaving.free & entering.free) for mask in masks]
        is_wall = blocked.predicate or (blocked.states.__contains__ if blocked.states else None)
        unusual = blocked.states | entering.listed.keys()

        def careful(state: State, slot: int) -> tuple[State, float]:
            after, mask = applies[slot](state), masks[slot]
            if is_wall and is_wall(after):
                after, mask = state, mask & entering.free
            elif mask & ~entering.free:
                mask &= entering(after)
            if mask & ~leaving.free:
                mask &= leaving(state)
            if mask & computed:
                return after, float(payments.total(mask, state, edges[slot][0], after))
            return after, amount(mask)

        def plain(state: State, slot: int) -> tuple[State, float]:
            return applies[slot](state), usual[slot]

        def watchful(state: State, slot: int) -> tuple[State, float]:
            after = applies[slot](state)
            return careful(state, slot) if after in unusual else (after, usual[slot])

        varies_by_state = any(mask & (computed | ~leaving.free) for mask in masks)
        if varies_by_state or blocked.predicate or entering.tests:
            return careful
        return watchful if unusual else plain
