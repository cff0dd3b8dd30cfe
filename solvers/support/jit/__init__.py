"""Kernels, and the one decision between interpreting and compiling them.

Loading numba takes longer than a small job does, so a kernel that also works as plain Python is
interpreted until it has done enough work to be worth compiling. Work is counted, never timed, and
both ways give the same answers. The same source then serves exact fractions too.
"""

import sys
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np

__all__ = ["Tiered", "adaptive", "helper", "inline", "is_small", "kernel", "sealed", "specialise"]

Function = TypeVar("Function", bound=Callable[..., Any])

SMALL_JOB = 10_000
"""Python follows this many edges, with objects for states, in the time that a kernel loads."""
ALLOWANCE = 300_000
"""The steps that a kernel is interpreted for in all: about as long as numba takes to load."""
LARGEST_CALL = 40_000
"""A call of more steps is compiled at once, since it is seldom the only one."""
LARGEST_CALL_ONCE_LOADED = 3_000
"""The same once numba has been imported, when only the kernel itself is left to load."""

_helpers: list[Callable[..., Any]] = []
_compiling = Lock()


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` on first use, free of the interpreter lock and cached on disk.

    This imports numba, so a module of such kernels is imported only by a job that needs them.
    """
    from solvers.support.jit import compiler

    _admit_helpers()
    return cast(Function, compiler.compile_lazily(function, **options))


def inline(function: Function) -> Function:
    """Compile `function` into its callers, which saves counting references to its arrays."""
    return kernel(function, inline="always")


def helper(function: Function) -> Function:
    """Let kernels call `function`, which stays plain Python elsewhere. It may not allocate."""
    _helpers.append(function)
    if f"{__name__}.compiler" in sys.modules:  # A kernel that was made earlier may yet call it.
        _admit_helpers()
    return function


def specialise(compiled: Function, *arguments: Any) -> Function:
    """Return a kernel for arguments of just these types, which halves the cost of a call."""
    from solvers.support.jit import compiler

    return cast(Function, compiler.entry_point(compiled, arguments))


def is_small(edges: float) -> bool:
    """Return whether a job that has a plain form and a compiled one should take the plain."""
    return edges <= SMALL_JOB


class Tiered:
    """A kernel that may not allocate, and the count of steps that it has been interpreted for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.interpreted = function
        self.steps = 0.0
        self._compiled: Callable[..., Any] | None = None

    @property
    def compiled(self) -> Callable[..., Any]:
        """The kernel in machine code."""
        if self._compiled is None:
            self._compiled = kernel(self.interpreted, _nrt=False)
        return self._compiled

    def interprets(self, steps: float) -> bool:
        """Return whether to interpret a call of about this many steps, and if so count them."""
        largest = LARGEST_CALL_ONCE_LOADED if "numba" in sys.modules else LARGEST_CALL
        if self._compiled is not None or steps > largest or self.steps >= ALLOWANCE:
            return False
        self.steps += steps
        return True

    def for_steps(self, steps: float) -> Callable[..., Any]:
        """Return the form of the kernel that suits a call of about this many steps."""
        return self.interpreted if self.interprets(steps) else self.compiled


def adaptive(function: Function) -> Function:
    """Make a `Tiered` kernel of a function that takes a step for each entry of its longest array.

    Arrays of objects, such as fractions, are always interpreted.
    """
    tiered = Tiered(function)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        steps = _largest_size(arguments)
        return function(*arguments) if steps is None else tiered.for_steps(steps)(*arguments)

    return cast(Function, run)


def sealed(array: Any) -> Any:
    """Return a read-only view, since numba would compile a second time for a writable array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _admit_helpers() -> None:
    from solvers.support.jit import compiler

    with _compiling:
        while _helpers:
            compiler.allow_in_kernels(_helpers.pop())


def _largest_size(arguments: tuple[Any, ...]) -> int | None:
    """Return the size of the largest array among the arguments, or None if one holds objects."""
    largest = 0
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            size = None if argument.dtype.hasobject else argument.size
        elif isinstance(argument, tuple):
            size = _largest_size(argument)
        else:
            continue
        if size is None:
            return None
        if size > largest:
            largest = size
    return largest
