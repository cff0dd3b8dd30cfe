"""What the plots of values and of policies share: the states' places, and tables of cells."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from cayley.pictures.canvas import chart, size_in_points
from cayley.pictures.colors import ColorScale, ink_on
from cayley.pictures.notation import with_minus
from cayley.pictures.reading.labels import typeset_label
from cayley.pictures.reading.overlay import check_result
from cayley.pictures.text import extent, fitted, literal
from solvers.mdp.result import Result
from solvers.mdp.states import States
from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Floats, Ints

Place: TypeAlias = Callable[[Any], Sequence[float] | float | None]

MOST_LISTED = 60
"""Up to this many states that have no place are shown side by side."""
MOST_TEXTS, MOST_CELLS, SPARSEST = 400, 4_000_000, 4
"""Up to so many cells hold text. Past the most cells, one in so many must hold a state."""
CELL, LARGEST_TABLE, LEAST_TABLE, TABLE_MARGINS = 0.75, (9, 5.5), (2, 1), (1.7, 1)
"""In inches."""
MOST_TICKS, TICK_FONT, LONGEST_TICK = 16, 10, 20
"""Up to so many rows or columns are each named, in so many points and characters."""
CELL_FILL, TEXT_MARGINS = 0.88, (0.5, 0.3)
"""The share of a cell that its text may take, with margins of so many font sizes."""
CELL_FONTS = (5, 13)
"""In points. Text that would be smaller is left out."""
COLOR_BAR: dict[str, Any] = {"label": "value", "fraction": 0.05, "pad": 0.03}


class Places(NamedTuple):
    """The states to show, in order, and their coordinates: two, one or none."""

    indices: Ints
    coordinates: Floats

    @property
    def dimensions(self) -> int:
        """How many coordinates each state has."""
        return int(self.coordinates.shape[1])

    def axes(self) -> tuple[Floats, Floats]:
        """Return the distinct x and y."""
        xs, ys = map(np.unique, self.coordinates.T)
        if len(xs) * len(ys) > max(MOST_CELLS, SPARSEST * len(self.indices)):
            raise InputError(f"The places make a nearly empty table of {len(xs):,} × {len(ys):,}.")
        return xs, ys

    def table(self, entries: NDArray[Any], blank: object) -> NDArray[Any]:
        """Return an entry for each state as a table, with a row for each y."""
        xs, ys = self.axes()
        table = np.full((len(ys), len(xs)), blank, entries.dtype)
        x, y = self.coordinates.T
        table[np.searchsorted(ys, y), np.searchsorted(xs, x)] = entries
        return table


def places_of(solution: Result, place: Place | None) -> Places:
    """Return where the user's function puts the states, or else where their elements do."""
    check_result(solution)
    if place is not None and not callable(place):
        raise InputError(f"place must be a function of the element, not {shorten(repr(place))}.")
    states = solution.states
    count = len(solution.values)
    found: dict[tuple[Any, ...], int] = {}
    for index in range(count):
        given = place(states.element(index)) if place else states.element(index)
        if given is None:
            continue
        if isinstance(given, np.ndarray):
            given = given.tolist()
        spot = tuple(given) if isinstance(given, tuple | list) else (given,)
        if len(spot) not in (1, 2) or not all(map(_is_finite, spot)):
            if place is None and count <= MOST_LISTED:
                return Places(np.array(by_label(states, range(count))), np.zeros((count, 0)))
            raise InputError(
                f"The state {states.label(index)} is at {shorten(repr(given))}, which is no place. "
                "Give place=, a function from an element to (x, y), to x or to None."
            )
        other = found.setdefault(spot, index)
        if other != index:
            raise InputError(
                f"The states {states.label(other)} and {states.label(index)} are both at {given}. "
                "Let place return None for those to leave out."
            )
    if len({len(spot) for spot in found}) != 1:
        raise InputError("place must give an (x, y) to some states, or else an x, and not both.")
    spots = sorted(found)
    return Places(np.array([found[spot] for spot in spots]), np.array(spots, float))


def _is_finite(coordinate: object) -> bool:
    return isinstance(coordinate, Real) and math.isfinite(coordinate)


def by_label(states: States, indices: Sequence[int]) -> list[int]:
    """Return states in the order of their labels, the shorter first."""
    return sorted(indices, key=lambda index: (len(states.label(index)), states.label(index)))


def table_axes(ax: Axes | None, places: Places) -> Axes:
    """Return `ax`, or new axes on which the cells of a table are square."""
    counts = np.array([len(ticks) for ticks in places.axes()])
    cell = min(CELL, *(LARGEST_TABLE / counts))
    return chart(ax, *(np.maximum(cell * counts, LEAST_TABLE) + TABLE_MARGINS))


def draw_table(ax: Axes, xs: Any, ys: Any, fills: Floats, texts: NDArray[np.str_] | None) -> None:
    """Draw a table of colours, and in each cell its text if that has room."""
    if texts is None:
        ax.pcolormesh(xs, ys, fills, shading="nearest", rasterized=True)
    else:
        ax.pcolormesh(xs, ys, fills, shading="nearest", edgecolors="white", linewidth=1)
        _write_cells(ax, xs, ys, fills, texts)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    for axis, ticks in ((ax.xaxis, xs), (ax.yaxis, ys)):
        if len(ticks) <= MOST_TICKS:
            axis.set_ticks(ticks, [with_minus(f"{tick:g}") for tick in ticks])
        else:
            axis.set_major_locator(MaxNLocator(integer=True))


def _write_cells(ax: Axes, xs: Any, ys: Any, fills: Floats, texts: NDArray[np.str_]) -> None:
    room = CELL_FILL * size_in_points(ax) / [len(xs), len(ys)]
    widest = max(extent(text).width for text in texts.flat)
    smallest, largest = CELL_FONTS
    for row, column in np.argwhere(texts != ""):
        text = str(texts[row, column])
        size = min(largest, *(room / np.add([widest, extent(text).height], TEXT_MARGINS)))
        if size >= smallest:
            style = {"size": size, "color": ink_on(fills[row, column]), **literal(text)}
            ax.text(xs[column], ys[row], text, ha="center", va="center", **style)


def add_color_bar(ax: Axes, scale: ColorScale) -> None:
    """Add the scale of values beside a table."""
    ax.figure.colorbar(scale.mappable(), ax=ax, **COLOR_BAR).outline.set_visible(False)


def name_columns(ax: Axes, states: States, indices: Sequence[int]) -> None:
    """Name a column for each state, upright if the names are too wide to stand side by side."""
    names = [fitted(typeset_label(states, index), LONGEST_TICK) for index in indices]
    widest = max(extent(name).width for name in names) + TEXT_MARGINS[0]
    is_crowded = TICK_FONT * widest * len(names) > size_in_points(ax)[0]
    rotation = "vertical" if is_crowded else "horizontal"
    ax.set_xticks(range(len(names)), names, rotation=rotation, **literal("".join(names)))


def name_axes(ax: Axes, names: Sequence[str]) -> None:
    """Give the axes the user's names."""
    if not isinstance(names, list | tuple) or len(names) > 2:
        raise InputError(
            f"axis_names must be a list of up to two names, not {shorten(repr(names))}."
        )
    for axis, name in zip((ax.xaxis, ax.yaxis), map(str, names), strict=False):
        axis.set_label_text(name, **literal(name))
