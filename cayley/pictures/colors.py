"""The colours of the page and of values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_hex, to_rgb, to_rgba_array
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from solvers.support.errors import InputError, shorten
from solvers.support.numbers import Floats

DARK_INK, LIGHT_INK = "#1a1a1a", "#f5f5f5"
ROUTE = "#ffd633"
LUMA, DARK = (0.3, 0.59, 0.11), 0.4
"""How bright each of red, green and blue looks, and the brightness below which text is light."""
RAMP = np.linspace(0.08, 1, 256)
"""The part of viridis that is used. Its darkest end would look like −∞."""
PALE = 0.42
"""Under dark text and beside bold arrows, colours are taken this far towards white."""
MINUS_INFINITY, PLUS_INFINITY = "#3a3a3a", "#fffbd0"
SAME = 1e-9
"""Values that differ by less than this share are shown as equal."""


def ink_on(background: ColorType | Floats) -> str:
    """Return a colour for text that can be read on `background`."""
    return DARK_INK if np.dot(to_rgb(background), LUMA) > DARK else LIGHT_INK  # type: ignore[arg-type]


def rgba(colors: Sequence[Any], whose: str) -> Floats:
    """Return a row of red, green, blue and opacity for each of the user's colours."""
    numbers: dict[str, int] = {}
    table: list[ColorType] = []
    for color in colors:
        if str(color) not in numbers:
            if not mpl.colors.is_color_like(color):
                raise InputError(f"{whose} colour {shorten(repr(color))} is not a colour.")
            numbers[str(color)] = len(table)
            table.append(mpl.colors.to_rgba(color))
    return to_rgba_array(table)[[numbers[str(color)] for color in colors]]


def mixed(colors: Floats, other: ColorType, share: ArrayLike) -> Floats:
    """Return colours taken this share of the way to another, with their own opacity."""
    result = np.array(colors, float)
    result[..., :-1] += np.asarray(share, float)[..., None] * (to_rgb(other) - result[..., :-1])
    return result


@dataclass(frozen=True)
class Theme:
    """The colour of the paper, and those that can be read on it."""

    paper: str = "#ffffff"

    @property
    def ink(self) -> str:
        """The colour of text and outlines."""
        return ink_on(self.paper)

    @property
    def grey(self) -> str:
        """The colour of remarks."""
        return self.tint(0.63)

    def tint(self, share: float) -> str:
        """Return the paper with this share of ink."""
        return to_hex(tuple(mixed(to_rgba_array(self.paper)[0], self.ink, share)))


@dataclass(frozen=True)
class ColorScale:
    """The colours of values. Infinite ones lie beyond its ends, and unknown ones are white."""

    low: float
    high: float
    pale: bool = True

    @classmethod
    def of(cls, values: Floats, limits: Sequence[float] | None, pale: bool = True) -> Self:
        """Return the scale between the user's limits, or else one that just holds `values`."""
        given = checked_limits(limits)
        if given:
            return cls(*given, pale)
        finite = values[np.isfinite(values)]
        low = float(finite.min()) if len(finite) else 0.0
        high = float(finite.max()) if len(finite) else 0.0
        if high - low > SAME * abs(high):
            return cls(low, high, pale)
        spare = max(1, abs(high)) / 2
        return cls(low - spare, high + spare, pale)

    @cached_property
    def ramp(self) -> Floats:
        """The colours from `low` to `high`."""
        return mixed(mpl.colormaps["viridis"](RAMP), "white", PALE * self.pale)

    def mappable(self) -> ScalarMappable:
        """Return the scale as matplotlib's colour bars take it."""
        colormap = ListedColormap(self.ramp).with_extremes(bad="white")
        return ScalarMappable(Normalize(self.low, self.high), colormap)

    def colors(self, values: Floats) -> Floats:
        """Return the colour of each value. Finite ones beyond a limit get that of the limit."""
        colors: Floats = self.mappable().to_rgba(values.ravel()).reshape(*values.shape, -1)
        colors[values == -np.inf] = to_rgba_array(MINUS_INFINITY)
        colors[values == np.inf] = to_rgba_array(PLUS_INFINITY)
        return colors


def checked_limits(limits: Sequence[float] | None) -> tuple[float, float] | None:
    """Return the user's least and greatest value to show, if they gave any."""
    if limits is None or (isinstance(limits, tuple) and not limits):
        return None
    try:
        low, high = map(float, limits)
    except (TypeError, ValueError):
        low = high = np.nan
    if isinstance(limits, str) or not -np.inf < low < high < np.inf:
        raise InputError(
            f"limits must be two finite numbers, the lesser first, not {shorten(repr(limits))}."
        )
    return low, high
