"""Proofs of the least cost: iterative deepening A*, meeting the goals' side in the middle.

A branch is cut if it is wasteful, if its gaps would cost too much to close, or if the state is
missing from a Bloom filter of all that are as near to a goal as it must be. A filter may hold a
state that it should not, which costs time, but never lacks one that it should hold.

The tree is shared out among a fixed number of lanes, which take turns of a fixed length, so neither
the route nor the count of work depends on threads.
"""

import math
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from cayley.routes.permutation.bounds import Bonds
from cayley.routes.permutation.gaps import change_in_gaps
from cayley.routes.permutation.puzzle import Bracket, Puzzle, random_keys, whole_bounds
from cayley.routes.permutation.words import ShortWords
from solvers.support.jit import helper, kernel
from solvers.support.jit.intrinsics import prefetch
from solvers.support.jit.vectors import set_bits
from solvers.support.numbers import Ints
from solvers.support.progress import report
from solvers.support.threads import BLOCK, threaded

__all__ = ["Deepening"]

LANE_COUNT = 16
"""The most threads that one search can use."""
BRANCHES = 1_000
"""The tree is shared out at the depth where it has this many branches."""
TURNS = (1 << 10, 1 << 20)
"""The children that a lane tries in its first turn, and in its longest."""
DEEPEST = 2_000
"""The most moves on a branch. A search that needs more gives up."""
FORESIGHT = 18
"""A filter is built if it has no more states than this many times the last round's work. Marking is
quicker than searching, the next round is larger, and later positions use the filter too."""
MARKS_PER_STEP = 2
"""How many states are marked in the time of one step of the search."""
BITS_PER_STATE = (5, 16)
"""A filter's least and most. With the least, about one stray state in ten gets through."""
FILTER_BITS = 10 << 30
"""The size of all the filters together: 1.25 GiB."""
MOST_FILTERS = 64
"""Where more would fit, words multiply so slowly that building each from nothing would not pay."""
QUEUE = 32
"""How many marks wait for their memory to be fetched."""
DENSE_CHANGES = 4
"""Where a move breaks more bonds than this, counting gaps costs more than it prunes."""


class Tree(NamedTuple):
    """What the kernels know of the moves."""

    moves: Ints
    costs: Ints
    cheapest: int
    follow: Ints
    keys: Ints
    """By slot: an arrangement's hash is the sum of these times the colours there."""
    slots: Ints
    shift_counts: Ints
    shifts: Ints
    """For each move, rows of a slot that it changes and the place that fills it."""
    split_depth: int


class Pruning(NamedTuple):
    """What lets a search cut a branch, or end it."""

    goals: Ints
    changes: Ints
    is_gap: Ints
    gap_costs: Ints
    """By number of gaps: the least cost to close them."""
    filters: tuple[Ints, Ints]
    """The words of all filters, and each filter's first word and number of words."""


class Stack(NamedTuple):
    """One lane's branch of the tree, by depth."""

    colours: Ints
    frames: Ints
    """Rows with the fields SPENT … UNTRIED."""
    children: Ints
    """The moves that are yet to be tried."""
    hashes: Ints
    best: Ints
    """The moves of the cheapest route found."""
    counters: Ints
    """The fields LANE … BEST_LENGTH."""


SPENT, NODE, GAPS, HASH, MOVE, UNTRIED = range(6)
LANE, DEPTH, BRANCH, WORK, ROUND_LIMIT, LIMIT, BEST_LENGTH = range(7)


