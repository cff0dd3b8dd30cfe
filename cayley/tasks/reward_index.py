"""Which of a task's rewards an edge earns, found in time that does not grow with their number.

Rewards are numbered by their place in the task. An edge has four *parts*: its action, its move,
the state that it leaves and the state that it enters. Each part is known here only by the set of
rewards that name it. An edge earns a reward if every part on which the reward sets a condition
names it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cayley.groups.base import State
from cayley.tasks.amounts import Amount, add, mean, plain_amount, read_amount
from cayley.tasks.keywords import as_list
from cayley.tasks.memo import Memo
from cayley.tasks.menus import Move
from cayley.tasks.rewards import Reward
from cayley.tasks.states import StateReader, StateSet
from cayley.words import Word
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Number

RewardSet: TypeAlias = frozenset[int]
NO_REWARDS: RewardSet = frozenset()

PARTS = ("action", "move", "leaving", "entering")

SAME_REWARD = 1e-12
"""The relative difference that two calls may show, since threads may add in any order."""


class EdgeKind(NamedTuple):
    """All that the rewards can tell about an edge."""

    is_agents: bool
    """Whether it is one of the agent's steps, which earn the step reward."""
    action: RewardSet
    move: RewardSet
    leaving: RewardSet = NO_REWARDS
    entering: RewardSet = NO_REWARDS
    """Empty where a wall stopped the move."""

    def between(self, leaving: RewardSet, entering: RewardSet) -> "EdgeKind":
        """Return the kind of the same action and move between other states."""
        return EdgeKind(self.is_agents, self.action, self.move, leaving, entering)


class Earnings(NamedTuple):
    """What an edge of some kind earns."""

    rewards: tuple[int, ...]
    fixed: Amount
    """The sum of the step reward and of those rewards whose value is no function."""
    computed: tuple[int, ...]
    """The others."""


class StateCondition:
    """Tells which rewards name a state, as the one left or as the one entered."""

    def __init__(self, sets: Mapping[int, StateSet]) -> None:
        self.sets = sets
        """By reward, for those that have this condition."""
        self.listed = _inverted((number, each.states) for number, each in sets.items())
        self.tests: dict[Callable[[State], bool], RewardSet] = _inverted(
            (number, [each.predicate]) for number, each in sets.items() if each.predicate
        )

    def __call__(self, state: State) -> RewardSet:
        rewards = self.listed.get(state, NO_REWARDS)
        for test, tested in self.tests.items():
            if test(state):
                # A set that is reused keeps its hash, and a union would be a new one.
                rewards = (rewards | tested) if rewards else tested
        return rewards


