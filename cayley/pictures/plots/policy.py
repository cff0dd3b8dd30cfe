"""A policy as a table, or as a row of dots for each action."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cayley.graph.colors import palette
from cayley.pictures.canvas import chart, finish, legend, theme_of
from cayley.pictures.colors import mixed, rgba
from cayley.pictures.files import Where
from cayley.pictures.plots import tables
from cayley.pictures.plots.tables import Place, Places
from cayley.pictures.reading.compass import ARROWS, heading
from cayley.pictures.text import fitted, literal
from solvers.mdp.model import CHANCE
from solvers.mdp.result import Result
from solvers.support.errors import InputError
from solvers.support.numbers import Ints

__all__ = ["plot_policy"]

NO_ACTION = -1
LIGHT = 0.55
"""How far towards white a cell's colour is taken, so that dark text can be read on it."""
MOST_KEYS, MOST_ROW_NAMES = 20, 12
"""How many actions fit in the legend of a table, and beside the rows of dots."""
CELL_TEXT = {"width": 14, "lines": 3}
READING_ORDER = "←↖↑↗↙↓↘→"
FEW_DOTS, LARGE_DOT, SMALL_DOT = 40, 7, 4
"""Up to so many states get large dots. Their sizes are in points."""
BELOW_THE_AXES = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": 2}
ROW_MARGIN = 0.02


def plot_policy(
    solution: Result,
    *,
    place: Place | None = None,
    axis_names: Sequence[str] = (),
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot the policy as a table: a cell has its action's colour, and names all the best ones.

    Parameters
    ----------
    solution
        A planner's or learner's result.
    place
        As for `plot_values`. States on a line, or with no place, get a row for each action.
    axis_names, path, ax, title
        As for `plot_values`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import cayley, solvers
    >>> solution = solvers.solve(cayley.gallery.random_walk().expand())
    >>> [text.get_text() for text in plot_policy(solution).axes[0].get_yticklabels()]
    ['left', 'right']
    """
    places = tables.places_of(solution, place)
    chosen = [solution.action_at(index) for index in places.indices.tolist()]
    if all(action is None for action in chosen):
        raise InputError("Nobody chooses an action in any of these states.")
    actions = _players_actions(solution, chosen)
    numbers = {action: number for number, action in enumerate(actions)}
    taken = np.array([numbers.get(action, NO_ACTION) for action in chosen])
    draw = _table if places.dimensions == 2 else _dots
    ax = draw(ax, solution, places, actions, taken)
    tables.name_axes(ax, axis_names)
    return finish(ax, title, path)


def _players_actions(solution: Result, chosen: list[Hashable | None]) -> list[Hashable]:
    model = solution.model
    if model is None:
        return list(dict.fromkeys(action for action in chosen if action is not None))
    is_players = np.repeat(model.rules.turn, np.diff(model.rules.first_choice)) != CHANCE
    return [model.actions[action] for action in np.unique(model.rules.action[is_players])]


def _table(
    ax: Axes | None, solution: Result, places: Places, actions: list[Hashable], taken: Ints
) -> Axes:
    # The last colour is that of `NO_ACTION`.
    colors = mixed(rgba([*palette(len(actions)), "white"], "An action's"), "white", LIGHT)
    table = places.table(taken, NO_ACTION)
    texts = None
    if table.size <= tables.MOST_TEXTS:
        best = [_best_text(solution.best_actions_at(index)) for index in places.indices.tolist()]
        texts = places.table(np.where(taken == NO_ACTION, "", best), "")
    ax = tables.table_axes(ax, places)
    tables.draw_table(ax, *places.axes(), colors[table], texts)
    shown = np.unique(taken[taken != NO_ACTION])[:MOST_KEYS]
    patches = [Patch(color=tuple(colors[number])) for number in shown]
    captions = [fitted(actions[number], lines=1) for number in shown]
    legend(ax, patches, captions, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return ax


def _best_text(actions: list[Hashable]) -> str:
    if all(map(heading, actions)):
        return "".join(sorted((ARROWS[heading(each)] for each in actions), key=READING_ORDER.index))
    return fitted("\n".join(map(str, actions)), **CELL_TEXT)


def _dots(
    ax: Axes | None, solution: Result, places: Places, actions: list[Hashable], taken: Ints
) -> Axes:
    ax = chart(ax)
    x = places.coordinates[:, 0] if places.dimensions else np.arange(len(taken))
    chooses = taken != NO_ACTION
    numbers = {action: number for number, action in enumerate(actions)}
    ties = [
        (at, numbers[action])
        for at, index in zip(x[chooses], places.indices[chooses].tolist(), strict=True)
        for action in solution.best_actions_at(index)
    ]
    style: dict[str, Any] = {
        "color": palette(1)[0],
        "ms": LARGE_DOT if len(x) <= FEW_DOTS else SMALL_DOT,
    }
    [tied] = ax.plot(*np.transpose(ties), "o", mfc=theme_of(ax).paper, **style)
    [best] = ax.plot(x[chooses], taken[chooses], "o", **style)
    legend(ax, [best, tied], ["best action", "equally good"], **BELOW_THE_AXES)
    rows = range(0, len(actions), math.ceil(len(actions) / MOST_ROW_NAMES))
    names = [fitted(actions[row], lines=1) for row in rows]
    ax.set_yticks(rows, names, **literal("".join(names)))
    ax.margins(y=1 / 2 / len(actions) + ROW_MARGIN)
    if not places.dimensions:
        tables.name_columns(ax, solution.states, places.indices.tolist())
    return ax