class Deepening:
    """Searches on one puzzle, and the filters that they have built so far."""

    def __init__(self, puzzle: Puzzle, slots: Ints, words: ShortWords, bonds: Bonds) -> None:
        self.puzzle = puzzle
        self.bonds = bonds
        self._ahead = _tree(words, slots)
        self._behind = _tree(ShortWords(puzzle.backwards), slots)
        self._states = self._count_states()
        """For each filter that fits, at least the number of its states."""
        sizes = [_filter_words(states) for states in self._states]
        self._spans = np.array([np.cumsum(sizes) - sizes, sizes], dtype=np.int64).T.copy()
        self._forget_filters()

    def _forget_filters(self) -> None:
        self._words = np.zeros(0, dtype=np.int64)
        self._built = 0
        self._building = Lock()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_words": None, "_building": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state
        self._forget_filters()  # They are quicker to build than to send.

    def _count_states(self) -> list[float]:
        """Count the words that cost less than 1, 2, … cheapest moves, for as long as they fit."""
        follow = self._behind.follow
        nodes, moves = np.nonzero(follow >= 0)
        steps = self.puzzle.costs[moves] // self.puzzle.cheapest
        ending = np.zeros((MOST_FILTERS, len(follow)))
        ending[0, 0] = len(self.puzzle.goals)
        counts = [ending[0, 0]]
        for radius in range(1, MOST_FILTERS):
            fit = steps <= radius
            earlier = ending[radius - steps[fit], nodes[fit]]
            ending[radius] = np.bincount(follow[nodes, moves][fit], earlier, len(follow))
            counts.append(counts[-1] + ending[radius].sum())
            if 64 * sum(map(_filter_words, counts)) > FILTER_BITS:
                return counts[:-1]
        return counts

    def _filters(self, count: int) -> tuple[Ints, Ints]:
        """Return the first filters. Filter r holds all that cost less than r + 1 cheapest moves."""
        with self._building:
            while self._built < count:
                words = np.zeros(self._spans[self._built].sum(), dtype=np.int64)
                words[: len(self._words)] = self._words
                self._fill(words[len(self._words) :], self._built)
                self._words = words
                self._built += 1
            return self._words, self._spans[:count]

    def _fill(self, words: Ints, radius: int) -> None:
        limit = (radius + 1) * self.puzzle.cheapest - 1
        marked = 0
        for goal in self.bonds.on_table(self.puzzle.goals):
            stacks = _stacks(self._behind, goal, limit, radius + 1, 0)
            while stacks:
                _take_turns(partial(_mark, self._behind, words), stacks, TURNS[1], marked)
                marked += _collect_work(stacks)
                stacks = [stack for stack in stacks if stack.counters[DEPTH] >= 0]
                report("Marking the states near a goal", marked, self._states[radius])

    def narrow(self, start: Ints, known: Bracket, most_work: float) -> Bracket:
        """Raise the lower bound until it meets a route, or the work is done.

        Filters count as work whether or not an earlier search left them built.
        """
        filters = 1
        stride = self.puzzle.cheapest
        last_work = 0
        while not known.is_closed and most_work > 0:
            worthwhile = min(FORESIGHT * last_work, MARKS_PER_STEP * most_work / 2)
            while filters < len(self._states) and self._states[filters] <= max(
                worthwhile, BRANCHES
            ):
                most_work -= self._states[filters] / MARKS_PER_STEP
                filters += 1
            limit = int(min(known.lower + stride, known.upper)) - 1
            known, work = self._round(start, known, limit, self._filters(filters), most_work)
            most_work -= work
            if work == last_work:  # Dear moves have yet to come within reach.
                stride = min(2 * stride, int(self.puzzle.costs.max()))
            last_work = max(work, 1)
        return known

    def _round(
        self, start: Ints, known: Bracket, limit: int, filters: tuple[Ints, Ints], most_work: float
    ) -> tuple[Bracket, float]:
        """Look for the cheapest route within the limit. Return what is then known, and the work."""
        pruning = self._pruning(filters)
        gaps = int(self.bonds.gaps(start)) if pruning.changes.size else 0
        depth = min(limit // self.puzzle.cheapest + 1, DEEPEST)
        stacks = _stacks(self._ahead, self.bonds.on_table(start), limit, depth, gaps)
        search = partial(_search, self._ahead, pruning, int(known.lower))
        work = 0
        while stacks:
            if work >= most_work or any(stack.counters[DEPTH] == DEEPEST for stack in stacks):
                return known, math.inf
            turn = min(max(work // LANE_COUNT // 4, TURNS[0]), TURNS[1])
            _take_turns(search, stacks, turn, work)
            work += _collect_work(stacks)
            for stack in stacks:
                if stack.counters[BEST_LENGTH]:
                    route = stack.best[: stack.counters[BEST_LENGTH]].tolist()
                    known = known.narrowed(Bracket(0, self.puzzle.cost(route), route))
            if known.is_closed:
                return known, work
            stacks = [stack for stack in stacks if stack.counters[DEPTH] >= 0]
            for stack in stacks:
                stack.counters[LIMIT] = min(limit, known.upper - 1)
            report(_activity(known, limit // self.puzzle.cheapest), work)
        return known._replace(lower=min(limit + 1, known.upper)), work

    def _pruning(self, filters: tuple[Ints, Ints]) -> Pruning:
        bonds = self.bonds
        changes = bonds.changes
        if changes.shape[1] > DENSE_CHANGES:
            changes = changes[:, :0].copy()
        gap_costs = whole_bounds(np.arange(len(bonds.pairs) + 1) * bonds.cost_per_gap)
        goals = bonds.on_table(self.puzzle.goals)
        return Pruning(goals, changes, bonds.is_gap, gap_costs.astype(np.int64), filters)


def _activity(known: Bracket, depth: int) -> str:
    best = "" if known.route is None else f", best so far {len(known.route)} moves"
    return f"Trying all routes {depth} deep{best}"


def _filter_words(states: float) -> int:
    least, most = BITS_PER_STATE
    bits = max(least * states, min(most * states, FILTER_BITS / most))
    return math.ceil(bits / 64)


def _tree(words: ShortWords, slots: Ints) -> Tree:
    puzzle = words.puzzle
    shifted = puzzle.moves[:, slots] != slots
    shifts = np.zeros((len(shifted), shifted.sum(axis=1).max(), 2), dtype=np.uint32)
    for move, row in enumerate(shifted):
        shifts[move, : row.sum(), 0] = slots[row]
        shifts[move, : row.sum(), 1] = puzzle.moves[move, slots[row]]
    wide = [depth for depth, count in enumerate(words.counts) if count >= BRANCHES]
    return Tree(
        np.ascontiguousarray(puzzle.moves, dtype=np.uint32),
        puzzle.costs,
        puzzle.cheapest,
        words.follow,
        random_keys(puzzle.size),
        slots,
        shifted.sum(axis=1),
        shifts,
        min(wide, default=len(words.counts) - 1),
    )


def _stacks(tree: Tree, root: Ints, limit: int, depth: int, gaps: int) -> list[Stack]:
    """Return a stack for each lane, at the root of a tree that is cut at the cost `limit`."""
    stacks = []
    for lane in range(LANE_COUNT):
        stack = Stack(
            colours=np.tile(root, (depth + 1, 1)),
            frames=np.zeros((depth + 1, UNTRIED + 1), dtype=np.int64),
            children=np.zeros((depth + 1, len(tree.moves)), dtype=np.uint32),
            hashes=np.zeros(max(len(tree.moves), QUEUE), dtype=np.int64),
            best=np.zeros(depth + 1, dtype=np.int64),
            counters=np.array([lane, 0, 0, 0, limit, limit, 0]),
        )
        stack.frames[0] = 0, 0, gaps, (tree.keys * root[:-1])[tree.slots].sum(), 0, -1
        stacks.append(stack)
    return stacks


def _take_turns(
    run: Callable[[Stack, int], None], stacks: list[Stack], turn: int, work: int
) -> None:
    """Let each lane try `turn` children; on threads, once the work so far shows that it pays."""
    if work >= BLOCK:
        threaded(lambda stack: run(stack, turn), stacks)
    else:
        for stack in stacks:
            run(stack, turn)


def _collect_work(stacks: list[Stack]) -> int:
    return sum(int(stack.counters[WORK]) for stack in stacks)


@helper
def _child_hash(tree: Tree, colours: Ints, parent_hash: int, move: int) -> int:
    total = parent_hash
    for row in range(tree.shift_counts[move]):
        slot = tree.shifts[move, row, 0]
        source = tree.shifts[move, row, 1]
        total += tree.keys[slot] * (np.int64(colours[source]) - np.int64(colours[slot]))
    return total


@helper
def _word_and_bits(key: int, words: int) -> tuple[int, int]:
    """Return which of a filter's words stands for a hash, and three bits of that word."""
    key = (key ^ (key >> 32)) * 0x2545F4914F6CDD1D
    bits = (1 << ((key >> 14) & 63)) | (1 << ((key >> 20) & 63)) | (1 << ((key >> 26) & 63))
    return (((key >> 32) & 0xFFFFFFFF) * words) >> 32, bits


@helper
def _next_branch(tree: Tree, stack: Stack, depth: int) -> int:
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
        for place in range(tree.moves.shape[1]):
            stack.colours[depth + 1, place] = stack.colours[depth, tree.moves[move, place]]
        frames[depth + 1, SPENT] = frames[depth, SPENT] + tree.costs[move]
        frames[depth + 1, NODE] = tree.follow[frames[depth, NODE], move]
        frames[depth + 1, HASH] = _child_hash(tree, stack.colours[depth], frames[depth, HASH], move)
        frames[depth + 1, MOVE] = move
        return depth + 1
    return -1


def _mark_states(tree: Tree, words: Ints, stack: Stack, turn: int) -> None:
    """Put the next states of the lane's tree in the filter."""
    depth = stack.counters[DEPTH]
    limit = stack.counters[LIMIT]
    queue = stack.hashes
    for place in range(QUEUE):
        queue[place] = stack.frames[0, HASH]
    work = 0
    while depth >= 0 and work < turn:
        frame = stack.frames[depth]
        colours = stack.colours[depth]
        untried = 0
        for move in range(len(tree.moves)):
            spent = frame[SPENT] + tree.costs[move]
            if spent > limit or tree.follow[frame[NODE], move] < 0:
                continue
            word, bits = _word_and_bits(queue[work % QUEUE], len(words))
            set_bits(words, word, bits)
            queue[work % QUEUE] = _child_hash(tree, colours, frame[HASH], move)
            prefetch(words, _word_and_bits(queue[work % QUEUE], len(words))[0])
            work += 1
            stack.children[depth, untried] = move
            untried += spent + tree.cheapest <= limit
        frame[UNTRIED] = untried
        depth = _next_branch(tree, stack, depth)
    for place in range(QUEUE):
        word, bits = _word_and_bits(queue[place], len(words))
        set_bits(words, word, bits)
    stack.counters[DEPTH] = depth
    stack.counters[WORK] = work


@helper
def _is_goal(colours: Ints, goals: Ints) -> bool:
    for goal in range(len(goals)):
        place = 0
        while place < len(colours) and colours[place] == goals[goal, place]:
            place += 1
        if place == len(colours):
            return True
    return False


@helper
def _list_children(tree: Tree, pruning: Pruning, stack: Stack, depth: int, limit: int) -> int:
    """List the moves from a state that may lead to a goal within the limit. Return the work."""
    frame = stack.frames[depth]
    colours = stack.colours[depth]
    words, spans = pruning.filters
    reach = len(spans) * tree.cheapest
    count = 0
    for move in range(len(tree.moves)):
        left = limit - frame[SPENT] - tree.costs[move]
        gaps = frame[GAPS] + change_in_gaps(colours, move, pruning.changes, pruning.is_gap)
        stack.children[depth, count] = move
        count += (pruning.gap_costs[gaps] <= left) & (tree.follow[frame[NODE], move] >= 0)

    # All the children's words are asked for before any is read, so that the waits overlap.
    for child in range(count):
        move = stack.children[depth, child]
        left = limit - frame[SPENT] - tree.costs[move]
        if left < reach:
            radius = np.uint64(left) // np.uint64(tree.cheapest)
            stack.hashes[child] = _child_hash(tree, colours, frame[HASH], move)
            word, _ = _word_and_bits(stack.hashes[child], spans[radius, 1])
            prefetch(words, spans[radius, 0] + word)
    untried = 0
    for child in range(count):
        move = stack.children[depth, child]
        left = limit - frame[SPENT] - tree.costs[move]
        stack.children[depth, untried] = move
        if left < reach:
            radius = np.uint64(left) // np.uint64(tree.cheapest)
            word, bits = _word_and_bits(stack.hashes[child], spans[radius, 1])
            untried += words[spans[radius, 0] + word] & bits == bits
        else:
            untried += 1
    frame[UNTRIED] = untried
    return count + len(tree.moves) // 4 + 1


def _search_states(tree: Tree, pruning: Pruning, lower: int, stack: Stack, turn: int) -> None:
    """Go on through the lane's tree, keeping the cheapest route. None costs less than `lower`."""
    frames = stack.frames
    depth = stack.counters[DEPTH]
    work = 0
    while 0 <= depth < DEEPEST and work < turn:
        spent = frames[depth, SPENT]
        if depth:
            parent = stack.colours[depth - 1]
            change = change_in_gaps(parent, frames[depth, MOVE], pruning.changes, pruning.is_gap)
            frames[depth, GAPS] = frames[depth - 1, GAPS] + change
        is_new_best = spent >= lower and _is_goal(stack.colours[depth], pruning.goals)
        if is_new_best and spent <= stack.counters[LIMIT]:
            for step in range(depth):
                stack.best[step] = frames[step + 1, MOVE]
            stack.counters[BEST_LENGTH] = depth
            stack.counters[LIMIT] = spent - 1
            if spent == lower:
                break
        # Above the split all lanes must see the same branches, so they keep the round's limit.
        limit = stack.counters[LIMIT] if depth >= tree.split_depth else stack.counters[ROUND_LIMIT]
        work += _list_children(tree, pruning, stack, depth, limit)
        depth = _next_branch(tree, stack, depth)
    stack.counters[DEPTH] = depth
    stack.counters[WORK] = work


_mark = kernel(_mark_states, _nrt=False)
_search = kernel(_search_states, _nrt=False)
