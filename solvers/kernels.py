"""Compiling kernels, and running them on threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, free of the interpreter lock and cached on disk."""
    compile_it = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = compile_it(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        pass
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile `function` into its callers, which saves counting references to its arrays."""
    return kernel(function, inline="always")


def thread_count() -> int:
    """Return how many threads to use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    return int(numba.config.NUMBA_NUM_THREADS)


def threaded(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Return `work(item)` for each item, in order. `work` must not call `threaded` itself."""
    items = list(items)
    if len(items) == 1 or thread_count() == 1:
        return [work(item) for item in items]
    return list(_pool(os.getpid(), thread_count()).map(work, items))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads)
