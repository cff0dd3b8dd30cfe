"""`cayley learn`: run a learner, and say how far it is from the exact answer."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np

import solvers
from cayley.cli.job import Job, plain
from cayley.cli.terminal import count, show
from cayley.graph.cayley_graph import CayleyGraph
from cayley.limits import LIMITS
from solvers.learning.estimate import Estimate
from solvers.mdp.model import AGENT
from solvers.mdp.result import Result
from solvers.support.errors import InputError, LimitError


def cheap_graph(job: Job) -> CayleyGraph | None:
    """Return the graph if it is small, or if the user has bounded it."""
    if job.bounds:
        return job.graph(False)
    job.bounds = {"max_states": job.task.cheap_limit}
    with suppress(LimitError):
        return job.graph(False)
    return None


def learn(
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
