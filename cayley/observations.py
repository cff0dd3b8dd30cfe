"""What an unexpanded environment can know of its observations and actions beforehand."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cayley.groups.abelian import Lattice
from cayley.groups.base import Space, State
from cayley.groups.permutations import Puzzle
from cayley.sampling import TaskSimulator
from solvers.errors import InputError

PROBED = 5000


def nearby(world: TaskSimulator) -> list[State]:
    """Return some states that the task can reach: enough to meet its actions, where they vary."""
    enough = 100 if world.dynamics.fixed_menu else PROBED
    slots = [0] * 100 if world.draws_starts else range(min(world.start.width, enough))
    found = dict.fromkeys(world.start.step(None, slot)[0] for slot in slots)
    queue = list(found)
    for state in queue:
        menu = world.menu(state)
        for slot in range(menu.width if len(queue) < enough else 0):
            if (after := menu.step(state, slot)[0]) not in found:
                found[after] = None
                queue.append(after)
    return queue


def element_space(space: Space, examples: Sequence[State]) -> spaces.Space[Any]:
    """Return a space that holds the elements: a standard one, which wrappers know, if any fits."""
    elements = [space.element(state) for state in examples]
    sizes: Sequence[int] = ()
    if isinstance(space, Puzzle) and all(type(p) is int and p >= 0 for p in space.origin):
        sizes = [1 + max(space.origin)] * len(space.origin)  # type: ignore[type-var,operator]
    elif isinstance(space, Lattice) and elements[0] is examples[0] and all(space.orders):
        sizes = space.orders
    if sizes and max(sizes) < 2**62:
        return spaces.Tuple([spaces.Discrete(size) for size in sizes])
    return Elements(space, elements)


class Elements(spaces.Space[Any]):
    """The elements of a group, as they stand. `sample` draws from a few near the start."""

    def __init__(self, space: Space, examples: Sequence[Any]) -> None:
        super().__init__()
        self.space, self.examples = space, examples

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        return self.examples[self.np_random.integers(len(self.examples))]

    def contains(self, x: Any) -> bool:
        try:
            return not isinstance(x, np.ndarray) and self.space.element(self.space.state(x)) == x
        except InputError:
            return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Elements) and self.examples == other.examples

    def __repr__(self) -> str:
        return f"Elements({', '.join(self.space.alphabet.names)})"
