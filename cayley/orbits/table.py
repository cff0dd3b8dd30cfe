"""The hash table of keys.

An *entry* is a key that has been stored. A slot of the table is 0, or holds an entry's number plus
1 in its low bits and more of the key's hash in the rest, so that a probe seldom reads a key in
vain. A bucket of slots is compared at once, and a full one spills into the next.
"""

from typing import Any, NamedTuple

import numpy as np

from cayley.orbits.machines import at
from solvers.support.jit import inline, kernel
from solvers.support.jit.intrinsics import BUCKET, alike, prefetch, trailing_zeros
from solvers.support.numbers import Ints
from solvers.support.threads import stretches

MOST_KEYS = 2**31 - 2**24
"""Entries are numbered in 32 signed bits, with room to finish a batch."""
SLOT_BYTES_PER_KEY = 12
"""The most that the slots take, when the table is a third full."""
BATCH = 512
"""Keys looked up together: enough to hide the wait for memory, few enough to stay in the cache."""
LOOK_AHEAD = 24
"""How many keys ahead memory is asked for: about the misses that a core can have under way."""
CACHE_LINE = 64
"""In bytes."""
GOLDEN_MULTIPLIER = -7046029254386353131
"""2^64 over the golden ratio, as a signed number (Knuth's multiplicative hashing)."""
HASH_BITS = 32
"""As many as a slot has."""


class KeyIndex(NamedTuple):
    """The entries' keys, laid end to end, and the slots that find them."""

    keys: Ints
    slots: Ints
    direct: bool
    """Whether there is a slot for every possible key, so that none need be hashed or compared."""
    blocked: int
    """How many entries are blocked states."""
    marked: int
    """How many are blocked or terminal. These come first, and the next is vertex 0."""


def slot_bits(entries: int) -> int:
    """Return the logarithm of the size of a table that these entries fill to at most two thirds."""
    return (entries * 3 // 2).bit_length()


def empty_slots(bits: int) -> Ints:
    """Return 2^bits slots, so placed that no bucket straddles two lines of the cache."""
    slot_bytes = np.dtype(np.uint32).itemsize
    slots = np.zeros((1 << bits) + CACHE_LINE // slot_bytes, dtype=np.uint32)
    skipped = -slots.ctypes.data % CACHE_LINE // slot_bytes
    return slots[skipped:][: 1 << bits]


def enter_all(index: KeyIndex, entries: int, width: int) -> None:
    """Fill empty slots from the stored keys."""
    for first, last in stretches(entries):
        enter(index, first, last, width)


@inline
def hash_of(index: KeyIndex, keys: Ints, start: int, width: int) -> Any:
    """Return a 32-bit hash of the key at `start`."""
    if index.direct:
        return keys[at(start)]
    mixed = 0
    for word in range(width):
        mixed = (mixed ^ keys[at(start + word)]) * GOLDEN_MULTIPLIER
        mixed ^= np.int64(at(mixed) >> at(HASH_BITS))
    return np.int64(at(mixed * GOLDEN_MULTIPLIER) >> at(HASH_BITS))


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
    slots = index.slots
    mask = len(slots) - 1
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


@inline
def occupy(index: KeyIndex, slot: int, entry: int, hashed: int) -> None:
    """Make a slot point to an entry."""
    mask = len(index.slots) - 1
    index.slots[at(slot)] = hashed & ~mask | entry + 1


@inline
def copy_key(source: Ints, start: int, target: Ints, entry: int, width: int) -> None:
    """Make the key at `start` the given entry of `target`."""
    for word in range(width):
        target[at(entry * width + word)] = source[at(start + word)]


def _enter(index: KeyIndex, first: int, last: int, width: int) -> None:
    """Put the stored keys `first` … `last` − 1 in the table. A later one replaces its equal."""
    mask = len(index.slots) - 1
    for entry in range(first, last):
        coming = min(entry + LOOK_AHEAD, last - 1)
        prefetch(index.slots, hash_of(index, index.keys, coming * width, width) & mask)
        hashed = hash_of(index, index.keys, entry * width, width)
        slot, _ = probe(index, index.keys, entry * width, width, hashed)
        occupy(index, slot, entry, hashed)


def _find(index: KeyIndex, key: Ints) -> int:
    """Return the entry of a key, or −1."""
    return probe(index, key, 0, len(key), hash_of(index, key, 0, len(key)))[1]


# These allocate nothing, and counting references would cost more than their work.
enter = kernel(_enter, _nrt=False)
find = kernel(_find, _nrt=False)
