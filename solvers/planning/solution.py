"""What a planner returns."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from solvers.mdp.model import AGENT, CHANCE, OPPONENT, Model
from solvers.mdp.result import Result
from solvers.mdp.states import States
from solvers.numerics.vectors import Numbers
from solvers.planning.process import Process
from solvers.planning.process.backups import action_values
from solvers.planning.process.reading import process_of
from solvers.planning.process.ties import break_ties, tied_pairs
from solvers.support.errors import InputError
from solvers.support.numbers import Flags, Ints, Number

__all__ = ["Solution"]


class ExtendedValues(NamedTuple):
    """A value for each state, with the infinite ones kept apart so that sums stay defined."""

    finite: Numbers
    infinite: Ints
    """int8: 1 or −1 where the value is +inf or −inf, else 0."""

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
    _doubt: float
    """The error of the values alone."""
    _picks: Ints | None = None
    _replies: Ints | None = None
    _fractions: bool = True
    """False where fractions were only a means to floats."""
    epsilon: Number = 0
    horizon: int | None = None
    trace: Sequence[Any] = ()
    """With `trace=True`, each `Round` of the iteration."""

    def __post_init__(self) -> None:
        self.states: States = self.model.states
        self.discount, self.error_bound = self.model.discount, float(self.error_bound)
        self.values = self._now.public(self._fractions)[: len(self.model) - self.model.hidden]
        self.values.flags.writeable = False

    def __repr__(self) -> str:
        return (
            f"<Solution for {len(self.values):,} states by {self.method}, "
            f"to within {self.error_bound:.2g}>"
        )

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

    def best_actions_at(self, index: int) -> list[Hashable]:
        if (chosen := self.action_at(index)) is None:
            return []
        sense = -1 if self.model.turn[index] == OPPONENT else 1
        worth = [sense * each for each in self._worth(index).tolist()]
        least = max((each for each in worth if each == each), default=math.inf) - self._slack
        names = map(self.model.action, self.model.choices(index))
        pairs = zip(names, worth, strict=True)
        return [name for name, value in pairs if value >= least or name == chosen]

    def action_at(self, index: int) -> Hashable | None:
        pick = self.picks()[index]
        return None if pick < 0 else self.model.action(self.model.choices(index)[pick])

    def picks(self) -> Ints:
        if self._picks is None:
            self._picks = self._greedy(self._ahead)
            if self._now is not self._ahead and self._process.has_opponent:
                self._replies = self._picks
                opening = self._greedy(self._now)
                self._picks = np.where(self.model.turn == AGENT, self._picks, opening)
        return self._picks

    def _actions_at(self, indices: range) -> list[Hashable | None]:
        model, part = self.model, slice(indices.start, indices.stop)
        policy, names = self.picks()[part], [*model.actions, None]
        chosen, numbers = policy >= 0, np.full(len(policy), -1)
        choices = model.rules.first_choice[model.rule[part]] + policy
        numbers[chosen] = model.rules.action[choices[chosen]]
        return [names[number] for number in numbers.tolist()]

    def replies(self) -> Ints:
        """Return `picks`, with the opponent's as they are once the agent has had a turn."""
        policy = self.picks()
        return policy if self._replies is None else self._replies

    def among_best(self, policy: Ints) -> Flags:
        """Flag the agent's states whose pick cannot be told from the best choice."""
        process, (finite, infinite) = self._process, self._ahead
        ties = tied_pairs(process, finite, self._slack, infinite)[0]
        return process.first_of(ties & process.pairs(policy)) >= 0

    @cached_property
    def _process(self) -> Process:
        return process_of(self.model, self._now.finite.dtype == object, merge_chance=False)

    @cached_property
    def _slack(self) -> Any:
        """How far apart the values of two equally good actions can seem."""
        rounding_error = max(
            self._process.rounding_error(each.finite) for each in (self._now, self._ahead)
        )
        return 0 if self._process.exact else 2 * (self._doubt + rounding_error)

    def _greedy(self, valuation: ExtendedValues) -> Ints:
        process = process_of(self.model, self._process.exact)
        policy = break_ties(process, valuation.finite, self._slack, valuation.infinite)
        return chosen_by_players(self.model, policy)

    def _worth(self, index: int) -> Numbers:
        model = self.model
        finite, infinite = self._ahead if model.turn[index] == AGENT else self._now
        worth = action_values(self._process, finite, index)
        values = ExtendedValues(worth, np.zeros(len(worth), np.int8)).public(self._fractions)
        if self._has_infinities:
            for place, choice in enumerate(model.choices(index)):
                fates = {
                    int(infinite[model.target(index, each)]) for each in model.outcomes(choice)
                }
                if fates != {0}:
                    values[place] = sum(fates) * math.inf  # With both, the total is undefined: NaN.
        return values

    @cached_property
    def _has_infinities(self) -> bool:
        return bool(self._now.infinite.any() or self._ahead.infinite.any())


def chosen_by_players(model: Model, policy: Ints) -> Ints:
    """Return `picks` for the states of `model`, with −1 where it is chance's turn."""
    policy = policy[: len(model)]
    if CHANCE not in model.rules.turn:
        return policy
    return np.where(model.turn == CHANCE, np.int32(-1), policy)


Valuation = ExtendedValues  # The old name, until solvers.markov has switched.
