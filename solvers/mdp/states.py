"""The look-up between the user's states and the numbers 0 … n−1 that solvers use."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from solvers.support.errors import unknown

__all__ = ["Classes", "Listed", "States", "Step"]


class Step(NamedTuple):
    """One edge of a path, on anyone's turn."""

    source: int
    action: Hashable
    target: int


class States(ABC):
    """Numbers the states, so that solvers never need to know how one is written."""

    @abstractmethod
    def index(self, state: Any) -> int:
        """Return the number of a state as the user writes it, or raise `InputError`."""

    @abstractmethod
    def element(self, index: int) -> Any:
        """Return what a user's function is given for this state."""

    @abstractmethod
    def label(self, index: int) -> str:
        """Return the state's text in tables and messages."""

    def action(self, written: Any) -> Any:
        """Return the name of an action that a policy gives in some other form."""
        return written


class Listed(States):
    """States that are listed, such as a graph's nodes. One may also be given by its label."""

    def __init__(self, states: Sequence[Hashable], labels: Sequence[str] | None = None) -> None:
        self.states, self.labels = states, labels

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        numbers: dict[Hashable, int] = {label: i for i, label in enumerate(self.labels or ())}
        return numbers | {state: i for i, state in enumerate(self.states)}

    def index(self, state: Any) -> int:
        try:
            if isinstance(self.states, range):
                return self.states.index(state.__index__())
            return self._numbers[state]
        except (AttributeError, KeyError, TypeError, ValueError):
            raise unknown("state", state, self.labels or self.states) from None

    def element(self, index: int) -> Hashable:
        return self.states[index]

    def label(self, index: int) -> str:
        return self.labels[index] if self.labels else str(self.states[index])


class Classes(States):
    """The states of a model reduced by symmetry. Each number stands for a class of states.

    `index` takes any member; `element` and the model's actions are those of one representative.
    """

    sizes: NDArray[Any]
    """By class, how many states it holds: int64, or Python's integers where they may be huge."""
    total: int
    """How many states the task has without the reduction."""
    symmetric_start: bool
    """Whether all the states of a class are equally likely at the start. Under a symmetric
    policy they then stay so, and each has its class's probability over its size."""

    def size(self, index: int) -> int:
        """Return how many states the class holds."""
        return int(self.sizes[index])

    @abstractmethod
    def members(self, index: int) -> Iterable[Any]:
        """Return the elements of the class, or raise `LimitError` where they are too many."""

    @abstractmethod
    def own_actions(self, state: Any) -> Mapping[Hashable, Hashable]:
        """Map each action of the representative to its counterpart at `state`."""

    @abstractmethod
    def alike_actions(self, index: int) -> Mapping[Hashable, Hashable]:
        """Map each action of the representative to the first that has the same outcomes by class.

        `own_actions` pairs such actions in no particular way, so policies that differ only among
        them must count as equal.
        """

    @abstractmethod
    def retell(self, state: Any, steps: Sequence[Step]) -> list[Hashable]:
        """Return the action for each step of a path of classes, when it is walked from `state`."""
