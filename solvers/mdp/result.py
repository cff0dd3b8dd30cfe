"""What every planner and learner returns."""

import csv
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from html import escape
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.mdp.model import AGENT, CHANCE, TERMINAL, Model
from solvers.mdp.states import States, Step
from solvers.support.errors import InputError
from solvers.support.files import replacing
from solvers.support.numbers import Ints, Number, fraction

__all__ = ["Result"]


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

    def local_choices(self) -> Ints:
        """Return for each state of `model` the place of `action_at` among its choices, or −1."""
        return self.picks()

    def picks(self) -> Ints:
        """Return `local_choices`, whose old name this is."""
        return self.local_choices()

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
            table[states, self.model.rules.action[choices]] = self.pair_values()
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
        assert self.model is not None
        values, weights = self.values[self.model.starts], self.model.start_weights
        mean: Any
        if values.dtype != object:
            with np.errstate(invalid="ignore"):
                chances = self.model.start_probabilities()
                mean = float(values.mean() if weights is None else (values * chances).sum())
        else:
            shares = [Fraction(1)] * len(values) if weights is None else [*map(fraction, weights)]
            mean = sum(values * shares) / sum(shares)
        if mean != mean and math.inf in values and -math.inf in values:
            raise InputError("The start has no value: some starts are worth +inf and others -inf.")
        return mean

    def action_values(self, state: Any) -> dict[Hashable, Any]:
        """Return the value of taking each open action in `state`, and the policy after it."""
        return self._owned(state, self.action_values_at(self.states.index(state)))

    def best_actions(self, state: Any) -> list[Hashable]:
        """Return every action that cannot be told from the best."""
        return [*self._owned(state, dict.fromkeys(self.best_actions_at(self.states.index(state))))]

    def action(self, state: Any) -> Hashable | None:
        """Return a best action that leads nearest a finish, or None where nobody chooses."""
        return self._own(state, self.action_at(self.states.index(state)))

    def path(self, state: Any) -> list[Hashable]:
        """Return the agent's actions from `state` to a finish, along the likeliest outcomes."""
        model, steps = self.model, self.steps_at(self.states.index(state))
        assert model is not None
        actions = self.states.retell(state, steps)
        turns = model.turn[[step.source for step in steps]]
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

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield each state's line of the table of results."""
        for low in range(0, len(self.values), 1 << 16):
            values = self.values[low : low + (1 << 16)].tolist()
            indices = range(low, low + len(values))
            labels, actions = map(self.states.label, indices), self._actions_at(indices)
            for label, value, action in zip(labels, values, actions, strict=True):
                yield {"state": label, "value": value, "action": action}

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write the table of results, for a spreadsheet.

        Text that a spreadsheet would take for a formula, number or date gets an apostrophe first.
        """
        with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer, name = csv.writer(file), lru_cache(None, typed=True)(_text)
            writer.writerow(next(self.rows(), ()))
            writer.writerows(
                (_text(state), _figure(value), name(action), *map(_figure, more))
                for state, value, action, *more in map(dict.values, self.rows())
            )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {len(self.values):,} states>"

    def _repr_html_(self) -> str:
        rows = list(islice(self.rows(), 30))
        lines = [("th", [*rows[0]]), *(("td", [*row.values()]) for row in rows)] if rows else []
        table = "".join(
            "<tr>"
            + "".join(f"<{tag}>{'' if x is None else escape(str(x))}</{tag}>" for x in cells)
            + "</tr>"
            for tag, cells in lines
        )
        caption = f"{len(rows)} of {len(self.values):,} states"
        return f'<table class="tex2jax_ignore"><caption>{caption}</caption>{table}</table>'

    def _actions_at(self, indices: range) -> Iterable[Hashable | None]:
        return map(self.action_at, indices)

    def _own(self, state: Any, action: Hashable) -> Hashable:
        return None if action is None else next(iter(self._owned(state, {action: None})))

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
    untried, seen, here = [likeliest_first(start)], {start}, start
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


# Text is safe if it starts with a letter or a bracket, and is no truth value, date or debt.
_SAFE = re.compile(
    r"(?!(true|false)$|\(-?[\d.]+\)$"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d)([^\W\d_]|[(\[])",
    re.IGNORECASE,
)


def _text(entry: Any) -> str:
    if entry is None:
        return ""
    return text if _SAFE.match(text := str(entry)) else f"'{text}"


def _figure(entry: Any) -> Any:
    if isinstance(entry, float):
        return entry if math.isfinite(entry) else "" if math.isnan(entry) else f"'{entry}"
    return entry if entry is None or entry.denominator == 1 else f"'{entry}"
