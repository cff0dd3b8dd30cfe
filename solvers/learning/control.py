"""The book's learners that look for the best policy."""

import math
from dataclasses import replace
from typing import Unpack

from solvers.learning.engine.loop import Learner
from solvers.learning.engine.session import Schedule
from solvers.learning.estimate import Estimate
from solvers.learning.options import (
    Learnable,
    LearnerOptions,
    read_epsilon,
    read_step_size,
    with_shared_text,
)
from solvers.learning.readings import Aim
from solvers.learning.rules.double_q import DOUBLE_Q
from solvers.learning.rules.dyna import DYNA_Q
from solvers.learning.rules.monte_carlo import (
    EXPLORING_STARTS,
    OFF_POLICY_CONTROL,
    ON_POLICY_CONTROL,
)
from solvers.learning.rules.n_step import MOST_STEPS, N_STEP_SARSA
from solvers.learning.rules.one_step import EXPECTED_SARSA, Q_LEARNING, SARSA
from solvers.learning.running import BUDGET, Request, run_learner
from solvers.support.numbers import number, whole

__all__ = [
    "double_q_learning",
    "dyna_q",
    "expected_sarsa",
    "mc_control",
    "mc_exploring_starts",
    "mc_off_policy_control",
    "q_learning",
    "sarsa",
]

ON_POLICY_EPSILON = 0.1
"""The book's usual ε. It is part of the question: the aim is the best ε-soft policy."""
OFF_POLICY_EPSILON = 0.3
"""Where exploring does not lower the values, more of it keeps the other actions up to date."""
GREEDY_MAX_STEPS = 1_000
"""A greedy policy that loops does so for ever, and its cut return stays in the averages."""
SOFT_MAX_STEPS = 10_000
"""A soft policy leaves its loops, though slowly."""
TD_MAX_STEPS = 100_000
"""A cut costs temporal differences nothing, so it is only there to end an endless episode."""
MOST_PLANNING_STEPS = 1_000_000
"""The replays of one real step run without a pause, so more would keep Ctrl-C waiting."""


@with_shared_text
def mc_exploring_starts(model: Learnable, **options: Unpack[LearnerOptions]) -> Estimate:
    """Learn an optimal policy from greedy episodes that begin at a random state and action.

    Q(S, A) is the mean of the returns after first visits. On an unexpanded task, a quarter of the
    episodes begin at its own start and the rest among the states met so far. An environment cannot
    be put in a state, so there each episode begins after a few random actions.

    Parameters
    ----------
    {model}
    {options}

    {returns}

    References
    ----------
    {book}
    section 5.3.

    Examples
    --------
    >>> import cayley
    >>> mc_exploring_starts(cayley.gallery.random_walk().expand()).path("C")
    ['right', 'right', 'right']
    """
    request = Request(EXPLORING_STARTS, Aim.BEST_POLICY, GREEDY_MAX_STEPS)
    return run_learner(model, request, options)


@with_shared_text
def mc_control(
    model: Learnable, epsilon: Schedule | None = None, **options: Unpack[LearnerOptions]
) -> Estimate:
    """Learn the best ε-soft policy, and its values, by on-policy first-visit Monte Carlo.

    Q(S, A) is the mean of the returns after first visits. Each action has probability `ε/|A(s)|`,
    and the greedy one 1 − ε more.

    Parameters
    ----------
    {model}
    {on_policy_epsilon}
    {options}

    {returns}

    References
    ----------
    {book}
    section 5.4.

    Examples
    --------
    >>> import cayley
    >>> round(mc_control(cayley.gallery.random_walk().expand(), epsilon=0.1).value("C"), 2)
    1.0
    """
    request = Request(
        ON_POLICY_CONTROL,
        Aim.BEST_SOFT_POLICY,
        SOFT_MAX_STEPS,
        epsilon=read_epsilon(epsilon, ON_POLICY_EPSILON),
    )
    return run_learner(model, request, options)


@with_shared_text
def mc_off_policy_control(
    model: Learnable, epsilon: Schedule | None = None, **options: Unpack[LearnerOptions]
) -> Estimate:
    """Learn an optimal policy from ε-greedy episodes, by weighted importance sampling.

    Only the greedy tail of an episode teaches anything, so long tasks are slow to learn. Q starts
    at −∞, so that the greedy policy keeps to actions that have been learned from.

    Parameters
    ----------
    {model}
    {off_policy_epsilon}
    {options}

    {returns}

    References
    ----------
    {book}
    section 5.7.

    Examples
    --------
    >>> import cayley
    >>> mc_off_policy_control(cayley.gallery.random_walk().expand()).action("A")
    'right'
    """
    request = Request(
        OFF_POLICY_CONTROL,
        Aim.BEST_POLICY,
        SOFT_MAX_STEPS,
        epsilon=read_epsilon(epsilon, OFF_POLICY_EPSILON),
        initial_value=-math.inf,
    )
    return run_learner(model, request, options)


