"""The colours of actions."""

import colorsys

# The first seven are close to Okabe and Ito's. Each later one is the farthest from those before
# it, as seen with full colour vision and with each of the three kinds of colour blindness.
SAFE = (
    *("#0072b2", "#d62f1f", "#009e73", "#e6a800", "#5b2a86", "#56b4e9", "#cc79a7"),
    *("#772222", "#aabb66", "#aa77ff", "#663355", "#0033bb", "#ff5577", "#007700"),
    *("#886644", "#bb0077", "#ee8833", "#cc33bb", "#663300", "#88bb99"),
)

GOLDEN_ANGLE = 0.381966
"""As a share of a turn. Hues that step by it stay spread out, however many there are."""
LIGHTNESSES = (0.3, 0.45, 0.6)
"""All show on white, and taking them in turn parts neighbouring colours further."""
SATURATION = 0.7
"""About that of the safe colours."""


def palette(count: int) -> list[str]:
    """Return `count` colours, the first 20 of which colour-blind readers can tell apart.

    >>> palette(2)
    ['#0072b2', '#d62f1f']
    """
    return [*SAFE[:count], *map(_further_colour, range(count - len(SAFE)))]


def _further_colour(number: int) -> str:
    hue = number * GOLDEN_ANGLE % 1
    lightness = LIGHTNESSES[number % len(LIGHTNESSES)]
    channels = colorsys.hls_to_rgb(hue, lightness, SATURATION)
    return "#" + bytes(round(0xFF * channel) for channel in channels).hex()
