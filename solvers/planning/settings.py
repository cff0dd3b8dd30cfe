"""What a planner asks of a criterion, and how the criterion says that floats fell short."""

from collections.abc import Callable
from typing import NamedTuple

from solvers.support.numbers import Ints


class Settings(NamedTuple):
    """How a planner was asked to work."""

    tolerance: float
    label: Callable[[int], str]
    sweeps: float | None = None
    policy: Ints | None = None
    cyclic_games: bool = True


class NotCertified(Exception):
    """Floats cannot settle the answer. The argument is the relative error that they reached."""
