"""A reward, as the user defines it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from cayley.tasks.amounts import Amount, is_distribution, read_amount
from cayley.tasks.keywords import (
    NumberLike,
    StatesLike,
    check_arguments,
    is_function,
    snapshot,
    suggesting_keywords,
)
from cayley.tasks.pickling import CloudPickled
from solvers.mdp.rewards import RewardDistribution, SciPyDistribution
from solvers.support.errors import InputError, shorten

__all__ = ["Reward"]

RewardFunction = Callable[[Any, Any, Any], object]
DistributionLike = Mapping[Any, NumberLike] | SciPyDistribution | RewardDistribution


@dataclass(frozen=True, init=False, repr=False)
class Reward(CloudPickled):
    """An amount paid on every edge that meets all the conditions given.

    All the rewards that an edge earns add up.

    Parameters
    ----------
    value
        A number; a distribution, as {value: probability} or frozen from `scipy.stats`; or a
        function of (element, action, next element) that returns one of those, and always the
        same one. Planners use a distribution's mean. Learners and environments draw from it.
    action
        The action that was chosen, or a list of them.
    move
        The word that was carried out, or a list of them. Under slip it differs from the action.
    leaving, entering
        A state, a list of states, or a predicate on the element.
    vectorized
        Whether the function takes many edges of one action at once: an array with an element in
        each row, the action, and an array of the next elements. It returns an array of numbers.

    Examples
    --------
    >>> Reward(1, move="a", entering="F")
    Reward(1, move='a', entering='F')

    A bet that pays 10 one time in four:

    >>> Reward({10: 0.25, 0: 0.75}, action="bet").value.mean
    Fraction(5, 2)

    A cost for each piece that is out of place after a move:

    >>> import cayley
    >>> misplaced = Reward(lambda x, a, y: -(y != range(4)).sum(axis=1), vectorized=True)
    >>> graph = cayley.Task({"t": "(0 1 2 3)"}, rewards=[misplaced]).expand()
    >>> graph.edges[0, 1, 0]["reward"]
    -4.0
    """

    value: Amount | RewardFunction
    action: Any
    move: Any
    leaving: Any
    entering: Any
    vectorized: bool

    @suggesting_keywords("a reward")
    def __init__(
        self,
        value: NumberLike | DistributionLike | RewardFunction | None = None,
        *,
        action: Hashable | Iterable[Hashable] = None,
        move: Hashable | Iterable[Hashable] = None,
        leaving: StatesLike | None = None,
        entering: StatesLike | None = None,
        vectorized: bool = False,
    ) -> None:
        vars(self).update(
            value=_read_value(value),
            action=snapshot(action),
            move=snapshot(move),
            leaving=snapshot(leaving),
            entering=snapshot(entering),
            vectorized=vectorized,
        )
        if vectorized and not callable(self.value):
            raise InputError("vectorized=True is for a reward whose value is a function.")

    def __repr__(self) -> str:
        conditions = [
            f"{key}={_shown(getattr(self, key))}"
            for key in ("action", "move", "leaving", "entering")
            if getattr(self, key) is not None
        ]
        return f"Reward({', '.join([_shown(self.value), *conditions])})"

    @property
    def runs_python_by_state(self) -> bool:
        """Whether some function of the user's is called for each state."""
        by_edge = callable(self.value) and not self.vectorized
        return by_edge or is_function(self.leaving) or is_function(self.entering)


def _read_value(value: Any) -> Amount | RewardFunction:
    if value is None:
        raise InputError("A reward needs a value.")
    if is_function(value) and not is_distribution(value):
        check_arguments(value, "A reward's function", "element", "action", "next element")
        function: RewardFunction = value
        return function
    return read_amount(value, "a reward's value")


def _shown(part: object) -> str:
    if isinstance(part, RewardDistribution):
        return f"<distribution with mean {float(part.mean):g}>"
    return getattr(part, "__name__", None) or shorten(repr(part))
