"""One compiled search: its arrays, how they grow, and the look-up that is left at the end."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cayley.limits import LIMITS
from cayley.orbits import kernels, table
from cayley.orbits.kernels import COUNT, CURSOR_LENGTH, DEPTH, HEAD, STOPS_FOUND, Workspace
from cayley.orbits.machines import Machine
from cayley.orbits.packing import Codec
from cayley.orbits.query import Folding, Orbit, Query, State, TooManyStates
from cayley.orbits.steps import STEP_OVERRUN, scratch_for
from cayley.orbits.table import MOST_KEYS, KeyIndex
from solvers.support.errors import LimitError
from solvers.support.numbers import Ints
from solvers.support.progress import report

EDGES_PER_CALL = 1 << 22
"""Edges followed between two returns to Python, where keys have few fields."""
FIELDS_PER_EDGE = 8
"""Moving this many fields takes about as long as looking up an edge."""
KEY_BYTES = 128
"""The memory that keys may take for each state that `max_states` allows, or its default."""
FIRST_ROOM = 1024
"""The vertices that there is room for at first."""
GROWTH_FACTOR = 4
"""Pages that are never written cost no memory, so room is made in large steps."""
DIRECT_BITS = 20
"""Keys this short get a slot each, which takes 4 MB."""
DIRECT_BITS_ON_A_LINE = 27
"""The same where the keys met lie together, so that most pages of slots are never touched."""
SPARE_DIRECT_BITS = 2
"""So do keys whose slots would take at most four times the memory of a hash table."""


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
        vertex = table.find(self.index, _least(keys)) - self.index.marked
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
        self.codec = codec
        self.machine = machine
        self.query = query
        self.folding = folding
        self.bound = bound
        self.symmetries, self.moves = folding.renamed.shape
        self.stride = self.symmetries * codec.width
        """The words that the images of one state take."""
        # Wider states come fewer at a time, but enough of them to hide the wait for memory.
        states_in_batch = max(1, table.BATCH // (self.moves * math.isqrt(self.stride)))
        self.batch: int = states_in_batch * self.moves

    def run(self) -> tuple[Orbit, Catalogue] | None:
        """Return what the search finds, or None if some state does not fit its key."""
        query = self.query
        roots = [_pack(self.codec, self.folding.images(root)) for root in query.roots]
        if not all(roots):
            return None
        self._begin([keys for keys in roots if keys])
        # None in place of one word, or of False, lets numba compile that work away.
        wide = self.codec.width if self.codec.width > 1 else None
        symmetric = self.symmetries > 1 or None
        radius = -1 if query.radius is None else min(query.radius, MOST_KEYS)
        edge_cost = 1 + len(self.codec.fields.word) // FIELDS_PER_EDGE
        stretch = 1 + EDGES_PER_CALL // (self.moves * self.symmetries * edge_cost)
        while True:
            head = int(self.work.cursor[HEAD])
            count = int(self.work.cursor[COUNT])
            if count > query.max_states:
                raise TooManyStates(query.max_states)
            if head == count:
                return self._finish(count)
            if count + self.batch >= len(self.work.growth):
                self._grow(count)
            report("Expanding", head)
            if not kernels.advance(
                self.machine, self.index, self.work, wide, symmetric, radius, head + stretch
            ):
                return None

    def _begin(self, roots: list[list[Ints]]) -> None:
        query = self.query
        width = self.codec.width
        blocked = self._marks(query.blocked)
        terminal = self._marks(query.terminal - query.blocked)
        marked = len(blocked) + len(terminal)
        keys = np.concatenate([*blocked, *terminal, *map(_least, roots)])
        unused = np.zeros(marked * self.stride, dtype=np.int64)
        stops = [
            vertex
            for vertex, root in enumerate(query.roots)
            if root in query.terminal and not query.leave_roots
        ]
        cursor = np.zeros(CURSOR_LENGTH, dtype=np.int64)
        cursor[COUNT] = len(roots)
        cursor[DEPTH] = -1  # The search begins by opening the layer of the roots.
        cursor[STOPS_FOUND] = len(stops)
        stepped = np.zeros(self.batch * self.stride + STEP_OVERRUN, dtype=np.int64)
        no_slots = np.zeros(0, dtype=np.uint32)
        self.index = KeyIndex(keys, no_slots, direct=False, blocked=len(blocked), marked=marked)
        self.work = Workspace(
            cursor=cursor,
            rows=np.zeros(0, dtype=np.int32),
            growth=np.zeros(0, dtype=np.int64),
            stops=np.array(stops + [0] * len(terminal), dtype=np.int64),
            images=np.concatenate([unused, *(key for images in roots for key in images)]),
            renamed=np.ascontiguousarray(self.folding.renamed, dtype=np.int64),
            stepped=stepped,
            least=np.zeros(self.batch * width, np.int64) if self.symmetries > 1 else stepped,
            hashes=np.zeros(self.batch, dtype=np.int64),
            unsettled=np.zeros(self.batch, dtype=np.int64),
            scratch=scratch_for(len(self.codec.fields.word), width),
        )

    def _marks(self, states: frozenset[State]) -> list[Ints]:
        packed = (_pack(self.codec, self.folding.images(state)) for state in states)
        return [_least(keys) for keys in packed if keys]

    def _most_vertices(self, count: int) -> int:
        """Return how many vertices the memory and their numbers allow, if more than `count`."""
        if count >= MOST_KEYS:
            raise LimitError(
                f"The search stopped at {count:,} states, the most that a graph can hold."
                " Set radius."
            )
        allowance = KEY_BYTES * max(self.query.max_states, LIMITS.states)
        state_bytes: int = self.stride * self.index.keys.itemsize
        if count >= allowance // state_bytes:
            raise LimitError(
                f"The search stopped at {count:,} states, which take {state_bytes:,} bytes each"
                f" and fill the {allowance / 1e9:.2g} GB set aside for them. Set radius, or raise"
                f" max_states: it allows {KEY_BYTES} bytes for each state."
            )
        return min(MOST_KEYS, allowance // state_bytes)

    def _next_room(self, count: int) -> int:
        """Return how many vertices to make room for."""
        most = min(self._most_vertices(count), self.query.max_states)
        room = max(GROWTH_FACTOR * count, FIRST_ROOM)
        # The last step is a long one, so that the old arrays are small beside the new.
        if count < self.bound <= GROWTH_FACTOR**2 * room:
            room = int(self.bound)
        elif most <= GROWTH_FACTOR * room:
            room = most
        return min(room, most) + self.batch + 1

    def _slots_for(self, entries: int) -> tuple[Ints, bool]:
        """Return empty slots for this many entries, and whether there is one for every key."""
        key_bits = sum(map(int.bit_length, self.codec.fields.mask.tolist()))
        hashed_bits = table.slot_bits(entries)
        always_direct = DIRECT_BITS_ON_A_LINE if self.codec.line else DIRECT_BITS
        affordable = max(hashed_bits + SPARE_DIRECT_BITS, always_direct)
        if key_bits <= min(affordable, MOST_KEYS.bit_length()):
            return table.empty_slots(key_bits), True
        return table.empty_slots(hashed_bits), False

    def _grow(self, count: int) -> None:
        """Make room for more vertices."""
        work = self.work
        width = self.codec.width
        room = self._next_room(count)
        entries = self.index.marked + room
        filled = self.index.marked + count
        keys = images = _longer(self.index.keys, filled * width, entries * width)
        if self.symmetries > 1:
            images = _longer(work.images, filled * self.stride, entries * self.stride)
        self.work = work._replace(
            images=images,
            rows=_longer(work.rows, int(work.cursor[HEAD]) * self.moves, room * self.moves),
            growth=_longer(work.growth, int(work.cursor[DEPTH]) + 1, room),
        )
        self.index = self.index._replace(keys=keys)
        if not self.index.direct:
            slots, direct = self._slots_for(entries)
            self.index = self.index._replace(slots=slots, direct=direct)
            table.enter_all(self.index, filled, width)

    def _finish(self, count: int) -> tuple[Orbit, Catalogue]:
        work = self.work
        marked = self.index.marked
        width = self.codec.width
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
