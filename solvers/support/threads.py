"""Running kernels on threads, in blocks short enough for Ctrl-C to be heard between them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

from solvers.support.numbers import whole

Item = TypeVar("Item")
Answer = TypeVar("Answer")

STRETCH = 1 << 21
"""How many states a kernel takes before returning to Python, where Ctrl-C is heard."""
OPERATIONS_PER_STATE = 8
"""What a state in a stretch is taken to cost. Costlier states make shorter blocks."""
BLOCK = 100_000
"""The fewest operations that outweigh the cost of waking a thread."""


def thread_count() -> int:
    """Return how many threads to use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    if given := os.environ.get("NUMBA_NUM_THREADS"):
        return whole(given, "NUMBA_NUM_THREADS", 1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threaded(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Return `work(item)` for each item, in order. `work` must not call `threaded` itself."""
    items = list(items)
    if len(items) <= 1 or thread_count() == 1:
        return [work(item) for item in items]
    return list(_pool(os.getpid(), thread_count()).map(work, items))


def in_blocks(
    work: Callable[[int, int], Answer], low: int, high: int, breadth: float
) -> list[Answer]:
    """Return `work(start, stop)` for ranges that cover low … high − 1, run on threads.

    Each place costs about `breadth` operations. The answers must not depend on where the cuts are.
    """
    count = high - low
    if count * breadth < 2 * BLOCK and count < STRETCH:
        return [work(low, high)]
    threads = int(min(thread_count(), count * breadth // BLOCK)) or 1
    cost_in_states = count * max(breadth / OPERATIONS_PER_STATE, 1)
    blocks = threads * (1 + int(cost_in_states // (threads * STRETCH)))
    cuts = [low + count * block // blocks for block in range(blocks + 1)]
    return threaded(lambda ends: work(*ends), pairwise(cuts))


def stretches(count: int, size: int = STRETCH) -> list[tuple[int, int]]:
    """Return the ends of consecutive ranges that cover 0 … count − 1."""
    return [(low, min(low + size, count)) for low in range(0, count, size)]


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process, since a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads)
