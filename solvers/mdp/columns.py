"""Arrays from long lists of Python's objects."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from solvers.support.numbers import Ints

Name = TypeVar("Name", bound=Hashable)


def objects(things: Sequence[Any]) -> NDArray[np.object_]:
    """Return an array of these things, in which a tuple stays one entry."""
    return np.fromiter(things, object, len(things))


def numbered(names: Sequence[Name]) -> tuple[Ints, list[Name]]:
    """Return each name's place among the distinct ones, and those in order of appearance."""
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return np.fromiter(map(places.__getitem__, names), np.int64, len(names)), list(places)
