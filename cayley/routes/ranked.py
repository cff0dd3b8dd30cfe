"""Counting a permutation group's layers at two bits an element, with no edges.

Each element is h·t, where h is in a small subgroup and t stands for a coset. A move takes a whole
coset to another, and shuffles it by a row of the subgroup's multiplication table. So a coset is a
*block* of bits that is worked on in the cache, and only whole blocks travel from memory.

An element has a bit in `seen` if it is no farther than the frontier. Its bit in `other` then says
that it is nearer, and otherwise that it has been found in the next layer. A thread writes only to
`other` in its own blocks, which leaves every other thread's view of the frontier as it was.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from cayley.groups.permutation.arithmetic import invert
from cayley.groups.permutation.arrangements import coset_ranks
from cayley.groups.permutation.chain import StabiliserChain
from cayley.orbits.machines import WORD_BITS, CosetRanks, at
from solvers.support.jit import helper, kernel
from solvers.support.jit.intrinsics import count_ones, trailing_zeros
from solvers.support.numbers import Ints
from solvers.support.progress import report
from solvers.support.threads import stretches, threaded

__all__ = ["best_split", "count_layers"]

WORD_SHIFT = WORD_BITS.bit_length() - 1
BLOCK_SIZES = range(WORD_BITS, 8193)
"""A smaller block wastes its word. A larger one's row of the table would not stay in the cache."""
STEP_COST = 30
"""Ranking where a move takes a coset costs about as much as this many entries of the table."""
MOST_STEPS = 1 << 27
"""The table of where moves take cosets stays within a gigabyte."""
STRETCH = 1 << 22
"""Elements that a thread takes at a time: a fraction of a second, so that Ctrl-C is heard."""


class Blocks(NamedTuple):
    """The state of a count. Bits are by block and word."""

    seen: Ints
    other: Ints
    frontier: Ints
    """By block, how many of its elements are on the frontier."""
    found: Ints
    """By block, how many have been found in the next layer."""
    unseen: Ints
    """By block, how many have not been found at all."""


def best_split(chain: StabiliserChain, moves: int) -> int | None:
    """Return the level at which the subgroup of a block begins, or None if none suits."""
    sizes = [len(level.there) for level in chain.levels]
    costs = {}
    for split in range(len(sizes)):
        block = math.prod(sizes[split:])
        steps = chain.order // block * moves
        if block in BLOCK_SIZES and steps <= MOST_STEPS:
            costs[split] = block**2 + STEP_COST * steps
    return min(costs, key=costs.__getitem__, default=None)


def count_layers(chain: StabiliserChain, split: int, moves: Ints, radius: int | None) -> list[int]:
    """Return how many elements lie at each distance from the identity, under these permutations."""
    back = coset_ranks(chain, split, invert(moves))
    inverses = back.products.argmin(axis=1)
    block = len(back.products)
    blocks = _at_the_identity(chain.order // block, block)
    ranges = stretches(len(blocks.seen), max(1, STRETCH // block))
    sizes = [1]
    while sum(sizes) < chain.order and len(sizes) - 1 != radius:
        report("Counting", sum(sizes), chain.order)
        size = sum(threaded(partial(find_next, back, inverses, blocks), ranges))
        threaded(partial(close_layer, blocks), ranges)
        blocks = Blocks(blocks.other, blocks.seen, blocks.found, blocks.frontier, blocks.unseen)
        sizes.append(size)
    return sizes


def _at_the_identity(count: int, block: int) -> Blocks:
    shape = count, math.ceil(block / WORD_BITS)
    blocks = Blocks(
        seen=np.zeros(shape, np.int64),
        other=np.zeros(shape, np.int64),
        frontier=np.zeros(count, np.int16),
        found=np.zeros(count, np.int16),
        unseen=np.full(count, block, np.int16),
    )
    blocks.seen[0, 0] = blocks.frontier[0] = 1
    blocks.unseen[0] -= 1
    return blocks


@helper
def push(blocks: Blocks, source: int, shuffle: Ints, waiting: Ints) -> int:
    """Cross off `waiting` all that the source's frontier leads to, and return how many are left."""
    for word in range(len(waiting)):
        bits = blocks.seen[source, word] & ~blocks.other[source, word]
        while bits:
            element = shuffle[at(word << WORD_SHIFT | trailing_zeros(bits))]
            waiting[at(element >> WORD_SHIFT)] &= ~(1 << (element & WORD_BITS - 1))
            bits &= bits - 1
    left = 0
    for word in range(len(waiting)):
        left += count_ones(waiting[word])
    return left


@helper
def pull(blocks: Blocks, source: int, shuffle: Ints, waiting: Ints) -> int:
    """Do as `push` by asking of each that waits where it comes from (Beamer and others, 2012).

    What comes from any element seen is in the next layer, since it is in no earlier one.
    """
    seen = blocks.seen[source]
    left = 0
    for word in range(len(waiting)):
        bits = waiting[word]
        reached = 0
        while bits:
            bit = trailing_zeros(bits)
            before = shuffle[at(word << WORD_SHIFT | bit)]
            reached |= (seen[at(before >> WORD_SHIFT)] >> (before & WORD_BITS - 1) & 1) << bit
            bits &= bits - 1
        waiting[word] ^= reached
        left += count_ones(waiting[word])
    return left


@kernel
def find_next(back: CosetRanks, inverses: Ints, blocks: Blocks, ends: tuple[int, int]) -> int:
    """Mark the next layer in these blocks, and return its size there. `back` undoes the moves."""
    words = blocks.seen.shape[1]
    in_last_word = ~(-2 << (len(inverses) - 1) % WORD_BITS)
    waiting = np.empty(words, np.int64)
    size = 0
    for block in range(*ends):
        left = blocks.unseen[block]
        begun = False
        for move in range(back.steps.shape[1]):
            if left == 0:
                break
            source = back.steps[block, move] >> back.bits
            if blocks.frontier[source] == 0:
                continue
            if not begun:
                begun = True
                for word in range(words):
                    waiting[word] = ~blocks.seen[block, word]
                waiting[words - 1] &= in_last_word
            twist = back.steps[block, move] & (1 << back.bits) - 1
            if blocks.frontier[source] < left:
                left = push(blocks, source, back.products[inverses[twist]], waiting)
            else:
                left = pull(blocks, source, back.products[twist], waiting)
        blocks.found[block] = blocks.unseen[block] - left
        blocks.unseen[block] = left
        if blocks.found[block]:
            size += blocks.found[block]
            for word in range(words):
                blocks.other[block, word] |= ~(waiting[word] | blocks.seen[block, word])
            blocks.other[block, words - 1] &= in_last_word
    return size


@kernel
def close_layer(blocks: Blocks, ends: tuple[int, int]) -> None:
    """Add the frontier to `other`. The two sets of bits then exchange their meanings."""
    for block in range(*ends):
        if blocks.frontier[block]:
            for word in range(blocks.seen.shape[1]):
                blocks.other[block, word] |= blocks.seen[block, word]
