"""Todd–Coxeter coset enumeration: one run of it, and the memory that it runs in."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cayley.groups.presented.enumeration import kernels as k
from cayley.groups.presented.enumeration.spelling import Spelling
from solvers.support.numbers import Ints


class CosetStrategy(NamedTuple):
    """How an enumeration chooses what to do next."""

    look_ahead_at: int = k.ROW
    """How many live cosets start the first look-ahead."""
    deduces: bool = False
    """Whether the relators are traced through each new edge."""
    fills_rows_first: bool = False


HLT = CosetStrategy(look_ahead_at=2_000)
FELSCH = CosetStrategy(deduces=True, fills_rows_first=True)
HLT_WITH_DEDUCTIONS = CosetStrategy(deduces=True)

_DEDUCTIONS = 1 << 16
"""Room on the stack of new edges. Any that are dropped are made up for by the final scan."""
_INTERPRETED_STRETCH = 2_000
"""The work of one call while the kernel is interpreted."""
_COLLAPSE_STRETCH = 20_000_000
"""The work between two returns to Python in `collapse`, where Ctrl-C is heard."""
_GROWTH = 4
"""A full table is replaced by one this many times as large."""
_FEWEST_CELLS = 4096
_NARROW_FROM = 1 << 20
"""From this many cells, half the memory is worth compiling the kernel for 32 bits as well."""
_COMPACT_BELOW, _COMPACT_FULL_BELOW = 3 / 8, 7 / 8
"""A table is compacted if less than this part is live: while it may grow, and once it may not."""
_CACHE_BYTES = 8_000_000
_SCANNING_WAIT, _DEDUCING_WAIT = 0.4, 1.0
"""Each doubling of the table beyond that adds this to the cost of a step, in waits for memory.
Deductions jump about more than scans do."""
_BLOCK_ROWS = 8192
"""Compacting takes this many rows at a time, so as to need no second table."""
_PADDING = 32
"""Cells of 8 bytes that cover a cache line, and those that a processor fetches along with it."""


class CosetAction(NamedTuple):
    """An action on the pairs (c, t) of a coset and one of `order` points; 0 is all the integers.

    Column x takes c to targets[c, x]. It adds twists[c, x] to t or, if there are `maps`, takes t
    to maps[twists[c, x], t].
    """

    targets: Ints
    twists: Ints
    order: int
    maps: Ints | None = None

    def size(self) -> int | float:
        return len(self.targets) * self.order or math.inf

    def twist_maps(self) -> Ints:
        """Return where each twist takes each point."""
        if self.maps is not None:
            return self.maps
        twice = np.tile(np.arange(self.order, dtype=np.int32), 2)
        return np.lib.stride_tricks.sliding_window_view(twice, self.order)[:-1]

    def table(self) -> Ints:
        """Return the action by state and column, where (c, t) is the state c·order + t."""
        table = self.twist_maps()[self.twists.T.copy()]
        table += (self.targets.T * self.order)[:, :, None]
        return table.reshape(len(table), -1).T


class CosetPlan(NamedTuple):
    """One enumeration to try."""

    subgroup: Sequence[str]
    twisted: bool
    """Whether the subgroup is cyclic, and the result is to be the action on the whole group."""
    strategy: CosetStrategy


class CosetEnumeration:
    """Follows one plan within so many bytes. It can be stopped and resumed."""

    def __init__(self, spelling: Spelling, plan: CosetPlan, memory: int) -> None:
        self.words = spelling.traced(plan.subgroup, plan.twisted, plan.strategy.deduces)
        self.width = len(spelling.inverse) + 1
        self.large_cell = np.dtype(np.int32 if plan.subgroup and not plan.twisted else np.int64)
        self.most_cells = min(memory // self.large_cell.itemsize, k.ROW)
        self.margin = self.width * (sum(map(len, [*spelling.relators, *plan.subgroup])) + 1)
        """The most cells that scanning one coset can add."""
        self.closed = False
        self.failed = False

        self.table: Ints = np.zeros(2 * self.width, np.int64)
        self.queue = np.zeros(0, np.int32)
        self.stack = np.empty(_DEDUCTIONS, np.int64)
        self.gaps = _on_own_cache_lines(k.GAPS)
        self.state = _on_own_cache_lines(k.REGISTERS)
        self.state[[k.WIDTH, k.SCANNED, k.FILLED]] = self.width
        self.state[k.END] = 2 * self.width
        self.state[k.LIVE] = 1
        self.state[k.ORDER] = not plan.twisted
        self.state[k.SUBGROUP] = self.words.first[self.width]
        self.state[[k.LOOK_AT, k.DEDUCE, k.FELSCH]] = plan.strategy

    @property
    def work(self) -> int:
        """The steps taken so far."""
        return int(self.state[k.WORK])

    @property
    def live(self) -> int:
        return int(self.state[k.LIVE])

    @property
    def step_cost(self) -> float:
        """How many steps in a small table take as long as one step now."""
        doublings = (int(self.state[k.END]) * self.table.itemsize // _CACHE_BYTES).bit_length()
        return 1 + doublings * (_DEDUCING_WAIT if self.state[k.DEDUCE] else _SCANNING_WAIT)

    def load(self, table: Ints) -> None:
        """Start from a complete table, by coset and column."""
        count = len(table)
        self.table = np.zeros((count + 1) * self.width + self.margin, dtype=np.int32)
        self.table.reshape(-1, self.width)[1 : count + 1, :-1] = (table + 1) * self.width
        self.queue = np.empty(count, dtype=np.int32)
        self.state[k.END] = (count + 1) * self.width
        self.state[k.LIVE] = count
        self.state[k.LOOK_AT] = k.ROW

    def run(self, work: int) -> CosetAction | None:
        """Go on until about this much work is done in all, and return the action if it closes."""
        while self.work < work and not (self.closed or self.failed):
            outcome = self._advance(work)
            self.failed = bool(self.state[k.OVERFLOW])
            self.closed = outcome == k.CLOSED and not self.failed
            if outcome == k.FULL:
                self._make_room()
        return self._action() if self.closed else None

    def _advance(self, until: int) -> int:
        arrays = k.CosetArrays(self.table, self.queue, self.stack, self.gaps, self.state)
        if not k.advance.interprets(max(_INTERPRETED_STRETCH, self.margin // self.width)):
            return int(k.advance.compiled(arrays, self.words, self.margin, until))
        # The items of a memoryview are plain integers, which are quicker than NumPy's.
        views = k.CosetArrays._make(array.data for array in arrays)
        words = k.TracedWords._make(array.data for array in self.words)
        until = min(until, self.work + _INTERPRETED_STRETCH)
        return int(k.advance.interpreted(views, words, self.margin, until))

    def _make_room(self) -> None:
        may_grow = len(self.table) < self.most_cells
        live_cells = self.live * self.width + self.margin
        if live_cells < len(self.table) * (_COMPACT_BELOW if may_grow else _COMPACT_FULL_BELOW):
            self._compact()
        elif may_grow:
            self._grow()
        else:
            self.failed = True

    def _grow(self) -> None:
        # Sizes count down from the largest, so that the old table is always small beside the new.
        end = int(self.state[k.END])
        cells = self.most_cells
        while cells // _GROWTH > max(len(self.table), end + self.margin, _FEWEST_CELLS):
            cells //= _GROWTH
        larger = np.zeros(cells, dtype=self.large_cell if cells > _NARROW_FROM else np.int64)
        larger[:end] = self.table[:end]
        self.table = larger
        self.queue = np.empty(cells // self.width, dtype=np.int32)

    def _compact(self) -> Ints:
        """Move the live rows to the front, in order, and return them."""
        width = self.width
        rows = self.table[: self.state[k.END]].reshape(-1, width)
        if len(rows) == self.live + 1:
            return rows[1:]
        blocks = [slice(at, at + _BLOCK_ROWS) for at in range(0, len(rows), _BLOCK_ROWS)]
        is_live = np.concatenate([rows[block, -1] & k.DEAD == 0 for block in blocks])
        place = np.zeros(len(rows) + 1, dtype=np.int32)
        np.cumsum(is_live, out=place[1:])
        for block in blocks:
            kept = rows[block].compress(is_live[block], axis=0)
            marks = kept[:, -1].copy()
            kept[:, -1] = 0
            old = kept & k.ROW
            kept += place[old // width] * width - old
            kept[:, -1] = marks
            rows[place[block.start] :][: len(kept)] = kept
        rows[place[-1] :] = 0
        cursors = [k.SCANNED, k.FILLED, k.LOOKED, k.END]
        self.state[cursors] = place[self.state[cursors] // width] * width
        self.state[k.GAP_OUT] = self.state[k.GAP_IN]
        return rows[1 : place[-1]]

    def _action(self) -> CosetAction:
        entries = self._compact()[:, :-1]
        targets = entries.astype(np.int32) // self.width - 1
        order = int(self.state[k.ORDER])
        if order == 1:
            return CosetAction(targets, np.zeros(entries.shape, np.int8), order)
        twists = (entries >> k.TWIST).astype(np.int32)
        if 0 < order <= k.ROW:
            twists %= order
        return CosetAction(targets, twists, order)


def _on_own_cache_lines(cells: int) -> Ints:
    """Return zeros that can be written often without slowing an enumeration on another thread."""
    return np.zeros(cells + 2 * _PADDING, dtype=np.int64)[_PADDING:-_PADDING]


def collapse(whole: CosetAction, spelling: Spelling) -> CosetAction | None:
    """Return the action on the subgroup's cosets, given the action on the whole group."""
    # The relators close already, so only the subgroup's generators are left to trace.
    plan = CosetPlan(spelling.subgroup, False, HLT)
    run = CosetEnumeration(replace(spelling, relators=[]), plan, memory=np.int32().itemsize * k.ROW)
    run.load(whole.table())
    found = None
    while not found and not run.failed:
        found = run.run(run.work + _COLLAPSE_STRETCH)
    return found
