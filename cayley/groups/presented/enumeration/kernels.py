"""The inner loop of coset enumeration (Holt, Eick and O'Brien, Handbook of Computational Group
Theory, chapter 5).

The table is flat, and a coset is known by where its row starts. Row 0 is unused, so that 0 can
mean "not defined". An entry holds a row in its low 30 bits and a *twist* t in its high 32: it says
that c·x = wᵗ·d, where w generates the subgroup and c and d stand for fixed representatives. Every
disagreement between twists is a power of w that equals 1, so the subgroup's order is found on the
way. Over any other subgroup the twists all stay 0, and 32 bits will do.

A row's last cell says, for a dead coset, which coset it equals; for a live one, which of the
power relators are known to close there. Masking an index with `ROW` spares numba its test for a
negative one.
"""

from typing import NamedTuple

from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Ints

ROW = (1 << 30) - 1
"""The mask of an entry's row, and so the most cells in a table."""
DEAD = 1 << 30
"""In a row's last cell, the flag of a coset that has proved equal to another."""
TWIST = 32
"""How far an entry's twist is shifted."""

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
"""The fields of the strategy."""
REGISTERS = 18

PAUSED, CLOSED, FULL = range(3)
GAPS = 256
"""How many of the latest gaps are remembered."""

FIRST, STOP, POWER, STRIDE, MARK, SPAN = range(6)
"""The places in a span, and their number."""

_OVERHEAD = 8
"""What it costs to start on a word, a new coset or a dead one's edge, in letters traced."""
_BOTH_ENDS_FROM = 6
"""With this many letters left, tracing from both ends at once lets waits for memory overlap."""
_FILL_SLACK = 3
"""Gaps are filled first only while the table is under its width plus this times its filled part."""


class CosetArrays(NamedTuple):
    """All that an enumeration writes."""

    table: Ints
    queue: Ints
    """Dead cosets whose edges are yet to be handed on."""
    stack: Ints
    """New edges whose consequences are yet to be drawn."""
    gaps: Ints
    """Cells where one new coset would close a relator."""
    state: Ints
    """The registers."""


class TracedWords(NamedTuple):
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


@helper
def _entry(state: Ints, row: int, twist: int) -> int:
    if abs(twist) > ROW:
        if 0 < state[ORDER] <= ROW:
            twist %= state[ORDER]
        else:
            state[OVERFLOW] = 1
            twist = 0
    return twist << TWIST | row


@helper
def _note_trivial(state: Ints, twist: int) -> None:
    """Record that w to the power `twist` is 1, by Euclid's algorithm."""
    order = state[ORDER]
    twist = abs(twist)
    while order:
        order, twist = twist % order, order
    state[ORDER] = twist


@helper
def _find(table: Ints, state: Ints, row: int) -> tuple[int, int]:
    """Return the live coset d and the twist t such that `row` is wᵗ·d, halving the path."""
    last = state[WIDTH] - 1
    twist = 0
    while table[row + last] & DEAD:
        entry = table[row + last]
        above = table[(entry & ROW) + last]
        if above & DEAD:
            entry = _entry(state, above & ROW, (entry >> TWIST) + (above >> TWIST)) | DEAD
            table[row + last] = entry
        row = entry & ROW
        twist += entry >> TWIST
    return row, twist


@helper
def _merge(arrays: CosetArrays, one: int, other: int, twist: int) -> None:
    """Record that `one` is wᵗ·`other`, and queue the later of the two as dead."""
    table, queue, _, _, state = arrays
    one, minus = _find(table, state, one)
    other, plus = _find(table, state, other)
    twist += plus - minus
    if one == other:
        _note_trivial(state, twist)
        return
    if one < other:
        one, other = other, one
        twist = -twist
    last = state[WIDTH] - 1
    table[other + last] |= table[one + last]
    table[one + last] = _entry(state, other, twist) | DEAD
    queue[state[TAIL]] = one
    state[TAIL] += 1
    state[LIVE] -= 1


@helper
def _push(arrays: CosetArrays, row: int, x: int) -> None:
    """Stack an edge so that its consequences are drawn."""
    state = arrays.state
    if state[DEDUCE] and state[TOP] < len(arrays.stack):
        arrays.stack[state[TOP]] = x << TWIST | row
        state[TOP] += 1


