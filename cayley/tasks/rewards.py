"""Rewards, and which of them an edge earns."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from cayley.groups.base import State
from cayley.tasks.actions import Move
from cayley.tasks.places import Places, StateSet, check_arguments, is_function
from solvers.mdp.model import AGENT
from solvers.support.errors import InputError, shorten, unknown
from solvers.support.numbers import Number, fraction, number

__all__ = ["Reward"]


@dataclass(frozen=True, init=False, repr=False)
class Reward:
    """An amount paid on every edge that meets all the conditions given.

    `action` is what was chosen, `move` the word carried out, and `leaving` and `entering` are
    sets of states. Each may be a list. `value` is a number, or a function of the element, the
    action and the next element.

    Examples
    --------
    >>> Reward(1, move="a", entering="F")
    Reward(1, move='a', entering='F')
    """

    value: Number | Callable[[Any, Any, Any], object]
    action: Any
    move: Any
    leaving: Any
    entering: Any

    def __init__(
        self,
        value: Any = None,
        *,
        action: Any = None,
        move: Any = None,
        leaving: Any = None,
        entering: Any = None,
        **strangers: Any,
    ) -> None:
        for key in strangers:
            raise unknown("key", key, (each.name for each in fields(self)), "a reward")
        if value is None:
            raise InputError("A reward needs a value.")
        if is_function(value):
            check_arguments(value, "A reward's function", "element", "action", "next element")
        else:
            value = number(value, "A reward's value")
        vars(self).update(value=value, action=action, move=move, leaving=leaving, entering=entering)

    def __repr__(self) -> str:
        value, *conditions = (
            (key, getattr(each, "__name__", None) or shorten(repr(each)))
            for key, each in vars(self).items()
            if each is not None
        )
        return f"Reward({', '.join([value[1], *map('='.join, conditions)])})"


def as_list(value: Any) -> list[Any]:
    """Return the actions or moves in a list, or the one that anything else is."""
    return list(value) if isinstance(value, list | set | frozenset | range) else [value]


class Condition:
    """Tells which rewards a state allows, as the one left or as the one entered."""

    def __init__(self, sets: Sequence[StateSet | None]) -> None:
        self.free = sum(1 << bit for bit, states in enumerate(sets) if states is None)
        """The rewards that have no such condition."""
        self.listed: dict[State, int] = {}
        self.tests = [(1 << bit, s.predicate) for bit, s in enumerate(sets) if s and s.predicate]
        for bit, states in enumerate(sets):
            for state in states.states if states else ():
                self.listed[state] = self.listed.get(state, self.free) | 1 << bit

    def __call__(self, state: State) -> int:
        allowed = self.listed.get(state, self.free)
        for bit, test in self.tests:
            if test(state):
                allowed |= bit
        return allowed


class Payments:
    """A task's rewards, resolved. A set of them is a mask, in which bit 0 is the step reward.

    An edge earns `for_move(…) & leaving(state) & entering(after)`. A blocked move has
    `entering.free` as the last term.
    """

    def __init__(
        self, step_reward: Number, rewards: Sequence[Reward], places: Places, moves: Sequence[Move]
    ) -> None:
        """`moves` are those known beforehand: all of them, unless actions are a function."""
        self.rewards = [Reward(step_reward), *rewards]
        self.space = places.space
        self.leaving, self.entering = (
            Condition([self._states(places, bit, side) for bit in range(len(self.rewards))])
            for side in ("leaving", "entering")
        )
        self.computed = sum(is_function(r.value) << bit for bit, r in enumerate(self.rewards))
        """The rewards whose value is a function."""
        self._any_action = sum((r.action is None) << bit for bit, r in enumerate(self.rewards))
        self._any_move = sum((r.move is None) << bit for bit, r in enumerate(self.rewards))
        self._by_action: dict[Hashable, int] = {}
        self._by_word: dict[Hashable, int] = {}
        self._by_effect: dict[Hashable, int] = {}
        self._by_move: dict[str, int] = {}
        self._totals: dict[int, Number] = {}
        self._functions: dict[int, list[Any]] = {}
        words = {move.word for move in moves}
        for bit, reward in enumerate(self.rewards):
            for action in as_list(reward.action) if reward.action is not None else ():
                self._by_action[action] = self._by_action.get(action, 0) | 1 << bit
            for text in as_list(reward.move) if reward.move is not None else ():
                # A word that is no move as it stands means the moves that equal it.
                word = self.space.alphabet.read(text, f"the move of reward {bit}")
                table = self._by_word if word in words else self._by_effect
                key = word if word in words else self.space.effect(word)
                table[key] = table.get(key, 0) | 1 << bit

    def for_move(self, turn: int, action: Hashable, move: Move) -> int:
        """Return the rewards that allow this action and move."""
        if move.name not in self._by_move:
            equal = self._by_effect and self._by_effect.get(self.space.effect(move.word))
            self._by_move[move.name] = self._by_word.get(move.word, 0) | (equal or 0)
        allowed = self._any_action | self._by_action.get(action, 0)
        allowed &= self._any_move | self._by_move[move.name]
        return allowed if turn == AGENT else allowed & ~1

    def constant(self, mask: int) -> Number:
        """Return the sum of the rewards in `mask` whose value is a number."""
        if mask not in self._totals:
            values: list[Any] = [self.rewards[bit].value for bit in bits(mask & ~self.computed)]
            self._totals[mask] = reduce(_add, [0, *values])
        return self._totals[mask]

    def total(self, mask: int, state: State, action: Hashable, after: State) -> Number:
        """Return the sum of the rewards in `mask` on this edge."""
        total = self.constant(mask)
        if mask not in self._functions:
            self._functions[mask] = [self.rewards[bit].value for bit in bits(mask & self.computed)]
        for work in self._functions[mask]:
            value = work(self.space.element(state), action, self.space.element(after))
            if type(value) not in (int, float) or value - value:  # Only inf and nan leave any.
                where = f"state {self.space.label(state)}, action {action}"
                value = int(value) if isinstance(value, bool | np.bool_) else value
                value = number(value, f"The reward at {where}")
            total = _add(total, value) if total else value
        return total

    def _states(self, places: Places, bit: int, side: str) -> StateSet | None:
        written = getattr(self.rewards[bit], side)
        return None if written is None else places.several(written, f"{side} of reward {bit}")


@lru_cache(1 << 12, typed=True)
def _add(one: Number, other: Number) -> Number:
    """Return the exact sum, in which 0.1 + 0.2 is 0.3: as a float if one means it, for speed."""
    total = fraction(one) + fraction(other)
    if math.isinf(one + float(other)):
        raise InputError(
            f"The rewards {float(one):g} and {float(other):g} add to more than a float holds."
        )
    return rounded if fraction(rounded := float(total)) == total else total


def bits(mask: int) -> Iterator[int]:
    """Yield the places of the bits that are set."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1
