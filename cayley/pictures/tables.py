"""Values and policies as tables, surfaces and bars."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cayley.graph.colors import palette
from cayley.pictures.canvas import Shades, Where, chart, finish, ink_on, legend, new_figure
from cayley.pictures.overlay import check_result
from cayley.pictures.text import Notation, extent, fitted, literal, numerals
from solvers.mdp.model import CHANCE, Model
from solvers.mdp.result import Result
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Floats, Ints

__all__ = ["plot_policy", "plot_values"]

Place = Callable[[Any], Any]
MOST_BARS, MOST_TEXTS, MOST_CELLS = 60, 400, 4_000_000
ARROWS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}


def plot_values(
    solution: Result,
    *,
    place: Place | None = None,
    surface: bool = False,
    limits: Sequence[float] = (),
    axis_names: Sequence[str] = (),
    path: Where = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Figure:
    """Plot the values as a table, a `surface`, a curve or bars.

    `place` takes an element to its (x, y), to x alone for a curve, or to None to leave it out.
    By default an element of one or two numbers is its own place, and other states get a bar each.
    `limits`, the least and greatest value to show, put several plots on one scale.

    Examples
    --------
    >>> import cayley, solvers
    >>> solution = solvers.solve(cayley.gallery.gridworld().expand())
    >>> len(plot_values(solution).axes[0].texts) == len(solution.values)
    True
    """
    indices, places = _places(solution, place)
    values = solution.values[indices]
    if surface:
        if places.shape[1] != 2 or (ax is not None and ax.name != "3d"):
            raise InputError("A surface needs an (x, y) for each state, and any ax must be 3D.")
        ax = ax or new_figure(6, 4.8).add_subplot(projection="3d")
        _surface(ax, *_grid(places, values.astype(float), np.nan), limits)
    elif places.shape[1] == 2:
        xs, ys, table = _grid(places, values.astype(float), np.nan)
        shades, texts = Shades(table, limits), None
        if table.size <= MOST_TEXTS:
            texts = _grid(places, np.array(numerals(values.tolist())), "")[2]
        ax = _table_axes(ax, xs, ys)
        cells(ax, xs, ys, shades.fills, texts)
        color_bar(ax, shades)
    else:
        ax = chart(ax, 6.4 if places.size else np.clip(0.3 * len(indices), 6.4, 14))
        heights = np.ma.masked_invalid(values.astype(float)).filled(np.nan)
        ax.set_ylabel("value")
        if places.size:
            ax.plot(places[:, 0], heights, color=palette(1)[0], marker="." * (len(indices) < 200))
        else:
            bars = ax.bar(range(len(indices)), np.nan_to_num(heights), color=palette(1)[0])
            size = 10 if len(indices) <= 12 else 7
            ax.bar_label(bars, numerals(values.tolist()), padding=2, size=size)
            name_ticks(ax, state_names(solution, indices.tolist()))
        ax.set_ylim(*limits)
    return _finish(ax, axis_names, title, path)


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

    `place` is as for `plot_values`. States on a line, or with no place, get a row for each action.

    Examples
    --------
    >>> import cayley, solvers
    >>> solution = solvers.solve(cayley.gallery.random_walk().expand())
    >>> [text.get_text() for text in plot_policy(solution).axes[0].get_yticklabels()]
    ['left', 'right']
    """
    indices, places = _places(solution, place)
    chosen = [solution.action_at(index) for index in indices.tolist()]
    used = dict.fromkeys(action for action in chosen if action is not None)
    if not used:
        raise InputError("Nobody chooses an action in any of these states.")
    actions = _players_actions(solution.model) if solution.model else list(used)
    numbers = {action: number for number, action in enumerate(actions)}
    picks = np.array([numbers.get(action, -1) for action in chosen])
    if places.shape[1] == 2:
        # Light colours, so that dark text can be read on all of them; the last is for no action.
        colors = 0.55 + 0.45 * to_rgba_array([*palette(len(actions)), "white"])
        xs, ys, table = _grid(places, picks, -1)
        texts = None
        if table.size <= MOST_TEXTS:
            best = [_best_text(solution.best_actions_at(index)) for index in indices.tolist()]
            texts = _grid(places, np.where(picks < 0, "", best), "")[2]
        ax = _table_axes(ax, xs, ys)
        cells(ax, xs, ys, colors[table], texts)
        shown = sorted(map(numbers.__getitem__, used))[:20]
        patches = [Patch(color=colors[number]) for number in shown]
        captions = [fitted(actions[number], lines=1) for number in shown]
        legend(ax, patches, captions, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
        return _finish(ax, axis_names, title, path)
    ax, x = chart(ax), places[:, 0] if places.size else np.arange(len(indices))
    ties = [
        (at, numbers[action])
        for at, index in zip(x[picks >= 0], indices[picks >= 0].tolist(), strict=True)
        for action in solution.best_actions_at(index)
    ]
    style: dict[str, Any] = {"color": palette(1)[0], "ms": 7 if len(x) <= 40 else 4}
    handles = ax.plot(*np.transpose(ties), "o", mfc="white", **style)
    handles += ax.plot(x[picks >= 0], picks[picks >= 0], "o", **style)
    below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": 2}
    legend(ax, handles[::-1], ["best action", "equally good"], **below)
    rows = range(0, len(actions), -(-len(actions) // 12))
    names = [fitted(actions[row], lines=1) for row in rows]
    ax.set_yticks(rows, names, **literal("".join(names)))
    ax.margins(y=0.5 / len(actions) + 0.02)
    if not places.size:
        name_ticks(ax, state_names(solution, indices.tolist()))
    return _finish(ax, axis_names, title, path)


def _players_actions(model: Model) -> list[Any]:
    chosen = np.repeat(model.rules.turn, np.diff(model.rules.first_choice)) != CHANCE
    return [model.actions[action] for action in np.unique(model.rules.action[chosen])]


def _best_text(actions: list[Any]) -> str:
    if all(action in ARROWS for action in actions):
        return "".join(arrow for action, arrow in ARROWS.items() if action in actions)
    return fitted("\n".join(map(str, actions)), 14, 3)


def _places(solution: Result, place: Place | None) -> tuple[Ints, Floats]:
    """Return the states to show, in order, and their coordinates: two, one or none."""
    check_result(solution)
    found: dict[tuple[float, ...], int] = {}
    states, count = solution.states, len(solution.values)
    for index in range(count):
        if (given := (place or (lambda element: element))(states.element(index))) is None:
            continue
        spot = tuple(given) if isinstance(given, tuple | list) else (given,)
        if len(spot) not in (1, 2) or not all(isinstance(each, Real) for each in spot):
            if place is None and count <= MOST_BARS:
                order = sorted(range(count), key=lambda i: (len(states.label(i)), states.label(i)))
                return np.array(order), np.zeros((count, 0))
            raise InputError(
                f"The state {states.label(index)} is at {shorten(repr(given))}, which is no place. "
                "Give place=, a function from an element to (x, y), to x or to None."
            )
        if (other := found.setdefault(spot, index)) != index:
            raise InputError(
                f"The states {states.label(other)} and {states.label(index)} are both at {given}. "
                "Let place return None for those to leave out."
            )
    if len({len(spot) for spot in found}) != 1:
        raise InputError("place must give an (x, y) to some states, or else an x, and not both.")
    spots = sorted(found)
    return np.array([found[spot] for spot in spots]), np.array(spots, float)


def _grid(places: Floats, entries: Any, blank: Any) -> tuple[Floats, Floats, Any]:
    """Return the distinct x and y, and the table of `entries` with a row for each y."""
    (xs, columns), (ys, rows) = (np.unique(each, return_inverse=True) for each in places.T)
    if len(xs) * len(ys) > max(MOST_CELLS, 4 * len(places)):
        raise InputError(f"The places make a nearly empty table of {len(xs):,} × {len(ys):,}.")
    table = np.full((len(ys), len(xs)), blank, entries.dtype)
    table[rows, columns] = entries
    return xs, ys, table


def _table_axes(ax: Axes | None, xs: Floats, ys: Floats) -> Axes:
    cell = min(0.75, 9 / len(xs), 5.5 / len(ys))
    return chart(ax, max(cell * len(xs), 2) + 1.7, max(cell * len(ys), 1) + 1)


def cells(ax: Axes, xs: Any, ys: Any, fills: Any, texts: Any) -> None:
    """Draw a table of colours, and in each cell its text if that has room."""
    lines = {"edgecolors": "white", "linewidth": 1} if texts is not None else {"rasterized": True}
    ax.pcolormesh(xs, ys, fills, shading="nearest", **lines)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    for axis, ticks in ((ax.xaxis, xs), (ax.yaxis, ys)):
        if len(ticks) <= 16:
            axis.set_ticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks])
        else:
            axis.set_major_locator(MaxNLocator(integer=True))
    if texts is None:
        return
    box = ax.get_window_extent()
    room = 0.88 * 72 / ax.figure.dpi * complex(box.width / len(xs), box.height / len(ys))
    widest = max(extent(text).real for text in texts.flat)
    for row, column in np.argwhere(texts != ""):
        text, color = str(texts[row, column]), ink_on(fills[row, column])
        size = min(13, room.real / (widest + 0.5), room.imag / (extent(text).imag + 0.3))
        if size >= 5:
            style = {"size": size, "color": color, "ha": "center", "va": "center", **literal(text)}
            ax.text(xs[column], ys[row], text, **style)


def color_bar(ax: Axes, shades: Shades) -> None:
    """Add the scale of values beside a table."""
    bar = ax.figure.colorbar(shades, ax=ax, label="value", fraction=0.05, pad=0.03)
    bar.outline.set_visible(False)


def state_names(solution: Result, indices: Sequence[int]) -> list[str]:
    """Return the labels of some states, typeset where they are words in the actions."""
    notation = Notation(map(str, solution.model.actions if solution.model else ()))
    return [fitted(notation.typeset(solution.states.label(index)), 20) for index in indices]


def name_ticks(ax: Axes, names: list[str]) -> None:
    """Name the columns, upright if the names are too wide to stand side by side."""
    widest = max(extent(name).real for name in names) + 0.5
    crowded = 10 * widest * len(names) > ax.get_window_extent().width * 72 / ax.figure.dpi
    ax.set_xticks(range(len(names)), names, rotation=90 * crowded, **literal("".join(names)))


def _surface(ax: Any, xs: Floats, ys: Floats, table: Floats, limits: Sequence[float]) -> None:
    shades = Shades(table, limits)
    ax.set_zlim(shades.get_clim())
    colors = {"cmap": shades.cmap, "norm": shades.norm, "edgecolor": "#00000060", "linewidth": 0.4}
    ax.plot_surface(*np.meshgrid(xs, ys), np.where(np.isinf(table), np.nan, table), **colors)
    ax.view_init(28, -52)
    ax.set_box_aspect((1, 1, 0.55), zoom=0.9)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color("white")
        axis.set_major_locator(MaxNLocator(5, integer=True))
    ax.zaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    ax.tick_params(pad=0)
    ax.set_zlabel("value", labelpad=-2)


def _finish(ax: Axes, axis_names: Sequence[str], title: str | None, path: Where) -> Figure:
    for axis, name in zip((ax.xaxis, ax.yaxis), axis_names, strict=False):
        axis.set_label_text(name, **literal(name))
    return finish(ax, title, path)
