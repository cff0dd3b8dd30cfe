"""Timings beside peers. Run `python -m benchmarks`."""

from solvers.support import jit

jit.LARGEST_FIRST_CALL = 0  # Time compiled code, on a new installation too.
