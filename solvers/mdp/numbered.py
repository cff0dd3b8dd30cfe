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
        numbers = {action: number for number, action in enumerate(self.actions)}
        column = np.array([numbers.get(action, -1) for action in model.actions], np.int64)
        state, choice = model.pairs()
        is_mixed = model.turn[state] != OPPONENT
        state = state[is_mixed]
        choice = choice[is_mixed]
        pair_column = column[model.rules.action[choice]]

        # Pairs are matched by number, not in a table, since there may be as many actions as states.
        given_state, given_column, share = self._shares(model)
        given = given_state * len(self.actions) + given_column
        pair = state * len(self.actions) + pair_column
        place = np.searchsorted(given, pair)
        is_given = (pair_column >= 0) & (np.append(given, -1)[place] == pair)
        weight = np.zeros(len(pair))
        weight[is_given] = share[place[is_given]]

        is_closed = np.ones(len(given), bool)
        is_closed[place[is_given]] = False
        if not self.replaces_closed and is_closed.any():
            wrong = is_closed.argmax()
            raise InputError(
                f"The policy takes action {self.actions[given_column[wrong]]} in state "
                f"{model.states.label(int(given_state[wrong]))}, where it is not open."
            )
        # What was given to closed actions is spread over the open ones, as is all of chance's.
        closed = np.bincount(given_state, share * is_closed, len(model))
        spare = np.where(model.turn == AGENT, closed, 1)
        weight += spare[state] / np.bincount(state)[state]

        kept = weight > 0
        first = offsets(np.bincount(state[kept], minlength=len(model)))
        mixture = np.arange(len(model), dtype=np.int32)
        return Policy(mixture, model.rule, first, choice[kept], weight[kept], None)

    def _shares(self, model: Model) -> tuple[Ints, Ints, Floats]:
        """Return the agent's states and actions that have a probability, in order, with that."""
        states = np.flatnonzero(model.turn == AGENT)
        count = len(self.actions)
        rows = self._entries(model, states)
        if rows.shape not in ((len(states),), (len(states), count)):
            raise self._refusal(f"It gave shape {rows.shape} for {len(states):,} of them.")
        if rows.ndim == 1:
            is_sound = (rows >= 0) & (rows < count) & (rows == rows.round())
        else:
            is_sound = (rows >= 0).all(axis=1) & (abs(rows.sum(axis=1) - 1) < SINGLE_PRECISION)
        if not is_sound.all():
            label = model.states.label(int(states[is_sound.argmin()]))
            raise self._refusal(f"It has neither for {label}.")
        if rows.ndim == 1:
            return states, rows.astype(np.int64), np.ones(len(states))
        row, action = np.nonzero(rows)
        return states[row], action, rows[row, action] / rows.sum(axis=1)[row]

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
