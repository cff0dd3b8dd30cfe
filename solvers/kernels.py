"""Compiling kernels, and running them on threads. Numba is imported with the first kernel."""

import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

from solvers.numbers import whole

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Answer = TypeVar("Answer")


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, free of the interpreter lock and cached on disk."""
    import numba

    compile_it = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    compiled = compile_it(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        compiled.enable_caching()
    _announced().add(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile `function` into its callers, which saves counting references to its arrays."""
    return kernel(function, inline="always")


def thread_count() -> int:
    """Return how many threads to use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    if given := os.environ.get("NUMBA_NUM_THREADS"):
        return whole(given, "NUMBA_NUM_THREADS", 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threaded(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Return `work(item)` for each item, in order. `work` must not call `threaded` itself."""
    items = list(items)
    if len(items) <= 1 or (threads := thread_count()) == 1:
        return [work(item) for item in items]
    return list(_pool(os.getpid(), threads).map(work, items))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads)


@cache
def _announced() -> set[Callable[..., Any]]:
    """Return the set of our kernels. The first of them to be compiled explains the wait."""
    from numba.core import event

    kernels: set[Callable[..., Any]] = set()

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, started: Any) -> None:
            if not self.given and started.data["dispatcher"].py_func in kernels:
                self.given = True
                logging.getLogger("solvers").warning(
                    "Compiling for this machine. This happens once, and later runs are quicker."
                )

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Notice())
    return kernels
