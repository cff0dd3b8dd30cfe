"""The inner loops of shortlex completion: overlaps are found by walking the index."""

from typing import NamedTuple

from cayley.groups.presented.rewriting.index import RuleIndex, left_size, reduce_word, right_side
from cayley.groups.presented.sequences import ABSENT, SequenceTable, number
from solvers.support.jit import Tiered, helper
from solvers.support.numbers import Ints

WORK, CUT_SHORT, OVERFLOW = range(3)
"""The registers: steps taken, whether an overlap was too long, and whether a rule had no room."""


class RuleScratch(NamedTuple):
    """What the loops write as they go. The buffers hold twice the longest rule."""

    registers: Ints
    inverse: Ints
    """By letter: its inverse, or 0."""
    one: Ints
    other: Ints
    rule: Ints
    nodes: Ints
    path: Ints
    extension: Ints


@helper
def _copy(source: Ints, start: int, size: int, target: Ints, at: int) -> int:
    """Copy some letters to `target[at:]`, and return where they end."""
    for i in range(size):
        target[at + i] = source[start + i]
    return at + size


@helper
def _store_rule(
    scratch: RuleScratch, left: Ints, size: int, right: Ints, other_size: int, found: SequenceTable
) -> int:
    """Store left → right, given that left is the greater, and return the rule's number.

    Letters with inverses cancel from both ends, and move across until the sides nearly balance.
    """
    inverse = scratch.inverse
    start = 0
    while start < other_size and left[start] == right[start] and inverse[left[start]]:
        start += 1
    while start < other_size and left[size - 1] == right[other_size - 1]:
        if not inverse[left[size - 1]]:
            break
        size -= 1
        other_size -= 1
    while size > other_size + 2 and inverse[left[size - 1]]:
        size -= 1
        right[other_size] = inverse[left[size]]
        other_size += 1
    scratch.rule[0] = size - start
    end = _copy(left, start, size - start, scratch.rule, 1)
    end = _copy(right, start, other_size - start, scratch.rule, end)
    stored = number(found, scratch.rule, end)
    if stored == ABSENT:
        scratch.registers[OVERFLOW] = 1
    return stored


@helper
def _equate(
    index: RuleIndex, scratch: RuleScratch, size: int, other_size: int, found: SequenceTable
) -> bool:
    """Reduce the words in `one` and `other`. If they differ, store a rule and return True."""
    one = scratch.one
    other = scratch.other
    size, steps = reduce_word(index, one, size, scratch.nodes)
    other_size, other_steps = reduce_word(index, other, other_size, scratch.nodes)
    scratch.registers[WORK] += steps + other_steps

    excess = size - other_size
    place = 0
    while excess == 0 and place < size:
        excess = one[place] - other[place]
        place += 1
    if excess == 0:
        return False
    if excess < 0:
        one, other = other, one
        size, other_size = other_size, size
    _store_rule(scratch, one, size, other, other_size, found)
    return True


@helper
def _resolve(
    index: RuleIndex, scratch: RuleScratch, rule: int, other: int, extra: int, found: SequenceTable
) -> None:
    """Rewrite in both ways a left side followed by `extra` letters, which ends in another's."""
    start, size = right_side(index, rule)
    end = _copy(index.items, start, size, scratch.one, 0)
    end = _copy(scratch.extension, 0, extra, scratch.one, end)

    before = left_size(index, rule) + extra - left_size(index, other)
    start, size = right_side(index, other)
    other_end = _copy(index.items, index.starts[rule] + 1, before, scratch.other, 0)
    other_end = _copy(index.items, start, size, scratch.other, other_end)
    _equate(index, scratch, end, other_end, found)


@helper
def _overlaps_of(
    index: RuleIndex,
    scratch: RuleScratch,
    rule: int,
    settled: Ints,
    settled_length: int,
    longest: int,
    found: SequenceTable,
) -> None:
    """Extend a left side in every way that ends in another and has none in between."""
    path = scratch.path
    extension = scratch.extension
    size = left_size(index, rule)
    path[0] = 0
    for place in range(2, size + 1):
        path[0] = index.follow[path[0], index.items[index.starts[rule] + place]]
    extension[0] = 0
    extra = 1
    steps = size
    while extra:
        steps += 1
        extension[extra - 1] += 1
        if extension[extra - 1] == index.follow.shape[1]:
            extra -= 1
            continue
        node = index.follow[path[extra - 1], extension[extra - 1]]
        reach = left_size(index, ~node) if node < 0 else index.depth[node]
        if reach <= extra:  # It would start after the first left side has ended.
            continue
        if size + extra + (node >= 0) > longest:
            scratch.registers[CUT_SHORT] = 1
        elif node >= 0:
            path[extra] = node
            extension[extra] = 0
            extra += 1
        elif size + extra > settled_length or not (settled[rule] and settled[~node]):
            _resolve(index, scratch, rule, ~node, extra, found)
    scratch.registers[WORK] += steps


@Tiered
def critical_pairs(
    index: RuleIndex,
    scratch: RuleScratch,
    first: int,
    settled: Ints,
    settled_length: int,
    longest: int,
    until: int,
    found: SequenceTable,
) -> int:
    """Store the rules that overlaps of at most `longest` letters give, from rule `first` on.

    Those of at most `settled_length` between `settled` rules were seen before. Stop once the work
    reaches `until`, and return the next rule.
    """
    for rule in range(first, len(settled)):
        if scratch.registers[WORK] >= until or scratch.registers[OVERFLOW]:
            return rule
        _overlaps_of(index, scratch, rule, settled, settled_length, longest, found)
    return len(settled)


@Tiered
def reduce_rules(
    index: RuleIndex, scratch: RuleScratch, settled: Ints, kept: SequenceTable, still: Ints
) -> bool:
    """Store each rule as the others reduce it, and return whether any left side changed.

    `still` says which of the stored rules are `settled` ones.
    """
    changed = False
    for rule in range(len(settled)):
        first = index.starts[rule] + 1
        size = left_size(index, rule)
        start, other_size = right_side(index, rule)
        _copy(index.items, start, other_size, scratch.other, 0)
        node = 0
        for place in range(first, start):
            node = index.follow[node, index.items[place]]
            if node < 0:
                break
        if node != ~rule:
            _copy(index.items, first, size, scratch.one, 0)
            _equate(index, scratch, size, other_size, kept)
            changed = True
            continue
        other_size, steps = reduce_word(index, scratch.other, other_size, scratch.nodes)
        end = _copy(index.items, first - 1, size + 1, scratch.rule, 0)
        end = _copy(scratch.other, 0, other_size, scratch.rule, end)
        still[number(kept, scratch.rule, end)] = settled[rule]
        scratch.registers[WORK] += steps + size
    return changed