class RewardIndex:
    """A task's rewards, with their states and words resolved."""

    def __init__(
        self,
        step_reward: Number,
        rewards: Sequence[Reward],
        reader: StateReader,
        moves: Sequence[Move],
    ) -> None:
        """`moves` are those known beforehand: all of them, unless actions are a function."""
        self.step_reward = step_reward
        self.rewards = rewards
        self.space = reader.space
        self.has_functions = any(callable(reward.value) for reward in rewards)
        self.leaving = self._condition(reader, "leaving")
        self.entering = self._condition(reader, "entering")
        self._by_action = _inverted(enumerate(as_list(reward.action) for reward in rewards))
        self._index_moves({move.word for move in moves})
        self._by_conditions: dict[tuple[str, ...], RewardSet] = _inverted(
            enumerate([conditions(reward)] for reward in rewards)
        )
        self._move_sets = Memo(self._naming_word, reader.memory)
        self.earnings = Memo(self.work_out, reader.memory)
        """By `EdgeKind`."""

    def naming_action(self, action: Hashable) -> RewardSet:
        """Return the rewards that name an action."""
        return self._by_action.get(action, NO_REWARDS)

    def naming_move(self, move: Move) -> RewardSet:
        """Return the rewards that name a move."""
        return self._move_sets[move.word]

    def total(self, kind: EdgeKind, state: State, action: Hashable, after: State) -> Amount:
        """Return the whole reward of one edge."""
        _, total, computed = self.earnings[kind]
        for number in computed:
            total = add(total, self.evaluate(number, state, action, after))
        return total

    def evaluate(self, number: int, state: State, action: Hashable, after: State) -> Amount:
        """Call a reward's function on one edge."""
        reward = self.rewards[number]
        function: Any = reward.value
        element = self.space.element
        if reward.vectorized:
            batch = function(np.array([element(state)]), action, np.array([element(after)]))
            returned = one_for_each(batch, 1).item(0)
        else:
            returned = function(element(state), action, element(after))
        amount = plain_amount(returned)
        return self.read(returned, state, action) if amount is None else amount

    def read(self, returned: Any, state: State, action: Hashable) -> Amount:
        """Return the amount that a reward's function gave, or raise an error that says where."""
        return read_amount(returned, self._where(state, action))

    def check_repeats(
        self,
        number: int,
        state: State,
        action: Hashable,
        after: State,
        first: Amount,
        rounding: float = 0,
    ) -> None:
        """Call a reward's function again on an edge, and raise if it is off by over `rounding`."""
        # Means are compared, since each SciPy distribution is a new object.
        before = float(mean(first))
        again = float(mean(self.evaluate(number, state, action, after)))
        if not math.isclose(before, again, rel_tol=SAME_REWARD, abs_tol=rounding):
            raise InputError(
                f"The function for {self._where(state, action)} gave {before:.13g} and"
                f" then {again:.13g}, so one draw would be taken for the truth. Give a"
                " random reward as a distribution, such as Reward({1: 0.5, -1: 0.5}) or"
                " Reward(scipy.stats.norm(0, 1)), or let the function return one."
            )

    def _where(self, state: State, action: Hashable) -> str:
        return f"the reward at state {self.space.label(state)}, action {action}"

    def _condition(self, reader: StateReader, part: str) -> StateCondition:
        sets = {}
        for number, reward in enumerate(self.rewards):
            written = getattr(reward, part)
            if written is not None:
                sets[number] = reader.several(written, f"{part} of reward {number + 1}")
        return StateCondition(sets)

    def _index_moves(self, known: set[Word]) -> None:
        """Index the rewards by word. One that is no move as it stands means those that equal it."""
        by_word = []
        by_effect = []
        for number, reward in enumerate(self.rewards):
            for text in as_list(reward.move):
                word = self.space.alphabet.read(text, f"the move of reward {number + 1}")
                if word in known:
                    by_word.append((number, [word]))
                else:
                    by_effect.append((number, [self.space.effect(word)]))
        self._by_word = _inverted(by_word)
        self._by_effect = _inverted(by_effect)

    def _naming_word(self, word: Word) -> RewardSet:
        rewards = self._by_word.get(word, NO_REWARDS)
        if self._by_effect:
            rewards |= self._by_effect.get(self.space.effect(word), NO_REWARDS)
        return rewards

    def work_out(self, kind: EdgeKind) -> Earnings:
        """Return what an edge of this kind earns."""
        earned: list[int] = []
        for parts, rewards in self._by_conditions.items():
            # An intersection costs as much as its smaller set, so begin with the smallest.
            sets = sorted([rewards, *(getattr(kind, part) for part in parts)], key=len)
            earned += frozenset.intersection(*sets)
        earned.sort()
        fixed: Amount = self.step_reward if kind.is_agents else 0
        computed = []
        for number in earned:
            value = self.rewards[number].value
            if callable(value):
                computed.append(number)
            else:
                fixed = add(fixed, value)
        return Earnings(tuple(earned), fixed, tuple(computed))


def one_for_each(returned: Any, count: int) -> Any:
    """Return what a vectorized function gave for `count` edges, as an array of that length."""
    values = np.asarray(returned)
    if values.shape not in ((), (count,)):
        raise InputError(
            f"A vectorized reward must return one number for each of the {count:,} rows that it is"
            f" given, not an array of shape {values.shape}."
        )
    if values.dtype == object and not all(isinstance(each, Real) for each in values.flat):
        raise InputError(f"A vectorized reward must return numbers, not {shorten(repr(returned))}.")
    return np.broadcast_to(values, count)


def conditions(reward: Reward) -> tuple[str, ...]:
    """Return the parts of an edge on which a reward sets a condition."""
    return tuple(part for part in PARTS if getattr(reward, part) is not None)


def _inverted(named: Iterable[tuple[int, Iterable[Any]]]) -> dict[Any, RewardSet]:
    """From what each reward names, return the rewards that name each thing."""
    rewards = defaultdict(list)
    for number, things in named:
        for thing in things:
            rewards[thing].append(number)
    return {thing: frozenset(numbers) for thing, numbers in rewards.items()}
