"""Todd–Coxeter coset enumeration: one run of it, and the memory that it runs in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from cayley.groups.presented.enumeration import kernels as k
from cayley.words.syllables import Word, peel, product
from solvers.support.numbers import Ints

_LONG_RELATOR, _MOST_ROTATED = 2_000, 100_000
"""Tracing longer relators, or more rotations, at each new edge would cost more than it saves."""

STRATEGIES = {
    "hlt": {k.LOOK_AT: 2_000},
    "felsch": {k.DEDUCE: 1, k.FELSCH: 1},
    "hlt with deductions": {k.DEDUCE: 1},
}


class Cosets(NamedTuple):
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
        return np.ndarray((self.order, self.order), np.int32, twice, strides=(4, 4))

    def table(self) -> Ints:
        """Return the action by state and column, where (c, t) is the state c·order + t."""
        table = self.twist_maps()[self.twists.T.copy()]
        table += (self.targets.T * self.order)[:, :, None]
        return table.reshape(len(table), -1).T


@dataclass(frozen=True)
class Spelling:
    """Words as text, with one character for each column. An involution has only one column."""

    inverse: list[int]
    relators: list[str]
    subgroup: list[str]

    @property
    def generators(self) -> list[str]:
        return [chr(x) for x, back in enumerate(self.inverse) if x <= back]

    @property
    def columns(self) -> list[int]:
        """By letter: 2g for generator g, and 2g + 1 for its inverse."""
        return [y for x in map(ord, self.generators) for y in (x, self.inverse[x])]

    def _stride(self, relator: str) -> int:
        """A power that closes at one coset closes a period later; (st)ⁿ does so at every letter."""
        period = root(relator)
        return 1 if len(period) == 2 and period.translate(self.inverse) == period else len(period)

    def words(self, subgroup: Sequence[str], twist: int, rotations: bool) -> k.Words:
        """Return the arrays for an enumeration in which each of `subgroup` is w to the `twist`."""
        runs: list[list[tuple[int, ...]]] = [[] for _ in range(len(self.inverse) + 2)]
        pieces, at = [], 0
        powers = [word for word in reversed(self.relators) if len(word) >= 3 * self._stride(word)]
        marks = {word: 1 << bit for bit, word in enumerate(powers[:30])}
        rotated = _MOST_ROTATED if rotations else 0
        for relator in self.relators:
            size, period = len(relator), len(root(relator))
            runs[-2].append((at, at + size, 0, self._stride(relator), marks.get(relator, 0)))
            rotate = size <= _LONG_RELATOR and (rotated := rotated - period) >= 0
            backward = relator[::-1].translate(self.inverse) if rotate else relator
            for form in [relator] if backward in relator * 2 else [relator, backward]:
                for i in range(period if rotate else 0):
                    runs[ord(form[i])].append((at + i, at + i + size, 0, period, 0))
                pieces.append(form + form[:period])
                at += size + period
        for word in subgroup:
            runs[-1].append((at, at + len(word), twist, 1, 0))
            pieces.append(word)
            at += len(word)
        inverse = np.array(self.inverse, dtype=np.uint32)
        letters = np.frombuffer("".join(pieces).encode("utf-32-le", "surrogatepass"), np.uint32)
        return k.Words(
            np.column_stack([letters, inverse[letters]]).ravel(),
            np.array([span for run in runs for span in run], dtype=np.int64).ravel(),
            np.array([0, *accumulate(map(len, runs))]),
            inverse,
        )


def spell_out(generators: int, relators: Sequence[Word], subgroup: Sequence[Word]) -> Spelling:
    """Return a presentation as the enumeration reads it."""
    squares = {word[0][0] for word in relators if len(word) == 1 and abs(word[0][1]) == 2}
    columns, inverse = list[int](), list[int]()
    for generator in range(generators):
        pair = [len(inverse), len(inverse) + (generator not in squares)]
        columns += pair
        inverse += sorted(set(pair), reverse=True)

    def reduce(word: Word) -> Word:
        return product([tuple((g, n % 2 if g in squares else n) for g, n in word)])

    def spell(word: Word) -> str:
        return "".join([chr(columns[2 * g + (n < 0)]) * abs(n) for g, n in word])

    spelled = dict.fromkeys(spell(peel(reduce(word))[1]) for word in relators)
    return Spelling(inverse, sorted(filter(None, spelled), key=len), list(map(spell, subgroup)))


def root(text: str) -> str:
    """Return the shortest text of which `text` is a power."""
    return text[: (text * 2).find(text, 1)]


class Enumeration:
    """One strategy over one subgroup. It can be stopped and resumed.

    If `twisted`, the subgroup is cyclic and the result is the action on the whole group.
    """

    _interpreter_allowance = 300_000
    """Python does the process's first work itself, in less time than the kernels take to load."""

    def __init__(
        self, spelling: Spelling, subgroup: Sequence[str], twisted: bool, strategy: str, memory: int
    ) -> None:
        settings = STRATEGIES[strategy]
        self.words = spelling.words(subgroup, twisted, k.DEDUCE in settings)
        self.width = width = len(spelling.inverse) + 1
        self.narrow = bool(subgroup) and not twisted
        self.most_cells = min(memory // (4 if self.narrow else 8), k.ROW)
        self.margin = width * (sum(map(len, [*spelling.relators, *subgroup])) + 1)
        self.state = np.zeros(k.REGISTERS, dtype=np.int64)
        self.state[[k.WIDTH, k.SCANNED, k.FILLED]] = width
        self.state[[k.END, k.LIVE, k.ORDER]] = 2 * width, 1, not twisted
        self.state[[k.SUBGROUP, k.LOOK_AT]] = self.words.first[width], k.ROW
        self.state[list(settings)] = list(settings.values())
        self.table, self.queue = np.zeros(2 * width, np.int64), np.zeros(0, np.int32)
        self.stack, self.gaps = np.empty(1 << 16, np.int64), np.empty(k.GAPS, np.int64)
        self.closed = self.failed = False

    @property
    def work(self) -> int:
        """The steps taken so far."""
        return int(self.state[k.WORK])

    @property
    def live(self) -> int:
        return int(self.state[k.LIVE])

    def load(self, table: Ints) -> None:
        """Start from a complete table, by coset and column."""
        count, width = len(table), self.width
        self.table = np.zeros((count + 1) * width + self.margin, dtype=np.int32)
        self.table.reshape(-1, width)[1 : count + 1, :-1] = (table + 1) * width
        self.queue = np.empty(count, dtype=np.int32)
        self.state[[k.END, k.LIVE, k.LOOK_AT]] = (count + 1) * width, count, k.ROW

    def run(self, work: int) -> Cosets | None:
        """Go on until about this much work is done in all, and return the action if it closes."""
        while self.work < work and not (self.closed or self.failed):
            outcome = self._advance(work)
            self.failed = bool(self.state[k.OVERFLOW])
            self.closed = outcome == k.CLOSED and not self.failed
            if outcome == k.FULL:
                self._make_room()
        return self._cosets() if self.closed else None

    def _advance(self, until: int) -> int:
        arrays: Any = self.table, self.queue, self.stack, self.gaps, self.state
        before, allowance = self.work, Enumeration._interpreter_allowance
        if self.margin > allowance:
            Enumeration._interpreter_allowance = 0
            return k.compiled()(*arrays, self.words, self.margin, until)
        view: Any = memoryview  # Its items are plain integers, which are quicker than NumPy's.
        views: Any = *map(view, arrays), k.Words(*map(view, self.words)), self.margin
        outcome = k.advance(*views, until=min(until, before + allowance))  # type: ignore[misc]
        Enumeration._interpreter_allowance -= self.work - before
        return outcome

    def _make_room(self) -> None:
        live, end = int(self.state[k.LIVE]) * self.width + self.margin, int(self.state[k.END])
        if 8 * live < (7 if len(self.table) == self.most_cells else 3) * len(self.table):
            self._compact()
            return
        cells = self.most_cells
        self.failed = len(self.table) == cells
        while cells // 4 > max(len(self.table), end + self.margin, 4096):
            cells //= 4
        if not self.failed:
            # Half the memory is worth a second compilation only once the table is large.
            cell = np.int32 if self.narrow and cells > 1 << 20 else np.int64
            old, self.table = self.table, np.zeros(cells, dtype=cell)
            self.table[:end] = old[:end]
            self.queue = np.empty(cells // self.width, dtype=np.int32)

    def _compact(self) -> Ints:
        """Move the live rows to the front, in order, and return them."""
        state, width = self.state, self.width
        rows = self.table[: state[k.END]].reshape(-1, width)
        if len(rows) == state[k.LIVE] + 1:
            return rows[1:]
        blocks = [slice(at, at + 8192) for at in range(0, len(rows), 8192)]
        live = np.concatenate([rows[block, -1] & k.DEAD == 0 for block in blocks])
        place = np.zeros(len(rows) + 1, dtype=np.int32)
        np.cumsum(live, out=place[1:])
        for block in blocks:
            kept = rows[block].compress(live[block], axis=0)
            marks = kept[:, -1].copy()
            kept[:, -1] = 0
            old = kept & k.ROW
            kept += place[old // width] * width - old
            kept[:, -1] = marks
            rows[place[block.start] :][: len(kept)] = kept
        rows[place[-1] :] = 0
        cursors = [k.SCANNED, k.FILLED, k.LOOKED, k.END]
        state[cursors] = place[state[cursors] // width] * width
        state[k.GAP_OUT] = state[k.GAP_IN]
        return rows[1 : place[-1]]

    def _cosets(self) -> Cosets:
        entries, order = self._compact()[:, :-1], int(self.state[k.ORDER])
        if order == 1:
            twists: Ints = np.zeros(entries.shape, np.int8)
        else:
            twists = (entries >> 32).astype(np.int32)
        if 1 < order <= k.ROW:
            twists %= order
        return Cosets(entries.astype(np.int32) // self.width - 1, twists, order)


def collapse(whole: Cosets, spelling: Spelling) -> Cosets | None:
    """Return the action on the subgroup's cosets, given the action on the whole group."""
    # The relators close already, so only the subgroup's generators are left to trace.
    run = Enumeration(replace(spelling, relators=[]), spelling.subgroup, False, "hlt", 4 * k.ROW)
    run.load(whole.table())
    while not (found := run.run(run.work + 20_000_000)) and not run.failed:
        pass
    return found
