"""The directions that actions are named for."""

import re

ACROSS = {"": 0, "right": 1, "left": -1, "east": 1, "west": -1}
UPWARD = {"": 0, "up": 1, "down": -1, "north": 1, "south": -1}
HEADINGS = {
    name: complex(x, y)
    for across, x in ACROSS.items()
    for upward, y in UPWARD.items()
    for name in (upward + across, across + upward)
}
INITIALS = {"N": 1j, "S": -1j, "E": 1, "W": -1}
INITIALS |= {
    upward + across: INITIALS[upward] + INITIALS[across] for upward in "NS" for across in "EW"
}
ARROWS = dict(zip((1j, 1 + 1j, 1, 1 - 1j, -1j, -1 - 1j, -1, -1 + 1j), "↑↗→↘↓↙←↖", strict=True))
SIGNS = {arrow: way for way, arrow in ARROWS.items()}


def heading(action: object) -> complex:
    """Return the step on the page that an action's name means, or 0.

    >>> heading("up"), heading("South-West"), heading("flip")
    (1j, (-1-1j), 0)
    """
    name = str(action)
    return SIGNS.get(name) or HEADINGS.get(re.sub(r"[-_ ]", "", name.lower())) or 0


def headings_of(actions: list[str]) -> dict[str, complex]:
    """Return the heading of each action that has one. N, E and so on count if all are such."""
    if all(action.upper() in INITIALS for action in actions):
        return {action: INITIALS[action.upper()] for action in actions}
    return {action: heading(action) for action in actions if heading(action)}
