"""What a planner asks of a criterion, and how the criterion says that floats fell short."""

from collections.abc import Callable
from typing import NamedTuple

from solvers.numerics.vectors import Numbers
from solvers.support.numbers import Ints

LARGEST_RESCUE = 700
"""Up to this many states, fractions are quick enough to take over where floats give out."""


class Settings(NamedTuple):
    """How a planner was asked to work."""

    tolerance: float
    label: Callable[[int], str]
    """Gives a state's text, for messages."""
    start: Numbers | None = None
    """Values that are thought to be nearly optimal, to go on from."""
    searches_ties: bool = False
    """Whether to search for the tied choices that lead nearest a finish, whatever the size."""

    def renumbered(self, order: Ints) -> "Settings":
        """Return the settings for the process that has state `order[i]` as state i."""
        start = None if self.start is None else self.start[order]
        return self._replace(label=lambda state: self.label(int(order[state])), start=start)


class NotCertified(Exception):
    """Floats cannot settle the answer. The argument is the relative error that they reached."""
