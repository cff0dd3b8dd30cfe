"""The look-up between the user's states and the numbers 0 … n−1 that solvers use."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.support.errors import InputError, unknown

__all__ = ["Classes", "Listed", "States", "Step"]


class Step(NamedTuple):
    """One edge of a path, on anyone's turn."""

    source: int
    action: Hashable
    target: int


class _Identity(dict[Hashable, Hashable]):
    """Maps every action to itself."""

    def __missing__(self, action: Hashable) -> Hashable:
        return action


class States(ABC):
    """Numbers the states, so that solvers never need to know how one is written.

    In a model reduced by symmetry, each number stands for a class of states. `index` then takes
    any member, while `element` and the model's actions are those of one representative. The
    defaults here are for the ordinary case, where each state is a class of its own.
    """

    reduced = False
    """Whether a number may stand for several states."""
    symmetric_start = True
    """Whether all the members of a class are equally likely at the start."""
    transitive = False
    """Whether the moves look the same from every state, as on the Cayley graph of a group."""

    @abstractmethod
    def index(self, state: Any) -> int:
        """Return the number of a state as the user writes it, or raise `InputError`."""

    @abstractmethod
    def element(self, index: int) -> Any:
        """Return what a user's function is given for this state."""

    @abstractmethod
    def label(self, index: int) -> str:
        """Return the state's text in tables and messages."""

    def labels_at(self, indices: range) -> list[str]:
        """Return the labels of consecutive states, which a subclass may find faster together."""
        return [self.label(index) for index in indices]

    def action(self, written: Any) -> Any:
        """Return the name of an action that a policy gives in some other form."""
        return written

    def size(self, index: int) -> int:
        """Return how many states the class holds."""
        return 1

    def class_sizes(self, count: int) -> NDArray[Any]:
        """Return the sizes of the first `count` classes: int64, or Python's integers if huge."""
        return np.broadcast_to(np.int64(1), count)

    def members(self, index: int) -> Iterable[Any]:
        """Return the elements of the class, or raise `LimitError` where they are too many."""
        return [self.element(index)]

    def has_symmetries_of(self, other: "States") -> bool:
        """Return whether the classes of both are known to come from the same symmetries."""
        return self is other

    def own_actions(self, state: Any) -> Mapping[Hashable, Hashable]:
        """Map each action of the representative to its counterpart at `state`."""
        return _Identity()

    def alike_actions(self, index: int) -> Mapping[Hashable, Hashable]:
        """Map each action of the representative to the first that has the same outcomes by class.

        `own_actions` pairs such actions in no particular way, so policies that differ only among
        them have the same values.
        """
        return _Identity()

    def retell(self, state: Any, steps: Sequence[Step]) -> list[Hashable]:
        """Return the action for each step of a path of classes, when it is walked from `state`."""
        return [step.action for step in steps]


class Listed(States):
    """States that are listed, such as a graph's nodes. One may also be given by its label."""

    def __init__(self, states: Sequence[Hashable], labels: Sequence[str] | None = None) -> None:
        self.states = states
        self.labels = labels

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        """The number of each state, and of each label that only one state has."""
        uses = Counter(self.labels or ())
        numbers: dict[Hashable, int] = {
            label: index for index, label in enumerate(self.labels or ()) if uses[label] == 1
        }
        numbers.update((state, index) for index, state in enumerate(self.states))
        return numbers

    def index(self, state: Any) -> int:
        try:
            if isinstance(self.states, range) and not (self.labels and isinstance(state, str)):
                return self.states.index(state.__index__())
            return self._numbers[state]
        except (AttributeError, KeyError, TypeError, ValueError):
            if isinstance(state, str) and state in (self.labels or ()):
                raise InputError(
                    f"Several states have the label {state!r}. Give the node."
                ) from None
            raise unknown("state", state, self.labels or self.states) from None

    def element(self, index: int) -> Hashable:
        return self.states[index]

    def label(self, index: int) -> str:
        return self.labels[index] if self.labels else str(self.states[index])

    def labels_at(self, indices: range) -> list[str]:
        named = self.labels or self.states
        return list(map(str, named[indices.start : indices.stop]))


class Classes(States):
    """The states of a model reduced by symmetry.

    A subclass also overrides `members`, `own_actions`, `alike_actions` and `retell`.
    """

    reduced = True
    sizes: NDArray[Any]
    """By class, how many states it holds."""
    total: int
    """How many states the task has without the reduction."""

    def size(self, index: int) -> int:
        return int(self.sizes[index])

    def class_sizes(self, count: int) -> NDArray[Any]:
        return self.sizes[:count]
