"""`cayley evaluate`: the values of a given policy."""

import solvers
from cayley.cli import results
from cayley.cli.choosing import choose_policy
from cayley.cli.job import running
from cayley.cli.options import (
    TOLERANCE,
    Criterion,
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
    criterion: Criterion = "total",
    horizon: Horizon = None,
    tolerance: Tolerance = TOLERANCE,
) -> None:
    """Find the values of a given policy."""
    with running(task, settings, as_json) as job:
        job.need_rewards()
        given = choose_policy(policy)
        picture = job.picture(png)
        sheet = job.draft(csv)
        model, graph = job.model(symmetry)
        solution = solvers.policy_evaluation(
            model, given, criterion=criterion, exact=exact, horizon=horizon, tolerance=tolerance
        )
        results.report_solution(job, solution, graph, every)
        results.advise_average(job, solution)
        results.deliver(job, graph, solution, None, picture, sheet)
