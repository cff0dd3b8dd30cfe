"""Checks that the concrete groups share."""

from collections.abc import Mapping
from string import ascii_lowercase
from typing import Any

from solvers.support.errors import InputError, shorten


def named(generators: object, what: str, example: str) -> dict[str, Any]:
    """Return the generators by name. Those in a list are a, b, c, d, f, …, z, a1, b1, …."""
    if isinstance(generators, list | tuple):
        letters = ascii_lowercase.replace("e", "")
        generators = {
            f"{letters[number % 25]}{number // 25 or ''}": generator
            for number, generator in enumerate(generators)
        }
    if not isinstance(generators, Mapping) or not generators:
        raise InputError(
            f"The generators must map names to {what}, such as {example},"
            f" not {shorten(repr(generators))}."
        )
    for name in generators:
        if not isinstance(name, str):
            raise InputError(f"A generator's name must be text, not {shorten(repr(name))}.")
    return dict(generators)


def integer(value: Any, what: str) -> int:
    """Return a whole number of any size and sign."""
    try:
        if not isinstance(value, bool | str) and int(value) == value:
            return int(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be a whole number, not {shorten(repr(value))}.")
