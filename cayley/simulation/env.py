"""A task as a Gymnasium environment."""

from bisect import bisect
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

import solvers
from cayley.gallery.registration import TIME_LIMIT
from cayley.graph.expand import expand as expand_task
from cayley.groups.base import State
from cayley.simulation.observations import by_observation, element_space, is_by_observation, nearby
from cayley.simulation.simulator import TaskSimulator
from cayley.tasks.specification import Specification
from solvers.learning.episodes import LONGEST_WAIT, stalled
from solvers.learning.simulator import Menu, no_opponent
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, LimitError, shorten, unknown
from solvers.support.numbers import Floats, Ints, whole

if TYPE_CHECKING:
    from cayley.graph.cayley_graph import CayleyGraph
    from cayley.simulation.frames import Camera

__all__ = ["TaskEnv", "make_env"]
REMEMBERED = 10_000
"""How many states' menus an unexpanded environment keeps."""


def make_env(
    task: Specification,
    expand: bool | None = None,
    max_steps: int | None = TIME_LIMIT,
    render_mode: str | None = None,
    actions: Sequence[Hashable] | None = None,
) -> "TaskEnv":
    """Return `task` as an environment whose episodes are truncated after `max_steps`.

    Expanded, which a small task is by default, it observes the vertex and knows its optimal
    values. Unexpanded, it observes the element and needs no list of states. `actions` lists the
    agent's actions in the order of their numbers.

    Examples
    --------
    >>> import cayley
    >>> env = cayley.gallery.random_walk().env()
    >>> observation, info = env.reset(seed=0)
    >>> env.actions, env.graph.label(observation), float(env.optimal_values[observation])
    (['left', 'right'], 'C', 1.0)
    """
    return TaskEnv(task, expand, max_steps, render_mode, actions)


class _Layout(NamedTuple):
    """A menu, ready to draw from."""

    menu: Menu
    mask: Ints
    places: dict[int, int]
    """The place on the menu of each open action's number."""
    rows: list[tuple[list[int], list[float]]]
    """By place: the slots, and the cumulative probabilities that part them."""


