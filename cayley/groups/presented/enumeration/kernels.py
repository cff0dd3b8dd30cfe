"""The inner loop of coset enumeration (Holt, Eick and O'Brien, chapter 5).

The table is flat, and a coset is known by where its row starts. Row 0 is unused, so that 0 can
mean "not defined". An entry holds a row in its low 30 bits and a *twist* t in its high 32: it says
that c·x = wᵗ·d, where w generates the subgroup and c and d stand for fixed representatives. Every
disagreement between twists is a power of w that equals 1, so the subgroup's order is found on the
way. Over any other subgroup the twists all stay 0, and 32 bits will do.

A row's last cell says, for a dead coset, which coset it equals; for a live one, which of the
power relators are known to close there.

These are plain functions, which Python runs for a small group sooner than numba could load them.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import NamedTuple

from solvers.support.jit import kernel
from solvers.support.numbers import Ints

ROW = (1 << 30) - 1
DEAD = 1 << 30

# The registers, which let an enumeration stop and resume.
WIDTH, END, LIVE, WORK = range(4)
"""The length of a row, where the next would start, how many are live, and the steps taken."""
ORDER, OVERFLOW = range(4, 6)
"""The least power of w known to be 1 (or 0), and whether a twist has outgrown its bits."""
HEAD, TAIL, TOP, GAP_IN, GAP_OUT = range(6, 11)
"""The ends of the queue of dead cosets, the stack of new edges and the ring of gaps."""
SUBGROUP, SCANNED, FILLED, LOOKED = range(11, 15)
"""The next subgroup generator, and the next rows to scan, to fill and to look ahead at."""
LOOK_AT, DEDUCE, FELSCH = range(15, 18)
"""The strategy: how many live cosets start a look-ahead, whether new edges are stacked, and
whether rows are filled before relators are."""
REGISTERS = 18

PAUSED, CLOSED, FULL = range(3)
GAPS = 256


class Words(NamedTuple):
    """What is traced through the table."""

    letters: Ints
    """For each letter its column, then its inverse's."""
    spans: Ints
    """Five numbers for each word: its first letter, the one after its last, the power of w that it
    equals, the letters between cosets where it closes alike, and a bit to mark those, or 0."""
    first: Ints
    """Where each run of words starts: by column, the relators' rotations that begin with it; then
    the relators; then the subgroup's generators."""
    inverse: Ints


def pack(state: Ints, row: int, twist: int) -> int:
    if abs(twist) > ROW:
        if 0 < state[ORDER] <= ROW:
            twist %= state[ORDER]
        else:
            state[OVERFLOW], twist = 1, 0
    return twist << 32 | row


def note_trivial(state: Ints, twist: int) -> None:
    """Record that w to the power `twist` is 1."""
    order, twist = state[ORDER], abs(twist)
    while order:
        order, twist = twist % order, order
    state[ORDER] = twist


def find(table: Ints, state: Ints, row: int) -> tuple[int, int]:
    """Return the live coset d and the twist t such that `row` is wᵗ·d, halving the path."""
    last, twist = state[WIDTH] - 1, 0
    while table[row + last] & DEAD:
        entry = table[row + last]
        above = table[(entry & ROW) + last]
        if above & DEAD:
            entry = pack(state, above & ROW, (entry >> 32) + (above >> 32)) | DEAD
            table[row + last] = entry
        row, twist = entry & ROW, twist + (entry >> 32)
    return row, twist


def merge(table: Ints, queue: Ints, state: Ints, one: int, other: int, twist: int) -> None:
    """Record that `one` is wᵗ·`other`, and queue the later of the two for burial."""
    one, minus = find(table, state, one)
    other, plus = find(table, state, other)
    twist += plus - minus
    if one == other:
        note_trivial(state, twist)
        return
    if one < other:
        one, other, twist = other, one, -twist
    last = state[WIDTH] - 1
    table[other + last] |= table[one + last]
    table[one + last] = pack(state, other, twist) | DEAD
    queue[state[TAIL]] = one
    state[TAIL] += 1
    state[LIVE] -= 1


