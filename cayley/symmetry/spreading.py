"""The compiled loop that carries a symmetry from a few vertices over a whole graph."""

from solvers.support.jit import kernel
from solvers.support.numbers import Ints

STRETCH = 1 << 17


@kernel
def spread_images(
    first_slot: Ints,
    neighbours: Ints,
    rule: Ints,
    first_move: Ints,
    moves: Ints,
    kind: Ints,
    becomes: Ints,
    renamed: Ints,
    image: Ints,
    queue: Ints,
    head: int,
    count: int,
) -> int:
    """Give images to the neighbours of the next `STRETCH` vertices of `queue`, from `head` on.

    `count` vertices have one so far. Return how many do afterwards, or −1 if two images clash.
    """
    until = head + STRETCH
    while head < min(count, until):
        here, there = queue[head], image[queue[head]]
        head += 1
        if becomes[kind[rule[here]]] != kind[rule[there]]:
            return -1
        ours, theirs = first_move[rule[here]], first_move[rule[there]]
        width = first_move[rule[here] + 1] - ours
        for slot in range(width):
            move = renamed[moves[ours + slot]]
            other = min(move, width - 1)  # Where all states have the same moves, this is its slot.
            while moves[theirs + other] != move:
                other = (other + 1) % width
            target = neighbours[first_slot[here] + slot]
            mapped = neighbours[first_slot[there] + other]
            if min(target, mapped) < 0:
                if target != mapped:
                    return -1
            elif image[target] < 0:
                image[target], queue[count] = mapped, target
                count += 1
            elif image[target] != mapped:
                return -1
    return count
