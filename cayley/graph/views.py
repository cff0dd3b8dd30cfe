"""The read-only mappings through which NetworkX sees a graph that is held in arrays."""

from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from numbers import Integral
from typing import Any, NoReturn

import networkx as nx

KEPT_ROWS = 1 << 19
"""A row is kept when it is asked for again, up to this many, so that repeated passes run at a
dict's speed. Keeping it the first time would slow a single pass by half."""


def refuse(*_: object, **__: object) -> NoReturn:
    """Stand in for any method that would change the graph."""
    raise ReadOnlyError("A CayleyGraph is read-only. Edit graph.copy() instead.")


class ReadOnlyError(nx.NetworkXError, TypeError):
    """What NetworkX raises for a frozen graph, and what Python raises for a frozen mapping."""


class Frozen(dict[Any, Any]):
    """Attributes that raise on a write, which would otherwise be lost. Copies are plain."""

    __slots__ = ()
    __setitem__ = __delitem__ = __ior__ = clear = popitem = setdefault = update = refuse

    def pop(self, key: Any, *default: Any) -> Any:
        # NetworkX's writers pop attributes that are not there.
        return refuse() if key in self else dict.pop(self, key, *default)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class ByVertex(Frozen):
    """A mapping from 0 … n−1 whose values are made on demand."""

    __slots__ = ("asked", "count", "make", "make_all", "prepare", "room")

    def __init__(
        self,
        count: int,
        prepare: Callable[[], Callable[[int], Any]],
        make_all: Callable[[], Iterator[Any]] | None = None,
    ) -> None:
        """`prepare` is called on first use, and returns the function that makes a value.

        `make_all` yields all the values, where that is quicker than making each.
        """
        self.count = count
        self.prepare = prepare
        self.make_all = make_all
        self.room = KEPT_ROWS
        self.make: Any = None
        self.asked = bytearray()

    def __missing__(self, vertex: Any) -> Any:
        try:  # This is the inner loop of NetworkX, so the usual case comes first.
            if vertex >= 0 and not self.asked[vertex]:
                self.asked[vertex] = True
                return self.make(vertex)
        except (IndexError, TypeError):
            pass
        if vertex not in self:
            raise KeyError(vertex)
        if self.make is None:
            self.make = self.prepare()
            self.asked = bytearray(self.count)
        if not self.room:
            return self.make(vertex)
        self.room -= 1
        return dict.setdefault(self, vertex, self.make(vertex))

    def __contains__(self, vertex: Any) -> bool:
        whole = type(vertex) is int or isinstance(vertex, Integral)
        return whole and bool(0 <= vertex < self.count)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.count))

    def __len__(self) -> int:
        return self.count

    def __eq__(self, other: object) -> bool:
        return self.copy() == (other.copy() if isinstance(other, ByVertex) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"<{self.count:,} vertices>"

    def get(self, vertex: Any, default: Any = None) -> Any:
        return self[vertex] if vertex in self else default  # noqa: SIM401 (this is `get`)

    def keys(self) -> Any:
        return KeysView(self)

    def values(self) -> Any:
        return _Values(self)

    def items(self) -> Any:
        return _Items(self)

    def copy(self) -> dict[int, Any]:
        return dict(self.items())


class _Values(ValuesView[Any]):
    _mapping: ByVertex

    def __iter__(self) -> Iterator[Any]:
        if self._mapping.make_all:
            return self._mapping.make_all()
        return map(self._mapping.__getitem__, self._mapping)


class _Items(ItemsView[int, Any]):
    _mapping: ByVertex

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return enumerate(self._mapping.values())
