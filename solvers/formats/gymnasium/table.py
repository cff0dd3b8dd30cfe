"""A table of transitions in Gymnasium's form, and its model."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from solvers.formats.assembly import OutcomeTriple, assemble_rows
from solvers.formats.flags import flag
from solvers.mdp.model import AGENT, TERMINAL, Model
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, shorten, unknown

DONE = -1
"""In place of the next state, for an outcome that ends the episode."""

Row: TypeAlias = dict[Hashable, list[OutcomeTriple]]


class _End(Enum):
    """The state after an outcome marked done. No name of the user's can be mistaken for it."""

    DONE = "done"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class TransitionTable:
    """States by number, each with the outcomes of its open actions."""

    states: list[Hashable]
    observations: list[Any]
    """What the environment shows in each state. It is the state's name if it can be one."""
    rows: list[Row]
    start: dict[int, Any]
    """Empty where the environment does not say."""

    @classmethod
    def read(cls, given: Any, initial_distribution: Any) -> "TransitionTable":
        """Return the table `P`, with its states in order if they are numbers."""
        by_state = dict(_items(given, "P"))
        if not by_state:
            raise InputError("The table P has no states.")
        states = _in_order(by_state)
        numbers = {state: index for index, state in enumerate(states)}
        rows = [_row(state, by_state[state], numbers) for state in states]
        return cls(states, states, rows, _start(initial_distribution, states, numbers))

    @classmethod
    def of_model(cls, model: Model) -> "TransitionTable":
        """Return the table of an environment that holds its own model."""
        if not np.isin(model.turn, (AGENT, TERMINAL)).all() or model.random_rewards is not None:
            raise InputError(
                "Wrappers are not read on a task with others' turns or random rewards. Change the "
                "task itself, or give env.unwrapped to leave the wrappers out."
            )
        chances = model.rules.probability.tolist()
        rewards = model.rules.reward.tolist()

        def outcome(state: int, number: int) -> OutcomeTriple:
            target = model.target(state, number)
            return (
                DONE if model.turn[target] == TERMINAL else target,
                chances[number],
                rewards[number],
            )

        rows = [
            {
                model.action(choice): [outcome(state, each) for each in model.outcomes(choice)]
                for choice in model.choices(state)
            }
            for state in range(len(model))
        ]
        start = dict(zip(model.starts.tolist(), model.start_probabilities().tolist(), strict=True))
        states: list[Hashable] = list(range(len(model)))
        return cls(states, states, rows, start)

    def renamed(self, names: list[Hashable]) -> "TransitionTable":
        """Return the table whose states have these names, in their order if they are numbers."""
        old_number = {name: index for index, name in enumerate(names)}
        states = _in_order(old_number)
        new_number = {old_number[name]: index for index, name in enumerate(states)} | {DONE: DONE}
        rows = [
            {
                action: [
                    (new_number[target], chance, reward) for target, chance, reward in outcomes
                ]
                for action, outcomes in self.rows[old_number[name]].items()
            }
            for name in states
        ]
        start = {new_number[state]: weight for state, weight in self.start.items()}
        return TransitionTable(states, states, rows, start)

    def model(self) -> Model:
        """Return the model, with one hidden state for the end. A state with no actions ends too."""
        turns = [AGENT if row else TERMINAL for row in self.rows]
        names = Listed([*self.states, _End.DONE])
        model = assemble_rows([*self.rows, {}], [*turns, TERMINAL], names)
        entered = model.neighbours[model.neighbours != DONE]
        stuck = entered[model.turn[entered] == TERMINAL]
        if len(stuck):
            raise InputError(
                f"State {names.label(int(stuck[0]))} has no actions, but an outcome that leads "
                "there is not marked done."
            )
        neighbours = np.where(model.neighbours == DONE, np.int32(len(self.rows)), model.neighbours)
        return replace(model, neighbours=neighbours, hidden=1)


def _items(table: Any, what: str) -> Iterable[tuple[Any, Any]]:
    if isinstance(table, Mapping):
        return table.items()
    if isinstance(table, Iterable) and not isinstance(table, str):
        return enumerate(table)
    raise _misshapen(what, table)


def _in_order(states: Iterable[Any]) -> list[Hashable]:
    listed = list(states)
    if all(isinstance(state, int | np.integer) for state in listed):
        listed.sort()
    return listed


def _row(state: Hashable, actions: Any, numbers: Mapping[Hashable, int]) -> Row:
    row: Row = {}
    for action, outcomes in _items(actions, f"P[{state!r}]"):
        try:
            read = [
                (DONE if _is_done(done) else numbers[target], probability, reward)
                for probability, target, reward, done in outcomes
            ]
        except KeyError as error:
            raise unknown("state", error.args[0], numbers, "the table P") from None
        except InputError as error:
            raise InputError(f"In P[{state!r}][{action!r}]: {error}") from None
        except (TypeError, ValueError):
            raise _misshapen(f"P[{state!r}][{action!r}]", outcomes) from None
        if read:
            row[action] = read
    return row


def _is_done(done: Any) -> bool:
    return done if type(done) is bool else flag(done, "done")


def _start(given: Any, states: list[Hashable], numbers: Mapping[Hashable, int]) -> dict[int, Any]:
    """Return the weights in `initial_state_distrib`, which is by state or by place."""
    if given is None:
        return {}
    weights = dict(_items(given, "initial_state_distrib"))
    is_by_place = not isinstance(given, Mapping) and not weights.keys() <= numbers.keys()
    if is_by_place and len(weights) == len(states):
        return weights
    try:
        return {numbers[state]: weight for state, weight in weights.items() if weight != 0}
    except KeyError as error:
        raise unknown("state", error.args[0], numbers, "initial_state_distrib") from None


def _misshapen(what: str, found: Any) -> InputError:
    return InputError(
        "P[state][action] must be a list of (probability, next state, reward, done), but "
        f"{what} is {shorten(repr(found))}. For arrays of probabilities, use from_arrays."
    )
