"""Policies that give states and actions by number, as arrays and environments do."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solvers.mdp.mixtures import Policy
from solvers.mdp.model import AGENT, OPPONENT, SINGLE_PRECISION, Model, offsets
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Ints

__all__ = ["NumberedPolicy"]


@dataclass(frozen=True)
class NumberedPolicy:
    """For each state's number, an action's number or a row of the actions' probabilities."""

    source: Any
    """An array, a mapping or a function of the state's number."""
    actions: Sequence[Hashable]
    """The name of each action, by its number."""
    observe: Callable[[Ints], Any] | None = None
    """From states' numbers to a batch of observations. With it, `source` is a function that is
    called once, on the batch of all the agent's states."""
    replaces_closed: bool = False
    """Whether a closed action means a random open one, as in an environment, or is refused."""

    def on(self, model: Model) -> Policy:
        """Return the policy checked against `model`."""
        table = np.zeros((len(model), len(self.actions) + 1))  # The last column is for no number.
        own = np.flatnonzero(model.turn == AGENT)
        table[own, :-1] = self._probabilities(model, own)
        numbers = {action: number for number, action in enumerate(self.actions)}
        column = np.array([numbers.get(action, -1) for action in model.actions], np.int64)

        state, choice = model.pairs()
        is_mixed = model.turn[state] != OPPONENT
        state = state[is_mixed]
        choice = choice[is_mixed]
        pair_column = column[model.rules.action[choice]]
        weight = table[state, pair_column]

        table[state, pair_column] = 0
        if not self.replaces_closed and table.any():
            index, number = np.argwhere(table)[0].tolist()
            raise InputError(
                f"The policy takes action {self.actions[number]} in state "
                f"{model.states.label(index)}, where it is not open."
            )
        # What was given to closed actions is spread over the open ones, as is all of chance's.
        spare = np.where(model.turn == AGENT, table.sum(axis=1), 1)
        weight += spare[state] / np.bincount(state)[state]

        kept = weight > 0
        first = offsets(np.bincount(state[kept], minlength=len(model)))
        mixture = np.arange(len(model), dtype=np.int32)
        return Policy(mixture, model.rule, first, choice[kept], weight[kept], None)

    def _probabilities(self, model: Model, states: Ints) -> Floats:
        """Return a row of the actions' probabilities for each of `states`."""
        count = len(self.actions)
        rows = self._entries(model, states)
        if rows.ndim == 1:
            rows = (rows[:, None] == np.arange(count)).astype(float)
        if rows.shape != (len(states), count):
            raise self._refusal(f"It gave shape {rows.shape} for {len(states):,} of them.")
        totals = rows.sum(axis=1)
        is_sound = (rows >= 0).all(axis=1) & (abs(totals - 1) < SINGLE_PRECISION)
        if not is_sound.all():
            label = model.states.label(int(states[is_sound.argmin()]))
            raise self._refusal(f"It has neither for {label}.")
        return np.asarray(rows / totals[:, None])

    def _entries(self, model: Model, states: Ints) -> Floats:
        source = self.source
        if self.observe is not None:
            return self._floats(source(self.observe(states)))
        if callable(source):
            return self._floats([source(state) for state in states.tolist()])
        if isinstance(source, Mapping):
            try:
                return self._floats([source[state] for state in states.tolist()])
            except KeyError as error:
                raise self._refusal(f"It has neither for {error}.") from None
        table = self._floats(source)
        if table.shape[:1] != (model.listed,):
            raise self._refusal(f"Its shape is {table.shape}, for {model.listed:,} states.")
        return table[states]

    def _floats(self, entries: Any) -> Floats:
        try:
            return np.asarray(entries, float)
        except (TypeError, ValueError):
            raise self._refusal("Its entries are not numbers, or not all of one kind.") from None

    def _refusal(self, cause: str) -> InputError:
        count = len(self.actions)
        return InputError(
            "A policy needs, for each observation where the agent chooses, an action from 0 to "
            f"{count - 1} or a row of {count} probabilities that add to 1. {cause}"
        )
