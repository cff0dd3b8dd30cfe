"""`cayley evaluate`."""

from typing import Any

import solvers
from cayley.cli import choosing, results
from cayley.cli.job import running
from cayley.cli.options import (
    Csv,
    Every,
    Exact,
    Horizon,
    Json,
    Png,
    Policy,
    Settings,
    Source,
    Symmetry,
    Tolerance,
)


def evaluate(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    every: Every = False,
    policy: Policy = "uniform",
    exact: Exact = False,
    symmetry: Symmetry = False,
    horizon: Horizon = None,
    tolerance: Tolerance = 1e-6,
) -> None:
    """Find the values of a given policy."""
    with running(task, settings, as_json) as job:
        given = choosing.choose_policy(policy)
        options: Any = {"exact": exact, "horizon": horizon, "tolerance": tolerance}

        def planner(graph: Any) -> Any:
            return solvers.policy_evaluation(graph, given, **options)

        results.plan(job, planner, symmetry, every, None, png, csv)
