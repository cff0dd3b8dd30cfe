"""Solving one dense block in fractions. It runs as a script too, and so imports nothing of ours."""

import os
import pickle
import sys
from typing import Any

Entries = list[tuple[int, int, Any]]
"""Rows, columns and fractions. Those that share a place are added."""


def solve_block(entries: Entries, given: list[Any]) -> list[Any]:
    """Return the solution of the square system with these entries and this right-hand side."""
    from flint import fmpq_mat

    size = len(given)
    matrix = fmpq_mat(size, size)
    for row, column, value in entries:
        matrix[row, column] += value
    return list(matrix.solve(fmpq_mat(size, 1, given)).entries())


def _write_solution(entries: Entries, given: list[Any]) -> None:
    pickle.dump(solve_block(entries, given), sys.stdout.buffer)


def _supervise() -> None:
    """Solve the block on standard input, and stop if that closes: the caller has left, or died.

    FLINT holds the interpreter's lock, so the process that does the work cannot also keep watch.
    """
    from multiprocessing import Process
    from threading import Thread

    sys.path = pickle.load(sys.stdin.buffer)  # So that FLINT is found where the caller found it.
    worker = Process(target=_write_solution, args=pickle.load(sys.stdin.buffer), daemon=True)
    worker.start()

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        worker.kill()

    Thread(target=watch, daemon=True).start()
    worker.join()
    sys.exit(worker.exitcode != 0)


if __name__ == "__main__":
    _supervise()
