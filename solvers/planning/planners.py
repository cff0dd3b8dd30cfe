"""The planners: optimal values and policies, and the values of a given policy.

All of them take the same keywords and keep the same promises, which `solve` states.
"""

from fractions import Fraction
from typing import Literal, TypeAlias, Unpack, cast

from solvers.mdp.policy import PolicyLike
from solvers.mdp.protocols import ModelLike
from solvers.planning.job import Keywords, PlanningJob
from solvers.planning.solution import Solution
from solvers.support.numbers import whole

__all__ = ["policy_evaluation", "policy_iteration", "regret", "solve", "value_iteration"]

Criterion: TypeAlias = Literal["total", "average"]


def solve(
    model: ModelLike, *, criterion: Criterion = "total", **keywords: Unpack[Keywords]
) -> Solution:
    """Return the optimal values and a policy that earns them, by the fastest method for `model`.

    Parameters
    ----------
    model
        A Cayley graph, a directed NetworkX graph, or what a reader such as `from_arrays` gave.
    criterion : {"total", "average"}, default "total"
        What a value is: the expected total of discounted rewards, or the long-run reward a step.
    discount : default the model's
        At 1, looping for free is worth 0, and ±inf are answers. Where the total is infinite, the
        policy has the best average.
    tolerance : default 1e-6
        The error allowed at each state, relative to the expected total of absolute rewards from
        there. Values below 1e-12 of the smallest reward are held to that size instead.
    epsilon : default 0
        Find the best policy that gives each action at least `epsilon` / (the number open).
    horizon : optional
        Stop after this many of the agent's steps. The result's methods then take `steps_left`.
    exact : default False
        Work in fractions.
    trace : default False
        Run the textbook's policy iteration, and keep its rounds in `trace`.

    Returns
    -------
    Solution
        Its `error_bound` is proved, for the values and for what the policy earns.

    Raises
    ------
    InputError
        If the total reward is undefined, or a game has cycles of a kind that is not solved.
    LimitError
        If floats cannot certify `tolerance`, even relative to the largest value.

    Examples
    --------
    >>> from cayley import gallery
    >>> solution = solve(gallery.random_walk().expand(), discount=0.5, exact=True)
    >>> solution.value("C"), solution.path("C")
    (Fraction(1, 4), ['right', 'right', 'right'])

    References
    ----------
    M. L. Puterman, *Markov Decision Processes*, Wiley, 1994.
    """
    job = PlanningJob.read(model, keywords, criterion, only_optimum=True)
    return job.iterate_policies(None, None) if job.trace else job.solve()


def policy_iteration(
    model: ModelLike,
    initial_policy: PolicyLike | None = None,
    *,
    sweeps: int | None = None,
    **keywords: Unpack[Keywords],
) -> Solution:
    """Return what `solve` does, by evaluating a policy and making it greedy until it is stable.

    An action is switched only on a strict gain, so ties cannot cycle. Where this stops short of
    the optimum or would take too long, `solve` finishes the work and `method` says so.

    Parameters
    ----------
    model
        As for `solve`.
    initial_policy : default "uniform"
        The first policy, in any form that `policy_evaluation` takes.
    sweeps : optional
        Cut each evaluation to this many sweeps, which is generalised policy iteration.
    **keywords
        Those of `solve`. With `trace`, each policy is kept with its values.

    Returns
    -------
    Solution

    Examples
    --------
    >>> from cayley import gallery
    >>> solution = policy_iteration(gallery.random_walk().expand(), trace=True, exact=True)
    >>> [str(each.value("A")) for each in solution.trace], solution.action("A")
    (['1/6', '1'], 'right')

    References
    ----------
    R. S. Sutton and A. G. Barto, *Reinforcement Learning*, 2nd edition, 2018, section 4.3.
    """
    each_round = None if sweeps is None else whole(sweeps, "sweeps", 1)
    return PlanningJob.read(model, keywords).iterate_policies(initial_policy, each_round)


def value_iteration(model: ModelLike, **keywords: Unpack[Keywords]) -> Solution:
    """Return what `solve` does, by backing up all the states at once, from zero.

    Where this settles on other values than the optimum or would take too long, `solve` finishes
    the work and `method` says so.

    Parameters
    ----------
    model
        As for `solve`.
    **keywords
        Those of `solve`. With `trace`, the values after each sweep are kept.

    Returns
    -------
    Solution

    Examples
    --------
    >>> from cayley import gallery
    >>> solution = value_iteration(gallery.gridworld().expand(), trace=True)
    >>> [each.value((0, 3)) for each in solution.trace], solution.method
    ([0.0, -1.0, -2.0, -3.0], 'value iteration')

    References
    ----------
    R. S. Sutton and A. G. Barto, *Reinforcement Learning*, 2nd edition, 2018, section 4.4.
    """
    return PlanningJob.read(model, keywords).iterate_values()


def policy_evaluation(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    *,
    criterion: Criterion = "total",
    **keywords: Unpack[Keywords],
) -> Solution:
    """Return the values of `policy`, against an opponent's best replies.

    Parameters
    ----------
    model, criterion
        As for `solve`.
    policy : default "uniform"
        The name of one action, a result, an array such as a result's `policy`, a mapping from the
        agent's states to an action or to {action: probability}, or a function of the element that
        returns one of those.
    **keywords
        Those of `solve`. `epsilon` mixes in that share of uniform play. With `trace`, the values
        are found by sweeps from zero, and those after each are kept.

    Returns
    -------
    Solution
        The values are the policy's, and the actions are what improves on it.

    Examples
    --------
    >>> from cayley import gallery
    >>> policy_evaluation(gallery.random_walk().expand(), exact=True).value("B")
    Fraction(1, 3)
    """
    return PlanningJob.read(model, keywords, criterion).evaluate(policy)


def regret(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    *,
    criterion: Criterion = "total",
    **keywords: Unpack[Keywords],
) -> float | Fraction:
    """Return how much less than the optimum `policy` earns from the start.

    Parameters
    ----------
    model, policy, criterion
        As for `policy_evaluation`.
    **keywords
        Those of `solve`. `epsilon` applies to the policy only, and so shows what exploring costs.

    Returns
    -------
    float or Fraction
        Never negative, and a fraction with `exact` unless it is infinite.

    Examples
    --------
    >>> from cayley import gallery
    >>> regret(gallery.random_walk().expand(), "uniform", exact=True)
    Fraction(1, 2)
    """
    job = PlanningJob.read(model, keywords, criterion)
    earned = job.evaluate(policy).start_value
    best = job.optimal_start_value()
    if best > earned:
        return cast("float | Fraction", best - earned)
    return Fraction(0) if job.exact else 0.0
