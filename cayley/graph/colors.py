"""The colours of actions."""

import colorsys

# The first seven are close to Okabe and Ito's. Each later one is the farthest from those before
# it, as seen with full colour vision and with each of the three kinds of colour blindness.
SAFE = (
    *("#0072b2", "#d62f1f", "#009e73", "#e6a800", "#5b2a86", "#56b4e9", "#cc79a7"),
    *("#772222", "#aabb66", "#aa77ff", "#663355", "#0033bb", "#ff5577", "#007700"),
    *("#886644", "#bb0077", "#ee8833", "#cc33bb", "#663300", "#88bb99"),
)


def palette(count: int) -> list[str]:
    """Return `count` colours, the first 20 of which colour-blind readers can tell apart.

    >>> palette(2)
    ['#0072b2', '#d62f1f']
    """
    more = (
        colorsys.hls_to_rgb(place * 0.381966 % 1, (0.3, 0.45, 0.6)[place % 3], 0.7)
        for place in range(count - len(SAFE))
    )
    return [*SAFE[:count], *("#" + bytes(round(255 * x) for x in rgb).hex() for rgb in more)]