class TaskEnv(gymnasium.Env[Any, Any]):
    """An environment in which chance and a perfect opponent move between the agent's steps.

    An action that is masked is replaced by a random open one, so that no policy can beat the
    optimal values. Whatever is earned before the agent's first turn is paid with its first step.
    If the episode has ended by then, that step does nothing else.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        task: Specification,
        expand: bool | None,
        max_steps: int | None,
        render_mode: str | None,
        actions: Sequence[Hashable] | None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.max_steps = None if max_steps is None else whole(max_steps, "max_steps", 1)
        self.task, self.discount, self.render_mode = task, float(task.discount), render_mode
        self._graph = graph = _expanded(task, expand)
        self._world = world = TaskSimulator(task, graph)
        self._menu: Callable[[State], Menu] = world.menu
        self._observe: Callable[[State], Any] = world.dynamics.space.element
        if graph is None:
            if not world.dynamics.fixed_menu:  # The user's functions decide it, which is slow.
                self._menu = lru_cache(REMEMBERED)(world.menu)
            states = nearby(world)
            self.observation_space = element_space(world.dynamics.space, states)
            menus = [*dict.fromkeys(map(world.menu, states))]
            for state in states:
                if world.menu(state).turn == OPPONENT:
                    raise no_opponent(world.label(state))
            met = [action for menu in menus if menu.turn == AGENT for action in menu.actions]
        else:
            self._menu, self._observe = cache(world.menu), cache(graph.orbit.vertex)
            self.observation_space, model = gymnasium.spaces.Discrete(len(graph)), graph.model
            own = np.repeat(model.rules.turn, np.diff(model.rules.first_choice)) == AGENT
            met = [model.actions[number] for number in np.unique(model.rules.action[own])]
        self.actions: list[Hashable] = list(dict.fromkeys(met if actions is None else actions))
        """The name of each action, by its number."""
        if not self.actions:
            raise InputError("The agent never has a turn in this task, so it has no actions.")
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self._layouts: dict[Menu, _Layout] = {}
        self._state: State = None
        self._steps, self._owed, self._over = 0, 0.0, True
        entry = partial(make_env, task, graph is not None, actions=self.actions)
        options = {"max_steps": self.max_steps, "render_mode": render_mode}
        self.spec = EnvSpec(
            "cayley/Task-v0", entry, max_episode_steps=self.max_steps, kwargs=options
        )

    def __reduce__(self) -> tuple[Any, ...]:
        recipe = self.task, self._graph is not None, self.max_steps, self.render_mode, self.actions
        kept = "_state", "_steps", "_owed", "_over", "_np_random", "_np_random_seed", "spec"
        return TaskEnv, recipe, {name: getattr(self, name) for name in kept}

    @cached_property
    def _now(self) -> _Layout:
        """The layout of the present state. Each step sets it, so only a copy works it out."""
        return self._layout(self._menu(self._current))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, at `options["start"]` if that is given."""
        super().reset(seed=seed)
        self._world.random = self.np_random
        if options and "start" in options:
            state = self._world.resolve(options["start"])
            if self._graph is not None:
                self._graph.vertex(options["start"])  # Refuses a state outside the graph.
            self._owed = self._play(state, self._menu(state), None)
        else:
            self._owed = self._play(None, self._world.start, None)
        self._steps, self._over = 0, False
        return self._observe(self._state), {"action_mask": self._now.mask.copy()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No episode is in play: call reset first.")
        menu, places = self._now.menu, self._now.places
        if (place := places.get(action if type(action) is int else self._number(action))) is None:
            self._number(action)
            place = int(self.np_random.random() * len(places))
        reward, self._owed = self._owed + self._play(self._state, menu, place), 0.0
        self._steps += 1
        self._over = ended = not self._now.rows
        truncated = not ended and self.max_steps is not None and self._steps >= self.max_steps
        info = {"action_mask": self._now.mask.copy()}
        return self._observe(self._state), reward, ended, truncated, info

    def action_masks(self) -> Any:
        """Return whether each action is open. Once an episode has ended, all are."""
        return self._now.mask.astype(bool)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        element = self._world.element(self._current)
        text = self.task.render(element) if self.task.render else self._world.label(self._state)
        if self.render_mode == "ansi":
            return text
        return self._camera.frame(element, self._observe(self._state), text)

    @property
    def graph(self) -> "CayleyGraph":
        """The graph whose vertices are the observations."""
        if self._graph is None:
            raise AttributeError("This environment has no graph. Make it with expand=True.")
        return self._graph

    @cached_property
    def model(self) -> solvers.Model:
        """The graph's model, with observations for states and numbers for the agent's actions."""
        model, numbers = self.graph.model, {name: n for n, name in enumerate(self.actions)}
        actions = [numbers.get(name, name) for name in model.actions]
        return replace(model, states=Listed(range(len(model))), actions=actions)

    @cached_property
    def solution(self) -> solvers.Result:
        """The planner's solution, which takes no account of the time limit."""
        return solvers.solve(self.graph)

    @property
    def optimal_values(self) -> Floats:
        """The optimal value of each observation."""
        return self.solution.values

    def regret(self, policy: Any) -> float:
        """Return exactly how much less than the optimum `policy` earns from the start.

        It gives each observation an action's number, or a row of the actions' probabilities, as
        an array, a mapping or a function. It may also be the result of a planner or a learner.
        """
        model, soft = self.graph.model, 0.0
        if isinstance(policy, solvers.Result) and is_by_observation(policy):
            policy, soft = policy.action, float(policy.epsilon)
        if not isinstance(policy, solvers.Result | str):
            policy = by_observation(model, self.actions, policy, soft)
        best = self.solution.start_value
        earned = solvers.policy_evaluation(self.graph, policy).start_value
        return 0.0 if earned >= best else float(best - earned)

    @property
    def _current(self) -> State:
        if self._np_random is None:
            raise gymnasium.error.ResetNeeded("There is no state yet: call reset first.")
        return self._state

    @cached_property
    def _camera(self) -> "Camera":
        from cayley.simulation.frames import Camera

        return Camera(self.task, self._graph)

    def _play(self, state: State, menu: Menu, place: int | None) -> float:
        """Take the agent's action at `place`, if any, and play on to its next turn or a finish."""
        total = 0.0
        for _ in range(LONGEST_WAIT):
            layout = self._layouts.get(menu) or self._layout(menu)
            if menu.turn == TERMINAL or (menu.turn == AGENT and place is None):
                self._state, self._now = state, layout
                return total
            if place is None:
                place = 0 if menu.turn == CHANCE else menu.actions.index(self._reply(state))
            slots, parts = layout.rows[place]
            state, reward = menu.step(
                state, slots[bisect(parts, self.np_random.random()) if parts else 0]
            )
            menu, place, total = self._menu(state), None, total + reward
        raise stalled()

    def _number(self, action: Any) -> int:
        if action not in self.action_space:
            raise InputError(f"{shorten(repr(action))} is not an action of {self.action_space}.")
        return int(action)

    def _reply(self, state: State) -> Hashable:
        if self._graph is None:
            raise no_opponent(self._world.label(state))
        return self.solution.action_at(self._observe(state))

    def _layout(self, menu: Menu) -> _Layout:
        if menu not in self._layouts:
            numbers = {action: number for number, action in enumerate(self.actions)}
            own = menu.actions if menu.turn == AGENT else ()
            for action in own:
                if action not in numbers:
                    raise InputError(
                        f"The agent has met the action {action!r}, which has no number. "
                        "List all of its actions: task.env(actions=[...])."
                    )
            places = {numbers[action]: place for place, action in enumerate(own)}
            mask = np.array([number in places or not own for number in numbers.values()], np.int8)
            rows = [
                ([slot for slot, _ in row], [*accumulate(chance for _, chance in row[:-1])])
                for row in menu.choices
            ]
            self._layouts[menu] = _Layout(menu, mask, places, rows)
        return self._layouts[menu]


def _expanded(task: Specification, expand: bool | None) -> "CayleyGraph | None":
    if expand is None:
        with suppress(LimitError):
            return expand_task(task, max_states=task.cheap_limit)
    return expand_task(task) if expand else None
