"""`Task.search`: the choice of method, and replaying what it finds."""

import math
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

import solvers
from cayley.groups.base import State
from cayley.limits import LIMITS
from cayley.routes.distances import Distances
from cayley.routes.moves import Intentions, has_luck
from cayley.routes.paths import NotShortestPath, Pathfinder, SearchOptions
from cayley.routes.prices import Prices
from cayley.routes.route import Plan, Route
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import check_arguments
from cayley.tasks.specification import Specification
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import fraction, number
from solvers.support.progress import report

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

__all__ = ["Router", "Submitter", "read_options"]

ROUNDING = 1e-12
"""A value and a bound that differ by this share are one sum, added up in two ways."""


class Submitter(Protocol):
    """An executor from `concurrent.futures`, a Dask client, or the like."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


def read_options(
    effort: object, optimal: object, heuristic: Any, admissible: object
) -> SearchOptions:
    """Return the keywords of a search, or raise `InputError`."""
    amount = float(number(effort, "effort"))
    if amount <= 0:
        raise InputError(f"effort must be more than 0, not {amount:g}.")
    for name, flag in ("optimal", optimal), ("admissible", admissible):
        if flag not in (True, False):
            raise InputError(f"{name} must be True or False, not {shorten(repr(flag))}.")
    if heuristic is not None:
        check_arguments(heuristic, "The heuristic, a function,", "element")
    elif admissible:
        raise InputError("admissible=True vouches for a heuristic, but none was given.")
    return SearchOptions(amount, bool(optimal), heuristic, bool(admissible))


class Router:
    """Searches one task, and keeps the tables that it builds."""

    def __init__(self, task: Specification, identity: str | None = None) -> None:
        self.task = task
        self.identity = identity or uuid.uuid4().hex
        self.dynamics = Dynamics.of(task, memory=LIMITS.python_states)
        self.intentions = Intentions(self.dynamics)
        self.prices = Prices(self.dynamics)
        self.distances = Distances(self.dynamics)
        self._solved: tuple[CayleyGraph, solvers.Solution] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Tables can take gigabytes. A worker builds its own, once for all the states it is sent.
        return _in_worker, (self.identity, self.task)

    def search(
        self, written: object, options: SearchOptions, executor: Submitter | None
    ) -> Route | list[Route]:
        """Return the route from a state as the user writes it, or one from each of a list."""
        if written is None:
            start = self._only_start()
            return self._replay(start, self.plan(start, options))
        if self.dynamics.reader.is_several(written):
            return self._search_each(list(written), options, executor)  # type: ignore[call-overload]
        start = self._resolve(written)
        return self._replay(start, self.plan(start, options))

    def plan(self, start: State, options: SearchOptions) -> Plan:
        """Return the actions from a state, by the first method that suits the task."""
        if self.dynamics.terminal(start):
            return Plan([], 0.0, 0.0, optimal=True)
        methods = (
            self._by_path,
            self._by_whole_graph,
            self._by_unproved_path,
            self._by_neighbourhood,
        )
        for method in methods:
            if (plan := method(start, options)) is not None:
                break
        assert plan is not None
        if options.optimal and not plan.optimal:
            raise LimitError(
                f"The optimal value from {shorten(self.dynamics.label(start))} was proved only to"
                f" lie between {plan.value:.7g} and {plan.bound:.7g}. Raise effort, or leave out"
                " optimal=True to get the route that earns the first."
            )
        return plan

    def _search_each(
        self, written: list[object], options: SearchOptions, executor: Submitter | None
    ) -> list[Route]:
        import cloudpickle  # Plain pickle refuses a heuristic that is a lambda.

        starts = [self._resolve(each) for each in written]
        futures: list[Future[Plan]] = []
        routes = []
        try:
            for each in written if executor else ():
                assert executor is not None
                futures.append(executor.submit(_plan, self, cloudpickle.dumps((each, options))))
            for done, start in enumerate(starts):
                report("Positions", done, len(starts))
                plan = futures[done].result() if futures else self.plan(start, options)
                routes.append(self._replay(start, plan))
        finally:
            for future in futures[len(routes) :]:
                future.cancel()
        return routes

    def _only_start(self) -> State:
        starts = self.dynamics.starts
        if starts is None or len(starts) > 1:
            raise InputError("The task has no single start, so name the state to search from.")
        return next(iter(starts))

    def _resolve(self, written: object) -> State:
        start = self.dynamics.resolve(written, "")
        self.dynamics.reader.probe_ambiguities()
        if self.dynamics.blocked(start):
            raise InputError(f"The state {shorten(self.dynamics.label(start))} is blocked.")
        return start

    def _replay(self, start: State, plan: Plan) -> Route:
        states = [start]
        if self.task.turn is None:
            states = self.intentions.replay(start, plan.actions)
        elements = [self.dynamics.space.element(state) for state in states]
        return Route(self.task, plan.actions, elements, plan.value, plan.bound, plan.optimal)

    @cached_property
    def _by_cost(self) -> Pathfinder:
        return Pathfinder(self.prices, self.distances, priced=True)

    @cached_property
    def _by_count(self) -> Pathfinder:
        return Pathfinder(self.prices, self.distances, priced=False)

    @property
    def _is_sure(self) -> bool:
        """Whether the agent alone moves, with a goal and no luck that the definition shows."""
        task = self.task
        menu = self.dynamics.fixed_menu
        lucky = has_luck(menu) if menu else bool(task.slip)
        return task.terminal is not None and task.turn is None and not lucky

    def _by_path(self, start: State, options: SearchOptions) -> Plan | None:
        """Find a shortest path, where no step pays and nothing is left to luck."""
        prices = self.prices
        if not self._is_sure or prices.step.high > 0:
            return None
        alike = prices.step.low == prices.step.high and prices.prize.low == prices.prize.high
        finishing_pays = prices.prize.low >= 0 or (prices.discount == 1 and prices.step.high < 0)
        if alike and finishing_pays:
            return self._follow(self._by_count, start, options)
        if prices.discount == 1:
            return self._follow(self._by_cost, start, options)
        return None

    def _by_unproved_path(self, start: State, options: SearchOptions) -> Plan | None:
        """Take the rewards of a function as costs. Nothing bounds those that are not seen."""
        if self._is_sure and self.prices.discount == 1 and math.isinf(self.prices.step.high):
            return self._follow(self._by_cost, start, options)
        return None

    def _follow(self, pathfinder: Pathfinder, start: State, options: SearchOptions) -> Plan | None:
        try:
            path = pathfinder.find(start, options)
            if path is None:
                label = shorten(self.dynamics.label(start))
                raise InputError(f"No terminal state can be reached from {label}.")
            value = self._earned(start, path.actions)
        except NotShortestPath:
            return None
        if not pathfinder.priced:
            bound = float(self.prices.most(np.array(path.least_cost)))
        elif self.prices.step.high < 0:
            bound = self.prices.prize.high - path.least_cost
        else:
            bound = float(self.prices.most(np.array(1.0)))
        met = math.isclose(value, bound, rel_tol=ROUNDING, abs_tol=ROUNDING * path.least_cost)
        return Plan(path.actions, value, value if met else bound, met)

    def _earned(self, start: State, actions: list[Hashable]) -> float:
        """Replay a path on the task itself, and return its total."""
        dynamics = self.dynamics
        states = self.intentions.replay(start, actions)
        rewards = []
        for state, action, after in zip(states[:-1], actions, states[1:], strict=True):
            menu = dynamics.menu(state)
            if has_luck(menu):
                raise NotShortestPath
            move = self.intentions.of(menu)[action]
            rewards.append(dynamics.reward(state, action, move, after, True))
        assert dynamics.terminal(states[-1]), "The route does not reach a goal."
        if self.task.discount == 1:
            return float(sum(map(fraction, rewards)))
        return math.fsum(float(r) * self.prices.discount**step for step, r in enumerate(rewards))

    def _solved_round(self, start: State) -> "solvers.Solution | None":
        """Return the solution on all that can be reached, if that is little or has turns."""
        from cayley.graph.expand import expand

        task = self.task
        if self._solved is not None and self._solved[0].orbit.vertex(start) is not None:
            return self._solved[1]
        limit = task.cheap_limit if task.turn is None else task.state_limit
        fenced = task.blocked is not None or task.searches_in_python
        if not fenced and (self.dynamics.space.size() or 0) > limit:
            return None
        try:
            graph = expand(task.replace(start=self._written(start)), None, limit, checked=False)
        except LimitError:
            if task.turn is not None:  # No other method knows of turns.
                raise
            return None
        self._solved = graph, solvers.solve(graph)
        return self._solved[1]

    def _written(self, state: State) -> dict[str, object]:
        return {"element": self.dynamics.space.element(state)}

    def _by_whole_graph(self, start: State, options: SearchOptions) -> Plan | None:
        """Read the answer from the solution of the graph."""
        solution = self._solved_round(start)
        if solution is None:
            return None
        element = self._written(start)
        value = float(solution.value(element))
        if value == -math.inf:
            label = shorten(self.dynamics.label(start))
            raise InputError(f"No policy is sure to reach a terminal state from {label}.")
        try:
            actions = solution.path(element)
        except InputError:  # The best policy never finishes.
            actions = self._until_repeated(start, solution)
        error = float(solution.error_bound)
        return Plan(actions, value - error, value + error, optimal=True)

    def _until_repeated(self, start: State, solution: "solvers.Solution") -> list[Hashable]:
        actions: dict[State, Hashable] = {}
        state = start
        while state not in actions and not self.dynamics.terminal(state):
            actions[state] = solution.action(self._written(state))
            state = self.intentions.after(state, actions[state])
        return list(actions.values())

    def _by_neighbourhood(self, start: State, options: SearchOptions) -> Plan:
        from cayley.routes.luck import LuckySearch  # It loads SciPy.

        return LuckySearch(self._by_count, start, options).run()


_worker_routers: dict[str, Router] = {}
"""The router that this process was last sent."""


def _in_worker(identity: str, task: Specification) -> Router:
    router = _worker_routers.get(identity) or Router(task, identity)
    _worker_routers.clear()
    _worker_routers[identity] = router
    return router


def _plan(router: Router, job: bytes) -> Plan:
    import cloudpickle

    written, options = cloudpickle.loads(job)
    return router.plan(router.dynamics.resolve(written, ""), options)
