"""Where a simulator's episodes begin."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from cayley.groups.base import State
from cayley.tasks.dynamics import Dynamics
from solvers.support.numbers import Ints

MOST_LISTED = 50_000
"""Among more states than this, a uniform start is drawn afresh for each episode."""


class Starts(ABC):
    """The outcomes of the turn of chance that opens an episode."""

    probabilities: Sequence[float] = (1.0,)
    """By slot."""
    drawn = True
    """Whether a slot leads somewhere else each time."""
    count: float = 0
    """How many states there are to draw from, or 0 if they are listed or that is not known."""

    @abstractmethod
    def state(self, slot: int, random: np.random.Generator) -> State:
        """Return the start that a slot leads to."""


class ListedStarts(Starts):
    """States with their probabilities."""

    drawn = False

    def __init__(self, states: Sequence[State], probabilities: Sequence[float]) -> None:
        self.states = states
        self.probabilities = probabilities

    def state(self, slot: int, random: np.random.Generator) -> State:
        return self.states[slot]


class UniformVertices(Starts):
    """Any of many vertices, each of which `state_of` turns into a state."""

    def __init__(self, vertices: Ints, state_of: Callable[[int], State]) -> None:
        self.vertices = vertices
        self.count = len(vertices)
        self.state_of = state_of

    def state(self, slot: int, random: np.random.Generator) -> State:
        return self.state_of(self.vertices.item(int(random.random() * len(self.vertices))))


class UniformElements(Starts):
    """Any element of the group that is not terminal."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        size = dynamics.space.size()
        self.count = size if isinstance(size, int) else 0  # An infinite group refuses each draw.

    @staticmethod
    def suits(dynamics: Dynamics) -> bool:
        """Return whether "any" means this, the elements are many, and they can be drawn."""
        space = dynamics.space
        if not (space.can_sample and dynamics.task.covers_the_group):
            return False
        return (space.size() or math.inf) > MOST_LISTED

    def state(self, slot: int, random: np.random.Generator) -> State:
        while True:
            state = self.dynamics.space.random_state(random)
            if not self.dynamics.terminal(state):
                return state


def uniform_starts(vertices: Ints, state_of: Callable[[int], State]) -> Starts:
    """Return the start that is any of `vertices`."""
    if len(vertices) > MOST_LISTED:
        return UniformVertices(vertices, state_of)
    return ListedStarts(list(map(state_of, vertices.tolist())), [1 / len(vertices)] * len(vertices))
