"""Each command, beside a Python program that does the same work and prints nothing."""

import shlex
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, in_new_process

SLACK = 1.5
"""How much longer a command may take, for reading its arguments and reporting."""
BURNT = "g.burnt_pancake({n}, 0.1).expand()"
WORK = [  # The command and the program, in which n takes each of the two sizes.
    ("solve burnt-pancake n={n} slip=0.1", f"s.solve({BURNT})", (6, 7)),
    (
        "solve burnt-pancake n={n} slip=0.1 --json",
        f"json.dumps([*s.solve({BURNT}).rows()])",
        (6, 7),
    ),
    ("evaluate burnt-pancake n={n} slip=0.1", f"s.policy_evaluation({BURNT})", (6, 7)),
    (
        "learn burnt-pancake n=4 slip=0.1 --method q-learning --episodes {n}",
        "s.q_learning(g.burnt_pancake(4, 0.1).expand(), episodes={n})",
        (200_000, 2_000_000),
    ),
    ("info dihedral n={n}", "g.dihedral({n}).expand().growth()", (50_000, 500_000)),
    (
        "walk top-to-random n={n}",
        "t = g.top_to_random({n}); s.hitting_times(t.replace(terminal='e')); s.mixing_time(t)",
        (8, 9),
    ),
    ("draw lrx n={n} --png a.png", "cayley.draw(g.lrx({n}).expand(), path='a.png')", (5, 7)),
]


def run(only: str) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for command, program, sizes in WORK:
            for n in sizes if only in command else ():
                words = ["cayley", *shlex.split(command.format(n=n))]
                ours = f"import sys, cayley.cli\nsys.argv = {words}\ncayley.cli.main()"
                theirs = f"import json, cayley, cayley.gallery as g, solvers as s\n{program}"
                (seconds, megabytes), (peer_seconds, _) = (
                    min(in_new_process(code, cwd=folder)[:2] for _ in range(2))
                    for code in (ours, theirs.format(n=n))
                )
                work = f"`{' '.join(words)}`"
                yield Row(work, seconds, "Python", peer_seconds, 1 / SLACK, megabytes)