@helper
def _link(arrays: CosetArrays, row: int, x: int, to: int, back: int, twist: int) -> None:
    """Record that row·x is wᵗ·`to`, where `back` is the inverse of x."""
    if row + x == to + back:
        _note_trivial(arrays.state, 2 * twist)
    arrays.table[row + x] = _entry(arrays.state, to, twist)
    arrays.table[to + back] = _entry(arrays.state, row, -twist)
    _push(arrays, row, x)


@helper
def _define(arrays: CosetArrays, row: int, x: int, back: int) -> None:
    state = arrays.state
    new = state[END]
    state[END] += state[WIDTH]
    state[LIVE] += 1
    state[WORK] += _OVERHEAD + state[WIDTH]
    _link(arrays, row, x, new, back, 0)


@helper
def _hand_on(arrays: CosetArrays, inverse: Ints, dead: int) -> None:
    """Hand the edges of a dead coset to the live one that it equals."""
    table, _, _, _, state = arrays
    for x in range(len(inverse)):
        entry = table[dead + x]
        if not entry:
            continue
        back = inverse[x]
        table[(entry & ROW) + back] = 0
        row, minus = _find(table, state, dead)
        to, plus = _find(table, state, entry & ROW)
        twist = (entry >> TWIST) + plus - minus
        ahead = table[row + x]
        behind = table[to + back]
        if ahead:
            _merge(arrays, to, ahead & ROW, (ahead >> TWIST) - twist)
        elif behind:
            _merge(arrays, row, behind & ROW, (behind >> TWIST) + twist)
        else:
            _link(arrays, row, x, to, back, twist)
    state[WORK] += _OVERHEAD * state[WIDTH]


@helper
def _trace(
    table: Ints, letters: Ints, front: int, rear: int, i: int, j: int
) -> tuple[int, int, int, int, int]:
    """Follow letters i … j − 1 inwards from both ends, as far as the table goes.

    Return where `front`, `rear`, i and j have got to, and the twist that was left behind.
    """
    twist = 0
    while j - i >= _BOTH_ENDS_FROM:
        ahead = table[front + letters[(2 * i) & ROW]]
        behind = table[rear + letters[(2 * j - 1) & ROW]]
        if not (ahead and behind):
            break
        front = ahead & ROW
        rear = behind & ROW
        twist += (behind >> TWIST) - (ahead >> TWIST)
        i += 1
        j -= 1
    while i < j:
        ahead = table[front + letters[(2 * i) & ROW]]
        if not ahead:
            break
        front = ahead & ROW
        twist -= ahead >> TWIST
        i += 1
    while i < j:
        behind = table[rear + letters[(2 * j - 1) & ROW]]
        if not behind:
            break
        rear = behind & ROW
        twist += behind >> TWIST
        j -= 1
    return front, rear, i, j, twist


@helper
def _mark_cycle(table: Ints, last: int, words: TracedWords, span: int, row: int) -> None:
    """Mark the cosets where a power relator closes because it closes at `row`."""
    spans = words.spans
    for i in range(spans[span + FIRST], spans[span + STOP], spans[span + STRIDE]):
        table[row + last] |= spans[span + MARK]
        for j in range(i, i + spans[span + STRIDE]):
            row = table[row + words.letters[2 * j]] & ROW


@helper
def _scan(
    arrays: CosetArrays, words: TracedWords, start: int, first: int, stop: int, fill: bool
) -> bool:
    """Trace some words from a coset, and return False at once if two cosets prove equal.

    With `fill`, new cosets are defined until each word closes.
    """
    table, _, _, gaps, state = arrays
    letters, spans, _, _ = words
    last = state[WIDTH] - 1
    work = 0
    for word in range(first, stop):
        span = (SPAN * word) & ROW
        if table[start + last] & spans[span + MARK]:
            continue
        i = spans[span + FIRST]
        j = spans[span + STOP]
        twist = spans[span + POWER]
        front = rear = start
        work += j - i + _OVERHEAD
        while True:
            front, rear, i, j, passed = _trace(table, letters, front, rear, i, j)
            twist += passed
            if j - i < 2 or not fill:
                break
            _define(arrays, front, letters[2 * i], letters[2 * i + 1])
        work -= j - i
        if j - i == 1:
            _link(arrays, front, letters[2 * i], rear, letters[2 * i + 1], twist)
        elif j - i == 2:
            gaps[state[GAP_IN] % GAPS] = front + letters[2 * i]
            state[GAP_IN] += 1
        elif i == j and (front != rear or twist):
            _merge(arrays, front, rear, twist)
            if front != rear:
                state[WORK] += work
                return False
        if spans[span + MARK] and j - i < 2:
            _mark_cycle(table, last, words, span, start)
    state[WORK] += work
    return True


