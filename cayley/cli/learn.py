"""`cayley learn`: run a learner, and say how far it is from the exact answer."""

from __future__ import annotations

import inspect
import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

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

LearnerName = Literal[
    "learn",
    "q-learning",
    "double-q-learning",
    "dyna-q",
    "sarsa",
    "expected-sarsa",
    "mc-control",
    "mc-exploring-starts",
    "mc-off-policy-control",
    "mc-prediction",
    "td-prediction",
]

CURVE_POINTS = 50
"""How many checkpoints a learning curve has: enough to look smooth."""


def learn(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    curve: Annotated[Path | None, option("--curve", "Plot the learning curve.", "FILE")] = None,
    every: Every = False,
    start: From = None,
    method: Annotated[
        LearnerName | None,
        option("--method", "The learner: learn, or q-learning if one of its options is given."),
    ] = None,
    episodes: Annotated[
        float | None, option("--episodes", "How many to play; else until it settles.", "N")
    ] = None,
    max_steps: Annotated[int | None, option("--max-steps", "Cut an episode here.")] = None,
    seed: Annotated[int, option("--seed", "Fixes the result.")] = 0,
    epsilon: Epsilon = None,
    step_size: Annotated[float | None, option("--step-size", "A fixed step size.")] = None,
    initial_value: Annotated[float | None, option("--initial-value", "The first guess.")] = None,
    n_steps: Annotated[int | None, option("--n-steps", "For n-step TD and SARSA.")] = None,
    planning_steps: Annotated[int | None, option("--planning-steps", "For Dyna-Q.")] = None,
    policy: Annotated[str | None, option("--policy", f"To predict: {POLICY}", "POLICY")] = None,
    behaviour: Annotated[str | None, option("--behaviour", "To play instead.", "POLICY")] = None,
    every_visit: Annotated[bool | None, option("--every-visit", "Count every visit.")] = None,
    lam: Annotated[float | None, option("--lam", "The λ of TD(λ).")] = None,
    no_graph: Annotated[bool, option("--no-graph", "Store only the states met.")] = False,
) -> None:
    """Learn from sampled episodes, and compare with the exact answer."""
    with running(task, settings, as_json) as job:
        job.need_rewards()
        picture = job.picture(png)
        plot = job.picture(curve)
        sheet = job.draft(csv)
        own = given(
            epsilon=epsilon,
            step_size=step_size,
            initial_value=initial_value,
            n_steps=n_steps,
            planning_steps=planning_steps,
            every_visit=every_visit,
            lam=lam,
            policy=None if policy is None else choosing.choose_policy(policy),
            behaviour=None if behaviour is None else choosing.choose_policy(behaviour),
        )
        name = choose_learner(method, own)
        if no_graph and "radius" in job.bounds:
            raise InputError("A radius cuts the graph, so it cannot go with --no-graph.")
        graph = None if no_graph else cheap_graph(job)
        if picture and graph is None:
            raise InputError("Without a graph there is nothing to draw. Try --curve.")
        estimate: Estimate = learner_named(name)(
            job.task if graph is None else graph,
            **own,
            episodes=episodes,
            max_steps=max_steps,
            max_states=job.bounds.get("max_states") if no_graph else None,
            seed=seed,
            checkpoints=CURVE_POINTS if plot else None,
        )
        report_run(job, name, estimate)
        results.report_values(job, estimate, graph, every)
        report_start(job, estimate)
        is_control = "policy" not in keywords_of(name)
        predicted = None if is_control else own.get("policy", "uniform")
        exact = exact_answer(graph, estimate, predicted)
        if exact is not None:
            report_accuracy(job, estimate, exact, is_control)
        report_convergence(job, estimate)
        results.deliver(job, graph, estimate, start, picture, sheet)
        if plot:
            cayley.plot_learning({name: estimate}, exact, path=plot)


def given(**options: Any) -> dict[str, Any]:
    """Return the options that the user gave."""
    return {key: value for key, value in options.items() if value is not None}


def learner_named(name: str) -> Any:
    """Return the function of `solvers` that a --method names."""
    return getattr(solvers, name.replace("-", "_"))


