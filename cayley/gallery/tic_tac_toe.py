"""Tic-tac-toe, as part of the Cayley graph of 18 commuting involutions.

The generator xk puts an X in cell k, and ok an O. An element holds the exponents of x1 … x9 and
o1 … o9, and then that of c, which a coin toss sets where the opponent begins.
"""

from typing import TYPE_CHECKING

import cayley
from cayley import Reward, Task
from solvers.support.errors import unknown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Board = tuple[int, ...]

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
ROTATION, MIRROR = (3, 6, 9, 2, 5, 8, 1, 4, 7), (3, 2, 1, 6, 5, 4, 9, 8, 7)
OPPONENTS = {"random": "chance", "perfect": "opponent"}


def tic_tac_toe(first: bool | str = True, opponent: str = "random") -> Task:
    """Play first, second or by first=toss, against a random or a perfect opponent.

    Whoever begins is X. The actions are the cells "1" … "9", row by row.
    """
    if first not in (True, False, "toss"):
        raise unknown("value", first, [True, False, "toss"], "first")
    if opponent not in OPPONENTS:
        raise unknown("opponent", opponent, OPPONENTS)
    toss = ["c"] if first == "toss" else []

    def own_mark(board: Board) -> str:
        return "o" if not first or any(board[18:]) else "x"

    return Task(
        cayley.abelian(dict.fromkeys([*_marks(range(1, 10)), *toss], 2)),
        start=["e", *toss],
        turn=lambda board: "agent" if to_move(board) == own_mark(board) else OPPONENTS[opponent],
        actions=lambda board: {cell: to_move(board) + cell for cell in free_cells(board)},
        terminal=lambda board: winner(board) or not free_cells(board),
        rewards=[
            Reward(1, entering=lambda board: winner(board) == own_mark(board)),
            Reward(-1, entering=lambda board: winner(board) not in ("", own_mark(board))),
        ],
        symmetries=[
            dict(zip([*_marks(range(1, 10)), *toss], [*_marks(cells), *toss], strict=True))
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


def render(board: Board) -> str:
    cells = ["X" if board[i] else "O" if board[9 + i] else str(i + 1) for i in range(9)]
    return "\n---+---+---\n".join(f" {' | '.join(cells[row : row + 3])}" for row in (0, 3, 6))


def picture(board: Board, ax: "Axes") -> None:
    """Paint the board on axes that run from 0 to 1."""
    from matplotlib.patches import Rectangle, Wedge

    # Shapes, and not lines or text, keep their proportions at any size.
    def bar(x: float, y: float, length: float, width: float, angle: float) -> None:
        corner = x - length / 2, y - width / 2
        shape = Rectangle(corner, length, width, angle=angle, rotation_point="center")
        ax.add_artist(shape).set(color="black", linewidth=0, snap=False)

    for third in (1 / 3, 2 / 3):
        bar(0.5, third, 1, 0.015, 0)
        bar(third, 0.5, 1, 0.015, 90)
    for cell in range(9):
        x, y = (cell % 3 + 0.5) / 3, (2.5 - cell // 3) / 3
        for angle in (45, -45) if board[cell] else ():
            bar(x, y, 0.28, 0.05, angle)
        if board[9 + cell]:
            ax.add_artist(Wedge((x, y), 0.125, 0, 360, width=0.05, color="black", linewidth=0))


def _marks(cells: range | tuple[int, ...]) -> list[str]:
    return [f"{mark}{cell}" for mark in "xo" for cell in cells]