@with_shared_text
def sarsa(
    model: Learnable,
    epsilon: Schedule | None = None,
    *,
    n_steps: int = 1,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Learn the best ε-soft policy, by moving Q(S, A) toward R + γ Q(S′, A′).

    It learns the worth of the policy that it plays, exploration included, and so keeps clear of
    dangers. With an ε that fades to 0, the aim is an optimal policy.

    Parameters
    ----------
    {model}
    {on_policy_epsilon}
    n_steps : int, default 1
        How many rewards to wait for, before Q stands in for the rest.
    {step_size}
    {options}

    {returns}

    References
    ----------
    {book}
    sections 6.4 and 7.2.

    Examples
    --------
    >>> import cayley
    >>> len(sarsa(cayley.gallery.cliff().expand(), episodes=2000).path("start")) > 13
    True
    """
    steps = whole(n_steps, "n_steps", 1, MOST_STEPS)
    request = _temporal_difference(SARSA, Aim.BEST_SOFT_POLICY, epsilon, step_size, initial_value)
    if steps > 1:
        request = replace(
            request,
            learner=N_STEP_SARSA,
            own={"n_steps": steps},
            bootstrap_share=1 / steps,
            updates_at_once=steps,
        )
    return run_learner(model, request, options)


@with_shared_text
def expected_sarsa(
    model: Learnable,
    epsilon: Schedule | None = None,
    *,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Learn as `sarsa` does, but toward the mean of Q(S′, A′) over A′, which is less noisy.

    Parameters
    ----------
    {model}
    {on_policy_epsilon}
    {step_size}
    {options}

    {returns}

    References
    ----------
    {book}
    section 6.6.

    Examples
    --------
    >>> import cayley
    >>> round(expected_sarsa(cayley.gallery.cliff().expand(), epsilon=0.1).start_value, 2)
    -20.71
    """
    aim = Aim.BEST_SOFT_POLICY
    request = _temporal_difference(EXPECTED_SARSA, aim, epsilon, step_size, initial_value)
    return run_learner(model, request, options)


@with_shared_text
def q_learning(
    model: Learnable,
    epsilon: Schedule | None = None,
    *,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Learn an optimal policy from ε-greedy play, by moving Q(S, A) toward R + γ max Q(S′, a).

    Parameters
    ----------
    {model}
    {off_policy_epsilon}
    {step_size}
    {options}

    {returns}

    See Also
    --------
    learn : Needs far fewer steps, and no tuning.

    References
    ----------
    {book}
    section 6.5.

    Examples
    --------
    >>> import cayley
    >>> estimate = q_learning(cayley.gallery.cliff().expand(), 0.1, step_size=0.5, episodes=500)
    >>> round(estimate.start_value, 2), estimate.action("start"), estimate.converged
    (-13.0, 'up', True)
    """
    request = _temporal_difference(Q_LEARNING, Aim.BEST_POLICY, epsilon, step_size, initial_value)
    return run_learner(model, request, options)


@with_shared_text
def double_q_learning(
    model: Learnable,
    epsilon: Schedule | None = None,
    *,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Learn as `q_learning` does, but with two tables, so that lucky estimates are not believed.

    At each step a toss picks the table to update. It names the best next action, and the other
    table values it. The agent acts on the mean of the two, and the result reports that mean.

    Parameters
    ----------
    {model}
    {off_policy_epsilon}
    {step_size}
    {options}

    {returns}

    References
    ----------
    {book}
    section 6.7.

    Examples
    --------
    >>> import cayley
    >>> round(double_q_learning(cayley.gallery.gridworld().expand()).value((1, 1)), 2)
    -2.0
    """
    request = _temporal_difference(DOUBLE_Q, Aim.BEST_POLICY, epsilon, step_size, initial_value)
    return run_learner(model, request, options)


@with_shared_text
def dyna_q(
    model: Learnable,
    epsilon: Schedule | None = None,
    *,
    planning_steps: int = 10,
    step_size: Schedule | None = None,
    initial_value: float = 0,
    **options: Unpack[LearnerOptions],
) -> Estimate:
    """Learn as `q_learning` does, and after each real step replay some remembered ones.

    It remembers only the last outcome of each action, which suits a task without luck.

    Parameters
    ----------
    {model}
    {off_policy_epsilon}
    planning_steps : int, default 10
        How many steps to replay after each real one. Replays use the step size of the last real
        update, and count neither as steps nor as visits.
    {step_size}
    {options}

    {returns}

    References
    ----------
    {book}
    section 8.2.

    Examples
    --------
    >>> import cayley
    >>> round(dyna_q(cayley.gallery.cliff(), planning_steps=50, episodes=20).start_value, 2)
    -13.0
    """
    replays = whole(planning_steps, "planning_steps", 0, MOST_PLANNING_STEPS)
    request = _temporal_difference(DYNA_Q, Aim.BEST_POLICY, epsilon, step_size, initial_value)
    request = replace(request, own={"planning_steps": replays}, budget=BUDGET // (1 + replays))
    return run_learner(model, request, options)


def _temporal_difference(
    learner: Learner,
    aim: Aim,
    epsilon: Schedule | None,
    step_size: Schedule | None,
    initial_value: float | None,
) -> Request:
    usual = ON_POLICY_EPSILON if aim is Aim.BEST_SOFT_POLICY else OFF_POLICY_EPSILON
    return Request(
        learner,
        aim,
        TD_MAX_STEPS,
        epsilon=read_epsilon(epsilon, usual),
        step_size=read_step_size(step_size),
        initial_value=float(number(initial_value or 0, "initial_value")),
    )
