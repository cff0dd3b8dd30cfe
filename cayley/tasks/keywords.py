"""The types of a task's keywords, as users write them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, SupportsFloat, TypeAlias, TypeVar

from solvers.support.errors import unknown

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

NumberLike: TypeAlias = float | Fraction | SupportsFloat | str
"""A number, or text such as "1/3"."""
StateLike: TypeAlias = Hashable | Sequence[Any] | Mapping[str, Any]
"""A name, a word, an element or {"element": …}."""
StatesLike: TypeAlias = StateLike | Iterable[Any] | Callable[[Any], object]
"""One state, several, or a predicate on the element."""
StartLike: TypeAlias = StateLike | Iterable[Any]
"""One state, several, {state: probability} or "any"."""
ActionsLike: TypeAlias = str | Iterable[Any] | Callable[[Any], Any]
"""Words, a mapping from names to words or to their probabilities, or a function that gives one."""


def suggesting_keywords(
    where: str,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Make a function answer an unknown keyword with an `InputError` that names the nearest.

    Catching them with `**others` would hide such slips from type checkers.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        known = [name for name in signature(function).parameters if name != "self"]

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            for key in keywords:
                if key not in known:
                    raise unknown("key", key, known, where)
            return function(*arguments, **keywords)

        return checked

    return decorate
