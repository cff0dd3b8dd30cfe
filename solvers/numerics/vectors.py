"""Vectors of floats or, in exact work, of FLINT's fractions."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[Any]

ROUNDING = 2.0**-53
"""The greatest relative error of one operation on floats."""


def largest(values: Numbers) -> float:
    """Return the greatest magnitude among finite `values`."""
    return float(max(values.max(initial=0), -values.min(initial=0)))
