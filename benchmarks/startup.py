"""How long a tiny job takes, against importing the libraries that the package stands on."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, best_time

IMPORTS = "import sympy, networkx, numba, scipy.sparse.linalg, matplotlib.pyplot"
MAIN_JOB = "solve random-walk --png walk.png"
WORK = [  # The command, whether nothing is compiled yet, and the most time in imports.
    (MAIN_JOB, True, 10),
    (MAIN_JOB, False, 1.5),
    ("--help", False, 0.3),
    ("solve pancake n=7 slip=0.2", True, None),
    ("solve pancake n=7 slip=0.2", False, None),
    ("learn blackjack", True, None),
    ("learn blackjack", False, None),
]


def run(only: str) -> Iterator[Row]:
    with TemporaryDirectory() as folder:

        def start(*words: str, cache: str = "") -> None:
            environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
            subprocess.run(words, check=True, capture_output=True, cwd=folder, env=environment)

        imports, _ = best_time(lambda: start(sys.executable, "-c", IMPORTS), repeats=5)
        program = str(Path(sys.executable).with_name("cayley"))
        for command, first, most in WORK:
            work = f"`cayley {command}`{', first run' * first}"
            if only in work:
                words = program, *command.split()
                with TemporaryDirectory() as empty:
                    seconds, _ = best_time(
                        lambda: start(*words, cache=empty * first),  # noqa: B023
                        repeats=1 if first else 5,
                        budget=60,
                    )
                yield Row(work, seconds, "the imports", imports, most and 1 / most)
