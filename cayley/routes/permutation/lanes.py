"""Depth-first walks of the tree of words, which can pause, and which lanes share out.

Every lane walks the top of the tree, and below the split only its own branches. The lanes are
fixed in number and take turns of a fixed length, so nothing depends on threads.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cayley.routes.permutation.gaps import change_in_gaps
from cayley.routes.permutation.puzzle import random_keys
from cayley.routes.permutation.words import ShortWords
from solvers.support.jit import helper, kernel
from solvers.support.jit.intrinsics import prefetch
from solvers.support.jit.vectors import TERMS, dot, set_bits
from solvers.support.numbers import Ints
from solvers.support.threads import BLOCK, threaded

__all__ = ["Lanes", "Pruning", "Tree", "mark", "search"]

LANE_COUNT = 16
"""The most threads that one walk can use."""
BRANCHES = 1_000
"""The tree is split at the depth where it has this many branches."""
SHORTEST_TURN = 1 << 10
LONGEST_TURN = 1 << 20
"""How many children a lane tries before it returns to Python, where Ctrl-C is heard."""
DEEPEST = 2_000
"""The most moves on a branch. A search that needs more gives up."""
QUEUE = 64
"""How many marks wait for their memory to be fetched."""
BITS_SET = 4
"""How many bits stand for a state. They lie in one word, so a look-up waits for memory once."""
BIT_PLACE = 6
"""The bits of a hash that name one of a word's 64."""
HALF = 32
"""The upper half of a hash names the word, and the lower half the bits."""
MULTIPLIER = 0x2545F4914F6CDD1D
"""That of the generator xorshift*. It scrambles a hash that is linear in the colours."""

SPENT, NODE, GAPS, MOVE, UNTRIED = range(5)
"""The fields of a frame: cost so far, the automaton's state, gaps, last move, children left."""
LANE, DEPTH, BRANCH, WORK, ROUND_LIMIT, LIMIT, BEST_LENGTH = range(7)
"""The fields of a stack's counters. LIMIT falls below ROUND_LIMIT once a route is found."""


class Tree(NamedTuple):
    """The words that are not wasteful, and the hashes of the arrangements that they lead to."""

    moves: Ints
    costs: Ints
    cheapest: int
    follow: Ints
    keys: Ints
    """The hash after move m is keys[m] times the colours before it. The last row is for no move."""
    split_depth: int

    @classmethod
    def of(cls, words: ShortWords) -> "Tree":
        """Return the tree of a puzzle's moves."""
        puzzle = words.puzzle
        images = np.vstack([puzzle.images, np.arange(puzzle.size)])
        keys = np.pad(random_keys(puzzle.size)[images], ((0, 0), (0, -puzzle.size % TERMS)))
        wide = [depth for depth, count in enumerate(words.counts) if count >= BRANCHES]
        split_depth = min(wide, default=len(words.counts) - 1)
        moves = np.ascontiguousarray(puzzle.moves, dtype=np.uint32)
        keys = np.ascontiguousarray(keys)
        return cls(moves, puzzle.costs, puzzle.cheapest, words.follow, keys, split_depth)


class Pruning(NamedTuple):
    """What lets a search cut a branch, or end it."""

    goals: Ints
    changes: Ints
    is_gap: Ints
    gap_costs: Ints
    """By number of gaps: the least cost to close them."""
    words: Ints
    """The words of all the Bloom filters."""
    spans: Ints
    """Each filter's first word and number of words."""


class Stack(NamedTuple):
    """One lane's branch of the tree, by depth."""

    colours: Ints
    frames: Ints
    children: Ints
    """The moves that are yet to be tried."""
    probes: Ints
    """Rows of a word of a filter, and bits that are about to be read or set in it."""
    best: Ints
    """The moves of the cheapest route found."""
    counters: Ints


