"""Sutton and Barto's gridworlds. A state is (row, column), with row 0 at the top."""

from fractions import Fraction

import cayley
from cayley.groups.base import Group
from cayley.task import Task
from cayley.tasks.rewards import Reward
from solvers.support.numbers import whole

Cell = tuple[int, int]

COMPASS = {"up": "r^-1", "down": "r", "left": "c^-1", "right": "c"}
STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
DIAGONALS = {"up-left": (-1, -1), "up-right": (-1, 1), "down-left": (1, -1), "down-right": (1, 1)}
CLIFF_GRID = (4, 12)
FALL_COST = 100
"""With the step that leads over the edge."""
WIND = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
"""How many rows up the wind blows the agent as it leaves each column."""
WINDY_ROWS = 7


def plane() -> Group:
    """Return the endless grid, whose states are shown as (row, column)."""
    return cayley.abelian({"r": 0, "c": 0}, labels="tuples")


def fence(rows: int, columns: int) -> list[Cell]:
    """Return the cells that border a rectangle."""
    sides = [(row, column) for row in range(rows) for column in (-1, columns)]
    return sides + [(row, column) for row in (-1, rows) for column in range(columns)]


def gridworld(n: int = 4, slip: float = 0) -> Task:
    """Reach either of two opposite corners of a walled grid. A state is (row, column).

    Parameters
    ----------
    n
        The side of the grid.
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.policy_evaluation(gridworld().expand(), exact=True).value((0, 3))
    Fraction(-22, 1)

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 4.1.
    """
    n = whole(n, "n", 2, most=100_000)
    return Task(
        cayley.abelian({"r": 0, "c": 0}),
        actions=COMPASS,
        slip=slip,
        blocked=fence(n, n),
        terminal=[(0, 0), (n - 1, n - 1)],
        step_reward=-1,
    )


def cliff(slip: float = 0) -> Task:
    """Cross a grid beside a cliff, where a fall costs 100 and leads back to the start.

    Parameters
    ----------
    slip
        The chance that a move is replaced by a random one.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(cliff().expand()).start_value
    -13.0

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 6.6.
    """
    rows, columns = CLIFF_GRID
    start, *edge, goal = [(rows - 1, column) for column in range(columns)]
    return Task(
        cayley.abelian({"r": 0, "c": 0}),
        names={"start": start, "goal": goal},
        turn=lambda cell: "chance" if cell in edge else "agent",
        actions=lambda cell: {"fall": f"c^-{cell[1]}"} if cell in edge else COMPASS,
        slip=slip,
        start="start",
        terminal="goal",
        blocked=fence(rows, columns),
        step_reward=-1,
        rewards=[Reward(1 - FALL_COST, entering=edge)],
    )


def windy_gridworld(kings_moves: bool = False, gusty: bool = False) -> Task:
    """Cross a grid through a wind that blows upwards, and is strongest near the goal.

    Parameters
    ----------
    kings_moves
        Whether the four diagonal moves are open too.
    gusty
        Whether the wind, where there is any, is as often one stronger or one weaker.

    Returns
    -------
    Task

    Examples
    --------
    >>> import solvers
    >>> solvers.solve(windy_gridworld().expand()).start_value
    -15.0

    References
    ----------
    R. S. Sutton and A. G. Barto, Reinforcement Learning, second edition, example 6.5.
    """
    steps = STEPS | DIAGONALS if kings_moves else STEPS

    def outcomes(cell: Cell, step: Cell) -> dict[str, Fraction]:
        row, column = cell
        gusts = (-1, 0, 1) if gusty and WIND[column] else (0,)
        chances: dict[str, Fraction] = {}
        for gust in gusts:
            new_row = _within(row + step[0] - WIND[column] - gust, WINDY_ROWS)
            new_column = _within(column + step[1], len(WIND))
            word = f"r^{new_row - row} c^{new_column - column}"
            chances[word] = chances.get(word, 0) + Fraction(1, len(gusts))
        return chances

    return Task(
        plane(),
        names={"start": (3, 0), "goal": (3, 7)},
        actions=lambda cell: {name: outcomes(cell, step) for name, step in steps.items()},
        start="start",
        terminal="goal",
        step_reward=-1,
    )


def _within(place: int, size: int) -> int:
    return min(max(place, 0), size - 1)
