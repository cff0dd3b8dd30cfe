"""A task's keywords as users write them: their types, and the checks that they share."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, KeysView, Mapping, Sequence
from fractions import Fraction
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, SupportsFloat, TypeAlias, TypeVar

import numpy as np

from cayley.groups.foreign import SympyPermutation
from cayley.words.alphabet import is_sympy_word
from solvers.support.errors import InputError, unknown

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


def is_word(value: object) -> bool:
    """Return whether `value` is text or a SymPy free-group element."""
    return isinstance(value, str) or is_sympy_word(value)


def is_function(value: object) -> bool:
    """Return whether `value` is a user's function; a SymPy permutation can be called too."""
    return callable(value) and not isinstance(value, SympyPermutation)


def as_list(value: Any) -> list[Any]:
    """Return the actions or moves in a list, none for None, or the one that anything else is."""
    if value is None:
        return []
    if isinstance(value, list | set | frozenset | range):
        return list(value)
    return [value]


def snapshot(value: Any) -> Any:
    """Return `value` safe from later changes to the user's own list or mapping."""
    if isinstance(value, list | dict | set | np.ndarray):
        return copy.copy(value)
    if isinstance(value, Iterator | KeysView):
        return list(value)
    return value


def check_arguments(function: Any, what: str, *arguments: str) -> None:
    """Raise if a user's function cannot be called with these arguments."""
    try:
        signature(function).bind(*arguments)
    except TypeError:
        raise InputError(f"{what} must take ({', '.join(arguments)}).") from None
    except ValueError:  # Some built-in functions do not tell their signature.
        pass


def suggesting_keywords(
    where: str, misplaced: Mapping[str, str] | None = None
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Make a function answer an unknown keyword with an `InputError` that names the nearest.

    `misplaced` has the message for each keyword that belongs to another function. Catching them
    with `**others` would hide such slips from type checkers.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        known = [name for name in signature(function).parameters if name != "self"]

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            for key in keywords:
                if misplaced and key in misplaced:
                    raise InputError(misplaced[key])
                if key not in known:
                    raise unknown("key", key, known, where)
            return function(*arguments, **keywords)

        return checked

    return decorate
