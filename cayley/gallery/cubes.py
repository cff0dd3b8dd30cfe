"""Twisting cubes. A state lists each sticker's home face, row by row on U, R, F, D, L and B."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from cayley.gallery.twisty import Sticker, Twist, twisty_puzzle
from cayley.task import Task
from solvers.support.errors import unknown
from solvers.support.numbers import whole

Metric: TypeAlias = Literal["half", "quarter"]
Outline: TypeAlias = Sequence[tuple[int, int]]


class CubeFace(NamedTuple):
    outward: tuple[int, int, int]
    along_rows: tuple[int, int, int]
    in_net: tuple[int, int]
    """Its column and row in the picture."""


FACES = {
    "U": CubeFace((0, 1, 0), (1, 0, 0), (1, 0)),
    "R": CubeFace((1, 0, 0), (0, 0, -1), (2, 1)),
    "F": CubeFace((0, 0, 1), (1, 0, 0), (1, 1)),
    "D": CubeFace((0, -1, 0), (1, 0, 0), (1, 2)),
    "L": CubeFace((-1, 0, 0), (0, 0, 1), (0, 1)),
    "B": CubeFace((0, 0, -1), (-1, 0, 0), (3, 1)),
}
COLOURS = {
    "U": "#ffffff",
    "R": "#d62728",
    "F": "#2ca02c",
    "D": "#ffe119",
    "L": "#ff8c1a",
    "B": "#1f5fd0",
}
TURNS = {"half": ["", "'", "2"], "quarter": ["", "'"]}
SQUARE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
NET_SPACING = 0.25
"""The net is four faces wide."""
NET_FACE = 0.235
"""The side of a face in the picture, which leaves a gap between faces."""

SKEWB_CORNERS = {"R": (1, -1, -1), "U": (-1, 1, -1), "L": (-1, -1, 1), "B": (-1, -1, -1)}
SKEWB_FACE: list[Outline] = [
    [(-1, -1), (0, -1), (-1, 0)],
    [(1, -1), (1, 0), (0, -1)],
    [(0, -1), (1, 0), (0, 1), (-1, 0)],
    [(-1, 1), (-1, 0), (0, 1)],
    [(1, 1), (0, 1), (1, 0)],
]


def cube(n: int = 4, slip: float = 0, metric: Metric = "half") -> Task:
    """Solve the n × n × n cube, turning one layer at a time.

    R turns the right face clockwise, 2R the layer behind it, and so on. So that a cube has just one
    solved state, an odd one keeps its centres still, and an even one its corner DBL: there, the
    layers are all counted from U, R and F.

    Parameters
    ----------
    n
        The number of layers.
    slip
        The chance that a move is replaced by a random one.
    metric
        With "quarter", a half turn is two moves.

    Returns
    -------
    Task

    Examples
    --------
    >>> f"{cube(4).group.size():.3g}"
    '7.4e+45'
    """
    n = whole(n, "n", 2, most=40)
    if metric not in TURNS:
        raise unknown("metric", metric, TURNS)
    faces, deepest = ("URFDLB", n // 2) if n % 2 else ("URF", n - 1)
    twists = {}
    for layer, face in product(range(1, deepest + 1), faces):
        name = f"{layer}{face}" if layer > 1 else face
        cut = n - 2 * layer  # The cube reaches from −n to n, so a layer is 2 thick.
        top = cut + 2 if layer > 1 else math.inf
        twists[name] = Twist(FACES[face].outward, order=4, above=cut, below=top)
    return twisty_puzzle(_stickers(n, _squares(n)), twists, COLOURS, TURNS[metric], slip)


def pocket_cube(slip: float = 0, metric: Metric = "half") -> Task:
    """Solve the 2 × 2 × 2 cube. With metric=quarter, a half turn is two moves.

    Parameters
    ----------
    slip, metric
        As for `cube`.

    Returns
    -------
    Task

    Examples
    --------
    >>> pocket_cube(metric="quarter").expand(radius=3).growth()
    [1, 6, 27, 120]
    """
    return cube(2, slip, metric)


def rubiks_cube(scramble: int | None = None, slip: float = 0, metric: Metric = "half") -> Task:
    """Solve Rubik's cube: too large to list, so search it, or learn from short scrambles.

    Parameters
    ----------
    scramble
        If given, the starts are the states within that many moves of solved, at most 5.
    slip, metric
        As for `cube`.

    Returns
    -------
    Task

    Examples
    --------
    >>> rubiks_cube().expand(radius=2).growth()
    [1, 18, 243]
    """
    task = cube(3, slip, metric)
    if scramble is None:
        return task
    ball = task.expand(radius=whole(scramble, "scramble", 1, most=5))
    return task.replace(start=[ball.element(vertex) for vertex in range(1, len(ball))])


def skewb(slip: float = 0) -> Task:
    """Solve the Skewb, a cube that twists about its corners.

    As in competitions, R, U, L and B turn the halves about the corners DRB, ULB, DLF and DLB.

    Parameters
    ----------
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> skewb().group.size()
    3149280
    """
    twists = {name: Twist(corner, order=3, above=0) for name, corner in SKEWB_CORNERS.items()}
    return twisty_puzzle(_stickers(1, SKEWB_FACE), twists, COLOURS, ["", "'"], slip)


def _squares(n: int) -> list[Outline]:
    centres = product(range(1 - n, n, 2), repeat=2)
    return [[(column + x, row + y) for x, y in SQUARE] for row, column in centres]


def _stickers(reach: int, outlines: list[Outline]) -> list[Sticker]:
    """Put on each face these outlines, whose points go right and down, from −`reach` to `reach`."""
    stickers = []
    for name, face in FACES.items():
        axes = np.array([face.along_rows, np.cross(face.along_rows, face.outward)])
        column, row = face.in_net
        middle = np.array([column + 0.5, 3 - row]) * NET_SPACING
        for outline in map(np.array, outlines):
            centre = reach * np.array(face.outward) + outline.mean(axis=0) @ axes
            drawn = middle + outline * (1, -1) * NET_FACE / (2 * reach)
            stickers.append(Sticker(name, centre, drawn))
    return stickers
