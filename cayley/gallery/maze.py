"""A maze from a picture in text. A state is (row, column), with row 0 at the top."""

import textwrap
from collections.abc import Sequence
from functools import partial

from cayley.gallery.grids import COMPASS, STEPS, Cell, fence, plane
from cayley.orbits.query import reachable
from cayley.task import Task
from solvers.support.errors import InputError, shorten

DYNA_MAZE = """
.......#G
..#....#.
S.#....#.
..#......
.....#...
.........
"""
"""Sutton and Barto's example 8.1."""
SIGNS = "#SG. "
CODE_INDENT = 4
"""A margin this wide under an unindented first row is the indentation of a program."""


def maze(text: str | Sequence[str] = DYNA_MAZE, slip: float = 0) -> Task:
    """Walk out of a maze, at a cost of 1 a move. A move into a wall leaves you where you are.

    Parameters
    ----------
    text
        A line for each row, or a list of rows: # is a wall, S a start, G a goal, and a dot or a
        space is floor. Short rows are filled with floor, indentation is left out, and all round
        the outside is wall. With no S, any cell that can reach a goal is a start.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> task = maze('''
    ...     S.#G
    ...     ....
    ... ''')
    >>> solvers.solve(task.expand()).start_value
    -5.0
    """
    rows = _rows(text)
    cells: dict[str, list[Cell]] = {sign: [] for sign in SIGNS}
    for row, line in enumerate(rows):
        for column, sign in enumerate(line):
            if sign.upper() not in cells:
                raise InputError(
                    f"The maze has {sign!r} at row {row}, column {column}, counting from 0. Use #"
                    " for a wall, S for a start, G for a goal, and a dot or a space for floor."
                )
            cells[sign.upper()].append((row, column))
    if not cells["G"]:
        raise InputError("The maze has no goal. Mark one with G.")
    walls = cells["#"] + fence(len(rows), max(map(len, rows)))
    starts = cells["S"] or _floor_around(cells["G"], set(walls))
    return Task(
        plane(),
        actions=COMPASS,
        slip=slip,
        start=starts,
        terminal=_first_goals(starts, cells["G"], set(walls)),
        blocked=walls,
        step_reward=-1,
    )


def _rows(text: object) -> list[str]:
    """Return the rows of the maze, without its margins."""
    if isinstance(text, list | tuple) and all(isinstance(row, str) for row in text):
        text = "\n".join(["", *(row.rstrip("\r\n") for row in text)])
    if not isinstance(text, str):
        raise InputError(f"A maze is text, or a list of rows, not {shorten(repr(text))}.")
    lines = text.lstrip("\ufeff").replace("\xa0", " ").splitlines()
    dotted = "." in text
    if _hangs(lines, dotted):
        lines = [lines[0], *_without_margins(lines[1:], dotted)]
    rows = _without_margins(lines, dotted)
    if dotted and not any(row[1::2].strip() for row in rows):  # Spaces only part the cells.
        return [row[::2] for row in rows]
    return rows


def _without_margins(lines: list[str], dotted: bool) -> list[str]:
    """Leave out the indentation, and blanks at the other edges unless they fill a rectangle."""
    marked = [line for line in lines if line.strip()]
    widths = set(map(len, marked))
    if len(widths) == 1 and not dotted:
        margin = min(len(line) - len(line.lstrip()) for line in marked)
        lines = [line[margin:].replace(" ", ".") if len(line) in widths else "" for line in lines]
    trimmed = "\n".join(line.rstrip() for line in lines)
    return textwrap.dedent(trimmed).strip("\n").split("\n")


def _hangs(lines: list[str], dotted: bool) -> bool:
    """Return whether the first row follows the opening quotes, and the rest are indented."""
    if len(lines) < 2 or not lines[0][:1].strip():
        return False
    if any(line.expandtabs()[:CODE_INDENT].strip() for line in lines[1:]):
        return False
    # Where spaces are floor, that margin may be floor too.
    return dotted or max(map(len, _without_margins(lines[1:], dotted))) == len(lines[0])


def _floor_around(goals: list[Cell], walls: set[Cell]) -> list[Cell]:
    return sorted(reachable(goals, partial(_neighbours, walls))[len(goals) :]) or goals


def _first_goals(starts: list[Cell], goals: list[Cell], walls: set[Cell]) -> list[Cell]:
    """Return the goals at which a walk can end. In a block of goals, some lie behind others."""
    ends = set(goals)
    reached = reachable(starts, lambda cell: [] if cell in ends else _neighbours(walls, cell))
    return sorted(ends.intersection(reached)) or goals


def _neighbours(walls: set[Cell], cell: Cell) -> list[Cell]:
    beside = [(cell[0] + down, cell[1] + right) for down, right in STEPS.values()]
    return [other for other in beside if other not in walls]
