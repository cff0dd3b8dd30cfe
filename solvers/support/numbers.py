"""Numbers as users give them, and the array types that kernels take."""

import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from solvers.support.errors import InputError, shorten

Number: TypeAlias = int | float | Fraction
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

SUM_TOLERANCE = 1e-9
"""How far probabilities may add up from 1: enough for rounding, too little for 0.333."""


def number(value: object, what: str) -> Number:
    """Return a finite number from a number or from text such as "1/3"."""
    try:
        if isinstance(value, bool):
            raise ValueError
        if type(value) is float or type(value) is Fraction:
            result: Number = value
        elif isinstance(value, Integral):
            result = int(value)
        elif isinstance(value, Real) and not hasattr(value, "denominator"):
            result = float(str(value))
        elif getattr(value, "is_irrational", False):  # Such as SymPy's sqrt(2).
            result = float(cast(float, value))
        else:
            text = str(value).replace("−", "-").replace(" / ", "/")
            # Fraction would write out all the digits of 1e999999999.
            result = float(text) if "e" in text.lower() else Fraction(text)
        if math.isfinite(result):
            return result
    except (ValueError, ZeroDivisionError, OverflowError):
        pass
    raise InputError(
        f"{what} must be a finite number, such as 0.5 or '1/3', not {shorten(repr(value))}."
    )


def proportion(value: object, what: str) -> Number:
    """Return a number from 0 to 1."""
    result = number(value, what)
    if not 0 <= result <= 1:
        raise InputError(f"{what} must be from 0 to 1, not {value}.")
    return result


def whole(value: object, what: str, least: int = 0, most: float = math.inf) -> int:
    """Return a whole number from `least` to `most`; 1e6 counts as one."""
    with suppress(InputError):
        if (result := number(value, what)) == int(result) and least <= result <= most:
            return int(result)
    span = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
    raise InputError(f"{what} must be a whole number, {span}, not {shorten(value)}.")


def fraction(value: Number) -> Fraction:
    """Return the exact meaning of a number: for a float, its shortest decimal."""
    if isinstance(value, float):
        return Fraction(*Decimal(str(value)).as_integer_ratio())
    return value if type(value) is Fraction else Fraction(value)


def distribution(weights: list[object], what: str) -> list[Fraction]:
    """Return probabilities that add to exactly 1, from ones that do so up to rounding."""
    shares = [fraction(proportion(weight, f"A probability of {what}")) for weight in weights]
    common = math.lcm(*{share.denominator for share in shares})  # Adding fractions is slow.
    parts = [share.numerator * (common // share.denominator) for share in shares]
    total = sum(parts)
    if abs(total / common - 1) > SUM_TOLERANCE:
        raise InputError(f"The probabilities of {what} add to {total / common:.12g}, not 1.")
    return shares if total == common else [Fraction(part, total) for part in parts]
