"""`cayley walk`: how long a random walk takes to arrive, and to mix."""

import math
from contextlib import suppress
from typing import Annotated, Any

import cayley
import solvers
from cayley.cli import choosing
from cayley.cli.job import Job, plain, running
from cayley.cli.options import Every, Exact, Json, Png, Policy, Settings, Source, Symmetry, option
from cayley.cli.results import by_label, report_values
from cayley.cli.terminal import count, describe, show, table
from cayley.pictures.files import FIGURE_FORMATS
from solvers.support.errors import InputError, LimitError
from solvers.support.numbers import Floats, proportion, whole

MOST_STEPS_SHOWN = 20
"""The rows of the table of distances: about a screen."""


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
    gap: Annotated[bool, option("--gap", "Find the spectral gap too.")] = False,
) -> None:
    """Give a random walk's hitting and mixing times."""
    proportion(distance, "--distance")
    if steps is not None:
        whole(steps, "--steps")
    with running(task, settings, as_json) as job:
        picture = job.picture(png, FIGURE_FORMATS)
        given = choosing.choose_policy(policy)
        if job.task.terminal is None:
            to_origin = job.task.replace(terminal=job.task.group.alphabet.spell(()), rewards=())
            _report_hitting(job, job.graph(symmetry, to_origin), given, "the origin", exact, every)
            graph = None
        else:
            graph = job.graph(symmetry)
            _report_hitting(job, graph, given, "a terminal state", exact, every)
        job.say(total_variation=None, mixing_time=None, period=None, spectral_gap=None)
        try:
            chain = solvers.random_walk(graph or job.expand(symmetry), given)
        except (InputError, LimitError) as error:
            if picture or gap:
                raise
            job.say(f"No mixing time. {describe(error)}")
            return
        try:
            curve = chain.total_variation(steps)
        except (InputError, LimitError) as error:
            if picture:
                raise
            job.say(f"No curve. {describe(error)}")
        else:
            _report_curve(job, curve)
            if picture:
                cayley.plot_mixing(curve, distance=distance, path=picture)
        # A walk that is too slow to follow may still have a mixing time and a gap.
        _report_mixing(job, chain, distance)
        if gap:
            value = chain.spectral_gap()
            job.say(f"Spectral gap: {show(value)}", spectral_gap=value)


def _report_hitting(
    job: Job, graph: "cayley.CayleyGraph", policy: Any, goal: str, exact: bool, every: bool
) -> None:
    """Report the expected steps to a terminal state."""
    times = solvers.hitting_times(graph, policy, exact=exact)
    if job.as_json:
        job.say(hitting_times=by_label(times, graph, with_policy=False)["values"])
    else:
        report_values(job, times, graph, every, "steps")
    start = "the start" if len(graph.dynamics.starts or ()) == 1 else "a random start"
    job.say(
        f"Expected steps from {start} to {goal}: {show(times.start_value)}",
        hitting_time=plain(times.start_value),
    )


def _report_curve(job: Job, curve: Floats) -> None:
    """Report the distance from equilibrium by step."""
    shown = range(0, len(curve), math.ceil(len(curve) / MOST_STEPS_SHOWN))
    rows = [(step, float(curve[step])) for step in shown]
    job.say(f"\n{table(['step', 'total variation'], rows)}\n", total_variation=curve.tolist())


def _report_mixing(job: Job, chain: "solvers.RandomWalk", distance: float) -> None:
    """Report when the distance is small, and the period."""
    try:
        time = chain.mixing_time(distance)
        job.say(f"Mixing time: {count(time, 'step')}, to within {show(distance)}", mixing_time=time)
    except (InputError, LimitError) as error:
        job.say(f"No mixing time. {describe(error)}")
    with suppress(InputError):  # A reduced graph may not tell.
        job.say(period=chain.period())
