"""A hash table that numbers sequences of small integers, for use inside kernels.

Rules, word differences and the states of automata are all kept in one. Kernels do not allocate,
so its room is fixed when it is made. Pages that are never written cost no memory.
"""

from typing import NamedTuple

import numpy as np

from solvers.support.jit import helper
from solvers.support.numbers import Ints

ABSENT = -1
"""In place of a number: the sequence is not in the table, or there is no room for it."""

COUNT, MASK = range(2)
_FIRST_SLOTS = 256
_MIXER = 0x9E3779B1
"""An odd multiplier near 2^32 over the golden ratio, which spreads neighbouring numbers apart."""
_HASH_MASK = (1 << 31) - 1


class SequenceTable(NamedTuple):
    """Sequence i is `items[starts[i] : starts[i + 1]]`."""

    items: Ints
    starts: Ints
    hashes: Ints
    slots: Ints
    """Open addressing: a sequence's number plus 1, or 0."""
    registers: Ints
    """How many sequences there are, and the mask of the slots in use."""


def new_table(sequences: int, items: int) -> SequenceTable:
    """Return an empty table with room for so many sequences, of so many items in all."""
    table = SequenceTable(
        items=np.empty(items, dtype=np.int32),
        starts=np.empty(sequences + 1, dtype=np.int32),
        hashes=np.empty(sequences, dtype=np.int32),
        slots=np.empty(4 * sequences + _FIRST_SLOTS, dtype=np.int32),
        registers=np.zeros(2, dtype=np.int64),
    )
    clear(table)
    return table


def clear(table: SequenceTable) -> None:
    """Forget every sequence."""
    table.registers[:] = 0, _FIRST_SLOTS - 1
    table.slots[:_FIRST_SLOTS] = 0
    table.starts[0] = 0


def count(table: SequenceTable) -> int:
    """Return how many sequences the table holds."""
    return int(table.registers[COUNT])


def contents(table: SequenceTable) -> tuple[Ints, Ints]:
    """Return the parts of `items` and `starts` that are in use."""
    starts = table.starts[: count(table) + 1]
    return table.items[: starts[-1]], starts


@helper
def look_up(table: SequenceTable, sequence: Ints, length: int) -> int:
    """Return the number of `sequence[:length]`, or `ABSENT`."""
    return _find(table, sequence, length, _hash(sequence, length))


@helper
def number(table: SequenceTable, sequence: Ints, length: int) -> int:
    """Return the number of `sequence[:length]`, adding it if it is new and there is room."""
    hashed = _hash(sequence, length)
    found = _find(table, sequence, length, hashed)
    if found != ABSENT:
        return found
    return _add(table, sequence, length, hashed)


@helper
def number_set(table: SequenceTable, members: Ints, length: int, marks: Ints, mark: int) -> int:
    """Do as `number` where order does not matter. Just the members have `mark` in `marks`."""
    hashed = 0
    for i in range(length):
        hashed = (hashed + _mix(_mix(members[i] + 1))) & _HASH_MASK
    slot = hashed & table.registers[MASK]
    while table.slots[slot]:
        held = table.slots[slot] - 1
        i = table.starts[held]
        end = table.starts[held + 1]
        if table.hashes[held] == hashed and end - i == length:
            while i < end and marks[table.items[i]] == mark:
                i += 1
            if i == end:
                return int(held)
        slot = (slot + 1) & table.registers[MASK]
    return _add(table, members, length, hashed)


@helper
def _mix(value: int) -> int:
    product = value * _MIXER
    return (product ^ product >> 29) & _HASH_MASK


@helper
def _hash(sequence: Ints, length: int) -> int:
    hashed = length
    for i in range(length):
        hashed = _mix(hashed ^ sequence[i])
    return hashed


@helper
def _find(table: SequenceTable, sequence: Ints, length: int, hashed: int) -> int:
    slot = hashed & table.registers[MASK]
    while table.slots[slot]:
        held = table.slots[slot] - 1
        start = table.starts[held]
        if table.hashes[held] == hashed and table.starts[held + 1] - start == length:
            i = 0
            while i < length and table.items[start + i] == sequence[i]:
                i += 1
            if i == length:
                return int(held)
        slot = (slot + 1) & table.registers[MASK]
    return ABSENT


@helper
def _add(table: SequenceTable, sequence: Ints, length: int, hashed: int) -> int:
    new = table.registers[COUNT]
    start = table.starts[new]
    if new == len(table.hashes) or start + length > len(table.items):
        return ABSENT
    for i in range(length):
        table.items[start + i] = sequence[i]
    table.starts[new + 1] = start + length
    table.hashes[new] = hashed
    table.registers[COUNT] = new + 1

    first_to_place = new
    if 2 * new > table.registers[MASK]:
        table.registers[MASK] = 2 * table.registers[MASK] + 1
        for slot in range(table.registers[MASK] + 1):
            table.slots[slot] = 0
        first_to_place = 0
    for held in range(first_to_place, new + 1):
        slot = table.hashes[held] & table.registers[MASK]
        while table.slots[slot]:
            slot = (slot + 1) & table.registers[MASK]
        table.slots[slot] = held + 1
    return int(new)
