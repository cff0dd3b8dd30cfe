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

from cayley.expansion.vertices import VertexStates
from cayley.graph.listing import Bounds, is_finite, list_states
from cayley.groups.abelian import Lattice
from cayley.groups.base import Space, State
from cayley.groups.matrices import Matrices
from cayley.groups.permutation.group import Permutations
from cayley.orbits.query import reachable
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.pickling import CloudPickled
from cayley.tasks.specification import Specification
from cayley.words.alphabet import is_sympy_word
from solvers.mdp.model import offsets
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import Ints

LONGEST_CODE = 1 << 20
"""A longer code takes over 4 MB for one observation, which no network could use."""
PROBED = 1000
"""With fewer states than this, they are simply listed. With more, so many are looked at."""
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

    def ones_by_vertex(self, vertices: VertexStates) -> Ints:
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
    if not has_words and _seems_to_rearrange(space):
        return _by_pieces(space)
    # A finite group is listed whole, in an order that does not even depend on the task's actions.
    task = Specification(dynamics.task.group) if is_finite(dynamics) else dynamics.task
    states = _listed_states(task.replace(start=None))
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
    points = [*named, *_listed_states(dynamics.task.replace(start=None))] or [lattice.origin]
    box = _box(lattice, points)
    if box == _box(lattice, [*points, *(dynamics.starts or ())]):
        return OneHot(tuple, *box)
    # Only the start bounds this task, as the heaps do in Nim. The box is then a cube whose side is
    # a power of two, so that tasks whose observations have the same shape have the same code.
    farthest = max(
        abs(entry) for point in [*points, *_listed_states(dynamics.task)] for entry in point
    )
    radius = 1 << farthest.bit_length()
    corners = [(-radius,) * len(lattice.orders), (radius - 1,) * len(lattice.orders)]
    return OneHot(tuple, *_box(lattice, corners))


def _box(lattice: Lattice, points: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    """Return the length and the low end of each side of the least box round some points."""
    sizes, lows = [], []
    for order, coordinates in zip(lattice.orders, zip(*points, strict=True), strict=True):
        sizes.append(order or max(coordinates) - min(coordinates) + 1)
        lows.append(0 if order else min(coordinates))
    return sizes, lows


def _listed_states(task: Specification) -> list[State]:
    """Return the states that a task reaches, or none if they cannot be listed."""
    with suppress(InputError, LimitError):
        bounds = Bounds(max_states=task.cheap_limit)
        vertices = list_states(task.replace(rewards=()), bounds, checked=False).vertices
        return vertices.states_at(range(len(vertices)))
    return []


def _seems_to_rearrange(space: Space) -> bool:
    """Return whether the elements are many, and those near the origin rearrange its pieces."""
    origin = space.element(space.origin)
    if not isinstance(origin, tuple):
        return False
    movers = list(map(space.mover, space.alphabet.letters()))
    pieces = Counter(origin)
    try:
        nearby = reachable([space.origin], lambda state: [move(state) for move in movers], PROBED)
        return len(nearby) >= PROBED and all(
            Counter(space.element(each)) == pieces for each in nearby
        )
    except Exception:  # The user's functions need not take a move that the task forbids.
        return False


def _by_pieces(space: Space) -> OneHot:
    """Return the code with a feature for each place, whose values are the origin's pieces."""
    origin = space.element(space.origin)
    numbers = {piece: number for number, piece in enumerate(dict.fromkeys(origin))}

    def values(state: State) -> list[int]:
        return [numbers.get(piece, UNKNOWN) for piece in space.element(state)]

    return OneHot(values, [len(numbers)] * len(origin))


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
