"""One-hot codes of elements, which do not depend on where a task starts or on how it is searched.

An element is read as a few *features*, each of which takes one of a fixed number of values. Its
code has a block for each feature, with a 1 at the place of the value.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from cayley.expansion.vertices import Vertices
from cayley.graph.listing import Bounds, is_finite, list_states
from cayley.groups.abelian import Lattice
from cayley.groups.base import State
from cayley.groups.matrices import Matrices
from cayley.groups.permutation.group import Permutations
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.pickling import CloudPickled
from cayley.tasks.specification import Specification
from cayley.words.alphabet import is_sympy_word
from solvers.mdp.model import offsets
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Ints

LONGEST_CODE = 1 << 20
"""A longer code takes over 4 MB for one observation, which no network could use."""
UNKNOWN = -1
"""A value that no feature has."""

Path = tuple[int, ...]
"""Where an entry lies in nested tuples."""


@dataclass(frozen=True, eq=False)
class OneHot(CloudPickled):
    """Feature i of a state is `values(state)[i]`, and runs from `lows[i]` for `sizes[i]` values."""

    values: Callable[[State], Sequence[int] | Ints]
    sizes: Sequence[int]
    lows: Sequence[int] | int = 0

    def __post_init__(self) -> None:
        if sum(self.sizes) > LONGEST_CODE:
            raise InputError(
                f"A one-hot observation of this task would have {sum(self.sizes):,} entries, over"
                f" the limit of {LONGEST_CODE:,}. Give the group as permutations or matrices."
            )

    def __len__(self) -> int:
        return sum(self.sizes)

    def ones(self, state: State) -> Ints:
        """Return the places of the ones in the code of a state."""
        return self._places(np.array([self.values(state)]), lambda _: state).ravel()

    def ones_by_vertex(self, vertices: Vertices) -> Ints:
        """Return `ones` for every vertex of a graph."""
        if vertices.table is not None:  # Its rows are these very features.
            values = vertices.table.rows
        else:
            values = np.array(list(map(self.values, vertices.states_at(range(len(vertices))))))
        return self._places(values, vertices.label)

    def _places(self, values: Ints, name: Callable[[int], object]) -> Ints:
        lows, highs, shifts = self._bounds
        is_outside = (values < lows) | (values >= highs)
        if is_outside.any():
            state = name(int(is_outside.any(axis=1).argmax()))
            raise InputError(
                f"The state {shorten(state)} has no one-hot code. The code covers what can be"
                " reached from the origin, and for commuting generators the box round the terminal"
                " and blocked states."
            )
        places = np.empty(values.shape, np.int32)
        return np.add(values, shifts, out=places, casting="unsafe")

    @cached_property
    def _bounds(self) -> tuple[Ints, Ints, Ints]:
        """By feature: its least value, the one past its last, and what makes a value a place."""
        lows = np.broadcast_to(self.lows, len(self.sizes))
        return lows, lows + self.sizes, offsets(self.sizes)[:-1] - lows


def one_hot(dynamics: Dynamics) -> OneHot:
    """Return the code for the states of a task, or raise `InputError` if there is none."""
    space = dynamics.space
    if isinstance(space, Permutations):
        return OneHot(space.colours, [len(space.pieces)] * len(space.origin))
    if isinstance(space, Lattice):
        return _coordinates(dynamics, space)
    if isinstance(space, Matrices) and space.modulus:
        return OneHot(_entries, [space.modulus] * len(_entries(space.origin)))

    has_words = is_sympy_word(space.element(space.origin))
    # The order of a finite group's words does not even depend on the task's actions.
    task = (
        Specification(dynamics.task.group) if has_words and is_finite(dynamics) else dynamics.task
    )
    states = _states_from_origin(task)
    if not states:
        raise InputError(
            "A one-hot observation needs elements with a fixed number of values, and this task has"
            " too many states to list them. Give the group as permutations, commuting generators or"
            " matrices with a modulus."
        )
    if has_words:
        numbers = {state: number for number, state in enumerate(states)}
        return OneHot(lambda state: [numbers.get(state, UNKNOWN)], [len(states)])
    return _by_entries(states)


def _coordinates(dynamics: Dynamics, lattice: Lattice) -> OneHot:
    """Return the code with a feature for each axis. An infinite one ends where the task does."""
    if all(lattice.orders):
        return OneHot(tuple, lattice.orders)
    named = [*dynamics.terminal.states, *dynamics.blocked.states]
    points = [*named, *_states_from_origin(dynamics.task)] or [lattice.origin]
    lows, sizes = [], []
    for order, coordinates in zip(lattice.orders, zip(*points, strict=True), strict=True):
        lows.append(0 if order else min(coordinates))
        sizes.append(order or max(coordinates) - min(coordinates) + 1)
    return OneHot(tuple, sizes, lows)


def _states_from_origin(task: Specification) -> list[State]:
    """Return the states that the task reaches from the origin, or none if they cannot be listed."""
    from_origin = task.replace(start=None, rewards=())
    with suppress(InputError, LimitError):
        expansion = list_states(from_origin, Bounds(max_states=task.cheap_limit), checked=False)
        return expansion.vertices.states_at(range(len(expansion)))
    return []


def _entries(matrix: Sequence[Sequence[int]]) -> list[int]:
    return list(chain.from_iterable(matrix))


def _by_entries(states: list[State]) -> OneHot:
    """Return the code with a feature for each place in the user's own states."""
    seen: dict[Path, set[Hashable]] = {}
    for state in states:
        for path, entry in _leaves(state):
            seen.setdefault(path, set()).add(entry)
    numbers = {
        path: {entry: number for number, entry in enumerate(sorted(entries, key=_in_order))}
        for path, entries in sorted(seen.items())
    }
    # Where states differ in length, a feature has one more value, for those that lack it.
    have = Counter(path for state in states for path, _ in _leaves(state))
    sizes = [len(numbers[path]) + (have[path] < len(states)) for path in numbers]
    return OneHot(partial(_entry_numbers, numbers), sizes)


def _entry_numbers(numbers: dict[Path, dict[Hashable, int]], state: State) -> list[int]:
    entries = dict(_leaves(state))
    if not entries.keys() <= numbers.keys():
        return [UNKNOWN] * len(numbers)
    return [
        known.get(entries[path], UNKNOWN) if path in entries else len(known)
        for path, known in numbers.items()
    ]


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Hashable]]:
    """Yield the entries of nested tuples. A state that is text is the tuple of its letters."""
    has_parts = isinstance(value, tuple) or (isinstance(value, str) and not path)
    if not has_parts or not value:
        yield path, value
        return
    for place, part in enumerate(value):
        yield from _leaves(part, (*path, place))


def _in_order(entry: Hashable) -> tuple[int, Any]:
    """Order entries of any kind in the same way on every run: numbers first."""
    if isinstance(entry, Real):
        return 0, entry
    return 1, repr(sorted(map(repr, entry)) if isinstance(entry, frozenset) else entry)
