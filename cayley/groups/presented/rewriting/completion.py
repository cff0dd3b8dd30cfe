"""Knuth–Bendix completion: the search for rules that give each element one normal form.

Words are text, with one character for each letter. Whether completion ends depends on how words
are ordered and on the generators, so many small attempts are made. Any that ends is a proof: its
rules follow from the relations, imply them, always shorten in a well-order, and agree wherever
two overlap (Sims, Computation with Finitely Presented Groups, chapter 2).
"""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import heappop, heappush
from itertools import pairwise, permutations
from typing import Any

from cayley.words.syllables import Word, length
from solvers.support.progress import report

Equation = tuple[str, str]
Rules = dict[str, str]

LONGEST_RULE = 2_000


def text(word: Word) -> str:
    """Return the letters of a word: character 2g is generator g, and 2g + 1 its inverse."""
    return "".join(chr(2 * g + (n < 0)) * abs(n) for g, n in word)


@dataclass(frozen=True)
class System:
    """Complete rules."""

    rules: Rules
    letters: str
    """All of them, in the order used. An added generator comes after those declared in number."""
    shortest: bool
    """Whether a normal form is as short as any word for its element."""
    added: Word = ()
    """What the added generator stands for."""


@dataclass(frozen=True)
class Problem:
    """A presentation to be completed."""

    generators: int
    invertible: bool
    relations: Sequence[tuple[Word, Word]]
    subgroup: Sequence[Word] = ()

    @property
    def origin(self) -> str:
        """A coset is written as a word after this letter, which swallows the subgroup's words."""
        return chr(2 * self.generators + 2) if self.subgroup else ""

    def letters(self, order: Sequence[int]) -> str:
        pairs = (chr(2 * g + sign) for g in order for sign in range(1 + self.invertible))
        return "".join(pairs) + self.origin

    def equations(self, added: Word = ()) -> list[Equation]:
        """Return the equations between letters, with one more generator for `added`, if given."""
        equations = [(text(left), text(right)) for left, right in self.relations]
        equations += [(self.origin + text(word), self.origin) for word in self.subgroup]
        if added:
            equations.append((text(added), chr(2 * self.generators)))
        if self.invertible:
            letters = range(2 * (self.generators + bool(added)))
            equations += [(chr(x) + chr(x ^ 1), "") for x in letters]
        return equations

    def short_enough(self) -> bool:
        words = [*self.subgroup, *(side for relation in self.relations for side in relation)]
        return all(length(word) <= LONGEST_RULE for word in words)


def free_product(problem: Problem) -> System | None:
    """Return the rules for a free product of cyclic groups, or None if this is not plainly one."""
    orders = [0] * problem.generators
    for left, right in problem.relations:
        if len(left) > 1 or right:
            return None
        for generator, exponent in left:
            orders[generator] = math.gcd(orders[generator], exponent)
    if problem.subgroup or not problem.invertible or sum(orders) > 50 * LONGEST_RULE:
        return None
    rules: Rules = {}
    for generator, order in enumerate(orders):
        up, down, half = chr(2 * generator), chr(2 * generator + 1), order // 2
        rules |= {up + down: "", down + up: ""}
        if order:
            rules |= {up * (half + 1): down * (order - half - 1), down * (order - half): up * half}
    return System(rules, problem.letters(range(problem.generators)), True)


def try_orders(problem: Problem, work: int, seconds: float) -> System | None:
    """Make attempts for about so long, each with this much work, and return the first to end."""
    if not problem.short_enough():
        return None
    start = time.thread_time()
    for number, (added, order, recursive) in enumerate(_plans(problem)):
        if (used := time.thread_time() - start) > seconds:
            break
        report("Looking for rewriting rules", used, seconds)
        letters = problem.letters([problem.generators] * bool(added) + order)
        key = partial(_recursive, letters) if recursive else _shortlex(letters)
        # The first order is the one that labels follow, so it is worth more.
        rules = complete(problem.equations(added), key, work * (1 if number else 4))
        if rules is not None:
            return System(rules, letters, not added and not recursive, added)
    return None


