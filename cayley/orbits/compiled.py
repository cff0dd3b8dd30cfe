"""One compiled search: its arrays, how they grow, and the look-up that is left at the end."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cayley.orbits import kernels
from cayley.orbits.kernels import COUNT, DEPTH, HEAD, KeyIndex, Workspace
from cayley.orbits.machines import Machine
from cayley.orbits.packing import Codec
from cayley.orbits.query import Folding, Orbit, Query, State, TooManyStates
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints
from solvers.support.progress import report

_BATCH = 512
"""Edges handled together: enough to hide the wait for memory, few enough to stay in the cache."""
_STRETCH = 1 << 22
"""Coordinates computed between two returns to Python, roughly."""
_MOST_VERTICES = 2**31 - 2**24
_KEY_BYTES = 128
"""The memory that keys may take for each state that `max_states` allows, and for ten million."""


@dataclass
class Catalogue:
    """The states found, as keys."""

    codec: Codec
    folding: Folding
    index: KeyIndex
    images: Ints
    """By vertex, symmetry and word."""

    def state(self, vertex: int) -> State:
        return self.codec.unpack(self.images[vertex, 0])

    def vertex(self, state: State) -> int | None:
        keys = _pack(self.codec, self.folding.images(state))
        if keys is None:
            return None
        vertex = kernels.find(self.index, _least(keys)) - self.index.marked
        return vertex if vertex >= 0 else None

    def class_sizes(self) -> Ints:
        """Return how many distinct images each vertex has."""
        fixing = (self.images == self.images[:, :1]).all(axis=2).sum(axis=1)
        return np.asarray(self.images.shape[1] // fixing)


def _pack(codec: Codec, states: Iterable[State]) -> list[Ints] | None:
    keys = [codec.pack(state) for state in states]
    fitting = [key for key in keys if key is not None]
    return fitting if len(fitting) == len(keys) else None


def _least(keys: list[Ints]) -> Ints:
    return keys[0] if len(keys) == 1 else min(keys, key=lambda key: key.tolist())


class BreadthFirstSearch:
    """A search under way. `bound` is how many vertices it may well find."""

    def __init__(
        self, codec: Codec, machine: Machine, query: Query, folding: Folding, bound: float
    ) -> None:
        self.codec, self.machine, self.query, self.folding = codec, machine, query, folding
        self.bound = bound
        self.symmetries, self.moves = folding.renamed.shape
        self.stride = self.symmetries * codec.width
        self.batch = max(1, _BATCH // (self.moves * math.isqrt(self.stride))) * self.moves

    def run(self) -> tuple[Orbit, Catalogue] | None:
        """Return what the search finds, or None if some state does not fit its key."""
        query, width = self.query, self.codec.width
        roots = [_pack(self.codec, self.folding.images(root)) for root in query.roots]
        if not all(roots):
            return None
        self._begin([keys for keys in roots if keys])
        cursor = self.work.cursor
        forms = (width if width > 1 else None, True if self.symmetries > 1 else None)
        radius = -1 if query.radius is None else min(query.radius, _MOST_VERTICES)
        effort = self.moves * self.symmetries * (1 + len(self.codec.fields.word) // 8)
        while True:
            head, count = int(cursor[HEAD]), int(cursor[COUNT])
            if count > query.max_states:
                raise TooManyStates(query.max_states)
            if head == count:
                return self._finish(count)
            if count + self.batch >= len(self.work.growth):
                self._grow(count)
            report("Expanding", head)
            until = head + 1 + _STRETCH // effort
            if not kernels.advance(self.machine, self.index, self.work, *forms, radius, until):
                return None

    def _begin(self, roots: list[list[Ints]]) -> None:
        query, width = self.query, self.codec.width
        blocked, terminal = self._marks(query.blocked), self._marks(query.terminal - query.blocked)
        marked = len(blocked) + len(terminal)
        keys = np.concatenate([*blocked, *terminal, *map(_least, roots)])
        unused = np.zeros(marked * self.stride, dtype=np.int64)
        stops = [
            vertex
            for vertex, root in enumerate(query.roots)
            if root in query.terminal and not query.leave_roots
        ]
        stepped = np.zeros(self.batch * self.stride + 4, dtype=np.int64)
        self.index = KeyIndex(keys, np.zeros(0, dtype=np.uint32), False, len(blocked), marked)
        self.work = Workspace(
            cursor=np.array([0, len(roots), 0, -1, 0, len(stops)], dtype=np.int64),
            rows=np.zeros(0, dtype=np.int32),
            growth=np.zeros(0, dtype=np.int64),
            stops=np.array(stops + [0] * len(terminal), dtype=np.int64),
            images=np.concatenate([unused, *(key for images in roots for key in images)]),
            renamed=np.ascontiguousarray(self.folding.renamed, dtype=np.int64),
            stepped=stepped,
            least=np.zeros(self.batch * width, np.int64) if self.symmetries > 1 else stepped,
            hashes=np.zeros(self.batch, dtype=np.int64),
            unsettled=np.zeros(self.batch, dtype=np.int64),
            scratch=np.zeros(2 * len(self.codec.fields.word) + 8 * width, dtype=np.int64),
        )

    def _marks(self, states: frozenset[State]) -> list[Ints]:
        packed = (_pack(self.codec, self.folding.images(state)) for state in states)
        return [_least(keys) for keys in packed if keys]

    def _grow(self, count: int) -> None:
        """Make room for more vertices. Pages that are never written cost no memory."""
        index, work, width = self.index, self.work, self.codec.width
        allowance = _KEY_BYTES * max(self.query.max_states, 10**7)
        most = min(_MOST_VERTICES, allowance // (8 * self.stride))
        if count >= most:
            reason = (
                "the most that a graph can hold. Set radius."
                if most == _MOST_VERTICES
                else f"which take {8 * self.stride:,} bytes each and fill the"
                f" {allowance / 1e9:.2g} GB set aside for them. Set radius, or raise"
                f" max_states: it allows {_KEY_BYTES} bytes for each state."
            )
            raise LimitError(f"The search stopped at {count:,} states, {reason}")
        # The last step is a long one, so that the old arrays are small beside the new.
        room, most = max(4 * count, 1024), min(most, self.query.max_states)
        if count < self.bound <= 16 * room:
            room = int(self.bound)
        elif most <= 4 * room:
            room = most
        room = min(room, most) + self.batch + 1

        entries, filled = index.marked + room, index.marked + count
        bits = sum(map(int.bit_length, self.codec.fields.mask.tolist()))
        size = (entries * 3 // 2).bit_length()
        direct = bits <= min(31, max(size + 2, 27 if self.codec.line else 20))
        slots = index.slots if index.direct else _aligned(1 << (bits if direct else size))
        keys = images = _longer(index.keys, filled * width, entries * width)
        if self.symmetries > 1:
            images = _longer(work.images, filled * self.stride, entries * self.stride)
        self.index = index._replace(keys=keys, slots=slots, direct=direct)
        self.work = work._replace(
            images=images,
            rows=_longer(work.rows, int(work.cursor[HEAD]) * self.moves, room * self.moves),
            growth=_longer(work.growth, int(work.cursor[DEPTH]) + 1, room),
        )
        for first in range(0, 0 if index.direct else filled, _STRETCH):
            kernels.enter(self.index, first, min(first + _STRETCH, filled), width)

    def _finish(self, count: int) -> tuple[Orbit, Catalogue]:
        work, marked, width = self.work, self.index.marked, self.codec.width
        images = work.images[marked * self.stride : (marked + count) * self.stride]
        index = self.index._replace(keys=self.index.keys[: (marked + count) * width])
        catalogue = Catalogue(self.codec, self.folding, index, images.reshape(count, -1, width))
        orbit = Orbit(
            np.arange(0, (count + 1) * self.moves, self.moves),
            work.rows[: count * self.moves],
            work.growth[: work.cursor[DEPTH] + 1].copy(),
            catalogue.state,
            catalogue.vertex,
        )
        return orbit, catalogue


def _longer(array: Ints, used: int, length: int) -> Ints:
    longer = np.empty(length, dtype=array.dtype)
    longer[:used] = array[:used]
    return longer


def _aligned(length: int) -> Ints:
    """Return empty slots, so placed that no bucket straddles two lines of the cache."""
    slots = np.zeros(length + 16, dtype=np.uint32)
    return slots[-slots.ctypes.data % 64 // 4 :][:length]
