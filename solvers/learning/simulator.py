"""A decision process that is told state by state, so that it can be played without a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from solvers.mdp.model import CHANCE, TERMINAL
from solvers.mdp.rewards import RewardDistribution
from solvers.mdp.states import States
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Ints

__all__ = ["FINISHED", "MetStates", "Simulable", "Simulator", "SimulatorMenu"]

LONGEST_WAIT = 1_000_000
"""How many moves may pass between two turns of the agent."""


@dataclass(frozen=True, eq=False)
class SimulatorMenu:
    """What can happen in a state. States that are alike share one."""

    turn: int
    actions: Sequence[Hashable]
    chances: Sequence[Sequence[tuple[int, float]]]
    """For each action, its slots and their probabilities."""
    step: Callable[[Any, int], tuple[Any, float | RewardDistribution]]
    """From a state and a slot, the next state and the reward. A random one is left undrawn."""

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


def _stay(state: Any, slot: int) -> tuple[Any, float]:
    return state, 0.0


FINISHED = SimulatorMenu(TERMINAL, (), (), _stay)


class Simulator(ABC):
    """A decision process told state by state, in any hashable form of its states."""

    start: SimulatorMenu
    """Chance's turn that opens an episode, at the state None."""
    menu: Callable[[Any], SimulatorMenu]
    discount = 1.0
    is_environment = False
    """Whether it cannot be put in a state, and a slot may lead somewhere else each time."""
    draws_starts = False
    """Whether the slot of `start` may lead somewhere else each time."""
    start_count: float = 0
    """How many states an episode may begin in, or 0 if that is not known."""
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

    def unmet(self, state: Any) -> SimulatorMenu:
        """Return the menu of a state that no episode has reached."""
        return self.menu(state)

    def seed(self, seed: int) -> None:  # noqa: B027
        """Fix whatever luck `step` has of its own."""

    def listing(self, met: Sequence[Any]) -> tuple[Sequence[Any], Ints]:
        """Return the states that a result lists, and the place of each in `met`, or −1."""
        return met, np.arange(len(met))

    def numbered_actions(self) -> Sequence[Hashable] | None:
        """Return all the actions in the order of their numbers, if they have such an order."""
        return None

    def detached(self) -> "Simulator":
        """Return what a result keeps, to name its states. It must pickle, and need not play."""
        return self


@runtime_checkable
class Simulable(Protocol):
    """Something that can be played without listing its states, such as a task."""

    def simulator(self) -> Simulator:
        """Return a new simulator."""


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


def uncovered(state: str, action: object) -> InputError:
    """Return the error for a behaviour from which the policy's values cannot be learned."""
    return InputError(
        f"The behaviour never takes {action!r} in {state}, but the policy does. Give it some "
        "chance of each of the policy's actions, as 'uniform' has."
    )


class MetStates(States):
    """The states that a learner met. Any other gets a later number when it is asked about."""

    def __init__(self, simulator: Simulator, states: Sequence[Any]) -> None:
        self.simulator = simulator
        self.states = list(states)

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

    def action(self, written: Any) -> Any:
        return self.simulator.action(written)

    def menu(self, index: int) -> SimulatorMenu:
        """Return the menu of a state that was not met."""
        return self.simulator.unmet(self.states[index])