class Lanes:
    """A walk of all the words, from one arrangement, that cost no more than a limit."""

    def __init__(self, tree: Tree, root: Ints, limit: int, gaps: int = 0) -> None:
        self.work = 0
        self.stacks = [_stack(tree, root, limit, gaps, lane) for lane in range(LANE_COUNT)]
        """Those of the lanes that have more to do."""

    def take_turns(self, walk: Callable[[Stack, int], None]) -> list[list[int]]:
        """Let each lane walk on, for longer as the work grows. Return their cheapest routes."""
        turn = min(max(math.isqrt(self.work * SHORTEST_TURN), SHORTEST_TURN), LONGEST_TURN)
        if self.work >= BLOCK:
            threaded(lambda stack: walk(stack, turn), self.stacks)
        else:
            for stack in self.stacks:
                walk(stack, turn)
        self.work += sum(int(stack.counters[WORK]) for stack in self.stacks)
        routes = [stack.best[: stack.counters[BEST_LENGTH]].tolist() for stack in self.stacks]
        self.stacks = [stack for stack in self.stacks if stack.counters[DEPTH] >= 0]
        return list(filter(None, routes))

    @property
    def is_too_deep(self) -> bool:
        """Whether some lane has stopped at the greatest depth."""
        return any(stack.counters[DEPTH] == DEEPEST for stack in self.stacks)

    def lower_limit(self, limit: int) -> None:
        """Leave out from now on all that costs more than this."""
        for stack in self.stacks:
            stack.counters[LIMIT] = limit


