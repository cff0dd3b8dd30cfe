"""One call of a planner: its keywords checked, and the work that they ask for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypedDict

import numpy as np

from solvers.mdp.induced import follow, soften
from solvers.mdp.mixtures import Policy
from solvers.mdp.model import Model
from solvers.mdp.policy import PolicyLike, read_policy
from solvers.mdp.protocols import ModelLike
from solvers.numerics.vectors import largest
from solvers.planning import textbook
from solvers.planning.certificate.tolerance import NEGLIGIBLE
from solvers.planning.criteria.average import best_average_policy, solve_average
from solvers.planning.criteria.horizon import Induction, Schedule, induct
from solvers.planning.criteria.stepper import StepBackup
from solvers.planning.methods.shape import SMALL
from solvers.planning.settings import Settings
from solvers.planning.solution import Solution
from solvers.planning.tracing import Round
from solvers.planning.turns import explaining_failure, plan
from solvers.readers import as_model
from solvers.support.errors import InputError, LimitError, check_keywords, unknown
from solvers.support.numbers import Number, number, proportion, whole

CRITERIA = ("total", "average")
TOLERANCE = 1e-6
MOST_TRACED_VALUES = 50_000_000
"""A trace keeps its first rounds up to this many values, which is 400 MB, and then its last."""
MOST_TRACED_STAGES = 1000
"""The same for the steps of a horizon, which may be more than were ever worked out."""


class Keywords(TypedDict, total=False):
    """What every planner takes; `solve` describes them. A number may be text, such as "9/10"."""

    discount: Number | str | None
    tolerance: Number | str | None
    epsilon: Number | str | None
    horizon: int | None
    exact: bool
    trace: bool


@dataclass(frozen=True)
class PlanningJob:
    """A model and the keywords, checked."""

    model: Model
    settings: Settings
    criterion: str
    epsilon: Number | None
    """None leaves a result that is used as a policy with its own."""
    horizon: int | None
    exact: bool
    trace: bool

    @classmethod
    def read(
        cls,
        source: ModelLike,
        keywords: Keywords,
        criterion: str = "total",
        only_optimum: bool = False,
    ) -> "PlanningJob":
        """Check a call. For `only_optimum`, a smaller model with the same values will do."""
        if "criterion" in keywords:
            raise InputError("This planner maximises the total. For criterion=, use solve.")
        check_keywords(keywords, Keywords)
        given: dict[str, Any] = {key: value for key, value in keywords.items() if value is not None}
        tolerance = float(number(given.get("tolerance", TOLERANCE), "tolerance"))
        if not 0 < tolerance < 1:
            raise InputError(
                f"tolerance must be between 0 and 1, not {tolerance:g}. "
                "For no error at all, leave it out and use exact=True."
            )
        if criterion not in CRITERIA:
            raise unknown("criterion", criterion, CRITERIA)
        is_plain = only_optimum and criterion == "total" and not given.get("trace")
        model = as_model(source, given.get("discount"), for_planning=is_plain)
        if criterion == "average":
            _refuse_beside_average(given, model)
        return cls(
            model=model,
            settings=Settings(tolerance, model.states.label),
            criterion=criterion,
            epsilon=proportion(given["epsilon"], "epsilon") if "epsilon" in given else None,
            horizon=whole(given["horizon"], "horizon") if "horizon" in given else None,
            exact=bool(given.get("exact")),
            trace=bool(given.get("trace")),
        )

    def solve(self) -> Solution:
        """Return the optimum, by the fastest method."""
        played = soften(self.model, self._exploration)
        return self._as_optimum(self._run(played), played)

    def optimal_start_value(self) -> Any:
        """Return the best that any policy earns from the start, with no exploring."""
        return replace(self, trace=False)._run(self.model).start_value

    def iterate_values(self) -> Solution:
        """Return the optimum, by the textbook's value iteration."""
        if self.horizon is not None:
            return self.solve()
        played = soften(self.model, self._exploration)
        rounds = textbook.value_iteration(
            self.model, played, self.settings, self.exact, None, self._exploration
        )
        return self._as_optimum(self._certify(rounds, played, "value iteration"), played)

    def iterate_policies(self, initial_policy: PolicyLike | None, sweeps: int | None) -> Solution:
        """Return the optimum, by the textbook's policy iteration."""
        first = read_policy(self.model, "uniform" if initial_policy is None else initial_policy)
        if self.horizon is not None:
            return self.solve()
        rest = self.settings, self.exact, self._exploration
        if sweeps is None:
            name = "policy iteration"
            rounds = textbook.policy_iteration(self.model, first, *rest)
        else:
            name = "generalised policy iteration"
            rounds = textbook.truncated_policy_iteration(self.model, first, sweeps, *rest)
        played = soften(self.model, self._exploration)
        return self._as_optimum(self._certify(rounds, played, name), played)

    def evaluate(self, policy: PolicyLike) -> Solution:
        """Return the values of `policy`."""
        if isinstance(policy, Schedule) and self.horizon is not None:
            return self._induct(partial(self._stepper, policy), partial(self._at_stage, policy))
        mixtures = read_policy(self.model, policy, self.epsilon)
        played = follow(self.model, mixtures)
        if not self.trace or self.horizon is not None:
            return self._run(played, mixtures)
        rounds = textbook.value_iteration(
            self.model, played, self.settings, self.exact, mixtures, 0
        )
        return self._certify(rounds, played, "iterative policy evaluation")

    @property
    def _exploration(self) -> Number:
        """The share of uniform play in an optimal policy."""
        return self.epsilon or 0

    def _run(self, played: Model, policy: Policy | None = None) -> Solution:
        """Solve `played`, which is the model with its agent's choices mixed, or set by `policy`."""
        if self.criterion == "average":
            return solve_average(self.model, played, self.settings, self.exact)
        if self.horizon is not None:
            return self._induct(StepBackup(played, self.exact, self.settings), lambda _: policy)
        return plan(self.model, played, self.settings, self.exact)

    def _as_optimum(self, solution: Solution, played: Model) -> Solution:
        """Finish an optimal solution: where its total is infinite, it takes the best average."""
        solution.epsilon = self._exploration
        infinite = solution._now.infinite != 0
        if infinite.any():
            with suppress(InputError, LimitError):  # Then there is no average to ask for.
                best = best_average_policy(self.model, played, self.settings, self.exact)
                choices = solution.local_choices()
                solution._choices = np.where(infinite & (choices >= 0), best, choices)
                solution.advises_average = True
        return solution

    def _certify(self, rounds: textbook.Rounds, played: Model, name: str) -> Solution:
        """Run an iteration, and prove its answer or else find the right one."""
        with explaining_failure(self.settings):
            trace, converged = self._record(rounds)
        start = trace[-1]._view.values_in_play() if converged else None
        solution = plan(self.model, played, self.settings._replace(start=start), self.exact)
        solution.method = f"{name}, then {solution.method}"
        if converged:
            solution = self._credited(solution, trace[-1]._view, name)
        solution.trace = trace if self.trace else ()
        return solution

    def _record(self, rounds: textbook.Rounds) -> tuple[list[Round], bool]:
        """Return the rounds that are kept, ending with the last; and whether they converged."""
        most = MOST_TRACED_VALUES // len(self.model) if self.trace else 0
        trace: list[Round] = []
        try:
            while True:
                trace[most:] = [next(rounds)]  # Past `most`, each round replaces the one before.
        except StopIteration as stop:
            return trace, stop.value
        except InputError:  # The others' turns have no total. `plan` says more, or does better.
            return trace, False

    def _credited(self, proved: Solution, found: Solution, name: str) -> Solution:
        """Return the solution under the iteration's `name`, if what that `found` is near enough."""
        if not np.array_equal(found._now.infinite, proved._now.infinite):
            return proved
        if self.exact:
            return replace(proved, method=name) if (found.values == proved.values).all() else proved
        truth = proved._now.finite.astype(float, copy=False)
        gaps = np.abs(found._now.finite.astype(float, copy=False) - truth)
        rewards = np.abs(self.model.rules.reward)
        floor = NEGLIGIBLE * rewards.min(where=rewards > 0, initial=rewards.max(initial=0))
        allowed = self.settings.tolerance * np.maximum(np.abs(truth), floor)
        if not (gaps <= allowed + proved.error_bound * (truth == 0)).all():
            return proved
        bound = proved.error_bound + largest(gaps)
        needed_fractions = proved._now.finite.dtype == object or found._now.finite.dtype == object
        is_too_rough = bound > self.settings.tolerance * largest(truth)
        if len(self.model) <= SMALL or needed_fractions or is_too_rough:
            return replace(proved, method=name)  # With its last digits refined.
        return proved.with_values_of(found, name, bound)

    def _at_stage(self, policy: Schedule, steps_left: int) -> Policy:
        stage = policy.at(max(steps_left, 1)) if policy.horizon else policy
        return read_policy(self.model, stage, self.epsilon)

    def _stepper(self, policy: Schedule, steps_left: int) -> StepBackup:
        played = follow(self.model, self._at_stage(policy, steps_left))
        return StepBackup(played, self.exact, self.settings)

    def _induct(
        self,
        stepper: StepBackup | Callable[[int], StepBackup],
        policy_at: Callable[[int], Policy | None],
    ) -> Solution:
        """Plan backwards from the horizon. A trace has a round for each number of steps left."""
        horizon = self.horizon or 0
        with explaining_failure(self.settings):
            induction = Induction(stepper, horizon)
            solution = induct(self.model, induction, horizon, self.settings.tolerance)
        if self.trace and horizon:
            most = min(MOST_TRACED_STAGES, MOST_TRACED_VALUES // len(self.model))
            stages = [*range(1, min(horizon, most)), horizon]
            solution.trace = [
                Round(k, solution.at(k), policy_at(k), self._exploration) for k in stages
            ]
        return solution


def _refuse_beside_average(given: dict[str, Any], model: Model) -> None:
    """Raise for a keyword that has no meaning for the reward a step."""
    if "horizon" in given:
        raise InputError('criterion="average" is for the long run, so it takes no horizon.')
    if "discount" in given and model.discount != 1:
        raise InputError('criterion="average" weighs all steps alike, so it takes no discount.')
    if given.get("trace"):
        raise InputError('criterion="average" has no trace. Use a discount near 1 to see rounds.')
