"""A route as a strip of its states, with the move between each and the next."""

import math
from collections.abc import Hashable

from matplotlib.axes import Axes

from cayley.pictures.canvas import new_figure, theme_of
from cayley.pictures.notation import typeset_numbers, typeset_word
from cayley.pictures.reading.labels import typeset_state
from cayley.pictures.text import (
    LARGEST_FONT,
    POINTS_PER_INCH,
    SMALLEST_FONT,
    extent,
    fitted,
    literal,
)
from cayley.routes.route import Route
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.specification import Specification
from solvers.support.errors import LimitError

MOST_STATES = 300
"""On the widest page, more would be under half an inch across."""
LONGEST_ROW, PAGE_SHAPE = 7, 1.7
"""A longer route is folded into rows, to about this width for its height."""
MOST_LINES = 7
"""Of a state's text."""
PANEL, WIDEST_PAGE, TITLE_ROOM = 1.3, 14, 0.4
"""In inches."""
ARROW, ROW_GAP, ARROW_MARGIN = 0.5, 0.2, 0.06
"""In sides of a panel: the room for an arrow, between rows, and at each end of an arrow."""


def strip(route: Route, ax: Axes | None, width: float | None) -> Axes:
    """Draw each state by the task's picture, or else as text."""
    count = len(route.states)
    if count > MOST_STATES:
        raise LimitError(f"A strip shows up to {MOST_STATES} states, and this route has {count:,}.")
    pitch = 1 + ARROW
    rows = 1
    if count > LONGEST_ROW:
        rows = math.ceil(math.sqrt(count * pitch / (1 + ROW_GAP) / PAGE_SHAPE) - 1 / 2)
    columns = math.ceil(count / rows)
    across = columns * pitch - ARROW * (rows == 1)
    down = rows * (1 + ROW_GAP)
    if ax is None:
        inches = width or min(PANEL * across, WIDEST_PAGE)
        height = inches * down / across
        figure = new_figure(inches, height + TITLE_ROOM, "none")
        ax = figure.add_axes((0, 0, 1, height / (height + TITLE_ROOM)))
    ax.set(xlim=(-ARROW_MARGIN, across + ARROW_MARGIN), ylim=(1 - down, 1), aspect="equal")
    ax.set_axis_off()
    box = ax.get_window_extent()
    panel = min(box.width / across, box.height / down) * POINTS_PER_INCH / ax.figure.dpi

    texts = [] if route.task.picture else _state_texts(route)
    for number, element in enumerate(route.states):
        row, column = divmod(number, columns)
        left = column * pitch
        bottom = -row * (1 + ROW_GAP)
        if route.task.picture:
            inset = ax.inset_axes((left, bottom, 1, 1), transform=ax.transData)
            inset.set(xlim=(0, 1), ylim=(0, 1))
            inset.set_axis_off()
            route.task.picture(element, inset)
        else:
            text = fitted(texts[number], lines=MOST_LINES)
            _write(ax, text, left + 1 / 2, bottom + 1 / 2, panel, "center")
        if number < len(route.actions):
            _arrow(
                ax, _action_text(route.task, route.actions[number]), left + 1, bottom + 1 / 2, panel
            )
    return ax


def _state_texts(route: Route) -> list[str]:
    """Return each state as the task renders or names it, or else as numbers or a word."""
    if route.task.render:
        return list(map(route.task.render, route.states))
    dynamics = Dynamics.of(route.task)
    texts = []
    for element in route.states:
        state = dynamics.space.state(element)
        name = dynamics.reader.name_of.get(state)
        texts.append(name or typeset_numbers(element) or typeset_state(dynamics.space, state))
    return texts


def _action_text(task: Specification, action: Hashable) -> str:
    """Typeset the default actions, which are the letters. Any others are the user's own names."""
    alphabet = task.group.alphabet
    letters = {alphabet.spell(letter): letter for letter in alphabet.letters()}
    if task.actions is None and action in letters:
        return typeset_word(letters[str(action)], alphabet)
    return fitted(action, lines=1)


def _arrow(ax: Axes, action: str, left: float, level: float, panel: float) -> None:
    style = {"arrowstyle": "-|>", "color": theme_of(ax).grey, "shrinkA": 0, "shrinkB": 0}
    tip = left + ARROW - ARROW_MARGIN, level
    ax.annotate("", tip, (left + ARROW_MARGIN, level), arrowprops=style)
    _write(ax, action, left + ARROW / 2, level + ARROW_MARGIN, ARROW * panel, "bottom")


def _write(ax: Axes, text: str, x: float, y: float, room: float, align: str) -> None:
    """Write text as large as fits a square of side `room`, in points."""
    size = max(SMALLEST_FONT, min(LARGEST_FONT, room / max(*extent(text), 1)))
    ax.text(x, y, text, size=size, color=theme_of(ax).ink, ha="center", va=align, **literal(text))
