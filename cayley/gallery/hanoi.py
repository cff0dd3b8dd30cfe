"""The towers of Hanoi. A state gives the peg of each disc, from the smallest: 0 is peg A."""

from functools import partial
from itertools import combinations
from string import ascii_uppercase
from typing import TYPE_CHECKING

import cayley
from cayley.gallery.painting import INK, box
from cayley.task import Task
from solvers.support.numbers import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Towers = tuple[int, ...]

DISC_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
FLOOR = 0.25
PEG_HEIGHT = 0.5
ROD = 0.02
"""The thickness of a peg, and of the board."""


def hanoi(n: int = 3, pegs: int = 3, slip: float = 0) -> Task:
    """Move a tower of n discs from the first peg to the last, never a disc onto a smaller one.

    Between two pegs only one move is ever legal, so the action AB makes it, whichever way it goes.
    Each action undoes itself, and they generate the Hanoi Towers group.

    Parameters
    ----------
    n
        The number of discs.
    pegs
        The number of pegs.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(hanoi(4).expand()).start_value
    -15.0

    References
    ----------
    R. Grigorchuk and Z. Šunić, Asymptotic aspects of Schreier graphs and Hanoi Towers groups, 2006.
    """
    n = whole(n, "n", 1, most=64)
    pegs = whole(pegs, "pegs", 3, most=len(ascii_uppercase))
    moves = {
        ascii_uppercase[one] + ascii_uppercase[other]: partial(_move, one, other)
        for one, other in combinations(range(pegs), 2)
    }
    return Task(
        cayley.functions(moves, (0,) * n, inverses={name: name for name in moves}),
        slip=slip,
        terminal=(pegs - 1,) * n,
        step_reward=-1,
        picture=partial(_paint, pegs),
    )


def _move(one: int, other: int, towers: Towers) -> Towers:
    """Move the smallest disc on either peg to the other, if there is one."""
    for disc, peg in enumerate(towers):
        if peg in (one, other):
            return (*towers[:disc], one + other - peg, *towers[disc + 1 :])
    return towers


def _paint(pegs: int, towers: Towers, ax: "Axes") -> None:
    box(ax, 0.5, FLOOR - ROD / 2, 1, ROD, INK)
    thickness = PEG_HEIGHT / (len(towers) + 1)
    for peg in range(pegs):
        x = (peg + 0.5) / pegs
        box(ax, x, FLOOR + PEG_HEIGHT / 2, ROD, PEG_HEIGHT, INK)
        discs = [disc for disc, place in enumerate(towers) if place == peg]
        for level, disc in enumerate(reversed(discs)):
            width = (disc + 2) / (len(towers) + 1) / pegs
            colour = DISC_COLOURS[disc % len(DISC_COLOURS)]
            box(ax, x, FLOOR + (level + 0.5) * thickness, width, thickness, colour)
