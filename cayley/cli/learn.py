"""`cayley learn`: run a learner, and say how far it is from the exact answer."""

from __future__ import annotations

import inspect
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

import cayley
import solvers
from cayley.cli import choosing, results
from cayley.cli.job import Job, plain, running
from cayley.cli.options import (
    POLICY,
    Csv,
    Epsilon,
    Every,
    From,
    Json,
    Png,
    Settings,
    Source,
    option,
)
from cayley.cli.terminal import count, show
from cayley.limits import LIMITS
from solvers.mdp.model import AGENT
from solvers.support.errors import InputError, LimitError

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from solvers.learning.estimate import Estimate
    from solvers.mdp.result import Result

Learner = Literal[
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "mc-control",
    "mc-exploring-starts",
    "mc-off-policy-control",
    "mc-prediction",
    "td-prediction",
]


def learn(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    curve: Annotated[Path | None, option("--curve", "Plot the learning curve.", "FILE")] = None,
    every: Every = False,
    route: From = None,
    method: Annotated[Learner, option("--method", "The learner.")] = "q-learning",
    episodes: Annotated[float | None, option("--episodes", "How many to play.", "N")] = None,
    max_steps: Annotated[int | None, option("--max-steps", "Cut an episode here.")] = None,
    seed: Annotated[int, option("--seed", "Fixes the result.")] = 0,
    epsilon: Epsilon = None,
    step_size: Annotated[float | None, option("--step-size", "A fixed step size.")] = None,
    policy: Annotated[str | None, option("--policy", f"To predict: {POLICY}", "POLICY")] = None,
    behaviour: Annotated[str | None, option("--behaviour", "To play instead.", "POLICY")] = None,
    every_visit: Annotated[bool | None, option("--every-visit", "Count every visit.")] = None,
    lam: Annotated[float | None, option("--lam", "The λ of TD(λ).")] = None,
    no_graph: Annotated[bool, option("--no-graph", "Store only the states met.")] = False,
) -> None:
    """Learn from sampled episodes, and compare with the exact answer."""
    with running(task, settings, as_json) as job:
        job.need_rewards()
        picture, plot, sheet = job.picture(png), job.picture(curve), job.draft(csv)
        graph = None if no_graph else cheap_graph(job)
        if picture and graph is None:
            raise solvers.InputError("Without a graph there is nothing to draw. Try --curve.")
        own = {"epsilon": epsilon, "step_size": step_size, "every_visit": every_visit, "lam": lam}
        for key, text in ("policy", policy), ("behaviour", behaviour):
            own[key] = None if text is None else choosing.choose_policy(text)
        common = {"episodes": episodes, "max_steps": max_steps, "seed": seed}
        common["checkpoints"] = 50 if plot else None
        estimate, exact = run_learner(job, graph, method, own, common)
        results.report_values(job, estimate, graph, every)
        report_accuracy(job, estimate, exact, control="prediction" not in method)
        results.deliver(job, graph, estimate, route, picture, sheet)
        if plot:
            cayley.plot_learning({method: estimate}, exact, path=plot)


def cheap_graph(job: Job) -> CayleyGraph | None:
    """Return the graph if it is small, or if the user has bounded it."""
    if job.bounds:
        return job.graph(False)
    job.bounds = {"max_states": job.task.cheap_limit}
    with suppress(LimitError):
        return job.graph(False)
    return None


def run_learner(
    job: Job, graph: CayleyGraph | None, method: str, own: dict[str, Any], common: dict[str, Any]
) -> tuple[Estimate, Result | None]:
    """Return the estimate, and the exact result that it aims at if that is cheap."""
    learner = getattr(solvers, method.replace("-", "_"))
    own, common = ({k: v for k, v in each.items() if v is not None} for each in (own, common))
    parameters = inspect.signature(learner).parameters
    for key in own.keys() - parameters.keys():
        raise InputError(f"--{key.replace('_', '-')} does not go with --method {method}.")
    estimate: Estimate = learner(job.task if graph is None else graph, **own, **common)
    if graph is None:
        job.say(f"{count(len(estimate.values), 'state')} met", states=len(estimate.values))
    cuts = f", {estimate.cuts:,} cut short" if estimate.cuts else ""
    job.say(
        f"{method}: {count(estimate.episodes, 'episode')}, {count(estimate.steps, 'step')}{cuts}",
        method=method,
        episodes=estimate.episodes,
        steps=estimate.steps,
        cuts=estimate.cuts,
    )
    exact = None
    if graph is not None and len(graph) <= LIMITS.cheap_states:
        with suppress(InputError, LimitError):  # The estimate stands without a comparison.
            if "policy" in parameters:
                exact = solvers.policy_evaluation(graph, own.get("policy", "uniform"))
            else:
                exact = solvers.solve(graph, epsilon=estimate.epsilon)
    return estimate, exact


def report_accuracy(job: Job, estimate: Estimate, exact: Result | None, control: bool) -> None:
    """Report the start's value, and the distance from the exact answer."""
    error = estimate.standard_error()
    job.say(
        f"Start value: {show(estimate.start_value)}"
        + (f" (standard error {error:.2g})" if error == error else ""),
        start_value=plain(estimate.start_value),
        standard_error=plain(error),
    )
    if exact is None or exact.model is None:
        return
    job.say(f"Exact value: {show(exact.start_value)}", exact_start_value=plain(exact.start_value))
    gaps = abs(estimate.values - exact.values)[exact.model.turn == AGENT]
    if len(known := gaps[~np.isnan(gaps)]):
        largest, typical = float(known.max()), float(np.sqrt(np.mean(known**2)))
        job.say(
            f"Error: {largest:.2g} at most, {typical:.2g} root-mean-square, "
            f"over the {len(known):,} of {len(gaps):,} states that have an estimate",
            max_error=plain(largest),
            rms_error=plain(typical),
        )
    if control:
        with suppress(InputError, LimitError):
            earned = solvers.policy_evaluation(exact.model, estimate).start_value
            job.say(f"The learned policy earns {show(earned)}", policy_value=plain(earned))
