"""Short completions under many orders of the words.

Whether completion ends depends on how words are ordered, and on the generators. The Heisenberg
and Baumslag–Solitar groups, for instance, have no finite shortlex system but have small others.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, permutations
from typing import Any, NamedTuple

from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.rewriting.completion import PlainCompletion
from cayley.groups.presented.rewriting.space import RewritingSpace, RewritingSystem
from cayley.limits import LIMITS
from cayley.words.syllables import Word
from solvers.support.progress import report

_FIRST_WORK = 30_000
"""The work for each ordering in the first pass. The well-known small systems need less."""
_WORK_GROWTH = 4
"""Each later pass gives this many times as much."""
_DECLARED_BONUS = 8
"""The order that labels follow is worth this many times the work of another."""
_MOST_ORDERS = 24
"""As many as four generators have."""
_LIKELY_ORDERS, _LIKELY_WORDS = 8, 6
"""How many orders of the generators, and words to add as one, are tried before the rest."""


class Ordering(NamedTuple):
    """A well-order of the words."""

    generators: list[int]
    added: Word
    """A word that is made a generator, the least of all."""
    recursive: bool


class OrderingSearch:
    """Tries every ordering briefly, then again for longer, until one completes."""

    def __init__(self, problem: WordProblem, budget: Budget) -> None:
        self.problem = problem
        self.budget = budget
        self.work = 0
        self._attempts = self._all_attempts()

    def run(self, share: float) -> RewritingSpace | None:
        """Go on until this share of the work is spent in all."""
        until = self.budget.work(LIMITS.reordering_work, share)
        while self.problem.suits_rewriting and self.work < until:
            report("Looking for rewriting rules", self.work, until)
            ordering, work = next(self._attempts)
            self.work += work
            system = _complete(self.problem, ordering, work)
            if system:
                return RewritingSpace(self.problem, system)
        return None

    def _all_attempts(self) -> Iterator[tuple[Ordering, int]]:
        """Yield an ordering and its work. The less likely orderings lag one pass behind."""
        likely, unlikely = _orderings(self.problem)
        declared, *likely = likely
        work = _FIRST_WORK
        while True:
            yield declared, work * _DECLARED_BONUS
            yield from ((ordering, work) for ordering in likely)
            if work > _FIRST_WORK:
                yield from ((ordering, work // _WORK_GROWTH) for ordering in unlikely)
            work *= _WORK_GROWTH


def generator_orders(generators: int) -> list[list[int]]:
    """Return some orders of the generators: as declared, reversed, interleaved, then others."""
    declared = tuple(range(generators))
    orders = [declared, declared[::-1], declared[::2] + declared[1::2]]
    if math.factorial(generators) <= _MOST_ORDERS:
        orders += permutations(declared)
    else:
        shuffler = random.Random(0)
        while len(orders) < _MOST_ORDERS:
            orders.append(tuple(shuffler.sample(declared, generators)))
    return list(map(list, dict.fromkeys(orders)))


def _orderings(problem: WordProblem) -> tuple[list[Ordering], list[Ordering]]:
    """Return the likely orderings and the others. Shortlex comes first: its forms stay short."""
    orders = generator_orders(problem.generators)
    words = _worth_adding(problem)

    def combined(plain: list[list[int]], added: list[Word], within: slice) -> list[Ordering]:
        choices = [(order, ()) for order in plain]
        extended = [(order, word) for word in added for order in orders[within]]
        return [
            Ordering(order, word, recursive)
            for recursive in (False, True)
            for order, word in [*choices, *extended]
        ]

    likely = combined(orders[:_LIKELY_ORDERS], words[:_LIKELY_WORDS], slice(2))
    unlikely = combined(orders[_LIKELY_ORDERS:], words[_LIKELY_WORDS:], slice(2))
    unlikely += combined([], words[:_LIKELY_WORDS], slice(2, _LIKELY_WORDS))
    return likely, unlikely


def _worth_adding(problem: WordProblem) -> list[Word]:
    """Return products and commutators that the relations keep mentioning, the commonest first."""
    sides = [side for relation in problem.relations for side in relation]
    pairs = Counter((g, h) for side in sides for (g, _), (h, _) in pairwise(side))
    commonest = [sorted(pair) for pair, _ in pairs.most_common(_LIKELY_WORDS)]
    by_pair = [_words_in(g, h, problem.alphabet.invertible) for g, h in commonest]
    by_pair.insert(1, [tuple((g, 1) for g in range(problem.generators))])
    return list(dict.fromkeys(word for words in by_pair for word in words))


def _words_in(g: int, h: int, invertible: bool) -> list[Word]:
    words: list[Word] = [((g, 1), (h, 1)), ((g, 1), (h, 1), (g, 1))]
    if invertible:
        words += [((g, 1), (h, -1)), ((g, -1), (h, -1), (g, 1), (h, 1))]
    return words


def _complete(problem: WordProblem, ordering: Ordering, work: int) -> RewritingSystem | None:
    added = [problem.generators] if ordering.added else []
    letters = problem.letters(added + ordering.generators)
    key = partial(_recursive_key, letters) if ordering.recursive else _shortlex_key(letters)
    rules = PlainCompletion(problem.equations(ordering.added), key, work).run()
    if rules is None:
        return None
    shortest = not ordering.added and not ordering.recursive
    return RewritingSystem(rules, letters, shortest, ordering.added)


def _shortlex_key(letters: str) -> Callable[[str], Any]:
    ranks = {ord(letter): rank for rank, letter in enumerate(letters)}
    return lambda word: (len(word), word.translate(ranks))


def _recursive_key(letters: str, word: str) -> Any:
    """Compare by how often the highest letter occurs, then by the stretches between, in turn."""
    if not word:
        return ()
    level = max(map(letters.index, set(word)))
    stretches = word.split(letters[level])
    return level, len(stretches), [_recursive_key(letters, stretch) for stretch in stretches]
