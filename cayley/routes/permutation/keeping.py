"""Tables that are built once, on first need, by whichever thread asks first."""

from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar, cast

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


class kept(Generic[Owner, Table]):
    """A cached property for which other threads wait, and do not build a copy.

    That of `functools` locks a whole class before Python 3.12, and could deadlock with our lock.
    """

    def __init__(self, build: Callable[[Owner], Table]) -> None:
        self._build = build
        self.__doc__ = build.__doc__

    def __get__(self, owner: Owner | None, _: type | None = None) -> Table:
        if owner is None:
            return cast(Table, self)
        name = self._build.__name__
        with owner.building:
            if name not in vars(owner):
                vars(owner)[name] = self._build(owner)
        return cast(Table, vars(owner)[name])
