"""Nim. An element holds the size of each heap, and then 1 if it is the opponent's turn."""

from collections.abc import Sequence
from typing import Literal

import cayley
from cayley.gallery.tic_tac_toe import OPPONENTS
from cayley.task import Task
from cayley.tasks.rewards import Reward
from solvers.support.errors import InputError, unknown
from solvers.support.numbers import whole

Position = tuple[int, ...]


def nim(
    heaps: Sequence[int] | str = (3, 4, 5),
    opponent: Literal["random", "perfect"] = "random",
    misere: bool = False,
) -> Task:
    """Take turns to remove counters from one heap. Whoever takes the last one wins.

    The agent begins, and earns 1 for a win and −1 for a loss. The action "2 from 1" takes two
    counters from the first heap.

    Parameters
    ----------
    heaps
        The size of each heap, as a list or as text such as "3,4,5".
    opponent
        Whether the opponent makes a random move, or plays perfectly.
    misere
        Whether whoever takes the last counter loses instead.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(nim([3, 4, 5], "perfect").expand()).best_actions((3, 4, 5, 0))
    ['2 from 1']

    References
    ----------
    C. L. Bouton, Nim, a game with a complete mathematical theory, 1901.
    """
    if opponent not in OPPONENTS:
        raise unknown("opponent", opponent, OPPONENTS)
    sizes = _sizes(heaps)
    orders = {f"h{heap}": 0 for heap in range(1, len(sizes) + 1)}
    empty = (0,) * len(sizes)
    last_counter = -1 if misere else 1
    prizes = {(*empty, 0): -last_counter, (*empty, 1): last_counter}
    if max(sizes) == 1:  # Then who takes the last counter is settled from the start.
        del prizes[(*empty, 1 - sum(sizes) % 2)]
    return Task(
        cayley.abelian(orders | {"t": 2}, labels="tuples"),
        start=(*sizes, 0),
        turn=lambda position: OPPONENTS[opponent] if position[-1] else "agent",
        actions=_moves,
        terminal=list(prizes),
        rewards=[Reward(prize, entering=end) for end, prize in prizes.items()],
        render=_render,
    )


def _sizes(heaps: object) -> list[int]:
    if isinstance(heaps, str):
        heaps = heaps.strip("()[]").replace(",", " ").split()
    listed = heaps if isinstance(heaps, Sequence) else [heaps]
    sizes = [whole(size, "The size of a heap", most=1_000) for size in listed]
    if not any(sizes):
        raise InputError("heaps must be a list of sizes with some counters, such as [3, 4, 5].")
    return sizes


def _moves(position: Position) -> dict[str, str]:
    return {
        f"{taken} from {heap}": f"h{heap}^-{taken} t"
        for heap, size in enumerate(position[:-1], 1)
        for taken in range(1, size + 1)
    }


def _render(position: Position) -> str:
    return "\n".join(f"{heap}: {'o ' * size}" for heap, size in enumerate(position[:-1], 1))
