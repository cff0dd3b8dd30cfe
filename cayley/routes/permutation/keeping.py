"""Tables that are built once, on first need, by whichever thread asks first."""

from collections.abc import Callable
from functools import cached_property, wraps
from threading import RLock
from typing import Any, TypeVar

__all__ = ["Keeper", "kept"]

Owner = TypeVar("Owner", bound="Keeper")
Table = TypeVar("Table")


class Keeper:
    """An owner of `kept` properties. It pickles with those that have been built."""

    def __init__(self) -> None:
        self.building = RLock()

    def __getstate__(self) -> dict[str, Any]:
        with self.building:
            return self.__dict__ | {"building": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"building": RLock()}


def kept(build: Callable[[Owner], Table]) -> "cached_property[Table]":
    """Make a cached property for which other threads wait, and do not build a copy."""

    @wraps(build)
    def build_once(owner: Owner) -> Table:
        with owner.building:
            if build.__name__ not in vars(owner):
                vars(owner)[build.__name__] = build(owner)
            table: Table = vars(owner)[build.__name__]
            return table

    return cached_property(build_once)
