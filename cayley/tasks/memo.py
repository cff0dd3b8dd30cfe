"""Remembering a function's answers."""

import math
from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """A mapping that computes what it lacks, and starts afresh once it has `capacity` entries.

    Unlike `functools.lru_cache`, it can be pickled with the object that holds it.

    >>> squares = Memo(lambda n: n * n, capacity=2)
    >>> squares[3], squares[4], squares[5], len(squares)
    (9, 16, 25, 1)
    """

    def __init__(self, compute: Callable[[Key], Value], capacity: float = math.inf) -> None:
        self.compute = compute
        self.capacity = capacity

    def __missing__(self, key: Key) -> Value:
        value = self.compute(key)
        if len(self) >= self.capacity:
            self.clear()
        self[key] = value
        return value


class Numbering(dict[Key, int]):
    """Numbers things from 0, in the order that they are first looked up.

    >>> numbers = Numbering()
    >>> [numbers[letter] for letter in "abac"], list(numbers)
    ([0, 1, 0, 2], ['a', 'b', 'c'])
    """

    def __missing__(self, key: Key) -> int:
        self[key] = number = len(self)
        return number
