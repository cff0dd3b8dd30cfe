"""Each feature at a size and at about ten times that size, in a process of its own.

A row misses its target if its time or its memory grows much faster than its job. The peer is the
same work at the smaller size. Pictures run only when `--only` names them, as `--only Picture` does.
"""

import gc
import json
import logging
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.growth_features import FEATURES
from benchmarks.harness import Row, added_megabytes, best_time, in_new_process
from solvers.support import jit

TIME_SLACK = 3
"""A larger job leaves the processor's caches. Work that is quadratic takes ten times as long."""
MEMORY_SLACK = 2
"""Tables grow by doubling."""
LEAST_SECONDS = 0.01
LEAST_MEGABYTES = 4
"""Smaller figures are mostly noise, and count as these."""


def measure(name: str) -> None:
    """Print the seconds and the megabytes that a feature takes at each of its sizes."""
    logging.disable()
    jit.ALLOWANCE = 0  # An interpreted kernel would slow the smaller job, and so hide growth.
    feature = FEATURES[name]
    works = (partial(feature.work, feature.given(size)) for size in feature.sizes)
    print(json.dumps(list(map(_cost, works))))


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    gc.freeze()  # Or else each collection walks all that is given.
    work()  # Loads the kernels.
    times = []
    megabytes = added_megabytes(lambda: times.append(best_time(work, repeats=1)[0]))
    return times[0], megabytes


def run(only: str) -> Iterator[Row]:
    for name, feature in FEATURES.items():
        if only.casefold() not in name.casefold() or (name.startswith("Picture") and not only):
            continue
        with TemporaryDirectory() as folder:
            code = f"import os, benchmarks.growth as g; os.chdir({folder!r}); g.measure({name!r})"
            _, _, printed = in_new_process(code)
        (small_seconds, small_megabytes), (seconds, megabytes) = json.loads(printed)
        small, large = feature.sizes
        yield Row(
            work=f"{name}, n = {large:,}",
            seconds=seconds,
            peer=f"n = {small:,}, in {max(small_megabytes, 0):,.0f} MB",
            peer_seconds=max(small_seconds, LEAST_SECONDS),
            target=1 / (TIME_SLACK * feature.growth),
            megabytes=megabytes,
            megabytes_limit=MEMORY_SLACK * feature.growth * max(small_megabytes, LEAST_MEGABYTES),
        )
