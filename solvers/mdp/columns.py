"""Long lists of Python's objects, read without a step of Python for each."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import SUM_TOLERANCE, Ints

Name = TypeVar("Name", bound=Hashable)


def objects(things: Sequence[Any]) -> NDArray[np.object_]:
    """Return an array of these things, in which a tuple stays one entry."""
    return np.fromiter(things, object, len(things))


def numbered(names: Sequence[Name]) -> tuple[Ints, list[Name]]:
    """Return each name's place among the distinct ones, and those in order of appearance."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return np.fromiter(map(places.__getitem__, names), np.int64, len(names)), list(places)


def are_float_probabilities(weights: list[Any]) -> bool:
    """Return whether these are floats that add to 1, and so need not be read as fractions."""
    if not weights or not set(map(type, weights)) <= {float, np.float64}:
        return False
    in_range = min(weights) >= 0 and max(weights) <= 1
    return in_range and abs(math.fsum(weights) - 1) <= SUM_TOLERANCE
