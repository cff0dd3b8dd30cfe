"""The two kinds of error, and the wording that they share."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

__all__ = [
    "InputError",
    "LimitError",
    "check_keywords",
    "large_count",
    "listing",
    "shorten",
    "unknown",
]

LONGEST_COUNT = 10**30
"""A larger number is given by its power of ten."""
KEPT_END = 20
"""The characters kept at the end of a shortened text."""
MOST_NAMES_COMPARED = 10_000
"""Seeking the nearest match among more names would delay the error."""
MOST_NAMES_OFFERED = 12


class InputError(ValueError):
    """The definition, model or argument is wrong. It is a `ValueError`."""


class LimitError(RuntimeError):
    """A stated limit was reached before there was an answer. It is a `RuntimeError`."""


def shorten(thing: object, width: int = 80) -> str:
    """Return the text of `thing`, with its middle left out if it is long."""
    text = str(thing)
    if len(text) <= width:
        return text
    end = f" … {text[-KEPT_END:]}"
    return text[: width - len(end)] + end


def large_count(count: int) -> str:
    """Return the text of a number that may be too long to read."""
    return f"{count:,}" if count < LONGEST_COUNT else f"about 10^{math.log10(count):.0f}"


def listing(things: Iterable[object], most: int = 8) -> str:
    """Return the first few of `things`, parted by commas."""
    shown = [shorten(thing) for thing in islice(things, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "…"])


def unknown(kind: str, name: object, known: Iterable[object], where: str = "") -> InputError:
    """Return the error for a name that is not among `known`, with the nearest match."""
    names = [str(each) for each in islice(known, MOST_NAMES_COMPARED)]
    folded = {each.casefold(): each for each in names}
    place = f" in {where}" if where else ""
    message = f"Unknown {kind} {shorten(repr(name))}{place}."
    if near := get_close_matches(str(name).casefold(), folded, n=1):
        return InputError(f"{message} Did you mean {folded[near[0]]!r}?")
    return InputError(
        f"{message} Choose from {listing(names, MOST_NAMES_OFFERED)}." if names else message
    )


def check_keywords(given: Iterable[str], known: type) -> None:
    """Raise for the first keyword that is not a field of the `TypedDict` `known`."""
    for key in given:
        if key not in known.__annotations__:
            raise unknown("keyword", key, known.__annotations__)
