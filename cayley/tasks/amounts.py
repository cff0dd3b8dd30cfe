"""What a reward pays: a number or a distribution. Sums are exact, so that 0.1 + 0.2 is 0.3."""

import math
import sys
from collections.abc import Mapping
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from solvers.mdp.rewards import RewardDistribution
from solvers.support.errors import InputError
from solvers.support.numbers import Number, fraction, number

Amount: TypeAlias = Number | RewardDistribution

_UNROUNDED = Context(prec=MAX_PREC)


def is_distribution(given: object) -> bool:
    """Return whether `given` is {value: probability} or a frozen SciPy distribution."""
    return not isinstance(given, Real | str) and RewardDistribution.describes(given)


def read_amount(given: Any, what: str) -> Amount:
    """Return the number or distribution that the user gave for `what`."""
    if not is_distribution(given):
        return number(given, f"{what[0].upper()}{what[1:]}")
    if isinstance(given, Mapping) and any(isinstance(each, Mapping) for each in given.values()):
        raise InputError(
            f"In {what}, each value needs one probability. In a file, put a value with a decimal"
            ' point in quotes: { "2.5" = 0.1, 0 = 0.9 }.'
        )
    return RewardDistribution.read(given, what)


def plain_amount(returned: Any) -> Amount | None:
    """Return what a reward's function returned, if that is quickly seen to be a number."""
    if isinstance(returned, float):
        return float(returned) if math.isfinite(returned) else None
    if (
        isinstance(returned, (int, np.integer, np.bool_))
        and abs(int(returned)) < sys.float_info.max
    ):
        return int(returned)
    return None


def mean(amount: Amount) -> Number:
    """Return what planners take `amount` to be worth."""
    return amount.mean if isinstance(amount, RewardDistribution) else amount


def exact(amount: Amount) -> Fraction | RewardDistribution:
    """Return a form of `amount` in which the float 0.1 equals the fraction 1/10."""
    return amount if isinstance(amount, RewardDistribution) else fraction(amount)


def add(one: Amount, other: Amount) -> Amount:
    """Return the sum: as a float if one means exactly that, since floats are faster."""
    if not one or not other:
        return one or other
    if isinstance(one, RewardDistribution):
        return one + other
    if isinstance(other, RewardDistribution):
        return other + one
    if math.isinf(float(one) + float(other)):
        raise InputError(
            f"The rewards {float(one):g} and {float(other):g} add to more than a float holds."
        )
    if type(one) is type(other) is int:
        return one + other
    if type(one) is Fraction or type(other) is Fraction:
        return fraction(one) + fraction(other)
    total = _UNROUNDED.add(Decimal(repr(one)), Decimal(repr(other)))
    rounded = float(total)
    return rounded if Decimal(repr(rounded)) == total else Fraction(total)
