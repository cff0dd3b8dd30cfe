"""What every suite uses to time work and report it."""

import ctypes
import gc
import math
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Row:
    """One piece of work, timed beside a peer in the same run."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float = math.nan
    target: float | None = None
    """The least that peer_seconds / seconds should be."""
    megabytes: float | None = None
    megabytes_limit: float | None = None

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def missed(self) -> bool:
        slow = self.target is not None and not self.ratio >= self.target
        return slow or (self.megabytes or 0) > (self.megabytes_limit or math.inf)


def best_time(work: Callable[[], Any], repeats: int = 3, budget: float = 6) -> tuple[float, Any]:
    """Return the least time of up to `repeats` runs, which stop after `budget` seconds, and the
    last answer. Compile first, on a small input."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        answer = None
        gc.collect()
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def added_megabytes(work: Callable[[], Any]) -> float:
    """Return how far `work` raises this process's memory."""

    def read(key: str) -> float:
        return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Or else the work would reuse freed memory unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
    before = read("VmRSS")
    work()
    return read("VmHWM") - before


def in_new_process(code: str, **options: Any) -> tuple[float, float, str]:
    """Run Python code afresh, and return its seconds, its peak megabytes and what it printed."""
    # The peak that `resource` reports starts from the parent's; this one does not.
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"import atexit\natexit.register(lambda: {peak})\n{code}"
    start = time.perf_counter()
    run = subprocess.run(
        [sys.executable, "-c", program], check=True, stdout=subprocess.PIPE, text=True, **options
    )
    printed, _, kilobytes = run.stdout.rstrip().rpartition("\n")
    return time.perf_counter() - start, int(kilobytes) / 1024, printed
