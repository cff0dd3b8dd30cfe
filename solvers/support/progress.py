"""Reports from long work. They go nowhere unless someone listens, as the command line does."""

from collections.abc import Callable
from contextvars import ContextVar

Listener = Callable[[str, float, float | None], None]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(activity: str, done: float, total: float | None = None) -> None:
    """Say how far `activity` has come; `total` is None where the end is not known."""
    if tell := listener.get():
        tell(activity, done, total)
