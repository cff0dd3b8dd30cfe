"""Reach the identity in the fewest moves."""

import cayley
from cayley import Task
from solvers.support.numbers import whole


def shortest(group: object, slip: float, actions: list[str] | None = None) -> Task:
    """Return the task of reaching the origin from anywhere, at a cost of 1 a move."""
    return Task(group, actions=actions, slip=slip, terminal="e", step_reward=-1)


def torus(n: int = 6, slip: float = 0) -> Task:
    """Walk home on an n × n grid that wraps round."""
    n = whole(n, "n", 2)
    return shortest(cayley.abelian({"x": n, "y": n}), slip)


def hypercube(n: int = 4, slip: float = 0) -> Task:
    """Clear n bits, flipping one at a time."""
    n = whole(n, "n", 1, most=1_000)
    return shortest(cayley.abelian({f"b{bit}": 2 for bit in range(1, n + 1)}), slip)


def dihedral(n: int = 6, slip: float = 0) -> Task:
    """Put a regular n-gon back as it was, by turns and flips."""
    return shortest(f"<r, s | r^{whole(n, 'n', 1)}, s^2, (rs)^2>", slip)


def pancake(n: int = 4, slip: float = 0) -> Task:
    """Sort a stack of n pancakes. Fk turns over the top k."""
    n = whole(n, "n", 2, most=1_000)
    flips = {f"F{k}": [*reversed(range(k)), *range(k, n)] for k in range(2, n + 1)}
    return shortest(cayley.permutations(flips), slip)


def burnt_pancake(n: int = 3, slip: float = 0) -> Task:
    """Sort n pancakes, and leave each with its burnt side down.

    Places 0 … n−1 hold the upper sides, from the top of the stack, and n … 2n−1 the lower.
    """
    n = whole(n, "n", 1, most=500)
    upper, lower = list(range(n)), list(range(n, 2 * n))
    flips = {
        f"F{k}": lower[:k][::-1] + upper[k:] + upper[:k][::-1] + lower[k:] for k in range(1, n + 1)
    }
    return shortest(cayley.permutations(flips), slip)


def lrx(n: int = 4, slip: float = 0) -> Task:
    """Sort a ring of n beads, by turning it left or right and exchanging the first two."""
    n = whole(n, "n", 2, most=100_000)
    moves = {"L": [n - 1, *range(n - 1)], "R": [*range(1, n), 0], "X": [1, 0, *range(2, n)]}
    return shortest(cayley.permutations(moves), slip)
