"""Counting states and bounding values without the graph. The targets are times, not peers."""

import ast
from collections.abc import Iterator

import cayley
from benchmarks.harness import Row, best_time, in_new_process
from cayley import Task, gallery

# The task, its diameter (OEIS A058986 and A186783), the most seconds and the most megabytes.
COUNTS = {
    "growth of LRX 12": ("lrx(12)", 66, 25, None),
    "growth of 12 pancakes": ("pancake(12)", 14, None, None),
    "growth of 13 pancakes": ("pancake(13)", 15, None, 2_500),
}


def homing(group: object) -> Task:
    return Task(group, terminal="e", step_reward=-1, slip=0.2)


# The task, the state, and the widest interval that will do, relative to the value.
LUCK = {
    "Z², slip 0.2, 20 moves out": (lambda: homing(cayley.abelian({"x": 0, "y": 0})), (12, 8), 1e-6),
    "the free group, slip 0.2, 5 moves out": (lambda: homing("<a, b | >"), "ababa", 0.01),
    "the cube, slip 0.1, 3 moves out": (lambda: gallery.rubiks_cube(slip=0.1), "R U F", 0.01),
}


def run(only: str) -> Iterator[Row]:
    gallery.pancake(9).growth()  # Compiles.
    for work, (task, diameter, most_seconds, most_megabytes) in COUNTS.items():
        if only in work:
            program = f"import cayley\nprint(cayley.gallery.{task}.growth())"
            seconds, megabytes, printed = in_new_process(program)
            assert len(ast.literal_eval(printed)) - 1 == diameter, work
            limit = ("the limit", most_seconds, 1) if most_seconds else ()
            yield Row(work, seconds, *limit, megabytes=megabytes, megabytes_limit=most_megabytes)
    for work, (make, state, widest) in LUCK.items():
        if only in work:
            seconds, route = best_time(lambda make=make, state=state: make().search(state), 2)
            width = (route.bound - route.value) / -route.value
            assert width <= widest, work
            yield Row(f"{work}: an interval of {width:.1e}", seconds)
