"""From a learner's arguments to its estimate."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

import cloudpickle

from solvers.learning import parallel
from solvers.learning.engine.explorer import TooManyStatesMet
from solvers.learning.engine.loop import Learner
from solvers.learning.engine.records import NEVER
from solvers.learning.engine.session import Schedule, Session, Setup
from solvers.learning.engine.tabulate import TabulatedModel, tabulate
from solvers.learning.estimate import ConvergenceError, Estimate
from solvers.learning.opponents import against_best_replies
from solvers.learning.options import Learnable, LearnerOptions, read_count, read_length, seeds
from solvers.learning.readings import Aim
from solvers.learning.rules.monte_carlo import NEGLIGIBLE
from solvers.learning.rules.tallies import TALLY
from solvers.learning.simulator import Simulable, Simulator
from solvers.learning.stopping import BookTrainer
from solvers.learning.training import Learned, LearningJob, Trainer
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import OPPONENT, Model
from solvers.mdp.policy import PolicyLike, PolicyReader, read_policy
from solvers.mdp.protocols import EnvironmentLike
from solvers.planning.planners import policy_evaluation, solve
from solvers.planning.solution import Solution
from solvers.readers import as_model
from solvers.support.errors import InputError, check_keywords
from solvers.support.numbers import Number, proportion

BUDGET = 250_000_000
"""Without `episodes`, a run ends after about this many compiled steps, which take seconds."""
EPISODES_AT_GIVEN_STEP_SIZE = 500_000
"""A given step size need never settle, so the run has a length of its own."""
DISCOUNTED_STEPS = 10_000
"""Under a discount a task need never finish, so its episodes are cut no later than this, unless
the discount takes longer to fade."""
MOST_DEFAULT_STEPS = 10_000_000
"""However slowly it fades, a longer episode would take too much memory."""
MOST_STATES = 5_000_000
MOST_MONTE_CARLO_STATES = 1_000_000
"""Both keep a run within a few gigabytes. Monte Carlo has the larger cells."""


@dataclass(frozen=True)
class Request:
    """What a public learner asks for."""

    learner: Learner
    aim: Aim
    default_max_steps: int
    policies: Sequence[PolicyLike | None] = ()
    """The target, and then any behaviour."""
    off_policy: bool = False
    epsilon: Schedule = 0
    step_size: Schedule | None = None
    initial_value: float = 0.0
    bootstrap_share: float = 1.0
    updates_at_once: int = 1
    own: Mapping[str, Any] = field(default_factory=dict)
    trainer: type[Trainer] = BookTrainer
    budget: int = BUDGET


def run_learner(model: Learnable, request: Request, options: LearnerOptions) -> Estimate:
    """Run a learner, and return its estimate or raise `ConvergenceError`."""
    check_keywords(options, LearnerOptions)
    executor = options.get("executor")
    if not (executor is None or isinstance(executor, Executor)):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    source = read_source(model, options.get("discount"))
    target = None
    replies = None
    if isinstance(source, Model):
        policies = [read_policy(source, policy) for policy in request.policies]
        target = next(iter(policies), None)
        played = source
        if OPPONENT in source.turn:
            solution = _opponents_solution(source, request, target, options)
            replies = solution.local_choices()
            played = against_best_replies(source, solution)
        tables = tabulate(played, policies)._replace(has_opponent=replies is not None)
        job = _job(tables, float(source.discount), request, options)
    else:
        job = _job(source, source.discount, request, options)

    learned, limit_reached = _carry_out(job, executor)
    initial_value = request.initial_value if math.isfinite(request.initial_value) else 0.0
    estimate = Estimate(learned, source, target, replies, initial_value)
    if limit_reached:
        raise ConvergenceError(limit_reached, estimate)
    if job.episodes is None and estimate.converged is False:
        raise ConvergenceError(_not_converged(estimate, request), estimate)
    return estimate


def read_source(model: Learnable, discount: Number | str | None) -> Model | Simulator:
    """Return a simulator for an environment or a task, and the model of anything else."""
    simulator: Simulator
    if isinstance(model, EnvironmentLike):
        from solvers.learning.environment import EnvironmentSimulator

        simulator = EnvironmentSimulator(model)
    elif isinstance(model, Simulable):
        simulator = model.simulator()
    else:
        return as_model(model, discount)
    if discount is not None:
        simulator.discount = float(proportion(discount, "The discount"))
    return simulator


def _opponents_solution(
    model: Model, request: Request, target: Policy | None, options: LearnerOptions
) -> Solution:
    """Return the solution whose replies are best against the policy that is aimed at."""
    if target is not None:
        return policy_evaluation(model, target)
    if request.aim is not Aim.BEST_SOFT_POLICY:
        return solve(model)
    epsilon = request.epsilon
    if callable(epsilon):
        epsilon = epsilon(read_length(options)[0] or EPISODES_AT_GIVEN_STEP_SIZE)
    return solve(model, epsilon=epsilon)


def _job(
    source: TabulatedModel | Simulator, discount: float, request: Request, options: LearnerOptions
) -> LearningJob:
    max_steps = read_count(options.get("max_steps"), "max_steps")
    max_states = MOST_MONTE_CARLO_STATES if request.learner.cell == TALLY else MOST_STATES
    time_limit = None
    policies = []
    if isinstance(source, Simulator):
        time_limit = source.time_limit
        policies = [PolicyReader(policy, source) for policy in request.policies]
    setup = Setup(
        learner=request.learner,
        source=source,
        discount=discount,
        seed=seeds(options.get("seed", 0), 1)[0],
        max_steps=max_steps or time_limit or _default_max_steps(request, discount),
        max_states=read_count(options.get("max_states"), "max_states") or max_states,
        policies=policies,
        epsilon=request.epsilon,
        step_size=request.step_size,
        initial_value=request.initial_value,
        bootstrap_share=request.bootstrap_share,
        own=request.own,
        updates_at_once=request.updates_at_once,
    )
    episodes, checkpoints = read_length(options)
    budget = request.budget if episodes is None else NEVER
    if episodes is None and request.step_size is not None:
        episodes = EPISODES_AT_GIVEN_STEP_SIZE
    return LearningJob(
        setup=setup,
        aim=request.aim,
        off_policy=request.off_policy,
        episodes=episodes,
        budget=budget,
        checkpoints=checkpoints,
        may_give_up=discount == 1 and not (max_steps or time_limit),
        trainer=request.trainer,
    )


def _default_max_steps(request: Request, discount: float) -> int:
    if discount == 1:
        return request.default_max_steps
    steps_to_fade = math.log(NEGLIGIBLE) / math.log(discount) if discount else 1
    usual = min(request.default_max_steps, DISCOUNTED_STEPS)
    # Monte Carlo gives up the second half of a cut episode, and learns from the first.
    long_enough = 2 * math.ceil(steps_to_fade)
    return min(max(usual, long_enough), MOST_DEFAULT_STEPS)


def _carry_out(job: LearningJob, executor: Executor | None) -> tuple[Learned, str | None]:
    """Run a job, here or on `executor`. Return what it learned, and any limit that ended it."""
    setup = job.setup
    if _can_be_split(job):
        return _train(job, parallel.ParallelSession(setup, executor))
    if executor is None:
        return _train(job, Session(setup))
    # A task may hold lambdas, which plain pickling refuses, and threads must not share a world.
    return executor.submit(_train_parcel, cloudpickle.dumps(job)).result()


def _can_be_split(job: LearningJob) -> bool:
    source = job.setup.source
    is_prediction = job.aim is Aim.GIVEN_POLICY and job.setup.learner.cell == TALLY
    is_small = isinstance(source, TabulatedModel) and source.cell_count <= parallel.MOST_CELLS
    return is_prediction and is_small


def _train_parcel(parcel: bytes) -> tuple[Learned, str | None]:
    job = cloudpickle.loads(parcel)
    return _train(job, Session(job.setup))


def _train(job: LearningJob, session: Session) -> tuple[Learned, str | None]:
    trainer = job.trainer(job, session)
    try:
        doubt = trainer.train()
    except TooManyStatesMet as error:
        advice = error.advice or "Raise max_states."
        if job.trainer is BookTrainer:
            advice = (
                "Lower max_steps, raise max_states, or use solvers.learn, which keeps near the "
                "start."
            )
        return trainer.learned("there were too many states"), f"{error} {advice}"
    return trainer.learned(doubt), None


def _not_converged(estimate: Estimate, request: Request) -> str:
    if request.aim is Aim.GIVEN_POLICY:
        alternative = ", or use policy_evaluation on the graph"
    elif request.trainer is BookTrainer:
        alternative = ", or use solvers.learn"
    else:
        alternative = ""
    return (
        f"The learner had not converged after {estimate.episodes:,} episodes and "
        f"{estimate.steps:,} steps: {estimate.why_not_converged}. Give a number of episodes to "
        f"take what they teach{alternative}."
    )
