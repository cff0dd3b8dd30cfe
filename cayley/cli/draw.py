"""`cayley draw`."""

from pathlib import Path
from typing import Annotated, Any

import solvers
from cayley.cli.job import running
from cayley.cli.options import Json, Png, Settings, Source, Symmetry, option
from solvers.support.errors import unknown

LABELS = {"all": True, "none": False, "cycles": "cycles"}

Layout = Annotated[
    str | None, option("--layout", "Such as solid, disc or cells, in place of the usual.", "NAME")
]
Title = Annotated[str | None, option("--title", "A title, with mathematics between dollar signs.")]
Cosets = Annotated[
    list[str] | None,
    option("--cosets", "Colour the cosets of the subgroup that it generates. Repeatable.", "WORD"),
]
Labels = Annotated[str | None, option("--labels", "all, none or cycles.", "WHICH")]
Width = Annotated[float | None, option("--width", "The printed width.", "INCHES")]


def draw(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
    layout: Layout = None,
    title: Title = None,
    cosets: Cosets = None,
    labels: Labels = None,
    width: Width = None,
) -> None:
    """Draw the Cayley graph, by default to graph.png."""
    if png is None:
        png = Path("graph.png")
        if png.exists():
            raise solvers.InputError(f"{png} exists. Name the file to write with --png FILE.")
    if labels is not None and labels not in LABELS:
        raise unknown("choice", labels, LABELS, "--labels")
    options: dict[str, Any] = {"layout": layout, "title": title, "width": width}
    options |= {"cosets": cosets or None, "labels": LABELS.get(labels or "")}
    with running(task, settings, as_json) as job:
        job.draw(job.picture(png), job.graph(symmetry), **options)
        job.say(png=str(png))
