"""`cayley solve`."""

from typing import Annotated, Literal

import solvers
from cayley.cli import results
from cayley.cli.job import running
from cayley.cli.options import (
    Csv,
    Epsilon,
    Every,
    Exact,
    From,
    Horizon,
    Json,
    Png,
    Settings,
    Source,
    Symmetry,
    Tolerance,
    option,
)

Planner = Literal["auto", "policy-iteration", "value-iteration"]


def solve(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    every: Every = False,
    route: From = None,
    exact: Exact = False,
    symmetry: Symmetry = False,
    method: Annotated[Planner, option("--method", "The planner.")] = "auto",
    epsilon: Epsilon = None,
    horizon: Horizon = None,
    tolerance: Tolerance = 1e-6,
) -> None:
    """Find the best policy and its values."""
    with running(task, settings, as_json) as job:
        planner = getattr(solvers, "solve" if method == "auto" else method.replace("-", "_"))
        options = {"exact": exact, "horizon": horizon, "tolerance": tolerance}
        options["epsilon"] = epsilon or 0
        results.plan(job, lambda graph: planner(graph, **options), symmetry, every, route, png, csv)
