"""Tasks expanded and solved with their symmetries, beside the same without."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import solvers
from benchmarks.harness import Row, best_time
from cayley import Task, abelian, gallery
from cayley.gallery.puzzles import shortest

COMPARED: dict[str, tuple[Callable[[], Task], float | None]] = {
    "torus 1000 × 1000 with slip": (partial(gallery.torus, 1000, 0.2), 3),
    "pocket cube with slip": (partial(gallery.pocket_cube, 0.2), 2),
    "torus 1000 × 1000, another goal": (
        lambda: gallery.torus(1000, 0.2).replace(terminal="x^17 y^400"),
        None,
    ),
    "torus 100 × 100 × 100 with slip": (
        lambda: shortest(abelian(dict.fromkeys("xyz", 100)), 0.2),
        None,
    ),
    "LRX 10 with slip": (partial(gallery.lrx, 10, 0.2), None),
    "tic-tac-toe": (gallery.tic_tac_toe, None),
}
TOO_LARGE_TO_LIST: dict[str, tuple[Callable[[], Task], int]] = {
    "hypercube 40 with slip, exactly": (partial(gallery.hypercube, 40, 0.2), 41),
    "all swaps of 20 cards, exactly": (
        lambda: gallery.random_swaps(20).replace(terminal="e", step_reward=-1),
        627,
    ),
    "all swaps of 20 cards with slip, exactly": (
        lambda: gallery.random_swaps(20).replace(terminal="e", step_reward=-1, slip=0.2),
        627,
    ),
}


def solved(define: Callable[[], Task], symmetry: bool, exact: bool = False) -> tuple[int, float]:
    graph = define().expand(symmetry=symmetry)
    return len(graph), float(solvers.solve(graph, exact=exact).start_value)


def run(only: str) -> Iterator[Row]:
    for name, (define, target) in COMPARED.items():
        if only in name:
            solved(define, True)  # Compiles.
            seconds, (classes, value) = best_time(partial(solved, define, True))
            full_seconds, (states, full_value) = best_time(partial(solved, define, False))
            assert math.isclose(value, full_value, rel_tol=1e-5), name
            work = f"{name}: {states:,} states in {classes:,} classes"
            yield Row(work, seconds, "without symmetry", full_seconds, target)
    for name, (define, expected) in TOO_LARGE_TO_LIST.items():
        if only in name:
            seconds, (classes, _) = best_time(partial(solved, define, True, True), repeats=1)
            assert classes == expected, name
            yield Row(f"{name}: {classes} classes", seconds)
