"""Putting off the fractions that only exact work reads."""

from collections import UserList
from collections.abc import Callable
from functools import cached_property
from typing import Any


class Later(UserList[Any]):
    """A list that is worked out when first read."""

    def __init__(self, work: Callable[[], Any]) -> None:
        self.work = work

    @cached_property
    def data(self) -> list[Any]:  # type: ignore[override]
        return list(self.work())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.data,)
