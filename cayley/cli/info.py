"""`cayley info`."""

from cayley.cli import results
from cayley.cli.job import running
from cayley.cli.options import Json, Png, Settings, Source, Symmetry


def info(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
) -> None:
    """Give the order, growth and diameter."""
    with running(task, settings, as_json) as job:
        picture, graph = job.picture(png), job.graph(symmetry)
        results.report_shape(job, graph)
        job.draw(picture, graph)
