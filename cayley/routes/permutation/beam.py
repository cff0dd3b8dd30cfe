"""Beam search: move by move, keep the new states that a guide scores lowest."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from cayley.routes.permutation.patterns import lanes_for
from cayley.routes.permutation.pieces import Pieces
from cayley.routes.permutation.puzzle import random_keys, row_keys
from solvers.support.jit import kernel
from solvers.support.jit.intrinsics import prefetch
from solvers.support.numbers import Flags, Ints
from solvers.support.progress import report
from solvers.support.threads import in_blocks

__all__ = ["BeamSearch", "Descent", "Guide"]

BARRED = 1 << 30
"""The score of a move that undoes the last, or that only pads a row."""
MOST_SURCHARGE = 1 << 20
"""The most that one move adds to a score, so that sums stay far below BARRED."""
SAMPLE = 512
"""How many states' scores are sorted to find the score that admits enough children."""
SURPLUS = 1.2
"""Children are tried in this proportion to those wanted, since some have been seen before."""
FULL = 0.9
"""A beam this full is not worth another pass over the scores."""
SLOTS_PER_STATE = 8
"""States are remembered for about this many levels, after which few are met again."""
LEAST_SLOTS = 1 << 18
"""A narrow beam remembers for longer, which takes it across plateaus."""
MOST_SLOTS = 1 << 25
"""A quarter of a gigabyte."""
LOOKUPS_PER_OPERATION = 4
"""Look-ups are so quick that waking a thread takes this many times as many as other operations."""
AHEAD = 16
"""How many states ahead memory is asked for, so that it has come when it is needed."""
ARRIVALS = 64
"""How many states that reach the ball round the goals together are compared by cost."""
TARGET_PLACES = 1 << 25
"""The ball round the goals holds this many pieces' places while it is built."""
TARGET_STATES = 1 << 20
"""The most states in that ball. A larger one saves too little to repay its cache misses."""


class Guide(Protocol):
    """An estimate of how far states are from a goal, which need not be a bound."""

    move_score: float
    """About how much the score falls with each cheapest move towards a goal."""
    work: int
    """About how many look-ups it takes to score the children of one state."""

    def add_scores(self, states: Ints, scores: Ints) -> None:
        """Add to scores[i, m] the score of state i after move m."""


class Descent(NamedTuple):
    """The outcome of a beam search."""

    route: list[int]
    """Moves to a goal if it `arrived`, or else to the best state that has a goal's parities."""
    arrived: bool
    levels: int


class ChildMaker:
    """Children of states, each named by a number: its parent's row × `lanes` + its move."""

    def __init__(self, pieces: Pieces, images: Ints) -> None:
        self.images = images
        self.lanes = lanes_for(len(images))
        # Zobrist's hash. Pieces that look alike share keys, so exchanging them changes nothing.
        self.keys = random_keys(pieces.puzzle.colour_count + 1, images.shape[1])[pieces.colours]

    def hash(self, states: Ints) -> Ints:
        """Return a hash of each state."""
        return np.asarray(self.keys[np.arange(len(self.keys)), states].sum(axis=1))

    def hash_children(self, states: Ints, children: Ints) -> Ints:
        """Return the hash of each child."""
        hashes = np.empty(len(children), dtype=np.int64)
        _hash_children(states, children, self.lanes, self.images, self.keys, hashes)
        return hashes

    def make_children(self, states: Ints, children: Ints) -> Ints:
        """Return the state of each child."""
        made = np.empty((len(children), states.shape[1]), dtype=states.dtype)

        def make(low: int, high: int) -> None:
            _make_children(states, children[low:high], self.lanes, self.images, made[low:high])

        in_blocks(make, 0, len(children), states.shape[1])
        return made

    def trace(self, history: list[Ints], row: int) -> list[int]:
        """Return the moves that made a state of the last level, the last first."""
        moves = []
        for children in reversed(history):
            row, move = divmod(int(children[row]), self.lanes)
            moves.append(move)
        return moves


