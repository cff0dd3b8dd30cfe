"""`cayley solve`: the best policy on the whole graph, or a route from one state."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import cayley
import solvers
from cayley.cli import results
from cayley.cli.job import Job, plain, running
from cayley.cli.options import (
    TOLERANCE,
    Criterion,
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
from cayley.cli.terminal import show
from cayley.orbits.packing import Packable
from cayley.pictures.files import FILM_FORMATS
from solvers.support.errors import InputError, LimitError

ModelAndGraph: TypeAlias = "tuple[solvers.ModelLike, cayley.CayleyGraph | None]"
"""What to solve and, if that is a graph, the graph."""
USUAL_EFFORT = 1
"""That of `Task.search`. The option has no default, since giving it asks for a search."""
Planner = Literal["auto", "policy-iteration", "value-iteration"]
Effort = Annotated[float | None, option("--effort", "Search, with this much work (1).", "N")]
Optimal = Annotated[bool, option("--optimal", "Search until the route is proved best.")]


def solve(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    gif: Annotated[Path | None, option("--gif", "Animate the planner's rounds.", "FILE")] = None,
    every: Every = False,
    start: From = None,
    exact: Exact = False,
    symmetry: Symmetry = False,
    method: Annotated[Planner, option("--method", "The planner.")] = "auto",
    criterion: Criterion = "total",
    epsilon: Epsilon = None,
    horizon: Horizon = None,
    tolerance: Tolerance = TOLERANCE,
    effort: Effort = None,
    optimal: Optimal = False,
) -> None:
    """Find the best policy and its values or, in a group too large to list, a route."""
    with running(task, settings, as_json) as job:
        job.need_rewards()
        if method != "auto" and criterion != "total":
            raise InputError(f"--method {method} maximises the total. Leave out --method.")
        picture = job.picture(png)
        film = job.picture(gif, FILM_FORMATS)
        sheet = job.draft(csv)
        for_the_graph = {
            "--csv": csv,
            "--gif": gif,
            "--all": every,
            "--exact": exact,
            "--symmetry": symmetry,
            "--method": method != "auto",
            "--criterion": criterion != "total",
            "--epsilon": epsilon,
            "--horizon": horizon is not None,
            "radius": "radius" in job.bounds,
        }
        needs_graph = [name for name, given in for_the_graph.items() if given]
        if effort is not None or optimal:
            if needs_graph:
                raise InputError(f"{needs_graph[0]} does not go with --effort or --optimal.")
            _search(job, start, picture, effort, optimal)
            return
        to_solve: ModelAndGraph | None
        if needs_graph:
            to_solve = _model_for(needs_graph, job, start, symmetry)
        else:
            to_solve = _model_unless_searched(job, start)
        if to_solve is None:
            _search(job, start, picture, effort, optimal)
            return
        model, graph = to_solve
        if graph is not None and start is not None:
            graph.vertex(start)  # A slip in typing should not wait for the solution.
        planners: dict[str, Callable[..., solvers.Solution]] = {
            "auto": partial(solvers.solve, criterion=criterion),
            "policy-iteration": solvers.policy_iteration,
            "value-iteration": solvers.value_iteration,
        }
        solution = planners[method](
            model,
            exact=exact,
            horizon=horizon,
            tolerance=tolerance,
            epsilon=epsilon or 0,
            trace=film is not None,
        )
        if film:
            cayley.animate(graph or job.expand(), solution, path=film)
        results.report_solution(job, solution, graph, every)
        if method != "auto":  # Where the book's iteration could not finish, this says what did.
            job.say(f"Method: {solution.method}")
        if solution.advises_average:
            results.advise_average(job, solution)
        results.deliver(job, graph, solution, start, picture, sheet)


def _model_for(options: list[str], job: Job, start: str | None, symmetry: bool) -> ModelAndGraph:
    """Return what to solve, where these options rule out a search."""
    try:
        return job.model(symmetry)
    except LimitError as error:
        if start is None or job.task.turn is not None:
            raise
        raise LimitError(
            f"{error}\nTo search from {start}, leave out {' and '.join(options)}."
        ) from None


def _model_unless_searched(job: Job, start: str | None) -> "ModelAndGraph | None":
    """Return what to solve, or None if it is over the limit and there is a state to search from."""
    if job.given_model is not None or (job.task.terminal is None and job.task.discount == 1):
        return job.model(symmetry=False)
    can_search = start is not None or _has_one_start(job)
    if not can_search:
        return job.model(symmetry=False)
    with suppress(LimitError):
        # An expansion knows the size of a whole group. Of a part, it learns only at the limit.
        if job.task.covers_the_group or _part_may_fit(job):
            return job.model(symmetry=False)
    return None


def _part_may_fit(job: Job) -> bool:
    census = job.census()
    most = census.space.bound() if isinstance(census.space, Packable) else None
    return job.may_fit(most or math.inf) or job.may_fit(census.known_size)


def _has_one_start(job: Job) -> bool:
    task = job.task
    if task.covers_the_group:  # Then a goal is at the origin, and episodes start anywhere else.
        return task.terminal is None and task.start != "any"
    return len(job.census().dynamics.starts or ()) == 1


def _search(
    job: Job, start: str | None, picture: Path | None, effort: float | None, optimal: bool
) -> None:
    if effort is None:
        effort = USUAL_EFFORT
    route = job.task.search(start, effort=effort, optimal=optimal)
    results.report_path(job, "the start" if start is None else start, route.value, route.actions)
    if route.optimal:
        job.say("This is proved optimal.")
    else:
        job.say(
            f"The best policy earns at most {show(route.bound)}; more --effort narrows the gap."
        )
    job.say(method="search", bound=plain(route.bound), optimal=route.optimal)
    if picture:
        cayley.draw(route, path=picture)
