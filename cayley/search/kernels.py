"""The compiled loop of the breadth-first search, and its hash table.

An *entry* is a key that has been stored: first those of the terminal and blocked states, then one
for each vertex. A slot of the table is 0, or holds an entry's number plus 1 in its low bits and
more of the key's hash in the rest, so that a probe seldom reads a key in vain.

`wide` is the number of words in a key, or None for one word, which compiles to faster code.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from cayley.orbit import OUTSIDE, WALL
from cayley.search.machines import Machine, at, step
from solvers.kernels import inline, kernel
from solvers.numbers import Ints

HEAD, COUNT, LAYER_END, DEPTH, STOPS_PASSED, STOPS_FOUND = range(6)
"""The places in a cursor. Vertices before the head have their rows."""

_MIXER = -7046029254386353131  # 2^64 over the golden ratio


class Index(NamedTuple):
    keys: Ints
    slots: Ints
    plain: bool
    """Whether keys serve as their own hashes, which keeps neighbours close in memory."""
    blocked: int
    """How many entries are blocked states."""
    marked: int
    """How many are blocked or terminal. The next is vertex 0."""


class Work(NamedTuple):
    """What the search writes, besides the index."""

    cursor: Ints
    rows: Ints
    growth: Ints
    stops: Ints
    """The terminal vertices, as they are found."""
    images: Ints
    """By entry, its image under each symmetry, the identity first. Without any, the keys."""
    renamed: Ints
    """By symmetry and move: the move that it becomes."""
    stepped: Ints
    least: Ints
    """The least image of each neighbour in a batch. Without symmetries, `stepped` itself."""
    hashes: Ints
    scratch: Ints


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Ask for array[place] to be brought into the cache. Any place is harmless."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, whole = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [address, whole(0), whole(3), whole(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@inline
def hash_of(keys: Ints, start: int, width: int, plain: bool) -> Any:
    """Return a 32-bit hash of the key at `start`."""
    if plain:
        return keys[at(start)] & 0xFFFFFFFF
    mixed = 0
    for word in range(width):
        mixed = (mixed ^ keys[at(start + word)]) * _MIXER
        mixed ^= np.int64(at(mixed) >> at(32))
    return np.int64(at(mixed * _MIXER) >> at(32))


@inline
def probe(index: Index, keys: Ints, start: int, width: int, hashed: int) -> tuple[int, int]:
    """Return the slot for the key at `start`, and the entry there: −1 if the key is new."""
    mask = len(index.slots) - 1
    slot = hashed & mask
    while True:
        held = np.int64(index.slots[at(slot)])
        if not held:
            return slot, -1
        if held ^ hashed <= mask:
            entry, differ = (held & mask) - 1, 0
            for word in range(width):
                differ |= index.keys[at(entry * width + word)] ^ keys[at(start + word)]
            if not differ:
                return slot, entry
        slot = (slot + 1) & mask


def _enter(index: Index, first: int, last: int, width: int) -> None:
    """Put the stored keys `first` … `last` − 1 in the table. A later one replaces its equal."""
    keys, mask = index.keys, len(index.slots) - 1
    for entry in range(first, last):
        ahead = min(entry + 16, last - 1)
        prefetch(index.slots, hash_of(keys, ahead * width, width, index.plain) & mask)
        hashed = hash_of(keys, entry * width, width, index.plain)
        slot, _ = probe(index, keys, entry * width, width, hashed)
        index.slots[slot] = hashed & ~mask | entry + 1


def _find(index: Index, key: Ints) -> int:
    """Return the entry of a key, or −1."""
    return probe(index, key, 0, len(key), hash_of(key, 0, len(key), index.plain))[1]


@inline
def take_least(work: Work, states: int, width: int) -> None:
    """Write the least image of each neighbour of a batch to `least`."""
    symmetries, moves = work.renamed.shape
    stepped = work.stepped
    for state in range(states):
        for move in range(moves):
            best = (state * symmetries * moves + move) * width
            for symmetry in range(1, symmetries):
                other = (state * symmetries + symmetry) * moves + work.renamed[symmetry, move]
                other, word = other * width, 0
                while word + 1 < width and stepped[at(other + word)] == stepped[at(best + word)]:
                    word += 1
                best = other if stepped[at(other + word)] < stepped[at(best + word)] else best
            for word in range(width):
                work.least[at((state * moves + move) * width + word)] = stepped[at(best + word)]


@inline
def keep_images(work: Work, edge: int, entry: int, width: int) -> None:
    """Store the images of a new vertex: that of x·m is the image of x, times the image of m."""
    symmetries, moves = work.renamed.shape
    state, move = edge // moves, edge % moves
    for symmetry in range(symmetries):
        start = ((state * symmetries + symmetry) * moves + work.renamed[symmetry, move]) * width
        for word in range(width):
            work.images[(entry * symmetries + symmetry) * width + word] = work.stepped[start + word]


def _advance(
    machine: Machine,
    index: Index,
    work: Work,
    wide: int | None,
    symmetric: bool | None,
    radius: int,
    until: int,
) -> bool:
    """Fill rows up to vertex `until`, or as far as there is room; return False on overflow."""
    width = 1 if wide is None else wide
    symmetries, moves = work.renamed.shape
    cursor, hashes, least, marked = work.cursor, work.hashes, work.least, index.marked
    head, count, mask = cursor[HEAD], cursor[COUNT], len(index.slots) - 1
    batch = len(hashes) // moves
    while head < min(count, until) and count + len(hashes) < len(work.growth):
        if head == cursor[LAYER_END]:
            cursor[DEPTH] += 1
            cursor[LAYER_END], work.growth[cursor[DEPTH]] = count, count - head
        end = min(head + batch, cursor[LAYER_END])
        if cursor[STOPS_PASSED] < cursor[STOPS_FOUND]:
            end = min(end, work.stops[cursor[STOPS_PASSED]])
        if end == head:
            for move in range(moves):
                work.rows[head * moves + move] = head
            cursor[STOPS_PASSED] += 1
            head += 1
            continue

        first, last = (marked + head) * symmetries, (marked + end) * symmetries
        if not step(machine, work.images, first, last, width, moves, work.stepped, work.scratch):
            return False
        if symmetric is not None:
            take_least(work, end - head, width)

        # Three passes, so that the batch's cache misses overlap: slots, then keys, then the work.
        edges, at_rim = (end - head) * moves, cursor[DEPTH] == radius
        for edge in range(edges):
            hashes[edge] = hash_of(least, edge * width, width, index.plain)
            prefetch(index.slots, hashes[edge] & mask)
        for edge in range(edges):
            prefetch(index.keys, ((index.slots[at(hashes[edge] & mask)] & mask) - 1) * width)
        for edge in range(edges):
            slot, entry = probe(index, least, edge * width, width, hashes[edge])
            vertex = entry - marked
            if vertex < 0:
                if 0 <= entry < index.blocked:
                    vertex = WALL
                elif at_rim:
                    vertex = OUTSIDE
                else:
                    if entry >= 0:
                        work.stops[cursor[STOPS_FOUND]] = count
                        cursor[STOPS_FOUND] += 1
                    vertex, entry = count, marked + count
                    count += 1
                    index.slots[at(slot)] = hashes[edge] & ~mask | entry + 1
                    for word in range(width):
                        index.keys[at(entry * width + word)] = least[at(edge * width + word)]
                    if symmetric is not None:
                        keep_images(work, edge, entry, width)
            work.rows[at(head * moves + edge)] = vertex
        head = end
    cursor[HEAD], cursor[COUNT] = head, count
    return True


# These allocate nothing, and counting references would cost more than a thin layer's work.
enter = kernel(_enter, _nrt=False)
find = kernel(_find, _nrt=False)
advance = kernel(_advance, _nrt=False)
