"""What every planner and learner returns."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import AGENT, CHANCE, TERMINAL, Model
from solvers.mdp.states import States, Step
from solvers.mdp.tables import html_table, write_csv
from solvers.support.errors import InputError
from solvers.support.numbers import Ints, Number, fraction

__all__ = ["Result"]

ROWS_SHOWN = 30
"""The rows of the table that a notebook shows."""
BLOCK = 1 << 16
"""The rows that are made at a time: enough for speed, and few enough to take little memory."""


class Result(ABC):
    """Values and a policy, read by the user's own names for states.

    The methods that end in `_at` take a state's number instead, which is its place in `values`.
    """

    values: NDArray[Any]
    """By state: floats, NaN where unknown, or in exact work Fractions and infinite floats."""
    states: States
    model: Model | None
    """None where the result was learned without one."""
    epsilon: Number = 0
    """The share of uniform play that is mixed in when the result is used as a policy."""

    @abstractmethod
    def action_values_at(self, index: int) -> dict[Hashable, Any]:
        """Return the value of each open action; a terminal state has none."""

    @abstractmethod
    def best_actions_at(self, index: int) -> list[Hashable]:
        """Return the actions that cannot be told from the best."""

    @abstractmethod
    def action_at(self, index: int) -> Hashable | None:
        """Return the action of whoever chooses here, or None where nobody does."""

    @abstractmethod
    def local_choices(self) -> Ints:
        """Return for each state of `model` the place of `action_at` among its choices, or −1."""

    def pair_values(self) -> NDArray[Any]:
        """Return the action value of each of `model.pairs()`. A subclass may find them faster."""
        rows = map(self.action_values_at, range(len(self.values)))
        return np.array([value for row in rows for value in row.values()], self.values.dtype)

    @cached_property
    def actions(self) -> list[Hashable]:
        """The name of each action, by the number that `policy` and `q_values` give it."""
        if self.model is not None:
            return list(self.model.actions)
        rows = map(self.action_values_at, range(len(self.values)))
        return list(dict.fromkeys(action for row in rows for action in row))

    @cached_property
    def q_values(self) -> NDArray[Any]:
        """The action values as an array of states × `actions`, with NaN where one is closed."""
        table = np.full((len(self.values), len(self.actions)), np.nan, self.values.dtype)
        if self.model is None:
            numbers = self._action_numbers
            for index, row in enumerate(table):
                for action, value in self.action_values_at(index).items():
                    row[numbers[action]] = value
        else:
            states, choices = self.model.pairs()
            listed = np.searchsorted(states, len(table))  # Hidden states' pairs come last.
            actions = self.model.rules.action[choices[:listed]]
            table[states[:listed], actions] = self.pair_values()[:listed]
        table.flags.writeable = False
        return table

    @cached_property
    def policy(self) -> Ints:
        """The place in `actions` of each state's `action`, or −1 where nobody chooses."""
        count = len(self.values)
        policy = np.full(count, -1, np.int64)
        if self.model is None:
            policy[:] = [self._action_numbers.get(self.action_at(i), -1) for i in range(count)]
        else:
            rules = self.model.rules
            local = self.local_choices()[:count]
            choices = rules.first_choice[self.model.rule[:count]] + local
            policy[local >= 0] = rules.action[choices[local >= 0]]
        policy.flags.writeable = False
        return policy

    @cached_property
    def _action_numbers(self) -> dict[Hashable, int]:
        return {action: number for number, action in enumerate(self.actions)}

    def value(self, state: Any) -> Any:
        """Return the value of an episode that starts in `state`."""
        return self.values.item(self.states.index(state))

    @cached_property
    def start_value(self) -> Any:
        """The value of an episode from the task's own start."""
        model = self.model
        assert model is not None
        values = self.values[model.starts]
        weights = model.start_weights
        mean: Any
        if values.dtype == object:
            shares = [fraction(weight) for weight in weights or [1] * len(values)]
            mean = sum(values * shares) / sum(shares)
        else:
            with np.errstate(invalid="ignore"):
                probabilities = None if weights is None else model.start_probabilities()
                mean = float(np.average(values, weights=probabilities))
        if mean != mean and math.inf in values and -math.inf in values:
            raise InputError("The start has no value: some starts are worth +inf and others -inf.")
        return mean

    def action_values(self, state: Any) -> dict[Hashable, Any]:
        """Return the value of taking each open action in `state`, and the policy after it."""
        return self._owned(state, self.action_values_at(self.states.index(state)))

    def best_actions(self, state: Any) -> list[Hashable]:
        """Return every action that cannot be told from the best."""
        best = self.best_actions_at(self.states.index(state))
        return list(self._owned(state, dict.fromkeys(best)))

    def action(self, state: Any) -> Hashable | None:
        """Return a best action that leads nearest a finish, or None where nobody chooses."""
        return self._own(state, self.action_at(self.states.index(state)))

    def path(self, state: Any) -> list[Hashable]:
        """Return the agent's actions from `state` to a finish, along the likeliest outcomes."""
        steps = self.steps_at(self.states.index(state))
        actions = self.states.retell(state, steps)
        assert self.model is not None
        turns = self.model.turn[[step.source for step in steps]]
        return [action for action, turn in zip(actions, turns, strict=True) if turn == AGENT]

    def steps_at(self, start: int) -> list[Step]:
        """Return the edges of `path`, on anyone's turn."""
        if (model := self.model) is None:
            raise InputError("A route needs a result that was found on a graph or a model.")
        likeliest_first = partial(self._likeliest_first, model)
        steps = steps_to_finish(start, lambda here: model.turn[here] == TERMINAL, likeliest_first)
        if steps is None:
            raise InputError(f"The policy never finishes from {self.states.label(start)}.")
        return steps

    def columns(self, indices: range) -> dict[str, list[Any]]:
        """Return the table of results for consecutive states, by column."""
        names = [*self.actions, None]
        part = slice(indices.start, indices.stop)
        return {
            "state": self.states.labels_at(indices),
            "value": self.values[part].tolist(),
            "action": [names[number] for number in self.policy[part].tolist()],
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield each state's line of the table of results."""
        for columns in self._blocks():
            for cells in zip(*columns.values(), strict=True):
                yield dict(zip(columns, cells, strict=True))

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write the table of results, for a spreadsheet.

        Text that a spreadsheet would take for a formula, number or date gets an apostrophe first.
        """
        write_csv(self._blocks(), path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {len(self.values):,} states>"

    def _repr_html_(self) -> str:
        shown = range(min(len(self.values), ROWS_SHOWN))
        return html_table(self.columns(shown), f"{len(shown)} of {len(self.values):,} states")

    def _blocks(self) -> Iterator[dict[str, list[Any]]]:
        """Yield the table in parts. The first is short, since often only that is read."""
        count = len(self.values)
        cuts = [0, *range(ROWS_SHOWN, count, BLOCK), count]
        return (self.columns(range(*ends)) for ends in pairwise(cuts))

    def _own(self, state: Any, action: Hashable) -> Hashable:
        """Return the counterpart at `state` of an action of its class's representative."""
        return None if action is None else self.states.own_actions(state)[action]

    def _owned(self, state: Any, by_action: dict[Hashable, Any]) -> dict[Hashable, Any]:
        """Rename the actions of a class's representative to those of its member `state`."""
        if not self.states.reduced or self.model is None or not by_action:
            return by_action
        own = self.states.own_actions(state)
        renamed = {own[action]: entry for action, entry in by_action.items()}
        places = {action: place for place, action in enumerate(self.model.actions)}
        return dict(sorted(renamed.items(), key=lambda item: places.get(item[0], len(places))))

    def _likeliest_first(self, model: Model, index: int) -> Iterator[Step]:
        action = self.action_at(index)
        # By move on a reduced model, where unlikely moves to one class may outweigh the likeliest.
        join = max if self.states.reduced else float.__add__
        chances: dict[Step, float] = {}
        for choice in model.choices(index):
            if model.turn[index] == CHANCE or model.action(choice) == action:
                for outcome in model.outcomes(choice):
                    step = Step(index, model.action(choice), model.target(index, outcome))
                    chance = float(model.rules.probability[outcome])
                    chances[step] = join(chances.get(step, 0.0), chance)
        yield from sorted(chances, key=chances.__getitem__, reverse=True)


def steps_to_finish(
    start: int, is_finish: Callable[[int], bool], likeliest_first: Callable[[int], Iterator[Step]]
) -> list[Step] | None:
    """Return a path from `start` to a finish, or None if there is none."""
    # Depth first, so that a likeliest outcome which only goes round is passed over.
    steps: list[Step] = []
    untried = [likeliest_first(start)]
    seen = {start}
    here = start
    while not is_finish(here):
        step = next((step for step in untried[-1] if step.target not in seen), None)
        if step is not None:
            here = step.target
            seen.add(here)
            steps.append(step)
            untried.append(likeliest_first(here))
        elif steps:
            untried.pop()
            here = steps.pop().source
        else:
            return None
    return steps
