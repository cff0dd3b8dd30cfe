"""A task bound to its group's elements: what happens in each state, one state at a time."""

import math
from collections.abc import Collection, Hashable
from fractions import Fraction
from typing import Any, NamedTuple

from cayley.groups.base import Space, State
from cayley.tasks.actions import Actions, default_actions, read_actions
from cayley.tasks.amounts import Amount, mean
from cayley.tasks.keywords import as_list, is_function
from cayley.tasks.menus import Menu, MenuMaker
from cayley.tasks.pickling import CloudPickled
from cayley.tasks.reward_index import NO_REWARDS, EdgeKind, RewardIndex
from cayley.tasks.specification import Specification
from cayley.tasks.states import StateReader
from solvers.mdp.model import AGENT, TURNS
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Number


class ActionOutcome(NamedTuple):
    """One outcome of an action."""

    move: int
    probability: Fraction
    after: State
    reward: Amount


class Dynamics(CloudPickled):
    """Everything that a search or a sampler asks of a task, with all text resolved.

    The answers of the user's functions are remembered for up to `memory` states.
    """

    def __init__(self, task: Specification, space: Space, memory: float = math.inf) -> None:
        self.task = task
        self.space = space
        self.reader = StateReader(space, task.names, memory)
        self.terminal = self.reader.several(task.terminal, "terminal")
        self.blocked = self.reader.several(task.blocked, "blocked")
        self._menus = MenuMaker(space, task.slip, memory)
        self.moves = self._menus.moves
        """The moves met so far: all of them, unless the actions are a function."""
        self.actions = self._listed_actions()
        """The actions of every state, or None where they are a function."""
        self._menu_by_turn: dict[int, Menu] = {}
        self.fixed_menu: Menu | None = None
        """The menu of every state, where there is only one."""
        if self.actions is not None:
            self.check_actions(self.actions)
            turns = range(len(TURNS)) if task.turn else [AGENT]
            for turn in turns:
                self._menu_by_turn[turn] = self._menus.make(turn, self.actions)
            if task.turn is None:
                self.fixed_menu = self._menu_by_turn[AGENT]
        self.rewards = RewardIndex(task.step_reward, task.rewards, self.reader, self.moves)
        self.starts = self._read_start(task.start)
        """Each start with its probability, or None for "any"."""
        self.reader.probe_ambiguities()

    @classmethod
    def of(
        cls,
        task: Specification,
        max_states: int | None = None,
        *,
        partial: bool = True,
        memory: float = math.inf,
    ) -> "Dynamics":
        """Bind `task` to its group's elements. `max_states` and `partial` go to `Group.space`."""
        return cls(task, task.group.space(max_states or task.state_limit, partial=partial), memory)

    @property
    def has_functions(self) -> bool:
        """Whether any part of the task is a function of the user's."""
        return self.task.runs_python_by_state or self.rewards.has_functions

    def resolve(self, written: Any, where: str = "") -> State:
        """Return the state that a name, word or element stands for."""
        return self.reader.one(written, where)

    def label(self, state: State) -> str:
        """Return the user's name for a state, or else short text."""
        return self.reader.label(state)

    def menu(self, state: State) -> Menu:
        """Return whose turn it is and the open actions, in a state that is not terminal."""
        if self.fixed_menu:
            return self.fixed_menu
        element = self.space.element(state)
        name = "agent" if self.task.turn is None else self.task.turn(element)
        if name not in TURNS:
            raise unknown("turn", name, TURNS, f"state {self.label(state)}")
        turn = TURNS.index(name)
        if self.actions is not None:
            return self._menu_by_turn[turn]
        written = self.task.actions(element)
        try:
            menu = self._menus.read(turn, () if written is None else written)
        except InputError as error:
            raise InputError(f"At state {self.label(state)}: {error}") from None
        if not menu.actions:
            raise InputError(f"State {self.label(state)} is not terminal, but has no actions.")
        return menu

    def amount(
        self, state: State, action: Hashable, move: int, after: State, entered: bool, turn: int
    ) -> Amount:
        """Return the reward of an edge, which may be random. A blocked move has not `entered`."""
        rewards = self.rewards
        kind = EdgeKind(
            turn == AGENT,
            rewards.naming_action(action),
            rewards.naming_move(self.moves[move]),
            rewards.leaving(state),
            rewards.entering(after) if entered else NO_REWARDS,
        )
        return rewards.total(kind, state, action, after)

    def reward(
        self,
        state: State,
        action: Hashable,
        move: int,
        after: State,
        entered: bool,
        turn: int = AGENT,
    ) -> Number:
        """Return the mean of `amount`."""
        return mean(self.amount(state, action, move, after, entered, turn))

    def transitions(self, state: State) -> dict[Hashable, list[ActionOutcome]]:
        """Return each open action's outcomes."""
        if self.terminal(state):
            return {}
        menu = self.menu(state)
        targets = [self.moves[move].apply(state) for move in menu.moves]
        found: dict[Hashable, list[ActionOutcome]] = {}
        for action, chances in zip(menu.actions, menu.chances, strict=True):
            found[action] = []
            for slot, chance in chances:
                move = menu.moves[slot]
                entered = not self.blocked(targets[slot])
                after = targets[slot] if entered else state
                amount = self.amount(state, action, move, after, entered, menu.turn)
                found[action].append(ActionOutcome(move, chance, after, amount))
        return found

    def choices(self, state: State) -> dict[Hashable, list[tuple[int, Fraction, State, Number]]]:
        """Return the `transitions`, with its mean in place of each random reward."""
        return {
            action: [(move, chance, after, mean(paid)) for move, chance, after, paid in outcomes]
            for action, outcomes in self.transitions(state).items()
        }

    def check_actions(self, actions: Collection[Hashable]) -> None:
        """Raise if a reward or a colour names an action that is not among `actions`."""
        named = [("colors", action) for action in self.task.colors]
        for number, reward in enumerate(self.task.rewards, 1):
            named += [(f"reward {number}", action) for action in as_list(reward.action)]
        for where, action in named:
            if not isinstance(action, Hashable) or action not in actions:
                raise unknown("action", action, actions, where)

    def _listed_actions(self) -> Actions | None:
        if self.task.actions is None:
            actions = default_actions(self.space)
        elif is_function(self.task.actions):
            return None
        else:
            actions = read_actions(self.task.actions, self.space.alphabet)
        if not actions:
            raise InputError("The task has no actions.")
        return actions

    def _read_start(self, start: Any) -> dict[State, Fraction] | None:
        origin = self.space.origin
        is_any = isinstance(start, str) and start == "any" and "any" not in self.task.names
        if start is not None and not is_any:
            starts = self.reader.starts(start)
        else:
            starts = {origin: Fraction(1)}
        for state in starts:
            if self.blocked(state):
                raise InputError(f"The start {shorten(self.label(state))} is blocked.")
        if is_any or (start is None and self.terminal(origin)):
            return None
        return starts
