"""`cayley draw`."""

from pathlib import Path
from typing import Annotated

import solvers
from cayley.cli.job import running
from cayley.cli.options import Json, Png, Settings, Source, Symmetry, option


def draw(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
    layout: Annotated[str | None, option("--layout", "Not the automatic one.", "NAME")] = None,
    title: Annotated[str | None, option("--title", "A title for the picture.")] = None,
) -> None:
    """Draw the Cayley graph, by default to graph.png."""
    if png is None and (png := Path("graph.png")).exists():
        raise solvers.InputError(f"{png} exists. Name the file to write with --png FILE.")
    with running(task, settings, as_json) as job:
        job.draw(job.picture(png), job.graph(symmetry), layout=layout, title=title)
        job.say(png=str(png))
