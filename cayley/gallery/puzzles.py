"""Reach the identity in the fewest moves."""

import math
from functools import partial
from typing import TYPE_CHECKING

import cayley
from cayley.gallery.painting import TILE, disc, numeral
from cayley.groups.definitions import GroupLike
from cayley.task import Task
from solvers.support.numbers import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TURNSTILE = "#9ecae1"


def shortest(group: GroupLike, slip: float, actions: list[str] | None = None) -> Task:
    """Return the task of reaching the origin from anywhere, at a cost of 1 a move."""
    return Task(group, actions=actions, slip=slip, terminal="e", step_reward=-1)


def torus(n: int = 6, slip: float = 0) -> Task:
    """Walk home on an n × n grid that wraps round.

    Parameters
    ----------
    n
        The side of the grid.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> torus(4).expand().growth()
    [1, 4, 6, 4, 1]
    """
    n = whole(n, "n", 2)
    return shortest(cayley.abelian({"x": n, "y": n}), slip)


def hypercube(n: int = 4, slip: float = 0) -> Task:
    """Clear n bits, flipping one at a time.

    Parameters
    ----------
    n
        The number of bits.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> hypercube(3).expand().growth()
    [1, 3, 3, 1]
    """
    n = whole(n, "n", 1, most=1_000)
    return shortest(cayley.abelian({f"b{bit}": 2 for bit in range(1, n + 1)}), slip)


def dihedral(n: int = 6, slip: float = 0) -> Task:
    """Put a regular n-gon back as it was, by turns and flips.

    Parameters
    ----------
    n
        The number of sides.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> len(dihedral(5).expand())
    10
    """
    return shortest(f"<r, s | r^{whole(n, 'n', 1)}, s^2, (rs)^2>", slip)


def pancake(n: int = 4, slip: float = 0) -> Task:
    """Sort a stack of n pancakes. Fk turns over the top k.

    Parameters
    ----------
    n
        The number of pancakes. A state lists them from the top, and 0 is the smallest.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> pancake(4).expand().growth()
    [1, 3, 6, 11, 3]
    """
    n = whole(n, "n", 2, most=1_000)
    flips = {f"F{k}": [*reversed(range(k)), *range(k, n)] for k in range(2, n + 1)}
    return shortest(cayley.permutations(flips), slip)


def burnt_pancake(n: int = 3, slip: float = 0) -> Task:
    """Sort n pancakes, and leave each with its burnt side down.

    Places 0 … n−1 hold the upper sides, from the top of the stack, and n … 2n−1 the lower.

    Parameters
    ----------
    n
        The number of pancakes.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> len(burnt_pancake(3).expand())
    48
    """
    n = whole(n, "n", 1, most=500)
    upper = list(range(n))
    lower = list(range(n, 2 * n))
    flips = {
        f"F{k}": lower[:k][::-1] + upper[k:] + upper[:k][::-1] + lower[k:] for k in range(1, n + 1)
    }
    return shortest(cayley.permutations(flips), slip)


def lrx(n: int = 4, slip: float = 0) -> Task:
    """Sort a ring of n beads, by turning it left or right and exchanging the first two.

    Parameters
    ----------
    n
        The number of beads.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> len(lrx(5).expand())
    120
    """
    n = whole(n, "n", 2, most=100_000)
    moves = {"L": [n - 1, *range(n - 1)], "R": [*range(1, n), 0], "X": [1, 0, *range(2, n)]}
    return shortest(cayley.permutations(moves), slip)


def topspin(n: int = 20, k: int = 4, slip: float = 0) -> Task:
    """Sort the tokens 1 … n on a ring, by turning it left or right and reversing the first k.

    Parameters
    ----------
    n
        The number of tokens.
    k
        How many of them the turnstile X reverses.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> topspin().group.size() == math.factorial(20)
    True
    """
    n = whole(n, "n", 2, most=1_000)
    k = whole(k, "k", 2, most=n)
    reversal = [*reversed(range(k)), *range(k, n)]
    moves = {"L": [n - 1, *range(n - 1)], "R": [*range(1, n), 0], "X": reversal}
    task = shortest(cayley.permutations(moves, arrangement=range(1, n + 1)), slip)
    return task.replace(picture=partial(_paint_ring, k))


def _paint_ring(k: int, tokens: tuple[int, ...], ax: "Axes") -> None:
    """Paint the tokens clockwise, with the first k at the top."""
    step = 2 * math.pi / len(tokens)
    ring = 0.5 / (1 + math.sin(step / 2))
    radius = 0.5 - ring
    for place, token in enumerate(tokens):
        angle = (place - (k - 1) / 2) * step
        x = 0.5 + ring * math.sin(angle)
        y = 0.5 + ring * math.cos(angle)
        disc(ax, x, y, radius, TURNSTILE if place < k else TILE)
        numeral(ax, x, y, 1.2 * radius, token)
