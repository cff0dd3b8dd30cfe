"""A decision process that is told state by state, and reading policies and states against one."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from solvers.mdp.model import CHANCE, TERMINAL
from solvers.mdp.policy import no_action, not_a_policy
from solvers.mdp.result import Result
from solvers.mdp.states import States
from solvers.support.errors import InputError, LimitError, unknown
from solvers.support.numbers import Ints, distribution

__all__ = ["FINISHED", "SimulatorMenu", "Simulator"]

Weights = Callable[[Any, "SimulatorMenu"], tuple[float, ...]]
"""A policy: the probability of each action on a state's menu."""


@dataclass(frozen=True, eq=False)
class SimulatorMenu:
    """What can happen in a state. States that are alike share one."""

    turn: int
    actions: Sequence[Hashable]
    chances: Sequence[Sequence[tuple[int, float]]]
    """For each action, its slots and their probabilities."""
    step: Callable[[Any, int], tuple[Any, float]]
    """From a state and a slot, the next state and the reward."""

    @property
    def choices(self) -> Sequence[Sequence[tuple[int, float]]]:
        """The `chances`, which on chance's turn are merged into one choice."""
        if self.turn != CHANCE:
            return self.chances
        return [[(slot, p / len(self.chances)) for row in self.chances for slot, p in row]]

    @property
    def width(self) -> int:
        """How many slots there are."""
        return 1 + max((slot for row in self.chances for slot, _ in row), default=-1)


Menu = SimulatorMenu
FINISHED = SimulatorMenu(TERMINAL, (), (), lambda state, slot: (state, 0.0))


class Simulator(ABC):
    """A decision process told state by state, in any hashable form of its states."""

    start: SimulatorMenu
    """Chance's turn that opens an episode, at the state None."""
    menu: Callable[[Any], SimulatorMenu]
    discount = 1.0
    forgetful = False
    """Whether a slot may lead somewhere else each time, so that `step` must always be asked."""
    draws_starts = False
    """Whether the same goes for the slot of `start`."""
    time_limit: int | None = None
    halted = False
    """Whether the last step cut the episode short."""

    @abstractmethod
    def resolve(self, written: Any) -> Any:
        """Return the state that a user means, or raise `InputError`."""

    def element(self, state: Any) -> Any:
        """Return what a user's function is given for this state."""
        return state

    def label(self, state: Any) -> str:
        """Return the state's text in tables and messages."""
        return str(state)

    def action(self, written: Any) -> Any:
        """Return the name of an action that a user's policy gives in another form."""
        return written

    def cost(self) -> float:
        """Return the most that a step costs wherever it is taken, as far as that is known."""
        return 0.0

    def unmet(self, state: Any) -> SimulatorMenu:
        """Return the menu of a state that no episode has reached."""
        return self.menu(state)

    def seed(self, seed: int) -> None:  # noqa: B027
        """Fix whatever luck `step` has of its own."""

    def listing(self, met: Sequence[Any]) -> tuple[Sequence[Any], Ints]:
        """Return the states that a result lists, and the place of each in `met`, or −1."""
        return met, np.arange(len(met))


LONGEST_WAIT = 1_000_000
"""How many moves may pass between two turns of the agent."""


def stalled() -> LimitError:
    """Return the error for an episode that has waited `LONGEST_WAIT` moves."""
    return LimitError(
        f"An episode went on for {LONGEST_WAIT:,} moves with no turn for the agent and no "
        "finish. Check the turns, or use a planner."
    )


def no_opponent(state: str) -> InputError:
    """Return the error for an opponent's turn where there is no graph."""
    return InputError(
        f"The opponent moves in {state}, and its best replies cannot be known without the graph. "
        "Expand the task, or give the opponent's turns to chance."
    )


def policy_weights(policy: Any, simulator: Simulator) -> Weights:
    """Return a policy in any form that `read_policy` takes, to be read as states are met."""
    if isinstance(policy, Mapping):
        default = policy.default_factory if isinstance(policy, defaultdict) else None
        entries = {simulator.resolve(state): entry for state, entry in policy.items()}
        policy = defaultdict(default, entries)
    elif not (policy is None or isinstance(policy, str | Result) or callable(policy)):
        raise not_a_policy(policy)
    return partial(_weights, policy, simulator)


def _weights(
    policy: Any, simulator: Simulator, state: Any, menu: SimulatorMenu
) -> tuple[float, ...]:
    actions, soft = menu.actions, 0.0
    if isinstance(policy, defaultdict):
        if state not in policy and policy.default_factory is None:
            raise no_action(simulator.label(state))
        entry = policy[state]
    elif isinstance(policy, Result):
        entry, soft = policy.action(simulator.element(state)), float(policy.epsilon)
    elif callable(policy):
        entry = policy(simulator.element(state))
    else:
        entry, soft = (actions[0], 1.0) if policy in (None, "uniform") else (policy, 0.0)
    weights = [soft / len(actions)] * len(actions)
    shares: Iterable[tuple[Any, Any]] = [(entry, 1)]
    if isinstance(entry, Mapping):
        where = f"the policy at {simulator.label(state)}"
        shares = zip(entry, distribution([*entry.values()], where), strict=True)
    for written, share in shares:
        action = written if written in actions else simulator.action(written)
        if action in actions:
            weights[actions.index(action)] += (1 - soft) * share
        elif share:
            where = f"the policy at state {simulator.label(state)}"
            raise unknown("action", action, actions, where)
    return tuple(weights)


class Met(States):
    """The states that a learner met. Any other gets a later number when it is asked about."""

    def __init__(self, simulator: Simulator, states: Sequence[Any]) -> None:
        self.simulator, self.states = simulator, list(states)

    @cached_property
    def numbers(self) -> dict[Any, int]:
        return {state: number for number, state in enumerate(self.states)}

    def index(self, state: Any) -> int:
        state = self.simulator.resolve(state)
        if self.numbers.setdefault(state, len(self.states)) == len(self.states):
            self.states.append(state)
        return self.numbers[state]

    def element(self, index: int) -> Any:
        return self.simulator.element(self.states[index])

    def label(self, index: int) -> str:
        return self.simulator.label(self.states[index])

    def menu(self, index: int) -> SimulatorMenu:
        """Return the menu of a state that was not met."""
        return self.simulator.unmet(self.states[index])
