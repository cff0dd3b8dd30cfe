"""Judging a finished run against the true model. This never changes the run or its estimate."""

import math
from typing import NamedTuple

import numpy as np

from solvers.learning.engine.records import FIRST_STATE
from solvers.learning.stopping import TOLERANCE, Snapshot, share
from solvers.learning.training import Learned
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import Model
from solvers.mdp.result import Result
from solvers.planning.planners import policy_evaluation, solve
from solvers.support.errors import InputError, LimitError


class ConvergenceCheck(NamedTuple):
    """Whether an estimate has converged."""

    converged: bool | None
    reason: str = ""
    """Why it has not."""


def judge(
    estimate: Result, learned: Learned, model: Model, target: Policy | None
) -> ConvergenceCheck:
    """Compare an estimate with the planner's answer: that for `target`, or else the best."""
    try:
        if target is not None:
            exact = policy_evaluation(model, target)
        else:
            exact = solve(model, epsilon=estimate.epsilon)
        true_start = float(exact.start_value)
    except InputError as error:
        return ConvergenceCheck(False, f"the model has no true values. {str(error).rstrip('.')}")
    except LimitError:
        return ConvergenceCheck(None)

    snapshot = Snapshot.of(learned.readings)
    true_values = np.append(np.full(FIRST_STATE, np.nan), exact.values)
    if learned.is_for_the_start:
        true_values[:] = np.nan
    scale = snapshot.scale(true_start)
    if snapshot.distance_from(true_values, true_start) > TOLERANCE:
        if share(abs(snapshot.start_value - true_start), scale) <= TOLERANCE:
            return ConvergenceCheck(False, "the values of many states are far from the model's")
        return ConvergenceCheck(
            False,
            f"it gives the start a value of {snapshot.start_value:.4g}, "
            f"and the model {true_start:.4g}",
        )
    if target is not None:
        return ConvergenceCheck(True)
    return _judge_policy(estimate, model, true_start, scale)


def _judge_policy(estimate: Result, model: Model, best: float, scale: float) -> ConvergenceCheck:
    try:
        earned = float(policy_evaluation(model, estimate).start_value)
    except InputError:
        earned = math.nan
    except LimitError:
        return ConvergenceCheck(None)
    if earned >= best or share(best - earned, scale) <= TOLERANCE:
        return ConvergenceCheck(True)
    return ConvergenceCheck(False, f"its policy earns {earned:.4g}, and the best earns {best:.4g}")
