"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def option(name: str, text: str, metavar: str | None = None) -> Any:
    """Return an option, to annotate a command's parameter with."""
    return typer.Option(name, help=text, metavar=metavar)


Source = Annotated[
    str,
    typer.Argument(
        metavar="TASK", help="A gallery name, a group's name, a file or a presentation."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Gallery parameters, task keys or radius."),
]
Json = Annotated[bool, option("--json", "Print one JSON object.")]
PICTURE = "Write a picture: .png, .svg, .pdf, .tex (TikZ) or .html."
Png = Annotated[Path | None, typer.Option("--png", "--out", help=PICTURE, metavar="FILE")]
Csv = Annotated[Path | None, option("--csv", "Write the table for a spreadsheet.", "FILE")]
Every = Annotated[bool, option("--all", "List every state, however many.")]
Exact = Annotated[bool, option("--exact", "Work in fractions.")]
Symmetry = Annotated[bool, option("--symmetry", "Keep one state of each symmetric class.")]
From = Annotated[str | None, option("--from", "Give the moves from this state.", "STATE")]
Horizon = Annotated[int | None, option("--horizon", "End every episode after this many steps.")]
TOLERANCE = 1e-6
"""The planners' own default, repeated here so that `--help` need not import them."""
Tolerance = Annotated[float, option("--tolerance", "The error allowed, relative to the values.")]
Epsilon = Annotated[float | None, option("--epsilon", "The chance of a random action.")]
Criterion = Annotated[
    Literal["total", "average"],
    option("--criterion", "The total reward, or the long-run reward a step."),
]
POLICY = "uniform, an action to take everywhere, or a .json file such as solve --json prints."
Policy = Annotated[str, option("--policy", POLICY, "POLICY")]
