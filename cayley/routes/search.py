"""`Task.search`: the choice of method, and replaying what it finds."""

import math
import uuid
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

import solvers
from cayley.groups.base import State
from cayley.limits import LIMITS
from cayley.routes.distances import Distances
from cayley.routes.moves import Intentions, has_luck
from cayley.routes.paths import NotShortestPath, Pathfinder, SearchOptions
from cayley.routes.prices import Prices
from cayley.routes.route import Answer, Route
from cayley.tasks.dynamics import Dynamics
from cayley.tasks.keywords import check_arguments
from cayley.tasks.specification import Specification
from solvers.mdp.model import AGENT, CHANCE
from solvers.support.errors import InputError, LimitError, shorten
from solvers.support.numbers import fraction, number
from solvers.support.progress import report

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph

__all__ = ["Router", "Submitter", "read_options"]

ROUNDING = 1e-12
"""A value and a bound that differ by this share are one sum, added up in two ways."""


@runtime_checkable
class Submitter(Protocol):
    """An executor from `concurrent.futures`, a Dask client, or the like."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


class Solved(NamedTuple):
    graph: "CayleyGraph"
    solution: "solvers.Solution"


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
        self._solved: Solved | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Tables can take gigabytes. A worker builds its own, once for all the states it is sent.
        return _in_worker, (self.identity, self.task)

    def search(
        self, written: object, options: SearchOptions, executor: Submitter | None
    ) -> Route | list[Route]:
        """Return the route from a state as the user writes it, or one from each of a list."""
        if executor is not None and not isinstance(executor, Submitter):
            raise InputError(
                "executor must be one from concurrent.futures, or a Dask client, not"
                f" {shorten(repr(executor))}."
            )
        if self.task.terminal is None and not (self.task.step_reward or self.task.rewards):
            raise InputError(
                "The task has no terminal state and no rewards, so there is nothing to search for."
                ' To reach the identity in the fewest moves, give it terminal="e", step_reward=-1.'
            )
        if written is None:
            start = self._only_start()
            return self._replay(start, self.answer(start, options))
        if self.dynamics.reader.is_several(written):
            return self._search_each(list(written), options, executor)  # type: ignore[call-overload]
        start = self._resolve(written)
        return self._replay(start, self.answer(start, options))

    def answer(self, start: State, options: SearchOptions) -> Answer:
        """Return the actions from a state, by the first method that suits the task."""
        if self.dynamics.terminal(start):
            return Answer([], 0.0, 0.0, optimal=True)
        answer = (
            self._by_path(start, options)
            or self._by_whole_graph(start)
            or self._by_unproved_path(start, options)
            or self._by_neighbourhood(start, options)
        )
        if options.optimal and not answer.optimal:
            raise self._unproved(start, answer)
        return answer

    def _unproved(self, start: State, answer: Answer) -> LimitError:
        remedy = "Raise effort, or leave"
        if self._is_sure and self.prices.discount == 1 and self.prices.step.high >= 0:
            remedy = "A closer bound needs every step to cost something, by a number. Leave"
        return LimitError(
            f"The optimal value from {shorten(self.dynamics.label(start))} was proved only to lie"
            f" between {answer.value:.7g} and {answer.bound:.7g}. {remedy} out optimal=True to"
            " get the route that earns the first."
        )

    def _search_each(
        self, written: list[object], options: SearchOptions, executor: Submitter | None
    ) -> list[Route]:
        import cloudpickle  # Plain pickle refuses a heuristic that is a lambda.

        starts = [self._resolve(each) for each in written]
        futures: list[Future[Answer]] = []
        routes = []
        try:
            if executor is not None:
                for each in written:
                    job = cloudpickle.dumps((each, options))
                    futures.append(executor.submit(_answer, self, job))
            for done, start in enumerate(starts):
                report("Positions", done, len(starts))
                answer = futures[done].result() if futures else self.answer(start, options)
                routes.append(self._replay(start, answer))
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

    def _replay(self, start: State, answer: Answer) -> Route:
        element = self.dynamics.space.element
        if self.task.turn is not None:
            elements = [element(start)]
        elif answer.elements is not None:
            elements = answer.elements
        else:
            elements = list(map(element, self.intentions.replay(start, answer.actions)))
        return Route(
            self.task, answer.actions, elements, answer.value, answer.bound, answer.optimal
        )

    @cached_property
    def _by_cost(self) -> Pathfinder:
        return Pathfinder(self.prices, self.distances, priced=True)

    @cached_property
    def _by_count(self) -> Pathfinder:
        return Pathfinder(self.prices, self.distances, priced=False)

    @cached_property
    def _ignoring_luck(self) -> Pathfinder:
        return Pathfinder(self.prices, self.distances, priced=False, ignores_luck=True)

    @property
    def _is_sure(self) -> bool:
        """Whether the agent alone moves, with a goal and no luck that the definition shows."""
        task = self.task
        menu = self.dynamics.fixed_menu
        lucky = has_luck(menu) if menu else bool(task.slip)
        return task.terminal is not None and task.turn is None and not lucky

    def _by_path(self, start: State, options: SearchOptions) -> Answer | None:
        """Find a shortest path, where no step pays and nothing is left to luck."""
        prices = self.prices
        if not self._is_sure or prices.step.high > 0:
            return None
        alike = prices.step.low == prices.step.high and prices.prize.low == prices.prize.high
        finishing_pays = prices.prize.low >= 0 or (prices.discount == 1 and prices.step.high < 0)
        if alike and finishing_pays:
            return self._follow(self._by_count, start, options)
        if prices.discount < 1:
            return None
        answer = self._follow(self._by_cost, start, options)
        if answer is None or answer.optimal or options.heuristic:
            return answer
        # Free moves and lesser goals leave a gap, which the graph of a small task closes.
        best = self._by_whole_graph(start)
        if best is not None and (best.elements is not None or options.optimal):
            return best
        return answer  # Otherwise a way that finishes is more use than free moves for ever.

    def _by_unproved_path(self, start: State, options: SearchOptions) -> Answer | None:
        """Take the rewards of a function as costs. Nothing bounds those that are not seen."""
        if self._is_sure and self.prices.discount == 1 and math.isinf(self.prices.step.high):
            return self._follow(self._by_cost, start, options)
        return None

    def _follow(
        self, pathfinder: Pathfinder, start: State, options: SearchOptions
    ) -> Answer | None:
        try:
            path = pathfinder.find(start, options)
        except NotShortestPath:
            return None
        if path is None:
            label = shorten(self.dynamics.label(start))
            raise InputError(f"No terminal state can be reached from {label}.")
        value = self._earned(start, path.actions)
        if not pathfinder.priced:
            bound = float(self.prices.most(np.array(path.least_cost)))
        elif self.prices.step.high < 0:
            bound = self.prices.prize.high - path.least_cost
        else:
            bound = float(self.prices.most(np.array(1.0)))
        met = math.isclose(value, bound, rel_tol=ROUNDING, abs_tol=ROUNDING * path.least_cost)
        return Answer(path.actions, value, value if met else bound, met)

    def _earned(self, start: State, actions: list[Hashable]) -> float:
        """Replay a path on the task itself, and return its total."""
        dynamics = self.dynamics
        states = self.intentions.replay(start, actions)
        rewards = []
        for state, action, after in zip(states[:-1], actions, states[1:], strict=True):
            move = self.intentions.of(dynamics.menu(state))[action]
            rewards.append(dynamics.reward(state, action, move, after, True))
        assert dynamics.terminal(states[-1]), "The route does not reach a goal."
        if self.task.discount == 1:
            return float(sum(map(fraction, rewards)))
        return math.fsum(float(r) * self.prices.discount**step for step, r in enumerate(rewards))

    @cached_property
    def _looks_large(self) -> bool:
        """Whether the group is large, and neither walls nor functions keep the task small."""
        task = self.task
        if task.blocked is not None or task.searches_in_python:
            return False
        space = self.dynamics.space
        size = space.size()
        return space.exceeds(task.cheap_limit) if size is None else size > task.cheap_limit

    def _solution_from(self, start: State, limit: int) -> Solved | None:
        """Return all that can be reached and its solution, unless that passes `limit`."""
        from cayley.graph.expand import expand

        task = self.task
        if self._solved is not None and self._solved.graph.orbit.vertex(start) is not None:
            return self._solved
        try:
            graph = expand(task.replace(start=self._written(start)), None, limit, checked=False)
        except LimitError:
            if task.turn is not None:  # No other method knows of turns.
                raise
            return None
        self._solved = Solved(graph, solvers.solve(graph))
        return self._solved

    def _written(self, state: State) -> dict[str, object]:
        return {"element": self.dynamics.space.element(state)}

    def _by_whole_graph(self, start: State) -> Answer | None:
        task = self.task
        if self._looks_large:
            return None
        limit = task.cheap_limit if task.turn is None else task.state_limit
        return self._from_solution(start, limit)

    def _from_solution(self, start: State, limit: int) -> Answer | None:
        """Read the answer from the solution of the graph."""
        solved = self._solution_from(start, limit)
        if solved is None:
            return None
        graph, solution = solved
        written = self._written(start)
        value = float(solution.value(written))
        if value == -math.inf:
            label = shorten(self.dynamics.label(start))
            raise InputError(f"No policy is sure to reach a terminal state from {label}.")
        error = float(solution.error_bound)
        vertex = graph.vertex(written)
        try:
            steps = solution.steps_at(vertex)
        except InputError:  # The best policy never finishes.
            return Answer(self._until_repeated(start, solution), value - error, value + error, True)
        elements = list(map(graph.element, [vertex, *(step.target for step in steps)]))
        return Answer(solution.path(written), value - error, value + error, True, elements)

    def _until_repeated(self, start: State, solution: "solvers.Solution") -> list[Hashable]:
        """Return the agent's actions along the likeliest outcomes, until a state comes again."""
        actions = []
        seen = set()
        state = start
        while state not in seen and not self.dynamics.terminal(state):
            seen.add(state)
            menu = self.dynamics.menu(state)
            action = menu.actions[0]
            if menu.turn != CHANCE:
                action = solution.action(self._written(state))
            if menu.turn == AGENT:
                actions.append(action)
            state = self.intentions.after(state, action)
        return actions

    def _by_neighbourhood(self, start: State, options: SearchOptions) -> Answer:
        from cayley.routes.luck import LuckySearch  # It loads SciPy.

        try:
            return LuckySearch(self._ignoring_luck, start, options).run()
        except LimitError:
            # Its goals or its moves may yet keep the task in a small part of a large group.
            limit = LIMITS.cheap_python_states
            if self._looks_large and (answer := self._from_solution(start, limit)):
                return answer
            raise


_worker_routers: dict[str, Router] = {}
"""The router that this process was last sent."""


def _in_worker(identity: str, task: Specification) -> Router:
    router = _worker_routers.get(identity) or Router(task, identity)
    _worker_routers.clear()
    _worker_routers[identity] = router
    return router


def _answer(router: Router, job: bytes) -> Answer:
    import cloudpickle

    written, options = cloudpickle.loads(job)
    return router.answer(router.dynamics.resolve(written, ""), options)
