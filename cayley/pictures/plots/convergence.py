"""Plots of how an answer is approached: a planner's by round, and a walk's by step."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cayley.graph.colors import palette
from cayley.pictures.canvas import chart, finish, legend, theme_of
from cayley.pictures.colors import ColorScale
from cayley.pictures.files import Where
from cayley.pictures.notation import ROUND_STEPS, numerals
from cayley.pictures.plots import tables
from cayley.pictures.reading.links import LONGEST_CAPTION
from cayley.pictures.text import fitted, stacked
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.planning.solution import Solution
from solvers.planning.tracing import Round
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Floats, Number, proportion

__all__ = ["plot_mixing", "plot_rounds"]

Distances: TypeAlias = Sequence[Number] | Floats

MOST_COLUMNS, LONGEST_ACTION = 30, 14
"""A larger table has no room for text, nor a cell for more of an action's characters."""
CELL, MARGINS, SMALLEST, LARGEST = (1, 0.65), (2, 1.2), (5, 2.5), (14, 9)
"""The sizes of a table of rounds, in inches."""
MOST_DOTS = 40
"""On a longer curve, a dot for each step would only thicken the line."""
HIGHEST_DISTANCE = 1.03
"""A little over 1, so that the first dot is whole."""
DOT, MIXED_DOT, NOTE_OFFSET = 4, 7, (5, 6)
"""In points."""


def rounds_of(solution: object) -> Sequence[Round]:
    """Return a planner's trace."""
    if not isinstance(solution, Solution) or not solution.trace:
        raise InputError("This result has no rounds. Run the planner with trace=True.")
    return solution.trace


def plot_rounds(
    solution: Result,
    *,
    states: Sequence[Any] | None = None,
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Show a planner's rounds as a table, with the value and policy of a state in each cell.

    Parameters
    ----------
    solution
        The result of a planner that was run with `trace=True`.
    states
        The columns: by default the agent's states, in the order of their labels. A table of more
        than 30 rows or columns has colours and no text.
    path, ax, title
        As for `plot_values`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import cayley, solvers
    >>> walk = cayley.gallery.random_walk().expand()
    >>> figure = plot_rounds(solvers.policy_iteration(walk, "uniform", trace=True, exact=True))
    >>> figure.axes[0].texts[0].get_text().split()
    ['1/6', 'uniform']
    """
    rounds = rounds_of(solution)
    columns = _columns(solution, states)
    values = np.array([each.values[columns] for each in rounds])
    scale = ColorScale.of(values.astype(float), None)
    texts = None
    if max(values.shape) <= MOST_COLUMNS:
        assert solution.model is not None
        choices = [len(solution.model.choices(index)) for index in columns]
        policies = [
            _policy_text(each.actions_at(index), count)
            for each in rounds
            for index, count in zip(columns, choices, strict=True)
        ]
        texts = np.reshape(
            [*map(stacked, numerals(values.ravel().tolist()), policies)], values.shape
        )
    ax = chart(ax, *np.clip(np.multiply(CELL, values.shape[::-1]) + MARGINS, SMALLEST, LARGEST))
    xs = np.arange(len(columns))
    tables.draw_table(ax, xs, np.arange(len(rounds)), scale.colors(values.astype(float)), texts)
    ax.invert_yaxis()
    ax.set(xlabel="state", ylabel="round")
    if len(columns) <= MOST_COLUMNS:
        tables.name_columns(ax, solution.states, columns)
    tables.add_color_bar(ax, scale)
    return finish(ax, title, path)


def _columns(solution: Result, states: Sequence[Any] | None) -> list[int]:
    assert solution.model is not None
    if states is not None:
        listed = [states] if isinstance(states, str) else states
        columns = [solution.states.index(state) for state in listed]
    else:
        columns = np.flatnonzero(solution.model.turn == AGENT).tolist()
        if len(columns) <= MOST_COLUMNS:
            columns = tables.by_label(solution.states, columns)
    if not columns:
        raise InputError("There are no states to show.")
    return columns


def _policy_text(shares: Mapping[Hashable, Any], choices: int) -> str:
    likeliest = [action for action, share in shares.items() if share == max(shares.values())]
    if len(likeliest) > 1:
        return "uniform" if len(likeliest) == choices else "mixed"
    return fitted(likeliest[0], LONGEST_ACTION, 1) if likeliest else ""


def plot_mixing(
    distances: Distances | Mapping[str, Distances],
    *,
    distance: float | None = 1 / 4,
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot total-variation distance by step, and mark the mixing time.

    Parameters
    ----------
    distances
        One number for each step from 0 on, as `total_variation` gives them, or {name: those}.
    distance
        The first step at which a walk is within this is marked. None marks nothing.
    path, ax, title
        As for `plot_values`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> [text.get_text() for text in plot_mixing([0.9, 0.5, 0.2, 0.1]).axes[0].texts]
    ['step 2']
    """
    has_names = isinstance(distances, Mapping)
    named = distances if isinstance(distances, Mapping) else {"": distances}
    curves = {name: _checked_distances(each) for name, each in named.items()}
    if distance is not None:
        distance = float(proportion(distance, "distance"))
    ax = chart(ax)
    handles = []
    captions = []
    for (name, curve), color in zip(curves.items(), palette(len(curves)), strict=True):
        handles += ax.plot(curve, color=color, lw=2, marker="o" * (len(curve) <= MOST_DOTS), ms=DOT)
        captions.append(fitted(name, LONGEST_CAPTION, 1))
        if distance is None or not (curve <= distance).any():
            continue
        step = int((curve <= distance).argmax())
        ax.plot([step, step], [0, curve[step]], color=color, lw=1, ls=":")
        ax.plot(step, curve[step], "o", color=color, mfc=theme_of(ax).paper, ms=MIXED_DOT, mew=2)
        captions[-1] += f", mixed at step {step:,}"
        if not has_names:  # Among several curves, it would cross one.
            spot = step, distance
            ax.annotate(
                f"step {step:,}", spot, NOTE_OFFSET, textcoords="offset points", color=color
            )
    if distance is not None:
        ax.axhline(distance, color=theme_of(ax).grey, lw=1, ls="--", zorder=0)
    ax.set(xlabel="step", ylabel="total-variation distance", ylim=(0, HIGHEST_DISTANCE))
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=ROUND_STEPS))
    if has_names:
        legend(ax, handles, captions)
    return finish(ax, title, path)


def _checked_distances(given: Any) -> Floats:
    is_list = isinstance(given, Sequence | np.ndarray) and np.iterable(given)
    if not (is_list and len(given) and all(isinstance(each, Real) for each in given)):
        raise InputError(
            "distances must be a list with one number for each step, as total_variation gives, "
            f"and not {shorten(repr(given))}."
        )
    return np.array(given, float)
