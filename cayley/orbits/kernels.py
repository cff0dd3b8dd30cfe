"""The compiled loop of the breadth-first search, and its hash table.

An *entry* is a key that has been stored: first those of the terminal and blocked states, then one
for each vertex. A slot of the table is 0, or holds an entry's number plus 1 in its low bits and
more of the key's hash in the rest, so that a probe seldom reads a key in vain. A bucket of slots
is compared at once, and a full one spills into the next.

`wide` is the number of words in a key, or None for one word, which compiles to faster code.
"""

from typing import Any, NamedTuple

import numpy as np

from cayley.orbits.machines import Machine, at
from cayley.orbits.query import OUTSIDE, WALL
from cayley.orbits.steps import step
from solvers.support.jit import inline, kernel
from solvers.support.jit.intrinsics import BUCKET, alike, prefetch, trailing_zeros
from solvers.support.numbers import Ints

HEAD, COUNT, LAYER_END, DEPTH, STOPS_PASSED, STOPS_FOUND = range(6)
"""The places in a cursor. Vertices before the head have their rows."""

_MIXER = -7046029254386353131  # 2^64 over the golden ratio
_AHEAD = 24


class KeyIndex(NamedTuple):
    keys: Ints
    slots: Ints
    direct: bool
    """Whether there is a slot for every possible key, so that none need be hashed or compared."""
    blocked: int
    """How many entries are blocked states."""
    marked: int
    """How many are blocked or terminal. The next is vertex 0."""


class Workspace(NamedTuple):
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
    unsettled: Ints
    scratch: Ints


@inline
def hash_of(index: KeyIndex, keys: Ints, start: int, width: int) -> Any:
    """Return a 32-bit hash of the key at `start`."""
    if index.direct:
        return keys[at(start)]
    mixed = 0
    for word in range(width):
        mixed = (mixed ^ keys[at(start + word)]) * _MIXER
        mixed ^= np.int64(at(mixed) >> at(32))
    return np.int64(at(mixed * _MIXER) >> at(32))


@inline
def difference(index: KeyIndex, entry: int, keys: Ints, start: int, width: int) -> int:
    """Return 0 if the entry is the key at `start`."""
    differ = 0
    for word in range(width):
        differ |= index.keys[at(entry * width + word)] ^ keys[at(start + word)]
    return differ


@inline
def probe(index: KeyIndex, keys: Ints, start: int, width: int, hashed: int) -> tuple[int, int]:
    """Return the slot for the key at `start`, and the entry there: −1 if the key is new."""
    slots, mask = index.slots, len(index.slots) - 1
    if index.direct:
        return hashed, np.int64(slots[at(hashed)]) - 1  # type: ignore[return-value]
    bucket = hashed & mask & -BUCKET
    while True:
        empty = alike(slots, bucket, 0, 0)
        candidates = alike(slots, bucket, hashed, mask) & ~empty
        while candidates:
            slot = bucket + trailing_zeros(candidates)
            entry = (slots[at(slot)] & mask) - 1
            if not difference(index, entry, keys, start, width):
                return slot, entry
            candidates &= candidates - 1
        if empty:
            return bucket + trailing_zeros(empty), -1
        bucket = (bucket + BUCKET) & mask


def _enter(index: KeyIndex, first: int, last: int, width: int) -> None:
    """Put the stored keys `first` … `last` − 1 in the table. A later one replaces its equal."""
    keys, mask = index.keys, len(index.slots) - 1
    for entry in range(first, last):
        prefetch(index.slots, hash_of(index, keys, min(entry + 16, last - 1) * width, width) & mask)
        hashed = hash_of(index, keys, entry * width, width)
        slot, _ = probe(index, keys, entry * width, width, hashed)
        index.slots[slot] = hashed & ~mask | entry + 1


def _find(index: KeyIndex, key: Ints) -> int:
    """Return the entry of a key, or −1."""
    return probe(index, key, 0, len(key), hash_of(index, key, 0, len(key)))[1]


@inline
def settle_known(index: KeyIndex, work: Workspace, edges: int, first_edge: int, width: int) -> int:
    """Write the neighbours that a first guess finds, list the other edges and count those.

    Nothing here branches on what it reads, and each stage asks for the memory of the next some
    edges ahead, so that cache misses overlap with each other and with the work.
    """
    slots, mask, hashes, least = index.slots, len(index.slots) - 1, work.hashes, work.least
    count, ahead, guesses = 0, min(edges, _AHEAD), work.unsettled
    if index.direct:
        for edge in range(edges):
            prefetch(slots, least[at(min(edge + _AHEAD, edges - 1))])
            hashes[edge] = least[edge]
            vertex = slots[at(least[edge])] - 1 - index.marked
            work.rows[at(first_edge + edge)], work.unsettled[at(count)] = vertex, edge
            count += vertex < 0
        return count
    for edge in range(edges + 2 * ahead):
        if edge < edges:
            hashes[edge] = hash_of(index, least, edge * width, width)
            prefetch(slots, hashes[edge] & mask)
        edge -= ahead
        if 0 <= edge < edges:
            bucket = hashes[at(edge)] & mask & -BUCKET
            candidates = alike(slots, bucket, hashes[at(edge)], mask)
            held = slots[at(bucket + (trailing_zeros(candidates) & BUCKET - 1))] & mask
            guesses[at(edge)] = min(max(held - 1, 0), candidates << 32)  # 0 with no candidate.
            prefetch(index.keys, guesses[at(edge)] * width)
        edge -= ahead
        if edge >= 0:
            vertex = guesses[at(edge)] - index.marked
            wrong = difference(index, guesses[at(edge)], least, edge * width, width) != 0
            work.rows[at(first_edge + edge)], work.unsettled[at(count)] = vertex, edge
            count += wrong | (vertex < 0)
    return count


@inline
def take_least(work: Workspace, states: int, width: int) -> None:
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
def keep_images(work: Workspace, edge: int, entry: int, width: int) -> None:
    """Store the images of a new vertex: that of x·m is the image of x, times the image of m."""
    symmetries, moves = work.renamed.shape
    state, move = edge // moves, edge % moves
    for symmetry in range(symmetries):
        start = ((state * symmetries + symmetry) * moves + work.renamed[symmetry, move]) * width
        for word in range(width):
            work.images[(entry * symmetries + symmetry) * width + word] = work.stepped[start + word]


def _advance(
    machine: Machine,
    index: KeyIndex,
    work: Workspace,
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

        at_rim = cursor[DEPTH] == radius
        for place in range(settle_known(index, work, (end - head) * moves, head * moves, width)):
            edge = work.unsettled[place]
            slot, entry = probe(index, least, edge * width, width, hashes[at(edge)])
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
                    index.slots[at(slot)] = hashes[at(edge)] & ~mask | entry + 1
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
