"""Free groups and free products of cyclic groups, whose rules can be written down."""

import math

from cayley.groups.presented.problem import Budget, WordProblem
from cayley.groups.presented.rewriting.space import RewritingSpace, RewritingSystem

_MOST_LETTERS = 100_000
"""The orders of the generators may add up to this, since the rules are as long."""


def free_product(problem: WordProblem, budget: Budget) -> RewritingSpace | None:
    """Decide a group whose relators are all powers of generators."""
    if problem.subgroup or any(len(relator) > 1 for relator in problem.relators):
        return None
    orders = [0] * problem.generators
    for ((generator, exponent),) in problem.relators:
        orders[generator] = math.gcd(orders[generator], exponent)
    if sum(orders) > _MOST_LETTERS:
        return None
    rules = {}
    for generator, order in enumerate(orders):
        up = chr(2 * generator)
        down = chr(2 * generator + 1)
        rules[up + down] = rules[down + up] = ""
        if order:
            half = order // 2
            rules[up * (half + 1)] = down * (order - half - 1)
            rules[down * (order - half)] = up * half
    return RewritingSpace(problem, RewritingSystem(rules, problem.letters()))
