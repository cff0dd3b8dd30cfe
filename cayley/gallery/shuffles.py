"""Card shuffles. Each is the uniform policy's walk from a sorted deck, and has no goal."""

from itertools import combinations

import cayley
from cayley import Task
from solvers.support.numbers import whole


def top_to_random(n: int = 5) -> Task:
    """Shuffle n cards by moving the top one to a random place. Tk makes it the kth."""
    n = whole(n, "n", 2, most=1_000)
    moves = {f"T{k}": [k - 1, *range(k - 1), *range(k, n)] for k in range(1, n + 1)}
    return Task(cayley.permutations(moves), actions=list(moves))


def random_swaps(n: int = 5, lazy: bool = False) -> Task:
    """Shuffle n cards by swapping two at random. A lazy swap fails once in n times."""
    n = whole(n, "n", 2, most=100)
    swaps = {f"S{i}_{j}": f"({i} {j})" for i, j in combinations(range(n), 2)}
    failing = {name: {name: f"{n - 1}/{n}", "e": f"1/{n}"} for name in swaps}
    return Task(cayley.permutations(swaps), actions=failing if lazy else None)
