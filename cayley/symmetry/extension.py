"""The compiled loop that extends an automorphism from a few vertices to a whole graph."""

from typing import NamedTuple

from solvers.support.jit import inline, kernel
from solvers.support.numbers import Ints

VERTICES_PER_CALL = 1 << 17
"""The loop returns to Python this often, so that Ctrl-C is noticed."""
CLASH = -1


class LabelledRows(NamedTuple):
    """A graph whose edges carry moves."""

    first_slot: Ints
    neighbours: Ints
    rule: Ints
    first_move: Ints
    """By rule: where the moves of its slots begin in `moves`."""
    moves: Ints
    kind: Ints
    """By rule: a number that it shares with those that differ only in names and order."""


@inline
def slot_of(moves: Ints, first: int, width: int, move: int) -> int:
    """Return the slot of a move that is among `moves[first : first + width]`."""
    slot = min(move, width - 1)  # Where all states have the same moves, this is the one.
    while moves[first + slot] != move:
        slot = (slot + 1) % width
    return slot


@kernel
def extend_images(
    rows: LabelledRows,
    kind_image: Ints,
    move_image: Ints,
    image: Ints,
    queue: Ints,
    head: int,
    count: int,
) -> int:
    """Give images to the neighbours of the next vertices of `queue`, from `head` on.

    `count` vertices have one so far. Return how many do afterwards, or `CLASH`.
    """
    first_slot, neighbours, rule, first_move, moves, kind = rows
    until = head + VERTICES_PER_CALL
    while head < min(count, until):
        here = queue[head]
        there = image[here]
        head += 1
        if kind_image[kind[rule[here]]] != kind[rule[there]]:
            return CLASH
        ours = first_move[rule[here]]
        theirs = first_move[rule[there]]
        width = first_move[rule[here] + 1] - ours
        for slot in range(width):
            other = slot_of(moves, theirs, width, move_image[moves[ours + slot]])
            target = neighbours[first_slot[here] + slot]
            mapped = neighbours[first_slot[there] + other]
            if min(target, mapped) < 0:
                if target != mapped:
                    return CLASH
            elif image[target] < 0:
                image[target] = mapped
                queue[count] = target
                count += 1
            elif image[target] != mapped:
                return CLASH
    return count