class Target:
    """The states within a few moves of a goal, by hash. A beam that meets one has arrived."""

    def __init__(self, pieces: Pieces) -> None:
        self._maker = maker = ChildMaker(pieces, pieces.preimages)
        room = min(TARGET_STATES, TARGET_PLACES // pieces.homes.shape[1])
        seen = np.zeros(2 * TARGET_STATES, dtype=np.int64)
        moves = np.arange(len(pieces.images))
        states = pieces.homes
        layers = [maker.hash(states)]
        _keep_unseen(layers[0], seen)
        self._history: list[Ints] = []
        while 0 < len(states) * len(moves) <= room:
            children = (maker.lanes * np.arange(len(states))[:, None] + moves).ravel()
            hashes = maker.hash_children(states, children)
            unseen = _keep_unseen(hashes, seen)
            self._history.append(children[unseen].astype(np.int32))
            layers.append(hashes[unseen])
            states = maker.make_children(states, children[unseen])
            room -= len(states)
        self._layers = layers
        # Where two states want one slot, the nearer gets it.
        self._slots = np.zeros(1 << (2 * sum(map(len, layers))).bit_length(), dtype=np.int64)
        for hashes in reversed(layers):
            _keep_unseen(hashes, self._slots)

    def holds(self, hashes: Ints) -> Flags:
        """Return whether each hash is that of a state in the ball."""
        return np.asarray(self._slots.take(hashes & (len(self._slots) - 1)) == hashes)

    def route(self, key: int) -> list[int]:
        """Return moves to a goal from the state in the ball that has this hash."""
        depth = next(depth for depth, hashes in enumerate(self._layers) if key in hashes)
        row = int(np.argmax(self._layers[depth] == key))
        return self._maker.trace(self._history[:depth], row)


class BeamSearch:
    """What all beam searches on one puzzle share."""

    def __init__(self, pieces: Pieces, patience: int) -> None:
        self.pieces = pieces
        self.patience = patience
        """A beam has stalled once its best score has stood for this many moves."""
        self.maker = ChildMaker(pieces, pieces.images)
        self.target = Target(pieces)
        numbers = {key: move for move, key in enumerate(row_keys(pieces.images))}
        self.undoing = np.array([numbers.get(key, -1) for key in row_keys(pieces.preimages)])
        """For each move, the move that undoes it, or −1."""

    def descend(
        self,
        start: Ints,
        guide: Guide,
        width: int,
        most_levels: float,
        cost_weight: float,
        activity: str,
    ) -> Descent:
        """Search from an arrangement. `cost_weight` is that of the cost so far, in a score."""
        beam = Beam(self, start, guide, width, cost_weight)
        record = math.inf
        record_level = 0
        refuge = (math.inf, 0, 0)  # The score, level and row of the best state to stop at.
        while len(beam.states):
            level = len(beam.history)
            route = beam.route_through_target()
            if route is not None:
                return Descent(route, True, level)
            if level >= min(most_levels, record_level + self.patience):
                break
            if level and beam.scores.min() < record:
                record = beam.scores.min()
                record_level = level
            refuge = min(refuge, beam.best_with_goal_parities())
            report(activity, level)
            beam.advance()
        _, level, row = refuge
        return Descent(beam.route_to(level, row), False, len(beam.history))


class Beam:
    """The states of one search at its latest level, and the moves that led to them."""

    def __init__(
        self, search: BeamSearch, start: Ints, guide: Guide, width: int, cost_weight: float
    ) -> None:
        self.search = search
        self.guide = guide
        self.width = width
        pieces = search.pieces
        self.states = pieces.locate(start)[None]
        self.hashes = search.maker.hash(self.states)
        self.scores = np.full(1, BARRED)
        self.parities = np.full(1, pieces.parities(start))
        self.history: list[Ints] = []
        self._last_moves = np.full(1, -1)

        slots = min(max(LEAST_SLOTS, SLOTS_PER_STATE * width), MOST_SLOTS)
        self._seen = np.zeros(1 << (slots - 1).bit_length(), dtype=np.int64)
        _keep_unseen(self.hashes, self._seen)

        costs = pieces.puzzle.costs / pieces.puzzle.cheapest
        surcharges = np.rint(cost_weight * guide.move_score * (costs - 1))
        self._surcharges = np.full(search.maker.lanes, BARRED, dtype=np.int32)
        self._surcharges[: len(costs)] = np.minimum(surcharges, MOST_SURCHARGE)
        self._charged = np.zeros(1, dtype=np.int32)
        """What each state's moves have cost beyond the cheapest, in the guide's units."""

    def advance(self) -> None:
        """Replace the states by the best of their children that have not been seen."""
        maker = self.search.maker
        scores = self._score_children()
        children, self.hashes = self._select(scores)
        parents, moves = np.divmod(children.astype(np.int32), np.int32(maker.lanes))
        self.states = maker.make_children(self.states, children)
        self._charged = self._charged.take(parents) + self._surcharges.take(moves)
        self.scores = scores.take(children) - self._charged
        self._charged -= self._charged.min(initial=BARRED)
        self.parities = self.parities.take(parents) ^ self.search.pieces.move_parities.take(moves)
        self._last_moves = moves
        self.history.append(children.astype(np.int32))

    def _score_children(self) -> Ints:
        scores = np.empty((len(self.states), len(self._surcharges)), dtype=np.int32)
        barred = np.append(self.search.undoing, -1).take(self._last_moves)

        def score(low: int, high: int) -> None:
            block = slice(low, high)
            _start_scores(self._charged[block], self._surcharges, barred[block], scores[block])
            self.guide.add_scores(self.states[block], scores[block])

        in_blocks(score, 0, len(scores), self.guide.work / LOOKUPS_PER_OPERATION)
        return scores

    def _select(self, scores: Ints) -> tuple[Ints, Ints]:
        """Return the children to keep, and their hashes, taking one band of scores at a time."""
        stride = 1 + len(scores) // SAMPLE
        sample = np.sort(scores[::stride], axis=None)
        children = []
        hashes = []
        room = self.width
        floor = -1
        surplus = SURPLUS
        while room > (1 - FULL) * self.width and floor < BARRED - 1:
            rank = np.searchsorted(sample, floor, side="right") + int(surplus * room / stride)
            ceiling = min(int(sample[rank]), BARRED - 1) if rank < len(sample) else BARRED - 1
            band, band_hashes = self._band(scores, floor, ceiling, math.ceil(2 * surplus * room))
            unseen = _keep_unseen(band_hashes, self._seen)
            children.append(band[unseen])
            hashes.append(band_hashes[unseen])
            room -= len(children[-1])
            floor = ceiling
            surplus *= 2
        return np.concatenate(children), np.concatenate(hashes)

    def _band(self, scores: Ints, floor: int, ceiling: int, most: int) -> tuple[Ints, Ints]:
        """Return the children with scores in (floor, ceiling], and their hashes."""
        lanes = scores.shape[1]

        def find(low: int, high: int) -> Ints:
            block = scores[low:high]
            inside = np.flatnonzero((block > floor) & (block <= ceiling))
            return np.asarray(low * lanes + inside)

        band = np.concatenate(in_blocks(find, 0, len(scores), lanes))
        if len(band) > most:  # Many are tied at the ceiling, and an even spread of them will do.
            tied = scores.take(band) == ceiling
            band = np.concatenate([band[~tied], band[tied][:: 2 * len(band) // most]])

        def hash_children(low: int, high: int) -> Ints:
            return self.search.maker.hash_children(self.states, band[low:high])

        return band, np.concatenate(in_blocks(hash_children, 0, len(band), self.states.shape[1]))

    def route_to(self, level: int, row: int) -> list[int]:
        """Return the moves from the start to a state of some level."""
        return self.search.maker.trace(self.history[:level], row)[::-1]

    def route_through_target(self) -> list[int] | None:
        """Return the cheapest route through a state that is in the ball round the goals, if any."""
        target = self.search.target
        routes = [
            self.route_to(len(self.history), row) + target.route(self.hashes[row])
            for row in np.flatnonzero(target.holds(self.hashes))[:ARRIVALS].tolist()
        ]
        return min(routes, key=self.search.pieces.puzzle.cost, default=None)

    def best_with_goal_parities(self) -> tuple[float, int, int]:
        """Return the score, level and row of the best state that even permutations could solve."""
        rows = np.flatnonzero(np.isin(self.parities, self.search.pieces.goal_parities))
        if not len(rows):
            return math.inf, 0, 0
        row = int(rows[self.scores.take(rows).argmin()])
        return float(self.scores[row]), len(self.history), row


@kernel
def _start_scores(charged: Ints, surcharges: Ints, barred: Ints, scores: Ints) -> None:
    """Write the part of each child's score that is not the guide's."""
    for state in range(len(scores)):
        for move in range(len(surcharges)):
            scores[state, move] = charged[state] + surcharges[move]
        if barred[state] >= 0:
            scores[state, barred[state]] = BARRED


@kernel
def _hash_children(
    states: Ints, children: Ints, lanes: int, images: Ints, keys: Ints, hashes: Ints
) -> None:
    for number, child in enumerate(children):
        parent, move = divmod(np.uint32(child), np.uint32(lanes))
        total = 0
        for piece in range(states.shape[1]):
            total += keys[piece, images[move, states[parent, piece]]]
        hashes[number] = total


@kernel
def _make_children(states: Ints, children: Ints, lanes: int, images: Ints, made: Ints) -> None:
    for number, child in enumerate(children):
        parent, move = divmod(np.uint32(child), np.uint32(lanes))
        for piece in range(states.shape[1]):
            made[number, piece] = images[move, states[parent, piece]]


@kernel
def _keep_unseen(hashes: Ints, seen: Ints) -> Flags:
    """Return which hashes are not in `seen`, and put them there in place of older ones."""
    unseen = np.empty(len(hashes), dtype=np.bool_)
    mask = len(seen) - 1
    for number, key in enumerate(hashes):
        prefetch(seen, hashes[min(number + AHEAD, len(hashes) - 1)] & mask)
        unseen[number] = seen[key & mask] != key
        seen[key & mask] = key
    return unseen
