"""Twisting cubes, whose permutations are worked out from their geometry."""

from itertools import product

import numpy as np

import cayley
from cayley import Task
from cayley.gallery.puzzles import shortest
from solvers.support.errors import unknown
from solvers.support.numbers import whole

FACES = {  # Each face's outward direction, and the way that its rows are read.
    "U": ((0, 1, 0), (1, 0, 0)),
    "R": ((1, 0, 0), (0, 0, -1)),
    "F": ((0, 0, 1), (1, 0, 0)),
    "D": ((0, -1, 0), (1, 0, 0)),
    "L": ((-1, 0, 0), (0, 0, 1)),
    "B": ((0, 0, -1), (-1, 0, 0)),
}
TURNS = {"half": ["", "'", "2"], "quarter": ["", "'"]}


def pocket_cube(slip: float = 0, metric: str = "half") -> Task:
    """Solve the 2 × 2 × 2 cube. With metric=quarter, a half turn is two moves."""
    return _cube(2, "URF", slip, metric)


def rubiks_cube(scramble: int | None = None, slip: float = 0, metric: str = "half") -> Task:
    """Solve Rubik's cube: too large to list, so give a radius, or learn from short scrambles.

    With `scramble`, the starts are the states within that many moves of solved.
    """
    task = _cube(3, "URFDLB", slip, metric)
    if scramble is None:
        return task
    ball = task.expand(radius=whole(scramble, "scramble", 1, most=5))
    return task.replace(start=[ball.element(vertex) for vertex in range(1, len(ball))])


def _cube(size: int, turning: str, slip: float, metric: str) -> Task:
    """A state lists each sticker's home face, row by row on U, R, F, D, L and B."""
    if metric not in TURNS:
        raise unknown("metric", metric, TURNS)
    stickers = np.array(
        [
            size * np.array(out) + row * np.cross(across, out) + column * np.array(across)
            for out, across in FACES.values()
            for row, column in product(range(1 - size, size, 2), repeat=2)
        ]
    )
    places = {tuple(sticker): place for place, sticker in enumerate(stickers)}

    def clockwise(axis: tuple[int, int, int]) -> list[int]:
        height = (stickers @ axis)[:, None]
        turned = np.cross(stickers, axis) + height * axis
        return [places[tuple(each)] for each in np.where(height >= size - 1, turned, stickers)]

    group = cayley.permutations(
        {face: clockwise(FACES[face][0]) for face in turning},
        arrangement=[face for face in FACES for _ in range(size**2)],
    )
    return shortest(group, slip, [face + turn for face in turning for turn in TURNS[metric]])
