"""What a task's definition says about its rewards, in states that have not been seen."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from cayley.groups.base import State
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import is_function
from cayley.tasks.rewards import Reward
from cayley.tasks.states import StateSet
from solvers.mdp.rewards import RewardDistribution
from solvers.support.numbers import Floats

__all__ = ["Prices"]


class Interval(NamedTuple):
    """The least and the most that something can be."""

    low: float = 0.0
    high: float = 0.0

    def plus(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def or_nothing(self) -> "Interval":
        return Interval(min(self.low, 0.0), max(self.high, 0.0))


class Prices:
    """Bounds on the reward of any one step, and on the prize that is added for finishing."""

    def __init__(self, dynamics: Dynamics) -> None:
        task = dynamics.task
        self.dynamics = dynamics
        self.discount = float(task.discount)
        self._rewarded: set[State] = set()
        self._tests: list[StateSet] = []
        self._extra = Interval()
        """What a step may pay in some states, besides the listed ones of `_entering`."""
        self._any_prize = Interval()
        self._entering: dict[State, Interval] = defaultdict(Interval)
        self._computed = False
        by_move = []
        for reward in task.rewards:
            if _depends_on_state(reward):
                self._add(reward)
            else:
                by_move.append(reward)
        self.by_move = Dynamics(task.replace(rewards=by_move), dynamics.space)
        """The task with only the rewards that are the same in every state."""
        passed = [paid for state, paid in self._entering.items() if not dynamics.terminal(state)]
        self._extra = self._extra.plus(_hull([Interval(), *passed]))
        self.step = self._step_anywhere(by_move).plus(self._extra)
        self.prize = _hull(self._prizes())

    @property
    def same_everywhere(self) -> bool:
        """Whether a reward depends only on the action, the move and the goal that is entered."""
        prizes_are_sure = all(prize.low == prize.high for prize in self._prizes())
        return self._extra == Interval() and prizes_are_sure

    def is_ordinary(self, state: State) -> bool:
        """Return whether no reward singles out this state, as the one left or entered."""
        if self._computed or state in self._rewarded:
            return False
        return not any(test(state) for test in self._tests)

    def prize_at(self, goal: State) -> Interval:
        """Return what is added for entering a terminal state."""
        return self._any_prize.plus(self._entering.get(goal, Interval()))

    def by_action(self) -> dict[Hashable, list[float]]:
        """Return what each outcome pays in an ordinary state, where all have the same menu."""
        choices = self.by_move.fixed_menu
        assert choices is not None
        anywhere = self.dynamics.space.origin
        return {
            action: [
                float(self.by_move.reward(anywhere, action, choices.moves[slot], anywhere, True))
                for slot, _ in chances
            ]
            for action, chances in zip(choices.actions, choices.chances, strict=True)
        }

    def most(self, distance: Floats) -> Floats:
        """Return the most that can be earned from states at least this far from any finish.

        The total changes steadily with the number of steps, so one of the extremes is the best.
        """
        soonest = self._total(self.step.high, self.prize.high, distance)
        return np.maximum(soonest, self._endless(self.step.high))

    def least(self, steps: Floats) -> Floats:
        """Return what is sure from states that can finish in so many steps, on average.

        Where finishing pays, the total is convex in the number of steps, so Jensen's inequality
        applies. Otherwise the worst is to finish at once.
        """
        in_time = self._total(self.step.low, self.prize.low, steps)
        at_once = self.step.low + self.prize.low
        worst = min(at_once, self._endless(self.step.low))
        return np.where(np.isfinite(steps), np.minimum(in_time, at_once), worst)

    def _total(self, step: float, prize: float, steps: Floats) -> Floats:
        """Return the total of finishing after so many steps, or never if they are infinite."""
        finishes = np.isfinite(steps)
        counted = np.where(finishes, steps, 1)
        if self.discount == 1:
            total = step * counted + prize
        else:
            total = self._endless(step) * (1 - self.discount**counted)
            total += prize * self.discount ** (counted - 1)
        return np.where(finishes, total, self._endless(step))

    def _endless(self, step: float) -> float:
        if self.discount < 1:
            return step / (1 - self.discount)
        return math.copysign(math.inf, step) if step else 0.0

    def _add(self, reward: Reward) -> None:
        """Take in a reward that only some states pay."""
        if is_function(reward.value):
            self._computed = True
            self._extra = Interval(-math.inf, math.inf)
            return
        reader = self.dynamics.reader
        entering = reader.several(reward.entering, "a reward")
        for states in entering, reader.several(reward.leaving, "a reward"):
            self._rewarded |= states.states
            if states.predicate:
                self._tests.append(states)
        paid = _amount(reward.value)
        if (reward.action, reward.move, reward.leaving) != (None, None, None):
            paid = paid.or_nothing()
        if entering.predicate and reward.entering is self.dynamics.task.terminal:
            self._any_prize = self._any_prize.plus(paid)
        elif entering.predicate or reward.entering is None:
            self._extra = self._extra.plus(paid.or_nothing())
        for state in entering.states:
            self._entering[state] = self._entering[state].plus(paid)

    def _step_anywhere(self, rewards: list[Reward]) -> Interval:
        if self.dynamics.fixed_menu:
            paid = [reward for outcomes in self.by_action().values() for reward in outcomes]
            return Interval(min(paid), max(paid))
        step = _amount(self.dynamics.task.step_reward)
        for reward in rewards:
            amount = _amount(reward.value)
            always = reward.action is None and reward.move is None
            step = step.plus(amount if always else amount.or_nothing())
        return step

    def _prizes(self) -> list[Interval]:
        terminal = self.dynamics.terminal
        if terminal.states:
            return [self.prize_at(goal) for goal in terminal.states]
        return [self._any_prize, *map(self.prize_at, filter(terminal, self._entering))]


def _depends_on_state(reward: Reward) -> bool:
    return is_function(reward.value) or reward.leaving is not None or reward.entering is not None


def _amount(value: Any) -> Interval:
    mean = float(value.mean if isinstance(value, RewardDistribution) else value)
    return Interval(mean, mean)


def _hull(intervals: Iterable[Interval]) -> Interval:
    lows, highs = zip(*intervals, strict=True)
    return Interval(min(lows), max(highs))
