"""What a planner returns."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model
from solvers.mdp.result import Result
from solvers.mdp.states import States
from solvers.numerics.vectors import Margin, Numbers
from solvers.planning.process import Process
from solvers.planning.process.backups import action_values, all_action_values
from solvers.planning.process.reading import process_of
from solvers.planning.process.rewrites import without_rewards
from solvers.planning.process.ties import break_ties, tied_pairs
from solvers.support.errors import InputError
from solvers.support.numbers import Flags, Floats, Ints, Number

__all__ = ["Solution"]


class ExtendedValues(NamedTuple):
    """A value for each state, with the infinite ones kept apart so that sums stay defined."""

    finite: Numbers
    infinite: Ints
    """int8: 1 or −1 where the value is +inf or −inf, else 0."""

    @classmethod
    def of(cls, finite: Numbers) -> "ExtendedValues":
        """Return values of which none is infinite."""
        return cls(finite, np.zeros(len(finite), np.int8))

    def public(self, fractions: bool) -> Numbers:
        """Return floats or, if there are any, `fractions`; infinite values are always floats."""
        values = self.finite
        if values.dtype == object:
            values = np.array([Fraction(int(each.p), int(each.q)) for each in values], object)
            values = values if fractions else values.astype(float)
        if self.infinite.any():
            values = np.where(self.infinite == 0, values, np.copysign(math.inf, self.infinite))
        return values


@dataclass(eq=False, repr=False)
class Solution(Result):
    """Values within `error_bound` of the truth, and the best actions under them.

    From `policy_evaluation` the values are those of the given policy, and the actions are what
    improves on it. From the other planners they are optimal, and the actions earn them.
    """

    model: Model
    method: str
    """How the values were found."""
    error_bound: float
    """The most that a value can be from the truth, and that the actions can earn less."""
    _now: ExtendedValues
    _ahead: ExtendedValues
    """What the agent's move leads to. Others' turns are worth less here, in the midst of play."""
    _errors: Margin | float
    """The error of the values alone, for each state or for all."""
    _choices: Ints | None = None
    _replies: Ints | None = None
    _fractions: bool = True
    """False where fractions were only a means to floats."""
    epsilon: Number = 0
    horizon: int | None = None
    trace: Sequence[Any] = ()
    """With `trace=True`, each `Round` of the iteration."""
    advises_average: bool = False
    """Whether some totals are infinite, and `criterion="average"` would give the reward a step."""

    def __post_init__(self) -> None:
        self.states: States = self.model.states
        self.discount = self.model.discount
        self.error_bound = float(self.error_bound)
        self.values = self._now.public(self._fractions)[: self.model.listed]
        self.values.flags.writeable = False

    def __repr__(self) -> str:
        advice = ""
        if self.advises_average:
            advice = "; some totals are infinite, and criterion='average' gives the reward a step"
        return (
            f"<Solution for {len(self.values):,} states by {self.method}, "
            f"to within {self.error_bound:.2g}{advice}>"
        )

    def bias(self, state: Any) -> Any:
        """Return the head start of `state`, under `criterion="average"`."""
        raise InputError('A bias needs a solution that was planned with criterion="average".')

    def at(self, steps_left: int | None) -> "Solution":
        """Return the solution for when the agent has this many steps of its horizon left."""
        if steps_left is not None:
            raise InputError("steps_left needs a solution that was planned with horizon=.")
        return self

    def value(self, state: Any, steps_left: int | None = None) -> Any:
        return Result.value(self.at(steps_left), state)

    def action_values(self, state: Any, steps_left: int | None = None) -> dict[Hashable, Any]:
        return Result.action_values(self.at(steps_left), state)

    def best_actions(self, state: Any, steps_left: int | None = None) -> list[Hashable]:
        return Result.best_actions(self.at(steps_left), state)

    def action(self, state: Any, steps_left: int | None = None) -> Hashable | None:
        return Result.action(self.at(steps_left), state)

    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        names = map(self.model.action, self.model.choices(index))
        return dict(zip(names, self._worth(index).tolist(), strict=True))

    def pair_values(self) -> Numbers:
        worth = self._pair_values(self._ahead)
        if self._now is not self._ahead:
            is_agents = self._process.by_pair(self.model.turn == AGENT)
            worth = np.where(is_agents, worth, self._pair_values(self._now))
        return worth[: self._process.graph.first_pair[len(self.values)]]

    def best_actions_at(self, index: int) -> list[Hashable]:
        chosen = self.action_at(index)
        if chosen is None:
            return []
        tied = {chosen, *self.tied_actions_at(index)}
        return [each for each in map(self.model.action, self.model.choices(index)) if each in tied]

    def tied_actions_at(self, index: int) -> list[Hashable]:
        """Return the actions whose values, given their errors, could be the best."""
        sense = -1 if self.model.turn[index] == OPPONENT else 1
        worth = [sense * each for each in self._worth(index).tolist()]
        names = map(self.model.action, self.model.choices(index))
        rows = list(zip(names, worth, self._action_errors(index), strict=True))
        # An undefined total is NaN, which equals nothing.
        assured = max((x - error for _, x, error in rows if x == x), default=math.inf)
        return [name for name, x, error in rows if x + error >= assured]

    def action_at(self, index: int) -> Hashable | None:
        place = self.local_choices()[index]
        return None if place < 0 else self.model.action(self.model.choices(index)[place])

    def local_choices(self) -> Ints:
        if self._choices is None:
            self._choices = self._greedy(self._ahead)
            if self._now is not self._ahead and self._process.has_opponent:
                self._replies = self._choices
                opening = self._greedy(self._now)
                self._choices = np.where(self.model.turn == AGENT, self._choices, opening)
        return self._choices

    def replies(self) -> Ints:
        """Return `local_choices`, with the opponent's as they are once the agent has had a turn."""
        choices = self.local_choices()
        return choices if self._replies is None else self._replies

    def first_best_choices(self, choices: Ints) -> tuple[Ints, Flags]:
        """Return the first best choice of each of the agent's states, and where `choices` tie."""
        process = self._process
        ties, _ = tied_pairs(process, self._ahead.finite, self._slack, self._ahead.infinite)
        return process.first_of(ties), process.first_of(ties & process.pairs(choices)) >= 0

    def values_in_play(self) -> Floats:
        """Return each state's finite value in floats, once the agent has had a turn."""
        values = np.where(self.model.turn == AGENT, self._now.finite, self._ahead.finite)
        return values.astype(float, copy=False)

    def with_values_of(self, other: "Solution", method: str, error_bound: float) -> "Solution":
        """Return this solution's actions with the nearby values of `other`."""
        errors = self._value_errors + np.abs(other._now.finite - self._now.finite)
        self.local_choices()  # So that they are not found afresh from the rougher values.
        return replace(
            self,
            method=method,
            error_bound=error_bound,
            _now=other._now,
            _ahead=other._ahead,
            _errors=Margin(0, errors),
        )

    def __getstate__(self) -> dict[str, Any]:
        worked_out = ("_process", "_unpaid", "_value_errors", "_slack")
        return {name: value for name, value in vars(self).items() if name not in worked_out}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.values.flags.writeable = False

    @cached_property
    def _process(self) -> Process:
        return process_of(self.model, self._now.finite.dtype == object, merge_chance=False)

    @cached_property
    def _unpaid(self) -> Process:
        """The process with no rewards, whose action values are plain expectations."""
        return without_rewards(self._process)

    @cached_property
    def _value_errors(self) -> Floats:
        """By state: the error of its value, with what rounding adds to a backup."""
        errors = self._errors if isinstance(self._errors, Margin) else Margin(0, self._errors)
        sizes = np.maximum(abs(self._now.finite), abs(self._ahead.finite))
        return errors.plus(Margin(2 * self._process.precision)).at(sizes)

    @cached_property
    def _slack(self) -> Any:
        """By state: how far apart the values of two equally good actions can seem."""
        process = self._process
        if process.exact:
            return 0
        return 2 * (self._value_errors + process.rounding_margin(self._now.finite).absolute)

    def _action_errors(self, index: int) -> list[Any]:
        """Return how far the value of each action can be from the truth."""
        process = self._process
        choices = self.model.choices(index)
        if process.exact:
            return [0] * len(choices)
        rewards = np.abs(process.reward[choices.start : choices.stop])
        rounding = process.precision * rewards + process.reward_error
        return list((action_values(self._unpaid, self._value_errors, index) + rounding).tolist())

    def _greedy(self, values: ExtendedValues) -> Ints:
        process = process_of(self.model, self._process.exact)
        policy = break_ties(process, values.finite, self._slack, values.infinite)
        return chosen_by_players(self.model, policy)

    def _worth(self, index: int) -> Numbers:
        """Return the value of each action of one state."""
        model = self.model
        finite, infinite = self._ahead if model.turn[index] == AGENT else self._now
        worth = ExtendedValues.of(action_values(self._process, finite, index))
        values = worth.public(self._fractions)
        for place, choice in enumerate(model.choices(index)):
            signs = {int(infinite[model.target(index, each)]) for each in model.outcomes(choice)}
            if signs != {0}:
                values[place] = sum(signs) * math.inf  # With both, the total is undefined: NaN.
        return values

    def _pair_values(self, values: ExtendedValues) -> Numbers:
        """Do as `_worth` for all the states."""
        worth = ExtendedValues.of(all_action_values(self._process, values.finite))
        public = worth.public(self._fractions)
        if values.infinite.any():
            gains = all_action_values(self._unpaid, 1.0 * (values.infinite > 0)) > 0
            loses = all_action_values(self._unpaid, 1.0 * (values.infinite < 0)) > 0
            public[gains] = math.inf
            public[loses] = -math.inf
            public[gains & loses] = math.nan
        return public


def has_own_choices(model: Model, played: Model) -> bool:
    """Return whether a choice in `played` is one of the model's actions, and no mixture."""
    return played.rules.first_choice is model.rules.first_choice


def chosen_by_players(model: Model, policy: Ints) -> Ints:
    """Return `policy` for the states of `model`, with −1 where it is chance's turn."""
    policy = policy[: len(model)]
    if CHANCE not in model.rules.turn:
        return policy
    return np.where(model.turn == CHANCE, np.int32(-1), policy)
