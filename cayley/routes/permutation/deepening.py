"""Proofs of the least cost: iterative deepening A*, meeting the goals' side in the middle.

A branch is cut if it is wasteful, if its gaps would cost too much to close, or if the state is
missing from a Bloom filter of all that are as near to a goal as it must be. A filter may hold a
state that it should not, which costs time, but never lacks one that it should hold.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from cayley.orbits.machines import WORD_BITS
from cayley.routes.permutation.bounds import Bonds
from cayley.routes.permutation.lanes import Lanes, Pruning, Tree, mark, search
from cayley.routes.permutation.puzzle import Bracket, Puzzle, whole_bounds
from cayley.routes.permutation.words import ShortWords
from solvers.support.numbers import Ints
from solvers.support.progress import report

__all__ = ["Deepening"]

SMALL_FILTER = 1_000
"""A filter of so few states is always built."""
FORESIGHT = 18
"""A filter is built if it has no more states than this many times the last round's work. Marking is
quicker than searching, the next round is larger, and later positions use the filter too."""
MARKS_PER_STEP = 2
"""How many states are marked in the time of one step of the search."""
BITS_PER_STATE = (5, 16)
"""A filter's least and most. With the least, about one stray state in ten gets through."""
FILTER_BITS = 14 << 30
"""The size of all the filters together: 1.75 GiB."""
MOST_FILTERS = 64
"""Where more would fit, words multiply so slowly that building each from nothing would not pay."""


class Deepening:
    """Searches on one puzzle, and the filters that they have built so far."""

    def __init__(self, puzzle: Puzzle, words: ShortWords, bonds: Bonds) -> None:
        self.puzzle = puzzle
        self.bonds = bonds
        self._ahead = Tree.of(words)
        self._behind = Tree.of(ShortWords(puzzle.backwards))
        counts = self._count_states()
        sizes = list(_sizes_in_words(counts))
        self._states = counts[: len(sizes)]
        """For each filter that fits, at least the number of its states."""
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
        """Count the words that cost less than 1, 2, … cheapest moves."""
        follow = self._behind.follow
        nodes, moves = np.nonzero(follow >= 0)
        steps = self.puzzle.costs[moves] // self.puzzle.cheapest
        ending = np.zeros((MOST_FILTERS, len(follow)))
        ending[0, 0] = len(self.puzzle.goals)
        counts = [float(ending[0, 0])]
        for radius in range(1, MOST_FILTERS):
            fit = steps <= radius
            earlier = ending[radius - steps[fit], nodes[fit]]
            ending[radius] = np.bincount(follow[nodes, moves][fit], earlier, len(follow))
            counts.append(counts[-1] + float(ending[radius].sum()))
            if counts[-1] > FILTER_BITS:
                break
        return counts

    def _filter_words(self, count: int) -> Ints:
        """Return the first filters. Filter r holds all that cost less than r + 1 cheapest moves."""
        with self._building:
            while self._built < count:
                words = np.zeros(self._spans[self._built].sum(), dtype=np.int64)
                words[: len(self._words)] = self._words
                self._fill(words[len(self._words) :], self._built)
                self._words = words
                self._built += 1
            return self._words

    def _fill(self, words: Ints, radius: int) -> None:
        marked = 0
        for goal in self.puzzle.goals:
            lanes = Lanes(self._behind, goal, (radius + 1) * self.puzzle.cheapest - 1)
            while lanes.stacks:
                lanes.take_turns(partial(mark, self._behind, words))
                report("Marking the states near a goal", marked + lanes.work, self._states[radius])
            marked += lanes.work

    def narrow(self, start: Ints, known: Bracket, most_work: float, parity: int | None) -> Bracket:
        """Raise the lower bound until it meets a route, or the work is done.

        `parity` is that of every route's cost, if they all have the same. Filters count as work
        whether or not an earlier search left them built.
        """
        filters = 1
        stride = self.puzzle.cheapest
        last_work = 0.0
        while True:
            if parity is not None and not known.is_closed:
                known = known._replace(lower=known.lower + (known.lower + parity) % 2)
            if known.is_closed or most_work <= 0:
                return known
            next_states = self._states[filters] if filters < len(self._states) else math.inf
            is_affordable = next_states / MARKS_PER_STEP <= most_work / 2
            if is_affordable and next_states <= max(FORESIGHT * last_work, SMALL_FILTER):
                most_work -= next_states / MARKS_PER_STEP
                filters += 1
                continue
            # A round that takes as long as the next filter would is started again with it.
            allowance = next_states / MARKS_PER_STEP if is_affordable else most_work
            limit = int(min(known.lower + stride, known.upper)) - 1
            known, work = self._round(start, known, limit, filters, allowance)
            most_work -= work
            if work == last_work:  # Dear moves have yet to come within reach.
                stride = min(2 * stride, int(self.puzzle.costs.max()))
            last_work = work

    def _round(
        self, start: Ints, known: Bracket, limit: int, filters: int, most_work: float
    ) -> tuple[Bracket, float]:
        """Look for the cheapest route within the limit. Return what is then known, and the work."""
        lanes = Lanes(self._ahead, self.bonds.on_table(start), limit, int(self.bonds.gaps(start)))
        walk = partial(search, self._ahead, self._pruning(filters), int(known.lower))
        while lanes.stacks and not known.is_closed:
            if lanes.is_too_deep:
                return known, math.inf
            if lanes.work >= most_work:
                return known, lanes.work
            for route in lanes.take_turns(walk):
                known = known.narrowed(Bracket(0, self.puzzle.cost(route), route))
                lanes.lower_limit(int(known.upper) - 1)
            activity = f"Trying all routes {limit // self.puzzle.cheapest} deep"
            report(known.activity(activity), lanes.work)
        return known._replace(lower=min(limit + 1, known.upper)), lanes.work

    def _pruning(self, filters: int) -> Pruning:
        bonds = self.bonds
        gap_costs = whole_bounds(
            np.arange(len(bonds.pairs) + 1, dtype=np.float64) * bonds.cost_per_gap
        )
        changes = bonds.changes
        if gap_costs[-1] <= (filters + 1) * self.puzzle.cheapest:  # The filters see as far.
            changes = changes[:, :0].copy()
        words = self._filter_words(filters)
        goals = bonds.on_table(self.puzzle.goals)
        spans = self._spans[:filters]
        return Pruning(goals, changes, bonds.is_gap, gap_costs.astype(np.int64), words, spans)


def _sizes_in_words(counts: Iterable[float]) -> Iterator[int]:
    """Yield the size of a filter for each number of states, for as long as they fit."""
    least, most = BITS_PER_STATE
    room = float(FILTER_BITS)
    for states in counts:
        bits = min(most * states, room)
        if bits < least * states:
            return
        room -= bits
        yield math.ceil(bits / WORD_BITS)
