"""What a search from one state finds."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

from cayley.tasks.specification import Specification
from solvers.support.errors import listing

__all__ = ["Answer", "Route"]


class Answer(NamedTuple):
    """A route before it has been replayed, which is all that passes between processes."""

    actions: list[Hashable]
    value: float
    bound: float
    optimal: bool
    elements: list[Any] | None = None
    """The way to a finish, if it was read from a graph. It may take an unlikely outcome."""


@dataclass(frozen=True, repr=False)
class Route:
    """The way from one state, with a proof of how good it is.

    Examples
    --------
    >>> import cayley
    >>> route = cayley.gallery.pancake(5).search((2, 1, 0, 3, 4))
    >>> route
    <Route of 1 move, value -1, optimal: F3>
    >>> route.states
    [(2, 1, 0, 3, 4), (0, 1, 2, 3, 4)]
    """

    task: Specification
    """The task that was searched."""
    actions: list[Hashable]
    """The agent's actions. Where there is luck, they follow the likeliest outcomes that lead
    on. Where the best policy never finishes, they stop as soon as a state comes round again."""
    states: list[Any]
    """The elements passed through, from the start. In a task with turns, only the start."""
    value: float
    """The best policy earns at least this. Without luck, so do actions that finish."""
    bound: float
    """The best policy earns at most this."""
    optimal: bool
    """Whether `value` and `bound` meet: exactly or, with luck, to the planner's tolerance."""

    @property
    def action(self) -> Hashable | None:
        """What to do first, or None in a terminal state."""
        return self.actions[0] if self.actions else None

    def __repr__(self) -> str:
        count = len(self.actions)
        moves = "1 move" if count == 1 else f"{count:,} moves"
        proof = "optimal" if self.optimal else f"bound {self.bound:.7g}"
        actions = f": {listing(self.actions, 30)}" if self.actions else ""
        return f"<Route of {moves}, value {self.value:.7g}, {proof}{actions}>"
