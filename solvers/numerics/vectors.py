"""Vectors of floats or, in exact work, of FLINT's fractions, and margins of error for them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Floats

Numbers: TypeAlias = NDArray[Any]

ROUNDING = 2.0**-53
"""The greatest relative error of one operation on floats."""
CACHED = 1 << 15
"""Work on vectors in pieces of this length keeps its temporary arrays in the cache."""
TINY = 1e-305
"""Below about this, floats underflow and lose their relative accuracy."""
UNDERFLOW = TINY * ROUNDING
"""A bound on the absolute error of a result that is below `TINY`."""


class Margin(NamedTuple):
    """An amount for each entry v of a vector: `relative` × |v| + `absolute`."""

    relative: float = 0.0
    absolute: Any = 0.0
    """One number, or one for each entry."""

    def at(self, values: Floats) -> Floats:
        """Return the amount for each of `values`."""
        amounts = np.abs(values)
        amounts *= self.relative
        amounts += self.absolute
        return amounts

    def most(self, values: Floats) -> float:
        """Return a bound on the amounts for all of `values`."""
        return self.relative * largest(values) + float(np.max(self.absolute))

    def times(self, factor: float) -> "Margin":
        """Return the margin that is `factor` times as wide."""
        return Margin(self.relative * factor, self.absolute * factor)

    def plus(self, other: "Margin") -> "Margin":
        """Return the sum of two margins."""
        return Margin(self.relative + other.relative, self.absolute + other.absolute)


def largest(values: Numbers) -> float:
    """Return the greatest magnitude among `values`."""
    return float(max(values.max(initial=0), -values.min(initial=0)))
