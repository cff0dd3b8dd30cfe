"""The compiled loop of the breadth-first search."""

from typing import NamedTuple

from cayley.orbits.machines import Machine, at
from cayley.orbits.query import OUTSIDE, WALL
from cayley.orbits.steps import step
from cayley.orbits.table import (
    HASH_BITS,
    LOOK_AHEAD,
    KeyIndex,
    copy_key,
    difference,
    hash_of,
    occupy,
    probe,
)
from solvers.support.jit import inline, kernel
from solvers.support.jit.intrinsics import BUCKET, alike, prefetch, trailing_zeros
from solvers.support.numbers import Ints

CURSOR_LENGTH = 6
HEAD, COUNT, LAYER_END, DEPTH, STOPS_PASSED, STOPS_FOUND = range(CURSOR_LENGTH)
"""The places in a cursor: the next vertex to leave, the vertices found, the end and distance of the
layer that is being left, and how many terminal vertices have been passed and found."""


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
    """The neighbours of a batch, by state, symmetry and move."""
    least: Ints
    """The least image of each neighbour in a batch. Without symmetries, `stepped` itself."""
    hashes: Ints
    unsettled: Ints
    """The edges of a batch whose ends may be new."""
    scratch: Ints


@inline
def settle_directly(index: KeyIndex, work: Workspace, edges: int, first_edge: int) -> int:
    """Write the neighbours that have a slot already, list the other edges and count those."""
    count = 0
    for edge in range(edges):
        prefetch(index.slots, work.least[at(min(edge + LOOK_AHEAD, edges - 1))])
        work.hashes[edge] = work.least[edge]
        vertex = index.slots[at(work.least[edge])] - 1 - index.marked
        work.rows[at(first_edge + edge)] = vertex
        work.unsettled[at(count)] = edge
        count += vertex < 0
    return count


@inline
def first_candidate(slots: Ints, hashed: int) -> int:
    """Return the first entry in a hash's bucket that has the same hash, or else entry 0."""
    mask = len(slots) - 1
    bucket = hashed & mask & -BUCKET
    candidates = alike(slots, bucket, hashed, mask)
    held = slots[at(bucket + (trailing_zeros(candidates) & BUCKET - 1))] & mask
    entry = max(held - 1, 0)
    return min(entry, candidates << HASH_BITS)  # With no candidate this is 0, and needs no branch.


@inline
def settle_by_hash(
    index: KeyIndex, work: Workspace, edges: int, first_edge: int, width: int
) -> int:
    """Write the neighbours that a first guess finds, list the other edges and count those.

    Nothing here branches on what it reads, and each stage asks for the memory of the next some
    edges ahead, so that cache misses overlap with each other and with the work.
    """
    mask = len(index.slots) - 1
    guesses = work.unsettled  # The list never overtakes the guess that is being read.
    ahead = min(edges, LOOK_AHEAD)
    count = 0
    for hashing in range(edges + 2 * ahead):
        if hashing < edges:
            work.hashes[hashing] = hash_of(index, work.least, hashing * width, width)
            prefetch(index.slots, work.hashes[hashing] & mask)
        guessing = hashing - ahead
        if 0 <= guessing < edges:
            guesses[at(guessing)] = first_candidate(index.slots, work.hashes[at(guessing)])
            prefetch(index.keys, guesses[at(guessing)] * width)
        edge = guessing - ahead
        if edge >= 0:
            vertex = guesses[at(edge)] - index.marked
            wrong = difference(index, guesses[at(edge)], work.least, edge * width, width) != 0
            work.rows[at(first_edge + edge)] = vertex
            work.unsettled[at(count)] = edge
            count += wrong | (vertex < 0)
    return count


@inline
def image_start(work: Workspace, state: int, move: int, symmetry: int, width: int) -> int:
    """Return where `stepped` has the image of x·m, which is the image of x times that of m."""
    symmetries, moves = work.renamed.shape
    row = state * symmetries + symmetry
    return (row * moves + work.renamed[symmetry, move]) * width  # type: ignore[no-any-return]


