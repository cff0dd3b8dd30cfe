"""Counting the states at each distance, with no edges (Korf's frontier search).

Where every move can be undone by another, a state's neighbours lie in its own layer or the two
beside it, so older layers are forgotten.
"""

import math

import numpy as np

from cayley.orbits import table
from cayley.orbits.machines import WORD_BYTES, Machine, at
from cayley.orbits.query import TooManyStates
from cayley.orbits.steps import STEP_OVERRUN, scratch_for, step
from cayley.orbits.table import KeyIndex, copy_key, hash_of, occupy, probe
from solvers.support.errors import LimitError
from solvers.support.jit import kernel
from solvers.support.jit.intrinsics import prefetch
from solvers.support.numbers import Ints
from solvers.support.progress import report
from solvers.support.threads import STRETCH

__all__ = ["count_layers"]

HEAD, COUNT, LAYER_END, DEPTH = range(4)
"""The places in a cursor: the next key to leave, the keys stored, and the end and distance of
the layer that is being left."""

FIRST_ROOM = 1 << 16
"""Keys and layers that there is room for at first: few enough to stay in the cache."""
GROWTH_FACTOR = 3
"""The room that is made, over the keys kept. Each key is then entered again at most 1.5 times."""
FEWEST_FORECAST = 100_000
"""Smaller layers say too little about later ones."""
FORECAST_MARGIN = 10
"""How far past the memory a forecast must be, before it is believed."""


def count_layers(
    machine: Machine,
    roots: Ints,
    *,
    moves: int,
    fields: int,
    radius: int | None,
    reversible: bool,
    endless: bool,
    max_states: int,
    max_bytes: int,
) -> list[int] | None:
    """Return how many states lie at each distance from the rows of `roots`, which differ.

    Return None if some state does not fit its key. `endless` says that there are too many states
    for the layers to stop growing.
    """
    width = roots.shape[1]
    batch = max(1, table.BATCH // moves) * moves
    stepped = np.zeros(batch * width + STEP_OVERRUN, np.int64)
    hashes = np.zeros(batch, np.int64)
    scratch = scratch_for(fields, width)
    index = KeyIndex(roots.ravel(), np.zeros(0, np.uint32), direct=False, blocked=0, marked=0)
    cursor = np.array([0, len(roots), len(roots), 0], np.int64)
    sizes = np.zeros(FIRST_ROOM, np.int64)
    sizes[0] = len(roots)
    forgotten = 0
    while cursor[HEAD] < cursor[COUNT] and cursor[DEPTH] != radius:
        depth = int(cursor[DEPTH])
        if depth + 1 == len(sizes):
            sizes = np.concatenate([sizes, np.zeros_like(sizes)])
        if (cursor[COUNT] + batch) * width > len(index.keys):
            if endless and radius is not None:
                _check_forecast(sizes[: depth + 1], radius, _most_keys(width, max_bytes))
            old = 0
            if reversible:
                old = int(cursor[LAYER_END] - sizes[max(depth - 1, 0) : depth + 1].sum())
            kept = index.keys[old * width : cursor[COUNT] * width]
            index = _index_with_room(kept, width, batch, max_bytes)
            cursor[[HEAD, COUNT, LAYER_END]] -= old
            forgotten += old
        until_head = int(cursor[HEAD]) + 1 + STRETCH // moves
        until_depth = len(sizes) - 1 if radius is None else min(radius, len(sizes) - 1)
        buffers = stepped, hashes, scratch
        if not advance(
            machine, index, cursor, sizes, buffers, width, moves, until_head, until_depth
        ):
            return None
        if forgotten + cursor[COUNT] > max_states:
            raise TooManyStates(max_states)
        report("Counting", forgotten + int(cursor[COUNT]))
    counts: list[int] = np.trim_zeros(sizes[: cursor[DEPTH] + 1]).tolist()
    return counts


def _most_keys(width: int, max_bytes: int) -> int:
    bytes_per_key = WORD_BYTES * width + table.SLOT_BYTES_PER_KEY
    return min(max_bytes // bytes_per_key, table.MOST_KEYS // 2)


def _check_forecast(sizes: Ints, radius: int, most_keys: int) -> None:
    """Refuse at once a count whose last layer has no hope of fitting.

    The layers are taken to grow as a power of the distance, which is the slowest that they do.
    """
    depth = len(sizes) - 1
    earlier = depth - 2  # Odd and even layers may differ.
    if earlier < 1 or sizes[depth] < FEWEST_FORECAST:
        return
    power = math.log(sizes[depth] / sizes[earlier]) / math.log(depth / earlier)
    logarithm = math.log(sizes[depth]) + power * math.log(radius / depth)
    if logarithm > math.log(FORECAST_MARGIN * most_keys):
        raise LimitError(
            f"There are {sizes[depth]:,} states at distance {depth}, so those at {radius} would be"
            f" far over the {most_keys:,} that a count can hold. Set a smaller radius."
        )


def _index_with_room(kept: Ints, width: int, batch: int, max_bytes: int) -> KeyIndex:
    count = len(kept) // width
    most = _most_keys(width, max_bytes)
    room = min(max(GROWTH_FACTOR * count, FIRST_ROOM) + batch, most)
    if room < count + count // 8 + batch:  # So full, it would do little but make room.
        raise LimitError(
            f"The count stopped with {count:,} states in its last layers, which fill the"
            f" {max_bytes / 1e9:.2g} GB set aside for them. Set a smaller radius."
        )
    keys = np.empty(room * width, np.int64)
    keys[: len(kept)] = kept
    slots = table.empty_slots(table.slot_bits(room))
    index = KeyIndex(keys, slots, direct=False, blocked=0, marked=0)
    table.enter_all(index, count, width)
    return index


def _advance(
    machine: Machine,
    index: KeyIndex,
    cursor: Ints,
    sizes: Ints,
    buffers: tuple[Ints, Ints, Ints],
    width: int,
    moves: int,
    until_head: int,
    until_depth: int,
) -> bool:
    """Store the new neighbours of each key in turn, while there is room. False is an overflow."""
    stepped, hashes, scratch = buffers
    mask = len(index.slots) - 1
    head = cursor[HEAD]
    count = cursor[COUNT]
    while head < min(count, until_head) and cursor[DEPTH] < until_depth:
        if (count + len(hashes)) * width > len(index.keys):
            break
        end = min(head + len(hashes) // moves, cursor[LAYER_END])
        if not step(machine, index.keys, head, end, width, moves, stepped, scratch):
            return False
        edges = (end - head) * moves
        for edge in range(edges):
            hashes[edge] = hash_of(index, stepped, edge * width, width)
            prefetch(index.slots, hashes[edge] & mask)
        for edge in range(edges):
            slot, entry = probe(index, stepped, edge * width, width, hashes[at(edge)])
            if entry < 0:
                occupy(index, slot, count, hashes[at(edge)])
                copy_key(stepped, edge * width, index.keys, count, width)
                count += 1
        head = end
        if head == cursor[LAYER_END]:
            cursor[DEPTH] += 1
            sizes[cursor[DEPTH]] = count - head
            cursor[LAYER_END] = count
    cursor[HEAD] = head
    cursor[COUNT] = count
    return True


advance = kernel(_advance, _nrt=False)
