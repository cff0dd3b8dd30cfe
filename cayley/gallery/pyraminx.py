"""The Pyraminx. A state lists each sticker's home face, row by row on F, R, L and D."""

import math

import numpy as np

from cayley.gallery.twisty import Sticker, Twist, twisty_puzzle
from cayley.task import Task
from solvers.support.numbers import Floats

CORNERS = {"U": (1, 1, 1), "L": (1, -1, -1), "R": (-1, 1, -1), "B": (-1, -1, 1)}
LAYER_CUT = 1 / 3
TIP_CUT = 5 / 3
"""Along a corner's axis, the heights run from −1 at the opposite face to 3."""
ROWS = 3
COLOURS = {"F": "#2ca02c", "R": "#1f5fd0", "L": "#d62728", "D": "#ffe119"}

_RISE = math.sqrt(3) / 4
_TOP, _LEFT, _RIGHT = (0.5, 0.5 + _RISE), (0.25, 0.5), (0.75, 0.5)
NET = {
    "F": {"U": _TOP, "L": _LEFT, "R": _RIGHT},
    "R": {"U": _TOP, "R": _RIGHT, "B": (1, 0.5 + _RISE)},
    "L": {"U": _TOP, "B": (0, 0.5 + _RISE), "L": _LEFT},
    "D": {"B": (0.5, 0.5 - _RISE), "R": _RIGHT, "L": _LEFT},
}
"""Where each face's corners are in the picture: its apex, and then its base from left to right."""
NET_SCALE = 0.9
"""Each face is shrunk by this, which leaves a gap between faces."""


def pyraminx(slip: float = 0, tips: bool = False) -> Task:
    """Solve the Pyraminx, a tetrahedron whose corners U, L, R and B turn two layers deep.

    Parameters
    ----------
    slip
        The chance that a move is replaced by a random one.
    tips
        Whether the four tips also turn by themselves, as u, l, r and b.

    Returns
    -------
    Task

    Examples
    --------
    >>> pyraminx().group.size(), pyraminx(tips=True).group.size()
    (933120, 75582720)
    """
    twists = {name: Twist(axis, ROWS, LAYER_CUT) for name, axis in CORNERS.items()}
    if tips:
        twists |= {name.lower(): Twist(axis, ROWS, TIP_CUT) for name, axis in CORNERS.items()}
    stickers = []
    for face, corners in NET.items():
        in_space = np.array([CORNERS[corner] for corner in corners])
        in_net = np.array(list(corners.values()))
        in_net += (1 - NET_SCALE) * (in_net.mean(axis=0) - in_net)
        for triangle in _triangles():
            stickers.append(Sticker(face, triangle.mean(axis=0) @ in_space, triangle @ in_net))
    return twisty_puzzle(stickers, twists, COLOURS, ["", "'"], slip)


def _triangles() -> list[Floats]:
    """Return the corners of a face's stickers, as weights on the corners of the face."""
    corners = []
    for row in range(ROWS):
        for step in range(row + 1):
            if step:
                corners.append([(row, step - 1), (row + 1, step), (row, step)])
            corners.append([(row, step), (row + 1, step), (row + 1, step + 1)])
    return [
        np.array([(ROWS - row, row - step, step) for row, step in triangle]) / ROWS
        for triangle in corners
    ]
