"""Time every feature beside its peer, and print Markdown tables."""

import argparse
import math
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Row

SUITES = [
    path.stem
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if "\ndef run(" in path.read_text("utf-8")
]
"""Each module with a function `run(only)` is a suite. Importing one would load its peers."""


def figure(number: float) -> str:
    """Return a number to three digits."""
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def line(row: Row) -> str:
    compared = not math.isnan(row.peer_seconds)
    targets = [f"{figure(row.target)}×"] if row.target else []
    targets += [f"{row.megabytes_limit:,.0f} MB"] if row.megabytes_limit else []
    cells = [
        row.work,
        figure(row.seconds),
        row.peer,
        figure(row.peer_seconds) if compared else "",
        f"{row.ratio:,.{0 if row.ratio >= 100 else 1 if row.ratio >= 2 else 2}f}×"
        if compared
        else "",
        ", ".join(targets) + (" **missed**" if row.missed else ""),
        "" if row.megabytes is None else f"{max(row.megabytes, 0):,.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--only", default="", help="run only work whose name holds this text")
    options = parser.parse_args()
    if strangers := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(strangers)}; choose from {', '.join(SUITES)}")
    missed = False
    for suite in options.suites or SUITES:
        print(f"\n### {suite.capitalize()}\n")
        print("| Work | Seconds | Peer | Peer's seconds | Speed-up | Target | Peak MB |")
        print("|---|--:|---|--:|--:|---|--:|")
        for row in import_module(f"benchmarks.{suite}").run(options.only):
            print(line(row), flush=True)
            missed |= row.missed
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
