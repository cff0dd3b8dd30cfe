"""The ways to apply every move to a key, which is a few 64-bit words of bit fields.

A machine is only data, so that defining a group does not load numba. Its code is in `steps`.
"""

from typing import Any, NamedTuple

import numpy as np

from solvers.support.numbers import Ints

WORD_BITS = 64
BYTE_BITS = 8
WORD_BYTES = WORD_BITS // BYTE_BITS
LOOKUP_SUMS = 4
"""How many words a `Lookup` adds up at once, each in a register of its own."""


class Fields(NamedTuple):
    """Where in a key each coordinate lies."""

    word: Ints
    shift: Ints
    mask: Ints


class Lookup(NamedTuple):
    """For short keys: each byte picks a row of a table, and the rows add up."""

    table: Ints
    """Flat, by byte and value: a key for each move, padded to a multiple of `LOOKUP_SUMS` words."""
    chunks: int
    """How many bytes of a key are in use."""


class Tracks(NamedTuple):
    """Each coordinate is a point, and goes to its image."""

    fields: Fields
    images: Ints
    """By point and move."""
    first_alike: Ints
    """By field: where its run of interchangeable fields starts. A run is kept sorted."""


class CosetRanks(NamedTuple):
    """A key ranks the element h·t, where h is in a small subgroup and t stands for a coset."""

    bits: int
    """The rank of h lies below this many bits, and that of t above."""
    steps: Ints
    """By t and move: the key of their product."""
    products: Ints
    """By k and h: the rank of h·k."""


class Affine(NamedTuple):
    """A move changes some coordinates, each to a constant plus a sum of multiples of others."""

    fields: Fields
    modulus: Ints
    """By field, or 0 where a value must fit as it is."""
    divide: bool
    """Whether a sum can reach twice its modulus."""
    first_change: Ints
    changes: Ints
    """By change: the field, the constant, its first term and the term after its last."""
    terms: Ints
    """By term: a field and its factor."""


Machine = Lookup | Tracks | CosetRanks | Affine

STEPS: dict[type, Any] = {}
"""The code for each type of machine. A space with a machine of its own adds to it."""

at = np.uint64
"""In that code, an unsigned index spares numba its test for a negative one."""
