"""Monoids with one generator."""

import math

import numpy as np

from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.spaces.table import NO_COLUMN, TableSpace
from cayley.words.syllables import length


def cyclic_monoid(problem: WordProblem, budget: Budget) -> TableSpace | None:
    """Decide the powers of a lone generator, which run along a tail and then round a loop."""
    exponents = [(length(u), length(v)) for u, v in problem.relations if u != v]
    if problem.generators > 1 or not exponents:
        return None
    tail = min(map(min, exponents))
    loop = math.gcd(*(m - n for m, n in exponents))
    table = np.arange(1, tail + loop + 1, dtype=np.int32)
    table[-1] = tail
    return TableSpace(problem.alphabet, table[:, None], [0, NO_COLUMN])
