"""The calls into numba. Importing this module loads it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.extending import overload, register_jitable

from solvers.support.errors import InputError
from solvers.support.jit import vectors  # noqa: F401  It tells numba how to compile `rows`.
from solvers.support.jit.cache import KernelCache

__all__ = ["allow_in_kernels", "compile_lazily", "entry_point", "overload"]

_kernels: set[Callable[..., Any]] = set()


def compile_lazily(function: Callable[..., Any], **options: Any) -> Any:
    """Return a dispatcher that compiles `function`, or loads it from disk, when first called."""
    if numba.config.DISABLE_JIT:
        raise InputError("This job needs compiled code. Unset NUMBA_DISABLE_JIT to run it.")
    decorate = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher = decorate(function)
    with suppress(RuntimeError):  # Neither the package's folder nor the user's cache is writable.
        dispatcher._cache = KernelCache(function)
    _kernels.add(function)
    return dispatcher


def allow_in_kernels(function: Callable[..., Any]) -> None:
    """Have `function` compiled into any kernel that calls it."""
    register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)


def entry_point(dispatcher: Any, arguments: tuple[Any, ...]) -> Any:
    """Return the machine code of a kernel for the types of `arguments`."""
    return dispatcher.compile(tuple(map(numba.typeof, arguments)))


class _CompilingNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait when the first of our kernels is compiled."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func in _kernels:
            self.given = True
            logging.getLogger("solvers").warning(
                "Compiling for this machine. This happens once, and later runs are quicker."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())
