"""Knuth–Bendix completion in the shortlex order, compiled, for systems of many rules.

It goes in rounds. Each resolves all overlaps up to some length, and then reduces the rules by one
another. Short overlaps come first, so a completion that never ends still finds the short rules,
which is what an automatic structure is built from.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from cayley.groups.presented import sequences
from cayley.groups.presented.problem import LONGEST_RULE, Equation, LetterCodes
from cayley.groups.presented.rewriting.index import flatten, index_rules
from cayley.groups.presented.rewriting.overlaps import (
    CUT_SHORT,
    OVERFLOW,
    WORK,
    RuleScratch,
    critical_pairs,
    reduce_rules,
)
from solvers.support.numbers import Ints

_MOST_RULES = 400_000
"""A completion that has found so many is not going to end."""
_MOST_CELLS = 30_000_000
"""The letters of the rules times the size of the alphabet: an index of up to 120 MB."""
_STRETCH = 20_000_000
"""The work between two returns to Python, where Ctrl-C is heard."""
_FEW = 8
"""Overlaps get longer once a round adds less than one rule in this many."""
_PASS_WORK = 15_000
"""What Python's part of one pass over the rules costs, in steps of a kernel."""


class ShortlexCompletion:
    """A completion that can be stopped and resumed. `index` holds its rules, reduced."""

    def __init__(self, equations: Sequence[Equation], letters: str) -> None:
        self.codes = LetterCodes(letters)
        self.is_complete = False
        self.longest_overlap = 3
        # One for each field of `RuleScratch` after the registers and the inverses.
        buffers = np.zeros((6, 4 * LONGEST_RULE), dtype=np.int32)
        inverse = np.array(self.codes.inverses(), dtype=np.int32)
        self._scratch = RuleScratch(np.zeros(3, dtype=np.int64), inverse, *buffers)
        self._found = sequences.new_table(_MOST_RULES, _MOST_CELLS // self.codes.width)
        self._next_rule = 0
        self._settled_length = 0
        self._confirming = False

        sides = [list(map(self.codes.encode, equation)) for equation in equations]
        ordered = [sorted(pair, key=lambda word: (len(word), word)) for pair in sides]
        self._given = flatten((left, right) for right, left in ordered if left != right)
        self._settled = np.zeros(0, dtype=np.int32)
        self.index = index_rules(*flatten([]), self.codes.width)
        self._add(*self._given)

    def __len__(self) -> int:
        return len(self._settled)

    @property
    def work(self) -> int:
        """The steps taken so far."""
        return int(self._scratch.registers[WORK])

    @property
    def is_over(self) -> bool:
        """Whether it is complete, or has outgrown its room."""
        too_long = self.longest_overlap > 3 * LONGEST_RULE
        return self.is_complete or too_long or bool(self._scratch.registers[OVERFLOW])

    def rules(self) -> dict[str, str]:
        """Return the rules as text."""
        items = self.index.items.tolist()
        rules = {}
        for start, end in pairwise(self.index.starts.tolist()):
            middle = start + 1 + items[start]
            left = self.codes.decode(items[start + 1 : middle])
            rules[left] = self.codes.decode(items[middle:end])
        return rules

    def advance(self, until: int) -> bool:
        """Go on with the current round, unless the work passes `until`. Return whether it ended."""
        while self._next_rule < len(self):
            if self.work >= until or self.is_over:
                return False
            self._next_rule = critical_pairs.compiled(
                self.index,
                self._scratch,
                self._next_rule,
                self._settled,
                self._settled_length,
                self.longest_overlap,
                min(until, self.work + _STRETCH),
                self._found,
            )
        if self.is_over:
            return False
        self._end_round()
        return True

    def _end_round(self) -> None:
        found = sequences.count(self._found)
        is_confluent = not found and not self._scratch.registers[CUT_SHORT]
        self._scratch.registers[CUT_SHORT] = 0
        self._scratch.registers[WORK] += _PASS_WORK
        self._next_rule = 0
        self._settled[:] = True
        self._settled_length = self.longest_overlap
        if is_confluent and self._confirming:
            self.is_complete = True
        elif is_confluent:
            # One more round, which takes nothing on trust, is the proof.
            self._settled[:] = False
            self._add(*self._given)
        elif found:
            before = len(self)
            self._add(*sequences.contents(self._found))
            sequences.clear(self._found)
            new = len(self) - np.count_nonzero(self._settled)
            self.longest_overlap += bool(new * _FEW < before)
        else:
            self.longest_overlap += 1 + self.longest_overlap // _FEW
        self._confirming = is_confluent

    def _add(self, items: Ints, starts: Ints) -> None:
        """Add some rules, and reduce all by one another until no left side contains another."""
        starts = np.concatenate([self.index.starts, starts[1:] + len(self.index.items)])
        items = np.concatenate([self.index.items, items])
        settled = np.zeros(len(starts) - 1, dtype=np.int32)
        settled[: len(self)] = self._settled
        changed = True
        while changed:
            index = index_rules(items, starts, self.codes.width)
            kept = sequences.new_table(len(settled), len(items))
            still = np.zeros_like(settled)
            changed = reduce_rules.compiled(index, self._scratch, settled, kept, still)
            items, starts = sequences.contents(kept)
            settled = still[: len(starts) - 1]
            self._scratch.registers[WORK] += index.follow.size + _PASS_WORK
        self.index = index._replace(items=items, starts=starts)
        self._settled = settled
        if len(self) > _MOST_RULES or len(items) * self.codes.width > _MOST_CELLS:
            self._scratch.registers[OVERFLOW] = 1
