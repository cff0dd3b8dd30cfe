"""`cayley walk`: how long a random walk takes to arrive, and to mix."""

import math
from pathlib import Path
from typing import Annotated, Any

import cayley
import solvers
from cayley.cli import choosing
from cayley.cli.job import Job, plain, running
from cayley.cli.options import Every, Exact, Json, Png, Policy, Settings, Source, Symmetry, option
from cayley.cli.results import report_values
from cayley.cli.terminal import count, show, table
from solvers.support.errors import InputError, LimitError

MOST_STEPS_SHOWN = 20


def walk(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    every: Every = False,
    policy: Policy = "uniform",
    exact: Exact = False,
    symmetry: Symmetry = False,
    distance: Annotated[float, option("--distance", "How near counts as mixed.")] = 0.25,
    steps: Annotated[int | None, option("--steps", "How far to follow the curve.")] = None,
) -> None:
    """Give a random walk's hitting and mixing times."""
    with running(task, settings, as_json) as job:
        picture, given = job.picture(png), choosing.choose_policy(policy)
        report_hitting(job, given, exact, symmetry, every)
        report_mixing(job, given, distance, steps, symmetry, picture)


def report_hitting(job: Job, policy: Any, exact: bool, symmetry: bool, every: bool) -> None:
    """Report the expected steps to a terminal state or, where there is none, to the origin."""
    task = job.task
    goal = "the origin" if task.terminal is None else "a terminal state"
    if task.terminal is None:
        task = task.replace(terminal=task.group.alphabet.spell(()), rewards=())
    graph = job.graph(symmetry, task)
    times = solvers.hitting_times(graph, policy, exact=exact)
    report_values(job, times, graph, every, "steps")
    start = "the start" if len(graph.dynamics.starts or ()) == 1 else "a random start"
    job.say(
        f"Expected steps from {start} to {goal}: {show(times.start_value)}",
        hitting_time=plain(times.start_value),
        hitting_times=job.fields.pop("values", None),
    )
    job.fields.pop("policy", None)


def report_mixing(
    job: Job, policy: Any, distance: float, steps: int | None, symmetry: bool, draft: Path | None
) -> None:
    """Report the distance from equilibrium by step, for the walk that nothing stops."""
    task, time = job.task, None
    try:
        if task.terminal is not None:
            bounded = task.blocked is not None or task.dynamics().space.size() != math.inf
            if task.searches_in_python or not bounded:
                raise InputError("This task cannot be walked without its terminal states.")
        start = None if task.start == "any" else task.start
        graph = job.expand(symmetry, task.replace(terminal=None, rewards=(), start=start))
        curve = solvers.total_variation(graph, policy, steps=steps)
    except (InputError, LimitError) as error:
        if draft:
            raise
        job.say(f"No mixing time. {error}", total_variation=None, mixing_time=None, period=None)
        return
    shown = range(0, len(curve), -(-len(curve) // MOST_STEPS_SHOWN))
    job.say(f"\n{table(['step', 'total variation'], ((t, float(curve[t])) for t in shown))}\n")
    try:
        time = solvers.mixing_time(graph, policy, distance=distance)
        verdict = f"Mixing time: {count(time, 'step')}, to within {show(distance)}"
    except (InputError, LimitError) as error:
        verdict = f"No mixing time. {error}"
    period = solvers.period(graph, policy)
    job.say(verdict, total_variation=curve.tolist(), mixing_time=time, period=period)
    if draft:
        cayley.plot_mixing(curve, distance=distance, path=draft)
