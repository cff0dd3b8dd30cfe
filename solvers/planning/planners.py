"""The planners: optimal values and policies, and the values of a given policy.

All of them take the same keywords and keep the same promises, which `solve` states. They differ
only in how they iterate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import inf
from typing import Any, TypedDict, Unpack

from solvers.mdp.model import Model
from solvers.mdp.policy import Policy, follow, likeliest_picks, read_policy, soften
from solvers.planning.criteria.horizon import Induction, Schedule, Stepper, induct
from solvers.planning.solution import Solution
from solvers.planning.stopping import Settings
from solvers.planning.tracing import rounds_to
from solvers.planning.turns import plan, reporting_doubt
from solvers.readers import as_model
from solvers.support.errors import InputError, check_keywords
from solvers.support.numbers import Number, number, proportion, whole

__all__ = ["policy_evaluation", "policy_iteration", "regret", "solve", "value_iteration"]


class Keywords(TypedDict, total=False):
    """What every planner takes; `solve` describes them."""

    discount: object
    tolerance: object
    epsilon: object
    horizon: object
    exact: bool
    trace: bool


def solve(model: Any, **keywords: Unpack[Keywords]) -> Solution:
    """Return the optimal values and a policy that earns them, by the fastest method for `model`.

    Parameters
    ----------
    model
        A Cayley graph, a directed NetworkX graph, or what `from_gymnasium` or `from_arrays` gave.
    discount
        In place of the model's own. At 1 a value is the greatest expected total: looping for free
        is worth 0, and ±inf are answers.
    tolerance : default 1e-6
        The error allowed, relative to the largest finite value. `error_bound` is proved, and is
        no greater.
    epsilon : default 0
        Find the best policy that gives each action at least `epsilon` / (the number open).
    horizon
        Stop after this many of the agent's steps. The result's methods then take `steps_left`.
    exact : default False
        Work in fractions.
    trace : default False
        Keep the values and policy after each round of the textbook's iteration, in `trace`.

    Raises
    ------
    InputError
        If the total reward is undefined, or a game has cycles at discount 1.
    LimitError
        If floats cannot certify `tolerance`.

    Examples
    --------
    >>> from cayley import gallery
    >>> solution = solve(gallery.random_walk().expand(), discount=0.5, exact=True)
    >>> solution.value("C"), solution.path("C")
    (Fraction(1, 4), ['right', 'right', 'right'])
    """
    return _Job.read(model, keywords).optimise(None, None)


def policy_iteration(
    model: Any,
    initial_policy: Any = None,
    *,
    sweeps: int | None = None,
    **keywords: Unpack[Keywords],
) -> Solution:
    """Return what `solve` does, by alternating evaluation and improvement (Sutton and Barto, 4.3).

    An action is switched only on a strict gain, so ties cannot cycle. With `sweeps`, each
    evaluation is cut to that many sweeps, which is generalised policy iteration. A trace starts
    from `initial_policy`, by default the uniform one.

    Examples
    --------
    >>> from cayley import gallery
    >>> solution = policy_iteration(gallery.random_walk().expand(), trace=True, exact=True)
    >>> [str(each.value("A")) for each in solution.trace], solution.action("A")
    (['1/6', '1'], 'right')
    """
    each_round = inf if sweeps is None else whole(sweeps, "sweeps", 1)
    return _Job.read(model, keywords).optimise(each_round, initial_policy)


def value_iteration(model: Any, **keywords: Unpack[Keywords]) -> Solution:
    """Return what `solve` does, by sweeping Bellman backups (Sutton and Barto, 4.4).

    Where sweeps would be slow, or cannot be certified, policy iteration finishes the work, and
    the result's `method` says so.

    Examples
    --------
    >>> from cayley import gallery
    >>> value_iteration(gallery.random_walk().expand()).best_actions("C")
    ['left', 'right']
    """
    return _Job.read(model, keywords).optimise(1, None)


def policy_evaluation(
    model: Any, policy: Any = "uniform", **keywords: Unpack[Keywords]
) -> Solution:
    """Return the values of `policy`, against an opponent's best replies. Keywords are `solve`'s.

    A policy is "uniform", a result, a mapping from the agent's states to an action or to
    {action: probability}, or a function of the element that returns one of those. `epsilon` mixes
    in that share of uniform play.

    Examples
    --------
    >>> from cayley import gallery
    >>> policy_evaluation(gallery.random_walk().expand(), exact=True).value("B")
    Fraction(1, 3)
    """
    return _Job.read(model, keywords).evaluate(policy)


def regret(model: Any, policy: Any = "uniform", **keywords: Unpack[Keywords]) -> Any:
    """Return how much less than the optimum `policy` earns from the start.

    Keywords are `solve`'s. `epsilon` applies to the policy only, and so shows what exploring costs.

    Examples
    --------
    >>> from cayley import gallery
    >>> regret(gallery.random_walk().expand(), "uniform", exact=True)
    Fraction(1, 2)
    """
    job = _Job.read(model, keywords)
    earned = job.evaluate(policy).start_value
    greedy: Keywords = {**keywords, "epsilon": 0}
    best = solve(job.model, **greedy).start_value
    return best - earned if best > earned else Fraction(0) if job.exact else 0.0


@dataclass(frozen=True)
class _Job:
    """A model and the keywords, checked."""

    model: Model
    settings: Settings
    epsilon: Number | None
    horizon: int | None
    exact: bool
    trace: bool

    @classmethod
    def read(cls, source: Any, keywords: Keywords) -> "_Job":
        check_keywords(keywords, Keywords)
        given: dict[str, Any] = {key: value for key, value in keywords.items() if value is not None}
        tolerance = float(number(given.get("tolerance", 1e-6), "tolerance"))
        if not 0 < tolerance < 1:
            raise InputError(
                f"tolerance must be between 0 and 1, not {tolerance:g}. For none, use exact=True."
            )
        epsilon = proportion(given["epsilon"], "epsilon") if "epsilon" in given else None
        horizon = whole(given["horizon"], "horizon") if "horizon" in given else None
        model = as_model(source, given.get("discount"))
        settings = Settings(tolerance, model.states.label)
        exact, trace = bool(given.get("exact")), bool(given.get("trace"))
        return cls(model, settings, epsilon, horizon, exact, trace)

    def optimise(self, sweeps: float | None, initial_policy: Any) -> Solution:
        model, settings = self.model, self.settings._replace(sweeps=sweeps)
        if initial_policy is not None:
            initial_policy = read_policy(model, initial_policy)
            settings = settings._replace(policy=likeliest_picks(model, initial_policy))
        solution = self._run(soften(model, self.epsilon or 0), settings)
        solution.epsilon = self.epsilon or 0
        if self.trace:
            first = read_policy(model, initial_policy)
            solution.trace = rounds_to(solution, first, sweeps or inf, settings, improving=True)
        return solution

    def evaluate(self, policy: Any) -> Solution:
        if isinstance(policy, Schedule) and self.horizon is not None:
            with reporting_doubt(self.settings):
                solution = self._induct(partial(self._stepper, policy), self.horizon)
        else:
            solution = self._run(follow(self.model, self._mixtures(policy, None)), self.settings)
        if self.trace:
            first = self._mixtures(policy, self.horizon)
            solution.trace = rounds_to(solution, first, 1, self.settings, improving=False)
        return solution

    def _mixtures(self, policy: Any, steps_left: int | None) -> Policy:
        if isinstance(policy, Schedule) and policy.horizon and steps_left is not None:
            policy = policy.at(max(steps_left, 1))
        return read_policy(self.model, policy, self.epsilon)

    def _stepper(self, policy: Schedule, steps_left: int) -> Stepper:
        played = follow(self.model, self._mixtures(policy, steps_left))
        return Stepper(played, self.exact, self.settings)

    def _run(self, played: Model, settings: Settings) -> Solution:
        """Solve `played`, which is the model with its agent's choices mixed or fixed."""
        if self.horizon is None:
            return plan(self.model, played, settings, self.exact)
        with reporting_doubt(settings):
            return self._induct(Stepper(played, self.exact, settings), self.horizon)

    def _induct(self, stepper: Stepper | Callable[[int], Stepper], horizon: int) -> Solution:
        return induct(self.model, Induction(stepper, horizon), horizon, self.settings.tolerance)