def link(
    table: Ints, stack: Ints, state: Ints, row: int, x: int, to: int, back: int, twist: int
) -> None:
    """Record that row·x is wᵗ·`to`, and stack the edge so that its consequences are drawn."""
    if row + x == to + back:
        note_trivial(state, 2 * twist)
    table[row + x] = pack(state, to, twist)
    table[to + back] = pack(state, row, -twist)
    if state[DEDUCE] and state[TOP] < len(stack):
        stack[state[TOP]] = x << 32 | row
        state[TOP] += 1


def define(table: Ints, stack: Ints, state: Ints, row: int, x: int, back: int) -> None:
    new = state[END]
    state[END] += state[WIDTH]
    state[LIVE] += 1
    state[WORK] += 8 + state[WIDTH]
    link(table, stack, state, row, x, new, back, 0)


def bury(table: Ints, queue: Ints, stack: Ints, state: Ints, inverse: Ints, dead: int) -> None:
    """Hand the edges of a dead coset to the live one that it equals."""
    for x in range(len(inverse)):
        entry, back = table[dead + x], inverse[x]
        if entry:
            table[(entry & ROW) + back] = 0
            row, minus = find(table, state, dead)
            to, plus = find(table, state, entry & ROW)
            twist = (entry >> 32) + plus - minus
            ahead, behind = table[row + x], table[to + back]
            if ahead:
                merge(table, queue, state, to, ahead & ROW, (ahead >> 32) - twist)
            elif behind:
                merge(table, queue, state, row, behind & ROW, (behind >> 32) + twist)
            else:
                link(table, stack, state, row, x, to, back, twist)


def scan(
    table: Ints,
    queue: Ints,
    stack: Ints,
    gaps: Ints,
    state: Ints,
    words: Words,
    start: int,
    first: int,
    stop: int,
    fill: bool,
) -> bool:
    """Trace some words from both ends, and return False at once if two cosets prove equal."""
    letters, spans, last, work = words.letters, words.spans, state[WIDTH] - 1, 0
    for word in range(first, stop):
        at = (5 * word) & ROW  # The mask spares numba its test for a negative index.
        i, j, lag, mark = spans[at], spans[at + 1], spans[at + 2], spans[at + 4]
        if table[start + last] & mark:
            continue
        front = rear = start
        work += j - i + 8
        while j - i > 5:  # Both ends at once, so that their waits for memory overlap.
            ahead = table[front + letters[(2 * i) & ROW]]
            behind = table[rear + letters[(2 * j - 1) & ROW]]
            if not (ahead and behind):
                break
            front, rear, i, j = ahead & ROW, behind & ROW, i + 1, j - 1
            lag += (behind >> 32) - (ahead >> 32)
        while True:
            while i < j:
                entry = table[front + letters[(2 * i) & ROW]]
                if not entry:
                    break
                front, lag, i = entry & ROW, lag - (entry >> 32), i + 1
            while i < j:
                entry = table[rear + letters[(2 * j - 1) & ROW]]
                if not entry:
                    break
                rear, lag, j = entry & ROW, lag + (entry >> 32), j - 1
            if j - i < 2 or not fill:
                break
            define(table, stack, state, front, letters[2 * i], letters[2 * i + 1])
        work -= j - i
        if j - i == 1:
            link(table, stack, state, front, letters[2 * i], rear, letters[2 * i + 1], lag)
        elif j - i == 2:
            gaps[state[GAP_IN] % GAPS] = front + letters[2 * i]
            state[GAP_IN] += 1
        elif i == j and (front != rear or lag):
            merge(table, queue, state, front, rear, lag)
            if front != rear:
                state[WORK] += work
                return False
        if mark and j - i < 2:
            front = start
            for i in range(spans[at], spans[at + 1], spans[at + 3]):
                table[front + last] |= mark
                for j in range(i, i + spans[at + 3]):
                    front = table[front + letters[2 * j]] & ROW
    state[WORK] += work
    return True


