"""What the legend explains."""

from collections.abc import Sequence

from cayley.pictures.colors import ROUTE, Theme
from cayley.pictures.reading.content import Content
from cayley.pictures.reading.links import Head, Link
from cayley.pictures.reading.overlay import Emphasis
from cayley.pictures.scene.marks import Key
from solvers.mdp.model import CHANCE, OPPONENT, TERMINAL

MOST_ACTIONS = 24
PLAIN_WIDTH, BOLD_WIDTH, ROUTE_WIDTH = 1.8, 3, 8
CIRCLE = ((0.48, 0.48, 0.9),)
DOUBLE_RING = ((0.38, 0.38, 0.9), (0.6, 0.6, 0.9))
SQUARE = ((0.48, 0.08, 0.9),)
THICK_CIRCLE = ((0.48, 0.48, 2.4),)
"""The outlines of small vertices, as a `Key` has them."""


def network_keys(content: Content, lines: Sequence[Link], theme: Theme) -> list[Key]:
    """Return the legend's entries: the actions, then whatever else the picture uses."""
    ink = theme.ink
    actions = content.links.keys(lines)
    keys = [Key(caption, color, PLAIN_WIDTH, head=head) for caption, color, head in actions]
    if len(keys) > MOST_ACTIONS:
        keys[MOST_ACTIONS - 1 :] = [Key(f"and {len(keys) - MOST_ACTIONS + 1:,} more", ink)]
    emphases = {line.emphasis for line in lines}
    turns = content.diagram.turns
    possible = [
        (Emphasis.CHOSEN in emphases, Key("best action", ink, BOLD_WIDTH, head=Head.FILLED)),
        (Emphasis.TIED in emphases, Key("equally good", ink, PLAIN_WIDTH, True, Head.FILLED)),
        (len(content.route), Key("route", ROUTE, ROUTE_WIDTH)),
        (len(content.diagram.starts), Key("start", ink, outlines=DOUBLE_RING)),
        (TERMINAL in turns, Key("terminal", ink, outlines=SQUARE)),
        (OPPONENT in turns, Key("opponent's turn", ink, outlines=THICK_CIRCLE)),
        (CHANCE in turns, Key("chance's turn", ink, dashed=True, outlines=CIRCLE)),
    ]
    return keys + [key for used, key in possible if used] + swatch_keys(content, theme)


def swatch_keys(content: Content, theme: Theme) -> list[Key]:
    """Return an entry for each colour of vertices that has a meaning."""
    return [
        Key(caption, theme.ink, outlines=CIRCLE, fill=tuple(color))
        for caption, color in content.coloring.swatches
    ]
