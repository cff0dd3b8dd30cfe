"""Checks that the concrete groups share."""

from collections.abc import Iterator, Mapping
from itertools import count
from string import ascii_lowercase
from typing import Any

from solvers.support.errors import InputError, shorten


def default_names() -> Iterator[str]:
    """Yield a, b, c, d, f, …, z, a1, b1, …. The letter e is left for the identity."""
    letters = ascii_lowercase.replace("e", "")
    yield from letters
    for number in count(1):
        yield from (f"{letter}{number}" for letter in letters)


def named(generators: object, what: str, example: str) -> dict[str, Any]:
    """Return the generators by name. Those in a list get the default names."""
    if isinstance(generators, list | tuple):
        generators = dict(zip(default_names(), generators, strict=False))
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