@helper
def _fill_next(arrays: CosetArrays, inverse: Ints) -> None:
    """Define one coset, or pass a row that needs none."""
    table, _, _, gaps, state = arrays
    width = state[WIDTH]
    row = state[FILLED]
    x = 0
    while x < width - 1 and table[row + x]:
        x += 1
    if x == width - 1 or table[row + width - 1] & DEAD:
        state[FILLED] += width
        return
    # A gap that closes a relator at once is better, so long as no row waits for ever.
    prefers_gaps = state[FELSCH] and state[END] < (width + _FILL_SLACK) * row
    state[GAP_OUT] = max(state[GAP_OUT], state[GAP_IN] - GAPS)
    while prefers_gaps and state[GAP_OUT] < state[GAP_IN]:
        cell = gaps[state[GAP_OUT] % GAPS]
        state[GAP_OUT] += 1
        if not table[cell] and not table[cell - cell % width + width - 1] & DEAD:
            x = cell % width
            row = cell - x
            break
    _define(arrays, row, x, inverse[x])


@helper
def _next_cursor(state: Ints, subgroup_end: int) -> int:
    """Return the register that names the next piece of work, or `END` if there is none."""
    if state[SUBGROUP] < subgroup_end:
        return SUBGROUP
    if state[LOOKED] >= state[END]:
        state[LOOKED] = 0
        state[LOOK_AT] = max(state[LOOK_AT], 2 * state[LIVE])
    is_unfinished = state[SCANNED] < state[END]
    if state[LOOKED] or (is_unfinished and state[LIVE] > state[LOOK_AT]):
        state[LOOKED] = max(state[LOOKED], state[SCANNED])
        return LOOKED
    if state[FILLED] < state[END if state[FELSCH] else SCANNED]:
        return FILLED
    return SCANNED if is_unfinished else END


@Tiered
def advance(arrays: CosetArrays, words: TracedWords, margin: int, until: int) -> int:
    """Enumerate until the table closes, has fewer than `margin` cells free, or work is `until`.

    Whatever the strategy, it closes only when every relator has been traced at every coset.
    """
    table, queue, stack, _, state = arrays
    width = state[WIDTH]
    runs = words.first
    while state[WORK] < until and not state[OVERFLOW]:
        state[WORK] += _OVERHEAD // 2
        if state[HEAD] < state[TAIL]:
            _hand_on(arrays, words.inverse, queue[state[HEAD]])
            state[HEAD] += 1
            continue
        state[HEAD] = state[TAIL] = 0

        if state[TOP]:
            cursor = TOP
        elif state[END] + margin > len(table):
            return FULL
        else:
            cursor = _next_cursor(state, runs[width + 1])
        if cursor == END:
            return CLOSED
        if cursor == FILLED:
            _fill_next(arrays, words.inverse)
            continue

        # All other work is a scan. One call serves for all, so that it is compiled only once.
        row = state[cursor]
        run = width - 1
        if cursor == TOP:
            state[TOP] -= 1
            row = stack[state[TOP]] & ROW
            run = stack[state[TOP]] >> TWIST
        first = runs[run]
        stop = runs[run + 1]
        if cursor == SUBGROUP:
            row = width
            first = state[SUBGROUP]
            stop = first + 1
        fill = cursor != TOP and cursor != LOOKED
        is_done = table[row + width - 1] & DEAD or _scan(arrays, words, row, first, stop, fill)

        if cursor == TOP:
            if not is_done:
                _push(arrays, row, run)
        elif is_done:
            state[cursor] += 1 if cursor == SUBGROUP else width
    return PAUSED
