"""Knuth–Bendix completion in plain Python, for few rules and any order of the words.

A completion that ends is a proof: its rules follow from the relations, imply them, always descend
in a well-order, and agree wherever two overlap (Sims, Computation with Finitely Presented Groups,
chapter 2).
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import Any

from cayley.groups.presented.problem import LONGEST_RULE, Equation

# The unit of work is to look for one left side in a short word.
_CALL_WORK = 5
_NEW_RULE_WORK = 50
_LETTERS_PER_UNIT = 32


class PlainCompletion:
    """One attempt at complete rules that lower `key`. `work` is what it may still spend.

    >>> PlainCompletion([("aaa", ""), ("ba", "ab")], lambda word: (len(word), word), 1000).run()
    {'aaa': '', 'ba': 'ab'}
    """

    def __init__(self, equations: Sequence[Equation], key: Callable[[str], Any], work: int) -> None:
        self.key = key
        self.work = work
        self._rules: dict[str, str] = {}
        self._equations = sorted((len(u) + len(v), u, v) for u, v in equations)
        self._unpaired: list[tuple[int, str]] = []
        self._paired: list[str] = []

    def run(self) -> dict[str, str] | None:
        """Return the rules, or None if the work runs out first."""
        while self.work > 0 and (self._equations or self._unpaired):
            if self._equations:
                _, u, v = heappop(self._equations)
                self._add_rule(self._reduce(u), self._reduce(v))
            else:
                _, left = heappop(self._unpaired)
                self._pair(left)
        rules = {left: self._reduce(right) for left, right in self._rules.items()}
        return rules if self.work > 0 else None

    def _reduce(self, word: str) -> str:
        rules = self._rules
        before = None
        while word != before and self.work > 0:
            before = word
            self.work -= (len(rules) + _CALL_WORK) * (1 + len(word) // _LETTERS_PER_UNIT)
            for left in rules:
                if left in word:
                    word = word.replace(left, rules[left])
                    if len(word) > 2 * LONGEST_RULE:
                        self.work = 0
                        break
        return word

    def _add_rule(self, left: str, right: str) -> None:
        if left == right:
            return
        if self.key(left) < self.key(right):
            left, right = right, left
        self.work -= len(self._rules) + _NEW_RULE_WORK
        for old in [old for old in self._rules if left in old]:
            self._queue(old, self._rules.pop(old))
        self._rules[left] = right
        heappush(self._unpaired, (len(left) + len(right), left))

    def _pair(self, left: str) -> None:
        """Queue the overlaps of a rule with itself and with those that were paired before."""
        if left not in self._rules:
            return
        self._paired = [other for other in self._paired if other in self._rules]
        for other in self._paired:
            self._queue_overlaps(left, other)
            self._queue_overlaps(other, left)
        self._queue_overlaps(left, left)
        self._paired.append(left)

    def _queue_overlaps(self, first: str, second: str) -> None:
        shorter = min(len(first), len(second))
        self.work -= _CALL_WORK + shorter
        if self.work <= 0:
            return
        for size in range(1, shorter):
            if first.endswith(second[:size]):
                self._queue(self._rules[first] + second[size:], first[:-size] + self._rules[second])

    def _queue(self, u: str, v: str) -> None:
        heappush(self._equations, (len(u) + len(v), u, v))
