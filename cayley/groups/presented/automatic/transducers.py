"""Operations on transducers, each charged to an allowance of work.

A pair of words is padded for ever with letter 0. So a transducer needs no accepting states: it
accepts by reaching a loop with label 0, and once trimmed it is known by its paths alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cayley.groups.presented import sequences
from cayley.groups.presented.automatic import kernels
from cayley.groups.presented.automatic.kernels import LETTER, NO_ROOM, READ, WRITE, Transducer
from cayley.groups.presented.sequences import SequenceTable
from solvers.support.numbers import Flags, Ints

_EDGE_WORK = 12
"""What making and later trimming an edge costs, in steps: its target is looked up by hash."""
_BYTES_PER_STATE = 400
"""The memory allowed for each state that may be built. It has room for the following."""
_EDGES_PER_STATE = 6
_MEMBERS_PER_STATE = 24


class OutOfWork(Exception):
    """An automaton would take more work or memory than is allowed."""


def state_count(machine: Transducer) -> int:
    return len(machine.first) - 1


def sources(machine: Transducer) -> Ints:
    """Return the state that each edge leaves."""
    states = np.arange(state_count(machine), dtype=np.int32)
    return np.repeat(states, np.diff(machine.first))


def from_edges(states: int, tails: Ints, labels: Ints, targets: Ints) -> Transducer:
    """Return the transducer with these edges, each state's in the order of their labels."""
    order = np.lexsort((labels, tails))
    return _from_sorted(states, tails[order], labels[order], targets[order])


def _from_sorted(states: int, tails: Ints, labels: Ints, targets: Ints) -> Transducer:
    first = np.zeros(states + 1, dtype=np.int32)
    np.cumsum(np.bincount(tails, minlength=states), out=first[1:])
    return Transducer(first, labels.astype(np.int32), targets.astype(np.int32))


def with_edges(machine: Transducer, chosen: Flags) -> Transducer:
    """Return a transducer with just the edges that a mask chooses."""
    tails = sources(machine)[chosen]
    return _from_sorted(
        state_count(machine), tails, machine.labels[chosen], machine.targets[chosen]
    )


def transposed(machine: Transducer) -> Transducer:
    """Return the transducer that reads what this one writes, and writes what it reads."""
    labels = machine.labels >> READ << WRITE | (machine.labels >> WRITE & LETTER) << READ
    return from_edges(state_count(machine), sources(machine), labels, machine.targets)


def reversed_edges(machine: Transducer) -> Transducer:
    """Return a transducer with each edge turned round."""
    return from_edges(state_count(machine), machine.targets, machine.labels, sources(machine))


def first_reading(machine: Transducer, width: int) -> Ints:
    """Return by state and letter the first edge that reads it. One more column ends the last."""
    cells = sources(machine) * (width + 1) + (machine.labels >> READ) + 1
    sizes = np.bincount(cells, minlength=state_count(machine) * (width + 1))
    return sizes.cumsum(dtype=np.int32).reshape(-1, width + 1)


def trimmed(machine: Transducer) -> Transducer:
    """Return a transducer without the states from which it cannot accept. State 0 stays."""
    count = state_count(machine)
    tails = sources(machine)
    useful = np.zeros(count, dtype=np.bool_)
    useful[tails[(tails == machine.targets) & (machine.labels == 0)]] = True
    newest, stack = np.zeros((2, count + 1), dtype=np.int32)
    earlier = np.empty_like(tails)
    kernels.mark_ancestors.compiled(tails, machine.targets, useful, newest, earlier, stack)
    chosen = np.flatnonzero(useful[machine.targets])
    useful[0] = True
    place = np.cumsum(useful, dtype=np.int32) - 1
    targets = place[machine.targets[chosen]]
    return _from_sorted(place[-1] + 1, place[tails[chosen]], machine.labels[chosen], targets)


def as_table(machine: Transducer, width: int) -> Ints:
    """Return a deterministic automaton by state and letter read, with −1 where it has no edge."""
    table = np.full((state_count(machine), width), -1, dtype=np.int32)
    table[sources(machine), machine.labels >> READ] = machine.targets
    return table


def are_equal(one: Transducer, other: Transducer) -> bool:
    """Return whether two minimal transducers, numbered breadth first, accept the same pairs."""
    return all(map(np.array_equal, one, other))