def generator_orders(generators: int) -> Iterator[list[int]]:
    """Yield up to 24 orders of the generators: as declared, reversed, then others."""
    declared = tuple(range(generators))
    if generators <= 4:
        others = list(permutations(declared))
    else:
        shuffler = random.Random(0)
        others = [tuple(shuffler.sample(declared, generators)) for _ in range(21)]
    interleaved = declared[::2] + declared[1::2]
    yield from map(list, dict.fromkeys([declared, declared[::-1], interleaved, *others]))


def _plans(problem: Problem) -> Iterator[tuple[Word, list[int], bool]]:
    """Yield a word to add as a generator, an order of the generators, and whether to compare words
    recursively. Shortlex comes first, since its normal forms stay short."""
    orders, added = list(generator_orders(problem.generators)), _worth_adding(problem)
    for few, some, pair in (
        (orders[:8], added[:6], orders[:2]),
        (orders[8:], added[6:], orders[:2]),
        ([], added[:6], orders[2:6]),
    ):
        for recursive in (False, True):
            yield from (((), order, recursive) for order in few)
            yield from ((word, order, recursive) for word in some for order in pair)


def _worth_adding(problem: Problem) -> list[Word]:
    """Return products and commutators that the relations keep mentioning, the commonest first."""
    sides = [side for relation in problem.relations for side in relation]
    pairs = Counter((g, h) for side in sides for (g, _), (h, _) in pairwise(side))
    words: list[Word] = []
    for g, h in dict.fromkeys(tuple(sorted(pair)) for pair, _ in pairs.most_common(6)):
        words += [((g, 1), (h, 1)), ((g, 1), (h, 1), (g, 1))]
        if problem.invertible:
            words += [((g, 1), (h, -1)), ((g, -1), (h, -1), (g, 1), (h, 1))]
    words.insert(4, tuple((g, 1) for g in range(problem.generators)))
    return list(dict.fromkeys(words))


def _shortlex(letters: str) -> Callable[[str], Any]:
    ranks = {ord(letter): rank for rank, letter in enumerate(letters)}
    return lambda word: (len(word), word.translate(ranks))


def _recursive(letters: str, word: str) -> Any:
    """Compare by how often the highest letter occurs, then by the stretches between, in turn."""
    if not word:
        return ()
    level = max(map(letters.index, set(word)))
    stretches = word.split(letters[level])
    return level, len(stretches), [_recursive(letters, stretch) for stretch in stretches]


def complete(equations: Sequence[Equation], key: Callable[[str], Any], work: int) -> Rules | None:
    """Return complete rules that lower `key`, or None if they need more than this much work.

    >>> complete([("aaa", ""), ("ba", "ab")], lambda word: (len(word), word), 1000)
    {'aaa': '', 'ba': 'ab'}
    """
    rules: Rules = {}
    pending = sorted((len(u) + len(v), u, v) for u, v in equations)
    unpaired: list[tuple[int, str]] = []
    paired: list[str] = []

    def reduce(word: str) -> str:
        nonlocal work
        before = None
        while word != before and work > 0:
            before = word
            work -= (len(rules) + 5) * (1 + len(word) // 32)
            for left in rules:
                if left in word and len(word := word.replace(left, rules[left])) > 2 * LONGEST_RULE:
                    work = 0
                    break
        return word

    while work > 0:
        if pending:
            u, v = map(reduce, heappop(pending)[1:])
            if u != v:
                left, right = (u, v) if key(u) > key(v) else (v, u)
                work -= len(rules) + 50
                for old in [old for old in rules if left in old]:
                    heappush(pending, (len(old) + len(rules[old]), old, rules.pop(old)))
                rules[left] = right
                heappush(unpaired, (len(left) + len(right), left))
        elif not unpaired:
            rules = {left: reduce(right) for left, right in rules.items()}
            return rules if work > 0 else None
        elif (left := heappop(unpaired)[1]) in rules:
            paired = [*(other for other in paired if other in rules), left]
            for x, y in [*((left, y) for y in paired), *((x, left) for x in paired[:-1])]:
                work -= 5 + min(len(x), len(y))
                for size in range(1, min(len(x), len(y)) if work > 0 else 0):
                    if x.endswith(y[:size]):
                        u, v = rules[x] + y[size:], x[:-size] + rules[y]
                        heappush(pending, (len(u) + len(v), u, v))
    return None
