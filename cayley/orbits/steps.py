"""The compiled code of each machine.

It reads the keys `first` … `last` − 1 of a flat array, writes the image of each under each move to
`out`, and returns whether all of them fitted.
"""

from typing import Any

import numpy as np

from cayley.orbits.machines import (
    BYTE_BITS,
    LOOKUP_SUMS,
    STEPS,
    WORD_BYTES,
    Affine,
    CosetRanks,
    Fields,
    Lookup,
    Machine,
    Tracks,
    at,
)
from solvers.support.jit import inline
from solvers.support.jit.compiler import overload
from solvers.support.numbers import Ints

STEP_OVERRUN = LOOKUP_SUMS
"""How many words past its last image a machine may write."""
BYTE_VALUES = 1 << BYTE_BITS


def scratch_for(fields: int, width: int) -> Ints:
    """Return room enough for any machine: two numbers for each field, or one for each byte."""
    return np.zeros(2 * fields + WORD_BYTES * width, dtype=np.int64)


@inline
def read(fields: Fields, field: int, keys: Ints, start: int) -> Any:
    place = at(field)
    return (keys[at(start + fields.word[place])] >> fields.shift[place]) & fields.mask[place]


def look_up(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    """Step a `Lookup`."""
    table = machine.table
    chunks = machine.chunks
    span = moves * width
    padded = (span + LOOKUP_SUMS - 1) & -LOOKUP_SUMS
    for key in range(first, last):
        for chunk in range(chunks):
            word = keys[at(key * width + chunk // WORD_BYTES)]
            byte = (word >> chunk % WORD_BYTES * BYTE_BITS) & (BYTE_VALUES - 1)
            scratch[chunk] = (chunk * BYTE_VALUES + byte) * padded
        # The sums past this key's last word are overwritten by the next key.
        for column in range(0, span, LOOKUP_SUMS):
            a = b = c = d = 0
            for chunk in range(chunks):
                cell = at(scratch[chunk] + column)
                a += table[cell]
                b += table[cell + at(1)]
                c += table[cell + at(2)]
                d += table[cell + at(3)]
            to = at((key - first) * span + column)
            out[to], out[to + at(1)], out[to + at(2)], out[to + at(3)] = a, b, c, d
    return True


def follow(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    """Step `Tracks`, sorting each run of interchangeable fields by insertion."""
    fields = machine.fields
    count = len(machine.first_alike)
    for word in range((last - first) * moves * width):
        out[word] = 0
    for key in range(first, last):
        for field in range(count):
            scratch[count + field] = read(fields, field, keys, key * width)
        for move in range(moves):
            for field in range(count):
                point = machine.images[at(scratch[count + field]), at(move)]
                place = field
                while place > machine.first_alike[field] and scratch[at(place - 1)] > point:
                    scratch[at(place)] = scratch[at(place - 1)]
                    place -= 1
                scratch[at(place)] = point
            to = ((key - first) * moves + move) * width
            for field in range(count):
                out[at(to + fields.word[field])] |= scratch[field] << fields.shift[field]
    return True


def multiply(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    """Step `CosetRanks`."""
    low = (1 << machine.bits) - 1
    for key in range(first, last):
        coset = at(keys[at(key)] >> machine.bits)
        inside = at(keys[at(key)] & low)
        for move in range(moves):
            stepped = machine.steps[coset, move]
            product = machine.products[at(stepped & low), inside]
            out[at((key - first) * moves + move)] = stepped & ~low | product
    return True


def combine(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    """Step an `Affine` machine."""
    fields = machine.fields
    changes = machine.changes
    terms = machine.terms
    spilled = 0
    for key in range(first, last):
        for field in range(len(fields.word)):
            scratch[field] = read(fields, field, keys, key * width)
        for move in range(moves):
            to = ((key - first) * moves + move) * width
            out[at(to)] = keys[at(key * width)]
            for word in range(1, width):
                out[at(to + word)] = keys[at(key * width + word)]
            for change in range(machine.first_change[move], machine.first_change[move + 1]):
                changed = at(changes[at(change), 0])
                value = changes[at(change), 1]
                for term in range(changes[at(change), 2], changes[at(change), 3]):
                    value += scratch[at(terms[at(term), 0])] * terms[at(term), 1]
                modulus = at(machine.modulus[changed])
                # Division is slow, and most sums are less than twice the modulus.
                if machine.divide and modulus:
                    value = np.int64(at(value) % modulus)
                # Unsigned, the difference wraps round unless the value has reached the modulus.
                value = np.int64(min(at(value), at(value) - modulus))
                spilled |= value & ~fields.mask[changed]
                flipped = (value ^ scratch[changed]) << fields.shift[changed]
                out[at(to + fields.word[changed])] ^= flipped
    return spilled == 0


def step(
    machine: Machine,
    keys: Ints,
    first: int,
    last: int,
    width: int,
    moves: int,
    out: Ints,
    scratch: Ints,
) -> bool:
    """Run the machine. In a kernel, the choice is made when the kernel is compiled."""
    return bool(STEPS[type(machine)](machine, keys, first, last, width, moves, out, scratch))


STEPS.update({Lookup: look_up, Tracks: follow, CosetRanks: multiply, Affine: combine})


@overload(step, strict=False, jit_options={"_nrt": False, "error_model": "numpy"})
def _choose_step(machine, keys, first, last, width, moves, out, scratch):  # type: ignore[no-untyped-def]
    return STEPS[machine.instance_class]