@inline
def take_least(work: Workspace, states: int, width: int) -> None:
    """Write the least image of each neighbour of a batch to `least`."""
    symmetries, moves = work.renamed.shape
    stepped = work.stepped
    for state in range(states):
        for move in range(moves):
            best = (state * symmetries * moves + move) * width
            for symmetry in range(1, symmetries):
                other = image_start(work, state, move, symmetry, width)
                word = 0
                while word + 1 < width and stepped[at(other + word)] == stepped[at(best + word)]:
                    word += 1
                if stepped[at(other + word)] < stepped[at(best + word)]:
                    best = other
            copy_key(stepped, best, work.least, state * moves + move, width)


@inline
def keep_images(work: Workspace, edge: int, entry: int, width: int) -> None:
    """Store the images of a new vertex."""
    symmetries, moves = work.renamed.shape
    for symmetry in range(symmetries):
        start = image_start(work, edge // moves, edge % moves, symmetry, width)
        copy_key(work.stepped, start, work.images, entry * symmetries + symmetry, width)


def _advance(
    machine: Machine,
    index: KeyIndex,
    work: Workspace,
    wide: int | None,
    symmetric: bool | None,
    radius: int,
    until: int,
) -> bool:
    """Fill rows up to vertex `until`, or as far as there is room; return False on overflow.

    `wide` is the number of words in a key, or None for one, and `symmetric` is True or None.
    Numba compiles each None away, which makes the usual case faster.
    """
    width = 1 if wide is None else wide
    symmetries, moves = work.renamed.shape
    cursor = work.cursor
    hashes = work.hashes
    head = cursor[HEAD]
    count = cursor[COUNT]
    batch = len(hashes) // moves
    while head < min(count, until) and count + len(hashes) < len(work.growth):
        if head == cursor[LAYER_END]:
            cursor[DEPTH] += 1
            cursor[LAYER_END] = count
            work.growth[cursor[DEPTH]] = count - head
        end = min(head + batch, cursor[LAYER_END])
        if cursor[STOPS_PASSED] < cursor[STOPS_FOUND]:
            end = min(end, work.stops[cursor[STOPS_PASSED]])
        if end == head:  # A terminal vertex.
            for move in range(moves):
                work.rows[head * moves + move] = head
            cursor[STOPS_PASSED] += 1
            head += 1
            continue

        first = (index.marked + head) * symmetries
        last = (index.marked + end) * symmetries
        if not step(machine, work.images, first, last, width, moves, work.stepped, work.scratch):
            return False
        if symmetric is not None:
            take_least(work, end - head, width)
        if index.direct:
            unsettled = settle_directly(index, work, (end - head) * moves, head * moves)
        else:
            unsettled = settle_by_hash(index, work, (end - head) * moves, head * moves, width)

        at_rim = cursor[DEPTH] == radius
        for place in range(unsettled):
            edge = work.unsettled[place]
            slot, entry = probe(index, work.least, edge * width, width, hashes[at(edge)])
            if entry >= index.marked:
                vertex = entry - index.marked
            elif 0 <= entry < index.blocked:
                vertex = WALL
            elif at_rim:
                vertex = OUTSIDE
            else:
                vertex = count
                count += 1
                if entry >= 0:  # It was marked as terminal.
                    work.stops[cursor[STOPS_FOUND]] = vertex
                    cursor[STOPS_FOUND] += 1
                occupy(index, slot, index.marked + vertex, hashes[at(edge)])
                copy_key(work.least, edge * width, index.keys, index.marked + vertex, width)
                if symmetric is not None:
                    keep_images(work, edge, index.marked + vertex, width)
            work.rows[at(head * moves + edge)] = vertex
        head = end
    cursor[HEAD] = head
    cursor[COUNT] = count
    return True


# It allocates nothing, and counting references would cost more than a thin layer's work.
advance = kernel(_advance, _nrt=False)
