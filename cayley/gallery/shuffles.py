"""Card shuffles. Each is the uniform policy's walk from a sorted deck, and has no goal."""

from itertools import combinations, product

import cayley
from cayley.task import Task
from solvers.support.numbers import whole


def top_to_random(n: int = 5) -> Task:
    """Shuffle n cards by moving the top one to a random place. Tk makes it the kth.

    Parameters
    ----------
    n
        The number of cards.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.mixing_time(top_to_random(5).expand())
    6
    """
    n = whole(n, "n", 2, most=1_000)
    moves = {f"T{k}": [k - 1, *range(k - 1), *range(k, n)] for k in range(1, n + 1)}
    return Task(cayley.permutations(moves), actions=list(moves))


def random_swaps(n: int = 5, lazy: bool = False) -> Task:
    """Shuffle n cards by swapping two at random. A lazy swap fails once in n times.

    Parameters
    ----------
    n
        The number of cards.
    lazy
        Whether a swap may fail. If not, the deck's parity alternates and it never mixes.

    Returns
    -------
    Task

    Examples
    --------
    >>> random_swaps(4).expand().growth()
    [1, 6, 11, 6]
    """
    n = whole(n, "n", 2, most=100)
    swaps = {f"S{i}_{j}": f"({i} {j})" for i, j in combinations(range(n), 2)}
    failing = {name: {name: f"{n - 1}/{n}", "e": f"1/{n}"} for name in swaps}
    return Task(cayley.permutations(swaps), actions=failing if lazy else None)


def riffle_shuffle(n: int = 5) -> Task:
    """Shuffle n cards by cutting the deck and riffling the two packets together.

    The one action is "riffle". Its move R0110 takes the new deck's cards, from the top, out of the
    upper packet for each 0 and the lower for each 1. All such strings are equally likely.

    Parameters
    ----------
    n
        The number of cards.

    Returns
    -------
    Task

    Examples
    --------
    >>> riffle_shuffle(4).expand().growth()
    [1, 11, 12]

    References
    ----------
    D. Bayer and P. Diaconis, Trailing the dovetail shuffle to its lair, 1992.
    """
    n = whole(n, "n", 2, most=12)
    moves = {}
    for packets in product("01", repeat=n):
        images = sorted(range(n), key=packets.__getitem__)
        if images != list(range(n)):
            moves[f"R{''.join(packets)}"] = images
    chances = dict.fromkeys(moves, f"1/{2**n}") | {"e": f"{n + 1}/{2**n}"}
    return Task(cayley.permutations(moves), actions={"riffle": chances})
