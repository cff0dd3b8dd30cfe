"""Tic-tac-toe, as part of the Cayley graph of 18 commuting involutions.

The generator xk puts an X in cell k, and ok an O. An element holds the exponents of x1 … x9 and
o1 … o9, and then that of c, which a coin toss sets where the opponent begins.
"""

from typing import TYPE_CHECKING, Literal

import cayley
from cayley.gallery.painting import box
from cayley.task import Task
from cayley.tasks.rewards import Reward
from solvers.support.errors import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Board = tuple[int, ...]

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
CELLS = (1, 2, 3, 4, 5, 6, 7, 8, 9)
ROTATION = (3, 6, 9, 2, 5, 8, 1, 4, 7)
MIRROR = (3, 2, 1, 6, 5, 4, 9, 8, 7)
OPPONENTS = {"random": "chance", "perfect": "opponent"}

SIDE = 3
GRID_WIDTH = 0.015
STROKE_WIDTH = 0.05
CROSS_LENGTH = 0.28
CROSS_ANGLES = (45, -45)
NOUGHT_RADIUS = 0.125


def tic_tac_toe(
    first: bool | Literal["toss"] = True, opponent: Literal["random", "perfect"] = "random"
) -> Task:
    """Play first, second or by first=toss, against a random or a perfect opponent.

    Whoever begins is X. The actions are the cells "1" … "9", row by row.

    Parameters
    ----------
    first
        Whether the agent begins, or "toss" for a coin to decide.
    opponent
        Whether the opponent marks a free cell at random, or plays perfectly.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(tic_tac_toe().expand(), exact=True).start_value
    Fraction(191, 192)
    """
    if first not in (True, False, "toss"):
        raise unknown("value", first, [True, False, "toss"], "first")
    if opponent not in OPPONENTS:
        raise unknown("opponent", opponent, OPPONENTS)
    toss = ["c"] if first == "toss" else []

    def own_mark(board: Board) -> str:
        return "o" if not first or any(board[18:]) else "x"

    return Task(
        cayley.abelian(dict.fromkeys([*_marks(CELLS), *toss], 2)),
        start=["e", *toss],
        turn=lambda board: "agent" if to_move(board) == own_mark(board) else OPPONENTS[opponent],
        actions=lambda board: {cell: to_move(board) + cell for cell in free_cells(board)},
        terminal=lambda board: winner(board) or not free_cells(board),
        rewards=[
            Reward(1, entering=lambda board: winner(board) == own_mark(board)),
            Reward(-1, entering=lambda board: winner(board) not in ("", own_mark(board))),
        ],
        symmetries=[
            dict(zip([*_marks(CELLS), *toss], [*_marks(cells), *toss], strict=True))
            for cells in (ROTATION, MIRROR)
        ],
        picture=picture,
        render=render,
    )


def to_move(board: Board) -> str:
    return "xo"[sum(board[:18]) % 2]


def free_cells(board: Board) -> list[str]:
    return [str(cell + 1) for cell in range(9) if not (board[cell] or board[9 + cell])]


def winner(board: Board) -> str:
    for mark, cells in ("x", board), ("o", board[9:]):
        for a, b, c in LINES:
            if cells[a] and cells[b] and cells[c]:
                return mark
    return ""


def mark_in(cell: int, board: Board) -> str:
    """Return "X", "O" or nothing, for a cell counted from 0."""
    return "X" * board[cell] + "O" * board[len(CELLS) + cell]


def render(board: Board) -> str:
    cells = [mark_in(cell - 1, board) or str(cell) for cell in CELLS]
    rows = [cells[start : start + SIDE] for start in range(0, len(CELLS), SIDE)]
    return "\n---+---+---\n".join(f" {' | '.join(row)}" for row in rows)


def picture(board: Board, ax: "Axes") -> None:
    """Paint the board on axes that run from 0 to 1."""
    for line in range(1, SIDE):
        box(ax, 0.5, line / SIDE, 1, GRID_WIDTH, "black")
        box(ax, line / SIDE, 0.5, GRID_WIDTH, 1, "black")
    for cell in range(len(CELLS)):
        row, column = divmod(cell, SIDE)
        _paint_mark(ax, (column + 0.5) / SIDE, 1 - (row + 0.5) / SIDE, mark_in(cell, board))


def _paint_mark(ax: "Axes", x: float, y: float, mark: str) -> None:
    from matplotlib.patches import Rectangle, Wedge

    if "X" in mark:
        corner = x - CROSS_LENGTH / 2, y - STROKE_WIDTH / 2
        for angle in CROSS_ANGLES:
            bar = Rectangle(
                corner, CROSS_LENGTH, STROKE_WIDTH, angle=angle, rotation_point="center"
            )
            ax.add_artist(bar).set(color="black", linewidth=0, snap=False)
    if "O" in mark:
        ring = Wedge((x, y), NOUGHT_RADIUS, 0, 360, width=STROKE_WIDTH)
        ax.add_artist(ring).set(color="black", linewidth=0)


def _marks(cells: tuple[int, ...]) -> list[str]:
    return [f"{mark}{cell}" for mark in "xo" for cell in cells]
