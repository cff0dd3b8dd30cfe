"""The learners that estimate the values of a given policy."""

from dataclasses import replace
from typing import Unpack

from solvers.learning.engine.session import Schedule
from solvers.learning.estimate import Estimate
from solvers.learning.options import Learnable, LearnerOptions, read_step_size, with_shared_text
from solvers.learning.readings import Aim
from solvers.learning.rules.monte_carlo import FIRST_VISIT_PREDICTION, GENERAL_PREDICTION
from solvers.learning.rules.n_step import MOST_STEPS, N_STEP_TD
from solvers.learning.rules.one_step import TD
from solvers.learning.rules.td_lambda import TD_LAMBDA
from solvers.learning.running import Request, run_learner
from solvers.mdp.policy import PolicyLike
from solvers.support.errors import InputError
from solvers.support.numbers import number, proportion, whole

__all__ = ["mc_prediction", "td_prediction"]

MAX_STEPS = 1_000_000
"""A given policy may wander for long, so by default its episodes are cut only here."""


@with_shared_text
def mc_prediction(
    model: Learnable,
    policy: PolicyLike = "uniform",
    every_visit: bool = False,
    behaviour: PolicyLike | None = None,
    weighted: bool = True,
    *,
    discounting_aware: bool = False,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Estimate a policy's state and action values by averaging the returns that follow them.

    The result has standard errors, which treat each episode as one sample.

    Parameters
    ----------
    {model}
    {policy}
    every_visit : bool, default False
        Average over all the visits of an episode, and not only the first.
    behaviour : optional
        A policy to play instead, corrected for by importance sampling. It must give some chance
        to each action of `policy`.
    weighted : bool, default True
        Whether the importance sampling is weighted or ordinary.
    discounting_aware : bool, default False
        Treat the discount as a chance of stopping, so that `policy` need not finish and late
        actions add less noise.
    {options}

    {returns}

    References
    ----------
    {book}
    sections 5.1, 5.5 and 5.8.

    Examples
    --------
    >>> import cayley
    >>> estimate = mc_prediction(cayley.gallery.random_walk().expand())
    >>> abs(estimate.value("B") - 1 / 3) < 4 * estimate.standard_error("B")
    True
    """
    off_policy = behaviour is not None
    request = Request(
        GENERAL_PREDICTION if every_visit or off_policy else FIRST_VISIT_PREDICTION,
        Aim.GIVEN_POLICY,
        MAX_STEPS,
        policies=[policy, behaviour] if off_policy else [policy],
        off_policy=off_policy,
        own={
            "every_visit": bool(every_visit),
            "weighted": bool(weighted),
            "discounting_aware": bool(discounting_aware),
        },
    )
    return run_learner(model, request, options)


@with_shared_text
def td_prediction(
    model: Learnable,
    policy: PolicyLike = "uniform",
    lam: float = 0,
    *,
    n_steps: int = 1,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Estimate a policy's state and action values by TD(0), n-step TD or TD(λ).

    TD(0) moves V(S) toward R + γ V(S′) after each step.

    Parameters
    ----------
    {model}
    {policy}
    lam : float, default 0
        The λ of TD(λ), with accumulating traces.
    n_steps : int, default 1
        How many rewards to wait for, before V stands in for the rest. It does not go with `lam`.
    {step_size}
    {options}

    {returns}

    References
    ----------
    {book}
    sections 6.1, 7.1 and 12.2.

    Examples
    --------
    >>> import cayley
    >>> round(td_prediction(cayley.gallery.random_walk().expand(), n_steps=3).value("C"), 1)
    0.5
    """
    decay = float(proportion(lam, "lam"))
    steps = whole(n_steps, "n_steps", 1, MOST_STEPS)
    if decay and steps > 1:
        raise InputError("Give lam or n_steps, not both: each says how far a target looks ahead.")
    request = Request(
        TD,
        Aim.GIVEN_POLICY,
        MAX_STEPS,
        policies=[policy],
        step_size=read_step_size(step_size),
        initial_value=float(number(initial_value, "initial_value")),
        bootstrap_share=(1 - decay) / steps,
        updates_at_once=steps,
    )
    if decay:
        request = replace(request, learner=TD_LAMBDA, own={"lam": decay})
    elif steps > 1:
        request = replace(request, learner=N_STEP_TD, own={"n_steps": steps})
    return run_learner(model, request, options)