class Workshop:
    """Builds transducers on `width` letters, and raises `OutOfWork` once `work` passes `until`."""

    def __init__(self, width: int, memory: int) -> None:
        self.width = width
        self.work = 0
        self.until = 0
        room = memory // _BYTES_PER_STATE
        self._states = sequences.new_table(room, room * _MEMBERS_PER_STATE)
        edges = np.empty((2, room * _EDGES_PER_STATE), dtype=np.int32)
        self._out = Transducer(np.empty(room + 1, dtype=np.int32), *edges)

    def charge(self, steps: int) -> None:
        self.work += steps
        if self.work > self.until:
            raise OutOfWork

    def restricted(self, machine: Transducer, acceptor: Ints) -> Transducer:
        """Return a transducer for those pairs of `machine` whose words are both accepted.

        A word may end in the states of `acceptor` that have 0 for letter 0.
        """
        ended = len(acceptor)
        padded = np.vstack([acceptor, np.full_like(acceptor[:1], -1)])
        padded[:-1, 0][acceptor[:, 0] == 0] = ended
        padded[ended, 0] = ended
        triple = np.zeros(3, dtype=np.int32)
        return trimmed(self._build(kernels.restrict.compiled, machine, padded, triple))

    def composite(self, one: Transducer, other: Transducer) -> Transducer:
        """Return the minimal transducer that does what `one` does and then what `other` does."""
        edges = first_reading(other, self.width)
        pair = np.zeros(2, dtype=np.int32)
        both = self._build(kernels.chain.compiled, one, other, edges, pair)
        return self.canonical(both)

    def canonical(self, machine: Transducer) -> Transducer:
        """Return the one minimal transducer for the same pairs that is numbered breadth first."""
        return self.minimal(self.deterministic(trimmed(machine))[0])

    def deterministic(
        self, machine: Transducer, forbidden: int | None = None
    ) -> tuple[Transducer, SequenceTable]:
        """Return the subset construction, and its subsets, which last until the next operation."""
        count = state_count(machine)
        labels, ranks = np.unique(machine.labels, return_inverse=True)
        scratch = kernels.SubsetScratch(
            newest=np.zeros(len(labels), dtype=np.int32),
            earlier=np.empty(len(ranks), dtype=np.int32),
            labels=np.empty(len(labels), dtype=np.int32),
            members=np.empty(count + 1, dtype=np.int32),
            marks=np.zeros(count + 1, dtype=np.int32),
        )
        ranked = machine._replace(labels=ranks.astype(np.int32))
        if forbidden is None:
            forbidden = count
        built = self._build(kernels.subsets.compiled, ranked, forbidden, scratch)
        return built._replace(labels=labels[built.labels]), self._states

    def minimal(self, machine: Transducer) -> Transducer:
        """Merge the states of a deterministic transducer that have the same paths (Moore)."""
        count = state_count(machine)
        rows = sequences.new_table(count, 2 * len(machine.labels))
        row = np.empty(2 * np.diff(machine.first).max(), dtype=np.int32)
        classes, finer = np.zeros((2, count), dtype=np.int32)
        known = 0
        while known == 0 or sequences.count(rows) > known:
            known = max(sequences.count(rows), 1)
            self.charge(2 * len(machine.labels) + _EDGE_WORK * count)
            sequences.clear(rows)
            kernels.refine.compiled(machine, classes, row, rows, finer)
            classes, finer = finer, classes
        # The classes no longer change, so the rows are the edges between them.
        items, starts = sequences.contents(rows)
        return Transducer(starts // 2, items[::2].copy(), items[1::2].copy())

    def _build(self, kernel: Callable[..., int], *arguments: Any) -> Transducer:
        sequences.clear(self._states)
        allowed = self.until - self.work
        steps = kernel(*arguments, allowed, self._states, self._out)
        if steps == NO_ROOM:
            self.work = self.until
            raise OutOfWork
        first = self._out.first[: sequences.count(self._states) + 1].copy()
        edges = int(first[-1])
        self.charge(steps + _EDGE_WORK * edges)
        return Transducer(first, self._out.labels[:edges].copy(), self._out.targets[:edges].copy())
