"""An automaton that reads a word and stops at the first left side of a rule (Aho and Corasick)."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Ints


class RuleIndex(NamedTuple):
    """Rules in letter codes. Each is stored as the length of its left side, then both sides."""

    items: Ints
    starts: Ints
    follow: Ints
    """By node and letter: the next node, or ~r where rule r applies. The first node is 0."""
    depth: Ints
    """By node: the length of the beginning of a left side that has just been read."""


def flatten(rules: Iterable[tuple[Sequence[int], Sequence[int]]]) -> tuple[Ints, Ints]:
    """Return the `items` and `starts` of some rules."""
    rows = [[len(left), *left, *right] for left, right in rules]
    items = np.array([item for row in rows for item in row], dtype=np.int32)
    return items, np.array([0, *accumulate(map(len, rows))], dtype=np.int32)


def index_rules(items: Ints, starts: Ints, width: int) -> RuleIndex:
    """Return the index of some rules. It leaves out any whose left side contains another's."""
    sizes = items[starts[:-1]]
    room = int(sizes.sum()) + 1
    follow = np.zeros((room, width), dtype=np.int32)
    depth, fallback, queue = np.zeros((3, room), dtype=np.int32)
    index = RuleIndex(items, starts, follow, depth)
    shortest_first = np.argsort(sizes, kind="stable")
    nodes = _build.for_steps(follow.size)(index, shortest_first, fallback, queue)
    return RuleIndex(items, starts, follow[:nodes], depth[:nodes])


@Tiered
def _build(index: RuleIndex, shortest_first: Ints, fallback: Ints, queue: Ints) -> int:
    """Fill `follow` and `depth`, and return the number of nodes."""
    follow = index.follow
    nodes = 1
    for rule in shortest_first:
        nodes = _add_to_trie(index, rule, nodes)

    # A node's fallback has read the longest proper suffix that also begins a left side.
    head = 0
    tail = 1
    while head < tail:
        node = queue[head]
        head += 1
        for letter in range(1, follow.shape[1]):
            child = follow[node, letter]
            shorter = follow[fallback[node], letter] if node else 0
            if child == 0 or shorter < 0:
                follow[node, letter] = shorter
            elif child > 0:
                fallback[child] = shorter
                queue[tail] = child
                tail += 1
    return nodes


@helper
def _add_to_trie(index: RuleIndex, rule: int, nodes: int) -> int:
    start = index.starts[rule]
    last = start + index.items[start]
    node = 0
    for place in range(start + 1, last):
        letter = index.items[place]
        if index.follow[node, letter] == 0:
            index.follow[node, letter] = nodes
            index.depth[nodes] = place - start
            nodes += 1
        node = index.follow[node, letter]
        if node < 0:
            return nodes
    if index.follow[node, index.items[last]] == 0:
        index.follow[node, index.items[last]] = ~rule
    return nodes


@helper
def left_size(index: RuleIndex, rule: int) -> int:
    """Return the length of a rule's left side."""
    return int(index.items[index.starts[rule]])


@helper
def right_side(index: RuleIndex, rule: int) -> tuple[int, int]:
    """Return where a rule's right side starts in `items`, and its length."""
    start = index.starts[rule] + 1 + left_size(index, rule)
    return start, index.starts[rule + 1] - start


@helper
def reduce_word(index: RuleIndex, word: Ints, length: int, nodes: Ints) -> tuple[int, int]:
    """Rewrite `word[:length]` in place by rules that never lengthen it. `nodes` is scratch.

    Return its new length and the steps taken.
    """
    done = 0
    unread = 0
    steps = 0
    nodes[0] = 0
    while unread < length:
        letter = word[unread]
        node = index.follow[nodes[done], letter]
        word[done] = letter
        done += 1
        unread += 1
        steps += 1
        nodes[done] = node
        if node < 0:
            start, size = right_side(index, ~node)
            done -= left_size(index, ~node)
            unread -= size
            for i in range(size):
                word[unread + i] = index.items[start + i]
    return done, steps
