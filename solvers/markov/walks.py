"""Random walks: how fast one forgets where it began."""

from contextlib import suppress
from typing import Any

import numpy as np

from solvers.markov.induced import induced_chain
from solvers.markov.mixing import RandomWalk
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import OPPONENT, TERMINAL, Model
from solvers.mdp.numbered import NumberedPolicy
from solvers.mdp.policy import NoActionError, PolicyLike, read_policy
from solvers.mdp.protocols import Expandable, ModelLike, Walkable
from solvers.mdp.result import Result
from solvers.readers import as_model
from solvers.support.errors import InputError
from solvers.support.numbers import Floats, Number

__all__ = ["mixing_time", "period", "random_walk", "spectral_gap", "total_variation"]


def random_walk(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    *,
    start: Any = None,
    discount: Number | str | None = None,
) -> RandomWalk:
    """Set up the walk of a policy once, for its curve, mixing time, period and spectral gap.

    A step runs from one turn of the agent to its next. Where the agent never has a turn, each move
    is a step. The walk runs on through a task's terminal states, if the task can go on there and
    the policy says how. Otherwise a terminal state keeps it.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    start
        The state to leave from, in place of the model's own start. Where that is anywhere, the
        worst start counts; but a task whose goal is walked through leaves from its origin.
    discount
        This matters only to an opponent, who makes its best replies.

    Returns
    -------
    RandomWalk
        It has the methods `total_variation`, `mixing_time`, `period` and `spectral_gap`.

    Examples
    --------
    >>> import networkx as nx
    >>> walk = random_walk(nx.petersen_graph().to_directed())
    >>> walk.mixing_time(), walk.period(), round(walk.spectral_gap(), 6)
    (4, 1, 0.333333)
    """
    source: Any = model.expand() if isinstance(model, Expandable) else model
    walked = as_model(source, discount)
    mixtures = None
    endless = _without_terminals(source, walked, policy)
    if endless is not None:
        with suppress(NoActionError):
            mixtures = read_policy(endless, policy, equivariant=True)
            walked = endless
    if mixtures is None:
        mixtures = read_policy(walked, policy, equivariant=True)
    first = None if start is None else walked.states.index(start)
    return RandomWalk(induced_chain(walked, mixtures), walked.turn, first)


def total_variation(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    steps: int | None = None,
    *,
    start: Any = None,
    discount: Number | str | None = None,
) -> Floats:
    """Return the walk's distance from its long-run distribution, which on a group is uniform.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    steps
        By default, until the distance is within 0.001 of its limit: 0 unless the walk is periodic.
    start, discount
        As in `random_walk`.

    Returns
    -------
    numpy.ndarray
        The total variation distance after 0, 1, … `steps` steps.

    Examples
    --------
    >>> import networkx as nx
    >>> total_variation(nx.complete_graph(5).to_directed(), steps=2).round(4).tolist()
    [0.8, 0.2, 0.05]
    """
    return random_walk(model, policy, start=start, discount=discount).total_variation(steps)


def mixing_time(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    distance: Number | str = 1 / 4,
    *,
    start: Any = None,
    discount: Number | str | None = None,
) -> int:
    """Return the first step at which `total_variation` is at most `distance`.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    distance
        From 1e-9 to 1.
    start, discount
        As in `random_walk`.

    Returns
    -------
    int
        The number of steps.

    Raises
    ------
    InputError
        If the walk is periodic, and so never comes that close.

    Examples
    --------
    >>> import networkx as nx
    >>> mixing_time(nx.complete_graph(5).to_directed(), distance=0.1)
    2

    References
    ----------
    D. A. Levin and Y. Peres, Markov Chains and Mixing Times, 2nd edition, 2017, chapter 4.
    """
    return random_walk(model, policy, start=start, discount=discount).mixing_time(distance)


def period(
    model: ModelLike,
    policy: PolicyLike = "uniform",
    *,
    start: Any = None,
    discount: Number | str | None = None,
) -> int:
    """Return the steps after which the walk repeats itself in the long run.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    start, discount
        As in `random_walk`.

    Returns
    -------
    int
        The least common multiple of the periods of the closed classes that the walk can reach.
        It is 1 for a walk that mixes.

    Examples
    --------
    >>> import networkx as nx
    >>> period(nx.cycle_graph(6).to_directed())
    2
    """
    return random_walk(model, policy, start=start, discount=discount).period()


def spectral_gap(
    model: ModelLike, policy: PolicyLike = "uniform", *, discount: Number | str | None = None
) -> float:
    """Return 1 less the second largest modulus of an eigenvalue of the walk's matrix.

    In the long run, `total_variation` shrinks by this share at each step.

    Parameters
    ----------
    model
        Anything that `solve` takes.
    policy
        As in `policy_evaluation`.
    discount
        As in `random_walk`.

    Returns
    -------
    float
        The absolute spectral gap. It is 0 if the walk is periodic or has several closed classes.

    Raises
    ------
    InputError
        If the graph is reduced by symmetry, which loses eigenvalues.
    LimitError
        If the walk is not reversible, and rounding moves its eigenvalues too far.

    Examples
    --------
    >>> import networkx as nx
    >>> round(spectral_gap(nx.complete_graph(5).to_directed()), 6)
    0.75

    References
    ----------
    D. A. Levin and Y. Peres, Markov Chains and Mixing Times, 2nd edition, 2017, chapter 12.
    """
    return random_walk(model, policy, discount=discount).spectral_gap()


def _without_terminals(source: object, model: Model, policy: PolicyLike) -> Model | None:
    """Return the model that goes on through the terminal states, if the walk may."""
    is_tied_to_model = isinstance(policy, Result | np.ndarray | NumberedPolicy | Policy)
    if is_tied_to_model or TERMINAL not in model.turn or OPPONENT in model.turn:
        return None
    if isinstance(source, Walkable):
        with suppress(InputError):
            return source.without_terminals().model
    return None