def _stack(tree: Tree, root: Ints, limit: int, gaps: int, lane: int) -> Stack:
    depths = 1 + min(limit // tree.cheapest, DEEPEST)
    stack = Stack(
        colours=np.zeros((depths, tree.keys.shape[1] + 1), dtype=np.uint32),
        frames=np.zeros((depths, UNTRIED + 1), dtype=np.int64),
        children=np.zeros((depths, len(tree.moves) + 1), dtype=np.uint32),
        probes=np.zeros((max(len(tree.moves), QUEUE), 2), dtype=np.int64),
        best=np.zeros(depths, dtype=np.int64),
        counters=np.zeros(BEST_LENGTH + 1 + QUEUE, dtype=np.int64),  # Lanes share no cache line.
    )
    stack.colours[:, : len(root)] = root
    stack.frames[0, GAPS] = gaps
    stack.counters[[LANE, ROUND_LIMIT, LIMIT]] = lane, limit, limit
    return stack


@helper
def _probe(tree: Tree, colours: Ints, move: int, words: int) -> tuple[int, int]:
    """Return which of a filter's words stands for a child, and which bits of that word."""
    width = tree.keys.shape[1]
    key = dot(tree.keys, np.int64(move) * width, colours, 0, width)
    key = (key ^ (key >> HALF)) * MULTIPLIER
    bits = 0
    for number in range(BITS_SET):
        bits |= 1 << ((key >> (HALF - BIT_PLACE * (number + 1))) & ((1 << BIT_PLACE) - 1))
    return (((key >> HALF) & ((1 << HALF) - 1)) * words) >> HALF, bits


@helper
def _list_children(tree: Tree, stack: Stack, depth: int, limit: int) -> int:
    """List the moves that keep within the limit and are not wasteful, and return how many."""
    left = limit - stack.frames[depth, SPENT]
    follow = tree.follow[stack.frames[depth, NODE]]
    children = stack.children[depth]
    count = 0
    for move in range(len(follow)):
        children[np.uint64(count)] = move
        count += (tree.costs[move] <= left) & (follow[move] >= 0)
    return count


@helper
def _next_state(tree: Tree, stack: Stack, depth: int) -> int:
    """Go to the lane's next state, back up the branch if need be. Return its depth, or −1."""
    frames = stack.frames
    while depth >= 0:
        if frames[depth, UNTRIED] == 0:
            depth -= 1
            continue
        frames[depth, UNTRIED] -= 1
        if depth + 1 == tree.split_depth:
            stack.counters[BRANCH] += 1
            if stack.counters[BRANCH] % LANE_COUNT != stack.counters[LANE]:
                continue
        move = stack.children[depth, frames[depth, UNTRIED]]
        sources = tree.moves[move]
        parent = stack.colours[depth]
        child = stack.colours[depth + 1]
        for place in range(len(sources)):
            child[place] = parent[sources[place]]
        frames[depth + 1, SPENT] = frames[depth, SPENT] + tree.costs[move]
        frames[depth + 1, NODE] = tree.follow[frames[depth, NODE], move]
        frames[depth + 1, MOVE] = move
        return depth + 1
    return -1


def _mark(tree: Tree, words: Ints, stack: Stack, turn: int) -> None:
    """Put the root and the next states of the lane's tree in the filter."""
    depth = stack.counters[DEPTH]
    limit = stack.counters[LIMIT]
    queue = stack.probes
    for waiting in range(QUEUE):
        queue[waiting, 0], queue[waiting, 1] = _probe(
            tree, stack.colours[0], len(tree.moves), len(words)
        )
    work = 0
    while depth >= 0 and work < turn:
        colours = stack.colours[depth]
        children = stack.children[depth]
        left = limit - stack.frames[depth, SPENT]
        untried = 0
        for child in range(_list_children(tree, stack, depth, limit)):
            move = children[child]
            oldest = np.uint64(work) % np.uint64(QUEUE)
            set_bits(words, queue[oldest, 0], queue[oldest, 1])
            queue[oldest, 0], queue[oldest, 1] = _probe(tree, colours, move, len(words))
            prefetch(words, queue[oldest, 0])
            work += 1
            children[np.uint64(untried)] = move
            untried += tree.costs[move] + tree.cheapest <= left
        stack.frames[depth, UNTRIED] = untried
        depth = _next_state(tree, stack, depth)
    for waiting in range(QUEUE):
        set_bits(words, queue[waiting, 0], queue[waiting, 1])
    stack.counters[DEPTH] = depth
    stack.counters[WORK] = work


@helper
def _cut_by_gaps(
    tree: Tree, pruning: Pruning, stack: Stack, depth: int, left: int, count: int
) -> int:
    """Keep the children whose gaps can be closed at the cost that is left, and return how many."""
    frames = stack.frames
    if depth:
        parent = stack.colours[depth - 1]
        change = change_in_gaps(parent, frames[depth, MOVE], pruning.changes, pruning.is_gap)
        frames[depth, GAPS] = frames[depth - 1, GAPS] + change
    colours = stack.colours[depth]
    children = stack.children[depth]
    kept = 0
    for child in range(count):
        move = children[child]
        gaps = frames[depth, GAPS] + change_in_gaps(colours, move, pruning.changes, pruning.is_gap)
        children[np.uint64(kept)] = move
        kept += tree.costs[move] + pruning.gap_costs[np.uint64(gaps)] <= left
    return kept


@helper
def _cut_by_filters(
    tree: Tree, pruning: Pruning, stack: Stack, depth: int, left: int, count: int
) -> int:
    """Keep the children that may be as near to a goal as they must be, and return how many."""
    colours = stack.colours[depth]
    children = stack.children[depth]
    probes = stack.probes
    per_cheapest = 1 / tree.cheapest
    # All the children's words are asked for before any is read, so that the waits overlap.
    for child in range(count):
        move = children[child]
        radius = np.uint32(min((left - tree.costs[move] + 0.5) * per_cheapest, DEEPEST))
        probes[child, 1] = 0
        if radius < len(pruning.spans):
            word, probes[child, 1] = _probe(tree, colours, move, pruning.spans[radius, 1])
            probes[child, 0] = pruning.spans[radius, 0] + word
            prefetch(pruning.words, probes[child, 0])
    kept = 0
    for child in range(count):
        children[np.uint64(kept)] = children[child]
        kept += pruning.words[np.uint64(probes[child, 0])] & probes[child, 1] == probes[child, 1]
    return kept


@helper
def _is_goal(colours: Ints, goals: Ints) -> bool:
    for goal in range(len(goals)):
        place = 0
        while place < goals.shape[1] and colours[place] == goals[goal, place]:
            place += 1
        if place == goals.shape[1]:
            return True
    return False


def _search(tree: Tree, pruning: Pruning, lower: int, stack: Stack, turn: int) -> None:
    """Go on through the lane's tree, keeping the cheapest route. None costs less than `lower`."""
    counters = stack.counters
    depth = counters[DEPTH]
    work = 0
    while 0 <= depth < DEEPEST and work < turn:
        spent = stack.frames[depth, SPENT]
        if lower <= spent <= counters[LIMIT] and _is_goal(stack.colours[depth], pruning.goals):
            for step in range(depth):
                stack.best[step] = stack.frames[step + 1, MOVE]
            counters[BEST_LENGTH] = depth
            counters[LIMIT] = spent - 1
            if spent == lower:
                break
        # Above the split all lanes must see the same branches.
        limit = counters[LIMIT] if depth >= tree.split_depth else counters[ROUND_LIMIT]
        count = _list_children(tree, stack, depth, limit)
        work += 1 + count
        if pruning.changes.shape[1]:
            count = _cut_by_gaps(tree, pruning, stack, depth, limit - spent, count)
        count = _cut_by_filters(tree, pruning, stack, depth, limit - spent, count)
        stack.frames[depth, UNTRIED] = count
        depth = _next_state(tree, stack, depth)
    counters[DEPTH] = depth
    counters[WORK] = work


mark = kernel(_mark, _nrt=False)
search = kernel(_search, _nrt=False)
