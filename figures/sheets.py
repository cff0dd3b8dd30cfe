"""Contact sheets, to look over after a change to the layouts: `python figures/sheets.py FOLDER`.

They show the named groups of order up to 60, and a ball in each infinite family.
"""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from matplotlib.figure import Figure

import cayley
from cayley.graph.cayley_graph import CayleyGraph
from cayley.groups.named import EXAMPLES

LARGEST_ORDER, LARGEST_BALL = 60, 150
ROWS, COLUMNS, INCHES, DPI = 3, 4, 5, 95
OTHERS = [
    *("V4", "Q8", "Q16", "Q32", "S3", "S4", "A4", "A5", "F20", "F21", "F39", "F42", "F55", "F57"),
    *("SL(2,2)", "SL(2,3)", "GL(2,3)", "PSL(2,3)", "PSL(2,5)"),
    *("Coxeter A2", "Coxeter A3", "Coxeter B2", "Coxeter B3", "Coxeter G2"),
    *("Triangle(2,3,3)", "Triangle(2,3,4)", "Triangle(2,3,5)", "Heisenberg(3)"),
    *("C2 wr C3", "C3 wr C2", "AGL(1,7)", "PGL(2,3)"),
    *("C2 x C4", "C3 x C3", "C4 x C4", "C3 x C6", "C2^3", "C2^4", "C2^5", "C3^3", "C2 x C2 x C3"),
    *("C2 x S3", "C3 x S3", "C4 x S3", "C5 x S3", "S3 x S3", "C2 x D4", "C3 x D4", "C2 x D5"),
    *("C2 x Q8", "C3 x Q8", "C2 x A4", "C3 x A4", "C5 x A4", "C2 x S4", "C2 x Dic3", "C2 x F20"),
]
FINITE = [
    *OTHERS,
    *(f"Dic{n}" for n in range(2, LARGEST_ORDER // 4 + 1)),
    *(f"D{n}" for n in range(2, LARGEST_ORDER // 2 + 1)),
    *(f"C{n}" for n in range(1, LARGEST_ORDER + 1)),
]


def ball(name: str) -> CayleyGraph:
    """Return the largest ball that is small enough to look at."""
    task = cayley.Task(name)
    radius = next(r for r in count(2) if r > 8 or len(task.expand(r + 1)) > LARGEST_BALL)
    return task.expand(radius)


def graphs() -> Iterator[tuple[str, CayleyGraph]]:
    for name in FINITE:
        yield name, cayley.Task(name).expand()
    for name in EXAMPLES:
        if cayley.group(name).order() in (float("inf"), None):
            yield name, ball(name)


def sheet(named: list[tuple[str, CayleyGraph]], **options: object) -> Figure:
    figure = Figure((COLUMNS * INCHES, ROWS * INCHES))
    gaps = {"left": 0, "right": 1, "bottom": 0, "top": 0.97, "wspace": 0.02, "hspace": 0.1}
    for ax in figure.subplots(ROWS, COLUMNS, gridspec_kw=gaps).flat:
        ax.set_axis_off()
    for ax, (name, graph) in zip(figure.axes[: len(named)], named, strict=True):
        cayley.draw(graph, ax=ax, title=name, **options)
    return figure


def main(folder: Path) -> None:
    named = list(graphs())
    for number, first in enumerate(range(0, len(named), ROWS * COLUMNS)):
        path = folder / f"sheet-{number:02}.png"
        sheet(named[first : first + ROWS * COLUMNS]).savefig(path, dpi=DPI)
        print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
