"""The two kinds of error, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

__all__ = ["InputError", "LimitError", "check_keywords", "listing", "shorten", "unknown"]


class InputError(ValueError):
    """The definition, model or argument is wrong."""


class LimitError(RuntimeError):
    """A stated limit was reached before there was an answer."""


def shorten(thing: object, width: int = 80) -> str:
    """Return the text of `thing`, with its middle left out if it is long."""
    text = str(thing)
    return text if len(text) <= width else f"{text[: width - 23]} … {text[-20:]}"


def listing(things: Iterable[object], most: int = 8) -> str:
    """Return the first few of `things`, parted by commas."""
    shown = [shorten(thing) for thing in islice(things, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "…"])


def unknown(kind: str, name: object, known: Iterable[object], where: str = "") -> InputError:
    """Return the error for a name that is not among `known`, with the nearest match."""
    names = [str(each) for each in islice(known, 10_000)]
    folded = {each.casefold(): each for each in names}
    message = f"Unknown {kind} {shorten(repr(name))}{f' in {where}' if where else ''}."
    if near := get_close_matches(str(name).casefold(), folded, n=1):
        return InputError(f"{message} Did you mean {folded[near[0]]!r}?")
    return InputError(f"{message} Choose from {listing(names, 12)}." if names else message)


def check_keywords(given: Iterable[str], known: type) -> None:
    """Raise for the first keyword that is not a field of the `TypedDict` `known`."""
    for key in given:
        if key not in known.__annotations__:
            raise unknown("keyword", key, known.__annotations__)
