"""Solving a linear system in fractions, one strong component at a time."""

import pickle
import sys
from contextlib import suppress
from itertools import pairwise
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import numpy as np

from solvers.numerics import exact_block
from solvers.numerics.exact_block import Entries, solve_block
from solvers.numerics.searches import decompose
from solvers.numerics.system import LinearSystem
from solvers.numerics.vectors import Numbers
from solvers.support.errors import LimitError

LARGEST_BLOCK = 4000
"""FLINT's matrices are dense, so a larger block would take gigabytes and hours."""
LARGEST_BLOCK_IN_PROCESS = 250
"""A block of this size is solved in about the time that it takes to start a process."""
ADVICE = "Leave out exact=True, or reduce by symmetry if the task has any that is not yet used."


def solve_exactly(system: LinearSystem) -> Numbers:
    """Return the solution of a system of FLINT's fractions."""
    components = decompose(system.links())
    largest = int(np.diff(components.first).max())
    if largest > LARGEST_BLOCK:
        raise LimitError(
            f"Exact arithmetic takes up to {LARGEST_BLOCK:,} states that all lead to each "
            f"other, and here are {largest:,}. {ADVICE}"
        )
    values = system.reward.copy()
    order = components.order.tolist()
    first = system.first.tolist()
    targets = system.target.tolist()
    for low, high in pairwise(components.first.tolist()):
        block = order[low:high]
        places = {state: place for place, state in enumerate(block)}
        entries: Entries = []
        for state, row in places.items():
            entries.append((row, row, system.diagonal[state]))
            for entry in range(first[state], first[state + 1]):
                if targets[entry] in places:
                    entries.append((row, places[targets[entry]], -system.weight[entry]))
                else:
                    values[state] += system.weight[entry] * values[targets[entry]]
        solve = solve_block if len(block) <= LARGEST_BLOCK_IN_PROCESS else _solve_block_apart
        values[block] = solve(entries, list(values[block]))
    return values


def _solve_block_apart(entries: Entries, given: list[Any]) -> list[Any]:
    """Solve in a process of its own, since FLINT is deaf to Ctrl-C and aborts without memory."""
    command = [sys.executable, "-P", exact_block.__file__]
    answer = b""
    # However this ends, the child's input closes, and that stops it.
    with (
        suppress(BrokenPipeError),
        Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as child,
    ):
        assert child.stdin
        assert child.stdout
        child.stdin.write(pickle.dumps(sys.path) + pickle.dumps((entries, given)))
        child.stdin.flush()
        answer = child.stdout.read()
    if not answer or child.returncode:
        raise LimitError(
            f"Exact arithmetic on {len(given):,} states that all lead to each other was stopped, "
            f"most likely for lack of memory. {ADVICE}"
        )
    values: list[Any] = pickle.loads(answer)
    return values
