"""A task as a simulator, so that it can be played without its graph."""

import copy
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cayley.graph.listing import Bounds, list_states
from cayley.groups.base import State
from cayley.simulation.scramble import Scrambles
from cayley.simulation.starts import ListedStarts, Starts, UniformElements, uniform_starts
from cayley.tasks.actions import spelled
from cayley.tasks.amounts import Amount, add
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.memo import Memo, Numbering
from cayley.tasks.menus import Menu
from cayley.tasks.pickling import CloudPickled
from cayley.tasks.reward_index import NO_REWARDS, EdgeKind
from cayley.tasks.specification import Specification
from solvers.learning.simulator import FINISHED, Simulator, SimulatorMenu
from solvers.mdp.model import AGENT, CHANCE
from solvers.mdp.rewards import RewardDistribution
from solvers.support.errors import LimitError

__all__ = ["TaskSimulator"]

Payment: TypeAlias = float | RewardDistribution
Stepper: TypeAlias = Callable[[State, int], tuple[State, Payment]]

REMEMBERED = 10_000
"""How many states and menus a simulator remembers, so that a long life costs no memory."""
FIRST_REPEATS = 64
REPEAT_EVERY = 61
"""To see whether a reward's function is random, its first calls are made twice, and after those
one in so many: a prime, so that no cycle of moves hides an edge."""


class _SimulatorSlot(NamedTuple):
    """What one slot of a simulator's menu does."""

    move: int
    action: Hashable
    """None, unless a reward's function is to be told."""
    kind: EdgeKind
    """Between states that no reward names."""


class TaskSimulator(Simulator, CloudPickled):
    """Works out each move when it is asked, and keeps no list of states.

    With `scramble`, episodes start up to that many random moves from the goal.
    """

    def __init__(self, task: Specification, scramble: int | None = None) -> None:
        self.discount = float(task.discount)
        self.dynamics = Dynamics.of(task, memory=REMEMBERED)
        self.starts = Scrambles(self.dynamics, scramble) if scramble else self._own_starts()
        self.random = np.random.default_rng(0)
        self._calls = 0
        self._connect()

    def __getstate__(self) -> dict[str, Any]:
        kept = "discount", "dynamics", "starts", "random", "_calls"
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    def __copy__(self) -> "TaskSimulator":
        twin = object.__new__(TaskSimulator)
        twin.__setstate__(self.__getstate__() | {"random": copy.deepcopy(self.random)})
        return twin

    def resolve(self, written: Any) -> State:
        return self.dynamics.resolve(written)

    def element(self, state: State) -> Any:
        return self.dynamics.space.element(state)

    def label(self, state: State) -> str:
        return self.dynamics.label(state)

    def action(self, written: Any) -> Any:
        return spelled(written, self.dynamics.task.group)

    def seed(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def _own_starts(self) -> Starts:
        dynamics = self.dynamics
        if dynamics.starts is not None:
            return ListedStarts(list(dynamics.starts), list(map(float, dynamics.starts.values())))
        if UniformElements.suits(dynamics):
            return UniformElements(dynamics)
        try:
            expansion = list_states(dynamics.task, Bounds())
        except LimitError as error:
            raise LimitError(
                'The start "any" needs the states to be listed, and they are too many. Set the'
                " task's start, or give its environment a scramble."
            ) from error
        return uniform_starts(expansion.starts, expansion.orbit.state)

    def _connect(self) -> None:
        """Set `start` and `menu`, which are closures for the sake of speed."""
        self.draws_starts = self.starts.drawn
        self.start_count = self.starts.count
        self.start = opening_menu(self.starts, self)
        dynamics = self.dynamics
        is_terminal = dynamics.terminal.contains
        if dynamics.fixed_menu:
            usual = self._converted(dynamics.fixed_menu)
            self.menu = lambda state: FINISHED if is_terminal(state) else usual
            return
        converted = Memo(self._converted, REMEMBERED)

        def menu(state: State) -> SimulatorMenu:
            return FINISHED if is_terminal(state) else converted[dynamics.menu(state)]

        self.menu = Memo(menu, REMEMBERED).__getitem__

    def _converted(self, menu: Menu) -> SimulatorMenu:
        """Return the learners' form of a menu, in which the slot decides the reward too."""
        rewards = self.dynamics.rewards
        edges = Numbering[_SimulatorSlot]()
        chances = []
        for action, slots, row in zip(menu.actions, menu.slots, menu.probabilities(), strict=True):
            by_action = rewards.naming_action(action)
            told = action if rewards.has_functions else None
            numbers = []
            for slot in slots:
                by_move = rewards.naming_move(self.dynamics.moves[menu.moves[slot]])
                kind = EdgeKind(menu.turn == AGENT, by_action, by_move)
                numbers.append(edges[_SimulatorSlot(menu.moves[slot], told, kind)])
            chances.append(list(zip(numbers, row, strict=True)))
        return SimulatorMenu(menu.turn, menu.actions, chances, self._stepper(list(edges)))

    def _stepper(self, edges: list[_SimulatorSlot]) -> Stepper:
        """Return the quickest function that does all that these edges need."""
        dynamics = self.dynamics
        rewards = dynamics.rewards
        movers = [dynamics.moves[edge.move].apply for edge in edges]
        usual = [_payment(rewards.earnings[edge.kind].fixed) for edge in edges]
        walls = dynamics.blocked.states
        named_as_left = rewards.leaving.listed
        named_as_entered = rewards.entering.listed

        def general(state: State, slot: int) -> tuple[State, Payment]:
            return self._arrive(state, edges[slot], movers[slot](state))

        def among_listed_states(state: State, slot: int) -> tuple[State, Payment]:
            after = movers[slot](state)
            if after in named_as_entered or after in walls or state in named_as_left:
                return self._arrive(state, edges[slot], after)
            return after, usual[slot]

        def plain(state: State, slot: int) -> tuple[State, Payment]:
            return movers[slot](state), usual[slot]

        tests = dynamics.blocked.predicate, rewards.leaving.tests, rewards.entering.tests
        if rewards.has_functions or any(tests):
            return general
        if walls or named_as_left or named_as_entered:
            return among_listed_states
        return plain

    def _arrive(self, state: State, edge: _SimulatorSlot, after: State) -> tuple[State, Payment]:
        """Return where an edge that heads for `after` ends, and what it pays."""
        rewards = self.dynamics.rewards
        if self.dynamics.blocked.contains(after):
            after = state
            entering = NO_REWARDS
        else:
            entering = rewards.entering(after)
        kind = edge.kind.between(rewards.leaving(state), entering)
        _, total, computed = rewards.earnings[kind]
        for number in computed:
            amount = rewards.evaluate(number, state, edge.action, after)
            self._calls += 1
            if self._calls <= FIRST_REPEATS or self._calls % REPEAT_EVERY == 0:
                rewards.check_repeats(number, state, edge.action, after, amount)
            total = add(total, amount)
        return after, _payment(total)


def opening_menu(starts: Starts, simulator: Any) -> SimulatorMenu:
    """Return the turn of chance that opens an episode, which draws from `simulator.random`."""

    def step(_: None, slot: int) -> tuple[State, float]:
        return starts.state(slot, simulator.random), 0.0

    return SimulatorMenu(CHANCE, ["start"], [list(enumerate(starts.probabilities))], step)


def _payment(amount: Amount) -> Payment:
    return amount if isinstance(amount, RewardDistribution) else float(amount)
