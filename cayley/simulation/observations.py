"""What an environment shows of its state: the vertex, the element or a one-hot code."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from cayley.graph.cayley_graph import CayleyGraph
from cayley.groups.abelian import Lattice
from cayley.groups.base import State
from cayley.groups.permutation.group import Permutations
from cayley.simulation.one_hot import one_hot
from cayley.tasks.dynamics import Dynamics
from solvers.mdp.numbered import NumberedPolicy
from solvers.support.errors import InputError
from solvers.support.numbers import Ints

LARGEST_BATCH = 1 << 28
"""The most entries of one-hot observations that a policy is given in one call: a gigabyte."""
LARGEST_DISCRETE = 2**62
"""Gymnasium holds the size of a `Discrete` space in 64 bits."""


class Observer(ABC):
    """Turns a simulator's states into observations. On a graph, those states are the vertices."""

    space: spaces.Space[Any]

    @abstractmethod
    def observe(self, state: State) -> Any:
        """Return the observation of a state."""

    def policy(self, by_observation: Any, actions: Sequence[Hashable]) -> NumberedPolicy:
        """Return a policy that is given in terms of observations, as it is played on the graph."""
        return NumberedPolicy(by_observation, actions, replaces_closed=True)


class VertexObserver(Observer):
    """Shows the number of the vertex."""

    def __init__(self, graph: CayleyGraph) -> None:
        self.space = spaces.Discrete(len(graph))

    def observe(self, state: int) -> int:
        return state


class ElementObserver(Observer):
    """Shows the element."""

    def __init__(self, dynamics: Dynamics, examples: Sequence[State]) -> None:
        self.dynamics = dynamics
        self.space = element_space(dynamics, examples)

    def observe(self, state: State) -> Any:
        return self.dynamics.space.element(state)


class OneHotObserver(Observer):
    """Shows the one-hot code of the element."""

    def __init__(self, dynamics: Dynamics, examples: Sequence[State]) -> None:
        self.code = one_hot(dynamics)
        self.space = spaces.Box(0, 1, (len(self.code),), np.float32)
        for state in examples:  # A state that has no code is better refused now than in play.
            self.code.ones(state)

    def observe(self, state: State) -> NDArray[np.float32]:
        observation = np.zeros(self.space.shape or 0, np.float32)
        observation[self.code.ones(state)] = 1
        return observation


class VertexOneHotObserver(Observer):
    """Shows the same code, from a table by vertex."""

    def __init__(self, graph: CayleyGraph) -> None:
        code = one_hot(graph.dynamics)
        self.length = len(code)
        self.ones = code.ones_by_vertex(graph.expansion.vertices)
        self.space = spaces.Box(0, 1, (self.length,), np.float32)

    def observe(self, state: int) -> NDArray[np.float32]:
        observation = np.zeros(self.length, np.float32)
        observation[self.ones[state]] = 1
        return observation

    def observe_all(self, vertices: Ints) -> NDArray[np.float32]:
        """Return a row for each of `vertices`."""
        observations = np.zeros((len(vertices), self.length), np.float32)
        np.put_along_axis(observations, self.ones[vertices], 1, axis=1)
        return observations

    def policy(self, by_observation: Any, actions: Sequence[Hashable]) -> NumberedPolicy:
        if not callable(by_observation):
            return super().policy(by_observation, actions)

        def by_vertices(vertices: Ints) -> Any:
            size = max(1, LARGEST_BATCH // self.length)
            if len(vertices) <= size:
                return by_observation(self.observe_all(vertices))
            batches = np.split(vertices, range(size, len(vertices), size))
            return np.concatenate([by_observation(self.observe_all(each)) for each in batches])

        return NumberedPolicy(by_vertices, actions, observe=np.asarray, replaces_closed=True)


def element_space(dynamics: Dynamics, examples: Sequence[State]) -> spaces.Space[Any]:
    """Return a space that holds the elements: a standard one, which wrappers know, if any fits."""
    space = dynamics.space
    sizes: Sequence[int] = ()
    if isinstance(space, Permutations):
        if all(type(piece) is int and piece >= 0 for piece in space.origin):
            sizes = [1 + max(space.origin)] * len(space.origin)
    elif isinstance(space, Lattice) and space.element(space.origin) is space.origin:
        sizes = space.orders
    if sizes and 0 < min(sizes) <= max(sizes) < LARGEST_DISCRETE:
        return spaces.Tuple([spaces.Discrete(size) for size in sizes])
    return ElementSpace(dynamics, examples)


class ElementSpace(spaces.Space[Any]):
    """The elements of a group, as they stand. `sample` draws from a few near the start."""

    def __init__(self, dynamics: Dynamics, examples: Sequence[State]) -> None:
        super().__init__()
        self.dynamics = dynamics
        self.examples = examples

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        example = self.examples[int(self.np_random.integers(len(self.examples)))]
        return self.dynamics.space.element(example)

    def contains(self, x: Any) -> bool:
        space = self.dynamics.space
        try:
            return not isinstance(x, np.ndarray) and space.element(space.state(x)) == x
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ElementSpace) and self.examples == other.examples

    def __repr__(self) -> str:
        return f"ElementSpace({', '.join(self.dynamics.space.alphabet.names)})"