def keywords_of(name: str) -> set[str]:
    """Return a learner's own keywords."""
    return set(inspect.signature(learner_named(name)).parameters)


def choose_learner(method: str | None, own: dict[str, Any]) -> str:
    """Return the name of the learner to run, which must take all of these keywords."""
    if method is None:
        method = "q-learning" if own.keys() & keywords_of("q-learning") else "learn"
    refused = sorted(own.keys() - keywords_of(method))
    if refused:
        takers = [name for name in get_args(LearnerName) if refused[0] in keywords_of(name)]
        raise InputError(
            f"--{refused[0].replace('_', '-')} does not go with --method {method}. "
            f"It goes with {', '.join(takers)}."
        )
    return method


def cheap_graph(job: Job) -> CayleyGraph | None:
    """Return the graph if it is small, or if the user has bounded it."""
    if job.bounds:
        return job.graph(False)
    job.bounds = {"max_states": job.task.cheap_limit}
    with suppress(LimitError):
        return job.graph(False)
    return None


def exact_answer(graph: CayleyGraph | None, estimate: Estimate, policy: Any) -> Result | None:
    """Return the values of `policy`, or with None the best, if a planner can say so cheaply."""
    if graph is None or len(graph) > LIMITS.cheap_states:
        return None
    with suppress(InputError, LimitError):  # The estimate stands without a comparison.
        if policy is None:
            return solvers.solve(graph, epsilon=estimate.epsilon)
        return solvers.policy_evaluation(graph, policy)
    return None


def report_run(job: Job, method: str, estimate: Estimate) -> None:
    """Report how much was played."""
    if estimate.model is None:
        job.say(f"{count(len(estimate.values), 'state')} met", states=len(estimate.values))
    cuts = f", {estimate.cuts:,} cut short" if estimate.cuts else ""
    job.say(
        f"{method}: {count(estimate.episodes, 'episode')}, {count(estimate.steps, 'step')}{cuts}",
        method=method,
        episodes=estimate.episodes,
        steps=estimate.steps,
        cuts=estimate.cuts,
    )


def report_start(job: Job, estimate: Estimate) -> None:
    """Report the start's value, with its standard error if it has one."""
    error = estimate.standard_error()
    noise = "" if math.isnan(error) else f" (standard error {error:.2g})"
    job.say(
        f"Start value: {show(estimate.start_value)}{noise}",
        start_value=plain(estimate.start_value),
        standard_error=plain(error),
    )


def report_accuracy(job: Job, estimate: Estimate, exact: Result, is_control: bool) -> None:
    """Report the distance from the exact answer."""
    model = exact.model
    assert model is not None
    job.say(f"Exact value: {show(exact.start_value)}", exact_start_value=plain(exact.start_value))
    is_agents = model.turn[: model.listed] == AGENT
    learned = estimate.values[is_agents]
    true = exact.values[is_agents]
    is_known = ~np.isnan(learned)
    if is_known.any():
        gaps = np.zeros(len(learned))
        np.subtract(learned, true, out=gaps, where=learned != true)
        largest = float(np.abs(gaps[is_known]).max())
        typical = float(np.sqrt(np.mean(gaps[is_known] ** 2)))
        job.say(
            f"Error: {largest:.2g} at most, {typical:.2g} root-mean-square, "
            f"over the {is_known.sum():,} of {len(gaps):,} states that have an estimate",
            max_error=plain(largest),
            rms_error=plain(typical),
        )
    if is_control:
        with suppress(InputError, LimitError):
            earned = solvers.policy_evaluation(model, estimate).start_value
            job.say(f"The learned policy earns {show(earned)}", policy_value=plain(earned))


def report_convergence(job: Job, estimate: Estimate) -> None:
    """Say plainly whether the answer can be trusted."""
    verdicts = {
        True: "Converged: within 2% of the exact answer",
        False: f"Not converged: {estimate.why_not_converged}",
        None: "Convergence unknown: there is no exact answer to check against",
    }
    job.say(verdicts[estimate.converged], converged=estimate.converged)
