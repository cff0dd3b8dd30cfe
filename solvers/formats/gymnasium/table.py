"""A table of transitions in Gymnasium's form, and its model."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np

from solvers.formats.flags import flag
from solvers.formats.outcomes import Outcomes, assemble_outcomes
from solvers.mdp.columns import numbered, objects
from solvers.mdp.model import AGENT, TERMINAL, Model, spans
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, shorten, unknown

DONE = -1
"""In place of the next state, for an outcome that ends the episode."""
_FIELDS = 4
"""An outcome is (probability, next state, reward, done)."""


class _End(Enum):
    """The state after an outcome marked done. No name of the user's can be mistaken for it."""

    DONE = "done"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class TransitionTable:
    """States by number, and the outcomes of their open actions."""

    states: list[Hashable]
    observations: list[Any]
    """What the environment shows in each state. It is the state's name if it can be one."""
    outcomes: Outcomes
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
        rows = [_as_dict(by_state[state], state) for state in states]
        try:
            outcomes = _outcomes(rows, numbers)
        except (KeyError, TypeError, ValueError):  # Go through it again, to say where.
            for state, row in zip(states, rows, strict=True):
                _check_row(state, row, numbers)
            raise
        return cls(states, states, outcomes, _start(initial_distribution, states, numbers))

    @classmethod
    def of_model(cls, model: Model) -> "TransitionTable":
        """Return the table of an environment that holds its own model."""
        if not np.isin(model.turn, (AGENT, TERMINAL)).all() or model.random_rewards is not None:
            raise InputError(
                "Wrappers are not read on a task with others' turns or random rewards. Change the "
                "task itself, or give env.unwrapped to leave the wrappers out."
            )
        rules = model.rules
        state, choice = model.pairs()
        counts = np.diff(rules.first_outcome)[choice]
        outcome = spans(rules.first_outcome[choice], counts)
        source = np.repeat(state, counts)
        target = model.neighbours[model.first_slot[source] + rules.slot[outcome]]
        outcomes = Outcomes(
            state=source,
            action=np.repeat(rules.action[choice], counts),
            target=np.where(model.turn[target] == TERMINAL, DONE, target),
            probability=rules.probability[outcome].astype(object),
            reward=rules.reward[outcome].astype(object),
            actions=model.actions,
        )
        start = dict(zip(model.starts.tolist(), model.start_probabilities().tolist(), strict=True))
        states: list[Hashable] = list(range(len(model)))
        return cls(states, states, outcomes, start)

    def renamed(self, names: list[Hashable]) -> "TransitionTable":
        """Return the table whose states have these names, in their order if they are numbers."""
        old_number = {name: index for index, name in enumerate(names)}
        states = _in_order(old_number)
        new_number = np.full(len(states) + 1, DONE)  # `DONE` indexes the last, and so stays.
        new_number[[old_number[name] for name in states]] = np.arange(len(states))
        outcomes = self.outcomes._replace(
            state=new_number[self.outcomes.state], target=new_number[self.outcomes.target]
        )
        start = {int(new_number[state]): weight for state, weight in self.start.items()}
        return TransitionTable(states, states, outcomes, start)

    @cached_property
    def numbers(self) -> dict[Hashable, int]:
        """The state that each `observation_key` shows."""
        return {observation_key(each): state for state, each in enumerate(self.observations)}

    @cached_property
    def model(self) -> Model:
        """The model, with one hidden state for the end. A state with no actions ends too."""
        turn = np.full(len(self.states) + 1, TERMINAL, np.int8)
        turn[self.outcomes.state] = AGENT
        names = Listed([*self.states, _End.DONE])
        model = assemble_outcomes(self.outcomes, turn, names)
        entered = model.neighbours[model.neighbours != DONE]
        stuck = entered[model.turn[entered] == TERMINAL]
        if len(stuck):
            raise InputError(
                f"State {names.label(int(stuck[0]))} has no actions, but an outcome that leads "
                "there is not marked done."
            )
        neighbours = np.where(
            model.neighbours == DONE, np.int32(len(self.states)), model.neighbours
        )
        return replace(model, neighbours=neighbours, hidden=1)


def observation_key(observation: Any) -> Hashable:
    """Return a hashable form of an observation. That of a number or a tuple of them equals it."""
    if type(observation) is int:
        return observation
    if isinstance(observation, np.ndarray):
        return observation.item() if observation.ndim == 0 else observation.tobytes()
    if isinstance(observation, Mapping):
        return frozenset((name, observation_key(part)) for name, part in observation.items())
    if isinstance(observation, tuple | list):
        return tuple(map(observation_key, observation))
    return observation  # type: ignore[no-any-return]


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


def _as_dict(row: Any, state: Hashable) -> dict[Hashable, Any]:
    return row if type(row) is dict else dict(_items(row, f"P[{state!r}]"))


def _outcomes(rows: list[dict[Hashable, Any]], numbers: Mapping[Hashable, int]) -> Outcomes:
    """Return the outcomes in each state's row, or raise an error that does not say where."""
    action, actions = numbered(list(chain.from_iterable(rows)))
    choices = list(chain.from_iterable(map(dict.values, rows)))
    if set(map(type, choices)) - {list, tuple}:
        choices = list(map(list, choices))
    counts = np.fromiter(map(len, choices), np.int64)
    listed = list(chain.from_iterable(choices))
    if set(map(len, listed)) - {_FIELDS}:
        raise ValueError
    probability, named, reward, done = (
        list(map(itemgetter(field), listed)) for field in range(_FIELDS)
    )
    if set(map(type, done)) - {bool, np.bool_}:
        done = [flag(each, "done") for each in done]
    goes_on = ~np.array(done, bool)
    target = np.full(len(listed), DONE)
    target[goes_on] = list(map(numbers.__getitem__, compress(named, goes_on.tolist())))
    state = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    return Outcomes(
        state=np.repeat(state, counts),
        action=np.repeat(action, counts),
        target=target,
        probability=objects(probability),
        reward=objects(reward),
        actions=actions,
    )


def _check_row(state: Hashable, row: dict[Hashable, Any], numbers: Mapping[Hashable, int]) -> None:
    for action, outcomes in row.items():
        where = f"P[{state!r}][{action!r}]"
        try:
            for _, target, _, done in outcomes:
                if not flag(done, f"In {where}: done") and target not in numbers:
                    raise unknown("state", target, numbers, "the table P") from None
        except InputError:
            raise
        except (TypeError, ValueError):
            raise _misshapen(where, outcomes) from None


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
