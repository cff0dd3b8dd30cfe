"""Todd–Coxeter coset enumeration: which enumerations to run, and the memory that they run in.

To list a whole group it is enough to list the cosets of a cyclic subgroup <w>, noting on each edge
a power of w. That is quicker by the order of w, and settles many presentations that defeat a plain
enumeration. No one strategy suits every presentation, so two run side by side.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from cayley.groups import coset_kernels as k
from cayley.syllables import Word, peel, product
from solvers.kernels import threaded
from solvers.numbers import Ints
from solvers.progress import report

_INTERPRETED_WORK = 40_000
"""Python does this much in less time than it takes to load the kernels."""
_LONG_RELATOR = 2_000
"""Tracing every rotation of a longer relator at each new edge would cost more than it saves."""
_STRETCH = 20_000_000
"""The most work between two returns to Python."""

_STRATEGIES = {
    "hlt": {k.LOOK_AT: 2_000},
    "felsch": {k.DEDUCE: 1, k.FELSCH: 1},
    "hlt with deductions": {k.DEDUCE: 1},
}


class Cosets(NamedTuple):
    """An action on the pairs (t, c), where t counts modulo `order`, and 0 is no modulus.

    Column x takes (t, c) to (t + twists[x, c], targets[x, c]).
    """

    targets: Ints
    twists: Ints
    order: int
    columns: list[int]
    """By letter: 2g for generator g, and 2g + 1 for its inverse."""

    def size(self) -> int | float:
        return int(self.targets.shape[1]) * self.order or math.inf

    def table(self) -> Ints:
        """Return the action by state and column, where (t, c) is the state c·order + t."""
        steps = np.arange(2 * self.order, dtype=np.int32) % self.order
        shifted = np.lib.stride_tricks.sliding_window_view(steps, self.order)
        table = shifted[self.twists % self.order]
        table += (self.targets * self.order)[:, :, None]
        return table.reshape(len(table), -1).T


class _Spelling:
    """Relators as text, with one character for each column. An involution has one column."""

    def __init__(self, generators: int, relators: Sequence[Word]) -> None:
        squares = {word[0][0] for word in relators if len(word) == 1 and abs(word[0][1]) == 2}
        self.columns: list[int] = []
        self.inverse: list[int] = []
        for generator in range(generators):
            pair = [len(self.inverse), len(self.inverse) + (generator not in squares)]
            self.columns += pair
            self.inverse += sorted(set(pair), reverse=True)
        reduced = (
            product([tuple((g, n % 2 if g in squares else n) for g, n in word)])
            for word in relators
        )
        spelled = dict.fromkeys(self.spell(peel(word)[1]) for word in reduced)
        self.relators = sorted(filter(None, spelled), key=len)

    def spell(self, word: Word) -> str:
        return "".join(chr(self.columns[2 * g + (n < 0)]) * abs(n) for g, n in word)

    def words(self, subgroup: Sequence[str], twist: int, rotations: bool) -> k.Words:
        """Return the arrays for an enumeration in which each of `subgroup` is w to the `twist`."""
        runs: list[list[tuple[int, ...]]] = [[] for _ in range(len(self.inverse) + 2)]
        pieces, at, mark = [], 0, 1
        for relator in reversed(self.relators):
            size, period = len(relator), _period(relator)
            marked = size >= 5 * period and mark < k.DEAD
            runs[-2].append((at, at + size, 0, period, mark * marked))
            mark <<= marked
            backward = relator[::-1].translate(self.inverse) if size <= _LONG_RELATOR else relator
            for form in [relator] if backward in relator * 2 else [relator, backward]:
                for i in range(period if rotations and size <= _LONG_RELATOR else 0):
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
            np.array([span for run in runs for span in reversed(run)], dtype=np.int64).ravel(),
            np.array([0, *accumulate(map(len, runs))]),
            inverse,
        )


def _period(text: str) -> int:
    return (text * 2).find(text, 1)


class _Enumeration:
    """One strategy over one subgroup. It can be stopped and resumed."""

    def __init__(
        self, spelling: _Spelling, subgroup: Sequence[str], twisted: bool, strategy: str, cells: int
    ) -> None:
        settings = _STRATEGIES[strategy]
        self.words = spelling.words(subgroup, twisted, k.DEDUCE in settings)
        self.width = width = len(spelling.inverse) + 1
        self.most_cells = min(cells, k.ROW)
        self.margin = width * (sum(map(len, [*spelling.relators, *subgroup])) + 1)
        self.state = np.zeros(k.REGISTERS, dtype=np.int64)
        self.state[[k.WIDTH, k.SCANNED, k.FILLED, k.END, k.LIVE]] = (
            width,
            width,
            width,
            2 * width,
            1,
        )
        self.state[[k.ORDER, k.SUBGROUP, k.LOOK_AT]] = not twisted, self.words.first[width], k.ROW
        self.state[list(settings)] = list(settings.values())
        self.table, self.queue = np.zeros(2 * width, np.int64), np.zeros(0, np.int32)
        self.stack, self.gaps = np.empty(1 << 16, np.int64), np.empty(k.GAPS, np.int64)
        self.closed = self.failed = False

    def run(self, work: int, advance: Callable[..., int]) -> int:
        """Do about this much more work, and return how much was done."""
        before = int(self.state[k.WORK])
        while not self.failed:
            arrays = self.table, self.queue, self.stack, self.gaps, self.state
            outcome = advance(*arrays, self.words, self.margin, before + work)
            self.failed = bool(self.state[k.OVERFLOW])
            self.closed = outcome == k.CLOSED and not self.failed
            if outcome != k.FULL:
                break
            self._make_room()
        return int(self.state[k.WORK]) - before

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
            old, self.table = self.table, np.zeros(cells, dtype=np.int64)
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

    def cosets(self, columns: list[int]) -> Cosets:
        entries = self._compact()[:, :-1].T
        targets = (entries.astype(np.int32, order="C") // self.width) - 1
        twists = (entries >> 32).astype(np.int32, order="C")
        return Cosets(targets, twists, int(self.state[k.ORDER]), columns)


class Race:
    """Enumerations of one presentation, two at a time. Any that closes gives the same action."""

    def __init__(
        self, generators: int, relators: Sequence[Word], subgroup: Sequence[Word], memory: int
    ) -> None:
        self.spelling = _Spelling(generators, relators)
        self.waiting = (
            _Enumeration(self.spelling, *plan, cells=memory // 16) for plan in self._plans(subgroup)
        )
        self.running: list[_Enumeration] = []
        self.work = 0

    def _plans(self, subgroup: Sequence[Word]) -> Iterator[tuple[list[str], bool, str]]:
        """Yield subgroups, whether each is one to twist by, and strategies: the likeliest first."""
        spelling = self.spelling
        if subgroup:
            given = list(map(spelling.spell, subgroup))
            yield from ((given, False, strategy) for strategy in _STRATEGIES)
            return
        generators = list(map(chr, spelling.columns[::2]))
        powers = [(len(word) // _period(word), word[: _period(word)]) for word in spelling.relators]
        order, root = max([(1, generators[0]), *powers], key=lambda power: power[0])
        # As in a Coxeter group, the product of many generators of low order has a higher one.
        many = 1 < order < 7 and len(generators) > 2
        yield ["".join(generators) if many else root], True, "hlt"
        yield [root], True, "felsch"
        yield [generators[-1]], True, "hlt with deductions"
        yield [], False, "felsch"
        yield [], False, "hlt"

    def run(self, work: int) -> Cosets | None:
        """Go on until the work done in all reaches `work`, and return the action if it is found."""
        while self.work < work:
            self.running = [each for each in self.running if not each.failed]
            self.running += islice(self.waiting, 2 - len(self.running))
            if not self.running:
                break
            if self.work < _INTERPRETED_WORK and self.running[0].margin < _INTERPRETED_WORK // 4:
                self.work += self.running[0].run(_INTERPRETED_WORK, _tiny_advance())
            else:
                share = min(max(self.work // 16, 300_000), _STRETCH)
                self.work += sum(threaded(lambda each: each.run(share, k.advance), self.running))  # noqa: B023
                report("Enumerating cosets", int(self.running[0].state[k.LIVE]))
            for each in self.running:
                if each.closed:
                    self.running = []
                    return each.cosets(self.spelling.columns)
        return None


def _tiny_advance() -> Callable[..., int]:
    """Return `advance`, run by Python itself unless it has been loaded already."""
    if k.advance.signatures:  # type: ignore[attr-defined]
        return k.advance

    def advance(*arguments: Any) -> int:
        *arrays, words, margin, until = arguments
        views = *map(memoryview, arrays), k.Words(*map(memoryview, words))
        return int(_interpreted()["advance"](*views, margin, until))

    return advance


@cache
def _interpreted() -> dict[str, Any]:
    """Return the kernels' module with every kernel as a plain function."""
    scope = dict(vars(k))
    for name, value in vars(k).items():
        if hasattr(value, "py_func"):
            scope[name] = FunctionType(value.py_func.__code__, scope)
    return scope
