"""The sliding puzzle. Its moves depend on where the gap is, so it is a kind of its own.

A state lists the tiles row by row, with 0 for the gap.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cayley.gallery.grids import STEPS
from cayley.gallery.painting import INK, TILE, box, numeral
from cayley.groups.base import Concrete
from cayley.groups.permutation.arithmetic import is_odd
from cayley.task import Task
from cayley.words import Alphabet, Word
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tiles = tuple[int, ...]

TILE_SCALE = 0.92
"""A tile is painted this much smaller than its place."""


def sliding_puzzle(n: int = 3, columns: int | None = None, slip: float = 0) -> Task:
    """Slide numbered tiles into order: n=3 is the 8 puzzle, and n=4 the 15 puzzle.

    The actions up, down, left and right move the gap, which ends in the last place. A move off the
    edge does nothing. A search is guided by the tiles' Manhattan distances, and a position that
    cannot be solved is refused.

    Parameters
    ----------
    n
        The number of rows.
    columns
        The number of columns, by default n.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(sliding_puzzle(2, 3).expand()).value((4, 5, 0, 1, 2, 3))
    -21.0

    References
    ----------
    W. W. Johnson and W. E. Story, Notes on the "15" puzzle, 1879.
    """
    rows = whole(n, "n", 2, most=30)
    tray = Tray(rows, rows if columns is None else whole(columns, "columns", 2, most=30))
    return Task(
        tray,
        slip=slip,
        terminal="e",
        step_reward=-1,
        picture=tray.paint,
        render=tray.render,
    )


class Tray(Concrete):
    """Tiles in a rectangle. A move that would take the gap off the edge does nothing."""

    def __init__(self, rows: int, columns: int) -> None:
        self.alphabet = Alphabet(tuple(STEPS), invertible=False)
        self.name = f"the {rows} × {columns} sliding puzzle"
        self.rows = rows
        self.columns = columns
        self.origin: Tiles = (*range(1, rows * columns), 0)
        self.cells = [divmod(place, columns) for place in range(rows * columns)]
        places = {cell: place for place, cell in enumerate(self.cells)}
        self.beside = [
            [places.get((row + down, column + right)) for down, right in STEPS.values()]
            for row, column in self.cells
        ]
        """By place and move: where the gap goes, if it can."""

    def mover(self, word: Word) -> Callable[[Tiles], Tiles]:
        longest_slide = max(self.rows, self.columns)
        moves = [move for move, times in word for _ in range(min(times, longest_slide))]
        return partial(self._slide, moves)

    def _slide(self, moves: list[int], tiles: Tiles) -> Tiles:
        after = list(tiles)
        gap = tiles.index(0)
        for move in moves:
            target = self.beside[gap][move]
            if target is not None:
                after[gap] = after[target]
                gap = target
        after[gap] = 0
        return tuple(after)

    def state(self, element: Any) -> Tiles:
        listed = np.array(element, dtype=object).ravel().tolist()
        if sorted(listed, key=str) != sorted(self.origin, key=str):
            raise InputError(
                f"{shorten(repr(element))} is not a state. List the tiles row by row, with 0 for"
                f" the gap, such as {shorten(self.origin)}."
            )
        tiles = tuple(map(int, listed))
        # Each move is a transposition, and takes the gap one step.
        homes = (np.array(tiles) - 1) % len(tiles)
        if is_odd(homes) != self._steps(tiles.index(0), len(tiles) - 1) % 2:
            raise InputError(f"{shorten(tiles)} cannot be solved: two tiles would stay swapped.")
        return tiles

    def size(self) -> int:
        return math.factorial(len(self.origin)) // 2

    def length(self, state: Tiles) -> int:
        return sum(self._steps(place, tile - 1) for place, tile in enumerate(state) if tile)

    def separation(self, state: Tiles, other: Tiles) -> int:
        """Return the sum of the tiles' Manhattan distances."""
        goal = {tile: place for place, tile in enumerate(other)}
        return sum(self._steps(place, goal[tile]) for place, tile in enumerate(state) if tile)

    def _steps(self, place: int, other: int) -> int:
        row, column = self.cells[place]
        other_row, other_column = self.cells[other]
        return abs(row - other_row) + abs(column - other_column)

    def render(self, tiles: Tiles) -> str:
        width = len(str(len(tiles) - 1))
        texts = [f"{tile or '':>{width}}" for tile in tiles]
        starts = range(0, len(tiles), self.columns)
        return "\n".join(" ".join(texts[start : start + self.columns]) for start in starts)

    def paint(self, tiles: Tiles, ax: "Axes") -> None:
        side = 1 / max(self.rows, self.columns)
        box(ax, 0.5, 0.5, self.columns * side, self.rows * side, INK)
        for (row, column), tile in zip(self.cells, tiles, strict=True):
            if tile:
                x = 0.5 + (column - (self.columns - 1) / 2) * side
                y = 0.5 - (row - (self.rows - 1) / 2) * side
                box(ax, x, y, TILE_SCALE * side, TILE_SCALE * side, TILE)
                numeral(ax, x, y, 0.6 * side, tile)