def fill_next(table: Ints, stack: Ints, gaps: Ints, state: Ints, inverse: Ints) -> None:
    """Define one coset, or pass a row that needs none."""
    width, row, x = state[WIDTH], state[FILLED], 0
    while x < width - 1 and table[row + x]:
        x += 1
    if x == width - 1 or table[row + width - 1] & DEAD:
        state[FILLED] += width
        return
    # A gap that closes a relator at once is better, so long as no row waits for ever.
    state[GAP_OUT] = max(state[GAP_OUT], state[GAP_IN] - GAPS)
    while state[FELSCH] and state[GAP_OUT] < state[GAP_IN] and state[END] < (width + 3) * row:
        cell = gaps[state[GAP_OUT] % GAPS]
        state[GAP_OUT] += 1
        if not table[cell] and not table[cell - cell % width + width - 1] & DEAD:
            row, x = cell - cell % width, cell % width
            break
    define(table, stack, state, row, x, inverse[x])


def advance(
    table: Ints,
    queue: Ints,
    stack: Ints,
    gaps: Ints,
    state: Ints,
    words: Words,
    margin: int,
    until: int,
) -> int:
    """Enumerate until the table closes, has fewer than `margin` cells free, or work is `until`.

    Whatever the strategy, it closes only when every relator has been traced at every coset.
    """
    width, runs = state[WIDTH], words.first
    while state[WORK] < until and not state[OVERFLOW]:
        state[WORK] += 4
        if state[HEAD] < state[TAIL]:
            bury(table, queue, stack, state, words.inverse, queue[state[HEAD]])
            state[HEAD] += 1
            state[WORK] += 8 * width
            continue
        state[HEAD] = state[TAIL] = 0
        row, cursor, first, stop = state[SCANNED], SCANNED, runs[width - 1], runs[width]
        if state[TOP]:
            state[TOP] -= 1
            row, x = stack[state[TOP]] & ROW, stack[state[TOP]] >> 32
            cursor, first, stop = TOP, runs[x], runs[x + 1]
        elif state[END] + margin > len(table):
            return FULL
        elif state[SUBGROUP] < runs[width + 1]:
            row, cursor, first, stop = width, SUBGROUP, state[SUBGROUP], state[SUBGROUP] + 1
        elif state[LOOKED] >= state[END]:
            state[LOOKED], state[LOOK_AT] = 0, max(state[LOOK_AT], 2 * state[LIVE])
            continue
        elif state[LOOKED] or (state[LIVE] > state[LOOK_AT] and row < state[END]):
            state[LOOKED] = max(state[LOOKED], row)
            row, cursor = state[LOOKED], LOOKED
        elif state[FILLED] < (state[END] if state[FELSCH] else row):
            fill_next(table, stack, gaps, state, words.inverse)
            continue
        elif row == state[END]:
            return CLOSED
        fill = cursor != TOP and cursor != LOOKED
        if table[row + width - 1] & DEAD or scan(
            table, queue, stack, gaps, state, words, row, first, stop, fill
        ):
            state[cursor] += 0 if cursor == TOP else 1 if cursor == SUBGROUP else width
        elif cursor == TOP and state[TOP] < len(stack):
            stack[state[TOP]] = x << 32 | row
            state[TOP] += 1
    return PAUSED


@cache
def compiled() -> Callable[..., int]:
    """Return `advance` as a kernel."""
    scope = dict(globals())
    for step in pack, note_trivial, find, merge, link, define, bury, scan, fill_next, advance:
        # Nothing here allocates, and counting references would cost more than the work.
        options = {"_nrt": False, "no_cpython_wrapper": step is not advance}
        scope[step.__name__] = kernel(FunctionType(step.__code__, scope), **options)
    return scope["advance"]  # type: ignore[no-any-return]
