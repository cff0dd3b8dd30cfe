"""Kernels that run as plain Python until compiling them is worth the wait.

The same source then serves tiny models, large ones and exact fractions, with equal results.
"""

import sys
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from threading import Lock
from time import perf_counter
from typing import Any, cast

import numpy as np

from solvers.kernels import Function, kernel, thread_count, threaded

TINY = 3000
"""The longest array that a kernel is interpreted on, once numba has been imported."""
SHORT = 40_000
"""The same before that, when the import alone takes longer than the work."""
PATIENCE = 0.25
"""How many seconds a kernel is interpreted for, in all, before it is compiled."""
STRETCH = 1 << 21
"""How many states a kernel takes before returning to Python, where Ctrl-C is heard."""
BLOCK = 100_000
"""The fewest operations worth giving to a thread."""

_helpers: list[Callable[..., Any]] = []
_compiling = Lock()


def adaptive(function: Function) -> Function:
    """Make a kernel of `function`, which may not allocate."""
    compiled: Any = None
    spent = 0.0

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled, spent
        parts = [
            part for each in arguments for part in (each if isinstance(each, tuple) else [each])
        ]
        arrays = [part for part in parts if isinstance(part, np.ndarray)]
        if any(array.dtype.hasobject for array in arrays):
            return function(*arguments)
        short = TINY if "numba" in sys.modules else SHORT
        if compiled is None and spent < PATIENCE and max(array.size for array in arrays) <= short:
            start = perf_counter()
            answer = function(*arguments)
            spent += perf_counter() - start
            return answer
        with _compiling:
            compiled = compiled or _compile(function)
        return compiled(*arguments)

    return cast(Function, run)


def helper(function: Function) -> Function:
    """Let adaptive kernels call `function`."""
    _helpers.append(function)
    return function


def _compile(function: Function) -> Function:
    from numba.extending import register_jitable

    while _helpers:
        register_jitable(_nrt=False, forceinline=True, error_model="numpy")(_helpers.pop())
    return kernel(function, _nrt=False)


def in_blocks(work: Callable[[int, int], Any], low: int, high: int, breadth: float) -> list[Any]:
    """Return `work(start, stop)` for ranges that cover low … high − 1, run on threads.

    Each place costs about `breadth` operations. The answers must not depend on where the cuts are.
    """
    blocks = int(min(thread_count(), (high - low) * breadth // BLOCK)) or 1
    blocks *= 1 + int((high - low) * max(breadth, 8) // (blocks * 8 * STRETCH))
    cuts = [low + (high - low) * block // blocks for block in range(blocks + 1)]
    return threaded(lambda ends: work(*ends), pairwise(cuts))


def sealed(array: Any) -> Any:
    """Return a read-only view, since numba would compile a second time for a writable array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def stretches(count: int, size: int = STRETCH) -> list[tuple[int, int]]:
    """Return the ends of consecutive ranges that cover 0 … count − 1."""
    return [(low, min(low + size, count)) for low in range(0, count, size)]
