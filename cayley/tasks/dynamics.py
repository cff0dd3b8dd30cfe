"""A task bound to its group's elements: what happens in each state, one state at a time."""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from typing import Any

from cayley.groups.base import Space, State
from cayley.tasks.actions import Actions, Menu, Move, default_actions, make_menu, read_actions
from cayley.tasks.places import Places, is_function, is_word
from cayley.tasks.rewards import Payments, as_list
from cayley.tasks.specification import Specification
from cayley.words import Word
from solvers.mdp.model import AGENT, TURNS
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Number, distribution, fraction


class Dynamics:
    """Everything that a search or a sampler asks of a task, with all text resolved."""

    def __init__(self, task: Specification, space: Space) -> None:
        self.task, self.space = task, space
        self.places = Places(space, task.names)
        self.resolve, self.label = self.places.one, self.places.label
        self.terminal = self.places.several(task.terminal, "terminal")
        self.blocked = self.places.several(task.blocked, "blocked")
        self.moves: list[Move] = []
        """The moves met so far: all of them, unless the actions are a function."""
        self._move_numbers: dict[Word, int] = {}
        self._menus: dict[Hashable, Menu] = {}
        self._read = cache(space.alphabet.read)
        self.fixed_menu: Menu | None = None
        """The menu of every state, where there is only one."""
        if not is_function(task.actions):
            menu = self._menu_for(AGENT, None)
            self.fixed_menu = menu if task.turn is None else None
            if not menu.actions:
                raise InputError("The task has no actions.")
            self.check_actions(menu.actions)
        self.payments = Payments(task.step_reward, task.rewards, self.places, self.moves)
        self.starts = self._read_start(task.start)
        """Each start with its probability, or None for "any"."""
        self.places.check_doubts_early()

    @classmethod
    def of(
        cls, task: Specification, max_states: int | None = None, *, partial: bool = True
    ) -> "Dynamics":
        """Bind `task` to its group's elements. The other arguments are those of `Group.space`."""
        return cls(task, task.group.space(max_states or task.state_limit, partial=partial))

    def menu(self, state: State) -> Menu:
        """Return whose turn it is and the open actions, in a state that is not terminal."""
        if self.fixed_menu:
            return self.fixed_menu
        task, element = self.task, self.space.element(state)
        turn = "agent" if task.turn is None else task.turn(element)
        if turn not in TURNS:
            raise unknown("turn", turn, TURNS, f"state {self.label(state)}")
        if not is_function(task.actions):
            return self._menu_for(TURNS.index(turn), None)
        actions = task.actions(element)
        try:
            menu = self._menu_for(TURNS.index(turn), () if actions is None else actions)
        except InputError as error:
            raise InputError(f"At state {self.label(state)}: {error}") from None
        if not menu.actions:
            raise InputError(f"State {self.label(state)} is not terminal, but has no actions.")
        return menu

    def reward(
        self,
        state: State,
        action: Hashable,
        move: int,
        after: State,
        entered: bool,
        turn: int = AGENT,
    ) -> Number:
        """Return the reward of an edge; a move that was blocked has not `entered`."""
        payments = self.payments
        mask = payments.for_move(turn, action, self.moves[move]) & payments.leaving(state)
        mask &= payments.entering(after) if entered else payments.entering.free
        return payments.total(mask, state, action, after)

    def choices(self, state: State) -> dict[Hashable, list[tuple[int, Fraction, State, Number]]]:
        """Return each open action's outcomes: move, probability, next state and reward."""
        if self.terminal(state):
            return {}
        menu = self.menu(state)
        targets = [self.moves[move].apply(state) for move in menu.moves]
        found: dict[Hashable, list[tuple[int, Fraction, State, Number]]] = {}
        for action, chances in zip(menu.actions, menu.chances, strict=True):
            outcomes = found[action] = []
            for slot, chance in chances:
                move, entered = menu.moves[slot], not self.blocked(targets[slot])
                after = targets[slot] if entered else state
                reward = self.reward(state, action, move, after, entered, menu.turn)
                outcomes.append((move, chance, after, reward))
        return found

    def check_actions(self, actions: tuple[Hashable, ...]) -> None:
        """Raise if a reward or a colour names an action that is not among `actions`."""
        named = [("colors", action) for action in self.task.colors]
        for place, reward in enumerate(self.task.rewards, 1):
            if reward.action is not None:
                named += [(f"reward {place}", action) for action in as_list(reward.action)]
        for where, action in named:
            if action not in actions:
                raise unknown("action", action, actions, where)

    def _menu_for(self, turn: int, actions: Any) -> Menu:
        """Return the shared menu for what the actions function gave, or for the task's own."""
        if isinstance(actions, Iterator):
            actions = list(actions)
        key = turn, _frozen(actions)
        if key not in self._menus:
            slip = fraction(self.task.slip if turn == AGENT else 0)
            self._menus[key] = make_menu(turn, self._read_actions(actions), slip, self._number)
        return self._menus[key]

    def _read_actions(self, actions: Any) -> Actions:
        if actions is None and self.task.actions is None:
            return default_actions(self.space)
        actions = self.task.actions if actions is None else actions
        return read_actions(actions, self._read_word, self.space.alphabet)

    def _read_word(self, word: Any, where: str) -> Word:
        return (self._read if isinstance(word, str) else self.space.alphabet.read)(word, where)

    def _number(self, word: Word) -> int:
        if word not in self._move_numbers:
            self._move_numbers[word] = len(self.moves)
            self.moves.append(Move(self.space.alphabet.spell(word), word, self.space.mover(word)))
        return self._move_numbers[word]

    def _read_start(self, start: Any) -> dict[State, Fraction] | None:
        origin = self.space.origin
        if start is None and not self.terminal(origin):
            return self._unblocked({origin: Fraction(1)})
        anywhere = isinstance(start, str) and start == "any" and "any" not in self.task.names
        if start is None or anywhere:
            self._unblocked({origin: Fraction(1)})
            return None
        if is_function(start):
            raise InputError('start is a state, a list, {state: probability} or "any".')
        weighted = isinstance(start, Mapping)
        if weighted and "element" in start:  # {"element": …} is one state, unless that is a name.
            weighted = "element" in self.task.names
        if not weighted:
            states = dict.fromkeys(
                self._start_state(each) for each in self.places.listed(start, "start")
            )
            if not states:
                raise InputError("start lists no states.")
            return self._unblocked(dict.fromkeys(states, Fraction(1, len(states))))
        starts: dict[State, Fraction] = {}
        for written, share in zip(start, distribution([*start.values()], "start"), strict=True):
            state = self._start_state(written)
            if share:
                starts[state] = starts.get(state, 0) + share
        return self._unblocked(starts)

    def _start_state(self, written: Any) -> State:
        state = self.resolve(written, "start")
        if isinstance(written, str) and state is written and not isinstance(self.space.origin, str):
            raise unknown("state", written, [*self.task.names, *self.space.alphabet.names], "start")
        return state

    def _unblocked(self, starts: dict[State, Fraction]) -> dict[State, Fraction]:
        for state in filter(self.blocked, starts):
            raise InputError(f"The start {shorten(self.label(state))} is blocked.")
        return starts


def _frozen(actions: Any) -> Hashable:
    """Return a key for actions as the user wrote them."""
    if isinstance(actions, Mapping):
        return dict, *((name, w if type(w) is str else _frozen(w)) for name, w in actions.items())
    if isinstance(actions, list | tuple) and not is_word(actions):
        return tuple(word if type(word) is str else _frozen(word) for word in actions)
    return actions if isinstance(actions, Hashable) else repr(actions)
